// Some HTTP clients offer another protocol with every request. Such a POST is a model request like any other.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { request as send } from 'node:http';
import { text } from 'node:stream/consumers';
import test from 'node:test';
import { assertSends, converse, ids, SYNTHETIC } from './kit/index.mjs';
import { WAIT_MS } from './kit/waiting.mjs';

const OFFERS = {
  'h2c, as curl --http2 and Java offer it': {
    connection: 'Upgrade, HTTP2-Settings',
    upgrade: 'h2c',
    'http2-settings': 'AAMAAABkAAQCAAAAAAIAAAAA',
  },
  TLS: { connection: 'Upgrade', upgrade: 'TLS/1.2' },
  'a WebSocket, which no POST can open': { connection: 'Upgrade', upgrade: 'websocket' },
};

/** Makes a client add these headers to every request, which `fetch` would refuse to send. */
function offer(chat, offered) {
  chat.exchange = async ({ url, headers, body }) => {
    const request = send(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...headers, ...offered },
      signal: AbortSignal.timeout(WAIT_MS),
    });
    const [response] = await once(request.end(body), 'response');
    const reply = await text(response);
    assert.equal(response.statusCode, 200, reply);
    return reply;
  };
}

for (const client of [...SYNTHETIC, 'synthetic Gemini', 'synthetic OpenCode']) {
  test(`${client}: a request is rewritten although it offers an upgrade`, async (t) => {
    const { box, provider, chat: first, upload } = await converse(t, client);
    // Like most servers, the stand-in then ignores the offer.
    provider.server.removeAllListeners('upgrade');
    for (const [protocol, headers] of Object.entries(OFFERS)) {
      await t.test(`to ${protocol}`, async () => {
        const chat = first.another();
        offer(chat, headers);
        await chat.turn(`Two pictures, and ${protocol}.`, upload(1), upload(2));
        await chat.turn('Next.');
        assertSends(provider.last, []);
        assert.deepEqual(provider.last.placeholders, ids(1, 2));

        const [{ id }] = await box.json('list');
        await box.cam('auto', id, 'off');
        await box.cam('forget', id, 'IMG-001', '--yes');
        await chat.turn('Go on.');
        assertSends(provider.last, [2], 'with the first one forgotten');
        const { upgrade, 'http2-settings': settings } = provider.last.headers;
        assert.deepEqual([upgrade, settings], [undefined, undefined], 'the offer was for cam');
      });
    }
  });
}
