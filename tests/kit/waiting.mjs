// Bounded waits, so that a hang fails with the name of what never happened.

import { setTimeout as sleep } from 'node:timers/promises';

export const WAIT_MS = 1000 * (process.env.CAM_TEST_WAIT_SECONDS ?? 120); // Far above any scripted step on a busy machine.
const POLL_MS = 10;

/** Resolves to the first truthy value of `check`. `what` may be a function, for a text that is only known late. */
export async function until(check, what = String(check)) {
  const deadline = Date.now() + WAIT_MS;
  for (;;) {
    const value = await check();
    if (value) return value;
    if (Date.now() > deadline)
      throw new Error(`Gave up waiting for ${typeof what === 'function' ? what() : what}`);
    await sleep(POLL_MS);
  }
}
