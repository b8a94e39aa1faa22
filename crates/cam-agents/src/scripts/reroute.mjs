// Sends this process's model requests through cam's engine at the last moment, after the agent has built them.
// The agent goes on seeing its provider's own URL, so it keeps that provider's dialect and can switch to any other.
// Whenever cam cannot be reached, a request goes where it would have gone anyway, unless it may hold a hidden picture.

import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
// The modules that are joined to this one import it under its own name.
import { existsSync as fileExists } from 'node:fs';

/** How to run cam, and the run's key if cam has chosen one. Filled in when this file is written out. */
const CAM = { command: 'cam', env: {}, run: undefined };
const ROUTE_TIMEOUT_MS = 20_000; // Above the time that cam gives an engine to start.
const MODEL_PATH =
  /(\/chat\/completions|\/responses(\/compact)?|:(streamGenerateContent|generateContent|countTokens))$/;
const MESSAGES_PATH = /\/messages$/;
/** Amazon Bedrock, and other vendors' models on Vertex AI. */
const CLOUD_PATH = /(\/model\/.+\/(converse|invoke)[\w-]*|:(streamRawPredict|rawPredict))$/;
const ROUTE = /^http:\/\/127\.0\.0\.1:\d+\/r\/[^/]+\/https?\//;
/** Nothing can listen here, so what is meant for the engine alone can go no further. */
const NOWHERE = 'http://127.0.0.1:0';
const CAM_IS_GONE =
  "cam: Nothing was sent, because cam is gone and you have hidden images. Install cam again, or delete cam.js from this agent's plugins or extensions to go on without it.";
const REFUSED = new Set(['ECONNREFUSED', 'ConnectionRefused']); // As Node.js and Bun say it.

/** The process's one router, however often the agent loads this file or another copy of it. */
export function routerFor(agent) {
  return (globalThis[Symbol.for('cam.router')] ??= new Router(agent));
}

class Router {
  /** Gives `{ id, parent }` of the conversation now under way, where the agent's requests do not name it. */
  conversation = () => ({});
  /** By a conversation's id: whether it is a fork, where the agent tells that much but not the parent. */
  forks = new Map();
  #agent;
  /** Ties the model's tool calls to this process's requests. */
  #run = CAM.run ?? randomUUID();
  /** By origin: its route, or undefined if cam gave none. */
  #routes = new Map();

  constructor(agent) {
    this.#agent = agent;
    bypassProxyOnLoopback();
    this.wrapFetch(globalThis);
    this.#wrapWebSocket();
  }

