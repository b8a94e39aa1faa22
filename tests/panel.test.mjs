// The panel in a browser, on a real engine.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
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
import { assertSends, converse, fetchImages, ids, note, png, screenshot } from './kit/index.mjs';

const browser = await browserForTests();

const headings = (page) => page.locator('.heading h2 > span').allTextContents();
const range = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => from + index);

test('Claude Code: a click changes what the next request carries', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'Claude Code', {
    config: 'auto = false',
  });
  await chat.turn('Two pictures.', upload(1), upload(2));
  const page = await openPanel(browser, box, chat.id, { viewport: NARROW });
  await chooser(page, 'Send IMG-001').click();
  await button(page, 'Change it anyway').click();
  await settles(marked(box, chat, 'checked'), ids(2));
  await chat.turn('One is enough.');
  assertSends(provider.last, [2]);
  await tile(page, 'IMG-001').getByText('Left out').waitFor();

  const secret = new URL(page.url()).pathname.split('/')[2];
  assert(
    !JSON.stringify(provider.requests.map(({ headers, body }) => [headers, body])).includes(secret),
  );
});

test('a picture under discussion says why it is still sent, and can be dropped', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'synthetic Claude');
  provider.script('Tailwind?', 'Which theme?');
  await chat.turn('Build this.', upload(1));
  await chat.turn('Yes.');
  assertSends(provider.last, [1]);
  assert.match(await box.cam('list', chat.id), /Still sent, under discussion/);

  const page = await openPanel(browser, box, chat.id);
  await tile(page, 'IMG-001').locator('img').click();
  await page.getByText('it is still under discussion').waitFor();
  await button(page, 'Stop sending it').click();
  await button(page, 'Change it anyway').click();
  await page.getByText('It will be left out from the next request.').waitFor();
  await chat.turn('Dark.');
  assertSends(provider.last, []);
});

test('a turn appears by itself, with its marks, and an idle page asks nothing', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'synthetic Codex');
  const page = await openPanel(browser, box, chat.id);
  await page.getByText('Waiting for a message').waitFor();
  await chat.turn('Only words.');
  await page.getByText('No images yet').waitFor();

  provider.script(`${note(1, 'character: Mira | red coat')}\n\nSeen.`);
  await chat.turn(
    'This is Mira.',
    upload(1, 'mira.png'),
    box.file('again.png', png(1, { comment: 'resaved' })),
  );
  await tile(page, 'IMG-001').getByText('Mira · red coat').waitFor();
  assert.match(await tile(page, 'IMG-001').innerText(), /mira\.png.*Sent · Upload\s+[\d.]+ KB/s);
  await tile(page, 'IMG-002').getByText('Same as IMG-001').waitFor();
  await settles(
    () =>
      tile(page, 'IMG-001')
        .locator('img')
        .evaluate((image) => image.naturalWidth),
    96,
  );

  await chat.compact();
  provider.script(fetchImages(1), 'Red.');
  await chat.turn('What colour?');
  await tile(page, 'IMG-001').getByText('Fetched').waitFor();
  await page.getByRole('heading', { name: /Turn 2.*Before compaction/ }).waitFor();

  const asked = [];
  await page.clock.install();
  await page.reload();
  await tile(page, 'IMG-001').locator('img').waitFor();
  page.on('request', (request) => asked.push(request.postData()));
  const askedInTenMinutes = async () => {
    await page.clock.runFor(600_000);
    await page.waitForTimeout(200);
    return asked.splice(0);
  };
  await settles(askedInTenMinutes, []);
});

test('pins and checks are kept apart, and a filtered turn covers only what is shown', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'synthetic Codex');
  provider.script(screenshot([3, 4]), 'Done.');
  await chat.turn('Compare these with the site.', upload(1), upload(2));
  const page = await openPanel(browser, box, chat.id);

  await page.getByLabel('Source').selectOption('tool');
  await settles(() => tileIds(page), ids(3, 4));
  await chooser(page, 'Pin all of Turn 1').click();
  await settles(marked(box, chat, 'pinned'), ids(3, 4));
  await page.getByLabel('Source').selectOption('');
  await settles(() => chooser(page, 'Pin all of Turn 1').getAttribute('aria-checked'), 'mixed');

  const auto = page.getByRole('switch', { name: 'Auto-select', exact: true });
  await auto.click();
  await chooser(page, 'Send all of Turn 1').click();
  await chooser(page, 'Send IMG-002').click();
  await settles(marked(box, chat, 'checked'), ids(2));
  await chat.turn('Only the second.');
  assertSends(provider.last, [2]);

  await auto.click();
  await settles(() => chooser(page, 'Pin IMG-003').getAttribute('aria-checked'), 'true');
});

