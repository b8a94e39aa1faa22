// Text recognition with the real model, on pictures that Chromium draws.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, before, test } from 'node:test';
import {
  assertAccessible,
  button,
  launchBrowser,
  NARROW,
  openPanel,
  tile,
} from './kit/browser.mjs';
import { call, converse, filesHolding, REAL, startEngine, until } from './kit/index.mjs';
import { backlogRead, modelFolder, ocrChildren, turnOcrOn } from './kit/ocr.mjs';

const ERROR = 'TypeError: walrus is not a function';
const CODE = [
  'def greet(names):',
  '    for name in names:',
  '        print(name)',
  '    return len(names)',
];
const NUMBERED = Array.from({ length: 16 }, (_, index) => `Station ${101 + index}`);
const files = {};
let browser;

/** Returns a PDF whose first page draws 10^12 nested forms. The second is a scan with a stamp. */
function endlessPageAndScan(jpeg, stamp) {
  const stream = (entries, data) =>
    `<<${entries}/Length ${data.length}>>stream\n${data}\nendstream`;
  const uses = (object) =>
    `/Resources<</XObject<</X ${object} 0 R>>/Font<</F<</Subtype/Type1/BaseFont/Helvetica>>>>>>`;
  const form = (resources, data) => stream(`/Subtype/Form/BBox[0 0 9 9]${resources}`, data);
  const image = '/Subtype/Image/Width 480/Height 120/ColorSpace/DeviceRGB/BitsPerComponent 8';
  const objects = [
    '<</Type/Catalog/Pages 2 0 R>>',
    '<</Type/Pages/Count 2/Kids[3 0 R 4 0 R]/MediaBox[0 0 480 140]>>',
    `<</Type/Page/Parent 2 0 R/Contents 5 0 R${uses(8)}>>`,
    `<</Type/Page/Parent 2 0 R/Contents 6 0 R${uses(7)}>>`,
    stream('', '/X Do'),
    stream('', `BT /F 8 Tf 9 128 Td (${stamp.slice(0, 124)}) Tj ET 480 0 0 120 0 0 cm /X Do`),
    stream(`${image}/Filter/DCTDecode`, jpeg.toString('latin1')),
    ...Array.from({ length: 12 }, (_, depth) => form(uses(9 + depth), '/X Do '.repeat(10))),
    form('', '0 0 1 1 re f'),
  ];
  const body = objects.map((object, index) => `${index + 1} 0 obj\n${object}\nendobj\n`).join('');
  return Buffer.from(`%PDF-1.7\n${body}trailer\n<</Root 1 0 R>>\n%%EOF\n`, 'latin1');
}

before(async () => {
  browser = await launchBrowser();
  const page = await browser.newPage();
  const draw = async (height, html, options) => {
    await page.setViewportSize({ width: 480, height });
    await page.setContent(`<body style="margin:12px;font:16px sans-serif">${html}`);
    return page.screenshot(options);
  };
  files.dialog = await draw(
    180,
    `<p>File&emsp;&emsp;Edit&emsp;&emsp;View<p>${ERROR}<p>无法连接到数据库<p>Admin password: tangerine`,
  );
  files.code = await draw(120, `<pre style="color:#fff">${CODE.join('\n')}</pre>`, {
    omitBackground: true,
  });
  // Its lines lie on every side of the seams between bands.
  const stations = NUMBERED.map(
    (text, index) => `<div style="position:absolute;top:${1900 + 28 * index}px">${text}</div>`,
  );
  files.tall = await draw(
    4500,
    `${stations.join('')}<div style="position:absolute;top:4470px">Terminus</div>`,
  );
  const scan = await draw(
    120,
    '<p style="rotate:-3deg">Invoice for eleven marmalade jars, payable in March',
    { type: 'jpeg' },
  );
  const prose = 'The lighthouse keeper counts the passing ships every evening. '.repeat(3);
  await page.setContent(
    `<p style="break-after:page">${prose}</p><img src="data:image/jpeg;base64,${scan.toString('base64')}">`,
  );
  files.pdf = await page.pdf({ width: '520px', height: '240px' });
  files.stamped = endlessPageAndScan(scan, prose);
});
after(() => browser.close());

