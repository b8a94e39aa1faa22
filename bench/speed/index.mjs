// The time and memory that a request takes through cam, beside the floor and two other proxies.

import assert from 'node:assert/strict';
import { codex, exec, responsesProvider } from '../../tests/kit/index.mjs';
import { ask, hear, keyframes, photoFile, screenshots, text } from '../histories.mjs';
import { inSandbox } from '../scratch.mjs';
import {
  peakMemory,
  settle,
  startCam,
  startMitmproxy,
  startNodeProxy,
  startSink,
} from '../servers.mjs';
import { machine, median, megabytes, milliseconds, post } from '../timing.mjs';

const PROXIES = { cam: startCam, 'Node proxy': startNodeProxy, mitmproxy: startMitmproxy };
const WARM_UP_ROUNDS = 2;
/** A proxy that leaves more than this of an image-heavy request has not done the job that it is timed for. */
const MAX_SHRUNK_BYTES = 1_000_000;

const TIMES = [
  { name: '42 MB request, plain', history: keyframes, rounds: 25 },
  {
    name: '42 MB request, zstd',
    history: (box) => keyframes(box, { signIn: 'chatgpt' }),
    rounds: 9,
  },
  { name: '120 screenshots, 15 MB', history: screenshots, rounds: 41 },
  { name: '500 KB of text', history: text, rounds: 101 },
];
const MEMORIES = [
  { name: 'Peak memory, 42 MB request', times: 1 },
  { name: 'Peak memory, 420 MB request', times: 10 },
];
const UPLOADS = [{ name: 'Codex upload, two images and 20 steps' }];

export async function speed({ only }) {
  const measureAll = async (cases, measure) => {
    const rows = [];
    for (const subject of cases.filter(({ name }) => only.test(name)))
      rows.push({ name: subject.name, values: await measure(subject) });
    return rows;
  };
  const times = await measureAll(TIMES, time);
  const memories = await measureAll(MEMORIES, memory);
  const uploads = await measureAll(UPLOADS, async () => ({
    direct: await upload(true),
    cam: await upload(false),
  }));

  const row =
    (word) =>
    ({ name, values }) => [name, ...Object.values(values).map(word)];
  const group =
    (word) =>
    ({ name, values }) => ({
      name,
      bars: Object.entries(values).map(([name, value]) => ({
        name,
        value,
        label: word(value),
        ours: name === 'cam',
      })),
    });
  const timeRow = (time) => {
    const { Floor: floor, cam, 'Node proxy': node } = time.values;
    return [...row(milliseconds)(time), milliseconds(cam - floor), `${(node / cam).toFixed(1)}x`];
  };
  return {
    tables: {
      machine: machine(),
      time: [
        ['Request', 'Floor', ...Object.keys(PROXIES), 'cam over the floor', 'cam against Node'],
        ...times.map(timeRow),
      ],
      memory: [['', ...Object.keys(PROXIES)], ...memories.map(row(megabytes))],
      upload: [
        ['', 'Direct', 'cam', 'Ratio'],
        ...uploads.map((bytes) => [
          ...row(megabytes)(bytes),
          (bytes.values.cam / bytes.values.direct).toFixed(3),
        ]),
      ],
    },
    chart: {
      title: 'Time and memory for one request (shorter is better)',
      groups: [...times.map(group(milliseconds)), ...memories.map(group(megabytes))],
    },
  };
}

/** Each round is a new turn, whose request goes to every server in an order that rotates. */
function time({ history, rounds }) {
  return inSandbox({}, async (box) => {
    const sink = await startSink(box);
    const servers = [{ name: 'Floor', ...sink, samples: [] }];
    for (const [name, start] of Object.entries(PROXIES))
      servers.push({ name, ...(await start(box, sink)), samples: [] });
    const client = await history(box);
    for (let round = -WARM_UP_ROUNDS; round < rounds; round++) {
      const request = ask(client);
      let reply;
      for (const index of servers.keys()) {
        const server = servers.at((round + index) % servers.length);
        const result = await post(server, request);
        assert(
          server.name === 'Floor' || result.received < MAX_SHRUNK_BYTES,
          `${server.name} sent on ${result.received} bytes`,
        );
        if (round >= 0) server.samples.push(result.ms);
        if (server.name === 'cam') reply = result;
        if (server.name === 'cam' && round < 0) await settle(server);
      }
      hear(client, reply);
    }
    return Object.fromEntries(servers.map(({ name, samples }) => [name, median(samples)]));
  });
}

/** A new process gets the request twice, so the peak covers the first sight of every image. */
async function memory({ times }) {
  const request = await inSandbox({}, async (box) => ask(await keyframes(box, { times })));
  const peaks = {};
  for (const [name, start] of Object.entries(PROXIES)) {
    peaks[name] = await inSandbox({}, async (box) => {
      const server = await start(box, await startSink(box));
      for (let sight = 0; sight < 2; sight++)
        assert((await post(server, request)).received < MAX_SHRUNK_BYTES);
      return peakMemory(server);
    });
  }
  return peaks;
}

/** The bytes that reach the provider from the real Codex, on a compressed WebSocket. */
function upload(direct) {
  return inSandbox({}, async (box) => {
    const provider = await responsesProvider(box, { signIn: 'chatgpt', deflate: true });
    const thread = await codex(box, provider, { direct });
    provider.script(
      ...Array.from({ length: 20 }, (_, step) => exec(`text('Step ${step}');`)),
      'Done.',
    );
    assert.equal(
      await thread.turn('Work from these.', photoFile(box, 1), photoFile(box, 2)),
      'Done.',
    );
    assert.equal(provider.last.images.length, 2);
    return provider.uploaded;
  });
}
