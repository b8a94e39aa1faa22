// What `/cam ARGUMENTS` asks of cam. Decisions only: register.js makes the calls.

/** These do not end by themselves, or read their input. */
const NEED_TERMINAL = new Set(['run', 'serve', 'mcp', 'standby', 'demo', 'statusline']);
/** Without a conversation these are about all of them. The others find the session in their environment. */
const MEAN_ALL = new Set(['list', 'stats', 'pause', 'unpause', 'panel']);
/** Such as `3`, `IMG-003`, `1,2` or `6-9`. */
const IDS = /^((IMG|PDF)-?)?\d{1,6}([,-]((IMG|PDF)-?)?\d{1,6})*,?$/i;

/** Splits at white space. A quote counts only at the start of a word, so that an apostrophe stays. */
export function wordsOf(text) {
  const words = [...text.matchAll(/"([^"]*)"|'([^']*)'(?!\S)|(\S+)/g)];
  return words.map(([, double, single, bare]) => double ?? single ?? bare);
}

/** Returns cam's arguments for what the user typed in `session`, or `undefined` if that cannot run here. */
export function argumentsFor(words, session) {
  const [command, ...rest] = words;
  if (NEED_TERMINAL.has(command)) return undefined;
  const namesNoConversation = rest.length === 0 || rest[0].startsWith('-');
  const asksForMore = rest.includes('--starred') || rest.includes('--all');
  if (MEAN_ALL.has(command) && namesNoConversation && !asksForMore) {
    return [command, session, ...rest];
  }
  // cam cannot ask here. Naming single pictures is consent enough, and anything wider needs --yes.
  const namesPictures = rest.length > 0 && rest.every((word) => IDS.test(word));
  if (command === 'forget' && namesPictures) return [command, session, ...rest, '--yes'];
  return words;
}
