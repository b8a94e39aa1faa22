// The text that was read in the previewed attachment, and the lines of it that a search has matched.

import { useMemo } from 'preact/hooks';
import type { Excerpt, PageText } from '../api';
import { useLive } from '../state/engine';
import type { Shown } from '../state/search';

/** The text of a long PDF is large, and changes only while it is being read. */
const REREAD_GAP_MS = 1500;

export interface MatchedLine {
  page: number;
  /** Its place among the page's lines, from 0. */
  index: number;
  /** `[x, y, width, height]` in pixels. A PDF's own text has none. */
  region?: PageText['regions'][number];
}

export type ReadText = ReturnType<typeof useText>;

export function useText({ conversation, id, matches }: Shown) {
  const request = { op: 'text', conversation, id } as const;
  const reading = useLive(request, REREAD_GAP_MS);
  // The text of the attachment that was shown before must not stand in.
  const isOwn = JSON.stringify(reading.request) === JSON.stringify(request);
  const pages = isOwn ? reading.value : undefined;
  return useMemo(() => {
    const excerpts = (matches ?? []).filter(({ field }) => field === 'recognized_text');
    return { pages: pages ?? [], matched: matchedLines(pages ?? [], excerpts) };
  }, [pages, matches]);
}

function matchedLines(pages: PageText[], excerpts: Excerpt[]): MatchedLine[] {
  const passages = excerpts.map(({ pieces }) => {
    const passage = pieces.map(({ text }) => text).join('');
    return passage.replace(/^…|…$/g, '');
  });
  const matched: MatchedLine[] = [];
  for (const { page, text, regions } of pages) {
    text.split('\n').forEach((line, index) => {
      if (passages.some((passage) => line.includes(passage)))
        matched.push({ page, index, region: regions[index] });
    });
  }
  return matched;
}
