// Renders the test pictures with Chromium, and writes their true text beside them in truth.json.

import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { launchBrowser } from '../../tests/kit/browser.mjs';
import { corpus } from './corpus.mjs';
import { SCENES, sceneHtml } from './scenes.mjs';

const VIEWPORTS = [
  { width: 1280, height: 720 },
  { width: 1024, height: 640 },
  { width: 1440, height: 900 },
];
const RUN_LENGTH = 6;

/** Every 64 pictures in a row hold each combination once, and every 16 are balanced. */
function variant(index) {
  const bit = (number) => (index >> number) & 1;
  return {
    name: String(index).padStart(3, '0'),
    group: 'screenshot',
    kind: Object.keys(SCENES)[index % 4],
    language: bit(2) ? 'zh' : 'en',
    scale: bit(3) ? 2 : 1,
    theme: bit(0) ^ bit(2) ^ bit(4) ? 'dark' : 'light',
    type: bit(1) ^ bit(3) ^ bit(5) ? 'jpeg' : 'png',
    viewport: VIEWPORTS[index % 3],
  };
}

const PLAIN = { language: 'en', theme: 'light', type: 'png', scale: 1, viewport: VIEWPORTS[0] };
const LARGE = [
  {
    ...PLAIN,
    name: '4k',
    group: 'large',
    kind: 'editor',
    codeLines: 48,
    scale: 2,
    viewport: { width: 1920, height: 1080 },
  },
  {
    ...PLAIN,
    name: 'tall',
    group: 'large',
    kind: 'page',
    sections: 90,
    viewport: { width: 1280, height: 16000 },
  },
];

/** Runs in the page. Cuts each line to what is visible, and returns the lines with their boxes. */
function visibleLines(scale) {
  const lines = [];
  for (const element of document.querySelectorAll('.line')) {
    const bounds = () => {
      const range = document.createRange();
      range.setStart(element.firstChild, element.textContent.search(/\S/));
      range.setEnd(element.firstChild, element.textContent.length);
      return range.getBoundingClientRect();
    };
    if (!element.textContent.trim()) continue;
    const edge = Math.min(element.getBoundingClientRect().right + 1, innerWidth - 4);
    while (element.textContent.trim().length > 1 && bounds().right > edge) {
      element.textContent = element.textContent.slice(0, -1);
    }
    const { left, top, width, height, bottom } = bounds();
    if (bottom > innerHeight) {
      element.style.visibility = 'hidden';
      continue;
    }
    lines.push({
      text: element.textContent.trimEnd(),
      box: [left, top, width, height].map((length) => Math.round(length * scale)),
      isCode: element.classList.contains('code'),
    });
  }
  return lines;
}

async function capture(page, folder, picture) {
  const lines = await page.evaluate(visibleLines, picture.scale);
  const file = `${picture.name}.${picture.type}`;
  const quality = picture.type === 'jpeg' ? 75 : undefined;
  await page.screenshot({ path: join(folder, file), type: picture.type, quality });
  return { ...picture, file, lines };
}

/** Returns the pictures of one part, which are rendered unless `folder` has them already. */
export async function testPictures(folder, part, count) {
  const truthFile = join(folder, 'truth.json');
  if (existsSync(truthFile)) return JSON.parse(readFileSync(truthFile, 'utf8'));
  mkdirSync(folder, { recursive: true });
  const words = corpus(part);
  const browser = await launchBrowser();
  const pages = {
    1: await browser.newPage({ deviceScaleFactor: 1 }),
    2: await browser.newPage({ deviceScaleFactor: 2 }),
  };
  const show = async (picture) => {
    const page = pages[picture.scale];
    await page.setViewportSize(picture.viewport);
    await page.setContent(sceneHtml(words, picture));
    return page;
  };

  const pictures = [];
  for (const picture of [
    ...Array.from({ length: count }, (_, index) => variant(index)),
    ...LARGE,
  ]) {
    pictures.push(await capture(await show(picture), folder, picture));
  }
  // A run is one page in which one line changes from each screenshot to the next.
  const run = { ...PLAIN, group: 'run', kind: 'page', sections: 3 };
  const page = await show(run);
  for (let step = 0; step < RUN_LENGTH; step += 1) {
    const changed = page.locator('.line').nth(-2 - step);
    await changed.evaluate((element, text) => element.replaceChildren(text), words.sentence('en'));
    pictures.push(await capture(page, folder, { ...run, name: `run-${step}` }));
  }
  await browser.close();
  writeFileSync(truthFile, JSON.stringify(pictures));
  return pictures;
}
