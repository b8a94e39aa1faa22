// A strict stand-in for the Chat Completions endpoint. Where the servers that speak it differ, it follows the strictest.

import { inspect } from './inspect.mjs';
import { demand, demandKnownKeys, Provider, sendBody } from './provider.mjs';
import { call } from './script.mjs';

export const API_KEY = 'sk-made-up-chat-key';
export const SUMMARY = '<state_snapshot>A summary of the work so far.</state_snapshot>';

const ANSWER_TOOL = 'respond_in_schema'; // Qwen Code's classifiers answer through it.
const LIMITS = { requestBytes: 50_000_000, images: 500, imageBytes: 20 << 20 };
const MESSAGE_KEYS = {
  system: [],
  developer: [],
  user: [],
  assistant: ['tool_calls', 'reasoning_content', 'reasoning_details', 'thinking_blocks'],
  tool: ['tool_call_id'],
};
const BREAKPOINTS = ['cache_control', 'prompt_cache_breakpoint'];
const PART_KEYS = {
  text: ['text', ...BREAKPOINTS],
  image_url: ['image_url', ...BREAKPOINTS],
  file: ['file'],
};

export function chatProvider(box, { limits } = {}) {
  return Object.assign(new Chat(), { limits: { ...LIMITS, ...limits } }).start(box, '/v1');
}

class Chat extends Provider {
  isModelCall(path) {
    return path === '/v1/chat/completions';
  }

  errorBody({ message, code = null }) {
    return { error: { message, type: 'invalid_request_error', param: null, code } };
  }

  read(request) {
    const { body, headers } = request;
    demand(headers.authorization === `Bearer ${API_KEY}`, 'Incorrect API key provided', {
      status: 401,
    });
    demand(
      !Object.keys(headers).some((name) => name.startsWith('x-cam-')),
      'A header of cam went upstream.',
    );
    demand(request.bytes <= this.limits.requestBytes, 'Request too large', {
      status: 413,
      limit: 'requestBytes',
    });
    demand(body.model && body.messages?.length > 0, 'model and messages are required');
    request.conversation = headers['x-opencode-session-id'];
    request.tools = body.tools?.map((tool) => tool.function.name) ?? [];
    request.parts = body.messages.flatMap((message, index) =>
      readMessage(message, `messages[${index}]`),
    );
    checkOrder(body.messages);
    const marks = body.messages
      .flatMap(({ content }) => content)
      .filter((part) => part?.cache_control);
    demand(marks.length <= 4, 'A maximum of 4 blocks with cache_control may be provided.');
    demand(
      request.images.length <= this.limits.images,
      `Too many images: at most ${this.limits.images}`,
      { limit: 'images' },
    );
    const oversized = request.images.some(({ bytes }) => bytes.length > this.limits.imageBytes);
    demand(!oversized, 'The image is too large.', { code: 'image_too_large', limit: 'imageBytes' });
    request.kind = kindOf(request);
  }

  /** A test can set `summary` to have another one than the usual. */
  sideReply({ kind, tools }) {
    if (tools.includes(ANSWER_TOOL)) return call(ANSWER_TOOL, { shouldBlock: false });
    return kind === 'compaction' ? (this.summary ?? SUMMARY) : 'A side answer.';
  }

