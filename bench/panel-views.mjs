// Times how long each of the panel's views takes to open, on a store of 50,000 attachments.

import { button, openPanel } from '../tests/kit/browser.mjs';
import { ask, hear } from './histories.mjs';
import { settle, startCam, startSink } from './servers.mjs';
import { median, milliseconds, post } from './timing.mjs';
import { addConversation, CONVERSATIONS, icons } from './wide/scale.mjs';

const ROUNDS = 9;
const PROJECT = { 'x-cam-project': '/home/user/story' };
/** Each has 100 pictures that the others lack. */
const STARRED_CONVERSATIONS = 10;
/** Enough to fill the log's first page. */
const FURTHER_TURNS = 30;

/** For each view, the buttons that lead to it, and what is on the screen once the last has worked. */
const VIEWS = {
  'The library, with 1,000 pictures': [['Library'], '.project ~ .gallery .attachment'],
  'The log of one conversation': [['Log'], '.log .headline'],
  'The log of all conversations': [['Log', 'All chats'], '.log .foreign'],
  'Totals by day': [['By day and conversation…'], '.usage tbody tr'],
  'Totals by conversation': [
    ['By day and conversation…', 'By conversation'],
    'tbody th[title*=" "]',
  ],
  'The pause switches': [['Pause cam'], 'dialog [role=switch]'],
  'Set-up, which checks every stored file': [['Set-up'], '.setup[aria-busy=false]'],
  'Selecting all 100 of a conversation': [['Select', 'Select all'], '.selection-bar .actions'],
};

/** Fills the store, and returns the table. */
export async function timeViews(browser, box) {
  const conversation = await fillStore(box);
  const page = await openPanel(browser, box, conversation);
  await page.addInitScript(addPaintClock);
  const rows = [['From a click or a key to the painted view', 'Median', 'Slowest']];

  async function addRow(name, measure) {
    const times = [];
    for (let round = 0; round < ROUNDS; round++) {
      await page.reload();
      await page.locator('.attachment').first().waitFor();
      times.push(await measure());
    }
    rows.push([name, milliseconds(median(times)), milliseconds(Math.max(...times))]);
  }

  await addRow('A conversation, from navigation', () => page.evaluate(() => globalThis.tilesAt));
  for (const [name, [buttons, shown]] of Object.entries(VIEWS)) {
    await addRow(name, async () => {
      for (const label of buttons.slice(0, -1)) await button(page, label).click();
      return button(page, buttons.at(-1)).evaluate(clickAndWait, shown);
    });
  }
  await addRow('A search of all conversations, with its matched words', async () => {
    await page.getByRole('searchbox').fill('icon');
    await page.locator('mark').first().waitFor();
    return button(page, 'All chats').evaluate(clickAndWait, '.hit-count .icon-button');
  });
  await page.close();
  return rows;
}

/** Returns the id of the conversation to open. */
async function fillStore(box) {
  const cam = await startCam(box, await startSink(box));
  const files = icons(box);
  const clients = [];
  for (let number = 0; number < CONVERSATIONS; number++)
    clients.push(await addConversation(box, cam, files, number, PROJECT));
  for (const { id } of clients.slice(0, STARRED_CONVERSATIONS)) await box.cam('star', id, '--all');
  // Another conversation speaks last, so that the log of all differs from that of the first.
  for (const client of [...Array(FURTHER_TURNS).fill(clients[0]), clients.at(-1)])
    hear(client, await post(cam, ask(client)));
  await settle(cam);
  return clients[0].id;
}

// These two run in the page.

/** Gives the page `painted(holds)`, and `tilesAt` for the time from navigation to the first tiles. */
export function addPaintClock() {
  /** Resolves to the time just after the first frame in which `holds()`. */
  globalThis.painted = (holds) =>
    new Promise((resolve) => {
      const look = () =>
        holds() ? setTimeout(() => resolve(performance.now())) : requestAnimationFrame(look);
      requestAnimationFrame(look);
    });
  globalThis.tilesAt = globalThis.painted(() => document.querySelector('.attachment'));
}

async function clickAndWait(element, selector) {
  if (document.querySelector(selector)) throw new Error(`${selector} is there before the click.`);
  const start = performance.now();
  element.click();
  return (await globalThis.painted(() => document.querySelector(selector))) - start;
}
