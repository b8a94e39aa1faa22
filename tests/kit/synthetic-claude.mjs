// A light client that speaks like Claude Code with its gateway hints on. Unlike the real one, it never shrinks an image.

import { pasted } from './claude.mjs';
import { API_KEY } from './messages.mjs';
import { CAM_TOOLS, SyntheticClient } from './synthetic.mjs';

/** Talks through a route of the sandbox's engine, or with `direct` straight to the provider. `ttl` is that of its cache marks. */
export function syntheticClaude(box, provider, options = {}) {
  return SyntheticClaude.open(box, provider, options);
}

class SyntheticClaude extends SyntheticClient {
  prompt(text, files) {
    return {
      role: 'user',
      content: [
        textBlock(text),
        ...files.map(pasted),
        ...files.map((path) => textBlock(`[Image: source: ${path}]`)),
      ],
    };
  }

  request(requestClass = 'main', instruction) {
    const mark = { cache_control: { type: 'ephemeral', ttl: this.options.ttl } };
    const messages = structuredClone(this.history);
    Object.assign(messages.at(-1).content.at(-1), mark);
    if (instruction) messages.push({ role: 'user', content: instruction });
    const tools = [
      'mcp__screen__screenshot',
      ...(this.options.tools === false ? [] : CAM_TOOLS.map((name) => `mcp__cam__${name}`)),
    ];
    const body = JSON.stringify({
      model: this.options.model ?? 'claude-opus-5-6',
      messages,
      system: [
        textBlock('x-anthropic-billing-header: cc_version=2.1.358;'),
        { ...textBlock(this.options.system ?? 'You are a coding agent.'), ...mark },
        { ...textBlock('Be brief.'), ...mark },
      ],
      tools: tools.map((name) => ({ name, input_schema: { type: 'object' } })),
      metadata: { user_id: JSON.stringify({ session_id: this.id }) },
      max_tokens: 1000,
      thinking: { type: 'adaptive' },
      stream: true,
    });
    const headers = {
      'user-agent': 'claude-cli/2.1.358 (external, sdk-cli)',
      'anthropic-version': '2023-06-01',
      'anthropic-beta': 'claude-code-20250219,interleaved-thinking-2025-05-14',
      'x-api-key': API_KEY,
      'x-claude-code-session-id': this.id,
      'x-claude-code-request-class': requestClass,
      ...(requestClass === 'main' && { 'x-claude-code-prompt-id': this.turnId }),
    };
    return { url: `${this.baseUrl}/v1/messages?beta=true`, headers, body };
  }

  absorb(events) {
    const content = [];
    const inputs = new Map();
    for (const { index, content_block: block, delta } of events) {
      if (block) content[index] = block;
      else if (delta?.type === 'input_json_delta')
        inputs.set(index, (inputs.get(index) ?? '') + delta.partial_json);
      else
        for (const key of ['text', 'thinking', 'signature'])
          if (delta?.[key]) content[index][key] = (content[index][key] ?? '') + delta[key];
    }
    for (const [index, json] of inputs) content[index].input = JSON.parse(json);
    this.history.push({ role: 'assistant', content });
    const calls = content.filter(({ type }) => type === 'tool_use');
    return {
      text: content.findLast(({ type }) => type === 'text')?.text,
      calls: calls.map(({ id, name, input }) => ({
        id,
        name,
        args: input,
        meta: { 'claudecode/toolUseId': id },
      })),
    };
  }

  toolResults(results) {
    const block = ({ text, mimeType, data }) =>
      data
        ? { type: 'image', source: { type: 'base64', media_type: mimeType, data } }
        : textBlock(text);
    const result = ({ call, content, isError }) => ({
      tool_use_id: call.id,
      type: 'tool_result',
      content: content.map(block),
      is_error: isError,
    });
    return [{ role: 'user', content: results.map(result) }];
  }

  /** A prompt suggestion: the whole history and one message that never returns. */
  suggest() {
    return this.post(
      this.request('auxiliary', '[SUGGESTION MODE: say what the user may type next.]'),
    );
  }

  /** Only a summary stays, which names this session's record, and the text of a finished turn's last reply. */
  async compact({ midTurn } = {}) {
    await this.post(
      this.request('compaction', 'CRITICAL: Respond with TEXT ONLY. Summarise the conversation.'),
    );
    const summary = `This session is being continued from a previous conversation. A summary. The full transcript: /home/user/.claude/projects/p/${this.id}.jsonl`;
    const reply = this.history.at(-1).content.filter(({ type }) => type === 'text');
    this.history = [{ role: 'user', content: [textBlock(summary)] }];
    if (!midTurn) this.history.push({ role: 'assistant', content: reply });
  }
}

const textBlock = (text) => ({ type: 'text', text });
