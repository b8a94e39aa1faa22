// An upstream or a client that stalls, resets or vanishes leaves no thread, socket or file behind.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer, request as httpRequest } from 'node:http';
import { text } from 'node:stream/consumers';
import test from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocketServer } from 'ws';
import { openSocket, png, sandbox, startEngine, until } from './kit/index.mjs';

const IMAGE = png(1, { width: 512, height: 256, grain: 8 }).toString('base64');
/** More than the sockets between the engine and an upstream that does not read can hold. */
const BALLAST = 'x'.repeat(12 << 20);
const ask = (more) =>
  JSON.stringify({
    type: 'response.create',
    model: 'm',
    input: [{ role: 'user', content: 'Hi.' }],
    ...more,
  });
const HALF_AN_UPLOAD = `{"input":[{"role":"user","content":[{"type":"input_image","image_url":"data:image/png;base64,${IMAGE}"},{"type":"input_image","image_url":"data:image/png;base64,AAAA${IMAGE}`;
const EVENT = JSON.stringify({ type: 'response.output_text.delta', delta: 'word' });

/** Each gets `post()`, and `arrival()`, which resolves to the upstream's request and response. */
const OVER_HTTP = {
  async 'the client vanishes in the middle of an image'({ post, engine }) {
    const request = post();
    request.write(HALF_AN_UPLOAD);
    await until(() => engine.holdings().blobs > 0 && engine.holdings().temporary > 0);
    request.destroy();
  },
  async 'the upstream never answers'({ post, arrival }) {
    const request = post().end(ask());
    await text((await arrival())[0]);
    request.destroy();
  },
  async 'the upstream stops reading'({ post, arrival }) {
    const request = post().end(ask({ instructions: BALLAST }));
    await arrival();
    request.destroy();
  },
  async 'the upstream resets during the upload'({ post, arrival }) {
    const answer = once(post().end(ask({ instructions: BALLAST })), 'response');
    (await arrival())[0].socket.resetAndDestroy();
    const [response] = await answer;
    assert.deepEqual(
      [response.statusCode, JSON.parse(await text(response)).error.type],
      [502, 'cam_error'],
    );
  },
  async 'the upstream trickles, and then resets'({ post, arrival }) {
    const answer = once(post().end(ask()), 'response');
    const [, upstream] = await arrival();
    upstream.flushHeaders();
    const chunks = (await answer)[0][Symbol.asyncIterator]();
    for (const byte of `data: ${EVENT}\n\n`) {
      upstream.write(byte);
      assert.equal(String((await chunks.next()).value), byte);
    }
    upstream.socket.resetAndDestroy();
    await assert.rejects(chunks.next());
  },
  async 'the client stops reading, and then leaves'({ post, arrival }) {
    const request = post().end(ask());
    (await arrival())[1].write(BALLAST);
    await once(request, 'response');
    request.destroy();
  },
};

/** Each gets `open()`, which resolves to the client's socket and the upstream's. */
const OVER_A_SOCKET = {
  async 'the client vanishes in the middle of an image'({ open, engine }) {
    const [client] = await open();
    client.send(HALF_AN_UPLOAD, { fin: false });
    await until(() => engine.holdings().blobs > 0 && engine.holdings().temporary > 0);
    client.terminate();
  },
  async 'the upstream never answers the upgrade'({ post, server }) {
    const request = post({ connection: 'upgrade', upgrade: 'websocket' }, 'GET').end();
    await once(server, 'upgrade');
    request.destroy();
  },
  async 'the upstream stops reading'({ open }) {
    const [client, upstream] = await open();
    upstream.pause();
    await new Promise((resolve) => client.send(ask({ instructions: BALLAST }), resolve));
    client.terminate();
  },
  async 'the upstream trickles, and then resets'({ open }) {
    const [client, upstream] = await open();
    client.send(ask());
    await once(upstream, 'message');
    for (const [at, byte] of [...EVENT].entries())
      upstream.send(byte, { fin: at === EVENT.length - 1 });
    assert.equal(String((await once(client, 'message'))[0]), EVENT);
    upstream.terminate();
    assert.equal((await once(client, 'close'))[0], 1006, 'a cut stays a cut');
  },
  async 'the client stops reading, and then leaves'({ open }) {
    const [client, upstream] = await open();
    client.pause();
    upstream.send(BALLAST);
    await sleep(100);
    client.terminate();
  },
};

for (const [transport, faults] of Object.entries({ HTTP: OVER_HTTP, WebSocket: OVER_A_SOCKET })) {
  for (const [fault, cause] of Object.entries(faults)) {
    test(`${transport}: ${fault}`, async (t) => {
      const box = await sandbox(t);
      const engine = await startEngine(box);
      const before = engine.holdings();
      const server = createServer().on('upgrade', () => {});
      const url = `${await box.route(await box.listen(server))}/responses`;
      const post = (headers, method = 'POST') =>
        httpRequest(url, { method, headers, agent: false }).on('error', () => {});
      const open = async () => {
        const accepted = once(new WebSocketServer({ server }), 'connection');
        return [await openSocket(url), (await accepted)[0].on('error', () => {})];
      };
      await cause({ engine, server, post, open, arrival: () => once(server, 'request') });
      await engine.givesBack(before);
    });
  }
}
