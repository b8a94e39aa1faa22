// `cam log`, `cam pause`, `cam status` and `cam stats` say what happened, and the commands find the right conversation.

import assert from 'node:assert/strict';
import { createServer } from 'node:http';
import test from 'node:test';
import {
  assertSends,
  CAM,
  converse,
  filesHolding,
  ids,
  note,
  png,
  raw,
  REAL,
  refuse,
  until,
} from './kit/index.mjs';
import { API_KEY } from './kit/messages.mjs';

test('the log has what the provider received, and the exact texts', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'synthetic Codex');
  await chat.turn('Look.', upload(1, 'harbour.png'));
  await chat.turn('Go on.');
  const rows = await box.json('log');
  assert.equal(rows.length, 2);
  for (const [index, row] of rows.entries()) {
    const received = JSON.stringify(provider.requests[index].body);
    assert.deepEqual([row.status, row.conversation, row.turn], [200, chat.id, index + 1]);
    assert.equal(row.bytes_out, provider.requests[index].bytes);
    assert.ok(row.inserted.length >= 2);
    for (const text of row.inserted)
      assert.ok(received.includes(JSON.stringify(text).slice(1, -1)));
  }
  assert.deepEqual(rows[0].sent, ids(1));
  assert.deepEqual(rows[1].left_out, [{ reason: 'earlier_turn', ids: ids(1) }]);
  assert.match(await box.cam('log', chat.id), /from an earlier turn: IMG-001\n.*IMG-001 left out/s);
  const since = new Date(rows[1].time).toISOString();
  assert.deepEqual(await box.json('log', '--since', since), [rows[1]]);
  assert.equal((await box.json('stats', '--since', since)).requests, 1);
});

test("a provider's error is logged without the credentials that it repeats", async (t) => {
  const { box, provider, chat } = await converse(t, 'synthetic Claude');
  provider.script(refuse(400, { error: { message: `The key ${API_KEY} may not use quokka.` } }));
  await assert.rejects(chat.turn('Only words.'));
  const [row] = await box.json('log');
  assert.deepEqual([row.status, row.error], [400, 'The key (removed) may not use quokka.']);
  assert.deepEqual(filesHolding(box, API_KEY), []);
  await box.cam('forget', chat.id, '--yes');
  assert.deepEqual([await box.json('log'), filesHolding(box, 'quokka')], [[], []]);
});

test('a reply that fails after some output is logged with its error', async (t) => {
  const { box, provider, chat } = await converse(t, 'synthetic Codex');
  const item = { type: 'reasoning', id: 'rs_1', summary: [] };
  const error = { code: 'server_error', message: 'The quokka fell over.' };
  const events = [
    { type: 'response.output_item.done', item },
    { type: 'response.failed', response: { status: 'failed', error, output: [item] } },
  ];
  const stream = events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');
  const headers = { 'content-type': 'text/event-stream' };
  provider.script(raw((response) => response.writeHead(200, headers).end(stream)));
  await chat.turn('Only words.');
  const row = await until(async () => (await box.json('log'))[0], 'the entry');
  assert.deepEqual([row.status, row.error, provider.requests.length], [200, error.message, 1]);
});

test('a refusal that nothing cures shows each attempt, the suspect and the way out', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'synthetic Claude');
  provider.script(...Array(8).fill(refuse(400, { error: { message: 'No.' } })));
  await assert.rejects(chat.turn('Look.', upload(1)));
  const [{ attempts, suspects }] = await box.json('log');
  assert.equal(attempts.length, provider.requests.length);
  assert.ok(attempts.some(({ remedies }) => remedies.includes('set_aside')));
  assert.deepEqual(suspects, ids(1));
  assert.match(await box.cam('log'), /Attempt 2 .*400 No\..*cam forget \S+ IMG-001/s);
});

test('a server that asks for patience is not tried again, and a key in its path is not logged', async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Claude');
  const key = '0123456789abcdef0123456789abcdef';
  const busy = createServer((request, response) =>
    response.writeHead(500, { 'retry-after': '2' }).end(`Not now (POST ${request.url})`),
  );
  chat.baseUrl = await box.route(`${await box.listen(busy)}/${key}`);
  await assert.rejects(chat.turn('Look.', upload(1)));
  const [{ attempts, error }] = await box.json('log');
  assert.equal(attempts.length, 1);
  assert.match(error, /Not now/);
  assert.deepEqual(filesHolding(box, key), []);
});

test('forgetting a picture erases its name and note from the log, and no other text', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'synthetic Claude');
  provider.script(`${note(1, 'document: wombat | a passport')}\n\nSeen.`);
  await chat.turn('Look.', upload(1, 'quokka.png'), upload(2, 'harbour.png'));
  await chat.turn('Go on.');
  assert.match(await box.cam('log'), /quokka.*wombat/s);
  await box.cam('forget', chat.id, '1', '--yes');
  assert.deepEqual(filesHolding(box, 'quokka', 'wombat'), []);
  assert.match(await box.cam('log'), /harbour/);
});

