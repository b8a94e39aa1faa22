// `cam install` and `cam uninstall`, with the real agents started as their users start them.

import assert from 'node:assert/strict';
import {
  chmodSync,
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
} from 'node:fs';
import { join, resolve } from 'node:path';
import test from 'node:test';
import {
  assertDirect,
  assertManaged,
  assertSends,
  call,
  CAM,
  claude,
  claudeEnv,
  codex,
  codexExec,
  cutPower,
  engineStatus,
  fetchImages,
  messagesProvider,
  pause,
  responsesProvider,
  sandbox,
  setUpCodex,
  stranger,
  filesIn,
  until,
} from './kit/index.mjs';

const ROOT = resolve(import.meta.dirname, '..');
const INSTALLED = { installed: true };
const read = (path) => readFileSync(path, 'utf8');

/** Codex with a gateway of its own, so that it has somewhere to go without cam. */
async function codexWithGateway(t, options) {
  const box = await sandbox(t, options);
  const provider = await responsesProvider(box);
  await setUpCodex(box, provider, { config: `openai_base_url = '${provider.url}'` });
  return { box, provider, config: join(box.home, '.codex/config.toml') };
}

/** Returns the list of what it is sent, but for cam's challenges. */
async function strangerTakesThePort(t, box) {
  await cutPower(box);
  return (await stranger(t, box)).seen;
}

async function crashMidReply(box, provider, chat) {
  // A picture that was just fetched would stay in.
  await box.cam('drop', 'last', 'IMG-001');
  provider.script(['Half a', pause()], 'Healed.');
  const turn = chat.turn('Go on.');
  await until(() => provider.requests.at(-1).paused);
  process.kill((await engineStatus(box)).pid, 'SIGKILL');
  assert.equal(await turn, 'Healed.');
  assertSends(provider.last, []);
  provider.script(fetchImages(1));
  await chat.turn('Look once more.');
  assertSends(provider.last, [1]);
}

test('Codex: managed from a stopped engine, healed after kill -9, and direct after uninstall', async (t) => {
  const { box, provider, config } = await codexWithGateway(t, { env: { NO_PROXY: undefined } });
  const before = read(config);
  assert.match(await box.cam('install', 'codex'), /Codex is connected/);
  await box.cam('stop');
  const chat = await codex(box, provider, INSTALLED);
  await assertManaged(box, provider, chat);
  await crashMidReply(box, provider, chat);

  await box.cam('uninstall');
  assert.equal(read(config), before);
  assert.equal(existsSync(join(box.home, '.codex/.env')), false);
  await assertDirect(
    box,
    provider,
    await codex(box, provider, { ...INSTALLED, env: { NO_PROXY: '127.0.0.1' } }),
  );
  assert.equal(
    await chat.turn('Still there?'),
    'ok',
    'a conversation that was open keeps its engine',
  );
});

test('Claude Code: managed from a stopped engine, healed after kill -9, and direct after uninstall', async (t) => {
  const box = await sandbox(t, { env: { NO_PROXY: undefined } });
  const provider = await messagesProvider(box);
  const settings = box.file(
    '../.claude/settings.json',
    JSON.stringify({ env: { ANTHROPIC_BASE_URL: provider.url } }),
  );
  const before = read(settings);
  await box.cam('install', 'claude');
  await box.cam('stop');
  const chat = claude(box, provider, INSTALLED);
  await assertManaged(box, provider, chat);
  assert.equal(read(settings), before);

  await chat.turn('/cam');
  const panel = (await box.cam('panel', '--print')).match(/\/panel\/\w+/)[0];
  assert.ok(chat.child.stdout.includes(panel), 'the user is given the link');
  await crashMidReply(box, provider, chat);
  assert.ok(
    provider.requests.every(({ decoded }) => !decoded.includes(panel)),
    'the model is not',
  );

  await box.cam('uninstall');
  assert.equal(existsSync(join(box.home, '.claude/skills')), false);
  await assertDirect(
    box,
    provider,
    claude(box, provider, { ...INSTALLED, env: { NO_PROXY: '127.0.0.1' } }),
  );
});

