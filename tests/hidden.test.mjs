// What the user forgot or unchecked reaches the provider by no path, and in no failure.
// In every test the secret is `png(SECRET)`, which becomes IMG-001.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer, request as httpRequest } from 'node:http';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { buffer } from 'node:stream/consumers';
import test from 'node:test';
import { deflateSync, inflateSync } from 'node:zlib';
import { WebSocket, WebSocketServer } from 'ws';
import {
  assertSends,
  call,
  claude,
  converse,
  delegate,
  filesHolding,
  housekeeping,
  ids,
  makeIdle,
  messagesProvider,
  pdf,
  png,
  REAL,
  sandbox,
  screenshot,
  shiftClock,
  startEngine,
  stranger,
  SYNTHETIC,
  until,
} from './kit/index.mjs';

const SECRET = 1;
const HARMLESS = 2;
const AGENTS = [...SYNTHETIC, ...REAL];
const MANUAL = 'auto = false';

const HIDINGS = {
  forgotten: (box, id) => box.cam('forget', id, 'IMG-001', '--yes'),
  unchecked: (box, id) => box.cam('uncheck', id, 'IMG-001'),
};

/** A conversation whose first turn brought both pictures. Auto-select is off, so that only hiding keeps one out. */
async function withSecret(t, client, options) {
  const conversation = await converse(t, client, {
    config: MANUAL,
    client: { env: { CLAUDE_CODE_FORK_SUBAGENT: '1' } },
    ...options,
  });
  const { chat, upload } = conversation;
  await chat.turn('Two pictures.', upload(SECRET, 'quokka.png'), upload(HARMLESS));
  return conversation;
}

/** Runs `act`, and demands that no request of any kind carries these bytes meanwhile. */
async function assertStaysOut(provider, act, bytes = png(SECRET)) {
  const before = provider.requests.length;
  // A leak can also make the request fail, and is then the more telling error.
  const [outcome] = await Promise.allSettled([act()]);
  const requests = provider.requests.slice(before);
  assert.ok(!requests.some((request) => request.has(bytes)), 'what is hidden went upstream');
  assert.ifError(outcome.reason);
  assert.ok(requests.length > 0, 'nothing was sent at all');
}

/** Runs `work` while the agent is closed. A synthetic client holds nothing open. */
const whileClosed = (chat, work) => (chat.restart ? chat.restart(work) : work());

for (const client of AGENTS) {
  for (const scope of ['its conversation', 'everything']) {
    test(`${client}: after forgetting an image and then ${scope}, no picture comes back`, async (t) => {
      const { box, provider, chat } = await withSecret(t, client);
      await HIDINGS.forgotten(box, chat.id);
      await box.cam('forget', scope === 'everything' ? '--all' : chat.id, '--yes');
      await assertStaysOut(provider, () => chat.turn('Go on.'));
      assertSends(provider.last, []);
      await until(() => filesHolding(box, png(SECRET), png(HARMLESS)).length === 0, 'no copy');
    });
  }

  for (const [hidden, hide] of Object.entries(HIDINGS)) {
    test(`${client}: an image that was ${hidden} stays out after its conversation expired`, async (t) => {
      const { box, provider, chat } = await withSecret(t, client);
      await hide(box, chat.id);
      await whileClosed(chat, async () => {
        await makeIdle(box, { [chat.id]: 400 });
        await startEngine(box);
        await housekeeping(box);
      });
      await assertStaysOut(provider, () => chat.turn('Go on.'));
      assertSends(provider.last, [HARMLESS]);
    });

    test(`${client}: an image that was ${hidden} returns by the user's upload, not by the model's reading`, async (t) => {
      const { box, provider, chat, upload } = await withSecret(t, client);
      await hide(box, chat.id);
      const path = upload(SECRET, 'quokka.png');
      provider.script(chat.view ? chat.view(path) : screenshot(path));
      await assertStaysOut(provider, async () => {
        await chat.turn('Read the file yourself.');
        await chat.turn('Go on.');
      });
      const checked = (await box.json('list', chat.id)).filter((image) => image.checked);
      assert.deepEqual(
        checked.map(({ id }) => id),
        ids(2),
      );
      await chat.turn('Here it is after all.', path);
      assert.ok(provider.last.has(png(SECRET)));
    });
  }
}

