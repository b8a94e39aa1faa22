// What goes amiss in the store behind cam's back: lost files, a reader that holds a deletion up, and an old decoder's copies.

import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync, rmSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import test from 'node:test';
import {
  CAM,
  codexRecords,
  converse,
  filesHolding,
  jsonLines,
  note,
  png,
  sandbox,
  until,
} from './kit/index.mjs';

function blobOf(box, bytes) {
  const dir = join(box.dataDir, 'blobs');
  const paths = readdirSync(dir).map((name) => join(dir, name));
  return paths.find((path) => readFileSync(path).equals(bytes));
}

async function doctorFinding(box, code) {
  const { stdout } = await box.run(CAM, ['doctor', '--offline', '--json']);
  return JSON.parse(stdout).findings.find((finding) => finding.code === code);
}

test('doctor names the files that are missing or cut short, until a request brings them back', async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Codex');
  await chat.turn('Three pictures.', upload(1), upload(2), upload(3));
  assert.equal(await doctorFinding(box, 'files-missing'), undefined);
  rmSync(blobOf(box, png(1)));
  truncateSync(blobOf(box, png(3)), 10);
  const { message, remedy } = await doctorFinding(box, 'files-missing');
  assert.ok(
    message.endsWith(`: IMG-001 in "Three pictures.", IMG-003 in "Three pictures.".`),
    message,
  );
  assert.match(remedy, /Continue their conversations/);
  await chat.turn('Go on.');
  assert.equal(await doctorFinding(box, 'files-missing'), undefined);
});

test('an import brings a missing file back, as doctor advises', async (t) => {
  const box = await sandbox(t);
  const { meta, prompt, reply } = codexRecords;
  const id = randomUUID();
  box.file(
    `../.codex/sessions/2025/03/01/rollout-2025-03-01T12-00-00-${id}.jsonl`,
    jsonLines([meta(id), prompt('A sketch.', png(1)), reply('Seen.')]),
  );
  await box.cam('import');
  rmSync(blobOf(box, png(1)));
  assert.match((await doctorFinding(box, 'files-missing')).remedy, /cam import/);
  await box.cam('import');
  assert.deepEqual(await box.exported(id, '1'), [png(1)]);
});

/** Has another process read the database until the function that is returned is called. */
async function holdDatabase(box) {
  const source = `
    const db = new (require('node:sqlite').DatabaseSync)(process.argv[1], { readOnly: true });
    db.exec('BEGIN; SELECT count(*) FROM attachments');
    console.log('reading');
    process.stdin.once('data', () => (db.exec('COMMIT'), console.log('done'))).resume();`;
  const reader = box.spawn('node', ['-e', source, join(box.dataDir, 'cam.db')]);
  await until(() => reader.stdout.includes('reading'), 'the reader');
  return () => {
    reader.process.stdin.write('\n');
    return until(() => reader.stdout.includes('done'), 'the end of the read');
  };
}

for (const hasEngine of [true, false]) {
  test(`forget says when a reader keeps its text in the database, and ${hasEngine ? 'the engine' : 'the next command'} erases it afterwards`, async (t) => {
    const { box, provider, chat, upload } = await converse(t, 'synthetic Codex');
    provider.script(`${note(1, 'other: Zebrafinch | a zebrafinch')}\n\nSeen.`);
    await chat.turn('Look.', upload(1, 'quokka.png'));
    if (!hasEngine) await box.cam('stop');
    const release = await holdDatabase(box);
    const traces = () => filesHolding(box, 'zebrafinch', 'quokka');

    const { stdout, stderr } = await box.run(CAM, ['forget', chat.id, '1', '--yes', '--json']);
    assert.deepEqual(JSON.parse(stdout), { forgotten: 1, unerased: true });
    assert.match(stderr, /Another program is reading cam\.db/);
    assert.notDeepEqual(traces(), []);
    if (hasEngine) assert.ok(await doctorFinding(box, 'unerased'));

    await release();
    if (!hasEngine) await box.cam('list');
    await until(() => traces().length === 0, 'the erasure');
    await until(async () => !(await doctorFinding(box, 'unerased')), 'the end of the finding');
  });
}

/** A plain WebP of 64x32 pixels, with EXIF data that turns it upright. Version 0.2 overlooked such data after a prefix. */
function turnedWebp() {
  const chunk = (name, bytes) => {
    const length = Buffer.alloc(4);
    length.writeUInt32LE(bytes.length);
    return Buffer.concat([Buffer.from(name), length, bytes, Buffer.alloc(bytes.length % 2)]);
  };
  const hasExif = Buffer.from([0x08, 0, 0, 0, 63, 0, 0, 31, 0, 0]);
  // After the size come five prefix codes of one symbol each, so the pixels take no bits.
  const lossless = Buffer.from('2f3fc0070088880800', 'hex');
  const quarterTurn = '49492a0008000000010012010300010000000600000000000000';
  const exif = Buffer.concat([Buffer.from('Exif\0\0'), Buffer.from(quarterTurn, 'hex')]);
  const chunks = [chunk('VP8X', hasExif), chunk('VP8L', lossless), chunk('EXIF', exif)];
  return chunk('RIFF', Buffer.concat([Buffer.from('WEBP'), ...chunks]));
}

test('the thumbnail and the copy that version 0.2 made of a turned WebP are made again', async (t) => {
  const { box, provider, chat } = await converse(t, 'synthetic Codex', {
    config: 'auto = false\n[[endpoints]]\nimage_edge = 40',
  });
  const thumbnail = async () => {
    const [{ base64 }] = await box.api({
      op: 'thumbnails',
      conversation: chat.id,
      ids: ['IMG-001'],
    });
    return base64;
  };
  await chat.turn('Look.', box.file('portrait.webp', turnedWebp()), box.file('wide.png', png(1)));
  const [upright, other] = provider.last.images;
  assert.ok(upright.height > upright.width);
  const uprightThumbnail = await thumbnail();

  // The other picture's copy is wider than tall, so it can stand for both sideways ones.
  await box.cam('stop');
  {
    using db = new DatabaseSync(join(box.dataDir, 'cam.db'));
    db.exec(`
      UPDATE contents SET facts = json_remove(facts, '$.decoder');
      UPDATE occurrences SET decision = json_remove(decision, '$.copy.file.decoder');
      UPDATE copies SET digest = (SELECT digest FROM copies ORDER BY attachment DESC LIMIT 1);
      UPDATE occurrences SET decision = json_set(decision, '$.copy',
        json((SELECT decision -> 'copy' FROM occurrences WHERE attachment = 'IMG-002')));`);
  }
  await box.restartEngine();
  assert.equal(await thumbnail(), uprightThumbnail);
  await chat.turn('Go on.');
  assert.deepEqual(
    provider.last.images.map(({ bytes }) => bytes),
    [upright.bytes, other.bytes],
  );
});
