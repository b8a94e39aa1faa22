// cam's plugin for OpenCode, whose requests name their session and a subagent's parent by themselves.

import { routerFor } from './reroute.mjs';

const DATA_URL = /^data:(image\/[^;,]+|application\/pdf);base64,/;

export async function cam({ client }) {
  const router = routerFor('opencode');
  const { command, args, env } = router.server;
  /** The sessions whose next messages are the ones to be summarised. */
  const compacting = new Set();
  return {
    async config(config) {
      config.mcp = {
        cam: { type: 'local', command: [command, ...args], environment: env },
        ...config.mcp,
      };
    },
    async 'experimental.session.compacting'({ sessionID }) {
      compacting.add(sessionID);
    },
    async 'experimental.chat.messages.transform'(_input, { messages }) {
      const id = messages[0]?.info.sessionID;
      if (!id) return;
      await reportFailure(async () => {
        if (!router.forks.has(id)) router.forks.set(id, await isFork(client, messages[0].info));
      });
      await reportFailure(async () => {
        const unsent = compacting.delete(id) && unsentHistory(messages);
        if (unsent) await router.handOver(id, unsent);
      });
    },
  };
}

/** An error that left a hook would fail the user's turn. */
async function reportFailure(step) {
  try {
    await step();
  } catch (error) {
    console.error(`cam: ${error.message}`);
  }
}

/** A fork names no parent, but its copied messages are older than itself. */
async function isFork(client, firstMessage) {
  const { data: session } = await client.session.get({ path: { id: firstMessage.sessionID } });
  return firstMessage.time.created < session.time.created;
}

/**
 * A summary is made from text alone, so a file that came after the last request would never be sent.
 * Returns those files in the Messages format, after the prompt of their turn, or undefined if there are none.
 */
function unsentHistory(messages) {
  const last = messages.findLastIndex(({ info }) => info.role === 'assistant');
  if (last < 0) return undefined;
  const prompt = messages.slice(0, last).findLast(({ info }) => info.role === 'user');
  const calls = messages[last].parts.filter(hasNewFiles);
  const uploads = messages.slice(last + 1).filter(({ parts }) => fileBlocks(parts).length > 0);
  if (calls.length === 0 && uploads.length === 0) return undefined;

  const history = [
    { role: 'user', content: [textBlock(prompt?.parts ?? [])] },
    { role: 'assistant', content: [textBlock(messages[last].parts), ...calls.map(callBlock)] },
  ];
  if (calls.length > 0) history.push({ role: 'user', content: calls.map(resultBlock) });
  for (const { parts } of uploads) {
    history.push({ role: 'user', content: [textBlock(parts), ...fileBlocks(parts)] });
  }
  return history;
}

/** What cam's own tools return is stored already. */
function hasNewFiles({ type, tool, state }) {
  if (type !== 'tool' || /cam_(view_image|find_images)$/.test(tool)) return false;
  return fileBlocks(state.attachments ?? []).length > 0;
}

function textBlock(parts) {
  const texts = parts.filter(({ type, synthetic }) => type === 'text' && !synthetic);
  return { type: 'text', text: texts.map(({ text }) => text).join('\n') };
}

function callBlock({ callID, tool, state }) {
  return { type: 'tool_use', id: callID, name: tool, input: state.input };
}

function resultBlock({ callID, state }) {
  const content = [{ type: 'text', text: state.output }, ...fileBlocks(state.attachments)];
  return { type: 'tool_result', tool_use_id: callID, content };
}

function fileBlocks(parts) {
  return parts.flatMap(({ url }) => {
    const [head, mediaType] = url?.match(DATA_URL) ?? [];
    if (!head) return [];
    const source = { type: 'base64', media_type: mediaType, data: url.slice(head.length) };
    return { type: mediaType === 'application/pdf' ? 'document' : 'image', source };
  });
}
