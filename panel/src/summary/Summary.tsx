// What the conversation costs, and its switches: a footer in a narrow panel, a column in a wide window.

import { useState } from 'preact/hooks';
import type { Detail, Estimate } from '../api';
import { Icon, IdButtons, Notice, Switch } from '../controls';
import { noticeText } from '../Notices';
import type { Choices } from '../state/choices';
import { standsAlone } from '../state/place';
import { formatAgo, formatBytes, t } from '../strings';
import { Chart } from './Chart';
import { Children } from './Children';
import { Figures } from './Figures';
import { Usage } from './Usage';

/** Older ones say nothing new. */
const NOTICES_LISTED = 5;

interface Props {
  detail: Detail;
  choices: Choices;
  roomy: boolean;
  onJump(id: string): void;
  onOpen(conversation: string): void;
}

export function Summary({ detail, choices, roomy, onJump, onOpen }: Props) {
  const { conversation, estimate, requests, notices, stats } = detail;
  const [unfolded, setUnfolded] = useState(false);
  const [showsUsage, setShowsUsage] = useState(false);
  const kept = choices.isOn(conversation, 'auto') ? 'pins' : 'checks';
  return (
    <aside class="summary" aria-label={t('summary')}>
      {roomy ? (
        <div class="estimate">
          <NextRequest {...estimate} />
        </div>
      ) : (
        <button class="estimate" aria-expanded={unfolded} onClick={() => setUnfolded(!unfolded)}>
          <NextRequest {...estimate} />
          <Icon name="down" />
        </button>
      )}
      {estimate.shortfalls.map(({ limit, value, ids }) => (
        <Notice key={limit} tone="warning">
          {t(`${kept}-over-budget`, {
            budget: t(`limit-${limit}`, { value, size: formatBytes(value) }),
            count: ids.length,
          })}{' '}
          <IdButtons ids={ids} onJump={onJump} />
        </Notice>
      ))}
      {estimate.voids_thinking && <Notice tone="warning">{t('voids-thinking')}</Notice>}
      {(roomy || unfolded) && (
        <div class="figures" tabIndex={0} role="group" aria-label={t('figures')}>
          {requests.length > 0 && <Chart requests={requests} />}
          <h2>{t('figures')}</h2>
          <Figures {...stats} />
          <button class="link" onClick={() => setShowsUsage(true)}>
            <Icon name="history" />
            {t('usage-open')}
          </button>
          {notices.length > 0 && <h2>{t('notices')}</h2>}
          {notices
            .toSorted((a, b) => b.at - a.at)
            .slice(0, NOTICES_LISTED)
            .map((notice) => (
              <p key={`${notice.at}${notice.kind}`}>
                {noticeText(notice)} <small>· {formatAgo(notice.at)}</small>
              </p>
            ))}
        </div>
      )}
      {detail.children.length > 0 && <Children detail={detail} choices={choices} onOpen={onOpen} />}
      <AutoSwitch detail={detail} choices={choices} />
      {showsUsage && <Usage here={conversation.id} onClose={() => setShowsUsage(false)} />}
    </aside>
  );
}

/** A side chat or a subagent has no switch of its own, and shows the one that it shares. */
function AutoSwitch({
  detail: { conversation, estimate },
  choices,
}: Pick<Props, 'detail' | 'choices'>) {
  const name = standsAlone(conversation) ? 'auto' : 'auto_children';
  const on = choices.isOn(conversation, name);
  let hint = on ? 'auto-on' : 'auto-off';
  if (!on && estimate.shortfalls.length > 0) hint = 'auto-off-short';
  if (conversation.paused) hint = 'auto-paused';
  if (name === 'auto_children') hint = 'auto-shared-hint';
  return (
    <Switch
      label={t(name === 'auto' ? 'auto' : 'auto-shared')}
      hint={t(hint)}
      on={on}
      onChange={(chosen) => choices.turn(conversation, name, chosen)}
    />
  );
}

/** Our own labels always add a little. Beyond this, the loss is worth a word. */
const NOTICEABLE_BYTES = 50_000;

function NextRequest({ bytes, full_bytes, is_upper_bound }: Estimate) {
  const differs = bytes < full_bytes || bytes > full_bytes + NOTICEABLE_BYTES;
  const share = full_bytes ? Math.min(bytes / full_bytes, 1) : 0;
  return (
    <>
      <span class="label">{t('next-request')}</span>
      <span class="amount">
        <b>
          {bytes > 0
            ? t(is_upper_bound ? 'at-most-size' : 'about-size', { size: formatBytes(bytes) })
            : '—'}
        </b>{' '}
        {differs && <span>{t('instead-of', { size: formatBytes(full_bytes) })}</span>}
      </span>
      <span class="meter">
        <span style={{ width: `${100 * share}%` }} />
      </span>
    </>
  );
}
