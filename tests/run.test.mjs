// `cam run`: it finds the upstream that the agent would have used, and is otherwise not there.

import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import test from 'node:test';
import {
  assertDirect,
  assertManaged,
  CAM,
  claude,
  claudeEnv,
  codex,
  codexExec,
  converse,
  fetchImages,
  filesIn,
  messagesProvider,
  png,
  responsesProvider,
  sandbox,
  screenshot,
  SCREENSHOT_SERVER,
  standIn,
  syntheticClaude,
  until,
} from './kit/index.mjs';

test("Codex: the user's profile and -c flags choose a custom provider, past an outbound proxy", async (t) => {
  const box = await sandbox(t, { env: { NO_PROXY: undefined } });
  const provider = await responsesProvider(box);
  box.env.CAM_CODEX_API_URL = box.env.HTTP_PROXY;
  const mine = `name = "Mine"\nbase_url = "${box.env.HTTP_PROXY}"\nrequires_openai_auth = true`;
  box.file(
    '../.codex/work.config.toml',
    `model_provider = "mine"\n[model_providers.mine]\n${mine}\n`,
  );
  const { text, notices } = await codexExec(box, provider, [
    '-p',
    'work',
    '-c',
    `model_providers.mine.base_url=${provider.url}`,
    '-m',
    'gpt-5.5',
    'Hello',
  ]);
  assert.deepEqual([text, notices], ['ok', []]);
  assert.equal(provider.last.body.model, 'gpt-5.5');
  assert.ok(provider.last.tools.some((tool) => tool.endsWith('cam_view_image')));
  assert.equal((await box.json('list'))[0].agent, 'codex');
});

test("Codex: the user's own base URL is the upstream, and its files stay as they are", async (t) => {
  const box = await sandbox(t);
  const provider = await responsesProvider(box);
  box.env.CAM_CODEX_API_URL = box.env.HTTP_PROXY;
  const config = `\ufeffopenai_base_url = '${provider.url}/'\r\n`;
  const path = box.file('../.codex/config.toml', config);
  await assertManaged(box, provider, await codex(box, provider));
  assert.equal(readFileSync(path, 'utf8'), config);
});

test("Claude Code: a subscription, the user's settings, --settings and --mcp-config all hold, past an outbound proxy", async (t) => {
  const box = await sandbox(t, { env: { NO_PROXY: undefined } });
  const provider = await messagesProvider(box, { signIn: 'subscription' });
  box.file(
    '../.claude/settings.json',
    JSON.stringify({ env: { ANTHROPIC_BASE_URL: provider.url } }),
  );
  const own = {
    env: { ANTHROPIC_CUSTOM_HEADERS: 'x-mine: kept' },
    permissions: { allow: ['mcp__screen'] },
  };
  const args = [
    '--add-dir',
    box.home,
    '--settings',
    JSON.stringify(own),
    '--mcp-config',
    JSON.stringify({ mcpServers: { screen: SCREENSHOT_SERVER } }),
    '--strict-mcp-config',
  ];
  const chat = claude(box, provider, { args, env: { ANTHROPIC_BASE_URL: box.env.HTTP_PROXY } });
  await assertManaged(box, provider, chat);
  provider.script(screenshot([2]));
  await chat.turn('Take a screenshot.');
  assert.deepEqual(chat.notices, []);
  assert.equal(provider.last.headers['x-mine'], 'kept');
});

test("Claude Code: the user's own rule to ask about our tool stands", async (t) => {
  const args = [
    '--settings',
    JSON.stringify({ permissions: { ask: ['mcp__cam__cam_view_image'] } }),
  ];
  const { provider, chat } = await converse(t, 'Claude Code', { client: { args } });
  provider.script(fetchImages(1));
  await chat.turn('Look.');
  assert.match(chat.notices.join(), /cam_view_image/);
});

test('Claude Code goes direct, and says why, when a stranger has the port', async (t) => {
  const box = await sandbox(t);
  const provider = await messagesProvider(box);
  const seen = [];
  const stranger = await box.listen(
    createServer((request, response) => response.end(String(seen.push(request.url)))),
  );
  const chat = claude(box, provider, { env: { CAM_PORT: new URL(stranger).port } });
  await assertDirect(box, provider, chat);
  assert.match(chat.child.stderr, /runs without cam: Port \d+ is taken/);
  assert.ok(seen.length > 0, 'the stranger was challenged');
  assert.ok(seen.every((url) => url.startsWith('/hello/')));
});

