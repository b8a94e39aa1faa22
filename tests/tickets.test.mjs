// A fetch that names no conversation never gets another conversation's picture.

import assert from 'node:assert/strict';
import { createServer } from 'node:http';
import test from 'node:test';
import { png, sandbox } from './kit/index.mjs';

const TOOL = 'cam_view_image';
const TOOLS = [{ type: 'function', name: TOOL }];

/** Clients of one route, with no run keys. The provider answers each request with a call for `ids`. */
async function route(t) {
  const box = await sandbox(t);
  let output;
  let calls = 0;
  const server = createServer((request, response) => {
    request.resume().on('end', () => response.end(JSON.stringify({ object: 'response', output })));
  });
  const url = await box.route(await box.listen(server));
  async function ask(conversation, body, ids) {
    const call_id = `call_${++calls}`;
    output = [{ type: 'function_call', call_id, name: TOOL, arguments: JSON.stringify({ ids }) }];
    const response = await fetch(`${url}/v1/responses`, {
      method: 'POST',
      headers: { 'x-cam-conversation': conversation },
      body: JSON.stringify({ model: 'm', tools: TOOLS, ...body }),
    });
    await response.text();
  }
  async function view(ids) {
    const { content } = await box.tool(TOOL, { ids });
    const data = content.find(({ type }) => type === 'image')?.data;
    const ticket = JSON.stringify(content).match(/cam-ticket-\w+/)?.[0];
    return { picture: data && Buffer.from(data, 'base64'), ticket };
  }
  return { ask, view };
}

function upload(seed) {
  const image_url = `data:image/png;base64,${png(seed).toString('base64')}`;
  return { input: [{ role: 'user', content: [{ type: 'input_image', image_url }] }] };
}

test("another conversation's unserved call costs one more call, with a ticket", async (t) => {
  const { ask, view } = await route(t);
  await ask('A', upload(1), ['IMG-001']);
  await ask('B', upload(2), ['IMG-001']);
  const { picture, ticket } = await view(['IMG-001']);
  assert.equal(picture, undefined);
  await ask('B', upload(2), ['IMG-001', ticket]);
  assert.deepEqual((await view(['IMG-001', ticket])).picture, png(2));
});

test("a client whose history is with the provider does not get another's picture", async (t) => {
  const { ask, view } = await route(t);
  const increment = { previous_response_id: 'resp_1', input: [{ role: 'user', content: 'Look.' }] };
  await ask('A', upload(1), ['IMG-001']);
  await ask('B', increment, ['IMG-001']);
  const { picture, ticket } = await view(['IMG-001']);
  assert.equal(picture, undefined);
  await ask('B', increment, ['IMG-001', ticket]);
  assert.equal((await view(['IMG-001', ticket])).picture, undefined);
});
