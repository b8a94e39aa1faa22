// Moves a synthetic Codex to a WebSocket, on which it sends only what is new, and everything when told to.

import { on, once } from 'node:events';
import { WebSocket } from 'ws';

/** `chat.socket` is the latest socket. One that ends before the reply does throws, and the next request opens another. */
export function overSocket(chat) {
  let held;
  chat.post = async ({ url, headers, body }) => {
    if (chat.socket?.readyState !== WebSocket.OPEN) {
      held = undefined;
      chat.socket = await openSocket(url, headers);
    }
    const request = { type: 'response.create', ...JSON.parse(body) };
    const continues = held?.window === chat.window;
    const increment = continues && {
      previous_response_id: held.id,
      input: request.input.slice(held.count),
    };
    held = undefined;
    chat.socket.send(JSON.stringify({ ...request, ...increment }));
    const events = [];
    for await (const [message] of on(chat.socket, 'message', { close: ['close'] })) {
      const event = JSON.parse(message);
      if (continues && event.error?.code === 'previous_response_not_found')
        return chat.post({ url, headers, body });
      if (event.type === 'error')
        throw Object.assign(new Error(`The request failed: ${message}`), { status: event.status });
      events.push(event);
      if (event.type !== 'response.completed') continue;
      const outputs = events.filter(({ type }) => type === 'response.output_item.done').length;
      held = { id: event.response.id, count: request.input.length + outputs, window: chat.window };
      return events;
    }
    throw new Error('The socket closed before the reply ended.');
  };
  return chat;
}

export async function openSocket(url, headers) {
  const socket = new WebSocket(url, { headers }).on('error', () => {});
  await once(socket, 'open');
  return socket;
}
