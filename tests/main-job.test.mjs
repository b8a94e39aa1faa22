// The main job, with the real agents: pictures arrive on their own turn, leave after it, and can be fetched back.

import assert from 'node:assert/strict';
import test from 'node:test';
import {
  assertSends,
  call,
  codexExec,
  converse,
  exec,
  fetchImages,
  ids,
  photo,
  png,
  responsesProvider,
  sandbox,
  screenshot,
} from './kit/index.mjs';

const TURNS = [[1], [2, 3], [4], [5, 6], [7, 8], [9]];
const PHOTOS = new Map(TURNS.flat().map((seed) => [seed, photo(seed)]));
const ALLOWANCE_BYTES = 12_000;

/** Plays the six turns and returns the images that were new in each. */
async function sixTurns({ box, provider, chat }, { pictures }) {
  const arrived = [];
  for (const seeds of TURNS) {
    const files = pictures
      ? seeds.map((seed) => box.file(`frame-${seed}.png`, PHOTOS.get(seed)))
      : [];
    await chat.turn(`Here are frames ${seeds.join(' and ')}.`, ...files);
    arrived.push(provider.last.images.slice(-seeds.length).map(({ bytes }) => bytes));
  }
  return arrived;
}

/** Codex sends a picture as it is. Claude Code shrinks it first, so a run without cam tells what must arrive. */
async function whatTheAgentSends(t, agent) {
  if (agent === 'Codex') return TURNS.map((seeds) => seeds.map((seed) => PHOTOS.get(seed)));
  return sixTurns(await converse(t, agent, { client: { direct: true } }), { pictures: true });
}

for (const [agent, signIn] of [
  ['Codex', 'apikey'],
  ['Codex', 'chatgpt'],
  ['Claude Code', 'apikey'],
]) {
  test(`${agent} (${signIn}): nine 3.5 MB pictures resume at the size of a text-only conversation`, async (t) => {
    const expected = await whatTheAgentSends(t, agent);
    const { box, provider, chat } = await converse(t, agent, { provider: { signIn } });
    await sixTurns({ box, provider, chat }, { pictures: true });
    assert.equal(provider.turns.length, TURNS.length);
    for (const [turn, request] of provider.turns.entries())
      assertSends(request, expected[turn], `turn ${turn + 1}`);
    assert.match(provider.last.text, /^\[IMG-009\b/m, 'a sent image is labelled with its ID');

    await chat.restart(() => box.cam('stop'));
    await chat.turn('Carry on.');
    const resumed = provider.last;
    assertSends(resumed, []);
    assert.deepEqual(resumed.placeholders, ids(...TURNS.flat()));
    assert.ok(resumed.briefings.length > 0);
    assert.ok(
      resumed.briefings.every(({ role }) => role === 'developer' || role === 'system'),
      'the briefing is privileged',
    );

    provider.script(fetchImages(2, 9));
    await chat.turn('Look at two of them again.');
    assertSends(provider.last, [expected[1][0], expected[5][0]], 'the fetch');
    await chat.turn('Thank you.');
    // Claude Code has shrunk them, so that they are light enough to stay.
    const stillInUse = agent === 'Codex' ? [] : [expected[1][0], expected[5][0]];
    assertSends(provider.last, stillInUse, 'a turn after the fetch');
    assert.deepEqual(chat.notices, []);
    assert.deepEqual(
      (await box.json('list', chat.id)).map(({ id, turn }) => [id, turn]),
      TURNS.flatMap((seeds, turn) => ids(...seeds).map((id) => [id, turn + 1])),
    );

    const textOnly = await converse(t, agent, { provider: { signIn } });
    await sixTurns(textOnly, { pictures: false });
    await textOnly.chat.restart();
    await textOnly.chat.turn('Carry on.');
    const extra = resumed.bytes - textOnly.provider.last.bytes;
    t.diagnostic(`resumed at ${resumed.bytes} bytes, ${extra} more than text only`);
    assert.ok(extra <= ALLOWANCE_BYTES, `${extra} bytes more than text only`);
  });
}

test('Codex: every shape of image leaves and comes back, and a file id is left alone', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'Codex', {
    provider: { signIn: 'chatgpt' },
    client: { screenshots: true },
  });
  provider.generated.push(png(4));
  provider.script(
    chat.view(upload(2)),
    screenshot(3),
    exec('generatedImage(await tools.image_gen__imagegen({ prompt: "a square" }))'),
  );
  const inline = { type: 'image', url: `data:image/png;base64,${png(5).toString('base64')}` };
  await chat.turn('Gather pictures.', upload(1));
  assertSends(provider.last, [1, 2, 3, 4]);
  await chat.turn('Two more.', inline, { type: 'image', fileId: 'file-made-up' });
  assertSends(provider.last, [5]);
  provider.script(fetchImages(1, 2, 3, 4, 5));
  await chat.turn('Show them all.');
  assertSends(provider.last, [1, 2, 3, 4, 5]);
  assert.ok(JSON.stringify(provider.last.items).includes('"file_id":"file-made-up"'));

  const { attachments, references } = await box.detail(chat.id);
  assert.deepEqual(
    attachments.map(({ source }) => source),
    ['upload', 'viewed', 'tool', 'generated', 'upload'],
  );
  assert.deepEqual(
    attachments.slice(0, 2).map(({ name }) => name),
    ['picture-1.png', 'picture-2.png'],
  );
  assert.deepEqual(references, [{ turn: 2, name: 'file-made-up' }]);
  assert.deepEqual(chat.notices, []);
});

