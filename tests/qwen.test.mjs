// The real Qwen Code, through `cam run` and installed.

import assert from 'node:assert/strict';
import { copyFileSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { API_KEY } from './kit/chat.mjs';
import { API_KEY as GEMINI_KEY } from './kit/gemini.mjs';
import {
  CAM,
  call,
  chatProvider,
  geminiProvider,
  messagesProvider,
  playStory,
  png,
  qwen,
  qwenModel,
  Refusal,
  sandbox,
  setUpQwen,
  snapshot,
  stranger,
} from './kit/index.mjs';
import { API_KEY as ANTHROPIC_KEY } from './kit/messages.mjs';

const NO_MEMORY = { memory: { enableManagedAutoMemory: false } };
const speaksDashScope = (request) => 'x-dashscope-cachecontrol' in request.headers;

test('Qwen Code', async (t) => {
  const box = await sandbox(t);
  const provider = await chatProvider(box);
  // Gives the stand-in DashScope's dialect, for exactly as long as Qwen Code sees the stand-in's own URL.
  const path = setUpQwen(box, provider, { env: { DASHSCOPE_PROXY_BASE_URL: provider.url } });
  const original = readFileSync(path, 'utf8');
  const chat = qwen(box);
  const story = await playStory(t, { box, provider, chat, agent: 'qwen' });

  await t.test(
    'the run kept its dialect and its settings, and its memory extraction started no turn',
    async () => {
      assert.equal((await box.api({ op: 'detail', conversation: story.id })).conversation.turns, 5);
      assert.ok(provider.turns.every(speaksDashScope));
      assert.equal(readFileSync(path, 'utf8'), original);
      assert.equal(story.id, chat.id);
      assert.ok(
        provider.requests.some(
          ({ kind, placeholders }) => kind === 'side' && placeholders.length > 0,
        ),
      );
    },
  );

  await t.test(
    "a subagent fetches its parent's image, and the parent goes on as before",
    async () => {
      const task = call('agent', {
        description: 'Look',
        prompt: 'Look at IMG-001.',
        subagent_type: 'general-purpose',
        run_in_background: false,
      });
      provider.script(
        task,
        call('cam_view_image', { ids: ['IMG-001'] }),
        'White.',
        'It says white.',
      );
      await chat.turn('Ask a subagent.');
      const [asking, , child, told] = provider.turns.slice(-4);
      assert.ok(child.has(story.upload), child.toolOutput);
      assert.equal((await box.json('list')).filter(({ parent }) => parent === story.id).length, 1);
      assert.equal((await box.api({ op: 'detail', conversation: story.id })).conversation.turns, 6);
      assert.equal(told.sharedParts(asking), asking.parts.length);
    },
  );

  await t.test(
    'installed, it starts the engine itself, gets past a proxy, and keeps the conversation and the dialect',
    async () => {
      await chat.restart({
        installed: true,
        env: { NO_PROXY: undefined },
        async meanwhile() {
          await box.cam('install', 'qwen');
          await box.cam('stop');
        },
      });
      provider.script(call('cam_view_image', { ids: ['IMG-001'] }), 'There.');
      await chat.turn('Once more.');
      assert.ok(provider.turns.at(-2).has(story.read), 'the pin holds');
      assert.ok(provider.last.has(story.upload), provider.last.toolOutput);
      assert.ok(speaksDashScope(provider.last));
    },
  );

  await t.test('`cam run` works beside the install', async () => {
    await chat.restart({ installed: false });
    provider.script(call('cam_view_image', { ids: ['IMG-001'] }), 'There.');
    await chat.turn('And again.');
    assert.ok(provider.last.has(story.upload), provider.last.toolOutput);
  });

  await t.test('uninstalling gives the file back', async () => {
    await chat.child.finish();
    await box.cam('uninstall', 'qwen');
    assert.equal(readFileSync(path, 'utf8'), original);
    assert.deepEqual(
      readdirSync(dirname(path)).filter((name) => name.includes('cam')),
      [],
    );
  });
});

test('Qwen Code does not drop images or compact by itself at 20', async (t) => {
  const box = await sandbox(t);
  const provider = await chatProvider(box);
  setUpQwen(box, provider, { memory: { enableManagedAutoMemory: false } });
  const chat = qwen(box);
  provider.script(
    Array.from({ length: 21 }, (_, n) => chat.view(box.file(`${n}.png`, png(n)))),
    'Seen.',
  );
  await chat.turn('Look at all of them.');
  await chat.turn('And now?');
  assert.equal(provider.last.placeholders.length, 21);
  assert.equal(provider.last.images.length, 0);
});

for (const source of ['an upload', 'a file that the model read']) {
  test(`Qwen Code retries without ${source} after a refusal, and cam does not put it back`, async (t) => {
    const box = await sandbox(t);
    const provider = await chatProvider(box);
    provider.screen = ({ images }) => {
      const message = 'Invalid API parameter, please check the documentation.';
      if (images.length > 0) throw new Refusal(message, { limit: 'vision' });
    };
    setUpQwen(box, provider, { memory: { enableManagedAutoMemory: false } });
    const chat = qwen(box);
    const path = box.file('a.png', png(1));
    if (source === 'an upload') await chat.turn('Look.', path);
    else {
      provider.script(chat.view(path));
      await chat.turn('Look at a.png.');
    }
    assert.ok(provider.refused.length > 0, 'the image was tried');
    assert.equal(
      provider.requests.findLast(({ kind }) => kind === 'turn'),
      provider.last,
    );
    await chat.turn('Go on.');
    assert.match(provider.last.text, /Go on\./);
  });
}

test('Qwen Code with providers of the other wire formats', async (t) => {
  const box = await sandbox(t, { env: { ANTHROPIC_KEY, GEMINI_KEY } });
  const providers = {
    anthropic: await messagesProvider(box, { thinking: 'off' }),
    gemini: await geminiProvider(box),
  };
  for (const [type, provider] of Object.entries(providers)) {
    await t.test(type, async () => {
      setUpQwen(box, provider, {
        security: { auth: { selectedType: type } },
        modelProviders: {
          [type]: [{ ...qwenModel(provider), envKey: `${type.toUpperCase()}_KEY` }],
        },
        memory: { enableManagedAutoMemory: false },
      });
      const chat = qwen(box);
      await chat.turn('Look.', box.file('a.png', png(1)));
      const [{ bytes }] = provider.last.images;
      provider.script(call('cam_view_image', { ids: ['IMG-001'] }), 'Seen.');
      await chat.turn('Again.');
      assert.deepEqual(provider.turns.at(-2).placeholders, ['IMG-001']);
      assert.ok(provider.last.has(bytes), provider.last.toolOutput);
    });
  }
});

test('an installed Qwen Code sends no prompt to a model that bypasses cam once a picture is forgotten', async (t) => {
  const box = await sandbox(t);
  const [routed, direct] = [await chatProvider(box), await chatProvider(box)];
  // The install cannot replace a base URL that comes from a variable.
  box.env.DIRECT_URL = direct.url;
  const models = [qwenModel(routed), { ...qwenModel(direct, 'direct'), baseUrl: '$DIRECT_URL' }];
  setUpQwen(box, routed, {
    modelProviders: { openai: models },
  });
  await box.cam('install', 'qwen');
  const chat = qwen(box, { installed: true });
  await chat.turn('Look.', box.file('secret.png', png(1)));
  const [{ bytes }] = routed.last.images;
  const wasLeaked = () => direct.requests.some((request) => request.has(bytes));
  const useDirectModel = { args: ['--model', 'direct'] };
  await chat.restart(useDirectModel);
  await chat.turn('Go on.');
  assert.ok(wasLeaked(), 'with nothing hidden, the model can be used');

  await chat.restart({ args: ['--model', 'm'] });
  await box.cam('forget', chat.id, 'IMG-001', '--yes');
  direct.requests.length = 0;
  await chat.turn('Still connected?');
  assert.match(routed.last.text, /Still connected\?/);

  await chat.turn('/model direct');
  await chat.turn('After a switch.');
  for (const flags of [[], ['--fork-session']]) {
    const { id } = chat;
    await chat.restart({ args: [...useDirectModel.args, ...flags] });
    await chat.turn('After a restart.');
    chat.id = id;
  }
  assert.deepEqual(direct.requests, []);

  await chat.restart({ ...useDirectModel, installed: false });
  await chat.turn('Through cam run.');
  assert.match(direct.last.text, /Through cam run\./);
  assert.equal(wasLeaked(), false);
});

test('no command of an installed Qwen Code sends a hidden picture to a model that bypasses cam', async (t) => {
  const box = await sandbox(t);
  const [routed, direct] = [await chatProvider(box), await chatProvider(box)];
  box.env.DIRECT_URL = direct.url;
  const models = [qwenModel(routed), { ...qwenModel(direct, 'direct'), baseUrl: '$DIRECT_URL' }];
  const path = setUpQwen(box, routed, { ...NO_MEMORY, modelProviders: { openai: models } });
  const original = readFileSync(path, 'utf8');
  await box.cam('install', 'qwen');
  const installed = readFileSync(path, 'utf8');
  const chat = qwen(box, { installed: true });
  await chat.turn('Look.', box.file('secret.png', png(1)));
  await box.api({ op: 'forget', conversation: chat.id, ids: ['IMG-001'] });
  await chat.restart({ args: ['--model', 'direct'] });
  await assert.rejects(chat.compact(), /Could not compress/);
  assert.deepEqual([direct.requests, box.escapes], [[], []]);

  await box.cam('forget', '--undo', chat.id);
  assert.equal(readFileSync(path, 'utf8'), installed);
  await chat.restart();
  await chat.compact();
  assert.ok(direct.requests.length > 0, 'with nothing hidden, the command reaches the model');

  await chat.child.finish();
  await box.cam('forget', chat.id, '--yes');
  await box.cam('uninstall', 'qwen');
  assert.equal(readFileSync(path, 'utf8'), original);
});

test('the locks follow what is hidden after the last model with a route is removed', async (t) => {
  const box = await sandbox(t);
  const provider = await chatProvider(box);
  const direct = { ...qwenModel(provider, 'direct'), baseUrl: '$DIRECT_URL' };
  const modelProviders = { openai: [qwenModel(provider), direct] };
  const path = setUpQwen(box, provider, { ...NO_MEMORY, modelProviders });
  await box.cam('install', 'qwen');
  const chat = qwen(box, { installed: true });
  await chat.turn('Look.', box.file('secret.png', png(1)));
  await chat.child.finish();
  const settings = JSON.parse(readFileSync(path, 'utf8'));
  settings.modelProviders.openai.shift();
  const edited = JSON.stringify({ ...settings, model: { name: 'direct' } });
  box.file(path, edited);

  await box.cam('forget', chat.id, 'IMG-001', '--yes');
  assert.match(readFileSync(path, 'utf8'), /CAM_HAS_HIDDEN_IMAGES/);
  await box.cam('forget', '--undo', chat.id);
  assert.equal(readFileSync(path, 'utf8'), edited);
});

test('a stranger on the port gets no key from an installed Qwen Code, which goes direct at its next start', async (t) => {
  const box = await sandbox(t);
  const provider = await chatProvider(box);
  setUpQwen(box, provider, { memory: { enableManagedAutoMemory: false } });
  await box.cam('install', 'qwen');
  await box.cam('stop');
  const { seen } = await stranger(t, box);
  const first = qwen(box, { installed: true });
  await first.turn('Hello.');
  await first.child.finish();
  assert.deepEqual(seen, []);
  await qwen(box, { installed: true }).turn('Hello again.');
  assert.match(provider.last.text, /Hello again\./);
});

test('a hook that is left after a disconnection by hand lets prompts through, and uninstall removes it', async (t) => {
  const box = await sandbox(t);
  const provider = await chatProvider(box);
  const path = setUpQwen(box, provider, NO_MEMORY);
  const original = JSON.parse(readFileSync(path, 'utf8'));
  await box.cam('install', 'qwen');
  const { hooks } = JSON.parse(readFileSync(path, 'utf8'));
  box.file(path, JSON.stringify({ ...original, hooks }));
  await qwen(box, { installed: true }).turn('Hello.');
  assert.match(provider.last.text, /Hello\./);

  await box.cam('uninstall', 'qwen');
  assert.deepEqual(JSON.parse(readFileSync(path, 'utf8')), original);
});

test('after an uninstall, an open Qwen Code with a hidden picture goes on through its route only', async (t) => {
  const box = await sandbox(t);
  const [routed, direct] = [await chatProvider(box), await chatProvider(box)];
  box.env.DIRECT_URL = direct.url;
  const models = [qwenModel(routed), { ...qwenModel(direct, 'direct'), baseUrl: '$DIRECT_URL' }];
  setUpQwen(box, routed, { ...NO_MEMORY, modelProviders: { openai: models } });
  await box.cam('install', 'qwen');
  const chat = qwen(box, { installed: true });
  await chat.turn('Look.', box.file('secret.png', png(1)));
  const [{ bytes }] = routed.last.images;
  await box.cam('forget', chat.id, 'IMG-001', '--yes');
  await box.cam('uninstall', 'qwen');
  await chat.turn('Still open?');
  assert.match(routed.last.text, /Still open\?/);
  assert.equal(routed.last.has(bytes), false);

  await chat.turn('/model direct');
  await chat.turn('After a switch.');
  assert.deepEqual(direct.requests, []);
});

test('once cam has been deleted, the hook stops Qwen Code only if a picture is hidden', async (t) => {
  const box = await sandbox(t);
  const provider = await chatProvider(box);
  box.env.DIRECT_URL = provider.url;
  const direct = { ...qwenModel(provider, 'direct'), baseUrl: '$DIRECT_URL' };
  setUpQwen(box, provider, {
    ...NO_MEMORY,
    modelProviders: { openai: [qwenModel(provider), direct] },
  });
  const program = join(box.home, 'cam');
  copyFileSync(CAM, program);
  assert.equal((await box.run(program, ['install', 'qwen'])).code, 0);
  const chat = qwen(box, { installed: true });
  await chat.turn('Look.', box.file('secret.png', png(1)));
  rmSync(program);
  await qwen(box, { installed: true, args: ['--model', 'direct'] }).turn('Hello.');
  assert.match(provider.last.text, /Hello\./);

  await box.cam('forget', chat.id, 'IMG-001', '--yes');
  const unlisted = [
    '--model=x',
    `--openai-base-url=${provider.url}`,
    `--openai-api-key=${API_KEY}`,
  ];
  await chat.restart({ args: unlisted });
  await chat.turn('Go on.');
  assert.match(provider.last.text, /Hello\./);
});

// No request is made here: the hosts only stand in the file.
const SETTINGS = `\uFEFF// 我的设置
{
\t"modelProviders": { // by protocol
\t\t"openai": [
\t\t\t{ "id": "plain", "baseUrl": "https://Models.example/v1/", "generationConfig": {} },
\t\t\t{
\t\t\t\t/* the usual one */ "id": "qwen", "baseUrl": "https://dashscope.aliyuncs.com/compatible-mode/v1"
\t\t\t},
\t\t\t{ "id": "deepseek", "baseUrl": "https://api.deepseek.com" },
\t\t\t{ "id": "variable", "baseUrl": "https://\${MY_HOST}/v1" }
\t\t]
\t},
\t"mcpServers": {},
\t"hooks": { "UserPromptSubmit": [ { "hooks": [{ "type": "command", "command": "true" }] } ] },
\t"outboundCorrelation": { "allowDynamicHeaderValues": false },
\t"theme": "dark" // for now
}
`.replaceAll('\n', '\r\n');

test('settings.json keeps its comments, line endings and byte-order mark', async (t) => {
  const box = await sandbox(t);
  const path = box.file(join(box.home, '.qwen/settings.json'), SETTINGS);
  const read = () => readFileSync(path, 'utf8');
  const before = snapshot(dirname(path));

  assert.match(
    await box.cam('install', 'qwen'),
    /still bypass cam.*deepseek, variable.*cam run qwen/,
  );
  const installed = read();
  assert.ok(installed.startsWith('\uFEFF// 我的设置\r\n'));
  assert.doesNotMatch(installed, /[^\r]\n/);
  assert.equal(
    installed.match(/\/r\/\w+\/https\/dashscope/g).length,
    2,
    'the model, and the variable that keeps its dialect',
  );
  assert.match(installed, /"https:\/\/api.deepseek.com"/);
  await box.cam('install', 'qwen');
  assert.equal(read(), installed);
  await box.cam('uninstall', 'qwen');
  assert.deepEqual(snapshot(dirname(path)), before);

  await t.test('what was saved in between stays', async () => {
    await box.cam('install', 'qwen');
    const [route] = read().match(/http:[^"]+models\.example\/v1/);
    box.file(
      path,
      read().replace('"theme": "dark"', `"model": { "baseUrl": "${route}" }, "theme": "light"`),
    );
    await box.cam('uninstall', 'qwen');
    assert.equal(
      read(),
      SETTINGS.replace(
        '"theme": "dark"',
        '"model": { "baseUrl": "https://Models.example/v1/" }, "theme": "light"',
      ),
    );
  });

  await t.test('it is not connected where a proxy would get the routes', async () => {
    const { code, stderr } = await box.run(CAM, ['install', 'qwen'], {
      env: { NO_PROXY: 'intranet.example' },
    });
    assert.notEqual(code, 0);
    assert.match(stderr, /Add 127\.0\.0\.1 to NO_PROXY/);
  });

  await t.test('a file with nothing to route, or a broken one, is left alone', async () => {
    for (const [text, reason] of [
      ['{}', /cam run qwen/],
      ['{\n"modelProviders": [', /settings\.json.*\b2\b/],
    ]) {
      box.file(path, text);
      const { code, stderr } = await box.run(CAM, ['install', 'qwen']);
      assert.notEqual(code, 0);
      assert.match(stderr, reason);
      await box.cam('uninstall', 'qwen');
      assert.equal(read(), text);
    }
  });
});
