// A strict stand-in for OpenAI's Responses endpoint, over HTTP and WebSocket, for either of Codex's sign-in types.

import { STATUS_CODES } from 'node:http';
import { WebSocketServer } from 'ws';
import { demand, Provider, Received, Refusal, sendBody } from './provider.mjs';
import { readItems, toolNames } from './responses-rules.mjs';

export const API_KEY = 'sk-made-up-openai-key';
export const ACCOUNT = 'made-up-account';
const claims = {
  email: 'user@example.com',
  exp: 4_000_000_000,
  'https://api.openai.com/auth': {
    chatgpt_plan_type: 'pro',
    chatgpt_account_id: ACCOUNT,
    chatgpt_user_id: 'made-up-user',
  },
};
export const CHATGPT_TOKEN = [{ alg: 'none' }, claims, 'unsigned']
  .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
  .join('.');

const LIMITS = {
  requestBytes: 50_000_000,
  messageBytes: 16 << 20, // Where the ChatGPT backend closes a WebSocket.
  images: 1500,
  imageBytes: 20 << 20,
  imageEdge: 65_535,
  patches: 30_000,
  vision: true,
};
const CDN_413 =
  '<html><head><title>413 Request Entity Too Large</title></head><body><h1>413 Request Entity Too Large</h1></body></html>';

/**
 * `signIn` is `apikey` or `chatgpt`; each refuses the other's credentials. `websocket: false` answers upgrades with 426.
 * Start it before the engine, which learns from its environment where Codex's default route leads.
 */
export async function responsesProvider(
  box,
  { signIn = 'apikey', websocket = true, deflate = false, limits } = {},
) {
  const provider = new Responses({ signIn, websocket, limits: { ...LIMITS, ...limits } });
  await provider.start(box, signIn === 'chatgpt' ? '/backend-api/codex' : '/v1');
  provider.acceptUpgrades(deflate);
  box.env[signIn === 'chatgpt' ? 'CAM_CODEX_CHATGPT_URL' : 'CAM_CODEX_API_URL'] = provider.url;
  return provider;
}

class Responses extends Provider {
  /** Every WebSocket that was accepted. */
  sockets = [];
  /** The size of each message that closed its socket for being too big. */
  oversized = [];
  /** Every client message that is not `response.create`. */
  controls = [];
  /** The pictures that the image endpoint will return, in order. */
  generated = [];

  constructor(options) {
    super();
    Object.assign(this, options);
  }

  isModelCall(path) {
    return this.origin + path === `${this.url}/responses`;
  }

  errorBody({ message, code = null }) {
    return { error: { message, type: 'invalid_request_error', param: null, code } };
  }

  serveOther(request, response) {
    if (request.url.includes('/models')) return sendBody(response, 200, { models: [] });
    if (request.url.includes('/images/'))
      return sendBody(response, 200, {
        created: 1,
        data: [{ b64_json: this.generated.shift().toString('base64') }],
      });
    return super.serveOther(request, response);
  }

