// What the user's changes do to the stored data: forgetting, starring, notes and unchecks.

import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import {
  assertSends,
  call,
  converse,
  fetchImages,
  filesHolding,
  housekeeping,
  ids,
  makeIdle,
  pause,
  png,
  screenshot,
  startEngine,
  until,
} from './kit/index.mjs';

const IN_PROJECT = { client: { system: 'Primary working directory: /home/me/shop' } };

const open = (t, options) => converse(t, 'synthetic Claude', { ...IN_PROJECT, ...options });
const sentText = (provider) => JSON.stringify(provider.last.body);
const listed = async (box, ...words) => (await box.json('list', ...words)).map(({ id }) => id);
const found = async (box, query) => (await box.json('search', query)).map(({ id }) => id);

/** Has the model search, and returns what the tool said. */
async function modelFinds(provider, chat, query) {
  provider.script(call('cam_find_images', { query }));
  await chat.turn('Search.');
  return provider.last.toolOutput;
}

/** Makes conversations idle for longer than they are kept, runs `change`, and lets them expire. */
async function expire(box, chats, change = async () => {}) {
  await makeIdle(box, Object.fromEntries(chats.map(({ id }) => [id, 200])));
  await change();
  await startEngine(box);
  await housekeeping(box);
}

test('credentials in prompts, calls and replies are not stored', async (t) => {
  const { box, provider, chat } = await open(t);
  const shot = screenshot(1, {
    url: 'https://admin:hunter2pw@example.com/app?token=TOKSECRET99&tab=billing',
    header: 'Authorization: Bearer sk-ant-api03-ABCDEFGHIJKLMNOP1234',
    password: 'swordfish',
  });
  provider.script(shot, 'It shows API_KEY=abcd1234efgh at commit 3f2a9c1d8e7b.');
  await chat.turn('Use sk-proj-TITLEKEY1234567890abcdef for the checkout.');
  const secrets = ['hunter2pw', 'TOKSECRET', 'ABCDEFGH', 'swordfish', 'abcd1234', 'TITLEKEY'];
  for (const secret of secrets) assert.deepEqual(filesHolding(box, secret), [], secret);
  assert.equal((await box.json('list'))[0].title, 'shop: Use *** for the checkout.');
  for (const word of ['example', 'billing', 'checkout', '3f2a9c1d8e7b'])
    assert.deepEqual(await found(box, word), ids(1), word);
});

const ABOUT_BOTH = 'The first shows the phrase quokkazz. The second is a cat.';

test('a forgotten image takes the replies about it from its neighbours', async (t) => {
  const { box, provider, chat, upload } = await open(t);
  provider.script(ABOUT_BOTH);
  await chat.turn('See vault.png', upload(1, 'vault.png'), upload(2, 'tabby.png'));
  await box.cam('note', chat.id, '2', '--feedback', 'too dark');
  provider.script('A lighthouse stands there.');
  await chat.turn('More.', upload(3));
  await chat.compact();
  await chat.turn('On.');
  assert.notDeepEqual(filesHolding(box, 'quokkazz'), []);

  await box.cam('forget', chat.id, '1', '--yes');
  assert.deepEqual(filesHolding(box, 'quokkazz', 'vault'), []);
  await chat.turn('On.');
  assert.match(sentText(provider), /IMG-002 .{0,4}tabby\.png/);
  assert.match(await modelFinds(provider, chat, 'phrase'), /Nothing matches/);
  assert.doesNotMatch(sentText(provider), /quokkazz|vault/);
  for (const word of ['tabby', 'dark', 'see']) assert.deepEqual(await found(box, word), ids(2));
  assert.deepEqual(await found(box, 'lighthouse'), ids(3));
});

test('those replies are not stored again from a history', async (t) => {
  const { box, provider, chat, upload } = await open(t);
  provider.script(screenshot(3, { text: 'quokkazz' }), ABOUT_BOTH);
  await chat.turn('Look.', upload(1, 'vault.png'), upload(2, 'tabby.png'));
  await box.cam('forget', chat.id, '1', '--yes');
  assert.deepEqual(filesHolding(box, 'quokkazz'), []);
  await expire(box, [chat]);
  await chat.turn('On.');
  assert.equal((await found(box, 'tabby')).length, 1);
  assert.deepEqual(filesHolding(box, 'quokkazz'), []);
});

test('nor is a reply that was under way, or one about a fetch', async (t) => {
  const { box, provider, chat, upload } = await open(t);
  await chat.turn('Look.', upload(1));
  const { promise, resolve } = Promise.withResolvers();
  provider.script(fetchImages(1), [pause(promise), ABOUT_BOTH]);
  const turn = chat.turn('Compare.', upload(2));
  await until(() => provider.last.paused, 'the request');
  await box.cam('forget', chat.id, '1', '--yes');
  resolve();
  await turn;
  await chat.turn('On.');
  assert.deepEqual(filesHolding(box, 'quokkazz'), []);
});

