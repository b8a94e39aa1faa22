// Times the panel in Chromium, on one conversation with 2,000 attachments and on a large store. The clocks are the page's own.

import { launchBrowser, NARROW, openPanel, WIDE } from '../tests/kit/browser.mjs';
import { png, syntheticCodex } from '../tests/kit/index.mjs';
import { addPaintClock, timeViews } from './panel-views.mjs';
import { inSandbox } from './scratch.mjs';
import { startSink } from './servers.mjs';
import { machine, median, medianOf, milliseconds, quantile } from './timing.mjs';

const TURNS = 100;
const UPLOADS_PER_TURN = 20;
const ROUNDS = 9;
const FRAMES = 300;
const PIXELS_PER_FRAME = 50;

export async function panel({ only }) {
  const browser = await launchBrowser();
  try {
    const tables = {};
    if (only.test('conversation'))
      tables.panel = await inSandbox({}, (box) => timeConversation(browser, box));
    if (only.test('views'))
      tables['panel-views'] = await inSandbox({}, (box) => timeViews(browser, box));
    tables['machine-panel'] =
      `${machine()} Chromium ${browser.version()}, headless and without a GPU.`;
    return { tables };
  } finally {
    await browser.close();
  }
}

async function timeConversation(browser, box) {
  const chat = await longConversation(box);
  const columns = [];
  for (const viewport of [NARROW, WIDE])
    columns.push(await measure(await openPanel(browser, box, chat.id, { viewport })));
  const rows = Object.keys(columns[0]).map((name) => [
    name,
    ...columns.map((figures) => figures[name]),
  ]);
  return [['', `${NARROW.width} px`, `${WIDE.width} px`], ...rows];
}

/** Uploads, since screenshots would be stacked and leave little to draw. They arrive in one request, as after a resume. */
async function longConversation(box) {
  const chat = await syntheticCodex(box, { url: (await startSink(box)).url, signIn: 'apikey' });
  for (let turn = 0; turn < TURNS; turn++) {
    const seeds = Array.from(
      { length: UPLOADS_PER_TURN },
      (_, index) => turn * UPLOADS_PER_TURN + index,
    );
    const files = seeds.map((seed) =>
      box.file(`frame-${seed}.png`, png(seed, { width: 640, height: 400, grain: 0 })),
    );
    chat.turnId = crypto.randomUUID();
    chat.history.push(chat.prompt(`The frames of scene ${turn + 1}.`, files));
  }
  await chat.post(chat.request());
  return chat;
}

async function measure(page) {
  await page.addInitScript(addPaintClock);
  await page.addInitScript(() => {
    globalThis.picturesAt = globalThis.painted(
      () => document.querySelector('.picture img') && !document.querySelector('.picture:empty'),
    );
  });
  await page.locator('.picture img').first().waitFor();

  const loads = [];
  for (let round = 0; round < ROUNDS; round++) {
    await page.reload({ waitUntil: 'commit' });
    loads.push(await page.evaluate(() => Promise.all([globalThis.tilesAt, globalThis.picturesAt])));
  }
  const clicks = [];
  for (let round = 0; round < ROUNDS; round++) clicks.push(await click(page));
  const search = await medianOf(ROUNDS, (round) =>
    page.evaluate(type, `frame-${1000 + 37 * round}.png`),
  );
  await page.getByRole('searchbox').fill('');
  const frames = await page.evaluate(scroll, [FRAMES, PIXELS_PER_FRAME]);
  await page.close();

  return {
    'From navigation to the first tiles': milliseconds(median(loads.map(([tiles]) => tiles))),
    'To all their thumbnails, from the cache': milliseconds(
      median(loads.map(([, pictures]) => pictures)),
    ),
    'From a click to the painted pin': milliseconds(median(clicks.map(([shown]) => shown))),
    'To the saved pin': milliseconds(median(clicks.map(([, saved]) => saved))),
    'From typing to the first match': milliseconds(search),
    'Frame time while scrolling, median': milliseconds(median(frames)),
    'Frame time while scrolling, 95th percentile': milliseconds(quantile(frames, 0.95)),
  };
}

async function click(page) {
  // Lets the reads that followed the last click end.
  await page.waitForTimeout(500);
  const pin = page.locator('.attachment .chooser').first();
  await pin.evaluate((element) => {
    const before = element.ariaChecked;
    const start = new Promise((resolve) =>
      element.addEventListener('click', ({ timeStamp }) => resolve(timeStamp), { once: true }),
    );
    const saved = new Promise((resolve) => {
      const { fetch } = globalThis;
      globalThis.fetch = async (url, options) => {
        const response = await fetch(url, options);
        if (JSON.parse(options.body).op === 'select') resolve(performance.now());
        return response;
      };
    });
    globalThis.clicked = Promise.all([
      start,
      globalThis.painted(() => element.ariaChecked !== before),
      saved,
    ]);
  });
  await pin.click();
  const [start, ...ends] = await page.evaluate(() => globalThis.clicked);
  return ends.map((end) => end - start);
}

// These two run in the page.

async function type(name) {
  const input = document.querySelector('input');
  const start = performance.now();
  input.value = name;
  input.dispatchEvent(new Event('input'));
  return (
    (await globalThis.painted(() => document.querySelector(`.attachment [title="${name}"]`))) -
    start
  );
}

/** The time between frames, while thumbnails that were never made before stream in. */
async function scroll([frames, pixels]) {
  const times = [];
  while (times.length <= frames) {
    times.push(await new Promise(requestAnimationFrame));
    document.querySelector('.gallery').scrollTop += pixels;
  }
  return times.slice(1).map((time, index) => time - times[index]);
}
