// Records format-N/: a store that an earlier version wrote, and what that version makes of it afterwards.
// ../README.md says which build may record each format, and how.

import assert from 'node:assert/strict';
import { cpSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { gzipSync } from 'node:zlib';
import { filesHolding, sandbox } from '../kit/index.mjs';
import { SyntheticClient } from '../kit/synthetic.mjs';
import { CONVERSATIONS } from './conversations.mjs';
import { CONFIG, folderOf, openCopy, PREFER_SIZE, startProviders } from './replay.mjs';

const cleanUps = [];
const context = { after: (cleanUp) => cleanUps.push(cleanUp) };

try {
  const box = await sandbox(context, { config: 'language = "en"' });
  process.chdir(box.project);
  const providers = await startProviders(box);
  const plays = Object.entries(CONVERSATIONS).map(([name, play]) => [name, play(box, providers)]);
  for (const [, play] of plays) await play.next();
  box.configure(CONFIG);
  await box.restartEngine();
  for (const [, play] of plays) await play.next();
  const folder = await saveStore(box);

  const recordedAt = Date.now();
  // The version that wrote format 1 lacks the setting, and always behaves that way.
  const settings = folder === folderOf(1) ? '' : PREFER_SIZE;
  const copy = await openCopy(context, folder, recordedAt, settings);
  const answers = await copy.answers();
  const exports = await copy.exports();
  const requests = {};
  const upstream = {};
  for (const [name, play] of plays) {
    const exchanges = divertClients(providers, copy);
    await play.next();
    requests[name] = exchanges.map((exchange) => exchange.request);
    upstream[name] = exchanges.map((exchange) => exchange.upstream);
  }
  const recording = { recordedAt, answers, exports, upstream, outcome: await copy.outcome() };
  writeFileSync(join(folder, 'recording.json'), JSON.stringify(recording));
  writeFileSync(join(folder, 'requests.json.gz'), gzipSync(JSON.stringify(requests)));
} finally {
  for (const cleanUp of cleanUps) await cleanUp();
}

/** Copies the store to the folder for its format, and returns that folder. */
async function saveStore(box) {
  await box.cam('stop');
  let folder;
  {
    using db = new DatabaseSync(join(box.dataDir, 'cam.db'));
    folder = folderOf(db.prepare('PRAGMA user_version').get().user_version);
    db.exec('PRAGMA wal_checkpoint(TRUNCATE)');
  }
  assert.ok(!filesHolding(box, box.home).includes('cam.db'), 'the store names the sandbox');
  rmSync(folder, { recursive: true, force: true });
  for (const name of ['cam.db', 'blobs'])
    cpSync(join(box.dataDir, name), join(folder, name), { recursive: true });
  return folder;
}

/** From now on every client talks to the copy. The returned list gains each request, with what went upstream for it. */
function divertClients(providers, copy) {
  const exchanges = [];
  SyntheticClient.prototype.exchange = async function ({ url, headers, body }) {
    const request = {
      format: Object.keys(providers).find((format) => providers[format] === this.provider),
      path: url.slice(this.baseUrl.length),
      headers,
      body: JSON.parse(body),
    };
    const { reply, upstream } = await copy.send(request);
    exchanges.push({ request, upstream });
    return reply;
  };
  return exchanges;
}
