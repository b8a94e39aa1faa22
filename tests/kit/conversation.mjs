// The usual opening of a conversation test, and the words that such tests share.

import assert from 'node:assert/strict';
import { chatProvider } from './chat.mjs';
import { claude } from './claude.mjs';
import { codex } from './codex.mjs';
import { geminiProvider } from './gemini.mjs';
import { messagesProvider } from './messages.mjs';
import { png } from './pictures.mjs';
import { responsesProvider } from './responses.mjs';
import { sandbox } from './sandbox.mjs';
import { call } from './script.mjs';
import { syntheticClaude } from './synthetic-claude.mjs';
import { syntheticCodex } from './synthetic-codex.mjs';
import { syntheticGemini } from './synthetic-gemini.mjs';
import { syntheticOpencode } from './synthetic-opencode.mjs';
import { plainMessages, plainResponses } from './synthetic-plain.mjs';

const CLIENTS = {
  Codex: [responsesProvider, codex],
  'Claude Code': [messagesProvider, claude],
  'synthetic Codex': [responsesProvider, syntheticCodex],
  'synthetic Claude': [messagesProvider, syntheticClaude],
  'synthetic Gemini': [geminiProvider, syntheticGemini],
  'synthetic OpenCode': [chatProvider, syntheticOpencode],
  'plain Messages': [messagesProvider, plainMessages],
  'plain Responses': [responsesProvider, plainResponses],
};
export const REAL = ['Codex', 'Claude Code'];
export const SYNTHETIC = ['synthetic Codex', 'synthetic Claude'];

/**
 * Opens a sandbox, a provider and a client. `options.provider` and `options.client` go to those two, the rest to the sandbox.
 * `upload(seed)` writes `png(seed)` to a file and returns the path.
 */
export async function converse(t, client, options = {}) {
  const [startProvider, startClient] = CLIENTS[client];
  const box = await sandbox(t, options);
  const provider = await startProvider(box, options.provider);
  const chat = await startClient(box, provider, options.client);
  const upload = (seed, name = `picture-${seed}.png`) => box.file(name, png(seed));
  return { box, provider, chat, upload };
}

/** `ids(1, 2)` is `['IMG-001', 'IMG-002']`. */
export const ids = (...numbers) =>
  numbers.map((number) => `IMG-${String(number).padStart(3, '0')}`);

/** The scripted step that fetches images back by their numbers. */
export const fetchImages = (...numbers) => call('cam_view_image', { ids: ids(...numbers) });

/** A line in which the model takes a note. */
export const note = (number, words) => `[//]: # (cam ${ids(number)} ${words})`;

/** The panel's notices that a request of this conversation was not rewritten, or that an attachment was not stored. */
export async function bypasses(box, conversation) {
  const { notices } = await box.detail(conversation);
  return notices.filter(({ kind }) => kind === 'not_rewritten' || kind === 'not_stored');
}

/** Demands that a request's attachments are exactly these, in order: each given as bytes, or as the seed of `png`. */
export function assertSends(request, expected, message = 'the attachments sent') {
  const wanted = expected.map((entry) => (typeof entry === 'number' ? png(entry) : entry));
  const name = (bytes) => {
    const index = wanted.findIndex((other) => other.equals(bytes));
    return index < 0 ? `${bytes.length} other bytes` : `expected #${index}`;
  };
  const sent = request.attachments.map(({ bytes }) => name(bytes));
  assert.deepEqual(
    sent,
    wanted.map(name),
    `${message}: [${sent}] in place of ${wanted.length}; placeholders: [${request.placeholders}]`,
  );
}

/** Has a real agent's model start a subagent that gives these replies, and returns the subagent's requests. */
export async function delegate({ provider, chat }, name, options, firstReply = 'Done.') {
  const known = new Set(provider.requests.map(({ conversation }) => conversation));
  const isChild = ({ conversation }) => !known.has(conversation);
  // The child answers only once the parent's turn is over, so that the two do not race.
  const parentIdle = Promise.withResolvers();
  provider.when(({ conversation }) => conversation === chat.id, chat.subagent(name, options));
  provider.when(isChild, () => parentIdle.promise);
  await chat.turn(`Hand over the task ${name}.`);
  const done = chat.subagentDone();
  parentIdle.resolve(firstReply);
  await done;
  return provider.turns.filter(isChild);
}
