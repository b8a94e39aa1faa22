// The real Codex keeps its WebSocket through cam, and never has cause to say "Reconnecting".

import assert from 'node:assert/strict';
import test from 'node:test';
import { assertSends, converse, pause, png, raw, screenshot, until } from './kit/index.mjs';

const MAX_UPLOAD_RATIO = 1.15;
const transports = (provider) => [...new Set(provider.turns.map(({ transport }) => transport))];
const increments = (requests) =>
  requests.map(({ body, items }) => body.input.length < items.length);

test('two images and 20 steps upload no more than they do without cam', async (t) => {
  const pictures = [1, 2].map((seed) => png(seed, { width: 800, height: 600, grain: 6 }));
  async function play(direct) {
    const { box, provider, chat } = await converse(t, 'Codex', {
      client: { direct, screenshots: true },
    });
    provider.script(...Array(20).fill(screenshot([])));
    await chat.turn(
      'Build this.',
      ...pictures.map((bytes, index) => box.file(`${index}.png`, bytes)),
    );
    assertSends(provider.last, pictures);
    assert.deepEqual([provider.turns.length, transports(provider), chat.notices], [21, ['ws'], []]);
    return provider.uploaded;
  }
  const [direct, proxied] = await Promise.all([play(true), play(false)]);
  t.diagnostic(`uploaded ${(proxied / direct).toFixed(3)} times the bytes of a direct run`);
  assert.ok(proxied <= direct * MAX_UPLOAD_RATIO, `${proxied} bytes against ${direct}`);
});

test('twelve large pictures in one turn are uploaded once, and none is left out', async (t) => {
  const frame = (seed) => screenshot(seed, { width: 1024, height: 1024, grain: 6 });
  async function play(direct) {
    const { provider, chat } = await converse(t, 'Codex', {
      client: { direct, screenshots: true },
    });
    provider.script(...Array.from({ length: 12 }, (_, index) => frame(index + 1)));
    await chat.turn('Make twelve frames.');
    assert.deepEqual([provider.last.images.length, transports(provider)], [12, ['ws']]);
    return provider.uploaded;
  }
  const direct = await play(true);
  const proxied = await play(false);
  t.diagnostic(`uploaded ${proxied} bytes, against ${direct} in a direct run`);
  assert.ok(direct > 16_000_000, 'the history is over the limit for one request');
  assert.ok(proxied <= direct * MAX_UPLOAD_RATIO, `${proxied} bytes against ${direct}`);
});

test('prewarm, increments, edits, steering, interrupts and a lost socket all pass unnoticed', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'Codex', {
    provider: { signIn: 'chatgpt', deflate: true },
  });
  await chat.turn('Only text.');
  await chat.turn('A picture.', upload(1));
  assert.deepEqual(
    [provider.requests[0].kind, provider.requests[0].body.generate],
    ['prewarm', false],
  );
  assert.deepEqual(increments(provider.turns), [false, true], 'a first image needs no resend');

  await chat.turn('Next.');
  assertSends(provider.last, []);
  await chat.turn('And next.');
  assert.deepEqual(
    increments(provider.turns.slice(-2)),
    [false, true],
    'one resend withdraws the image',
  );

  for (const [action, expected] of [
    ['pin', [1]],
    ['unpin', []],
    ['pin', [1]],
    ['unpin', []],
  ]) {
    await box.cam(action, chat.id, 'IMG-001');
    await chat.turn(`After the ${action}.`);
    assertSends(provider.last, expected, action);
  }

  provider.script(['Thinking it over.', pause()]);
  const steered = chat.turn('A long task.', upload(2));
  await until(() => provider.last.paused);
  await chat.steer('Use this one too.', upload(3));
  await steered;
  assertSends(provider.last, [2, 3], 'steering continues the turn');
  assert.deepEqual(
    provider.controls.map(({ type }) => type),
    ['response.interrupt'],
  );

  provider.script(['Starting.', pause()]);
  const interrupted = chat.turn('Another long task.');
  const waiting = await until(
    () => provider.last.paused && !provider.last.cancelled && provider.last,
  );
  await chat.interrupt();
  await interrupted;
  await until(() => waiting.cancelled, 'the cancel to reach the provider');

  await chat.turn('One more picture.', upload(4));
  for (const socket of provider.sockets) socket.close(1000);
  provider.script(chat.view(upload(5)));
  await chat.turn('After the server hung up.');
  assertSends(provider.last, [5]);

  provider.script(raw((socket) => socket.terminate()));
  assert.equal(await chat.turn('After a cut in mid-request.'), 'ok');
  assertSends(provider.last, []);
  assert.deepEqual([transports(provider), chat.notices], [['ws'], []]);
});

for (const [cause, options] of [
  ['the upstream refuses it', { provider: { websocket: false } }],
  ['the setting says so', { config: 'websocket = false' }],
]) {
  test(`Codex falls back to HTTP in silence when ${cause}`, async (t) => {
    const { provider, chat, upload } = await converse(t, 'Codex', options);
    await chat.turn('One.', upload(1));
    await chat.turn('Two.', upload(2));
    assertSends(provider.last, [2]);
    assert.deepEqual([transports(provider), chat.notices], [['http'], []]);
  });
}

test('a socket that closes at an unknown message size is learned from, and that message never goes again', async (t) => {
  const { box, provider, chat } = await converse(t, 'Codex', {
    provider: { limits: { messageBytes: 1_500_000 } },
  });
  const files = [1, 2].map((seed) =>
    box.file(`${seed}.png`, png(seed, { width: 640, height: 480, grain: 6 })),
  );
  assert.equal(await chat.turn('Two pictures.', ...files), 'ok');
  assert.equal(provider.last.images.length, 2);
  assert.ok(provider.oversized.length > 0);
  assert.equal(new Set(provider.oversized).size, provider.oversized.length);
  assert.deepEqual(chat.notices, []);
});
