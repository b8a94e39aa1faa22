// No conversation dies of an attachment: the real agents finish, against providers that enforce their limits.

import assert from 'node:assert/strict';
import test from 'node:test';
import {
  assertSends,
  bypasses,
  call,
  converse,
  fetchImages,
  ids,
  pdf,
  photo,
  png,
  REAL,
  screenshot,
} from './kit/index.mjs';

const range = (count) => Array.from({ length: count }, (_, index) => index + 1);
const assertSameFiles = (actual, expected) =>
  assert.ok(
    actual.length === expected.length &&
      expected.every((bytes) => actual.some((other) => other.equals(bytes))),
    'the exports are the originals',
  );

for (const agent of REAL) {
  test(`${agent}: one turn of 300 screenshots`, async (t) => {
    const { box, provider, chat } = await converse(t, agent, {
      provider: { limits: { images: 100 } },
      client: { screenshots: true },
    });
    // Five to a step: each step costs the agent far more time than each image.
    provider.script(
      ...range(60).map((step) => screenshot(range(5).map((index) => (step - 1) * 5 + index))),
      'Done.',
    );
    assert.equal(await chat.turn('Click through the whole app.'), 'Done.');
    assert.ok(
      provider.turns
        .slice(1)
        .every((request, step) => range(5).every((index) => request.has(png(step * 5 + index)))),
      'each is seen once',
    );
    assert.ok(provider.turns.every(({ images }) => images.length <= 45));
    const edits = provider.turns.filter(
      (request, step) =>
        step > 0 &&
        request.sharedParts(provider.turns[step - 1]) < provider.turns[step - 1].parts.length,
    );
    assert.ok(edits.length <= 20, `shed in batches, but the history changed ${edits.length} times`);
    assert.deepEqual(chat.notices, []);

    assertSameFiles(
      await box.exported(chat.id, ...ids(...range(300))),
      range(300).map((seed) => png(seed)),
    );
    const { attachments } = await box.detail(chat.id);
    assert.deepEqual(
      [attachments[0].status, attachments[0].reason, attachments[299].status],
      ['left_out', 'shed', 'sent'],
    );
  });

  test(`${agent}: six 3 MB PNGs in one tool round`, async (t) => {
    // Claude Code shrinks each to about half a megabyte, so its endpoint is stricter.
    const limits = agent === 'Codex' ? {} : { requestBytes: 2_500_000 };
    const { box, provider, chat } = await converse(t, agent, {
      provider: { signIn: agent === 'Codex' ? 'chatgpt' : 'apikey', limits },
    });
    const originals = range(6).map((seed) => photo(seed, { height: 1320 }));
    provider.script(
      originals.flatMap((bytes, index) => chat.view(box.file(`${index}.png`, bytes))),
      'Seen.',
    );
    assert.equal(await chat.turn('Look at all six.'), 'Seen.');
    assert.equal(provider.last.images.length, 6);
    assert.deepEqual(chat.notices, []);
    if (agent === 'Codex') assert.deepEqual(provider.oversized, []);

    const { attachments } = await box.detail(chat.id);
    assert.ok(
      attachments.some(({ fitted }) => fitted),
      'the panel tells of the fitted copies',
    );
    const sent =
      agent === 'Codex' ? originals : provider.refused[0].images.map(({ bytes }) => bytes);
    assertSameFiles(await box.exported(chat.id, ...ids(...range(6))), sent);
  });

  test(`${agent}: a 1280x20000 capture, a text file named .png and a half-written one`, async (t) => {
    // The agents shrink the capture to 6000 and 2000 px by themselves, so this endpoint takes less than either.
    const { box, provider, chat } = await converse(t, agent, {
      provider: { limits: { imageEdge: 1500 } },
      client: { screenshots: true },
    });
    provider.script(
      chat.view(box.file('page.png', png(1, { width: 1280, height: 20_000, grain: 0 }))),
      'A long page.',
    );
    assert.equal(await chat.turn('Look at the page.'), 'A long page.');
    assert.ok(provider.last.images[0].height <= 1500);
    const [capture] = (await box.detail(chat.id)).attachments;
    assert.equal(capture.fitted.height, provider.last.images[0].height);
    const [original] = await box.exported(chat.id, 'IMG-001');
    assert.equal(original.length, capture.bytes);
    assert.ok(capture.height > 1500);

    const broken = [
      box.file('error.png', '<html><h1>404 Not Found</h1></html>'),
      box.file('half.png', png(2).subarray(0, 5000)),
    ];
    provider.script(
      ...broken.flatMap((path) => [chat.view(path), screenshot(path)]),
      'Neither is a picture.',
    );
    assert.equal(await chat.turn('Look at these.', ...broken), 'Neither is a picture.');
    assert.ok(
      provider.refused.every(({ refusal }) => refusal.limit !== 'unreadable'),
      'nothing broken went out',
    );
    assert.equal(await chat.turn('Go on.'), 'ok');
    assert.deepEqual(chat.notices, []);
  });

  test(`${agent}: a model without vision`, async (t) => {
    const { box, provider, chat, upload } = await converse(t, agent, {
      provider: { limits: { vision: false } },
    });
    await chat.turn('Look.', upload(1));
    assert.deepEqual(provider.last.placeholders, ids(1));
    provider.script(fetchImages(1));
    await chat.turn('Look again.', upload(2));
    await chat.compact();
    assert.equal(await chat.turn('Go on.'), 'ok');
    assert.equal(
      provider.refused.filter(({ refusal }) => refusal.limit === 'vision').length,
      1,
      'one refusal is enough to learn from',
    );
    assert.deepEqual(
      chat.notices.filter((notice) => !/compaction/i.test(notice)),
      [],
    );
    assertSameFiles(await box.exported(chat.id, ...ids(1, 2)), [png(1), png(2)]);
    assert.ok((await box.detail(chat.id)).notices.some(({ kind }) => kind === 'recovered'));
  });
}

// Codex has no way to attach a PDF, so the Responses side is played by its synthetic twin.
for (const client of ['Claude Code', 'synthetic Codex']) {
  test(`${client}: five PDFs over five turns`, async (t) => {
    const { box, provider, chat } = await converse(t, client, {
      provider: { limits: { pdfPages: 10, requestBytes: 1_500_000 } },
    });
    const documents = range(5).map((seed) => pdf(seed, { pages: 4, padding: 800_000 }));
    for (const [index, bytes] of documents.entries()) {
      const path = box.file(`report-${index + 1}.pdf`, bytes);
      const read = chat.view && index % 2 === 1;
      if (read) provider.script(chat.view(path));
      await chat.turn('Read this report.', ...(read ? [] : [path]));
      assertSends(provider.last, [bytes], `turn ${index + 1}`);
    }
    provider.script(call('cam_view_image', { ids: ['PDF-002'], pages: '3' }));
    await chat.turn('What is on page 3 of the second?');
    assert.match(provider.last.toolOutput, /Document 2, page 3/);
    assert.doesNotMatch(provider.last.toolOutput, /Document 2, page 2/);

    const names = range(5).map((number) => `PDF-00${number}`);
    assert.deepEqual(provider.last.placeholders, names);
    assertSameFiles(await box.exported(chat.id, ...names), documents);
    const { attachments } = await box.detail(chat.id);
    assert.deepEqual(
      attachments.map(({ pages, reason }) => [pages, reason]),
      Array.from(names, () => [4, 'earlier_turn']),
    );
    assert.deepEqual(await bypasses(box, chat.id), []);
    if (REAL.includes(client)) assert.deepEqual(chat.notices, []);
  });
}
