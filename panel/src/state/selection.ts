// The tiles that the user has marked in order to act on them together. Marking changes nothing that is sent.

import { createContext } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { Attachment } from '../api';
import { isSame, keyOf } from './thumbnails';

export interface Selection {
  /** Those that are selected and shown. What a filter hides is never acted on. */
  attachments: Attachment[];
  /** How many of these are selected: all, none or some. */
  state(attachments: Attachment[]): boolean | 'mixed';
  /** Selects all, or none if all were. */
  toggle(attachments: Attachment[]): void;
  /** Toggles one, or with `extend` selects all from the one that was clicked before. */
  click(attachment: Attachment, extend: boolean): void;
  end(): void;
}

/** Null unless the user is selecting. */
export const SelectionContext = createContext<Selection | null>(null);

/** Returns the selection among `shown`, and the way to begin one. */
export function useSelection(shown: Attachment[]): [Selection | null, () => void] {
  const [keys, setKeys] = useState<ReadonlySet<string> | null>(null);
  const lastClicked = useRef<Attachment | null>(null);
  const begin = () => setKeys(new Set());
  if (!keys) return [null, begin];

  const has = (attachment: Attachment) => keys.has(keyOf(attachment));

  function set(attachments: Attachment[], on: boolean) {
    const next = new Set(keys);
    for (const key of attachments.map(keyOf)) {
      if (on) next.add(key);
      else next.delete(key);
    }
    setKeys(next);
  }

  function click(attachment: Attachment, extend: boolean) {
    const earlier = lastClicked.current;
    const from = earlier ? shown.findIndex((one) => isSame(one, earlier)) : -1;
    const to = shown.indexOf(attachment);
    lastClicked.current = attachment;
    if (extend && from >= 0) set(shown.slice(Math.min(from, to), Math.max(from, to) + 1), true);
    else set([attachment], !has(attachment));
  }

  const selection: Selection = {
    attachments: shown.filter(has),
    state: (attachments) => attachments.some(has) && (attachments.every(has) || 'mixed'),
    toggle: (attachments) => set(attachments, !attachments.every(has)),
    click,
    end: () => setKeys(null),
  };
  return [selection, begin];
}

/** The API acts on one conversation at a time. */
export function idsByConversation(attachments: Attachment[]) {
  const groups = Map.groupBy(attachments, ({ conversation }) => conversation);
  return Array.from(groups, ([conversation, group]) => ({
    conversation,
    ids: group.map(({ id }) => id),
  }));
}
