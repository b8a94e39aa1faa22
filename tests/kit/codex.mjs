// Drives the real Codex: as `codex app-server`, which the desktop app uses too, or as `codex exec`.

import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { sendBody } from './provider.mjs';
import { ACCOUNT, API_KEY, CHATGPT_TOKEN } from './responses.mjs';
import { SCREENSHOT_SERVER } from './screenshots.mjs';
import { call, exec } from './script.mjs';

/**
 * Starts Codex through `cam run` and opens a thread; without a `provider`, on whatever account it has. Options:
 * `direct` leaves cam out, `installed` relies on `cam install`, `screenshots` adds the screenshot server,
 * `config` is more of Codex's config.toml, `args` go before the subcommand, and `env` adds to the environment.
 */
export async function codex(box, provider, options = {}) {
  const server = new AppServer(
    box,
    provider ? await setUpCodex(box, provider, options) : options.args,
    options,
  );
  await server.start();
  return server.newThread();
}

/** Runs one `codex exec --json ARGS`: `{ code, stdout, stderr, id, text, notices }`. */
export async function codexExec(box, provider, args, options = {}) {
  const flags = await setUpCodex(box, provider, options);
  const child = box.spawnAgent(
    'codex',
    [...flags, 'exec', '--json', '--skip-git-repo-check', ...args],
    options,
  );
  const ended = await child.finish();
  const events = child.messages;
  return {
    ...ended,
    id: events.find(({ type }) => type === 'thread.started')?.thread_id,
    text: events.findLast(({ item }) => item?.type === 'agent_message')?.item.text,
    notices: events.flatMap((event) =>
      (event.item ?? event).type === 'error' ? (event.item ?? event).message : [],
    ),
  };
}

/** Signs Codex in with made-up credentials, writes its config.toml if there is none, and returns its flags. */
export async function setUpCodex(
  box,
  provider,
  { direct, screenshots, config = '', args = [] } = {},
) {
  const home = join(box.home, '.codex');
  if (!existsSync(join(home, 'auth.json'))) {
    const tokens = {
      id_token: CHATGPT_TOKEN,
      access_token: CHATGPT_TOKEN,
      refresh_token: 'made-up',
      account_id: ACCOUNT,
    };
    const auth =
      provider.signIn === 'chatgpt'
        ? { tokens, last_refresh: new Date().toISOString() }
        : { OPENAI_API_KEY: API_KEY };
    box.file(join(home, 'auth.json'), JSON.stringify({ auth_mode: provider.signIn, ...auth }));
  }
  if (!existsSync(join(home, 'config.toml'))) {
    const lines = [`chatgpt_base_url = "${await accountService(box)}"`, config];
    if (screenshots) {
      const { command, args } = SCREENSHOT_SERVER;
      lines.push(
        '[mcp_servers.screen]',
        `command = ${JSON.stringify(command)}`,
        `args = ${JSON.stringify(args)}`,
      );
      lines.push('required = true', 'omit_tools_from = ["deferred", "code_mode"]');
    }
    box.file(join(home, 'config.toml'), `${lines.join('\n')}\n`);
  }
  return [...(direct ? ['-c', `openai_base_url="${provider.url}"`] : []), ...args];
}

/** On an origin of its own: Codex moves a model URL that shares this origin. */
function accountService(box) {
  return box.listen(
    createServer((request, response) => {
      if (!request.url.includes('/accounts/check')) return sendBody(response, 404, {});
      const account = {
        id: ACCOUNT,
        workspace_backend_origin: `https://${request.headers.host}`,
        account_routing_override: 'NO_CONSTRAINT',
      };
      return sendBody(response, 200, { accounts: [account] });
    }),
  );
}

class AppServer {
  #earlierNotices = [];

  constructor(box, flags, options) {
    Object.assign(this, { box, flags, options });
  }

  async start() {
    this.child = this.box.spawnAgent('codex', [...this.flags, 'app-server'], this.options);
    await this.child.request('initialize', {
      clientInfo: { name: 'kit', version: '1' },
      capabilities: { experimentalApi: true },
    });
    this.child.send({ method: 'initialized' });
  }

