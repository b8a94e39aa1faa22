// Requests far past every limit get a clear answer within 256 MB, while another conversation carries on.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer, request as httpRequest } from 'node:http';
import { Readable } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import test from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { brotliCompressSync, constants, crc32, gzipSync, zstdCompressSync } from 'node:zlib';
import { WebSocketServer } from 'ws';
import { assertSends, converse, ids, openSocket, png, startEngine } from './kit/index.mjs';

const MOST_MEMORY = 256e6;
const MEGABYTE = Buffer.alloc(1 << 20, 'A');
const IMAGE_START =
  '{"input":[{"role":"user","content":[{"type":"input_image","image_url":"data:image/png;base64,';

const repeated = (item, count) => `[${`${item},`.repeat(count - 1)}${item}]`;
const image = (bytes) =>
  `{"type":"input_image","image_url":"data:image/png;base64,${bytes.toString('base64')}"}`;
const upload = (parts) => `{"model":"m","input":[{"role":"user","content":${parts}}]}`;

function* eightGibibytes(start, piece) {
  yield start;
  for (let count = 0; count < 8192; count++) yield piece;
}

/** A sound PNG whose header claims ten gigapixels. */
function pixelBomb() {
  const bytes = png(1);
  for (const at of [16, 20]) bytes.writeUInt32BE(100_000, at);
  bytes.writeUInt32BE(crc32(bytes.subarray(12, 29)), 29);
  return bytes;
}

/** The cause that the client is told, the body's pieces, and the headers. */
const REFUSED = {
  'an 8 GiB image': [/one attachment is over/, () => eightGibibytes(IMAGE_START, MEGABYTE)],
  'an 8 GiB body that says its length': [
    /request is over/,
    () => eightGibibytes('', MEGABYTE),
    { 'content-length': 2 ** 33 },
  ],
  'a zstd bomb': [
    /not images or PDFs/,
    () => eightGibibytes('', zstdCompressSync(MEGABYTE)),
    { 'content-encoding': 'zstd' },
  ],
  'a gzip bomb in an image': [
    /one attachment is over/,
    () => eightGibibytes(gzipSync(IMAGE_START), gzipSync(MEGABYTE)),
    { 'content-encoding': 'gzip' },
  ],
  'a Brotli bomb': [
    /not images or PDFs/,
    () => [
      brotliCompressSync(Buffer.alloc(300e6), { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } }),
    ],
    { 'content-encoding': 'br' },
  ],
  'a million small images': [
    /over 20000 images/,
    () => [
      upload('[').slice(0, -3),
      ...Array(1000).fill(`${image(png(1, { width: 24, height: 16, grain: 8 }))},`.repeat(1000)),
    ],
  ],
};

/** The cause that the panel shows, and the body. */
const UNTOUCHED = {
  'JSON nested 100,000 deep': [/nested/, () => upload('['.repeat(100_000) + ']'.repeat(100_000))],
  'a million messages': [/more than/, () => `{"input":${repeated('{"content":""}', 1e6)}}`],
  'more one-pixel images than any provider takes': [
    /more than 20000 images/,
    () => upload(repeated(image(png(1, { width: 1, height: 1 })), 100_000)),
  ],
};

/** Sets `bomb` off on a route of its own while another conversation takes turns. */
async function beside(t, bomb) {
  const { box, provider, chat, upload: file } = await converse(t, 'synthetic Claude');
  const engine = await startEngine(box);
  const received = [];
  const server = createServer(async (request, response) =>
    response.end(String(received.push(await buffer(request)))),
  );
  const url = `${await box.route(await box.listen(server))}/responses`;
  const post = async (pieces, headers) => {
    const request = httpRequest(url, {
      method: 'POST',
      headers: { 'x-cam-conversation': 'bomb', ...headers },
    });
    const [response] = await once(Readable.from(pieces).pipe(request), 'response');
    const answer = { status: response.statusCode, text: await text(response) };
    request.on('error', () => {}).destroy();
    return answer;
  };
  await Promise.all([
    bomb({ box, server, url, post, received }),
    chat.turn('Look.', file(1)).then(() => chat.turn('Next.')),
  ]);
  assertSends(provider.last, []);
  assert.deepEqual(provider.last.placeholders, ids(1));
  t.diagnostic(`peak: ${Math.round(engine.memory() / 1e6)} MB`);
  assert.ok(engine.memory() < MOST_MEMORY);
  return engine;
}

for (const [name, [cause, pieces, headers]] of Object.entries(REFUSED)) {
  test(`${name} is refused, and nothing of it is kept`, async (t) => {
    const engine = await beside(t, async ({ post, received }) => {
      const answer = await post(pieces(), headers);
      assert.deepEqual([answer.status, received.length], [413, 0]);
      assert.match(JSON.parse(answer.text).error.message, cause);
    });
    assert.partialDeepStrictEqual(engine.holdings(), { temporary: 0, blobs: 1 });
  });
}

for (const [name, [cause, body]] of Object.entries(UNTOUCHED)) {
  test(`${name} goes out as it came, and the panel says why`, (t) =>
    beside(t, async ({ box, post, received }) => {
      await post([upload('"Hello."')]);
      const sent = Buffer.from(body());
      assert.equal((await post([sent])).status, 200);
      assert.ok(received[1].equals(sent));
      assert.match((await box.detail('bomb')).notices[0].detail, cause);
    }));
}

test('a pixel bomb becomes a line that says what it is', (t) =>
  beside(t, async ({ post, received }) => {
    await post([upload(`[${image(pixelBomb())}]`)]);
    assert.match(String(received[0]), /IMG-001 left out.*100000/);
    assert.doesNotMatch(String(received[0]), /base64/);
  }));

test('an 8 GiB image on a WebSocket closes it with the cause', (t) =>
  beside(t, async ({ server, url }) => {
    new WebSocketServer({ server }).on('connection', (peer) => peer.on('error', () => {}));
    const socket = await openSocket(url);
    const closed = once(
      socket.on('error', () => {}),
      'close',
    );
    for (const piece of eightGibibytes(IMAGE_START, MEGABYTE)) {
      if (
        await new Promise((resolve) => socket.send(piece, { binary: false, fin: false }, resolve))
      )
        break;
      // A send that finishes at once gives the client no chance to read the close frame.
      await new Promise(setImmediate);
    }
    const [code, reason] = await closed;
    assert.equal(code, 1009);
    assert.match(String(reason), /one attachment is over/);
  }));

test('a client that reads nothing until it has sent its whole message still gets the cause', (t) =>
  beside(t, async ({ server, url }) => {
    new WebSocketServer({ server }).on('connection', (peer) => peer.on('error', () => {}));
    const socket = await openSocket(url);
    const closed = once(socket, 'close');
    const send = (piece, fin = false) =>
      new Promise((resolve, reject) =>
        socket.send(piece, { binary: false, fin }, (error) => (error ? reject(error) : resolve())),
      );
    socket.pause();
    await send(IMAGE_START);
    for (let count = 0; count < 140; count++) await send(MEGABYTE);
    // A slow client is still sending long after the engine has sent its close frame.
    for (let count = 0; count < 10; count++) {
      await sleep(300);
      await send(MEGABYTE);
    }
    await send('"}]}]}', true);
    socket.resume();
    const [code, reason] = await closed;
    assert.equal(code, 1009);
    assert.match(String(reason), /one attachment is over/);
  }));
