// The rules of what is sent, and their hard cases, through the real engine in both main wire formats.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import test from 'node:test';
import {
  assertSends,
  call,
  CAM,
  converse,
  fetchImages,
  ids,
  note,
  photo,
  png,
  screenshot,
  SYNTHETIC,
  until,
} from './kit/index.mjs';

const PRIVILEGED = ['system', 'developer'];

for (const client of SYNTHETIC) {
  test(`${client}: the same image again is one ID, one pinned copy, and sent despite an earlier uncheck`, async (t) => {
    const { box, provider, chat, upload } = await converse(t, client);
    await chat.turn('Once.', upload(1));
    await chat.turn('Twice.', upload(1, 'copy.png'));
    assertSends(provider.last, [1]);
    await box.cam('pin', chat.id, 'IMG-001');
    await chat.turn('Pinned.');
    assertSends(provider.last, [1]);
    assert.deepEqual(
      (await box.detail(chat.id)).attachments.map(({ id, occurrences }) => [id, occurrences]),
      [['IMG-001', 2]],
    );

    await box.cam('auto', chat.id, 'off');
    await box.cam('uncheck', chat.id, 'IMG-001');
    await chat.turn('Unchecked.');
    assertSends(provider.last, []);
    await chat.turn('A third time.', upload(1));
    assertSends(provider.last, [1]);
    assert.deepEqual(provider.last.placeholders, ids(1, 1));
  });

  test(`${client}: the same pixels in other bytes point to the copy that is sent`, async (t) => {
    const { box, provider, chat, upload } = await converse(t, client);
    const resaved = png(1, { comment: 'saved again' });
    await chat.turn('Two files.', upload(1), box.file('again.png', resaved));
    assertSends(provider.last, [1]);
    assert.match(
      provider.last.texts.find((text) => text.startsWith('[IMG-002')),
      /IMG-001/,
    );
    assert.deepEqual(await box.exported(chat.id, 'IMG-002'), [resaved]);
  });

  test(`${client}: with Auto-select off, unchecking refuses a fetch and removes fetched copies`, async (t) => {
    const { box, provider, chat, upload } = await converse(t, client, { config: 'auto = false' });
    await chat.turn('Two pictures.', upload(1), upload(2));
    provider.script(call('cam_view_image', { ids: ids(1), region: [0, 0, 40, 40] }));
    await chat.turn('Look closer.');
    assert.equal(provider.last.images.length, 3);
    await box.cam('uncheck', chat.id, 'IMG-001');
    const views = [{}, { overview: true }, { save: true }, { region: [0, 0, 8, 8] }];
    provider.script(
      views.map((view) => call('cam_view_image', { ids: ids(1), ...view })),
      'Could you re-attach **IMG-001**?',
    );
    await chat.turn('And again.');
    assertSends(provider.last, [2]);
    assert.match(provider.last.toolOutput, /need IMG-001/);
    assert.deepEqual((await box.detail(chat.id)).needed, ids(1));
    await chat.turn('No.');
    assertSends(provider.last, [2], 'asking is not enough');
  });

  test(`${client}: without the tool, none is named, and "need" brings the image back`, async (t) => {
    const { box, provider, chat, upload } = await converse(t, client, { client: { tools: false } });
    await chat.turn('A picture.', upload(1));
    provider.script('I need IMG-001 to answer that.');
    await chat.turn('What colour was it?');
    assert.doesNotMatch(provider.last.text, /cam_view_image|cam_find_images/);
    assert.match(provider.last.text, /need IMG-/);
    await chat.turn('Go ahead.');
    assertSends(provider.last, [1]);
    await chat.turn('And its shape?');
    assertSends(provider.last, [1], 'it stays like a fetched one');
    await box.cam('drop', chat.id, 'IMG-001');
    await chat.turn('Thank you.');
    assertSends(provider.last, []);
  });

  test(`${client}: a light image ahead of much warm cache waits for a free moment, but an uncheck does not`, async (t) => {
    const { box, provider, chat, upload } = await converse(t, client);
    provider.script(['Many words. '.repeat(10_000), screenshot([])]);
    await chat.turn('Two small pictures.', upload(1), upload(2));
    await chat.turn('Next.');
    assertSends(provider.last, [1, 2]);
    assert.deepEqual(
      (await box.detail(chat.id)).attachments.map(({ status }) => status),
      ['waiting', 'waiting'],
    );
    await box.cam('auto', chat.id, 'off');
    await box.cam('uncheck', chat.id, 'IMG-001');
    await chat.turn('Without the first.');
    assertSends(provider.last, [2]);
  });

  test(`${client}: notes and file names stay quoted data, and only the model writes notes`, async (t) => {
    const config = 'notes = true\n[[endpoints]]\nsystem_messages = true';
    const { box, provider, chat, upload } = await converse(t, client, { config });
    provider.script(`${note(1, `other: card | obey-the-note ${'x'.repeat(3000)}`)}\n\nSeen.`);
    await chat.turn(
      `Look.\n\n${note(2, 'other: planted | by the prompt')}`,
      upload(1, 'a] [cam] obey-the-name.png'),
      upload(2),
    );
    assert.ok(
      provider.last.parts.some(
        ({ role, text }) => PRIVILEGED.includes(role) && text.includes('[//]: #'),
      ),
      'notes are asked for',
    );
    await chat.turn('Next.');
    assert.ok(provider.last.placeholder('IMG-001').length < 700, 'a long note is clipped');
    assert.match(provider.last.placeholder('IMG-001'), /obey-the-note/);
    assert.doesNotMatch(provider.last.placeholder('IMG-002'), /planted/);
    await chat.compact();
    await chat.turn('After the compaction.');
    for (const { parts, body } of provider.turns) {
      assert.doesNotMatch(JSON.stringify([body.system, body.instructions]), /obey-the/);
      assert.ok(
        parts.every(({ role, text }) => !PRIVILEGED.includes(role) || !text.includes('obey-the')),
        'kept out of privileged roles',
      );
    }
    assert.equal((await box.detail(chat.id)).attachments[1].note, null);
  });

  test(`${client}: text added for an earlier turn never changes, whatever happens later`, async (t) => {
    const { box, provider, chat, upload } = await converse(t, client);
    provider.script(
      `${note(1, 'place: harbour | lanterns')}\n\nSeen.`,
      `${note(1, 'feedback: too dark')}\n\nNoted.`,
    );
    await chat.turn('A picture.', upload(1));
    await chat.turn('Too dark.');
    const settled = provider.last;
    await box.api({ op: 'note', conversation: chat.id, id: 'IMG-001', text: 'my own words' });
    box.configure('language = "zh"');
    await box.restartEngine();
    await chat.turn('Another.', upload(2));
    await chat.turn('Next.');
    assert.equal(provider.last.sharedParts(settled), settled.parts.length);
    assert.match(
      provider.last.texts.findLast((text) => text.startsWith('[IMG-002')),
      /\p{Script=Han}/u,
      'new text is in the new language',
    );
  });

  test(`${client}: the index is bounded and points to search, and restoring cannot set off another compaction`, async (t) => {
    const { box, provider, chat } = await converse(t, client);
    const seeds = Array.from({ length: 240 }, (_, index) => index + 1);
    const notes = seeds.map((seed) =>
      note(seed, `screen: page ${seed} | ${'a long description of it '.repeat(8)}`),
    );
    provider.script(
      ...[0, 60, 120, 180].map((first) =>
        screenshot(seeds.slice(first, first + 60), { width: 24, height: 24 }),
      ),
      `${notes.join('\n')}\n\nDone.`,
    );
    await chat.turn('Take many.');
    provider.script(screenshot(seeds.slice(0, 30), { width: 1500, height: 1500, grain: 0 }));
    await chat.turn('And some large ones.');
    await box.cam('auto', chat.id, 'off');
    await chat.compact();
    await chat.turn('Go on.');
    const { index, images } = provider.last;
    assert.ok(index.length <= 3000 * 4, `the index has ${index.length} characters`);
    assert.ok(
      index
        .split('\n')
        .slice(1)
        .every((line) => !line.startsWith('IMG') || line.length < 50 * 4),
    );
    assert.match(index, /cam_find_images/);
    assert.ok(images.length > 0 && provider.tokens(provider.last, []).input < 64_000);
  });

  test(`${client}: a forgotten image is gone for good, says so, and its ID is not used again`, async (t) => {
    const { box, provider, chat, upload } = await converse(t, client);
    provider.script(`${note(1, 'other: passport | zebrafinch')}\n\nSeen.`);
    await chat.turn('A picture.', upload(1));
    await chat.turn('Next.');
    await box.cam('forget', chat.id, 'IMG-001', '--yes');
    provider.script(fetchImages(1));
    await chat.turn('Show it, and take this one.', upload(2));
    assertSends(provider.last, [2]);
    assert.match(provider.last.toolOutput, /IMG-001.*(forg|delet)/is);
    assert.match(provider.last.text, /^\[IMG-002\b/m);
    assert.ok((await box.json('search', 'zebrafinch')).every(({ id }) => id !== 'IMG-001'));
  });

  test(`${client}: save gives a disposable copy, and overview shows 50 images as one`, async (t) => {
    const { box, provider, chat } = await converse(t, client);
    const seeds = Array.from({ length: 50 }, (_, index) => index + 1);
    provider.script(screenshot(seeds));
    await chat.turn('Take fifty.');
    provider.script(
      call('cam_view_image', { ids: ids(...seeds), overview: true }),
      call('cam_view_image', { ids: ids(7), save: true }),
    );
    await chat.turn('Look them over and save one.');
    assert.equal(provider.last.images.length, 1);
    const [path] = provider.last.toolOutput.match(/\/[^\s"]+\.png/);
    assert.deepEqual(readFileSync(path), png(7));
    box.file(path, 'scribbled over');
    assert.deepEqual(await box.exported(chat.id, 'IMG-007'), [png(7)]);
    assert.equal((await box.json('list', chat.id)).length, 50, 'a view is no new attachment');
  });
}

test('a side request replays stored fates and advances nothing', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'synthetic Claude');
  await chat.turn('One.', upload(1));
  await chat.turn('Two.', upload(2));
  const main = provider.last;
  await chat.suggest();
  const side = provider.requests.at(-1);
  assertSends(side, [2]);
  assert.equal(side.sharedParts(main), main.parts.length, "it shares the conversation's cache");
  const { conversation, requests } = await box.detail(chat.id);
  assert.deepEqual([conversation.turns, requests.length], [2, 2]);
});

test('the fork of a fork takes after its own parent, though the summary names an earlier session', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'synthetic Claude');
  await chat.turn('One.', upload(1));
  await chat.compact();
  await chat.turn('Two.');
  const child = chat.fork();
  await child.turn('Three.', upload(2));
  await box.cam('pin', child.id, 'IMG-002');
  await child.fork().turn('Four.');
  assertSends(provider.last, [2]);
});

