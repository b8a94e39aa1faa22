// Loads what the preview draws: an original, or one page of a PDF.

import { useEffect, useState } from 'preact/hooks';
import type { Attachment } from '../api';
import { isPdf } from '../gallery/wording';
import { useEngine } from '../state/engine';
import { dataUrl } from '../state/thumbnails';
import type { Failed } from '../transport';

/** Holding an arrow key passes over many pictures, of megabytes each. */
const LOAD_AFTER_MS = 60;

interface Loaded {
  page: number;
  /** Null if it could not be had, or if the browser is not to draw it. */
  url: string | null;
  failure?: Failed;
}

/** `loaded` is undefined at first, and is the earlier page while another is on its way. The caller is keyed by the attachment. */
export function usePicture(attachment: Attachment, page: number) {
  const { transport, revision } = useEngine();
  const { conversation, id, defect } = attachment;
  const [loaded, setLoaded] = useState<Loaded | undefined>(
    defect ? { page, url: null } : undefined,
  );
  const [attempt, setAttempt] = useState(0);
  const retry = () => setAttempt(attempt + 1);

  useEffect(() => {
    if (defect) return;
    let isWanted = true;
    async function load() {
      const request = isPdf(attachment)
        ? ({ op: 'page', conversation, id, page } as const)
        : ({ op: 'original', conversation, id } as const);
      const outcome = await transport.call(request).then(
        (picture) => ({ url: dataUrl(picture) }),
        (failure: Failed) => ({ url: null, failure }),
      );
      if (isWanted) setLoaded({ page, ...outcome });
    }
    const timer = setTimeout(load, LOAD_AFTER_MS);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [page, attempt]);

  // The engine may be back, or the agent may have sent the file again.
  useEffect(() => {
    if (loaded?.failure && loaded.failure.kind !== 'bad_request') retry();
  }, [revision]);

  return { loaded, retry };
}
