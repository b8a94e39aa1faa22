// The standby, which looks after an installed Codex while no engine runs. The login item is run as a Linux desktop runs it.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, utimesSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import test from 'node:test';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import {
  assertDirect,
  assertManaged,
  CAM,
  codex,
  codexExec,
  cutPower,
  engineStatus,
  filesIn,
  responsesProvider,
  sandbox,
  setUpCodex,
  standbyPid,
  stranger,
  until,
} from './kit/index.mjs';
import { ACCOUNT, CHATGPT_TOKEN } from './kit/responses.mjs';

const INSTALLED = { installed: true };
const read = (path) => readFileSync(path, 'utf8');
const isRouted = (config) => /127\.0\.0\.1:\d+\/r\//.test(read(config));
const hasStandby = async (box) => (await box.json('status')).standby;
const findings = async (box) =>
  JSON.parse((await box.run(CAM, ['doctor', '--offline', '--json'])).stdout).findings.map(
    ({ code }) => code,
  );

/** With a ChatGPT sign-in, which asks for the models before it starts a plugin, and somewhere to go without cam. */
async function installed(t, { signIn = 'chatgpt', ...options } = {}) {
  const box = await sandbox(t, options);
  const provider = await responsesProvider(box, { signIn });
  await setUpCodex(box, provider, { config: `openai_base_url = '${provider.url}'` });
  const config = join(box.home, '.codex/config.toml');
  const before = read(config);
  await box.cam('install', 'codex');
  return { box, provider, config, before };
}

/** Without the variables of the user's shell. */
async function logIn(box) {
  const dir = join(box.home, '.config/autostart');
  const env = Object.fromEntries(
    Object.keys(box.env)
      .filter((name) => /^(CAM|CODEX)_|_PROXY$/.test(name))
      .map((name) => [name, undefined]),
  );
  const { code, stderr } = await box.run('gio', ['launch', join(dir, readdirSync(dir)[0])], {
    env,
  });
  assert.deepEqual([code, stderr], [0, '']);
}

async function logOut(box) {
  const { pid } = await engineStatus(box);
  process.kill(standbyPid(box), 'SIGTERM');
  process.kill(pid, 'SIGTERM');
}

/** Read from the system, as connecting would start the engine. */
const isListening = (box) =>
  read('/proc/net/tcp').includes(`:${box.port.toString(16).toUpperCase()} 00000000:0000 0A`);

test('after a reboot, the request that Codex makes before any plugin is served, and no stranger can have the port', async (t) => {
  const { box, provider } = await installed(t);
  await cutPower(box);
  assert.deepEqual([await hasStandby(box), isListening(box)], [false, false]);
  await logIn(box);
  await until(() => isListening(box));
  assert.partialDeepStrictEqual(await box.json('status'), {
    standby: true,
    engine: { running: false, problem: null },
  });
  await assert.rejects(stranger(t, box), { code: 'EADDRINUSE' });

  const { stderr, text, notices } = await codexExec(box, provider, ['Hello'], INSTALLED);
  assert.deepEqual([text, notices], ['ok', []]);
  assert.doesNotMatch(stderr, /failed to refresh/);
  await assertManaged(box, provider, await codex(box, provider, INSTALLED));
});

/** Takes the port at the first chance. The function that it returns says whether there was one. */
function squat(t, box) {
  const done = new AbortController();
  const squatter = (async () => {
    for (; !done.signal.aborted; await setImmediate()) {
      const server = createServer();
      if (await once(server.listen(box.port, '127.0.0.1'), 'listening').catch(() => false)) {
        server.close();
        return true;
      }
    }
    return false;
  })();
  t.after(() => done.abort());
  return () => {
    done.abort();
    return squatter;
  };
}

for (const [system, env] of Object.entries({
  'on Linux': {},
  'without reservations, as on macOS': { CAM_TEST_NO_RESERVATION: '1' },
})) {
  test(`the port is never free between a crash, an idle exit, a stop and the next engine, ${system}`, async (t) => {
    const { box, provider } = await installed(t, { env });
    // The standby takes hold of the port within its first round.
    await sleep(1000);
    const wasFree = squat(t, box);
    box.configure('idle_minutes = 0.01');
    process.kill((await engineStatus(box)).pid, 'SIGKILL');
    assert.equal((await codexExec(box, provider, ['Hello'], INSTALLED)).text, 'ok');
    await until(() => /draining.*Idle/.test(read(join(box.dataDir, 'engine.log'))));
    await until(async () => !(await engineStatus(box)).running && isListening(box));

    box.configure('idle_minutes = 10');
    for (let round = 0; round < 5; round++) {
      await box.route(provider.url);
      assert.match(await box.cam('stop'), /engine has stopped/i);
    }
    const open = box.spawn(CAM, ['mcp', '--agent', 'codex']);
    await open.request('ping');
    for (const end of [(pid) => process.kill(pid, 'SIGKILL'), () => box.cam('stop')]) {
      const { pid } = await engineStatus(box);
      await end(pid);
      await until(async () => {
        const engine = await engineStatus(box);
        return engine.in_use && engine.pid !== pid;
      }, 'the open agent to get another engine');
    }
    await open.finish();
    assert.equal(await wasFree(), false);
    assert.equal(existsSync(join(box.dataDir, 'standby.sock')), 'CAM_TEST_NO_RESERVATION' in env);

    await box.cam('uninstall', '--purge', '--yes');
    assert.deepEqual([isListening(box), existsSync(box.dataDir)], [false, false]);
  });
}

