// Light clients that speak like a script on a provider's SDK: no conversation id, no tools and no agent's habits.

import { pasted } from './claude.mjs';
import { API_KEY as ANTHROPIC_KEY } from './messages.mjs';
import { API_KEY as OPENAI_KEY } from './responses.mjs';
import { SyntheticClient } from './synthetic.mjs';

/** Speaks Messages. A prompt may be an array of texts, each of which becomes a block. */
export function plainMessages(box, provider, options = {}) {
  return PlainMessages.open(box, provider, options);
}

/** Speaks Responses. A prompt may be an array of texts, each of which becomes a part. */
export function plainResponses(box, provider, options = {}) {
  return PlainResponses.open(box, provider, options);
}

class PlainMessages extends SyntheticClient {
  prompt(texts, files) {
    const words = [texts].flat().map((text) => ({ type: 'text', text }));
    return { role: 'user', content: [...words, ...files.map(pasted)] };
  }

  request() {
    return {
      url: `${this.baseUrl}/v1/messages`,
      headers: {
        'user-agent': 'Anthropic/JS 0.120.0',
        'anthropic-version': '2023-06-01',
        'x-api-key': ANTHROPIC_KEY,
      },
      body: JSON.stringify({
        model: this.options.model ?? 'claude-opus-5-6',
        max_tokens: 1000,
        system: this.options.system,
        messages: this.history,
        stream: true,
      }),
    };
  }

  absorb(events) {
    const text = events.map(({ delta }) => delta?.text ?? '').join('');
    this.history.push({ role: 'assistant', content: text });
    return { text, calls: [] };
  }
}

class PlainResponses extends SyntheticClient {
  prompt(texts, files) {
    const words = [texts].flat().map((text) => ({ type: 'input_text', text }));
    const uploads = files.map((path) => {
      const { source } = pasted(path);
      return { type: 'input_image', image_url: `data:${source.media_type};base64,${source.data}` };
    });
    return { role: 'user', content: [...words, ...uploads] };
  }

  request() {
    return {
      url: `${this.baseUrl}/responses`,
      headers: { 'user-agent': 'OpenAI/JS 7.83.0', authorization: `Bearer ${OPENAI_KEY}` },
      body: JSON.stringify({
        model: this.options.model ?? 'gpt-6.3-astra',
        instructions: this.options.system,
        input: this.history,
        store: false,
        stream: true,
      }),
    };
  }

  absorb(events) {
    const text = events.map(({ delta }) => delta ?? '').join('');
    this.history.push({ type: 'message', role: 'assistant', content: text });
    return { text, calls: [] };
  }
}
