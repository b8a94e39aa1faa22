// What all stand-in providers share: the server, the record of what arrived, and the script of replies.
// A subclass knows one wire format and supplies `isModelCall`, `read`, `answer` and `errorBody`.

import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { brotliDecompressSync, gunzipSync, zstdDecompressSync } from 'node:zlib';
import { steps } from './script.mjs';

const DECODERS = {
  identity: (bytes) => bytes,
  zstd: zstdDecompressSync,
  gzip: gunzipSync,
  br: brotliDecompressSync,
};
const PAGE_TOKENS = 2000;
const IMAGE_TOKENS_AT_MOST = 2500;
/** From cam's tag to a blank line, a closing tag or the end of the text. */
const CAM_PARAGRAPH = /\[cam\].*(\n(?!<\/).+)*/g;

/** Thrown by a rule that the real provider enforces. `limit` names the limit crossed; without one the request is malformed. */
export class Refusal extends Error {
  constructor(message, { status = 400, code, limit, body, headers } = {}) {
    super(message);
    Object.assign(this, { status, code, limit, body, headers });
  }
}

export function demand(condition, message, details) {
  if (!condition) throw new Refusal(message, details);
}

export function demandKnownKeys(object, keys, path) {
  const unknown = Object.keys(object).find((key) => !keys.includes(key));
  demand(!unknown, `${path}.${unknown}: Extra inputs are not permitted`);
}

/** One model request, as the provider saw it. */
export class Received {
  /** `turn`, `compaction`, `prewarm` or `side`. Only turns take replies from the script. */
  kind = 'turn';
  /** The whole context in order, an increment's earlier part included: `{ role, text }` or `{ role, attachment }`. */
  parts = [];
  /** The names of the tools on offer. */
  tools = [];
  /** Set if the provider refused it. */
  refusal;
  /** Whether the client left or interrupted before the reply was complete. */
  cancelled = false;

  /** `transport` is `http` or `ws`; `wire` is the body as sent and `decoded` the same without content encoding. */
  constructor({ transport, url, headers, wire, decoded }) {
    Object.assign(this, { transport, url, headers, wire, decoded, bytes: decoded.length });
  }

  get attachments() {
    return this.parts.flatMap((part) => part.attachment ?? []);
  }

  get images() {
    return this.attachments.filter(({ mediaType }) => mediaType !== 'application/pdf');
  }

  get documents() {
    return this.attachments.filter(({ mediaType }) => mediaType === 'application/pdf');
  }

  get texts() {
    return this.parts.flatMap((part) => part.text ?? []);
  }

  get text() {
    return this.texts.join('\n');
  }

  /** The IDs that stand as placeholders, in order. */
  get placeholders() {
    return this.texts.flatMap((text) => text.match(/^\[((?:IMG|PDF)-\d+) left out/)?.[1] ?? []);
  }

  /** The index that follows a compaction. */
  get index() {
    return this.texts.find((text) => text.startsWith('[cam index]'));
  }

  /** The parts that hold a briefing. */
  get briefings() {
    return this.parts.filter(({ text }) => text?.includes('[cam]'));
  }

  /** The text of each briefing, wherever in the body it stands: the instructions are not among the `parts` of every format. */
  get briefingTexts() {
    const paragraphs = stringsIn(this.body).flatMap((text) => text.match(CAM_PARAGRAPH) ?? []);
    // A reminder begins alike, but does not explain the labels.
    return paragraphs.filter((text) => text.includes('[IMG-n]'));
  }

  /** The text of the latest tool results. */
  get toolOutput() {
    const reply = this.parts.findLastIndex(({ role }) => role === 'assistant');
    return this.parts
      .slice(reply + 1)
      .flatMap(({ role, text }) => (role === 'tool' && text) || [])
      .join('\n');
  }

  /** Whether these very bytes reached the model. */
  has(bytes) {
    return this.attachments.some((attachment) => attachment.bytes.equals(bytes));
  }

  /** The placeholder for an ID. */
  placeholder(id) {
    return this.texts.find((text) => text.startsWith(`[${id} left out`));
  }

  /** How many leading parts it shares with another request: what a prompt cache could reuse. */
  sharedParts(other) {
    const same = (a, b) =>
      a.role === b?.role && a.text === b.text && a.attachment?.hash === b.attachment?.hash;
    const differs = this.parts.findIndex((part, index) => !same(part, other.parts[index]));
    return differs < 0 ? this.parts.length : differs;
  }
}

export class Provider {
  /** Every model request, refused ones too. */
  requests = [];
  /** Every other request: `{ method, url, headers, wire }`. */
  others = [];
  /** The reply to a turn once the script has run out. */
  otherwise = 'ok';
  /** A test's own rule: a function of the request that may throw a `Refusal`. */
  screen;
  /** The `server` header of its streamed replies, if they are to have one. */
  serverHeader;
  #script = [];
  #faults = [];
  #sockets = [];
  #serial = 0;

