// Forks that name no parent, with the agents that take too long to start again in CI.

import assert from 'node:assert/strict';
import { copyFileSync, globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import {
  CAM,
  chatProvider,
  gemini,
  geminiProvider,
  png,
  qwen,
  sandbox,
  setUpGemini,
  setUpQwen,
  until,
} from '../kit/index.mjs';

const DESCRIPTION = 'It shows a white lighthouse\n\non a rock, at "dusk". 好的。\n';

test('Qwen Code: a fork keeps its pin under cam run, installed, and after a compaction', async (t) => {
  const box = await sandbox(t);
  const provider = await chatProvider(box);
  setUpQwen(box, provider);
  let chat = qwen(box);
  await chat.turn('Look.', box.file('a.png', png(1)));
  await box.cam('pin', chat.id, 'IMG-001');
  async function goOnInFork(options) {
    const parent = chat.id;
    await chat.child.finish();
    chat = qwen(box, { ...options, args: ['--resume', parent, '--fork-session'] });
    provider.script(DESCRIPTION);
    await chat.turn('In the fork.');
    assert.equal((await box.json('list')).find(({ id }) => id === chat.id).parent, parent);
    assert.equal(provider.last.images.length, 1);
  }
  await goOnInFork();
  await box.cam('install', 'qwen');
  await goOnInFork({ installed: true });
  await chat.compact();
  await goOnInFork({ installed: true });
});

test('Gemini CLI: a copy of an earlier state of a session keeps its pin', async (t) => {
  const box = await sandbox(t);
  const provider = await geminiProvider(box);
  setUpGemini(box, provider);
  const chat = await gemini(box, provider);
  provider.script(DESCRIPTION);
  await chat.turn('Look.', box.file('a.png', png(1)));
  await box.cam('pin', 'last', 'IMG-001');
  const sessions = () => globSync(join(box.home, '.gemini/tmp/*/chats/*'));
  const hasReply = (file) => readFileSync(file, 'utf8').includes('lighthouse');
  const copy = join(box.home, 'copy.jsonl');
  copyFileSync(await until(() => sessions().find(hasReply)), copy);
  await chat.turn('The original goes on.');
  await box.run(CAM, ['run', 'gemini', '--session-file', copy, '-p', 'In the fork.']);
  const [fork, original] = await box.json('list');
  assert.equal(fork.parent, original.id);
  assert.equal(provider.last.images.length, 1);
});
