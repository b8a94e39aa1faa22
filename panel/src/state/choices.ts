// Pins, checks and switches. A click shows at once, and stands until a read that began after it was saved.

import { useRef, useState } from 'preact/hooks';
import type { Attachment, Conversation } from '../api';
import type { Request } from '../transport';
import { useEngine } from './engine';
import { keyOf } from './thumbnails';

type Switch = 'auto' | 'auto_children';

export interface Choices {
  isOn(conversation: Conversation, name: Switch): boolean;
  turn(conversation: Conversation, name: Switch, on: boolean): void;
  /** Whether a click on this attachment pins it, rather than checks it. */
  pins(attachment: Attachment): boolean;
  /** Pinned or checked, by the mode. */
  isChosen(attachment: Attachment): boolean;
  /** How many of these are chosen: all, none or some. */
  state(attachments: Attachment[]): boolean | 'mixed';
  /** Chooses all, or none if all were. They are of one conversation. */
  toggle(attachments: Attachment[]): void;
}

export const canChoose = ({ status, reason }: Attachment) =>
  status !== 'not_removable' && status !== 'abandoned' && reason !== 'forgotten';

/** `readAt` is when the oldest of the data on screen was asked for. */
export function useChoices(conversations: Map<string, Conversation>, readAt: number): Choices {
  const { change } = useEngine();
  const clicks = useRef(new Map<string, { on: boolean; savedAt: number }>()).current;
  const [, redraw] = useState({});

  for (const [key, { savedAt }] of clicks) if (savedAt <= readAt) clicks.delete(key);

  async function set(keys: string[], on: boolean, request: Request) {
    const click = { on, savedAt: Infinity };
    for (const key of keys) clicks.set(key, click);
    redraw({});
    click.savedAt = (await change(request)) ? performance.now() : 0;
    redraw({});
  }

  const isOn = (conversation: Conversation, name: Switch) =>
    clicks.get(`${conversation.id}/${name}`)?.on ?? conversation[name];

  function pins(attachment: Attachment) {
    const conversation = conversations.get(attachment.conversation);
    return !conversation || isOn(conversation, 'auto');
  }

  function isChosen(attachment: Attachment) {
    const field = pins(attachment) ? 'pinned' : 'checked';
    return (
      (clicks.size ? clicks.get(`${keyOf(attachment)}/${field}`)?.on : undefined) ??
      attachment[field]
    );
  }

  function state(attachments: Attachment[]) {
    const open = attachments.filter(canChoose);
    const chosen = open.filter(isChosen).length;
    return chosen > 0 && (chosen === open.length || 'mixed');
  }

  return {
    isOn,
    pins,
    isChosen,
    state,
    turn: ({ id }, name, on) => void set([`${id}/${name}`], on, { op: name, conversation: id, on }),
    toggle(attachments) {
      const open = attachments.filter(canChoose);
      if (!open[0]) return;
      const on = state(open) !== true;
      const [field, action] = pins(open[0])
        ? (['pinned', on ? 'pin' : 'unpin'] as const)
        : (['checked', on ? 'check' : 'uncheck'] as const);
      const keys = open.map((attachment) => `${keyOf(attachment)}/${field}`);
      const target = { ids: open.map(({ id }) => id) };
      void set(keys, on, { op: 'select', conversation: open[0].conversation, action, target });
    },
  };
}