for (const client of [...AGENTS, 'synthetic OpenCode']) {
  test(`${client}: a forgotten image stays out of a fork with no tool call or thinking`, async (t) => {
    const { box, provider, chat } = await withSecret(t, client, { provider: { thinking: 'off' } });
    await HIDINGS.forgotten(box, chat.id);
    const fork = await chat.fork();
    await assertStaysOut(provider, () => fork.turn('In the fork.'));
    await until(() => filesHolding(box, png(SECRET)).length === 0, 'no copy');
  });
}

/** Each plays the first turn of a new relative that has the conversation's history. */
const RELATIVES = {
  fork: async ({ chat }) => (await chat.fork()).turn('In the fork.'),
  'side chat': async ({ chat }) => (await chat.sideChat()).turn('On the side.'),
  subagent(conversation) {
    const { chat } = conversation;
    if (chat.subagent) return delegate(conversation, 'heir', { history: true });
    const headers = { 'x-claude-code-agent-id': 'heir' };
    return Object.assign(chat.fork(), { id: chat.id, options: { headers } }).turn('Do the task.');
  },
};
const CHILDREN = {
  'synthetic Codex': ['side chat'],
  'synthetic Claude': ['subagent'],
  Codex: ['side chat', 'subagent'],
  'Claude Code': ['subagent'],
};

/** Each runs `act` while nothing can be written to the store. */
const STORE_FAULTS = {
  async 'the database is locked'({ box }, act) {
    using db = new DatabaseSync(join(box.dataDir, 'cam.db'), { timeout: 10_000 });
    db.exec('BEGIN EXCLUSIVE');
    await act();
  },
  async 'the disk is full'({ box, chat }, act) {
    await whileClosed(chat, async () => (await startEngine(box)).fillDisk(true));
    await act();
  },
};

for (const [client, children] of Object.entries(CHILDREN)) {
  for (const relative of ['fork', ...children]) {
    for (const [fault, during] of Object.entries(STORE_FAULTS)) {
      test(`${client}: a forgotten image stays out of a new ${relative} while ${fault}`, async (t) => {
        const conversation = await withSecret(t, client);
        const { box, provider, chat } = conversation;
        await HIDINGS.forgotten(box, chat.id);
        await during(conversation, () =>
          assertStaysOut(provider, () => RELATIVES[relative](conversation)),
        );
      });
    }
  }

  for (const child of children) {
    for (const [hidden, hide] of Object.entries(HIDINGS)) {
      test(`${client}: an image that was ${hidden} stays out of a ${child} with "Auto-select too" off`, async (t) => {
        const conversation = await withSecret(t, client);
        const { box, provider, chat } = conversation;
        await hide(box, chat.id);
        await box.api({ op: 'auto_children', conversation: chat.id, on: false });
        await assertStaysOut(provider, () => RELATIVES[child](conversation));
      });
    }
  }
}

const base64 = (bytes) => bytes.toString('base64');
const dataUrl = (bytes) => `data:image/png;base64,${base64(bytes)}`;
const inputImage = (bytes) => ({ type: 'input_image', image_url: dataUrl(bytes) });
const user = (...content) => ({ role: 'user', content });
const LATER_TURN = [
  { role: 'assistant', content: 'Seen.' },
  { role: 'user', content: 'Go on.' },
];

/** A route to a server that accepts anything. `post` sends to the conversation "one", and `received` has the decoded bodies. */
async function lenientRoute(t) {
  const box = await sandbox(t, { config: MANUAL });
  const received = [];
  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    const deflated = request.headers['content-encoding'] === 'deflate';
    received.push(String(deflated ? inflateSync(body) : body));
    response.writeHead(200, { 'content-type': 'application/json' }).end('{}');
  });
  const route = await box.route(await box.listen(server));
  const post = async (path, body, headers) => {
    const response = await fetch(route + path, {
      method: 'POST',
      headers: { 'content-type': 'application/json', 'x-cam-conversation': 'one', ...headers },
      body: body.constructor === Object ? JSON.stringify({ model: 'm', ...body }) : body,
    });
    return { status: response.status, text: await response.text() };
  };
  return { box, post, received, server, route };
}