test('what the model asks for is found behind a filter and inside a stack', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'synthetic Codex', {
    config: 'auto = false',
  });
  provider.script(screenshot(range(2, 31)), 'Done.');
  await chat.turn('Walk through the site.', upload(1));
  await box.cam('uncheck', chat.id, '--all');
  provider.script('I need IMG-028 for that.');
  await chat.turn('What did the last page say?');

  const page = await openPanel(browser, box, chat.id, { viewport: NARROW });
  await page.getByText('30 screenshots').waitFor();
  assert.deepEqual(await tileIds(page), ids(1));
  await page.getByLabel('Source').selectOption('upload');
  await button(page, 'IMG-028').click();
  await settles(() => page.locator(':focus b').allTextContents(), ids(28));
  const { y } = await tile(page, 'IMG-028').boundingBox();
  assert(y > 0 && y < NARROW.height, `at ${y}`);
  assert((await tileIds(page)).length < 30, 'only what is near the screen is rendered');
  await page.keyboard.press('Space');
  await settles(marked(box, chat, 'checked'), ids(28));
});

test('subjects, search here and everywhere, and the list of conversations', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'synthetic Codex');
  const notes = [
    note(1, 'place: Pier | fog at dawn'),
    note(2, 'character: Mira | 雨夜里的红色外套'),
    note(3, 'place: Pier | lanterns'),
  ];
  provider.script(`${notes.join('\n')}\n\nSeen.`);
  await chat.turn('Frames.', ...[1, 2, 3, 4].map((seed) => upload(seed)));
  const other = await chat.another();
  await other.turn('A lighthouse.', upload(5));

  const page = await openPanel(browser, box, chat.id);
  await button(page, 'Subjects').click();
  await settles(() => headings(page), ['Mira', 'Pier', 'No note']);
  assert.deepEqual(await tileIds(page), ids(2, 1, 3, 4));

  await page.keyboard.press('/');
  await page.keyboard.type('lant');
  await settles(() => tileIds(page), ids(3));
  await page.getByRole('searchbox').fill('雨夜');
  await settles(() => tileIds(page), ids(2));
  await page.getByRole('searchbox').fill('lighthouse');
  await button(page, 'Search all conversations').click();
  await chooser(page, 'Pin IMG-001').click();
  await settles(marked(box, other, 'pinned'), ids(1));
  assert.deepEqual(await marked(box, chat, 'pinned')(), []);

  await tile(page, 'IMG-001').click();
  await button(page, 'Show in its conversation').click();
  await page.getByRole('heading', { level: 1, name: /A lighthouse/ }).waitFor();
  await settles(() => page.locator(':focus b').allTextContents(), ids(1));
  await page.goBack();
  await page.getByRole('heading', { level: 1, name: /Frames/ }).waitFor();
  await page
    .getByRole('navigation')
    .getByRole('button', { name: /A lighthouse/ })
    .click();
  await page.getByRole('heading', { level: 1, name: /A lighthouse/ }).waitFor();

  await button(page, 'Set-up').click();
  await button(page, 'Forget this conversation…').click();
  await button(page, 'Forget it').click();
  await settles(() => page.locator('nav li').count(), 1);
});

test('a refusal that was recovered from is said, with the fitted copy and the limit to reset', async (t) => {
  const { box, chat } = await converse(t, 'synthetic Claude', {
    provider: { limits: { imageEdge: 500 } },
  });
  await chat.turn('A wide one.', box.file('wide.png', png(1, { width: 900, height: 300 })));
  const page = await openPanel(browser, box, chat.id, { viewport: NARROW });
  await page.getByText('cam adjusted it and sent it again').waitFor();
  await tile(page, 'IMG-001').getByText('Fitted').waitFor();
  await button(page, 'Set-up').click();
  await page.getByText('image_edge = 500').waitFor();
  await button(page, 'Reset limits').click();
  await settles(() => box.api({ op: 'limits' }), []);
});

test('dropped thinking is said, and a new turn does not move what the user has scrolled to', async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Claude', { config: 'auto = false' });
  await chat.turn('Many.', ...range(1, 20).map((seed) => upload(seed)));
  const page = await openPanel(browser, box, chat.id, { viewport: NARROW });
  await tile(page, 'IMG-001').click({ trial: true });
  await page.locator('.gallery').evaluate((gallery) => (gallery.scrollTop = 600));
  const { y } = await tile(page, 'IMG-010').boundingBox();
  await chat.turn('One more.', upload(21));
  await page.getByText('21 attachments').waitFor();
  await settles(async () => (await tile(page, 'IMG-010').boundingBox()).y, y);

  await box.cam('uncheck', chat.id, 'IMG-001');
  await chat.turn('Without the first.');
  await page.getByText(/earlier thinking.*2 blocks were dropped/).waitFor();
});

