// The engine behind a company's network: a proxy that wants a password, and a provider signed by a private CA.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';
import { createServer as createTlsServer } from 'node:tls';
import {
  CAM,
  claude,
  codex,
  messagesProvider,
  png,
  responsesProvider,
  sandbox,
  syntheticClaude,
} from './kit/index.mjs';

/** Resolves nowhere: only the proxy knows the way. */
const HOST = 'provider.test';
const CREDENTIALS = 'ada:open sesame';

/** Puts the provider behind TLS and a proxy. Returns the proxy's URL, the CA's file and the tunnels asked for. */
async function company(box, provider, host = HOST) {
  const create = async (name, ...args) => {
    const common = [
      'req',
      '-x509',
      '-newkey',
      'ec',
      '-pkeyopt',
      'ec_paramgen_curve:P-256',
      '-nodes',
      '-days',
      '1',
    ];
    const { code, stderr } = await box.run('openssl', [
      ...common,
      '-subj',
      `/CN=${name}`,
      '-keyout',
      `${name}.key`,
      '-out',
      `${name}.pem`,
      ...args,
    ]);
    assert.equal(code, 0, stderr);
  };
  await create(`${host}-ca`);
  await create(
    'leaf',
    '-CA',
    `${host}-ca.pem`,
    '-CAkey',
    `${host}-ca.key`,
    '-addext',
    `subjectAltName=DNS:${host}`,
    '-addext',
    'basicConstraints=CA:FALSE',
  );
  const [key, cert] = ['leaf.key', 'leaf.pem'].map((name) => readFileSync(join(box.project, name)));

  const bridge = (socket, origin) => {
    const onward = connect(new URL(origin).port, '127.0.0.1');
    for (const end of [socket, onward]) end.on('error', () => {});
    socket.pipe(onward).pipe(socket);
  };
  const secure = await box.listen(
    createTlsServer({ key, cert }, (socket) => bridge(socket, provider.origin)),
  );
  const tunnels = [];
  const proxy = createServer().on('connect', ({ url, headers }, socket) => {
    if (headers['proxy-authorization'] !== `Basic ${btoa(CREDENTIALS)}`) {
      return socket.end(
        'HTTP/1.1 407 Proxy Authentication Required\r\nproxy-authenticate: Basic\r\n\r\n',
      );
    }
    if (url !== `${host}:443`) return socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
    tunnels.push(url);
    socket.write('HTTP/1.1 200 Connection established\r\n\r\n');
    return bridge(socket, secure);
  });
  return { proxy: await box.listen(proxy), ca: join(box.project, `${host}-ca.pem`), tunnels };
}

test('HTTP passes the proxy and the CA that the environment names', async (t) => {
  const box = await sandbox(t);
  const provider = await messagesProvider(box);
  const { proxy, ca, tunnels } = await company(box, provider);
  Object.assign(box.env, {
    HTTPS_PROXY: proxy.replace('//', `//${encodeURI(CREDENTIALS)}@`),
    NODE_EXTRA_CA_CERTS: ca,
  });

  const chat = await syntheticClaude(box, { url: `https://${HOST}` });
  await chat.turn('Look.', box.file('a.png', png(1)));
  assert(provider.last.has(png(1)));
  for (let turn = 0; turn < 5; turn++) assert.equal(await chat.turn('Again.'), 'ok');
  assert.equal(provider.last.headers.host, HOST);
  assert.equal(provider.last.headers['proxy-authorization'], undefined);
  assert.deepEqual(new Set(tunnels), new Set([`${HOST}:443`]));
  // A request can come just before the last one's connection is back in the pool.
  assert.ok(tunnels.length <= 3, 'the tunnels are reused');
});

test("the real Codex's WebSocket passes the proxy and the CA that the settings name", async (t) => {
  const box = await sandbox(t);
  const provider = await responsesProvider(box, { deflate: true });
  const { proxy, ca, tunnels } = await company(box, provider);
  box.env.CAM_CODEX_API_URL = `https://${HOST}/v1`;
  box.configure(
    `[network]\nproxy = "${proxy}"\nproxy_credentials = "${CREDENTIALS}"\nca_files = ['${ca}']`,
  );

  const thread = await codex(box, provider);
  assert.equal(await thread.turn('Look.', box.file('a.png', png(1))), 'ok');
  assert(provider.last.has(png(1)));
  assert.equal(provider.last.transport, 'ws');
  assert.equal(tunnels[0], `${HOST}:443`);
  assert.deepEqual(thread.notices, []);
});

for (const installed of [false, true]) {
  test(`${installed ? 'installed' : 'under cam run'}, each agent keeps its own proxy on an engine that another program started`, async (t) => {
    const box = await sandbox(t);
    const [responses, messages] = [await responsesProvider(box), await messagesProvider(box)];
    const variables = ({ proxy, ca }, name) => ({
      HTTPS_PROXY: proxy.replace('//', `//${encodeURI(CREDENTIALS)}@`),
      [name]: ca,
    });
    const [first, second] = [
      await company(box, responses, 'one.test'),
      await company(box, messages, 'two.test'),
    ];
    box.env.CAM_CODEX_API_URL = 'https://one.test/v1';
    await box.cam(...(installed ? ['install', 'codex', 'claude'] : ['route', messages.url]));

    const ofCodex = variables(first, 'CODEX_CA_CERTIFICATE');
    const chats = [
      await codex(box, responses, { installed, env: ofCodex }),
      claude(box, messages, {
        installed,
        env: {
          ...variables(second, 'NODE_EXTRA_CA_CERTS'),
          ANTHROPIC_BASE_URL: 'https://two.test',
        },
      }),
    ];
    for (const chat of [...chats, ...chats]) assert.equal(await chat.turn('Hello.'), 'ok');
    assert.deepEqual(
      chats.flatMap((chat) => chat.notices),
      [],
    );
    assert.deepEqual(
      box.escapes.filter((url) => url.includes('.test')),
      [],
      "nothing took the engine's own proxy",
    );
    assert.equal((await box.json('list')).length, 2);

    await chats[0].server.stop();
    const { stdout } = await box.run(CAM, ['doctor', '--json'], { env: ofCodex });
    assert.ok(
      JSON.parse(stdout).findings.some(
        ({ code, agent }) => code === 'reachable' && agent === 'codex',
      ),
      stdout,
    );
  });
}

test('the agent is told what stands in the way, never the password, and mending it needs no restart', async (t) => {
  const box = await sandbox(t);
  const { proxy, ca } = await company(box, await messagesProvider(box));
  const chat = await syntheticClaude(box, { url: `https://${HOST}` });
  const attempt = (credentials, more = '') => {
    box.configure(`[network]\nproxy = "${proxy}"\nproxy_credentials = "${credentials}"\n${more}`);
    return chat.turn('Hello.').catch(({ status, body }) => `${status} ${body}`);
  };

  const refused = await attempt('ada:wrong sesame');
  assert.match(refused, /^502 .*refused our user name and password/);
  assert.doesNotMatch(refused, /sesame/);
  assert.match(
    await attempt(CREDENTIALS),
    /^502 .*certificate of provider.test:443 is not trusted/,
  );
  assert.equal(await attempt(CREDENTIALS, `ca_files = ['${ca}']`), 'ok');
});
