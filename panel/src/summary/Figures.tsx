// The totals of some requests. A loss is named as one.

import type { Stats } from '../api';
import { formatBytes, formatCount, formatPercent, t } from '../strings';

export function Figures(stats: Stats) {
  const {
    bytes_in,
    bytes_out,
    input_tokens,
    estimated_tokens_saved: tokens,
    estimated_direct_cost: direct,
  } = stats;
  const rows: [string, string | false][] = [
    ['requests', formatCount(stats.requests)],
    ['uploaded', formatBytes(bytes_out)],
    [
      bytes_in < bytes_out ? 'bytes-added' : 'bytes-saved',
      formatBytes(Math.abs(bytes_in - bytes_out)),
    ],
    ['input-tokens', input_tokens > 0 && formatCount(input_tokens)],
    ['cache-hits', input_tokens > 0 && formatPercent(stats.cache_read_tokens / input_tokens)],
    [
      tokens < 0 ? 'tokens-added' : 'tokens-saved',
      t('about-size', { size: formatCount(Math.abs(tokens)) }),
    ],
    [
      'cost',
      direct > 0 && stats.cost > 0 && t('about-size', { size: formatPercent(stats.cost / direct) }),
    ],
    ['thinking-dropped', stats.thinking_dropped > 0 && formatCount(stats.thinking_dropped)],
  ];
  return (
    <>
      <dl class="totals">
        {rows.map(
          ([name, value]) =>
            value && (
              <div key={name}>
                <dt>{t(`figure-${name}`)}</dt>
                <dd>{value}</dd>
              </div>
            ),
        )}
      </dl>
      <small>{t('estimates')}</small>
    </>
  );
}
