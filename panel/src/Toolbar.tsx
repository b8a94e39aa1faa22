// Search, view and filter. They change what is shown, never what is sent.

import { useRef, useState } from 'preact/hooks';
import type { Attachment, Source } from './api';
import { Icon, Segments, useKeys } from './controls';
import { t } from './strings';

export interface Filter {
  tab: 'attachments' | 'library' | 'log';
  query: string;
  scope: 'here' | 'everywhere';
  view: 'turns' | 'subjects';
  source: Source | '';
}

const NO_FILTER: Filter = {
  tab: 'attachments',
  query: '',
  scope: 'here',
  view: 'turns',
  source: '',
};

/** The filter that each conversation was left with, so that going back finds the search again. */
const filters = new Map<string, Filter>();

export function useFilter(conversation: string) {
  const [, redraw] = useState({});
  const current = () => filters.get(conversation) ?? NO_FILTER;
  function refine(change: Partial<Filter>) {
    filters.set(conversation, { ...current(), ...change });
    redraw({});
  }
  return [current(), refine] as const;
}

/** A conversation that is opened on one of its attachments must not hide that. */
export const clearFilter = (conversation: string) => filters.delete(conversation);

interface Props {
  filter: Filter;
  /** Before filtering by source. */
  attachments: Attachment[];
  onChange(change: Partial<Filter>): void;
}

export function Toolbar({ filter: { query, scope, view, source }, attachments, onChange }: Props) {
  const input = useRef<HTMLInputElement>(null);
  useKeys(({ key }) => {
    if (key === '/') input.current!.select();
    return key === '/';
  });

  const sources = Map.groupBy(attachments, (attachment) => attachment.source);
  if (source && !sources.has(source)) sources.set(source, []);
  return (
    <div class="toolbar">
      <div class="search" role="search">
        <Icon name="search" />
        <input
          ref={input}
          type="search"
          aria-label={t('search')}
          placeholder={t('search-hint')}
          autocomplete="off"
          spellcheck={false}
          value={query}
          onInput={({ currentTarget }) => onChange({ query: currentTarget.value })}
        />
      </div>
      {query.trim() ? (
        <Segments
          label={t('scope')}
          options={{ here: t('scope-here'), everywhere: t('scope-everywhere') }}
          value={scope}
          onChange={(chosen) => onChange({ scope: chosen })}
        />
      ) : (
        <Segments
          label={t('view')}
          options={{ turns: t('view-turns'), subjects: t('view-subjects') }}
          value={view}
          onChange={(chosen) => onChange({ view: chosen })}
        />
      )}
      <span class={`select ${source ? 'set' : ''}`}>
        <select
          aria-label={t('source')}
          value={source}
          onChange={({ currentTarget }) =>
            onChange({ source: currentTarget.value as Filter['source'] })
          }
        >
          <option value="">{t('source-all')}</option>
          {Array.from(sources, ([name, { length }]) => (
            <option key={name} value={name}>{`${t(`source-${name}`)} (${length})`}</option>
          ))}
        </select>
        <Icon name="down" />
      </span>
    </div>
  );
}
