// The panel's library, selection of many, search hits, log, pause, totals and import.

import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import test from 'node:test';
import {
  assertAccessible,
  browserForTests,
  button,
  chooser,
  marked,
  NARROW,
  openPanel,
  settles,
  tile,
  tileIds,
} from './kit/browser.mjs';
import {
  assertSends,
  codexRecords,
  converse,
  ids,
  jsonLines,
  sandbox,
  note,
  png,
  refuse,
  screenshot,
} from './kit/index.mjs';

const browser = await browserForTests();

const IN_PROJECT = { client: { headers: { 'x-cam-project': '/home/user/story' } } };

test('a starred picture is pinned for the project from the library, and dropped for one conversation', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'synthetic Codex', IN_PROJECT);
  await chat.turn('The cast.', upload(1), upload(2));
  const page = await openPanel(browser, box, chat.id);
  await tile(page, 'IMG-002').click();
  await button(page, 'Star').click();
  await button(page, 'Close').click();
  await button(page, 'Library').click();
  await page.getByText('1 attachment · /home/user/story').waitFor();
  await chooser(page, 'Pin IMG-002 for the project').click();
  await settles(marked(box, chat, 'project_pinned'), ids(2));
  await assertAccessible(page, 'the library');

  const next = chat.another();
  await next.turn('A new scene.');
  assertSends(provider.last, [2]);
  await button(page, 'Show 1 without attachments').click();
  await page.getByRole('button', { name: /A new scene/ }).click();
  await tile(page, 'IMG-001').getByText('Project pin').waitFor();
  await chooser(page, 'Pin IMG-001').click();
  await settles(marked(box, next, 'pinned'), []);
  await next.turn('Without her.');
  assertSends(provider.last, []);
  await chat.turn('And here?');
  assertSends(provider.last, [2]);
});

test('a hit shows the words that matched, and "Use in this chat" sends it with the next prompt', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'synthetic Codex');
  provider.script(`${note(1, 'feedback: not approved yet')}\n\nSeen.`);
  await chat.another().turn('A lighthouse.', upload(1));
  await chat.turn('Only words.');
  const page = await openPanel(browser, box, chat.id, { viewport: NARROW });
  await page.getByRole('searchbox').fill('approved');
  await button(page, 'Search all conversations').click();
  await tile(page, 'IMG-001').getByText('Feedback not approved yet').waitFor();
  assert.equal(await tile(page, 'IMG-001').locator('mark').textContent(), 'approved');

  await tile(page, 'IMG-001').click();
  await button(page, 'Use in this chat').click();
  await page.getByRole('dialog').getByText('will include IMG-001').waitFor();
  await chat.turn('Like this one.');
  assertSends(provider.last, [1]);
});

test('a search gives its true count, and the hits beyond the first page', async (t) => {
  const { box, provider, chat } = await converse(t, 'synthetic Codex');
  const seeds = Array.from({ length: 205 }, (_, index) => index);
  provider.script(screenshot(seeds, { width: 32, height: 32 }), 'Done.');
  await chat.turn('Walk through the harbour.');
  const page = await openPanel(browser, box, chat.id);
  await page.getByRole('searchbox').fill('harbour');
  await page.getByText('205 matches').waitFor();
  await button(page, 'Next matches').click();
  await page.getByText('201–205').waitFor();
  await settles(async () => (await tileIds(page)).length, 5);
});

test('many pictures are starred, pinned, saved and forgotten together, and can come back', async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Codex', IN_PROJECT);
  await chat.turn('Frames.', ...[1, 2, 3, 4].map((seed) => upload(seed)));
  const other = chat.another();
  await other.turn('Elsewhere.', upload(2));
  const page = await openPanel(browser, box, chat.id);
  const downloads = [];
  page.on('download', (download) => downloads.push(download.suggestedFilename()));
  await button(page, 'Select').click();
  await tile(page, 'IMG-001').click();
  await tile(page, 'IMG-003').click({ modifiers: ['Shift'] });
  await chooser(page, 'Select IMG-001').click();
  await page.getByText('2 selected').waitFor();
  assert.deepEqual(await marked(box, chat, 'pinned')(), []);
  await assertAccessible(page, 'a selection');

  await button(page, 'Star').click();
  await settles(marked(box, chat, 'starred'), ids(2, 3));
  await button(page, 'Pin').click();
  await settles(marked(box, chat, 'pinned'), ids(2, 3));
  await button(page, 'Save').click();
  await settles(() => downloads, ['IMG-002-picture-2.png', 'IMG-003-picture-3.png']);
  await button(page, 'Forget…').click();
  await page.getByText("It will also be removed from the project's library.").waitFor();
  await button(page, 'Forget it everywhere').click();
  await settles(() => tileIds(page), ids(1, 4));
  assert.deepEqual((await box.detail(other.id)).attachments, []);

  await button(page, 'Set-up').click();
  await button(page, 'Let forgotten images come back…').click();
  await button(page, 'Everywhere').click();
  await page.getByRole('dialog').getByText('may come back').waitFor();
  await chat.turn('Go on.');
  await settles(async () => (await tileIds(page)).length, 4);
});

