// What a short turn costs the engine once many images lie behind a compaction. The requests are alike at both sizes,
// so any difference comes from what the engine remembers.

import assert from 'node:assert/strict';
import { png, syntheticClaude } from '../../tests/kit/index.mjs';
import { prose } from '../content.mjs';
import { settle, startCam, startSink, usage } from '../servers.mjs';
import { median, milliseconds } from '../timing.mjs';

const FEW = 100;
const MANY = 5000;
/** With Auto-select off, fewer than `FEW` of this size are put back after a summary, so both requests have as many. */
const PICTURE = { width: 640, height: 480, grain: 0 };
const BATCHES = 5;
const TURNS_A_BATCH = 10;
const FORKS = 5;

export const COMPACTED_HEADING = [
  '',
  'Processor time after 100',
  'After 5,000',
  'Ratio',
  'Written after 100',
  'After 5,000',
  'Ratio',
];

export const compactedInFewTurns = (box) =>
  compare(box, '50 images a turn', { imagesATurn: 50, imagesACompaction: 1000 });

export const compactedInManyTurns = (box) =>
  compare(box, 'One image a turn', { imagesATurn: 1, imagesACompaction: 50 });

async function compare(box, name, shape) {
  const cam = await startCam(box, await startSink(box));
  const chat = await syntheticClaude(box, cam, { direct: true });
  const conversation = new Conversation(box, cam, chat, shape);
  await conversation.growTo(FEW);
  const few = await conversation.costs();
  await conversation.growTo(MANY);
  const many = await conversation.costs();
  return Object.keys(few).map((what) => [
    `${name}: ${what}`,
    ...cells(few[what].ms, many[what].ms, milliseconds),
    ...cells(few[what].bytes, many[what].bytes, kilobytes),
  ]);
}

const cells = (few, many, word) => [word(few), word(many), (many / few).toFixed(1)];
const kilobytes = (bytes) => `${Math.round(bytes / 1000).toLocaleString('en')} KB`;

class Conversation {
  #images = 0;
  #compactions = 0;

  constructor(box, cam, chat, shape) {
    Object.assign(this, { box, cam, chat, shape });
  }

  /** The turns between two compactions reach the engine in one request, as when a conversation is resumed. */
  async growTo(total) {
    const { box, chat, shape } = this;
    while (this.#images < total) {
      const nextCompaction = Math.min(total, this.#images + shape.imagesACompaction);
      while (this.#images < nextCompaction) {
        const files = Array.from({ length: shape.imagesATurn }, () => this.#newPicture());
        chat.history.push(chat.prompt(prose(this.#images, 20), files), {
          role: 'assistant',
          content: [{ type: 'text', text: prose(this.#images + 1, 60) }],
        });
      }
      await chat.turn('Go on.');
      await this.#compact();
    }
    const { attachments } = await box.detail(chat.id);
    assert.equal(attachments.filter((image) => image.before_compaction).length, total);
  }

  /** `{ ms, bytes }` for each row. It leaves the selection as it found it. */
  async costs() {
    const { box, chat } = this;
    const costs = { 'Auto-select on': await this.#shortTurn() };

    await box.cam('auto', chat.id, 'off');
    costs['Auto-select off'] = await this.#shortTurn();
    await box.cam('auto', chat.id, 'on');

    await box.cam('pin', chat.id, 'IMG-001');
    costs['with a pin'] = await this.#shortTurn();
    await box.cam('unpin', chat.id, 'IMG-001');

    costs["a fork's first request"] = await this.#forkedTurn();
    costs['with a new image'] = await this.#shortTurn(() => [this.#newPicture()]);
    return costs;
  }

  async #shortTurn(files = () => []) {
    await this.#compact();
    return this.#medianCost(BATCHES, TURNS_A_BATCH, () => this.chat.turn('Go on.', ...files()));
  }

  async #forkedTurn() {
    await this.#compact();
    const forks = async () =>
      (await this.box.json('list')).filter(({ parent }) => parent === this.chat.id).length;
    const before = await forks();
    const cost = await this.#medianCost(FORKS, 1, () => this.chat.fork().turn('Go on.'));
    assert.equal(await forks(), before + FORKS, 'each fork joined the family');
    return cost;
  }

  /** The cost of one `turn`: the mean within each batch, and the median of the batches. */
  async #medianCost(batches, turnsEach, turn) {
    const costs = [];
    await settle(this.cam);
    for (let batch = 0; batch < batches; batch++) {
      const before = usage(this.cam);
      for (let count = 0; count < turnsEach; count++) await turn();
      await settle(this.cam);
      const after = usage(this.cam);
      costs.push({ ms: after.ms - before.ms, bytes: after.bytes - before.bytes });
    }
    const each = (key) => median(costs.map((cost) => cost[key])) / turnsEach;
    assert.ok(each('bytes') > 0, 'No writes were counted. Set TMPDIR to a folder on a disk.');
    return { ms: each('ms'), bytes: each('bytes') };
  }

  /** Includes the first turn after the summary, which makes the index and so is no short turn. */
  async #compact() {
    await this.chat.compact();
    const [summary] = this.chat.history[0].content;
    summary.text = summary.text.replace('A summary.', `Summary ${++this.#compactions}.`);
    await this.chat.turn('Where were we?');
  }

  #newPicture() {
    const seed = ++this.#images;
    return this.box.file(`screen-${seed}.png`, png(seed, PICTURE));
  }
}
