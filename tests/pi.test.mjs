// The real pi, through `cam run` and installed.

import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { API_KEY as GEMINI_KEY } from './kit/gemini.mjs';
import {
  CAM,
  call,
  chatProvider,
  geminiProvider,
  messagesProvider,
  pause,
  pi,
  piProvider,
  playStory,
  png,
  responsesProvider,
  sandbox,
  setUpPi,
  snapshot,
  until,
  stranger,
} from './kit/index.mjs';
import { API_KEY as ANTHROPIC_KEY } from './kit/messages.mjs';
import { API_KEY as OPENAI_KEY, CHATGPT_TOKEN } from './kit/responses.mjs';

test('pi', async (t) => {
  const box = await sandbox(t);
  const provider = await chatProvider(box);
  setUpPi(box, { chat: piProvider(provider) });
  const chat = pi(box);
  const story = await playStory(t, { box, provider, chat, agent: 'pi' });

  await t.test(
    "words typed during a turn take away neither its upload nor a tool's image",
    async () => {
      const typed = Promise.withResolvers();
      provider.script([pause(typed.promise), chat.view(box.file('7.png', png(7)))], 'Both seen.');
      const turn = chat.turn('Two more.', box.file('6.png', png(6)));
      await until(() => provider.last.paused);
      await chat.steer('Mind the colours.');
      typed.resolve();
      await turn;
      assert.match(provider.last.text, /Mind the colours/);
      assert.ok(provider.last.has(png(6)) && provider.last.has(png(7)));
    },
  );

  await t.test('a copy of the session is its child, and keeps the pin', async () => {
    await chat.clone();
    await chat.turn('In the copy.');
    assert.equal((await box.json('list')).find(({ id }) => id === chat.id).parent, story.id);
    assert.ok(provider.last.has(story.read));
  });

  await t.test('installed, it gets past a proxy that has no exceptions', async () => {
    await box.cam('install', 'pi');
    await chat.restart({ installed: true, env: { NO_PROXY: undefined } });
    provider.script(call('cam_view_image', { ids: ['IMG-001'] }), 'There.');
    await chat.turn('Once more.');
    assert.equal(provider.turns.at(-2).images.length, 1);
    assert.ok(provider.last.has(story.upload), provider.last.toolOutput);
    assert.deepEqual(box.escapes, []);
  });

  await t.test('`cam run` beside the installed extension connects once', async () => {
    await chat.restart({ installed: false, env: {} });
    await chat.turn('And again.');
    assert.equal(provider.last.tools.filter((name) => name.endsWith('cam_view_image')).length, 1);
    assert.equal(chat.child.stderr, '');
  });

  await t.test('uninstalling leaves its folder as it was, and pi goes direct', async () => {
    await chat.restart({
      installed: true,
      async meanwhile() {
        await box.cam('uninstall', 'pi');
        const before = snapshot(join(box.home, '.pi'));
        await box.cam('install', 'pi');
        await box.cam('uninstall', 'pi');
        assert.deepEqual(snapshot(join(box.home, '.pi')), before);
        assert.ok(!existsSync(join(box.home, '.pi/agent/extensions')));
      },
    });
    await chat.turn('Alone now.');
    assert.doesNotMatch(provider.last.text, /\[cam/);
  });
});

test('pi switches among providers of every wire format, and a WebSocket', async (t) => {
  const box = await sandbox(t);
  const providers = {
    chat: await chatProvider(box),
    messages: await messagesProvider(box, { thinking: 'off' }),
    responses: await responsesProvider(box),
    chatgpt: await responsesProvider(box, { signIn: 'chatgpt' }),
    gemini: await geminiProvider(box),
  };
  setUpPi(box, {
    chat: piProvider(providers.chat),
    messages: piProvider(providers.messages, { api: 'anthropic-messages', apiKey: ANTHROPIC_KEY }),
    responses: piProvider(providers.responses, { api: 'openai-responses', apiKey: OPENAI_KEY }),
    chatgpt: piProvider(providers.chatgpt, {
      api: 'openai-codex-responses',
      apiKey: CHATGPT_TOKEN,
    }),
    gemini: piProvider(providers.gemini, {
      api: 'google-generative-ai',
      apiKey: GEMINI_KEY,
      baseUrl: `${providers.gemini.url}/v1beta`,
    }),
  });
  const chat = pi(box);
  await chat.turn('Look.', box.file('a.png', png(1)));
  for (const [name, provider] of Object.entries(providers)) {
    await t.test(name, async () => {
      await chat.switchTo(name);
      provider.script(call('cam_view_image', { ids: ['IMG-001'] }), 'Seen.');
      await chat.turn(`Again, ${name}.`);
      assert.equal(provider.turns.at(-2).placeholders[0], 'IMG-001');
      assert.equal(provider.turns.at(-2).images.length, 0);
      assert.ok(provider.last.has(png(1)), provider.last.toolOutput);
      await box.cam('drop', 'last', 'IMG-001');
    });
  }
  assert.equal(providers.chatgpt.last.transport, 'ws');
  assert.deepEqual(
    (await box.json('list', chat.id)).map(({ id, turn }) => [id, turn]),
    [['IMG-001', 1]],
  );
});

test('installed pi outlives the engine, and goes direct once cam is gone', async (t) => {
  const box = await sandbox(t);
  const provider = await chatProvider(box);
  setUpPi(box, { chat: piProvider(provider) });
  await box.cam('install', 'pi');
  await box.cam('stop');
  const chat = pi(box, { installed: true });
  await chat.turn('Look.', box.file('a.png', png(1)));
  await box.cam('stop');
  await chat.turn('Again.');
  assert.deepEqual(provider.last.placeholders, ['IMG-001']);

  const extension = join(box.home, '.pi/agent/extensions/cam.js');
  box.file(
    extension,
    readFileSync(extension, 'utf8').replace(/"command":"[^"]+"/, `"command":"${CAM}-removed"`),
  );
  await chat.restart();
  await chat.turn('Without cam.');
  assert.ok(provider.last.has(png(1)));
  assert.match(chat.child.stderr, /cam: .*ENOENT/);
});

test("a user's own cam.js is neither replaced nor removed", async (t) => {
  const box = await sandbox(t);
  const path = box.file(join(box.home, '.pi/agent/extensions/cam.js'), '// My webcam.\n');
  const { code, stderr } = await box.run(CAM, ['install', 'pi']);
  assert.notEqual(code, 0);
  assert.match(stderr, /was not written by cam/);
  await box.cam('uninstall', 'pi');
  assert.equal(readFileSync(path, 'utf8'), '// My webcam.\n');
});

test('installed pi does not go direct with a forgotten image', async (t) => {
  const box = await sandbox(t);
  const provider = await chatProvider(box);
  setUpPi(box, { chat: piProvider(provider) });
  await box.cam('install', 'pi');
  const chat = pi(box, { installed: true });
  await chat.turn('Look.', box.file('a.png', png(1)));
  await box.cam('forget', 'last', 'IMG-001', '--yes');
  await chat.restart({
    installed: true,
    async meanwhile() {
      await box.cam('stop');
      await until(() => stranger(t, box).catch(() => false), 'the port to be free');
    },
  });
  const before = provider.requests.length;
  chat.turn('Go on.').catch(() => {});
  await until(() => /images that you have hidden/.test(chat.child.stderr), 'the reason');
  assert.equal(provider.requests.length, before);
});
