// Records format-1/: a store that version 0.2.0 wrote, and what that version makes of it afterwards.
// Only a build of commit 71863c0 may record it: CAM_BIN=PATH scripts/offline node tests/stores/record.mjs
// Then format the JSON with Prettier.

import assert from 'node:assert/strict';
import { cpSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { gzipSync } from 'node:zlib';
import { filesHolding, sandbox } from '../kit/index.mjs';
import { SyntheticClient } from '../kit/synthetic.mjs';
import { CONVERSATIONS } from './conversations.mjs';
import { CONFIG, FORMAT_1, openCopy, startProviders } from './replay.mjs';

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
  await saveStore(box);

  const recordedAt = Date.now();
  const copy = await openCopy(context, FORMAT_1, recordedAt);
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
  writeFileSync(join(FORMAT_1, 'recording.json'), JSON.stringify(recording));
  writeFileSync(join(FORMAT_1, 'requests.json.gz'), gzipSync(JSON.stringify(requests)));
} finally {
  for (const cleanUp of cleanUps) await cleanUp();
}

async function saveStore(box) {
  await box.cam('stop');
  {
    using db = new DatabaseSync(join(box.dataDir, 'cam.db'));
    assert.equal(db.prepare('PRAGMA user_version').get().user_version, 1, "the store's format");
    db.exec('PRAGMA wal_checkpoint(TRUNCATE)');
  }
  assert.ok(!filesHolding(box, box.home).includes('cam.db'), 'the store names the sandbox');
  rmSync(FORMAT_1, { recursive: true, force: true });
  for (const name of ['cam.db', 'blobs'])
    cpSync(join(box.dataDir, name), join(FORMAT_1, name), { recursive: true });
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