/** Places where the format has no room for a text: the path, the key of the history, its items and their attachment. */
const FIXED_PLACES = {
  'a PDF with citations': {
    path: '/v1/messages',
    key: 'messages',
    bytes: pdf(SECRET),
    items: (bytes) => [
      user({
        type: 'document',
        source: { type: 'base64', media_type: 'application/pdf', data: base64(bytes) },
        citations: { enabled: true },
      }),
    ],
  },
  "a computer call's screenshot": {
    path: '/v1/responses',
    key: 'input',
    bytes: png(SECRET),
    items: (bytes) => [
      { role: 'user', content: 'Use the computer.' },
      { type: 'computer_call', call_id: 'call_1', action: { type: 'screenshot' } },
      {
        type: 'computer_call_output',
        call_id: 'call_1',
        output: { type: 'computer_screenshot', image_url: dataUrl(bytes) },
      },
    ],
  },
  'a picture that the provider generated': {
    path: '/v1/responses',
    key: 'input',
    bytes: png(SECRET),
    items: (bytes) => [
      { role: 'user', content: 'Draw.' },
      { type: 'image_generation_call', id: 'ig_1', status: 'completed', result: base64(bytes) },
    ],
  },
};

for (const [place, { path, key, bytes, items }] of Object.entries(FIXED_PLACES)) {
  for (const command of [['forget', '--yes'], ['uncheck']]) {
    test(`${place} stays out after \`cam ${command[0]}\`, and the request still goes`, async (t) => {
      const { box, post, received } = await lenientRoute(t);
      await post(path, { [key]: items(bytes) });
      const [{ id }] = await box.json('list', 'one');
      await box.cam(...command, 'one', id);
      const { status } = await post(path, { [key]: [...items(bytes), ...LATER_TURN] });
      assert.deepEqual([status, received.length], [200, 2]);
      assert.ok(!received[1].includes(base64(bytes)), 'what is hidden went upstream');
    });
  }
}

const HISTORY = [user(inputImage(png(SECRET))), ...LATER_TURN];
const HISTORY_TEXT = JSON.stringify({ model: 'm', input: HISTORY });
const SECRET_SOURCE = { type: 'base64', media_type: 'image/png', data: base64(png(SECRET)) };
const SECRET_BLOB = { mimeType: 'image/png', data: base64(png(SECRET)) };
/** More than the attachments that cam reads in one request. */
const CROWD = Array(20_001).fill(inputImage(png(HARMLESS, { width: 24, height: 16 })));

/** Requests that cam does not plan, as the arguments of `post`. */
const UNPLANNED = {
  "OpenAI's token count": ['/v1/responses/input_tokens', { input: HISTORY }],
  "Anthropic's token count": [
    '/v1/messages/count_tokens',
    { messages: [user({ type: 'image', source: SECRET_SOURCE })] },
  ],
  "Gemini's token count": [
    '/v1beta/models/m:countTokens',
    { contents: [{ role: 'user', parts: [{ inlineData: SECRET_BLOB }] }] },
  ],
  'an image edit': [
    '/v1/images/edits',
    { prompt: 'Brighter.', images: [{ image_url: dataUrl(png(SECRET)) }] },
  ],
  'an increment': [
    '/v1/responses',
    {
      previous_response_id: 'resp_1',
      input: [
        { type: 'function_call_output', call_id: 'call_1', output: [inputImage(png(SECRET))] },
      ],
    },
  ],
  'JSON with a byte-order mark': ['/v1/responses', `\uFEFF${HISTORY_TEXT}`],
  'JSON with NaN': ['/v1/responses', HISTORY_TEXT.replace('{', '{"temperature":NaN,')],
  'JSON that is nested too deeply to read': [
    '/v1/responses',
    HISTORY_TEXT.replace('{', `{"metadata":${'['.repeat(5000)}${']'.repeat(5000)},`),
  ],
  'a deflated body': [
    '/v1/responses',
    deflateSync(HISTORY_TEXT),
    { 'content-encoding': 'deflate' },
  ],
  'a request with too many attachments to read': [
    '/v1/responses',
    { input: [...HISTORY, user(...CROWD)] },
  ],
  'a form that has it both as a file and in a field': [
    '/v1/images/edits',
    Buffer.concat([
      Buffer.from('--b\r\nContent-Disposition: form-data; name="image"\r\n\r\n'),
      png(SECRET),
      Buffer.from('\r\n--b\r\nContent-Disposition: form-data; name="mask"\r\n\r\n'),
      Buffer.from(`${dataUrl(png(SECRET))}\r\n--b--\r\n`),
    ]),
    { 'content-type': 'multipart/form-data; boundary=b' },
  ],
};

