// What cam adds to the start and the exit of the real agents.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  claudeEnv,
  cutPower,
  engineStatus,
  messagesProvider,
  responsesProvider,
  setUpCodex,
} from '../../tests/kit/index.mjs';
import { median, medianOf, megabytes, milliseconds } from '../timing.mjs';

const ROUNDS = 5;
const RESTING_SECONDS = 10;

export async function launches(box) {
  const [openai, anthropic] = [await responsesProvider(box), await messagesProvider(box)];
  const codexArgs = async (direct) => [
    ...(await setUpCodex(box, openai, { direct })),
    'exec',
    '--skip-git-repo-check',
    'Hello',
  ];
  const agents = [
    {
      name: 'codex exec',
      provider: openai,
      spawn: async (direct) => box.spawnAgent('codex', await codexArgs(direct), { direct }),
    },
    {
      name: 'claude -p',
      provider: anthropic,
      spawn: (direct) =>
        box.spawnAgent('claude', ['-p', 'Hello'], { direct, env: claudeEnv(anthropic) }),
    },
  ];
  const rows = [];
  for (const agent of agents) {
    const [direct, cam] = [[], []];
    await launch(agent, true);
    for (let round = 0; round < ROUNDS; round++) {
      direct.push(await launch(agent, true));
      // The engine's own start is part of what the user waits for.
      await box.cam('stop');
      cam.push(await launch(agent, false));
    }
    const row = (what, key) => [
      `\`${agent.name}\`: ${what}`,
      ...[direct, cam].map((runs) => milliseconds(median(runs.map((run) => run[key])))),
    ];
    rows.push(
      row('from start to the first request', 'start'),
      row('from the reply to exit', 'exit'),
    );
  }
  return rows;
}

/** An installed Codex with a ChatGPT sign-in, which asks for its models before it starts the plugin. */
export async function standby(box) {
  const provider = await responsesProvider(box, { signIn: 'chatgpt' });
  await setUpCodex(box, provider, { config: `openai_base_url = "${provider.url}"` });
  const codex = {
    provider,
    spawn: () => box.spawn('codex', ['exec', '--skip-git-repo-check', 'Hello']),
  };
  const start = (rounds, prepare) =>
    medianOf(rounds, async () => {
      await prepare?.();
      await box.run('rm', ['-f', join(box.home, '.codex/models_cache.json')]);
      return (await launch(codex)).start;
    });
  const endEngine = async () => {
    process.kill((await engineStatus(box)).pid, 'SIGKILL');
    await sleep(500);
  };
  await launch(codex);
  const rows = [['Without cam', await start(ROUNDS)]];
  await box.cam('install', 'codex');
  rows.push(
    ['Engine running', await start(ROUNDS)],
    ['Only the standby running', await start(ROUNDS, endEngine)],
  );

  await endEngine();
  const pid = readFileSync(join(box.home, '.codex/cam-standby/pid'), 'utf8');
  const system = (file) => readFileSync(`/proc/${pid}/${file}`, 'latin1');
  const nanoseconds = () => Number(system('schedstat').split(' ')[0]);
  const before = nanoseconds();
  await sleep(RESTING_SECONDS * 1000);
  const resting = [
    ["The standby's memory", megabytes(1024 * Number(system('status').match(/VmRSS:\s*(\d+)/)[1]))],
    [
      "The standby's processor time, per second",
      milliseconds((nanoseconds() - before) / 1e6 / RESTING_SECONDS),
    ],
  ];
  rows.push(['Neither running', await start(1, () => cutPower(box))]);
  return [...rows.map(([what, ms]) => [what, milliseconds(ms)]), ...resting];
}

async function launch({ provider, spawn }, direct) {
  let asked;
  provider.script(() => {
    asked = performance.now();
    return 'Hello.';
  });
  const started = performance.now();
  const child = await spawn(direct);
  child.process.stdin.end();
  const [code] = await once(child.process, 'close');
  assert(code === 0 && asked, child.stderr);
  return { start: asked - started, exit: performance.now() - asked };
}
