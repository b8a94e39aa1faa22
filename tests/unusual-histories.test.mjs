// Histories that agents join, repeat or make up, and requests that have no system prompt.

import assert from 'node:assert/strict';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import test from 'node:test';
import { converse, pause, png, refuse, sandbox, until } from './kit/index.mjs';
import { LOCAL_MODEL, ollama } from './kit/servers.mjs';

const base64 = (seed) => png(seed).toString('base64');
const image = (seed) => ({
  type: 'image_url',
  image_url: { url: `data:image/png;base64,${base64(seed)}` },
});
const asPart = (part) => (typeof part === 'string' ? { type: 'text', text: part } : part);
const user = (...parts) => ({ role: 'user', content: parts.map(asPart) });
const assistant = (content) => ({ role: 'assistant', content });
const SYSTEM = { role: 'system', content: 'Be brief.' };

/** Returns a client that `cam` does not know. Its `send` returns the body that the provider got. */
async function unknownClient(t, config) {
  const box = await sandbox(t, { config });
  const bodies = [];
  const server = createServer(async (request, response) => {
    bodies.push(await text(request));
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ choices: [{ message: assistant('Fine.') }] }));
  });
  const route = await box.route(`${await box.listen(server)}/v1`);
  async function send(body, { path = '/chat/completions', id } = {}) {
    const response = await fetch(route + path, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...(id && { 'x-cam-conversation': id }) },
      body: JSON.stringify({ model: 'some-model', ...body }),
    });
    await response.text();
    return bodies.at(-1);
  }
  return { box, send };
}

const HIDINGS = {
  forgotten: (box, id) => box.cam('forget', id, 'IMG-001', '--yes'),
  unchecked: (box, id) => box.cam('uncheck', id, 'IMG-001'),
  'forgotten with its conversation': (box, id) => box.cam('forget', id, '--yes'),
};

/** The ways in which a prompt with a paste and no words gets no reply. */
const FAILURES = {
  async interrupted({ provider, chat, upload }) {
    const before = provider.turns.length;
    provider.script(pause());
    const turn = chat.turn('[Image #1]', upload(1));
    await until(() => provider.turns.length > before);
    chat.interrupt();
    await turn;
  },
  async refused({ provider, chat, upload }) {
    provider.script(refuse(402, { type: 'error', error: { type: 'billing_error' } }));
    await chat.turn('[Image #1]', upload(1)).catch(() => {});
  },
};

for (const [hiding, hide] of Object.entries(HIDINGS)) {
  for (const [failure, fail] of Object.entries(FAILURES)) {
    test(`Claude Code: a paste that was ${failure} and then ${hiding} stays out of the next prompt`, async (t) => {
      const conversation = await converse(t, 'Claude Code', { config: 'auto = false' });
      const { box, provider, chat, upload } = conversation;
      await chat.turn('Hello.');
      await fail(conversation);
      await hide(box, chat.id);
      await chat.turn('Never mind.');
      assert.ok(!provider.last.has(png(1)));
      await chat.turn('[Image #2]', upload(1));
      assert.ok(provider.last.has(png(1)), 'a new paste brings it back');
    });
  }

  test(`an image that was ${hiding} stays out when a tool puts it beside its result`, async (t) => {
    const { box, send } = await unknownClient(t, 'auto = false');
    const source = { type: 'base64', media_type: 'image/png', data: base64(1) };
    const file = { type: 'image', source };
    const result = (id) => ({ type: 'tool_result', tool_use_id: id, content: 'See the image.' });
    const layouts = [
      (id) => [user(result(id), file, '<environment_details>…</environment_details>')],
      (id) => [user(result(id), 'The file:', file)],
      (id) => [user(result(id)), user('The file:', file)],
    ];
    const messages = [user('Fix the page.')];
    const read = (layout) => {
      const id = `toolu_0000000${messages.length}`;
      messages.push(assistant([{ type: 'tool_use', id, name: 'read', input: {} }]), ...layout(id));
      return send({ messages }, { path: '/messages', id: 'task' });
    };
    assert.ok((await read(layouts[0])).includes(base64(1)));
    await hide(box, 'task');
    for (const layout of layouts) assert.ok(!(await read(layout)).includes(base64(1)));
  });

  test(`an image that was ${hiding} stays out when a client without an id tries again`, async (t) => {
    const { box, send } = await unknownClient(t, 'auto = false');
    const messages = [SYSTEM, user('Look.', image(1))];
    assert.ok((await send({ messages })).includes(base64(1)));
    await hide(box, 'last');
    assert.ok(!(await send({ messages })).includes(base64(1)));
  });
}