for (const client of SYNTHETIC) {
  test(`${client}: a forgotten image stays out of the text of a message`, async (t) => {
    const { box, provider, chat } = await withSecret(t, client);
    await HIDINGS.forgotten(box, chat.id);
    const markdown = (seed) => `![A picture](${dataUrl(png(seed))})`;
    const json = JSON.stringify({ type: 'image', data: SECRET_BLOB.data });
    await chat.turn(`${markdown(SECRET)} ${json} ${markdown(3)}`);
    assert.ok(!provider.last.decoded.includes(SECRET_BLOB.data), 'what is hidden went upstream');
    assert.ok(provider.last.text.includes(markdown(3)));
  });
}

test("a forgotten file of any format stays out of a command's output", async (t) => {
  const { box, post, received } = await lenientRoute(t);
  const svg =
    '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40"><circle r="9"/></svg>';
  const heic = Buffer.concat([Buffer.from('\0\0\0\x18ftypheic'), png(SECRET)]);
  const files = [Buffer.from(svg), heic];
  await post('/v1/responses', { input: [user(...files.map(inputImage))] });
  await box.cam('forget', '--yes', 'one', '1', '2');

  const wrapped = files.map((file) => base64(file).replace(/.{76}/g, '$&\n'));
  for (const text of [...files.map(base64), ...wrapped]) {
    await post('/v1/responses', { input: [{ role: 'user', content: `Output\n${text}\nDone.` }] });
    assert.ok(!received.at(-1).includes(text.slice(0, 76)), 'what is hidden went upstream');
    assert.match(received.at(-1), /Output/);
  }
});

for (const [name, request] of Object.entries(UNPLANNED)) {
  test(`a forgotten image stays out of ${name}`, async (t) => {
    const { box, post, received } = await lenientRoute(t);
    await post('/v1/responses', { input: HISTORY.slice(0, 1) });
    await HIDINGS.forgotten(box, 'one');
    const { status, text } = await post(...request);
    const leaked = received.slice(1).some((body) => body.includes(SECRET_BLOB.data));
    assert.ok(!leaked, 'what is hidden went upstream');
    if (status !== 200) assert.match(text, /\bcam\b/, 'a refusal says who refused');
  });
}

test('the pages and the contact sheet that show an unchecked file stay out, also of a token count', async (t) => {
  const { box, provider, chat } = await withSecret(t, 'synthetic Claude');
  provider.script(
    call('cam_view_image', { ids: ['PDF-003'] }),
    call('cam_view_image', { ids: [], overview: true }),
  );
  await chat.turn('Read it.', box.file('contract.pdf', pdf(SECRET)));
  const sheet = provider.last.images.at(-1).bytes;
  assert.match(provider.last.text, /Document 1, page 1/);
  await box.cam('uncheck', chat.id, '3');
  await chat.turn('Go on.');
  const received = [JSON.stringify(provider.last.body)];
  const counter = createServer(async (request, response) => {
    received.push(String(await buffer(request)));
    response.end('{}');
  });
  const url = `${await box.route(await box.listen(counter))}/v1/messages/count_tokens`;
  await chat.exchange({ ...chat.request(), url });
  const leaks = (body) => body.includes('Document 1, page 1') || body.includes(base64(sheet));
  assert.deepEqual(received.map(leaks), [false, false]);
});

test('a forgotten image stays out of a WebSocket of another kind, which was open before', async (t) => {
  const { box, post, server, route } = await lenientRoute(t);
  new WebSocketServer({ server, perMessageDeflate: true }).on('connection', (peer) =>
    peer.on('message', (bytes) => peer.send(bytes)),
  );
  const socket = new WebSocket(`${route}/v1/realtime`);
  t.after(() => socket.terminate());
  await once(socket, 'open');
  const echo = async (message) => {
    socket.send(message);
    return (await once(socket, 'message'))[0];
  };
  await post('/v1/responses', { input: HISTORY.slice(0, 1) });
  assert.equal(String(await echo(HISTORY_TEXT)), HISTORY_TEXT);
  await HIDINGS.forgotten(box, 'one');
  assert.ok(!(await echo(HISTORY_TEXT)).includes(SECRET_BLOB.data));
  assert.notDeepEqual(await echo(png(SECRET)), png(SECRET));
  assert.deepEqual(await echo(png(HARMLESS)), png(HARMLESS));
});

