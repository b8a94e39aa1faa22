// Sends the page's first request at once, so that the engine works on it while the frame is drawn.

import type { Answer, Request, Transport } from './index';

/** The first call that equals `first` gets the answer that is already on its way. */
export function withHeadStart(transport: Transport, first: Request): Transport {
  let early: Promise<unknown> | undefined = transport.call(first);
  // Its failure is reported to whoever makes that call.
  early.catch(() => {});
  return {
    ...transport,
    call<R extends Request>(request: R) {
      if (!early || JSON.stringify(request) !== JSON.stringify(first))
        return transport.call(request);
      const answer = early as Promise<Answer<R>>;
      early = undefined;
      return answer;
    },
  };
}
