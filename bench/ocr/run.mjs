// The benchmark of text recognition. Start it with scripts/bench-ocr.

import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { backlogRead, turnOcrOn } from '../../tests/kit/ocr.mjs';
import { markdown } from '../report.mjs';
import { closeSandboxes, inSandbox } from '../scratch.mjs';
import { machine, megabytes } from '../timing.mjs';
import { latency } from './latency.mjs';
import { searchPhrases } from './phrases.mjs';
import { testPictures } from './pictures.mjs';
import { readPicture, startProduct } from './product.mjs';
import { characterErrorRate, indentationKept } from './score.mjs';

const USAGE = 'Usage: scripts/bench-ocr [reading] [latency] [--tuning]';
const OUTPUT = join(import.meta.dirname, '../../target/bench-ocr');
const COUNTS = { tuning: 16, 'held-out': 300 };
const KINDS = {
  All: () => true,
  English: ({ language }) => language === 'en',
  Chinese: ({ language }) => language === 'zh',
  '1x': ({ scale }) => scale === 1,
  '2x': ({ scale }) => scale === 2,
  JPEG: ({ type }) => type === 'jpeg',
  Dark: ({ theme }) => theme === 'dark',
  'Terminals and code': ({ kind }) => kind === 'terminal' || kind === 'editor',
};

const sum = (values) => values.reduce((total, value) => total + value, 0);
const percent = (share, digits) => `${(100 * share).toFixed(digits)}%`;
const shareOf = (flags) => percent(flags.filter(Boolean).length / flags.length, 1);
const meanAndWorst = (values, format) =>
  [sum(values) / values.length, Math.max(...values)].map(format).join(' / ');

/** Returns what RapidOCR reads in each picture. It is run once for each folder. */
function referenceResults(folder, pictures) {
  const saved = join(folder, 'reference.jsonl');
  if (!existsSync(saved)) {
    const command = [
      join(import.meta.dirname, 'reference.py'),
      ...pictures.map(({ file }) => file),
    ];
    const options = { cwd: folder, env: { OPENBLAS_NUM_THREADS: '1' }, maxBuffer: 1e9 };
    writeFileSync(saved, execFileSync(join(OUTPUT, 'venv/bin/python'), command, options));
  }
  return readFileSync(saved, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

/** Reads pictures in order with a new engine and a new child. */
function readTogether(folder, pictures, { searches } = {}) {
  return inSandbox({}, async (box) => {
    const product = await startProduct(box);
    await turnOcrOn(box);
    const results = [];
    for (const picture of pictures) results.push(await readPicture(product, folder, picture));
    await backlogRead(box);
    const found = searches ? await searchPhrases(product, pictures, results) : [];
    return pictures.map((picture, index) => ({
      ...picture,
      own: results[index],
      isFound: found[index],
    }));
  });
}

function comparison(pictures) {
  const errors = (reader) =>
    pictures.map((picture) => characterErrorRate(picture.lines, picture[reader].lines));
  const seconds = (reader) => pictures.map((picture) => picture[reader].seconds);
  const ratios = pictures.map(({ own, reference }) => own.seconds / reference.seconds);
  const ratio = sum(seconds('own')) / sum(seconds('reference'));
  return [
    meanAndWorst(errors('own'), (share) => percent(share, 2)),
    meanAndWorst(errors('reference'), (share) => percent(share, 2)),
    meanAndWorst(seconds('own'), (time) => time.toFixed(2)),
    `${ratio.toFixed(2)} / ${Math.max(...ratios).toFixed(2)}`,
  ];
}

async function reading(folder, pictures) {
  const references = referenceResults(folder, pictures);
  const compared = pictures.map((picture, index) => ({ ...picture, reference: references[index] }));
  const inGroup = (name) => compared.filter(({ group }) => group === name);
  const screenshots = await readTogether(folder, inGroup('screenshot'), { searches: true });
  const run = await readTogether(folder, inGroup('run'));
  const others = [['A run, after its first', run.slice(1)]];
  for (const picture of inGroup('large'))
    others.push([picture.name, await readTogether(folder, [picture])]);

  const columns = ['Errors, `cam`', 'Errors, RapidOCR', 'Seconds, `cam`', 'Time against RapidOCR'];
  const kindRow = ([name, belongs]) => {
    const members = screenshots.filter(belongs);
    return [name, shareOf(members.map(({ isFound }) => isFound)), ...comparison(members)];
  };
  const peak = (members) => megabytes(Math.max(...members.map(({ own }) => own.peak)));
  const indents = screenshots.flatMap(({ lines, own }) => indentationKept(lines, own.lines));
  return [
    [['Screenshots', 'Found', ...columns], ...Object.entries(KINDS).map(kindRow)],
    [
      ['Pictures', 'Peak memory', ...columns],
      ...others.map(([name, members]) => [name, peak(members), ...comparison(members)]),
    ],
    `The child's peak over all screenshots: ${peak(screenshots)}. Lines of code with their exact indentation: ${shareOf(indents)}.`,
  ];
}

const BENCHMARKS = {
  reading,
  latency: async (folder, pictures) => [
    await inSandbox({}, (box) => latency(box, folder, pictures)),
  ],
};
const { values, positionals } = parseArgs({
  options: { tuning: { type: 'boolean' } },
  allowPositionals: true,
});
if (positionals.some((name) => !Object.hasOwn(BENCHMARKS, name))) {
  console.error(USAGE);
  process.exit(2);
}
for (const signal of ['SIGINT', 'SIGTERM'])
  process.once(signal, () => closeSandboxes().then(() => process.exit(130)));

const part = values.tuning ? 'tuning' : 'held-out';
const folder = join(OUTPUT, part);
const pictures = await testPictures(folder, part, COUNTS[part]);
for (const name of positionals.length > 0 ? positionals : Object.keys(BENCHMARKS)) {
  for (const table of await BENCHMARKS[name](folder, pictures)) console.log(`${markdown(table)}\n`);
}
console.log(machine());
