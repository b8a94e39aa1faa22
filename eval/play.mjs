// Plays the storyboard chat once, with one agent, with or without cam.

import { rmSync } from 'node:fs';
import { delimiter } from 'node:path';
import {
  claude,
  codex,
  messagesProvider,
  responsesProvider,
  sandbox,
} from '../tests/kit/index.mjs';
import { ScriptedModel } from './scripted-model.mjs';
import { draw, feedbackOn, FRAMES, isRight, QUESTIONS, TURNS } from './storyboard.mjs';

export const AGENTS = {
  codex: {
    start: codex,
    provider: responsesProvider,
    args: ['-c', 'approval_policy="never"'],
    pointAt: ({ baseUrl, model }) => ({
      args: [
        ...(baseUrl ? ['-c', `openai_base_url=${JSON.stringify(baseUrl)}`] : []),
        ...(model ? ['-c', `model=${JSON.stringify(model)}`] : []),
      ],
    }),
  },
  claude: {
    start: claude,
    provider: messagesProvider,
    args: [],
    pointAt: ({ baseUrl, model }) => ({
      args: model ? [`--model=${model}`] : [],
      env: baseUrl ? { ANTHROPIC_BASE_URL: baseUrl } : {},
    }),
  },
};

/**
 * Returns `{ agent, cam, answers }`, and without `live` also `bytes`: the size of three requests.
 * A live run may be given a `baseUrl` and a `model` in place of the agent's own.
 * An answer's `passed` means "right" with `live`, and else "the facts reached the model".
 */
export async function play(agent, { cam, live, ...endpoint }) {
  const cleanUps = [];
  try {
    // Notes are on, as in the desktop apps; the headless clients used here would go without.
    const box = await sandbox(
      { after: (cleanUp) => cleanUps.push(cleanUp) },
      { config: cam && 'notes = true' },
    );
    return {
      agent,
      cam,
      ...(await (live ? playLive : playScripted)(box, AGENTS[agent], cam, endpoint)),
    };
  } finally {
    for (const cleanUp of cleanUps) await cleanUp();
  }
}

async function playScripted(box, { start, provider: startProvider, args }, cam) {
  // With no limit on size, so that the run without cam finishes and can be measured.
  const provider = await startProvider(box, {
    limits: { messageBytes: Infinity },
    thinking: 'unchecked',
  });
  const chat = await start(box, provider, { direct: !cam, args });
  const model = new ScriptedModel(provider, chat);
  const answers = await storyboard(box, chat, model, (question) => model.couldKnow(question));
  const first = (words) => provider.turns.find(({ text }) => text.includes(words)).bytes;
  const total = provider.requests.reduce((sum, { bytes }) => sum + bytes, 0);
  return {
    answers,
    bytes: { resumed: first(RESUMING), compacted: first(QUESTIONS[0].text), total },
  };
}

/** The agent gets the user's own home, environment and sign-in. Only the project folder and cam's data are scratch. */
async function playLive(box, { start, args, pointAt }, cam, endpoint) {
  const { PATH, CAM_DATA_DIR, CAM_PORT } = box.env;
  box.env = { ...process.env, PATH: PATH + delimiter + process.env.PATH, CAM_DATA_DIR, CAM_PORT };
  const chosen = pointAt(endpoint);
  const chat = await start(box, undefined, {
    installed: !cam,
    args: [...args, ...chosen.args],
    env: chosen.env,
  });
  return { answers: await storyboard(box, chat, undefined, isRight) };
}

const RESUMING = 'I am back. Reply with one word.';

async function storyboard(box, chat, model, judge) {
  for (const [index, frames] of TURNS.entries()) {
    const rated = TURNS[index - 1]?.filter(({ feedback }) => feedback) ?? [];
    const paths = frames.map((frame) => box.file(frame.file, draw(frame)));
    model?.review(frames, paths, rated);
    const request = `Look at the storyboard keyframes ${frames.map(({ file }) => file).join(' and ')}, one at a time. Reply with one word.`;
    await chat.turn([...rated.map(feedbackOn), request].join(' '));
  }
  // From here on the pictures exist only in the chat.
  for (const { file } of FRAMES) rmSync(`${box.project}/${file}`);
  await chat.restart(() => box.cam('stop'));
  await chat.turn(RESUMING);
  await chat.compact();

  const answers = [];
  for (const question of QUESTIONS) {
    model?.answer(question);
    const reply = await chat.turn(
      `${question.text} Give only the ${question.kind === 'digit' ? 'digit' : 'file name'}, or say "unknown".`,
    );
    answers.push({
      kind: question.kind,
      question: question.text,
      reply,
      passed: judge(question, reply),
    });
  }
  return answers;
}
