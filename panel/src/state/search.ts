// Search as you type, one page of hits at a time.

import { useMemo, useState } from 'preact/hooks';
import type { Attachment, Conversation, Detail, Excerpt } from '../api';
import { areRelated } from './conversations';
import { useEngine, useLive } from './engine';

export const HITS_PER_PAGE = 200;

/** An attachment on the screen. A search hit also has the words that matched. */
export type Shown = Attachment & { matches?: Excerpt[] };

export type Search = ReturnType<typeof useSearch>;

/** `hits` is null without a query. */
export function useSearch(
  query: string,
  everywhere: boolean,
  detail: Detail,
  conversations: Map<string, Conversation>,
) {
  const { running } = useEngine();
  const words = query.trim();
  const conversation = everywhere ? null : detail.conversation.id;
  const [turned, setTurned] = useState({ words, conversation, offset: 0 });
  const offset = turned.words === words && turned.conversation === conversation ? turned.offset : 0;
  const reading = useLive(
    words ? { op: 'search', query: words, conversation, offset, limit: HITS_PER_PAGE } : null,
  );

  // The hits for the letters typed so far may stand in for a moment, but no longer.
  const asked = reading.request?.op === 'search' ? reading.request : undefined;
  const isUsable = asked?.conversation === conversation && (running || asked.query === words);
  const found = words && isUsable ? reading.value : undefined;

  const hits = useMemo((): Shown[] | null => {
    if (!words) return null;
    // The page's own copies also know their fate in the latest request.
    const own = new Map(detail.attachments.map((attachment) => [attachment.id, attachment]));
    return (found?.hits ?? []).map((hit) => {
      // Within a family an ID means one attachment, whichever member saw it first.
      const isOfFamily =
        !everywhere || areRelated(hit.conversation, detail.conversation.id, conversations);
      return isOfFamily ? { ...hit, ...own.get(hit.id) } : hit;
    });
  }, [Boolean(words), conversation, found, detail, conversations]);

  return {
    hits,
    found,
    offset,
    turnTo: (next: number) => setTurned({ words, conversation, offset: next }),
    failure: reading.failure,
    readAt: reading.askedAt || Infinity,
  };
}
