// Importing one huge history file, beside merely reading it.

import assert from 'node:assert/strict';
import { closeSync, fsyncSync, openSync, rmSync, statSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { codexRecords, png } from '../../tests/kit/index.mjs';
import { prose } from '../content.mjs';
import { peakMemory, startCam, startSink, usage } from '../servers.mjs';
import { megabytes, timed } from '../timing.mjs';

const FILE_BYTES = Number(process.env.CAM_BENCH_GIGABYTES ?? 5) * 1e9;
const IMAGES = 110;

export const IMPORT_HEADING = [
  '',
  'Reading it',
  '`cam import`',
  'Ratio',
  'Processor time',
  'Peak memory',
];

const seconds = (ms) => `${(ms / 1000).toFixed(1)} s`;

/** Each turn uploads a picture of 0.9 MB, and each compaction writes all uploads again. */
function writeRollout(box) {
  const id = crypto.randomUUID();
  const path = box.file(join(box.home, `.codex/sessions/2026/01/01/rollout-${id}.jsonl`), '');
  const file = openSync(path, 'w');
  let size = 0;
  const write = (record) => (size += writeSync(file, `${JSON.stringify(record)}\n`));
  const { meta, prompt, reply, compacted } = codexRecords;
  write(meta(id));
  const uploads = [];
  for (let turn = 1; size < FILE_BYTES; turn++) {
    const isUpload = uploads.length < IMAGES;
    const pictures = isUpload ? [png(turn, { width: 1024, height: 600 })] : [];
    const record = prompt(prose(turn, 100), ...pictures);
    if (isUpload) uploads.push(record);
    write(record);
    write(reply(prose(turn, 400)));
    if (!isUpload || turn % 10 === 0) write(compacted(`Summary ${turn}.`, ...uploads));
  }
  fsyncSync(file);
  closeSync(file);
  return { path, pictures: uploads.length };
}

export async function hugeImport(box) {
  const { path, pictures } = writeRollout(box);
  const shell = async (script) => {
    const { code, stderr } = await box.run('sh', ['-c', script, 'sh', path]);
    assert.equal(code, 0, stderr);
  };
  const read = () => shell('cat "$1" >/dev/null');
  const evict = () => shell('dd if="$1" iflag=nocache count=0');
  const sink = await startSink(box);
  const rows = [];
  for (const [place, prepare] of Object.entries({
    'on the disk': evict,
    'in the page cache': read,
  })) {
    const cam = await startCam(box, sink);
    await prepare();
    const readingMs = await timed(read);
    await prepare();
    const importMs = await timed(async () =>
      assert.equal((await box.json('import')).pictures, pictures),
    );
    rows.push([
      `${(statSync(path).size / 1e9).toFixed(1)} GB ${place}`,
      seconds(readingMs),
      seconds(importMs),
      (importMs / readingMs).toFixed(1),
      seconds(usage(cam).ms),
      megabytes(await peakMemory(cam)),
    ]);
    await box.cam('stop');
    rmSync(box.dataDir, { recursive: true });
  }
  return rows;
}
