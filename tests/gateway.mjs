// The real LiteLLM between cam and a strict stand-in, translating each of three wire formats into each of them.

import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import test from 'node:test';
import { API_KEY as CHAT_KEY } from './kit/chat.mjs';
import {
  assertSends,
  chatProvider,
  fetchImages,
  messagesProvider,
  plainResponses,
  png,
  responsesProvider,
  sandbox,
  syntheticClaude,
  syntheticOpencode,
  until,
} from './kit/index.mjs';
import { API_KEY as ANTHROPIC_KEY } from './kit/messages.mjs';
import { API_KEY as OPENAI_KEY } from './kit/responses.mjs';
import { freePort } from './kit/sandbox.mjs';

const LITELLM = resolve(import.meta.dirname, '../target/litellm/bin/litellm');
const GATEWAY_KEY = `sk-${crypto.randomUUID().replaceAll('-', '').repeat(2)}`;
const BACKENDS = {
  'behind-chat': [chatProvider, 'lm_studio/some-model', CHAT_KEY],
  'behind-messages': [messagesProvider, 'anthropic/claude-opus-4-8', ANTHROPIC_KEY],
  'behind-responses': [responsesProvider, 'openai/responses/gpt-5.6', OPENAI_KEY],
};
const CLIENTS = {
  'Chat Completions': [syntheticOpencode, '/v1'],
  Messages: [syntheticClaude, ''],
  Responses: [plainResponses, '/v1'],
};

async function startGateway(box) {
  assert.ok(existsSync(LITELLM), `${LITELLM} is missing. Run scripts/templates.`);
  const providers = {};
  const models = [];
  for (const [name, [start, model, key]] of Object.entries(BACKENDS)) {
    providers[name] = await start(box, { thinking: 'off' });
    const parameters = { model, api_base: providers[name].url, api_key: key };
    models.push({ model_name: name, litellm_params: parameters });
  }
  const settings = {
    model_list: models,
    litellm_settings: { drop_params: true },
    router_settings: { num_retries: 0, disable_cooldowns: true },
  };
  const config = box.file('litellm.yaml', JSON.stringify(settings));
  const port = await freePort();
  const options = { config, host: '127.0.0.1', port, telemetry: 'False' };
  const args = Object.entries(options).flatMap(([name, value]) => [`--${name}`, String(value)]);
  const child = box.spawn(LITELLM, args, {
    env: { LITELLM_LOCAL_MODEL_COST_MAP: 'True', LITELLM_MASTER_KEY: GATEWAY_KEY },
  });
  const origin = `http://127.0.0.1:${port}`;
  await until(async () => {
    assert.ok(!child.exit, `LiteLLM ended: ${child.stderr.slice(-2000)}`);
    const answer = await fetch(`${origin}/health/liveliness`).catch(() => undefined);
    return answer?.ok;
  }, 'LiteLLM to listen');
  return { origin, providers };
}

test('LiteLLM', async (t) => {
  const box = await sandbox(t);
  const { origin, providers } = await startGateway(box);
  const picture = box.file('picture.png', png(1));
  for (const [format, [startClient, path]] of Object.entries(CLIENTS)) {
    for (const [model, provider] of Object.entries(providers)) {
      await t.test(`${format} to the model ${model}`, async () => {
        const headers = { authorization: `Bearer ${GATEWAY_KEY}`, 'x-api-key': GATEWAY_KEY };
        const chat = await startClient(box, { url: origin + path }, { model, headers });
        await chat.turn('Look at this.', picture);
        assertSends(provider.last, [1]);
        await chat.turn('Go on.');
        assertSends(provider.last, []);
        assert.equal(provider.last.briefingTexts.length, 1);
        assert.match(provider.last.text, /\[IMG-001 left out/);

        const hasTools = provider.last.tools.length > 0;
        provider.script(hasTools ? fetchImages(1) : 'need IMG-001');
        await chat.turn('What was in it?');
        if (!hasTools) await chat.turn('Here it is.');
        assertSends(provider.last, [1]);
      });
    }
  }
});
