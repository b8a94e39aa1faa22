// What keeps the panel to its user, what users' and models' text cannot do in it, and whether everyone can use it.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer, request as send } from 'node:http';
import { join } from 'node:path';
import test from 'node:test';
import {
  assertAccessible,
  browserForTests,
  button,
  NARROW,
  openPanel,
  settles,
  tile,
  WIDE,
} from './kit/browser.mjs';
import { CAM, converse, fetchImages, note, pdf, sandbox, screenshot } from './kit/index.mjs';

const browser = await browserForTests();

async function status(url, { method = 'GET', headers, body } = {}) {
  const [response] = await once(send(url, { method, headers, agent: false }).end(body), 'response');
  response.destroy();
  return response.statusCode;
}

test('only the secret, with our own Host and Origin, opens the page, the API and the events', async (t) => {
  const { box, provider } = await converse(t, 'synthetic Codex');
  const panel = new URL((await box.cam('panel', '--print')).trim());
  const route = await box.route(provider.url);
  const [secret, routeSecret] = [panel.pathname, new URL(route).pathname].map(
    (path) => path.split('/')[2],
  );
  assert(secret.length >= 32 && !route.includes(secret));
  const otherPort = await box.listen(createServer());

  for (const [path, options] of [
    [''],
    ['events'],
    ['api', { method: 'POST', body: '{"op":"conversations"}' }],
  ]) {
    const ask = (base, headers) => status(`${panel.origin}${base}${path}`, { ...options, headers });
    assert.equal(await ask(panel.pathname), 200);
    assert.equal(await ask(panel.pathname, { origin: panel.origin }), 200);
    for (const base of [
      '/',
      '/panel/',
      '/panel//',
      `/panel/${routeSecret}/`,
      `/panel/${secret.slice(1)}/`,
    ])
      assert.equal(await ask(base), 403, base);
    for (const origin of ['null', otherPort, 'https://example.com', `https://${panel.host}`])
      assert.equal(await ask(panel.pathname, { origin }), 403, origin);
    for (const host of ['example.com', `example.com:${panel.port}`, new URL(otherPort).host])
      assert.equal(await ask(panel.pathname, { host }), 403, host);
  }

  const ping = { method: 'POST', body: '{"jsonrpc":"2.0","id":1,"method":"ping"}' };
  assert.equal(await status(`${panel.origin}/mcp`, ping), 403);
  assert.equal(
    await status(`${panel.origin}/mcp`, {
      ...ping,
      headers: { authorization: `Bearer ${secret}` },
    }),
    403,
  );
  assert.equal(await status(`${route.replace(routeSecret, secret)}/models`), 404);
});

test('a bad request is told what is wrong with it', async (t) => {
  const box = await sandbox(t);
  await assert.rejects(box.api({ op: 'explode' }), /400.*unknown variant `explode`/);
  await assert.rejects(box.api({ op: 'auto', conversation: 'last' }), /400.*missing field `on`/);
  await assert.rejects(
    box.api({ op: 'detail', conversation: 'nobody' }),
    /404.*unknown_conversation/,
  );
  const { code, stderr } = await box.run(CAM, ['panel', '--print', 'nobody']);
  assert.equal(code, 1);
  assert.match(stderr, /no conversations yet/);
});

test('names, notes and titles stay text, and an SVG or a broken image is a harmless tile', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'synthetic Codex');
  const markup = '<img src=x onerror=breached=1>';
  const svg =
    '<svg xmlns="http://www.w3.org/2000/svg" onload="breached=1"><script>breached=1</script></svg>';
  provider.script(`${note(1, `character: ${markup} | <b>bold</b>`)}\n\nSeen.`);
  const cut = readFileSync(upload(3)).subarray(0, 600);
  await chat.turn(
    markup,
    upload(1, `${markup}.png`),
    box.file('drawing.png', svg.padEnd(2000)),
    box.file('cut.png', cut),
  );

  const page = await openPanel(browser, box, chat.id);
  const policy = (await page.reload()).headers()['content-security-policy'];
  assert.match(
    policy,
    /^default-src 'none'; script-src 'nonce-[^' ]+'; style-src 'nonce-[^' ]+'; img-src data:;.*frame-ancestors 'none'/,
  );
  await tile(page, 'IMG-001').getByText('<b>bold</b>').waitFor();
  for (const selector of ['h1', '.heading p', 'nav .entry'])
    assert.match(await page.locator(selector).textContent(), /<img src=x/);
  await tile(page, 'IMG-003').getByText('No preview').waitFor();

  // The SVG is shown only as pixels: on its tile and in the preview, beside the PNG's tile.
  await tile(page, 'IMG-002').click();
  await settles(
    () =>
      page
        .locator('img')
        .evaluateAll((images) => images.map(({ src }) => /^data:image\/(png|jpeg);/.test(src))),
    [true, true, true],
  );
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    button(page, 'Save the original').click(),
  ]);
  assert.equal(download.suggestedFilename(), 'IMG-002-drawing.svg');
  assert.equal(await page.evaluate(() => globalThis.breached), undefined);
});

