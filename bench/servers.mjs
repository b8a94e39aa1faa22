// Starts the processes that are timed. Each is `{ url, pid }`.

import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { setTimeout as sleep } from 'node:timers/promises';

const MITMDUMP = join(import.meta.dirname, '../target/bench-venv/bin/mitmdump');
const QUIET_MS = 150;

async function start(box, command, args) {
  const child = box.spawn(command, args);
  const { port } = await child.message((message) => message.port);
  return { url: `http://127.0.0.1:${port}`, pid: child.process.pid };
}

export const startSink = (box) =>
  start(box, process.execPath, [join(import.meta.dirname, 'sink.mjs')]);

export const startNodeProxy = (box, sink) =>
  start(box, process.execPath, [join(import.meta.dirname, 'speed/node-proxy.mjs'), sink.url]);

export function startMitmproxy(box, sink) {
  const addon = box.file(
    'addon.py',
    readFileSync(join(import.meta.dirname, 'speed/mitmproxy_addon.py')),
  );
  return start(box, MITMDUMP, [
    '--quiet',
    `--mode=reverse:${sink.url}@127.0.0.1:0`,
    `--scripts=${addon}`,
  ]);
}

export async function startCam(box, sink) {
  return { url: await box.route(sink.url), pid: (await box.json('status')).engine.pid };
}

/** Waits until a process has stopped using the processor, so that its background work is in no later timing. */
export async function settle({ pid }) {
  const ticks = () => readFileSync(`/proc/${pid}/stat`, 'latin1').split(' ').slice(13, 15).join();
  for (let before; before !== ticks(); await sleep(QUIET_MS)) before = ticks();
}

/** The engine indexes for search in the background, and rests for some seconds between its passes. */
export async function awaitIndexing(box, cam) {
  const database = new DatabaseSync(join(box.dataDir, 'cam.db'), { readOnly: true });
  while (database.prepare('SELECT 1 FROM outdated_search_blocks').get()) await sleep(QUIET_MS);
  database.close();
  await settle(cam);
}

/** What a process has used so far: `ms` of processor time in all its threads, and `bytes` written to files. */
export function usage({ pid }) {
  // /proc counts time in steps of 10 ms. The process's own clock is exact, but Node.js cannot read it.
  const clock = (~pid << 3) | 2;
  const script = `import time; print(time.clock_gettime(${clock}))`;
  const seconds = Number(execFileSync('python3', ['-c', script]));
  const io = readFileSync(`/proc/${pid}/io`, 'latin1');
  return { ms: 1000 * seconds, bytes: Number(io.match(/^write_bytes: (\d+)/m)[1]) };
}

/** The most resident memory that a process has had, in bytes. */
export async function peakMemory(server) {
  await settle(server);
  return (
    1024 * Number(readFileSync(`/proc/${server.pid}/status`, 'latin1').match(/VmHWM:\s*(\d+)/)[1])
  );
}
