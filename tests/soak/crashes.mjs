// The long form of the crash test, and a disk that really fills.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import {
  png,
  responsesProvider,
  sandbox,
  startEngine,
  storeFinding,
  surviveCrashes,
  syntheticCodex,
} from '../kit/index.mjs';

test('100 kills under eight conversations lose no attachment and change no ID', async (t) => {
  const seed = Number(process.env.SOAK_SEED ?? 1);
  const { requests, attachments } = await surviveCrashes(await sandbox(t), { kills: 100, seed });
  t.diagnostic(
    `seed ${seed}: ${requests} requests, ${attachments} attachments left out and exported`,
  );
  assert.ok(attachments >= 100);
});

test('on a disk that fills, each image is either sent or safe, and all are stored once there is room', async (t) => {
  const box = await sandbox(t);
  mkdirSync(box.dataDir);
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=16m,mode=700', 'disk', box.dataDir]);
  try {
    const ballast = join(box.dataDir, 'ballast');
    writeFileSync(ballast, Buffer.alloc(13 << 20));
    const provider = await responsesProvider(box, { signIn: 'chatgpt' });
    await startEngine(box);
    const chat = await syntheticCodex(box, provider);
    const pictures = Array.from({ length: 30 }, (_, seed) =>
      png(seed, { width: 256, height: 32 + (seed % 5) * 64, grain: 8 }),
    );
    for (const [seed, picture] of pictures.entries()) {
      await chat.turn('Look.', box.file(`${seed}.png`, picture));
      const { placeholders } = provider.last;
      const safe = placeholders.length > 0 ? await box.exported(chat.id, ...placeholders) : [];
      const lost = pictures
        .slice(0, seed + 1)
        .filter((one) => !provider.last.has(one) && !safe.some((other) => other.equals(one)));
      assert.equal(lost.length, 0, `turn ${seed + 1}`);
    }
    assert.ok(
      provider.last.placeholders.length > 0 && provider.last.images.length > 1,
      'the disk filled along the way',
    );
    assert.match(await storeFinding(box), /free space/);
    rmSync(ballast);
    await chat.turn('Next.');
    assert.equal(
      (await box.exported(chat.id, ...provider.last.placeholders)).length,
      pictures.length,
    );
    assert.equal(await storeFinding(box), undefined);
  } finally {
    await box.cam('stop');
    execFileSync('umount', ['--lazy', box.dataDir]);
  }
});
