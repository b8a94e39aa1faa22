// What the user should know about this conversation right now.

import { useState } from 'preact/hooks';
import type { Detail, Notice as Event } from './api';
import { IdButtons, Notice } from './controls';
import { t } from './strings';

const WARNINGS: Event['kind'][] = ['not_rewritten', 'not_stored', 'refused'];

export const noticeText = ({ kind, detail }: Event) =>
  t(`notice-${kind}`, { detail, count: Number(detail) || 0 });

/** Only the latest turn's, and one of each kind; the summary lists earlier ones. */
export function Notices({ detail, onJump }: { detail: Detail; onJump(id: string): void }) {
  const { notices, requests, needed } = detail;
  const [dismissed, setDismissed] = useState<Record<string, number>>({});
  const since = requests.findLast(({ turn }) => turn !== requests.at(-1)!.turn)?.at ?? 0;
  const latest = new Map(
    notices.toSorted((a, b) => a.at - b.at).map((notice) => [notice.kind, notice]),
  );
  return (
    <>
      {[...latest.values()]
        .filter(({ at, kind }) => at > Math.max(since, dismissed[kind] ?? 0))
        .map((notice) => (
          <Notice
            key={notice.kind}
            tone={WARNINGS.includes(notice.kind) ? 'warning' : 'info'}
            onDismiss={() => setDismissed({ ...dismissed, [notice.kind]: notice.at })}
          >
            {noticeText(notice)}
          </Notice>
        ))}
      {needed.length > 0 && (
        <Notice tone="info" icon="fetched">
          {t('needed')} <IdButtons ids={needed} onJump={onJump} />
        </Notice>
      )}
    </>
  );
}
