// Each control of the panel acts on what it names, and on nothing else.

import assert from 'node:assert/strict';
import test from 'node:test';
import {
  assertAccessible,
  browserForTests,
  button,
  chooser,
  marked,
  openPanel,
  settles,
  tile,
  tileIds,
} from './kit/browser.mjs';
import { converse, ids, refuse, screenshot } from './kit/index.mjs';

const browser = await browserForTests();

const IN_PROJECT = { client: { headers: { 'x-cam-project': '/home/user/story' } } };
const SMALL = { width: 320, height: 640 };
const REFUSAL = refuse(400, { error: { message: 'Something odd happened.' } });

test('what is typed in the note editor fires no shortcut, and Escape loses none of it', async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Codex');
  await chat.turn('Two.', upload(1), upload(2));
  const page = await openPanel(browser, box, chat.id);
  const { keyboard } = page;
  const text = page.getByRole('textbox', { name: 'Note', exact: true });
  await tile(page, 'IMG-001').click();
  await button(page, 'Add a note').click();
  await keyboard.press('Escape');
  await button(page, 'Add a note').click();
  await keyboard.type('one');
  await keyboard.press('Shift+Enter');
  await keyboard.type('cap');
  assert.equal(await text.inputValue(), 'one\ncap');

  await button(page, 'Add feedback').click();
  await keyboard.type('crop');
  await button(page, 'Add feedback').click();
  await page.locator('.feedback button').last().click();
  await keyboard.type('cp');
  await text.press('Escape');
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  await tile(page, 'IMG-001').click();
  await text.press('Enter');
  await button(page, 'Edit note').waitFor();
  const [{ note }] = (await box.detail(chat.id)).attachments;
  assert.match(note.text, /^one\scap$/);
  assert.deepEqual(note.feedback, ['crop']);
  assert.deepEqual(await marked(box, chat, 'pinned')(), []);
});

test("a fork's own search hit is pinned in the fork, and its parent's shows the parent's pin", async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Codex');
  await chat.turn('The harbour.', upload(1), upload(2));
  const fork = chat.fork();
  await fork.turn('Another way.');
  await chat.turn('The harbour later.', upload(3));
  await box.cam('pin', chat.id, '3');
  const page = await openPanel(browser, box, fork.id);
  await page.getByRole('searchbox').fill('harbour');
  await settles(() => chooser(page, 'Pin IMG-003').getAttribute('aria-checked'), 'true');
  await chooser(page, 'Pin IMG-001').click();
  await button(page, 'All chats').click();
  await chooser(page, 'Pin IMG-002').click();
  await settles(marked(box, fork, 'pinned'), ids(1, 2));
  assert.deepEqual(await marked(box, chat, 'pinned')(), ids(3));
});

test('the button for a selection from both modes does only what its label says', async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Codex');
  const other = chat.another();
  await other.turn('The harbour.', upload(2));
  await chat.turn('The harbour.', upload(1, 'harbour.png'));
  await box.cam('auto', other.id, 'off');
  const page = await openPanel(browser, box, chat.id);
  await page.getByRole('searchbox').fill('harbour');
  await button(page, 'All chats').click();
  await settles(() => tileIds(page), ids(1, 1));
  await button(page, 'Select').click();
  await button(page, 'Select all').click();
  for (const pinned of [ids(1), []]) {
    await button(page, 'Pin').click();
    await settles(marked(box, chat, 'pinned'), pinned);
  }
  // Changes are saved in order, so the earlier ones are done once this one shows.
  await button(page, 'Star').click();
  await settles(marked(box, chat, 'starred'), ids(1));
  const [{ checked }] = (await box.detail(other.id)).attachments;
  assert(checked);
});

test("another conversation's picture is named as such, and its ID is not offered", async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Codex', IN_PROJECT);
  const other = chat.another();
  await other.turn('The cast.', upload(2));
  await chat.turn('Mine.', upload(1));
  await box.cam('star', other.id, '1');
  const page = await openPanel(browser, box, chat.id);
  await button(page, 'Library').click();
  await tile(page, 'IMG-001').getByText('The cast.').click();
  await page.getByText(/IMG-001 of another conversation: “.*The cast\.”/).waitFor();
  assert.equal(await button(page, 'Copy ID').count(), 0);
  await button(page, 'Forget…').click();
  await page.getByText(/IMG-001 in “.*The cast\.”.*out of that conversation/).waitFor();
  await assertAccessible(page, "another conversation's picture");
});

test("a side chat's pause says that it is its parent's too", async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'synthetic Codex');
  await chat.turn('Main.');
  const side = chat.sideChat();
  provider.otherwise = REFUSAL;
  await assert.rejects(side.turn('Aside.', upload(1)));
  const page = await openPanel(browser, box, side.id);
  const hint = 'pauses the parent conversation too';
  await button(page, 'Log').click();
  await page.locator('.log').getByText(hint).waitFor();
  await button(page, 'Pause cam').click();
  await page.getByRole('dialog').getByText(hint).waitFor();
});

test('on a small screen with notices, the question before forgetting can be cancelled', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'synthetic Codex');
  await chat.turn('Three.', upload(1), upload(2), upload(3));
  provider.otherwise = REFUSAL;
  await assert.rejects(chat.turn('One more.', upload(4)));
  await box.cam('pause');
  const page = await openPanel(browser, box, chat.id, { viewport: SMALL });
  for (const name of ['Select', 'Select all', 'Forget…']) await button(page, name).click();
  await button(page, 'Cancel').waitFor();
  const bar = await page.locator('.selection-bar').boundingBox();
  assert(bar.y + bar.height <= SMALL.height, JSON.stringify(bar));
  await button(page, 'Cancel').click();
});

test('a stack of rewound screenshots is marked as rewound', async (t) => {
  const { box, provider, chat } = await converse(t, 'synthetic Codex');
  await chat.turn('Hello.');
  provider.script(screenshot([1, 2, 3, 4, 5, 6, 7]), 'Done.');
  await chat.turn('Look around.');
  chat.rewind();
  await chat.turn('Rather not.');
  const page = await openPanel(browser, box, chat.id);
  await settles(() => page.locator('.stack .fate').allTextContents(), ['Rewound']);
});
