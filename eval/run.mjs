// The storyboard evaluation. See docs/evaluation.md.

import { parseArgs } from 'node:util';
import { AGENTS, play } from './play.mjs';

const USAGE = 'Usage: eval/run [--live [--base-url URL] [--model NAME]] [--json] [codex] [claude]';
const { live, json, agents, model, 'base-url': baseUrl } = readArguments();

const results = [];
for (const agent of agents) {
  for (const cam of [false, true]) {
    console.error(
      `Playing ${agent} ${cam ? 'with' : 'without'} cam${live ? ', on your own account' : ''}`,
    );
    // A conversation that dies is a result too, and the others were paid for.
    results.push(
      await play(agent, { cam, live, baseUrl, model }).catch((error) => ({
        agent,
        cam,
        error: error.message,
      })),
    );
  }
}
console.log(json ? JSON.stringify(results, null, 2) : table(results));
if (results.some(({ error }) => error)) process.exitCode = 1;

function readArguments() {
  try {
    const { values, positionals } = parseArgs({
      options: {
        live: { type: 'boolean' },
        json: { type: 'boolean' },
        'base-url': { type: 'string' },
        model: { type: 'string' },
      },
      allowPositionals: true,
    });
    if (!values.live && (values['base-url'] || values.model))
      throw new Error('--base-url and --model need --live.');
    const unknown = positionals.find((name) => !Object.hasOwn(AGENTS, name));
    if (unknown) throw new Error(`No agent "${unknown}".`);
    return { ...values, agents: positionals.length > 0 ? positionals : Object.keys(AGENTS) };
  } catch (error) {
    console.error(`${error.message}\n${USAGE}`);
    return process.exit(2);
  }
}

function table(rows) {
  const verdict = live ? 'answered right' : 'facts in the request';
  const head = [
    'Agent',
    'cam',
    ...(live ? [] : ['After the restart', 'After compaction', 'All requests']),
    `Files: ${verdict}`,
    `Digits: ${verdict}`,
  ];
  const lines = rows.map(({ agent, cam, bytes = {}, answers, error }) => {
    if (error) return [agent, cam ? 'yes' : 'no', `failed: ${error.split('\n')[0]}`];
    const score = (digits) => {
      const some = answers.filter(({ kind }) => (kind === 'digit') === digits);
      return `${some.filter(({ passed }) => passed).length} of ${some.length}`;
    };
    return [
      agent,
      cam ? 'yes' : 'no',
      ...Object.values(bytes).map((size) => `${(size / 1e6).toFixed(2)} MB`),
      score(false),
      score(true),
    ];
  });
  return [head, head.map(() => '---'), ...lines]
    .map((cells) => `| ${cells.join(' | ')} |`)
    .join('\n');
}
