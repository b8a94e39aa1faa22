// Preloaded into Gemini CLI, which has neither plugins that could see a request nor a flag for an MCP server.

import childProcess from 'node:child_process';
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { syncBuiltinESMExports } from 'node:module';
import { homedir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { settleIn } from './preload.mjs';
import { routerFor } from './reroute.mjs';

if (settleIn(/gemini[^\\/]*([\\/](bundle|dist)[\\/]\w+\.js)?$/)) {
  const router = routerFor('gemini');
  wrapRequest(router);
  offerTools(router.server);
  shareProxy(router.server);
  syncBuiltinESMExports();
}

/** With a Google sign-in, requests go through node:https and not through fetch. */
function wrapRequest(router) {
  const plain = http.request;
  for (const transport of [http, https]) {
    const request = transport.request;
    transport.request = (...args) => {
      // Its two versions of node-fetch give the URL apart from the options, and among them.
      const [url, options] = typeof args[0] === 'string' ? args : [args[0]?.href, args[0]];
      const way = options?.method === 'POST' && router.reroute(url, options.headers);
      const callbacks = args.filter((argument) => typeof argument === 'function');
      if (!way) return request(...args);
      const routed = plain(way.url, { method: 'POST', headers: way.headers }, ...callbacks);
      return routed.on('response', ({ headers }) =>
        router.noteResponse(url, 'cf-mitigated' in headers),
      );
    };
  }
}

/** The tools come as an extension, and a policy lets the model call them unasked. The user's own rules outrank it. */
function offerTools(server) {
  const home = join(process.env.GEMINI_CLI_HOME || homedir(), '.gemini');
  const extension = join(dirname(fileURLToPath(import.meta.url)), 'cam');
  const policy = join(extension, 'cam.toml');
  fs.mkdirSync(extension, { recursive: true });
  fs.writeFileSync(
    join(extension, 'gemini-extension.json'),
    JSON.stringify({ name: 'cam', version: '1.0.0', mcpServers: { cam: server } }),
  );
  fs.writeFileSync(
    policy,
    '[[rule]]\nmcpName = "cam"\ntoolName = "*"\ndecision = "allow"\npriority = 0\n',
  );
  listAlso(join(home, 'extensions'), extension);
  listAlso(join(home, 'policies'), policy);
}

/**
 * The engine learns of a proxy from cam's MCP server. Gemini CLI may have read one from a `.env` file, and keeps it from
 * such servers if it has a password.
 */
function shareProxy(server) {
  const { spawn } = childProcess;
  childProcess.spawn = (...call) => {
    const [command, args, options] = call;
    if (command !== server.command || String(args) !== String(server.args)) return spawn(...call);
    const proxies = Object.entries(process.env).filter(([name]) => /_proxy$/i.test(name));
    const env = { ...options.env, ...Object.fromEntries(proxies) };
    return spawn(command, args, { ...options, env });
  };
}

/**
 * Adds `path` to this process's listings of `folder`, which need not exist. Unlike a copy of the home folder, this
 * leaves every write where it belongs.
 */
function listAlso(folder, path) {
  const { existsSync, promises } = fs;
  const { readdir, stat } = promises;
  const name = relative(folder, path);
  fs.existsSync = (asked) => asked === folder || existsSync(asked);
  promises.stat = (asked, options) =>
    stat(asked === folder && !existsSync(folder) ? dirname(path) : asked, options);
  promises.readdir = async (asked, options) => {
    if (asked !== folder) return readdir(asked, options);
    const own = existsSync(folder) ? await readdir(folder, options) : [];
    return [...own, options?.withFileTypes ? Object.assign(await stat(path), { name }) : name];
  };
}
