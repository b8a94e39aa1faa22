// Seeded random lives of a family of conversations, checked at each turn against a model of the rules.
// They prefer size, so that a picture's turn alone says whether it is sent.
// For a longer search: CAM_LIVES=50 CAM_LIVES_CLIENTS='Codex,Claude Code' scripts/node-test tests/random-lives.test.mjs

import assert from 'node:assert/strict';
import test from 'node:test';
import {
  bypasses,
  converse,
  fetchImages,
  ids,
  png,
  REAL,
  screenshot,
  SYNTHETIC,
  usage,
} from './kit/index.mjs';
import { generator } from './kit/pictures.mjs';

const LIVES = Number(process.env.CAM_LIVES ?? 2);
const CLIENTS = process.env.CAM_LIVES_CLIENTS?.split(',') ?? SYNTHETIC;
const STEPS = 40;

/** Image number N is `png(N)` and, as IDs count first appearances, `IMG-N`. */
class Life {
  images = 0;
  story = [];

  constructor({ box, provider, chat, upload }, seed) {
    Object.assign(this, { box, provider, upload, random: generator(seed) });
    // `turns` holds the images that each turn brought; `rewindable` counts the turns since a compaction or fork.
    this.branches = [
      { chat, auto: true, pinned: new Set(), unchecked: new Set(), turns: [], rewindable: 0 },
    ];
  }

  pick(list) {
    return list[this.random() % list.length];
  }

  async step() {
    const branch = this.pick(this.branches);
    const acts = [
      'uploads',
      'shoots',
      'talks',
      'fetches',
      'pins',
      'pins',
      'checks',
      'switches',
      'fills',
      'compacts',
      'forks',
      'rewinds',
      'restarts',
    ];
    const act = branch.turns.flat().length === 0 ? 'uploads' : this.pick(acts);
    this.story.push(`${this.branches.indexOf(branch)} ${act}`);
    await this[act](branch);
  }

  uploads(branch) {
    const image = ++this.images;
    return this.#turn(branch, { brings: [image], files: [this.upload(image)] });
  }

  shoots(branch) {
    const brings = [++this.images, ++this.images];
    this.provider.script(screenshot(brings[0]), [
      screenshot(brings[1]),
      ...(this.random() % 4 === 0 ? [usage(990_000)] : []),
    ]);
    return this.#turn(branch, { brings });
  }

  /** With a real agent, the next turn then opens with a compaction. */
  async fills(branch) {
    this.provider.script(['Done.', usage(990_000)]);
    await this.talks(branch);
    await this.uploads(branch);
  }

  talks(branch) {
    return this.#turn(branch, {});
  }

  fetches(branch) {
    const image = 1 + (this.random() % this.images);
    this.story.push(image);
    this.provider.script(fetchImages(image));
    return this.#turn(branch, {
      fetched: !branch.auto && branch.unchecked.has(image) ? [] : [image],
    });
  }

  pins(branch) {
    return this.#toggle(branch, branch.pinned, 'pin', 'unpin');
  }

  checks(branch) {
    return this.#toggle(branch, branch.unchecked, 'uncheck', 'check');
  }

  switches(branch) {
    branch.auto = !branch.auto;
    return this.box.cam('auto', branch.chat.id, branch.auto ? 'on' : 'off');
  }

  async compacts(branch) {
    await this.talks(branch);
    await branch.chat.compact();
    await this.talks(branch);
    branch.rewindable = 1;
  }

  async forks(branch) {
    await this.talks(branch);
    const { chat, ...state } = branch;
    this.branches.push({ ...structuredClone(state), chat: await chat.fork(), rewindable: 0 });
    await this.talks(this.branches.at(-1));
  }

  async rewinds(branch) {
    if (branch.rewindable < 2) return;
    await branch.chat.rewind();
    branch.turns.pop();
    branch.rewindable -= 1;
    await this.talks(branch);
  }

  restarts() {
    return this.box.restartEngine();
  }

  #toggle({ chat, turns }, set, on, off) {
    const image = this.pick(turns.flat());
    const action = set.delete(image) ? off : set.add(image) && on;
    this.story.push(`${action} ${image}`);
    return this.box.cam(action, chat.id, ...ids(image));
  }

  async #turn(branch, { brings = [], files = [], fetched = [] }) {
    const from = this.provider.requests.length;
    await branch.chat.turn(`Step ${this.story.length}.`, ...files);
    const compacted = this.provider.requests.slice(from).some(({ kind }) => kind === 'compaction');
    const kept = branch.turns
      .flat()
      .filter((image) => (branch.auto ? branch.pinned.has(image) : !branch.unchecked.has(image)));
    branch.turns.push(brings);
    branch.rewindable = compacted ? 0 : branch.rewindable + 1;

    const { parts } = this.provider.last;
    const sent = parts.flatMap(({ attachment }, index) => {
      if (!attachment) return [];
      const image = Number(parts[index - 1].text.match(/^\[IMG-(\d+)/)?.[1]);
      assert.ok(
        attachment.bytes.equals(png(image)),
        `the picture after "${parts[index - 1].text}" is another; ${this.story.join(', ')}`,
      );
      return image;
    });
    const sorted = (images) => [...new Set(images)].sort((a, b) => a - b);
    assert.deepEqual(
      sorted(sent),
      sorted([...kept, ...brings, ...fetched]),
      `sent ${sorted(sent)} after ${this.story.join(', ')}`,
    );
  }
}

for (const client of CLIENTS) {
  for (let seed = 1; seed <= LIVES; seed++) {
    test(`${client}: life ${seed} sends what the rules say, under IDs that keep their content`, async (t) => {
      const options = { config: 'prefer = "size"', client: { screenshots: true } };
      const life = new Life(await converse(t, client, options), seed);
      for (let step = 0; step < STEPS; step++) await life.step();
      for (const { chat } of life.branches) {
        assert.deepEqual(await bypasses(life.box, chat.id), []);
        if (!REAL.includes(client)) continue;
        assert.deepEqual(
          chat.notices.filter((notice) => !/compaction/i.test(notice)),
          [],
        );
      }
    });
  }
}
