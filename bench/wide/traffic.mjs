// New images, WebSocket messages, and streams that share the engine with a huge request.

import { once } from 'node:events';
import WebSocket from 'ws';
import { picture } from '../content.mjs';
import { ask, codexClient, keyframes, photoFile } from '../histories.mjs';
import { settle, startCam, startSink } from '../servers.mjs';
import { medianOf, milliseconds, post, quantile, timed } from '../timing.mjs';

const STREAMS = 7;
const TICKS = 500;

/** Starts a sink and a route to it, and returns a function that measures both for a row. */
async function sideBySide(box) {
  const sink = await startSink(box);
  const cam = await startCam(box, sink);
  return async (name, measure) => [
    name,
    milliseconds(await measure(sink)),
    milliseconds(await measure(cam)),
  ];
}

export async function firstSight(box) {
  const compare = await sideBySide(box);
  const shot = (seed) =>
    box.file('shot.png', picture({ seed, width: 1280, height: 720, bytes: 88_000 }));
  const upload = (file) => (server) =>
    medianOf(5, async (round) => {
      const request = ask(await codexClient(box), 'Look.', [file(round + 20)]);
      await settle(server);
      return (await post(server, request)).ms;
    });
  const resumed = ask(await keyframes(box));
  return [
    await compare('First sight of a 94 KB screenshot', upload(shot)),
    await compare(
      'First sight of a 3.5 MB picture',
      upload((seed) => photoFile(box, seed)),
    ),
    await compare(
      'First sight of a 42 MB history, one run',
      async (server) => (await post(server, resumed)).ms,
    ),
  ];
}

export async function webSocket(box) {
  const compare = await sideBySide(box);
  const turns = (rounds, words, files) => async (server) => {
    const converse = await openSocket(box, server, words);
    return medianOf(rounds, (round) => converse(files(round)));
  };
  return [
    await compare(
      'WebSocket: a short turn',
      turns(101, 1, () => []),
    ),
    await compare(
      'WebSocket: a reply of 2,000 events',
      turns(11, 2000, () => []),
    ),
    await compare('WebSocket: a turn with a new 3.5 MB picture', async (server) => {
      const converse = (round) =>
        openSocket(box, server, 1).then((turn) => turn([photoFile(box, round + 20)]));
      return medianOf(5, converse);
    }),
  ];
}

/** Returns a function that sends one turn as an increment, and gives the time until its reply is complete. */
async function openSocket(box, server, words) {
  const client = await codexClient(box);
  const { url, headers } = client.request();
  const socket = new WebSocket(server.url + url, {
    headers: { ...headers, 'x-words': words },
    perMessageDeflate: false,
  });
  await once(socket, 'open');
  socket.on('error', () => {}); // The sandbox ends it.
  let previous;
  return async (files) => {
    const body = JSON.parse(ask(client, 'Go on.', files).body);
    const input = previous ? body.input.slice(-1) : body.input;
    const message = Buffer.from(
      JSON.stringify({ type: 'response.create', ...body, input, previous_response_id: previous }),
    );
    return timed(async () => {
      socket.send(message, { binary: false });
      previous = await completion(socket);
    });
  };
}

function completion(socket) {
  return new Promise((resolve, reject) => {
    socket.removeAllListeners('message').on('message', (message) => {
      const event = JSON.parse(message);
      if (event.type === 'error') reject(new Error(`The socket answered ${message}`));
      if (event.type === 'response.completed') resolve(event.response.id);
    });
  });
}

/** Seven conversations stream while an eighth sends 42 MB again and again, to a sink of its own. */
export async function crowd(box) {
  const [light, heavy] = [await startSink(box), await startSink(box)];
  const huge = ask(await keyframes(box));
  const direct = await delays(box, light, heavy, huge);
  const cam = await delays(box, await startCam(box, light), await startCam(box, heavy), huge);
  const row = (name, share) => [
    `Eight conversations: ${name} delay of a streamed event`,
    ...[direct, cam].map((all) => milliseconds(quantile(all, share))),
  ];
  return [row('median', 0.5), row('99th percentile', 0.99)];
}

async function delays(box, light, heavy, huge) {
  const all = [];
  const note = (text) => {
    const now = process.hrtime.bigint();
    for (const [, sent] of text.matchAll(/tick (\d+) /g))
      all.push(Number(now - BigInt(sent)) / 1e6);
  };
  const stream = async () => {
    const request = ask(await codexClient(box));
    await post(light, { ...request, headers: { ...request.headers, 'x-ticks': TICKS } }, note);
  };
  let streaming = true;
  const streams = Promise.all(Array.from({ length: STREAMS }, stream)).finally(
    () => (streaming = false),
  );
  while (streaming) await post(heavy, huge);
  await streams;
  return all;
}
