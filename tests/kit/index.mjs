// The test kit: a sandbox, strict stand-in providers, drivers for the agents, and seeded attachments.

export { chatProvider } from './chat.mjs';
export { claude, claudeEnv } from './claude.mjs';
export { shiftClock } from './clock.mjs';
export { codex, codexExec, setUpCodex } from './codex.mjs';
export {
  assertSends,
  bypasses,
  converse,
  delegate,
  fetchImages,
  ids,
  note,
  REAL,
  SYNTHETIC,
} from './conversation.mjs';
export { surviveCrashes } from './crashes.mjs';
export {
  filesHolding,
  housekeeping,
  makeIdle,
  startEngine,
  storedFiles,
  storeFinding,
} from './engine.mjs';
export { gemini, setUpGemini } from './gemini-cli.mjs';
export { geminiProvider } from './gemini.mjs';
export { claudeRecords, codexRecords, jsonLines, RECORDED_AT } from './history-files.mjs';
export {
  assertDirect,
  assertManaged,
  cutPower,
  engineStatus,
  filesIn,
  standbyPid,
  standIn,
  stranger,
} from './managed.mjs';
export { messagesProvider } from './messages.mjs';
export { opencode, opencodeProvider, setUpOpencode } from './opencode.mjs';
export { pi, piProvider, setUpPi } from './pi.mjs';
export { gif, jpeg, pdf, photo, png } from './pictures.mjs';
export { Refusal } from './provider.mjs';
export { qwen, qwenModel, setUpQwen } from './qwen.mjs';
export { responsesProvider } from './responses.mjs';
export { CAM, sandbox } from './sandbox.mjs';
export { screenshot, SCREENSHOT_SERVER } from './screenshots.mjs';
export { call, exec, pause, raw, refuse, usage } from './script.mjs';
export { playStory, snapshot } from './story.mjs';
export { syntheticClaude } from './synthetic-claude.mjs';
export { syntheticCodex } from './synthetic-codex.mjs';
export { syntheticGemini } from './synthetic-gemini.mjs';
export { syntheticOpencode } from './synthetic-opencode.mjs';
export { plainMessages, plainResponses } from './synthetic-plain.mjs';
export { openSocket, overSocket } from './synthetic-socket.mjs';
export { until } from './waiting.mjs';