test('a second star on the same picture keeps that attachment and its note too', async (t) => {
  const { box, chat, upload } = await open(t);
  const [second, third, unstarred] = [chat.another(), chat.another(), chat.another()];
  for (const one of [chat, second, third, unstarred]) await one.turn('Look.', upload(1));
  await box.cam('note', second.id, '1', 'my own note');
  for (const one of [chat, second, third]) await box.cam('star', one.id, '1');
  await expire(box, [second, third, unstarred]);
  assert.deepEqual((await listed(box)).sort(), [chat.id, second.id, third.id].sort());
  assert.equal((await box.json('note', second.id, '1')).note.text, 'my own note');
  assert.equal((await box.api({ op: 'library' })).length, 1);

  await box.cam('forget', third.id, '--yes');
  assert.deepEqual(await listed(box, '--starred', chat.id), ids(1));
  await box.cam('unstar', chat.id, '1');
  await makeIdle(box, { [second.id]: 200 });
  await startEngine(box);
  await until(async () => !(await listed(box)).includes(second.id), 'the expiry');
});

test("the user's changes put off expiry, and leave the order of conversations alone", async (t) => {
  const { box, chat, upload } = await open(t);
  const [dropped, unstarred, lender, noted, untouched] = [1, 2, 3, 4, 5].map(() => chat.another());
  const old = [dropped, unstarred, lender, noted, untouched];
  for (const [index, one] of old.entries()) await one.turn('Look.', upload(index + 1));
  await chat.turn('The latest.', upload(3));
  await box.cam('pin', dropped.id, '1');
  await box.cam('star', unstarred.id, '1');
  await box.cam('star', lender.id, '1');

  const times = async () => (await box.json('list')).map(({ id, updated }) => [id, updated]);
  let before;
  await expire(box, old, async () => {
    before = await times();
    await box.cam('drop', dropped.id, '1');
    await box.cam('unstar', unstarred.id, '1');
    await box.cam('unstar', chat.id, '1');
    await box.cam('note', noted.id, '1', 'just now');
  });
  assert.deepEqual(
    await times(),
    before.filter(([id]) => id !== untouched.id),
  );
  assert.equal((await box.json('note', noted.id, '1')).note.text, 'just now');
});

test("a loan's note follows the library's, and what was sent stays the same", async (t) => {
  const { box, provider, chat, upload } = await open(t);
  const [other, opinionated] = [chat.another(), chat.another()];
  await chat.turn('Look.', upload(1, 'mira.png'));
  await box.cam('note', chat.id, '1', 'blue coat', '--feedback', 'approved');
  await box.cam('pin', '--project', chat.id, '1');
  await opinionated.turn('Hello.');
  await box.cam('note', opinionated.id, '1', 'my own words');
  assert.match(await modelFinds(provider, other, 'mira'), /blue coat/);
  await other.turn('On.');
  const ourTexts = () => sentText(provider).match(/IMG-001[^\]]{0,100}/g);
  const sent = ourTexts();

  await box.cam('note', chat.id, '1', 'red coat', '--feedback', 'rejected');
  await other.turn('On.');
  assert.deepEqual(ourTexts(), sent);
  const told = await modelFinds(provider, other, 'mira');
  assert.match(told, /red coat.*rejected/);
  assert.doesNotMatch(told, /blue|approved/);

  await box.cam('note', chat.id, '1', '', '--feedback', '');
  assert.doesNotMatch(await modelFinds(provider, other, 'mira'), /coat|rejected/);
  assert.equal((await box.json('note', opinionated.id, '1')).note.text, 'my own words');
});

test('a short prefix does not delete a whole conversation unasked', async (t) => {
  const { box, chat, upload } = await open(t);
  await chat.turn('Look.', upload(1));
  for (const length of [4, 7])
    await assert.rejects(box.cam('forget', chat.id.slice(0, length), '--yes'), /name it by its id/);
  assert.deepEqual(await box.json('forget', chat.id.slice(0, 8), '--yes'), { forgotten: 1 });
});

const withUnchecks = async (box) =>
  (await box.json('list', '--forgotten')).with_unchecks.map(({ id }) => id);

/** A conversation in which IMG-001 is unchecked. */
async function withUncheck(t) {
  const conversation = await open(t, { config: 'auto = false' });
  await conversation.chat.turn('Look.', conversation.upload(1));
  await conversation.box.cam('uncheck', conversation.chat.id, '1');
  return conversation;
}

