// A light client that speaks like Gemini CLI. Its requests name no conversation.

import { SUMMARY } from './chat.mjs';
import { pasted } from './claude.mjs';
import { API_KEY } from './gemini.mjs';
import { CAM_TOOLS, SyntheticClient } from './synthetic.mjs';

const CONTEXT =
  '<session_context>\nThis is the Gemini CLI. We are setting up the context for our chat.\n- **Workspace Directories:**\n  - /home/user/project\n</session_context>';

/**
 * Talks through a route of the sandbox's engine, or with `direct` straight to the provider.
 * `toolImages` is `nested` (inside a function's response, as for Gemini 3) or `sibling` (after it, as for Gemini 2.5).
 */
export function syntheticGemini(box, provider, options = {}) {
  return SyntheticGemini.open(box, provider, options);
}

class SyntheticGemini extends SyntheticClient {
  prompt(text, files) {
    const context = this.history.length === 0 ? [{ text: CONTEXT }] : [];
    const uploads = files.map((path) => {
      const { source } = pasted(path);
      return inlineData(source.media_type, source.data);
    });
    return { role: 'user', parts: [...context, { text }, ...uploads] };
  }

  request(method = 'streamGenerateContent?alt=sse', extraContents = []) {
    const usualModel = this.#nestsImages ? 'gemini-3.1-pro-preview' : 'gemini-2.5-pro';
    const model = this.options.model ?? usualModel;
    const tools = ['mcp_screen_screenshot', ...CAM_TOOLS.map((name) => `mcp_cam_${name}`)];
    return {
      url: `${this.baseUrl}/v1beta/models/${model}:${method}`,
      headers: {
        'user-agent': `GeminiCLI/0.50.0/${model} (linux; x64)`,
        'x-goog-api-key': API_KEY,
      },
      body: JSON.stringify({
        contents: [...this.history, ...extraContents],
        systemInstruction: { parts: [{ text: this.options.system ?? 'You are a coding agent.' }] },
        tools: [{ functionDeclarations: tools.map((name) => ({ name })) }],
      }),
    };
  }

  absorb(events) {
    const parts = events.flatMap(({ candidates }) => candidates[0].content.parts);
    const text = parts.map((part) => part.text ?? '').join('');
    const calls = parts.filter(({ functionCall }) => functionCall);
    this.history.push({ role: 'model', parts: [...(text ? [{ text }] : []), ...calls] });
    return { text, calls: calls.map(({ functionCall }) => functionCall) };
  }

  toolResults(results) {
    const partsOf = ({ call, content }) => {
      const images = content.flatMap(({ mimeType, data }) =>
        data ? inlineData(mimeType, data) : [],
      );
      const output = content.flatMap(({ text }) => text ?? []).join('\n');
      const result = {
        name: call.name,
        response: { output: output || 'Binary content provided.' },
      };
      if (this.#nestsImages && images.length > 0)
        return [{ functionResponse: { ...result, parts: images } }];
      return [{ functionResponse: result }, ...images];
    };
    return [{ role: 'user', parts: results.flatMap(partsOf) }];
  }

  /** Only the model's snapshot stays. */
  async compact() {
    const instruction = { role: 'user', parts: [{ text: 'Now generate the <state_snapshot>.' }] };
    await this.post(this.request('generateContent', [instruction]));
    this.history = [
      { role: 'user', parts: [{ text: CONTEXT }, { text: SUMMARY }] },
      { role: 'model', parts: [{ text: 'Got it. Thanks for the additional context!' }] },
    ];
  }

  get #nestsImages() {
    return this.options.toolImages !== 'sibling';
  }
}

const inlineData = (mimeType, data) => ({ inlineData: { mimeType, data } });
