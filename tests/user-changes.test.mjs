// What the user's changes do to the stored data: forgetting, starring, notes and unchecks.

import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import {
  assertSends,
  call,
  CAM,
  converse,
  fetchImages,
  filesHolding,
  housekeeping,
  ids,
  makeIdle,
  pause,
  png,
  screenshot,
  startEngine,
  until,
} from './kit/index.mjs';

const IN_PROJECT = { client: { system: 'Primary working directory: /home/me/shop' } };

const open = (t, options) => converse(t, 'synthetic Claude', { ...IN_PROJECT, ...options });
const sentText = (provider) => JSON.stringify(provider.last.body);
const listed = async (box, ...words) => (await box.json('list', ...words)).map(({ id }) => id);
const found = async (box, query) => (await box.json('search', query)).map(({ id }) => id);

/** Has the model search, and returns what the tool said. */
async function modelFinds(provider, chat, query) {
  provider.script(call('cam_find_images', { query }));
  await chat.turn('Search.');
  return provider.last.toolOutput;
}

/** Makes conversations idle for longer than they are kept, runs `change`, and lets them expire. */
async function expire(box, chats, change = async () => {}) {
  await makeIdle(box, Object.fromEntries(chats.map(({ id }) => [id, 200])));
  await change();
  await startEngine(box);
  await housekeeping(box);
}

test('credentials in prompts, calls and replies are not stored', async (t) => {
  const { box, provider, chat } = await open(t);
  const shot = screenshot(1, {
    url: 'https://admin:hunter2pw@example.com/app?token=TOKSECRET99&tab=billing',
    header: 'Authorization: Bearer sk-ant-api03-ABCDEFGHIJKLMNOP1234',
    password: 'swordfish',
  });
  provider.script(shot, 'It shows API_KEY=abcd1234efgh at commit 3f2a9c1d8e7b.');
  await chat.turn('Use sk-proj-TITLEKEY1234567890abcdef for the checkout.');
  const secrets = ['hunter2pw', 'TOKSECRET', 'ABCDEFGH', 'swordfish', 'abcd1234', 'TITLEKEY'];
  for (const secret of secrets) assert.deepEqual(filesHolding(box, secret), [], secret);
  assert.equal((await box.json('list'))[0].title, 'shop: Use *** for the checkout.');
  for (const word of ['example', 'billing', 'checkout', '3f2a9c1d8e7b'])
    assert.deepEqual(await found(box, word), ids(1), word);
});
