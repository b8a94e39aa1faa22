// The tiles that the user has marked in order to act on them together. Marking changes nothing that is sent.

import { createContext } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Attachment } from '../api';
import { howMany } from './choices';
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
}

/** Null unless the user is selecting. */
export const SelectionContext = createContext<Selection | null>(null);

/** Returns the selection among `shown`. It begins empty each time that the user starts selecting. */
export function useSelection(shown: Attachment[], isSelecting: boolean): Selection | null {
  const [keys, setKeys] = useState<ReadonlySet<string>>(new Set());
  const lastClicked = useRef<Attachment | null>(null);
  useEffect(() => setKeys(new Set()), [isSelecting]);
  if (!isSelecting) return null;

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

  return {
    attachments: shown.filter(has),
    state: (attachments) => howMany(attachments, has),
    toggle: (attachments) => set(attachments, !attachments.every(has)),
    click,
  };
}

/** The API acts on one conversation at a time. */
export function idsByConversation(attachments: Attachment[]) {
  const groups = Map.groupBy(attachments, ({ conversation }) => conversation);
  return Array.from(groups, ([conversation, group]) => ({
    conversation,
    ids: group.map(({ id }) => id),
  }));
}
