// The memory of the engine and its children while many large photos are decoded at once.

import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { progressiveJpeg } from '../../tests/kit/progressive-jpeg.mjs';
import { picture } from '../content.mjs';
import { ask, codexClient } from '../histories.mjs';
import { settle, startCam, startSink } from '../servers.mjs';
import { median, medianOf, megabytes, milliseconds, post } from '../timing.mjs';

const PHOTOS = 16;
const SAMPLE_MS = 10;
const SMALL_REQUEST_GAP_MS = 200;

export async function largePhotos(box) {
  const cam = await startCam(box, await startSink(box));
  const upload = async (name, bytes) =>
    ask(await codexClient(box), 'Look.', [box.file(name, bytes)]);
  let seed = 0;
  const timeSmallRequest = async () => {
    const shot = picture({ seed: seed++, width: 1280, height: 720, bytes: 88_000 });
    return (await post(cam, await upload('shot.png', shot))).ms;
  };
  const requests = [];
  for (let photo = 0; photo < PHOTOS; photo++)
    requests.push(await upload('photo.jpg', progressiveJpeg(photo)));
  const alone = await medianOf(9, timeSmallRequest);
  await settle(cam);

  let peak = 0;
  const sampler = setInterval(() => (peak = Math.max(peak, memoryOfTree(cam.pid))), SAMPLE_MS);
  const load = Promise.all(requests.map((request) => post(cam, request)));
  const meanwhile = [];
  while (!(await Promise.race([load, sleep(SMALL_REQUEST_GAP_MS)])))
    meanwhile.push(await timeSmallRequest());
  clearInterval(sampler);
  const slowest = Math.max(...(await load).map(({ ms }) => ms));
  await sleep(10_000);

  return [
    ['Peak memory of the engine and its children', megabytes(peak)],
    ['Their memory ten seconds later', megabytes(memoryOfTree(cam.pid))],
    ['The last photo is answered after', milliseconds(slowest)],
    ['A request with a new screenshot, alone', milliseconds(alone)],
    ['The same meanwhile: median', milliseconds(median(meanwhile))],
    ['The same meanwhile: slowest', milliseconds(Math.max(...meanwhile))],
  ];
}

/** The resident bytes of a process and its children. Pages that they share count in each. */
function memoryOfTree(pid) {
  const read = (path) => {
    try {
      return readFileSync(path, 'latin1');
    } catch {
      // The thread or the child has just ended.
      return '';
    }
  };
  const children = readdirSync(`/proc/${pid}/task`).flatMap(
    (thread) => read(`/proc/${pid}/task/${thread}/children`).match(/\d+/g) ?? [],
  );
  let kilobytes = 0;
  for (const id of [pid, ...children])
    kilobytes += Number(read(`/proc/${id}/status`).match(/VmRSS:\s*(\d+)/)?.[1] ?? 0);
  return 1024 * kilobytes;
}
