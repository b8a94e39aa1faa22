// Recovery from refusals, most of which say only "error", in every wire format and on the WebSocket.

import assert from 'node:assert/strict';
import test from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { constants, createGzip } from 'node:zlib';
import {
  assertSends,
  call,
  converse,
  fetchImages,
  gif,
  ids,
  overSocket,
  pdf,
  png,
  raw,
  Refusal,
  refuse,
  screenshot,
} from './kit/index.mjs';
import { visionHeader } from './kit/quirks.mjs';

const SOCKET = 'synthetic Codex on a WebSocket';
const OVER_HTTP = ['synthetic Codex', 'synthetic Claude', 'synthetic OpenCode', 'synthetic Gemini'];
const MAX_ATTEMPTS = 8;

async function open(t, client, options) {
  if (client !== SOCKET) return converse(t, client, options);
  const opened = await converse(t, 'synthetic Codex', options);
  overSocket(opened.chat);
  return opened;
}

/** Makes the provider refuse each request that `breaksRule`. */
function refuseIf(provider, breaksRule, { status = 400, message = 'error' } = {}) {
  provider.screen = (request) => {
    if (breaksRule(request)) throw new Refusal(message, { status, limit: 'rule' });
  };
}

/** Demands that a cause which was found once costs no further attempt. */
async function assertNoMoreRefusals(provider, play) {
  const count = () => provider.refused.filter(({ refusal }) => refusal.limit === 'rule').length;
  const before = count();
  await play();
  assert.equal(count(), before, 'refusals after the first diagnosis');
}

const hasFileInToolResult = ({ parts }) =>
  parts.some(({ role, attachment }) => role === 'tool' && attachment);

