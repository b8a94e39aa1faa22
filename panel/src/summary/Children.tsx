// Side chats and subagents: one line with their switch, and unfolded each one's last request.

import { useState } from 'preact/hooks';
import type { Detail, RequestSize } from '../api';
import { Icon, Switch } from '../controls';
import { titleOf } from '../gallery/sections';
import type { Choices } from '../state/choices';
import { dotted, formatBytes, t } from '../strings';

interface Props {
  detail: Detail;
  choices: Choices;
  onOpen(conversation: string): void;
}

export function Children({ detail: { conversation, children }, choices, onOpen }: Props) {
  const [unfolded, setUnfolded] = useState(false);
  const sideChats = children.filter((child) => child.conversation.relation === 'side_chat').length;
  const subagents = children.length - sideChats;
  const label = dotted(
    sideChats > 0 && t('side-chats', { count: sideChats }),
    subagents > 0 && t('subagents', { count: subagents }),
  );
  return (
    <div class="children">
      <button
        class="fold"
        aria-expanded={unfolded}
        title={label}
        onClick={() => setUnfolded(!unfolded)}
      >
        <Icon name="right" />
        <span>{sideChats && subagents ? t('side-tasks', { count: children.length }) : label}</span>
      </button>
      <Switch
        label={t('auto-children')}
        on={choices.isOn(conversation, 'auto_children')}
        onChange={(on) => choices.turn(conversation, 'auto_children', on)}
      />
      {unfolded && (
        <ul>
          {children.map(({ conversation: child, last_request }) => (
            <li key={child.id}>
              <button class="entry" onClick={() => onOpen(child.id)}>
                <span>{dotted(t(`relation-${child.relation}`), titleOf(child))}</span>
                <small>{lastRequest(last_request)}</small>
              </button>
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}

function lastRequest(request: RequestSize | null) {
  if (!request) return t('no-request');
  const { bytes_in, bytes_out, sent, left_out } = request;
  const instead =
    bytes_in > bytes_out ? ` ${t('instead-of', { size: formatBytes(bytes_in) })}` : '';
  return dotted(
    formatBytes(bytes_out) + instead,
    t('sent-count', { sent }),
    t('left-out-count', { left_out }),
  );
}
