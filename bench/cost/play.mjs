// Plays one scripted conversation to a stand-in provider, with or without cam, and returns the provider's bill.

import {
  call,
  messagesProvider,
  Refusal,
  responsesProvider,
  syntheticClaude,
  syntheticCodex,
} from '../../tests/kit/index.mjs';
import { picture, prose } from '../content.mjs';
import { PromptCache } from './cache.mjs';
import { anthropicUnits, openaiUnits } from './prompts.mjs';

/** About what the real agents' instructions and tools come to. */
const SYSTEM_TOKENS = 12_000;
const THINKING_TOKENS = 150;
const CALL_TOKENS = 60;
const STEP_SECONDS = 8;
/** So that the conversations survive without cam, and there is a bill to compare with. */
const LIMITS = { requestBytes: Infinity, images: 600 };

const FORMATS = {
  anthropic: {
    startProvider: messagesProvider,
    startClient: syntheticClaude,
    units: anthropicUnits,
    minimumTokens: 512,
  },
  openai: {
    startProvider: responsesProvider,
    startClient: syntheticCodex,
    units: openaiUnits,
    minimumTokens: 1024,
  },
};

/**
 * `account` is `{ format, model, ttl, thinking, refusesMarks }`. `toolText` is what cam's tools add to the instructions; without it
 * the conversation goes direct. The bill has a row for each request: `{ turn, read, written, plain, images, thoughts }`.
 */
export async function play(box, account, turns, toolText) {
  const { startProvider, startClient } = FORMATS[account.format];
  const direct = toolText === undefined;
  const provider = await startProvider(box, { thinking: account.thinking, limits: LIMITS });
  if (account.refusesMarks) provider.screen = refuseMarks;
  const system = prose(0, SYSTEM_TOKENS) + (toolText ?? '');
  const client = await startClient(box, provider, {
    direct,
    tools: !direct,
    model: account.model,
    ttl: account.ttl,
    system,
    headers: {},
  });
  const conversation = new Conversation({ box, account, provider, client, direct });
  for (const turn of turns) await conversation.turn(turn);
  return conversation.bill;
}

function refuseMarks({ decoded }) {
  if (decoded.includes('"prompt_cache_breakpoint"'))
    throw new Refusal("Unknown parameter: 'prompt_cache_breakpoint'.", { limit: 'marks' });
}

class Conversation {
  bill = [];
  #cache = new PromptCache();
  #clock = 0;
  #turn = 0;
  #thoughtsMade = 0;
  #images = new Map();
  #unnoted = [];

  constructor(parts) {
    Object.assign(this, parts);
    const { provider } = this;
    provider.tokens = (request) => this.#charge(request);
    // As on the real service, the signature carries the thinking and is what costs tokens.
    const newId = provider.newId.bind(provider);
    provider.newId = (prefix) =>
      newId(prefix) + (prefix === 'sig' ? prose(0, THINKING_TOKENS).replace(/\W/g, '.') : '');
  }

  async turn({ pause, prompt, uploads, steps, reply }) {
    const { client } = this;
    this.#clock += pause;
    client.turnId = `00000000-0000-4000-8000-${String(++this.#turn).padStart(12, '0')}`;
    const files = uploads.map((image) =>
      this.box.file(`upload-${image.seed}.png`, this.#bytes(image)),
    );
    client.history.push(client.prompt(this.#words(prompt), files));

    const queue = [...steps];
    for (;;) {
      let step;
      const [toolCall] = await this.#exchange((request) => {
        while (queue[0]?.recall && request.has(this.#images.get(queue[0].recall))) queue.shift();
        step = queue.shift();
        if (step?.recall) return call('cam_view_image', { ids: [idOf(step.recall)] });
        return step
          ? call('screenshot', { command: this.#words(CALL_TOKENS) })
          : this.#notes() + this.#words(reply);
      });
      if (!step) return;
      const content = step.recall ? await this.#fetch(toolCall) : this.#result(step);
      client.history.push(...client.toolResults([{ call: toolCall, content }]));
    }
  }

  async #exchange(reply) {
    const { client, provider } = this;
    this.#clock += STEP_SECONDS;
    if (!this.direct) client.options.headers['x-cam-clock-ahead'] = String(this.#clock);
    provider.script(reply);
    const { calls } = client.absorb(await client.post(client.request()));
    provider.requests.length = 0;
    return calls;
  }

  #charge(request) {
    const { units, minimumTokens } = FORMATS[this.account.format];
    const { read, written, plain } = this.#cache.serve(units(request), this.#clock, minimumTokens);
    const thoughts = request.thinking && {
      kept: request.thinking.kept.length + request.thinking.stale.length,
      made: this.#thoughtsMade++,
    };
    this.bill.push({
      turn: this.#turn,
      read,
      written,
      plain,
      images: request.images.length,
      thoughts,
    });
    return { input: read + written + plain, cached: read };
  }

  async #fetch({ name, args, meta }) {
    const { content } = await this.box.tool(name.replace(/^mcp__cam__/, ''), args, meta);
    if (!content.some(({ type }) => type === 'image'))
      throw new Error(`Fetching ${args.ids} gave ${JSON.stringify(content)}`);
    return content;
  }

  #result({ result, images }) {
    const blocks = images.map((image) => ({
      mimeType: 'image/png',
      data: this.#bytes(image).toString('base64'),
    }));
    return [{ text: this.#words(result) }, ...blocks];
  }

  /** Without cam only a picture's dimensions matter, so one small file stands for all of its kind. */
  #bytes(image) {
    const bytes = (this.account.format === 'anthropic' && image.shrunkBytes) || image.bytes;
    this.#images.set(
      image.seed,
      picture(this.direct ? { ...image, seed: 0, bytes: 0 } : { ...image, bytes }),
    );
    if (!this.direct) this.#unnoted.push(image.seed);
    return this.#images.get(image.seed);
  }

  /** The model's notes on the turn's last few images, which are paid for in every later request. */
  #notes() {
    return this.#unnoted
      .splice(0)
      .slice(-5)
      .map(
        (number) => `[//]: # (cam ${idOf(number)} scene: Street | rain at night, a red coat)\n\n`,
      )
      .join('');
  }

  #words(tokens) {
    return prose(this.client.history.length, tokens);
  }
}

const idOf = (number) => `IMG-${String(number).padStart(3, '0')}`;
