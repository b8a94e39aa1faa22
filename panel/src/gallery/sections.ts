// Sorts attachments under headings: by turn, by the notes' kinds and names, or as search results.

import type { Attachment, Conversation, Detail, Reference } from '../api';
import { dotted, formatAgo, t } from '../strings';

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
  /** The turn that it stands for, if it stands for one. */
  turn?: number;
}

const KINDS = ['character', 'place', 'screen', 'document', 'other'];

/** The latest turn first, since that is where the work is. */
export function byTurn(
  attachments: Attachment[],
  references: Reference[],
  turns: Detail['turns'],
): Section[] {
  const words = new Map(turns.map((turn) => [turn.number, turn.words]));
  const pointers = Map.groupBy(references, (one) => one.turn);
  const ofTurn = Map.groupBy(attachments, (one) => one.turn);
  for (const attachment of attachments) {
    for (const turn of attachment.later_turns ?? []) {
      if (!ofTurn.has(turn)) ofTurn.set(turn, []);
      ofTurn.get(turn)!.push(attachment);
    }
  }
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
      turn: number,
      beforeCompaction:
        ofTurn.get(number)?.every((one) => one.before_compaction && one.turn === number) ?? false,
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
      describe(conversations.get(id)),
      members,
    ),
  );
}

const describe = (conversation: Conversation | undefined) =>
  conversation ? dotted(agentOf(conversation), formatAgo(conversation.updated)) : '';

const AGENTS: Record<string, string> = {
  codex: 'Codex',
  claude: 'Claude Code',
  opencode: 'OpenCode',
  gemini: 'Gemini CLI',
  qwen: 'Qwen Code',
  pi: 'pi',
};

export const agentOf = ({ agent }: { agent: string }) => AGENTS[agent] ?? t('other-agent');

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
