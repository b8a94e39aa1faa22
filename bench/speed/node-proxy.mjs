// The usual way to build such a proxy, for comparison: buffer, parse, hash each image, edit, serialise.
// It keeps no store. Usage: node node-proxy.mjs UPSTREAM

import { hash } from 'node:crypto';
import { createServer, request as send } from 'node:http';
import { zstdCompressSync, zstdDecompressSync } from 'node:zlib';

const HEADER_CHARACTERS = 128 << 10;
const ids = new Map();

function rewrite(wire, zstd) {
  const text = (zstd ? zstdDecompressSync(wire) : wire).toString();
  const body = JSON.parse(text);
  if (hasUnsafeInteger(text)) return wire;
  const history = body.messages ?? body.input;
  // Signed thinking is bound to the history, so a proxy must know what changed in it.
  if (body.messages) fingerprint(history);
  const turnStart = history.findLastIndex(
    ({ role, content }) => role === 'user' && content[0].type !== 'tool_result',
  );
  let changed = false;
  const visit = (parts, old) => {
    for (const [index, part] of (Array.isArray(parts) ? parts : []).entries()) {
      visit(part.content, old);
      const data = part.source?.data ?? part.image_url?.slice(part.image_url.indexOf(',') + 1);
      const name = data && describe(data);
      if (!name || !old) continue;
      parts[index] = { type: body.messages ? 'text' : 'input_text', text: `[${name} left out]` };
      changed = true;
    }
  };
  history.forEach((item, index) => visit(item.content ?? item.output, index < turnStart));
  if (!changed) return wire;
  if (body.messages) fingerprint(history);
  const edited = Buffer.from(JSON.stringify(body));
  return zstd ? zstdCompressSync(edited) : edited;
}

/** Parsing would have rounded it. */
function hasUnsafeInteger(text) {
  const interesting = /"|\d{16,}/g;
  for (let found; (found = interesting.exec(text));) {
    if (found[0] !== '"') return true;
    let end = found.index;
    do end = text.indexOf('"', end + 1);
    while (isEscaped(text, end));
    interesting.lastIndex = end + 1;
  }
  return false;
}

const isEscaped = (text, at) => text[at - 1] === '\\' && !isEscaped(text, at - 1);

function describe(data) {
  const digest = hash('sha256', data);
  if (!ids.has(digest)) ids.set(digest, ids.size + 1);
  const header = Buffer.from(data.slice(0, HEADER_CHARACTERS), 'base64');
  return `IMG-${ids.get(digest)} ${header.readUInt32BE(16)}x${header.readUInt32BE(20)}`;
}

function fingerprint(messages) {
  const sorted = (_, value) =>
    value?.constructor === Object
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  return messages.map((message) => hash('sha256', JSON.stringify(message, sorted)));
}

const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
  const chunks = [];
  request.on('data', (chunk) => chunks.push(chunk));
  request.on('end', () => {
    const body = rewrite(Buffer.concat(chunks), request.headers['content-encoding'] === 'zstd');
    const headers = { ...request.headers, 'content-length': body.length };
    send(process.argv[2] + request.url, { method: 'POST', headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    ).end(body);
  });
});
server.listen(0, '127.0.0.1', () => console.log(JSON.stringify({ port: server.address().port })));