test("the mod works under a host such as Claude Desktop, nested, and within the user's own rules", async (t) => {
  const box = await sandbox(t);
  const provider = await messagesProvider(box);
  await box.cam('install', 'claude');
  const env = {
    CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST: '1',
    ANTHROPIC_BASE_URL: await box.route(provider.url),
  };
  const ask = { permissions: { ask: ['mcp__plugin_cam_cam__cam_find_images'] } };
  const chat = claude(box, provider, {
    ...INSTALLED,
    env,
    args: ['--settings', JSON.stringify(ask)],
  });
  await assertManaged(box, provider, chat);
  provider.script(call('cam_find_images', { query: 'first' }));
  await chat.turn('Search.');
  assert.match(chat.notices.join(), /cam_find_images/);

  await chat.child.finish();
  await box.cam('uninstall', '--purge', '--yes');
  assert.deepEqual(
    Object.keys(filesIn(join(box.home, '.claude'))).filter((path) => /(^|\/)cam\b/.test(path)),
    [],
  );
  assert.equal(existsSync(box.dataDir), false);
});

test('a session with no request is no bypass, but one without the mod is', async (t) => {
  const box = await sandbox(t);
  const provider = await messagesProvider(box);
  await box.cam('install', 'claude');
  utimesSync(join(box.home, '.claude/skills/cam/.claude-plugin/plugin.json'), 0, 0);
  const findingsAfter = async (prompt, ...args) => {
    await box.run('claude', ['-p', prompt, ...args], { env: claudeEnv(provider) });
    return (await box.api({ op: 'setup' })).findings.map(({ code }) => code);
  };
  assert.deepEqual(await findingsAfter('Hello', '--settings', '{"disableAllHooks":true}'), [
    'bypassed',
  ]);
  assert.deepEqual(await findingsAfter('/cam'), []);
});

test('the mod leaves Claude Code direct when a stranger has the port', async (t) => {
  const box = await sandbox(t);
  const provider = await messagesProvider(box);
  await box.cam('install', 'claude');
  const seen = await strangerTakesThePort(t, box);
  const chat = claude(box, provider, INSTALLED);
  await assertDirect(box, provider, chat);
  assert.match(chat.child.stdout, /Port \d+ is taken/);
  assert.deepEqual(seen, []);
});

test('cam run on top of an installation passes through the engine once', async (t) => {
  const { box, provider } = await codexWithGateway(t);
  const messages = await messagesProvider(box);
  await box.cam('install', 'codex', 'claude');
  await assertManaged(box, provider, await codex(box, provider));
  await assertManaged(box, messages, claude(box, messages));
});

test('Codex with a ChatGPT sign-in keeps working when the data folder is deleted and the settings are broken', async (t) => {
  const box = await sandbox(t);
  const provider = await responsesProvider(box, { signIn: 'chatgpt' });
  await setUpCodex(box, provider);
  await box.cam('install', 'codex');
  await box.cam('stop');
  rmSync(box.dataDir, { recursive: true });
  box.configure('port = = 1');
  await assertManaged(box, provider, await codex(box, provider, INSTALLED));
});

test('a stranger on the port gets nothing from an installed Codex, which then goes direct', async (t) => {
  const { box, provider, config } = await codexWithGateway(t);
  await box.cam('install', 'codex');
  const seen = await strangerTakesThePort(t, box);
  assert.match(
    (await codexExec(box, provider, ['Hello'], INSTALLED)).stderr,
    /is taken.*now connects directly/,
  );
  utimesSync(config, 0, 0); // The user reads the message before trying again.
  await assertDirect(box, provider, await codex(box, provider, INSTALLED));
  assert.deepEqual(seen, []);
});

