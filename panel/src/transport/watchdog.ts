// Notices an engine that is frozen. It takes connections and says nothing, so no request ever fails.

import type { Transport } from './index';

/** A request may well take longer than this. The engine's revision never does. */
const SLOW_MS = 2500;

export function withWatchdog(transport: Transport): Transport {
  let tell = (_running: boolean) => {};
  let isChecking = false;

  async function checkEngine() {
    if (isChecking) return;
    isChecking = true;
    let seemsFrozen = false;
    const timer = setTimeout(() => {
      seemsFrozen = true;
      tell(false);
    }, SLOW_MS);
    const revision = await transport.call({ op: 'revision' }).catch(() => null);
    clearTimeout(timer);
    isChecking = false;
    if (seemsFrozen && revision !== null) tell(true);
  }

  return {
    ...transport,
    call(request) {
      const timer = setTimeout(checkEngine, SLOW_MS);
      return transport.call(request).finally(() => clearTimeout(timer));
    },
    watch(listener) {
      tell = listener;
      return transport.watch(listener);
    },
  };
}
