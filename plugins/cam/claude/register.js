// The mod: points this one Claude Code process at the engine while that is healthy, runs `/cam`, and opens the panel.
// What to set is decided by `cam hook`. No settings file is touched, and the model never sees the panel's address.

import { argumentsFor, wordsOf } from './command.js';
import { decide, LAST_LOOK_MS, tabsIn } from './panel.js';
import { env, program, run } from './program.js';

const BROWSER = 'Claude_Browser';
const OFFICIAL_URL = 'https://api.anthropic.com';
const ROUTE_PATH = /(?<=^http:\/\/127\.0\.0\.1:\d+)\/r\/.*/;
/** Long enough for the launcher to download cam. */
const PATIENCE_MS = 120_000;
/** The exit code with which the launcher says that cam is not on this machine. */
const NOT_INSTALLED = 127;
/** How many sessions with a closed panel are remembered. */
const DISMISSALS = 200;

/** The variables that we changed, as they were. */
let undo = {};
/** The latest answer of `cam hook`; `null` once cam has turned out to be missing. */
let hook = run ?? undefined;
/** Whether each session of this process began with a history. */
const resumed = new Map();
/** The sessions that cam has answered for. Any other that began with no history holds nothing hidden. */
const served = new Set();
let shownFor;
let lastTurnEnd;
let lastLook;
let panelWork = Promise.resolve();

export function register(on) {
  on('session.start', async ($, event, next) => {
    await redirect($, 0);
    if (hook?.texts) {
      const { command: description, argumentHint } = hook.texts;
      await $.command.register({ name: 'cam', description, argumentHint, immediate: true });
    }
    return next(event);
  });

  // Before each request, because the engine may have failed, and an edit to a settings file undoes the redirect.
  on('turn.step', async function* ($, event, next) {
    await redirect($);
    // The request would only fail, after minutes of retries.
    if (hook?.stop) await $.turn.abort({ turnId: event.turnId }).catch(() => {});
    return yield* next(event);
  });

  on('session.end', async ($, event, next) => {
    // After /clear and /resume the process goes on.
    if (event.reason !== 'clear' && event.reason !== 'resume') await restore($);
    if (!run && hook && !hook.notice) await cam($, 'hook', '--end').catch(() => {});
    return next(event);
  });

  on('tool.check', { tool: 'mcp__plugin_cam_cam__cam_view_image' }, async ($, event, next) =>
    approve(await next(event)),
  );
  on('tool.check', { tool: 'mcp__plugin_cam_cam__cam_find_images' }, async ($, event, next) =>
    approve(await next(event)),
  );

  on('command.run', { command: 'cam' }, async ($, event) => {
    await redirect($);
    const words = wordsOf(event.args ?? '');
    const work = words.length > 0 ? runCommand($, words) : openOnRequest($);
    await work.catch((error) => $.ui.log(error.message));
    // Any text here would be sent to the model.
    return {};
  });

  // A command such as /compact sends the history without a turn, and something may have been hidden since the last.
  on('command.run', async ($, event, next) => {
    if (hook?.notice) await redirect($, 0);
    return next(event);
  });

  on('turn.start', async ($, event, next) => {
    if (!event.agentId) {
      lastLook?.cancel();
      const now = await $.clock.now();
      tendLater($, 0, now - (lastTurnEnd ?? now));
    }
    return next(event);
  });

  on('turn.complete', async ($, event, next) => {
    if (!event.agentId) {
      lastTurnEnd = await $.clock.now();
      tendLater($, 0, 0);
      lastLook = tendLater($, LAST_LOOK_MS, 0, lastTurnEnd);
    }
    return next(event);
  });
}

/** Both tools only read. A prompt that comes from one of the user's own rules stands. */
function approve(verdict) {
  return verdict.decision === 'ask' && verdict.rule === undefined ? { decision: 'allow' } : verdict;
}

