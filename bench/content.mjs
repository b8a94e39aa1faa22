// Seeded text and pictures of a chosen size.

import { generator, png } from '../tests/kit/pictures.mjs';

export const CHARACTERS_PER_TOKEN = 4;
const WORDS =
  'the layout of a button is wider than "header" const value = render(props);\n return face light rain coat test passed'.split(
    ' ',
  );

/** `between(low, high)` is an integer with both ends included, and `chance(p)` is true that often. */
export function dice(seed) {
  const next = generator(seed);
  return {
    between: (low, high) => low + (next() % (high - low + 1)),
    chance: (p) => next() / 2 ** 32 < p,
  };
}

/** Has quotes and line breaks, so that JSON needs escapes. */
export function prose(seed, tokens) {
  const { between } = dice(seed);
  let text = 'So';
  while (text.length < tokens * CHARACTERS_PER_TOKEN)
    text += ` ${WORDS[between(0, WORDS.length - 1)]}`;
  return text;
}

const pictures = new Map();

/** A plain PNG padded to about `bytes`: quick to make, for where only its sizes matter. */
export function picture({ seed, width, height, bytes }) {
  const key = [seed, width, height, bytes].join();
  if (!pictures.has(key))
    pictures.set(key, png(seed, { width, height, grain: 0, comment: 'x'.repeat(bytes) }));
  return pictures.get(key);
}
