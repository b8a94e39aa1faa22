// The histories that are timed, each held by one of the test kit's synthetic clients.

import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { photo, png, syntheticClaude, syntheticCodex } from '../tests/kit/index.mjs';
import { picture, prose } from './content.mjs';

const NINE_OVER_SIX_TURNS = [1, 2, 1, 2, 1, 2];
const photos = new Map();

/** Its requests have a path for a URL, and can go to any server. */
export const codexClient = (box, signIn = 'apikey') =>
  syntheticCodex(box, { url: '/v1', signIn }, { direct: true });
export const claudeClient = (box) => syntheticClaude(box, { url: '' }, { direct: true });

/** Adds a prompt with files, given as paths, and returns the request for it with its body as bytes. */
export function ask(client, text = 'Go on.', files = []) {
  prompt(client, text, files);
  const request = client.request();
  return { ...request, body: Buffer.from(request.body) };
}

function prompt(client, text, files) {
  client.turnId = randomUUID();
  client.history.push(client.prompt(text, files));
}

/** Adds the sink's reply. */
export function hear(client, { text }) {
  client.absorb(
    text
      .split('\n')
      .flatMap((line) => (line.startsWith('data: ') ? JSON.parse(line.slice(6)) : [])),
  );
}

/** Adds a finished Codex turn without sending it. */
export function codexTurn(client, text, files, reply = prose(1, 60)) {
  prompt(client, text, files);
  const item = {
    type: 'message',
    id: `msg_${randomUUID()}`,
    role: 'assistant',
    content: [{ type: 'output_text', text: reply }],
  };
  client.absorb([{ type: 'response.output_item.done', item }]);
}

/** The path of a 3.5 MB picture. */
export function photoFile(box, seed) {
  if (!photos.has(seed)) photos.set(seed, photo(seed));
  const name = `photo-${seed}.png`;
  return existsSync(join(box.project, name))
    ? join(box.project, name)
    : box.file(name, photos.get(seed));
}

/** The path of a picture of a few kilobytes. */
export const iconFile = (box, seed) =>
  box.file(`icon-${seed}.png`, png(seed, { width: 48, height: 32 }));

/** Codex with nine 3.5 MB pictures over six turns (42 MB), `times` over. */
export async function keyframes(box, { signIn, times = 1 } = {}) {
  const client = await codexClient(box, signIn);
  let seed = 0;
  for (const count of Array(times).fill(NINE_OVER_SIX_TURNS).flat()) {
    codexTurn(
      client,
      prose(seed, 30),
      Array.from({ length: count }, () => photoFile(box, ++seed)),
    );
  }
  return client;
}

/** Claude Code after a turn with 120 screenshots of 94 KB (15 MB). */
export function screenshots(box) {
  const shot = (seed) =>
    picture({ seed, width: 1280, height: 720, bytes: 88_000 }).toString('base64');
  return toolLoop(box, 120, (step) => ({ mimeType: 'image/png', data: shot(step) }));
}

/** Claude Code after a turn with 200 tool results of text (500 KB). */
export const text = (box) => toolLoop(box, 200, (step) => ({ text: prose(step, 535) }));

async function toolLoop(box, steps, resultOf) {
  const client = await claudeClient(box);
  prompt(client, 'Check every page.', []);
  for (let step = 1; step <= steps; step++) {
    const call = {
      type: 'tool_use',
      id: `toolu_${client.id.slice(0, 8)}${step}`,
      name: 'mcp__screen__screenshot',
      input: { step },
    };
    client.history.push(
      { role: 'assistant', content: [call] },
      ...client.toolResults([{ call, content: [resultOf(step)] }]),
    );
  }
  client.history.push({ role: 'assistant', content: [{ type: 'text', text: 'Done.' }] });
  return client;
}
