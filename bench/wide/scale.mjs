// How time and memory grow with a conversation and with the store.

import assert from 'node:assert/strict';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { CAM } from '../../tests/kit/index.mjs';
import { prose } from '../content.mjs';
import { ask, codexClient, codexTurn, hear, iconFile } from '../histories.mjs';
import { awaitIndexing, peakMemory, settle, startCam, startSink } from '../servers.mjs';
import { median, medianOf, megabytes, milliseconds, post } from '../timing.mjs';

const DISTINCT_IMAGES = 2000;
export const CONVERSATIONS = Number(process.env.CAM_BENCH_CONVERSATIONS ?? 500);
const IMAGES_EACH = 100;
const IMAGES_A_TURN = 4;

export const icons = (box) =>
  Array.from({ length: DISTINCT_IMAGES }, (_, seed) => iconFile(box, seed));

function addTurns(client, files) {
  for (let at = 0; at < files.length; at += IMAGES_A_TURN)
    codexTurn(client, prose(client.history.length, 20), files.slice(at, at + IMAGES_A_TURN));
}

/** The median time of a further turn. */
function furtherTurn(server, client) {
  return medianOf(9, async () => {
    const reply = await post(server, ask(client));
    hear(client, reply);
    return reply.ms;
  });
}

/** The images are small, so that the bookkeeping shows and not the hashing. */
export async function longConversation(box) {
  const sink = await startSink(box);
  const cam = await startCam(box, sink);
  const [client, files] = [await codexClient(box), icons(box)];
  const rows = [];
  for (const [from, to] of [
    [0, 200],
    [200, 600],
    [600, DISTINCT_IMAGES],
  ]) {
    addTurns(client, files.slice(from, to));
    hear(client, await post(cam, ask(client)));
    await settle(cam);
    const [floor, through] = [await furtherTurn(sink, client), await furtherTurn(cam, client)];
    const each = `${((1000 * (through - floor)) / to).toFixed(1)} µs`;
    rows.push([
      to.toLocaleString('en'),
      milliseconds(floor),
      milliseconds(through),
      each,
      megabytes(await peakMemory(cam)),
    ]);
  }
  return rows;
}

/** Plays the conversation with this number of a store of 50,000 attachments, and returns its client. */
export async function addConversation(box, cam, files, number, headers) {
  const client = await codexClient(box);
  const from = (number * IMAGES_EACH) % DISTINCT_IMAGES;
  addTurns(client, files.slice(from, from + IMAGES_EACH));
  const request = ask(client);
  hear(client, await post(cam, { ...request, headers: { ...request.headers, ...headers } }));
  return client;
}

export async function largeStore(box) {
  const cam = await startCam(box, await startSink(box));
  const files = icons(box);
  const turnTimes = [];
  const clients = [];
  for (let number = 0; number < CONVERSATIONS; number++) {
    const client = await addConversation(box, cam, files, number, { 'x-cam-project': box.project });
    clients.push(client.id);
    if (number > 0 && number < CONVERSATIONS - 1) continue;
    await settle(cam);
    turnTimes.push(await furtherTurn(cam, client));
  }
  assert.equal((await box.json('list', clients[0])).length, IMAGES_EACH);
  const rows = [
    ['A turn with 100 earlier images, in the first conversation', milliseconds(turnTimes[0])],
    ['The same in the 500th', milliseconds(turnTimes[1])],
    ['Peak memory of the engine, after filling the store', megabytes(await peakMemory(cam))],
    ['Size of the database', megabytes(databaseBytes(box))],
  ];
  await awaitIndexing(box, cam);
  for (const command of COMMANDS) {
    const runs = [];
    for (const conversation of clients.slice(0, 5))
      runs.push(
        await run(
          box,
          command.split(' ').map((word) => (word === 'CONV' ? conversation : word)),
        ),
      );
    rows.push([`\`cam ${command}\``, milliseconds(median(runs))]);
  }
  return rows;
}

const COMMANDS = [
  '--version',
  'status',
  'list',
  'list CONV',
  'search icon-1234',
  'search layout',
  'search layout --in CONV',
  'pin CONV IMG-001',
  'unpin CONV --all',
  'uncheck CONV --all',
  'check CONV --turn 2',
  'auto CONV off',
  'export CONV IMG-001 -o .',
  'stats',
  'stats CONV',
  'stats --since 7d --by day',
  'stats --by conversation',
  'log',
  'log CONV',
  'pause CONV',
  'unpause CONV',
  'star CONV IMG-002',
  'list CONV --starred',
  'panel CONV --print',
  'forget CONV --yes',
];

/** A shell does the timing, because forking this large process takes longer than most commands. */
async function run(box, args) {
  const script = 'start=$EPOCHREALTIME; "$@" >/dev/null && echo "$start $EPOCHREALTIME"';
  const { code, stdout, stderr } = await box.run('bash', ['-c', script, 'bash', CAM, ...args]);
  assert.equal(code, 0, `cam ${args.join(' ')}: ${stderr}`);
  const [start, end] = stdout.split(' ').map(Number);
  return (end - start) * 1000;
}

/** The blobs are in a folder of their own. */
function databaseBytes({ dataDir }) {
  const files = readdirSync(dataDir).filter((name) => /\.(db|sqlite)/.test(name));
  assert(files.length > 0, `No database in ${dataDir}`);
  return files.reduce((sum, name) => sum + statSync(join(dataDir, name)).size, 0);
}
