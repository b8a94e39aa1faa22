// The commands that show and change stored data, with the engine running and without it.

import assert from 'node:assert/strict';
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { test } from 'node:test';
import { CAM, pdf, png, responsesProvider, sandbox, syntheticCodex } from './kit/index.mjs';
import { onTerminal } from './kit/terminal.mjs';

const FOX = png(1);
const NIGHT = png(2);
const REPORT = pdf(3, { pages: 2 });

/** Two pictures on the first turn, and a PDF on the second. */
async function conversation(t, providerOptions) {
  const box = await sandbox(t);
  const provider = await responsesProvider(box, providerOptions);
  const chat = await syntheticCodex(box, provider);
  provider.script('[//]: # (cam IMG-001 character: Juno | an orange fox)\n\nSeen.');
  await chat.turn('Plan the film', box.file('fox.png', FOX), box.file('雨夜 (1).png', NIGHT));
  await chat.turn('Read this', box.file('report.pdf', REPORT));
  return { box, provider, chat };
}

const ids = (rows) => rows.map(({ id }) => id);
const width = (text) => text.length + (text.match(/[\u3000-\u9fff\uff00-\uffef]/g)?.length ?? 0);

async function failure(box, ...args) {
  const { code, stdout, stderr } = await box.run(CAM, args);
  assert.notEqual(code, 0);
  assert.equal(stdout, '');
  return stderr;
}

test('an empty store says what to do, and no engine is started', async (t) => {
  const box = await sandbox(t);
  assert.match(await box.cam('list'), /cam run codex/);
  for (const args of [['list'], ['search', 'fox'], ['limits']])
    assert.deepEqual(await box.json(...args), []);
  assert.equal((await box.json('stats')).requests, 0);
  assert.match(await failure(box, 'list', 'last'), /^cam: .*conversation/);
  assert.equal((await box.json('status')).engine.running, false);
});

test('lists are the same with the engine and without it', async (t) => {
  const { box, chat } = await conversation(t);
  const read = () =>
    Promise.all([
      box.json('list'),
      box.json('list', chat.id.slice(0, 6)),
      box.json('stats', chat.id),
    ]);
  const [conversations, attachments, stats] = await read();
  assert.deepEqual(
    conversations.map(({ id, agent, parent }) => [id, agent, parent]),
    [[chat.id, 'codex', null]],
  );
  assert.deepEqual(
    attachments.map((row) => [
      row.id,
      row.conversation,
      row.turn,
      row.source,
      row.bytes,
      row.pinned,
      row.checked,
    ]),
    [
      ['IMG-001', 1, FOX],
      ['IMG-002', 1, NIGHT],
      ['PDF-003', 2, REPORT],
    ].map(([id, turn, file]) => [id, chat.id, turn, 'upload', file.length, false, true]),
  );
  assert.equal(
    `${(await box.json('panel', chat.id)).url}\n`,
    await box.cam('panel', chat.id, '--print'),
  );
  await box.cam('stop');
  assert.deepEqual(await read(), [conversations, attachments, stats]);

  const last = await box.run(CAM, ['list', 'last', '--json']);
  assert.deepEqual(JSON.parse(last.stdout), attachments);
  assert.ok(last.stderr.includes(chat.id));
});

test('columns line up in both languages, and fit a narrow terminal', async (t) => {
  const { box, chat } = await conversation(t);
  await box.cam('note', chat.id, '2', 'rain over the harbour', 'and more rain '.repeat(8));
  for (const [language, heading] of [
    ['en', 'Note'],
    ['zh', '备注'],
  ]) {
    const { stdout } = await box.run(CAM, ['list', chat.id], { env: { CAM_LANG: language } });
    const column = (word) =>
      width(
        stdout
          .split('\n')
          .find((line) => line.includes(word))
          .split(word)[0],
      );
    assert.deepEqual(
      [column('Juno'), column('rain over')],
      [column(heading), column(heading)],
      stdout,
    );
  }
  const { screen } = await onTerminal(box, `list ${chat.id}`, { columns: 80 });
  assert.match(screen, /rain.*…/);
  assert.ok(
    screen.split('\n').every((line) => width(line) <= 80),
    screen,
  );
});

