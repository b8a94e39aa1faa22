// Moves the clocks of the processes that a sandbox starts. Linux only; it uses the C compiler that Rust links with.

import assert from 'node:assert/strict';
import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';

const SOURCE = `
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *time) {
  int result = syscall(SYS_clock_gettime, clock, time);
  const char *shift = getenv("CLOCK_SHIFT_SECONDS");
  if (result == 0 && clock == CLOCK_REALTIME && shift) time->tv_sec += atol(shift);
  const char *path = getenv("STOPPED_CLOCK_FILE");
  FILE *stopped = clock == CLOCK_MONOTONIC && path ? fopen(path, "r") : NULL;
  if (stopped) {
    time->tv_nsec = 0;
    fscanf(stopped, "%ld", &time->tv_sec);
    fclose(stopped);
  }
  return result;
}
`;

async function preload(box) {
  if (box.env.LD_PRELOAD) return;
  const library = join(box.home, 'clock.so');
  const source = box.file(join(box.home, 'clock.c'), SOURCE);
  const { code, stderr } = await box.run('cc', ['-shared', '-fPIC', '-o', library, source]);
  assert.equal(code, 0, stderr);
  box.env.LD_PRELOAD = library;
}

/** Restarts the engine with its clock this many seconds from the true time. */
export async function shiftClock(box, seconds) {
  await preload(box);
  box.env.CLOCK_SHIFT_SECONDS = String(seconds);
  await box.restartEngine();
}

/**
 * Restarts the engine with control of the clock that its timers use. `advance(seconds)` moves that clock ahead and stops it
 * there, and `release()` gives the engine the true one back. A timer fires when some traffic next wakes the engine.
 */
export async function controlTimers(box) {
  await preload(box);
  const path = join(box.home, 'stopped-clock');
  box.env.STOPPED_CLOCK_FILE = path;
  await box.restartEngine();
  let now;
  return {
    advance(seconds) {
      now ??= process.hrtime()[0] + 1;
      now += seconds;
      renameSync(box.file(`${path}.next`, String(now)), path);
    },
    release: () => rmSync(path, { force: true }),
  };
}
