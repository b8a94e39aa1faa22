// Never worse than no proxy: what cam has no business changing passes as it came, in both directions.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer, request as httpRequest } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import test from 'node:test';
import { brotliCompressSync, gzipSync, zstdCompressSync } from 'node:zlib';
import { WebSocket, WebSocketServer } from 'ws';
import { assertSends, converse, pause, png, raw, sandbox, SYNTHETIC, until } from './kit/index.mjs';

const ENCODERS = {
  identity: (text) => Buffer.from(text),
  zstd: zstdCompressSync,
  gzip: gzipSync,
  br: brotliCompressSync,
};

/** A route to a server that records each request with its body, and answers with `answer`. */
async function routeTo(t, answer = (response) => response.end()) {
  const box = await sandbox(t);
  const seen = [];
  const server = createServer(async (request, response) => {
    seen.push(Object.assign(request, { body: await buffer(request) }));
    answer(response, request);
  });
  const origin = await box.listen(server);
  return { box, server, origin, seen, url: await box.route(`${origin}/v1`) };
}

/** Unlike `fetch`, adds no headers, follows no redirects and decodes nothing. */
async function send(url, { body, ...options } = {}) {
  const [response] = await once(
    httpRequest(url, { method: 'POST', ...options }).end(body),
    'response',
  );
  return response;
}

test('a request with nothing to change goes out byte for byte, in every encoding', async (t) => {
  const { url, seen } = await routeTo(t);
  const bodies = [
    '{ "model":"m",\r\n "seed": 12345678901234567890123, "x": 1.50, "input":[{"role":"user","content":"caf\\u00e9 \\/ 雨"}], "messages":[] }',
    `{"input":[{"role":"user","content":[{"type":"input_image","image_url":"data:image/png;base64,${png(1).toString('base64')}"`,
    JSON.stringify({ unknown: { shape: `data:image/png;base64,${png(1).toString('base64')}` } }),
    `${'['.repeat(100_000)}${']'.repeat(100_000)}`,
    '',
  ];
  for (const path of ['/responses', '/messages?beta=true']) {
    for (const [encoding, encode] of Object.entries(ENCODERS)) {
      for (const body of bodies.map((text) => encode(text))) {
        await buffer(
          await send(url + path, {
            body,
            headers: { 'content-type': 'application/json', 'content-encoding': encoding },
          }),
        );
        assert.ok(seen.at(-1).body.equals(body), `${encoding} to ${path}`);
        assert.deepEqual(
          [seen.at(-1).url, seen.at(-1).headers['content-encoding']],
          [`/v1${path}`, encoding],
        );
      }
    }
  }
  for (const encoding of ['zstd', 'compress']) {
    await buffer(
      await send(`${url}/responses`, {
        body: 'not what it says',
        headers: { 'content-encoding': encoding },
      }),
    );
    assert.equal(seen.at(-1).body.toString(), 'not what it says');
  }
});

test('a compressed request is rewritten like a plain one', async (t) => {
  const { provider, chat, upload } = await converse(t, 'synthetic Codex');
  await chat.turn('One.', upload(1));
  await chat.turn('Two.', upload(2));
  const { url, headers, body } = chat.request();
  const texts = new Set();
  for (const [encoding, encode] of Object.entries(ENCODERS)) {
    await chat.post({
      url,
      headers: { ...headers, 'content-encoding': encoding },
      body: encode(body),
    });
    assertSends(provider.last, [2], encoding);
    texts.add(provider.last.decoded.toString());
  }
  assert.equal(texts.size, 1);
});

