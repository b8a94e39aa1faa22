// What single endpoints refuse beyond their wire format's rules, in the words that users have reported.
// Give one to a stand-in as its `screen`.

import { Refusal } from './provider.mjs';

const rule = (status, message, isBroken) => (request) => {
  if (isBroken(request)) throw new Refusal(message, { status, limit: 'quirk' });
};

const hasToolImage = ({ parts }) =>
  parts.some(({ role, attachment }) => role === 'tool' && attachment);

/** DashScope refuses an image with an edge of ten pixels or fewer. */
export const noTinyImages = rule(
  400,
  'The image length and width do not meet the model restrictions',
  ({ images }) => images.some(({ width, height }) => Math.min(width, height) <= 10),
);

/** Servers that read only PNG and JPEG. */
export const onlyPlainFormats = [
  [400, 'Failed to load image or audio file'],
  [500, 'image: unknown format'],
].map(([status, message]) =>
  rule(status, message, ({ images }) =>
    images.some(({ mediaType }) => !/png|jpeg/.test(mediaType)),
  ),
);

/** llama.cpp, LM Studio and several gateways take no image in a tool's result. */
export const noToolImages = [
  "Output of tool call should be 'Input text'",
  'Only text tool_result blocks are supported when tool_result.content is an array.',
  'Images are only supported in user messages',
].map((message) => rule(400, message, hasToolImage));

/** A model without vision, behind a server that does not say so. */
export const textOnly = rule(
  400,
  'Invalid API parameter, please check the documentation.',
  ({ images }) => images.length > 0,
);

/** The ways in which one file is refused. */
export const badFile = (bytes) =>
  [
    [400, 'Provider returned error'],
    [500, "input new_sensitive, messages[1]'s content[1] image is sensitive"],
  ].map(([status, message]) => rule(status, message, (request) => request.has(bytes)));

/** Bedrock counts the documents of the whole conversation. */
export const fewDocuments = rule(
  400,
  "You can't include more than 5 documents in a request.",
  ({ documents }) => documents.length > 5,
);

/** GitHub Copilot wants to be told of images. */
export const visionHeader = rule(
  400,
  'missing required Copilot-Vision-Request header for vision requests',
  ({ images, headers }) => images.length > 0 && !headers['copilot-vision-request'],
);

/**
 * A gateway to Claude refuses thinking once anything before it has changed. `isThinking` picks the entries of the history
 * that carry some, each of which is bound to the request that it answers.
 */
export function boundThinking(isThinking, message) {
  const bindings = new Map();
  const content = (entry) =>
    JSON.stringify(entry, (key, value) => (IGNORED_KEYS.includes(key) ? undefined : value));
  let accepted;
  return (request) => {
    const history = request.body.messages ?? request.body.input;
    const before = (end) =>
      history
        .slice(0, end)
        .filter(({ type }) => type !== 'reasoning')
        .map(content)
        .join();
    for (const [index, entry] of history.entries()) {
      if (!isThinking(entry)) continue;
      const key = JSON.stringify(entry);
      if (!bindings.has(key)) bindings.set(key, accepted);
      if (bindings.get(key) !== before(index)) throw new Refusal(message, { limit: 'quirk' });
    }
    accepted = before(history.length);
  };
}

const IGNORED_KEYS = ['reasoning_details', 'thinking_blocks', 'cache_control'];
