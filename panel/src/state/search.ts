// Search as you type: the engine's ranked matches, then whatever else on the page holds the typed letters.

import { useMemo } from 'preact/hooks';
import type { Attachment, Detail } from '../api';
import { noteLine } from '../gallery/wording';
import { useLive } from './engine';
import { keyOf } from './thumbnails';

const MAX_MATCHES = 200;

/** `matches` is null without a query. */
export function useSearch(query: string, everywhere: boolean, detail: Detail | undefined) {
  const words = query.trim();
  const conversation = everywhere ? null : (detail?.conversation.id ?? null);
  const found = useLive(
    words ? { op: 'search', query: words, conversation, limit: MAX_MATCHES } : null,
  );

  const matches = useMemo(() => {
    if (!words) return null;
    // The page's own copies also know their fate in the latest request.
    const own = new Map(detail?.attachments.map((attachment) => [keyOf(attachment), attachment]));
    // Within a family an ID means one attachment, whichever member saw it first.
    const ownKey = (match: Attachment) =>
      keyOf({ conversation: conversation ?? match.conversation, id: match.id });
    const answer =
      found.request?.op === 'search' && found.request.conversation === conversation
        ? found.value
        : [];
    const ranked = (answer ?? []).map((match) => own.get(ownKey(match)) ?? match);
    const parts = words.toLowerCase().split(/\s+/);
    return [
      ...new Set([
        ...ranked,
        ...[...own.values()].filter((attachment) => holds(attachment, parts)),
      ]),
    ];
  }, [words, conversation, found, detail]);

  return {
    matches,
    failure: found.failure,
    settled: found.askedAt > 0,
    readAt: found.askedAt || Infinity,
  };
}

function holds(attachment: Attachment, parts: string[]) {
  const text = `${attachment.id} ${attachment.name ?? ''} ${noteLine(attachment)}`.toLowerCase();
  return parts.every((part) => text.includes(part));
}
