// The list of conversations, latest first.

import { useState } from 'preact/hooks';
import type { Conversation } from './api';
import { titleOf } from './gallery/sections';
import { dotted, formatAgo, t } from './strings';

/** At a time, so that a store of hundreds does not slow every update. */
const PAGE = 40;

const AGENTS: Record<string, string> = {
  codex: 'Codex',
  claude: 'Claude Code',
  opencode: 'OpenCode',
  gemini: 'Gemini CLI',
  qwen: 'Qwen Code',
  pi: 'pi',
};

export const agentOf = ({ agent }: Conversation) => AGENTS[agent] ?? t('other-agent');

interface Props {
  conversations: Conversation[];
  current?: string | null;
  onOpen(id: string): void;
}

export function Conversations({ conversations, current, onOpen }: Props) {
  const [shown, setShown] = useState(PAGE);
  return (
    <ul class="conversations">
      {conversations.slice(0, shown).map((conversation) => (
        <li key={conversation.id}>
          <button
            class="entry"
            aria-current={conversation.id === current}
            onClick={() => onOpen(conversation.id)}
          >
            <span title={conversation.title}>{titleOf(conversation)}</span>
            <small>
              {dotted(
                agentOf(conversation),
                conversation.relation === 'fork' && t('relation-fork'),
                formatAgo(conversation.updated),
                t('attachments', { count: conversation.attachments }),
              )}
            </small>
          </button>
        </li>
      ))}
      {conversations.length > shown && (
        <li>
          <button class="link" onClick={() => setShown(shown + PAGE)}>
            {t('show-more')}
          </button>
        </li>
      )}
    </ul>
  );
}
