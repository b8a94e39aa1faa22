// What a search says beside its tiles: how many hits there are, and why each is one.

import type { Excerpt } from '../api';
import { IconButton } from '../controls';
import { HITS_PER_PAGE, type Search } from '../state/search';
import { dotted, t } from '../strings';

/** The true count, and the way to the other pages. */
export function HitCount({ search: { found, offset, turnTo } }: { search: Search }) {
  if (!found || found.total === 0) return null;
  const { total, partial } = found;
  const end = Math.min(offset + HITS_PER_PAGE, total);
  const isPaged = total > HITS_PER_PAGE || offset > 0;
  return (
    <div class="hit-count">
      <span role="status">
        {dotted(t('matches', { count: total }), partial && t('partial-matches'))}
      </span>
      {isPaged && (
        <>
          <small>{`${Math.min(offset + 1, end)}–${end}`}</small>
          <IconButton
            icon="left"
            label={t('previous-matches')}
            onClick={() => turnTo(Math.max(offset - HITS_PER_PAGE, 0))}
          />
          <IconButton
            icon="right"
            label={t('next-matches')}
            onClick={() => end < total && turnTo(end)}
          />
        </>
      )}
    </div>
  );
}

export function MatchedWords({ excerpt: { field, pieces } }: { excerpt: Excerpt }) {
  return (
    <>
      <small>{t(`field-${field}`)}</small>{' '}
      {pieces.map(({ text, matched }, index) => (matched ? <mark key={index}>{text}</mark> : text))}
    </>
  );
}
