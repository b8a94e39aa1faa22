// Kills the engine again and again under eight conversations, and checks each time that nothing was lost.

import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { startEngine } from './engine.mjs';
import { messagesProvider } from './messages.mjs';
import { generator, png } from './pictures.mjs';
import { responsesProvider } from './responses.mjs';
import { syntheticClaude } from './synthetic-claude.mjs';
import { syntheticCodex } from './synthetic-codex.mjs';
import { overSocket } from './synthetic-socket.mjs';
import { until } from './waiting.mjs';

const TURNS = 8;
const COMPACT_AFTER = 5;
/** A kill comes after some requests have reached a provider, and then up to so many milliseconds later. */
const MOST_REQUESTS = 16;
const MOST_DELAY_MS = 40;

/** Up to 300 KB, so that most take several blocks to store. */
const picture = (seed) => png(seed, { width: 320, height: 16 + (seed % 8) * 40, grain: 8 });

/** Resolves to `{ requests, attachments }`: how many reached a provider, and how many of them as placeholders. */
export async function surviveCrashes(box, { kills, seed }) {
  const random = generator(seed);
  const [responses, messages] = [await responsesProvider(box), await messagesProvider(box)];
  const witness = new Witness([responses, messages]);
  let engine = await startEngine(box);
  const api = new URL('api', (await box.cam('panel', '--print')).trim());
  const [codex, claude] = [
    await syntheticCodex(box, responses),
    await syntheticClaude(box, messages),
  ];
  const starts = [() => codex.another(), () => claude.another(), () => overSocket(codex.another())];

  const crowd = new Crowd(box);
  const talks = Promise.all(
    Array.from({ length: 8 }, (_, index) => crowd.talk(starts[index % starts.length])),
  );
  talks.catch(() => {});
  try {
    for (let kill = 1; kill <= kills; kill++) {
      const due = witness.requests + 1 + (random() % MOST_REQUESTS);
      await Promise.race([
        talks,
        until(() => witness.requests >= due, 'the conversations to go on'),
      ]);
      await sleep(random() % MOST_DELAY_MS);
      // The next request would bring a lost image back, so none goes until the store has been checked.
      const resume = crowd.hold();
      await engine.kill();
      await until(() => crowd.sending === 0, 'the requests under way to fail');
      engine = await startEngine(box);
      for (const { conversation, id, seed } of witness.unchecked.splice(0)) {
        const answer = await fetch(api, {
          method: 'POST',
          headers: { 'content-type': 'application/json' },
          body: JSON.stringify({ op: 'original', conversation, id }),
        });
        const { base64, message } = await answer.json();
        assert.ok(
          base64 === picture(seed).toString('base64'),
          `after kill ${kill}, ${id} is not what it was: ${message}`,
        );
      }
      resume();
    }
  } finally {
    crowd.done = true;
  }
  await talks;
  for (const [conversation, seeds] of witness.leftOut) {
    const exported = await box.exported(conversation, ...seeds.keys());
    assert.ok(
      [...seeds.keys()]
        .toSorted()
        .every((id, index) => exported[index].equals(picture(seeds.get(id)))),
      `the exports of ${conversation}`,
    );
  }
  return {
    requests: witness.requests,
    attachments: [...witness.leftOut.values()].reduce((sum, seeds) => sum + seeds.size, 0),
  };
}

/** Conversations that upload a new picture in each turn, and repeat a request that a kill cut off. */
class Crowd {
  sending = 0;
  done = false;
  #held;
  #pictures = 0;

  constructor(box) {
    this.box = box;
  }

  /** No request starts until the returned function is called. */
  hold() {
    const { promise, resolve } = Promise.withResolvers();
    this.#held = promise;
    return () => resolve((this.#held = undefined));
  }

  async talk(start) {
    while (!this.done) {
      const chat = start();
      const post = chat.post.bind(chat);
      chat.post = (request) => this.#persist(() => post(request));
      for (let turn = 1; turn <= TURNS && !this.done; turn++) {
        const seed = ++this.#pictures;
        await chat.turn('Look.', this.box.file(`picture-${seed}.png`, picture(seed)));
        if (turn === COMPACT_AFTER) await chat.compact();
      }
      chat.socket?.close();
    }
  }

  async #persist(send) {
    for (;;) {
      while (this.#held) await this.#held;
      this.sending++;
      try {
        return await send();
      } catch (error) {
        if (error.status || !this.#held) throw error;
      } finally {
        this.sending--;
      }
    }
  }
}

/** Reads which picture each ID stands for, from the labels and placeholders that reach the providers. */
class Witness {
  requests = 0;
  /** For each conversation, the seed of each ID that was a placeholder. */
  leftOut = new Map();
  unchecked = [];
  #seeds = new Map();

  constructor(providers) {
    for (const provider of providers) {
      provider.screen = (request) => {
        provider.requests.length = 0;
        this.#read(request);
      };
    }
  }

  #read({ conversation, parts }) {
    this.requests++;
    for (const [index, { text }] of parts.entries()) {
      const [, id, isLeftOut, digits] =
        text?.match(/^\[(IMG-\d+)( left out)?[^\n]*?picture-(\d+)/) ?? [];
      if (!id) continue;
      const [key, seed, leftOut] = [
        `${id} of ${conversation}`,
        Number(digits),
        this.leftOut.get(conversation) ?? new Map(),
      ];
      assert.equal(seed, this.#seeds.get(key) ?? seed, `${key} changed its content`);
      this.#seeds.set(key, seed);
      if (!isLeftOut)
        assert.ok(
          parts[index + 1].attachment.bytes.equals(picture(seed)),
          `${key} labels other bytes`,
        );
      if (!isLeftOut || leftOut.has(id)) continue;
      this.leftOut.set(conversation, leftOut.set(id, seed));
      this.unchecked.push({ conversation, id, seed });
    }
  }
}