test('a pin made while the engine is down reaches the next request', async (t) => {
  const { box, provider, chat } = await conversation(t);
  await box.cam('stop');
  assert.equal(await box.cam('pin', chat.id, 'img2'), 'Pinned IMG-002.\n');
  await box.route(provider.url);
  await chat.turn('Again');
  assert.deepEqual([provider.last.has(FOX), provider.last.has(NIGHT)], [false, true]);

  const unpinned = await box.json('unpin', chat.id, '--all');
  assert.ok(unpinned.length === 3 && unpinned.every(({ pinned }) => !pinned));
});

test('checks say that they wait for manual mode, and then count', async (t) => {
  const { box, provider, chat } = await conversation(t);
  const { stdout, stderr } = await box.run(CAM, ['uncheck', chat.id, '--turn', '1']);
  assert.equal(stdout, 'Unchecked IMG-001, IMG-002.\n');
  assert.ok(stderr.includes(`cam auto ${chat.id} off`));
  assert.equal((await box.json('auto', chat.id, 'OFF')).auto, false);
  assert.deepEqual(ids(await box.json('check', chat.id, '1,3')), ['IMG-001', 'PDF-003']);
  await chat.turn('Again');
  assert.deepEqual([provider.last.has(FOX), provider.last.has(NIGHT)], [true, false]);

  await box.cam('auto', chat.id, 'on');
  const { auto, auto_children: children } = await box.json('auto', chat.id, 'off', '--children');
  assert.deepEqual([auto, children], [true, false]);
});

test('mistakes are named, and change nothing', async (t) => {
  const { box, chat } = await conversation(t);
  assert.match(await failure(box, 'pin', chat.id, 'IMG-001', 'IMG-099'), /IMG-099/);
  assert.match(await failure(box, 'pin', chat.id, 'fox'), /IMG-001/);
  assert.match(await failure(box, 'pin', chat.id), /which attachments/);
  assert.match(await failure(box, 'pin', chat.id, '1', '--all'), /--all/);
  assert.match(await failure(box, 'pin', 'nowhere', '1'), /nowhere/);
  assert.match(await failure(box, 'note', chat.id, '99'), /IMG-099/);
  assert.match(await failure(box, 'export', chat.id, '--turn', '9'), /cam list/);
  assert.match(
    await failure(box, 'export', chat.id, '1', '-o', 'fox.png'),
    /Cannot write to fox.png/,
  );
  assert.ok((await box.json('list', chat.id)).every(({ pinned }) => !pinned));
});

test('notes are shown, replaced, searched and removed', async (t) => {
  const { box, chat } = await conversation(t);
  assert.equal(await box.cam('note', chat.id, 'IMG-001'), 'Juno: an orange fox\n');
  await box.cam('note', chat.id, 'IMG-002', '海上的', 'lighthouse');
  assert.deepEqual(ids(await box.json('search', 'lighthouse')), ['IMG-002']);
  assert.match(
    await box.cam('search', 'orange', 'fox', '--in', 'last', '--limit', '1'),
    new RegExp(`^ID.*\nIMG-001 .*${chat.id}.*\n +note: .*an orange fox\n$`),
  );
  assert.equal((await box.json('note', chat.id, 'IMG-002', '')).note, null);
  assert.deepEqual(await box.json('search', 'lighthouse'), []);
});

test('nothing in a name, note or title can steer the terminal', async (t) => {
  const { box, provider, chat } = await conversation(t);
  const nasty = 'owl\u001b[2J\u009b31m\u0007\u202e\r';
  const other = await syntheticCodex(box, provider);
  await other.turn(nasty, box.file(`${nasty}.png`, FOX));
  await box.cam('note', chat.id, '1', nasty);
  for (const args of [
    ['list'],
    ['list', 'last'],
    ['list', chat.id],
    ['list', nasty],
    ['search', 'owl'],
    ['note', chat.id, '1'],
    ['export', other.id, '1'],
  ]) {
    for (const format of [[], ['--json']]) {
      const { stdout, stderr } = await box.run(CAM, [...args, ...format], {
        env: { NO_COLOR: '1' },
      });
      assert.match(stdout + stderr, /owl/, args.join(' '));
      assert.doesNotMatch((stdout + stderr).replaceAll('\n', ''), /[\p{Cc}\u202e]/u);
    }
  }
});