test('the preview, by keyboard: step, zoom, compare, copy, save, note and forget', async (t) => {
  const { box, chat } = await converse(t, 'synthetic Codex');
  const large = (seed) => png(seed, { width: 2000, height: 1200, grain: 0 });
  await chat.turn('Three.', ...[1, 2, 3].map((seed) => box.file(`${seed}.png`, large(seed))));
  const page = await openPanel(browser, box, chat.id, { permissions: ['clipboard-read'] });
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  const drawn = (property) => () =>
    page
      .locator('.stage img')
      .evaluateAll((images, name) => images.map((image) => image[name]), property);

  await chooser(page, 'Pin all of Turn 1').focus();
  await press('ArrowDown');
  await settles(() => page.locator(':focus b').allTextContents(), ids(1));
  await press('Enter');
  await settles(drawn('naturalWidth'), [2000]);
  await press('1');
  await settles(drawn('width'), [2000]);
  await press('c');
  await settles(() => page.locator('.stage .id').allTextContents(), ids(1, 2));
  await press('ArrowRight');
  await settles(() => page.locator('.stage .id').allTextContents(), ids(1, 3));
  await press('1');
  await settles(drawn('width'), [2000, 2000]);
  await press('p');
  await settles(marked(box, chat, 'pinned'), ids(3));

  await button(page, 'Copy ID').press('Enter');
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), 'IMG-003');
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    button(page, 'Save the original').press('Enter'),
  ]);
  assert.equal(download.suggestedFilename(), 'IMG-003-3.png');
  assert.deepEqual(readFileSync(await download.path()), large(3));

  await button(page, 'Add a note').press('Enter');
  await page.getByRole('textbox', { name: 'Note', exact: true }).pressSequentially('crop 1 + pin');
  await press('Enter');
  await button(page, 'Edit note').waitFor();
  assert.equal((await box.detail(chat.id)).attachments[2].note.text, 'crop 1 + pin');
  await press('Escape');
  await settles(() => page.locator(':focus b').allTextContents(), ids(3));

  await press('Enter');
  await button(page, 'Forget…').press('Enter');
  await button(page, 'Forget it').press('Enter');
  await page.getByRole('dialog', { name: 'Preview of IMG-002' }).waitFor();
  await settles(() => tileIds(page), ids(1, 2));
  await assert.rejects(box.exported(chat.id, 'IMG-003'));
});

test('forgetting says who else has the picture, and a double click does not confirm it', async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Codex');
  await chat.another().turn('Elsewhere.', upload(1));
  await chat.turn('Here.', upload(1));
  const page = await openPanel(browser, box, chat.id, { viewport: NARROW });
  await tile(page, 'IMG-001').press('Enter');
  await button(page, 'Forget…').click();
  await page.getByText(/These keep their own copies: .*Elsewhere/).waitFor();
  await page.getByText('The provider has already seen').waitFor();
  // This is how a browser reports the second click of a double click.
  await button(page, 'Forget it').dispatchEvent('click', { detail: 2 });
  await button(page, 'Cancel').click();
  assert.deepEqual(await box.exported(chat.id, 'IMG-001'), [png(1)]);
});

test('the estimate follows the pins and warns when they no longer fit; children fold to one line', async (t) => {
  const { box, chat } = await converse(t, 'synthetic Codex', { config: '[limits]\nimages = 2' });
  const heavy = (seed) => box.file(`${seed}.png`, png(seed, { width: 400, height: 400, grain: 8 }));
  for (const seed of [1, 2, 3]) await chat.turn('Another.', heavy(seed));
  const child = await chat.sideChat();
  await child.turn('By the way.');
  const page = await openPanel(browser, box, chat.id);

  await page
    .locator('.estimate')
    .getByText(/≈ [\d.]+ KB instead of 1\.9 MB/)
    .waitFor();
  await chooser(page, 'Pin IMG-001').click();
  await page
    .locator('.estimate')
    .getByText(/≈ 6\d\d KB/)
    .waitFor();
  for (const id of ids(2, 3)) await chooser(page, `Pin ${id}`).click();
  await page.getByText('Your pins no longer fit in the limit of 2 images').waitFor();
  assert.equal(await page.locator('.chart > span').count(), 3);

  await button(page, '1 side chat').click();
  await page.getByRole('button', { name: /Side chat.*instead of.*0 sent · 3 left out/ }).waitFor();
  await page.getByRole('switch', { name: 'Auto-select too' }).click();
  await settles(async () => (await box.detail(chat.id)).conversation.auto_children, false);
});

test('a stopped engine is said, a click then is taken back, and the page carries on afterwards', async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Codex');
  await chat.turn('One.', upload(1));
  const page = await openPanel(browser, box, chat.id);
  await tile(page, 'IMG-001').waitFor();
  await box.cam('stop');
  await chooser(page, 'Pin IMG-001').click();
  await page.getByText('nothing was changed').waitFor();
  await settles(() => chooser(page, 'Pin IMG-001').getAttribute('aria-checked'), 'false');
  await page.getByText('The engine has stopped').waitFor();

  await box.restartEngine();
  await chat.turn('Two.', upload(2));
  await settles(() => tileIds(page), ids(2, 1));
  await page.getByText('The engine has stopped').waitFor({ state: 'detached' });
});