test('the uncheck of a forgotten image ends with Auto-select on', async (t) => {
  const { box, chat } = await withUncheck(t);
  await box.cam('forget', chat.id, '1', '--yes');
  await box.cam('auto', chat.id, 'on');
  await box.cam('forget', '--undo', '--all');
  await chat.turn('Again.');
  const { conversation, attachments } = await box.detail(chat.id);
  assert.deepEqual([conversation.auto, attachments[0].checked], [true, true]);
});

test('an undo alone leaves the uncheck of a forgotten image', async (t) => {
  const { box, provider, chat } = await withUncheck(t);
  await box.cam('forget', chat.id, '1', '--yes');
  await box.cam('forget', '--undo', '--all');
  assert.deepEqual(await withUnchecks(box), [chat.id]);
  await chat.turn('Again.');
  assertSends(provider.last, []);
  await box.cam('check', chat.id, '--all');
  assert.deepEqual(await withUnchecks(box), []);
  await chat.turn('Again.');
  assertSends(provider.last, [1]);
});

test('the unchecks of an expired conversation are listed, and can be cleared', async (t) => {
  const { box, provider, chat } = await withUncheck(t);
  const mayBypass = async () => (await box.cam('check-bypass', 'claude')) === '';
  await expire(box, [chat]);
  await box.cam('forget', '--undo', '--all');
  assert.equal(await mayBypass(), false);
  assert.match(await box.cam('list', '--forgotten'), new RegExp(`${chat.id}.*unchecked images`));
  await assert.rejects(box.cam('check', chat.id, '1'), /cam check \S+ --all/);
  assert.match(await box.cam('check', chat.id, '--all'), /cleared/);
  assert.equal(await mayBypass(), true);
  await chat.turn('Again.');
  assertSends(provider.last, [1]);
});

test('an undo reaches what a fork kept until it expired', async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Codex');
  await chat.turn('Look.', upload(1), upload(2));
  const fork = chat.fork();
  await fork.turn('In the fork.', upload(3));
  await box.cam('forget', chat.id, '--yes');
  await chat.turn('On.');
  await expire(box, [chat, fork]);
  assert.match(await box.cam('check-bypass', 'codex'), /hidden/);
  await box.cam('forget', '--undo', '--all');
  assert.equal(await box.cam('check-bypass', 'codex'), '');
});

test('the command line lists what was forgotten, and says so of an id', async (t) => {
  const { box, chat, upload } = await open(t);
  const whole = chat.another();
  await chat.turn('Look.', upload(1), upload(2));
  await whole.turn('Look.', upload(3));
  assert.match(await box.cam('list', '--forgotten'), /No attachment/);
  await box.cam('forget', chat.id, '2', '--yes');
  await box.cam('forget', whole.id, '--yes');

  const all = await box.json('list', '--forgotten');
  assert.deepEqual(
    [all.conversations, all.with_attachments].map((group) => group.map(({ id }) => id)),
    [[whole.id], [chat.id]],
  );
  assert.deepEqual(await box.json('list', '--forgotten', chat.id), [{ id: 'IMG-002', turn: 1 }]);
  assert.match(await box.cam('list', '--forgotten', whole.id), /IMG-001/);
  const advice = new RegExp(`was forgotten.*--undo ${whole.id}`);
  await assert.rejects(box.cam('pin', whole.id, '1'), advice);
  await box.cam('forget', chat.id, '--yes');
  await assert.rejects(box.cam('list', whole.id.slice(0, 13)), advice);
});

for (const [what, words] of Object.entries({ ID: ['1'], conversation: [] })) {
  test(`--everywhere takes a forgotten ${what}`, async (t) => {
    const { box, provider, chat, upload } = await open(t, { config: 'auto = false' });
    const other = chat.another();
    await chat.turn('Look.', upload(1));
    await other.turn('Here too.', upload(2), upload(1));
    await box.cam('forget', chat.id, ...words, '--yes');
    await assert.rejects(box.cam('forget', chat.id, '1', '--yes'), /was forgotten/);
    await assert.rejects(box.cam('forget', chat.id, 'PDF-001', '--everywhere', '-y'), /IMG-001/);

    const said = await box.cam('forget', chat.id, '1-5', '--everywhere', '--yes');
    assert.match(said, new RegExp(`also removed from .*${other.id}`));
    assert.deepEqual(filesHolding(box, png(1)), []);
    await other.turn('On.');
    assertSends(provider.last, [2]);
    await chat.another().turn('Anew.', upload(1));
    assertSends(provider.last, []);

    await box.cam('forget', '--undo', chat.id);
    await chat.another().turn('Anew.', upload(1));
    assertSends(provider.last, [1]);
  });
}

