// A conversation that is being answered is not idle, however long ago its last reply was.

import assert from 'node:assert/strict';
import test from 'node:test';
import {
  assertSends,
  converse,
  fetchImages,
  housekeeping,
  makeIdle,
  overSocket,
  pause,
  png,
  startEngine,
  until,
} from './kit/index.mjs';

const CLIENTS = {
  'Codex over HTTP': ['synthetic Codex', (chat) => chat],
  'Codex on a WebSocket': ['synthetic Codex', overSocket],
  Claude: ['synthetic Claude', (chat) => chat],
  OpenCode: ['synthetic OpenCode', (chat) => chat],
};
const LIMITS = {
  age: { keep: 'days = 90', idleDays: 91 },
  size: { keep: 'gigabytes = 0.000001', idleDays: 25 / 24 },
};

for (const [name, [client, connect]] of Object.entries(CLIENTS)) {
  for (const [limit, { keep, idleDays }] of Object.entries(LIMITS)) {
    test(`${name}: a conversation does not expire by ${limit} during a slow reply`, async (t) => {
      const { box, provider, chat, upload } = await converse(t, client);
      const abandoned = chat.another();
      await chat.turn('Look.', upload(1));
      await abandoned.turn('Look.', upload(2));
      await makeIdle(box, { [chat.id]: idleDays, [abandoned.id]: idleDays });
      box.configure(`[keep]\n${keep}`);

      // The engine's first housekeeping comes a moment after its start, so nothing slow may stand before the request.
      const { promise, resolve } = Promise.withResolvers();
      provider.script([pause(promise), fetchImages(1)]);
      await startEngine(box);
      const resumed = connect(chat).turn('Show it again.');
      await until(() => provider.last.paused, 'the request');
      await housekeeping(box);
      resolve();
      await resumed;

      assertSends(provider.last, [1], `the fetch, which said "${provider.last.toolOutput}"`);
      assert.deepEqual(await box.exported(chat.id, 'IMG-001'), [png(1)]);
      assert.deepEqual(
        (await box.json('list')).map(({ id }) => id),
        [chat.id],
      );
    });
  }
}
