// Compaction with the real agents: what the summary request carries, and what comes back after it.

import assert from 'node:assert/strict';
import test from 'node:test';
import {
  assertSends,
  call,
  codex,
  converse,
  fetchImages,
  ids,
  note,
  png,
  REAL,
  refuse,
  responsesProvider,
  sandbox,
  screenshot,
  usage,
} from './kit/index.mjs';

const OVER_THE_WINDOW = usage(990_000);
const summaryRequest = (provider) =>
  provider.requests.findLast(({ kind, refusal }) => kind === 'compaction' && !refusal);

for (const agent of REAL) {
  test(`${agent}: pins, notes and an index outlive manual, repeated and mid-turn compaction`, async (t) => {
    const { box, provider, chat, upload } = await converse(t, agent, {
      client: { screenshots: true },
    });
    provider.script(
      screenshot([2, 3]),
      `${note(2, 'character: Mira | red coat')}\n${note(3, 'place: harbour | 雨夜 lanterns')}\n\nTwo drafts.`,
    );
    await chat.turn('Draft a storyboard from this sketch.', upload(1, 'sketch.png'));
    provider.script(`${note(3, 'feedback: too dark')}\n\nNoted.`);
    await chat.turn('The harbour is too dark.');
    assert.match(
      provider.last.placeholder('IMG-002'),
      /Mira.*red coat/,
      'a note shows in the placeholder',
    );
    await box.cam('pin', chat.id, 'IMG-002');

    await chat.compact();
    assert.ok(
      !summaryRequest(provider).has(png(1)) && !summaryRequest(provider).has(png(3)),
      'the summary request is slim',
    );
    provider.script(`${note(3, 'corrected place: harbour | green buoys')}\n\nCorrected.`);
    await chat.turn('Where were we?');
    const first = provider.last;
    assertSends(first, [2], 'the pin after the compaction');
    assert.match(first.text, /^\[IMG-002\b/m);
    assert.match(first.index, /IMG-003.*lanterns.*too dark/);
    assert.match(first.text, /IMG-001/, 'the upload is named too');

    provider.script(call('cam_find_images', { query: 'buoy' }), fetchImages(3));
    await chat.turn('Find the one with the buoys.');
    assert.match(provider.turns.at(-2).toolOutput, /IMG-003/);
    assertSends(provider.last, [2, 3], 'the fetch of a compacted image');
    assert.equal(provider.last.index, first.index, 'a later note leaves the index as it was');

    provider.script([screenshot(5), OVER_THE_WINDOW]);
    await chat.turn('Match this one.', upload(4));
    assert.equal(
      provider.requests.filter(({ kind, refusal }) => kind === 'compaction' && !refusal).length,
      2,
    );
    assert.deepEqual(
      [2, 4, 5].map((seed) => provider.last.has(png(seed))),
      [true, true, true],
      "the pin and this turn's images",
    );
    assert.equal(provider.last.images.length, 3, 'only what was missing is restored');
    assert.match(provider.last.index, /IMG-003.*green buoys/, 'a new index has the corrected note');

    await chat.restart(() => box.cam('stop'));
    await chat.turn('And now?');
    assertSends(provider.last, [2], 'a turn after the second compaction');
    assert.deepEqual(
      (await box.json('list', chat.id)).map(({ id }) => id),
      ids(1, 2, 3, 4, 5),
    );
    assert.deepEqual(
      (await box.json('search', 'sketches', '--in', chat.id)).at(0).id,
      'IMG-001',
      'found with no note',
    );
    assert.deepEqual(
      chat.notices.filter((notice) => !/compaction/i.test(notice)),
      [],
    );
  });

  test(`${agent}: an upload whose turn opens with an automatic compaction is this turn's`, async (t) => {
    const { box, provider, chat, upload } = await converse(t, agent, {
      client: { screenshots: true },
    });
    await chat.turn('One.', upload(1));
    provider.script(screenshot(2), ['Done.', OVER_THE_WINDOW]);
    await chat.turn('Two.');
    await chat.turn('Three.', upload(3));
    assert.ok(summaryRequest(provider));
    assertSends(provider.last, [3]);
    assert.match(provider.last.text, /IMG-001.*IMG-002/s);

    // Claude Code compacts on this refusal. Codex fails the turn, and the user sends it again.
    provider.script(
      refuse(
        400,
        provider.errorBody({
          status: 400,
          message: 'prompt is too long: 1200000 tokens > 1000000 maximum',
        }),
      ),
    );
    await chat.turn('Four.', upload(4)).catch(() => chat.turn('Try again.'));
    assertSends(provider.last, [4]);
    assert.ok(
      !summaryRequest(provider).has(png(3)),
      'a summary of the earlier turns brings none of their images back',
    );
    assert.match(provider.last.text, /IMG-003/);
    assert.deepEqual(
      (await box.json('list', chat.id)).map(({ turn }) => turn),
      [1, 2, 3, 4],
    );
  });

  test(`${agent}: with Auto-select off, checked images follow the summary, in a fork too`, async (t) => {
    const { box, provider, chat } = await converse(t, agent, {
      config: 'auto = false',
      client: { screenshots: true },
    });
    provider.script(screenshot([1, 2]));
    await chat.turn('Take two screenshots.');
    await chat.turn('Good.');
    await box.cam('uncheck', chat.id, 'IMG-001');
    await chat.compact();

    const fork = await chat.fork();
    provider.script(screenshot(3));
    await fork.turn('Take another.');
    assertSends(provider.last, [2, 3], 'the fork');
    assert.match(provider.last.index, /IMG-001/);
    assert.match(provider.last.text, /^\[IMG-003\b/m, "the fork goes on with the family's counter");
    assert.equal((await box.json('list')).find(({ id }) => id === fork.id).parent, chat.id);

    await chat.turn('Go on.');
    assertSends(provider.last, [2], 'the parent');
  });
}

test('Codex with a custom provider: its text summary drops every image, and the pin comes back', async (t) => {
  const box = await sandbox(t);
  const provider = await responsesProvider(box);
  const config = `model_provider = "own"\n[model_providers.own]\nname = "Own"\nbase_url = "${provider.url}"\nrequires_openai_auth = true`;
  const chat = await codex(box, provider, { config });
  await chat.turn('Two pictures.', box.file('a.png', png(1)), box.file('b.png', png(2)));
  await box.cam('pin', chat.id, 'IMG-002');
  await chat.turn('Next.');
  assertSends(provider.last, [2]);

  await chat.compact();
  assert.ok(!summaryRequest(provider).has(png(1)));
  provider.script(fetchImages(1));
  await chat.turn('Show the first.');
  assertSends(provider.last, [2, 1]);
  assert.match(provider.last.index, /IMG-001/);
});

test('Claude Code: a pinned image outlives the pruning that the agent does by itself', async (t) => {
  const client = { screenshots: true, args: ['--model=claude-sonnet-4-5'] };
  const { box, provider, chat, upload } = await converse(t, 'Claude Code', { client });
  await chat.turn('Keep this in mind.', upload(1));
  await box.cam('pin', chat.id, 'IMG-001');
  const batch = (first) =>
    screenshot(
      Array.from({ length: 35 }, (_, index) => first + index),
      { width: 32, height: 32 },
    );
  provider.script(batch(100), batch(200), batch(300));
  await chat.turn('Take many screenshots.');
  await chat.turn('What did I show you?');
  assertSends(provider.last, [1]);
  assert.doesNotMatch(
    provider.last.text,
    /media removed/,
    "stored fates replace the agent's markers",
  );
  assert.equal((await box.json('list', chat.id)).length, 106);
  assert.deepEqual(chat.notices, []);
});
