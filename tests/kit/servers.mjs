// The real llama-server and Ollama, with an empty model. A server judges each request and renders its
// prompt, and a stand-in then speaks for the model.

import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { request as httpRequest } from 'node:http';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { writeEmptyModel } from './empty-model.mjs';
import { Refusal } from './provider.mjs';
import { freePort } from './sandbox.mjs';
import { until } from './waiting.mjs';

const INSTALLED = resolve(import.meta.dirname, '../../target/servers');
/** The name under which both servers offer the model. */
export const LOCAL_MODEL = 'empty';
const OPENING_EVENTS = ['message_start', 'response.created'];

function installed(path) {
  const full = join(INSTALLED, path);
  assert.ok(existsSync(full), `${full} is missing. Run scripts/install-servers.`);
  return full;
}

/** Starts llama-server with one of llama.cpp's chat templates, named without `.jinja`. */
export async function llamaServer(box, template) {
  const { model, projector } = writeEmptyModel(box.home);
  const port = await freePort();
  const options = {
    model,
    mmproj: projector,
    'chat-template-file': installed(`templates/${template}.jinja`),
    port,
    parallel: 1,
    threads: 1,
    predict: 1,
  };
  const args = Object.entries(options).flatMap(([name, value]) => [`--${name}`, String(value)]);
  const child = box.spawn(
    installed('llama/bin/llama-server'),
    [...args, '--jinja', '--offline', '--no-warmup'],
    { env: { LLAMA_SERVER_SLOTS_DEBUG: '1' } },
  );
  const server = new Server(port, /<global-img>/g);
  await server.waitUntilUp(child, '/health');
  server.latestPrompt = async () => JSON.parse((await server.send('/slots')).body)[0].prompt;
  return server;
}

/**
 * Starts Ollama with one of its built-in renderers, which take the place of templates there.
 * It also offers the model under each of the `aliases`.
 */
export async function ollama(box, renderer, aliases = []) {
  const { model, projector } = writeEmptyModel(box.home);
  const port = await freePort();
  const program = installed('ollama/bin/ollama');
  const env = {
    OLLAMA_HOST: `127.0.0.1:${port}`,
    OLLAMA_NO_CLOUD: '1',
    OLLAMA_CONTEXT_LENGTH: '32768',
  };
  const child = box.spawn(program, ['serve'], { env: { ...env, OLLAMA_DEBUG: '2' } });
  const server = new Server(port, /\[img-\d+\]/g);
  await server.waitUntilUp(child, '/');
  const lines = [
    `FROM ${model}`,
    `FROM ${projector}`,
    `RENDERER ${renderer}`,
    `PARSER ${renderer}`,
  ];
  const modelfile = box.file('Modelfile', `${lines.join('\n')}\n`);
  const created = await box.run(program, ['create', LOCAL_MODEL, '--file', modelfile], { env });
  assert.equal(created.code, 0, created.stderr);
  for (const alias of aliases) {
    const copied = await box.run(program, ['cp', LOCAL_MODEL, alias], { env });
    assert.equal(copied.code, 0, copied.stderr);
  }

  let readUpTo = 0;
  server.latestPrompt = () =>
    until(() => {
      const logged = /msg="completion request" prompt=(".*")\n/g;
      const match = [...child.stderr.slice(readUpTo).matchAll(logged)].at(-1);
      if (match) readUpTo += match.index + match[0].length;
      return match && JSON.parse(match[1]);
    }, "the prompt in Ollama's log");
  return server;
}

class Server {
  /** Returns the prompt that the latest accepted request was rendered to. */
  latestPrompt;
  #queue = Promise.resolve();

  /** `imageMarker` matches what stands for one image in a rendered prompt. */
  constructor(port, imageMarker) {
    Object.assign(this, { port, imageMarker });
  }

  waitUntilUp(child, path) {
    return until(async () => {
      assert.ok(!child.exit, `The server ended: ${child.stderr.slice(-2000)}`);
      const answer = await this.send(path).catch(() => undefined);
      return answer?.status === 200;
    }, `${child.name} to listen`);
  }

  /** Each request has a connection of its own, since llama-server closes one after a stream. */
  send(path, body) {
    const method = body ? 'POST' : 'GET';
    const headers = { 'content-type': 'application/json', connection: 'close' };
    return new Promise((resolve, reject) => {
      const answer = async (response) =>
        resolve({
          status: response.statusCode,
          headers: response.headers,
          body: await text(response),
        });
      const options = { host: '127.0.0.1', port: this.port, path, method, headers };
      httpRequest(options, answer).on('error', reject).end(body);
    });
  }

  /**
   * Shows it every request that `provider` gets. What it refuses, the provider refuses in its words.
   * What it accepts gets `prompt`, and `promptImages` for the number of images in that.
   * The provider's reply then opens with the server's own first event.
   */
  judgeFor(provider) {
    // Mistral's templates demand ids of nine characters.
    provider.newId = () => crypto.randomUUID().replaceAll('-', '').slice(0, 9);
    provider.screen = (request) => {
      const verdict = this.#queue.then(() => this.#judge(request, provider));
      this.#queue = verdict.catch(() => {});
      return verdict;
    };
    const answer = provider.answer.bind(provider);
    provider.answer = (request, reply, channel) => {
      const emit = (event) =>
        channel.emit(OPENING_EVENTS.includes(event.type) ? request.openingEvent : event);
      return answer(request, reply, { ...channel, emit });
    };
  }

  async #judge(request, provider) {
    const { status, headers, body } = await this.send(request.url, request.decoded);
    provider.serverHeader = headers.server;
    if (status !== 200) throw new Refusal(body, { status, body, limit: 'server' });
    request.openingEvent = JSON.parse(body.match(/^data: (.*)/m)?.[1] ?? 'null');
    request.prompt = await this.latestPrompt();
    request.promptImages = request.prompt.match(this.imageMarker)?.length ?? 0;
  }
}