test('hiding an image deletes the copy that the model had saved', async (t) => {
  const { box, provider, chat, upload } = await open(t);
  await chat.turn('Look.', upload(1), upload(2), upload(3));
  provider.script(call('cam_view_image', { ids: ids(1, 2, 3), save: true }));
  await chat.turn('Save them.');
  const saved = () =>
    [1, 2, 3].filter((number) =>
      filesHolding(box, png(number)).some((at) => at.startsWith('saved')),
    );
  await box.cam('uncheck', chat.id, '1');
  assert.deepEqual(saved(), [1, 2, 3]);
  await box.cam('auto', chat.id, 'off');
  assert.deepEqual(saved(), [2, 3]);
  await box.cam('uncheck', chat.id, '2');
  assert.deepEqual(saved(), [3]);
});

test("the model's search answers alike whether or not a hidden image has a word", async (t) => {
  const { box, provider, chat, upload } = await open(t, { config: 'auto = false' });
  const other = chat.another();
  await chat.turn('Look.', upload(1, 'salary.png'), upload(2, 'tabby.png'));
  await other.turn('Look.', upload(1, 'wages.png'));
  await box.cam('star', other.id, '1');
  await box.cam('note', chat.id, '1', 'zebra tabby', '--feedback', 'walrus');
  await box.cam('uncheck', chat.id, '1');
  for (const rest of ['', ' tabby']) {
    const usual = await modelFinds(provider, chat, `nonesuch${rest}`);
    assert.match(usual, rest ? /IMG-002/ : /Nothing matches/);
    for (const word of ['zebra', 'walrus', 'salary', 'wages'])
      assert.equal(await modelFinds(provider, chat, word + rest), usual, word);
  }
  assert.match(await modelFinds(provider, chat, 'IMG-001'), /IMG-001 unchecked by the user/);
});

test('export expands a ~ that no shell has, and keeps the marks in a name', async (t) => {
  const { box, chat, upload } = await open(t);
  await chat.turn('Look.', upload(1, 'नमस्ते.png'));
  await box.cam('export', chat.id, '1', '-o', '~/out');
  assert.deepEqual(readdirSync(join(box.home, 'out')), ['IMG-001-नमस्ते.png']);
  assert.equal(existsSync(join(box.project, '~')), false);
});

test('a limit of 0 and an undo of an unknown ID are errors', async (t) => {
  const { box, chat, upload } = await open(t);
  await chat.turn('Look.', upload(1));
  await assert.rejects(box.cam('log', '--limit', '0'), /--limit/);
  await assert.rejects(box.cam('forget', '--undo', chat.id, '77'), /Nothing was undone/);
});

test('an ID that the model got from the library is listed, and takes a note', async (t) => {
  const { box, provider, chat, upload } = await open(t);
  const other = chat.another();
  await chat.turn('Look.', upload(1, 'mira.png'));
  await box.cam('star', chat.id, '1');
  assert.match(await modelFinds(provider, other, 'mira'), /IMG-001/);
  const { conversation, attachments } = await box.detail(other.id);
  assert.deepEqual(
    attachments.map(({ id, source, status }) => [id, source, status]),
    [['IMG-001', 'library', null]],
  );
  assert.equal(conversation.attachments, 1);
  assert.equal((await box.json('note', other.id, '1', 'mine')).note.text, 'mine');
});

test('an empty list of hidden files is removed, because plugins go by its presence', async (t) => {
  const { box, chat, upload } = await open(t);
  await chat.turn('Look.', upload(1));
  await box.cam('forget', chat.id, '1', '--yes');
  const path = join(box.dataDir, 'hidden.bin');
  const list = readFileSync(path);
  await box.cam('forget', '--undo', chat.id);
  await box.closeTools();
  await box.cam('stop');
  const keyLength = 32;
  box.file(path, list.subarray(0, list.indexOf('\n') + 1 + keyLength));
  await box.cam('list');
  assert.equal(existsSync(path), false);
});

test('a range and --all skip what the model has only found in the library', async (t) => {
  const { box, provider, chat, upload } = await open(t);
  const other = chat.another();
  await chat.turn('Look.', upload(1, 'mira.png'));
  await box.cam('star', chat.id, '1');
  await other.turn('Mine.', upload(2));
  assert.match(await modelFinds(provider, other, 'mira'), /IMG-002/);
  await box.cam('unstar', other.id, '--all');
  await box.cam('forget', other.id, '1-5', '--yes');
  assert.equal((await box.json('list', chat.id, '--starred')).length, 1);
  const { attachments } = await box.detail(other.id);
  assert.deepEqual(
    attachments.map(({ id }) => id),
    ['IMG-002'],
  );
});
