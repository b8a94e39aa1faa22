// A strict stand-in for the Gemini API, and for Code Assist, which wraps the same requests for a Google sign-in.

import { SUMMARY } from './chat.mjs';
import { inspect } from './inspect.mjs';
import { demand, demandKnownKeys, Provider, sendBody } from './provider.mjs';

export const API_KEY = 'made-up-gemini-key';
export const ACCESS_TOKEN = 'made-up-google-token';

const LIMITS = { requestBytes: 20_000_000 };
const UNSIGNED = 'skip_thought_signature_validator';
const DATA_KEYS = ['text', 'inlineData', 'functionCall', 'functionResponse'];
const MEDIA_TYPES = ['image/png', 'image/jpeg', 'image/webp', 'application/pdf'];

/**
 * `signIn` is `apikey` or `google`. Every call that it makes is signed, and must come back with its signature.
 * With `replay` it checks no signatures, since another stand-in issued them.
 */
export function geminiProvider(box, { signIn = 'apikey', replay, limits } = {}) {
  return Object.assign(new Gemini(), { signIn, replay, limits: { ...LIMITS, ...limits } }).start(
    box,
  );
}

class Gemini extends Provider {
  /** The tool that each signature was issued for. */
  #signed = new Map();

  isModelCall(path) {
    const base = this.signIn === 'google' ? /^\/v1internal:/ : /^\/v1beta\/models\/[^/]+:/;
    return base.test(path) && /:(streamG|g)enerateContent$/.test(path);
  }

  errorBody({ message, status }) {
    return { error: { code: status, message, status: 'INVALID_ARGUMENT' } };
  }

  serveOther(request, response) {
    if (request.url.endsWith(':countTokens')) return sendBody(response, 200, { totalTokens: 1000 });
    if (request.url.endsWith(':loadCodeAssist')) {
      return sendBody(response, 200, {
        currentTier: { id: 'standard-tier' },
        cloudaicompanionProject: 'made-up-project',
      });
    }
    return super.serveOther(request, response);
  }

  read(request) {
    const { headers } = request;
    const google = this.signIn === 'google';
    demand(
      google
        ? headers.authorization === `Bearer ${ACCESS_TOKEN}`
        : headers['x-goog-api-key'] === API_KEY,
      'API key not valid.',
    );
    demand(
      !Object.keys(headers).some((name) => name.startsWith('x-cam-')),
      'A header of cam went upstream.',
    );
    const { requestBytes } = this.limits;
    demand(
      request.bytes <= requestBytes,
      `Request payload size exceeds the limit: ${requestBytes} bytes.`,
      { limit: 'requestBytes' },
    );
    const {
      contents,
      systemInstruction,
      tools = [],
    } = google ? request.body.request : request.body;
    demand(contents?.length > 0, 'contents is not specified');
    request.tools = tools.flatMap(({ functionDeclarations = [] }) =>
      functionDeclarations.map(({ name }) => name),
    );
    const instructions = (systemInstruction?.parts ?? []).flatMap((part) =>
      readPart(part, 'system', 'system_instruction'),
    );
    demand(
      !instructions.some(({ attachment }) => attachment),
      'system_instruction: only text is supported',
    );
    request.parts = [
      ...instructions,
      ...contents.flatMap((content, index) => readContent(content, `contents[${index}]`)),
    ];
    checkCallPairs(contents);
    request.kind = kindOf(request);
    request.signatures = request.kind === 'turn' && !this.replay ? this.#verify(contents) : [];
  }

  sideReply({ kind }) {
    return kind === 'compaction' ? SUMMARY : '{}';
  }

