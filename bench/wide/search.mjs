// How long a search takes among 50,000 attachments with long texts around them.

import assert from 'node:assert/strict';
import { dice } from '../content.mjs';
import { ask, codexClient, codexTurn, iconFile } from '../histories.mjs';
import { awaitIndexing, startCam, startSink, usage } from '../servers.mjs';
import { median, milliseconds, post, timed } from '../timing.mjs';

const CONVERSATIONS = Number(process.env.CAM_BENCH_CONVERSATIONS ?? 500);
const IMAGES_EACH = 100;
const DISTINCT_IMAGES = 2000;
const ROUNDS = 21;

const COMMON_WORDS = `the a and to of in is with it that for on this screen page button should
  shows screenshot layout red light right left settings navigation small scene same style color
  character background text image menu dark still coat street some looks change panel header`
  .split(/\s+/)
  .filter(Boolean);
/** Each is there about as often as English words begin with it. */
const ONSETS = 's s st sh c c cr p p pr t tr b d d r m f l h g w n v k'
  .split(' ')
  .concat('', '', '');
const SYLLABLES = 'a e i o u an en in on er ar or al el it et is om ud ig'.split(' ');

export const SEARCH_HEADING = ['Query', 'Hits', 'Time', 'Processor time in the engine'];

const QUERIES = [
  's',
  'sc',
  'screen',
  'naviga',
  'red umbrella',
  'settings page shows the same small screen still',
  'settings page with a zzyzx still on the same small screen',
  'icon-1234.png',
  'IMG-002',
  '雨',
  '雨夜的小巷',
];

/** Returns a function that writes about so many characters, with words as unevenly common as real ones. */
function writer() {
  const { between } = dice(1);
  const pick = (list) => list[between(0, list.length - 1)];
  const newWord = () =>
    Array.from({ length: between(2, 3) }, () => pick(ONSETS) + pick(SYLLABLES)).join('');
  const newChineseWord = () =>
    String.fromCodePoint(0x4e00 + between(0, 2999), 0x4e00 + between(0, 2999));
  const english = [...COMMON_WORDS, ...Array.from({ length: 30_000 }, newWord)];
  const chinese = ['的', '，', '雨夜', '小巷', ...Array.from({ length: 10_000 }, newChineseWord)];
  english[2000] = 'umbrella';
  return (characters, isChinese) => {
    const words = isChinese ? chinese : english;
    let text = '';
    // A word's frequency falls with its rank, as Zipf's law has it.
    while (text.length < (isChinese ? characters / 3 : characters)) {
      text += words[Math.floor(words.length ** (between(0, 1e6 - 1) / 1e6)) - 1];
      text += isChinese ? '' : ' ';
    }
    return text;
  };
}

/** Each image has a prompt and a reply of its own. A tenth of the conversations are in Chinese. */
async function fill(box, cam) {
  const files = Array.from({ length: DISTINCT_IMAGES }, (_, seed) => iconFile(box, seed));
  const { between, chance } = dice(2);
  const write = writer();
  for (let number = 0; number < CONVERSATIONS; number++) {
    const client = await codexClient(box);
    const text = () => write(chance(0.02) ? 8000 : between(100, 1600), number % 10 === 9);
    for (let index = 0; index < IMAGES_EACH; index++) {
      const file = files[(number * IMAGES_EACH + index) % DISTINCT_IMAGES];
      codexTurn(client, text(), [file], text());
    }
    await post(cam, ask(client));
  }
  await awaitIndexing(box, cam);
}

export async function search(box) {
  const cam = await startCam(box, await startSink(box));
  await fill(box, cam);
  const api = new URL('api', (await box.cam('panel', '--print')).trim());
  const rows = [];
  for (const query of QUERIES) {
    const body = JSON.stringify({ op: 'search', query, limit: 200 });
    let text;
    const askOnce = async () => {
      const headers = { 'content-type': 'application/json' };
      text = await (await fetch(api, { method: 'POST', headers, body })).text();
    };
    const before = usage(cam).ms;
    const times = [];
    for (let round = 0; round < ROUNDS; round++) times.push(await timed(askOnce));
    const processor = (usage(cam).ms - before) / ROUNDS;
    const { total } = JSON.parse(text);
    assert.ok(total > 0, `${query}: ${text}`);
    const figures = [
      total.toLocaleString('en'),
      milliseconds(median(times)),
      milliseconds(processor),
    ];
    rows.push([`\`${query}\``, ...figures]);
  }
  return rows;
}