  /** A malformed request or a failing script fails the test when the sandbox closes. */
  async start(box, basePath = '') {
    this.server = createServer((request, response) =>
      this.#serve(request, response).catch(() => response.destroy()),
    );
    this.server.keepAliveTimeout = 0;
    this.server.on('connection', (socket) => this.#sockets.push(socket));
    this.origin = await box.listen(this.server);
    this.url = this.origin + basePath;
    box.checkAtClose(() => {
      if (this.#faults.length > 0) throw this.#faults[0];
    });
    return this;
  }

  /** Queues replies for the coming turn requests, one each. */
  script(...replies) {
    this.when(() => true, ...replies);
  }

  /** Queues replies for the coming turn requests that pass `matches`, such as those of a subagent. */
  when(matches, ...replies) {
    this.#script.push(...replies.map((reply) => ({ matches, reply })));
  }

  /** The turn requests that were answered. */
  get turns() {
    return this.requests.filter(({ kind, refusal }) => kind === 'turn' && !refusal);
  }

  get last() {
    return this.turns.at(-1);
  }

  get refused() {
    return this.requests.filter(({ refusal }) => refusal);
  }

  /** Bytes received on all connections. */
  get uploaded() {
    return this.#sockets.reduce((sum, socket) => sum + socket.bytesRead, 0);
  }

  /** Lets a test send malformed requests on purpose. */
  forgiveFaults() {
    this.#faults.length = 0;
  }

  /** An id that no other stand-in hands out. */
  newId(prefix) {
    return `${prefix}_${this.server.address()?.port}x${String(++this.#serial).padStart(14, '0')}`;
  }

  /** The offered tool that a scripted call means. */
  offered(request, name) {
    const tool =
      request.tools.find((tool) => tool === name) ??
      request.tools.find((tool) => tool.endsWith(name));
    if (!tool)
      throw new Error(
        `The script calls ${name}, but the request offers only: ${request.tools.join(', ')}`,
      );
    return tool;
  }

  /** `{ input, cached }`: rough token counts, with the cache holding the conversation's previous request. */
  tokens(request, reply) {
    const count = (parts) => parts.reduce((sum, part) => sum + partTokens(part), 0);
    const before = this.turns.findLast(
      (other) => other !== request && other.conversation === request.conversation,
    );
    const cached = before ? count(request.parts.slice(0, request.sharedParts(before))) : 0;
    return {
      input: reply.find(({ type }) => type === 'usage')?.inputTokens ?? count(request.parts),
      cached,
    };
  }

  /**
   * Checks one request and answers it through `channel`:
   * `{ target, emit(event), end(), refuse(status, body, headers), left: Promise }`.
   */
  async handle(request, channel) {
    this.requests.push(request);
    try {
      try {
        request.body = JSON.parse(request.decoded);
      } catch {
        throw new Refusal('The request body is not valid JSON.');
      }
      this.read(request, channel);
      await this.screen?.(request);
      const reply = await steps(this.#nextReply(request), request);
      const [first] = reply;
      if (first?.type === 'refuse')
        throw new Refusal('Scripted refusal', { ...first, limit: 'script' });
      if (first?.type === 'raw') return await first.write(channel.target);
      await this.answer(request, reply, channel);
      channel.end();
    } catch (error) {
      if (!error.limit) this.#faults.push(error);
      request.refusal = error instanceof Refusal ? error : new Refusal(error.message);
      channel.refuse(
        request.refusal.status,
        request.refusal.body ?? this.errorBody(request.refusal),
        request.refusal.headers,
      );
    }
  }

  /** Waits out a `pause` step, and tells whether the client is still listening. */
  async waitOut(step, request, channel) {
    request.paused = true;
    request.cancelled = await Promise.race([
      step.promise.then(() => false),
      channel.left.then(() => true),
    ]);
    return !request.cancelled;
  }

  /** Answers what is not a model request. */
  serveOther(_request, response) {
    sendBody(response, 404, this.errorBody(new Refusal('Not found', { status: 404 })));
  }

  #nextReply(request) {
    if (request.kind !== 'turn') return this.sideReply(request);
    const index = this.#script.findIndex(({ matches }) => matches(request));
    return index < 0 ? this.otherwise : this.#script.splice(index, 1)[0].reply;
  }

  async #serve(incoming, response) {
    const { method, url, headers } = incoming;
    const wire = await buffer(incoming);
    if (method !== 'POST' || !this.isModelCall(url.split('?')[0])) {
      this.others.push({ method, url, headers, wire });
      return this.serveOther(this.others.at(-1), response);
    }
    const decoded = DECODERS[headers['content-encoding'] ?? 'identity'](wire);
    await this.handle(
      new Received({ transport: 'http', url, headers, wire, decoded }),
      httpChannel(response, this),
    );
  }
}

export function sendBody(response, status, body, headers) {
  const html = typeof body === 'string';
  response.writeHead(status, {
    'content-type': html ? 'text/html' : 'application/json',
    ...headers,
  });
  response.end(html ? body : JSON.stringify(body));
}

function httpChannel(response, provider) {
  return {
    target: response,
    left: new Promise((resolve) => response.on('close', resolve)),
    emit(event) {
      if (!response.headersSent) {
        if (provider.serverHeader) response.setHeader('server', provider.serverHeader);
        response.writeHead(200, { 'content-type': 'text/event-stream' });
      }
      response.write(
        `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`,
      );
    },
    end: () => response.end(),
    refuse: (...answer) =>
      response.headersSent ? response.destroy() : sendBody(response, ...answer),
  };
}

function stringsIn(value) {
  if (typeof value === 'string') return [value];
  return Object.values(value ?? {}).flatMap(stringsIn);
}

function partTokens({ text, attachment }) {
  if (!attachment) return Math.ceil(text.length / 4);
  if (attachment.pages) return attachment.pages * PAGE_TOKENS;
  return Math.min(
    IMAGE_TOKENS_AT_MOST,
    Math.ceil(attachment.width / 32) * Math.ceil(attachment.height / 32),
  );
}
