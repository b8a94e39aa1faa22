// What an uninstall script must do by itself, once cam is gone.

import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import test from 'node:test';
import { filesIn, sandbox } from './index.mjs';

/**
 * Declares the tests of the script `name`, which the command `[shell, ...flags]` runs. `standbyFiles`
 * matches those of the standby's paths that this script has to remove.
 */
export function testUninstallScript(name, [shell, ...flags], standbyFiles) {
  const script = resolve(import.meta.dirname, '../../plugins/cam/libexec', name);
  const uninstall = (box) => box.run(shell, [...flags, script]);

  test(`${name} restores Codex and Claude Code with cam itself gone`, async (t) => {
    const box = await sandbox(t);
    const pasted = await box.route('http://127.0.0.1:9');
    for (const text of [
      '# mine\r\nmodel = "x"\r\n\r\n[tui]\r\n',
      "model_provider = 'm'\n[model_providers.m]\nbase_url = 'http://a/$1&' # why\n",
      `#:schema x.json\n[marketplaces.cam]\nsource = 'mine'\n[model_providers.p]\nbase_url = "${pasted}"\n`,
    ]) {
      const config = box.file('../.codex/config.toml', text);
      await box.cam('install', 'codex', 'claude');
      box.file(config, readFileSync(config, 'utf8').replace(/^# .*cam /gm, '  $&'));
      assert.equal((await uninstall(box)).code, 0);
      assert.equal(readFileSync(config, 'utf8'), text);
      assert.equal(existsSync(join(box.home, '.claude/skills/cam')), false);
      assert.deepEqual(
        Object.keys(filesIn(box.home)).filter((path) => standbyFiles.test(path)),
        [],
      );
    }
  });

  test(`${name} keeps a byte-order mark and a missing final newline, and removes the guard`, async (t) => {
    const box = await sandbox(t);
    const inline = '\uFEFFmcp_servers = { mine = { command = "x", required = true } }\r\n';
    for (const text of [
      inline,
      '\uFEFFmodel = "x"\r\n',
      'model = "x"',
      '\uFEFFmodel = "x"\r\n[tui]',
    ]) {
      for (const isSuspended of [false, true]) {
        const config = box.file('../.codex/config.toml', text);
        await box.cam('install', 'codex');
        if (isSuspended) await box.cam('stop', '--all');
        assert.equal(readFileSync(config, 'utf8').includes('cam-guard'), isSuspended);
        assert.match((await uninstall(box)).stdout, /already gone/);
        assert.equal(readFileSync(config, 'utf8'), text);
      }
    }
  });
}
