// `cam demo`: what it prints, what it leaves for the panel to show, and that it leaves nothing behind.

import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { CAM, sandbox, until } from './kit/index.mjs';

function assertNothingLeft(box) {
  assert.deepEqual(
    [readdirSync(box.env.TMPDIR), existsSync(box.dataDir), box.escapes],
    [[], false, []],
  );
}

test('off a terminal it prints the sizes and ends, in Chinese too', async (t) => {
  const box = await sandbox(t, { env: { CAM_LANG: 'zh' } });
  const output = await box.cam('demo');
  assert.match(output, /^ +7 +4\d\.\d MB +\d+\.\d KB .*这部短片/m);
  assert.match(output, /--keep/);
  assertNothingLeft(box);
});

test('with --keep it serves a conversation that shows all of the panel', async (t) => {
  const box = await sandbox(t);
  const demo = box.spawn(CAM, ['demo', '--keep', '--json']);
  await until(() => demo.stdout.endsWith('\n}\n'));
  const { conversation, requests, panel } = JSON.parse(demo.stdout);
  const api = async (request) => {
    const options = {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(request),
    };
    return (await fetch(new URL('api', panel), options)).json();
  };

  const seventh = requests.find(({ turn }) => turn === 7);
  assert.ok(seventh.bytes_in > 42e6 && seventh.bytes_out < 20e3, JSON.stringify(seventh));
  assert.equal(
    (await api({ op: 'stats', conversation: null })).bytes_out,
    requests.reduce((sum, { bytes_out: bytes }) => sum + bytes, 0),
  );

  const { attachments, children, stats, notices } = await api({ op: 'detail', conversation });
  const where = (matches) => attachments.filter(matches).map(({ id }) => id);
  assert.deepEqual(
    where((row) => row.pinned),
    ['IMG-001'],
  );
  assert.deepEqual(
    where((row) => row.fetched),
    ['IMG-005'],
  );
  assert.deepEqual(
    where((row) => row.note?.feedback.length),
    ['IMG-005', 'IMG-006'],
  );
  assert.deepEqual(
    where((row) => row.note?.name === 'Mira'),
    ['IMG-001', 'IMG-006'],
  );
  assert.deepEqual(
    where((row) => row.pages === 2),
    ['PDF-011'],
  );
  assert.deepEqual(
    where((row) => row.fitted),
    ['IMG-026'],
  );
  assert.deepEqual(
    where((row) => row.defect),
    ['IMG-027'],
  );
  assert.deepEqual(
    where((row) => row.same_as === 'IMG-001'),
    ['IMG-010'],
  );
  assert.ok(where((row) => row.before_compaction).includes('IMG-009'));
  assert.deepEqual(children.map((child) => child.conversation.relation).toSorted(), [
    'side_chat',
    'subagent',
  ]);
  assert.ok(stats.cache_read_tokens > 0);
  assert.deepEqual(notices, []);

  const manual = (await api({ op: 'conversations' })).find(({ auto }) => !auto);
  assert.deepEqual((await api({ op: 'detail', conversation: manual.id })).needed, ['IMG-002']);

  // An agent that was connected to this engine would be left pointing at nothing.
  const settings = box.file(join(box.home, '.codex/config.toml'), '# mine\n');
  await api({ op: 'connect', agent: 'codex', on: true });
  assert.equal(readFileSync(settings, 'utf8'), '# mine\n');

  demo.process.kill('SIGINT');
  assert.equal((await demo.finish()).code, 0);
  assertNothingLeft(box);
});

test('Ctrl-C in the middle still cleans up', async (t) => {
  const box = await sandbox(t);
  const demo = box.spawn(CAM, ['demo']);
  await until(() => /\d MB +\d/.test(demo.stdout));
  demo.process.kill('SIGINT');
  const { code, stderr } = await demo.finish();
  assert.deepEqual([code, stderr], [130, '']);
  assertNothingLeft(box);
});
