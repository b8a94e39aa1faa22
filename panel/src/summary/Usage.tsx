// The totals of a period, by day or by conversation. It is what `cam stats` prints.

import { useState } from 'preact/hooks';
import type { Grouping, StatsGroup } from '../api';
import { Notice, Segments, Sheet } from '../controls';
import { useLive, whyUnread } from '../state/engine';
import { formatBytes, formatCount, formatPercent, t } from '../strings';
import { Figures } from './Figures';

/** How many days each period has, today included. */
const DAYS = { today: 1, week: 7, month: 30, all: undefined };
const REREAD_GAP_MS = 2000;
/** At a time, so that a store of hundreds of conversations opens at once. */
const PAGE = 40;

export function Usage({ here, onClose }: { here: string; onClose(): void }) {
  const [scope, setScope] = useState<'here' | 'everywhere'>('everywhere');
  const [period, setPeriod] = useState<keyof typeof DAYS>('week');
  const [by, setBy] = useState<Grouping>('day');
  const asked = {
    op: 'stats',
    conversation: scope === 'here' ? here : null,
    since: startOf(period),
  } as const;
  const total = useLive(asked, REREAD_GAP_MS);
  const groups = useLive({ ...asked, by }, REREAD_GAP_MS).value ?? [];
  const store = useLive({ op: 'overview' }, REREAD_GAP_MS).value;
  return (
    <Sheet title={t('usage')} onClose={onClose}>
      <div class="setup usage">
        <Segments
          label={t('usage-scope')}
          options={{ here: t('scope-here'), everywhere: t('scope-everywhere') }}
          value={scope}
          onChange={setScope}
        />
        <Segments
          label={t('period')}
          options={{
            today: t('period-today'),
            week: t('period-week'),
            month: t('period-month'),
            all: t('all'),
          }}
          value={period}
          onChange={setPeriod}
        />
        {total.failure && <Notice tone="danger">{whyUnread(total.failure)}</Notice>}
        <div>{total.value && <Figures {...total.value} />}</div>
        <Segments
          label={t('view')}
          options={{ day: t('by-day'), conversation: t('by-conversation') }}
          value={by}
          onChange={setBy}
        />
        {groups.length > 0 && <Groups groups={groups[0]!.day ? groups.toReversed() : groups} />}
        {store && (
          <p>{t('disk', { count: store.attachments, size: formatBytes(store.disk_bytes) })}</p>
        )}
      </div>
    </Sheet>
  );
}

function startOf(period: keyof typeof DAYS): number | undefined {
  const days = DAYS[period];
  if (days === undefined) return undefined;
  const today = new Date();
  return new Date(today.getFullYear(), today.getMonth(), today.getDate() + 1 - days).getTime();
}

function Groups({ groups }: { groups: StatsGroup[] }) {
  const [shown, setShown] = useState(PAGE);
  return (
    <>
      <table>
        <thead>
          <tr>
            <td />
            <th>{t('figure-requests')}</th>
            <th>{t('figure-bytes-saved')}</th>
            <th title={t('figure-cost')}>{t('column-cost')}</th>
          </tr>
        </thead>
        <tbody>
          {groups.slice(0, shown).map((group) => (
            <tr key={group.day ?? group.conversation}>
              <th scope="row" title={group.title ?? ''}>
                {group.day ?? (group.title || t('untitled'))}
              </th>
              <td>{formatCount(group.requests)}</td>
              <td>{formatBytes(group.bytes_in - group.bytes_out)}</td>
              <td>
                {group.estimated_direct_cost > 0 &&
                  t('about-size', {
                    size: formatPercent(group.cost / group.estimated_direct_cost),
                  })}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {groups.length > shown && (
        <button class="link" onClick={() => setShown(shown + PAGE)}>
          {t('show-more')}
        </button>
      )}
    </>
  );
}
