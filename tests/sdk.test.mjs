// Any other client: the official SDKs through `cam route`, with the tools from `cam mcp`.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
import { API_KEY as CHAT_KEY } from './kit/chat.mjs';
import {
  CAM,
  call,
  chatProvider,
  messagesProvider,
  png,
  responsesProvider,
  sandbox,
} from './kit/index.mjs';
import { API_KEY as ANTHROPIC_KEY } from './kit/messages.mjs';
import { API_KEY as OPENAI_KEY } from './kit/responses.mjs';

const dataUrl = ({ mimeType, data }) => `data:${mimeType};base64,${data}`;
const picture = (seed) => ({
  type: 'image',
  mimeType: 'image/png',
  data: png(seed).toString('base64'),
});
const words = (text) => ({ type: 'text', text });

/** Each keeps a history from MCP content blocks. `ask` returns the model's tool call, if it made one. */
const SDKS = {
  'OpenAI Chat Completions': {
    start: chatProvider,
    open(options, tools) {
      const client = new OpenAI({ ...options, apiKey: CHAT_KEY });
      const messages = [];
      const part = (block) =>
        block.type === 'text' ? block : { type: 'image_url', image_url: { url: dataUrl(block) } };
      const offered = tools.map(({ name, description, inputSchema }) => ({
        type: 'function',
        function: { name, description, parameters: inputSchema },
      }));
      return {
        say: (blocks) => messages.push({ role: 'user', content: blocks.map(part) }),
        // A tool message holds only text, so the images follow in a user message.
        answer(id, blocks) {
          messages.push({
            role: 'tool',
            tool_call_id: id,
            content: blocks.flatMap(({ text }) => text ?? []).join('\n'),
          });
          const images = blocks.filter(({ type }) => type === 'image');
          if (images.length > 0) this.say(images);
        },
        async ask() {
          const { message } = (
            await client.chat.completions.create({
              model: 'm',
              messages,
              ...(tools.length > 0 && { tools: offered }),
            })
          ).choices[0];
          messages.push(message);
          const [called] = message.tool_calls ?? [];
          return (
            called && {
              id: called.id,
              name: called.function.name,
              arguments: JSON.parse(called.function.arguments),
            }
          );
        },
      };
    },
  },
  'OpenAI Responses': {
    start: responsesProvider,
    open(options, tools) {
      const client = new OpenAI({ ...options, apiKey: OPENAI_KEY });
      const input = [];
      const part = (block) =>
        block.type === 'text'
          ? { type: 'input_text', text: block.text }
          : { type: 'input_image', image_url: dataUrl(block) };
      const offered = tools.map(({ name, description, inputSchema }) => ({
        type: 'function',
        name,
        description,
        parameters: inputSchema,
      }));
      return {
        say: (blocks) => input.push({ role: 'user', content: blocks.map(part) }),
        answer: (id, blocks) =>
          input.push({ type: 'function_call_output', call_id: id, output: blocks.map(part) }),
        async ask() {
          const output = [];
          for await (const event of await client.responses.create({
            model: 'm',
            input,
            tools: offered,
            store: false,
            stream: true,
          })) {
            if (event.type === 'response.output_item.done') output.push(event.item);
          }
          input.push(...output);
          const called = output.find(({ type }) => type === 'function_call');
          return (
            called && {
              id: called.call_id,
              name: called.name,
              arguments: JSON.parse(called.arguments),
            }
          );
        },
      };
    },
  },
  'Anthropic Messages': {
    start: messagesProvider,
    open(options, tools) {
      const client = new Anthropic({ ...options, apiKey: ANTHROPIC_KEY, authToken: null });
      const messages = [];
      const part = (block) =>
        block.type === 'text'
          ? block
          : {
              type: 'image',
              source: { type: 'base64', media_type: block.mimeType, data: block.data },
            };
      const offered = tools.map(({ name, description, inputSchema }) => ({
        name,
        description,
        input_schema: inputSchema,
      }));
      return {
        say: (blocks) => messages.push({ role: 'user', content: blocks.map(part) }),
        answer: (id, blocks) =>
          messages.push({
            role: 'user',
            content: [{ type: 'tool_result', tool_use_id: id, content: blocks.map(part) }],
          }),
        async ask() {
          const { content } = await client.messages
            .stream({ model: 'claude-sonnet-5-5', max_tokens: 1000, messages, tools: offered })
            .finalMessage();
          messages.push({ role: 'assistant', content });
          const called = content.find(({ type }) => type === 'tool_use');
          return called && { id: called.id, name: called.name, arguments: called.input };
        },
      };
    },
  },
};

for (const [name, sdk] of Object.entries(SDKS)) {
  test(name, async (t) => {
    const box = await sandbox(t);
    const provider = await sdk.start(box);
    const baseURL = await box.route(provider.url);
    const mcp = box.spawn(CAM, ['mcp']);
    await mcp.request('initialize', {
      protocolVersion: '2025-06-18',
      capabilities: {},
      clientInfo: { name: 'script', version: '1' },
    });
    const tools = (await mcp.request('tools/list')).tools.filter((tool) =>
      /^cam_(view_image|find_images)$/.test(tool.name),
    );

    function conversation(id, offered = tools) {
      const history = sdk.open(
        { baseURL, maxRetries: 0, defaultHeaders: id ? { 'x-cam-conversation': id } : {} },
        offered,
      );
      return async (...blocks) => {
        history.say(blocks);
        for (let called; (called = await history.ask());) {
          history.answer(
            called.id,
            (await mcp.request('tools/call', { name: called.name, arguments: called.arguments }))
              .content,
          );
        }
      };
    }

    /** Two conversations with the same words, each of which must get its own image back. */
    async function playPair(ids, seeds) {
      const turns = ids.map((id) => conversation(id));
      await Promise.all(turns.map((turn, n) => turn(words('Look.'), picture(seeds[n]))));
      for (const [n, turn] of turns.entries()) {
        provider.script(call('cam_view_image', { ids: ['IMG-001'] }), 'Seen.');
        await turn(words('Again.'));
        assert.deepEqual(provider.turns.at(-2).placeholders, ['IMG-001']);
        assert.ok(provider.last.has(png(seeds[n])), provider.last.toolOutput);
        assert.equal(provider.last.images.length, 1);
      }
      return turns;
    }

    await t.test('named by x-cam-conversation', async () => {
      const [turn] = await playPair(['first', 'second'], [1, 2]);
      await box.cam('pin', 'first', 'IMG-001');
      await turn(words('Pinned?'));
      assert.ok(provider.last.has(png(1)));
      assert.equal(provider.last.images.length, 1);
    });

    await t.test('with no name', async () => {
      await playPair([undefined, undefined], [3, 4]);
      assert.equal((await box.json('list')).length, 4);
    });

    await t.test('with no tools, the model asks in words', async () => {
      const turn = conversation('plain', []);
      await turn(words('Look.'), picture(5));
      provider.script('need IMG-001');
      await turn(words('Again.'));
      assert.equal(provider.last.images.length, 0);
      assert.doesNotMatch(provider.last.text, /cam_view_image/);
      await turn(words('Go on.'));
      assert.ok(provider.last.has(png(5)));
    });
  });
}
