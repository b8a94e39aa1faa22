// Drives the real Qwen Code with JSON lines both ways.

import { basename, join } from 'node:path';
import { API_KEY } from './chat.mjs';
import { call } from './script.mjs';

/** The entry in `modelProviders` for a stand-in. */
export function qwenModel(provider, id = 'm') {
  return {
    id,
    baseUrl: provider.url,
    envKey: 'MADE_UP_KEY',
    generationConfig: { modalities: { image: true }, contextWindowSize: 200_000 },
  };
}

/** Writes settings.json, with `settings` over the usual ones, and returns its path. */
export function setUpQwen(box, provider, settings) {
  const usual = {
    $version: 4,
    general: { enableAutoUpdate: false },
    privacy: { usageStatisticsEnabled: false },
    security: { auth: { selectedType: 'openai' } },
    model: { name: 'm', baseUrl: provider.url },
    modelProviders: { openai: [qwenModel(provider)] },
  };
  box.env.MADE_UP_KEY = API_KEY;
  return box.file(
    join(box.home, '.qwen/settings.json'),
    JSON.stringify({ ...usual, ...settings }, null, 2),
  );
}

/** Starts Qwen Code through `cam run`, or by itself if it is `installed` or goes `direct`. `args` are more flags. */
export function qwen(box, options = {}) {
  return new Session(box, options).start();
}

class Session {
  id;

  constructor(box, options) {
    Object.assign(this, { box, options });
  }

  start(...resume) {
    const flags = [
      '--input-format=stream-json',
      '--output-format=stream-json',
      ...(this.options.args ?? []),
      ...resume,
    ];
    this.child = this.box.spawnAgent('qwen', flags, this.options);
    return this;
  }

  view(path) {
    return call('read_file', { file_path: path });
  }

  /** Files, which must be in the project folder, are attached by mention. */
  async turn(text, ...files) {
    const from = this.child.messages.length;
    const content = [text, ...files.map((path) => `@${basename(path)}`)].join(' ');
    this.child.send({ type: 'user', message: { role: 'user', content }, parent_tool_use_id: null });
    const result = await this.child.message(({ type }) => type === 'result', from);
    if (result.is_error || result.result?.includes('API Error'))
      throw new Error(`Qwen Code's turn failed: ${JSON.stringify(result)}`);
    this.id = result.session_id;
  }

  compact() {
    return this.turn('/compress');
  }

  /** Ends Qwen Code, runs `meanwhile`, and resumes the session in a new process, with changed options. */
  async restart({ meanwhile, ...options } = {}) {
    await this.child.finish();
    await meanwhile?.();
    this.options = { ...this.options, ...options };
    this.start(`--resume=${this.id}`);
  }
}
