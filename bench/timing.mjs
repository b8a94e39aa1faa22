// Sends prepared requests, times them, and words the figures.

import { once } from 'node:events';
import { request as send } from 'node:http';
import { availableParallelism, cpus, totalmem } from 'node:os';

/** `{ ms, received, text }`: the time until the reply has ended, and how many bytes the sink decoded. */
export async function post(server, { url, headers, body }, onText) {
  const started = performance.now();
  const request = send(server.url + url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
  });
  const [response] = await once(request.end(body), 'response');
  let text = '';
  response.setEncoding('utf8').on('data', (chunk) => {
    onText?.(chunk);
    text += chunk;
  });
  await once(response, 'end');
  const ms = performance.now() - started;
  if (response.statusCode !== 200)
    throw new Error(`The request failed with ${response.statusCode}: ${text}`);
  return { ms, received: Number(response.headers['x-received']), text };
}

export async function timed(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

export const quantile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];
export const median = (values) => quantile(values, 0.5);

/** The median of what `measure(round)` returns. */
export async function medianOf(rounds, measure) {
  const values = [];
  for (let round = 0; round < rounds; round++) values.push(await measure(round));
  return median(values);
}

export const milliseconds = (ms) =>
  `${ms.toFixed(Math.abs(ms) < 1 ? 2 : Math.abs(ms) < 10 ? 1 : 0)} ms`;
export const megabytes = (bytes) => `${(bytes / 1e6).toFixed(bytes < 1e7 ? 1 : 0)} MB`;

export function machine() {
  const hardware = `${availableParallelism()} cores of ${cpus()[0].model.trim()} with ${Math.round(totalmem() / 2 ** 30)} GiB`;
  return `Measured on ${hardware}, Linux, Node.js ${process.versions.node}.`;
}
