// What the user forgets, and what expires, leaves no trace in any file of the data folder.

import assert from 'node:assert/strict';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import test from 'node:test';
import {
  assertSends,
  call,
  converse,
  filesHolding,
  ids,
  note,
  overSocket,
  png,
  sandbox,
  storedFiles,
  until,
} from './kit/index.mjs';

const WORDS = {
  name: 'quokkafile',
  prompt: 'wombatprompt',
  reply: 'numbatreply',
  note: 'zebrafinch',
  feedback: 'dingoverdict',
  edit: 'bilbyedit',
};
const DAY_MS = 24 * 3600 * 1000;

const CLIENTS = {
  'Codex over HTTP': ['synthetic Codex', (chat) => chat],
  'Codex on an open WebSocket': ['synthetic Codex', overSocket],
  Claude: ['synthetic Claude', (chat) => chat],
};

const pictureFiles = (box) =>
  Object.keys(storedFiles(box)).filter((name) => /^(blobs|saved|tmp)\//.test(name));

/** IMG-001 gets words in every place that keeps some, a fork, and every kind of copy. IMG-002 has only its original. */
async function withEveryTrace(t, client) {
  const { box, provider, chat, upload } = await converse(t, CLIENTS[client][0]);
  provider.script(
    `${note(1, `other: ${WORDS.note} | a bird`)}\n\n${WORDS.reply}`,
    `${note(1, `feedback: ${WORDS.feedback}`)}\n\nok`,
  );
  await CLIENTS[client][1](chat).turn(WORDS.prompt, upload(1, `${WORDS.name}.png`));
  await chat.turn('Next.');
  const view = (more) => call('cam_view_image', { ids: ids(1), ...more });
  provider.script([
    view({ region: [0, 0, 20, 20] }),
    view({ overview: true }),
    view({ save: true }),
  ]);
  await chat.turn('Look again.');
  await box.cam('note', chat.id, 'IMG-001', `${WORDS.note} ${WORDS.edit}`);
  await box.api({ op: 'thumbnails', conversation: chat.id, ids: ids(1) });
  await chat.turn('Another.', upload(2));
  for (const word of Object.values(WORDS)) assert.notDeepEqual(filesHolding(box, word), [], word);
  assert.equal(
    pictureFiles(box).length,
    6,
    'two originals, a region, a sheet, a saved copy and a thumbnail',
  );
  return { box, provider, chat, upload };
}

/** A request's own copy goes a moment after its reply. */
async function assertOnlyLeft(box, ...seeds) {
  await until(
    () => pictureFiles(box).length === seeds.length,
    () => `${seeds.length} files in place of ${pictureFiles(box)}`,
  );
  for (const seed of seeds) assert.equal(filesHolding(box, png(seed)).length, 1);
  // The search index keeps a word's stem, less what it shares with the one before.
  for (const word of Object.values(WORDS))
    assert.deepEqual(filesHolding(box, word.slice(1, -2)), [], word);
}

for (const client of Object.keys(CLIENTS)) {
  test(`${client}: a forgotten attachment stays forgotten while the history still carries it`, async (t) => {
    const { box, provider, chat } = await withEveryTrace(t, client);
    await box.cam('forget', chat.id, 'IMG-001', '--yes');
    await assertOnlyLeft(box, 2);
    await chat.turn('Go on.');
    assertSends(provider.last, []);
    await chat.fork().turn('Elsewhere.');
    assertSends(provider.last, []);
    await chat.compact();
    await chat.turn('After the summary.');
    assertSends(provider.last, []);
    await assertOnlyLeft(box, 2);
  });

  for (const scope of ['its conversation', 'everything']) {
    test(`${client}: forgetting ${scope} leaves nothing, and an undo uses no ID again`, async (t) => {
      const { box, provider, chat } = await withEveryTrace(t, client);
      await box.cam('forget', scope === 'everything' ? '--all' : chat.id, '--yes');
      await assertOnlyLeft(box);
      await chat.turn('Go on.');
      assert.deepEqual(await box.json('list', chat.id), []);
      await assertOnlyLeft(box);
      await box.cam('forget', '--undo', scope === 'everything' ? '--all' : chat.id);
      await chat.turn('Once more.');
      assert.deepEqual(
        (await box.json('list', chat.id)).map(({ id }) => id),
        ids(3, 4),
      );
      assert.deepEqual(await box.exported(chat.id, ...ids(3, 4)), [png(1), png(2)]);
      assertSends(provider.last, []);
    });
  }
}

test('no credential reaches a file, wherever it travels and however the request ends', async (t) => {
  const box = await sandbox(t);
  const secret = 'made-up-credential';
  const failing = await box.listen(
    createServer((request, response) => {
      if (request.url.includes('cut')) request.socket.destroy();
      else response.writeHead(400).end(`{"error":{"message":"Invalid image. Key: ${secret}"}}`);
    }),
  );
  const route = await box.route(failing);
  const images = [
    `data:image/png;base64,${png(1).toString('base64')}`,
    `https://user:${secret}@example.com/a.png?signature=${secret}`,
  ];
  const history = {
    model: 'm',
    api_key: secret,
    input: [
      { role: 'user', content: images.map((url) => ({ type: 'input_image', image_url: url })) },
    ],
  };
  const headers = {
    authorization: `Bearer ${secret}`,
    'x-api-key': secret,
    cookie: secret,
    'x-cam-conversation': 'one',
  };
  for (const end of ['cut', 'refused']) {
    for (const body of [JSON.stringify(history), `{"${secret}`]) {
      const { status } = await fetch(`${route}/${end}/responses?key=${secret}`, {
        method: 'POST',
        headers,
        body,
      });
      assert.equal(status, end === 'cut' ? 502 : 400);
    }
  }
  assert.deepEqual(filesHolding(box, 'cannot be reached'), ['engine.log']);
  assert.deepEqual(filesHolding(box, secret, new URL(route).pathname.split('/')[2]), []);
});

/** Each picture has about 14 KB. */
const KEEP = {
  'by age': ['days = 15', ['pinned', 'forked', 'fork', 'idle', 'active']],
  'by size': [
    'days = 0\ngigabytes = 0.00008',
    ['pinned', 'forked', 'fork', 'old', 'idle', 'active'],
  ],
  'however small the allowance': ['gigabytes = 0.000001', ['pinned', 'forked', 'fork', 'active']],
};
const AGES = { pinned: 50, forked: 40, fork: 0, oldest: 30, old: 20, idle: 10, active: 0.5 };

for (const [how, [keep, kept]] of Object.entries(KEEP)) {
  test(`only whole idle families without a pin expire, oldest first, ${how}`, async (t) => {
    const { box, provider, chat, upload } = await converse(t, 'synthetic Codex');
    const chats = {};
    for (const [seed, id] of Object.keys(AGES).entries()) {
      chats[id] = Object.assign(id === 'fork' ? chats.forked.fork() : chat.another(), { id });
      await chats[id].turn('Look.', ...(id === 'fork' ? [] : [upload(seed)]));
    }
    await box.cam('pin', 'pinned', 'IMG-001');
    await box.cam('stop');
    {
      using db = new DatabaseSync(join(box.dataDir, 'cam.db'));
      for (const [id, days] of Object.entries(AGES))
        db.prepare('UPDATE conversations SET updated = ? WHERE id = ?').run(
          Date.now() - days * DAY_MS,
          id,
        );
    }
    box.configure(`[keep]\n${keep}`);
    await box.restartEngine();
    await until(() => filesHolding(box, 'expired').length > 0, 'the housekeeping');
    assert.deepEqual((await box.json('list')).map(({ id }) => id).toSorted(), kept.toSorted());
    assert.equal(pictureFiles(box).length, kept.length - 1);
    await chats.oldest.turn('Resumed.');
    assert.deepEqual(provider.last.placeholders, ids(2));
  });
}
