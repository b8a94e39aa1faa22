// `cam import`, on history files that the real agents wrote and on ones with every kind of flaw.

import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { appendFileSync, readdirSync, readFileSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { zstdCompressSync } from 'node:zlib';
import {
  assertSends,
  CAM,
  claudeRecords,
  codexRecords,
  converse,
  fetchImages,
  filesHolding,
  housekeeping,
  ids,
  jsonLines,
  makeIdle,
  png,
  REAL,
  RECORDED_AT,
  sandbox,
  screenshot,
  startEngine,
  until,
} from './kit/index.mjs';

const { meta, prompt, reply, tool, compacted, event } = codexRecords;

/** Writes a rollout of Codex's, and returns its thread's id and its path. */
function rollout(
  box,
  records,
  { id = randomUUID(), head, folder = '.codex/sessions/2025/03/01' } = {},
) {
  const path = join(box.home, folder, `rollout-2025-03-01T12-00-00-${id}.jsonl`);
  box.file(path, jsonLines([meta(id, head), ...records]));
  return { id, path };
}

const turn = (text, ...seeds) => [prompt(text, ...seeds.map((seed) => png(seed))), reply('Seen.')];
const reasons = ({ skipped }) =>
  Object.fromEntries(skipped.map(({ reason, count }) => [reason, count]));

/** A conversation's attachments, each as the seed of its picture. */
async function seedsIn(box, conversation) {
  const pictures = Array.from({ length: 12 }, (_, seed) => png(seed));
  const files = await box.exported(conversation, '--all');
  return files.map((file) => pictures.findIndex((picture) => picture.equals(file)));
}

/** All that the API shows of the store. */
async function everything(box) {
  const conversations = await box.json('list');
  return [conversations, await Promise.all(conversations.map(({ id }) => box.json('list', id)))];
}

function historyFiles({ home }, client) {
  const folder = join(home, client === 'Codex' ? '.codex/sessions' : '.claude/projects');
  const names = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith('.jsonl'));
  return names.map((name) => [
    name,
    readFileSync(join(folder, name)),
    statSync(join(folder, name)).mtimeMs,
  ]);
}

