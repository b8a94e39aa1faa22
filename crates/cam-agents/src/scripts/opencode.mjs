// cam's plugin for OpenCode, whose requests name their session and its parent by themselves.

import { routerFor } from './reroute.mjs';

export async function cam() {
  const { command, args, env } = routerFor('opencode').server;
  return {
    async config(config) {
      config.mcp = {
        cam: { type: 'local', command: [command, ...args], environment: env },
        ...config.mcp,
      };
    },
  };
}
