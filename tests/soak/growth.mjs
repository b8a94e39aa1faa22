// Ten times the job may cost ten times as much, and no more. The engine's own processor time is compared within one
// run, so a busy machine does not matter. The benchmarks have the growth of one conversation and of the store.

import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { ask, claudeClient, codexClient, hear, iconFile } from '../../bench/histories.mjs';
import { startSink } from '../../bench/servers.mjs';
import { megabytes, post } from '../../bench/timing.mjs';
import { png, sandbox, startEngine } from '../kit/index.mjs';

const REQUESTS = 100_000;
const CONVERSATIONS = 500;
/** A conversation's history is cut back after so many turns, so that each tenth of the run has the same job. */
const TURNS = 5;
/** Allows for caches and for the tick of the clock, and is far below what a quadratic cost would show. */
const SLACK = 2;

async function start(t) {
  const box = await sandbox(t);
  const engine = await startEngine(box);
  return { box, engine, cam: { url: await box.route((await startSink(box)).url) } };
}

test('after 100,000 requests in 500 conversations, a request costs what it did at first', async (t) => {
  const { box, engine, cam } = await start(t);
  const clients = await Promise.all(Array.from({ length: CONVERSATIONS }, () => codexClient(box)));
  for (const [seed, client] of clients.entries())
    hear(client, await post(cam, ask(client, 'Look.', [iconFile(box, seed)])));
  const tenths = [];
  for (let tenth = 0; tenth < 10; tenth++) {
    const [before, waiting] = [engine.processorSeconds(), clients.values()];
    const talk = async () => {
      for (const client of waiting) {
        for (let turn = 0; turn < REQUESTS / CONVERSATIONS / 10; turn++) {
          if (turn % TURNS === 0) client.history.length = 2;
          hear(client, await post(cam, ask(client)));
        }
      }
    };
    await Promise.all(Array.from({ length: 4 }, talk));
    tenths.push({
      seconds: engine.processorSeconds() - before,
      memory: engine.memory('VmRSS'),
      ...engine.holdings(),
    });
  }
  const [first, last] = [tenths[0], tenths.at(-1)];
  const describe = ({ seconds, memory }) =>
    `${((seconds * 1e4) / REQUESTS).toFixed(2)} ms a request and ${megabytes(memory)}`;
  t.diagnostic(
    `first tenth: ${describe(first)}; last: ${describe(last)}; database: ${megabytes(statSync(join(box.dataDir, 'cam.db')).size)}`,
  );
  assert.equal((await box.json('stats')).requests, REQUESTS + CONVERSATIONS);
  for (const figure of ['seconds', 'memory', 'threads', 'descriptors'])
    assert.ok(last[figure] < first[figure] * SLACK, figure);
  assert.deepEqual([last.temporary, last.blobs], [0, CONVERSATIONS]);
});

const dot = (seed) => ({
  type: 'image',
  source: {
    type: 'base64',
    media_type: 'image/png',
    data: png(seed, { width: 4, height: 4, grain: 8 }).toString('base64'),
  },
});
const said = (role, ...content) => ({ role, content });
const words = { type: 'text', text: 'Words.' };
const call = (seed) => ({
  type: 'tool_use',
  id: `toolu_${seed}`,
  name: 'Read',
  input: { file_path: `${seed}.png` },
});
const result = (seed) => ({
  type: 'tool_result',
  tool_use_id: `toolu_${seed}`,
  content: [dot(seed)],
});

/** Each makes a history of as many as the limits allow, or a tenth of that. */
const SHAPES = {
  'images in one prompt': [20_000, (seeds) => [said('user', words, ...seeds.map(dot))]],
  'images in one round of tool calls': [
    20_000,
    (seeds) => [
      said('user', words),
      said('assistant', ...seeds.map(call)),
      said('user', ...seeds.map(result)),
    ],
  ],
  'turns with an image': [
    20_000,
    (seeds) => seeds.flatMap((seed) => [said('user', words, dot(seed)), said('assistant', words)]),
  ],
  'turns of text': [
    60_000,
    (seeds) => seeds.flatMap(() => [said('user', words), said('assistant', words)]),
  ],
};

for (const [shape, [most, history]] of Object.entries(SHAPES)) {
  test(`${most.toLocaleString('en')} ${shape} cost ten times what a tenth does`, async (t) => {
    const { box, engine, cam } = await start(t);
    const seconds = [];
    for (const count of [most / 10, most]) {
      const client = Object.assign(await claudeClient(box), {
        history: history(Array.from({ length: count }, (_, index) => count + index)),
      });
      const before = engine.processorSeconds();
      for (let turn = 0; turn < 2; turn++) hear(client, await post(cam, ask(client)));
      seconds.push(engine.processorSeconds() - before);
    }
    t.diagnostic(
      `${seconds.map((taken) => taken.toFixed(2)).join(' s and ')} s; peak: ${megabytes(engine.memory())}`,
    );
    assert.ok(seconds[1] < seconds[0] * 10 * SLACK && engine.memory() < 256e6);
    assert.deepEqual((await box.detail('last')).notices, []);
  });
}
