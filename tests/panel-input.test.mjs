// The panel keeps what the user has typed, acts on what they point at, and says when it cannot show something.

import assert from 'node:assert/strict';
import { readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import {
  browserForTests,
  button,
  chooser,
  marked,
  NARROW,
  openPanel,
  settles,
  tile,
  tileIds,
} from './kit/browser.mjs';
import {
  assertSends,
  converse,
  filesHolding,
  ids,
  note,
  pdf,
  png,
  screenshot,
  startEngine,
} from './kit/index.mjs';

const browser = await browserForTests();

const field = (page, name) => page.getByRole('textbox', { name, exact: true });
const drawnWidths = (page) => () =>
  page.locator('.stage img').evaluateAll((images) => images.map(({ width }) => width));

test('a note keeps its draft, its length and its feedback, and the preview stays on a search hit', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'synthetic Codex');
  const notes = [
    note(1, 'character: Mira | red coat'),
    note(1, 'feedback: best face'),
    note(1, 'feedback: too dark'),
    note(2, 'character: Juno | red hat'),
  ];
  provider.script(`${notes.join('\n')}\n\nSeen.`);
  await chat.turn('Two.', upload(1), upload(2));
  const saved = async () => (await box.detail(chat.id)).attachments[0].note;
  const page = await openPanel(browser, box, chat.id);
  await page.getByRole('searchbox').fill('red');
  await tile(page, 'IMG-001').click();
  await button(page, 'Edit note').click();
  await page.getByText('The model sees the start of a note in').waitFor();

  await field(page, 'Note').fill('雨'.repeat(2001));
  await button(page, 'Save note').click();
  await page.getByRole('dialog').getByText('at most 2000 characters').waitFor();
  await field(page, 'Note').fill('雨'.repeat(900));
  await field(page, 'Name').fill('Mara');
  await button(page, 'Remove feedback 2').click();
  await button(page, 'Next').click();
  await button(page, 'Previous').click();
  await button(page, 'Save note').click();
  const expected = { kind: 'character', name: 'Mara', feedback: ['best face'] };
  await settles(saved, { ...expected, text: '雨'.repeat(900) });
  await settles(() => tileIds(page), ids(2));

  await page.getByRole('dialog', { name: 'Preview of IMG-001' }).getByText('Mara').waitFor();
  await button(page, 'Edit note').click();
  await field(page, 'Note').fill('');
  await button(page, 'Save note').click();
  await settles(saved, { ...expected, text: '' });
});

test('the focus stays on its tile when a turn arrives or a stack forms, and follows into a side task', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'synthetic Codex');
  const stackForms = Promise.withResolvers();
  await chat.turn('One.', upload(1));
  const page = await openPanel(browser, box, chat.id);
  await tile(page, 'IMG-001').focus();
  provider.script(screenshot([2, 3]), () => stackForms.promise, 'Done.');
  const turn = chat.turn('Walk through the site.');
  await tile(page, 'IMG-003').waitFor();
  await page.keyboard.press('Space');
  await settles(marked(box, chat, 'pinned'), ids(1));

  await tile(page, 'IMG-003').focus();
  stackForms.resolve(screenshot([4, 5, 6, 7, 8]));
  await turn;
  await page.getByText('7 screenshots').waitFor();
  await page.keyboard.press('Space');
  await settles(marked(box, chat, 'pinned'), ids(1, 3));

  await (await chat.sideChat()).turn('By the way.');
  await button(page, '1 side chat').click();
  await page.getByRole('button', { name: /^Side chat/ }).press('Enter');
  await settles(() => page.locator('h1:focus').allTextContents(), ['By the way.']);
  await page.getByRole('switch', { name: 'Auto-select in side tasks' }).click();
  const switches = async () => {
    const { auto, auto_children } = (await box.detail(chat.id)).conversation;
    return [auto, auto_children];
  };
  await settles(switches, [true, false]);
});

test('full size is 100%, and a comparison has one scale and drops a forgotten picture', async (t) => {
  const { box, chat } = await converse(t, 'synthetic Codex');
  const wide = (seed, width) =>
    box.file(`${seed}.png`, png(seed, { width, height: 200, grain: 0 }));
  await chat.turn('Two.', wide(1, 1600), wide(2, 800));
  const page = await openPanel(browser, box, chat.id);
  await tile(page, 'IMG-001').click();
  await page.getByTitle('Switch between fitted and full size').click();
  await settles(drawnWidths(page), [1600]);

  await button(page, 'Compare').click();
  await settles(() => page.locator('.stage img:not([aria-busy=true])').count(), 2);
  const [first, second] = await drawnWidths(page)();
  assert(Math.abs(first - 2 * second) <= 1, `${first} and ${second}`);
  await box.cam('forget', chat.id, 'IMG-001', '--yes');
  await settles(drawnWidths(page), [800]);
});