test('a request that gets no plan is logged with the reason', async (t) => {
  const { box, chat } = await converse(t, 'synthetic Claude');
  await chat.turn('Hello.');
  const { url, headers, body } = chat.request();
  await chat.exchange({ url: url.replace('messages', 'messages/count_tokens'), headers, body });
  const lenient = createServer((_, response) => response.end('{}'));
  const route = await box.route(await box.listen(lenient));
  await chat.exchange({ url: `${route}/v1/messages`, headers, body: '{"messages":' });
  const rows = await box.json('log', chat.id);
  assert.deepEqual(
    rows.map(({ bypass }) => bypass),
    [null, 'other_path', 'failed'],
  );
});

test('a pause holds for one conversation or all, and across a restart', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'synthetic Codex');
  const other = chat.another();
  await chat.turn('Look.', upload(1));
  await other.turn('Look.', upload(2));
  await box.cam('pause', chat.id);
  await box.restartEngine();
  await chat.turn('Go on.');
  assertSends(provider.last, [1]);
  await other.turn('Go on.');
  assertSends(provider.last, []);

  await box.cam('pause');
  await other.turn('And on.');
  assertSends(provider.last, [2]);
  assert.match(await box.cam('status'), /paused/);
  assert.equal((await box.json('log', other.id)).at(-1).bypass, 'paused');
  await box.cam('unpause');
  assert.ok((await box.json('list')).every(({ paused }) => !paused));
});

test('commands act on the conversation of their shell, or on one that a word names', async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Claude');
  const other = chat.another();
  await chat.turn('Draw a lighthouse.', upload(1), upload(2), upload(3), upload(4));
  await other.turn('Draw a 灯塔守护人.', upload(5));
  const inShell = (id, ...args) => box.run(CAM, args, { env: { CLAUDE_CODE_SESSION_ID: id } });
  const pins = async (name) =>
    (await box.json('list', name)).flatMap(({ id, pinned }) => (pinned ? id : []));
  await inShell(chat.id, 'pin', '1', '2');
  await inShell(chat.id, 'pin', 'last', '4');
  assert.deepEqual([await pins('Lighthouse'), await pins('守护')], [ids(1, 2, 4), []]);
  assert.doesNotMatch((await inShell(chat.id, 'log')).stdout, new RegExp(other.id));
  await box.cam('pin', '1');
  assert.deepEqual(await pins(other.id), ids(1));

  assert.match((await inShell('not-begun', 'unpin', '1')).stderr, /no request through cam yet/);
  assert.match((await box.run(CAM, ['unpin', 'draw', '1'])).stderr, /Several titles/);
  assert.notEqual((await box.run(CAM, ['forget', chat.id, '', '--yes'])).code, 0);
  assert.notEqual((await box.run(CAM, ['forget', 'lighthouse', '--yes'])).code, 0);
  await inShell(chat.id, 'forget', '3,', '--yes');
  assert.notEqual((await box.run(CAM, ['forget', '--undo', chat.id, '9-6'])).code, 0);
  const { note: edited } = await box.json('note', chat.id, '1', '--name=Mira', '--feedback=best');
  assert.deepEqual([edited.name, edited.feedback], ['Mira', ['best']]);
  const exported = await box.json('export', 'lighthouse', '2-9', '-o', 'out');
  assert.deepEqual(
    exported.map(({ id }) => id),
    ids(2, 4),
  );
});

test('stats break down by day and by conversation', async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Codex');
  const other = chat.another();
  await chat.turn('Look.', upload(1));
  await chat.turn('Go on.');
  await other.turn('Hello.');
  const groups = await box.json('stats', '--by', 'conversation');
  assert.deepEqual(
    groups.map(({ conversation, requests }) => [conversation, requests]),
    [
      [other.id, 1],
      [chat.id, 2],
    ],
  );
  const days = await box.json('stats', '--by', 'day', '--since', '1h');
  assert.match(days[0].day, /^\d{4}-\d\d-\d\d$/);
  const bytes = days.reduce((sum, day) => sum + day.bytes_in, 0);
  assert.equal(bytes, (await box.json('stats')).bytes_in);
});

for (const client of REAL) {
  test(`${client}: status shows it in use, with its conversation and the disk used`, async (t) => {
    const { box, chat, upload } = await converse(t, client);
    await chat.turn('Draw a lighthouse.', upload(1));
    assert.match(await box.cam('status'), new RegExp(`${client} +in use.*lighthouse`, 's'));
    const status = await box.json('status');
    assert.equal(status.conversations[0].project, box.project);
    assert.ok(status.disk_bytes > png(1).length);
    assert.equal((await box.json('log')).findLast(({ sent }) => sent.length > 0).status, 200);
  });
}
