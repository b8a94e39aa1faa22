// What the synthetic clients share: the turn loop and the tools. They speak like the real agents, at a fraction of the cost.
// A subclass knows one agent and supplies `prompt`, `request`, `absorb` and `toolResults`.

import { randomUUID } from 'node:crypto';
import { takeScreenshots } from './screenshots.mjs';

export const CAM_TOOLS = ['cam_view_image', 'cam_find_images'];

export class SyntheticClient {
  id = randomUUID();
  history = [];
  /** Set it, and the next round of tool results is followed by a compaction, in the middle of its turn. */
  contextIsFull = false;
  #turnStarts = [];

  /** Talks through a route of the sandbox's engine, or with `options.direct` straight to the provider. */
  static async open(box, provider, options) {
    const baseUrl = options.direct ? provider.url : await box.route(provider.url);
    return new this(box, baseUrl, provider, options);
  }

  /** `options.tools: false` offers none of cam's tools, `model` and `system` name the model and its instructions, and `headers` adds headers. */
  constructor(box, baseUrl, provider, options) {
    Object.assign(this, { box, baseUrl, provider, options });
  }

  /** Sends a prompt with files, given as paths, runs the tools that are called, and returns the final reply. An error throws. */
  async turn(text, ...files) {
    this.#turnStarts.push(this.history.length);
    this.turnId = randomUUID();
    this.history.push(this.prompt(text, files));
    for (;;) {
      const { text, calls } = this.absorb(await this.post(this.request()));
      if (calls.length === 0) return text;
      const results = [];
      for (const call of calls) results.push({ call, ...(await this.#runTool(call)) });
      this.history.push(...this.toolResults(results));
      if (this.contextIsFull) {
        this.contextIsFull = false;
        await this.compact({ midTurn: true });
      }
    }
  }

  /** Abandons the latest turn. */
  rewind() {
    this.history.length = this.#turnStarts.pop();
  }

  /** An unrelated conversation on the same route. */
  another() {
    return new this.constructor(this.box, this.baseUrl, this.provider, this.options);
  }

  /** A client with a new id and a copy of the history. */
  fork() {
    const fork = this.another();
    fork.history = structuredClone(this.history);
    return fork;
  }

  /** Sends `{ url, headers, body }` and returns the streamed events. An error has the answer's `status` and `body`. */
  async post(request) {
    const lines = (await this.exchange(request)).split('\n');
    return lines.flatMap((line) => (line.startsWith('data: {') ? JSON.parse(line.slice(6)) : []));
  }

  /** The same, but returns the text of the response. */
  async exchange({ url, headers, body }) {
    const response = await fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...headers, ...this.options.headers },
      body,
    });
    const text = await response.text();
    if (!response.ok)
      throw Object.assign(new Error(`The request failed with ${response.status}: ${text}`), {
        status: response.status,
        body: text,
      });
    return text;
  }

  #runTool({ name, args, meta }) {
    const tool = CAM_TOOLS.find((tool) => name.endsWith(tool));
    return tool ? this.box.tool(tool, args, meta) : takeScreenshots(args);
  }
}
