// Preloaded into Qwen Code, which has no plugins that could see a request.

import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { settleIn } from './preload.mjs';
import { routerFor } from './reroute.mjs';

const program = settleIn(/qwen.*[\\/]cli\.js$/);
if (program) {
  const router = routerFor('qwen');
  // An editor runs several sessions in one process, and the variable names only one of them.
  if (!process.argv.some((argument) => /^--(experimental-)?acp$/.test(argument))) {
    router.conversation = () => {
      const id = process.env.QWEN_CODE_SESSION_ID;
      // The flag is about the first session only.
      if (router.forks.size === 0 && process.argv.includes('--fork-session'))
        router.forks.set(id, true);
      return { id };
    };
  }
  await wrapBundledFetch(router).catch((error) => {
    console.error(`cam: ${error.message}`);
    router.ensureMayGoDirect();
  });
}

/** Qwen Code brings its own copy of undici instead of using the global fetch. */
async function wrapBundledFetch(router) {
  const chunks = join(dirname(program), 'chunks');
  const name = readdirSync(chunks).find((name) => name.startsWith('undici-'));
  if (!name)
    throw new Error('This version of Qwen Code goes to its provider directly. Update cam.');
  router.wrapFetch((await import(pathToFileURL(join(chunks, name)))).default);
}
