// Servers and clients that are within the rules, but unlike the big providers and their agents.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer, request as httpRequest } from 'node:http';
import { buffer } from 'node:stream/consumers';
import test from 'node:test';
import { WebSocket, WebSocketServer } from 'ws';
import { converse, gif, jpeg, png, raw, sandbox } from './kit/index.mjs';

const ANSWER = {
  choices: [{ message: { role: 'assistant', content: 'Fine.' }, finish_reason: 'stop' }],
};
const MARKER = '[base64 left out by cam: the user has hidden this file]';
const SECRET = png(1);
const CHAT = '/chat/completions';

const base64 = (bytes) => bytes.toString('base64');
const dataUrl = (bytes, type = 'png') => `data:image/${type};base64,${base64(bytes)}`;
const image = (bytes, type) => ({ type: 'image_url', image_url: { url: dataUrl(bytes, type) } });
const user = (content) => ({ role: 'user', content });
const look = (...images) => user([{ type: 'text', text: 'Look.' }, ...images]);
const LATER_TURN = [{ role: 'assistant', content: 'Fine.' }, user('Go on.')];
const WITH_SECRET = [look(image(SECRET)), ...LATER_TURN];

const holds = ({ body }, bytes) => body.includes(base64(bytes)) || body.includes(bytes);
const sendJson = (response, body, status = 200) =>
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));

/** A server that records each request in `seen`. It accepts those that its `answer` does not end. */
async function upstream(box) {
  const stub = { seen: [], answer: () => {} };
  stub.server = createServer(async (request, response) => {
    stub.seen.push(Object.assign(request, { body: await buffer(request) }));
    stub.answer(response, request);
    if (!response.writableEnded) sendJson(response, ANSWER);
  });
  stub.origin = await box.listen(stub.server);
  return stub;
}

/** A route to such a server. `post` sends a conversation's history, and follows redirects. */
async function routed(t, options) {
  const box = await sandbox(t, options);
  const stub = await upstream(box);
  const url = await box.route(`${stub.origin}/v1`);
  const post = async (messages, { id = 'one', path = CHAT, model = 'm', redirect } = {}) => {
    const response = await fetch(url + path, {
      method: 'POST',
      redirect,
      headers: { authorization: 'Bearer made-up', 'x-cam-conversation': id },
      body: JSON.stringify({ model, messages }),
    });
    const { status, headers } = response;
    return { status, location: headers.get('location'), text: await response.text() };
  };
  /** Uploads a file to the conversation "one", and hides it there. */
  const hide = async (bytes = SECRET, command = ['forget', '--yes']) => {
    await post([look(image(bytes))]);
    await box.cam(...command, 'one', 'IMG-001');
    stub.seen.length = 0;
  };
  return { box, stub, url, post, hide };
}

/** Makes a server redirect all that is under `/v1` to the same path under `base`. */
function redirect(stub, status, base) {
  stub.answer = (response, { url }) => {
    if (url.startsWith('/v1/')) response.writeHead(status, { location: base + url.slice(3) }).end();
  };
}

/** Requests with a hidden image, as the arguments of `post`. */
const HIDDEN_IN = {
  'an attachment': [WITH_SECRET],
  "another conversation's text": [[user(`See ${dataUrl(SECRET)}`)], { id: 'two' }],
  'a token count': [WITH_SECRET, { path: '/messages/count_tokens' }],
};