test('a tunnel that cannot be searched ends when something is hidden', async (t) => {
  const { box, post, server, route } = await lenientRoute(t);
  server.on('upgrade', (_, peer) =>
    peer.write('HTTP/1.1 101 Switching Protocols\r\nconnection: upgrade\r\nupgrade: tcp\r\n\r\n'),
  );
  const offer = () =>
    httpRequest(`${route}/attach`, { headers: { connection: 'upgrade', upgrade: 'tcp' } }).end();
  const [, tunnel] = await once(offer(), 'upgrade');
  const closed = once(tunnel.resume(), 'close');
  await post('/v1/responses', { input: HISTORY.slice(0, 1) });
  await HIDINGS.forgotten(box, 'one');
  await closed;
  assert.equal((await once(offer(), 'response'))[0].resume().statusCode, 200);
});

for (const client of SYNTHETIC) {
  test(`${client}: a contact sheet that was fetched just before the forget stays out`, async (t) => {
    const { box, provider, chat } = await withSecret(t, client);
    const tool = box.tool.bind(box);
    let sheet;
    box.tool = async (...args) => {
      const result = await tool(...args);
      sheet = Buffer.from(result.content.find(({ data }) => data).data, 'base64');
      await HIDINGS.forgotten(box, chat.id);
      return result;
    };
    provider.script(call('cam_view_image', { ids: ids(1, 2), overview: true }));
    await chat.turn('Compare them.');
    await chat.turn('Go on.');
    assert.ok(!provider.requests.some((request) => request.has(sheet)), 'the sheet went upstream');
  });

  for (const [hidden, hide] of Object.entries(HIDINGS)) {
    test(`${client}: the same pixels in other bytes stay out with an image that was ${hidden}`, async (t) => {
      const { box, provider, chat } = await withSecret(t, client);
      const twin = png(SECRET, { comment: 'other bytes' });
      provider.script(screenshot(box.file('twin.png', twin)));
      await chat.turn('Look at the copy.');
      await hide(box, chat.id);
      await assertStaysOut(provider, () => chat.turn('Go on.'), twin);
    });
  }

  test(`${client}: the index gives neither the name nor the note of an unchecked image`, async (t) => {
    const { box, provider, chat } = await converse(t, client, { config: MANUAL });
    provider.script(screenshot([SECRET, HARMLESS]));
    await chat.turn('Take two screenshots.');
    await chat.turn('And this file.', box.file('quokka.png', png(3)));
    for (const id of ids(1, 3)) await box.cam('note', chat.id, id, 'The password is zebrafinch');
    await box.cam('uncheck', chat.id, ...ids(1, 3));
    await chat.compact();
    await chat.turn('Go on.');
    assertSends(provider.last, [HARMLESS]);
    assert.doesNotMatch(provider.last.index ?? '', /quokka|zebrafinch/);
  });

  test(`${client}: an uncheck holds although the clock was set back after the upload`, async (t) => {
    const { box, provider, chat } = await withSecret(t, client);
    await shiftClock(box, -3600);
    await HIDINGS.unchecked(box, chat.id);
    await assertStaysOut(provider, () => chat.turn('Go on.'));
  });
}

test('an installed Claude Code does not bypass an unhealthy engine with a forgotten image', async (t) => {
  const box = await sandbox(t);
  const provider = await messagesProvider(box);
  await box.cam('install', 'claude');
  const chat = claude(box, provider, { installed: true });
  await chat.turn('Look.', box.file('quokka.png', png(SECRET)));
  await HIDINGS.forgotten(box, chat.id);
  await chat.restart(async () => {
    await box.cam('stop');
    await until(() => stranger(t, box).catch(() => false), 'the port to be free');
  });

  const before = provider.requests.length;
  // It may stop, with or without an error, or wait. Either way it must say why.
  chat.turn('Go on.').catch(() => {});
  const hasEnded = () => chat.child.messages.some(({ type }) => type === 'result');
  const isWaiting = () => /wait/i.test(chat.child.stderr) || chat.notices.length > 0;
  await until(() => hasEnded() || isWaiting() || chat.child.exit, 'Claude Code to stop or wait');
  const leaked = provider.requests.slice(before).some((request) => request.has(png(SECRET)));
  assert.ok(!leaked, 'what is hidden went upstream');
  assert.match(chat.child.stdout + chat.child.stderr, /Port \d+ is taken/);
});
