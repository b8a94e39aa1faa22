// An upstream that reads, decodes and discards each request, and answers with a short reply. Talking to it directly
// is the floor of every timing. It runs as a process of its own and prints its port.

import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { createZstdDecompress } from 'node:zlib';
import { WebSocketServer } from 'ws';

const TICK_MS = 2;
const BATCH_BYTES = 1 << 20;
let serial = 0;

function responsesReply(words) {
  const id = `${process.pid}_${++serial}`;
  const item = {
    type: 'message',
    id: `msg_${id}`,
    role: 'assistant',
    content: [{ type: 'output_text', text: 'word '.repeat(words) }],
  };
  return [
    { type: 'response.created', response: { id: `resp_${id}` } },
    ...Array.from({ length: words }, () => ({
      type: 'response.output_text.delta',
      item_id: item.id,
      delta: 'word ',
    })),
    { type: 'response.output_item.done', item },
    {
      type: 'response.completed',
      response: { id: `resp_${id}`, usage: { input_tokens: 1000, output_tokens: words } },
    },
  ];
}

function messagesReply() {
  return [
    {
      type: 'message_start',
      message: {
        id: `msg_${process.pid}_${++serial}`,
        role: 'assistant',
        content: [],
        usage: { input_tokens: 1000 },
      },
    },
    { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
    { type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text: 'word' } },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage: { output_tokens: 1 } },
    { type: 'message_stop' },
  ];
}

const sse = (event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;

/** With `x-ticks`, the reply is a stream of that many readings of the machine's monotonic clock. */
async function answer(request, response, bytes) {
  response.writeHead(200, { 'content-type': 'text/event-stream', 'x-received': bytes });
  for (let left = Number(request.headers['x-ticks'] ?? 0); left > 0; left--) {
    await sleep(TICK_MS);
    response.write(
      sse({ type: 'response.output_text.delta', delta: `tick ${process.hrtime.bigint()} ` }),
    );
  }
  response.end(
    (request.url.includes('/messages') ? messagesReply() : responsesReply(1)).map(sse).join(''),
  );
}

/** Each write to the decoder is a trip to another thread, which would cost more than the decoding if done per chunk. */
function decoded(request) {
  const decoder = createZstdDecompress({ chunkSize: 2 * BATCH_BYTES });
  let [batch, length] = [[], 0];
  request.on('data', (chunk) => {
    batch.push(chunk);
    length += chunk.length;
    if (length < BATCH_BYTES) return;
    decoder.write(Buffer.concat(batch));
    [batch, length] = [[], 0];
  });
  request.on('end', () => decoder.end(Buffer.concat(batch)));
  return decoder;
}

const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
  const body = request.headers['content-encoding'] === 'zstd' ? decoded(request) : request;
  let bytes = 0;
  body
    .on('data', (chunk) => (bytes += chunk.length))
    .on('end', () => answer(request, response, bytes));
});

// A socket's `x-words` sets the length of its replies.
new WebSocketServer({ server, maxPayload: 0, skipUTF8Validation: true }).on(
  'connection',
  (peer, { headers }) => {
    peer.on('message', () =>
      responsesReply(Number(headers['x-words'] ?? 1)).forEach((event) =>
        peer.send(JSON.stringify(event)),
      ),
    );
  },
);

server.listen(0, '127.0.0.1', () => console.log(JSON.stringify({ port: server.address().port })));
