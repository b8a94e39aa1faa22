// Turning text recognition on and off. The hub is a stand-in, which only the user's proxy can reach.

import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { basename, join } from 'node:path';
import { test } from 'node:test';
import { CAM, converse, sandbox, until } from './kit/index.mjs';
import { backlogRead, modelFolder, turnOcrOn } from './kit/ocr.mjs';

const DETECTOR = 'PP-OCRv6_det_small.onnx';
const RECOGNIZER = 'PP-OCRv6_rec_small.onnx';

/** Starts a proxy that answers for the hub itself. `hub.spoil(response, bytes)` takes over the second file. */
async function hubBehindProxy(box) {
  const hub = { asked: [] };
  const proxy = createServer((request, response) => {
    hub.asked.push(request.url);
    const { hostname, pathname } = new URL(request.url);
    if (hostname === 'hub.test')
      return response.writeHead(302, { location: `http://files.test${pathname}` }).end();
    const bytes = readFileSync(join(modelFolder(), basename(pathname)));
    if (hub.spoil && pathname.endsWith(RECOGNIZER)) return hub.spoil(response, bytes);
    return response.end(bytes);
  });
  Object.assign(box.env, {
    HTTP_PROXY: await box.listen(proxy),
    CAM_OCR_URL: 'http://hub.test/v6',
  });
  return hub;
}

const hasModel = (box) => existsSync(join(box.dataDir, 'models'));

test('the model is downloaded through the proxy, once, and can be deleted', async (t) => {
  const box = await sandbox(t);
  const hub = await hubBehindProxy(box);
  assert.match(await box.cam('ocr'), /is off.*31\.2 MB.*hub\.test/);
  assert.deepEqual(hub.asked, []);

  const { stdout, stderr } = await box.run(CAM, ['ocr', 'on']);
  assert.match(stderr, /31\.2 MB.*http:\/\/hub\.test\/v6\/[^]*100%/);
  assert.match(stdout, /is on/);
  assert.deepEqual(hub.asked.slice(0, 2), [
    `http://hub.test/v6/det/${DETECTOR}`,
    `http://files.test/v6/det/${DETECTOR}`,
  ]);

  assert.match(await box.cam('ocr', 'off'), /are kept/);
  assert.equal((await box.json('ocr', 'on')).on, true);
  assert.equal(hub.asked.length, 4);
  const { on, installed } = await box.json('ocr', 'off', '--delete');
  assert.deepEqual([on, installed, hasModel(box)], [false, false, false]);

  // The panel's switch has the engine download it.
  await box.api({ op: 'ocr_on' });
  await until(async () => (await box.json('ocr')).on, 'the download');
  await box.cam('uninstall', '--purge', '--yes');
  assert.equal(existsSync(box.dataDir), false);
});

test('a download that fails changes nothing, and says why', async (t) => {
  const box = await sandbox(t);
  const hub = await hubBehindProxy(box);
  const faults = [
    [(response) => response.writeHead(404).end(), /Cannot download .*rec_small.*HTTP 404/],
    [(response) => response.end('<html>Sign in</html>'), /rec_small.onnx is not the model's file/],
    [(response, bytes) => response.end(bytes.fill(0, 5000, 5001)), /SHA-256/],
    [
      (response, bytes) =>
        response
          .writeHead(200, { 'content-length': bytes.length })
          .write(bytes.subarray(0, 1e6), () => response.destroy()),
      /interrupted/,
    ],
  ];
  for (const [spoil, message] of faults) {
    hub.spoil = spoil;
    const { code, stderr } = await box.run(CAM, ['ocr', 'on']);
    assert.equal(code, 1);
    assert.match(stderr, message);
  }
  await box.api({ op: 'ocr_on' });
  const problem = await until(async () => (await box.json('ocr')).problem, 'the failure');
  assert.match(problem, /interrupted/);

  const { stderr } = await box.run(CAM, ['ocr', 'on', '--from', box.project]);
  assert.match(stderr, /Cannot read the model's file .*det_small/);
  assert.deepEqual([(await box.json('ocr')).on, hasModel(box)], [false, false]);
});

test('an empty search mentions it once', async (t) => {
  const box = await sandbox(t);
  const search = async () => (await box.run(CAM, ['search', 'TypeError'])).stderr;
  assert.match(await search(), /cam ocr on/);
  assert.doesNotMatch(await search(), /cam ocr on/);
});

test('a damaged model is reported, and costs no picture', async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Claude');
  await turnOcrOn(box);
  writeFileSync(join(box.dataDir, 'models', DETECTOR), 'damaged');
  await chat.turn('Look.', upload(1));
  const problem = await until(async () => (await box.json('ocr')).problem, 'the problem');
  assert.match(problem, /cannot be loaded.*cam ocr on/);
  await turnOcrOn(box);
  const { read, failed } = await backlogRead(box);
  assert.deepEqual([read, failed], [1, 0]);
});
