// A scratch machine for one test: its own home, environment, data folder, engine port and processes.
// Nothing in it sees the real home, and every address beyond loopback leads to a proxy that refuses.

import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { Child } from './child.mjs';

const ROOT = resolve(import.meta.dirname, '../..');
export const CAM = resolve(process.env.CAM_BIN ?? join(ROOT, 'target/debug/cam'));

/**
 * `t` is a test context, or anything else with `after(callback)`.
 * `config` is the text of cam's config.toml, and `env` adds to the environment.
 */
export async function sandbox(t, { config, env } = {}) {
  const box = new Sandbox();
  t.after(() => box.close());
  await box.open(env);
  if (config) box.configure(config);
  return box;
}

class Sandbox {
  /** What was refused for leading beyond loopback. */
  escapes = [];
  #children = [];
  #servers = [];
  #sockets = new Set();
  #checks = [];
  #mcp;

  async open(env) {
    this.home = realpathSync(mkdtempSync(join(tmpdir(), 'cam-test-')));
    this.project = join(this.home, 'project');
    this.dataDir = join(this.home, 'cam-data');
    this.port = await freePort();
    const temp = join(this.home, 'tmp');
    for (const dir of [this.project, temp]) mkdirSync(dir, { mode: 0o700 });
    const wall = await this.#startWall();
    const proxies = {
      HTTP_PROXY: wall,
      HTTPS_PROXY: wall,
      ALL_PROXY: wall,
      NO_PROXY: '127.0.0.1,localhost,::1',
    };
    this.env = {
      HOME: this.home,
      PATH: [
        join(ROOT, 'tests/agents/node_modules/.bin'),
        dirname(process.execPath),
        '/usr/bin',
        '/bin',
      ].join(delimiter),
      LANG: 'C.UTF-8',
      TERM: 'dumb',
      TMPDIR: temp,
      XDG_RUNTIME_DIR: temp,
      // The agents that run on Node.js would otherwise compile their code anew in each sandbox.
      NODE_COMPILE_CACHE: join(ROOT, 'target/node-compile-cache'),
      CLAUDE_CODE_TMPDIR: temp,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      CAM_DATA_DIR: this.dataDir,
      CAM_PORT: String(this.port),
      CAM_CODEX_API_URL: wall,
      CAM_CODEX_CHATGPT_URL: wall,
      ANTHROPIC_BASE_URL: wall,
      ...proxies,
      ...env,
    };
  }

  /** Writes a file (a relative path is in the project folder) and returns its path. */
  file(name, content) {
    const path = resolve(this.project, name);
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileSync(path, content);
    return path;
  }

  /** Writes cam's config.toml, for the next engine that starts. */
  configure(toml) {
    this.file(join(this.dataDir, 'config.toml'), toml);
  }

  /** Starts a process that ends with the sandbox at the latest. An `env` entry that is undefined is removed. */
  spawn(command, args = [], { env, cwd = this.project } = {}) {
    const child = new Child(command, args, { cwd, env: { ...this.env, ...env } });
    this.#children.push(child);
    return child;
  }

  /** Runs a command to its end: `{ code, signal, stdout, stderr }`. */
  run(command, args, { input, ...options } = {}) {
    return this.spawn(command, args, options).finish(input);
  }

  /** Starts an agent through `cam run`, or by itself if it is `installed` or goes `direct`. */
  spawnAgent(agent, args, { direct, installed, ...options } = {}) {
    return direct || installed
      ? this.spawn(agent, args, options)
      : this.spawn(CAM, ['run', agent, ...args], options);
  }

  /** Runs cam, which must succeed, and returns what it printed. */
  async cam(...args) {
    const { code, stdout, stderr } = await this.run(CAM, args);
    if (code !== 0) throw new Error(`cam ${args.join(' ')} exited with ${code}: ${stderr}`);
    return stdout;
  }

  async json(...args) {
    return JSON.parse(await this.cam(...args, '--json'));
  }

