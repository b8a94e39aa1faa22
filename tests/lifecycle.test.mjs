// The engine's process: who may reach it, and how it starts, heals, is replaced and exits. Also `cam doctor`.

import assert from 'node:assert/strict';
import { chmodSync, readFileSync, rmSync, statSync, utimesSync } from 'node:fs';
import { Agent, createServer, get } from 'node:http';
import { delimiter, join } from 'node:path';
import test from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { CAM, converse, engineStatus, pause, png, sandbox, until } from './kit/index.mjs';

const OLDER = { env: { CAM_TEST_VERSION: '0.0.1' } };

/** An upstream that answers with the path that it was asked for. */
const echo = (box) => box.listen(createServer((request, response) => response.end(request.url)));
const text = async (url) => (await fetch(url)).text();
const status = (url, headers) =>
  new Promise((resolve) =>
    get(url, { headers }, (response) => resolve(response.resume().statusCode)),
  );

/** What an open agent is to the engine. */
async function openAgent(box, options) {
  const mcp = box.spawn(CAM, ['mcp'], options);
  await mcp.request('ping');
  return mcp;
}

async function doctor(box, ...args) {
  const { code, stdout } = await box.run(CAM, ['doctor', '--json', ...args], {
    env: { PATH: box.project },
  });
  const { findings } = JSON.parse(stdout);
  assert.ok(
    findings.every(({ level, remedy }) => level === 'ok' || remedy),
    'each finding has a remedy',
  );
  return { code, findings, codes: findings.map((finding) => finding.code) };
}

test('many callers start one engine, whose routes outlive it, in a folder for its owner alone', async (t) => {
  const box = await sandbox(t, { env: { CAM_PORT: '0' } });
  box.configure('');
  chmodSync(box.dataDir, 0o755);
  const upstream = `${await echo(box)}/v1`;
  const routes = await Promise.all(Array.from({ length: 8 }, () => box.route(upstream)));
  assert.equal(new Set(routes).size, 1);
  assert.equal(readFileSync(join(box.dataDir, 'engine.log'), 'utf8').match(/listening/g).length, 1);
  assert.equal(statSync(box.dataDir).mode & 0o077, 0);
  assert.match((await box.run(CAM, ['serve'])).stderr, /already running/);
  await box.cam('stop');
  assert.equal((await engineStatus(box)).running, false);
  assert.equal(await box.route(routes[0]), routes[0]);
  assert.equal(await text(`${routes[0]}/models?a=1`), '/v1/models?a=1');
});

test('web pages, and callers without the right secret, are refused', async (t) => {
  const box = await sandbox(t);
  const route = await box.route(await echo(box));
  const { origin, pathname } = new URL(route);
  const signature = pathname.split('/')[2];
  assert.equal(await status(route), 200);
  for (const headers of [
    { origin: 'null' },
    { origin: 'http://127.0.0.1:1' },
    { host: `example.com:${box.port}` },
  ]) {
    assert.equal(await status(route, headers), 403, JSON.stringify(headers));
  }
  assert.equal(
    await status(route.replace(/\d+$/, new URL(await echo(box)).port)),
    404,
    'a route leads to one upstream',
  );
  for (const path of ['/', '/mcp', '/control/stop', `/panel/${signature}/`, `/open/${signature}`]) {
    assert.equal(await status(origin + path, { authorization: `Bearer ${signature}` }), 403, path);
  }
  assert.match((await box.run(CAM, ['route', origin])).stderr, /own address/);
});

test("the address on the browser's command line leads to the panel once", async (t) => {
  const box = await sandbox(t);
  const opened = box.file('opened', '');
  for (const opener of ['xdg-open', 'open'])
    chmodSync(box.file(opener, `#!/bin/sh\necho "$@" > ${opened}\n`), 0o755);
  const { stdout } = await box.run(CAM, ['panel'], {
    env: { PATH: box.project + delimiter + box.env.PATH },
  });
  const ticket = (await until(() => readFileSync(opened, 'utf8').match(/http\S+/)))[0];
  assert.equal((await fetch(ticket)).url, stdout.trim());
  assert.equal(await status(ticket), 403);
});

test('an open agent brings the engine back after kill -9, even with the data folder deleted', async (t) => {
  const box = await sandbox(t);
  const route = await box.route(await echo(box));
  await openAgent(box);
  const { pid } = await engineStatus(box);
  rmSync(box.dataDir, { recursive: true });
  process.kill(pid, 'SIGKILL');
  assert.equal(await until(() => text(`${route}/back`).catch(() => '')), '/back');
  assert.notEqual((await engineStatus(box)).pid, pid);
});

test('the engine outlives the process group that started it, and exits when idle but not under an open agent', async (t) => {
  const box = await sandbox(t, { config: 'idle_minutes = 0.01' });
  const agent = await openAgent(box);
  const { pid } = await engineStatus(box);
  await sleep(900);
  assert.equal((await engineStatus(box)).pid, pid);
  agent.kill();
  await until(() => /draining.*Idle/.test(readFileSync(join(box.dataDir, 'engine.log'), 'utf8')));
  await until(async () => !(await engineStatus(box)).running);
});

