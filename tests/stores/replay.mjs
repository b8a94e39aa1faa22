// Opens a copy of a recorded store and asks questions of it. The recorder and the test both go through here,
// so that they put the same questions.

import { hash } from 'node:crypto';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { gunzipSync } from 'node:zlib';
import {
  chatProvider,
  geminiProvider,
  messagesProvider,
  responsesProvider,
  sandbox,
} from '../kit/index.mjs';

export const folderOf = (format) => join(import.meta.dirname, `format-${format}`);

/** Nothing expires, however old the recording is. Most of its frozen text is English, so text that is made anew stands out. */
export const CONFIG = 'language = "zh"\n[keep]\ndays = 0\n';

/** With this setting every version leaves the same pictures out, whatever its cost model. */
export const PREFER_SIZE = 'prefer = "size"';

const DAY_MS = 24 * 3600 * 1000;
const SEARCHES = [
  'Mira',
  'harbour',
  'too dark',
  'lanterns',
  '灯塔',
  'twin',
  'storyboard',
  'password',
];
/** How placeholders, labels and the index begin, in every language. */
const CAM_TEXT = /^\[((IMG|PDF)-\d+|overview|cam index)/;

/** What was asked is packed, since each request repeats a history. What came of it is plain, to be read. */
export function readRecording(folder) {
  return {
    ...JSON.parse(readFileSync(join(folder, 'recording.json'))),
    requests: JSON.parse(gunzipSync(readFileSync(join(folder, 'requests.json.gz')))),
  };
}

/** A stand-in for each wire format. */
export async function startProviders(box, options) {
  return {
    messages: await messagesProvider(box, options),
    responses: await responsesProvider(box, options),
    chat: await chatProvider(box, options),
    gemini: await geminiProvider(box, options),
  };
}

/** A sandbox whose data folder is a copy of the store in `folder`, which was written at the time `recordedAt`. */
export async function openCopy(t, folder, recordedAt, settings = '') {
  const box = await sandbox(t, { config: `${settings}\n${CONFIG}` });
  const providers = await startProviders(box, { replay: true });
  for (const name of ['cam.db', 'blobs'])
    cpSync(join(folder, name), join(box.dataDir, name), { recursive: true });

  using db = new DatabaseSync(join(box.dataDir, 'cam.db'));
  renewLimits(db, new URL(providers.messages.url).host);
  return new StoreCopy(box, providers, recordedAt);
}

/** A learned limit holds for one port, and for a week at most. So it moves to this stand-in and to today. */
function renewLimits(db, upstream) {
  const expires = Date.now() + DAY_MS;
  db.prepare('UPDATE limits SET upstream = ?, expires = ?').run(upstream, expires);

  // Format 1 has no limits that hold for one conversation only.
  if (db.prepare('PRAGMA user_version').get().user_version < 2) return;
  for (const row of db.prepare('SELECT rowid, record FROM endpoints').all()) {
    const record = JSON.parse(row.record);
    for (const guess of record.guesses) guess.expires &&= expires;
    db.prepare('UPDATE endpoints SET record = ? WHERE rowid = ?').run(
      JSON.stringify(record),
      row.rowid,
    );
  }
}

class StoreCopy {
  constructor(box, providers, recordedAt) {
    Object.assign(this, { box, providers, recordedAt });
  }

  /** Sends a recorded request, with every provider's cache cold. Returns the response and what went upstream. */
  async send({ format, path, headers, body }) {
    const provider = this.providers[format];
    const aheadMs = Math.max(0, this.recordedAt - Date.now()) + 2 * DAY_MS;
    const before = provider.requests.length;
    const response = await fetch((await this.box.route(provider.url)) + path, {
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        'x-cam-clock-ahead': String(aheadMs / 1000),
        ...headers,
      },
      body: JSON.stringify(body),
    });
    const reply = await response.text();
    if (!response.ok) throw new Error(`The request failed with ${response.status}: ${reply}`);
    return { reply, upstream: provider.requests.slice(before).map(camContent) };
  }

  /** What the API and the command line show before any request, by question. */
  async answers() {
    const { box } = this;
    const conversations = await box.json('list');
    const limits = await box.api({ op: 'limits' });
    const answers = {
      list: conversations,
      stats: measured(await box.api({ op: 'stats' })),
      limits: limits.map(({ model, limit, value }) => ({ model, limit, value })),
    };
    for (const { id } of conversations) {
      const { estimate: _, stats, ...detail } = await box.detail(id);
      answers[`detail of ${id}`] = { ...detail, stats: measured(stats) };
    }
    for (const query of SEARCHES) {
      const found = await box.json('search', query);
      answers[`search for ${query}`] = found.map((match) => `${match.conversation} ${match.id}`);
    }
    return answers;
  }

  /** The digest of each attachment's exported bytes, by conversation and ID. */
  async exports() {
    const digests = {};
    for (const { id: conversation } of await this.box.json('list')) {
      for (const { id } of await this.box.json('list', conversation)) {
        const [bytes] = await this.box.exported(conversation, id);
        digests[`${conversation} ${id}`] = digest(bytes);
      }
    }
    return digests;
  }

  /** Each conversation's place in its family, its turns and its attachments, by id. None of it depends on the time. */
  async outcome() {
    const outcome = {};
    for (const { id, parent, relation, turns } of await this.box.json('list')) {
      const attachments = (await this.box.json('list', id)).map(
        (attachment) => `${attachment.id}, turn ${attachment.turn}, ${attachment.status}`,
      );
      outcome[id] = { parent, relation, turns, attachments };
    }
    return outcome;
  }
}

/** cam's texts and the attachments of a request, in order. The briefing is kept apart, since its place may change. */
function camContent(request) {
  const parts = request.parts.flatMap(({ text, attachment }) => {
    if (attachment) return `${attachment.mediaType} ${digest(attachment.bytes)}`;
    return CAM_TEXT.test(text) ? text : [];
  });
  return { briefings: request.briefingTexts, parts };
}

/** The figures that are no estimates. The cost is a sum of fractions, whose last digits depend on their order. */
function measured(stats) {
  const figures = Object.entries(stats).filter(([key]) => !key.startsWith('estimated'));
  return { ...Object.fromEntries(figures), cost: Number(stats.cost.toFixed(3)) };
}

const digest = (bytes) => hash('sha256', bytes).slice(0, 16);
