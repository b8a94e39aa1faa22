// The model for text recognition, which scripts/install-ocr-model installs, and what tests of it share.

import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { WAIT_MS } from './waiting.mjs';

const POLL_MS = 200;

/** Returns the folder that has the model's two files. */
export function modelFolder() {
  const folder = join(import.meta.dirname, '../../target/ocr-model');
  assert(existsSync(join(folder, 'installed')), 'Run scripts/install-ocr-model first.');
  return folder;
}

export const turnOcrOn = (box) => box.json('ocr', 'on', '--from', modelFolder());

/** Waits until the backlog is empty, and returns the state. Each file that is read renews the patience. */
export async function backlogRead(box, patienceMs = WAIT_MS) {
  let backlog;
  let deadline;
  for (;;) {
    const state = await box.json('ocr');
    if (state.backlog === 0) return state;
    if (state.backlog !== backlog) deadline = Date.now() + patienceMs;
    backlog = state.backlog;
    assert(Date.now() < deadline, `The backlog does not shrink: ${JSON.stringify(state)}`);
    await sleep(POLL_MS);
  }
}

/** Returns the process ids of an engine's children that read text. Linux only. */
export function ocrChildren(engine) {
  const read = (path) => {
    try {
      return readFileSync(path, 'latin1');
    } catch {
      // The thread or the process has just ended.
      return '';
    }
  };
  const tasks = `/proc/${engine.pid}/task`;
  const lists = readdirSync(tasks).map((task) => read(join(tasks, task, 'children')));
  const children = lists.join(' ').match(/\d+/g) ?? [];
  return children
    .filter((pid) => read(`/proc/${pid}/cmdline`).endsWith('worker\0ocr\0'))
    .map(Number);
}
