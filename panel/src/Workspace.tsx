// One conversation: its toolbar, notices, gallery, preview and summary.

import type { ComponentChildren } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { Attachment, Conversation, Detail } from './api';
import { Empty, Notice } from './controls';
import { Gallery, type Jump } from './gallery/Gallery';
import { HitCount } from './gallery/hits';
import { byConversation, bySubject, byTurn } from './gallery/sections';
import { Notices } from './Notices';
import { Preview } from './preview/Preview';
import { useChoices } from './state/choices';
import { useEngine, whyUnread } from './state/engine';
import { useSearch } from './state/search';
import { keyOf } from './state/thumbnails';
import { t } from './strings';
import { Summary } from './summary/Summary';
import { useThinkingWarning } from './ThinkingWarning';
import { type Filter, Toolbar, useFilter } from './Toolbar';

interface Props {
  detail: Detail;
  /** When the older of `detail` and `conversations` was asked for. */
  readAt: number;
  conversations: Conversation[] | undefined;
  roomy: boolean;
  /** What stands above the toolbar. */
  children: ComponentChildren;
  /** The key of an attachment to open on. */
  arrival: string | undefined;
  onOpen(conversation: string, arrival?: string): void;
}

export function Workspace({
  detail,
  readAt,
  conversations,
  roomy,
  arrival,
  children,
  onOpen,
}: Props) {
  const { say } = useEngine();
  const [filter, refine] = useFilter(detail.conversation.id);
  const [jump, setJump] = useState<Jump | null>(arrival ? { key: arrival, flash: true } : null);
  const [previewed, preview] = useState<Attachment | null>(null);
  const { query, scope, view, source } = filter;

  const byId = useMemo(
    () => new Map([...(conversations ?? []), detail.conversation].map((one) => [one.id, one])),
    [conversations, detail],
  );
  const search = useSearch(query, scope === 'everywhere', detail);
  const [approve, thinkingWarning] = useThinkingWarning(detail);
  const choices = useChoices(byId, Math.min(readAt, search.readAt), approve);
  const attachments = search.hits ?? detail.attachments;

  // The headings are worded here, and a host can change the language.
  const sections = useMemo(() => {
    const shown = source
      ? attachments.filter((attachment) => attachment.source === source)
      : attachments;
    if (search.hits) return byConversation(shown, byId);
    return view === 'turns'
      ? byTurn(shown, source ? [] : detail.references, detail.turns)
      : bySubject(shown);
  }, [attachments, source, view, search.hits && byId, document.documentElement.lang]);

  // The gallery has the latest turn on top, but → should lead to the next picture made.
  const sequence = useMemo(() => {
    const ordered = view === 'turns' && !search.hits ? sections.toReversed() : sections;
    return [...new Set(ordered.flatMap((section) => section.attachments))];
  }, [sections]);

  function jumpTo(id: string) {
    const target = detail.attachments.find((attachment) => attachment.id === id);
    if (!target) return say(t('not-here', { id }));
    refine({ query: '', source: source === target.source ? source : '' });
    setJump({ key: keyOf(target), flash: true });
  }

  function locate(match: Attachment) {
    preview(null);
    if (match.conversation === detail.conversation.id) jumpTo(match.id);
    else onOpen(match.conversation, keyOf(match));
  }

  function closePreview() {
    if (previewed) setJump({ key: keyOf(previewed), flash: false });
    preview(null);
  }

  return (
    <>
      <main>
        {children}
        <Toolbar filter={filter} attachments={attachments} onChange={refine} />
        <div class="notices" aria-live="polite">
          {search.failure && <Notice tone="danger">{whyUnread(search.failure)}</Notice>}
          <Notices detail={detail} choices={choices} onJump={jumpTo} />
        </div>
        <HitCount search={search} />
        {sections.length > 0 ? (
          <Gallery
            key={search.hits ? `${scope}/${source}/${query}/${search.offset}` : `${view}/${source}`}
            sections={sections}
            choices={choices}
            jump={jump}
            onJumped={() => setJump(null)}
            onOpen={preview}
          />
        ) : (
          <Nothing filter={filter} settled={search.found !== undefined} onChange={refine} />
        )}
      </main>
      <Summary detail={detail} choices={choices} roomy={roomy} onJump={jumpTo} onOpen={onOpen} />
      {previewed && (
        <Preview
          attachment={previewed}
          all={sequence}
          choices={choices}
          onShow={preview}
          onLocate={search.hits ? locate : undefined}
          onClose={closePreview}
        />
      )}
      {thinkingWarning}
    </>
  );
}

/** Says why the gallery is empty, and offers the next thing to try. */
function Nothing(props: {
  filter: Filter;
  settled: boolean;
  onChange(change: Partial<Filter>): void;
}) {
  const { query, scope, source } = props.filter;
  if (!query.trim() && !source)
    return <Empty icon="image" title={t('no-images')} hint={t('no-images-hint')} />;
  if (query.trim() && !props.settled) return null;
  const [label, change]: [string, Partial<Filter>] = source
    ? ['show-all-sources', { source: '' }]
    : scope === 'here'
      ? ['search-everywhere', { scope: 'everywhere' }]
      : ['clear-search', { query: '' }];
  return (
    <Empty icon="search" title={t('no-matches')} hint={t('no-matches-hint')}>
      <button class="button" onClick={() => props.onChange(change)}>
        {t(label)}
      </button>
    </Empty>
  );
}
