// An MCP server on stdio whose one tool returns seeded screenshots, or any file as if it were one.

import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { png } from './pictures.mjs';
import { call } from './script.mjs';

export const SCREENSHOT_SERVER = { command: process.execPath, args: [import.meta.filename] };

/** The scripted call. It returns `png(seed, options)` for each seed, and the bytes of the file for each path. */
export const screenshot = (sources, options = {}) =>
  call('screenshot', { sources: [sources].flat(), ...options });

/** The MCP result of that call. */
export function takeScreenshots({ sources, ...options }) {
  const bytes = sources.map((source) =>
    typeof source === 'string' ? readFileSync(source) : png(source, options),
  );
  return {
    content: bytes.map((image) => ({
      type: 'image',
      mimeType: 'image/png',
      data: image.toString('base64'),
    })),
  };
}

const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'screen', version: '1' },
  }),
  'tools/list': () => ({
    tools: [
      {
        name: 'screenshot',
        description: 'Takes screenshots.',
        inputSchema: {
          type: 'object',
          properties: { sources: { type: 'array', items: {} } },
          additionalProperties: true,
        },
        annotations: { readOnlyHint: true },
        _meta: { 'anthropic/alwaysLoad': true },
      },
    ],
  }),
  'tools/call': (params) => takeScreenshots(params.arguments),
};

if (import.meta.main) {
  for await (const line of createInterface({ input: process.stdin })) {
    const { id, method, params } = JSON.parse(line);
    if (id === undefined) continue;
    const answer = METHODS[method]
      ? { result: METHODS[method](params) }
      : { error: { code: -32601, message: 'Method not found' } };
    console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
  }
}
