// Stars, project pins and attaching, through the command line, the model's tools and the real agents.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import test from 'node:test';
import {
  assertSends,
  call,
  claude,
  codex,
  converse,
  fetchImages,
  filesHolding,
  ids,
  messagesProvider,
  png,
  responsesProvider,
  sandbox,
} from './kit/index.mjs';

const inFolder = (folder) => ({ client: { system: `Primary working directory: ${folder}` } });

/** A conversation with a starred picture and an unstarred one, and a second of the same project. */
async function withStar(t) {
  const conversation = await converse(t, 'synthetic Claude', inFolder('/home/me/漫画 studio'));
  const { box, chat, upload } = conversation;
  await chat.turn('A wombat, not for sharing.', upload(1, 'diary.png'));
  await chat.turn('The character sheet, codename quokka.', upload(2, 'mira.png'));
  await box.cam('star', chat.id, '2');
  return { ...conversation, other: chat.another() };
}

/** Has the model search, and returns what the tool answered. */
async function find({ provider }, chat, query) {
  provider.script(call('cam_find_images', { query }));
  await chat.turn('Search.');
  return chat.history.at(-2).content[0].content[0].text;
}

test('the model finds and fetches a starred picture, and nothing else of its conversation', async (t) => {
  const scene = await withStar(t);
  const { box, provider, chat, other, upload } = scene;
  await other.turn('My own.', upload(3));
  const found = await find(scene, other, 'character sheet');
  assert.match(found, /IMG-002 "mira.png", from the project's library/);
  assert.doesNotMatch(found + (await find(scene, other, 'wombat diary')), /quokka|wombat|diary/);
  provider.script(fetchImages(2));
  await other.turn('Show it.');
  assertSends(provider.last, [2]);
  const [, borrowed] = await box.json('list', other.id);
  assert.deepEqual([borrowed.source, borrowed.starred], ['library', true]);
  assert.equal((await box.json('search', 'mira')).length, 1);

  const namesake = chat.another();
  namesake.options = inFolder('/home/you/漫画 studio').client;
  assert.doesNotMatch(await find(scene, namesake, 'mira'), /mira/);
});

test('the library is listed and exported, and forgetting says where a picture went', async (t) => {
  const { box, provider, chat, other } = await withStar(t);
  const [item] = await box.json('list', '--starred');
  assert.deepEqual([item.id, item.project], ['IMG-002', '/home/me/漫画 studio']);
  const [{ path }] = await box.json('export', '--starred', '-o', 'out');
  assert.deepEqual(readFileSync(resolve(box.project, path)), png(2));

  await box.cam('pin', '--project', chat.id, '2');
  await other.turn('A new chat.');
  assertSends(provider.last, [2]);
  assert.equal((await box.json('export', other.id, '--pinned', '-o', 'out')).length, 1);
  const said = await box.cam('forget', chat.id, '2', '--yes');
  assert.match(said, new RegExp(`Deleted 1 .*library.*was also removed from .*${other.id}`, 's'));
  await other.turn('Go on.');
  assertSends(provider.last, []);
  assert.deepEqual(await box.json('list', '--starred'), []);
  assert.deepEqual(filesHolding(box, png(2), 'mira'), []);
});

test('real agents share a project pin, and take an attached picture', async (t) => {
  const box = await sandbox(t);
  const [provider, openai] = [await messagesProvider(box), await responsesProvider(box)];
  const chat = await claude(box, provider);
  await chat.turn('The sheet and a frame.', box.file('1.png', png(1)), box.file('2.png', png(2)));
  const first = chat.id;
  await box.cam('pin', '--project', first, '1');
  await chat.turn('/clear');
  await chat.turn('A fresh start.');
  assert.notEqual(provider.last.conversation, first);
  assertSends(provider.last, [1]);

  const second = await codex(box, openai);
  await second.turn('Another agent.');
  assertSends(openai.last, [1]);
  const attached = await box.json('attach', first, '2', '--to', second.id);
  assert.deepEqual(
    attached.map(({ id }) => id),
    ids(2),
  );
  await second.turn('Use the frame.');
  assertSends(openai.last, [1, 2]);
});

test('the list of conversations counts what has come from other conversations', async (t) => {
  const { box, chat, other } = await withStar(t);
  const assertCounts = async (all, projectPins) => {
    const row = (await box.json('list')).find(({ id }) => id === other.id);
    const listed = await box.json('list', other.id);
    assert.deepEqual([row.attachments, listed.length, row.project_pins], [all, all, projectPins]);
  };
  await box.cam('pin', '--project', chat.id, '2');
  await other.turn('Only words.');
  await assertCounts(1, 1);
  await box.cam('attach', chat.id, '1', '--to', other.id);
  await assertCounts(2, 1);
  for (const words of ['With it.', 'After it.']) {
    await other.turn(words);
    await assertCounts(2, 1);
  }
});

test('taking back the last copy of a forgotten picture deletes its file and its name', async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Claude');
  const other = chat.another();
  await other.turn('Hello.');
  await chat.turn('Look.', upload(1, 'quokkafile.png'));
  await box.cam('attach', chat.id, '1', '--to', other.id);
  await box.cam('forget', chat.id, '1', '--yes');
  await box.cam('drop', other.id, '1');
  assert.deepEqual(filesHolding(box, png(1), 'quokkafile'), []);
});