for (const client of REAL) {
  const options = { client: { direct: true, screenshots: true } };

  test(`${client}: an imported conversation shows its pictures, and resumes through cam`, async (t) => {
    const { box, provider, chat, upload } = await converse(t, client, options);
    await chat.turn('The harbour at dusk.', upload(1));
    provider.script(screenshot([2]), 'The lighthouse is cut off.');
    await chat.turn('go on');
    await chat.compact();
    await chat.turn('A second sketch.', upload(3));
    await chat.turn('A mistake.', upload(4));
    await chat.rewind();
    await chat.turn('The right one.', upload(5));
    const fork = await chat.fork();
    await fork.turn('In the fork.', upload(6));

    // Codex's threads share one process.
    const whileBothHaveEnded = (work) =>
      client === 'Codex' ? chat.restart(work) : fork.restart(() => chat.restart(work));
    chat.goThroughCam();
    await whileBothHaveEnded(async () => {
      const files = historyFiles(box, client);
      const dry = await box.json('import', '--dry-run');
      assert.deepEqual([await box.json('list'), filesHolding(box, png(1))], [[], []]);
      const real = await box.json('import');
      assert.deepEqual({ ...dry, dry_run: false }, real);
      assert.deepEqual([real.pictures, real.conversations, real.skipped], [6, 2, []]);
      assert.deepEqual(historyFiles(box, client), files);

      const attachments = await box.json('list', chat.id);
      assert.deepEqual(await seedsIn(box, chat.id), [1, 2, 3, 4, 5]);
      assert.deepEqual(
        attachments.map(({ turn }) => turn),
        [1, 2, 3, 4, 4],
      );
      assert.equal(attachments[3].status, 'abandoned');
      assert.deepEqual(await seedsIn(box, fork.id), [1, 2, 3, 5, 6]);
      const listed = await box.json('list');
      assert.equal(listed.find(({ id }) => id === fork.id).parent, chat.id);
      assert.equal(listed.find(({ id }) => id === chat.id).title, 'project: The harbour at dusk.');
      assert.ok(listed.every(({ project }) => project === box.project));
      assert.equal((await box.json('search', 'lighthouse'))[0].id, 'IMG-002');

      const before = await everything(box);
      const again = await box.json('import');
      assert.deepEqual([again.pictures, again.already_stored], [0, 6]);
      assert.deepEqual(await everything(box), before);
    });

    provider.script(fetchImages(2));
    await chat.turn('What was cut off?', upload(7));
    assert.match(provider.last.index, /^IMG-002 from a tool, turn 2, /m);
    assert.doesNotMatch(provider.last.index, /IMG-004/);
    assertSends(provider.last, [7, 2]);
    assert.deepEqual(await seedsIn(box, chat.id), [1, 2, 3, 4, 5, 7]);
    assert.equal((await box.json('list', chat.id)).at(-1).turn, 5);
    assert.deepEqual(chat.notices, []);
  });

  test(`${client}: a live conversation keeps its IDs, and gains what was compacted away before`, async (t) => {
    const { box, provider, chat, upload } = await converse(t, client, options);
    provider.script(screenshot([1]));
    await chat.turn('Take one.');
    await chat.compact();
    chat.goThroughCam();
    await chat.restart();
    provider.script(screenshot([2]));
    await chat.turn('Take another.');
    await chat.compact();
    await chat.turn('A sketch.', upload(3));
    await chat.turn('Next.');
    const [, sentLine] = provider.last.index.split('\n');
    const { placeholders } = provider.last;
    await box.cam('note', chat.id, 'IMG-001', 'a later note');

    await chat.restart(async () => assert.equal((await box.json('import')).pictures, 1));
    assert.deepEqual(await seedsIn(box, chat.id), [2, 3, 1]);
    await chat.turn('And now?');
    const [, first, second] = provider.last.index.split('\n');
    assert.equal(first, sentLine);
    assert.match(second, /^IMG-003 from a tool, turn 1/);
    assert.deepEqual(provider.last.placeholders, placeholders);
    provider.script(fetchImages(3));
    await chat.turn('Show the first.');
    assertSends(provider.last, [1]);
  });

  test(`${client}: a subagent's pictures are imported under its own id, in its parent's family`, async (t) => {
    const { box, provider, chat } = await converse(t, client, options);
    await chat.turn('No picture here.');
    const parentIdle = Promise.withResolvers();
    const isChild = ({ conversation }) => conversation !== chat.id;
    provider.when((request) => !isChild(request), chat.subagent('look', { history: false }));
    provider.when(isChild, () => parentIdle.promise);
    await chat.turn('Hand it over.');
    const done = chat.subagentDone();
    parentIdle.resolve(screenshot([1]));
    await done;
    await chat.restart(() => box.cam('import'));
    const listed = await box.json('list');
    const child = listed.find(({ relation }) => relation === 'subagent');
    assert.deepEqual([listed.length, child.parent], [2, chat.id]);
    assert.equal(child.id.replace(`@${chat.id}`, ''), provider.turns.find(isChild).conversation);
    assert.deepEqual(await seedsIn(box, child.id), [1]);
  });
}

