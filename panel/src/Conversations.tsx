// The list of conversations, latest first. Those without attachments of their own are left out until they are asked for.

import { useState } from 'preact/hooks';
import type { Conversation } from './api';
import { agentOf, titleOf } from './gallery/sections';
import { dotted, formatAgo, t } from './strings';

/** At a time, so that a store of hundreds does not slow every update. */
const PAGE = 40;

interface Props {
  conversations: Conversation[];
  current?: string | null;
  onOpen(id: string): void;
}

export function Conversations({ conversations, current, onOpen }: Props) {
  const [shown, setShown] = useState(PAGE);
  const [showsAll, setShowsAll] = useState(false);
  const withPictures = conversations.filter(
    ({ id, attachments, project_pins }) => attachments > project_pins || id === current,
  );
  const listed = showsAll || !current ? conversations : withPictures;
  return (
    <ul class="conversations">
      {listed.slice(0, shown).map((conversation) => (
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
      {listed.length > shown && (
        <li>
          <button class="link" onClick={() => setShown(shown + PAGE)}>
            {t('show-more')}
          </button>
        </li>
      )}
      {listed.length <= shown && listed.length < conversations.length && (
        <li>
          <button class="link" onClick={() => setShowsAll(true)}>
            {t('show-text-only', { count: conversations.length - listed.length })}
          </button>
        </li>
      )}
    </ul>
  );
}