for (const [place, request] of Object.entries(HIDDEN_IN)) {
  test(`a redirect does not carry a hidden image in ${place} past cam`, async (t) => {
    const { box, stub, post, hide } = await routed(t);
    const other = await upstream(box);
    await hide();
    for (const [status, base] of [
      [307, `${stub.origin}/v2`],
      [308, `${stub.origin.replace('http:', '')}/v2`],
      [307, '/v2'],
    ]) {
      redirect(stub, status, base);
      assert.equal((await post(...request)).status, 200);
      assert.match(stub.seen.at(-1).url, /^\/v2\//);
      assert.equal(stub.seen.at(-1).headers.authorization, 'Bearer made-up');
    }
    assert.ok(!stub.seen.some((seen) => holds(seen, SECRET)));

    redirect(stub, 307, other.origin);
    const refusal = await post(...request);
    assert.deepEqual([refusal.status, other.seen.length], [400, 0]);
    assert.ok(refusal.text.includes(`cam refused a redirect to ${other.origin}`));
    assert.match(await box.cam('log'), /a redirect to .* was refused/);

    redirect(stub, 302, other.origin);
    const found = await post(request[0], { ...request[1], redirect: 'manual' });
    assert.equal(found.status, 303, 'no client posts again after this one');
    assert.ok(found.location.startsWith(other.origin));
  });
}

test('a redirect does not carry an unchecked image, or a forgotten conversation, past cam', async (t) => {
  const { box, stub, post, hide } = await routed(t, { config: 'auto = false' });
  await hide(SECRET, ['uncheck']);
  redirect(stub, 307, `${stub.origin}/v2`);
  await post(WITH_SECRET);
  await box.cam('forget', '--yes', 'one');
  await post(WITH_SECRET);
  assert.deepEqual(
    stub.seen.map((seen) => holds(seen, SECRET)),
    [false, false, false, false],
  );
});

test("a socket's handshake is not redirected past cam while something is hidden", async (t) => {
  const { stub, url, hide } = await routed(t);
  const sockets = new WebSocketServer({ noServer: true });
  const location = `${stub.origin.replace('http', 'ws')}/v2/realtime`;
  stub.server.on('upgrade', (request, socket, head) => {
    if (request.url.startsWith('/v1/')) {
      socket.end(`HTTP/1.1 302 Found\r\nlocation: ${location}\r\ncontent-length: 0\r\n\r\n`);
      return;
    }
    sockets.handleUpgrade(request, socket, head, (peer) =>
      peer.on('message', (bytes) => peer.send(bytes)),
    );
  });
  await hide();
  const socket = new WebSocket(`${url}/realtime`, { followRedirects: true });
  t.after(() => socket.terminate());
  await once(socket, 'open');
  socket.send(SECRET);
  assert.notDeepEqual((await once(socket, 'message'))[0], SECRET);
});

test('a body that cam cannot search passes again once the last hiding is undone', async (t) => {
  const { box, url, hide } = await routed(t);
  const request = { method: 'POST', headers: { 'content-encoding': 'snappy' }, body: 'abc' };
  const upload = async () => (await fetch(`${url}/files`, request)).status;
  await hide();
  assert.equal(await upload(), 415);
  await box.cam('forget', '--undo', 'one');
  assert.equal(await upload(), 200);
});

test('a request with nothing hidden keeps its redirect, unless that would lose the route', async (t) => {
  const { stub, post, hide } = await routed(t);
  await hide();
  const history = [look(image(png(2))), ...LATER_TURN];
  for (const base of [`${stub.origin}/v2`, 'http://127.0.0.1:1', '../v2']) {
    redirect(stub, 307, base);
    const { status, location } = await post(history, { id: 'two', redirect: 'manual' });
    assert.deepEqual([status, location], [307, base + CHAT]);
  }
  redirect(stub, 307, '/v2');
  assert.equal((await post(history, { id: 'two', path: `${CHAT}?a=b%20c` })).status, 200);
  assert.equal(stub.seen.at(-1).url, `/v2${CHAT}?a=b%20c`);
});

test('an answer that also has an error field is asked for once', async (t) => {
  const { box, stub, post } = await routed(t);
  const errors = [{}, { message: '', type: '', param: '', code: null }, '', false];
  const bodies = [...errors, { code: 200, message: 'success' }].flatMap((error) => {
    const chunk = (delta) => `data: ${JSON.stringify({ choices: [{ delta }], error })}\n\n`;
    const opening = errors.includes(error) ? chunk({ role: 'assistant' }) : '';
    const stream = `${opening}${chunk({ content: 'Fine.' })}data: [DONE]\n\n`;
    return [JSON.stringify({ ...ANSWER, error }), stream];
  });
  for (const [index, body] of bodies.entries()) {
    stub.answer = (response) => response.writeHead(200).end(body);
    const { text } = await post([look(image(png(2)))], { id: `chat-${index}` });
    assert.deepEqual([text, stub.seen.length], [body, index + 1]);
    const [{ error }] = await box.json('log', `chat-${index}`);
    assert.equal(error, null, body);
  }
});

test('a hidden image inside a text becomes a marker, and the log says so', async (t) => {
  const { box, stub, post, hide } = await routed(t);
  await hide();
  const texts = (data) => [
    `<img src="data:image/jpeg;base64,${data}">`,
    JSON.stringify({ page: JSON.stringify({ data }) }),
    data,
  ];
  await post(texts(base64(SECRET)).map(user), { id: 'two' });
  const { messages } = JSON.parse(stub.seen.at(-1).body);
  assert.deepEqual(messages, texts(MARKER).map(user));
  assert.equal((await box.json('log', 'two'))[0].blanked, true);

  await post([{ ...user('Look.'), images: [base64(SECRET)] }], { id: 'two' });
  const [blank] = JSON.parse(stub.seen.at(-1).body).messages.at(-1).images;
  assert.match(blank, /^iVBORw0K.{50,200}$/, 'a string that is the file itself stays a file');
});

test('inline icons are searched quickly, and a hidden one is still known by its pixels', async (t) => {
  const { stub, post, hide } = await routed(t);
  const icon = (radius, ending = '') =>
    Buffer.from(
      `<svg xmlns="http://www.w3.org/2000/svg" width="24" height="24"><circle r="${radius}"/></svg>${ending}`,
    );
  await hide(icon(20));
  const icons = Array.from({ length: 300 }, (_, index) => icon(1 + index / 100));
  const twin = icon(20, '\n\n\n');
  const rules = [...icons, twin].map((bytes) => `a{background:url(${dataUrl(bytes, 'svg+xml')})}`);
  const time = async (copies) => {
    const start = performance.now();
    await post([user(rules.join(' ').repeat(copies))], { id: 'two' });
    assert.equal(String(stub.seen.at(-1).body).split(MARKER).length - 1, copies);
    return performance.now() - start;
  };
  const first = await time(1);
  const later = Math.min(await time(1), await time(1), await time(1));
  assert.ok(later < first / 2, `${first} ms, and then ${later} ms`);
  await time(10);
});

test('a hidden image stays out of a form that has a preamble', async (t) => {
  const { stub, url, hide } = await routed(t);
  await hide();
  for (const preamble of ['\r\n', 'This is a message in MIME format.\r\n']) {
    const head = `${preamble}--b\r\nContent-Disposition: form-data; name="file"\r\n\r\n`;
    await fetch(`${url}/files`, {
      method: 'POST',
      headers: { 'content-type': 'multipart/form-data; boundary=b' },
      body: Buffer.concat([Buffer.from(head), SECRET, Buffer.from('\r\n--b--\r\n')]),
    });
    assert.ok(stub.seen.at(-1).body.includes(head));
    assert.ok(!holds(stub.seen.at(-1), SECRET));
  }
});

/** A JPEG whose header names arithmetic coding. */
function arithmeticJpeg() {
  const bytes = Buffer.from(jpeg(2));
  bytes[bytes.indexOf(Buffer.from([0xff, 0xc0])) + 1] = 0xc9;
  return bytes;
}

const padded = (start) => Buffer.concat([Buffer.from(start, 'latin1'), Buffer.alloc(300, 'a')]);
/** Formats that cam cannot decode, by the words that name them. */
const UNDECODED = {
  'an AVIF image': padded('\0\0\0\x18ftypavif\0\0\0\0mif1miaf'),
  'a JPEG 2000 image': padded('\0\0\0\x0cjP  \r\n\x87\n'),
  'a Netpbm image': padded('P6\n10 10\n255\n'),
};

/** Makes a server refuse any request that holds a file, without saying why. */
function refuseFile(stub, bytes) {
  stub.answer = (response, request) => {
    if (holds(request, bytes)) sendJson(response, { error: { message: 'error' } }, 400);
  };
}

for (const [name, bytes] of Object.entries(UNDECODED)) {
  test(`${name} is sent as it is, unless the endpoint is known or found to refuse it`, async (t) => {
    const { stub, post } = await routed(t);
    await post([look(image(bytes))]);
    assert.ok(holds(stub.seen.at(-1), bytes));

    await post([look(image(bytes))], { id: 'known', model: 'gpt-5.5' });
    assert.equal(stub.seen.length, 2);
    assert.ok(stub.seen.at(-1).body.includes(name) && !holds(stub.seen.at(-1), bytes));

    refuseFile(stub, bytes);
    const { status } = await post([look(image(bytes))], { id: 'found', model: 'strict' });
    assert.equal(status, 200);
    assert.ok(stub.seen.at(-1).body.includes(name));
  });
}

test('an arithmetic-coded JPEG is sent as it is, and set aside if it is refused', async (t) => {
  const { stub, post } = await routed(t);
  const bytes = arithmeticJpeg();
  await post([look(image(bytes, 'jpeg'))]);
  assert.ok(holds(stub.seen.at(-1), bytes));
  refuseFile(stub, bytes);
  const { status } = await post([look(image(bytes, 'jpeg'))], { id: 'two', model: 'strict' });
  assert.equal(status, 200);
  assert.match(String(stub.seen.at(-1).body), /IMG-001 left out/);
});

test('an animated GIF is sent whole, unless the endpoint is known or found to refuse it', async (t) => {
  const { stub, post } = await routed(t);
  const moving = gif(2, { frames: 2 });
  await post([look(image(moving, 'gif'))]);
  assert.ok(holds(stub.seen.at(-1), moving));

  await post([look(image(moving, 'gif'))], { id: 'known', model: 'gpt-5.5' });
  assert.match(String(stub.seen.at(-1).body), /only the first frame/);

  refuseFile(stub, moving);
  await post([look(image(gif(3), 'gif'))], { id: 'still', model: 'strict' });
  await post([look(image(moving, 'gif'))], { id: 'found', model: 'strict' });
  assert.match(String(stub.seen.at(-1).body), /only the first frame/);
});

test("a desktop app's web view may use a route, and nothing else", async (t) => {
  const { url } = await routed(t);
  const status = async (target, origin) => {
    const [response] = await once(httpRequest(target, { headers: { origin } }).end(), 'response');
    return response.resume().statusCode;
  };
  for (const origin of ['vscode-file://vscode-app', 'tauri://localhost', 'app://.']) {
    assert.equal(await status(`${url}/models`, origin), 200, origin);
    assert.equal(await status(url.replace(/\/r\/\w{4}/, '/r/zzzz'), origin), 404, origin);
    assert.equal(await status(new URL('/hello/a', url), origin), 403, origin);
  }
  for (const origin of [
    'https://example.com',
    'HTTP://example.com',
    'null',
    'file://',
    'chrome-extension://abc',
    'moz-extension://abc',
    'safari-web-extension://abc',
  ]) {
    assert.equal(await status(`${url}/models`, origin), 403, origin);
  }
});

for (const agent of ['Codex', 'Claude Code']) {
  test(`${agent}: a redirected prompt goes through cam again`, async (t) => {
    const { box, provider, chat, upload } = await converse(t, agent, {
      config: 'websocket = false',
    });
    await chat.turn('Look.', upload(1));
    await box.cam('forget', '--yes', chat.id, 'IMG-001');
    const before = provider.requests.length;
    provider.script(
      raw((response) => {
        const { url, headers } = response.req;
        response.writeHead(307, { location: `http://${headers.host}${url}` }).end();
      }),
    );
    await chat.turn('Go on.');
    const received = provider.requests.slice(before).filter(({ refusal }) => !refusal);
    assert.deepEqual(
      received.map((request) => request.has(SECRET)),
      [false, false],
    );
  });
}