  async stop() {
    await this.child.finish();
    this.#earlierNotices = this.notices;
    this.child = undefined;
  }

  get notices() {
    const shown =
      this.child?.messages.filter(({ method }) => method === 'error' || method === 'warning') ?? [];
    return [
      ...this.#earlierNotices,
      ...shown.map(({ params }) => params.error?.message ?? params.message),
    ];
  }

  async newThread(method = 'thread/start', params = {}) {
    const { thread } = await this.child.request(method, { cwd: this.box.project, ...params });
    return new Thread(this, thread.id);
  }
}

class Thread {
  #turnIds = [];

  constructor(server, id) {
    Object.assign(this, { server, id });
  }

  /** The errors, retries and warnings that the user would have seen. */
  get notices() {
    return this.server.notices;
  }

  /** The scripted step with which the model looks at files. */
  view(...paths) {
    return exec(
      paths
        .map(
          (path) => `image((await tools.view_image({ path: ${JSON.stringify(path)} })).image_url);`,
        )
        .join('\n'),
    );
  }

  /** The scripted step that starts a subagent. */
  subagent(name, { history }) {
    return call('spawn_agent', {
      task_name: name,
      message: `Do the task ${name}.`,
      fork_turns: history ? 'all' : 'none',
    });
  }

  /** Resolves when the running subagent is done. */
  subagentDone() {
    const { child } = this.server;
    return child.message(
      ({ method, params }) => method === 'turn/completed' && params.threadId !== this.id,
      child.messages.length,
    );
  }

  /** Sends a prompt with images, given as paths or app-server inputs, and returns the final reply. A failed turn throws. */
  turn(text, ...images) {
    return this.#run('turn/start', { input: input(text, images) });
  }

  /** Adds a message to the running turn. */
  steer(text, ...images) {
    return this.#request('turn/steer', {
      input: input(text, images),
      expectedTurnId: this.#turnIds.at(-1),
    });
  }

  interrupt() {
    return this.#request('turn/interrupt', { turnId: this.#turnIds.at(-1) });
  }

  compact() {
    return this.#run('thread/compact/start');
  }

  /** Abandons the latest turn. */
  rewind() {
    return this.#request('thread/revert', { beforeTurnId: this.#turnIds.pop() });
  }

  fork(params) {
    return this.server.newThread('thread/fork', {
      threadId: this.id,
      excludeTurns: true,
      ...params,
    });
  }

  sideChat() {
    return this.fork({ ephemeral: true });
  }

  /** An unrelated conversation in the same process. */
  another() {
    return this.server.newThread();
  }

  /** Ends `direct`, from the next restart. */
  goThroughCam() {
    Object.assign(this.server, {
      flags: this.server.options.args ?? [],
      options: { ...this.server.options, direct: false },
    });
  }

  /** Ends Codex, runs `meanwhile`, and resumes the thread in a new process. */
  async restart(meanwhile) {
    await this.server.stop();
    await meanwhile?.();
    await this.server.start();
    await this.#request('thread/resume', { excludeTurns: true });
  }

  #request(method, params) {
    return this.server.child.request(method, { threadId: this.id, ...params });
  }

  async #run(method, params) {
    const { child } = this.server;
    const from = child.messages.length;
    const started = await this.#request(method, params);
    if (started.turn) this.#turnIds.push(started.turn.id);
    const ours = (name) => (message) =>
      message.method === name && message.params.threadId === this.id;
    const { turn } = (await child.message(ours('turn/completed'), from)).params;
    if (turn.status === 'failed') throw new Error(`Codex's turn failed: ${turn.error?.message}`);
    const items = child.messages.slice(from).filter(ours('item/completed'));
    return items.findLast(({ params }) => params.item.type === 'agentMessage')?.params.item.text;
  }
}

function input(text, images) {
  return [
    { type: 'text', text },
    ...images.map((path) => (typeof path === 'string' ? { type: 'localImage', path } : path)),
  ];
}