test("Codex's own commands know the plugin, and removing it or turning it off restores the direct connection", async (t) => {
  const { box, provider, config } = await codexWithGateway(t);
  await box.cam('install', 'codex');
  assert.match((await box.run('codex', ['plugin', 'list'])).stdout, /cam@cam +installed, enabled/);
  assert.equal((await box.run('codex', ['plugin', 'remove', 'cam@cam'])).code, 0);
  const isDirect = () => read(config).includes(`openai_base_url = '${provider.url}'\n`);
  await until(isDirect);

  await box.cam('install', 'codex');
  assert.equal(isDirect(), false);
  box.file(config, read(config).replace('enabled = true', 'enabled = false'));
  await until(isDirect);
});

test('from the marketplace, the launcher finds cam and the panel switches Codex on and off', async (t) => {
  const { box, provider, config } = await codexWithGateway(t);
  mkdirSync(join(box.home, '.local/bin'), { recursive: true });
  symlinkSync(CAM, join(box.home, '.local/bin/cam'));
  for (const args of [
    ['marketplace', 'add', ROOT],
    ['add', 'cam@cam'],
  ])
    assert.equal((await box.run('codex', ['plugin', ...args])).code, 0);
  const before = read(config);
  const connect = async (on) =>
    (await box.api({ op: 'connect', agent: 'codex', on })).agents.find(
      ({ name }) => name === 'codex',
    );
  assert.partialDeepStrictEqual(await connect(true), { connected: true, restart_needed: true });
  await box.cam('stop');
  await assertManaged(box, provider, await codex(box, provider, INSTALLED));
  utimesSync(config, 0, 0);
  assert.deepEqual((await box.api({ op: 'setup' })).findings, []);
  assert.partialDeepStrictEqual(await connect(false), { connected: false, restart_needed: true });
  assert.equal(read(config), before);
});

