// When cam lets an agent connect directly, and when it must not because something is hidden.

import assert from 'node:assert/strict';
import { copyFileSync, readFileSync, rmSync, utimesSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import test from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  assertSends,
  CAM,
  chatProvider,
  claude,
  codex,
  codexExec,
  cutPower,
  messagesProvider,
  pi,
  piProvider,
  png,
  refuse,
  responsesProvider,
  sandbox,
  setUpCodex,
  setUpPi,
  setUpQwen,
  standbyPid,
  standIn,
  stranger,
  syntheticCodex,
  until,
} from './kit/index.mjs';

const INSTALLED = { installed: true };
const CHALLENGE = refuse(403, '<html>Just a moment</html>', { 'cf-mitigated': 'challenge' });

/** The port of the route in an agent's settings, or `undefined` if it connects directly. */
function routedPort(path) {
  const port = readFileSync(path, 'utf8').match(/127\.0\.0\.1:(\d+)\/r\//)?.[1];
  return port && Number(port);
}

/** An installed Codex, and a conversation of Codex's with one picture. */
async function installedCodex(t, { settings = '', ...options } = {}) {
  const box = await sandbox(t, options);
  const provider = await responsesProvider(box);
  await setUpCodex(box, provider, { config: `${settings}openai_base_url = '${provider.url}'` });
  await box.cam('install', 'codex');
  const chat = await syntheticCodex(box, provider);
  await chat.turn('Look.', box.file('secret.png', png(1)));
  return { box, provider, chat, config: join(box.home, '.codex/config.toml') };
}

const forget = (box, ...flags) => box.cam('forget', 'last', 'IMG-001', '--yes', ...flags);

/** A stranger takes the port while nothing of cam runs, and then the user logs in. */
async function losePort(t, box) {
  const hadStandby = (await box.json('status')).standby;
  await cutPower(box);
  const taker = await until(() => stranger(t, box).catch(() => false), 'the port to be free');
  if (hadStandby) await box.cam('standby', join(box.home, '.codex'));
  return taker;
}

test('an installed Codex sends nothing while its port is taken and a picture is hidden, and then recovers', async (t) => {
  const { box, provider, chat, config } = await installedCodex(t);
  const { seen, server } = await losePort(t, box);
  await until(() => routedPort(config) === undefined, 'a direct connection');
  await forget(box);
  await until(() => routedPort(config) === 0, 'a dead end');
  await box.cam('forget', '--undo', chat.id);
  await until(() => routedPort(config) === undefined, 'a direct connection again');
  await box.cam('auto', chat.id, 'off');
  server.close();
  await until(() => routedPort(config) === box.port, 'the route');
  await box.route(provider.url);
  await chat.turn('Another.', box.file('second.png', png(2)));
  await box.cam('uncheck', chat.id, '--all');

  const second = await losePort(t, box);
  await until(() => routedPort(config) === 0, 'a dead end at once');
  const before = provider.requests.length;
  const { stderr } = await codexExec(box, provider, ['Hello'], INSTALLED);
  assert.match(stderr, /is taken.*images that you have hidden.*reconnects by itself/);
  assert.deepEqual([provider.requests.length, seen, second.seen], [before, [], []]);
  second.server.close();
  await until(() => routedPort(config) === box.port, 'the route again');
  assert.equal((await codexExec(box, provider, ['Hello'], INSTALLED)).text, 'ok');
});

test('with a hidden picture, `cam stop --all` leaves a dead end until a standby holds the port again', async (t) => {
  const { box, provider, config } = await installedCodex(t);
  await forget(box);
  await box.cam('stop', '--all');
  assert.equal(routedPort(config), 0);
  await box.route(provider.url);
  await sleep(2500); // An engine looks at the settings every second.
  assert.equal(routedPort(config), 0, 'an engine alone would leave the port free when it exits');

  assert.match((await box.run(CAM, ['mcp', '--agent', 'codex'])).stderr, /is reconnecting it/);
  await until(() => routedPort(config) === box.port, 'the route');
});

const stopAll = (box) =>
  until(async () => /standby has ended/.test(await box.cam('stop', '--all')), 'Codex to close');

/** From a shell that has another Codex folder, so that the direct URL stays in the settings. */
const forgetElsewhere = (box) =>
  box.run(CAM, ['forget', 'last', 'IMG-001', '--yes'], {
    env: { CODEX_HOME: join(box.home, 'other') },
  });

const INLINE_SERVERS = "mcp_servers = { mine = { command = 'true', enabled = false } }\n";

for (const [order, steps, settings] of [
  ['after `cam stop --all`', [stopAll, forget]],
  ['before `cam stop --all`', [forget, stopAll]],
  ['while its settings stay direct', [stopAll, forgetElsewhere]],
  [
    'while its settings with inline servers stay direct',
    [stopAll, forgetElsewhere],
    INLINE_SERVERS,
  ],
]) {
  test(`Codex does not resume with a picture forgotten ${order} until it has read the route`, async (t) => {
    const { box, provider, config } = await installedCodex(t, { settings });
    await codexExec(box, provider, ['Look.', '-i', box.file('own.png', png(2))], INSTALLED);
    const [{ bytes }] = provider.last.images;
    for (const step of steps) await step(box);
    const before = provider.requests.length;
    const resume = () => codexExec(box, provider, ['resume', '--last', 'Go on.'], INSTALLED);
    assert.match((await resume()).stderr, /read its settings while.*suspended/);
    assert.equal(provider.requests.length, before);

    assert.equal((await resume()).text, 'ok');
    assert.equal(provider.last.has(bytes), false);
    assert.doesNotMatch(readFileSync(config, 'utf8'), /cam-guard/);
  });
}

test('a Codex that read the direct URL is refused even if the route is back before its servers start', async (t) => {
  const { box, provider, config } = await installedCodex(t);
  await stopAll(box);
  const suspended = readFileSync(config, 'utf8');
  await box.cam('install', 'codex');
  await forget(box);
  // A profile gives this Codex the old settings, while cam sees those with the route.
  box.file(join(box.home, '.codex/earlier.config.toml'), suspended);
  const before = provider.requests.length;
  const { stderr } = await codexExec(box, provider, ['-p', 'earlier', 'Hello'], INSTALLED);
  assert.match(stderr, /read its settings while.*suspended/);
  assert.equal(provider.requests.length, before);
});

test("Codex's app server is refused one thread on a dead end, and starts the next without a restart", async (t) => {
  const { box, provider, config } = await installedCodex(t);
  await stopAll(box);
  await forget(box);
  assert.equal(routedPort(config), 0, 'a dead end at once');
  const server = box.spawnAgent('codex', ['app-server'], INSTALLED);
  await server.request('initialize', { clientInfo: { name: 'kit', version: '1' } });
  const startThread = () => server.request('thread/start', { cwd: box.project });
  await assert.rejects(startThread(), /read its settings while.*suspended/);

  await until(() => routedPort(config) === box.port, 'the route');
  const { thread } = await startThread();
  const input = [
    { type: 'text', text: 'Look.' },
    { type: 'localImage', path: box.file('next.png', png(2)) },
  ];
  await server.request('turn/start', { threadId: thread.id, input });
  await server.message(({ method }) => method === 'turn/completed');
  assert.match(provider.last.text, /IMG-001/);
});

test('a suspended Codex starts with nothing hidden, and through `cam run` with a hidden picture', async (t) => {
  const { box, provider, config } = await installedCodex(t);
  await stopAll(box);
  const { server } = await codex(box, provider, INSTALLED);
  const { data } = await server.child.request('mcpServerStatus/list', {});
  const withTools = data.filter(({ tools }) => Object.keys(tools).length > 0);
  assert.deepEqual(
    withTools.map(({ name }) => name),
    ['cam'],
  );
  await server.stop();

  await forget(box);
  await stopAll(box);
  assert.equal(routedPort(config), 0);
  assert.equal((await codexExec(box, provider, ['Hello'])).text, 'ok');
});

test('without a standby, the next engine takes Codex and Qwen Code off their dead ends', async (t) => {
  const { box, config } = await installedCodex(t, { config: 'standby = false' });
  const files = { codex: config, qwen: setUpQwen(box, await chatProvider(box)) };
  await box.cam('install', 'qwen');
  await forget(box, '--everywhere');
  const { server } = await losePort(t, box);
  for (const [agent, file] of Object.entries(files)) {
    const before = readFileSync(file, 'utf8');
    const { stderr } = await box.run(CAM, ['mcp', '--agent', agent]);
    assert.match(stderr, /must not connect directly/);
    assert.equal(routedPort(file), 0);
    files[agent] = { file, before };
  }
  server.close();
  assert.match((await box.run(CAM, ['mcp', '--agent', 'codex'])).stderr, /is reconnecting it/);
  for (const { file, before } of Object.values(files))
    await until(() => readFileSync(file, 'utf8') === before, 'the settings as they were');
});

test('a Codex that was let go is stopped at its next start once a picture is hidden', async (t) => {
  const { box, config } = await installedCodex(t);
  await losePort(t, box);
  await until(() => routedPort(config) === undefined, 'a direct connection');
  process.kill(standbyPid(box));
  utimesSync(config, 0, 0);
  await forget(box);
  const { stderr } = await box.run(CAM, ['mcp', '--agent', 'codex']);
  assert.match(stderr, /must not connect directly/);
  assert.equal(routedPort(config), 0);
});

test('an installed Codex that has switched provider starts no thread while a picture is hidden', async (t) => {
  const { box, provider, config } = await installedCodex(t);
  const other = `[model_providers.other]\nname = 'O'\nbase_url = '${provider.url}'\nrequires_openai_auth = true\n`;
  box.file(config, `model_provider = 'other'\n${readFileSync(config, 'utf8')}${other}`);
  const hello = () => codexExec(box, provider, ['Hello'], INSTALLED);
  assert.equal((await hello()).text, 'ok');

  await forget(box);
  const before = provider.requests.length;
  assert.match((await hello()).stderr, /switched to a provider that bypasses cam/);
  assert.equal(provider.requests.length, before);
  await box.cam('install', 'codex');
  assert.equal((await hello()).text, 'ok');
});

const customProvider = (name, { url }) =>
  `[model_providers."${name}"]\nname = 'Mine'\nbase_url = '${url}'\nrequires_openai_auth = true\n`;

test('an installed Codex starts no thread on an unconnected provider of a profile or a flag while a picture is hidden', async (t) => {
  const { box, provider } = await installedCodex(t);
  const direct = await responsesProvider(box);
  box.file('../.codex/work.config.toml', `model_provider = 'w'\n${customProvider('w', direct)}`);
  box.file('../.codex/deep.config.toml', "model_reasoning_effort = 'high'\n");
  const hello = (...flags) => codexExec(box, provider, [...flags, 'Hello'], INSTALLED);
  const ways = [['-p', 'work'], ['--profile=work'], ['-c', `openai_base_url=${direct.url}`]];
  assert.equal((await hello(...ways[0])).text, 'ok');

  await forget(box);
  const before = direct.turns.length;
  for (const flags of ways) {
    assert.match((await hello(...flags)).stderr, /provider that bypasses cam/, flags.join(' '));
  }
  assert.equal(direct.turns.length, before);
  assert.equal((await hello('-p', 'deep', '-c', 'model=gpt-5.5')).text, 'ok');
  assert.equal((await codexExec(box, provider, ['-p', 'work', 'Hello'])).text, 'ok');
});

test('an installed Codex that has read the URL of a new spare provider starts no thread with it', async (t) => {
  const { box, provider, config } = await installedCodex(t);
  await forget(box);
  box.file(config, readFileSync(config, 'utf8') + customProvider('new', provider));
  const hello = () => codexExec(box, provider, ['Hello'], INSTALLED);
  const before = provider.turns.length;
  assert.match((await hello()).stderr, /connected now\. Try again/);
  assert.equal(provider.turns.length, before);
  assert.equal(readFileSync(config, 'utf8').match(/\/r\//g).length, 2);
  await until(async () => (await hello()).text === 'ok', 'the next try');
});

test('an installed Codex says which provider cannot have a route while a picture is hidden', async (t) => {
  const { box, provider, chat, config } = await installedCodex(t);
  const entry = `{ name = 'Mine', base_url = '${provider.url}' }`;
  const oneLine = `model_providers = { a = ${entry}, b = ${entry} }\n`;
  box.file(config, oneLine + readFileSync(config, 'utf8'));
  const hello = (...flags) => codexExec(box, provider, [...flags, 'Hello'], INSTALLED);
  assert.equal((await hello()).text, 'ok');

  await box.cam('forget', chat.id, 'IMG-001', '--yes');
  assert.match((await hello()).stderr, /cannot set model_providers\.b\.base_url/);
  box.env.CODEX_OSS_BASE_URL = provider.url;
  const { stderr } = await hello('-c', 'model_provider=ollama');
  assert.match(stderr, /cam uninstall codex.*uses ollama/);
});

for (const [way, options] of Object.entries({ installed: INSTALLED, '`cam run`': {} })) {
  for (const name of ['first', 'first.v2', 'first=v2']) {
    test(`a Codex thread that is resumed on its earlier provider "${name}" gets no hidden picture, ${way}`, async (t) => {
      const box = await sandbox(t);
      const [first, second] = [await responsesProvider(box), await responsesProvider(box)];
      const tables = customProvider(name, first) + customProvider('second.v2', second);
      await setUpCodex(box, first, { config: `model_provider = '${name}'\n${tables}` });
      const config = join(box.home, '.codex/config.toml');
      const switchProvider = (text) => text.replace(`= '${name}'`, "= 'second.v2'");
      const switched = switchProvider(readFileSync(config, 'utf8'));
      const install = () => options.installed && box.cam('install', 'codex');
      await install();
      const chat = await codex(box, first, options);
      const secret = png(1);
      await chat.turn('Look.', box.file('secret.png', secret));
      await chat.restart(async () => {
        box.file(config, switchProvider(readFileSync(config, 'utf8')));
        await install();
        await forget(box);
      });
      await chat.turn('Go on.');
      assert.match(first.last.text, /Go on\./);
      assert.equal(first.last.has(secret), false);

      await box.cam('uninstall', 'codex');
      assert.equal(readFileSync(config, 'utf8'), switched);
    });
  }
}

test('cam run does not start an agent with hidden pictures that it cannot follow', async (t) => {
  const { box } = await installedCodex(t, { config: 'standby = false' });
  for (const agent of ['codex', 'gemini']) standIn(box, agent, 'echo started');
  box.file('.gemini/settings.json', '{ "tools": { "sandbox": "docker" } } // mine');
  const run = (...args) => box.run(CAM, ['run', ...args]);
  const assertRefused = ({ code, stdout, stderr }, cause) => {
    assert.deepEqual([code, stdout], [1, '']);
    assert.match(stderr, /was not started.*hidden/);
    assert.match(stderr, cause);
  };
  await forget(box);
  assertRefused(await run('codex', '--oss'), /--oss/);
  const other = await run('gemini');
  assert.deepEqual([other.stdout, /sandbox/.test(other.stderr)], ['started\n', true]);

  await losePort(t, box);
  assertRefused(await run('codex'), /is taken/);
  box.file(join(box.dataDir, 'cam.db'), 'A store that cannot be read may hide anything.');
  assertRefused(await run('gemini'), /is taken/);
});

/** Installs a copy of cam. The function that it returns deletes the copy, or puts it back. */
async function installCopy(box, agent) {
  const program = join(box.home, 'cam');
  const setPresent = (isPresent) => (isPresent ? copyFileSync(CAM, program) : rmSync(program));
  setPresent(true);
  assert.equal((await box.run(program, ['install', agent])).code, 0);
  return setPresent;
}

test('an installed Claude Code sends no hidden picture once cam is deleted, and goes on when it is back', async (t) => {
  const box = await sandbox(t);
  const provider = await messagesProvider(box);
  const setPresent = await installCopy(box, 'claude');
  const chat = claude(box, provider, INSTALLED);
  await chat.turn('Look.', box.file('secret.png', png(1)));
  await forget(box);
  const before = provider.requests.length;
  setPresent(false);
  await chat.turn('In the same process.').catch(() => {});
  await chat.restart();
  await chat.turn('In a new process.').catch(() => {});
  assert.match(chat.child.stdout, /cam is gone and you have hidden images/);
  assert.equal(provider.requests.length, before);
  await claude(box, provider, INSTALLED).turn('A new conversation.');
  assert.match(provider.last.text, /A new conversation\./);

  setPresent(true);
  await chat.turn('Back again.');
  assert.match(provider.last.text, /Back again\./);
  assertSends(provider.last, []);
});

test('an installed pi sends no hidden picture once cam is deleted, and goes direct when nothing is hidden', async (t) => {
  const box = await sandbox(t);
  const provider = await chatProvider(box);
  setUpPi(box, { chat: piProvider(provider) });
  const setPresent = await installCopy(box, 'pi');
  const chat = pi(box, INSTALLED);
  await chat.turn('Look.', box.file('secret.png', png(1)));
  await forget(box);
  const before = provider.requests.length;
  await chat.restart({ meanwhile: () => setPresent(false) });
  chat.turn('Go on.').catch(() => {});
  await until(() => /cam is gone/.test(chat.child.stderr), 'the reason');
  assert.equal(provider.requests.length, before);

  await box.cam('forget', '--undo', '--all');
  await pi(box, INSTALLED).turn('Hello.');
  assert.ok(provider.requests.some(({ text }) => /Hello\./.test(text)));
});

test('an installed Codex stays offline once cam is deleted while a picture is hidden', async (t) => {
  const { box, provider, config } = await installedCodex(t);
  const setPresent = await installCopy(box, 'codex');
  await forget(box);
  setPresent(false);
  const before = provider.turns.length;
  for (let attempt = 0; attempt < 2; attempt++) {
    const { stderr } = await codexExec(box, provider, ['Hello'], INSTALLED);
    assert.match(stderr, /not on this machine.*hidden images.*uninstall\.sh' --codex/);
  }
  assert.deepEqual([provider.turns.length, routedPort(config)], [before, box.port]);
});

test('an installed Claude Code that went direct does not compact a picture forgotten since', async (t) => {
  const box = await sandbox(t);
  const provider = await messagesProvider(box);
  await box.cam('install', 'claude');
  const chat = claude(box, provider, INSTALLED);
  await chat.turn('Look.', box.file('secret.png', png(1)));
  await chat.restart(() => losePort(t, box));
  await chat.turn('Go on.');
  assertSends(provider.last, [1]);

  await forget(box);
  const before = provider.requests.length;
  chat.compact().catch(() => {});
  const isStopped = () => /images that you have hidden/.test(chat.child.stdout);
  await until(() => isStopped() || provider.requests.length > before, 'the reason');
  assert.equal(provider.requests.length, before);
});

test('an installed Claude Code whose cam fails stops only if something is hidden', async (t) => {
  const box = await sandbox(t);
  const provider = await messagesProvider(box);
  await box.cam('install', 'claude');
  const chat = claude(box, provider, INSTALLED);
  await chat.turn('Look.', box.file('secret.png', png(1)));
  const program = join(box.home, '.claude/skills/cam/claude/program.js');
  await chat.restart(() => box.file(program, readFileSync(program, 'utf8').replace(CAM, 'false')));
  await chat.turn('Go on.');
  assertSends(provider.last, [1]);

  await forget(box);
  const before = provider.requests.length;
  await chat.turn('Go on.');
  assert.equal(provider.requests.length, before);
});

test('pi does not take a forgotten picture to a provider whose requests cam cannot edit', async (t) => {
  const box = await sandbox(t, { env: { AWS_BEDROCK_FORCE_HTTP1: '1', AWS_REGION: 'us-east-1' } });
  const provider = await chatProvider(box);
  let reached = 0;
  const url = await box.listen(
    createServer((request, response) => {
      reached++;
      request.resume().on('end', () => response.writeHead(400).end('{"message":"A stand-in."}'));
    }),
  );
  setUpPi(box, {
    chat: piProvider(provider),
    bedrock: piProvider({ url }, { api: 'bedrock-converse-stream' }),
    signed: { ...piProvider({ url }), headers: { authorization: 'AWS4-HMAC-SHA256 made-up' } },
  });
  const chat = pi(box);
  await chat.turn('Look.', box.file('secret.png', png(1)));
  for (const isHidden of [false, true]) {
    if (isHidden) await forget(box);
    for (const name of ['bedrock', 'signed']) {
      reached = 0;
      await chat.switchTo(name);
      await assert.rejects(chat.turn('Go on.'));
      assert.equal(reached > 0, !isHidden, name);
    }
  }
  assert.match(chat.child.stderr, /holds an image that you have hidden/);
});

test('after a challenge Codex connects directly, but only while it has nothing hidden', async (t) => {
  const { box, provider, chat, config } = await installedCodex(t);
  standIn(box, 'codex', 'echo "$@"');
  const isRunRouted = async () => (await box.cam('run', 'codex')).includes('/r/');
  provider.otherwise = CHALLENGE;
  await assert.rejects(chat.turn('Go on.'), /403.*challenged.*connect to it directly/s);
  await until(() => routedPort(config) === undefined, 'a direct connection');
  assert.equal(await isRunRouted(), false);
  const { findings } = await box.api({ op: 'setup' });
  assert.ok(findings.some(({ code }) => code === 'challenged'));

  await forget(box);
  await until(() => routedPort(config) === box.port, 'the route');
  await assert.rejects(chat.turn('Go on.'), /hidden.*stay with cam/s);
  assert.equal(await isRunRouted(), true);

  await box.cam('forget', '--undo', chat.id);
  await box.cam('install', 'codex');
  assert.equal(await isRunRouted(), true);
});

for (const [name, start] of Object.entries({
  async 'installed Claude Code'(box) {
    const provider = await messagesProvider(box);
    await box.cam('install', 'claude');
    return { provider, chat: claude(box, provider, INSTALLED) };
  },
  async pi(box) {
    const provider = await chatProvider(box);
    setUpPi(box, { chat: piProvider(provider) });
    return { provider, chat: pi(box) };
  },
})) {
  test(`${name} connects directly after a challenge, without a restart`, async (t) => {
    const box = await sandbox(t);
    const { provider, chat } = await start(box);
    await chat.turn('Look.', box.file('first.png', png(1)));
    provider.script(CHALLENGE);
    await assert.rejects(chat.turn('Go on.'), /challenged cam's connection/);
    await chat.turn('And now?');
    assertSends(provider.last, [1]);
    assert.doesNotMatch(provider.last.text, /IMG-001/);
  });
}