test('unknown paths, headers, redirects and errors pass, and only our own headers are dropped', async (t) => {
  const page = gzipSync('<html>Slow down</html>');
  const { url, origin, seen } = await routeTo(t, (response, request) => {
    if (request.method === 'GET') return response.writeHead(307, { location: '/elsewhere' }).end();
    return response
      .writeHead(429, {
        'retry-after': '7',
        'set-cookie': ['a=1', 'b=2'],
        'content-encoding': 'gzip',
        'x-codex-turn-state': 's',
      })
      .end(page);
  });
  const headers = {
    authorization: 'Bearer made-up',
    'anthropic-beta': 'a,b',
    'x-unknown': 'kept',
    'content-length': '2',
  };
  for (const path of ['/files/a%20b?q=1&r=%2F', '/responses']) {
    const refusal = await send(url + path, {
      body: '{}',
      headers: { ...headers, 'x-cam-conversation': 'mine' },
    });
    const { connection: _, ...arrived } = seen.at(-1).headers;
    assert.deepEqual(
      [seen.at(-1).url, arrived],
      [`/v1${path}`, { ...headers, host: new URL(origin).host }],
    );
    assert.deepEqual(
      [
        refusal.statusCode,
        refusal.headers['retry-after'],
        refusal.headers['set-cookie'],
        refusal.headers['x-codex-turn-state'],
        await buffer(refusal),
      ],
      [429, '7', ['a=1', 'b=2'], 's', page],
    );
  }
  const redirect = await send(`${url}/models`, { method: 'GET' });
  assert.deepEqual(
    [redirect.statusCode, redirect.headers.location, seen.length],
    [307, '/elsewhere', 3],
  );
});

test('an unknown upgrade is a tunnel', async (t) => {
  const { url, server } = await routeTo(t);
  new WebSocketServer({ server, path: '/v1/live' }).on('connection', (peer) =>
    peer.on('message', (bytes) => peer.send(bytes.reverse())),
  );
  const socket = new WebSocket(`${url}/live`, 'voice');
  await once(socket, 'open');
  socket.send(Buffer.from([1, 2, 3]));
  assert.deepEqual(
    [(await once(socket, 'message'))[0], socket.protocol],
    [Buffer.from([3, 2, 1]), 'voice'],
  );
  socket.terminate();
});

test('an upstream that is not there is a 502 that names it', async (t) => {
  const { url, server, origin } = await routeTo(t);
  server.close();
  const response = await send(`${url}/responses`, { body: '{}' });
  assert.equal(response.statusCode, 502);
  assert.ok(JSON.parse(await buffer(response)).error.message.includes(new URL(origin).host));
});

for (const client of SYNTHETIC) {
  test(`${client}: a stream arrives piece by piece, a cut stays a cut, and a cancel goes upstream`, async (t) => {
    const { provider, chat, upload } = await converse(t, client);
    await chat.turn('A picture.', upload(1));
    chat.history.push(chat.prompt('Next.', []));
    const { url, headers, body } = chat.request();

    const upstream = Promise.withResolvers();
    provider.script(
      raw((response) =>
        upstream.resolve(
          response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders() ??
            response,
        ),
      ),
    );
    const stream = (await send(url, { headers, body }))[Symbol.asyncIterator]();
    for (const piece of [': ping\n\n', 'data: {"type":"half', ' an event"}\r\n\r\n']) {
      (await upstream.promise).write(piece);
      assert.equal((await stream.next()).value.toString(), piece);
    }
    (await upstream.promise).destroy();
    await assert.rejects(stream.next(), { code: 'ECONNRESET' });

    provider.script(['Starting.', pause()]);
    (await send(url, { headers, body })).destroy();
    await until(() => provider.last.cancelled, 'the cancel to reach the provider');
  });

  test(`${client}: a text-only conversation is never touched, and no log or file holds a credential`, async (t) => {
    const { box, provider, chat, upload } = await converse(t, client);
    await chat.turn('Only text.');
    const request = chat.request();
    await chat.post(request);
    assert.equal(provider.last.wire.toString(), request.body);

    await chat.turn('My private words.', upload(1));
    await chat.turn('Next.');
    await box.cam('stop');
    const credential = (request.headers.authorization ?? request.headers['x-api-key']).replace(
      'Bearer ',
      '',
    );
    const files = readdirSync(box.dataDir, { recursive: true, withFileTypes: true }).filter(
      (entry) => entry.isFile(),
    );
    assert.ok(files.some(({ name }) => name.includes('log')));
    for (const { parentPath, name } of files) {
      const content = readFileSync(join(parentPath, name));
      assert.ok(!content.includes(credential), `${name} holds the key`);
      assert.ok(
        !name.includes('log') || !content.includes('private words'),
        `${name} holds the user's words`,
      );
    }
  });
}
