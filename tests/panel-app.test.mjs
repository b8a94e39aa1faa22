// The panel as an MCP App: the page inside the official SDK's host bridge, its tools through the real Codex.

import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { readFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import {
  assertAccessible,
  browserForTests,
  button,
  chooser,
  hostPanel,
  settles,
  tile,
  tileIds,
} from './kit/browser.mjs';
import {
  assertSends,
  CAM,
  codex,
  converse,
  ids,
  photo,
  png,
  raw,
  responsesProvider,
  sandbox,
  setUpCodex,
} from './kit/index.mjs';

const URI = 'ui://cam/panel.html';

const browser = await browserForTests();

/** Codex as its desktop app runs it: by itself, with the plugin installed. */
async function withPlugin(t, options) {
  const box = await sandbox(t, options);
  const provider = await responsesProvider(box);
  await setUpCodex(box, provider);
  await box.cam('install', 'codex');
  return { box, provider, chat: await codex(box, provider, { installed: true }) };
}

/** Opens the tab as Codex desktop does: through its app-server, on one thread. */
async function openInCodex(box, chat, options) {
  const request = (method, params) =>
    chat.server.child.request(method, { threadId: chat.id, server: 'cam', ...params });
  const callTool = ({ name, arguments: args }) =>
    request('mcpServer/tool/call', { tool: name, arguments: args });
  assert(!(await callTool({ name: 'cam_panel', arguments: {} })).isError);
  const { contents } = await request('mcpServer/resource/read', { uri: URI });
  return hostPanel(browser, box, { html: contents[0].text, callTool, ...options });
}

/** The same without Codex, for a thread of our choosing. Its calls wait for `ready`. */
async function openOnThread(box, threadId, { ready, ...options } = {}) {
  const mcp = box.spawn(CAM, ['mcp']);
  await mcp.request('initialize', {
    protocolVersion: '2025-06-18',
    capabilities: {},
    clientInfo: { name: 'codex-mcp-client', version: '1' },
  });
  const { contents } = await mcp.request('resources/read', { uri: URI });
  const callTool = async (params) => {
    await ready;
    return mcp.request('tools/call', { ...params, _meta: { threadId } });
  };
  return hostPanel(browser, box, { html: contents[0].text, callTool, ...options });
}

test('Codex: the tab opens before the first message, and a click changes what the next request carries', async (t) => {
  const { box, provider, chat } = await withPlugin(t);
  const { data } = await chat.server.child.request('mcpServerStatus/list');
  const tab = data.find(({ name }) => name === 'cam').tools.cam_panel;
  assert.equal(tab.title, 'Context Assets');
  assert.deepEqual(
    [tab._meta.ui.resourceUri, tab._meta['openai/ui'].entrypoints],
    [URI, [{ type: 'thread' }]],
  );

  const { frame } = await openInCodex(box, chat);
  await frame.getByText('Waiting for a message').waitFor();
  await chat.turn('Two pictures.', box.file('1.png', photo(1)), box.file('2.png', png(2)));
  await chooser(frame, 'Pin IMG-001').click();
  await frame
    .locator('.estimate')
    .getByText(/≈ 4\.\d MB/)
    .waitFor();
  await tile(frame, 'IMG-001').locator('img').waitFor();
  await chat.turn('Go on.');
  assertSends(provider.last, [photo(1)]);

  assert.deepEqual(provider.last.tools.filter((name) => name.includes('cam')).sort(), [
    'mcp__cam.cam_find_images',
    'mcp__cam.cam_view_image',
  ]);
  const secret = new URL((await box.cam('panel', '--print')).trim()).pathname.split('/')[2];
  assert(
    !JSON.stringify(provider.requests.map(({ headers, body }) => [headers, body])).includes(secret),
  );
});

test("Codex: a model that guesses the panel's tool changes nothing", async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'Codex', {
    provider: { websocket: false },
  });
  const request = { op: 'select', conversation: chat.id, action: 'pin', target: 'all' };
  const item = {
    type: 'function_call',
    call_id: 'guess',
    namespace: 'mcp__cam',
    name: 'cam_panel_call',
    arguments: JSON.stringify({ request }),
  };
  const events = [
    { type: 'response.output_item.done', item },
    { type: 'response.completed', response: { id: 'guess' } },
  ];
  const stream = events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');
  provider.script(
    raw((response) => response.writeHead(200, { 'content-type': 'text/event-stream' }).end(stream)),
    'No luck.',
  );
  assert.equal(await chat.turn('A picture.', upload(1)), 'No luck.');
  assert.match(provider.last.toolOutput, /Only the user|unsupported call/);
  assert.equal((await box.detail(chat.id)).attachments[0].pinned, false);
});

