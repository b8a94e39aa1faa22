// The cost benchmark's figures are only as good as its model of the providers' prompt caches.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { PromptCache } from '../bench/cost/cache.mjs';
import { anthropicUnits, openaiUnits } from '../bench/cost/prompts.mjs';

/** Each is one letter long, which with its frame makes four tokens. */
const TOKENS = 4;

/** A function from a prompt and a time to how many of its letters were read, written and plain. Capitals carry a mark. */
function biller(unitsOf) {
  const cache = new PromptCache();
  return (prompt, now = 0) => {
    const letters = [...prompt].map((letter) => ({
      text: letter.toLowerCase(),
      marked: letter !== letter.toLowerCase(),
    }));
    return Object.values(cache.serve(unitsOf(letters), now, 0)).map((tokens) => tokens / TOKENS);
  };
}

function anthropic(letters) {
  const content = letters.map(({ text, marked }) => ({
    type: 'text',
    text,
    cache_control: marked ? { type: 'ephemeral' } : undefined,
  }));
  return anthropicUnits({
    body: { tools: [], messages: [{ role: 'user', content }] },
    thinking: { dropped: [] },
  });
}

function openai(letters) {
  const message = ({ text, marked }) => ({
    role: 'user',
    content: [{ text, prompt_cache_breakpoint: marked ? { mode: 'explicit' } : undefined }],
  });
  return openaiUnits({ items: letters.map(message) });
}

test('Anthropic finds only what was marked, within 20 positions of a mark', () => {
  const bill = biller(anthropic);
  assert.deepEqual(bill('abC'), [0, 3, 0]);
  assert.deepEqual(bill('abcDe'), [3, 1, 1]);
  assert.deepEqual(bill('abX'), [0, 3, 0]);
  assert.deepEqual(bill(`abc${'y'.repeat(18)}Y`), [3, 19, 0]);
  assert.deepEqual(bill(`abc${'z'.repeat(19)}Z`), [0, 23, 0]);
  assert.deepEqual(bill(`abC${'w'.repeat(19)}W`), [3, 20, 0]);
});

test('an entry expires unless it is used', () => {
  const bill = biller(anthropic);
  bill('aB');
  assert.deepEqual(bill('aB', 290), [2, 0, 0]);
  assert.deepEqual(bill('aB', 580), [2, 0, 0]);
  assert.deepEqual(bill('aB', 890), [0, 2, 0]);
});

test('OpenAI keeps the end of a request, and a shorter prefix only if it is marked', () => {
  const bill = biller(openai);
  assert.deepEqual(bill('abc'), [0, 3, 0]);
  assert.deepEqual(bill('abcd'), [3, 1, 0]);
  assert.deepEqual(bill('aBx'), [0, 3, 0]);
  assert.deepEqual(bill('aby'), [2, 1, 0]);
  assert.deepEqual(bill(`aby${'z'.repeat(21)}`), [0, 24, 0]);
});
