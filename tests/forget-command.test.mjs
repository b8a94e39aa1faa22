// What `cam forget` takes from whom, what it tells the user, and what outlives the store.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, request as httpRequest } from 'node:http';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { buffer } from 'node:stream/consumers';
import test from 'node:test';
import {
  assertSends,
  CAM,
  converse,
  ids,
  jpeg,
  note,
  pdf,
  png,
  sandbox,
  shiftClock,
  startEngine,
  until,
} from './kit/index.mjs';

const MANUAL = { config: 'auto = false' };

/** Two unrelated conversations in which the user has uploaded the same picture. */
async function twoHolders(t) {
  const conversation = await converse(t, 'synthetic Codex', MANUAL);
  const { chat, upload } = conversation;
  const other = chat.another();
  await chat.turn('Here.', upload(1));
  await other.turn('There.', upload(1));
  return { ...conversation, other };
}

/** Stops the engine, and lets `change` at the files of the database. */
async function withStoppedStore(box, change) {
  await box.closeTools();
  await box.cam('stop');
  change(join(box.dataDir, 'cam.db'));
  await startEngine(box);
}

function removeDatabase(path) {
  for (const suffix of ['', '-wal', '-shm']) rmSync(path + suffix, { force: true });
}

test('another conversation keeps the same picture, and is named', async (t) => {
  const { box, provider, chat, other } = await twoHolders(t);
  const fork = chat.fork();
  await fork.turn('In the fork.');
  const said = await box.cam('forget', chat.id, 'IMG-001', '--yes');
  assert.match(said, /provider has already seen/);
  assert.match(said, new RegExp(`was also removed from .*${fork.id}`));
  assert.match(said, new RegExp(`stays in .*${other.id}.*--everywhere`));
  await other.turn('Go on.');
  assertSends(provider.last, [1]);
});

test('--everywhere removes it from all conversations and future ones, until an undo', async (t) => {
  const { box, provider, chat, other, upload } = await twoHolders(t);
  await box.cam('forget', chat.id, 'IMG-001', '--everywhere', '--yes');
  await other.turn('Go on.');
  assertSends(provider.last, []);
  await chat.another().turn('Anew.', upload(1), upload(2));
  assertSends(provider.last, [2]);
  assert.deepEqual(provider.last.placeholders, ids(1));

  assert.deepEqual(await box.json('forget', '--undo', chat.id, 'IMG-001'), { undone: 1 });
  await chat.turn('Go on.');
  assertSends(provider.last, [1]);
});

test('a fork keeps its pictures when its parent is forgotten, and the parent does not', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'synthetic Codex', MANUAL);
  await chat.turn('The quokka password.', upload(1));
  const fork = chat.fork();
  await fork.turn('In the fork.');
  assert.match(await box.cam('forget', chat.id, '--yes'), new RegExp(`also in .*${fork.id}`));
  await chat.turn('Go on.');
  assertSends(provider.last, []);
  assert.deepEqual(await box.json('list', chat.id), []);
  assert.match((await box.detail(chat.id)).conversation.title, /Go on/);
  await fork.turn('Go on.');
  assertSends(provider.last, [1]);
  await chat.turn('Here it is after all.', upload(1));
  assertSends(provider.last, [1]);
});

test('a copy of the history that was made earlier loses the picture too', async (t) => {
  const options = { ...MANUAL, provider: { thinking: 'off' } };
  const { box, provider, chat, upload } = await converse(t, 'synthetic Claude', options);
  await chat.turn('Look.', upload(1), upload(2));
  const copy = chat.fork();
  await copy.turn('In the copy.');
  assert.equal((await box.detail(copy.id)).conversation.parent, null);
  await box.cam('forget', chat.id, 'IMG-001', '--yes');
  await copy.turn('Go on.');
  assertSends(provider.last, [2]);
});

test('an ID of the wrong kind deletes nothing', async (t) => {
  const { box, chat } = await converse(t, 'synthetic Claude');
  await chat.turn('Read.', box.file('paper.pdf', pdf(1)));
  await assert.rejects(box.cam('forget', chat.id, 'IMG-001', '--yes'), /belongs to PDF-001/);
  assert.equal((await box.json('list', chat.id)).length, 1);
});

test("a turn's words go with its last picture, and the next prompt gives a new title", async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Codex');
  const title = async () => (await box.detail(chat.id)).conversation.title;
  await chat.turn('The quokka poster.', upload(1), upload(2));
  await box.cam('forget', chat.id, 'IMG-001', '--yes');
  assert.match(await title(), /quokka/);
  await box.cam('forget', chat.id, 'IMG-002', '--yes');
  assert.doesNotMatch(await title(), /quokka/);
  assert.deepEqual(await box.json('search', 'quokka'), []);
  await chat.turn('The wombat poster.');
  assert.match(await title(), /wombat/);
});

const LOST_DATABASES = {
  damaged(path) {
    removeDatabase(path);
    writeFileSync(path, 'This is no database. '.repeat(500));
  },
  'from a newer version'(path) {
    using db = new DatabaseSync(path);
    db.exec('PRAGMA user_version = 999');
  },
  deleted: removeDatabase,
};