for (const client of [...OVER_HTTP, SOCKET]) {
  test(`${client}: one bad picture among three is found, and no copy of it is sent`, async (t) => {
    const { box, provider, chat, upload } = await open(t, client);
    refuseIf(provider, (request) => request.has(png(3)));
    await chat.turn('First.', upload(1));
    await chat.turn('Compare these.', upload(2), upload(3), upload(4));
    assertSends(provider.last, [2, 4]);
    assert.match(provider.last.placeholder('IMG-003'), /refused/);
    const originals = [1, 2, 3, 4].map((seed) => png(seed));
    for (const { bytes } of provider.requests.flatMap(({ images }) => images))
      assert.ok(originals.some((original) => original.equals(bytes)));
    const { notices } = await box.detail('last');
    assert.match(notices.find(({ kind }) => kind === 'recovered').detail, /IMG-003 set aside/);

    await assertNoMoreRefusals(provider, () => chat.turn('Again.', upload(3), upload(5)));
    assertSends(provider.last, [5]);
    assert.match(provider.last.placeholder('IMG-003'), /refused/);
  });

  test(`${client}: a refused format is converted, and a tiny picture is padded`, async (t) => {
    const { box, provider, chat } = await open(t, client);
    const isOdd = ({ mediaType, width, height }) =>
      mediaType === 'image/gif' || Math.min(width, height) <= 10;
    refuseIf(provider, ({ images }) => images.some(isOdd));
    await chat.turn('A line.', box.file('line.png', png(1, { width: 200, height: 8 })));
    const [{ width, height }] = provider.last.images;
    assert.deepEqual([width, height], [200, 32]);
    assert.match(provider.last.text, /padded copy, 200x32: the picture is the top left 200x8/);

    const animation = box.file('moving.gif', gif(2, { frames: 2 }));
    await assertNoMoreRefusals(provider, () => chat.turn('This moves.', animation));
    assert.equal(provider.last.images.at(-1).mediaType, 'image/png');
    assert.match(provider.last.text, /only the first frame/);
  });

  test(`${client}: a picture that is too large is fitted`, async (t) => {
    const { box, provider, chat } = await open(t, client);
    refuseIf(provider, ({ images }) => images.some(({ width }) => width > 1500));
    const wide = (seed) => box.file(`${seed}.png`, png(seed, { width: 1900, grain: 0 }));
    await chat.turn('Wide.', wide(1));
    assert.equal(provider.last.images.length, 1);
    await assertNoMoreRefusals(provider, () => chat.turn('Wide again.', wide(2)));
    assert.match(provider.last.text, /IMG-002.*fitted copy/);
  });

  test(`${client}: older pictures give way to a limit on their number`, async (t) => {
    const { provider, chat, upload } = await open(t, client, { config: 'auto = false' });
    refuseIf(provider, ({ images }) => images.length > 2);
    for (const seed of [1, 2, 3]) await chat.turn('Another.', upload(seed));
    assertSends(provider.last, [2, 3]);
    await assertNoMoreRefusals(provider, () => chat.turn('Another.', upload(4)));
    assertSends(provider.last, [3, 4]);
  });

  test(`${client}: a model that takes no images is recognised at the second`, async (t) => {
    const { provider, chat, upload } = await open(t, client);
    refuseIf(provider, ({ images }) => images.length > 0);
    await chat.turn('Look.', upload(1));
    await chat.turn('Look.', upload(2));
    await assertNoMoreRefusals(provider, () => chat.turn('Look.', upload(3)));
    assert.match(provider.last.placeholder('IMG-003'), /takes no images/);
  });

  test(`${client}: an endpoint that refuses our words gets the request as it came, less what is hidden`, async (t) => {
    const { box, provider, chat, upload } = await open(t, client);
    await chat.turn('Secret.', upload(1));
    await chat.turn('Public.', upload(2));
    await box.cam('forget', 'last', 'IMG-001', '--yes');
    refuseIf(provider, ({ briefingTexts }) => briefingTexts.length > 0);
    const before = provider.requests.length;
    await chat.turn('More.', upload(3));
    assertSends(provider.last, [2, 3]);
    assert.ok(provider.requests.slice(before).every((request) => !request.has(png(1))));
    await assertNoMoreRefusals(provider, () => chat.turn('Go on.'));
  });

  test(`${client}: an incurable error is relayed, teaches nothing and is diagnosed once`, async (t) => {
    const { box, provider, chat, upload } = await open(t, client);
    refuseIf(provider, () => true, { message: 'Something odd.' });
    const ask = () => chat.turn('Look.', upload(1), upload(2), upload(3), upload(4), upload(5));
    await assert.rejects(ask(), /Something odd/);
    const attempts = provider.requests.length;
    assert.ok(attempts > 1 && attempts <= MAX_ATTEMPTS, `${attempts} attempts`);
    const { notices } = await box.detail('last');
    assert.match(notices.find(({ kind }) => kind === 'refused').detail, /IMG-001/);
    await assert.rejects(chat.post(chat.request()), /Something odd/);
    assert.equal(provider.requests.length, attempts + 1);
    assert.deepEqual(await box.api({ op: 'limits' }), []);

    provider.screen = undefined;
    await chat.post(chat.request());
    assertSends(provider.last, [1, 2, 3, 4, 5]);
  });

  test(`${client}: a connection that is cut each time is a refusal`, async (t) => {
    const { provider, chat, upload } = await open(t, client);
    const cut = raw((target) => (client === SOCKET ? target.terminate() : target.destroy()));
    provider.otherwise = (request) => (request.has(png(2)) ? cut : 'ok');
    assert.equal(await chat.turn('Look.', upload(1), upload(2)), 'ok');
    assertSends(provider.last, [1]);
  });
}

for (const client of ['synthetic Codex', 'synthetic Claude', SOCKET]) {
  test(`${client}: a tool's picture moves to a user message`, async (t) => {
    const { provider, chat, upload } = await open(t, client);
    refuseIf(provider, hasFileInToolResult);
    await chat.turn('Look.', upload(1));
    provider.script(screenshot([2, 3]));
    await chat.turn('Take two.');
    assertSends(provider.last, [2, 3]);
    assert.match(provider.last.toolOutput, /IMG-002 is shown after this result/);
    provider.script(fetchImages(1));
    await assertNoMoreRefusals(provider, () => chat.turn('Show the first.'));
    assert.ok(provider.last.has(png(1)));
  });
}

const PRELUDES = [
  ...OVER_HTTP.map((client) => [client, 'keep-alive comments', ': processing\n\n']),
  ['synthetic Codex', 'compressed comments', ': processing\n\n', 'gzip'],
  [
    'synthetic Claude',
    'the start of a message',
    'event: message_start\ndata: {"type":"message_start","message":{"content":[]}}\n\n',
  ],
  [
    'synthetic OpenCode',
    'a chunk with only the role',
    'data: {"choices":[{"delta":{"role":"assistant","content":""}}]}\n\n',
  ],
];