test('archived, compressed and flawed files are read as far as they go, and the rest is reported', async (t) => {
  const box = await sandbox(t);
  const codexHome = '代码 é';
  box.env.CODEX_HOME = join(box.home, codexHome);
  const write = (name, content) => box.file(join(box.env.CODEX_HOME, name), content);
  const lines = (id, records, lineBreak) => jsonLines([meta(id), ...records], lineBreak);
  write('archived_sessions/rollout-a.jsonl', lines('archived', turn('Old.', 1)));
  write('sessions/rollout-b.jsonl.zst', zstdCompressSync(lines('packed', turn('Packed.', 2))));
  write('sessions/rollout-c.jsonl', `\uFEFF${lines('windows', turn('Saved by hand.', 3), '\r\n')}`);
  const tiny = png(4, { width: 2, height: 2 });
  write(
    'sessions/rollout-d.jsonl',
    lines('odd', [
      { type: 'hologram' },
      '{"type":"response_item","payl',
      '',
      prompt('Tiny.', tiny),
    ]),
  );
  const last = jsonLines([prompt('Unfinished.', png(6))]);
  const growing = write(
    'sessions/rollout-e.jsonl',
    lines('growing', turn('First.', 5)) + last.slice(0, 5000),
  );
  write('sessions/rollout-f.jsonl', lines('only-text', turn('No picture.')));
  write('sessions/rollout-g.jsonl', 'not JSON\n');
  write('sessions/rollout-h.jsonl.zst', 'not zstd');
  const orphan = meta('orphan', {
    history_base: { thread_id: randomUUID(), end_ordinal_exclusive: 9 },
  });
  write('sessions/rollout-i.jsonl', jsonLines([orphan, ...turn('Alone.', 7)]));
  rollout(box, turn('In the folder that is not used.', 8));

  const report = await box.json('import', 'codex');
  assert.deepEqual(reasons(report), {
    unknown_record: 1,
    damaged_line: 1,
    cut_off_line: 1,
    not_a_history: 1,
    unreadable: 1,
    missing_beginning: 1,
  });
  assert.deepEqual(report.skipped.find(({ reason }) => reason === 'cut_off_line').files, [growing]);
  const expected = { archived: [1], packed: [2], windows: [3], growing: [5], orphan: [7] };
  for (const [id, seeds] of Object.entries(expected))
    assert.deepEqual(await seedsIn(box, id), seeds, id);
  assert.deepEqual(await box.exported('odd', 'IMG-001'), [tiny]);
  assert.equal((await box.json('list')).length, 6);

  appendFileSync(
    growing,
    last.slice(5000) + jsonLines([compacted('So far.'), ...turn('Later.', 8)]),
  );
  assert.match(await box.cam('import'), /Stored 2 images.*their kind is unknown: 1/s);
  const grown = await box.json('list', 'growing');
  assert.deepEqual(await seedsIn(box, 'growing'), [5, 6, 8]);
  assert.deepEqual(
    grown.map(({ turn, status }) => `${turn} ${status}`),
    ['1 gone', '2 gone', '3 sent'],
  );
});

test('Claude Code: a picture that a prompt mentions, or that is typed during a turn, is imported', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'Claude Code', {
    client: { direct: true, screenshots: true },
  });
  await chat.turn(`Look at @${upload(1)}`);
  provider.script(async () => {
    await chat.steer('This one too.', upload(2));
    return screenshot([3]);
  });
  await chat.turn('Take one.');
  chat.goThroughCam();
  await chat.restart(() => box.cam('import'));
  assert.deepEqual(await seedsIn(box, chat.id), [1, 3, 2]);
  assert.equal((await box.json('list', chat.id))[0].name, 'picture-1.png');
  await chat.turn('And now?');
  assert.deepEqual(await seedsIn(box, chat.id), [1, 3, 2]);
});

