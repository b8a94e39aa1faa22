// The user may keep files of their own in folders that cam uses too. cam deletes only what it wrote.

import assert from 'node:assert/strict';
import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import {
  call,
  filesHolding,
  filesIn,
  housekeeping,
  ids,
  makeIdle,
  png,
  responsesProvider,
  sandbox,
  startEngine,
  storedFiles,
  syntheticCodex,
  until,
} from './kit/index.mjs';

const OWN_FILES = [
  'notes.txt',
  'cam.db.backup',
  'blobs/mine.bin',
  'saved/1/own.txt',
  'saved/game/slot1.dat',
  'seen/films.txt',
  'tmp/draft.txt',
  'tmp/drafts/older.txt',
];
const LONG_AGO = new Date('2020-01-01');
const CONTENT = 'The user wrote this.';

const DELETIONS = {
  async housekeeping(box, chat) {
    await makeIdle(box, { [chat.id]: 91 });
    await startEngine(box);
    await housekeeping(box);
  },
  'forgetting an attachment': (box, chat) => box.cam('forget', chat.id, 'IMG-001', '--yes'),
  'forgetting a conversation': (box, chat) => box.cam('forget', chat.id, '--yes'),
  'forgetting everything': (box) => box.cam('forget', '--all', '--yes'),
  async 'uninstalling with --purge'(box) {
    await box.closeTools();
    assert.match(await box.cam('uninstall', '--purge', '--yes'), /Other files there were left/);
    assert.deepEqual(Object.keys(storedFiles(box)).toSorted(), OWN_FILES.toSorted());
  },
};

for (const [deletion, carryOut] of Object.entries(DELETIONS)) {
  test(`${deletion} deletes cam's files and none of the user's`, async (t) => {
    const box = await sandbox(t);
    for (const name of OWN_FILES)
      utimesSync(box.file(join(box.dataDir, name), CONTENT), LONG_AGO, LONG_AGO);
    const provider = await responsesProvider(box);
    const chat = await syntheticCodex(box, provider);
    await chat.turn('Look.', box.file('a.png', png(1)));
    provider.script(call('cam_view_image', { ids: ids(1), save: true }));
    await chat.turn('Save a copy.');
    assert.ok(filesHolding(box, png(1)).length >= 2, 'the original and the saved copy');

    await carryOut(box, chat);
    assert.deepEqual(filesHolding(box, CONTENT).toSorted(), OWN_FILES.toSorted());
    await until(() => filesHolding(box, png(1)).length === 0, "cam's own copies to go");
  });
}

test("uninstalling Claude Code's plugin keeps the user's files in its folder", async (t) => {
  const box = await sandbox(t);
  const dir = join(box.home, '.claude/skills/cam');
  box.file(join(dir, 'notes/todo.md'), 'From before.');
  await box.cam('install', 'claude');
  box.file(join(dir, 'claude/mine.md'), 'From since.');
  await box.cam('uninstall', 'claude');
  assert.deepEqual(filesIn(dir), {
    claude: null,
    'claude/mine.md': 'From since.',
    notes: null,
    'notes/todo.md': 'From before.',
  });
});
