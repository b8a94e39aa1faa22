// The conversations that the cost benchmark plays, as plain data. Sizes of text are in tokens.
//
// A turn is `{ pause, prompt, uploads, steps, reply }`. A step is one tool call, `{ result, images }`, or the model's
// wish to look at an earlier image again, `{ recall }`. Images are numbered from 1 in order of appearance.

import { dice } from '../content.mjs';

const MINUTES = 60;
/** Over a megabyte, like a generated picture. Claude Code shrinks it first, as `shrunkBytes` says. */
const KEYFRAME = { width: 1024, height: 1536, bytes: 1_100_000, shrunkBytes: 320_000 };
const MOCK_UP = { width: 1920, height: 1080, bytes: 300_000 };
const SCREENSHOT = { width: 1280, height: 720, bytes: 60_000 };

export const WORKLOADS = [
  { name: 'Keyframe chat', imageHeavy: true, seeds: [1, 2], turns: keyframeChat },
  { name: 'UI work', imageHeavy: true, seeds: [1, 2], turns: uiWork },
  { name: 'Screenshot loop', imageHeavy: true, seeds: [1], turns: screenshotLoop },
  { name: 'Text-heavy coding', imageHeavy: false, seeds: [1, 2], turns: coding },
];

export function script(workload, seed) {
  const { between, chance } = dice(seed);
  let count = 0;
  const image = (kind) => ({ ...kind, seed: ++count });
  return workload.turns({
    between,
    chance,
    image,
    maybe: (p, kind) => (chance(p) ? [image(kind)] : []),
    recall: (p) => (count > 1 && chance(p) ? [{ recall: between(1, count - 1) }] : []),
    // Mostly the user reads and types. Some breaks outlast a five-minute cache, and a few any cache.
    pause: () =>
      chance(0.04) ? 90 * MINUTES : chance(0.12) ? between(6, 25) * MINUTES : between(20, 200),
  });
}

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

function keyframeChat({ between, maybe, recall, pause }) {
  return times(24, () => {
    const recalls = recall(0.15);
    const uploads = maybe(0.35, KEYFRAME);
    const generated = maybe(0.75, KEYFRAME).map((image) => ({ result: 40, images: [image] }));
    return {
      pause: pause(),
      prompt: between(30, 150),
      uploads,
      steps: [...recalls, ...generated],
      reply: between(100, 300),
    };
  });
}

function uiWork({ between, chance, image, maybe, recall, pause }) {
  const step = () =>
    chance(0.4)
      ? { result: 30, images: [image(SCREENSHOT)] }
      : { result: between(100, 1200), images: [] };
  return times(16, () => {
    const recalls = recall(0.15);
    const uploads = maybe(0.5, MOCK_UP);
    return {
      pause: pause(),
      prompt: between(30, 200),
      uploads,
      steps: [...recalls, ...times(between(2, 7), step)],
      reply: between(100, 300),
    };
  });
}

function screenshotLoop({ between, image, recall }) {
  const steps = times(150, () => [
    ...recall(0.02),
    { result: between(20, 120), images: [image(SCREENSHOT)] },
  ]);
  return [{ pause: 0, prompt: 200, uploads: [], steps: steps.flat(), reply: 300 }];
}

function coding({ between, image, maybe, recall, pause }) {
  const step = () => ({ result: between(200, 2500), images: maybe(0.02, SCREENSHOT) });
  return times(12, (turn) => {
    const recalls = recall(0.1);
    const uploads = turn % 5 === 0 ? [image(SCREENSHOT)] : [];
    return {
      pause: pause(),
      prompt: between(30, 300),
      uploads,
      steps: [...recalls, ...times(between(4, 12), step)],
      reply: between(150, 500),
    };
  });
}
