// Drives the real Claude Code in print mode, with JSON lines both ways.

import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { extname } from 'node:path';
import { API_KEY, OAUTH_TOKEN } from './messages.mjs';
import { SCREENSHOT_SERVER } from './screenshots.mjs';
import { call } from './script.mjs';

const MEDIA_TYPES = {
  '.png': 'image/png',
  '.jpg': 'image/jpeg',
  '.jpeg': 'image/jpeg',
  '.gif': 'image/gif',
  '.webp': 'image/webp',
  '.pdf': 'application/pdf',
};

/**
 * Starts Claude Code through `cam run`; without a `provider`, on whatever account it has.
 * Options: `direct` leaves cam out, `installed` relies on `cam install`,
 * `screenshots` adds the screenshot server, `args` are more flags, and `env` adds to the environment.
 * The session's `id` is known after its first turn.
 */
export function claude(box, provider, options = {}) {
  return new Session(box, {
    ...options,
    env: { ...(provider && claudeEnv(provider)), ...options.env },
  }).start();
}

/** The environment that signs Claude Code in to a stand-in. */
export function claudeEnv(provider) {
  const credentials =
    provider.signIn === 'subscription'
      ? { CLAUDE_CODE_OAUTH_TOKEN: OAUTH_TOKEN }
      : { ANTHROPIC_API_KEY: API_KEY };
  return { ANTHROPIC_BASE_URL: provider.url, ...credentials };
}

/** A file as a pasted content block, typed by its name. */
export function pasted(path) {
  const type = MEDIA_TYPES[extname(path)];
  const source = { type: 'base64', media_type: type, data: readFileSync(path, 'base64') };
  return { type: type === 'application/pdf' ? 'document' : 'image', source };
}

class Session {
  id;
  #children = [];
  /** The last message of each turn. */
  #turnEnds = [];

  constructor(box, options) {
    Object.assign(this, { box, options });
  }

  get child() {
    return this.#children.at(-1);
  }

  start(...resume) {
    const { screenshots, args = [] } = this.options;
    const flags = [
      '-p',
      '--input-format=stream-json',
      '--output-format=stream-json',
      '--verbose',
      '--permission-mode=manual',
    ];
    if (screenshots)
      flags.push(
        `--mcp-config=${JSON.stringify({ mcpServers: { screen: SCREENSHOT_SERVER } })}`,
        '--allowedTools=mcp__screen',
      );
    this.#children.push(
      this.box.spawnAgent('claude', [...flags, ...args, ...resume], this.options),
    );
    return this;
  }

  /** The retries and refused permissions that the user would have seen. */
  get notices() {
    const messages = this.#children.flatMap((child) => child.messages);
    return messages
      .flatMap((message) =>
        message.subtype === 'api_retry' ? message : (message.permission_denials ?? []),
      )
      .map((notice) => JSON.stringify(notice));
  }

  /** The scripted steps with which the model looks at files. */
  view(...paths) {
    return paths.map((path) => call('Read', { file_path: path }));
  }

  /** The scripted step that starts a subagent. One with history needs `CLAUDE_CODE_FORK_SUBAGENT=1`. */
  subagent(name, { history }) {
    return call('Agent', {
      description: name,
      prompt: `Do the task ${name}.`,
      subagent_type: history ? 'fork' : 'general-purpose',
    });
  }

  /** Resolves when the running subagent is done and the session has taken its report. */
  subagentDone() {
    return this.child.message(({ type }) => type === 'result', this.child.messages.length);
  }

  /** Sends a prompt with pasted files, given as paths, and returns the final reply. A failed turn throws. */
  async turn(text, ...files) {
    const from = this.child.messages.length;
    this.#send(text, files);
    const result = await this.child.message(({ type }) => type === 'result', from);
    this.id = result.session_id;
    this.#turnEnds.push(this.child.messages.findLast(({ type }) => type === 'assistant')?.uuid);
    if (result.is_error && !result.terminal_reason?.startsWith('aborted')) {
      throw new Error(`Claude Code's turn failed: ${result.result ?? JSON.stringify(result)}`);
    }
    return result.result;
  }

  /** Types a message during a turn, and returns once Claude Code has queued it. */
  async steer(text, ...files) {
    const uuid = randomUUID();
    this.#send(text, files, uuid);
    await this.child.message(
      (message) => message.command_uuid === uuid && message.state === 'queued',
    );
  }

  #send(text, files, uuid) {
    const content = files.length > 0 ? [{ type: 'text', text }, ...files.map(pasted)] : text;
    this.child.send({ type: 'user', uuid, message: { role: 'user', content } });
  }

  interrupt() {
    this.child.send({
      type: 'control_request',
      request_id: randomUUID(),
      request: { subtype: 'interrupt' },
    });
  }

  compact() {
    return this.turn('/compact');
  }

  /** Abandons the latest turn. */
  async rewind() {
    await this.child.finish();
    this.#turnEnds.pop();
    this.start(`--resume=${this.id}`, `--resume-session-at=${this.#turnEnds.at(-1)}`);
  }

  /** Restarts this session too, because only an ended process is sure to have written its whole record. */
  async fork() {
    await this.restart();
    return new Session(this.box, this.options).start(`--resume=${this.id}`, '--fork-session');
  }

  /** An unrelated conversation in a second process. */
  another() {
    return new Session(this.box, this.options).start();
  }

  /** Ends `direct`, from the next restart. */
  goThroughCam() {
    this.options = { ...this.options, direct: false };
  }

  /** Ends Claude Code, runs `meanwhile`, and resumes the session in a new process. */
  async restart(meanwhile) {
    await this.child.finish();
    await meanwhile?.();
    this.start(`--resume=${this.id}`);
  }
}
