// One conversation: its toolbar, notices, gallery, preview and summary.

import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Attachment, Conversation, Detail } from './api';
import { Empty, Notice } from './controls';
import { Gallery, type Jump } from './gallery/Gallery';
import { byConversation, bySubject, byTurn } from './gallery/sections';
import { Notices } from './Notices';
import { Preview } from './preview/Preview';
import { useChoices } from './state/choices';
import { useEngine } from './state/engine';
import { useSearch } from './state/search';
import { keyOf } from './state/thumbnails';
import { t } from './strings';
import { Summary } from './summary/Summary';
import { type Filter, NO_FILTER, Toolbar } from './Toolbar';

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
  const [filter, setFilter] = useState(NO_FILTER);
  const [jump, setJump] = useState<Jump | null>(arrival ? { key: arrival, flash: true } : null);
  const [previewKey, setPreviewKey] = useState<string | null>(null);
  const { query, scope, view, source } = filter;
  const refine = (change: Partial<Filter>) => setFilter((old) => ({ ...old, ...change }));

  const byId = useMemo(
    () => new Map([...(conversations ?? []), detail.conversation].map((one) => [one.id, one])),
    [conversations, detail],
  );
  const search = useSearch(query, scope === 'everywhere', detail);
  const choices = useChoices(byId, Math.min(readAt, search.readAt));
  const attachments = search.matches ?? detail.attachments;

  // The headings are worded here, and a host can change the language.
  const sections = useMemo(() => {
    const shown = source
      ? attachments.filter((attachment) => attachment.source === source)
      : attachments;
    if (search.matches) return byConversation(shown, byId);
    return view === 'turns'
      ? byTurn(shown, source ? [] : detail.references, detail.turns)
      : bySubject(shown);
  }, [attachments, source, view, search.matches && byId, document.documentElement.lang]);

  // The gallery has the latest turn on top, but → should lead to the next picture made.
  const sequence = useMemo(() => {
    const ordered = view === 'turns' && !search.matches ? sections.toReversed() : sections;
    return ordered.flatMap((section) => section.attachments);
  }, [sections]);
  const previewed = usePreviewed(sequence, previewKey);
  const preview = (attachment: Attachment) => setPreviewKey(keyOf(attachment));
  useLayoutEffect(() => setPreviewKey(previewed ? keyOf(previewed) : null), [previewed]);

  function jumpTo(id: string) {
    const target = detail.attachments.find((attachment) => attachment.id === id);
    if (!target) return say(t('not-here', { id }));
    refine({ query: '', source: source === target.source ? source : '' });
    setJump({ key: keyOf(target), flash: true });
  }

  function locate(match: Attachment) {
    setPreviewKey(null);
    if (match.conversation === detail.conversation.id) jumpTo(match.id);
    else onOpen(match.conversation, keyOf(match));
  }

  function closePreview() {
    if (previewKey) setJump({ key: previewKey, flash: false });
    setPreviewKey(null);
  }

  return (
    <>
      <main>
        {children}
        <Toolbar filter={filter} attachments={attachments} onChange={refine} />
        <div class="notices" aria-live="polite">
          {search.failure && <Notice tone="danger">{search.failure.message}</Notice>}
          <Notices detail={detail} onJump={jumpTo} />
        </div>
        {sections.length > 0 ? (
          <Gallery
            key={search.matches ? `${scope}/${source}/${query}` : `${view}/${source}`}
            sections={sections}
            choices={choices}
            jump={jump}
            onJumped={() => setJump(null)}
            onOpen={preview}
          />
        ) : (
          <Nothing filter={filter} settled={search.settled} onChange={refine} />
        )}
      </main>
      <Summary detail={detail} choices={choices} roomy={roomy} onJump={jumpTo} onOpen={onOpen} />
      {previewed && (
        <Preview
          attachment={previewed}
          all={sequence}
          choices={choices}
          onShow={preview}
          onLocate={search.matches ? locate : undefined}
          onClose={closePreview}
        />
      )}
    </>
  );
}

/** When the previewed attachment is forgotten, the next one takes its place. */
function usePreviewed(sequence: Attachment[], key: string | null) {
  const position = useRef(0);
  if (key === null) return undefined;
  const found = sequence.findIndex((attachment) => keyOf(attachment) === key);
  position.current = found < 0 ? Math.min(position.current, sequence.length - 1) : found;
  return sequence[position.current];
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