test('broken settings are named, and an unusable data folder leaves the agent direct', async (t) => {
  const box = await sandbox(t, { config: 'auto = maybe' });
  standIn(box, 'claude', 'echo "$ANTHROPIC_BASE_URL"');
  const managed = await box.run(CAM, ['run', 'claude']);
  assert.match(managed.stderr, /settings are ignored.*config\.toml/);
  assert.match(managed.stdout, /\/r\//);
  const direct = await box.run(CAM, ['run', 'claude'], {
    env: { CAM_DATA_DIR: join(box.file('a-file', ''), 'data') },
  });
  assert.match(direct.stderr, /runs without cam: Cannot write to the data folder/);
  assert.equal(direct.stdout.trim(), box.env.ANTHROPIC_BASE_URL);
});

test("Claude Code's upstream may come from the repository's local settings, also in a worktree", async (t) => {
  const box = await sandbox(t);
  standIn(box, 'claude', 'echo "$ANTHROPIC_BASE_URL"');
  box.file('.git/HEAD', '');
  box.file(
    '.claude/settings.local.json',
    '\ufeff{"env":{"ANTHROPIC_BASE_URL":"http://127.0.0.1:9/team"}}\r\n',
  );
  for (const file of [
    box.file('src/main.c', ''),
    box.file('../tree/.git', `gitdir: ${box.project}/.git/worktrees/tree\n`),
  ]) {
    assert.match(
      (await box.run(CAM, ['run', 'claude'], { cwd: join(file, '..') })).stdout,
      /\/http\/127\.0\.0\.1:9\/team\n/,
    );
  }
});

test('Bedrock, Vertex and Foundry are left alone with one line', async (t) => {
  const box = await sandbox(t);
  standIn(box, 'claude', 'echo "$ANTHROPIC_BASE_URL" "$@"');
  box.file('../.claude/settings.json', '{"env":{"CLAUDE_CODE_USE_BEDROCK":"0"}}');
  const run = (env, ...args) => box.run(CAM, ['run', 'claude', ...args], { env });
  for (const [name, env, args] of [
    ['Vertex', { CLAUDE_CODE_USE_VERTEX: '1' }, ['hi']],
    ['Foundry', { CLAUDE_CODE_USE_FOUNDRY: 'true' }, ['hi']],
    ['Bedrock', {}, ['--settings', '{"env":{"CLAUDE_CODE_USE_BEDROCK":1}}']],
  ]) {
    const { stdout, stderr } = await run(env, ...args);
    assert.equal(stdout, `${box.env.ANTHROPIC_BASE_URL} ${args.join(' ')}\n`);
    assert.match(stderr, new RegExp(`^cam: .*${name}.*\n$`));
  }
  assert.match(
    (await run({ CLAUDE_CODE_USE_BEDROCK: '1' })).stdout,
    /\/r\//,
    'the settings win over the environment',
  );
});

test('arguments, stdio and the exit code pass through, and no secret is an argument', async (t) => {
  const box = await sandbox(t);
  standIn(box, 'claude', `printf '%s\\n' "$@"; cat; echo "$ANTHROPIC_BASE_URL" >&2; exit 42`);
  const args = ['--help', '', 'two words', '--', '--settings', '你好'];
  const { code, stdout, stderr } = await box.run(CAM, ['run', 'claude', ...args], {
    input: 'typed',
  });
  assert.equal(code, 42);
  const [mcp, plugin, settings, ...rest] = stdout.split('\n');
  assert.match(
    `${mcp} ${plugin} ${settings}`,
    /^--mcp-config=\S+\.json --plugin-dir=\S+ --settings=\S+\.json$/,
  );
  assert.deepEqual(rest, [...args, 'typed']);
  assert.deepEqual(readdirSync(box.env.TMPDIR), [], 'the scratch files are gone');

  const nested = await box.run(CAM, ['run', 'claude'], {
    env: { ANTHROPIC_BASE_URL: stderr.trim() },
  });
  assert.equal(nested.stderr, stderr, 'a nested agent gets the same route, not a route to a route');
});

test('signals reach the agent, and one that kills it ends cam run too', async (t) => {
  const box = await sandbox(t);
  standIn(box, 'codex', `trap 'echo interrupted' INT; echo ready; while :; do sleep 0.02; done`);
  const child = box.spawn(CAM, ['run', 'codex']);
  await until(() => child.stdout.includes('ready'));
  child.process.kill('SIGINT');
  await until(() => child.stdout.includes('interrupted'));
  child.process.kill('SIGTERM');
  assert.equal((await child.finish()).signal, 'SIGTERM');
});

test('an unknown or missing agent gets an error that says what exists', async (t) => {
  const box = await sandbox(t);
  const unknown = await box.run(CAM, ['run', 'kodex']);
  assert.equal(unknown.code, 1);
  assert.match(unknown.stderr, /"kodex".*codex, claude/);
  assert.match(
    (await box.run(CAM, ['run', 'codex'], { env: { PATH: box.project } })).stderr,
    /no `codex` on the PATH/,
  );
});

test('a signal that cam run was told to ignore is ignored by the agent too', async (t) => {
  const box = await sandbox(t);
  standIn(box, 'codex', 'kill -HUP $$; echo survived');
  assert.equal((await box.run('nohup', [CAM, 'run', 'codex'])).stdout, 'survived\n');
});

test("an agent's name in place of a command leads to cam run", async (t) => {
  const box = await sandbox(t);
  const { code, stderr } = await box.run(CAM, ['claude']);
  assert.equal(code, 2);
  assert.match(stderr, /cam run claude\n/);
});

test('in a terminal, the run ends with the command that resumes it through cam', async (t) => {
  const box = await sandbox(t);
  const provider = await messagesProvider(box);
  const inTerminal = (...args) => {
    const command = [CAM, 'run', 'claude', ...args].join(' ');
    // The two systems' `script` take their command differently.
    const flags =
      process.platform === 'linux'
        ? ['-qec', command, '/dev/null']
        : ['-q', '/dev/null', 'sh', '-c', command];
    return box.run('script', flags, { env: claudeEnv(provider) });
  };
  const { stdout } = await inTerminal('-p', 'Hello');
  const [{ id }] = await box.json('list');
  assert.match(stdout, new RegExp(`"project: Hello" through cam: cam run claude --resume ${id}`));
  assert.doesNotMatch((await inTerminal('--version')).stdout, /through cam/);
});

test('/cam lists, pins and forgets without the model, and cam statusline tells of the session', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'Claude Code');
  const statusline = async (input) => box.run(CAM, ['statusline'], { input });
  assert.equal((await statusline('{"session_id":"new"}')).stdout, 'cam: no request yet\n');
  assert.match((await statusline('oops')).stderr, /no session_id/);
  await chat.turn('Look.', upload(1), upload(2), upload(3));
  const other = await syntheticClaude(box, provider);
  await other.turn('Another window.', upload(4));

  const before = provider.requests.length;
  for (const command of ['/cam list', '/cam pin 1', '/cam forget 3']) await chat.turn(command);
  assert.equal(provider.requests.length, before);
  assert.match(chat.child.stdout, /IMG-002.*Pinned.*Deleted/s);
  await chat.turn('Go on.');
  assert.deepEqual(
    [1, 2, 3].map((seed) => provider.last.has(png(seed))),
    [true, false, false],
  );
  assert.doesNotMatch(provider.last.text, /Deleted/);
  assert.equal((await box.json('list', other.id))[0].pinned, false);
  assert.match(
    (await statusline(JSON.stringify({ session_id: chat.id }))).stdout,
    /^cam: 1 of 2 sent · 1 pinned( · .* saved)?\n$/,
  );

  await chat.turn('/cam pause');
  assert.match((await statusline(JSON.stringify({ session_id: chat.id }))).stdout, /^cam: paused/);
  assert.equal((await box.detail(other.id)).conversation.paused, false);

  await chat.child.finish();
  const written = Object.keys(filesIn(join(box.home, '.claude')));
  assert.deepEqual(
    written.filter((path) => /(^|\/)cam[\W_]/.test(path)),
    [],
  );
});