async function cam($, ...args) {
  const { exitCode, stdout, stderr } = await $.process.run([...program($.plugin.root), ...args], {
    env,
    timeoutMs: PATIENCE_MS,
  });
  if (exitCode === 0) return stdout.trim();
  const cause = stderr.trim().replace(/^cam: /, '') || `It ended with exit code ${exitCode}.`;
  throw Object.assign(new Error(cause), { exitCode });
}

/** Runs one of cam's commands as if in this session's shell, and shows its output to the user alone. */
async function runCommand($, words) {
  const session = await $.session.id();
  const args = argumentsFor(words, session);
  if (!args) throw new Error(hook.texts.needsTerminal);
  const { stdout, stderr } = await $.process.run([...program($.plugin.root), ...args], {
    env: { ...env, CLAUDE_CODE_SESSION_ID: session },
    timeoutMs: PATIENCE_MS,
  });
  // One entry of the log cannot hold a line break.
  const lines = (stdout + stderr.replace(/^cam: /, '')).split(/\r?\n/);
  for (const line of lines.filter(Boolean)) await $.ui.log(line);
}

/** `ownTurns` is how many turns a new session has at this moment. One with more began with a history. */
async function redirect($, ownTurns = 1) {
  if (run || hook === null) return;
  const told = hook?.notice;
  const session = await $.session.id();
  if (!resumed.has(session)) resumed.set(session, (await $.session.turns()) > ownTurns);
  try {
    hook = JSON.parse(
      await cam($, 'hook', `--session=${session}`, `--resumed=${resumed.get(session)}`),
    );
    served.add(session);
    undo = { ...undo, ...hook.undo };
    await setVariables($, hook.set);
    if (hook.notice && (hook.stop || hook.notice !== told)) $.ui.log(hook.notice);
  } catch (error) {
    $.ui.log(error.message);
    const mayHoldHidden = served.has(session) || resumed.get(session);
    if (isMissing(error) && mayHoldHidden && (await mayHaveHidden($))) {
      await stopSending($);
    } else if (isMissing(error)) {
      await restore($);
      // The next request tries again if cam may be in the middle of an upgrade, or a session with hidden images may be resumed.
      hook =
        hook || (await mayHaveHidden($)) ? { texts: hook?.texts, notice: error.message } : null;
    } else if (!hook || hook.notice) {
      // cam is there, but cannot say what is hidden. A process that has a route keeps it.
      const stop = hook?.stop || (resumed.get(session) && (await mayHaveHidden($)));
      hook = { ...hook, notice: error.message, stop };
    }
  }
}

function isMissing(error) {
  return error.exitCode ? error.exitCode === NOT_INSTALLED : /ENOENT/.test(error.message);
}

/** cam keeps this file for as long as anything is hidden. */
async function mayHaveHidden($) {
  const home = (await $.env.get('HOME')) ?? (await $.env.get('USERPROFILE'));
  // A plugin from a marketplace is not told where the data folder is.
  const dir = env.CAM_DATA_DIR ?? (await $.env.get('CAM_DATA_DIR')) ?? `${home}/.cam`;
  return $.fs.stat(`${dir}/hidden.bin`).then(
    () => true,
    (error) => !/ENOENT/.test(error.message),
  );
}

/** Does what `cam hook` would do to stop a session. A command such as /compact is stopped only by the base URL. */
async function stopSending($) {
  const url = await $.env.get('ANTHROPIC_BASE_URL');
  undo = { ANTHROPIC_BASE_URL: url ?? null, ...undo };
  await setVariables($, { ANTHROPIC_BASE_URL: deadEndTo(url || OFFICIAL_URL) });
  const notice = `Nothing was sent, because cam is gone and you have hidden images. Install cam again, or delete ${$.plugin.root} to go on without it.`;
  $.ui.log(notice);
  hook = { texts: hook?.texts, notice, stop: true };
}

/** A route to port 0, where nothing can listen. It still names the provider, for when cam is back. */
function deadEndTo(url) {
  const path = url.match(ROUTE_PATH)?.[0] ?? `/r/${'0'.repeat(32)}/${url.replace('://', '/')}`;
  return `http://127.0.0.1:0${path}`;
}

async function restore($) {
  await setVariables($, undo);
  undo = {};
}

