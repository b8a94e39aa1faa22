// One request in the log: a line with its outcome, and unfolded all that cam did to it.

import { useState } from 'preact/hooks';
import type { Attachment, Conversation, LogEntry, LoggedAttempt } from '../api';
import { Icon, IdButtons, Notice } from '../controls';
import { titleOf } from '../gallery/sections';
import { SharedPauseHint } from '../Pause';
import { useEngine } from '../state/engine';
import { dotted, formatBytes, formatFitCause, formatIds, formatTime, shared, t } from '../strings';

export type Locate = (attachment: Pick<Attachment, 'conversation' | 'id'>) => void;

interface Props {
  entry: LogEntry;
  conversation: Conversation | undefined;
  /** Whether it is of another conversation than the one that is shown. */
  isForeign: boolean;
  isLatest: boolean;
  onLocate: Locate;
}

const hasFailed = ({ status, error }: LogEntry | LoggedAttempt) =>
  error !== null || status === null || status >= 400;

const statusOf = ({ status }: LogEntry | LoggedAttempt) =>
  String(status ?? shared('log-no-status'));

export function Entry({ entry, conversation, isForeign, isLatest, onLocate }: Props) {
  const [isOpen, setIsOpen] = useState(isLatest && hasFailed(entry));
  const { purpose, turn, bytes_in, bytes_out, attempts, error } = entry;
  return (
    <li class={isForeign ? 'foreign' : ''}>
      <button class="fold" aria-expanded={isOpen} onClick={() => setIsOpen(!isOpen)}>
        <Icon name="right" />
        <span class="headline">
          <b class={`fate ${hasFailed(entry) ? 'failed' : 'sent'}`}>{statusOf(entry)}</b>
          <span>
            {dotted(
              shared(`log-purpose-${purpose}`, { turn: turn ?? '' }),
              attempts.length > 1 && t('log-attempts', { count: attempts.length }),
              isForeign && conversation && titleOf(conversation),
            )}
          </span>
          <small>{formatTime(entry.time)}</small>
        </span>
        <small>
          {dotted(
            `${formatBytes(bytes_in)} → ${formatBytes(bytes_out)}`,
            entry.bypass === 'paused' && shared('log-bypass-paused'),
            !isOpen && error,
          )}
        </small>
      </button>
      {isOpen && (
        <div class="report">
          {error && <p class="error">{shared('log-error', { error })}</p>}
          {conversation && entry.suspects.length > 0 && (
            <WayOut suspects={entry.suspects} conversation={conversation} onLocate={onLocate} />
          )}
          {whatWasDone(entry).map((line) => (
            <p key={line}>{line}</p>
          ))}
          {attempts.length > 1 &&
            attempts.map((attempt, index) => <p key={index}>{describeAttempt(attempt, index)}</p>)}
          {entry.inserted.length > 0 && (
            <>
              <h3>{t('log-inserted')}</h3>
              <pre tabIndex={0}>{entry.inserted.join('\n\n')}</pre>
            </>
          )}
          <small>{dotted(entry.model, entry.upstream + entry.path)}</small>
        </div>
      )}
    </li>
  );
}

/** Names what may have caused a refusal that no retry cured, and what the user can do. */
function WayOut(props: { suspects: string[]; conversation: Conversation; onLocate: Locate }) {
  const { change } = useEngine();
  const { id: conversation, paused } = props.conversation;
  return (
    <Notice tone="warning">
      <p>
        {t('log-suspects')}{' '}
        <IdButtons ids={props.suspects} onJump={(id) => props.onLocate({ conversation, id })} />
      </p>
      <p>{t('log-way-out')}</p>
      {!paused && <SharedPauseHint conversation={props.conversation} />}
      {!paused && (
        <button class="button" onClick={() => change({ op: 'pause', conversation, on: true })}>
          <Icon name="pause" />
          {t('pause-here')}
        </button>
      )}
    </Notice>
  );
}

function whatWasDone(entry: LogEntry): string[] {
  const { bypass, bypass_cause, blanked, fit_causes = [], left_out, inserted } = entry;
  const list = (name: 'sent' | 'added' | 'fitted' | 'duplicates', ids = entry[name]) =>
    ids.length > 0 && shared(`log-${name}`, { ids: formatIds(ids) });
  const explained = new Set(fit_causes.flatMap(({ ids }) => ids));
  const isUnchanged =
    !bypass && !blanked && inserted.length === 0 && entry.bytes_in === entry.bytes_out;
  const lines = [
    isUnchanged && shared('log-unchanged'),
    bypass &&
      shared('log-bypass', { why: shared(`log-bypass-${bypass}`, { cause: bypass_cause ?? '' }) }),
    blanked && shared('log-blanked'),
    list('sent'),
    list('added'),
    list(
      'fitted',
      entry.fitted.filter((id) => !explained.has(id)),
    ),
    list('duplicates'),
    ...fit_causes.map((group) =>
      shared('log-fitted-because', { why: formatFitCause(group), ids: formatIds(group.ids) }),
    ),
    ...left_out.map(({ reason, ids }) =>
      shared('log-left-out', { why: shared(`log-reason-${reason}`), ids: formatIds(ids) }),
    ),
  ];
  return lines.filter((line) => typeof line === 'string');
}

function describeAttempt(attempt: LoggedAttempt, index: number): string {
  const facts = dotted(
    formatBytes(attempt.bytes_out),
    t('attachments', { count: attempt.attachments }),
    ...attempt.remedies.map((remedy) => shared(`log-remedy-${remedy}`)),
  );
  const heading = shared('log-attempt', { number: index + 1, facts });
  return `${heading} ${dotted(statusOf(attempt), attempt.error)}`;
}