  async answer(request, reply, channel) {
    const { input, cached } = this.tokens(request, reply);
    const usage = {
      prompt_tokens: input,
      completion_tokens: 5,
      total_tokens: input + 5,
      prompt_tokens_details: { cached_tokens: cached },
    };
    const head = { id: this.newId('chatcmpl'), created: 1, model: request.body.model };
    const calls = reply
      .filter(({ type }) => type === 'call')
      .map((step, index) => this.#call(step, index, request));
    const finish = { index: 0, finish_reason: calls.length > 0 ? 'tool_calls' : 'stop' };
    if (!request.body.stream) {
      const content = reply.map(({ text }) => text ?? '').join('');
      const message = {
        role: 'assistant',
        content,
        ...(calls.length > 0 && { tool_calls: calls }),
      };
      return sendBody(channel.target, 200, {
        ...head,
        object: 'chat.completion',
        choices: [{ ...finish, message }],
        usage,
      });
    }
    const emit = (choices, rest) =>
      channel.emit({ ...head, object: 'chat.completion.chunk', choices, ...rest });
    const delta = (delta) => emit([{ index: 0, delta, finish_reason: null }]);
    delta({ role: 'assistant', content: '' });
    for (const step of reply) {
      if (step.type === 'pause' && !(await this.waitOut(step, request, channel))) return;
      for (const content of step.text?.match(/.{1,24}/gsu) ?? []) delta({ content });
    }
    for (const made of calls) {
      delta({ tool_calls: [{ ...made, function: { ...made.function, arguments: '' } }] });
      for (const piece of made.function.arguments.match(/.{1,12}/gsu))
        delta({ tool_calls: [{ index: made.index, function: { arguments: piece } }] });
    }
    emit([{ ...finish, delta: {} }]);
    if (request.body.stream_options?.include_usage) emit([], { usage });
    channel.target.write('data: [DONE]\n\n');
  }

  #call({ name, args }, index, request) {
    return {
      index,
      id: this.newId('call'),
      type: 'function',
      function: { name: this.offered(request, name), arguments: JSON.stringify(args) },
    };
  }
}

function readMessage(message, path) {
  const { role, content, tool_calls: calls = [] } = message;
  demand(role in MESSAGE_KEYS, `${path}.role: Invalid value`);
  demandKnownKeys(message, ['role', 'content', 'name', ...MESSAGE_KEYS[role]], path);
  demand(
    content?.length > 0 || calls.length > 0 || (role === 'tool' && content === ''),
    `${path}.content: must not be empty`,
  );
  const parts = typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []);
  return [
    ...parts.map((part, index) => readPart(part, role, `${path}.content[${index}]`)),
    ...calls.map(({ function: called }) => ({ role, text: `${called.name}(${called.arguments})` })),
  ];
}

function readPart(part, role, path) {
  demand(part.type in PART_KEYS, `${path}.type: Invalid value`);
  demandKnownKeys(part, ['type', ...PART_KEYS[part.type]], path);
  if (part.type === 'text') {
    demand(typeof part.text === 'string', `${path}.text: expected a string`);
    return { role, text: part.text };
  }
  demand(role === 'user', `${path}: Image URLs are only allowed for messages with role 'user'.`);
  const [, mediaType, data = ''] =
    /^data:([^;,]+);base64,(.*)$/s.exec(part.image_url?.url ?? part.file?.file_data) ?? [];
  const attachment = inspect(data);
  demand(attachment.mediaType, 'You uploaded an unsupported image.', {
    code: 'image_parse_error',
    limit: 'readable',
  });
  demand(attachment.mediaType === mediaType, `${path}: the data is not ${mediaType}`);
  return { role, attachment };
}

/** Open models' chat templates take instructions only at the top, and every server wants calls answered at once. */
function checkOrder(messages) {
  let open = [];
  messages.forEach(({ role, tool_calls: calls = [], tool_call_id: answered }, index) => {
    demand(
      index === 0 || !['system', 'developer'].includes(role),
      'System message must be at the beginning.',
    );
    if (role === 'tool')
      demand(
        open.includes(answered),
        `messages[${index}]: a tool message must answer a preceding tool call.`,
      );
    else
      demand(
        open.length === 0,
        `messages[${index}]: tool_calls must be followed by a tool message for each.`,
      );
    open = role === 'tool' ? open.filter((id) => id !== answered) : calls.map(({ id }) => id);
  });
  demand(open.length === 0, 'tool_calls must be followed by a tool message for each.');
}

function kindOf({ parts, tools }) {
  const [instructions, last] = [parts[0].text ?? '', parts.at(-1).text ?? ''];
  if (
    last.startsWith('You are the component that summarizes') ||
    (tools.length === 0 && /summari[sz]/i.test(instructions.slice(0, 200)))
  )
    return 'compaction';
  if (tools.includes(ANSWER_TOOL)) return 'side';
  return /^You are (a title generator|now acting as the managed memory)/.test(instructions) ||
    last.startsWith('[SUGGESTION MODE')
    ? 'side'
    : 'turn';
}