for (const agent of ['Codex', 'Claude Code']) {
  test(`${agent}: an upgrade during a streaming reply loses nothing`, async (t) => {
    const { box, provider, chat, upload } = await converse(t, agent, OLDER);
    const { promise, resolve } = Promise.withResolvers();
    provider.script([pause(promise), 'The whole reply.']);
    const turn = chat.turn('Look at this.', upload(1));
    await until(() => provider.requests.at(-1)?.paused);
    const old = await engineStatus(box);
    await box.run(CAM, ['route', provider.url], { env: { CAM_TEST_VERSION: undefined } });
    const current = await engineStatus(box);
    assert.notEqual(current.version, old.version);

    resolve();
    assert.equal(await turn, 'The whole reply.');
    await chat.turn('Go on.');
    assert.deepEqual(
      [provider.turns.length, provider.last.placeholders, chat.notices],
      [2, ['IMG-001'], []],
    );
    assert.equal(provider.last.has(png(1)), false);
    await box.route(provider.url);
    assert.equal(
      (await engineStatus(box)).pid,
      current.pid,
      'an older version never replaces a newer one',
    );
  });
}

test('no request fails while engines replace each other under load', async (t) => {
  const box = await sandbox(t, OLDER);
  const route = await box.route(await echo(box));
  const outcomes = new Set();
  const done = new AbortController();
  async function load(keepAlive) {
    const agent = new Agent({ keepAlive });
    while (!done.signal.aborted) {
      const outcome = new Promise((resolve) => {
        const read = (response) => response.resume().on('end', () => resolve(response.statusCode));
        get(route, { agent }, read).on('error', ({ code }) => resolve(code));
      });
      outcomes.add(await outcome);
    }
    agent.destroy();
  }
  const clients = Promise.all([true, true, false, false].map(load));
  for (const version of ['0.0.2', '0.0.3', '0.0.4', '0.0.5'])
    await box.run(CAM, ['route', route], { env: { CAM_TEST_VERSION: version } });
  done.abort();
  await clients;
  assert.deepEqual([[...outcomes], (await engineStatus(box)).version], [[200], '0.0.5']);
});

test('a stranger on the port is reported, and nothing is pointed at it', async (t) => {
  const box = await sandbox(t);
  const other = await sandbox(t);
  await other.route(await echo(other));
  for (const port of [new URL(await echo(box)).port, other.port]) {
    box.env.CAM_PORT = String(port);
    for (const args of [['route', 'http://127.0.0.1:9'], ['install', 'codex'], ['stop']]) {
      const { code, stdout, stderr } = await box.run(CAM, args);
      assert.deepEqual([code, stdout], [1, '']);
      assert.match(stderr, new RegExp(`Port ${port} is taken`));
    }
    assert.match((await engineStatus(box)).problem, /is taken/);
    assert.partialDeepStrictEqual(await doctor(box), { code: 1, codes: ['engine'] });
  }
  assert.equal((await engineStatus(other)).running, true);
});

test('broken settings keep the last port, and doctor names the line', async (t) => {
  const box = await sandbox(t, { env: { CAM_PORT: undefined } });
  box.configure(`port = ${box.port}`);
  const route = await box.route(await echo(box));
  await box.cam('stop');
  box.configure(`port = ${box.port}\nwebsokcet = true`);
  const { code, findings } = await doctor(box);
  assert.equal(code, 1);
  assert.match(findings.find((finding) => finding.code === 'config').message, /2.*websocket/);
  assert.equal(await text(`${route}/still`), '/still');
});

test("doctor shows the engine's way to the provider, and a certificate file that it ignores", async (t) => {
  const box = await sandbox(t);
  const upstream = await box.listen(createServer((_, response) => response.writeHead(401).end()));
  box.file('../.codex/config.toml', `openai_base_url = "${upstream}"\n`);
  await box.run(CAM, ['route', upstream], {
    env: { NODE_EXTRA_CA_CERTS: box.file('bad.pem', '<html>') },
  });
  const messages = Object.fromEntries(
    (await doctor(box)).findings.map(({ code, message }) => [code, message]),
  );
  assert.match(messages.reachable, /\(loopback: direct\)/);
  assert.match(messages['ca-ignored'], /NODE_EXTRA_CA_CERTS.*bad\.pem/);
});

test('doctor tries the real path, notices a bypass, and has a report fit to share', async (t) => {
  const box = await sandbox(t);
  const server = createServer((_, response) => response.writeHead(401).end());
  const upstream = await box.listen(server);
  const config = box.file('../.codex/config.toml', `openai_base_url = "${upstream}/private"\n`);
  await box.cam('install', 'codex');
  assert.partialDeepStrictEqual(await doctor(box), {
    code: 0,
    codes: ['engine-works', 'reachable', 'connected'],
  });

  const anHourAgo = new Date(Date.now() - 3_600_000);
  utimesSync(config, anHourAgo, anHourAgo);
  box.file('../.codex/sessions/2027/01/01/rollout.jsonl', '');
  server.close().closeAllConnections();
  assert.partialDeepStrictEqual(await doctor(box), { code: 1, codes: ['bypassed', 'unreachable'] });
  assert.ok(
    (await box.api({ op: 'setup' })).findings.some(({ code }) => code === 'bypassed'),
    'the panel shows the same',
  );

  const { stdout } = await box.run(CAM, ['doctor', '--report'], { env: { PATH: box.project } });
  assert.match(stdout, /unreachable/);
  assert.doesNotMatch(stdout, /private|127\.0\.0\.1|cam-test|[0-9a-f]{32}/);

  await box.cam('forget', '--all', '--yes');
  assert.equal(
    (await doctor(box, '--offline')).codes.includes('bypassed'),
    false,
    'forgetting is not mistaken for a bypass',
  );
});

test('completions are printed for each shell', async (t) => {
  const box = await sandbox(t);
  for (const shell of ['bash', 'zsh', 'fish', 'powershell'])
    assert.match(await box.cam('completions', shell), /uninstall/);
});
