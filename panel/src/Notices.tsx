// What the user should know about this conversation right now.

import type { Attachment, Detail, Notice as Event } from './api';
import { IdButtons, Notice } from './controls';
import { canChoose, type Choices } from './state/choices';
import { useEngine } from './state/engine';
import { t } from './strings';

const WARNINGS: Event['kind'][] = ['not_rewritten', 'not_stored', 'refused'];

export const noticeText = ({ kind, detail }: Event) =>
  t(`notice-${kind}`, { detail, count: Number(detail) || 0 });

interface Props {
  detail: Detail;
  choices: Choices;
  onJump(id: string): void;
}

/** Only the latest turn's, newest first; the summary lists earlier ones. */
export function Notices(props: Props) {
  const { change } = useEngine();
  const { conversation, notices, requests, needed } = props.detail;
  const since = requests.findLast(({ turn }) => turn !== requests.at(-1)!.turn)?.at ?? 0;
  const dismiss = ({ kind }: Event) =>
    change({ op: 'dismiss_notice', conversation: conversation.id, kind });
  return (
    <>
      {needed.length > 0 && <Needed {...props} />}
      {notices
        .filter(({ at }) => at > since)
        .toSorted((a, b) => b.at - a.at)
        .map((notice) => (
          <Notice
            key={notice.kind}
            tone={WARNINGS.includes(notice.kind) ? 'warning' : 'info'}
            onDismiss={() => dismiss(notice)}
          >
            {noticeText(notice)}
          </Notice>
        ))}
    </>
  );
}

/** What the model has asked for, and whether it will get it. */
function Needed({ detail: { needed, attachments, estimate }, choices, onJump }: Props) {
  const missing = attachments.filter(
    ({ id }) => needed.includes(id) && !estimate.sent.includes(id),
  );
  // By what is saved and not by what is clicked, since that is what the estimate is of.
  const isSaved = (one: Attachment) => (choices.verb(one) === 'pin' ? one.pinned : one.checked);
  const grantable = missing.filter((one) => canChoose(one) && !isSaved(one));
  const isGranted = missing.length === 0;
  return (
    <Notice tone={isGranted ? 'success' : 'info'} icon={isGranted ? 'check' : 'fetched'}>
      <p>
        {t('needed')} <IdButtons ids={needed} onJump={onJump} />
      </p>
      {grantable[0] ? (
        <button class="button" onClick={() => choices.choose(grantable, true)}>
          {t(choices.verb(grantable[0]) === 'pin' ? 'grant-by-pin' : 'grant-by-check', {
            count: grantable.length,
          })}
        </button>
      ) : (
        <p>{t(isGranted ? 'granted' : 'not-grantable', { count: needed.length })}</p>
      )}
    </Notice>
  );
}
