// What happened to each request, latest first. It is what `cam log` prints.

import { useState } from 'preact/hooks';
import type { Conversation } from '../api';
import { Empty, Segments } from '../controls';
import { useLive, whyUnread } from '../state/engine';
import { shared, t } from '../strings';
import { Entry, type Locate } from './Entry';

/** An entry holds every placeholder of its request, so they are read a few at a time. */
const PAGE = 25;
const REREAD_GAP_MS = 1000;

interface Props {
  /** The conversation that is shown. */
  here: string;
  conversations: Map<string, Conversation>;
  onLocate: Locate;
}

export function Log({ here, conversations, onLocate }: Props) {
  const [scope, setScope] = useState<'here' | 'everywhere'>('here');
  const [limit, setLimit] = useState(PAGE);
  const conversation = scope === 'here' ? here : null;
  const { value: entries, failure } = useLive(
    { op: 'log', conversation, since: null, limit },
    REREAD_GAP_MS,
  );
  const latestFirst = entries?.toReversed() ?? [];
  return (
    <>
      <div class="toolbar">
        <Segments
          label={t('log-scope')}
          options={{ here: t('scope-here'), everywhere: t('scope-everywhere') }}
          value={scope}
          onChange={setScope}
        />
      </div>
      {failure && <Empty icon="alert" title={t('not-shown')} hint={whyUnread(failure)} />}
      {entries?.length === 0 && (
        <Empty icon="history" title={shared('log-empty')} hint={t('log-empty-hint')} />
      )}
      {latestFirst.length > 0 && (
        <ul class="log" aria-label={t('log')}>
          {latestFirst.map((entry, index) => (
            <Entry
              key={`${entry.time}/${entry.conversation}/${entry.bytes_in}`}
              entry={entry}
              conversation={conversations.get(entry.conversation ?? '')}
              isForeign={entry.conversation !== here}
              isLatest={index === 0}
              onLocate={onLocate}
            />
          ))}
          {latestFirst.length >= limit && (
            <li>
              <button class="link" onClick={() => setLimit(2 * limit)}>
                {t('show-more')}
              </button>
            </li>
          )}
        </ul>
      )}
    </>
  );
}
