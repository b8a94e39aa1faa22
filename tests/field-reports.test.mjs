// The ways in which attachments have ended real conversations, each with small inputs and an endpoint that refuses.

import assert from 'node:assert/strict';
import test from 'node:test';
import { PNG } from 'pngjs';
import {
  assertSends,
  call,
  converse,
  fetchImages,
  ids,
  jpeg,
  pdf,
  png,
  Refusal,
  refuse,
  screenshot,
  SYNTHETIC,
} from './kit/index.mjs';

const range = (count) => Array.from({ length: count }, (_, index) => index + 1);
const grainy = (seed) => png(seed, { width: 400, height: 400, grain: 6 });
const attachmentRefusals = (provider) =>
  provider.refused.filter(({ refusal }) => refusal.limit !== 'thinking');

test('a phone screenshot is fitted at first send, so nothing changes at the 21st image', async (t) => {
  const { box, provider, chat } = await converse(t, 'synthetic Claude', { config: 'auto = false' });
  await chat.turn(
    'From my phone.',
    box.file('phone.png', png(1, { width: 1170, height: 2532, grain: 0 })),
  );
  const first = provider.last;
  assert.match(first.text, /1170.2532/, 'the label states the original size');
  provider.script(screenshot(range(21)));
  await chat.turn('Take more.');
  assert.equal(provider.last.images.length, 22);
  assert.equal(provider.last.sharedParts(first), first.parts.length);
  assert.deepEqual(provider.refused, []);
});

test('a full-page capture goes as a fitted copy, and a region of it comes back at full detail', async (t) => {
  const { box, provider, chat } = await converse(t, 'synthetic Claude');
  const paint = (x, y) => (y >= 15_000 && y < 15_040 ? [x % 256, y % 256, 7] : undefined);
  const capture = png(1, { width: 1280, height: 20_000, grain: 0, paint });
  provider.script(
    screenshot(box.file('page.png', capture)),
    call('cam_view_image', { ids: ids(1), region: [100, 15_000, 200, 40] }),
  );
  await chat.turn('Read the line far down the page.');
  const [fitted, region] = provider.last.images;
  assert.ok(fitted.height <= 8000);
  const { width, height, data } = PNG.sync.read(region.bytes);
  assert.deepEqual(
    [width, height, ...data.subarray(0, 3), ...data.subarray(-4, -1)],
    [200, 40, ...paint(100, 15_000), ...paint(299, 15_039)],
  );
  assert.ok((await box.exported(chat.id, 'IMG-001'))[0].equals(capture));
  assert.deepEqual(provider.refused, []);
});