test('without reservations, the port stays open also where the data folder is too deep for a socket', async (t) => {
  const box = await sandbox(t, { env: { CAM_TEST_NO_RESERVATION: '1' } });
  box.env.CAM_DATA_DIR = join(box.home, 'deep'.repeat(40));
  const provider = await responsesProvider(box);
  await setUpCodex(box, provider);
  await box.cam('install', 'codex');
  await until(() => existsSync(join(box.env.CAM_DATA_DIR, 'standby.sock')));
  const wasFree = squat(t, box);
  for (let round = 0; round < 3; round++) {
    await box.cam('stop');
    await box.route(provider.url);
  }
  assert.equal(await wasFree(), false);
  await box.cam('uninstall', '--purge', '--yes');
  assert.deepEqual([isListening(box), existsSync(box.env.CAM_DATA_DIR)], [false, false]);
});

test('after `cam stop` the port is closed, no stranger can have it, and Codex still starts the engine', async (t) => {
  const { box } = await installed(t);
  for (const stopped of ['an engine', 'only the standby']) {
    await box.cam('stop');
    assert.equal(isListening(box), false, stopped);
    await assert.rejects(stranger(t, box), { code: 'EADDRINUSE' }, stopped);
    await box.run(CAM, ['mcp', '--agent', 'codex']);
    process.kill((await engineStatus(box)).pid, 'SIGKILL');
    await until(async () => !(await engineStatus(box)).running && isListening(box));
  }
});

for (const [name, end] of Object.entries({
  '`cam stop --all`': (box) => box.cam('stop', '--all'),
  'a logout': logOut,
})) {
  test(`after ${name} a stranger on the port gets no token, and the next login connects Codex again`, async (t) => {
    const { box, provider, config } = await installed(t, { env: { XDG_CURRENT_DESKTOP: 'XFCE' } });
    const connected = read(config);
    await end(box);
    const { seen, server } = await until(() => stranger(t, box).catch(() => false), 'the port');
    assert.equal(isRouted(config), false, 'the route went before the port was free');
    utimesSync(config, 0, 0); // Codex is opened some time later.
    assert.equal((await codexExec(box, provider, ['Hello'], INSTALLED)).text, 'ok');
    assert.deepEqual(seen, []);

    server.close();
    await logIn(box);
    await until(() => read(config) === connected);
    assert.equal(isListening(box), true, 'the port was held before the route came back');
    await assertManaged(box, provider, await codex(box, provider, INSTALLED));
  });
}

test('where no login item runs, a stranger gets no token after a restart, and Codex reconnects by itself', async (t) => {
  const { box, provider, config } = await installed(t);
  await logOut(box);
  const { seen, server } = await until(() => stranger(t, box).catch(() => false), 'the port');
  utimesSync(config, 0, 0); // Codex is opened some time later.
  assert.equal((await codexExec(box, provider, ['Hello'], INSTALLED)).text, 'ok');
  assert.deepEqual(seen, []);

  server.close();
  assert.equal((await codexExec(box, provider, ['Hello'], INSTALLED)).text, 'ok');
  await until(() => isRouted(config));
  await assertManaged(box, provider, await codex(box, provider, INSTALLED));
});

test('where no login item runs, the first conversation with an API key after a restart goes through cam', async (t) => {
  const { box, provider } = await installed(t, { signIn: 'apikey' });
  await logOut(box);
  await until(async () => !(await hasStandby(box)) && !isListening(box));
  await assertManaged(box, provider, await codex(box, provider, INSTALLED));
});

test('a start of Codex brings back the standby and the route, and `cam stop --all` leaves them while it is open', async (t) => {
  const { box, config } = await installed(t, { config: 'port = 0', env: { CAM_PORT: undefined } });
  await box.cam('stop', '--all');
  assert.equal(isRouted(config), false);
  await box.spawn(CAM, ['mcp', '--agent', 'codex']).request('ping');
  await until(() => isRouted(config));
  assert.match(await box.cam('stop', '--all'), /Close Codex/);
  assert.deepEqual([await hasStandby(box), isRouted(config)], [true, true]);
});

