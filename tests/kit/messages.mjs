// A strict stand-in for Anthropic's Messages endpoint.

import { readCacheMarks, readMessages } from './messages-rules.mjs';
import { demand, Provider, sendBody } from './provider.mjs';
import { Signer } from './thinking.mjs';

export const API_KEY = 'sk-ant-made-up-anthropic-key';
export const OAUTH_TOKEN = 'sk-ant-oat01-made-up-subscription-token';

const LIMITS = {
  requestBytes: 32_000_000,
  images: 100,
  imageBytes: 5 << 20,
  imageEdge: 8000,
  manyImagesEdge: 2000,
  pdfPages: 100,
  vision: true,
};
const ERROR_TYPES = {
  401: 'authentication_error',
  404: 'not_found_error',
  413: 'request_too_large',
};

/**
 * `signIn` is `apikey` or `subscription`. `thinking` is `bound` (an edit before a block is a 400),
 * `unchecked` (an account that reads stale blocks) or `off` (replies have none).
 * With `replay` it checks no signatures, since another stand-in issued them.
 */
export function messagesProvider(
  box,
  { signIn = 'apikey', thinking = 'bound', replay, limits } = {},
) {
  return new Messages({ signIn, thinking, replay, limits: { ...LIMITS, ...limits } }).start(box);
}

class Messages extends Provider {
  #signer = new Signer();

  constructor(options) {
    super();
    Object.assign(this, options);
  }

  isModelCall(path) {
    return path === '/v1/messages';
  }

  errorBody({ message, status }) {
    return {
      type: 'error',
      error: { type: ERROR_TYPES[status] ?? 'invalid_request_error', message },
    };
  }

  serveOther(request, response) {
    if (request.url.startsWith('/v1/messages/count_tokens'))
      return sendBody(response, 200, { input_tokens: request.wire.length >> 2 });
    return super.serveOther(request, response);
  }

  read(request) {
    const { body, headers } = request;
    demand(this.#signedIn(headers), 'invalid x-api-key', { status: 401 });
    demand(headers['anthropic-version'], 'anthropic-version: header is required');
    demand(
      !Object.keys(headers).some((name) => name.startsWith('x-cam-')),
      'A header of cam went upstream.',
    );
    demand(body.model && body.max_tokens, 'model and max_tokens: Field required');
    request.conversation = headers['x-claude-code-agent-id'] ?? headers['x-claude-code-session-id'];
    request.tools = body.tools?.map(({ name }) => name) ?? [];
    request.parts = readMessages(body, this.limits);
    request.kind = kindOf(request);
    demand(request.bytes <= this.limits.requestBytes, 'Request exceeds the maximum size', {
      status: 413,
      limit: 'requestBytes',
    });
    request.cacheMarks = readCacheMarks(body);
    request.thinking = this.replay
      ? { kept: [], dropped: [], stale: [] }
      : this.#signer.verify(request, this.thinking === 'bound');
  }

  sideReply({ kind }) {
    return kind === 'compaction'
      ? `<summary>A summary of ${this.turns.length} steps of work.</summary>`
      : 'A side answer.';
  }

  async answer(request, reply, channel) {
    const { input, cached } = this.tokens(request, reply);
    const usage = {
      input_tokens: 0,
      cache_read_input_tokens: cached,
      cache_creation_input_tokens: input - cached,
      output_tokens: 5,
    };
    const message = {
      id: this.newId('msg'),
      type: 'message',
      role: 'assistant',
      model: request.body.model,
      content: [],
      usage,
    };
    const { dropped } = request.thinking;
    if (dropped.length > 0) {
      message.input_transformations = dropped.map((path) => ({
        type: 'thinking_dropped',
        path,
        reason: 'prefix_binding_mismatch',
      }));
    }
    const stop = {
      stop_reason: reply.some(({ type }) => type === 'call') ? 'tool_use' : 'end_turn',
    };
    const thinks =
      this.thinking !== 'off' && request.body.thinking && request.body.thinking.type !== 'disabled';
    const steps = [...(thinks ? [{ type: 'thinking' }] : []), ...reply];
    if (!request.body.stream) {
      return sendBody(channel.target, 200, {
        ...message,
        ...stop,
        content: steps.flatMap((step) => this.#block(step, request) ?? []),
      });
    }
    channel.emit({ type: 'message_start', message });
    let index = 0;
    for (const step of steps) {
      if (step.type === 'pause' && !(await this.waitOut(step, request, channel))) return;
      const block = this.#block(step, request);
      if (!block) continue;
      const [empty, ...deltas] = pieces(block);
      channel.emit({ type: 'content_block_start', index, content_block: empty });
      for (const delta of deltas) channel.emit({ type: 'content_block_delta', index, delta });
      channel.emit({ type: 'content_block_stop', index: index++ });
    }
    channel.emit({ type: 'message_delta', delta: stop, usage: { output_tokens: 5 } });
    channel.emit({ type: 'message_stop' });
  }

  #signedIn(headers) {
    if (this.signIn === 'apikey')
      return headers['x-api-key'] === API_KEY || headers.authorization === `Bearer ${API_KEY}`;
    return (
      headers.authorization === `Bearer ${OAUTH_TOKEN}` &&
      headers['anthropic-beta']?.includes('oauth-')
    );
  }

  #block(step, request) {
    switch (step.type) {
      case 'thinking':
        return this.#signer.sign(request.thinking, this.newId('sig'));
      case 'text':
        return { type: 'text', text: step.text };
      case 'call':
        return {
          type: 'tool_use',
          id: this.newId('toolu'),
          name: this.offered(request, step.name),
          input: step.args,
        };
      default:
        return undefined;
    }
  }
}

function kindOf({ headers, parts }) {
  const instructs = (start) =>
    parts.some(({ role, text }) => role === 'user' && text?.startsWith(start));
  if (instructs('CRITICAL: Respond with TEXT ONLY.')) return 'compaction';
  return headers['x-claude-code-request-class'] === 'auxiliary' || instructs('[SUGGESTION MODE:')
    ? 'side'
    : 'turn';
}

/** A block as it is streamed: empty at first, then its deltas. */
function pieces(block) {
  switch (block.type) {
    case 'thinking':
      return [
        { type: 'thinking', thinking: '' },
        { type: 'thinking_delta', thinking: block.thinking },
        { type: 'signature_delta', signature: block.signature },
      ];
    case 'tool_use':
      return [
        { ...block, input: {} },
        { type: 'input_json_delta', partial_json: JSON.stringify(block.input) },
      ];
    default:
      return [
        { type: 'text', text: '' },
        ...block.text.match(/.{1,24}/gsu).map((text) => ({ type: 'text_delta', text })),
      ];
  }
}