test('Codex: the comments of the desktop app are known as a PDF page and a web screenshot', async (t) => {
  const { box, chat, upload } = await converse(t, 'Codex');
  const caption = (text) => ({ type: 'text', text });
  await chat.turn(
    'PDF path: /home/user/plan.pdf\n## My request:\nMend this.',
    caption('The next image shows PDF page 3 at the time of Comment 1.'),
    upload(1),
  );
  await chat.turn(
    'And this.',
    caption('The next image shows the browser page at the time of Comment 1.'),
    upload(2),
  );
  const [page, shot] = (await box.detail(chat.id)).attachments;
  assert.deepEqual(
    [page.source, page.page, page.name, shot.source],
    ['pdf_page', 3, 'plan.pdf', 'web_screenshot'],
  );
});

test('codex exec: a classic model over HTTP with zstd, resumed by a second command', async (t) => {
  const box = await sandbox(t);
  const provider = await responsesProvider(box, { signIn: 'chatgpt', websocket: false });
  const options = { args: ['-c', 'model="gpt-5.5"'] };
  provider.script(call('view_image', { path: box.file('b.png', png(2)) }));
  const first = await codexExec(
    box,
    provider,
    ['-i', box.file('a.png', png(1)), '--', 'Look.'],
    options,
  );
  assertSends(provider.last, [1, 2]);
  assert.deepEqual([provider.last.transport, provider.last.body.model], ['http', 'gpt-5.5']);

  provider.script(fetchImages(2), 'It is striped.');
  const second = await codexExec(
    box,
    provider,
    ['resume', '--', first.id, 'What was the second one?'],
    options,
  );
  assertSends(provider.last, [2]);
  assert.deepEqual(provider.last.placeholders, ids(1, 2));
  assert.deepEqual([second.code, second.text, second.notices], [0, 'It is striped.', []]);
  assert.doesNotMatch(
    provider.last.text,
    /\[\/\/\]: #/,
    'notes are not asked of a client that would print them',
  );
});

test('Claude Code (subscription): pasted, read, mentioned and MCP images, pins and manual mode', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'Claude Code', {
    provider: { signIn: 'subscription' },
    client: { screenshots: true },
  });
  provider.script(chat.view(upload(2)), screenshot(3));
  await chat.turn('Gather pictures.', upload(1));
  assertSends(provider.last, [1, 2, 3]);
  await box.cam('pin', chat.id, 'IMG-002');
  await chat.turn(`And @${upload(4)}`);
  assertSends(provider.last, [2, 4]);

  await box.cam('auto', chat.id, 'off');
  await box.cam('uncheck', chat.id, 'IMG-003');
  provider.script(fetchImages(3), 'I need IMG-003 for that.');
  await chat.turn('Compare them.');
  assertSends(provider.last, [1, 2, 4], 'manual mode, after a fetch of an unchecked image');
  const { attachments, needed } = await box.detail(chat.id);
  assert.deepEqual(needed, ids(3));
  assert.deepEqual(
    attachments.slice(0, 3).map(({ source }) => source),
    ['upload', 'viewed', 'tool'],
  );

  await box.cam('auto', chat.id, 'on');
  await chat.turn('Back to automatic.');
  assertSends(provider.last, [2], 'the pin outlived the switch');
  assert.deepEqual(chat.notices, []);
});