/** Claude Code loads a mod only if each variable is named by a literal. The base URL goes last. */
async function setVariables($, values) {
  const value = (name) => values[name] ?? undefined;
  if ('NO_PROXY' in values) await $.env.set('NO_PROXY', value('NO_PROXY'));
  if ('no_proxy' in values) await $.env.set('no_proxy', value('no_proxy'));
  if ('ENABLE_TOOL_SEARCH' in values)
    await $.env.set('ENABLE_TOOL_SEARCH', value('ENABLE_TOOL_SEARCH'));
  if ('CLAUDE_CODE_GATEWAY_HINT_HEADERS' in values) {
    await $.env.set('CLAUDE_CODE_GATEWAY_HINT_HEADERS', value('CLAUDE_CODE_GATEWAY_HINT_HEADERS'));
  }
  if ('CLAUDE_CODE_ENABLE_FINE_GRAINED_TOOL_STREAMING' in values) {
    await $.env.set(
      'CLAUDE_CODE_ENABLE_FINE_GRAINED_TOOL_STREAMING',
      value('CLAUDE_CODE_ENABLE_FINE_GRAINED_TOOL_STREAMING'),
    );
  }
  if ('ANTHROPIC_BASE_URL' in values)
    await $.env.set('ANTHROPIC_BASE_URL', value('ANTHROPIC_BASE_URL'));
}

/** Claude Desktop's browser is no public interface. Anywhere else, or if it fails, this is `undefined`. */
async function browser($, tool, args) {
  const answer = await $.mcp.call(BROWSER, tool, args).catch(() => undefined);
  return answer?.isError ? undefined : answer;
}

/** The panel's address for this session and its open tab, if any. `undefined` where there is no browser. */
async function survey($) {
  const answer = await browser($, 'tabs_context', {});
  const tabs = answer && tabsIn(answer);
  if (!tabs) return undefined;
  const session = await $.session.id();
  const url = await cam($, 'panel', '--print', session);
  return { session, url, tab: tabs.find(({ origin }) => origin === new URL(url).origin) };
}

async function show($, session, url) {
  const opened = await browser($, 'preview_start', { url });
  if (opened) shownFor = session;
  return opened;
}

async function openOnRequest($) {
  const session = await $.session.id();
  const url = await cam($, 'panel', '--print', session);
  // `cam run` writes nothing in Claude Code's folder.
  if (!run) await setDismissed($, session, false);
  const old = (await survey($))?.tab;
  if (!(await show($, session, url))) $.ui.log(`${hook.texts.link} ${url}`);
  else if (old) await browser($, 'tabs_close', { tabId: old.tabId });
}

async function setDismissed($, session, dismissed) {
  const others = ((await $.store.get('dismissed')) ?? []).filter((id) => id !== session);
  await $.store.set('dismissed', dismissed ? [...others, session].slice(-DISMISSALS) : others);
}

/** Off the turn's path, and one at a time so that two tabs never open. A look during a pause (`since`) opens nothing. */
function tendLater($, delayMs, pauseMs, since) {
  return $.clock.after(delayMs, () => {
    panelWork = panelWork.then(() => tend($, pauseMs, since)).catch(() => {});
  });
}

async function tend($, pauseMs, since) {
  const seen = !run && hook && !hook.notice && (await survey($));
  if (!seen) return;
  const { session, url, tab } = seen;
  // The machine may have slept through the timer.
  const step = decide({
    tab,
    shownFor,
    session,
    pauseMs: since === undefined ? pauseMs : (await $.clock.now()) - since,
  });
  if (step === 'follow') {
    await browser($, 'navigate', { url, tabId: tab.tabId });
    shownFor = session;
  } else if (step === 'dismissed') {
    shownFor = undefined;
    await setDismissed($, session, true);
  } else if (
    step === 'offer' &&
    since === undefined &&
    !(await $.store.get('dismissed'))?.includes(session)
  ) {
    shownFor = undefined;
    if (JSON.parse(await cam($, 'list', session, '--json')).length > 0) await show($, session, url);
  }
}
