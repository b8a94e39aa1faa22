// The panel: one page, served by the engine to a browser or shown by an MCP host.

import { render } from 'preact';
import { App } from './App';
import { conversationInAddress } from './state/place';
import { setLanguage } from './strings';
import { browserTransport } from './transport/browser';
import { withHeadStart } from './transport/head-start';
import { hostTransport } from './transport/host';

const root = document.documentElement;

if (root.hasAttribute('data-served')) {
  setLanguage(
    new URLSearchParams(location.search).get('lang') ?? (root.lang || navigator.language),
  );
  let transport = browserTransport();
  const conversation = conversationInAddress();
  if (conversation) transport = withHeadStart(transport, { op: 'detail', conversation });
  render(<App transport={transport} />, document.body);
} else {
  void hostTransport((transport, locale) => {
    setLanguage(locale ?? navigator.language);
    render(<App transport={transport} />, document.body);
  });
}
