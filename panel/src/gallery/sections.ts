// Sorts attachments under headings: by turn, by the notes' kinds and names, or as search results.

import type { Attachment, Conversation, Detail, Reference } from '../api';
import { dotted, t } from '../strings';

export interface Section {
  key: string;
  title: string;
  subtitle: string;
  attachments: Attachment[];
  references: Reference[];
  /** Whether long runs of screenshots are stacked. */
  stacks: boolean;
  /** Said once in a turn's heading, when it is true of every attachment. */
  beforeCompaction: boolean;
}

const KINDS = ['character', 'place', 'screen', 'document', 'other'];

/** The latest turn first, since that is where the work is. */
export function byTurn(
  attachments: Attachment[],
  references: Reference[],
  turns: Detail['turns'],
): Section[] {
  const words = new Map(turns.map((turn) => [turn.number, turn.words]));
  const [ofTurn, pointers] = [
    Map.groupBy(attachments, (one) => one.turn),
    Map.groupBy(references, (one) => one.turn),
  ];
  return [...new Set([...ofTurn.keys(), ...pointers.keys()])]
    .sort((a, b) => b - a)
    .map((number) => ({
      ...section(
        `turn/${number}`,
        t('turn', { number }),
        words.get(number) ?? '',
        ofTurn.get(number) ?? [],
      ),
      references: pointers.get(number) ?? [],
      stacks: true,
      beforeCompaction: ofTurn.get(number)?.every((one) => one.before_compaction) ?? false,
    }));
}

export function bySubject(attachments: Attachment[]): Section[] {
  const rank = ({ note }: Attachment) => {
    if (!note?.kind && !note?.text) return KINDS.length;
    return KINDS.indexOf(note.kind && KINDS.includes(note.kind) ? note.kind : 'other');
  };
  const sorted = attachments.toSorted((a, b) => rank(a) - rank(b));
  const groups = Map.groupBy(
    sorted,
    (one) => `subject/${rank(one)}/${one.note?.name?.toLowerCase() ?? ''}`,
  );
  return Array.from(groups, ([key, members]) => {
    const [name, kind] = [members[0]!.note?.name, t(`kind-${KINDS[rank(members[0]!)] ?? 'none'}`)];
    const subtitle = dotted(name && kind, t('attachments', { count: members.length }));
    return { ...section(key, name || kind, subtitle, members), stacks: true };
  });
}

/** Keeps the ranking: each conversation stands where its best match does. */
export function byConversation(
  matches: Attachment[],
  conversations: Map<string, Conversation>,
): Section[] {
  const groups = Map.groupBy(matches, (one) => one.conversation);
  return Array.from(groups, ([id, members]) =>
    section(
      `matches/${id}`,
      titleOf(conversations.get(id)),
      t('matches', { count: members.length }),
      members,
    ),
  );
}

export const titleOf = (conversation: Conversation | undefined) =>
  conversation?.title || t('untitled');

function section(key: string, title: string, subtitle: string, attachments: Attachment[]): Section {
  return {
    key,
    title,
    subtitle,
    attachments,
    references: [],
    stacks: false,
    beforeCompaction: false,
  };
}
