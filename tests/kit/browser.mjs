// Opens the panel in Chromium: at its own address, or as an MCP App inside the official SDK's host bridge.

import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, join } from 'node:path';
import { after } from 'node:test';
import { isDeepStrictEqual } from 'node:util';
import axe from 'axe-core';
import { build } from 'esbuild';
import { chromium } from 'playwright-core';
import { until, WAIT_MS } from './waiting.mjs';

export const NARROW = { width: 320, height: 900 };
export const WIDE = { width: 1400, height: 1000 };

/** What the MCP Apps specification has a host allow when the app asks for nothing more. */
const HOST_POLICY =
  "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; connect-src 'none'";

/** `CHROMIUM` names the program, if it is not on the PATH under a usual name. */
export function launchBrowser() {
  const names = ['chromium', 'chromium-browser', 'google-chrome'];
  const onPath = process.env.PATH.split(delimiter).flatMap((dir) =>
    names.map((name) => join(dir, name)),
  );
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  assert(
    executablePath,
    'The panel is tested in Chromium. Install it, or set CHROMIUM to its path.',
  );
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}

/** Launches a browser for all the tests of one file, and closes it after them. */
export async function browserForTests() {
  const browser = await launchBrowser();
  after(() => browser.close());
  return browser;
}

/** A page whose uncaught errors and breaches of its content security policy fail the test. */
async function newPage(browser, box, { viewport = WIDE, ...options }) {
  const page = await browser.newPage({ viewport, ...options });
  page.setDefaultTimeout(WAIT_MS);
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.stack));
  page.on(
    'console',
    (message) => /Content.Security.Policy/i.test(message.text()) && errors.push(message.text()),
  );
  box.checkAtClose(() => {
    page.close().catch(() => {});
    assert.deepEqual(errors, []);
  });
  return page;
}

/** Opens the address that `cam panel` prints. Options other than `language` are Playwright's. */
export async function openPanel(browser, box, conversation, { language, ...options } = {}) {
  const url = new URL(
    (await box.cam('panel', '--print', ...(conversation ? [conversation] : []))).trim(),
  );
  if (language) url.searchParams.set('lang', language);
  const page = await newPage(browser, box, options);
  await page.goto(url.href);
  return page;
}

/**
 * Shows the page `html` in a sandboxed frame, with `callTool(params)` behind it. Returns the host's `page`, on which
 * `bridge` and `downloads` are globals, and the panel's `frame`.
 */
export async function hostPanel(browser, box, { html, callTool, context = {}, capabilities = {} }) {
  const { outputFiles } = await build({
    entryPoints: [join(import.meta.dirname, 'app-host.mjs')],
    bundle: true,
    write: false,
  });
  const origin = await box.listen(
    createServer((request, response) => {
      if (request.url === '/host.js') return response.end(outputFiles[0].contents);
      const headers = { 'content-type': 'text/html; charset=utf-8' };
      if (request.url === '/app')
        return response
          .writeHead(200, { ...headers, 'content-security-policy': HOST_POLICY })
          .end(html);
      return response
        .writeHead(200, headers)
        .end('<!doctype html><body style="margin:0"><script src="/host.js"></script>');
    }),
  );
  const page = await newPage(browser, box, { viewport: NARROW });
  await page.exposeFunction('callTool', callTool);
  await page.goto(origin);
  await page.evaluate((options) => globalThis.showApp(options), { context, capabilities });
  return { page, frame: page.frames()[1] };
}

export const button = (page, name) => page.getByRole('button', { name, exact: true });
export const chooser = (page, name) => page.getByRole('checkbox', { name, exact: true });
/** The button that opens an attachment's preview. */
export const tile = (page, id) =>
  page.locator('.attachment .face').filter({ has: page.locator('b', { hasText: id }) });
export const tileIds = (page) => page.locator('.attachment b').allTextContents();

/** Returns a reader of the IDs that the engine has with a mark, such as `pinned` or `starred`. */
export const marked = (box, chat, mark) => async () =>
  (await box.detail(chat.id)).attachments.filter((one) => one[mark]).map(({ id }) => id);

/** Waits until `read()` gives `expected`. */
export async function settles(read, expected) {
  let last;
  await until(
    async () => isDeepStrictEqual((last = await read()), expected),
    () => `${JSON.stringify(expected)} from ${read}, which gives ${JSON.stringify(last)}`,
  );
}

/** Fails on any violation that axe rates serious or critical. */
export async function assertAccessible(page, what) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() =>
    globalThis.axe.run({ resultTypes: ['violations'] }),
  );
  const serious = violations.filter(({ impact }) => ['serious', 'critical'].includes(impact));
  assert.deepEqual(
    serious.flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
    ),
    [],
    what,
  );
}