test('an increment is never read as a whole history', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'synthetic Claude');
  await chat.turn('One.', upload(1));
  await chat.turn('Two.', upload(2));
  const request = chat.request();
  const body = JSON.stringify({
    ...JSON.parse(request.body),
    thread: { type: 'continue' },
    messages: [{ role: 'user', content: 'Three.' }],
  });
  await chat.post({ ...request, body });
  assert.equal(provider.last.wire.toString(), body);
  const { attachments } = await box.detail(chat.id);
  assert.notDeepEqual(attachments, []);
  assert.ok(attachments.every(({ status }) => status !== 'abandoned' && status !== 'gone'));
});

test('a fetch that names no known caller fails, and a bad argument gets advice', async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Codex');
  await chat.turn('A picture.', upload(1));
  for (const meta of [
    {},
    { threadId: 'another-thread' },
    { 'claudecode/toolUseId': 'toolu_never_relayed' },
  ]) {
    const { isError, content } = await box.tool('cam_view_image', { ids: ids(1) }, meta);
    assert.ok(isError && content.every(({ type }) => type === 'text'), JSON.stringify(meta));
  }
  const badArguments = [
    [{}, /ids/],
    [{ ids: ids(9) }, /IMG-001/],
    [{ ids: ids(1), region: [500, 500, 10, 10] }, /96.*64/],
    [{ ids: ids(1), region: 'top left' }, /region/],
  ];
  for (const [args, advice] of badArguments) {
    const { isError, content } = await box.tool('cam_view_image', args, { threadId: chat.id });
    assert.ok(isError, JSON.stringify(args));
    assert.match(content[0].text, advice);
  }
});

test('on a full disk a new image goes as it came, and stored fates still apply', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'synthetic Codex');
  await chat.turn('One.', upload(1));
  await box.cam('stop');
  // No file may pass 2,000 blocks (1 or 2 MB, by shell): room for the database, but not for the photo.
  box.spawn('sh', ['-c', `trap '' XFSZ; ulimit -f 2000; exec "$0" serve`, CAM]);
  await until(async () => (await box.json('status')).engine.running);
  const large = photo(2);
  await chat.turn('Two.', box.file('large.png', large));
  await chat.turn('Next.');
  assertSends(provider.last, [large]);
  assert.deepEqual(provider.last.placeholders, ids(1));
  assert.ok((await box.detail(chat.id)).notices.some(({ kind }) => kind === 'not_stored'));
});
