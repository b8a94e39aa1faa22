// The install and uninstall scripts and the plugin's launcher, against a release made in the sandbox.

import assert from 'node:assert/strict';
import { appendFileSync, chmodSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { machine } from 'node:os';
import { join, resolve } from 'node:path';
import test from 'node:test';
import {
  assertDirect,
  CAM,
  codex,
  codexExec,
  responsesProvider,
  sandbox,
  setUpCodex,
  filesIn,
} from './kit/index.mjs';
import { testUninstallScript } from './kit/uninstall-script.mjs';

const ROOT = resolve(import.meta.dirname, '..');
const SYSTEM = `${machine().replace('arm64', 'aarch64')}-${process.platform === 'darwin' ? 'macos' : 'linux'}`;

/** Its `cam` is a script that runs the real one, which would take seconds to compress. */
async function release(box) {
  const dir = join(box.home, 'release');
  const program = box.file('../build/cam', `#!/bin/sh\nexec '${CAM}' "$@"\n`);
  chmodSync(program, 0o755);
  for (const args of [
    ['archive', dir, program, SYSTEM],
    ['finish', dir],
  ]) {
    const { code, stderr } = await box.run(join(ROOT, 'scripts/package'), args);
    assert.equal(code, 0, stderr);
  }
  box.env.CAM_DOWNLOAD_URL = `file://${dir}`;
  const piped = (script, ...args) =>
    box.run('sh', ['-s', '--', ...args], { input: readFileSync(join(dir, script)) });
  return { dir, piped, installed: join(box.home, '.local/bin/cam') };
}

test('the scripts install, upgrade, refuse a wrong checksum, and uninstall with the plugin files gone', async (t) => {
  const box = await sandbox(t);
  const { dir, piped, installed } = await release(box);
  box.file('../.codex/config.toml', 'model = "x"\n');
  const before = filesIn(join(box.home, '.codex'));
  for (const run of ['install', 'upgrade'])
    assert.match((await piped('install.sh', 'codex')).stdout, /Codex is connected/, run);

  appendFileSync(join(dir, `cam-${SYSTEM}.tar.gz`), 'damage');
  assert.match((await piped('install.sh')).stderr, /checksum/);
  assert.deepEqual(readdirSync(join(installed, '..')), ['cam']);

  for (const gone of ['plugins', 'cam-marketplace'])
    rmSync(join(box.home, '.codex', gone), { recursive: true });
  assert.equal((await piped('uninstall.sh', '--purge')).code, 0);
  assert.deepEqual(filesIn(join(box.home, '.codex')), before);
  assert.deepEqual([existsSync(installed), existsSync(box.dataDir)], [false, false]);
});

testUninstallScript('uninstall.sh', ['sh'], /^\.(codex|config)\/.*cam-standby/);

test("the marketplace's launcher downloads cam when there is none", async (t) => {
  const box = await sandbox(t);
  const launcher = join(ROOT, 'plugins/cam/libexec/cam');
  const { installed } = await release(box);
  const { stdout } = await box.run(launcher, ['--version']);
  assert.equal(stdout, await box.cam('--version'));
  assert.ok(existsSync(installed));
});

test('when cam is deleted without uninstalling, the launcher gives Codex its direct connection back', async (t) => {
  const box = await sandbox(t);
  const provider = await responsesProvider(box);
  await setUpCodex(box, provider, { config: `openai_base_url = "${provider.url}"` });
  await box.cam('install', 'codex');
  await box.cam('stop');
  const [servers] = Object.entries(filesIn(join(box.home, '.codex/plugins'))).filter(([path]) =>
    path.endsWith('mcp.json'),
  );
  box.file(
    join(box.home, '.codex/plugins', servers[0]),
    servers[1].replace(/("CAM_PROGRAM": ")/, '$1/gone'),
  );
  assert.notEqual((await codexExec(box, provider, ['Hello'], { installed: true })).code, 0);
  await assertDirect(box, provider, await codex(box, provider, { installed: true }));
});
