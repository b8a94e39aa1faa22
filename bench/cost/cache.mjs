// A provider's prompt cache: entries exist only where a request wrote one, are found only where a request looks,
// and expire. It knows no wire format.

import { createHash } from 'node:crypto';

export class PromptCache {
  /** From the hash of a prefix to `{ lifetime, usedAt }`. */
  #entries = new Map();

  /**
   * Takes a prompt as units `{ key, tokens, looked, lifetime }`: the cache is searched at the end of a `looked` unit,
   * and written at the end of one with a `lifetime`. Returns how many tokens were `{ read, written, plain }`.
   */
  serve(units, now, minimumTokens) {
    const hash = createHash('sha1');
    let total = 0;
    const ends = units.map((unit) => {
      hash.update(`${unit.key}\0`);
      total += unit.tokens;
      return {
        ...unit,
        total,
        prefix: (unit.looked || unit.lifetime) && hash.copy().digest('hex'),
      };
    });
    const hit = ends.findLast(({ looked, prefix }) => looked && this.#holds(prefix, now));
    if (hit) this.#entries.get(hit.prefix).usedAt = now;
    const writes = ends.filter(({ lifetime, total }) => lifetime && total >= minimumTokens);
    for (const { prefix, lifetime } of writes) this.#entries.set(prefix, { lifetime, usedAt: now });

    const read = hit?.total ?? 0;
    const written = Math.max(0, (writes.at(-1)?.total ?? 0) - read);
    return { read, written, plain: total - read - written };
  }

  #holds(prefix, now) {
    const entry = this.#entries.get(prefix);
    return entry && now - entry.usedAt <= entry.lifetime;
  }
}