/** Has the model call a tool, and returns the text of the result. */
async function afterCall({ provider, chat }, tool, args) {
  provider.script(call(tool, args), 'Done.');
  await chat.turn('Go on.');
  const [result] = chat.history.at(-2).content;
  return result.content.map(({ text }) => text).join('\n');
}

const found = async (box, ...words) => (await box.json('search', ...words)).map(({ id }) => id);

for (const client of REAL) {
  test(`${client}: a placeholder quotes the error, and the model fetches the text alone`, async (t) => {
    const { box, provider, chat } = await converse(t, client, { config: 'prefer = "size"' });
    await turnOcrOn(box);
    await chat.turn('Look.', box.file('a.png', files.dialog));
    await backlogRead(box);
    provider.script(call('cam_view_image', { ids: ['IMG-001'], text: true }), 'Done.');
    await chat.turn('What did it say?');
    assert(provider.last.placeholder('IMG-001').includes(ERROR));
    assert(provider.last.toolOutput.includes(ERROR));
    assert.deepEqual(provider.last.images, []);
  });
}

test('text finds a picture, stands in its placeholder, and goes when it is hidden', async (t) => {
  const conversation = await converse(t, 'synthetic Claude', { config: 'prefer = "size"' });
  const { box, provider, chat } = conversation;
  await chat.turn('Look.', box.file('a.png', files.dialog), box.file('b.png', files.code));
  assert.deepEqual(await found(box, 'walrus'), []);
  await turnOcrOn(box);
  assert.equal((await backlogRead(box)).read, 2);

  assert.match(await box.cam('search', 'TypeError'), /IMG-001[^]*TypeError: walrus/);
  assert.deepEqual(await found(box, '数据库'), ['IMG-001']);
  const code = await afterCall(conversation, 'cam_view_image', { ids: ['IMG-002'], text: true });
  assert.match(code, /can be wrong/);
  const firstWords = (text) => text.match(/^> +\w+/gm);
  assert.deepEqual(firstWords(code), firstWords(CODE.map((line) => `> ${line}`).join('\n')));
  assert(JSON.stringify(provider.last.body).includes(`reads \\"${ERROR}\\"`));
  assert.match(
    await afterCall(conversation, 'cam_find_images', { query: 'walrus' }),
    /IMG-001.*walrus/s,
  );

  const admin = await afterCall(conversation, 'cam_find_images', { query: 'admin' });
  assert.match(admin, /Admin password: \(secret hidden\)/);

  await box.cam('auto', chat.id, 'off');
  await box.cam('uncheck', chat.id, 'IMG-001');
  const unchecked = await afterCall(conversation, 'cam_view_image', {
    ids: ['IMG-001'],
    text: true,
  });
  assert.match(unchecked, /^The user unchecked IMG-001/);
  assert.doesNotMatch(
    await afterCall(conversation, 'cam_find_images', { query: 'TypeError' }),
    /walrus|IMG-001/,
  );

  await box.cam('forget', chat.id, 'IMG-001', '--yes');
  assert.deepEqual(filesHolding(box, 'is not a function', '数据'), []);
  await box.cam('ocr', 'off', '--keep');
  assert.deepEqual(await found(box, 'greet'), ['IMG-002']);
  assert.match(
    await afterCall(conversation, 'cam_view_image', { ids: ['IMG-002'], text: true }),
    /is off/,
  );
  await box.cam('ocr', 'off', '--delete');
  assert.deepEqual([await found(box, 'greet'), filesHolding(box, 'print(name)')], [[], []]);
});

test('a model without vision gets the text of a new picture, and of one that it fetches', async (t) => {
  const conversation = await converse(t, 'synthetic Claude', {
    config: '[[endpoints]]\nimages = 0',
  });
  const { box, provider, chat } = conversation;
  await turnOcrOn(box);
  await chat.turn('What is this?', box.file('a.png', files.dialog));
  assert.deepEqual(provider.last.attachments, []);
  assert.match(JSON.stringify(provider.last.body), /takes no images.*OCR.*> TypeError: walrus/);
  assert.match(
    await afterCall(conversation, 'cam_view_image', { ids: ['IMG-001'] }),
    /> TypeError/,
  );
});