test("earlier versions' forks and rewinds, and CLAUDE_CONFIG_DIR", async (t) => {
  const box = await sandbox(t);
  const shared = turn('First.', 1);
  const rewind = event({ type: 'thread_rolled_back', num_turns: 1 });
  const parent = rollout(box, [...shared, ...turn('Wrong.', 2), rewind, ...turn('Right.', 3)]);
  const fork = rollout(box, [meta(parent.id), ...shared, ...tool('screenshot', {}, png(4))], {
    head: { forked_from_id: parent.id },
  });
  const first = [claudeRecords.prompt('First.', png(5)), claudeRecords.reply('Seen.')];
  const sessions = {
    parent: [...first, ...claudeRecords.compacted('All.'), claudeRecords.prompt('On.', png(6))],
    fork: [...first, claudeRecords.prompt('Aside.', png(7))],
  };
  box.env.CLAUDE_CONFIG_DIR = join(box.home, 'elsewhere');
  for (const [id, records] of Object.entries(sessions)) {
    const marked = records.map((record) =>
      id === 'fork' ? { ...record, forkedFrom: { sessionId: 'parent' } } : record,
    );
    box.file(join(box.home, `elsewhere/projects/film/${id}.jsonl`), jsonLines(marked));
  }

  assert.equal((await box.json('import', 'claude')).pictures, 3);
  await box.cam('import', 'codex');
  const shown = async (id) =>
    (await box.json('list', id)).map((one) => `${one.id} ${one.turn} ${one.status}`);
  assert.deepEqual(await shown(parent.id), [
    'IMG-001 1 sent',
    'IMG-002 2 abandoned',
    'IMG-003 2 sent',
  ]);
  assert.deepEqual(await shown(fork.id), ['IMG-001 1 sent', 'IMG-004 1 sent']);
  assert.deepEqual(await shown('parent'), ['IMG-001 1 gone', 'IMG-002 2 sent']);
  assert.deepEqual(await shown('fork'), ['IMG-001 1 sent', 'IMG-003 2 sent']);
});

test('what was forgotten stays forgotten, with its words, until that is undone', async (t) => {
  const box = await sandbox(t);
  // Nothing has answered the last upload, and still it is no new act of the user's.
  const partly = rollout(box, [...turn('Keep.', 1), prompt('quokkaprompt', png(2))]);
  const wholly = rollout(box, turn('wombatprompt', 3));
  await box.cam('import');
  await box.cam('forget', partly.id, 'IMG-002', '--yes');
  await box.cam('forget', wholly.id, '--yes');
  appendFileSync(wholly.path, jsonLines(turn('More.', 4)));
  const twin = png(2, { comment: 'other bytes' });
  const copy = rollout(box, [prompt('A copy.', twin), reply('Seen.'), ...turn('Own.', 5)]);

  const report = await box.json('import');
  assert.deepEqual(reasons(report), { forgotten_picture: 2, forgotten_conversation: 1 });
  assert.deepEqual([await seedsIn(box, partly.id), await seedsIn(box, copy.id)], [[1], [5]]);
  assert.deepEqual(filesHolding(box, png(2), twin, png(3), png(4), 'quokka', 'wombat'), []);

  await box.cam('forget', '--undo', wholly.id);
  await box.cam('import');
  assert.deepEqual(await seedsIn(box, wholly.id), [3, 4]);
});

test('an import neither expires at once nor pushes a live conversation out', async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Codex');
  const stale = chat.another();
  await chat.turn('Live.', upload(1));
  await stale.turn('Stale.', upload(2));
  await makeIdle(box, { [chat.id]: 30, [stale.id]: 91 });
  const limitTo = (pictures) =>
    box.configure(`[keep]\ngigabytes = ${(pictures * png(1).length) / 1e9}`);
  const listed = async () => (await box.json('list')).map(({ id }) => id);
  const [, newer, newest] = [3, 4, 5].map((seed) => {
    const session = rollout(box, turn('Old.', seed));
    utimesSync(session.path, seed, seed);
    return session.id;
  });
  limitTo(5);
  assert.deepEqual(reasons(await box.json('import')), { no_room: 1 });
  assert.equal((await box.json('list')).at(-1).updated, Date.parse(RECORDED_AT));
  await startEngine(box);
  await housekeeping(box);
  assert.deepEqual(await listed(), [chat.id, newer, newest]);

  // What was only imported goes first, even if it has been idle for less time.
  await makeIdle(box, { [newer]: 2, [newest]: 3 });
  limitTo(1.5);
  await startEngine(box);
  await until(async () => (await listed()).length === 1, 'the expiry');
  assert.deepEqual(await listed(), [chat.id]);
});