  read(request, { held }) {
    const { body, headers } = request;
    demand(this.#signedIn(headers), 'Incorrect credentials for this host.', { status: 401 });
    demand(
      !Object.keys(headers).some((name) => name.startsWith('x-cam-')),
      'A header of cam went upstream.',
    );
    demand(request.bytes <= this.limits.requestBytes, 'Too large', {
      status: 413,
      body: CDN_413,
      limit: 'requestBytes',
    });
    demand(
      typeof body.model === 'string' && Array.isArray(body.input),
      "Missing required parameter: 'model' or 'input'.",
    );
    const previous = body.previous_response_id;
    demand(
      !previous || held?.id === previous,
      `Previous response with id '${previous}' not found.`,
      {
        code: 'previous_response_not_found',
        limit: 'previous',
      },
    );
    request.items = [...(previous ? held.items : []), ...body.input];
    request.metadata = JSON.parse(body.client_metadata?.['x-codex-turn-metadata'] ?? '{}');
    request.conversation = request.metadata.thread_id;
    request.kind =
      request.metadata.thread_source === 'thread_title'
        ? 'side'
        : (request.metadata.request_kind ?? 'turn');
    request.tools = toolNames(body, request.items);
    request.parts = readItems(request.items, this.limits);
  }

  sideReply({ body, items }) {
    if (body.generate === false) return [];
    return items.at(-1).type === 'compaction_trigger'
      ? { type: 'compaction' }
      : `A summary of ${this.turns.length} steps of work.`;
  }

  async answer(request, reply, channel) {
    const id = this.newId('resp');
    const output = [];
    channel.emit({ type: 'response.created', response: { id } });
    for (const step of reply) {
      if (step.type === 'pause' && !(await this.waitOut(step, request, channel))) break;
      const item = this.#item(step, request);
      if (!item) continue;
      const position = { output_index: output.length };
      if (step.type === 'text') {
        channel.emit({
          type: 'response.output_item.added',
          ...position,
          item: { ...item, content: [] },
        });
        for (const delta of step.text.match(/.{1,24}/gsu) ?? []) {
          channel.emit({
            type: 'response.output_text.delta',
            ...position,
            item_id: item.id,
            content_index: 0,
            delta,
          });
        }
      }
      if (step.type === 'call')
        channel.emit({
          type: 'response.output_item.added',
          ...position,
          item: { ...item, arguments: '' },
        });
      channel.emit({
        type: 'response.output_item.done',
        ...position,
        item: step.type === 'call' ? { ...item, status: 'completed' } : item,
      });
      output.push(item);
    }
    if (channel.held) Object.assign(channel.held, { id, items: [...request.items, ...output] });
    const { input, cached } = this.tokens(request, reply);
    const usage = {
      input_tokens: input,
      input_tokens_details: { cached_tokens: cached },
      output_tokens: 5,
      total_tokens: input + 5,
    };
    if (request.cancelled)
      channel.emit({
        type: 'response.incomplete',
        response: { id, usage, incomplete_details: { reason: 'interrupted' } },
      });
    else channel.emit({ type: 'response.completed', response: { id, usage } });
  }

  acceptUpgrades(deflate) {
    const acceptor = new WebSocketServer({
      noServer: true,
      maxPayload: 0,
      perMessageDeflate: deflate,
    });
    this.server.on('upgrade', (upgrade, socket, head) => {
      const status = !this.isModelCall(upgrade.url)
        ? 404
        : !this.#signedIn(upgrade.headers)
          ? 401
          : !this.websocket && 426;
      if (!status)
        return acceptor.handleUpgrade(upgrade, socket, head, (peer) =>
          this.#converse(peer, upgrade),
        );
      this.others.push({ method: 'UPGRADE', url: upgrade.url, headers: upgrade.headers });
      socket
        .on('error', () => {})
        .end(
          `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\ncontent-length: 0\r\nconnection: close\r\n\r\n`,
        );
    });
  }

  /** With `store: false`, the socket holds the latest response and nothing else. */
  #converse(peer, { url, headers }) {
    this.sockets.push(peer);
    const held = {};
    let interrupt;
    const emit = (event) => peer.send(JSON.stringify(event));
    peer.on('error', () => {}).on('close', () => interrupt?.());
    peer.on('message', (wire) => {
      if (wire.length > this.limits.messageBytes) {
        this.oversized.push(wire.length);
        return peer.close(1009, 'message too big');
      }
      if (!wire.includes('"response.create"')) {
        this.controls.push(JSON.parse(wire));
        return interrupt?.();
      }
      const left = new Promise((resolve) => (interrupt = resolve));
      const refuse = (status, body) => {
        held.id = undefined;
        emit({
          type: 'error',
          status,
          ...(typeof body === 'string' ? this.errorBody(new Refusal(STATUS_CODES[status])) : body),
        });
      };
      const request = new Received({ transport: 'ws', url, headers, wire, decoded: wire });
      return this.handle(request, { target: peer, held, left, emit, refuse, end() {} });
    });
  }

  #signedIn(headers) {
    if (this.signIn === 'apikey') return headers.authorization === `Bearer ${API_KEY}`;
    return (
      headers.authorization === `Bearer ${CHATGPT_TOKEN}` &&
      headers['chatgpt-account-id'] === ACCOUNT
    );
  }

  #item(step, request) {
    switch (step.type) {
      case 'text':
        return {
          type: 'message',
          id: this.newId('msg'),
          role: 'assistant',
          content: [{ type: 'output_text', text: step.text }],
        };
      case 'call': {
        const [name, namespace] = this.offered(request, step.name).split('.').reverse();
        const ids = { id: this.newId('fc'), call_id: this.newId('call') };
        return {
          type: 'function_call',
          ...ids,
          name,
          namespace,
          arguments: JSON.stringify(step.args),
        };
      }
      case 'exec':
        return {
          type: 'custom_tool_call',
          id: this.newId('ctc'),
          call_id: this.newId('call'),
          name: 'exec',
          input: step.source,
        };
      case 'compaction':
        return {
          type: 'compaction',
          id: this.newId('cmp'),
          encrypted_content: this.newId('sealed'),
        };
      default:
        return undefined;
    }
  }
}
