// The conversation that every agent must get through, and a way to see which of its files changed.

import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { png } from './pictures.mjs';
import { call } from './script.mjs';

/**
 * Plays placeholders, a fetch, a pin and a compaction as subtests of `t`. Returns the conversation's id in cam and the
 * bytes of the two images as the agent sends them, which need not be those of the files.
 */
export async function playStory(t, { box, provider, chat, agent }) {
  const story = {};

  await t.test(
    'turn one sends an upload and a file that the model reads, each with its ID',
    async () => {
      provider.script(chat.view(box.file('map.png', png(2))), 'A lighthouse and a map.');
      await chat.turn('Compare this lighthouse with the map.', box.file('lighthouse.png', png(1)));
      [story.upload, story.read] = provider.last.images.map(({ bytes }) => bytes);
      assert.equal(provider.last.images.length, 2);
      assert.match(provider.last.text, /\[cam\]/);
      assert.match(provider.last.text, /\[IMG-001[ \]][^]*\[IMG-002[ \]]/);
      assert.deepEqual(provider.last.placeholders, []);
      const conversations = await box.json('list');
      assert.deepEqual(
        conversations.map((conversation) => conversation.agent),
        [agent],
      );
      assert.equal(conversations[0].project, box.project);
      story.id = conversations[0].id;
    },
  );

  await t.test('turn two has placeholders, and the model fetches an image back', async () => {
    provider.script(call('cam_view_image', { ids: ['IMG-001'] }), 'It is white.');
    await chat.turn('What colour was it?');
    const [before, after] = provider.turns.slice(-2);
    assert.deepEqual(before.placeholders, ['IMG-001', 'IMG-002']);
    assert.equal(before.images.length, 0);
    assert.ok(after.has(story.upload), after.toolOutput);
    assert.equal(after.images.length, 1);
    assert.equal(after.sharedParts(before), before.parts.length, 'the prompt cache holds');
  });

  await t.test(
    'a pinned image is sent again, and a fetched copy that is dropped is not',
    async () => {
      await box.cam('pin', story.id, 'IMG-002');
      await box.cam('drop', story.id, 'IMG-001');
      // Long enough for a compaction to be worth the agent's while.
      provider.script(`By way of ${Array.from({ length: 7000 }, (_, n) => n).join(' ')}`);
      await chat.turn('Now the route.');
      assert.ok(provider.last.has(story.read));
      assert.equal(provider.last.images.length, 1);
    },
  );

  await t.test('list, search, stats and the panel know the conversation', async () => {
    const attachments = await box.json('list', story.id);
    assert.deepEqual(
      attachments.map(({ id, turn, pinned }) => [id, turn, pinned]),
      [
        ['IMG-001', 1, false],
        ['IMG-002', 1, true],
      ],
    );
    assert.equal((await box.json('search', 'lighthouse'))[0].id, 'IMG-001');
    assert.match(await box.cam('stats', story.id, '--json'), /[1-9]\d{3}/);
    assert.match(
      JSON.stringify(await box.api({ op: 'detail', conversation: story.id })),
      /IMG-002/,
    );
  });

  await t.test(
    'after a compaction come the index and the pin, and a fetch still works',
    async () => {
      // Qwen Code puts its last three images back itself, so the index needs more than that.
      provider.script(
        [3, 4, 5].map((seed) =>
          chat.view(box.file(`${seed}.png`, png(seed, { width: 8, height: 8 }))),
        ),
        'Three more.',
      );
      await chat.turn('And these.');
      await chat.compact();
      provider.script(call('cam_view_image', { ids: ['IMG-001'] }), 'Still white.');
      await chat.turn('Carry on.');
      assert.ok(provider.requests.some(({ kind }) => kind === 'compaction'));
      const [before, after] = provider.turns.slice(-2);
      assert.doesNotMatch(before.text, /A lighthouse and a map/, 'the history was replaced');
      assert.match(before.text, /\[cam index\][^]*IMG-001/);
      assert.ok(before.has(story.read));
      assert.equal(before.images.length, 1);
      assert.ok(after.has(story.upload), after.toolOutput);
      assert.deepEqual(
        (await box.json('list')).map(({ id }) => id),
        [story.id],
      );
      assert.equal((await box.json('list', story.id)).length, 5);
    },
  );

  await box.cam('drop', story.id, 'IMG-001');
  return story;
}

/** Every file and folder under `folder`, with its bytes in base64. */
export function snapshot(folder) {
  const entries = existsSync(folder)
    ? readdirSync(folder, { recursive: true, withFileTypes: true })
    : [];
  const read = (entry, path = join(entry.parentPath, entry.name)) => [
    path,
    entry.isFile() ? readFileSync(path, 'base64') : 'folder',
  ];
  return Object.fromEntries(entries.map((entry) => read(entry)));
}
