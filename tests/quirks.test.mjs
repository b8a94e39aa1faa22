// Conversations go on at endpoints with the quirks that users have reported, and our own edits keep to their rules.

import assert from 'node:assert/strict';
import test from 'node:test';
import { assertSends, converse, gif, pdf, png, screenshot } from './kit/index.mjs';
import * as quirks from './kit/quirks.mjs';

/** Lets a test change each body that a light client sends. */
function rewriteBodies(chat, change) {
  const request = chat.request.bind(chat);
  chat.request = (...args) => {
    const made = request(...args);
    const body = JSON.parse(made.body);
    change(body);
    return { ...made, body: JSON.stringify(body) };
  };
}

test('a picture that an endpoint cannot read as it is goes as a copy', async (t) => {
  const { box, provider, chat } = await converse(t, 'synthetic OpenCode');
  const cases = [
    [quirks.noTinyImages, png(1, { width: 1, height: 1 })],
    ...quirks.onlyPlainFormats.map((quirk, index) => [quirk, gif(index + 2)]),
  ];
  for (const [index, [quirk, bytes]] of cases.entries()) {
    provider.screen = quirk;
    await box.cam('limits', '--reset');
    await chat.another().turn('Look.', box.file(`${index}.${index ? 'gif' : 'png'}`, bytes));
    assert.equal(provider.last.images.length, 1);
  }
  assert.ok(provider.refused.length >= cases.length);
});

test("a tool's picture reaches a model that takes none in a result", async (t) => {
  const { box, provider, chat } = await converse(t, 'synthetic Claude');
  for (const [index, quirk] of quirks.noToolImages.entries()) {
    provider.screen = quirk;
    await box.cam('limits', '--reset');
    provider.script(screenshot(index + 1));
    await chat.another().turn('Take one.');
    assertSends(provider.last, [index + 1]);
  }
  assert.equal(provider.refused.length, quirks.noToolImages.length);
});

test('on an unknown host, a model whose tools are in a namespace can also ask in words', async (t) => {
  const { provider, chat, upload } = await converse(t, 'plain Responses', {
    client: { model: 'gpt-5.5' },
  });
  const tools = [{ type: 'function', name: 'cam_view_image', parameters: { type: 'object' } }];
  rewriteBodies(chat, (body) => (body.tools = [{ type: 'namespace', name: 'mcp__cam', tools }]));
  await chat.turn('Look.', upload(1));
  assert.match(provider.last.briefingTexts[0], /call cam_view_image.*reply "need IMG-n"/);
  provider.script('need IMG-001');
  await chat.turn('What was in it?');
  assertSends(provider.last, []);
  await chat.turn('Here it is.');
  assertSends(provider.last, [1]);
});

test('a refused file is left out, and no other', async (t) => {
  const { provider, chat, upload } = await converse(t, 'synthetic OpenCode');
  for (const quirk of quirks.badFile(png(2))) {
    provider.screen = quirk;
    await chat.another().turn('Look.', upload(1), upload(2));
    assertSends(provider.last, [1]);
  }
});

test('a blank picture tells a model without vision from two bad files', async (t) => {
  const { provider, chat, upload } = await converse(t, 'synthetic OpenCode');
  provider.screen = quirks.textOnly;
  for (const seed of [1, 2, 3]) await chat.turn('Look.', upload(seed));
  assert.ok(provider.refused.some(({ text }) => text.includes('A blank picture follows')));
  assert.match(provider.last.placeholder('IMG-003'), /takes no images/);
});

test('a conversation goes on past a limit on the number of documents', async (t) => {
  const { box, provider, chat } = await converse(t, 'synthetic Claude', { config: 'auto = false' });
  provider.screen = quirks.fewDocuments;
  const report = (seed) => box.file(`${seed}.pdf`, pdf(seed, { pages: 1 }));
  await chat.turn('Read these.', ...[1, 2, 3, 4, 5].map(report));
  await chat.turn('And this.', report(6));
  assert.ok(provider.last.has(pdf(6, { pages: 1 })), 'the new one is sent');
  assert.equal(provider.last.documents.length, 5);
});

