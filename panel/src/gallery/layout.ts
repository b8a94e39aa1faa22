// Gives every heading and tile its place by arithmetic alone, so that only those on screen need exist.

import type { Attachment, Reference } from '../api';
import { canChoose } from '../state/choices';
import type { Shown } from '../state/search';
import { keyOf } from '../state/thumbnails';
import type { Section } from './sections';

type Content =
  /** Over a lone tile, a heading needs no chooser of its own. */
  | { kind: 'heading'; chooses: boolean }
  | { kind: 'attachment'; attachment: Attachment }
  | { kind: 'stack'; members: Attachment[]; open: boolean }
  | { kind: 'reference'; reference: Reference };
type Item = Content & { key: string };

export type Cell = Item & {
  section: Section;
  left: number;
  top: number;
  width: number;
  height: number;
};

export interface Layout {
  /** In reading order. */
  cells: Cell[];
  height: number;
  /** One column of wide rows, or a grid of cards. */
  shape: 'rows' | 'cards';
  /** The height of a card's caption. */
  caption: number;
}

/** Fewer screenshots than this are quicker to see than to unfold. */
const MIN_STACK = 6;
// In pixels. styles/gallery.css fills these boxes.
const CARDS_FROM = 440;
const MIN_CARD = 188;
const CAPTION = 64;
const LINE = 18;
const ROW = 76;
const HEADING = 58;

/** What is not to be hidden in a stack: the members of those that the user has opened, and the active tile. */
export interface Unstacked {
  stacks: ReadonlySet<string>;
  tile: string;
}

/** Short sections share a line, so that turns of one picture each do not leave a wide window empty. */
export function layOut(sections: Section[], room: number, unstacked: Unstacked): Layout {
  const shape = room < CARDS_FROM ? 'rows' : 'cards';
  // The scrollbar stands in the right margin.
  const [margin, gap] = shape === 'rows' ? [12, 8] : [20, 16];
  const columns =
    shape === 'rows' ? 1 : Math.max(2, Math.floor((room - 2 * margin + gap) / (MIN_CARD + gap)));
  const step = (room - 2 * margin + gap) / columns;
  const width = step - gap;
  const attachments = sections.flatMap((section) => section.attachments);
  const hasWords = attachments.some((one: Shown) => one.note || one.matches);
  const caption = CAPTION + (hasWords ? LINE : 0);
  const height =
    shape === 'rows'
      ? ROW
      : Math.round(width * (mostlyUpright(attachments) ? 1.15 : 0.7)) + caption;

  const cells: Cell[] = [];
  let [top, bottom, column] = [0, 0, 0];
  for (const section of sections) {
    const items = itemsOf(section, unstacked);
    if (column + items.length > columns) [top, column] = [bottom, 0];
    const left = margin + column * step;
    const across = Math.min(items.length, columns) * step - gap;
    const chooses = items.length > 1 && section.attachments.some(canChoose);
    cells.push({
      kind: 'heading',
      key: section.key,
      chooses,
      section,
      left,
      top,
      width: across,
      height: HEADING - 8,
    });
    items.forEach((item, index) => {
      const y = top + HEADING + Math.floor(index / columns) * (height + gap);
      cells.push({
        ...item,
        section,
        left: left + (index % columns) * step,
        top: y,
        width,
        height,
      });
      bottom = y + height + gap;
    });
    column += items.length;
  }
  return { cells, height: bottom + gap, shape, caption };
}

function mostlyUpright(attachments: Attachment[]) {
  const pictures = attachments.filter(({ source }) => source !== 'tool');
  return 2 * pictures.filter(({ width, height }) => height > width).length > pictures.length;
}

function itemsOf(section: Section, unstacked: Unstacked): Item[] {
  const tile = (attachment: Attachment): Item => ({
    kind: 'attachment',
    key: tileKey(attachment, section),
    attachment,
  });
  const items = runs(section).flatMap((members): Item[] => {
    if (members.length < MIN_STACK) return members.map(tile);
    const tiles = members.map(tile);
    const key = `stack/${tiles[0]!.key}`;
    const open = unstacked.stacks.has(key) || tiles.some((one) => one.key === unstacked.tile);
    return [{ kind: 'stack', key, members, open }, ...(open ? tiles : [])];
  });
  const pointers = section.references.map((reference, index): Item => ({
    kind: 'reference',
    key: `${section.key}/${index}`,
    reference,
  }));
  return [...items, ...pointers];
}

/** A picture that was supplied again has a tile in each of those turns. Jumps lead to its first. */
function tileKey(attachment: Attachment, { turn = attachment.turn }: Section) {
  return turn === attachment.turn ? keyOf(attachment) : `${keyOf(attachment)}/${turn}`;
}

/** Tool images that follow one another form a run; anything else is a run of one. */
function runs({ attachments, stacks }: Section): Attachment[][] {
  const found: Attachment[][] = [];
  for (const attachment of attachments) {
    const last = found.at(-1);
    if (stacks && attachment.source === 'tool' && last?.[0]?.source === 'tool')
      last.push(attachment);
    else found.push([attachment]);
  }
  return found;
}

/** Where a key leads from `from`. `page` is the height of the screen. */
export function neighbour(cells: Cell[], from: Cell, key: string, page: number): Cell | undefined {
  function vertically(direction: 1 | -1, distance: number) {
    const beyond = cells.filter((cell) => (cell.top - from.top) * direction > 0);
    const away = (cell: Cell) =>
      1000 * Math.abs(cell.top - from.top - direction * distance) + sideways(cell);
    return beyond.reduce(
      (best, cell) => (away(cell) < away(best) ? cell : best),
      beyond[0] ?? from,
    );
  }
  const sideways = (cell: Cell) =>
    Math.max(0, cell.left - from.left, from.left - (cell.left + cell.width));

  switch (key) {
    case 'ArrowLeft':
      return cells[cells.indexOf(from) - 1] ?? from;
    case 'ArrowRight':
      return cells[cells.indexOf(from) + 1] ?? from;
    case 'ArrowUp':
      return vertically(-1, 0);
    case 'ArrowDown':
      return vertically(1, 0);
    case 'PageUp':
      return vertically(-1, page);
    case 'PageDown':
      return vertically(1, page);
    case 'Home':
      return cells[0];
    case 'End':
      return cells.at(-1);
  }
}
