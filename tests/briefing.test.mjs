// The briefing reaches the model and breaks no request, whatever an endpoint demands of roles and their order.

import assert from 'node:assert/strict';
import test from 'node:test';
import { assertSends, converse, fetchImages, ids, Refusal, screenshot } from './kit/index.mjs';

/** Long enough that changing the instructions before it would lose a cache worth keeping. */
const LONG_PROMPT = `Remember these numbers: ${Array.from({ length: 20_000 }, (_, n) => n).join(' ')}`;
const OPENINGS = {
  'in the first turn': async () => {},
  'after a long history': (chat) => chat.turn(LONG_PROMPT),
};

function assertBriefed(request) {
  assert.equal(request.briefingTexts.length, 1, 'the number of briefings');
}

/** Takes a conversation from its first upload to placeholders. Only its first turn may cost refused requests. */
async function assertGoesOn({ provider, chat, upload }) {
  assert.equal(await chat.turn('Look.', upload(1)), 'ok');
  assertSends(provider.last, [1]);
  assertBriefed(provider.last);
  const refusals = () => provider.refused.filter(({ refusal }) => refusal.limit === 'roles').length;
  const inFirstTurn = refusals();

  await chat.turn('And at this.', upload(2));
  assertSends(provider.last, [2]);
  await chat.turn('Thank you.');
  assertSends(provider.last, []);
  assert.deepEqual(provider.last.placeholders, ids(1, 2));
  assertBriefed(provider.last);
  assert.equal(refusals(), inFirstTurn, 'no later turn is refused for its roles');
}

const NO_SYSTEM_ROLE = "role 'system' is not supported on this model";
const WORDINGS = [
  NO_SYSTEM_ROLE,
  'Failed to deserialize the JSON body: unknown variant `system`, expected `user` or `assistant`',
  '请求参数有误。',
];

function refuseSystemEntries(provider, wording) {
  provider.screen = ({ body }) => {
    if (body.messages.some(({ role }) => role === 'system'))
      throw new Refusal(wording, { limit: 'roles' });
  };
}

for (const wording of WORDINGS) {
  for (const client of ['synthetic Claude', 'plain Messages']) {
    for (const [when, open] of Object.entries(OPENINGS)) {
      test(`${client}: an image ${when}, on a host that answers a system entry with "${wording}"`, async (t) => {
        const conversation = await converse(t, client);
        refuseSystemEntries(conversation.provider, wording);
        await open(conversation.chat);
        await assertGoesOn(conversation);
      });
    }
  }

  test(`a client that stops sending system entries after "${wording}" gets none from cam`, async (t) => {
    const conversation = await converse(t, 'synthetic Claude');
    const { provider, chat } = conversation;
    refuseSystemEntries(provider, wording);
    const post = chat.post.bind(chat);
    chat.post = async (request) => {
      chat.post = post;
      const body = JSON.parse(request.body);
      body.messages.push({ role: 'system', content: "The agent's own reminder." });
      await assert.rejects(post({ ...request, body: JSON.stringify(body) }), { status: 400 });
      return post(request);
    };
    await assertGoesOn(conversation);
  });
}

test('Claude Code: on a host that refuses system entries, its own recovery works', async (t) => {
  const conversation = await converse(t, 'Claude Code');
  refuseSystemEntries(conversation.provider, NO_SYSTEM_ROLE);
  await assertGoesOn(conversation);
});

/** Like llama-server with one of Mistral's chat templates. */
function demandAlternatingRoles({ items }) {
  const roles = items.map(({ role }) => role);
  const opening = ['system', 'developer'].includes(roles[0]) ? 1 : 0;
  const alternate = roles
    .slice(opening)
    .every((role, index) => role === (index % 2 === 0 ? 'user' : 'assistant'));
  if (!alternate) {
    const message = 'Error: Jinja Exception: conversation roles must alternate user and assistant';
    throw new Refusal(message, { status: 500, limit: 'roles' });
  }
}

for (const [when, open] of Object.entries(OPENINGS)) {
  for (const system of ['You describe pictures.', undefined]) {
    test(`plain Responses, ${system ? 'with' : 'without'} instructions: an image ${when}, on a server whose roles must alternate`, async (t) => {
      const client = { model: 'ministral-3-8b', system };
      const conversation = await converse(t, 'plain Responses', { client });
      conversation.provider.screen = demandAlternatingRoles;
      await open(conversation.chat);
      await assertGoesOn(conversation);
    });
  }
}

// The stand-in for Gemini refuses any text that follows a function's response in the same content.
const GEMINI_CASES = [
  ['nested', 'after a long history'],
  ['sibling', 'after a long history'],
  ['sibling', 'in the first turn'],
];

for (const [toolImages, when] of GEMINI_CASES) {
  test(`Gemini: a tool's ${toolImages} images ${when} get no text after the function's response`, async (t) => {
    const { provider, chat } = await converse(t, 'synthetic Gemini', { client: { toolImages } });
    await OPENINGS[when](chat);
    provider.script(screenshot(1), [screenshot([2, 3]), screenshot(4)]);
    await chat.turn('Take screenshots.');
    assertSends(provider.last, [1, 2, 3, 4]);
    assertBriefed(provider.last);
    for (const id of ids(1, 2, 3, 4)) assert.ok(provider.last.text.includes(`[${id}]`), id);

    provider.script(fetchImages(2));
    await chat.turn('Show the second again.');
    assertSends(provider.last, [2], 'the fetch');
    assert.deepEqual(provider.last.placeholders, ids(1, 2, 3, 4));
    assertBriefed(provider.last);
  });
}
