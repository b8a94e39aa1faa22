// The panel's set-up dialog.

import assert from 'node:assert/strict';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { assertAccessible, browserForTests, button, NARROW, openPanel } from './kit/browser.mjs';
import {
  assertSends,
  converse,
  filesIn,
  housekeeping,
  makeIdle,
  png,
  startEngine,
} from './kit/index.mjs';

const browser = await browserForTests();

test('an agent is connected by a double click, and removed without a trace after a warning', async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Codex');
  await chat.turn('Look.', upload(1), upload(2));
  await box.cam('forget', chat.id, 'IMG-001', '--yes');
  box.file('../.codex/config.toml', 'model = "x"\n');
  const codexFiles = () => filesIn(join(box.home, '.codex'));
  const before = codexFiles();

  const page = await openPanel(browser, box, chat.id, { viewport: NARROW });
  await button(page, 'Set-up').click();
  const dialog = page.getByRole('dialog');
  const gemini = dialog.getByRole('group', { name: 'Gemini CLI' });
  await gemini.getByText('cam run gemini').waitFor();
  assert.equal(await gemini.getByRole('button').count(), 0);

  // The engine answers between the two clicks.
  const codex = dialog.getByRole('group', { name: 'Codex' });
  await button(codex, 'Enable plugin').click();
  await dialog.getByText('Restart Codex').waitFor();
  await button(codex, 'Disable plugin').dispatchEvent('click', { detail: 2 });
  await button(dialog, 'Dismiss').click();
  await dialog.getByText('Restart Codex').waitFor({ state: 'detached' });
  await codex.getByText('Connected', { exact: true }).waitFor();

  await button(codex, 'Disable plugin').click();
  await codex.getByText('sends them again').waitFor();
  await button(codex, 'Cancel').click();
  await button(codex, 'Remove…').click();
  await assertAccessible(page);
  await button(codex, 'Remove it').click();
  await codex.getByText('Not connected').waitFor();
  assert.deepEqual(codexFiles(), before);
});

test('one forgotten attachment is let back, and so is one forgotten conversation', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'synthetic Codex', {
    config: 'auto = false',
  });
  const other = chat.another();
  await other.turn('Mine.', upload(3));
  await chat.turn('One.', upload(1));
  await chat.turn('Two.', upload(2));
  await box.cam('forget', chat.id, '1', '2', '--yes');
  await box.cam('forget', other.id, '--yes');
  const page = await openPanel(browser, box, chat.id, { viewport: NARROW });
  await button(page, 'Set-up').click();
  const letBack = async (name) => {
    await button(page, 'Let forgotten images come back…').click();
    const undone = page.waitForResponse((one) => one.request().postData()?.includes('undo_forget'));
    await page.getByRole('button', { name }).click();
    assert.equal(await (await undone).json(), 1);
  };

  await letBack('IMG-002 · Turn 2');
  await chat.turn('Go on.');
  assertSends(provider.last, [2]);
  await letBack('Codex conversation of');
  await other.turn('Go on.');
  assertSends(provider.last, [3]);
});

test('the unchecks of an expired conversation are cleared', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'synthetic Codex', {
    config: 'auto = false',
  });
  await chat.turn('One.', upload(1));
  await box.cam('uncheck', chat.id, '1');
  await makeIdle(box, { [chat.id]: 200 });
  await startEngine(box);
  const other = chat.another();
  await other.turn('Mine.', upload(2));
  await housekeeping(box);
  const page = await openPanel(browser, box, other.id, { viewport: NARROW });
  await button(page, 'Set-up').click();
  await button(page, 'Let forgotten images come back…').click();
  await page.getByRole('button', { name: 'Codex conversation of' }).click();
  await page.getByText('Its images are checked').first().waitFor();
  await chat.turn('Go on.');
  assertSends(provider.last, [1]);
});

test('the set-up finds a missing file, tests the connection and gives a base URL', async (t) => {
  const { box, provider, chat } = await converse(t, 'synthetic Codex', {
    config: '[[endpoints]]\nimage_edge = 300',
  });
  await chat.turn('Look.', box.file('wide.png', png(1, { width: 400, grain: 0 })));
  const page = await openPanel(browser, box, chat.id, { viewport: NARROW });
  await button(page, 'Log').click();
  await page.locator('.log .fold').click();
  await page.getByText('since an image may be at most 300 pixels long: IMG-001').waitFor();

  const blobs = join(box.dataDir, 'blobs');
  for (const name of readdirSync(blobs)) rmSync(join(blobs, name));
  box.file(
    '../.claude/settings.json',
    JSON.stringify({ env: { ANTHROPIC_BASE_URL: provider.url } }),
  );
  await button(page, 'Set-up').click();
  const dialog = page.getByRole('dialog');
  await dialog.getByText('missing or cut short: IMG-001 in "Look."').waitFor();
  assert.equal(await dialog.getByText('No problems found').count(), 0);

  await button(dialog, 'Test the connection to the providers').click();
  await dialog.getByText(/Claude Code reaches 127/).waitFor();
  await dialog.getByRole('textbox', { name: "The provider's base URL" }).fill(provider.url);
  await button(dialog, 'Get a URL').click();
  await dialog.getByText(await box.route(provider.url)).waitFor();
  await assertAccessible(page);
});

test('an agent under cam run is shown as open, and not as unconnected', async (t) => {
  const { box, chat } = await converse(t, 'Claude Code');
  await chat.turn('Hello.');
  const page = await openPanel(browser, box, chat.id);
  await button(page, 'Set-up').click();
  const claude = page
    .locator('.setup[aria-busy=false]')
    .getByRole('group', { name: 'Claude Code' });
  assert.equal(await claude.locator('.fate').textContent(), '1 open through cam');
});