for (const client of SYNTHETIC) {
  test(`${client}: a 413 is learned from once, for compaction too, and can be reset`, async (t) => {
    const { box, provider, chat } = await converse(t, client, {
      config: 'auto = false',
      provider: { limits: { requestBytes: 1_200_000 } },
    });
    for (const seed of range(6))
      await chat.turn('Another photo.', box.file(`${seed}.png`, grainy(seed)));
    await chat.compact();
    assert.ok(
      attachmentRefusals(provider).length <= 2,
      `${attachmentRefusals(provider).length} refusals`,
    );
    const [learned] = await box.api({ op: 'limits' });
    assert.equal(learned.limit, 'request_bytes');
    assert.ok(learned.value < attachmentRefusals(provider)[0].bytes && learned.expires > 0);
    await box.api({ op: 'reset_limits' });
    assert.deepEqual(await box.api({ op: 'limits' }), []);
  });

  test(`${client}: configured limits hold inside one turn, and uploads and pins go last`, async (t) => {
    const { box, provider, chat, upload } = await converse(t, client, {
      config: '[limits]\nimages = 4',
      provider: { limits: { images: 4 } },
    });
    await chat.turn('Keep this.', upload(1));
    await box.cam('pin', chat.id, 'IMG-001');
    provider.script(...range(6).map((step) => screenshot(10 + step)));
    await chat.turn('Match this.', upload(2));
    assert.deepEqual(
      [1, 2, 16].map((seed) => provider.last.has(png(seed))),
      [true, true, true],
    );
    assert.deepEqual(attachmentRefusals(provider), []);
  });

  for (const limits of [{ images: 3 }, { imageBytes: 200_000 }, { imageEdge: 300 }]) {
    test(`${client}: an unknown limit on ${Object.keys(limits)} is learned before the client sees it`, async (t) => {
      const { box, provider, chat } = await converse(t, client, { provider: { limits } });
      await chat.turn(
        'Five photos.',
        ...range(5).map((seed) => box.file(`${seed}.png`, grainy(seed))),
      );
      assert.equal(
        provider.last.images.length,
        limits.images ?? 5,
        'no more is given up than must be',
      );
      await chat.turn(
        'Five more.',
        ...range(5).map((seed) => box.file(`${seed}.png`, grainy(10 + seed))),
      );
      assert.equal(attachmentRefusals(provider).length, 1);
    });
  }

  test(`${client}: broken files become a line that says what they are, and a mislabelled one is mended`, async (t) => {
    const { box, provider, chat } = await converse(t, client);
    const heic = Buffer.concat([
      Buffer.from('\0\0\0\x18ftypheic\0\0\0\0mif1heic', 'latin1'),
      Buffer.alloc(2000),
    ]);
    const broken = [
      ['error.png', Buffer.from('<!DOCTYPE html><html><h1>404 Not Found</h1></html>'), /HTML/],
      ['shell.png', Buffer.from('sh: 1: import: not found\n'), /text/],
      ['half.png', png(1).subarray(0, 5000), /PNG/],
      ['photo.jpg', heic, /HEI[CF]/],
      ['logo.png', Buffer.from('<svg xmlns="http://www.w3.org/2000/svg" width="9"><g'), /SVG/],
    ];
    await chat.turn(
      'Look at these.',
      ...broken.map(([name, bytes]) => box.file(name, bytes)),
      box.file('really-a-jpeg.png', jpeg(2)),
    );
    assertSends(provider.last, [jpeg(2)]);
    const { attachments } = await box.detail(chat.id);
    for (const [index, [, bytes, truth]] of broken.entries()) {
      assert.match(provider.last.placeholder(attachments[index].id), truth);
      assert.equal(attachments[index].reason, 'broken');
      assert.deepEqual(await box.exported(chat.id, attachments[index].id), [bytes]);
    }
    assert.deepEqual(provider.refused, []);
  });

  test(`${client}: a sound image that the endpoint refuses is set aside, and the user is told`, async (t) => {
    const { box, provider, chat, upload } = await converse(t, client);
    provider.screen = (request) => {
      if (request.has(png(2)))
        throw new Refusal('Unable to process input image.', { limit: 'unreadable' });
    };
    await chat.turn('A good one.', upload(1));
    await box.cam('pin', chat.id, 'IMG-001');
    await chat.turn('A cursed one.', upload(2));
    assert.ok(provider.last.has(png(1)), 'an image that was taken before is no suspect');
    const { attachments, notices } = await box.detail(chat.id);
    assert.ok(attachments[1].reason === 'refused' || attachments[1].fitted);
    assert.ok(notices.some(({ kind }) => kind === 'recovered'));
    await chat.turn('A good one again.', upload(3));
    assert.ok(provider.last.has(png(3)));
  });

  test(`${client}: retries are bounded, and other errors are relayed at once`, async (t) => {
    const { provider, chat, upload } = await converse(t, client);
    for (const [status, message] of [
      [400, 'prompt is too long: 250000 tokens > 200000 maximum'],
      [429, 'Rate limit reached for input-images per min'],
      [529, 'Overloaded'],
    ]) {
      const before = provider.requests.length;
      provider.script(refuse(status, { error: { message } }));
      await assert.rejects(chat.turn('Look.', upload(1)), {
        status,
        body: JSON.stringify({ error: { message } }),
      });
      assert.equal(provider.requests.length, before + 1, message);
      chat.rewind();
    }
    const before = provider.requests.length;
    provider.otherwise = refuse(413, '<html>Too large</html>');
    await assert.rejects(chat.turn('Look.', upload(2), upload(3)), {
      status: 413,
      body: '<html>Too large</html>',
    });
    assert.ok(provider.requests.length <= before + 8);
  });

  test(`${client}: the user drops one image, a turn or all, and takes it back`, async (t) => {
    const { box, provider, chat, upload } = await converse(t, client, { config: 'auto = false' });
    await chat.turn('One.', upload(1));
    await chat.turn('Two.', upload(2), upload(3));
    const choices = [
      [
        ['uncheck', 'IMG-001'],
        [2, 3],
      ],
      [['uncheck', '--all'], []],
      [
        ['check', '--turn', '2'],
        [2, 3],
      ],
      [
        ['check', '--all'],
        [1, 2, 3],
      ],
    ];
    for (const [[action, ...target], expected] of choices) {
      await box.cam(action, chat.id, ...target);
      await chat.turn('And now?');
      assertSends(provider.last, expected, `${action} ${target}`);
    }
  });

  test(`${client}: encrypted, broken and overlong PDFs get a line, and the conversation goes on`, async (t) => {
    const { box, provider, chat } = await converse(t, client, {
      config: '[limits]\npdf_pages = 10',
      provider: { limits: { pdfPages: 10 } },
    });
    const documents = [
      pdf(1, { encrypted: true }),
      pdf(2).subarray(0, 1500),
      pdf(3, { pages: 12 }),
      pdf(4),
    ];
    provider.script(call('cam_view_image', { ids: ['PDF-003'], pages: '11-12' }));
    await chat.turn(
      'Read these.',
      ...documents.map((bytes, index) => box.file(`${index}.pdf`, bytes)),
    );
    assertSends(provider.turns[0], [pdf(4)]);
    assert.match(provider.last.placeholder('PDF-001'), /encrypted|password/);
    assert.deepEqual(provider.last.placeholders, ['PDF-001', 'PDF-002', 'PDF-003']);
    assert.match(provider.last.toolOutput, /page 11.*page 12/s);
    assert.deepEqual(provider.refused, []);
  });

  test(`${client}: a fetch too large for the agent's MCP limit names the IDs still to fetch`, async (t) => {
    const { box, provider, chat } = await converse(t, client);
    const seeds = range(5);
    for (const seed of seeds)
      await chat.turn(
        'A photo.',
        box.file(`${seed}.png`, png(seed, { width: 1000, height: 1300, grain: 6 })),
      );
    provider.script(fetchImages(...seeds));
    await chat.turn('Show them all.');
    const { images, toolOutput } = provider.last;
    assert.ok(
      images.length > 0 &&
        images.reduce((sum, { encodedBytes }) => sum + encodedBytes, 0) < 16_000_000,
    );
    assert.ok(images.length < 5);
    assert.match(toolOutput, /IMG-005/);
  });
}
