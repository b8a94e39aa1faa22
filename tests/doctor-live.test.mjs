// `cam doctor --live` with the real agents, against stand-ins that pass and that fail.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import test from 'node:test';
import { PNG } from 'pngjs';
import {
  CAM,
  claudeEnv,
  fetchImages,
  messagesProvider,
  piProvider,
  Refusal,
  responsesProvider,
  sandbox,
  setUpCodex,
  setUpPi,
} from './kit/index.mjs';
import { assertLiveCheckPlays } from './kit/managed.mjs';

const FONT = readFileSync(new URL('../crates/cam-media/src/font.rs', import.meta.url), 'utf8');

/** Reads the card as a model would: four digits of 5x7 dots, each dot 20 pixels wide. */
function readNumber(bytes) {
  const { width, data } = PNG.sync.read(bytes);
  const dot = (column, row) =>
    data[((90 + row * 20) * width + 90 + column * 20) * 4] < 128 ? '#' : '.';
  const line = (digit, row) =>
    [0, 1, 2, 3, 4].map((column) => dot(digit * 6 + column, row)).join('');
  const glyph = (digit) => [0, 1, 2, 3, 4, 5, 6].map((row) => line(digit, row)).join(' ');
  return [0, 1, 2, 3].map((digit) => FONT[FONT.indexOf(`' => "${glyph(digit)}"`) - 1]).join('');
}

async function open(t, agent) {
  const box = await sandbox(t);
  const provider = await (agent === 'codex' ? responsesProvider : messagesProvider)(box);
  if (agent === 'codex') await setUpCodex(box, provider);
  else Object.assign(box.env, claudeEnv(provider));
  const doctor = (...args) => box.run(CAM, ['doctor', '--live', agent, ...args]);
  return { provider, doctor };
}

for (const agent of ['codex', 'claude']) {
  test(`${agent}: every check passes with a model that fetches the picture and reads it`, async (t) => {
    const { provider, doctor } = await open(t, agent);
    provider.script('ok', 'ok', fetchImages(1), ({ images }) => readNumber(images.at(-1).bytes));
    const { code, stdout, stderr } = await doctor('--yes');
    assert.equal(code, 0, stdout + stderr);
    assert.equal(stdout.match(/✓/g).length, 5);
  });

  test(`${agent}: a provider that refuses our edits and a model that guesses are reported`, async (t) => {
    const { provider, doctor } = await open(t, agent);
    provider.screen = ({ placeholders }) => {
      if (placeholders.length > 0) throw new Refusal('A secret in an error.', { limit: 'edits' });
    };
    provider.script('ok', 'ok', 'It is 12.');
    const { code, stdout } = await doctor('--yes', '--json');
    assert.equal(code, 1);
    const { version, cache_hit: cacheHit, ...report } = JSON.parse(stdout);
    assert.deepEqual([typeof version, typeof cacheHit], ['string', 'boolean']);
    assert.deepEqual(report, {
      agent,
      turns: 3,
      edits_accepted: false,
      fetched: false,
      answered: false,
      notices: ['recovered'],
    });
  });
}

test('pi: the three prompts reach one conversation, and a wrong number is reported', (t) =>
  assertLiveCheckPlays(t, 'pi', (box, provider) => setUpPi(box, { chat: piProvider(provider) })));

test('nothing is sent before the user agrees', async (t) => {
  const { provider, doctor } = await open(t, 'claude');
  const { code, stderr } = await doctor();
  assert.notEqual(code, 0);
  assert.match(stderr, /--yes/);
  assert.deepEqual(provider.requests, []);
});
