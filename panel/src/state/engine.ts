// The page's line to the engine: reads that stay current, and changes that show at once.

import { createContext } from 'preact';
import { useContext, useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { t } from '../strings';
import { type Answer, Failed, type Request, type Transport } from '../transport';
import { withWatchdog } from '../transport/watchdog';
import { Thumbnails } from './thumbnails';

/** A busy agent changes something many times a second; the eye needs less. */
const REREAD_GAP_MS = 200;

export interface Engine {
  transport: Transport;
  thumbnails: Thumbnails;
  running: boolean;
  /** Counts the reasons to read again. */
  revision: number;
  /** Sends changes in the order they were made. Resolves to whether it worked, having told the user if not. */
  change(request: Request): Promise<boolean>;
  /** Shows a passing message, or a failure. */
  say(message: unknown): void;
}

export const EngineContext = createContext<Engine>(null!);
export const useEngine = () => useContext(EngineContext);

export function useNewEngine(
  plainTransport: Transport,
  show: (toast: { text: string }) => void,
): Engine {
  const transport = useMemo(() => withWatchdog(plainTransport), [plainTransport]);
  const [running, setRunning] = useState(true);
  const [revision, setRevision] = useState(0);
  const thumbnails = useMemo(() => new Thumbnails(transport), [transport]);
  const changes = useRef(Promise.resolve(true));

  useEffect(
    () =>
      transport.watch((up) => {
        setRunning(up);
        if (!up) return;
        setRevision((count) => count + 1);
        thumbnails.retry();
      }),
    [transport, thumbnails],
  );

  return useMemo(() => {
    const say = (message: unknown) => show({ text: describe(message) });
    async function send(request: Request) {
      try {
        await transport.call(request);
        return true;
      } catch (failure) {
        say(failure);
        return false;
      } finally {
        setRevision((count) => count + 1);
      }
    }
    const change = (request: Request) =>
      (changes.current = changes.current.then(() => send(request)));
    return { transport, thumbnails, running, revision, change, say };
  }, [transport, thumbnails, running, revision, show]);
}

export function describe(message: unknown): string {
  if (message instanceof Failed && message.kind === 'unreachable') return t('stopped');
  return message instanceof Error ? message.message : String(message);
}

/** Words why something could not be read. */
export const whyUnread = (failure: Failed) =>
  failure.kind === 'unreachable' ? t('unreachable') : failure.message;

export interface Reading<Value> {
  /** The last one read. It stays while the engine is stopped, but only for the same request. */
  value?: Value;
  failure?: Failed;
  /** What was asked, and when on the clock of `performance.now()`. */
  request?: Request;
  askedAt: number;
}

/** Reads `request` now and after each change, one read at a time. The old answer stands until the new one comes. */
export function useLive<R extends Request>(
  request: R | null,
  gap = REREAD_GAP_MS,
): Reading<Answer<R>> {
  const { transport, revision } = useEngine();
  const [reading, setReading] = useState<Reading<Answer<R>>>({ askedAt: 0 });
  const reread = useRef(() => {});
  const key = JSON.stringify(request);

  useLayoutEffect(() => {
    if (!request) return setReading({ askedAt: 0 });
    const asked = request;
    let isWanted = true;

    async function read() {
      const askedAt = performance.now();
      try {
        const value = await transport.call(asked);
        if (isWanted) setReading({ value, request: asked, askedAt });
      } catch (error) {
        if (!isWanted) return;
        const failure = error as Failed;
        setReading((old) => {
          const keepsOld = failure.kind === 'unreachable' && JSON.stringify(old.request) === key;
          return keepsOld ? old : { failure, request: asked, askedAt };
        });
      }
    }

    reread.current = throttled(gap, async () => {
      if (isWanted) await read();
    });
    return () => {
      isWanted = false;
    };
  }, [transport, key, gap]);

  useLayoutEffect(() => void reread.current(), [key, revision]);
  return reading;
}

/**
 * Returns a function that runs `work` and then rests for `gap` milliseconds. Any number of calls
 * during that time lead to one more run afterwards.
 */
function throttled(gap: number, work: () => Promise<void>) {
  let isRunning = false;
  let isDue = false;
  return async () => {
    isDue = true;
    if (isRunning) return;
    isRunning = true;
    while (isDue) {
      isDue = false;
      await work();
      await new Promise((resolve) => setTimeout(resolve, gap));
    }
    isRunning = false;
  };
}
