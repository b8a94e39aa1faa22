// cam's extension for pi.

import { routerFor } from './reroute.mjs';

export default function cam(pi) {
  const router = routerFor('pi');
  // Other exposures hide the tools behind a search or in code mode.
  const server = { ...router.server, exposure: 'direct' };
  if (!pi.getMcpServers().some(({ name }) => name === 'cam')) pi.registerMcpServer('cam', server);
  pi.on('session_start', (_event, { sessionManager }) => {
    const id = sessionManager.getSessionId();
    const parent = sessionManager.getHeader()?.parentSession?.match(/_([\w-]+)\.jsonl$/)?.[1];
    router.conversation = () => ({ id, parent });
  });
}
