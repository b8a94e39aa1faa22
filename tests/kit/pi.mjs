// Drives the real pi over its RPC mode.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { API_KEY } from './chat.mjs';
import { call } from './script.mjs';

/** The entry in pi's models.json for a stand-in, which offers the one model `m`. */
export function piProvider(
  provider,
  { api = 'openai-completions', apiKey = API_KEY, baseUrl = provider.url } = {},
) {
  return { api, apiKey, baseUrl, models: [{ id: 'm', input: ['text', 'image'] }] };
}

/** `providers` are entries for models.json by name, and the first is the one that pi starts with. */
export function setUpPi(box, providers) {
  const folder = join(box.home, '.pi/agent');
  const settings = {
    defaultProvider: Object.keys(providers)[0],
    defaultModel: 'm',
    compaction: { keepRecentTokens: 1 },
  };
  box.file(join(folder, 'models.json'), JSON.stringify({ providers }));
  box.file(join(folder, 'settings.json'), JSON.stringify(settings));
  box.env.PI_OFFLINE = '1';
}

/** Starts pi through `cam run`, or by itself if it is `installed` or goes `direct`. */
export function pi(box, options = {}) {
  return new Session(box, options).start();
}

class Session {
  id;

  constructor(box, options) {
    Object.assign(this, { box, options });
  }

  start(...args) {
    this.child = this.box.spawnAgent('pi', ['--mode', 'rpc', ...args], this.options);
    return this;
  }

  view(path) {
    return call('read', { path });
  }

  async turn(message, ...files) {
    const from = this.child.messages.length;
    const images = files.map((path) => ({
      type: 'image',
      mimeType: 'image/png',
      data: readFileSync(path, 'base64'),
    }));
    await this.#command('prompt', { message, images });
    await this.child.message(({ type }) => type === 'agent_settled', from);
    const reply = this.child.messages.findLast(({ type }) => type === 'message_end').message;
    if (reply.errorMessage) throw new Error(`pi's turn failed: ${reply.errorMessage}`);
    this.id = (await this.#command('get_state')).sessionId;
  }

  /** As when the user types during a turn. */
  steer(message) {
    return this.#command('steer', { message });
  }

  compact() {
    return this.#command('compact');
  }

  switchTo(provider) {
    return this.#command('set_model', { provider, modelId: 'm' });
  }

  /** Goes on in a copy of the session. */
  clone() {
    return this.#command('clone');
  }

  /** Ends pi, runs `meanwhile`, and resumes the session in a new process, with changed options. */
  async restart({ meanwhile, ...options } = {}) {
    await this.child.finish();
    await meanwhile?.();
    this.options = { ...this.options, ...options };
    this.start('--session', this.id);
  }

  async #command(command, fields) {
    const from = this.child.messages.length;
    this.child.send({ type: command, ...fields });
    const response = await this.child.message(
      (message) => message.type === 'response' && message.command === command,
      from,
    );
    if (!response.success) throw new Error(`${command} failed: ${response.error}`);
    return response.data;
  }
}
