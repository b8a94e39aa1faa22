// The transport in a browser: `fetch` and server-sent events, relative to the page's secret address.

import type { Failure } from '../api';
import {
  type Answer,
  downloadOf,
  Failed,
  type Request,
  type Transport,
  withLanguage,
} from './index';

/** An engine that is being replaced is back before this, and nobody needs to know. */
const STOPPED_AFTER_MS = 2500;
/** Long enough for the browser to have read the download. */
const DOWNLOAD_LIFE_MS = 60_000;

export function browserTransport(): Transport {
  return {
    hosted: false,
    call,
    watch,
    async save(attachment) {
      const { original, file_name } = await call(downloadOf(attachment));
      const bytes = Uint8Array.from(atob(original.base64), (character) => character.charCodeAt(0));
      const href = URL.createObjectURL(new Blob([bytes], { type: 'application/octet-stream' }));
      Object.assign(document.createElement('a'), { href, download: file_name }).click();
      setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_LIFE_MS);
      return null;
    },
  };
}

async function call<R extends Request>(request: R): Promise<Answer<R>> {
  const unreachable = () => Promise.reject(new Failed('unreachable'));
  const headers = { 'content-type': 'application/json' };
  const response = await fetch('api', {
    method: 'POST',
    headers,
    body: JSON.stringify(withLanguage(request)),
  }).catch(unreachable);
  const body: unknown = await response.json().catch(unreachable);
  if (response.ok) return body as Answer<R>;
  const { kind, message } = body as Failure;
  throw new Failed(kind, message);
}

function watch(listener: (running: boolean) => void) {
  let events: EventSource | undefined;
  let stopping: number | undefined;

  function close() {
    events?.close();
    clearTimeout(stopping);
    stopping = undefined;
  }

  // A browser allows six connections to one host, so tabs in the background must give theirs up.
  function follow() {
    close();
    if (document.hidden) return;
    events = new EventSource('events');
    events.onerror = () => (stopping ??= setTimeout(listener, STOPPED_AFTER_MS, false));
    events.onmessage = () => {
      clearTimeout(stopping);
      stopping = undefined;
      listener(true);
    };
  }

  follow();
  document.addEventListener('visibilitychange', follow);
  return () => {
    document.removeEventListener('visibilitychange', follow);
    close();
  };
}
