// The conversations of the recorded store.
//
// Each is a generator that plays one conversation in three parts, with a `yield` between them: the first while the
// language is English, the second after it has changed to Chinese, and the third on a copy of the finished store.
// The third part may script no replies, since only its requests are recorded.

import {
  call,
  fetchImages,
  ids,
  note,
  pdf,
  plainMessages,
  plainResponses,
  png,
  Refusal,
  screenshot,
  syntheticClaude,
  syntheticCodex,
  syntheticGemini,
  syntheticOpencode,
} from '../kit/index.mjs';

const TINY = { width: 24, height: 16 };
const shoot = (...seeds) => screenshot(seeds, TINY);
const textBlock = (text) => ({ type: 'text', text });
const named = (chat, id) => Object.assign(chat, { id });

/** Returns a relative path, so that the store names no folder of the machine that recorded it. */
function file(box, name, bytes) {
  box.file(name, bytes);
  return name;
}

const picture = (box, seed, size = TINY) => file(box, `picture-${seed}.png`, png(seed, size));

/** The id that cam made up for the latest conversation. */
const latestId = async (box) => (await box.json('list'))[0].id;

/** A turn that brings nothing, and one that needs the next ID. */
async function goOn(box, chat) {
  await chat.turn('Go on.');
  await chat.turn('One more.', picture(box, 999));
}

