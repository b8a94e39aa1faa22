// The MCP server, as the official client sees it and as bad input finds it.

import assert from 'node:assert/strict';
import { createServer } from 'node:http';
import test from 'node:test';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { CAM, converse, ids, png, sandbox, standIn } from './kit/index.mjs';

const MODEL_TOOLS = ['cam_view_image', 'cam_find_images'];
const APPS = {
  extensions: { 'io.modelcontextprotocol/ui': { mimeTypes: ['text/html;profile=mcp-app'] } },
};
const REVISIONS = { 'with initialize': 'legacy', 'without initialize': { pin: '2026-07-28' } };

async function connect(box, mode, capabilities = {}) {
  const client = new Client(
    { name: 'test', version: '1' },
    { capabilities, versionNegotiation: { mode } },
  );
  const transport = new StdioClientTransport({ command: CAM, args: ['mcp'], env: box.env });
  await client.connect(transport);
  return client;
}

const names = async (client) => (await client.listTools()).tools.map(({ name }) => name);
const imagesOf = ({ content }) =>
  content.flatMap(({ data }) => (data ? Buffer.from(data, 'base64') : []));

for (const [revision, mode] of Object.entries(REVISIONS)) {
  test(`${revision}: a plain client gets the model's two tools and nothing of the panel`, async (t) => {
    const { box, chat, upload } = await converse(t, 'synthetic Codex');
    await chat.turn('A picture.', upload(1));
    await using client = closing(await connect(box, mode));
    assert.deepEqual(await names(client), MODEL_TOOLS);
    assert.equal(client.getServerCapabilities().resources, undefined);
    const fetched = await client.callTool({
      name: 'cam_view_image',
      arguments: { ids: ids(1) },
      _meta: { threadId: chat.id },
    });
    assert.deepEqual(imagesOf(fetched), [png(1)]);
    const refused = await client.callTool({
      name: 'cam_panel_call',
      arguments: { request: { op: 'forget_all' } },
    });
    assert(refused.isError);
    assert.equal((await box.detail(chat.id)).attachments.length, 1);
  });

  test(`${revision}: a client with MCP Apps gets the panel, whose tools refuse the model`, async (t) => {
    const { box, chat, upload } = await converse(t, 'synthetic Codex');
    await chat.turn('A picture.', upload(1));
    await using client = closing(await connect(box, mode, APPS));
    const own = (await client.listTools()).tools.filter(({ name }) => !MODEL_TOOLS.includes(name));
    assert.deepEqual(
      own.map(({ _meta }) => _meta.ui.visibility),
      [['app'], ['app']],
    );
    const { contents } = await client.readResource({ uri: own[0]._meta.ui.resourceUri });
    assert.equal(contents[0].mimeType, 'text/html;profile=mcp-app');
    assert.match(contents[0].text, /^<!doctype html>/);

    const request = { op: 'select', conversation: chat.id, action: 'pin', target: 'all' };
    const pin = async (_meta) => {
      const { isError = false } = await client.callTool({
        name: 'cam_panel_call',
        arguments: { request },
        _meta,
      });
      return { isError, pinned: (await box.detail(chat.id)).attachments[0].pinned };
    };
    assert.deepEqual(await pin({ 'x-codex-turn-metadata': {} }), { isError: true, pinned: false });
    assert.deepEqual(await pin({ 'claudecode/toolUseId': 'toolu_1' }), {
      isError: true,
      pinned: false,
    });
    assert.deepEqual(await pin({}), { isError: false, pinned: true });
  });
}

test('each revision is answered in kind, and bad lines cost only themselves', async (t) => {
  const box = await sandbox(t);
  const mcp = box.spawn(CAM, ['mcp']);
  const agreed = async (protocolVersion) =>
    (await mcp.request('initialize', { protocolVersion, capabilities: {} })).protocolVersion;
  for (const version of ['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25'])
    assert.equal(await agreed(version), version);
  assert.equal(await agreed('1999-01-01'), '2025-11-25');
  await assert.rejects(
    mcp.request('tools/list', {
      _meta: { 'io.modelcontextprotocol/protocolVersion': '2099-01-01' },
    }),
    /-32022.*2026-07-28/,
  );
  await assert.rejects(mcp.request('prompts/list'), /-32601/);
  await assert.rejects(mcp.request('tools/call'), /-32602/);
  await assert.rejects(mcp.request('resources/read', { uri: 'ui://cam/panel.html' }), /-32602/);

  const ping = (id) => JSON.stringify({ jsonrpc: '2.0', id, method: 'ping' });
  const before = mcp.stdout.length;
  const { code, stdout } = await mcp.finish(
    [
      '',
      '{"cut',
      `"${'x'.repeat(5 << 20)}"`,
      '7',
      `[${ping('a')},{"method":"n"}]`,
      `${ping('b')}\r`,
      ping('c'),
    ].join('\n'),
  );
  const replies = stdout
    .slice(before)
    .trim()
    .split('\n')
    .flatMap((line) => JSON.parse(line));
  assert.deepEqual(replies.map(({ id, error }) => String(error?.code ?? id)).sort(), [
    '-32600',
    '-32700',
    '-32700',
    'a',
    'b',
    'c',
  ]);
  assert.equal(code, 0);
});

