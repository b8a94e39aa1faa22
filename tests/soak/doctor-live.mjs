// `cam doctor --live` with the agents that take too long to start three times in CI.

import test from 'node:test';
import { assertLiveCheckPlays } from '../kit/managed.mjs';
import {
  call,
  geminiProvider,
  opencodeProvider,
  setUpGemini,
  setUpOpencode,
  setUpQwen,
} from '../kit/index.mjs';

test('opencode: the three prompts reach one conversation', (t) =>
  assertLiveCheckPlays(t, 'opencode', (box, provider) =>
    setUpOpencode(box, { chat: opencodeProvider(provider) }),
  ));

test('gemini: the three prompts reach one conversation', (t) =>
  assertLiveCheckPlays(t, 'gemini', setUpGemini, {
    serve: geminiProvider,
    opening: [call('read_file', { file_path: 'card.png' })],
  }));

test('qwen: the three prompts reach one conversation', (t) =>
  assertLiveCheckPlays(t, 'qwen', setUpQwen));
