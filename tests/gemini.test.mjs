// The real Gemini CLI through `cam run`. Its requests name no conversation.

import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import {
  CAM,
  call,
  gemini,
  geminiProvider,
  pause,
  playStory,
  png,
  sandbox,
  setUpGemini,
  snapshot,
  until,
} from './kit/index.mjs';

const fetchFirst = call('cam_view_image', { ids: ['IMG-001'] });

test('Gemini CLI', async (t) => {
  const box = await sandbox(t);
  const provider = await geminiProvider(box);
  setUpGemini(box, provider);
  const folder = join(box.home, '.gemini');
  const chat = await gemini(box, provider);
  const story = await playStory(t, { box, provider, chat, agent: 'gemini' });

  await t.test('thought signatures survive the edits around them', () => {
    const edited = provider.turns.filter(({ placeholders }) => placeholders.length > 0);
    assert.ok(edited.some(({ signatures }) => signatures.length === 2));
  });

  await t.test(
    'its history was saved in its own folder, so a new process resumes the conversation',
    async () => {
      chat.child.process.kill();
      await chat.child.finish();
      provider.script(fetchFirst, 'There.');
      const { code, stderr } = await box.run(CAM, [
        'run',
        'gemini',
        '--resume',
        chat.id,
        '-p',
        'Once more.',
      ]);
      assert.equal(code, 0, stderr);
      assert.ok(provider.turns.at(-2).has(story.read), 'the pin holds');
      assert.ok(provider.last.has(story.upload), provider.last.toolOutput);
      assert.deepEqual(
        (await box.json('list')).map(({ id }) => id),
        [story.id],
      );
      assert.ok(!existsSync(join(folder, 'extensions')) && !existsSync(join(folder, 'policies')));
    },
  );

  await t.test("a subagent is a child, and fetches its parent's image", async () => {
    const task = call('invoke_agent', { agent_name: 'generalist', prompt: 'Look at IMG-001.' });
    // Gemini CLI adds this argument to every tool.
    const fetch = call('cam_view_image', { ids: ['IMG-001'], wait_for_previous: true });
    provider.script(
      task,
      fetch,
      call('complete_task', { result: { response: 'White.' } }),
      'It says white.',
    );
    await box.run(CAM, ['run', 'gemini', '--resume', chat.id, '--yolo', '-p', 'Ask a subagent.']);
    const child = provider.turns.at(-2);
    assert.ok(child.has(story.upload), child.toolOutput);
    assert.deepEqual(
      (await box.json('list')).flatMap(({ parent }) => parent ?? []),
      [story.id],
    );
  });

  await t.test(
    'installing says why it cannot be done, and neither it nor uninstalling touches a file',
    async () => {
      const before = snapshot(folder);
      const { code, stderr } = await box.run(CAM, ['install', 'gemini']);
      assert.notEqual(code, 0);
      assert.match(stderr, /bypass cam.*cam run gemini/);
      await box.cam('uninstall', 'gemini');
      assert.deepEqual(snapshot(folder), before);
    },
  );
});

for (const file of ['../.gemini/.env', '.env']) {
  test(`the engine takes the proxy in Gemini CLI's ${file}, with its password`, async (t) => {
    const noProxy = { HTTP_PROXY: undefined, HTTPS_PROXY: undefined, ALL_PROXY: undefined };
    const box = await sandbox(t, { env: noProxy });
    setUpGemini(box, {});
    const asked = [];
    const proxy = await box.listen(
      createServer(({ headers }, response) => {
        asked.push([headers.host, headers['proxy-authorization']]);
        response.writeHead(400).end('{}');
      }),
    );
    box.file(
      file,
      `GOOGLE_GEMINI_BASE_URL=http://gateway.invalid\nHTTP_PROXY=${proxy.replace('//', '//me:p$w@')}\n`,
    );
    const child = box.spawnAgent('gemini', ['-p', 'Hello.']);
    child.process.stdin.end();
    await until(() => asked.length > 0 || child.exit);
    assert.deepEqual(asked[0], ['gateway.invalid', `Basic ${btoa('me:p$w')}`]);
  });
}

