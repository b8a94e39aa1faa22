// One conversation: its notices, its three tabs and its summary.

import type { ComponentChildren } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { Attachment, Conversation, Detail } from './api';
import { Attachments } from './Attachments';
import { Segments } from './controls';
import type { Jump } from './gallery/Gallery';
import { Library } from './library/Library';
import { Log } from './log/Log';
import { Notices } from './Notices';
import { useChoices } from './state/choices';
import { ConversationsContext } from './state/conversations';
import { useEngine } from './state/engine';
import { useSearch } from './state/search';
import { keyOf } from './state/thumbnails';
import { t } from './strings';
import { Summary } from './summary/Summary';
import { ApproveContext, useThinkingWarning } from './ThinkingWarning';
import { useFilter } from './Toolbar';

interface Props {
  detail: Detail;
  /** When the older of `detail` and `conversations` was asked for. */
  readAt: number;
  conversations: Conversation[] | undefined;
  roomy: boolean;
  /** What stands above the tabs. */
  children: ComponentChildren;
  /** The key of an attachment to open on. */
  arrival: string | undefined;
  onOpen(conversation: string, arrival?: string): void;
}

export function Workspace(props: Props) {
  const { detail, readAt, conversations, roomy, arrival, onOpen } = props;
  const { say } = useEngine();
  const here = detail.conversation.id;
  const [filter, refine] = useFilter(here);
  const [jump, setJump] = useState<Jump | null>(arrival ? { key: arrival, flash: true } : null);
  const [isSelecting, setIsSelecting] = useState(false);

  const byId = useMemo(
    () => new Map([...(conversations ?? []), detail.conversation].map((one) => [one.id, one])),
    [conversations, detail],
  );
  const known = useMemo(() => ({ here, conversations: byId }), [here, byId]);
  const search = useSearch(filter.query, filter.scope === 'everywhere', detail, byId);
  const [approve, thinkingWarning] = useThinkingWarning(detail);
  const choices = useChoices(byId, Math.min(readAt, search.readAt), approve);

  function jumpTo(id: string) {
    const target = detail.attachments.find((attachment) => attachment.id === id);
    if (!target) return say(t('not-here', { id }));
    const source = filter.source === target.source ? filter.source : '';
    refine({ tab: 'attachments', query: '', source });
    setJump({ key: keyOf(target), flash: true });
  }

  function locate(attachment: Pick<Attachment, 'conversation' | 'id'>) {
    if (attachment.conversation === here) jumpTo(attachment.id);
    else onOpen(attachment.conversation, keyOf(attachment));
  }

  const collection = { choices, here, isSelecting, jump, onJump: setJump, onLocate: locate };
  return (
    <ApproveContext.Provider value={approve}>
      <main>
        {props.children}
        <div class="tabs">
          <Segments
            label={t('tabs')}
            options={{ attachments: t('gallery'), library: t('library'), log: t('log') }}
            value={filter.tab}
            onChange={(tab) => refine({ tab })}
          />
          {filter.tab !== 'log' && (
            <button class="link" onClick={() => setIsSelecting(!isSelecting)}>
              {t(isSelecting ? 'done' : 'select')}
            </button>
          )}
        </div>
        <div class="notices" aria-live="polite">
          {filter.tab === 'attachments' && (
            <Notices detail={detail} choices={choices} onJump={jumpTo} />
          )}
        </div>
        <ConversationsContext.Provider value={known}>
          {filter.tab === 'attachments' && (
            <Attachments
              {...collection}
              detail={detail}
              conversations={byId}
              search={search}
              filter={filter}
              onRefine={refine}
            />
          )}
          {filter.tab === 'library' && (
            <Library {...collection} conversation={detail.conversation} />
          )}
        </ConversationsContext.Provider>
        {filter.tab === 'log' && <Log here={here} conversations={byId} onLocate={locate} />}
      </main>
      <Summary detail={detail} choices={choices} roomy={roomy} onJump={jumpTo} onOpen={onOpen} />
      {thinkingWarning}
    </ApproveContext.Provider>
  );
}