  /** A base URL on the engine that forwards to `url`. */
  async route(url) {
    return (await this.cam('route', url)).trim();
  }

  /** One request to the panel's API, such as `{ op: 'detail', conversation }`. */
  async api(request) {
    const panel = (await this.cam('panel', '--print')).trim();
    const response = await fetch(new URL('api', panel), {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(request),
    });
    if (!response.ok)
      throw new Error(`${request.op} answered ${response.status}: ${await response.text()}`);
    return response.json();
  }

  /** All that the panel shows of a conversation. */
  detail(conversation) {
    return this.api({ op: 'detail', conversation });
  }

  /** The contents of the files that `cam export` writes. */
  async exported(conversation, ...ids) {
    const dir = mkdtempSync(join(this.home, 'export-'));
    await this.cam('export', conversation, ...ids, '-o', dir);
    return readdirSync(dir)
      .sort()
      .map((name) => readFileSync(join(dir, name)));
  }

  /** Calls one of the model's tools through `cam mcp`. `meta` says who calls, as the agents do. */
  async tool(name, args, meta) {
    this.#mcp ??= this.#startMcp();
    return (await this.#mcp).request('tools/call', { name, arguments: args, _meta: meta });
  }

  /** Ends the `cam mcp` that `tool` started, which holds the engine open as an agent does. */
  async closeTools() {
    const mcp = await this.#mcp;
    this.#mcp = undefined;
    await mcp?.finish();
  }

  /** Stops the engine and starts a new one. */
  async restartEngine() {
    await this.cam('stop');
    await this.route(this.env.ANTHROPIC_BASE_URL);
  }

  /** Serves on a free loopback port until the sandbox closes, and returns the origin. */
  async listen(server) {
    this.#servers.push(server);
    server.on('connection', (socket) =>
      this.#sockets.add(socket.on('close', () => this.#sockets.delete(socket))),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${server.address().port}`;
  }

  /** Adds a check that runs after the clean-up and fails the test by throwing. */
  checkAtClose(check) {
    this.#checks.push(check);
  }

  async close() {
    for (const child of this.#children) child.kill();
    for (const server of this.#servers) server.close();
    for (const socket of this.#sockets) socket.destroy();
    if (existsSync(this.dataDir)) await this.#stopEngine();
    if (process.env.CAM_TEST_KEEP) console.error(`Kept ${this.home}`);
    else rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
    for (const check of this.#checks) check();
  }

  /** An agent's `cam mcp` outlives the agent by a moment, in which it would start the engine again. */
  async #stopEngine() {
    for (let tries = 0; tries < 50; tries++) {
      const { stdout } = await this.run(CAM, ['status', '--json']);
      if (!stdout.includes('"in_use": true')) break;
    }
    await this.run(CAM, ['stop', '--all']);
  }

  async #startMcp() {
    const mcp = this.spawn(CAM, ['mcp']);
    await mcp.request('initialize', {
      protocolVersion: '2025-06-18',
      capabilities: {},
      clientInfo: { name: 'kit', version: '1' },
    });
    mcp.send({ jsonrpc: '2.0', method: 'notifications/initialized' });
    return mcp;
  }

  #startWall() {
    const wall = createServer((request, response) => {
      this.escapes.push(request.url);
      response.writeHead(403).end('The sandbox allows only loopback.');
    });
    wall.on('connect', (request, socket) => {
      this.escapes.push(request.url);
      socket.on('error', () => {}).end('HTTP/1.1 403 Forbidden\r\n\r\n');
    });
    return this.listen(wall);
  }
}

/** Below the ephemeral range, so that no outgoing connection takes it while the engine is down. */
export async function freePort() {
  for (;;) {
    const port = randomInt(20_000, 32_000);
    const probe = createServer();
    const free = await once(probe.listen(port, '127.0.0.1'), 'listening').catch(() => false);
    probe.close();
    if (free) return port;
  }
}
