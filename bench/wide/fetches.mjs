// The model's tools, through `cam mcp` on stdio.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { CAM } from '../../tests/kit/index.mjs';
import { ask, keyframes } from '../histories.mjs';
import { settle, startCam, startSink } from '../servers.mjs';
import { medianOf, milliseconds, post } from '../timing.mjs';

const id = (number) => `IMG-00${number}`;
/** Each round names another image or region, so that no call is answered from an earlier one. */
const CALLS = {
  'Fetch a 3.5 MB picture': (round) => ['cam_view_image', { ids: [id(round + 1)] }],
  'Fetch a 512 x 512 region of it': (round) => [
    'cam_view_image',
    { ids: [id(round + 1)], region: [100, 100, 512, 512] },
  ],
  'A contact sheet of eight such pictures': (round) => [
    'cam_view_image',
    { ids: [1, 2, 3, 4, 5, 6, 7, 8, 9].toSpliced(round, 1).map(id), overview: true },
  ],
  Search: (round) => ['cam_find_images', { query: `photo ${round + 1}` }],
};

export async function fetches(box) {
  const cam = await startCam(box, await startSink(box));
  const client = await keyframes(box);
  await post(cam, ask(client));
  await settle(cam);

  // The kit's own client polls for answers, which is too coarse for timing.
  const mcp = box.spawn(CAM, ['mcp']);
  await mcp.request('initialize', {
    protocolVersion: '2025-06-18',
    capabilities: {},
    clientInfo: { name: 'codex-mcp-client', version: '1' },
  });
  const lines = createInterface({ input: mcp.process.stdout });
  const time = async ([name, args]) => {
    const started = performance.now();
    mcp.send({
      jsonrpc: '2.0',
      id: `at ${started}`,
      method: 'tools/call',
      params: { name, arguments: args, _meta: { threadId: client.id } },
    });
    const [line] = await once(lines, 'line');
    const ms = performance.now() - started;
    const { result } = JSON.parse(line);
    assert(
      !result.isError && (!args.ids || result.content.some(({ type }) => type === 'image')),
      line.slice(0, 300),
    );
    return ms;
  };
  const rows = [];
  for (const [name, call] of Object.entries(CALLS))
    rows.push([name, milliseconds(await medianOf(5, (round) => time(call(round))))]);
  return rows;
}
