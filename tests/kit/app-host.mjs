// The page of an MCP host. Runs in the browser; `callTool` leads back to the test.

import { AppBridge, PostMessageTransport } from '@modelcontextprotocol/ext-apps/app-bridge';

globalThis.downloads = [];

/** Resolves once the app has finished its handshake. */
globalThis.showApp = async ({ context, capabilities }) => {
  const frame = Object.assign(document.createElement('iframe'), {
    sandbox: 'allow-scripts',
    style: 'border:0;width:100%;height:150px',
  });
  document.body.append(frame);

  const bridge = new AppBridge(
    null,
    { name: 'test host', version: '1' },
    { serverTools: {}, ...capabilities },
    { hostContext: context },
  );
  globalThis.bridge = bridge;
  bridge.oncalltool = ({ name, arguments: args }) => globalThis.callTool({ name, arguments: args });
  bridge.onsizechange = ({ height }) => (frame.style.height = `${height}px`);
  bridge.ondownloadfile = async ({ contents }) => {
    globalThis.downloads.push(...contents);
    return {};
  };
  const initialized = new Promise((resolve) => (bridge.oninitialized = resolve));
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  frame.src = '/app';
  await initialized;
};
