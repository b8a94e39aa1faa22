// A store that an earlier version wrote opens whole, and its conversations go on with the same text and attachments.
// stores/record.mjs made the store, and recorded what that version answered and sent.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import test from 'node:test';
import { codexRecords, filesHolding, jsonLines, png, storeFinding } from './kit/index.mjs';
import { folderOf, openCopy, PREFER_SIZE, readRecording } from './stores/replay.mjs';

/**
 * In these conversations only the files are compared. In the first, a placeholder is written after the
 * upgrade, in today's words. In the second, one has moved into a function's output, as the changelog says.
 */
const REWORDED = {
  1: [],
  2: [
    'Claude Code with a learned limit and a fitted copy',
    'Gemini CLI, which names no conversation',
  ],
};

const filesIn = (requests) =>
  requests.map(({ parts }) => parts.filter((part) => !part.startsWith('[')));

/** `actual` without the fields that `recorded` lacks, since a later version may add some. Arrays keep every item. */
function withRecordedFields(actual, recorded) {
  if (Array.isArray(actual))
    return actual.map((item, index) => withRecordedFields(item, recorded?.[index]));
  if (actual?.constructor !== Object || recorded?.constructor !== Object) return actual;
  return Object.fromEntries(
    Object.keys(recorded).map((key) => [key, withRecordedFields(actual[key], recorded[key])]),
  );
}

for (const format of [1, 2]) {
  const folder = folderOf(format);
  const recording = readRecording(folder);

  test(`a store of format ${format} shows all that it showed, also after a restart`, async (t) => {
    const copy = await openCopy(t, folder, recording.recordedAt);
    const answers = await copy.answers();
    for (const [question, recorded] of Object.entries(recording.answers)) {
      await t.test(question, () => {
        // A later version may rank the same hits in another order.
        if (question.startsWith('search'))
          assert.deepEqual(answers[question].toSorted(), recorded.toSorted());
        else assert.deepEqual(withRecordedFields(answers[question], recorded), recorded);
      });
    }
    await t.test('every export has the same bytes', async () => {
      assert.deepEqual(await copy.exports(), recording.exports);
    });
    await copy.box.restartEngine();
    assert.deepEqual(await copy.answers(), answers);
    assert.equal(await storeFinding(copy.box), undefined);
  });

  test(`what was forgotten in a store of format ${format} is imported only after an undo`, async (t) => {
    const { box } = await openCopy(t, folder, recording.recordedAt);
    await box.cam('list');
    const database = new DatabaseSync(join(box.dataDir, 'cam.db'), { readOnly: true });
    const { id } = database
      .prepare("SELECT id FROM conversations WHERE NOT listed AND agent = 'codex'")
      .get();
    database.close();
    const { meta, prompt, reply } = codexRecords;
    const records = [meta(id), prompt('wombatprompt', png(999)), reply('Seen.')];
    box.file(join(box.home, `.codex/sessions/rollout-${id}.jsonl`), jsonLines(records));

    assert.equal((await box.json('import')).skipped[0]?.reason, 'forgotten_conversation');
    assert.deepEqual(filesHolding(box, png(999), 'wombatprompt'), []);
    await box.cam('forget', '--undo', id);
    assert.equal((await box.json('import')).pictures, 1);
  });

  test(`the conversations in a store of format ${format} go on as they would have`, async (t) => {
    const copy = await openCopy(t, folder, recording.recordedAt, PREFER_SIZE);
    for (const [conversation, requests] of Object.entries(recording.requests)) {
      await t.test(conversation, async (t) => {
        for (const [index, request] of requests.entries()) {
          await t.test(`request ${index + 1}`, async () => {
            const { upstream } = await copy.send(request);
            const recorded = recording.upstream[conversation][index];
            if (REWORDED[format].includes(conversation))
              assert.deepEqual(filesIn(upstream), filesIn(recorded));
            else assert.deepEqual(upstream, recorded);
          });
        }
      });
    }
    await t.test('each request found its conversation, and each new fork its family', async () => {
      assert.deepEqual(await copy.outcome(), recording.outcome);
    });
  });
}
