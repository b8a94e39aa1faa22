// The words on the test pictures: this project's own docs, code and Chinese strings.
// The part for tuning and the held-out part share no sentence and no source file.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';

const ROOT = join(import.meta.dirname, '../..');
/** One text in this many belongs to the part for tuning. */
const TUNING_SHARE = 5;

const read = (path) => readFileSync(join(ROOT, path), 'utf8');

function find(folder, extension) {
  const names = readdirSync(join(ROOT, folder), { recursive: true });
  const matching = names.filter((name) => name.endsWith(extension));
  return matching.map((name) => join(folder, name)).toSorted();
}

function belongsTo(part, text) {
  const isForTuning = crc32(text) % TUNING_SHARE === 0;
  return isForTuning === (part === 'tuning');
}

function englishSentences() {
  const prose = find('docs', '.md').map(read).join('\n');
  const plain = prose.replaceAll(/[`*]|\]\([^)]*\)|\[/g, '').replaceAll(/\s+/g, ' ');
  const sentences = plain.split(/(?<=\.) |\|/).map((sentence) => sentence.trim());
  return sentences.filter((sentence) => /^[A-Z][ -~]{30,200}$/.test(sentence));
}

function chineseClauses() {
  const prose = [...find('locales/zh', '.ftl'), 'README.zh.md'].map(read).join('\n');
  return [...new Set(prose.match(/\p{Script=Han}{4,}/gu))];
}

/** Returns a source of seeded choices and texts for one part, `tuning` or `held-out`. */
export function corpus(part) {
  const english = englishSentences().filter((text) => belongsTo(part, text));
  const chinese = chineseClauses().filter((text) => belongsTo(part, text));
  const sources = [
    ...find('crates', '.rs'),
    ...find('tests/kit', '.mjs'),
    ...find('panel/src', '.tsx'),
  ];
  const files = sources.filter((path) => belongsTo(part, path));

  let draws = 0;
  const below = (limit) => {
    draws += 1;
    const noise = Math.sin(draws + crc32(part)) * 1e6;
    return Math.floor((noise - Math.floor(noise)) * limit);
  };
  const pick = (choices) => choices[below(choices.length)];

  const sentence = (language) => {
    if (language === 'en') return pick(english);
    return `${pick(chinese)}，${pick(chinese)}${pick(chinese)}。`;
  };
  const label = (language) => {
    if (language === 'zh') return pick(chinese).slice(0, 2 + below(4));
    const words = pick(english).match(/[A-Za-z]{3,}/g);
    return words.slice(0, 1 + below(2)).join(' ');
  };
  const code = (count) => {
    const lines = read(pick(files)).split('\n');
    const start = below(Math.max(1, lines.length - count));
    return lines.slice(start, start + count).map((line) => line.replaceAll(/[^ -~]/g, '?'));
  };
  return { below, pick, sentence, label, code, path: () => pick(files) };
}
