// A phrase that one agent writes by itself is the user's own prompt when it is typed in another.

import assert from 'node:assert/strict';
import test from 'node:test';
import { assertSends, converse, ids } from './kit/index.mjs';

const OPENCODE_ASKS_FOR_A_SUMMARY = 'What did we do so far?';
const PHRASES = [
  OPENCODE_ASKS_FOR_A_SUMMARY,
  'Continue if you have next steps.',
  'System: Potential loop detected. What does that mean?',
];

for (const client of ['Claude Code', 'synthetic Claude', 'synthetic Codex', 'plain Messages']) {
  test(`${client}: other agents' phrases start a turn`, async (t) => {
    const { box, provider, chat, upload } = await converse(t, client);
    for (const [index, phrase] of PHRASES.entries()) {
      await chat.turn('Look.', upload(index + 1));
      await chat.turn(phrase);
      assertSends(provider.last, [], `after "${phrase}"`);
    }
    assert.deepEqual(provider.last.placeholders, ids(1, 2, 3));
    assert.deepEqual(
      (await box.json('list')).map(({ turns }) => turns),
      [2 * PHRASES.length],
    );
  });
}

test("synthetic Claude: a conversation that opens with OpenCode's question has no summary", async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Claude');
  await chat.turn(OPENCODE_ASKS_FOR_A_SUMMARY);
  await chat.turn('Look.', upload(1));
  const { conversation, attachments } = await box.detail(chat.id);
  assert.match(conversation.title, /What did we do so far/);
  assert.deepEqual([conversation.turns, attachments[0].turn], [2, 2]);
});

test("synthetic Codex: an upload's path stays beside its placeholder, unless it is hidden", async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'synthetic Codex');
  const paths = [upload(1), upload(2), upload(3)];
  const pathsSent = () => paths.map((path) => provider.last.text.includes(path));
  await chat.turn('Look.', ...paths);
  await chat.turn('Go on.');
  assertSends(provider.last, []);
  assert.deepEqual(pathsSent(), [true, true, true]);

  await box.cam('forget', chat.id, '2', '--yes');
  await box.cam('auto', chat.id, 'off');
  await box.cam('uncheck', chat.id, '3');
  await chat.turn('And now?');
  assert.deepEqual(pathsSent(), [true, false, false]);
});