  async answer(request, reply, channel) {
    const { input, cached } = this.tokens(request, reply);
    const usageMetadata = {
      promptTokenCount: input,
      cachedContentTokenCount: cached,
      candidatesTokenCount: 5,
      totalTokenCount: input + 5,
    };
    const responseId = this.newId('response');
    const chunk = (parts, last) => {
      const candidate = {
        content: { role: 'model', parts },
        index: 0,
        ...(last && { finishReason: 'STOP' }),
      };
      const response = { candidates: [candidate], responseId, ...(last && { usageMetadata }) };
      return this.signIn === 'google' ? { response } : response;
    };
    if (!request.url.includes(':stream'))
      return sendBody(
        channel.target,
        200,
        chunk(
          reply.flatMap((step) => this.#parts(step, request)),
          true,
        ),
      );
    for (const step of reply) {
      if (step.type === 'pause' && !(await this.waitOut(step, request, channel))) return;
      for (const part of this.#parts(step, request)) channel.emit(chunk([part]));
    }
    channel.emit(chunk([{ text: '' }], true));
  }

  #parts(step, request) {
    if (step.type !== 'call')
      return (step.text?.match(/.{1,24}/gsu) ?? []).map((text) => ({ text }));
    const name = this.offered(request, step.name);
    // Long enough, like the real ones, to be mistaken for an attachment.
    const thoughtSignature = Buffer.from(this.newId('signature').repeat(100)).toString('base64');
    this.#signed.set(thoughtSignature, name);
    return [{ functionCall: { name, args: step.args }, thoughtSignature }];
  }

  /** The signatures of its own that came back. Only calls of earlier turns, which another model may have made, can do without. */
  #verify(contents) {
    const prompt = contents.findLastIndex(
      ({ role, parts }) => role === 'user' && !parts.some((part) => part.functionResponse),
    );
    return contents.flatMap(({ parts }, index) => {
      const { functionCall, thoughtSignature } = parts.find((part) => part.functionCall) ?? {};
      if (!functionCall || (index < prompt && [undefined, UNSIGNED].includes(thoughtSignature)))
        return [];
      demand(
        thoughtSignature,
        'Function call is missing a thought_signature in functionCall parts.',
      );
      demand(
        this.#signed.get(thoughtSignature) === functionCall.name,
        'Corrupted thought signature.',
      );
      return thoughtSignature;
    });
  }
}

function readContent(content, path) {
  demandKnownKeys(content, ['role', 'parts'], path);
  demand(['user', 'model'].includes(content.role), 'Please use a valid role: user, model.');
  demand(content.parts?.length > 0, `${path}.parts: must not be empty`);
  const result = content.parts.findIndex((part) => part.functionResponse);
  // Text before a function's response is accepted. The wording is Gemini's own.
  demand(
    result < 0 || !content.parts.slice(result).some((part) => 'text' in part),
    'Requests ending with a model turn are not supported.',
  );
  return content.parts.flatMap((part, index) =>
    readPart(part, content.role === 'model' ? 'assistant' : 'user', `${path}.parts[${index}]`),
  );
}

function readPart(part, role, path) {
  demandKnownKeys(part, [...DATA_KEYS, 'thought', 'thoughtSignature'], path);
  demand(
    DATA_KEYS.filter((key) => key in part).length === 1,
    `${path}.data: exactly one field must be set`,
  );
  if (part.inlineData) return readBlob(part.inlineData, role, path);
  if (part.functionCall)
    return { role, text: `${part.functionCall.name}(${JSON.stringify(part.functionCall.args)})` };
  return part.functionResponse
    ? readResult(part.functionResponse, `${path}.function_response`)
    : { role, text: part.text };
}

/** A result's own parts may only be media, so any text about them stands among the lines of `response`. */
function readResult(result, path) {
  demandKnownKeys(result, ['id', 'name', 'response', 'parts'], path);
  demand(result.response?.constructor === Object, `${path}.response: must be an object`);
  const media = (result.parts ?? []).map((part, index) => {
    demandKnownKeys(part, ['inlineData'], `${path}.parts[${index}]`);
    return readBlob(part.inlineData, 'tool', path);
  });
  const names = (result.parts ?? []).map(({ inlineData }) => inlineData.displayName);
  for (const name of referencesIn(result.response))
    demand(
      names.includes(name),
      `The referenced name \`${name}\` in function_response.response does not match to a display_name in the function_response.parts.`,
    );
  // Where there is an output, the model may be shown nothing else.
  const shown = result.response.output ?? result.response;
  return [...linesOf(shown).map((text) => ({ role: 'tool', text })), ...media];
}

function referencesIn(value) {
  if (typeof value !== 'object' || value === null) return [];
  return '$ref' in value ? [value.$ref] : Object.values(value).flatMap(referencesIn);
}

function linesOf(value) {
  return typeof value === 'string'
    ? value.split('\n')
    : Object.values(value ?? {}).flatMap(linesOf);
}

function readBlob({ mimeType, data }, role, path) {
  const attachment = inspect(data);
  demand(MEDIA_TYPES.includes(mimeType), `${path}: Unsupported MIME type: ${mimeType}`, {
    limit: 'mediaType',
  });
  demand(attachment.mediaType === mimeType, 'Unable to process input image.', {
    limit: 'readable',
  });
  return { role, attachment };
}

function checkCallPairs(contents) {
  const names = (content, key) =>
    String(content?.parts.flatMap((part) => part[key]?.name ?? []) ?? []);
  [...contents, undefined].forEach((content, index) => {
    const paired =
      names(content, 'functionResponse') === names(contents[index - 1], 'functionCall');
    demand(
      paired,
      'Please ensure that the number of function response parts is equal to the number of function call parts.',
    );
  });
}

function kindOf({ url, parts }) {
  if (url.includes(':stream')) return 'turn';
  return parts.at(-1).text?.includes('<state_snapshot>') ? 'compaction' : 'side';
}
