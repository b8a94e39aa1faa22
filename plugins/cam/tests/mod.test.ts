// Run with `claude plugin test plugins/cam`. cam and Claude Desktop's browser are played by `machine`.

import { expect, mock, test } from 'claude-code/testing';

const ROUTE = 'http://127.0.0.1:17893/r/signature/https/api.anthropic.com';
const ORIGIN = 'http://127.0.0.1:17893';
const VIEW = 'mcp__plugin_cam_cam__cam_view_image';
const MINUTE = 60_000;

function machine(on, { desktop = false } = {}) {
  const state = {
    env: {} as Record<string, string | undefined>,
    hook: {
      set: { ANTHROPIC_BASE_URL: ROUTE },
      undo: { ANTHROPIC_BASE_URL: null },
      texts: { command: 'Panel', link: 'Open:', needsTerminal: 'Not here.' },
    } as object,
    exitCode: 0,
    hasHidden: false,
    commands: [] as string[][],
    images: [] as object[],
    session: 'one',
    tabs: [] as string[],
    log: [] as string[],
    clock: mock.clock(on),
  };
  mock.store(on);
  on('env.set', (_, { name, value }) => ((state.env[name] = value), { value: {} }));
  on('env.get', (_, { name }) => ({ value: state.env[name] }));
  on('fs.stat', () => (state.hasHidden ? { value: {} } : { deny: 'ENOENT' }));
  on('ui.log', (_, { text }) => (state.log.push(text), { value: undefined }));
  on('command.register', () => ({ value: { command: 'cam' } }));
  on('session.id', () => ({ value: state.session }));
  on('session.turns', () => ({ value: 0 }));
  on('process.run', (_, { argv }) => {
    state.commands.push(argv.slice(1));
    const answers = {
      hook: JSON.stringify(state.hook),
      panel: `${ORIGIN}/panel/secret/#${argv[3]}`,
      list: JSON.stringify(state.images),
    };
    return {
      value: state.exitCode
        ? { exitCode: state.exitCode, stdout: '', stderr: 'No cam.' }
        : { exitCode: 0, stdout: answers[argv[1]] ?? 'Done.', stderr: '' },
    };
  });
  on('mcp.call', (_, { tool, args }) => {
    if (desktop && tool === 'preview_start') state.tabs.push(args.url);
    if (tool === 'navigate') state.tabs[args.tabId] = args.url;
    if (tool === 'tabs_close') state.tabs.splice(args.tabId, 1);
    const tabs = state.tabs.map((_, tabId) => ({ tabId, origin: ORIGIN }));
    return {
      value: {
        isError: !desktop,
        content: [{ type: 'text', text: `${JSON.stringify({ tabs })}\nNavigate with {"url": …}.` }],
      },
    };
  });
  on('session.start', (_, { cwd }) => ({ cwd }));
  on('session.end', () => ({ sessionId: state.session }));
  on('turn.start', (_, { turnId }) => ({ turnId }));
  on('turn.complete', () => ({ text: '' }));
  return state;
}

const start = ($) => $.session.start({ cwd: '/project', surface: null, isInteractive: false });
const end = ($, reason) => $.session.end({ reason, sessionId: 'one', resume: { id: 'one' } });
const slashCam = ($, args = '') => $.command.run({ command: 'cam', args });

async function turn($, { clock }) {
  await $.turn.start({ turnId: 't', text: '' });
  await clock.settle();
  await $.turn.complete({ turnId: 't', reason: 'answer', answer: '', durationMs: 1 });
  await clock.settle();
}

test('redirects at the start, stays through /clear and restores at the end', async ($, on) => {
  const state = machine(on);
  await start($);
  await end($, 'clear');
  expect(state.env).toEqual({ ANTHROPIC_BASE_URL: ROUTE });
  await end($, 'other');
  expect(state.env.ANTHROPIC_BASE_URL).toBeUndefined();
});

test('leaves the process alone without a healthy engine, and says so once', async ($, on) => {
  const state = machine(on);
  state.hook = { set: {}, undo: {}, notice: 'The port is taken.' };
  await start($);
  await start($);
  expect(state.env).toEqual({});
  expect(state.log).toEqual(['The port is taken.']);
});

