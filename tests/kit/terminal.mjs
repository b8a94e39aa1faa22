// For what cam does only on a terminal.

import { CAM } from './sandbox.mjs';

/** Runs cam on a pseudo-terminal. `args` is shell text. */
export async function onTerminal(box, args, { input, columns = 100 } = {}) {
  const command = `stty cols ${columns} rows 40; "$CAM" ${args}`;
  const { code, stdout } = await box.run('script', ['-qec', command, '/dev/null'], {
    input,
    env: { CAM, NO_COLOR: '1' },
  });
  return { code, screen: stdout.replaceAll('\r', '') };
}
