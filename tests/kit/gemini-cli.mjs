// Drives the real Gemini CLI over the Agent Client Protocol, in which one process can hold several sessions.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ACCESS_TOKEN, API_KEY } from './gemini.mjs';
import { call, usage } from './script.mjs';

/** Signs Gemini CLI in to a stand-in. Its address is in a `.env` file, which only Gemini CLI reads. */
export function setUpGemini(box, provider, { model = 'gemini-3.1-pro-preview' } = {}) {
  const folder = join(box.home, '.gemini');
  const google = provider.signIn === 'google';
  const settings = {
    general: { enableAutoUpdate: false },
    privacy: { usageStatisticsEnabled: false },
    security: { auth: { selectedType: google ? 'oauth-personal' : 'gemini-api-key' } },
    model: { name: model },
  };
  box.file(join(folder, 'settings.json'), JSON.stringify(settings));
  box.file(join(folder, 'trustedFolders.json'), JSON.stringify({ [box.project]: 'TRUST_FOLDER' }));
  box.file(
    join(folder, '.env'),
    `GOOGLE_GEMINI_BASE_URL=${provider.url}\nCODE_ASSIST_ENDPOINT=${provider.url}\n`,
  );
  Object.assign(
    box.env,
    google
      ? { GOOGLE_GENAI_USE_GCA: 'true', GOOGLE_CLOUD_ACCESS_TOKEN: ACCESS_TOKEN }
      : { GEMINI_API_KEY: API_KEY },
  );
}

/** Starts Gemini CLI through `cam run`, or by itself if it goes `direct`. */
export async function gemini(box, provider, options = {}) {
  const child = box.spawnAgent('gemini', ['--acp'], options);
  await child.request('initialize', { protocolVersion: 1, clientCapabilities: {} });
  return new Session(box, provider, child).start();
}

class Session {
  /** Gemini CLI's own id, which its requests do not carry. */
  id;

  constructor(box, provider, child) {
    Object.assign(this, { box, provider, child });
  }

  async start() {
    this.id = (
      await this.child.request('session/new', { cwd: this.box.project, mcpServers: [] })
    ).sessionId;
    return this;
  }

  view(path) {
    return call('read_file', { file_path: path });
  }

  async turn(text, ...files) {
    const images = files.map((path) => ({
      type: 'image',
      mimeType: 'image/png',
      data: readFileSync(path, 'base64'),
    }));
    await this.child.request('session/prompt', {
      sessionId: this.id,
      prompt: [{ type: 'text', text }, ...images],
    });
  }

  /** The protocol has no command for it, so a full context makes the next turn begin with one. */
  async compact() {
    // Gemini CLI keeps the last third of the history, which this turn fills.
    this.provider.script(['Noted.', usage(900_000)]);
    await this.turn(
      `Remember these numbers: ${Array.from({ length: 12_000 }, (_, n) => n).join(' ')}`,
    );
  }

  /** An unrelated conversation in the same process. */
  another() {
    return new Session(this.box, this.provider, this.child).start();
  }
}
