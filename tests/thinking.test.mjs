// Anthropic's signed thinking and cache marks: an edit of ours never reaches the agent as an error, and costs no more than it must.

import assert from 'node:assert/strict';
import test from 'node:test';
import { assertSends, CAM, converse, screenshot } from './kit/index.mjs';
import { onTerminal } from './kit/terminal.mjs';

const signatures = (request) =>
  request.body.messages.flatMap(({ content }) =>
    Array.isArray(content) ? content.flatMap((block) => block.signature ?? []) : [],
  );

/** The message and block that each cache mark sits on. */
const marks = ({ body }) =>
  body.messages.flatMap(({ content }, index) =>
    JSON.stringify(content).includes('"cache_control"') ? index : [],
  );

test('Claude Code on an account that checks: valid blocks stay, an undo revives others, and the user is told', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'Claude Code', {
    client: { screenshots: true },
  });
  await chat.turn('Only text.');
  provider.script(screenshot(2));
  await chat.turn('A picture.', upload(1));
  await chat.turn('Next.');
  const edited = provider.last;
  assertSends(edited, []);
  // Had the 400 reached it, Claude Code would have dropped every block for good.
  assert.equal(edited.thinking.kept.length, 1, 'the block from before the image');

  await chat.turn('And next.');
  assert.equal(provider.last.thinking.kept.length, 2, 'and the one made since the edit');
  await chat.restart(() => box.cam('stop'));
  await chat.turn('After a restart.');
  assert.equal(provider.last.thinking.kept.length, 3);

  await box.cam('pin', chat.id, 'IMG-001', 'IMG-002');
  await chat.turn('With both back.');
  assertSends(provider.last, [1, 2]);
  assert.equal(
    provider.last.thinking.kept.length,
    3,
    'the two blocks that followed the images are valid again',
  );
  assert.notDeepEqual(provider.last.thinking.kept, provider.turns.at(-2).thinking.kept);

  assert.ok(provider.refused.length <= 1, 'one refusal is enough to learn from');
  const { notices, stats } = await box.detail(chat.id);
  assert.ok(notices.some(({ kind }) => kind === 'thinking_dropped'));
  assert.ok(stats.thinking_dropped >= 2);
  assert.deepEqual(chat.notices, []);
});

test('an account that does not check loses no thinking', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'synthetic Claude', {
    provider: { thinking: 'unchecked' },
  });
  for (const seed of [1, 2, 3]) await chat.turn('A picture.', upload(seed));
  assertSends(provider.last, [3]);
  assert.equal(signatures(provider.last).length, 2);
  assert.deepEqual(
    [provider.last.thinking.dropped, provider.refused, (await box.detail(chat.id)).notices],
    [[], [], []],
  );
});

test('shedding inside a turn, unchecking and compaction never show the client a 400', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'synthetic Claude');
  provider.script(...Array.from({ length: 50 }, (_, step) => screenshot(100 + step)));
  await chat.turn('A long run.', upload(1));
  assert.ok(provider.last.placeholders.length > 0, 'some were shed');
  await box.cam('auto', chat.id, 'off');
  await chat.turn('Everything.');
  await box.cam('uncheck', chat.id, 'IMG-020');
  await chat.turn('All but one.');
  await chat.suggest();
  await chat.compact();
  assert.equal(await chat.turn('Go on.'), 'ok');
  assert.ok(
    provider.refused.length <= 1,
    provider.refused.map(({ refusal }) => refusal.message).join('\n'),
  );
});

test('cache marks keep their lifetime, and one stands before the image that is due to leave', async (t) => {
  const { provider, chat, upload } = await converse(t, 'synthetic Claude', {
    client: { ttl: '1h' },
    provider: { thinking: 'off' },
  });
  await chat.turn('Much text. '.repeat(2000));
  provider.script(screenshot([]), screenshot([]));
  await chat.turn('A picture.', upload(1));
  const before = provider.last;
  await chat.turn('Next.');
  for (const { cacheMarks } of provider.turns) assert.deepEqual([...new Set(cacheMarks)], ['1h']);
  const imageAt = before.body.messages.findIndex(({ content }) =>
    content.some?.(({ type }) => type === 'image'),
  );
  const written = provider.turns.slice(0, -1).flatMap(marks);
  assert.ok(
    marks(provider.last).some((index) => index <= imageAt && written.includes(index)),
    'the edit reads from a mark written earlier',
  );
  assert.equal(
    marks(provider.last).at(-1),
    provider.last.body.messages.length - 1,
    "the client's last mark stays",
  );
});

test('a choice that would void thinking is asked about before it is saved', async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Claude', {
    config: 'prefer = "size"',
    client: { system: 'Primary working directory: /home/user/story' },
  });
  await chat.turn('A picture.', upload(1));
  for (const words of ['Next.', 'And next.']) await chat.turn(words);
  const state = async () => {
    const { conversation, attachments } = await box.detail(chat.id);
    return { auto: conversation.auto, pinned: attachments[0].pinned };
  };

  for (const command of ['pin last 1', 'pin --project last --turn 1', 'auto last off']) {
    const declined = await onTerminal(box, command, { input: '\n' });
    assert.match(declined.screen, /will drop its thinking.*Nothing was changed/s, command);
    assert.deepEqual([declined.code, await state()], [1, { auto: true, pinned: false }]);
  }
  assert.equal((await onTerminal(box, 'pin last 1', { input: 'y\n' })).code, 0);
  assert.equal((await state()).pinned, true);
  assert.doesNotMatch((await onTerminal(box, 'unpin last 1')).screen, /thinking/);

  const scripted = await box.run(CAM, ['pin', chat.id, '1']);
  assert.match(scripted.stderr, /will drop the model's thinking/);
  assert.deepEqual([scripted.code, (await state()).pinned], [0, true]);
});
