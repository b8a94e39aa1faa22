// Some attachments under headings: their gallery, the preview of one, and the selection of many.

import type { ComponentChildren } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { Attachment } from '../api';
import { Preview } from '../preview/Preview';
import type { Choices } from '../state/choices';
import { SelectionContext, useSelection } from '../state/selection';
import { keyOf } from '../state/thumbnails';
import { Gallery, type Jump } from './Gallery';
import type { Section } from './sections';
import { SelectionBar } from './SelectionBar';

export interface CollectionProps {
  sections: Section[];
  /** When this changes, the gallery starts again from its top. */
  listKey?: string;
  choices: Choices;
  /** The conversation that is shown. */
  here: string;
  isSelecting: boolean;
  jump: Jump | null;
  onJump(jump: Jump | null): void;
  /** For what is shown out of its place: leads to its conversation. */
  onLocate?(attachment: Attachment): void;
  /** What stands in for an empty gallery. */
  children: ComponentChildren;
}

export function Collection(props: CollectionProps) {
  const { sections, choices, here, jump, onJump, onLocate } = props;
  const [previewed, preview] = useState<Attachment | null>(null);
  const shown = useMemo(() => attachmentsOf(sections), [sections]);
  // The gallery has the latest turn on top, but → should lead to the next picture made.
  const sequence = useMemo(
    () => (sections[0]?.turn ? attachmentsOf(sections.toReversed()) : shown),
    [sections],
  );
  const selection = useSelection(shown, props.isSelecting);

  function closePreview() {
    if (previewed && sections.length > 0) onJump({ key: keyOf(previewed), flash: false });
    preview(null);
  }

  function locate(attachment: Attachment) {
    preview(null);
    onLocate?.(attachment);
  }

  return (
    <>
      {sections.length > 0 ? (
        <SelectionContext.Provider value={selection}>
          <Gallery
            key={props.listKey}
            sections={sections}
            choices={choices}
            jump={jump}
            onJumped={() => onJump(null)}
            onOpen={preview}
          />
        </SelectionContext.Provider>
      ) : (
        props.children
      )}
      {selection && shown.length > 0 && (
        <SelectionBar selection={selection} all={shown} choices={choices} here={here} />
      )}
      {previewed && (
        <Preview
          attachment={previewed}
          all={sequence}
          choices={choices}
          here={here}
          onShow={preview}
          onLocate={onLocate && locate}
          onClose={closePreview}
        />
      )}
    </>
  );
}

/** Each once, although one that was supplied again stands in several turns. */
const attachmentsOf = (sections: Section[]) => [
  ...new Set(sections.flatMap((section) => section.attachments)),
];
