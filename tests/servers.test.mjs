// Servers that we did not write: what passes directly passes through cam, and our text reaches the prompt.

import assert from 'node:assert/strict';
import test from 'node:test';
import {
  call,
  chatProvider,
  converse,
  pdf,
  pi,
  piProvider,
  png,
  sandbox,
  setUpPi,
} from './kit/index.mjs';
import {
  assertModelGetsPictureBack,
  compareWithDirect,
  LOCAL_CLIENTS,
} from './kit/local-conversation.mjs';
import { llamaServer, LOCAL_MODEL, ollama } from './kit/servers.mjs';

// Each restricts the order of roles in a way of their own.
const TEMPLATES = [
  'Qwen3.5-4B',
  'mistralai-Ministral-3-14B-Reasoning-2512',
  'google-gemma-2-2b-it',
  'openai-gpt-oss-120b',
];

const LIKE_CLAUDE = 'claude-sonnet-4-5';
const LIKE_GPT = 'gpt-5.5';

/** Both servers drop a PDF without an error. The very first request must already say so to the model. */
async function assertModelGetsPdfText(t, server) {
  const { box, provider, chat } = await converse(t, 'synthetic Claude', {
    client: { model: LIKE_CLAUDE },
  });
  server.judgeFor(provider);
  const isTold = ({ prompt }) => /\[PDF-001 .*gives the pages' text/.test(prompt);
  provider.when(isTold, call('cam_view_image', { ids: ['PDF-001'], pages: '2' }));
  await chat.turn('Read this.', box.file('report.pdf', pdf(1, { pages: 2 })));
  assert.match(provider.last.prompt, /Text of PDF-001, page 2/);

  await chat.another().turn('And this.', box.file('next.pdf', pdf(2)));
  assert.match(provider.last.prompt, /\[PDF-001 left out.*gives the pages' text/);
  const attempts = (await box.json('log')).flatMap((entry) => entry.attempts);
  const accepted = attempts.filter(({ status }) => status === 200);
  assert.equal(accepted.length, 3, 'no reply is discarded');
}

for (const template of TEMPLATES) {
  test(`llama-server with ${template}`, async (t) => {
    const server = await llamaServer(await sandbox(t), template);
    for (const client of LOCAL_CLIENTS)
      await t.test(client, (t) => compareWithDirect(t, server, client));
  });
}

test('Ollama with qwen3.5', async (t) => {
  const server = await ollama(await sandbox(t), 'qwen3.5', [LIKE_CLAUDE, LIKE_GPT]);
  for (const client of LOCAL_CLIENTS)
    await t.test(client, (t) => compareWithDirect(t, server, client));

  await t.test("a model under Claude's name", (t) =>
    compareWithDirect(t, server, 'synthetic Claude', LIKE_CLAUDE),
  );

  await t.test("Codex, with a model under GPT's name", async (t) => {
    const { provider, chat, upload } = await converse(t, 'Codex', {
      provider: { websocket: false },
      client: { config: `model = "${LIKE_GPT}"` },
    });
    server.judgeFor(provider);
    // Codex believes that it speaks to OpenAI, and only the first reply shows otherwise.
    await assertModelGetsPictureBack(provider, chat, upload(1), { isBriefedAtOnce: false });
    assert.doesNotMatch(provider.last.prompt, /cam_view_image/);
  });

  await t.test('a PDF over Messages', (t) => assertModelGetsPdfText(t, server));
});

test('llama-server with Qwen 2.5, for real agents and awkward files', async (t) => {
  // Qwen 3.5's template refuses Codex's own developer messages.
  const server = await llamaServer(await sandbox(t), 'Qwen-Qwen2.5-7B-Instruct');

  await t.test('Codex, whose tools of ours the server drops', async (t) => {
    const { provider, chat, upload } = await converse(t, 'Codex', {
      provider: { websocket: false },
      client: { config: `model = "${LOCAL_MODEL}"` },
    });
    server.judgeFor(provider);
    await assertModelGetsPictureBack(provider, chat, upload(1));
    assert.doesNotMatch(provider.last.prompt, /cam_view_image/);
  });

  await t.test("Claude Code, under a Claude model's name", async (t) => {
    const { provider, chat, upload } = await converse(t, 'Claude Code', {
      provider: { thinking: 'unchecked' },
    });
    server.judgeFor(provider);
    await assertModelGetsPictureBack(provider, chat, upload(1));
  });

  await t.test('pi', async (t) => {
    const box = await sandbox(t);
    const provider = await chatProvider(box);
    server.judgeFor(provider);
    setUpPi(box, { local: piProvider(provider) });
    await assertModelGetsPictureBack(provider, await pi(box), box.file('a.png', png(1)));
  });

  await t.test('a PDF over Messages', (t) => assertModelGetsPdfText(t, server));

  await t.test('a PDF, which the server refuses, is set aside', async (t) => {
    const { box, provider, chat, upload } = await converse(t, 'synthetic OpenCode');
    server.judgeFor(provider);
    const prompt = chat.prompt('Read these.', [upload(1)]);
    const data = `data:application/pdf;base64,${pdf(2).toString('base64')}`;
    prompt.content.push({ type: 'file', file: { filename: 'a.pdf', file_data: data } });
    chat.history.push(prompt);
    await chat.post(chat.request());
    assert.equal(provider.last.promptImages, 1);
    assert.match(provider.last.prompt, /\[PDF-002 left out.*gives the pages' text/);
    assert.equal((await box.detail(chat.id)).attachments[1].reason, 'refused');
  });
});
