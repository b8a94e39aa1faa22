// What the tests of running and installing share: proof that an agent goes through the engine, and a folder's state.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { chmodSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, join, relative } from 'node:path';
import { chatProvider } from './chat.mjs';
import { assertSends, fetchImages } from './conversation.mjs';
import { png } from './pictures.mjs';
import { CAM, sandbox } from './sandbox.mjs';
import { until } from './waiting.mjs';

/** Takes a new conversation through an upload, its placeholder and a fetch, none of which the user may notice. */
export async function assertManaged(box, provider, chat) {
  await chat.turn('Look at this.', box.file('first.png', png(1)));
  provider.script(fetchImages(1));
  await chat.turn('Look again.');
  assertSends(provider.turns.at(-2), [], 'the turn after the upload');
  assertSends(provider.last, [1], 'the fetch');
  assert.equal(provider.last.tools.filter((tool) => tool.endsWith('cam_view_image')).length, 1);
  assert.deepEqual(chat.notices, []);
}

/** Takes a new conversation through two turns that reach the provider as the agent wrote them. */
export async function assertDirect(box, provider, chat) {
  await chat.turn('Look at this.', box.file('first.png', png(1)));
  await chat.turn('And now?');
  assertSends(provider.last, [1]);
  assert.doesNotMatch(provider.last.text, /IMG-001/);
}

/** Plays `cam doctor --live` through an agent that `setUp` has signed in to a model which fetches, and then guesses. */
export async function assertLiveCheckPlays(
  t,
  agent,
  setUp,
  { serve = chatProvider, opening = [] } = {},
) {
  const box = await sandbox(t);
  const provider = await serve(box);
  setUp(box, provider);
  provider.script(...opening, 'ok', 'ok', fetchImages(1), 'It is 12.');
  const { stdout, stderr } = await box.run(CAM, ['doctor', '--live', agent, '--yes', '--json']);
  const expected = { turns: 3, edits_accepted: true, fetched: true, answered: false };
  assert.partialDeepStrictEqual(JSON.parse(stdout), expected, stdout + stderr);
}

/** The text of each file below `dir`, and `null` for each folder, by relative path. */
export function filesIn(dir) {
  const entries = existsSync(dir) ? readdirSync(dir, { recursive: true, withFileTypes: true }) : [];
  const read = (entry, path) => [
    relative(dir, path),
    entry.isDirectory() ? null : readFileSync(path, 'utf8'),
  ];
  return Object.fromEntries(
    entries.map((entry) => read(entry, join(entry.parentPath, entry.name))),
  );
}

/** Another program on the engine's port. `seen` lists what it is sent, but for cam's challenges. Rejects if the port is held. */
export async function stranger(t, box) {
  const seen = [];
  const server = createServer(({ url }, response) => {
    if (!url.startsWith('/hello/')) seen.push(url);
    response.end();
  });
  t.after(() => server.close());
  await once(server.listen(box.port, '127.0.0.1'), 'listening');
  return { seen, server };
}

/** Kills the engine and the standby, so that neither can suspend a route. */
export async function cutPower(box) {
  const { engine, standby } = await box.json('status');
  const pids = engine.running ? [engine.pid] : [];
  if (standby) pids.push(standbyPid(box));
  // Each would otherwise start the other again.
  for (const signal of ['SIGSTOP', 'SIGKILL']) for (const pid of pids) process.kill(pid, signal);
  await until(async () => {
    const { engine, standby } = await box.json('status');
    return !engine.running && !standby;
  }, 'both to be gone');
}

export function standbyPid(box) {
  const home = box.env.CODEX_HOME ?? join(box.home, '.codex');
  return Number(readFileSync(join(home, 'cam-standby/pid'), 'utf8'));
}

export async function engineStatus(box) {
  return (await box.json('status')).engine;
}

/** Puts a shell script on the PATH under an agent's name. */
export function standIn(box, name, script) {
  chmodSync(box.file(join(box.home, 'bin', name), `#!/bin/sh\n${script}\n`), 0o755);
  box.env.PATH = join(box.home, 'bin') + delimiter + box.env.PATH;
}
