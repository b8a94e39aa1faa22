// The steps of a scripted reply, the same for every wire format.
// A reply is a text, a step, an array of those, or a function from the request to any of them.

/** Calls the offered tool whose name is or ends in `name`. A tool that the request does not offer fails the test. */
export const call = (name, args = {}) => ({ type: 'call', name, args });

/** Runs JavaScript in Codex's code mode. */
export const exec = (source) => ({ type: 'exec', source });

/** Reports this many input tokens, which is how a provider sets off the agent's automatic compaction. */
export const usage = (inputTokens) => ({ type: 'usage', inputTokens });

/** Holds the stream open at this point until the promise settles, or else until the client leaves or interrupts. */
export const pause = (promise = new Promise(() => {})) => ({ type: 'pause', promise });

/** Answers with an error: JSON, or HTML if `body` is a string. */
export const refuse = (status, body, headers = {}) => ({ type: 'refuse', status, body, headers });

/** Leaves the whole answer to `write(response)`, which gets Node's HTTP response or the WebSocket. */
export const raw = (write) => ({ type: 'raw', write });

export async function steps(reply, request) {
  const value = typeof reply === 'function' ? await reply(request) : reply;
  return [value]
    .flat()
    .map((step) => (typeof step === 'string' ? { type: 'text', text: step } : step));
}