test('the engine replaces a standby that was killed', async (t) => {
  const { box, config } = await installed(t);
  const killed = standbyPid(box);
  process.kill(killed, 'SIGKILL');
  await until(async () => (await hasStandby(box)) && standbyPid(box) !== killed);
  process.kill((await engineStatus(box)).pid, 'SIGKILL');
  await until(async () => !(await engineStatus(box)).running && isListening(box));
  assert.ok(isRouted(config));
});

test('the request that wakes the standby is answered, without a second try', async (t) => {
  const { box, config } = await installed(t);
  process.kill((await engineStatus(box)).pid, 'SIGKILL');
  await until(async () => !(await engineStatus(box)).running && isListening(box));
  const [route] = read(config).match(/http:\/\/127[^"]*\/r\/[^"]*/);
  const headers = { authorization: `Bearer ${CHATGPT_TOKEN}`, 'chatgpt-account-id': ACCOUNT };
  assert.equal((await fetch(`${route}/models`, { headers })).status, 200);
  await box.cam('stop');
  assert.equal(isListening(box), false, 'the engine could close the socket that it inherited');
});

test('with the engine stopped, removing the plugin restores the direct connection and leaves no login item', async (t) => {
  const { box, provider, config } = await installed(t);
  assert.match(await box.cam('stop'), /stop --all/);
  assert.equal(isListening(box), false);
  assert.equal((await box.run('codex', ['plugin', 'remove', 'cam@cam'])).code, 0);
  assert.equal(
    (await codexExec(box, provider, ['At once'], INSTALLED)).text,
    'ok',
    'a Codex that still read the route is served',
  );
  await until(() => !isRouted(config) && !existsSync(join(box.home, '.config')));
  assert.equal(existsSync(join(box.home, '.codex/cam-standby')), false);
  await box.cam('stop');
  assert.equal(isListening(box), false);
  await assertDirect(box, provider, await codex(box, provider, INSTALLED));
});

test('a plugin that was turned off while nothing of cam ran is noticed at login', async (t) => {
  const { box, config } = await installed(t);
  await cutPower(box);
  box.file(config, read(config).replace('enabled = true', 'enabled = false'));
  await logIn(box);
  await until(() => !isRouted(config));
});

test('a stranger that had the port before login gets nothing, and Codex is connected again when it leaves', async (t) => {
  const { box, provider, config, before } = await installed(t);
  const connected = filesIn(join(box.home, '.codex'));
  await box.run(CAM, ['mcp', '--agent', 'codex'], {
    env: { HTTP_PROXY: undefined, HTTPS_PROXY: undefined, ALL_PROXY: undefined },
  });
  await cutPower(box);
  const { seen, server } = await stranger(t, box);
  await logIn(box);
  await until(() => !isRouted(config));
  assert.partialDeepStrictEqual(await findings(box), ['engine', 'codex-paused']);
  utimesSync(config, 0, 0); // Codex is opened some time later.
  const direct = await codex(box, provider, INSTALLED);
  await assertDirect(box, provider, direct);
  await direct.server.stop();
  assert.deepEqual(seen, []);

  server.close();
  await until(() => read(config) === connected['config.toml']);
  assert.equal(
    read(join(box.home, '.codex/.env')),
    connected['.env'],
    'also by a standby that knows of no proxy',
  );
  await assertManaged(box, provider, await codex(box, provider, INSTALLED));
  await box.cam('uninstall');
  assert.equal(read(config), before);
});

test('the first request after login takes the proxy that Codex last had, whose password is not stored', async (t) => {
  const box = await sandbox(t);
  const asked = [];
  const proxy = await box.listen(
    createServer(({ url, headers }, response) =>
      response.end(String(asked.push([url, headers['proxy-authorization']]))),
    ),
  );
  const config = box.file(
    '../.codex/config.toml',
    'openai_base_url = "http://gateway.invalid/v1"\n',
  );
  await box.cam('install', 'codex');
  await box.cam('stop');
  const plugin = { env: { HTTP_PROXY: proxy.replace('//', '//me:hunter2@') } };
  await box.run(CAM, ['mcp', '--agent', 'codex'], plugin);
  await cutPower(box);
  assert.deepEqual(
    Object.entries(filesIn(box.home)).filter(([, text]) => text?.includes('hunter2')),
    [],
  );

  await logIn(box);
  const models = () =>
    fetch(`${read(config).match(/"(http:\/\/127[^"]*)"/)[1]}/models`).catch(() => {});
  const url = 'http://gateway.invalid/v1/models';
  await until(models);
  assert.deepEqual(asked.splice(0), [[url, undefined]]);
  await box.cam('panel', '--print');
  await until(
    async () => (await models()) && asked.splice(0).length,
    'an engine that another program started to take that proxy too',
  );
  const open = box.spawn(CAM, ['mcp', '--agent', 'codex'], plugin);
  await open.request('ping');
  await models();
  const withPassword = [[url, `Basic ${btoa('me:hunter2')}`]];
  assert.deepEqual(asked.splice(0), withPassword);

  await open.finish();
  process.kill((await engineStatus(box)).pid, 'SIGKILL');
  await until(async () => !(await engineStatus(box)).running && isListening(box));
  await until(models);
  assert.deepEqual(asked, withPassword, 'later starts of Codex have the password too');
  assert.ok(Object.values(filesIn(box.home)).every((text) => !text?.includes('hunter2')));
});

