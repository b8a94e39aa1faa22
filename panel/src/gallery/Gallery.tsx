// The scrolling list of headings and tiles. It renders only what is near the screen, and moves the focus by keys.

import { useContext, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Attachment } from '../api';
import type { Choices } from '../state/choices';
import { SelectionContext } from '../state/selection';
import { useSize } from '../state/size';
import { t } from '../strings';
import { Heading, Pointer, Stack, Tile } from './cells';
import { type Cell, layOut, neighbour } from './layout';
import type { Section } from './sections';

/** The rendered range moves in steps of this many pixels, and reaches as far beyond the screen. */
const BAND = 240;

/** An attachment to bring into view. A new object is a new jump. */
export interface Jump {
  key: string;
  flash: boolean;
}

interface Props {
  sections: Section[];
  choices: Choices;
  jump: Jump | null;
  onJumped(): void;
  onOpen(attachment: Attachment): void;
}

export function Gallery({ sections, choices, jump, onJumped, onOpen }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const size = useSize(scroller);
  const selection = useContext(SelectionContext);
  const [band, setBand] = useState(0);
  const [openStacks, setOpenStacks] = useState<ReadonlySet<string>>(new Set());
  const [active, setActive] = useState({ key: '', takeFocus: false, flash: false });
  const { cells, height, shape, caption } = useMemo(
    () => layOut(size.width ? sections : [], size.width, { stacks: openStacks, tile: active.key }),
    [sections, size.width, openStacks, active.key],
  );
  const stops = useMemo(() => cells.filter(isStop), [cells]);
  const activeCell = stops.find((cell) => cell.key === active.key) ?? stops[0];

  // A stack that has opened for the active tile stays open when the focus moves on.
  useLayoutEffect(() => {
    const opened = cells.find(
      (cell) => cell.kind === 'stack' && cell.open && !openStacks.has(cell.key),
    );
    if (opened) setOpenStacks(new Set([...openStacks, opened.key]));
  }, [cells]);

  function fold(key: string) {
    setActive({ key, takeFocus: false, flash: false });
    setOpenStacks(
      (old) => new Set(old.has(key) ? [...old].filter((one) => one !== key) : [...old, key]),
    );
  }

  // New turns arrive above. Whoever has scrolled down to look at something keeps it in place.
  const earlier = useRef(cells);
  useLayoutEffect(() => {
    const box = scroller.current!;
    const anchor = box.scrollTop > 0 && earlier.current.find((cell) => cell.top >= box.scrollTop);
    const moved = anchor && cells.find((cell) => cell.key === anchor.key);
    if (moved && moved.top !== anchor.top) box.scrollTop += moved.top - anchor.top;
    earlier.current = cells;
  }, [cells]);

  useLayoutEffect(() => {
    if (!jump || !size.width) return;
    setActive({ ...jump, takeFocus: true });
    onJumped();
  }, [jump, cells]);

  useLayoutEffect(() => {
    const element = active.takeFocus && scroller.current!.querySelector('.active');
    if (!element) return;
    // By hand: `scrollIntoView` would also scroll the host's page around the frame.
    const [box, { top, height }] = [scroller.current!, activeCell!];
    const nearest = Math.min(top - 8, Math.max(box.scrollTop, top + height + 8 - size.height));
    box.scrollTop = active.flash ? top + (height - size.height) / 2 : nearest;
    element.querySelector('button')?.focus({ preventScroll: true });
  }, [active]);

  function onKeyDown(event: KeyboardEvent) {
    if (!activeCell || event.ctrlKey || event.metaKey || event.altKey) return;
    const next = neighbour(stops, activeCell, event.key, size.height);
    if (next) setActive({ key: next.key, takeFocus: true, flash: false });
    else if (event.key === ' ') (selection ?? choices).toggle(attachmentsOf(activeCell));
    else return;
    event.preventDefault();
  }

  const [from, to] = [(band - 1) * BAND, (band + 2) * BAND + size.height];
  const near = cells.filter(
    (cell) => cell === activeCell || (cell.top + cell.height > from && cell.top < to),
  );
  return (
    <div
      ref={scroller}
      class={`gallery ${shape}`}
      role="region"
      aria-label={t('gallery')}
      onScroll={({ currentTarget }) => setBand(Math.floor(currentTarget.scrollTop / BAND))}
      onKeyDown={onKeyDown}
      // Some browsers click a button when Space comes up, whatever became of its going down.
      onKeyUp={(event) => event.key === ' ' && event.preventDefault()}
    >
      <div style={`height:${height}px;--caption:${caption}px`}>
        {near.map((cell) => {
          const isActive = cell === activeCell;
          const common = { choices, tabIndex: isActive ? 0 : -1 };
          return (
            <div
              key={cell.key}
              class={`cell ${cell.kind} ${isActive ? 'active' : ''} ${isActive && active.flash ? 'flash' : ''}`}
              style={`left:${cell.left}px;top:${cell.top}px;width:${cell.width}px;height:${cell.height}px`}
              onFocusIn={() =>
                cell.key === active.key ||
                setActive({ key: cell.key, takeFocus: false, flash: false })
              }
              onAnimationEnd={() =>
                active.flash && setActive({ ...active, takeFocus: false, flash: false })
              }
            >
              {cell.kind === 'heading' && (
                <Heading section={cell.section} chooses={cell.chooses} {...common} />
              )}
              {cell.kind === 'attachment' && (
                <Tile
                  attachment={cell.attachment}
                  section={cell.section}
                  onOpen={({ shiftKey }) =>
                    selection ? selection.click(cell.attachment, shiftKey) : onOpen(cell.attachment)
                  }
                  {...common}
                />
              )}
              {cell.kind === 'stack' && (
                <Stack
                  members={cell.members}
                  open={cell.open}
                  onFold={() => fold(cell.key)}
                  {...common}
                />
              )}
              {cell.kind === 'reference' && <Pointer reference={cell.reference} />}
            </div>
          );
        })}
      </div>
    </div>
  );
}

function attachmentsOf(cell: Cell): Attachment[] {
  if (cell.kind === 'heading') return cell.section.attachments;
  if (cell.kind === 'stack') return cell.members;
  return cell.kind === 'attachment' ? [cell.attachment] : [];
}

/** Whether it has a control to give the focus to. */
const isStop = (cell: Cell) => (cell.kind === 'heading' ? cell.chooses : cell.kind !== 'reference');
