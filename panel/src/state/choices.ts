// Pins, checks and switches. A click shows at once, and stands until a read that began after it was saved.

import { useRef, useState } from 'preact/hooks';
import type { Action, Attachment, Choice, Conversation } from '../api';
import type { Request } from '../transport';
import { useEngine } from './engine';
import { keyOf } from './thumbnails';

type Switch = 'auto' | 'auto_children';

/** To pin, to check so that it is sent, or in the library to pin for the project. */
export type Verb = 'pin' | 'send' | 'project-pin';

export interface Choices {
  isOn(conversation: Conversation, name: Switch): boolean;
  turn(conversation: Conversation, name: Switch, on: boolean): void;
  /** What choosing this attachment does. */
  verb(attachment: Attachment): Verb;
  /** Pinned or checked, by the mode. */
  isChosen(attachment: Attachment): boolean;
  /** How many of these are chosen: all, none or some. */
  state(attachments: Attachment[]): boolean | 'mixed';
  /** Pins or checks all of these, or none. Those with another verb than the first are left alone. */
  choose(attachments: Attachment[], on: boolean): void;
  /** Chooses all, or none if all were. */
  toggle(attachments: Attachment[]): void;
  /** Makes one that is still sent leave with the next request. */
  drop(attachment: Attachment): void;
}

/** Resolves to whether the user stands by a choice, once told what it costs. */
export type Approve = (conversation: string, choice: Choice) => Promise<boolean>;

/** A pin on something that was rewound does nothing, but can still be taken off. */
export const canChoose = ({ status, reason, pinned }: Attachment) =>
  status !== 'not_removable' && (status !== 'abandoned' || pinned) && reason !== 'forgotten';

/** Whether all, none or some of these pass a test, as a checkbox says it. */
export function howMany(attachments: Attachment[], test: (attachment: Attachment) => boolean) {
  return attachments.some(test) && (attachments.every(test) || 'mixed');
}

/** `readAt` is when the oldest of the data on screen was asked for. */
export function useChoices(
  conversations: Map<string, Conversation>,
  readAt: number,
  approve: Approve,
): Choices {
  const { change } = useEngine();
  const clicks = useRef(new Map<string, { on: boolean; savedAt: number }>()).current;
  const queue = useRef(Promise.resolve(true));
  const [, redraw] = useState({});

  for (const [key, { savedAt }] of clicks) if (savedAt <= readAt) clicks.delete(key);

  /** Saves choices in the order of the clicks, although some have to be approved first. */
  function save(request: Request & { conversation: string }, choice?: Choice) {
    queue.current = queue.current.then(async () => {
      const isApproved = !choice || (await approve(request.conversation, choice));
      return isApproved && change(request);
    });
    return queue.current;
  }

  const select = (conversation: string, action: Action, ids: string[]) =>
    save({ op: 'select', conversation, action, target: { ids } }, { select: { action, ids } });

  async function showUntilRead(keys: string[], on: boolean, saving: Promise<boolean>) {
    const click = { on, savedAt: Infinity };
    for (const key of keys) clicks.set(key, click);
    redraw({});
    click.savedAt = (await saving) ? performance.now() : 0;
    redraw({});
  }

  const isOn = (conversation: Conversation, name: Switch) =>
    clicks.get(`${conversation.id}/${name}`)?.on ?? conversation[name];

  function turn({ id }: Conversation, name: Switch, on: boolean) {
    const choice = name === 'auto' ? { auto: on } : undefined;
    void showUntilRead([`${id}/${name}`], on, save({ op: name, conversation: id, on }, choice));
  }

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

  /** A control is labelled with the verb of the first, so it must do nothing else to the others. */
  function sharingVerb(attachments: Attachment[]) {
    const choosable = attachments.filter(canChoose);
    return choosable.filter((one) => pins(one) === pins(choosable[0]!));
  }

  const state = (attachments: Attachment[]) => howMany(sharingVerb(attachments), isChosen);

  function choose(attachments: Attachment[], on: boolean) {
    const groups = Map.groupBy(sharingVerb(attachments), (one) => one.conversation);
    for (const [conversation, group] of groups) {
      const [field, action] = pins(group[0]!)
        ? (['pinned', on ? 'pin' : 'unpin'] as const)
        : (['checked', on ? 'check' : 'uncheck'] as const);
      const keys = group.map((attachment) => `${keyOf(attachment)}/${field}`);
      const ids = group.map(({ id }) => id);
      void showUntilRead(keys, on, select(conversation, action, ids));
    }
  }

  return {
    isOn,
    turn,
    verb: (attachment) => (pins(attachment) ? 'pin' : 'send'),
    isChosen,
    state,
    choose,
    toggle: (attachments) => choose(attachments, state(attachments) !== true),
    drop: ({ conversation, id }) => void select(conversation, 'drop', [id]),
  };
}
