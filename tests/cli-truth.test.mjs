// The commands act on the conversation that is meant, and what they say of it is true.

import assert from 'node:assert/strict';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import test from 'node:test';
import { argumentsFor } from '../plugins/cam/claude/command.js';
import { assertSends, CAM, converse, ids, png, sandbox, screenshot } from './kit/index.mjs';

const IN_PROJECT = { client: { headers: { 'x-cam-project': '/home/user/story' } } };

/** Returns a function that runs cam with these variables, whether it succeeds or not. */
const shell =
  (box, env) =>
  (...args) =>
    box.run(CAM, args, { env });

const marked = async (box, chat, mark) =>
  (await box.json('list', chat.id)).filter((one) => one[mark]).map(({ id }) => id);

test("in an agent's shell, `last` is never another window's conversation", async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'synthetic Codex', {
    config: 'auto = false',
  });
  const other = chat.another();
  await other.turn('Secret plans.', upload(5), upload(6));
  await chat.turn('Mine.', upload(1));
  await box.cam('forget', other.id, '2', '--yes');
  const commands = [
    ...['list', 'log', 'stats', 'pause', 'unpause'].map((command) => [command, 'last']),
    ['list', 'last', '--starred'],
    ['search', 'plans', '--in', 'last'],
    ['panel', 'last', '--print'],
    ['pin', 'last', '1'],
    ['attach', other.id, '1', '--to', 'last'],
    ['forget', 'last', '--yes'],
  ];
  async function assertAllFail(cam, cause) {
    for (const command of commands) {
      const { code, stdout, stderr } = await cam(...command);
      assert.deepEqual([code, stdout], [1, ''], command.join(' '));
      assert.match(stderr, cause);
    }
  }
  const fresh = shell(box, { CODEX_THREAD_ID: 'not-begun' });
  await assertAllFail(fresh, /no request through cam yet/);
  assert.equal((await fresh('forget', '--undo', 'last')).code, 1);

  const own = shell(box, { CODEX_THREAD_ID: chat.id });
  assert.equal((await own('forget', 'last', '--yes')).code, 0);
  await assertAllFail(own, /has been forgotten/);
  // An agent that another has started has that one's variable too.
  const nested = shell(box, { CODEX_THREAD_ID: chat.id, CLAUDE_CODE_SESSION_ID: other.id });
  assert.match((await nested('forget', 'last', '--yes')).stderr, /has been forgotten/);

  assert.equal((await own('forget', '--undo', 'last')).code, 0);
  await other.turn('Go on.');
  assertSends(provider.last, [5]);
  await chat.turn('Go on.');
  assertSends(provider.last, [1]);
});

test('an ID beside a flag is refused, although a conversation begins with it', async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Claude', IN_PROJECT);
  chat.id = `3333${chat.id.slice(4)}`;
  await chat.turn('Look.', upload(1));
  for (const command of [
    ['pin', '3', '--turn', '1'],
    ['pin', 'IMG-003', '--all'],
    ['export', '3', '--pinned'],
    ['export', '3', '--starred'],
  ]) {
    assert.match((await box.run(CAM, command)).stderr, /either IDs or a flag/, command.join(' '));
  }
  assert.deepEqual(await marked(box, chat, 'pinned'), []);
  await box.cam('pin', '3333', '--all');
  assert.deepEqual(await marked(box, chat, 'pinned'), ids(1));
});

test('a choice warns of the budget, of a pause, and of the parent that it applies to', async (t) => {
  const { box, provider, chat } = await converse(t, 'synthetic Claude', IN_PROJECT);
  const cam = shell(box);
  for (const first of [0, 60]) {
    const seeds = Array.from({ length: 60 }, (_, index) => first + index);
    provider.script(screenshot(seeds, { width: 32, height: 32 }), 'Done.');
    await chat.turn('Walk on.');
  }
  assert.match((await cam('auto', chat.id, 'off')).stderr, /checked images do not fit/);
  await cam('auto', chat.id, 'on');
  assert.match((await cam('pin', '--project', chat.id, '--all')).stderr, /pins no longer fit/);
  await cam('pause', chat.id);
  assert.match((await cam('drop', chat.id, '1')).stderr, /is paused/);

  const codex = await converse(t, 'synthetic Codex');
  await codex.chat.turn('Main.', codex.upload(1));
  const side = codex.chat.sideChat();
  await side.turn('Aside.');
  const { stderr } = await codex.box.run(CAM, ['pin', side.id, '1']);
  assert.match(stderr, new RegExp(`applies to ${codex.chat.id} too`));
});

test('an attached picture is said to go with the next prompt only if it does', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'synthetic Codex');
  const other = chat.another();
  await chat.turn('Source.', upload(1));
  await other.turn('Target.');
  const attach = async () => (await box.json('attach', chat.id, '1', '--to', other.id))[0].id;
  assert.match(await box.cam('drop', other.id, await attach()), /^Took back IMG-001\.[^\n]*\n$/);
  const dropped = await attach();
  assert.partialDeepStrictEqual(await box.json('drop', other.id, dropped), [
    { id: dropped, attached: false },
  ]);

  const id = await attach();
  await box.cam('pause', other.id);
  assert.match(await box.cam('list', other.id), /attached, on hold/);
  assert.deepEqual(await marked(box, other, 'attached'), []);
  await box.cam('unpause', '--all');
  assert.deepEqual(await marked(box, other, 'attached'), [id]);
  await box.cam('auto', other.id, 'off');
  await box.cam('uncheck', other.id, id);
  assert.doesNotMatch(await box.cam('list', other.id), /next prompt|on hold/);
  await other.turn('Go on.');
  assertSends(provider.last, []);
});

