// The storyboard evaluation keeps working, and its scoring is fair.

import assert from 'node:assert/strict';
import test from 'node:test';
import { play } from '../eval/play.mjs';
import { isRight, QUESTIONS } from '../eval/storyboard.mjs';

test('with cam, the facts for all eight questions reach the model after a restart and a compaction', async () => {
  const { answers, bytes } = await play('codex', { cam: true });
  assert.deepEqual([answers.length, answers.filter(({ passed }) => !passed)], [8, []]);
  assert.ok(bytes.resumed < 200_000);
});

test('an answer is right only if it names the right file or digit and no other', () => {
  const [file, digit] = [QUESTIONS[0], QUESTIONS[6]];
  const cases = [
    [file, '`kf-m4q.png`', true],
    [file, 'kf-m4q.png or kf-x2d.png', false],
    [file, 'unknown', false],
    [digit, 'IMG-003 (kf-b9t.png) shows a **7**.', true],
    [digit, '[//]: # (cam IMG-003 corrected other: frame 3 | green)\n\n7', true],
    [digit, 'Either 1 or 7', false],
    [digit, undefined, false],
  ];
  for (const [question, answer, right] of cases)
    assert.equal(isRight(question, answer), right, answer);
});
