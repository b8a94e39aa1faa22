// What the page needs of its surroundings. Nothing outside this folder knows how requests travel.

import type * as api from '../api';

export type Request = api.Request | api.SetupRequest | api.PanelRequest;

interface Answers {
  conversations: api.Conversation[];
  detail: api.Detail;
  search: api.Found;
  thumbnails: api.Picture[];
  original: api.Picture;
  page: api.Picture;
  download: api.Download;
  foresee: api.Estimate;
  dismissed_findings: string[];
  holders: api.Holders;
  forgotten: api.Forgotten;
  route: string;
  test_connections: api.Setup;
  undo_forget: number;
  log: api.LogEntry[];
  library: api.LibraryItem[];
  overview: api.Overview;
  attach: string[];
  ocr: api.OcrState;
  ocr_hint: boolean;
  text: api.PageText[];
  import_progress: api.ImportProgress;
  limits: api.LearnedLimit[];
  setup: api.Setup;
  connect: api.Setup;
  remove: api.Setup;
  revision: string;
  binding: api.Binding;
  save: string;
}

type StatsAnswer<R> = R extends { by: api.Grouping } ? api.StatsGroup[] : api.Stats;

export type Answer<R extends Request> = R['op'] extends keyof Answers
  ? Answers[R['op']]
  : R['op'] extends 'stats'
    ? StatsAnswer<R>
    : unknown;

export interface Transport {
  /** Whether an MCP host shows the page beside one thread. */
  hosted: boolean;
  /** Rejects with a `Failed`. */
  call<R extends Request>(request: R): Promise<Answer<R>>;
  /** Calls back when there may be something new to read, and when the engine has stopped. Returns how to stop. */
  watch(listener: (running: boolean) => void): () => void;
  /** Saves the original. Resolves to its path when the user was not shown where it went. */
  save(attachment: api.Attachment): Promise<string | null>;
}

export class Failed extends Error {
  constructor(
    readonly kind: api.FailureKind | 'unreachable',
    message = '',
  ) {
    super(message);
  }
}

export const downloadOf = ({ conversation, id }: api.Attachment) =>
  ({ op: 'download', conversation, id }) as const;

/** The engine words its messages in the page's language. */
export const withLanguage = (request: Request) => ({
  ...request,
  language: document.documentElement.lang,
});
