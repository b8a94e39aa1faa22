// Fetches the thumbnails that are on screen, a few at a time, and remembers the latest.

import type { Attachment, Picture } from '../api';
import type { Transport } from '../transport';

/** Small, so that the first ones appear soon and a fast scroll wastes little. */
const BATCH = 4;
/** Leaves the browser's other connections free for clicks. */
const MAX_BATCHES_AT_ONCE = 2;
/** Many screens' worth, at some 20 KB each. */
const MAX_REMEMBERED = 800;
/** A file that the store has lost comes back when the agent sends it again. */
const RETRY_MISSING_AFTER_MS = 10_000;

export const keyOf = ({ conversation, id }: Pick<Attachment, 'conversation' | 'id'>) =>
  `${conversation}/${id}`;

export const isSame = (one: Attachment, other: Attachment) =>
  one.id === other.id && one.conversation === other.conversation;

/** Only for the raster formats: anything else, SVG above all, is never handed to the browser. */
export function dataUrl(picture: Picture | undefined): string | null {
  if (!picture || !/^image\/(png|jpeg|gif|webp|bmp)$/.test(picture.media_type)) return null;
  return `data:${picture.media_type};base64,${picture.base64}`;
}

export class Thumbnails {
  /** Null for what cannot be drawn. */
  private readonly known = new Map<string, string | null>();
  private readonly wishes = new Set<{ attachment: Attachment; done(): void }>();
  private readonly asked = new Set<string>();
  private batches = 0;
  private retriedAt = 0;

  constructor(private readonly transport: Transport) {}

  get(attachment: Attachment): string | null | undefined {
    return this.known.get(keyOf(attachment));
  }

  /** Calls `done` once `get` has it. Returns how to take the wish back. */
  want(attachment: Attachment, done: () => void): () => void {
    const wish = { attachment, done };
    this.wishes.add(wish);
    queueMicrotask(() => this.resume());
    return () => this.wishes.delete(wish);
  }

  /** Call it after a change. It asks again for what could not be had. */
  retry() {
    if (Date.now() - this.retriedAt > RETRY_MISSING_AFTER_MS) {
      this.retriedAt = Date.now();
      for (const [key, url] of this.known) if (url === null) this.known.delete(key);
    }
    this.resume();
  }

  private resume() {
    for (const wish of this.wishes) {
      if (this.get(wish.attachment) !== undefined && this.wishes.delete(wish)) wish.done();
    }
    while (this.batches < MAX_BATCHES_AT_ONCE) {
      const open = [...this.wishes]
        .map((wish) => wish.attachment)
        .filter((one) => !this.asked.has(keyOf(one)));
      const conversation = open[0]?.conversation;
      if (conversation === undefined) return;
      void this.fetch(
        conversation,
        open.filter((one) => one.conversation === conversation).slice(0, BATCH),
      );
    }
  }

  private async fetch(conversation: string, batch: Attachment[]) {
    this.batches++;
    for (const attachment of batch) this.asked.add(keyOf(attachment));
    const ids = batch.map(({ id }) => id);
    const pictures = await this.transport
      .call({ op: 'thumbnails', conversation, ids })
      .catch(() => null);
    this.batches--;
    for (const attachment of batch) this.asked.delete(keyOf(attachment));
    // The next change or scroll tries again.
    if (!pictures) return;
    for (const id of ids)
      this.known.set(keyOf({ conversation, id }), dataUrl(pictures.find((one) => one.id === id)));
    for (const key of this.known.keys()) {
      if (this.known.size <= MAX_REMEMBERED) break;
      this.known.delete(key);
    }
    this.resume();
  }
}
