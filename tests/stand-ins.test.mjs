// The other tests mean something only if the stand-in providers refuse what the real ones would.

import assert from 'node:assert/strict';
import test from 'node:test';
import { converse, screenshot } from './kit/index.mjs';

const text = (words) => ({ type: 'text', text: words });

/** Each mistake that a proxy could make in a sound request, with the refusal that it must earn. */
const MISTAKES = {
  'synthetic Codex': [
    [({ input }) => input[2].content.pop(), /not parallel/],
    [({ input }) => input.splice(3, 1), /No tool call found/],
    [({ input }) => input.splice(4, 1), /No tool output found/],
    [({ input }) => input.push(input[2]), /Duplicate item/],
    [({ input }) => (input[2].role = 'developer'), /input_image/],
    [({ input }) => (input[2].content[0].detail = 'high'), /Extra inputs/],
    [
      ({ input }) => (input[2].content[2].image_url = input[2].content[2].image_url.slice(0, -400)),
      /valid image/,
    ],
    [(body) => (body.previous_response_id = 'resp_1'), /not found/],
  ],
  'synthetic Claude': [
    [
      ({ messages }) => (messages[0].content[1] = text('left out')),
      /bound to a different conversation/,
    ],
    [({ messages }) => (messages[1].content[0].thinking = 'other'), /cannot be modified/],
    [({ messages }) => messages[2].content.unshift(text('first')), /must come first/],
    [
      ({ messages }) => messages.unshift({ role: 'system', content: 'first' }),
      /must follow a user turn/,
    ],
    [
      ({ messages }) =>
        messages[0].content.forEach((block) => (block.cache_control = { type: 'ephemeral' })),
      /maximum of 4/,
    ],
    [
      ({ messages }) => (messages[0].content[0].cache_control = { type: 'ephemeral', ttl: '1h' }),
      /must not come after/,
    ],
    [({ messages }) => (messages[0].content[1].source.media_type = 'image/jpeg'), /does not match/],
    [
      ({ thinking }) => (thinking.block_binding = { prefix_mismatch_behavior: 'drop_block' }),
      /Extra inputs/,
    ],
  ],
  'synthetic Gemini': [
    [({ contents }) => contents[2].parts.push({ text: 'after' }), /ending with a model turn/],
    [({ contents }) => contents.splice(2, 1), /number of function response parts/],
    [
      ({ contents }) => contents[2].parts[0].functionResponse.parts.push({ text: 'in' }),
      /Extra inputs/,
    ],
    [({ contents }) => (contents[1].parts[0].thoughtSignature = 'other'), /Corrupted/],
  ],
};

for (const [client, mistakes] of Object.entries(MISTAKES)) {
  test(`the provider of ${client} refuses each mistake`, async (t) => {
    const { provider, chat, upload } = await converse(t, client, { client: { direct: true } });
    provider.script(screenshot(2));
    await chat.turn('Look.', upload(1));
    chat.history.push(chat.prompt('Next.', []));
    const request = chat.request();
    await chat.post(request);
    for (const [spoil, refusal] of mistakes) {
      const body = JSON.parse(request.body);
      spoil(body);
      await assert.rejects(chat.post({ ...request, body: JSON.stringify(body) }), refusal);
    }
    provider.forgiveFaults();
  });
}