test('a plugin that the user added to Codex comes back as it was, until the panel removes it', async (t) => {
  const { box, config } = await codexWithGateway(t);
  const home = join(box.home, '.codex');
  for (const args of [
    ['marketplace', 'add', ROOT],
    ['add', 'cam@cam'],
  ])
    assert.equal((await box.run('codex', ['plugin', ...args])).code, 0);
  const before = filesIn(home);
  const script = join(ROOT, 'plugins/cam/libexec/uninstall.sh');
  const uninstallers = {
    'cam uninstall': async () => assert.match(await box.cam('uninstall'), /codex plugin remove/),
    'uninstall.sh': async () => assert.equal((await box.run('sh', [script])).code, 0),
  };
  for (const [name, uninstall] of Object.entries(uninstallers)) {
    await box.cam('install', 'codex');
    await box.cam('install', 'codex');
    assert.match((await box.run('codex', ['plugin', 'list'])).stdout, /installed, enabled/);
    for (const time of ['once', 'twice']) {
      await uninstall();
      assert.deepEqual(filesIn(home), before, `${name}, ${time}`);
    }
  }

  await box.cam('install', 'codex');
  await box.api({ op: 'remove', agent: 'codex' });
  assert.doesNotMatch(read(config), /cam@cam|# cam/);
  assert.equal(existsSync(join(home, 'plugins/cache/cam')), false);
});

test('the mod passes validation and its own tests, and works from the marketplace', async (t) => {
  const box = await sandbox(t, { env: { CAM_PROGRAM: CAM } });
  const provider = await messagesProvider(box);
  // Claude Code writes beside a mod that it loads.
  const market = join(box.home, 'market');
  for (const dir of ['.claude-plugin', 'plugins'])
    cpSync(join(ROOT, dir), join(market, dir), { recursive: true });
  const plugin = join(market, 'plugins/cam');
  for (const args of [
    ['validate', market],
    ['validate', plugin],
    ['test', plugin],
    ['marketplace', 'add', market],
    ['install', 'cam@cam'],
  ]) {
    const { code, stdout, stderr } = await box.run('claude', ['plugin', ...args]);
    assert.equal(code, 0, stdout + stderr);
  }
  await assertManaged(box, provider, claude(box, provider, INSTALLED));
});

test('a config.toml with a BOM, CRLF and comments, behind a link in CODEX_HOME, comes back byte for byte', async (t) => {
  const box = await sandbox(t);
  const home = (box.env.CODEX_HOME = join(box.home, '我的 codex'));
  const target = box.file(
    '../dotfiles/codex.toml',
    '\ufeff# mine\r\nmodel = "x" # why\r\n\r\n[tui]\r\nanimations = false',
  );
  chmodSync(target, 0o640);
  box.file(join(home, '.env'), 'HTTPS_PROXY=http://127.0.0.1:9\r\nNO_PROXY=intranet');
  symlinkSync(target, join(home, 'config.toml'));
  const before = filesIn(home);

  const plan = await box.cam('install', 'codex', '--dry-run');
  assert.match(plan, /\+ openai_base_url = "http:\/\/127\.0\.0\.1:\d+\/r\/…\/codex/);
  assert.deepEqual([filesIn(home), existsSync(box.dataDir)], [before, false]);

  await box.cam('install', 'codex');
  const installed = filesIn(home);
  assert.equal(installed['config.toml.cam-backup'], before['config.toml']);
  assert.match(installed['.env'], /NO_PROXY="intranet,127\.0\.0\.1"/);
  assert.ok(lstatSync(join(home, 'config.toml')).isSymbolicLink());
  assert.equal(statSync(target).mode & 0o777, 0o640);
  await box.cam('install', 'codex');
  await box.cam('uninstall', '--dry-run', '--purge');
  assert.deepEqual(filesIn(home), installed);

  const edit = (text) => text.replace('"x"', '"later"');
  box.file(target, edit(read(target)));
  await box.cam('uninstall', '--purge', '--yes');
  assert.deepEqual(filesIn(home), { ...before, 'config.toml': edit(before['config.toml']) });
  assert.deepEqual([existsSync(box.dataDir), (await engineStatus(box)).running], [false, false]);
});

test('install explains and changes nothing where it must not', async (t) => {
  const box = await sandbox(t);
  for (const [agent, file, text, mode, reason] of [
    [
      'codex',
      '.codex/config.toml',
      'key = "secret"\nmodel = "secret',
      0o600,
      /config\.toml: Line 2/,
    ],
    [
      'codex',
      '.codex/config.toml',
      'openai_base_url = "http://localhost:17891/backend-api/codex"',
      0o600,
      /TypeScript tool/,
    ],
    ['codex', '.codex/config.toml', 'model_provider = "ollama"', 0o600, /ollama/],
    ['codex', '.codex/config.toml', 'model = "x"', 0o400, /read-only/],
    [
      'claude',
      '.claude/settings.json',
      '{"enabledPlugins":{"codex-attachment-manager@x":true}}',
      0o600,
      /TypeScript tool/,
    ],
    ['claude', '.claude/settings.json', '{"disableAllHooks":true}', 0o600, /cam run claude/],
    ['claude', '.claude/skills/cam/SKILL.md', 'Mine.', 0o600, /contains something else/],
  ]) {
    const dir = join(box.home, `.${agent}`);
    chmodSync(box.file(join(box.home, file), text), mode);
    const before = filesIn(dir);
    const { code, stderr } = await box.run(CAM, ['install', agent]);
    assert.equal(code, 1, text);
    assert.match(stderr, reason);
    assert.doesNotMatch(stderr, /secret/);
    assert.deepEqual(filesIn(dir), before);
    rmSync(dir, { recursive: true });
  }
});

test("purge names Codex's background server when that is what holds the engine", async (t) => {
  const { box } = await codexWithGateway(t);
  await box.cam('install', 'codex');
  const purge = async () => (await box.run(CAM, ['uninstall', '--purge', '--yes'])).stderr;
  await box.spawn(CAM, ['mcp', '--agent', 'codex']).request('ping');
  assert.match(await purge(), /An open agent still uses/);
  box.spawn('codex', ['app-server', '--listen', 'unix://']);
  await until(async () => /codex app-server daemon stop/.test(await purge()));
});
