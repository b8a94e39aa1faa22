// Forks, rewinds, subagents and strangers, with the real agents.

import assert from 'node:assert/strict';
import test from 'node:test';
import {
  assertSends,
  converse,
  delegate,
  fetchImages,
  ids,
  pause,
  png,
  REAL,
  screenshot,
  until,
} from './kit/index.mjs';

for (const agent of REAL) {
  test(`${agent}: subagents see placeholders and pins, fetch by the family's IDs, and follow the switches`, async (t) => {
    const conversation = await converse(t, agent, {
      client: { screenshots: true, env: { CLAUDE_CODE_FORK_SUBAGENT: '1' } },
    });
    const { box, provider, chat, upload } = conversation;
    await chat.turn('Three pictures.', upload(1), upload(2), upload(3));
    await box.cam('pin', chat.id, 'IMG-002');

    const heir = await delegate(conversation, 'heir', { history: true }, fetchImages(1));
    assertSends(heir[0], [2], 'a subagent with the history');
    assert.deepEqual(heir[0].placeholders, ids(1, 3));
    assertSends(heir[1], [2, 1], 'its fetch');

    const blank = await delegate(conversation, 'blank', { history: false }, [
      fetchImages(3),
      screenshot(4),
    ]);
    // Claude Code lists the results of calls that run side by side as they finish.
    assertSends(
      blank[1],
      blank[1].attachments[0].bytes.equals(png(4)) ? [4, 3] : [3, 4],
      'a subagent without the history',
    );
    provider.script(fetchImages(4));
    await chat.turn('Show me what it took.');
    assertSends(provider.last, [2, 4], "the parent's fetch of a subagent's image");

    await box.cam('auto', chat.id, 'off');
    await box.cam('uncheck', chat.id, 'IMG-001');
    const obedient = await delegate(conversation, 'obedient', { history: true }, fetchImages(1));
    assert.match(obedient.at(-1).toolOutput, /unchecked IMG-001/);
    assert.ok(
      obedient.every((request) => !request.has(png(1))),
      "a child follows its parent's checks",
    );

    await box.cam('auto', chat.id, 'on');
    await box.cam('check', chat.id, 'IMG-001');
    await box.api({ op: 'auto_children', conversation: chat.id, on: false });
    const [untouched] = await delegate(conversation, 'untouched', { history: true });
    assert.deepEqual(
      [untouched.placeholders, untouched.briefingTexts, untouched.has(png(1))],
      [[], [], true],
    );

    const { children } = await box.detail(chat.id);
    assert.deepEqual(
      children.map((child) => child.conversation.relation),
      Array(4).fill('subagent'),
    );
    for (const { conversation: child } of children)
      assert.match(child.title, /^(\w+: )?[\w ]*\b(heir|blank|obedient|untouched)\b/);
    assert.deepEqual(chat.notices, []);
  });

  test(`${agent}: a fork copies the selection, and a rewind abandons images but not their IDs`, async (t) => {
    const { box, provider, chat, upload } = await converse(t, agent);
    await chat.turn('Two pictures.', upload(1), upload(2));
    await box.cam('pin', chat.id, 'IMG-001');
    const fork = await chat.fork();
    await fork.turn('A third, in the fork.', upload(3));
    assertSends(provider.last, [1, 3]);
    await box.cam('unpin', fork.id, 'IMG-001');

    await chat.turn('A fourth, in the parent.', upload(4));
    assertSends(provider.last, [1, 4], "the parent after the fork's unpin");
    assert.match(provider.last.text, /^\[IMG-004\b/m);
    await box.cam('pin', chat.id, 'IMG-004');
    await chat.rewind();
    await chat.turn('No, this one.', upload(5));
    assertSends(provider.last, [1, 5], 'after the rewind');
    assert.match(provider.last.text, /^\[IMG-005\b/m);

    await chat.turn('Good.');
    await chat.compact();
    await chat.turn('Go on.');
    assertSends(provider.last, [1], 'an abandoned pin is not restored');
    assert.doesNotMatch(provider.last.text, /IMG-004/);
    provider.script(fetchImages(2, 4));
    await fork.turn('Show two.');
    assertSends(provider.last, [2, 4], "the fork's fetch");
    const { attachments } = await box.detail(chat.id);
    assert.equal(attachments.find(({ id }) => id === 'IMG-004').status, 'abandoned');
  });

  test(`${agent}: steering and an interrupt before any reply continue a turn`, async (t) => {
    const { box, provider, chat, upload } = await converse(t, agent, {
      client: { screenshots: true },
    });
    const typed = Promise.withResolvers();
    provider.script(screenshot(2), [screenshot([]), pause(typed.promise)]);
    const steered = chat.turn('A long task.', upload(1));
    await until(() => provider.last?.paused);
    await chat.steer('Use this one too.', upload(3));
    typed.resolve();
    await steered;
    assertSends(provider.last, [1, 2, 3], 'after steering');

    provider.script(pause());
    const interrupted = chat.turn('Another task.', upload(4));
    await until(() => provider.last.has(png(4)) && provider.last.paused);
    await chat.interrupt();
    await interrupted;
    await chat.turn('Sorry, I meant in blue.');
    assertSends(provider.last, [4], 'after the interrupt');
    await chat.turn('Thank you.');
    assertSends(provider.last, []);
    assert.deepEqual(
      (await box.json('list', chat.id)).map(({ turn }) => turn),
      [1, 1, 1, 2],
    );
  });

  test(`${agent}: two conversations that start alike share no IDs and no fetches`, async (t) => {
    const { box, provider, chat, upload } = await converse(t, agent);
    const other = await chat.another();
    const both = (act) => Promise.all([act(chat, 0), act(other, 1)]);
    const latest = ({ id }) => provider.turns.findLast(({ conversation }) => conversation === id);
    const same = upload(1);
    await both((one) => one.turn('Look at this.', same));
    await both((one, index) => one.turn('And at this.', upload(10 + index)));
    for (const { id } of [chat, other])
      provider.when(({ conversation }) => conversation === id, fetchImages(2));
    await both((one) => one.turn('Show the second again.'));
    assertSends(latest(chat), [10]);
    assertSends(latest(other), [11]);
    const rows = await box.json('list');
    assert.deepEqual(
      rows.map(({ parent }) => parent),
      [null, null],
    );
    assert.match(rows[0].title, /project.*Look at this/);
  });

  test(`${agent}: a conversation that began without cam is slim from its next request`, async (t) => {
    const { provider, chat, upload } = await converse(t, agent, { client: { direct: true } });
    await chat.turn('One.', upload(1));
    await chat.turn('Two.', upload(2));
    assertSends(provider.last, [1, 2]);
    await chat.restart(() => chat.goThroughCam());
    provider.script(fetchImages(1));
    await chat.turn('Show the first.');
    assertSends(provider.turns.at(-2), []);
    assertSends(provider.last, [1]);
    assert.deepEqual(chat.notices, []);
  });
}

test("Codex: a side chat follows its parent's pins as they change", async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'Codex');
  await chat.turn('Two pictures.', upload(1), upload(2));
  const side = await chat.sideChat();
  await side.turn('A question on the side.');
  assertSends(provider.last, []);
  await box.cam('pin', chat.id, 'IMG-002');
  provider.script(fetchImages(1));
  await side.turn('And another.');
  assertSends(provider.last, [2, 1]);
  const { children } = await box.detail(chat.id);
  assert.deepEqual(
    children.map(({ conversation }) => [conversation.id, conversation.relation]),
    [[side.id, 'side_chat']],
  );
});

test('Claude Code: after /clear a fetch reaches the new conversation, though the MCP server is the same', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'Claude Code');
  await chat.turn('Two pictures.', upload(1), upload(2));
  await chat.turn('/clear');
  await chat.turn('A fresh start.', upload(3));
  provider.script(fetchImages(1), fetchImages(2));
  await chat.turn('Show them.');
  assertSends(provider.last, [3]);
  assert.match(provider.last.toolOutput, /IMG-002.*IMG-001/s, 'the error says what exists');
  assert.equal((await box.detail(chat.id)).conversation.title, 'project: A fresh start.');
});

test('Claude Code: a fork with no tool call or thinking keeps its pins', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'Claude Code', {
    provider: { thinking: 'off' },
  });
  await chat.turn('Look at these.', upload(1), upload(2));
  await box.cam('pin', chat.id, 'IMG-002');
  const fork = await chat.fork();
  await fork.turn('In the fork.');
  assertSends(provider.last, [2]);
  assert.equal((await box.json('list')).find(({ id }) => id === fork.id).parent, chat.id);
});