test('the library is reported alike by every command', async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Codex', IN_PROJECT);
  await chat.turn('The harbour.', upload(1), upload(2));
  await box.cam('star', chat.id, '1');
  assert.match(await box.cam('unpin', '--project', chat.id, '1'), /^Not pinned .*IMG-001\n$/);
  assert.match(
    await box.cam('unstar', chat.id, '1', '2'),
    /^Removed IMG-001 from .*\nNot in the project's library: IMG-002\n$/,
  );

  await box.cam('pin', '--project', chat.id, '1');
  for (const command of [
    ['list', chat.id],
    ['list', chat.id, '--starred'],
    ['search', 'IMG-001'],
  ]) {
    const [first] = await box.json(...command);
    assert.partialDeepStrictEqual(first, { pinned: true, starred: true, project_pinned: true });
  }
  const { stderr } = await box.run(CAM, ['export', '--starred', '-o', 'out']);
  assert.match(stderr, /in no project that cam knows/);
  assert.match(await box.cam('forget', chat.id, '1', '--yes'), /Deleted .*\nIt was also removed/);
});

test('a search in a fork shows each hit with the pins of the conversation that it names', async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Codex');
  await chat.turn('The harbour.', upload(1));
  const fork = chat.fork();
  await fork.turn('Another way.');
  await chat.turn('The harbour later.', upload(2));
  await box.cam('pin', chat.id, '1', '2');
  const hits = await box.json('search', 'harbour', '--in', fork.id);
  assert.deepEqual(hits.map(({ id, conversation, pinned }) => [id, conversation, pinned]).sort(), [
    ['IMG-001', fork.id, false],
    ['IMG-002', chat.id, true],
  ]);
});

test('status escapes control characters, and says when the store cannot be read', async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Claude');
  await chat.turn('Turn \u202earound.', upload(1));
  const printed = await box.cam('status', '--json');
  assert(!printed.includes('\u202e') && printed.includes('\\u202e'));

  await box.cam('stop');
  const database = new DatabaseSync(join(box.dataDir, 'cam.db'), { timeout: 10_000 });
  database.exec('PRAGMA user_version = 99');
  database.close();
  const status = await box.json('status');
  assert.match(status.engine.problem, /newer/);
  assert.equal(status.attachments, null);
  assert.match(await box.cam('status'), /cannot be read: .*newer/);
  const input = JSON.stringify({ session_id: chat.id });
  assert.match((await box.run(CAM, ['statusline'], { input })).stdout, /cannot read its data/);
});

test('the status line counts a picture that cannot be removed as sent', async (t) => {
  const box = await sandbox(t);
  const upstream = createServer((request, response) =>
    request.resume().on('end', () => response.end('{}')),
  );
  const route = await box.route(await box.listen(upstream));
  const input = [
    { role: 'user', content: 'Draw.' },
    { type: 'image_generation_call', id: 'ig_1', result: png(1).toString('base64') },
    { role: 'user', content: 'Thanks.' },
  ];
  const response = await fetch(`${route}/v1/responses`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', 'x-cam-conversation': 'one' },
    body: JSON.stringify({ model: 'm', input }),
  });
  await response.text();
  assert.equal((await box.json('list', 'one'))[0].status, 'not_removable');
  const { stdout } = await box.run(CAM, ['statusline'], { input: '{"session_id":"one"}' });
  assert.match(stdout, /1 of 1 sent/);
});

test('an empty range is not called an empty store, and a wrong ID is refused in Chinese', async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Codex');
  await chat.turn('The harbour.', upload(1));
  for (const command of [['log'], ['stats'], ['stats', '--by', 'day']]) {
    assert.match(await box.cam(...command, '--since', '2099-01-01'), /since that time/);
  }
  assert.match((await shell(box)('search', 'harbour', '--offset', '50')).stderr, /skips every/);
  assert.match((await shell(box, { CAM_LANG: 'zh' })('note', chat.id, 'foo')).stderr, /不是/);
});

test('what /cam makes of a command is accepted, and its advice ends a pause of all', async (t) => {
  const { box, chat } = await converse(t, 'synthetic Claude');
  await chat.turn('Hello.');
  const own = shell(box, { CLAUDE_CODE_SESSION_ID: chat.id });
  const slashCam = (typed) => own(...argumentsFor(typed.split(' '), chat.id));
  for (const typed of ['log', 'log --all', 'log -n 3 last', 'pause --all']) {
    assert.equal((await slashCam(typed)).code, 0, typed);
  }
  const [, advice] = (await slashCam('unpause')).stdout.match(/still paused.*: cam (.*)/);
  await slashCam(advice);
  assert.equal((await box.json('status')).paused, false);
});