test('conversations that begin with the same words and run at once stay apart', async (t) => {
  const box = await sandbox(t);
  const provider = await geminiProvider(box);
  setUpGemini(box, provider, { model: 'gemini-2.5-pro' }); // Its tool images stand beside the result, not in it.
  const [first, second] = await Promise.all([gemini(box, provider), gemini(box, provider)]);
  const chats = [first, second, await first.another(), await first.another()];
  const greet = (pair) => Promise.all(pair.map((chat) => chat.turn('Hello.')));
  await greet(chats.slice(0, 2));
  // In one process only the replies can tell a twin from a retry.
  provider.script('Hello to you.', 'Good day.');
  await greet(chats.slice(2));
  await Promise.all(
    chats.map((chat, n) => chat.turn('Look at this.', box.file(`${n}.png`, png(n)))),
  );
  assert.equal((await box.json('list')).length, 4);

  /** Each asks for its own IMG-001, and the calls are let go together. */
  async function fetchAtOnce(numbers, round) {
    const gate = Promise.withResolvers();
    const isOwn =
      (n) =>
      ({ text }) =>
        text.includes(`${round} ${n}`);
    for (const n of numbers) provider.when(isOwn(n), [pause(gate.promise), fetchFirst], 'Seen.');
    const turns = Promise.all(numbers.map((n) => chats[n].turn(`${round} ${n}`)));
    await until(() =>
      numbers.every((n) =>
        provider.requests.some((request) => isOwn(n)(request) && request.paused),
      ),
    );
    gate.resolve();
    await turns;
    return numbers.map((n) => provider.turns.findLast(isOwn(n)));
  }

  await t.test('in two processes, each gets its own image', async () => {
    for (const [n, request] of (await fetchAtOnce([0, 1], 'Apart')).entries()) {
      assert.ok(request.has(png(n)), request.toolOutput);
      assert.equal(request.images.length, 1);
    }
  });

  await t.test("in one process, neither gets the other's", async () => {
    const [a, b] = await fetchAtOnce([0, 2], 'Together');
    assert.ok(!a.has(png(2)) && !b.has(png(0)));
    const [alone] = await fetchAtOnce([2], 'Alone');
    assert.ok(alone.has(png(2)), alone.toolOutput);
    assert.equal((await box.json('list')).length, 4);
  });
});

test("with a Google sign-in, beside the user's own extension and policy, from an oddly named folder", async (t) => {
  const box = await sandbox(t, { env: { NODE_OPTIONS: '--no-warnings' } });
  const provider = await geminiProvider(box, { signIn: 'google' });
  setUpGemini(box, provider);
  const folder = join(box.home, '.gemini');
  box.file(
    join(folder, 'extensions/mine/gemini-extension.json'),
    '{"name": "mine", "version": "1.0.0"}',
  );
  box.file(join(folder, 'extensions/mine/GEMINI.md'), 'My own context.');
  box.file(
    join(folder, 'policies/mine.toml'),
    '[[rule]]\ntoolName = "run_shell_command"\ndecision = "allow"\npriority = 1\n',
  );
  box.env.TMPDIR = dirname(box.file('临时 #1/empty', ''));
  const chat = await gemini(box, provider);
  await chat.turn('Look.', box.file('a.png', png(1)));
  provider.script(
    fetchFirst,
    call('run_shell_command', { command: 'printenv NODE_OPTIONS' }),
    'Done.',
  );
  await chat.turn('Again.');
  assert.deepEqual(provider.turns.at(-3).placeholders, ['IMG-001']);
  assert.ok(provider.last.has(png(1)));
  assert.match(provider.last.text, /My own context/);
  assert.doesNotMatch(
    provider.last.toolOutput,
    /cam-preload/,
    'commands do not inherit the script',
  );
  assert.match(provider.last.toolOutput, /Process Group/);
});