  /** The MCP server with the model's tools. */
  get server() {
    return { command: CAM.command, env: CAM.env, args: ['mcp', '--run', this.#run] };
  }

  /**
   * `{ url, headers }` of a model request's way through the engine, or undefined if it goes directly.
   * Throws if it must not go at all.
   */
  reroute(target, ownHeaders, body) {
    const url = URL.canParse(target) ? new URL(String(target).replace(/^ws/, 'http')) : undefined;
    if (!url || !isModelRequest(url, ownHeaders)) return undefined;
    if (!canGoThroughEngine(url, ownHeaders)) {
      this.ensureNothingHidden(body, new Headers(ownHeaders).get('x-opencode-session-id'));
      return undefined;
    }
    const route = ROUTE.test(url.href) ? url.origin : this.#route(url.origin);
    if (!route) return undefined;
    const { id, parent } = this.conversation();
    const headers = Object.fromEntries(new Headers(ownHeaders));
    delete headers.host;
    Object.assign(headers, { 'x-cam-agent': this.#agent, 'x-cam-run': this.#run });
    if (id) headers['x-cam-conversation'] = id;
    if (parent) headers['x-cam-parent'] = parent;
    const isFork = this.forks.get(id ?? headers['x-opencode-session-id']);
    if (isFork !== undefined) headers['x-cam-fork'] = String(isFork);
    return { url: route + url.pathname + url.search, headers };
  }

  /** Has the engine store the files of `messages`, which the agent is never going to send. */
  async handOver(conversation, messages) {
    const route = askForRoute(this.#agent, NOWHERE);
    if (!route) return;
    const response = await fetch(`${route}/unsent`, {
      method: 'POST',
      headers: { 'x-cam-unsent': conversation },
      body: JSON.stringify({ messages }),
      signal: AbortSignal.timeout(ROUTE_TIMEOUT_MS),
    });
    if (!response.ok) throw new Error((await response.json()).error.message);
  }

  /** Throws if a `body` that bypasses the engine holds a hidden picture. */
  ensureNothingHidden(body, namedConversation) {
    if (typeof body !== 'string' && !ArrayBuffer.isView(body)) return;
    const id = namedConversation ?? this.conversation().id;
    const flags = id ? ['--request', `--conversation=${id}`] : ['--request'];
    refuseFor(askWhyNotDirect([this.#agent, ...flags], body));
  }

  /** Throws unless every request of this agent may bypass the engine. */
  ensureMayGoDirect() {
    refuseFor(askWhyNotDirect([this.#agent]));
  }

  /** After a host has challenged the engine, the next request asks cam again which way to go. */
  noteResponse(target, isChallenge) {
    if (isChallenge) this.#routes.delete(new URL(target).origin);
  }

  wrapFetch(owner) {
    const fetch = owner.fetch;
    const send = async (target, init) => {
      const isPost = init?.method?.toUpperCase() === 'POST';
      const way = isPost && this.reroute(target, init.headers, init.body);
      if (!way) return fetch(target, init);
      const response = await fetch(way.url, { ...init, headers: way.headers });
      this.noteResponse(target, response.headers.has('cf-mitigated'));
      return response;
    };
    const apply = async (_fetch, _this, [target, init]) => {
      try {
        return await send(target, init);
      } catch (error) {
        // Nothing was sent to an engine that has stopped, and asking for the route again starts one.
        const refused = REFUSED.has(error.cause?.code ?? error.code) && URL.canParse(target);
        if (refused && this.#routes.delete(new URL(target).origin)) return send(target, init);
        throw error;
      }
    };
    owner.fetch = new Proxy(fetch, { apply });
  }

  #wrapWebSocket() {
    if (!globalThis.WebSocket) return;
    const construct = (WebSocket, [target, options], subclass) => {
      const way = options?.headers && this.reroute(target, options.headers);
      const routed = way && [
        way.url.replace(/^http/, 'ws'),
        { ...options, headers: way.headers, proxy: undefined },
      ];
      return Reflect.construct(WebSocket, routed || [target, options], subclass);
    };
    globalThis.WebSocket = new Proxy(globalThis.WebSocket, { construct });
  }

  #route(origin) {
    const route = this.#routes.has(origin)
      ? this.#routes.get(origin)
      : askForRoute(this.#agent, origin);
    // After a refusal, the next request tries the engine again.
    this.#routes.delete(origin);
    if (!route) this.ensureMayGoDirect();
    this.#routes.set(origin, route);
    return route;
  }
}

function isModelRequest(url, ownHeaders) {
  if (MODEL_PATH.test(url.pathname) || CLOUD_PATH.test(url.pathname)) return true;
  // MCP servers have a /messages too.
  return MESSAGES_PATH.test(url.pathname) && new Headers(ownHeaders).has('anthropic-version');
}

function canGoThroughEngine(url, ownHeaders) {
  // AWS signs the body, so no edit would get through.
  const isSigned = new Headers(ownHeaders).get('authorization')?.startsWith('AWS4-');
  return !isSigned && !url.username && !CLOUD_PATH.test(url.pathname);
}

function runCam(args, input) {
  const options = {
    env: { ...process.env, ...CAM.env },
    encoding: 'utf8',
    input,
    stdio: 'pipe',
    timeout: ROUTE_TIMEOUT_MS,
    windowsHide: true,
  };
  return execFileSync(CAM.command, args, options).trim();
}

const causeOf = (error) => `cam: ${error.stderr?.trim() || error.message}`;

function askForRoute(agent, origin) {
  try {
    return runCam(['route', `--agent=${agent}`, origin]);
  } catch (error) {
    console.error(causeOf(error));
    return undefined;
  }
}

function askWhyNotDirect(args, input) {
  // cam keeps this file for as long as anything is hidden.
  if (!fileExists(`${CAM.env.CAM_DATA_DIR}/hidden.bin`)) return '';
  try {
    return runCam(['check-bypass', ...args], input);
  } catch (error) {
    return error.code === 'ENOENT' ? CAM_IS_GONE : causeOf(error);
  }
}

function refuseFor(reason) {
  if (!reason) return;
  console.error(reason);
  throw new Error(reason);
}

/** The engine uses the proxy itself. A proxy could not reach the engine, and must not see a route. */
function bypassProxyOnLoopback() {
  const { env } = process;
  const hosts = env.no_proxy ?? env.NO_PROXY ?? '';
  if (hosts === '*' || hosts.split(/[\s,]+/).includes('127.0.0.1')) return;
  env.no_proxy = env.NO_PROXY = hosts ? `${hosts},127.0.0.1` : '127.0.0.1';
}