test('export writes originals and never changes a file that is there', async (t) => {
  const { box, chat } = await conversation(t);
  const dir = join(box.project, 'out/深');
  const names = async (...args) =>
    (await box.json('export', chat.id, ...args, '-o', dir)).map(({ path }) => basename(path));
  const mine = box.file(join(dir, 'IMG-001-fox.png'), 'mine');
  symlinkSync(join(dir, 'elsewhere'), join(dir, 'IMG-001-fox-2.png'));
  const expected = ['IMG-001-fox-3.png', 'IMG-002-雨夜-1.png', 'PDF-003-report.pdf'];
  assert.deepEqual(await names('--all'), expected);
  assert.deepEqual(await names('--turn', '1'), expected.slice(0, 2));
  assert.deepEqual(
    expected.map((name) => readFileSync(join(dir, name))),
    [FOX, NIGHT, REPORT],
  );
  assert.deepEqual([readFileSync(mine, 'utf8'), readdirSync(dir).length], ['mine', 5]);

  const partly = await box.run(CAM, ['export', chat.id, '99', '1', '-o', 'some']);
  assert.deepEqual([partly.code, readdirSync(join(box.project, 'some'))], [1, ['IMG-001-fox.png']]);
  assert.match(partly.stderr, /IMG-099/);
});

test('stats marks estimates and shows a loss as one', async (t) => {
  const box = await sandbox(t);
  const chat = await syntheticCodex(box, await responsesProvider(box));
  // What cam adds beside one image outweighs it until it is left out.
  await chat.turn('Look', box.file('fox.png', FOX));
  assert.match(
    await box.cam('stats'),
    /Bytes added \(a loss\)[^]*Tokens added \(a loss\) +~[\d,]+ +estimate/,
  );
  await chat.turn('Look', box.file('large.png', png(4, { width: 1000, height: 1000, grain: 40 })));
  for (const prompt of ['one', 'two', 'three']) await chat.turn(prompt);
  assert.match(
    await box.cam('stats', chat.id),
    /Requests +5\n[^]*Bytes saved .*%[^]*Tokens saved +~/,
  );
});

test('learned limits are shown and reset', async (t) => {
  const { box } = await conversation(t, { limits: { images: 1 } });
  assert.deepEqual(
    (await box.json('limits')).map(({ limit, value }) => [limit, value]),
    [['images', 1]],
  );
  assert.match(await box.cam('limits'), /127\.0\.0\.1.* images +1 /);
  assert.deepEqual(await box.json('limits', '--reset'), []);
  assert.deepEqual(await box.json('limits'), []);
});

test('forget deletes only what was confirmed', async (t) => {
  const { box, chat } = await conversation(t);
  assert.match(await failure(box, 'forget', chat.id), /--yes/);
  assert.match(await failure(box, 'forget', '--yes'), /CONV/);
  const declined = await onTerminal(box, `forget ${chat.id}`, { input: '\n' });
  assert.equal(declined.code, 1);
  assert.match(declined.screen, /Plan the film.* 3 attachments\?.*Nothing was deleted/s);
  assert.deepEqual(await box.exported(chat.id, '--all'), [FOX, NIGHT, REPORT]);

  assert.equal((await onTerminal(box, `forget ${chat.id} IMG-001`, { input: 'Y\n' })).code, 0);
  assert.match(await failure(box, 'export', chat.id, '1'), /IMG-001/);
  assert.deepEqual(await box.exported(chat.id, '--all'), [NIGHT, REPORT]);
  assert.deepEqual(await box.json('forget', '--all', '--yes'), { forgotten: 2 });
  assert.deepEqual(await box.json('list'), []);
});

test('a reader that has gone is no error, and neither are broken settings', async (t) => {
  const { box, chat } = await conversation(t);
  await box.cam('stop');
  // The pipe's reader has ended by the time that cam writes.
  const closed = await box.run('bash', [
    '-c',
    'exec 3> >(true); wait $!; "$0" list "$1" >&3',
    CAM,
    chat.id,
  ]);
  assert.deepEqual([closed.code, closed.stderr], [0, '']);

  box.configure('auot = false');
  const { code, stdout, stderr } = await box.run(CAM, ['list']);
  assert.ok(code === 0 && stdout.includes(chat.id));
  assert.match(stderr, /config\.toml/);
});
