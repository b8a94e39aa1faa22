// Records as Codex and Claude Code write them in their history files, cut down to what an import reads.

import { randomUUID } from 'node:crypto';

const CODEX_SUMMARY = 'Another language model started to solve this problem';
const CLAUDE_SUMMARY = 'This session is being continued from a previous conversation';
/** Long ago, so that an imported conversation is past any age limit. */
export const RECORDED_AT = '2025-03-01T12:00:00.000Z';

/** The text of a history file with these records. A string is a line as it is. */
export const jsonLines = (records, lineBreak = '\n') =>
  records
    .map((record) => (typeof record === 'string' ? record : JSON.stringify(record)) + lineBreak)
    .join('');

const codexRecord = (type, payload) => ({ timestamp: RECORDED_AT, type, payload });
const codexMessage = (role, content) =>
  codexRecord('response_item', { type: 'message', id: `msg_${randomUUID()}`, role, content });
const codexImage = (bytes) => ({
  type: 'input_image',
  image_url: `data:image/png;base64,${bytes.toString('base64')}`,
});

export const codexRecords = {
  meta: (id, more) => codexRecord('session_meta', { id, cwd: '/home/me/film', ...more }),
  prompt: (text, ...pictures) =>
    codexMessage('user', [{ type: 'input_text', text }, ...pictures.map(codexImage)]),
  reply: (text) => codexMessage('assistant', [{ type: 'output_text', text }]),
  /** Two records: a call of a tool, and its result. */
  tool(name, args, ...pictures) {
    const call_id = `call_${randomUUID()}`;
    const call = { type: 'function_call', call_id, name, arguments: JSON.stringify(args) };
    const result = { type: 'function_call_output', call_id, output: pictures.map(codexImage) };
    return [call, result].map((item) => codexRecord('response_item', item));
  },
  /** `kept` are the records of the prompts that outlive the compaction. */
  compacted(summary, ...kept) {
    const records = [...kept, codexRecords.prompt(`${CODEX_SUMMARY}. ${summary}`)];
    const history = records.map(({ payload }) => payload);
    return codexRecord('compacted', { message: '', replacement_history: history });
  },
  event: (payload) => codexRecord('event_msg', payload),
};

const claudeRecord = (type, more) => ({
  type,
  uuid: randomUUID(),
  timestamp: RECORDED_AT,
  cwd: '/home/me/film',
  ...more,
});
const claudeImage = (bytes) => ({
  type: 'image',
  source: { type: 'base64', media_type: 'image/png', data: bytes.toString('base64') },
});

export const claudeRecords = {
  prompt: (text, ...pictures) =>
    claudeRecord('user', {
      message: { role: 'user', content: [{ type: 'text', text }, ...pictures.map(claudeImage)] },
    }),
  reply: (text) =>
    claudeRecord('assistant', {
      message: { role: 'assistant', content: [{ type: 'text', text }] },
    }),
  /** Two records: the boundary, and the summary. */
  compacted: (summary) => [
    claudeRecord('system', { subtype: 'compact_boundary' }),
    claudeRecords.prompt(`${CLAUDE_SUMMARY}. ${summary}`),
  ],
};
