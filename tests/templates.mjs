// The check of tests/servers.test.mjs, over many more chat templates.

import test from 'node:test';
import { sandbox } from './kit/index.mjs';
import { compareWithDirect, LOCAL_CLIENTS } from './kit/local-conversation.mjs';
import { llamaServer } from './kit/servers.mjs';

const TEMPLATES = [
  'ByteDance-Seed-OSS',
  'GLM-4.7-Flash',
  'HuggingFaceTB-SmolLM3-3B',
  'Kimi-K2-Instruct',
  'MiMo-VL',
  'MiniMax-M2',
  'Mistral-Small-3.2-24B-Instruct-2506',
  'NVIDIA-Nemotron-3-Nano-30B-A3B-BF16',
  'Qwen-Qwen3-0.6B',
  'Qwen3-Coder',
  'deepseek-ai-DeepSeek-V3.1',
  'google-gemma-4-31B-it',
  'ibm-granite-granite-4.0',
  'meta-llama-Llama-3.3-70B-Instruct',
  'unsloth-mistral-Devstral-Small-2507',
];

for (const template of TEMPLATES) {
  test(template, async (t) => {
    const server = await llamaServer(await sandbox(t), template);
    for (const client of LOCAL_CLIENTS)
      await t.test(client, (t) => compareWithDirect(t, server, client));
  });
}
