// Searches for a phrase of each screenshot's true text.

import { crc32 } from 'node:zlib';
import { normalize } from './score.mjs';

const TOP = 5;
const WORDS = 3;
const CHINESE_CHARACTERS = 6;

/** Returns every run of three words, or of six Chinese characters. */
function phrasesOf({ language, lines }) {
  return lines.flatMap(({ text }) => {
    if (language === 'zh') {
      const pattern = new RegExp(`(?=(\\p{Script=Han}{${CHINESE_CHARACTERS}}))`, 'gu');
      return [...text.matchAll(pattern)].map((match) => match[1]);
    }
    const words = normalize(text).split(' ');
    const runs = words.map((_, start) => words.slice(start, start + WORDS));
    const isWordy = (run) => run.length === WORDS && run.every((word) => /\w{2}/.test(word));
    return runs.filter(isWordy).map((run) => run.join(' '));
  });
}

/** A few lines of code may have no three words in a row. Their longest word stands in. */
function longestWord({ lines }) {
  const words = lines.flatMap(({ text }) => text.match(/\w+|\p{Script=Han}+/gu) ?? []);
  return words.toSorted((first, second) => second.length - first.length)[0];
}

/** Picks one of a picture's phrases that the fewest other pictures have. The choice does not depend on what was read. */
function pickPhrase(picture, allTexts) {
  const holders = (phrase) => allTexts.filter((text) => text.includes(phrase)).length;
  const phrases = phrasesOf(picture).toSorted((first, second) => crc32(first) - crc32(second));
  const counts = phrases.map(holders);
  return phrases[counts.indexOf(Math.min(...counts))] ?? longestWord(picture);
}

/** Says of each picture whether its phrase finds it among the first five hits. */
export async function searchPhrases(product, pictures, results) {
  const allTexts = pictures.map(({ lines }) => lines.map(({ text }) => normalize(text)).join('\n'));
  const found = [];
  for (const [index, picture] of pictures.entries()) {
    const query = pickPhrase(picture, allTexts);
    const { hits } = await product.api({ op: 'search', query, limit: TOP });
    found.push(hits.some((hit) => hit.conversation === results[index].conversation));
  }
  return found;
}