test('the route is served after the program has moved, the data folder is deleted or the port is changed', async (t) => {
  const { box, config } = await installed(t);
  const [route] = read(config).match(/http:\/\/127[^"]*\/r\/[^"]*/);
  const isServed = () =>
    fetch(`${route}/models`, {
      headers: { authorization: `Bearer ${CHATGPT_TOKEN}`, 'chatgpt-account-id': ACCOUNT },
    }).then(
      ({ ok }) => ok,
      () => false,
    );
  const crash = async () => {
    process.kill((await engineStatus(box)).pid, 'SIGKILL');
    await until(async () => !(await engineStatus(box)).running && isListening(box));
  };
  const moved = join(box.home, 'cam');
  cpSync(CAM, moved);
  await box.run(moved, ['install', 'codex']);
  rmSync(moved);
  await box.cam('install', 'codex');
  await crash();
  await until(isServed);

  await crash();
  rmSync(box.dataDir, { recursive: true });
  await until(() => existsSync(join(box.dataDir, 'standby.lock')));
  assert.partialDeepStrictEqual(await engineStatus(box), { running: false, problem: null });
  await until(isServed);

  await crash();
  await box.run(CAM, ['panel', '--print'], { env: { CAM_PORT: String((await sandbox(t)).port) } });
  await until(isServed);
  assert.notEqual((await engineStatus(box)).port, box.port);
});

test('the login item carries odd paths whole, and uninstall leaves neither it nor a process', async (t) => {
  const box = await sandbox(t);
  const odd = join(box.home, '我的 "o\'brien" 100%u $HOME `id` a\\b');
  box.env.CODEX_HOME = join(odd, 'codex');
  box.file(join(odd, 'codex/config.toml'), '');
  cpSync(CAM, join(odd, 'cam'));
  const before = Object.keys(filesIn(odd));
  assert.match(
    (await box.run(join(odd, 'cam'), ['install', 'codex', '--dry-run'])).stdout,
    /autostart\/cam-standby-\w+\.desktop/,
  );
  assert.match((await box.run(join(odd, 'cam'), ['install', 'codex'])).stdout, /login item/);
  await box.cam('stop', '--all');
  assert.ok((await findings(box)).includes('codex-no-standby'));
  await box.cam('stop');
  await logIn(box);
  await until(() => isListening(box));

  await box.cam('uninstall', '--purge', '--yes');
  assert.deepEqual([isListening(box), Object.keys(filesIn(odd))], [false, before]);
  assert.deepEqual(
    readdirSync(box.home).filter((name) => /^\.config|^cam/.test(name)),
    [],
  );
});

test('an install whose standby cannot start fails, and leaves no route', async (t) => {
  const { box, config } = await installed(t);
  await box.cam('stop', '--all');
  // A folder is in the way of the standby's pid file.
  box.file('../.codex/cam-standby/pid/blocker', '');
  const { code, stderr } = await box.run(CAM, ['install', 'codex']);
  assert.deepEqual([code, isRouted(config)], [1, false]);
  assert.match(stderr, /standby did not start/);
});

test('Codex is connected without a login item where none can be written, and without a standby if the settings say so', async (t) => {
  const box = await sandbox(t);
  const blocker = box.file('../.config', '');
  await box.cam('install', 'codex');
  assert.partialDeepStrictEqual(await findings(box), ['codex-no-login-item', 'connected']);
  rmSync(blocker);
  await box.cam('install', 'codex');
  assert.deepEqual([await hasStandby(box), existsSync(blocker)], [true, true]);

  box.configure('standby = false');
  assert.doesNotMatch(await box.cam('install', 'codex'), /login item/);
  await box.run(CAM, ['mcp', '--agent', 'codex']);
  assert.deepEqual([await hasStandby(box), existsSync(blocker)], [false, false]);
  assert.deepEqual(
    (await findings(box)).filter((code) => code.startsWith('codex')),
    [],
  );
});