const WITHOUT_SYSTEM_PROMPT = {
  '/chat/completions': { messages: [user('Look.', image(1))] },
  '/responses': {
    prompt: { id: 'pmpt_1' },
    input: [user({ type: 'input_image', image_url: image(1).image_url.url })],
  },
  '/messages': {
    messages: [
      user({ type: 'image', source: { type: 'base64', media_type: 'image/png', data: base64(1) } }),
    ],
  },
  '/models/some-model:generateContent': {
    contents: [
      { role: 'user', parts: [{ inlineData: { mimeType: 'image/png', data: base64(1) } }] },
    ],
  },
};

for (const [path, body] of Object.entries(WITHOUT_SYSTEM_PROMPT)) {
  test(`${path}: a request without a system prompt gets none`, async (t) => {
    const { send } = await unknownClient(t);
    const { model: _model, ...sent } = JSON.parse(await send(body, { path }));
    assert.deepEqual(Object.keys(sent), Object.keys(body));
    const history = sent.messages ?? sent.input ?? sent.contents;
    assert.deepEqual(
      history.map(({ role }) => role),
      ['user'],
    );
    assert.match(JSON.stringify(history), /\[cam\] The user runs cam/);
  });
}

test("Ollama: the model's own system prompt stays beside the briefing", async (t) => {
  const box = await sandbox(t);
  const server = await ollama(box, 'qwen3.5');
  const origin = `http://127.0.0.1:${server.port}`;
  async function post(url, body) {
    const headers = { 'content-type': 'application/json' };
    const response = await fetch(url, { method: 'POST', headers, body: JSON.stringify(body) });
    assert.equal(response.status, 200, await response.text());
  }
  const model = 'french';
  await post(`${origin}/api/create`, { model, from: LOCAL_MODEL, system: 'Answer in French.' });
  const route = await box.route(`${origin}/v1`);
  const messages = [user('Look.', image(1))];
  await post(`${route}/chat/completions`, { model, messages, max_tokens: 1 });
  assert.match(await server.latestPrompt(), /Answer in French\.[^]*\[cam\] The user runs cam/);
});

for (const id of [undefined, 'aider']) {
  test(`Aider's files are sent until they are hidden, ${id ? 'with' : 'without'} an id`, async (t) => {
    const { box, send } = await unknownClient(t);
    const readOnly = [
      user('Image file: logo.png', image(1)),
      assistant('Ok, I will use these images as references.'),
    ];
    const added = [user('Image file: mock.png', image(2)), assistant('Ok.')];
    const done = [];
    async function turn(prompt) {
      const messages = [SYSTEM, ...readOnly, ...done, ...added, user(prompt)];
      const body = await send({ messages }, { id });
      done.push(user(prompt), assistant('Fine.'));
      return [1, 2].filter((seed) => body.includes(base64(seed)));
    }
    assert.deepEqual(await turn('Build this.'), [1, 2]);
    assert.deepEqual(await turn('Make it darker.'), [1, 2]);
    await box.cam('forget', 'last', 'IMG-002', '--yes');
    assert.deepEqual(await turn('Go on.'), [1]);
  });
}
