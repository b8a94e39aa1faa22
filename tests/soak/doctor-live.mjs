// `cam doctor --live` with the agents that take too long to start three times in CI.

import test from 'node:test';
import { assertLiveCheckPlays } from '../kit/managed.mjs';
import { opencodeProvider, setUpOpencode, setUpQwen } from '../kit/index.mjs';

test('opencode: the three prompts reach one conversation', (t) =>
  assertLiveCheckPlays(t, 'opencode', (box, provider) =>
    setUpOpencode(box, { chat: opencodeProvider(provider) }),
  ));

test('qwen: the three prompts reach one conversation', (t) =>
  assertLiveCheckPlays(t, 'qwen', setUpQwen));