for (const client of ['synthetic Codex', 'synthetic Claude']) {
  for (const [state, spoil] of Object.entries(LOST_DATABASES)) {
    test(`${client}: what is hidden stays out when the database is ${state}`, async (t) => {
      const options = { ...MANUAL, provider: { thinking: 'off' } };
      const { box, provider, chat, upload } = await converse(t, client, options);
      await chat.turn('Look.', upload(1), upload(2), upload(3));
      await box.cam('forget', chat.id, 'IMG-001', '--yes');
      await box.cam('uncheck', chat.id, 'IMG-002');
      await withStoppedStore(box, spoil);
      await chat.turn('Go on.');
      const sent = [1, 2, 3].map((seed) => provider.last.has(png(seed)));
      assert.deepEqual(sent, [false, false, true]);
    });
  }

  test(`${client}: after the store is lost, no ID that the model wrote goes to another picture`, async (t) => {
    const { box, provider, chat, upload } = await converse(t, client);
    await chat.turn('First.', upload(1));
    await chat.compact();
    provider.script(`${note(2, 'place: harbour | lanterns')}\n\nSeen.`);
    await chat.turn('Second.', upload(2));
    await chat.turn('Third.', upload(3));
    await withStoppedStore(box, removeDatabase);
    await chat.turn('Go on.');
    for (const { id, note } of await box.json('list', chat.id)) {
      const [bytes] = await box.exported(chat.id, id);
      if (id === 'IMG-002' || note) assert.deepEqual(bytes, png(2));
    }
  });
}

/** Returns a function that posts to a server through cam, and resolves to what that received. */
async function routeWithForgotten(t, secret) {
  const box = await sandbox(t);
  let received;
  const server = createServer(async (request, response) => {
    received = await buffer(request);
    response.end('{}');
  });
  const route = await box.route(await box.listen(server));
  const post = async (path, body, headers) => {
    received = undefined;
    // `fetch` cannot offer an upgrade.
    if (headers?.upgrade) {
      await once(httpRequest(route + path, { method: 'POST', headers }).end(body), 'response');
      return { received };
    }
    const response = await fetch(route + path, { method: 'POST', body, headers });
    return { received, status: response.status, text: await response.text() };
  };
  const image_url = `data:image/jpeg;base64,${secret.toString('base64')}`;
  const input = [{ role: 'user', content: [{ type: 'input_image', image_url }] }];
  await post('/v1/responses', JSON.stringify({ input }), { 'x-cam-conversation': 'one' });
  await box.cam('forget', 'one', 'IMG-001', '--yes');
  return post;
}

test('a request without a plan loses a hidden file in any spelling, and nothing else', async (t) => {
  const secret = jpeg(1);
  const post = await routeWithForgotten(t, secret);
  const base64 = secret.toString('base64');
  const spellings = [
    base64.replaceAll('/', '\\/'),
    base64.replaceAll('+', '\\u002B').replaceAll('=', '\\u003d'),
    base64.replace(/.{76}/g, '$&\\r\\n'),
    secret.toString('base64url'),
  ];
  for (const data of spellings) {
    const { received } = await post('/v1/other', `{"data":"${data}","media_type":"image/jpeg"}`);
    const sent = JSON.parse(received);
    assert.equal(sent.media_type, 'image/png');
    assert.match(sent.data, /^iVBOR.{20,200}$/);
  }

  const form = new FormData();
  form.append('image', new Blob([secret], { type: 'image/jpeg' }));
  form.append('mask', new Blob([png(2)]));
  const { received } = await post('/v1/images/edits', form);
  assert.deepEqual([received.includes(secret), received.includes(png(2))], [false, true]);

  const harmless = JSON.stringify({ data: png(2).toString('base64') });
  assert.equal(String((await post('/v1/other', harmless)).received), harmless);
  const unreadable = await post('/v1/other', harmless, { 'content-encoding': 'compress' });
  assert.deepEqual([unreadable.status, unreadable.received], [415, undefined]);
  assert.match(unreadable.text, /cam refused/);
});

test('an offer to upgrade carries no hidden file past the engine', async (t) => {
  const post = await routeWithForgotten(t, png(1));
  const body = JSON.stringify({ data: png(1).toString('base64') });
  for (const upgrade of ['h2c', 'TLS/1.2', 'other']) {
    const { received } = await post('/v1/other', body, { connection: 'upgrade', upgrade });
    assert.match(JSON.parse(received).data, /^iVBOR.{20,200}$/, upgrade);
  }
});

test('a hidden file stays out of a place that no wire format knows', async (t) => {
  const secret = png(1, { width: 256, height: 256, grain: 8 });
  const post = await routeWithForgotten(t, secret);
  const base64 = secret.toString('base64');
  const input = [{ role: 'user', content: [{ type: 'new_kind', picture: base64 }] }];
  const { received } = await post('/v1/responses', JSON.stringify({ input }));
  assert.match(JSON.parse(received).input[0].content[0].picture, /^iVBOR.{20,200}$/);
});

test('a clock that is a year ahead for one run expires nothing', async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Codex');
  await chat.turn('Look.', upload(1));
  await shiftClock(box, 365 * 24 * 3600);
  using db = new DatabaseSync(join(box.dataDir, 'cam.db'), { readOnly: true, timeout: 10_000 });
  await until(() => db.prepare('SELECT doubted FROM clock').get().doubted, 'the housekeeping');
  assert.deepEqual(await box.exported(chat.id, 'IMG-001'), [png(1)]);
});

test('uninstalling warns of hidden pictures, and --purge asks first', async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Codex');
  await chat.turn('Look.', upload(1));
  await box.cam('forget', chat.id, 'IMG-001', '--yes');
  await box.closeTools();
  const { code, stderr } = await box.run(CAM, ['uninstall', '--purge']);
  assert.equal(code, 1);
  assert.match(stderr, /sends them again[^]*--yes/);
  assert.ok(readdirSync(box.dataDir).includes('hidden.bin'));
  await box.cam('uninstall', '--purge', '--yes');
  assert.ok(!existsSync(join(box.dataDir, 'hidden.bin')));
});
