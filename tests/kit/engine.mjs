// An engine that the test itself starts, so that it can be killed, restricted and weighed. Linux only.

import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { CAM } from './sandbox.mjs';
import { until } from './waiting.mjs';

const DAY_MS = 24 * 3600 * 1000;

/** Runs `cam serve` in place of any other engine. File modes bind it even as root, and a file-size limit is an error, not a signal. */
export async function startEngine(box) {
  if (existsSync(box.dataDir)) await box.cam('stop');
  const unprivileged = process.getuid() === 0 ? 'setpriv --bounding-set=-all' : '';
  const child = box.spawn('sh', ['-c', `trap '' XFSZ; exec ${unprivileged} "$0" serve`, CAM]);
  await until(() => child.stderr.includes('listening') || child.exit, 'the engine to listen');
  assert.equal(child.exit, undefined, child.stderr);
  return new Engine(box, child);
}

class Engine {
  constructor(box, child) {
    Object.assign(this, { box, child, pid: child.process.pid });
  }

  /** With `kill -9`. */
  async kill() {
    this.child.kill();
    await until(() => this.child.exit, 'the engine to die');
  }

  /** While `full`, every write to a file fails. */
  async fillDisk(full) {
    const { code, stderr } = await this.box.run('prlimit', [
      `--pid=${this.pid}`,
      `--fsize=${full ? 0 : 'unlimited'}:`,
    ]);
    assert.equal(code, 0, stderr);
  }

  /** In bytes: `VmHWM` is the peak, and `VmRSS` the present. */
  memory(field = 'VmHWM') {
    return (
      1024 *
      Number(readFileSync(`/proc/${this.pid}/status`, 'latin1').match(`${field}:\\s*(\\d+)`)[1])
    );
  }

  processorSeconds() {
    const [user, system] = readFileSync(`/proc/${this.pid}/stat`, 'latin1')
      .split(' ')
      .slice(13, 15)
      .map(Number);
    return (user + system) / 100;
  }

  /** What a finished request must have given back. */
  holdings() {
    const count = (dir) => (existsSync(dir) ? readdirSync(dir).length : 0);
    const stored = (name) => count(join(this.box.dataDir, name));
    return {
      threads: count(`/proc/${this.pid}/task`),
      descriptors: count(`/proc/${this.pid}/fd`),
      temporary: stored('tmp'),
      blobs: stored('blobs'),
    };
  }

  /** Waits until it holds no more than it did. */
  givesBack(before) {
    const settled = () =>
      Object.entries(this.holdings()).every(([name, count]) => count <= before[name]);
    return until(
      settled,
      () =>
        `the engine to go from ${JSON.stringify(this.holdings())} back to ${JSON.stringify(before)}`,
    );
  }
}

/** Stops the engine, and dates each conversation's last use back by a number of days: `{ ID: DAYS }`. */
export async function makeIdle(box, idleDays) {
  await box.closeTools();
  await box.cam('stop');
  using db = new DatabaseSync(join(box.dataDir, 'cam.db'));
  const update = db.prepare(
    `UPDATE conversations SET updated = ?, selection = json_remove(selection, '$.last_change') WHERE id = ?`,
  );
  for (const [id, days] of Object.entries(idleDays))
    assert.equal(update.run(Math.round(Date.now() - days * DAY_MS), id).changes, 1, id);
}

/** Waits for the end of a round of housekeeping in which something expired. */
export function housekeeping(box) {
  return until(() => filesHolding(box, 'expired').includes('engine.log'), 'the housekeeping');
}

/** The bytes of each file in the data folder, by relative path. It reads in this process, so hold no SQLite lock here. */
export function storedFiles({ dataDir }) {
  const files = readdirSync(dataDir, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  const read = (path) => {
    try {
      return [[relative(dataDir, path), readFileSync(path)]];
    } catch (error) {
      if (error.code === 'ENOENT') return [];
      throw error;
    }
  };
  return Object.fromEntries(files.flatMap(({ parentPath, name }) => read(join(parentPath, name))));
}

/** The names of the files in the data folder that hold any of these texts or bytes. */
export function filesHolding(box, ...traces) {
  return Object.entries(storedFiles(box)).flatMap(([name, bytes]) =>
    traces.some((trace) => bytes.includes(trace)) ? name : [],
  );
}

/** What doctor and the panel say of the store, which must be the same. */
export async function storeFinding(box) {
  const ofStore = ({ findings }) => findings.find(({ code }) => code === 'store')?.message;
  const told = ofStore(JSON.parse((await box.run(CAM, ['doctor', '--offline', '--json'])).stdout));
  assert.equal(ofStore(await box.api({ op: 'setup' })), told);
  return told;
}
