// The agents in the panel's set-up dialog.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import test, { after } from 'node:test';
import { assertAccessible, button, launchBrowser, NARROW, openPanel } from './kit/browser.mjs';
import { converse, filesIn } from './kit/index.mjs';

const browser = await launchBrowser();
after(() => browser.close());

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