test("a PDF's own text and its scanned pages are both read", async (t) => {
  const conversation = await converse(t, 'synthetic Claude');
  const { box, chat } = conversation;
  await turnOcrOn(box);
  await chat.turn('File this.', box.file('c.pdf', files.pdf));
  await backlogRead(box);
  assert.deepEqual(await found(box, 'lighthouse', 'keeper'), ['PDF-001']);
  const text = await afterCall(conversation, 'cam_view_image', {
    ids: ['PDF-001'],
    pages: '2',
    text: true,
  });
  assert.match(text, /page 2.*\n> Invoice for eleven marmalade jars, payable in March$/);
  const part = { ids: ['PDF-001'], pages: '2', text: true, region: [0, 0, 9, 9] };
  assert.match(await afterCall(conversation, 'cam_view_image', part), /does not apply to a PDF/);
});

test('a model without vision gets a stamped scan, even after a page without end', async (t) => {
  const conversation = await converse(t, 'synthetic Claude', {
    config: '[[endpoints]]\nimages = 0',
  });
  const { box, chat } = conversation;
  await turnOcrOn(box);
  await chat.turn('File this.', box.file('c.pdf', files.stamped));
  await backlogRead(box);
  const fetch = (options) =>
    afterCall(conversation, 'cam_view_image', { ids: ['PDF-001'], ...options });
  assert.match(await fetch({ pages: '2' }), /page 2, by OCR[^]*> Invoice for eleven marmalade/);
  assert.match(await fetch({ text: true }), /page 1 cannot be read[^]*marmalade/);
});

test('the backlog survives a restart, goes newest first, and a crash costs one picture', async (t) => {
  const { box, chat } = await converse(t, 'synthetic Claude');
  await turnOcrOn(box);
  await box.cam('ocr', 'off', '--keep');
  await chat.turn('Look.', box.file('a.png', files.dialog), box.file('tall.png', files.tall));

  // Stops the engine's child once it has begun on a picture, which the thread of a network shows.
  const busyChild = async (engine) => {
    const status = (pid) => readFileSync(`/proc/${pid}/status`, 'latin1');
    const pid = await until(() =>
      ocrChildren(engine).find((child) => /Threads:\s+[3-9]/.test(status(child))),
    );
    process.kill(pid, 'SIGSTOP');
    return pid;
  };
  const first = await startEngine(box);
  const turningOn = box.cam('ocr', 'on');
  const orphan = await busyChild(first);
  await turningOn;
  assert.equal(readFileSync(`/proc/${orphan}/stat`, 'latin1').split(' ')[18], '19');
  await first.kill();

  const second = await startEngine(box);
  process.kill(await busyChild(second), 'SIGKILL');
  const { read, failed } = await backlogRead(box);
  assert.deepEqual([read, failed, await found(box, 'walrus')], [1, 1, ['IMG-001']]);

  await box.cam('ocr', 'on');
  await backlogRead(box);
  const [{ text }] = await box.api({ op: 'text', conversation: chat.id, id: 'IMG-002' });
  assert.deepEqual(text.split(/\n+/), [...NUMBERED, 'Terminus']);
});

test('the panel turns it on, marks the line that a search found, and copies the text', async (t) => {
  const { box, chat } = await converse(t, 'synthetic Claude');
  await chat.turn('Look.', box.file('a.png', files.dialog));
  const permissions = ['clipboard-read'];
  const page = await openPanel(browser, box, chat.id, { viewport: NARROW, permissions });
  await page.getByRole('searchbox').fill('walrus');
  await page.getByText('turn on text recognition').waitFor();

  await button(page, 'Set-up').click();
  await page.getByRole('switch', { name: 'Text recognition' }).click();
  await page.getByText(/31.*MB.*from https:/).waitFor();
  await assertAccessible(page, 'the question');
  await page.getByLabel('Or give a folder').fill(modelFolder());
  await button(page, 'Use this folder').click();
  await page.getByText('1 read').waitFor();
  await page.keyboard.press('Escape');

  await tile(page, 'IMG-001').click();
  assert.equal(await page.locator('.picture-text mark').textContent(), ERROR);
  await page.locator('.line-frame').waitFor();
  await assertAccessible(page, 'the text');
  await button(page, 'Copy the text').click();
  const copied = await page.evaluate(() => navigator.clipboard.readText());
  assert.match(copied, /\nTypeError: walrus.*\n+无法连接/);
  assert.deepEqual(box.escapes, []);
});
