// The real OpenCode, through `cam run` and installed.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { API_KEY as GEMINI_KEY } from './kit/gemini.mjs';
import {
  CAM,
  call,
  chatProvider,
  geminiProvider,
  messagesProvider,
  opencode,
  opencodeProvider,
  playStory,
  png,
  responsesProvider,
  sandbox,
  setUpOpencode,
  snapshot,
  usage,
} from './kit/index.mjs';
import { API_KEY as ANTHROPIC_KEY } from './kit/messages.mjs';
import { API_KEY as OPENAI_KEY } from './kit/responses.mjs';

test('OpenCode', async (t) => {
  const box = await sandbox(t);
  const provider = await chatProvider(box);
  const others = {
    messages: await messagesProvider(box, { thinking: 'off' }),
    responses: await responsesProvider(box),
    gemini: await geminiProvider(box),
  };
  setUpOpencode(box, {
    chat: opencodeProvider(provider),
    messages: opencodeProvider(others.messages, {
      npm: '@ai-sdk/anthropic',
      apiKey: ANTHROPIC_KEY,
      baseURL: `${others.messages.url}/v1`,
    }),
    responses: opencodeProvider(others.responses, { npm: '@ai-sdk/openai', apiKey: OPENAI_KEY }),
    gemini: opencodeProvider(others.gemini, {
      npm: '@ai-sdk/google',
      apiKey: GEMINI_KEY,
      baseURL: `${others.gemini.url}/v1beta`,
    }),
  });
  const folder = join(box.home, '.config/opencode');
  const chat = opencode(box, {
    env: {
      OPENCODE_CONFIG_CONTENT:
        '{ /* mine */ "agent": { "build": { "prompt": "My own prompt." } } }',
    },
  });
  const story = await playStory(t, { box, provider, chat, agent: 'opencode' });

  await t.test("the user's own inline configuration still applies", () => {
    assert.match(provider.last.text, /My own prompt/);
  });

  await t.test("a subagent is a child, and fetches its parent's image", async () => {
    const task = call('task', {
      description: 'Look',
      prompt: 'Look at IMG-001.',
      subagent_type: 'general',
    });
    provider.script(task, call('cam_view_image', { ids: ['IMG-001'] }), 'White.', 'It says white.');
    await chat.turn('Ask a subagent.');
    const child = provider.turns.at(-2);
    assert.notEqual(child.conversation, story.id);
    assert.ok(child.has(story.upload), child.toolOutput);
    assert.equal(
      (await box.json('list')).find(({ id }) => id === child.conversation).parent,
      story.id,
    );
  });

  for (const [name, other] of Object.entries(others)) {
    await t.test(`it switches to a provider that speaks ${name}`, async () => {
      chat.switchTo(name);
      other.script(call('cam_view_image', { ids: ['IMG-001'] }), 'Seen.');
      await chat.turn(`Again, ${name}.`);
      assert.ok(!other.turns.at(-2).has(story.upload));
      assert.ok(other.turns.at(-2).has(story.read), 'the pin holds');
      assert.ok(other.last.has(story.upload), other.last.toolOutput);
      await box.cam('drop', story.id, 'IMG-001');
    });
  }

  const parentOf = async ({ id }) => (await box.json('list')).find((row) => row.id === id).parent;
  const second = chat.another();
  await t.test('a fork with no tool call keeps its pins, however short the replies', async () => {
    await second.turn('Keep this.', box.file('kept.png', png(6)));
    await box.cam('pin', second.id, 'IMG-001');
    const fork = await second.fork();
    await fork.turn('In the fork.');
    assert.equal(await parentOf(fork), second.id);
    assert.equal(provider.last.images.length, 1);
  });

  await t.test('an image that a compaction takes before it is sent is in the index', async () => {
    const shot = png(7);
    provider.script([second.view(box.file('unsent.png', shot)), usage(199_000)], 'Gone.');
    await second.turn('Read the file.');
    assert.ok(provider.requests.every((request) => !request.has(shot)));
    assert.match(provider.last.text, /\[cam index\][^]*IMG-002[^\n]*unsent\.png/);
    assert.deepEqual(await box.exported(second.id, 'IMG-002'), [shot]);
    assert.equal((await box.json('list', second.id))[1].turn, 2);
  });

  await t.test('a fork that has only the summary keeps the index and the pin', async () => {
    provider.summary = '## Goal\n\nKeep "this" picture, 好吗?\n';
    await second.compact();
    const fork = await second.fork();
    await fork.turn('After the summary.');
    assert.equal(await parentOf(fork), second.id);
    assert.match(provider.last.text, /\[cam index\][^]*IMG-002/);
    assert.equal(provider.last.images.length, 1);
  });

  const before = snapshot(folder);
  await t.test('installed, it gets past a proxy that has no exceptions', async () => {
    await box.cam('install', 'opencode');
    await chat.restart({ installed: true, env: { NO_PROXY: undefined } });
    chat.switchTo('chat');
    provider.script(call('cam_view_image', { ids: ['IMG-001'] }), 'There.');
    await chat.turn('Once more.');
    assert.equal(provider.turns.at(-2).images.length, 1);
    assert.ok(provider.last.has(story.upload), provider.last.toolOutput);
    assert.deepEqual(
      box.escapes.filter((target) => target.includes('127.0.0.1')),
      [],
    );
  });

  await t.test('uninstalling leaves its folder as it was', async () => {
    await box.cam('uninstall', 'opencode');
    assert.deepEqual(snapshot(folder), before);
  });

  await t.test('`opencode run` attaches a file and ends', async () => {
    const { code, stdout } = await box.run(CAM, [
      'run',
      'opencode',
      'run',
      '-f',
      box.file('c.png', png(3)),
      '--',
      'A new one.',
    ]);
    assert.deepEqual([code, stdout.trim()], [0, 'ok']);
    assert.match(provider.last.text, /\[IMG-001[ \]]/);
  });
});
