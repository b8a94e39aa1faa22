// The conversation's own attachments, or the hits of a search.

import { useMemo } from 'preact/hooks';
import type { Conversation, Detail } from './api';
import { Empty } from './controls';
import { Collection, type CollectionProps } from './gallery/Collection';
import { HitCount } from './gallery/hits';
import { byConversation, bySubject, byTurn } from './gallery/sections';
import { RecognitionHint } from './setup/Recognition';
import { whyUnread } from './state/engine';
import type { Search } from './state/search';
import { t } from './strings';
import { type Filter, Toolbar } from './Toolbar';

interface Props extends Omit<CollectionProps, 'sections' | 'children'> {
  detail: Detail;
  conversations: Map<string, Conversation>;
  search: Search;
  filter: Filter;
  onRefine(change: Partial<Filter>): void;
}

export function Attachments({
  detail,
  conversations,
  search,
  filter,
  onRefine,
  ...collection
}: Props) {
  const { query, scope, view, source } = filter;
  const { hits } = search;
  const attachments = hits ?? detail.attachments;

  // The headings are worded here, and a host can change the language.
  const sections = useMemo(() => {
    const shown = source ? attachments.filter((one) => one.source === source) : attachments;
    if (hits) return byConversation(shown, conversations);
    if (view === 'subjects') return bySubject(shown);
    return byTurn(shown, source ? [] : detail.references, detail.turns);
  }, [attachments, source, view, hits && conversations, document.documentElement.lang]);

  return (
    <>
      <Toolbar filter={filter} attachments={attachments} onChange={onRefine} />
      <HitCount search={search} />
      <Collection
        {...collection}
        sections={sections}
        listKey={hits ? `${scope}/${source}/${query}/${search.offset}` : `${view}/${source}`}
        onLocate={hits ? collection.onLocate : undefined}
      >
        <Nothing filter={filter} search={search} onRefine={onRefine} />
      </Collection>
    </>
  );
}

/** Says why the gallery is empty, and offers the next thing to try. */
function Nothing({ filter, search, onRefine }: Pick<Props, 'filter' | 'search' | 'onRefine'>) {
  const { scope, source } = filter;
  if (search.failure)
    return <Empty icon="alert" title={t('not-shown')} hint={whyUnread(search.failure)} />;
  if (!search.hits && !source)
    return <Empty icon="image" title={t('no-images')} hint={t('no-images-hint')} />;
  if (search.hits && !search.found) return null;
  const [label, change]: [string, Partial<Filter>] = source
    ? ['show-all-sources', { source: '' }]
    : scope === 'here'
      ? ['search-everywhere', { scope: 'everywhere' }]
      : ['clear-search', { query: '' }];
  return (
    <Empty icon="search" title={t('no-matches')} hint={t('no-matches-hint')}>
      <button class="button" onClick={() => onRefine(change)}>
        {t(label)}
      </button>
      {search.found?.total === 0 && <RecognitionHint />}
    </Empty>
  );
}