export const CONVERSATIONS = {
  async *'Claude Code with thinking, late notes, a pin and pruned images'(box, { messages }) {
    const chat = named(await syntheticClaude(box, messages), 'claude-notes');
    const results = chat.toolResults.bind(chat);
    chat.toolResults = (...args) => {
      const [message] = results(...args);
      return [{ ...message, content: [...message.content, textBlock('Tool loaded.')] }];
    };
    messages.script(`${note(1, 'character: Mira | red coat')}\n\nA sketch.`);
    await chat.turn('[Image #1] look', picture(box, 1), picture(box, 2));
    messages.script(shoot(3, 4));
    await chat.turn('Take two screenshots.');
    await box.cam('pin', chat.id, 'IMG-003');
    await chat.turn(
      '[Image #3] and the report',
      picture(box, 5),
      file(box, 'a.pdf', pdf(1, { padding: 200 })),
    );
    await chat.turn('Thank you.');
    yield;
    messages.script(
      `${note(2, 'place: harbour | lanterns')}\n${note(1, 'feedback: too dark')}\n\nNoted.`,
    );
    await chat.turn('The first is too dark.', picture(box, 6));
    await box.cam('note', chat.id, 'IMG-004', '灯塔 at dusk');
    const pruned = '[media removed: request limit.]';
    chat.history[0].content[1] = textBlock(`<system-reminder>\n${pruned}\n</system-reminder>`);
    chat.history[4].content[0].content[0] = textBlock(pruned);
    await chat.turn('Still there?');
    await chat.suggest();
    yield;
    await goOn(box, named(chat.fork(), 'claude-notes-new-fork'));
    await goOn(box, chat);
  },

  async *'Claude Code after a compaction, with an index, a restored pin and a fork'(
    box,
    { messages },
  ) {
    const chat = named(
      await syntheticClaude(box, messages),
      '00000000-0000-4000-8000-000000000001',
    );
    messages.script(shoot(12), `${note(1, 'place: harbour | green buoys')}\n\nTwo drafts.`);
    await chat.turn('Draft a storyboard.', picture(box, 11));
    await chat.turn('And this one.', picture(box, 13));
    await box.cam('pin', chat.id, 'IMG-002');
    await chat.compact();
    await chat.turn('Where were we?');
    yield;
    await box.cam('note', chat.id, 'IMG-003', 'A note that the index lacks');
    const fork = named(chat.fork(), 'claude-compacted-fork');
    await fork.turn('In the fork.', picture(box, 14));
    await chat.turn('In the parent.', picture(box, 15));
    yield;
    await named(chat.fork(), 'claude-compacted-new-fork').turn('In a new fork.');
    await fork.turn('Go on.');
    await chat.turn('Go on.');
    await chat.compact();
    await chat.turn('After a second summary.');
  },

  async *'Claude Code with a compaction in the middle of a turn, and a rewind'(box, { messages }) {
    const chat = named(
      await syntheticClaude(box, messages),
      '00000000-0000-4000-8000-000000000002',
    );
    await chat.turn('An earlier picture.', picture(box, 21));
    chat.contextIsFull = true;
    messages.script(shoot(23), shoot(24));
    await chat.turn('Match this one.', picture(box, 22));
    await chat.turn('Good.');
    yield;
    await chat.turn('The wrong picture.', picture(box, 25));
    chat.rewind();
    await chat.turn('The right picture.', picture(box, 26));
    yield;
    await goOn(box, chat);
  },

  async *'Claude Code with a learned limit and a fitted copy'(box, { messages }) {
    const model = 'claude-sonnet-4-5';
    messages.screen = ({ body, images }) => {
      if (body.model !== model || images.length <= 2) return;
      const message = `Too much media: 0 document pages + ${images.length} images > 2`;
      throw new Refusal(message, { limit: 'images' });
    };
    const chat = named(await syntheticClaude(box, messages, { model }), 'claude-limit');
    await chat.turn('A banner.', picture(box, 31, { width: 2400, height: 32, grain: 0 }));
    await box.cam('pin', chat.id, 'IMG-001');
    await chat.turn('Two more.', picture(box, 32), picture(box, 33));
    yield;
    await chat.turn('Thank you.');
    yield;
    await chat.turn('Go on.');
    await chat.turn('Three more.', ...[34, 35, 36].map((seed) => picture(box, seed)));
  },

  async *'Codex with fetches, a duplicate, a fork and a side chat'(box, { responses }) {
    const chat = named(await syntheticCodex(box, responses), 'codex-family');
    const large = picture(box, 41, { width: 64, height: 48, grain: 1 });
    const twin = file(box, 'twin.png', png(42, { ...TINY, comment: 'other bytes' }));
    await chat.turn('Three pictures.', large, picture(box, 42), twin);
    responses.script(call('cam_view_image', { ids: ids(1), region: [0, 0, 32, 32] }));
    await chat.turn('Look at the corner.');
    await box.cam('pin', chat.id, 'IMG-002');
    yield;
    responses.script(`${note(1, 'character: Mira | in profile')}\n\nNoted.`);
    await chat.turn('That is Mira.');
    const fork = named(chat.fork(), 'codex-fork');
    await fork.turn('In the fork.', picture(box, 43));
    await box.cam('unpin', fork.id, 'IMG-002');
    const side = named(chat.sideChat(), 'codex-side');
    await side.turn('On the side.', picture(box, 44));
    yield;
    await side.turn('Go on.');
    await fork.turn('Go on.');
    await goOn(box, chat);
  },

  async *'Codex with an overview, stopped in the middle of a turn'(box, { responses }) {
    const chat = named(await syntheticCodex(box, responses), 'codex-overview');
    const flat = { ...TINY, grain: 0 };
    await chat.turn('Two pictures.', picture(box, 51, flat), picture(box, 52, flat));
    responses.script(call('cam_view_image', { ids: ids(1, 2), overview: true }));
    await chat.turn('Compare them.');
    await chat.turn('Thank you.');
    yield;
    responses.script([fetchImages(2), shoot(54)]);
    await chat.turn('Check this against the second.', picture(box, 53));
    chat.history.pop();
    yield;
    chat.absorb(await chat.post(chat.request()));
    await chat.turn('Go on.');
  },

  async *'Codex with Auto-select off, unchecks and a new upload'(box, { responses }) {
    const chat = named(await syntheticCodex(box, responses), 'codex-manual');
    await chat.turn('Four pictures.', ...[61, 62, 63, 64].map((seed) => picture(box, seed)));
    await box.cam('auto', chat.id, 'off');
    await box.cam('uncheck', chat.id, ...ids(1, 2));
    responses.script('need IMG-001');
    await chat.turn('Without the first two.');
    yield;
    await chat.turn('The second after all.', picture(box, 62));
    // No request has acted on this one yet.
    await box.cam('uncheck', chat.id, 'IMG-003');
    yield;
    await goOn(box, chat);
  },

  async *'Codex with a compaction in the middle of a turn'(box, { responses }) {
    const chat = named(await syntheticCodex(box, responses), 'codex-compacted');
    responses.script(shoot(72, 73), `${note(3, 'screen: login | empty form')}\n\nDone.`);
    await chat.turn('Try the app.', picture(box, 71));
    await box.cam('pin', chat.id, 'IMG-002');
    chat.contextIsFull = true;
    responses.script(shoot(75));
    await chat.turn('Match this one.', picture(box, 74));
    yield;
    await chat.turn('Good.');
    yield;
    await chat.turn('Go on.');
    await chat.compact();
    await chat.turn('After a second summary.');
  },

  async *'Codex with an image that waits for a cold cache'(box, { responses }) {
    const chat = named(await syntheticCodex(box, responses), 'codex-waiting');
    await chat.turn('A picture.', picture(box, 76));
    yield;
    responses.script('A long answer. '.repeat(1100), 'Short.');
    // The long answer must come before a request, for the provider to have it cached.
    chat.absorb(await chat.post(chat.request()));
    chat.absorb(await chat.post(chat.request()));
    await chat.turn('Next.');
    yield;
    await chat.turn('Go on.');
  },

  async *'Codex with a forgotten image'(box, { responses }) {
    const chat = named(await syntheticCodex(box, responses), 'codex-forgotten-image');
    await chat.turn('Harmless.', picture(box, 81));
    await chat.turn('This shows a password.', picture(box, 82));
    await box.cam('forget', chat.id, 'IMG-002', '--yes');
    await chat.turn('Also harmless.', picture(box, 83));
    yield;
    await box.cam('auto', chat.id, 'off');
    await box.cam('forget', chat.id, 'IMG-003', '--yes');
    yield;
    await named(chat.fork(), 'codex-forgotten-image-new-fork').turn('In a new fork.');
    await goOn(box, chat);
  },

  async *'a forgotten conversation'(box, { responses }) {
    const chat = named(await syntheticCodex(box, responses), 'codex-forgotten');
    await chat.turn('This shows a password too.', picture(box, 86));
    yield;
    await box.cam('forget', chat.id, '--yes');
    yield;
    await chat.turn('Go on.');
  },

  async *'Gemini CLI, which names no conversation'(box, { gemini }) {
    const chat = await syntheticGemini(box, gemini);
    gemini.script(shoot(92));
    await chat.turn('Look at this.', picture(box, 91));
    const id = await latestId(box);
    await chat.turn('And at this.', picture(box, 93));
    await box.cam('pin', id, 'IMG-003');
    yield;
    await box.cam('note', id, 'IMG-001', 'The harbour from above');
    await chat.turn('Thank you.');
    yield;
    // A resumed session has a new context.
    const [context] = chat.history[0].parts;
    context.text = context.text.replace('our chat.', 'our chat. It is another day.');
    await goOn(box, chat);
  },

  async *'Gemini CLI after a compaction'(box, { gemini }) {
    const chat = await syntheticGemini(box, gemini);
    await chat.turn('Two pictures.', picture(box, 96), picture(box, 97));
    await box.cam('pin', await latestId(box), 'IMG-002');
    await chat.turn('Thank you.');
    await chat.compact();
    await chat.turn('Where were we?');
    yield;
    await chat.turn('A third.', picture(box, 98));
    yield;
    await goOn(box, chat);
  },

  async *'OpenCode with images in carrier messages'(box, providers) {
    const chat = named(await syntheticOpencode(box, providers.chat), 'opencode-carriers');
    providers.chat.script([shoot(102), shoot(103)]);
    await chat.turn('Compare the app with this.', picture(box, 101));
    providers.chat.script(fetchImages(2));
    await chat.turn('Look at the second again.');
    await box.cam('pin', chat.id, 'IMG-003');
    yield;
    await box.cam('note', chat.id, 'IMG-002', 'Lanterns in the rain');
    await chat.turn('Thank you.');
    yield;
    await goOn(box, chat);
  },

  async *'OpenCode after a compaction'(box, providers) {
    const chat = named(await syntheticOpencode(box, providers.chat), 'opencode-compacted');
    await chat.turn('Two pictures.', picture(box, 106), picture(box, 107));
    await box.cam('pin', chat.id, 'IMG-001');
    await chat.turn('Thank you.');
    chat.compact();
    await chat.turn('Continue if you have next steps.');
    yield;
    await chat.turn('A third.', picture(box, 108));
    yield;
    await goOn(box, chat);
  },

  async *'a script on the Messages SDK, with no id and no tools'(box, { messages }) {
    const chat = await plainMessages(box, messages, { system: 'You describe pictures.' });
    await chat.turn('Describe these.', picture(box, 111), picture(box, 112));
    await chat.turn('Shorter.');
    yield;
    messages.script('need IMG-002');
    await chat.turn('What colour was the second?');
    yield;
    await goOn(box, chat);
  },

  async *"a script on the Responses SDK, whose prompts hold agents' phrases"(box, { responses }) {
    const chat = await plainResponses(box, responses);
    const reminder = '<system-reminder>Be brief.</system-reminder>';
    await chat.turn([reminder, 'Describe this.'], picture(box, 116));
    await chat.turn(['And this.', '<environment_context>A shell.'], picture(box, 117));
    yield;
    await chat.turn('Shorter.');
    yield;
    await goOn(box, chat);
  },
};
