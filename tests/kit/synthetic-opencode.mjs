// A light client that speaks like OpenCode over Chat Completions, where a user message carries a tool's images.

import { API_KEY } from './chat.mjs';
import { pasted } from './claude.mjs';
import { CAM_TOOLS, SyntheticClient } from './synthetic.mjs';

/** Talks through a route of the sandbox's engine, or with `direct` straight to the provider. */
export function syntheticOpencode(box, provider, options = {}) {
  return SyntheticOpencode.open(box, provider, options);
}

class SyntheticOpencode extends SyntheticClient {
  prompt(text, files) {
    const uploads = files.map((path) => {
      const { source } = pasted(path);
      return imagePart(source.media_type, source.data);
    });
    return { role: 'user', content: [textPart(text), ...uploads] };
  }

  request() {
    const tools = ['screen_screenshot', ...CAM_TOOLS.map((name) => `cam_${name}`)];
    const system = { role: 'system', content: this.options.system ?? 'You are a coding agent.' };
    return {
      url: `${this.baseUrl}/chat/completions`,
      headers: {
        'user-agent': 'opencode/1.20.0',
        authorization: `Bearer ${API_KEY}`,
        'x-opencode-session-id': this.id,
      },
      body: JSON.stringify({
        model: this.options.model ?? 'm',
        messages: [system, ...this.history],
        tools: tools.map((name) => ({ type: 'function', function: { name } })),
        stream: true,
        stream_options: { include_usage: true },
      }),
    };
  }

  absorb(events) {
    const deltas = events.flatMap(({ choices }) => choices.map(({ delta }) => delta));
    const text = deltas.map(({ content }) => content ?? '').join('');
    const calls = [];
    for (const { index, ...piece } of deltas.flatMap((delta) => delta.tool_calls ?? [])) {
      if (piece.id) calls[index] = piece;
      else calls[index].function.arguments += piece.function.arguments;
    }
    this.history.push({
      role: 'assistant',
      content: text,
      ...(calls.length > 0 && { tool_calls: calls }),
    });
    return {
      text,
      calls: calls.map(({ id, function: called }) => ({
        id,
        name: called.name,
        args: JSON.parse(called.arguments),
      })),
    };
  }

  toolResults(results) {
    const messages = results.map(({ call, content }) => ({
      role: 'tool',
      tool_call_id: call.id,
      content: content.flatMap(({ text }) => text ?? []).join('\n'),
    }));
    const images = results
      .flatMap(({ content }) => content)
      .flatMap(({ mimeType, data }) => (data ? imagePart(mimeType, data) : []));
    if (images.length === 0) return messages;
    const carrier = [textPart('Attached media from tool result:'), ...images];
    return [...messages, { role: 'user', content: carrier }];
  }

  /** The summary stays as the answer to a fixed question. The request for it is not played. */
  compact() {
    this.history = [
      { role: 'user', content: [textPart('What did we do so far?')] },
      { role: 'assistant', content: `A summary of ${this.history.length} messages.` },
    ];
  }
}

const textPart = (text) => ({ type: 'text', text });
const imagePart = (type, data) => ({
  type: 'image_url',
  image_url: { url: `data:${type};base64,${data}` },
});
