// Times the same request while a backlog is being read, and while text recognition is off.

import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../../tests/kit/index.mjs';
import { ocrChildren, turnOcrOn } from '../../tests/kit/ocr.mjs';
import { ask, claudeClient, iconFile } from '../histories.mjs';
import { settle } from '../servers.mjs';
import { milliseconds, post, quantile } from '../timing.mjs';
import { startProduct, upload } from './product.mjs';

const ROUNDS = 4;
const REQUESTS_PER_ROUND = 200;
/** The requests are spread out, so that some meet the moment at which a text is saved. */
const GAP_MS = 15;
const BACKLOG = 80;

export async function latency(box, folder, pictures) {
  const product = await startProduct(box);
  for (const picture of pictures.slice(0, BACKLOG)) await upload(product, folder, picture);
  const request = ask(await claudeClient(box), 'Look.', [iconFile(box, 1)]);
  const timeRequests = async (times) => {
    for (let count = 0; count < REQUESTS_PER_ROUND; count += 1) {
      await sleep(GAP_MS);
      times.push((await post(product, request)).ms);
    }
  };

  const off = [];
  const reading = [];
  await post(product, request);
  for (let round = 0; round < ROUNDS; round += 1) {
    await settle(product);
    await timeRequests(off);
    await turnOcrOn(box);
    const pid = await until(() => ocrChildren(product)[0]);
    await timeRequests(reading);
    assert((await box.json('ocr')).backlog > 0, 'The backlog must outlast the requests.');
    await box.cam('ocr', 'off', '--keep');
    await settle({ pid });
  }
  const row = (name, share) => {
    const [before, during] = [off, reading].map((times) => quantile(times, share));
    return [name, ...[before, during, during - before].map(milliseconds)];
  };
  return [
    ['A small request', 'Off', 'During a backlog', 'Added'],
    row('Median', 0.5),
    row('99th percentile', 0.99),
  ];
}
