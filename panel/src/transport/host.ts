// The transport inside an MCP host, where the page has no network: every request is a call of an app-only tool.

import type { McpUiHostContext, McpUiInitializeResult } from '@modelcontextprotocol/ext-apps';
import type { Failure } from '../api';
import { Bridge } from './bridge';
import {
  type Answer,
  downloadOf,
  Failed,
  type Request,
  type Transport,
  withLanguage,
} from './index';

/** Hosts relay no events of a server's, so the page asks whether anything changed. The answer is a few bytes. */
const POLL_MS = 1000;
/** For a host that states no limit. */
const DEFAULT_HEIGHT = 720;

interface ToolResult {
  _meta?: { 'cam/answer'?: { piece: string; next: number | null }; 'cam/failure'?: Failure };
}

/** Calls `show` after the handshake, and again whenever the host's theme, size or language changes. */
export async function hostTransport(show: (transport: Transport, locale?: string) => void) {
  const bridge = new Bridge((method, params) => {
    if (method === 'ui/notifications/host-context-changed') adopt(params as McpUiHostContext);
  });
  const { hostContext, hostCapabilities } = await bridge.request<McpUiInitializeResult>(
    'ui/initialize',
    {
      protocolVersion: '2026-01-26',
      appInfo: { name: 'cam', version: '1' },
      appCapabilities: {},
    },
  );
  const transport = overTools(bridge, Boolean(hostCapabilities?.downloadFile));
  const context: McpUiHostContext = {};
  let askedHeight = 0;

  function adopt(change: McpUiHostContext) {
    const {
      theme,
      styles,
      locale,
      containerDimensions: room = {},
    } = Object.assign(context, change);
    const { style } = document.documentElement;
    style.colorScheme = theme ?? '';
    for (const [name, value] of Object.entries(styles?.variables ?? {}))
      style.setProperty(name, value ?? '');
    // The page fills whatever frame it gets, so it asks once for all that there is.
    const height = 'height' in room ? room.height : (room.maxHeight ?? DEFAULT_HEIGHT);
    if (height !== askedHeight)
      bridge.notify('ui/notifications/size-changed', { height: (askedHeight = height) });
    show(transport, locale);
  }

  bridge.notify('ui/notifications/initialized');
  adopt(hostContext);
}

function overTools(bridge: Bridge, hostDownloads: boolean): Transport {
  /** A long answer comes in pieces, since hosts limit the size of a message. */
  async function read(request: Request, offset: number): Promise<string> {
    const params = {
      name: 'cam_panel_call',
      arguments: { request: withLanguage(request), offset },
    };
    const result = await bridge.request<ToolResult>('tools/call', params).catch(() => null);
    const { 'cam/answer': answer, 'cam/failure': failure } = result?._meta ?? {};
    if (!answer) throw new Failed(failure?.kind ?? 'unreachable', failure?.message);
    return answer.next === null ? answer.piece : answer.piece + (await read(request, answer.next));
  }

  const call = async <R extends Request>(request: R) =>
    JSON.parse(await read(request, 0)) as Answer<R>;

  return {
    hosted: true,
    call,
    watch(listener) {
      let seen: string | null | undefined;
      let watching = true;
      void (async () => {
        while (watching) {
          const revision = await call({ op: 'revision' }).catch(() => null);
          if (revision !== seen) listener(revision !== null);
          seen = revision;
          await new Promise((resolve) => setTimeout(resolve, POLL_MS));
        }
      })();
      return () => (watching = false);
    },
    async save(attachment) {
      if (!hostDownloads)
        return call({ op: 'save', conversation: attachment.conversation, id: attachment.id });
      const { original, file_name } = await call(downloadOf(attachment));
      const resource = {
        uri: `file:///${encodeURIComponent(file_name)}`,
        mimeType: original.media_type,
        blob: original.base64,
      };
      await bridge.request('ui/download-file', { contents: [{ type: 'resource', resource }] });
      return null;
    },
  };
}
