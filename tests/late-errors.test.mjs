// What goes wrong after a reply has begun is logged, and a slow retry keeps its socket alive.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import test from 'node:test';
import { controlTimers } from './kit/clock.mjs';
import { converse, overSocket, pause, raw, refuse, until } from './kit/index.mjs';

const event = (data) => `data: ${JSON.stringify(data)}\n\n`;
const FIRST_WORDS = {
  'synthetic Codex': { type: 'response.output_text.delta', delta: 'It is' },
  'synthetic Claude': { type: 'content_block_start', content_block: { type: 'text', text: 'It' } },
  'synthetic OpenCode': { choices: [{ delta: { content: 'It is' } }] },
  'synthetic Gemini': { candidates: [{ content: { parts: [{ text: 'It is' }] } }] },
};
const ERROR = { type: 'error', error: { message: 'The quokka fell over.' } };
const CUT = /^cam: the reply was cut short/;

/** Waits until the log has so many entries, and returns the last. */
function loggedEntry(box, count) {
  return until(async () => (await box.json('log'))[count - 1], `entry ${count} of the log`);
}

for (const [client, words] of Object.entries(FIRST_WORDS)) {
  test(`${client}: an error or a cut after the first words is logged`, async (t) => {
    const { box, provider, chat, upload } = await converse(t, client);
    const endings = [
      [(response) => response.end(event(ERROR)), /^The quokka fell over\.$/],
      [(response) => response.destroy(), CUT],
      [(response) => response.end(), CUT],
    ];
    await chat.turn('Look.', upload(1));
    assert.equal((await loggedEntry(box, 1)).error, null);
    chat.history.push(chat.prompt('And this?', [upload(2)]));
    for (const [index, [end, expected]] of endings.entries()) {
      const begun = Promise.withResolvers();
      provider.script(raw((response) => begun.resolve(response)));
      const { url, headers, body } = chat.request();
      const answer = fetch(url, { method: 'POST', headers, body });
      const upstream = await begun.promise;
      upstream.writeHead(200).write(event(words));
      const reader = (await answer).body.getReader();
      await reader.read();
      end(upstream);
      const entry = await loggedEntry(box, index + 2);
      assert.equal(entry.status, 200);
      assert.match(entry.error, expected);
    }
    assert.match(await box.cam('log'), /The quokka fell over/);
  });
}

test('on a WebSocket, an error, a close or a cut after the first words is logged', async (t) => {
  const { box, provider, chat } = await converse(t, 'synthetic Codex');
  overSocket(chat);
  const endings = [
    [(socket) => socket.send(JSON.stringify(ERROR)), /^The quokka fell over\.$/],
    [(socket) => socket.close(1011, 'Worker died.'), /cut short.*1011\. Worker died/],
    [(socket) => socket.terminate(), CUT],
  ];
  for (const [index, [end, expected]] of endings.entries()) {
    provider.script(
      raw((socket) => {
        chat.socket.once('message', () => end(socket));
        socket.send(JSON.stringify(FIRST_WORDS['synthetic Codex']));
      }),
    );
    await assert.rejects(chat.turn('Hello.'));
    assert.match((await loggedEntry(box, index + 1)).error, expected);
  }
  const inChinese = await box.api({ op: 'log', limit: 2, language: 'zh' });
  assert.equal(inChinese[0].error, 'cam：回复中途中断：连接以代码 1011 关闭。Worker died.');
});

test('an agent that leaves in the middle of a reply is no error', async (t) => {
  const { box, provider, chat } = await converse(t, 'synthetic Codex');
  provider.script(['It is', pause()]);
  chat.history.push(chat.prompt('Hello.', []));
  const { url, headers, body } = chat.request();
  const answer = await fetch(url, { method: 'POST', headers, body });
  await answer.body.cancel();
  assert.equal((await loggedEntry(box, 1)).error, null);
});

test('the socket of a slow retry is pinged every 15 seconds', async (t) => {
  const { box, provider, chat, upload } = await converse(t, 'synthetic Codex');
  const timers = await controlTimers(box);
  overSocket(chat);
  const reply = Promise.withResolvers();
  provider.script(refuse(500, { error: { message: 'error' } }), [pause(reply.promise), 'Late.']);
  const turn = chat.turn('Look.', upload(1));
  await until(() => provider.requests[1]?.paused, 'the retry');

  const socket = provider.sockets[1];
  let pings = 0;
  socket.on('ping', () => pings++);
  const pass = async (seconds) => {
    timers.advance(seconds);
    socket.ping();
    await once(socket, 'pong');
  };
  await pass(15);
  await until(() => pings > 0, 'the first ping');
  await pass(0);
  const before = pings;
  await pass(14);
  await pass(0);
  assert.equal(pings, before);
  await pass(2);
  await until(() => pings > before, 'the next ping');
  timers.release();
  reply.resolve();
  assert.equal(await turn, 'Late.');
});
