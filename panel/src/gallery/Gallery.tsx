// The scrolling list of headings and tiles. It renders only what is near the screen, and moves the focus by keys.

import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Attachment } from '../api';
import type { Choices } from '../state/choices';
import { useSize } from '../state/size';
import { keyOf } from '../state/thumbnails';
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
  const [band, setBand] = useState(0);
  const [openStacks, setOpenStacks] = useState<ReadonlySet<string>>(new Set());
  const [active, setActive] = useState({ key: '', takeFocus: false, flash: false });
  const { cells, height, shape, caption } = useMemo(
    () => layOut(size.width ? sections : [], size.width, openStacks),
    [sections, size.width, openStacks],
  );
  const stops = useMemo(() => cells.filter(isStop), [cells]);
  const activeCell = stops.find((cell) => cell.key === active.key) ?? stops[0];

  function fold(key: string) {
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
    const holds = (cell: Cell) =>
      cell.kind === 'stack' && cell.members.some((one) => keyOf(one) === jump.key);
    const stack = cells.find(holds);
    if (stack && !openStacks.has(stack.key)) return fold(stack.key);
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
    else if (event.key === ' ') choices.toggle(attachmentsOf(activeCell));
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
                isActive || setActive({ key: cell.key, takeFocus: false, flash: false })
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
                  onOpen={() => onOpen(cell.attachment)}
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