test("Codex: an original larger than Codex's limit on a message arrives whole", async (t) => {
  const { box, chat } = await withPlugin(t, {
    config: '[limits]\nrequest_bytes = 50_000_000\nimage_bytes = 50_000_000',
  });
  const large = png(1, { width: 2100, height: 2100, grain: 8 });
  assert((large.length * 4) / 3 > 16 << 20);
  await chat.turn('A large one.', box.file('large.png', large));
  const { page, frame } = await openInCodex(box, chat);
  await tile(frame, 'IMG-001').click();
  await settles(
    () =>
      frame
        .locator('.stage img')
        .evaluate(({ naturalWidth, src }) => [naturalWidth, src.slice(-80)]),
    [2100, large.toString('base64').slice(-80)],
  );
  await page.close();
});

test("it follows the host's theme, size and language, and saves with or without the host's help", async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Codex');
  await chat.turn('A picture.', upload(1));
  const context = { theme: 'light', locale: 'en-GB', containerDimensions: { maxHeight: 640 } };
  const { page, frame } = await openOnThread(box, chat.id, {
    context,
    capabilities: { downloadFile: {} },
  });
  const looks = () =>
    frame.evaluate(() => [innerHeight, getComputedStyle(document.documentElement).backgroundColor]);
  await settles(looks, [640, 'rgb(255, 255, 255)']);
  await tile(frame, 'IMG-001').click();
  await button(frame, 'Copy ID').click();
  await frame.getByRole('dialog').getByText('Copied IMG-001').waitFor();
  await button(frame, 'Save the original').click();
  await settles(
    () => page.evaluate(() => globalThis.downloads.map(({ resource }) => resource.blob)),
    [png(1).toString('base64')],
  );
  await button(frame, 'Close').click();

  const styles = { variables: { '--color-background-primary': '#202123' } };
  await page.evaluate((next) => globalThis.bridge.setHostContext(next), {
    theme: 'dark',
    locale: 'zh-CN',
    styles,
    containerDimensions: { maxHeight: 800 },
  });
  await settles(looks, [800, 'rgb(32, 33, 35)']);
  await frame.getByRole('heading', { name: '第 1 轮' }).waitFor();
  await assertAccessible(frame, 'inside a host');
  assert.deepEqual(await page.evaluate(() => globalThis.bridge.teardownResource({})), {});

  const downloads = join(box.home, 'Downloads');
  const plain = await openOnThread(box, chat.id);
  await tile(plain.frame, 'IMG-001').click();
  await button(plain.frame, 'Save the original').click();
  const path = (
    await plain.frame.getByRole('dialog').getByText(`Saved as ${downloads}`).textContent()
  ).replace('Saved as ', '');
  assert.deepEqual(readFileSync(path), png(1));
});

test('on a provisional thread it binds to the task that begins, and asks when several do', async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Codex');
  const provisional = randomUUID();
  const first = await openOnThread(box, provisional);
  await first.frame.getByText('Waiting for a message').waitFor();
  await chat.turn('The real task.', upload(1));
  await settles(() => tileIds(first.frame), ids(1));
  await first.page.close();

  const { promise: ready, resolve } = Promise.withResolvers();
  const unsure = await openOnThread(box, randomUUID(), { ready });
  await chat.another().turn('A second task.', upload(2));
  await chat.another().turn('A third task.', upload(3), upload(4));
  resolve();
  await unsure.frame.getByRole('button', { name: /A third task/ }).click();
  await settles(() => tileIds(unsure.frame), ids(1, 2));

  const reopened = await openOnThread(box, provisional);
  await reopened.frame.getByRole('heading', { name: /The real task/ }).waitFor();
});

test('the plugin is disabled and enabled from the panel, and traffic that passes by is said', async (t) => {
  const box = await sandbox(t);
  await setUpCodex(box, await responsesProvider(box));
  await box.cam('install', 'codex');
  const config = join(box.home, '.codex/config.toml');
  const isRouted = () => readFileSync(config, 'utf8').includes(`:${box.port}/`);
  const anHourAgo = new Date(Date.now() - 3600_000);
  utimesSync(config, anHourAgo, anHourAgo);
  box.file(join(box.home, '.codex/sessions/2027/01/01/rollout.jsonl'), '');

  const { frame } = await openOnThread(box, randomUUID());
  await frame.getByText('its requests did not come through the engine').waitFor();
  await button(frame, 'Set-up').click();
  await button(frame.getByRole('group', { name: 'Codex' }), 'Disable plugin').click();
  await frame.getByRole('dialog').getByText('Restart Codex').waitFor();
  assert(!isRouted());
  await button(frame, 'Close').click();
  await button(frame, 'Enable plugin').click();
  await settles(isRouted, true);
});
