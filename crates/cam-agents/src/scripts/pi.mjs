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
  // Amazon Bedrock's client does not use fetch, so the router never sees its requests.
  pi.on('before_provider_request', ({ payload }, context) => {
    if (!context.model?.api.startsWith('bedrock')) return;
    try {
      router.ensureNothingHidden(JSON.stringify(payload, bytesAsBase64));
    } catch (error) {
      context.abort();
      throw error;
    }
  });
}

function bytesAsBase64(key, value) {
  return this[key] instanceof Uint8Array ? Buffer.from(this[key]).toString('base64') : value;
}