test('a system entry that only sets the effort gets no text', async (t) => {
  const { provider, chat, upload } = await converse(t, 'synthetic Claude', {
    config: '[[endpoints]]\nsystem_messages = true',
  });
  const effort = { role: 'system', content: [], output_config: { effort: 'low' } };
  rewriteBodies(chat, (body) => {
    body.messages = body.messages.flatMap((one) => (one.role === 'user' ? [one, effort] : one));
  });
  await chat.turn('Look.', upload(1));
  await chat.turn('Go on.');
  const entries = provider.last.body.messages.filter(({ output_config: config }) => config);
  assert.deepEqual(entries, [effort, effort]);
  assert.equal(provider.last.briefingTexts.length, 1);
});

for (const [shape, response] of Object.entries({
  'a text': { output: 'Taken.', image: { $ref: 'shot.png' } },
  'a reference': { output: { $ref: 'shot.png' } },
  missing: { $ref: 'shot.png' },
})) {
  test(`Gemini: a picture that a response names can leave, where the output is ${shape}`, async (t) => {
    const { provider, chat } = await converse(t, 'synthetic Gemini', {
      client: { toolImages: 'nested' },
    });
    rewriteBodies(chat, ({ contents }) => {
      for (const { functionResponse: result } of contents.flatMap(({ parts }) => parts)) {
        if (!result) continue;
        result.response = response;
        result.parts[0].inlineData.displayName = 'shot.png';
      }
    });
    provider.script(screenshot(1));
    await chat.turn('Take one.');
    assert.match(provider.last.toolOutput, /\[IMG-001/);
    await chat.turn('Go on.');
    assert.deepEqual(provider.last.placeholders, ['IMG-001']);
    assert.deepEqual(provider.refused, []);
  });
}

const GATEWAYS = {
  reasoning_details: {
    client: 'synthetic OpenCode',
    think: (history, signature) => (history.at(-1).reasoning_details = [{ signature }]),
  },
  thinking_blocks: {
    client: 'synthetic OpenCode',
    think: (history, signature) => (history.at(-1).thinking_blocks = [{ signature }]),
  },
  'reasoning items': {
    client: 'plain Responses',
    think: (history, signature) =>
      history.splice(-1, 0, { type: 'reasoning', summary: [], encrypted_content: signature }),
  },
};
const isThinking = (entry) => JSON.stringify(entry).includes('signed-');

for (const [carrier, { client, think }] of Object.entries(GATEWAYS)) {
  for (const message of ['Invalid `signature` in `thinking` block', 'error']) {
    test(`voided thinking in ${carrier} is removed after "${message}", and valid thinking stays`, async (t) => {
      const { provider, chat, upload } = await converse(t, client, {
        client: { model: 'anthropic/claude-opus-5.5' },
      });
      provider.screen = quirks.boundThinking(isThinking, message);
      await chat.turn('Look.', upload(1));
      think(chat.history, 'signed-first');
      await chat.turn('Go on.');
      assertSends(provider.last, []);
      const refused = provider.refused.length;
      think(chat.history, 'signed-second');
      await chat.turn('And on.');
      assert.deepEqual(provider.last.decoded.toString().match(/signed-\w+/g), ['signed-second']);
      assert.equal(provider.refused.length, refused);
    });
  }
}

test("over Chat Completions, breakpoints for Claude take the form of the agent's own", async (t) => {
  const { provider, chat, upload } = await converse(t, 'synthetic OpenCode', {
    client: { model: 'anthropic/claude-opus-4.8' },
  });
  const mark = { type: 'ephemeral', ttl: '1h' };
  rewriteBodies(chat, ({ messages }) => (messages.at(-1).content.at(-1).cache_control = mark));
  await chat.turn('Hello.');
  await chat.turn('Look.', upload(1));
  assert.deepEqual(provider.last.body.messages[1].content[0].cache_control, mark);
});
