// Each request's size as it went out, in front of its size as the agent made it.

import type { RequestSize } from '../api';
import { formatBytes, t } from '../strings';

/** More would be thinner than their gaps. Beyond this, a bar stands for the largest of several requests. */
const MAX_BARS = 48;

export function Chart({ requests }: { requests: RequestSize[] }) {
  const each = Math.ceil(requests.length / MAX_BARS);
  const bars = Array.from(
    Map.groupBy(requests, (_, index) => Math.floor(index / each)).values(),
    (group) => ({
      number: group[0]!.turn,
      made: Math.max(...group.map((request) => request.bytes_in)),
      sent: Math.max(...group.map((request) => request.bytes_out)),
    }),
  );
  const peak = (name: 'made' | 'sent') => Math.max(...bars.map((bar) => bar[name]));
  const top = Math.max(peak('made'), peak('sent'), 1);
  const sizes = (made: number, sent: number) => ({
    made: formatBytes(made),
    sent: formatBytes(sent),
  });
  return (
    <>
      <h2>{t('chart')}</h2>
      <div
        class="chart"
        role="img"
        aria-label={t('chart-peaks', sizes(peak('made'), peak('sent')))}
      >
        {bars.map(({ number, made, sent }, index) => (
          <span key={index} title={t('chart-bar', { number, ...sizes(made, sent) })}>
            <span class="made" style={{ height: `${(100 * made) / top}%` }} />
            <span class="sent" style={{ height: `${(100 * sent) / top}%` }} />
          </span>
        ))}
      </div>
      <div class="legend">
        <span class="sent">{t('chart-sent', { size: formatBytes(peak('sent')) })}</span>
        <span class="made">{t('chart-made', { size: formatBytes(peak('made')) })}</span>
      </div>
    </>
  );
}