test("a PDF's pages are drawn large, and turned by buttons, number and keys", async (t) => {
  const { box, chat } = await converse(t, 'synthetic Codex');
  await chat.turn('A script.', box.file('第一幕 final.pdf', pdf(1, { pages: 5 })));
  const page = await openPanel(browser, box, chat.id);
  const shows = async (number) => {
    const drawn = await box.api({ op: 'page', conversation: chat.id, id: 'PDF-001', page: number });
    const isShown = (image, base64) => image.src.endsWith(base64) && image.naturalWidth;
    await settles(() => page.locator('.stage img').evaluate(isShown, drawn.base64), 840);
  };
  await tile(page, 'PDF-001').click();
  await shows(1);
  await page.keyboard.press('End');
  await shows(5);
  await button(page, 'Previous page').click();
  await shows(4);
  await page.getByRole('spinbutton', { name: 'Page' }).fill('2');
  await page.keyboard.press('Enter');
  await shows(2);

  const [download] = await Promise.all([
    page.waitForEvent('download'),
    button(page, 'Save the original').click(),
  ]);
  assert.equal(download.suggestedFilename(), 'PDF-001-第一幕-final.pdf');
  assert.deepEqual(readFileSync(await download.path()), pdf(1, { pages: 5 }));
});

test('a request for an image is granted from its bar, after a warning if that costs thinking', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'synthetic Claude');
  await chat.turn('A picture.', upload(1));
  provider.script('I need IMG-001.');
  await chat.turn('What was in it?');
  const page = await openPanel(browser, box, chat.id, { viewport: { ...NARROW, height: 640 } });
  await button(page, 'Pin it for my next message').click();
  await page.getByRole('dialog', { name: /lose some of its thinking/ }).waitFor();
  assert.deepEqual(await marked(box, chat, 'pinned')(), []);
  await button(page, 'Cancel').click();
  await button(page, 'Pin it for my next message').click();
  await button(page, 'Change it anyway').click();
  const granted = page.getByText('It goes with your next message.');
  await granted.waitFor();

  await page.locator('button.estimate').click();
  const [notice, summary] = [
    await granted.boundingBox(),
    await page.locator('.summary').boundingBox(),
  ];
  assert(notice.y + notice.height <= summary.y, 'the summary covers no notice');
  await chat.turn('Here it is.');
  assertSends(provider.last, [1]);
});

test('a lost file and a frozen engine are said, and the page recovers from both', async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Codex');
  await chat.turn('A lighthouse.', upload(1));
  const engine = await startEngine(box);
  const stored = join(box.dataDir, filesHolding(box, png(1))[0]);
  renameSync(stored, `${stored}.away`);
  const page = await openPanel(browser, box, chat.id);
  await tile(page, 'IMG-001').click();
  await page
    .locator('.stage')
    .getByText(/IMG-001/)
    .waitFor();
  renameSync(`${stored}.away`, stored);
  await button(page, 'Try again').click();
  await settles(drawnWidths(page), [96]);
  await button(page, 'Close').click();

  await page.getByRole('searchbox').fill('lighthouse');
  await page.getByText('1 match').waitFor();
  process.kill(engine.pid, 'SIGSTOP');
  try {
    await page.getByRole('searchbox').fill('harbour');
    await page.getByText('is not answering').waitFor();
    await settles(() => tileIds(page), []);
  } finally {
    process.kill(engine.pid, 'SIGCONT');
  }
  await page.getByText('Nothing found').waitFor();
  await page.getByText('is not answering').waitFor({ state: 'detached' });
});

test('a rewound pin comes off, Back finds the search again, and text-only chats are listed on request', async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Codex');
  await chat.another().turn('A lighthouse.', upload(2));
  await chat.another().turn('Only words.');
  await chat.turn('To begin.');
  await chat.turn('A picture.', upload(1));
  await box.cam('pin', chat.id, 'IMG-001');
  chat.rewind();
  await chat.turn('Without it.');
  const page = await openPanel(browser, box, chat.id);
  await tile(page, 'IMG-001').getByText('Rewound').waitFor();
  await chooser(page, 'Pin IMG-001').click();
  await settles(marked(box, chat, 'pinned'), []);

  await settles(() => page.locator('nav .entry').count(), 2);
  await button(page, 'Show 1 without attachments').click();
  await settles(() => page.locator('nav .entry').count(), 3);

  await page.getByRole('searchbox').fill('lighthouse');
  await button(page, 'Search all conversations').click();
  await tile(page, 'IMG-001').click();
  await button(page, 'Show in its conversation').click();
  await page.getByRole('heading', { level: 1, name: /A lighthouse/ }).waitFor();
  await page.goBack();
  await page.getByText('1 match').waitFor();
  assert.equal(await page.getByRole('searchbox').inputValue(), 'lighthouse');
});

test("a Chinese browser gets Chinese, in causes and in the engine's messages too", async (t) => {
  const { box, chat } = await converse(t, 'synthetic Codex');
  await chat.turn(
    'One.',
    box.file('page.png', `<!doctype html><html>${'text '.repeat(400)}</html>`),
  );
  const page = await openPanel(browser, box, chat.id, { locale: 'zh-CN' });
  await tile(page, 'IMG-001').click();
  await page.getByText('HTML 网页，不是图片').waitFor();
  await button(page, '添加备注').click();
  await field(page, '备注').fill('a'.repeat(2001));
  await button(page, '保存备注').click();
  await page.getByRole('dialog').getByText('备注未保存').waitFor();
});
