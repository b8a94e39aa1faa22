// The benchmarks' command line. Start it with scripts/bench.

import { parseArgs } from 'node:util';
import { cost } from './cost/index.mjs';
import { panel } from './panel.mjs';
import { markdown, record } from './report.mjs';
import { closeSandboxes } from './scratch.mjs';
import { speed } from './speed/index.mjs';
import { wide } from './wide/index.mjs';

const BENCHMARKS = { cost, speed, wide, panel };
const USAGE = `Usage: scripts/bench [${Object.keys(BENCHMARKS).join('] [')}] [--record | --only PATTERN] [--trace]
  --record   write the figures and charts into docs/benchmarks.md
  --only     run only the cases whose names match, such as "OpenAI.*loop" or "zstd"
  --trace    print the bill of each request in the cost benchmark`;

const options = {
  record: { type: 'boolean' },
  only: { type: 'string' },
  trace: { type: 'boolean' },
  help: { type: 'boolean' },
};
const { values, positionals } = parseArgs({ options, allowPositionals: true });
if (
  values.help ||
  (values.record && values.only) ||
  positionals.some((name) => !Object.hasOwn(BENCHMARKS, name))
) {
  console.error(USAGE);
  process.exit(values.help ? 0 : 2);
}
for (const signal of ['SIGINT', 'SIGTERM'])
  process.once(signal, () => closeSandboxes().then(() => process.exit(130)));

for (const name of positionals.length > 0 ? positionals : Object.keys(BENCHMARKS)) {
  const started = performance.now();
  const result = await BENCHMARKS[name]({
    only: new RegExp(values.only ?? '', 'i'),
    trace: values.trace,
  });
  console.log(`\n## ${name} (${Math.round((performance.now() - started) / 1000)} s)`);
  for (const table of Object.values(result.tables)) console.log(`\n${markdown(table)}`);
  if (values.record) record(name, result);
}
