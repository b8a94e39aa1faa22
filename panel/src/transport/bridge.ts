// JSON-RPC with the MCP host, over `postMessage`. The SDK's own bridge is larger than this whole page.

/** A host that loses a reply must not leave the page waiting for good. */
const REPLY_TIMEOUT_MS = 60_000;

interface Message {
  jsonrpc: '2.0';
  id?: number | string;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: { code: number; message: string };
}

export class Bridge {
  private readonly waiting = new Map<
    Message['id'],
    (reply: Pick<Message, 'result' | 'error'>) => void
  >();
  private lastId = 0;

  constructor(onNotification: (method: string, params: unknown) => void) {
    addEventListener('message', ({ source, data }: MessageEvent<Message | null>) => {
      if (source !== parent || data?.jsonrpc !== '2.0') return;
      if (!data.method) this.waiting.get(data.id)?.(data);
      else if (data.id === undefined) onNotification(data.method, data.params);
      // A ping or a teardown; the page holds nothing unsaved.
      else this.post({ id: data.id, result: {} });
    });
  }

  request<Result>(method: string, params: unknown): Promise<Result> {
    const id = ++this.lastId;
    return new Promise((resolve, reject) => {
      const settle = ({ result, error }: Pick<Message, 'result' | 'error'>) => {
        clearTimeout(timer);
        this.waiting.delete(id);
        if (error) reject(new Error(error.message));
        else resolve(result as Result);
      };
      const timer = setTimeout(settle, REPLY_TIMEOUT_MS, {
        error: { message: `No reply to ${method}` },
      });
      this.waiting.set(id, settle);
      this.post({ id, method, params });
    });
  }

  notify(method: string, params: unknown = {}) {
    this.post({ method, params });
  }

  private post(message: Omit<Message, 'jsonrpc'>) {
    // A sandboxed page cannot know its host's origin.
    parent.postMessage({ jsonrpc: '2.0', ...message }, '*');
  }
}