for (const [client, name, prelude, encoding] of PRELUDES) {
  test(`${client}: an error after a 200 and ${name} is a refusal`, async (t) => {
    const { box, provider, chat, upload } = await open(t, client);
    const commentArrived = Promise.withResolvers();
    const lateError = raw(async (response) => {
      let body = response;
      if (encoding) {
        response.setHeader('content-encoding', encoding);
        body = createGzip({ flush: constants.Z_SYNC_FLUSH });
        body.pipe(response);
      }
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      body.write(prelude);
      await commentArrived.promise;
      body.end('data: {"error":{"message":"error"}}\n\n');
    });
    provider.otherwise = (request) => (request.has(png(2)) ? lateError : 'Seen.');
    // The error comes only once the agent has the comment, so holding that back would hang.
    chat.exchange = async ({ url, headers, body }) => {
      const response = await fetch(url, { method: 'POST', headers, body });
      let text = '';
      for await (const piece of response.body.pipeThrough(new TextDecoderStream())) {
        text += piece;
        commentArrived.resolve();
      }
      assert.doesNotMatch(text, /"error":\{/);
      assert.doesNotMatch(text, /event: message_start.*event: message_start/s);
      return text;
    };
    assert.equal(await chat.turn('Look.', upload(1), upload(2)), 'Seen.');
    assertSends(provider.last, [1]);
    assert.ok((await box.detail('last')).stats.input_tokens > 0, 'the usage is recorded');
  });
}

const failedResponse = (instructions) =>
  JSON.stringify({ type: 'response.failed', response: { instructions, error: { code: 'odd' } } });

test('a refusal is noticed after an opening event that arrives in pieces', async (t) => {
  const { provider, chat, upload } = await open(t, 'synthetic Codex');
  const inPieces = raw(async (response) => {
    response.writeHead(200).write('data: {"type":"response.created","response":{"instructions":"');
    await sleep(150);
    response.end(`Be brief."}}\n\ndata: ${failedResponse('Be brief.')}\n\n`);
  });
  provider.otherwise = (request) => (request.has(png(2)) ? inPieces : 'Seen.');
  assert.equal(await chat.turn('Look.', upload(1), upload(2)), 'Seen.');
});

test('on a WebSocket, a refusal that repeats long instructions is noticed', async (t) => {
  const { provider, chat, upload } = await open(t, SOCKET);
  const long = raw((socket) => socket.send(failedResponse('Be brief. '.repeat(30_000))));
  provider.otherwise = (request) => (request.has(png(2)) ? long : 'Seen.');
  assert.equal(await chat.turn('Look.', upload(1), upload(2)), 'Seen.');
});

test('a reply that streams as one JSON array is relayed while it is being written', async (t) => {
  const { provider, chat, upload } = await open(t, 'synthetic Gemini');
  const piece = JSON.stringify({ candidates: [{ content: { parts: [{ text: 'A' }] } }] });
  let hasArrived = false;
  let pieces = 0;
  provider.script(
    raw(async (response) => {
      response.writeHead(200).write(`[${piece}`);
      for (; !hasArrived && pieces < 1000; pieces++) {
        await sleep(10);
        response.write(`,${piece}`);
      }
      response.end(']');
    }),
  );
  chat.history.push(chat.prompt('Look.', [upload(1)]));
  const { url, headers, body } = chat.request();
  const response = await fetch(url, { method: 'POST', headers, body });
  for await (const _ of response.body) hasArrived = true;
  assert.ok(pieces < 1000, 'the reply was held until its end');
});

test("on a WebSocket, the attempts before Codex's resend count towards the eight", async (t) => {
  const { provider, chat, upload } = await open(t, SOCKET);
  await chat.turn('Hello.');
  refuseIf(provider, () => true);
  await assert.rejects(chat.turn('Look.', ...[1, 2, 3, 4, 5, 6].map((seed) => upload(seed))));
  assert.equal(provider.refused.length, MAX_ATTEMPTS);
});

test('an error after the first words of a reply is relayed', async (t) => {
  const { provider, chat, upload } = await open(t, 'synthetic OpenCode');
  const wordsArrived = Promise.withResolvers();
  provider.script(
    raw(async (response) => {
      response.writeHead(200).write('data: {"choices":[{"delta":{"content":"It is"}}]}\n\n');
      await wordsArrived.promise;
      response.end('data: {"error":{"message":"error"}}\n\n');
    }),
  );
  chat.history.push(chat.prompt('Look.', [upload(1)]));
  const { url, headers, body } = chat.request();
  const response = await fetch(url, { method: 'POST', headers, body });
  wordsArrived.resolve();
  assert.match(await response.text(), /It is.*"error"/s);
  assert.equal(provider.requests.length, 1);
});

test('errors about the account or the load are relayed at once', async (t) => {
  const { provider, chat, upload } = await open(t, 'synthetic Claude');
  for (const [status, message] of [
    [401, 'error'],
    [402, 'error'],
    [403, 'error'],
    [403, 'Denied by a policy of your organisation.'],
    [429, 'error'],
    [529, 'error'],
    [400, 'Your credit balance is too low.'],
    [500, 'The server is overloaded.'],
  ]) {
    const before = provider.requests.length;
    provider.script(refuse(status, { error: { message } }));
    await assert.rejects(chat.turn('Look.', upload(1)), { status });
    assert.equal(provider.requests.length, before + 1, `${status} ${message}`);
    chat.rewind();
  }
});

test("a CDN's challenge is relayed at once", async (t) => {
  const { provider, chat, upload } = await open(t, 'synthetic Codex');
  provider.otherwise = refuse(503, '<html>Just a moment</html>', { 'cf-mitigated': 'challenge' });
  await assert.rejects(chat.turn('Look.', upload(1)), { status: 503 });
  assert.equal(provider.requests.length, 1);
});

test('a failure that passes costs no picture and teaches nothing', async (t) => {
  const { box, provider, chat, upload } = await open(t, 'synthetic OpenCode');
  for (const [seed, status, message] of [
    [1, 404, 'No endpoints found that support image input'],
    [2, 413, 'Request Entity Too Large'],
    [3, 500, 'error'],
  ]) {
    provider.script(refuse(status, { error: { message } }));
    await chat.turn('Look.', upload(seed));
    assert.ok(provider.last.has(png(seed)), message);
  }
  assert.deepEqual(await box.api({ op: 'limits' }), []);
});

test('a guess stays in its conversation until a second one confirms it', async (t) => {
  const { box, provider, chat, upload } = await open(t, 'synthetic OpenCode');
  refuseIf(provider, ({ images }) => images.length > 0, { message: 'Not a multimodal model' });
  await chat.turn('Look.', upload(1));
  const scopes = async () => (await box.api({ op: 'limits' })).map((limit) => limit.conversation);
  assert.deepEqual(await scopes(), [chat.id]);
  await chat.another().turn('Look.', upload(2));
  assert.equal(provider.refused.length, 2);
  assert.deepEqual(await scopes(), [undefined]);
  await assertNoMoreRefusals(provider, () => chat.another().turn('Look.', upload(3)));

  provider.screen = undefined;
  await box.cam('limits', '--reset');
  await chat.turn('What was it?');
  assert.match(provider.last.placeholder('IMG-001'), /You have not seen it/);
});

test('a model that has accepted an image is never taken to have no vision', async (t) => {
  const { provider, chat, upload } = await open(t, 'synthetic OpenCode');
  await chat.another().turn('Look.', upload(1));
  const isBad = (request) => request.has(png(2)) || request.has(png(3));
  refuseIf(provider, isBad, { message: 'This model does not support images.' });
  for (const seed of [2, 3, 4]) await chat.turn('Look.', upload(seed));
  assertSends(provider.last, [4]);
});

test('a content filter is never shown a copy, not even one that the model fetches', async (t) => {
  const { box, provider, chat, upload } = await open(t, 'synthetic Claude');
  const flagged = png(2, { width: 1600, height: 20 });
  refuseIf(provider, (request) => request.has(flagged), {
    status: 500,
    message: "input new_sensitive, messages[0]'s content[1] image is sensitive",
  });
  provider.script(call('cam_view_image', { ids: ids(2), region: [0, 0, 100, 20] }));
  await chat.turn('Look.', upload(1), box.file('flagged.png', flagged));
  assertSends(provider.last, [1]);
  for (const { bytes } of provider.requests.flatMap(({ images }) => images))
    assert.ok(bytes.equals(png(1)) || bytes.equals(flagged));

  provider.screen = undefined;
  await box.cam('pin', chat.id, 'IMG-002');
  await chat.turn('Try it again.');
  assert.ok(provider.last.has(flagged), 'a pin asks for the original to be tried again');
});

test('a link that has expired becomes a line', async (t) => {
  const { provider, chat } = await open(t, 'synthetic Claude');
  const url = 'https://files.example.com/a.png';
  const link = { type: 'image', source: { type: 'url', url } };
  chat.history.push({ role: 'user', content: [link] }, { role: 'assistant', content: 'A cat.' });
  refuseIf(provider, ({ decoded }) => decoded.includes(url), {
    message: 'Failed to download multimodal content',
  });
  await chat.turn('Go on.');
  assert.match(provider.last.text, /A linked file stood here/);
  await assertNoMoreRefusals(provider, () => chat.turn('And on.'));
});

test('a long context sheds answered pictures once, and is then relayed', async (t) => {
  const { provider, chat } = await open(t, 'synthetic Codex');
  const message = 'The maximum context length is 200000 tokens.';
  refuseIf(provider, ({ images }) => images.length > 2, { message });
  provider.script(screenshot(1), screenshot(2), screenshot(3));
  await chat.turn('Click through.');
  assertSends(provider.last, [3]);

  refuseIf(provider, () => true, { message });
  const before = provider.requests.length;
  await assert.rejects(chat.turn('More.'), /maximum context length/);
  assert.ok(provider.requests.length <= before + 2);
});

test('pages and images that share one limit are both counted', async (t) => {
  const { box, provider, chat, upload } = await open(t, 'synthetic Claude', {
    config: 'auto = false',
  });
  const pages = ({ documents }) => documents.reduce((sum, file) => sum + file.pages, 0);
  refuseIf(provider, (request) => pages(request) + request.images.length > 10, {
    message: 'Too much media: 10 document pages + 1 images > 10',
  });
  await chat.turn('Read.', box.file('long.pdf', pdf(1, { pages: 10 })));
  await chat.turn('Look.', upload(2));
  assertSends(provider.last, [2]);
});

test("a picture that is put back gets Copilot's header", async (t) => {
  const { box, provider, chat, upload } = await open(t, 'synthetic OpenCode', {
    client: { headers: { 'copilot-integration-id': 'vscode-chat' } },
  });
  await chat.turn('Keep this.', upload(1));
  provider.screen = visionHeader;
  await box.cam('pin', chat.id, 'IMG-001');
  await chat.compact();
  await chat.turn('Go on.');
  assertSends(provider.last, [1]);
  assert.equal(provider.last.headers['copilot-vision-request'], 'true');
});

test("this turn's PDF is sent up to the published size and pages", async (t) => {
  const { box, provider, chat } = await open(t, 'synthetic Claude', {
    provider: { limits: { pdfPages: 600, requestBytes: 32_000_000 } },
  });
  for (const bytes of [pdf(1, { pages: 101 }), pdf(2, { pages: 5, padding: 13_000_000 })]) {
    await chat.turn('Read this.', box.file('report.pdf', bytes));
    assert.ok(provider.last.has(bytes));
  }
});

test('a model without tools gets back the long PDF that it needs', async (t) => {
  const { box, provider, chat } = await open(t, 'plain Messages', {
    provider: { thinking: 'unchecked' },
  });
  const report = pdf(1, { pages: 20 });
  await chat.turn('Read this.', box.file('report.pdf', report));
  provider.script('need PDF-001');
  await chat.turn('What is on page 20?');
  assertSends(provider.last, []);
  await chat.turn('Go on.');
  assertSends(provider.last, [report]);
});

test('images leave for a client whose replies are references to items', async (t) => {
  const { provider, chat, upload } = await open(t, 'plain Responses');
  await chat.turn('Look.', upload(1));
  chat.history[1] = { type: 'item_reference', id: 'msg_1' };
  await chat.turn('Go on.');
  assert.deepEqual(provider.last.placeholders, ids(1));
});

test('a picture that cannot be fitted is set aside when it is refused', async (t) => {
  const { box, provider, chat, upload } = await open(t, 'synthetic OpenCode');
  // Its header promises 148 megapixels, which is more of a GIF than cam will decode.
  const huge = gif(1);
  for (const offset of [6, 8]) huge.writeUInt16LE(12_200, offset);
  refuseIf(provider, (request) => request.has(huge), {
    message: 'Image dimensions exceed the maximum of 6000 pixels.',
  });
  await chat.turn('Look.', upload(2), box.file('huge.gif', huge));
  assertSends(provider.last, [2]);
  assert.match(provider.last.placeholder('IMG-002'), /refused/);
});
