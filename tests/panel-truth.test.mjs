// Holds "Next request" and each tile's mark against the request that the provider really received.

import assert from 'node:assert/strict';
import test from 'node:test';
import {
  CAM,
  converse,
  fetchImages,
  ids,
  overSocket,
  png,
  REAL,
  refuse,
  screenshot,
  SYNTHETIC,
  until,
} from './kit/index.mjs';

/** The estimate cannot know the next prompt, nor the ids that the agent will give it. */
const UNKNOWABLE_BYTES = 400;
const MARKED_AS_SEEN = ['sent', 'waiting', 'not_removable'];

const range = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => from + index);
/** About 120 KB, as a screenshot has. */
const heavy = (seed) => png(seed, { width: 200, height: 200, grain: 8 });

/** The IDs whose labels the model read, which stand only before what is sent. */
function labelled(request) {
  const labels = request.texts.map((text) => /^\[((?:IMG|PDF)-\d+)\b(?! left out)/.exec(text)?.[1]);
  return [...new Set(labels.filter(Boolean))].sort();
}

/** Demands that the tiles which say that the model saw them are those that it did see. */
async function assertMarks({ box, provider }, chat, received = labelled(provider.last)) {
  const { attachments } = await box.detail(chat.id);
  const marked = attachments.filter(({ status }) => MARKED_AS_SEEN.includes(status));
  assert.deepEqual(
    marked.map(({ id }) => id),
    received,
  );
  assert.equal(provider.last.attachments.length, received.length);
}

/** Reads the estimate, takes a turn, and holds the estimate and the marks against its request. */
async function assertForeseen(scene, chat = scene.chat) {
  const { box, provider } = scene;
  let estimate;
  await until(
    async () => !({ estimate } = await box.detail(chat.id)).estimate.is_upper_bound,
    () => 'the copies to be measured',
  );
  await chat.turn('Go on.');
  const { bytes } = provider.last;
  const error = Math.abs(estimate.bytes - bytes);
  assert(error <= Math.max(bytes / 10, UNKNOWABLE_BYTES), `${estimate.bytes} bytes for ${bytes}`);
  assert.deepEqual(estimate.sent, labelled(provider.last));
  await assertMarks(scene, chat);
  return estimate;
}

/** Demands that the warning names this limit, and just the attachments that were not sent. */
function assertWarned({ provider }, estimate, limit, count) {
  const sent = labelled(provider.last);
  const missing = ids(...range(1, count)).filter((id) => !sent.includes(id));
  assert(missing.length > 0);
  assert.deepEqual(
    estimate.shortfalls.map((shortfall) => [shortfall.limit, shortfall.ids]),
    [[limit, missing]],
  );
}

test('checked images without room are warned of, and one that the model asks for goes first', async (t) => {
  const scene = await converse(t, 'synthetic Claude', {
    config: 'auto = false\n[limits]\nrequest_bytes = 2_000_000',
  });
  const { box, provider, chat } = scene;
  const files = range(1, 24).map((seed) => box.file(`${seed}.png`, heavy(seed)));
  provider.script(screenshot(files.slice(0, 8)), screenshot(files.slice(8, 16)));
  provider.script(screenshot(files.slice(16)), 'Done.', 'I need IMG-002.');
  await chat.turn('Walk through the site.');
  assertWarned(scene, await assertForeseen(scene), 'request_bytes', 24);
  assert(!provider.last.has(heavy(2)));

  await box.cam('check', chat.id, 'IMG-002');
  assert.deepEqual((await box.detail(chat.id)).needed, ids(2));
  await assertForeseen(scene);
  assert(provider.last.has(heavy(2)));
});

test('after a compaction, checked images beyond the allowance are warned of, and one can be asked for', async (t) => {
  const scene = await converse(t, 'synthetic Claude', { config: 'auto = false' });
  const { box, provider, chat } = scene;
  const page = (seed) => png(seed, { width: 1900, height: 1900, grain: 0 });
  await chat.turn('Pages.', ...range(1, 9).map((seed) => box.file(`${seed}.png`, page(seed))));
  await chat.compact();
  provider.script('need IMG-002');
  assertWarned(scene, await assertForeseen(scene), 'restored_tokens', 9);
  assert(!provider.last.has(page(2)));
  await assertForeseen(scene);
  assert(provider.last.has(page(2)));
});

test('pins beyond the number of images are warned of by that limit', async (t) => {
  const scene = await converse(t, 'synthetic Claude');
  const { box, provider, chat } = scene;
  provider.script(screenshot(range(1, 60)), screenshot(range(61, 120)), 'Done.');
  await chat.turn('Walk through the site.');
  const { stderr } = await box.run(CAM, ['pin', chat.id, '--all']);
  assert.match(stderr, /the limit of 100 images/);
  assertWarned(scene, await assertForeseen(scene), 'images', 120);
});

for (const client of [...SYNTHETIC, ...REAL]) {
  test(`${client}: the estimate holds after a long reply and after a compaction`, async (t) => {
    const scene = await converse(t, client, { provider: { websocket: false } });
    const { box, provider, chat, upload } = scene;
    provider.script('A "long" line of the reply.\n'.repeat(1500));
    await chat.turn('Two pictures.', upload(1), upload(2));
    await box.cam('pin', chat.id, 'IMG-002');
    await assertForeseen(scene);
    await chat.compact();
    await assertForeseen(scene);
  });
}

test('the marks hold when a fetch brings back the photo beside it too', async (t) => {
  const scene = await converse(t, 'Codex', { provider: { websocket: false } });
  const { box, provider, chat } = scene;
  const photo = (seed) => png(seed, { width: 1920, height: 1200, grain: 0 });
  await chat.turn('Before and after.', ...[1, 2].map((n) => box.file(`${n}.png`, photo(n))));
  provider.script(fetchImages(2));
  await chat.turn('What has changed?');
  assert.deepEqual(labelled(provider.turns.at(-2)), []);
  assert.deepEqual(labelled(provider.last), ids(1, 2));
  await assertMarks(scene, chat);
  await assertForeseen(scene);
});

test("on Codex's WebSocket the estimate is the frame, and the whole history after an edit", async (t) => {
  const scene = await converse(t, 'synthetic Codex', { provider: { signIn: 'apikey' } });
  const { box, chat } = scene;
  overSocket(chat);
  await chat.turn('Two pictures.', box.file('1.png', heavy(1)), box.file('2.png', heavy(2)));
  await box.cam('pin', chat.id, '--all');
  assert((await assertForeseen(scene)).bytes < 2000);
  await box.cam('unpin', chat.id, 'IMG-001');
  const { bytes, full_bytes } = await assertForeseen(scene);
  assert(bytes > heavy(2).length && full_bytes < 2000, 'the loss is shown as one');
});

test('the estimate has the real size of photos that must be fitted', async (t) => {
  const scene = await converse(t, 'synthetic Codex', {
    config: '[limits]\nrequest_bytes = 1_600_000',
  });
  const { box, chat } = scene;
  const photo = (seed) => png(seed, { width: 400, height: 400, grain: 6 });
  for (const seed of range(1, 4)) await chat.turn('A photo.', box.file('photo.png', photo(seed)));
  await box.cam('pin', chat.id, '--all');
  await assertForeseen(scene);
  assert((await box.detail(chat.id)).attachments.some(({ fitted }) => fitted));
});

test('what a model without the tool asks for is in the estimate, although it went on to call a tool', async (t) => {
  const scene = await converse(t, 'synthetic Codex', { client: { tools: false } });
  const { box, provider, chat } = scene;
  await chat.turn('A picture.', box.file('1.png', heavy(1)));
  provider.script(['need IMG-001', screenshot([])], 'Meanwhile I looked around.');
  await chat.turn('What was in it?');
  assert.deepEqual((await box.detail(chat.id)).needed, ids(1));
  await assertForeseen(scene);
  assert(provider.last.has(heavy(1)));
  assert.deepEqual((await box.detail(chat.id)).needed, []);
});

test('an image is not marked as seen while the provider answers with errors', async (t) => {
  const scene = await converse(t, 'synthetic Codex');
  const { box, provider, chat, upload } = scene;
  await chat.turn('Only words.');
  for (const [index, status] of [401, 429, 502].entries()) {
    provider.otherwise = refuse(status, { error: { message: 'Not now.' } });
    await assert.rejects(chat.turn('A picture.', upload(index + 1)), { status });
    await assertMarks(scene, chat, []);
    assert.equal((await box.detail(chat.id)).attachments[index].status, 'undelivered');
  }
  provider.otherwise = 'Now I see them.';
  assert.deepEqual((await assertForeseen(scene)).sent, ids(1, 2, 3));
});

test('the estimate has a project pin and an attached picture, and follows a pause', async (t) => {
  const scene = await converse(t, 'synthetic Codex', {
    client: { headers: { 'x-cam-project': '/home/user/story' } },
  });
  const { box, provider, chat } = scene;
  const source = chat.another();
  await source.turn('The cast.', box.file('1.png', heavy(1)), box.file('2.png', heavy(2)));
  await chat.turn('A scene.', box.file('3.png', heavy(3)));
  await box.cam('pin', '--project', source.id, 'IMG-001');
  await box.cam('attach', source.id, 'IMG-002', '--to', chat.id);
  assert.equal((await assertForeseen(scene)).sent.length, 2);

  await box.cam('pause', chat.id);
  const { estimate } = await box.detail(chat.id);
  await chat.turn('Go on.');
  assert(Math.abs(estimate.bytes - provider.last.bytes) < provider.last.bytes / 10);
  await assertMarks(scene, chat, ids(1));
});

test('Codex: on its WebSocket the estimate is that of the frame', async (t) => {
  const scene = await converse(t, 'Codex');
  await scene.chat.turn('A picture.', scene.box.file('1.png', heavy(1)));
  await scene.box.cam('pin', scene.chat.id, 'IMG-001');
  await assertForeseen(scene);
  assert.equal(scene.provider.last.transport, 'ws');
});

test('a child that Auto-select does not cover shows its pictures as sent, and no saving', async (t) => {
  const scene = await converse(t, 'synthetic Codex');
  const { box, provider, chat } = scene;
  await chat.turn('A picture.', box.file('1.png', heavy(1)));
  await chat.turn('More.');
  await box.api({ op: 'auto_children', conversation: chat.id, on: false });
  const child = await chat.sideChat();
  await child.turn('By the way.');
  await assertMarks(scene, child, ids(1));

  const { estimate, stats } = await box.detail(child.id);
  assert.deepEqual(
    [stats.bytes_in - stats.bytes_out, stats.estimated_tokens_saved > 0],
    [0, false],
  );
  await child.turn('Go on.');
  assert(estimate.bytes >= estimate.full_bytes);
  assert(Math.abs(estimate.bytes - provider.last.bytes) < provider.last.bytes / 10);
});

test('the notice counts every block of thinking that the provider has dropped', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'synthetic Claude', {
    config: 'auto = false',
  });
  await chat.turn('Two pictures.', upload(1), upload(2));
  for (const turn of range(2, 8)) await chat.turn(`Turn ${turn}.`);
  for (const id of ids(2, 1)) {
    await box.cam('uncheck', chat.id, id);
    await chat.turn(`Without ${id}.`);
  }
  const { notices } = await box.detail(chat.id);
  assert.equal(provider.last.thinking.dropped.length, 9);
  assert.equal(notices.find(({ kind }) => kind === 'thinking_dropped').detail, '9');
});

test('a picture that is attached again belongs to that turn too, unless the turn is rewound', async (t) => {
  const scene = await converse(t, 'synthetic Codex', { config: 'auto = false' });
  const { box, chat, upload } = scene;
  const laterTurns = async () => (await box.detail(chat.id)).attachments[0].later_turns;
  await chat.turn('A picture.', upload(1));
  await chat.turn('Another.', upload(2));
  await chat.turn('The first again.', upload(1));
  assert.deepEqual(await laterTurns(), [3]);
  await box.cam('uncheck', chat.id, '--turn', '3');
  assert.deepEqual((await assertForeseen(scene)).sent, ids(2));

  chat.rewind();
  chat.rewind();
  await chat.turn('Only words.');
  assert.equal(await laterTurns(), undefined);
});
