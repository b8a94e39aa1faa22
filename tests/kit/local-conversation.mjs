// One conversation with a local model, played directly and then through cam.

import assert from 'node:assert/strict';
import { converse, fetchImages } from './conversation.mjs';
import { screenshot } from './screenshots.mjs';
import { LOCAL_MODEL } from './servers.mjs';

/** The light clients for Chat Completions, Messages and Responses. The last has no tools. */
export const LOCAL_CLIENTS = ['synthetic OpenCode', 'synthetic Claude', 'plain Responses'];

/**
 * Demands that what the server takes directly it takes through cam, and that the rendered prompts hold
 * the briefing, the placeholder and the picture that the model asks for.
 * Returns whether the server took a tool's picture directly, and how many attempts it refused through cam.
 */
export async function compareWithDirect(t, server, client, model = LOCAL_MODEL) {
  const open = async (direct) => {
    const opened = await converse(t, client, { client: { model, direct } });
    server.judgeFor(opened.provider);
    return opened;
  };
  const direct = await open(true);
  await direct.chat.turn('Look at this.', direct.upload(1));
  await direct.chat.turn('Go on.');
  let takesToolPicture;
  if (direct.provider.last.tools.length > 0) {
    direct.provider.script(screenshot(2));
    takesToolPicture = await direct.chat.turn('Take a screenshot.').then(
      () => true,
      () => false,
    );
  }
  const { provider, chat, upload } = await open(false);
  await assertModelGetsPictureBack(provider, chat, upload(1), { takesToolPicture });
  return { takesToolPicture, refused: provider.refused.length };
}

/** Plays an upload, a later turn and a request for the picture, in the way that the briefing teaches. */
export async function assertModelGetsPictureBack(
  provider,
  chat,
  path,
  { takesToolPicture, isBriefedAtOnce = true } = {},
) {
  await chat.turn('Look at this.', path);
  if (isBriefedAtOnce) assert.match(provider.last.prompt, /\[cam\] The user runs cam/);
  assert.match(provider.last.prompt, /\[IMG-001/);
  assert.equal(provider.last.promptImages, 1);

  await chat.turn('Go on.');
  const { prompt, promptImages } = provider.last;
  assert.match(prompt, /\[cam\] The user runs cam/);
  assert.match(prompt, /\[IMG-001 left out/);
  assert.equal(promptImages, 0);

  if (prompt.includes('reply "need IMG-n"')) {
    provider.script('need IMG-001');
    await chat.turn('What was in it?');
    await chat.turn('Here it is.');
  } else {
    if (takesToolPicture === false) return;
    provider.script(fetchImages(1));
    await chat.turn('What was in it?');
  }
  assert.equal(provider.last.promptImages, 1, 'the picture reaches the model');
}