test('goes direct when cam disappears', async ($, on) => {
  const state = machine(on);
  await start($);
  state.exitCode = 127;
  await start($);
  expect(state.env.ANTHROPIC_BASE_URL).toBeUndefined();
  expect(state.log).toEqual(['No cam.']);
});

test('leads nowhere when cam disappears while images are hidden', async ($, on) => {
  const state = machine(on);
  await start($);
  Object.assign(state, { exitCode: 127, hasHidden: true });
  await start($);
  expect(state.env.ANTHROPIC_BASE_URL).toBe(ROUTE.replace('17893', '0'));
});

test('keeps its route when cam is there but fails', async ($, on) => {
  const state = machine(on);
  await start($);
  state.exitCode = 101;
  await start($);
  expect(state.env).toEqual({ ANTHROPIC_BASE_URL: ROUTE });
});

test('/cam passes a command on, and confirms only the forgetting of single pictures', async ($, on) => {
  const state = machine(on);
  await start($);
  for (const [typed, expected] of [
    ['list', ['list', 'one']],
    [`note 3 it's  "very red"`, ['note', '3', "it's", 'very red']],
    ['forget 3 IMG-004', ['forget', 'one', '3', 'IMG-004', '--yes']],
    ['pause', ['pause', 'one']],
    ['unpause --all', ['unpause', '--all']],
    ['stats --since 1h', ['stats', 'one', '--since', '1h']],
    ['log --all', ['log', '--all']],
    ['log -n 3 other', ['log', '-n', '3', 'other']],
    ['log last', ['log', 'last']],
    ['forget', ['forget']],
    ['forget --all', ['forget', '--all']],
    ['forget last', ['forget', 'last']],
  ] as const) {
    expect((await slashCam($, typed)).text).toBeUndefined();
    expect(state.commands.at(-1)).toEqual(expected);
  }
  await slashCam($, 'serve');
  expect(state.log.at(-1)).toBe('Not here.');
});

test("approves our tools, but not against the user's rules", async ($, on) => {
  let verdict;
  on('tool.check', () => verdict);
  for (const [given, tool, expected] of [
    [{ decision: 'ask' }, VIEW, 'allow'],
    [{ decision: 'ask' }, 'Bash', 'ask'],
    [{ decision: 'ask', rule: VIEW }, VIEW, 'ask'],
    [{ decision: 'deny', reason: 'no' }, VIEW, 'deny'],
  ] as const) {
    verdict = given;
    expect((await $.tool.check({ tool, input: {} })).decision).toBe(expected);
  }
});

test('in a terminal, /cam gives the user a link and the model nothing', async ($, on) => {
  const state = machine(on);
  await start($);
  expect((await slashCam($)).text).toBeUndefined();
  expect(state.log).toEqual([`Open: ${ORIGIN}/panel/secret/#one`]);
});

test('on the desktop, the panel opens once there are images, in one tab that follows the session', async ($, on) => {
  const state = machine(on, { desktop: true });
  await start($);
  await turn($, state);
  expect(state.tabs).toEqual([]);
  state.images = [{ id: 'IMG-001' }];
  await turn($, state);
  await slashCam($);
  expect(state.tabs).toEqual([`${ORIGIN}/panel/secret/#one`]);
  state.session = 'two';
  await turn($, state);
  expect(state.tabs).toEqual([`${ORIGIN}/panel/secret/#two`]);
});

test("the panel reopens after the desktop's idle close, but not after the user's", async ($, on) => {
  const state = machine(on, { desktop: true });
  state.images = [{ id: 'IMG-001' }];
  await start($);
  await turn($, state);
  await state.clock.advance(30 * MINUTE);
  state.tabs = [];
  await turn($, state);
  expect(state.tabs.length).toBe(1);

  state.tabs = [];
  await state.clock.advance(60 * MINUTE);
  await turn($, state);
  expect(state.tabs).toEqual([]);
  await slashCam($);
  expect(state.tabs.length).toBe(1);
});