test('the log shows what was inserted, and names the suspect of a refusal and the way out', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'synthetic Codex');
  await chat.turn('One.', upload(1));
  await chat.turn('Only words.');
  const placeholder = provider.last.placeholder('IMG-001');
  provider.otherwise = refuse(400, { error: { message: 'Something <b>odd</b> happened.' } });
  await assert.rejects(chat.turn('Two.', upload(2)));

  const page = await openPanel(browser, box, chat.id, { viewport: NARROW });
  await button(page, 'Log').click();
  await page.getByText(/^Error: .*Something <b>odd<\/b> happened/).waitFor();
  await page.getByRole('button', { name: /^200 turn 2/ }).click();
  const accepted = page.locator('.log > li').nth(1);
  await accepted.getByText('Left out, from an earlier turn: IMG-001').waitFor();
  assert((await accepted.locator('pre').textContent()).includes(placeholder));
  await assertAccessible(page, 'the log');

  await button(page, 'Pause this conversation').click();
  await page.getByText('cam is paused, so').waitFor();
  await button(page, 'IMG-002').click();
  await settles(() => page.locator(':focus b').allTextContents(), ids(2));
});

test('the pause switches act on one conversation or on all, and the totals are broken down', async (t) => {
  const { box, provider, chat } = await converse(t, 'synthetic Codex');
  const other = chat.another();
  const heavy = (seed) => png(seed, { width: 200, height: 200 });
  await other.turn('Elsewhere.', box.file('2.png', heavy(2)));
  await chat.turn('Here.', box.file('1.png', heavy(1)));
  const page = await openPanel(browser, box, chat.id);
  const isPaused = (one) => async () => (await box.detail(one.id)).conversation.paused;
  await button(page, 'Pause cam').click();
  await page.getByRole('switch', { name: 'Pause this conversation' }).click();
  await settles(isPaused(chat), true);
  await chat.turn('Go on.');
  assertSends(provider.last, [heavy(1)]);
  await other.turn('Go on.');
  assertSends(provider.last, []);

  const all = page.getByRole('switch', { name: 'Pause all conversations' });
  await all.click();
  await settles(isPaused(other), true);
  await settles(() => all.getAttribute('aria-checked'), 'true');
  await all.click();
  await settles(isPaused(chat), false);
  await button(page, 'Close').click();

  await button(page, 'By day and conversation…').click();
  await button(page, 'By conversation').click();
  await page.getByRole('row', { name: /Elsewhere\. 2 [\d.]+ KB/ }).waitFor();
  await page.getByText(/of disk for 2 attachments/).waitFor();
  await assertAccessible(page, 'the totals');
});

test('an import is counted first, says what it skipped, and brings an old task into the panel', async (t) => {
  const box = await sandbox(t);
  const { meta, prompt, reply } = codexRecords;
  const id = randomUUID();
  const records = [meta(id), prompt('An old sketch.', png(1)), '{"damaged', reply('Seen.')];
  box.file(
    join(box.home, `.codex/sessions/2025/03/01/rollout-2025-03-01T12-00-00-${id}.jsonl`),
    jsonLines(records),
  );
  const page = await openPanel(browser, box);
  await button(page, 'Set-up').click();
  await button(page, 'Claude Code').click();
  await button(page, 'Only count').click();
  await page.locator('.outcome').getByText('.claude').waitFor();
  await button(page, 'Codex').click();
  await button(page, 'Only count').click();
  await page.getByText('An import would store 1 image').waitFor();
  assert.deepEqual(await box.json('list'), []);

  await button(page, 'Import').click();
  await page.getByText('Stored 1 image').waitFor();
  await page.getByText('because they are damaged: 1').waitFor();
  await button(page, 'Close').click();
  await tile(page, 'IMG-001').locator('img').waitFor();
});

test('a project pin that would void thinking is asked about first', async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Claude', {
    config: 'prefer = "size"',
    client: { system: 'Primary working directory: /home/user/story' },
  });
  await chat.turn('A picture.', upload(1));
  for (const words of ['Next.', 'And next.']) await chat.turn(words);
  const page = await openPanel(browser, box, chat.id);
  await tile(page, 'IMG-001').click();
  await button(page, 'Pin for project').click();
  await button(page, 'Change it anyway').waitFor();
  assert.deepEqual(await marked(box, chat, 'project_pinned')(), []);
  await button(page, 'Change it anyway').click();
  await settles(marked(box, chat, 'project_pinned'), ids(1));
});