test('a request that could not be rewritten says why, until it is dismissed', async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Codex');
  await chat.turn('One.', upload(1));
  const page = await openPanel(browser, box, chat.id, { viewport: NARROW });
  const lenient = await box.route(
    await box.listen(
      createServer((request, response) => request.resume().on('end', () => response.end())),
    ),
  );
  await chat.post({ ...chat.request(), url: `${lenient}/responses`, body: '{"input": [' });
  await page.getByText(/A request was sent with all its images, except .* hidden: \w+/).waitFor();
  await button(page, 'Dismiss').click();
  await page.getByText('was sent with all').waitFor({ state: 'detached' });
  await page.reload();
  await tile(page, 'IMG-001').waitFor();
  assert.equal(await page.getByText('was sent with all').count(), 0);
});

test('axe finds nothing serious and nothing overflows, in both widths, themes and languages', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'synthetic Codex');
  provider.script(
    screenshot([4, 5, 6, 7, 8, 9]),
    `${note(1, 'character: Mira | red coat')}\n${note(1, 'feedback: best face')}\n\nSeen.`,
  );
  await chat.turn(
    'Frames.',
    upload(1),
    box.file('script.pdf', pdf(2)),
    box.file('broken.png', 'Not a picture.'.repeat(100)),
  );
  await box.cam('pin', chat.id, 'IMG-001');
  await (await chat.sideChat()).turn('By the way.');
  provider.script(fetchImages(4), 'I need IMG-005.');
  await chat.turn('Again.', upload(10));

  for (const [viewport, colorScheme, language, auto] of [
    [WIDE, 'light', 'en', 'on'],
    [NARROW, 'dark', 'zh', 'on'],
    [NARROW, 'light', 'en', 'off'],
    [WIDE, 'dark', 'zh', 'off'],
  ]) {
    await box.cam('auto', chat.id, auto);
    const page = await openPanel(browser, box, chat.id, {
      viewport,
      colorScheme,
      language,
      reducedMotion: 'reduce',
    });
    const check = async (view) => {
      await assertAccessible(page, `${view}, ${viewport.width} px, ${colorScheme}, ${language}`);
      const overflowing = (elements) =>
        elements
          .filter((element) => element.getBoundingClientRect().right > innerWidth + 0.5)
          .map(({ outerHTML }) => outerHTML);
      assert.deepEqual(
        await page.locator('button, input, select, .notice, .caption').evaluateAll(overflowing),
        [],
      );
    };
    await page.getByText(language === 'zh' ? '下次请求' : 'Next request').waitFor();
    await page.locator('.fold').click();
    await check('the gallery');
    await tile(page, 'IMG-010').click();
    await page.keyboard.press('c');
    await check('the preview');
    await page.keyboard.press('Escape');
    await button(page, language === 'zh' ? '设置' : 'Set-up').click();
    await check('the set-up');
    await page.close();
  }
});

test('every string that the page names exists, and every value of the API has its words', () => {
  const root = join(import.meta.dirname, '..');
  const read = (...path) => readFileSync(join(root, ...path), 'utf8');
  const files = readdirSync(join(root, 'panel/src'), { recursive: true }).filter((name) =>
    /\.tsx?$/.test(name),
  );
  const named = files.flatMap((name) =>
    [...read('panel/src', name).matchAll(/\bt\('([\w-]+)'/g)].map(([, key]) => key),
  );
  const values = (type, prefix) =>
    [...read('panel/src/api.ts').match(`export type ${type} = (.*);`)[1].matchAll(/\w+/g)].map(
      ([value]) => `${prefix}-${value}`,
    );
  const enumerated = [
    ['Source', 'source'],
    ['Status', 'status'],
    ['Status', 'about'],
    ['Reason', 'reason'],
    ['NoticeKind', 'notice'],
    ['WaitReason', 'wait'],
    ['ExceededLimit', 'limit'],
    ['SearchField', 'field'],
  ]
    .flatMap((pair) => values(...pair))
    // A picture that waits is explained by its reason.
    .filter((key) => key !== 'about-waiting');
  assert.ok(named.length > 0);
  const keys = (language) =>
    [...read('locales', language, 'panel.ftl').matchAll(/^panel-([\w-]+) =/gm)].map(
      ([, key]) => key,
    );
  assert.deepEqual(
    [...named, ...enumerated].filter((key) => !keys('en').includes(key.replaceAll('_', '-'))),
    [],
  );
  assert.deepEqual(keys('zh'), keys('en'));

  // The page takes these from the command line's files.
  const shared = files.flatMap((name) =>
    [...read('panel/src', name).matchAll(/\bshared\('([\w-]+)'/g)].map(([, key]) => key),
  );
  const sharedValues = [
    ['Purpose', 'log-purpose'],
    ['Bypass', 'log-bypass'],
    ['Reason', 'log-reason'],
    ['Remedy', 'log-remedy'],
    ['FitReason', 'log-fit'],
    ['SkipReason', 'import-skipped'],
  ].flatMap((pair) => values(...pair));
  const sharedStrings = `${read('locales/en/log.ftl')}${read('locales/en/import.ftl')}`;
  assert.deepEqual(
    [...shared, ...sharedValues].filter(
      (key) => !sharedStrings.includes(`\n${key.replaceAll('_', '-')} =`),
    ),
    [],
  );
});