test('an import shows progress, stops when asked, and another completes it', async (t) => {
  const box = await sandbox(t);
  const segments = Array.from({ length: 400 }, (_, index) => [
    ...turn('Next.', index + 1),
    compacted(`Summary ${index}.`),
  ]);
  const { id } = rollout(box, segments.flat());
  await startEngine(box);
  const api = new URL('api', (await box.cam('panel', '--print')).trim());
  const call = async (request) => {
    const headers = { 'content-type': 'application/json' };
    return (await fetch(api, { method: 'POST', headers, body: JSON.stringify(request) })).json();
  };

  const command = box.spawn(CAM, ['import', '--json']);
  await until(async () => (await call({ op: 'import_progress' })).pictures > 0);
  command.process.kill('SIGINT');
  const { code, stdout, stderr } = await command.finish();
  const stopped = JSON.parse(stdout);
  assert.deepEqual([code, stopped.state], [1, 'stopped']);
  assert.match(stderr, /was stopped/);
  assert.ok(stopped.read_bytes > 0 && stopped.read_bytes < stopped.total_bytes);

  assert.equal((await call({ op: 'import', sources: [], dry_run: false })).state, 'running');
  assert.match(
    (await call({ op: 'import', sources: [], dry_run: true })).message,
    /import is running/,
  );
  await until(async () => (await call({ op: 'import_progress' })).state !== 'running');
  const progress = await call({ op: 'import_progress' });
  assert.deepEqual([progress.state, progress.pictures], ['done', 400 - stopped.pictures]);
  const attachments = await box.json('list', id);
  assert.deepEqual(
    attachments.map((one) => one.id),
    ids(...attachments.map((one) => one.turn)),
  );
  assert.equal(attachments.length, 400);
});

test('the subagents of a forgotten conversation are skipped at any depth', async (t) => {
  const box = await sandbox(t);
  const parent = rollout(box, turn('Look.', 1));
  await box.cam('import');
  await box.cam('forget', parent.id, '--yes');
  const child = rollout(box, turn('Help.', 2), { head: { parent_thread_id: parent.id } });
  rollout(box, turn('wombatprompt', 3), { head: { parent_thread_id: child.id } });

  assert.deepEqual(reasons(await box.json('import')), { forgotten_conversation: 3 });
  assert.deepEqual(filesHolding(box, png(2), png(3), 'wombat'), []);
});

test('a picture that is unchecked elsewhere does not turn Auto-select off in a live conversation', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'synthetic Codex');
  await chat.turn('Hide it.', upload(1));
  await box.cam('auto', chat.id, 'off');
  await box.cam('uncheck', chat.id, '1');
  const live = chat.another();
  await live.turn('Live.', upload(2));
  const twin = png(1, { comment: 'other bytes' });
  const early = [prompt('Early.', png(1), twin, png(3)), reply('Seen.'), compacted('Summary.')];
  rollout(box, [...early, ...turn('Live.', 2)], { id: live.id });

  assert.deepEqual(reasons(await box.json('import')), { unchecked_picture: 2 });
  assert.deepEqual(await seedsIn(box, live.id), [2, 3]);
  assert.deepEqual(filesHolding(box, twin), []);
  await live.turn('More.');
  assertSends(provider.last, []);
});

test('a conversation of Claude Code that is in two project folders is read from both', async (t) => {
  const box = await sandbox(t);
  const id = randomUUID();
  for (const seed of [1, 2]) {
    const path = join(box.home, `.claude/projects/folder-${seed}/${id}.jsonl`);
    box.file(
      path,
      jsonLines([claudeRecords.prompt(`Look ${seed}.`, png(seed)), claudeRecords.reply('Seen.')]),
    );
    utimesSync(path, seed, seed);
  }
  const { files, conversations, pictures } = await box.json('import');
  assert.deepEqual([files, conversations, pictures], [2, 1, 2]);
  assert.deepEqual(await seedsIn(box, id), [1, 2]);
  const first = await everything(box);
  await box.cam('import');
  assert.deepEqual(await everything(box), first);
});