test('over HTTP, 2026-07-28 gets its statuses and the earlier revisions keep theirs', async (t) => {
  const box = await sandbox(t);
  standIn(box, 'codex', 'echo "$CAM_MCP_TOKEN"');
  const authorization = `Bearer ${(await box.cam('run', 'codex')).trim()}`;
  const url = new URL(`http://127.0.0.1:${box.port}/mcp`);
  for (const mode of Object.values(REVISIONS)) {
    await using client = closing(
      new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode } }),
    );
    await client.connect(
      new StreamableHTTPClientTransport(url, { requestInit: { headers: { authorization } } }),
    );
    assert.deepEqual(await names(client), MODEL_TOOLS);
  }

  const NEW = '2026-07-28';
  const meta = (version) => ({
    _meta: {
      'io.modelcontextprotocol/protocolVersion': version,
      'io.modelcontextprotocol/clientCapabilities': {},
    },
  });
  const search = { ...meta(NEW), name: 'cam_find_images' };
  for (const [method, params, headers, expected] of [
    ['tools/list', meta(NEW), {}, [200, undefined]],
    ['prompts/list', meta(NEW), {}, [404, -32601]],
    ['ping', meta(NEW), {}, [404, -32601]],
    ['tools/list', meta('2099-01-01'), { 'mcp-protocol-version': '2099-01-01' }, [400, -32022]],
    ['tools/list', {}, { 'mcp-protocol-version': 'soon' }, [400, -32022]],
    ['tools/list', {}, {}, [400, -32602]],
    ['tools/list', meta(NEW), { 'mcp-protocol-version': '2025-11-25' }, [400, -32020]],
    ['tools/list', meta(NEW), { 'mcp-method': 'tools/call' }, [400, -32020]],
    ['tools/call', search, {}, [400, -32020]],
    ['tools/call', search, { 'mcp-name': `=?base64?${btoa(search.name)}?=` }, [200, undefined]],
    ['prompts/list', {}, { 'mcp-protocol-version': '2025-11-25' }, [200, -32601]],
  ]) {
    const response = await fetch(url, {
      method: 'POST',
      headers: { authorization, 'mcp-protocol-version': NEW, 'mcp-method': method, ...headers },
      body: JSON.stringify({ jsonrpc: '2.0', id: 7, method, params }),
    });
    const { id, error } = await response.json();
    assert.deepEqual(
      [id, response.status, error?.code],
      [7, ...expected],
      JSON.stringify([method, headers]),
    );
  }
});

test('a fetch right after the engine was killed is answered by its successor', async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Codex');
  await chat.turn('A picture.', upload(1));
  const fetch = async () =>
    imagesOf(await box.tool('cam_view_image', { ids: ids(1) }, { threadId: chat.id }));
  assert.deepEqual(await fetch(), [png(1)]);
  process.kill((await box.json('status')).engine.pid, 'SIGKILL');
  assert.deepEqual(await fetch(), [png(1)]);
});

test('with no engine to be had, the agent still starts and a call says why', async (t) => {
  const box = await sandbox(t);
  box.env.CAM_PORT = new URL(
    await box.listen(createServer((_, response) => response.end('Another program.'))),
  ).port;
  await using client = closing(await connect(box, 'legacy'));
  assert.deepEqual(await names(client), MODEL_TOOLS);
  const { isError, content } = await client.callTool({
    name: 'cam_view_image',
    arguments: { ids: ids(1) },
  });
  assert(isError);
  assert.match(content[0].text, new RegExp(`not running.*${box.env.CAM_PORT}`));
});

/** Closed before the sandbox is, or its `cam mcp` would bring the stopped engine back. */
function closing(client) {
  return Object.assign(client, { [Symbol.asyncDispose]: () => client.close() });
}
