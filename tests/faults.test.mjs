// Crashes and a failing store: the agent keeps working, nothing is lost or overwritten, and the user is told.

import assert from 'node:assert/strict';
import { chmodSync, copyFileSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import test from 'node:test';
import {
  assertSends,
  CAM,
  converse,
  filesHolding,
  ids,
  overSocket,
  pause,
  png,
  sandbox,
  startEngine,
  storedFiles,
  storeFinding,
  surviveCrashes,
  until,
} from './kit/index.mjs';

const TRANSPORTS = { HTTP: (chat) => chat, WebSocket: overSocket };

/** A conversation whose IMG-001 is stored and left out. */
async function underWay(t, transport = 'HTTP') {
  const { box, provider, chat, upload } = await converse(t, 'synthetic Codex');
  await TRANSPORTS[transport](chat).turn('One.', upload(1));
  await chat.turn('Next.');
  return { box, provider, chat, upload, database: join(box.dataDir, 'cam.db') };
}

/** Stops the engine and runs SQL, which also leaves all of the database in its main file. */
async function alter({ box, database }, sql) {
  await box.cam('stop');
  using db = new DatabaseSync(database);
  return db.prepare(sql).get();
}

async function assertRecovers({ box, provider, chat }, ...seeds) {
  await chat.turn('Again.');
  await chat.turn('And again.');
  assertSends(provider.last, []);
  assert.equal(await storeFinding(box), undefined);
  assert.deepEqual(
    await box.exported(chat.id, ...provider.last.placeholders),
    seeds.map((seed) => png(seed)),
  );
}

const blobOf = (box, seed) => join(box.dataDir, filesHolding(box, png(seed))[0]);
const flipByte = (path) =>
  writeFileSync(
    path,
    readFileSync(path).map((byte, at) => (at === 500 ? ~byte : byte)),
  );

test('kill -9 under eight conversations loses no attachment and changes no ID', async (t) => {
  const { attachments } = await surviveCrashes(await sandbox(t), { kills: 8, seed: 1 });
  assert.ok(attachments >= 8, `only ${attachments} were left out`);
});

for (const transport of Object.keys(TRANSPORTS)) {
  test(`${transport}: with no room on the disk, what is stored stays out and what is new goes as it came`, async (t) => {
    const state = await underWay(t, transport);
    const { box, provider, chat, upload } = state;
    const engine = await startEngine(box);
    await engine.fillDisk(true);
    await chat.turn('Two.', upload(2));
    await chat.turn('Next.');
    assertSends(provider.last, [2]);
    assert.deepEqual(provider.last.placeholders, ids(1));
    assert.match(await storeFinding(box), /free space/);
    await engine.fillDisk(false);
    await assertRecovers(state, 1, 2);
  });

  test(`${transport}: a locked database holds nothing up, and nothing unrecorded is left out`, async (t) => {
    const state = await underWay(t, transport);
    const { box, provider, chat, upload, database } = state;
    {
      using db = new DatabaseSync(database, { timeout: 10_000 });
      db.exec('BEGIN EXCLUSIVE');
      await chat.turn('Two.', upload(2));
      await chat.turn('Next.');
      assertSends(provider.last, [2]);
      assert.match(await storeFinding(box), /locked/);
    }
    await assertRecovers(state, 1, 2);
  });

  test(`${transport}: a deleted data folder is filled again from the agent's history`, async (t) => {
    const state = await underWay(t, transport);
    rmSync(state.box.dataDir, { recursive: true });
    // Like Codex, the client opens another socket if this one closes.
    await state.chat
      .turn('Two.', state.upload(2))
      .catch((error) => assert.match(error.message, /socket closed/));
    await assertRecovers(state, 1, 2);
  });

  test(`${transport}: a missing blob is an error until the next request stores it again`, async (t) => {
    const { box, chat } = await underWay(t, transport);
    rmSync(blobOf(box, 1));
    await assert.rejects(box.exported(chat.id, 'IMG-001'), /IMG-001 cannot be read/);
    await chat.turn('Next.');
    assert.deepEqual(await box.exported(chat.id, 'IMG-001'), [png(1)]);
  });

  test(`${transport}: a damaged blob never reaches the provider, and the agent's retry mends it`, async (t) => {
    const { box, provider, chat } = await underWay(t, transport);
    await box.cam('pin', chat.id, 'IMG-001');
    flipByte(blobOf(box, 1));
    const before = provider.requests.length;
    await assert.rejects(chat.turn('Look.'), /502|socket closed/);
    assert.equal(provider.requests.length, before);
    await chat.turn('Look.');
    assertSends(provider.last, [1]);
  });
}

test('a forgotten image stays out on a full disk, and one whose blob is gone is sent', async (t) => {
  const { box, provider, chat, upload } = await underWay(t);
  await chat.turn('Two.', upload(2));
  await box.cam('forget', chat.id, 'IMG-001', '--yes');
  rmSync(blobOf(box, 2));
  await (await startEngine(box)).fillDisk(true);
  await chat.turn('Next.');
  assertSends(provider.last, [2]);
});

test('a blob that was damaged while the engine was down is replaced before it is left out again', async (t) => {
  const state = await underWay(t);
  flipByte(blobOf(state.box, 1));
  await state.box.restartEngine();
  await assertRecovers(state, 1);
});

test('a database that is swapped under the engine is the one that it goes on with', async (t) => {
  const state = await underWay(t);
  const { box, chat, upload, database } = state;
  await alter(state, 'PRAGMA user_version');
  copyFileSync(database, `${database}.backup`);
  await startEngine(box);
  for (const suffix of ['-wal', '-shm']) rmSync(database + suffix);
  renameSync(`${database}.backup`, database);
  await chat.turn('Two.', upload(2));
  await box.restartEngine();
  assert.deepEqual(await box.exported(chat.id, 'IMG-002'), [png(2)]);
});

test('a database that is moved away during a reply stays apart from the new one', async (t) => {
  const state = await underWay(t);
  const { provider, chat, database } = state;
  const { promise, resolve } = Promise.withResolvers();
  provider.script([pause(promise), 'Late.']);
  const late = chat.fork().turn('Slowly.');
  await until(() => provider.last.paused);
  renameSync(database, `${database}.old`);
  await chat.turn('Meanwhile.');
  resolve();
  await late;
  await assertRecovers(state, 1);
  assert.partialDeepStrictEqual(await alter(state, 'PRAGMA integrity_check'), {
    integrity_check: 'ok',
  });
});

const UNUSABLE = {
  'a store from a newer version': [
    /newer version/,
    (state) => alter(state, 'PRAGMA user_version = 999'),
  ],
  'a file that is no database': [
    /damaged/,
    async (state) => {
      await alter(state, 'PRAGMA user_version');
      writeFileSync(state.database, png(9));
    },
  ],
  'a database with a damaged table': [
    /damaged/,
    async (state) => {
      const { page, size } = await alter(
        state,
        "SELECT rootpage AS page, page_size AS size FROM sqlite_schema, pragma_page_size WHERE name = 'attachments'",
      );
      writeFileSync(
        state.database,
        readFileSync(state.database).fill(0xab, (page - 1) * size, page * size),
      );
    },
  ],
  'a read-only folder': [
    /writable/,
    async (state) => {
      await alter(state, 'PRAGMA user_version');
      const { dataDir } = state.box;
      for (const name of Object.keys(storedFiles(state.box))) chmodSync(join(dataDir, name), 0o400);
      const setFolders = (mode) =>
        ['', 'blobs', 'tmp'].forEach((name) => chmodSync(join(dataDir, name), mode));
      setFolders(0o500);
      return () => setFolders(0o700);
    },
  ],
};

for (const [fault, [told, cause]] of Object.entries(UNUSABLE)) {
  test(`${fault} is left as it is, and requests go out as they came`, async (t) => {
    const state = await underWay(t);
    const { box, provider, chat, upload, database } = state;
    const mend = await cause(state);
    const before = readFileSync(database);
    await startEngine(box);
    await chat.turn('Two.', upload(2));
    await chat.turn('Next.');
    assertSends(provider.last, [1, 2]);
    assert.match(await storeFinding(box), told);
    const { code, stderr } = await box.run(CAM, ['forget', '--all', '--yes']);
    assert.deepEqual([code, told.test(stderr)], [1, true], stderr);
    await box.cam('stop');
    assert.ok(
      readFileSync(database).equals(before) && !storedFiles(box)['cam.db-wal']?.length,
      'the database was written',
    );
    assert.equal(filesHolding(box, png(1)).length, 1);
    mend?.();
  });
}
