// Drives the real OpenCode through the HTTP API of `opencode serve`, which its terminal and desktop apps use too.

import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { API_KEY } from './chat.mjs';
import { call } from './script.mjs';
import { until } from './waiting.mjs';

/** The entry in OpenCode's configuration for a stand-in, which offers the one model `m`. */
export function opencodeProvider(
  provider,
  { npm = '@ai-sdk/openai-compatible', apiKey = API_KEY, baseURL = provider.url } = {},
) {
  const model = {
    modalities: { input: ['text', 'image'], output: ['text'] },
    limit: { context: 200_000, output: 4000 },
  };
  return { npm, options: { apiKey, baseURL }, models: { m: model } };
}

/** `providers` are entries by name, and the first is the one that OpenCode starts with. */
export function setUpOpencode(box, providers) {
  const names = Object.keys(providers);
  const config = {
    $schema: 'https://opencode.ai/config.json',
    provider: providers,
    enabled_providers: names,
    model: `${names[0]}/m`,
    snapshot: false,
    compaction: { tail_turns: 0 },
  };
  box.file(join(box.home, '.config/opencode/opencode.json'), JSON.stringify(config));
  Object.assign(box.env, { OPENCODE_DISABLE_AUTOUPDATE: '1', OPENCODE_DISABLE_MODELS_FETCH: '1' });
}

/** Starts OpenCode through `cam run`, or by itself if it is `installed` or goes `direct`. */
export function opencode(box, options = {}) {
  return new Session(box, options).start();
}

class Session {
  id;
  #provider;

  constructor(box, options) {
    Object.assign(this, { box, options });
  }

  start() {
    this.child = this.box.spawnAgent('opencode', ['serve', '--port', '0'], this.options);
    return this;
  }

  view(filePath) {
    return call('read', { filePath });
  }

  async turn(text, ...files) {
    this.id ??= (await this.#post('/session', {})).id;
    const attached = files.map((path) => ({
      type: 'file',
      mime: 'image/png',
      filename: basename(path),
      url: `data:image/png;base64,${readFileSync(path, 'base64')}`,
    }));
    const model = this.#provider && { providerID: this.#provider, modelID: 'm' };
    const { info } = await this.#post(`/session/${this.id}/message`, {
      model,
      parts: [{ type: 'text', text }, ...attached],
    });
    if (info.error) throw new Error(`OpenCode's turn failed: ${JSON.stringify(info.error)}`);
    this.#provider = info.providerID;
  }

  compact() {
    return this.#post(`/session/${this.id}/summarize`, {
      providerID: this.#provider,
      modelID: 'm',
    });
  }

  /** A copy of the session, in the same process. */
  async fork() {
    const fork = Object.assign(new Session(this.box, this.options), { child: this.child });
    fork.id = (await this.#post(`/session/${this.id}/fork`, {})).id;
    fork.switchTo(this.#provider);
    return fork;
  }

  /** An unrelated conversation in the same process. */
  another() {
    return Object.assign(new Session(this.box, this.options), { child: this.child });
  }

  switchTo(provider) {
    this.#provider = provider;
  }

  /** Ends OpenCode and goes on with the session in a new process, with changed options. */
  async restart(options) {
    this.child.process.kill();
    await this.child.finish();
    this.options = { ...this.options, ...options };
    this.start();
  }

  async #post(path, body) {
    const { child } = this;
    const listening = await until(
      () => child.stdout.match(/listening on (\S+)\n/) ?? child.exit,
      'OpenCode to listen',
    );
    if (child.exit) throw new Error(`OpenCode ended early: ${child.stderr}`);
    const response = await fetch(listening[1] + path, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
    if (!response.ok)
      throw new Error(`${path} answered ${response.status}: ${await response.text()}`);
    return response.json();
  }
}
