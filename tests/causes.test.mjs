// The log, the notices and the errors say why, in the language of whoever asks. The engine runs in English throughout.

import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import test from 'node:test';
import { CAM, converse, ids, pdf, png, refuse } from './kit/index.mjs';
import { freePort } from './kit/sandbox.mjs';

const ROOT = resolve(import.meta.dirname, '..');

async function inChinese(box, ...args) {
  const { stdout, stderr } = await box.run(CAM, args, { env: { CAM_LANG: 'zh' } });
  return stdout + stderr;
}

test('the log names the limit for which each picture was fitted', async (t) => {
  const { box, chat, upload } = await converse(t, 'synthetic Codex', {
    config: '[[endpoints]]\nimage_edge = 300\nimage_bytes = 60_000',
  });
  const wide = box.file('wide.png', png(1, { width: 400, grain: 0 }));
  const heavy = box.file('heavy.png', png(2, { width: 200, height: 200, grain: 8 }));
  await chat.turn('Look.', wide, heavy, upload(3));
  assert.deepEqual((await box.json('log'))[0].fit_causes, [
    { reason: 'image_edge', limit: 300, is_learned: false, ids: ids(1) },
    { reason: 'image_bytes', limit: 60_000, is_learned: false, ids: ids(2) },
  ]);
  assert.match(await box.cam('log'), /300 pixels long: IMG-001\n.*60\.0 KB of base64: IMG-002/);
  assert.match(await inChinese(box, 'log'), /长边最多 300 像素.*IMG-001/);
});

test('a limit that a refusal has shown is named as such, and its notice is translated', async (t) => {
  const { box, provider, chat } = await converse(t, 'synthetic Claude');
  const message = 'At least one of the image dimensions exceed max allowed size: 1000 pixels';
  provider.script(refuse(400, { error: { message } }));
  await chat.turn('Look.', box.file('wide.png', png(1, { width: 1200, grain: 0 })));
  assert.match(await box.cam('log'), /1000 pixels long \(learned from a refusal\): IMG-001/);
  assert.match(await box.cam('list', chat.id), /image_edge is now 1000/);
  assert.match(await inChinese(box, 'list', chat.id), /上限 image_edge 现为 1000/);
  assert.ok((await inChinese(box, 'log')).includes(message), "the provider's words stay");
});

test("why a request passed through or failed is translated, apart from the system's words", async (t) => {
  const { box, provider, chat } = await converse(t, 'synthetic Codex');
  await chat.turn('Look.', box.file('report.pdf', pdf(1)));
  const unreachable = await box.route(`http://127.0.0.1:${await freePort()}`);
  await fetch(`${unreachable}/responses`, { method: 'POST', body: '{"input": [' });
  assert.equal(provider.requests.length, 1);

  const { bypass_cause, error } = (await box.json('log')).at(-1);
  assert.equal(bypass_cause, 'the body is not valid JSON');
  assert.match(error, /^cam: cannot reach 127/);
  const log = await inChinese(box, 'log');
  assert.match(log, /请求体不是有效的 JSON.*无法连接 127[^：]*：Connection refused.*请检查网络/s);

  assert.match(await inChinese(box, 'pin', chat.id, '9'), /此对话中没有/);
  const page = { op: 'page', conversation: chat.id, id: 'PDF-001', page: 7, language: 'zh' };
  await assert.rejects(box.api(page), /页码范围是 1 到 2/);
});

test('every phrase in the source has its string', () => {
  const strings = readFileSync(join(ROOT, 'locales/en/causes.ftl'), 'utf8');
  const crates = join(ROOT, 'crates');
  const sources = readdirSync(crates, { recursive: true }).filter((path) => path.endsWith('.rs'));
  const keys = sources.flatMap((path) => {
    const code = readFileSync(join(crates, path), 'utf8').replaceAll(/^\s*\/\/.*/gm, '');
    return Array.from(code.matchAll(/phrase!\(\s*"([^"]+)"/g), ([, key]) => key);
  });
  assert.ok(keys.length > 50);
  assert.deepEqual(
    keys.filter((key) => !strings.includes(`\n${key} = `)),
    [],
  );
});
