// Prints a benchmark's tables, and writes them and its chart into the documentation.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { chart } from './chart.mjs';

const DOCS = join(import.meta.dirname, '../docs');

/** A table is an array of rows, the heading first. A string stands for itself. */
export function markdown(table) {
  if (typeof table === 'string') return table;
  const [heading, ...rows] = table;
  return [heading, heading.map(() => '---'), ...rows]
    .map((cells) => `| ${cells.join(' | ')} |`)
    .join('\n');
}

/** Each table replaces what stands between `<!-- NAME -->` and `<!-- /NAME -->`. */
export function record(benchmark, result) {
  const path = join(DOCS, 'benchmarks.md');
  let page = readFileSync(path, 'utf8');
  for (const [name, table] of Object.entries(result.tables)) {
    const slot = new RegExp(`(?<=<!-- ${name} -->).*(?=<!-- /${name} -->)`, 's');
    if (!slot.test(page)) throw new Error(`${path} has no place for the table "${name}".`);
    page = page.replace(slot, () => `\n\n${markdown(table)}\n\n`);
  }
  writeFileSync(path, page);
  if (result.chart) writeFileSync(join(DOCS, `benchmarks-${benchmark}.svg`), chart(result.chart));
}
