// Gives the test pictures to a real engine, and measures the child that reads them.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ocrChildren } from '../../tests/kit/ocr.mjs';
import { ask, claudeClient } from '../histories.mjs';
import { peakMemory, startCam, startSink } from '../servers.mjs';
import { post } from '../timing.mjs';

const POLL_MS = 100;

/** Starts an engine. Its `api` calls it without starting a process. */
export async function startProduct(box) {
  const cam = await startCam(box, await startSink(box));
  const url = new URL('api', (await box.cam('panel', '--print')).trim());
  const api = async (request) => {
    const headers = { 'content-type': 'application/json' };
    const response = await fetch(url, { method: 'POST', headers, body: JSON.stringify(request) });
    const answer = await response.json();
    assert(response.ok, `${request.op} failed: ${answer.message}`);
    return answer;
  };
  return { ...cam, box, api };
}

/** Sends a picture in a conversation of its own, and returns the conversation's id. */
export async function upload(product, folder, picture) {
  const client = await claudeClient(product.box);
  await post(product, ask(client, '.', [join(folder, picture.file)]));
  return client.id;
}

function childSeconds(product) {
  const [pid] = ocrChildren(product);
  if (!pid) return 0;
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'latin1').split(' ').slice(13, 15);
  return (Number(user) + Number(system)) / 100;
}

/** Has one picture read. Returns its conversation, its lines, and the child's processor time and peak memory. */
export async function readPicture(product, folder, picture) {
  const before = childSeconds(product);
  const conversation = await upload(product, folder, picture);
  let page;
  while (!page) {
    await sleep(POLL_MS);
    [page] = await product.api({ op: 'text', conversation, id: 'IMG-001' });
  }
  assert.equal(page.failure, null);
  const lines = page.text.split('\n').map((text, index) => ({ text, box: page.regions[index] }));
  return {
    conversation,
    lines: lines.filter((line) => line.text),
    seconds: childSeconds(product) - before,
    peak: await peakMemory({ pid: ocrChildren(product)[0] }),
  };
}
