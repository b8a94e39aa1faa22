// A light client that speaks like Codex over HTTP.

import { randomUUID } from 'node:crypto';
import { zstdCompressSync } from 'node:zlib';
import { pasted } from './claude.mjs';
import { ACCOUNT, API_KEY, CHATGPT_TOKEN } from './responses.mjs';
import { CAM_TOOLS, SyntheticClient } from './synthetic.mjs';

const METADATA = 'internal_chat_message_metadata_passthrough';

/** Talks through a route of the sandbox's engine, or with `direct` straight to the provider. */
export function syntheticCodex(box, provider, options = {}) {
  return SyntheticCodex.open(box, provider, options);
}

class SyntheticCodex extends SyntheticClient {
  window = 0;
  /** More turn metadata, such as `forked_from_thread_id`. */
  lineage = {};

  prompt(text, files) {
    const attached = files.flatMap((path, index) => {
      const { type, source } = pasted(path);
      const url = `data:${source.media_type};base64,${source.data}`;
      if (type === 'document')
        return { type: 'input_file', filename: path.split('/').at(-1), file_data: url };
      return [
        inputText(`<image name=[Image #${index + 1}] path="${path}">`),
        { type: 'input_image', image_url: url },
        inputText('</image>'),
      ];
    });
    return this.#message('user', [inputText(text), ...attached], (part) =>
      part.type === 'input_text' ? 'user.text' : 'user.image',
    );
  }

  request(kind = 'turn', extraItems = []) {
    const metadata = JSON.stringify({
      session_id: this.id,
      thread_id: this.id,
      turn_id: this.turnId,
      window_id: `${this.id}:${this.window}`,
      window_number: this.window,
      request_kind: kind,
      ...this.lineage,
    });
    const namespace = (name, tools) => ({
      type: 'namespace',
      name,
      tools: tools.map((name) => ({ type: 'function', name, parameters: { type: 'object' } })),
    });
    const tools = [
      namespace('mcp__screen', ['screenshot']),
      ...(this.options.tools === false ? [] : [namespace('mcp__cam', CAM_TOOLS)]),
    ];
    const opening = [
      { type: 'additional_tools', role: 'developer', tools },
      {
        type: 'message',
        role: 'developer',
        content: [inputText(this.options.system ?? 'You are a coding agent.')],
      },
    ];
    const json = JSON.stringify({
      model: this.options.model ?? 'gpt-6.3-astra',
      stream: true,
      input: [...opening, ...this.history, ...extraItems],
      store: false,
      prompt_cache_key: this.id,
      client_metadata: {
        thread_id: this.id,
        turn_id: this.turnId,
        'x-codex-turn-metadata': metadata,
      },
    });
    const headers = {
      'user-agent': 'codex_exec/0.177.4',
      originator: 'codex_exec',
      'thread-id': this.id,
      'session-id': this.id,
      'x-codex-turn-metadata': metadata,
    };
    const url = `${this.baseUrl}/responses`;
    if (this.provider.signIn === 'apikey')
      return { url, headers: { ...headers, authorization: `Bearer ${API_KEY}` }, body: json };
    const signIn = {
      authorization: `Bearer ${CHATGPT_TOKEN}`,
      'chatgpt-account-id': ACCOUNT,
      'content-encoding': 'zstd',
    };
    return { url, headers: { ...headers, ...signIn }, body: zstdCompressSync(json) };
  }

  absorb(events) {
    const items = events.flatMap(({ type, item }) =>
      type === 'response.output_item.done' ? item : [],
    );
    this.history.push(...items.map((item) => ({ ...item, [METADATA]: { turn_id: this.turnId } })));
    const calls = items.filter(({ type }) => type === 'function_call');
    return {
      text: items.findLast(({ type }) => type === 'message')?.content[0].text,
      calls: calls.map(({ id, call_id: callId, name, arguments: args }) => ({
        name,
        args: JSON.parse(args),
        meta: { threadId: this.id, callId, itemId: id },
      })),
    };
  }

  toolResults(results) {
    return results.map(({ call, content }) => ({
      type: 'function_call_output',
      id: `fco_${randomUUID()}`,
      call_id: call.meta.callId,
      output: content.map(({ text, mimeType, data }) =>
        data
          ? { type: 'input_image', image_url: `data:${mimeType};base64,${data}` }
          : inputText(text),
      ),
      [METADATA]: { turn_id: this.turnId },
    }));
  }

  /** The user's messages stay, with their images; everything else becomes one sealed item. */
  async compact({ midTurn } = {}) {
    if (!midTurn) this.turnId = randomUUID();
    const events = await this.post(this.request('compaction', [{ type: 'compaction_trigger' }]));
    this.history = this.history.filter(({ role }) => role === 'user');
    this.absorb(events);
    this.window += 1;
  }

  fork() {
    return Object.assign(super.fork(), {
      window: this.window,
      lineage: { forked_from_thread_id: this.id, history_initialization: 'warm_fork' },
    });
  }

  sideChat() {
    const fork = this.fork();
    fork.lineage.thread_source = 'tui_side_chat';
    return fork;
  }

  #message(role, content, kindOf) {
    const parallel = {
      content_item_kinds: content.map(kindOf),
      content_item_metadata: content.map(() => ({ provenance: { type: 'user' } })),
    };
    return {
      type: 'message',
      id: `msg_${randomUUID()}`,
      role,
      content,
      [METADATA]: { turn_id: this.turnId, ...parallel },
    };
  }
}

const inputText = (text) => ({ type: 'input_text', text });
