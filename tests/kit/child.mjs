// A process that a test started, in a process group of its own, and the JSON lines that it speaks.

import { spawn } from 'node:child_process';
import { until } from './waiting.mjs';

export class Child {
  stdout = '';
  stderr = '';
  /** `{ code, signal }`, once it has ended. */
  exit;
  #messages = [];
  #parsedUpTo = 0;
  #lastId = 0;

  constructor(command, args, options) {
    this.name = [command, ...args].join(' ').slice(0, 300);
    this.process = spawn(command, args, { ...options, detached: true });
    this.process.stdout.setEncoding('utf8').on('data', (text) => (this.stdout += text));
    this.process.stderr.setEncoding('utf8').on('data', (text) => (this.stderr += text));
    this.process.stdin.on('error', () => {}); // An early exit is reported by whoever waits for an answer.
    this.process.on('error', (error) => (this.stderr += error.message));
    this.process.on('close', (code, signal) => (this.exit = { code, signal }));
  }

  /** Every complete line of JSON on stdout so far. */
  get messages() {
    const end = this.stdout.lastIndexOf('\n') + 1;
    for (const line of this.stdout.slice(this.#parsedUpTo, end).split('\n')) {
      if (line.startsWith('{')) this.#messages.push(JSON.parse(line));
    }
    this.#parsedUpTo = end;
    return this.#messages;
  }

  send(message) {
    this.process.stdin.write(`${JSON.stringify(message)}\n`);
  }

  /** The first message from position `from` on that passes `matches`. */
  message(matches, from = 0) {
    return until(
      () => {
        const found = this.messages.slice(from).find(matches);
        if (!found && this.exit) throw new Error(`Ended early: ${this.#report()}`);
        return found;
      },
      () => `${matches} from ${this.#report()}`,
    );
  }

  /** One JSON-RPC call. */
  async request(method, params = {}) {
    const id = ++this.#lastId;
    const from = this.messages.length;
    this.send({ jsonrpc: '2.0', id, method, params });
    const answer = await this.message((message) => message.id === id && !message.method, from);
    if (answer.error) throw new Error(`${method} failed: ${JSON.stringify(answer.error)}`);
    return answer.result;
  }

  /** Closes stdin and waits for the end. */
  async finish(input) {
    this.process.stdin.end(input);
    await until(
      () => this.exit,
      () => `the end of ${this.#report()}`,
    );
    return { ...this.exit, stdout: this.stdout, stderr: this.stderr };
  }

  kill() {
    if (this.exit || !this.process.pid) return;
    try {
      process.kill(-this.process.pid, 'SIGKILL');
    } catch (error) {
      if (error.code !== 'ESRCH') throw error;
    }
  }

  #report() {
    return `${this.name}\nstdout: ${this.stdout.slice(-1500)}\nstderr: ${this.stderr.slice(-1500)}`;
  }
}
