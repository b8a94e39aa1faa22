// Moves the wall clock of the processes that a sandbox starts. Linux only; it uses the C compiler that Rust links with.

import assert from 'node:assert/strict';
import { join } from 'node:path';

const SOURCE = `
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *time) {
  int result = syscall(SYS_clock_gettime, clock, time);
  const char *shift = getenv("CLOCK_SHIFT_SECONDS");
  if (result == 0 && clock == CLOCK_REALTIME && shift) time->tv_sec += atol(shift);
  return result;
}
`;

/** Restarts the engine with its clock this many seconds from the true time. */
export async function shiftClock(box, seconds) {
  if (!box.env.LD_PRELOAD) {
    const library = join(box.home, 'clock.so');
    const source = box.file(join(box.home, 'clock.c'), SOURCE);
    const { code, stderr } = await box.run('cc', ['-shared', '-fPIC', '-o', library, source]);
    assert.equal(code, 0, stderr);
    box.env.LD_PRELOAD = library;
  }
  box.env.CLOCK_SHIFT_SECONDS = String(seconds);
  await box.restartEngine();
}
