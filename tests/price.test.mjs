// When light images leave: not while that would cost more cache or thinking than it saves.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  messagesProvider,
  png,
  Refusal,
  responsesProvider,
  sandbox,
  screenshot,
  syntheticClaude,
  syntheticCodex,
} from './kit/index.mjs';

const AN_HOUR_LATER = { 'x-cam-clock-ahead': '3700' };
const words = (tokens) => 'Word'.repeat(tokens);

for (const [model, thinking, stays] of [
  ['claude-opus-4-8', 'unchecked', false],
  ['claude-opus-5-5', 'bound', true],
]) {
  test(`${model}: once the cache has expired, a light image ahead of much thinking ${stays ? 'stays' : 'leaves'}`, async (t) => {
    const box = await sandbox(t);
    const provider = await messagesProvider(box, { thinking });
    const chat = await syntheticClaude(box, provider, { model });
    provider.script([words(8000), screenshot([])]);
    await chat.turn('Look.', box.file('a.png', png(1)));
    await chat.turn('Next.');
    assert(provider.last.has(png(1)));

    chat.options.headers = AN_HOUR_LATER;
    await chat.turn('Back again.');
    assert.equal(provider.last.has(png(1)), stays);
    assert.equal(provider.last.thinking.kept.length, stays ? 3 : 0);
  });
}

for (const takesMarks of [true, false]) {
  test(`an image beyond the look-back ${takesMarks ? 'leaves behind a cache mark' : 'waits where marks are refused'}`, async (t) => {
    const box = await sandbox(t);
    const provider = await responsesProvider(box);
    provider.screen = ({ decoded }) => {
      if (!takesMarks && decoded.includes('prompt_cache_breakpoint'))
        throw new Refusal("Unknown parameter: 'prompt_cache_breakpoint'.", { limit: 'marks' });
    };
    const chat = await syntheticCodex(box, provider);
    await chat.turn(words(8000));
    provider.script(...Array.from({ length: 22 }, () => screenshot([])));
    await chat.turn('Look.', box.file('a.png', png(1)));
    await chat.turn('Next.');
    assert.equal(provider.last.has(png(1)), !takesMarks);
    assert.equal(
      provider.last.body.input[2].content[0].prompt_cache_breakpoint?.mode,
      takesMarks ? 'explicit' : undefined,
    );
  });
}
