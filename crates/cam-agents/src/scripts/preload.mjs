// For a script that `cam run` puts in NODE_OPTIONS, which every Node.js program that the agent starts would inherit.

import { existsSync, realpathSync } from 'node:fs';
import { isMainThread } from 'node:worker_threads';

/**
 * The path of this process's program if it matches `agent`, and not that of a launcher before it.
 * The script then moves to `execArgv`, which the agent passes on only when it restarts itself.
 */
export function settleIn(agent) {
  const program =
    isMainThread && existsSync(process.argv[1] ?? '') && realpathSync(process.argv[1]);
  if (!program || !agent.test(program)) return undefined;
  const options = process.env.NODE_OPTIONS?.split(' ') ?? [];
  const ours = options.find((option) => /^--import=.*\/cam-\w+\.mjs$/.test(option));
  if (ours) {
    process.execArgv.push(ours);
    process.env.NODE_OPTIONS = options.filter((option) => option !== ours).join(' ');
    if (!process.env.NODE_OPTIONS) delete process.env.NODE_OPTIONS;
  }
  return program;
}
