// What input costs with cam, as a share of what it costs without. Deterministic: it times nothing.

import { CAM } from '../../tests/kit/index.mjs';
import { CAM_TOOLS } from '../../tests/kit/synthetic.mjs';
import { inSandbox } from '../scratch.mjs';
import { play } from './play.mjs';
import { script, WORKLOADS } from './workloads.mjs';

/** Prices are multiples of the plain input price. OpenAI has no 2/0.05 tariff; it stands for a dearer, longer cache. */
const ACCOUNTS = [
  { format: 'anthropic', write: 1.25, read: 0.1, model: 'claude-opus-4-8', thinking: 'unchecked' },
  { format: 'anthropic', write: 1.25, read: 0.05, model: 'claude-opus-5-5', thinking: 'bound' },
  {
    format: 'anthropic',
    write: 2,
    read: 0.05,
    model: 'claude-opus-5-5',
    thinking: 'bound',
    ttl: '1h',
  },
  { format: 'openai', write: 1.25, read: 0.1, model: 'gpt-6-astra' },
  { format: 'openai', write: 1.25, read: 0.05, model: 'gpt-6.3-astra' },
  { format: 'openai', write: 2, read: 0.05, model: 'gpt-6.3-astra' },
  { format: 'openai', write: 1.25, read: 0.1, model: 'gpt-6-astra', refusesMarks: true },
  { format: 'openai', write: 1.25, read: 0.05, model: 'gpt-6.3-astra', refusesMarks: true },
];
const PROVIDERS = { anthropic: 'Anthropic', openai: 'OpenAI' };

const nameOf = ({ format, write, read, refusesMarks }) =>
  `${PROVIDERS[format]} ${write}/${read}${refusesMarks ? ', no marks' : ''}`;
const sum = (rows, of) => rows.reduce((total, row) => total + of(row), 0);
const price = (bill, { write, read }) =>
  sum(bill, (row) => row.plain + row.written * write + row.read * read);

/** `only` is a pattern for "ACCOUNT WORKLOAD". `trace` prints each request's bill. */
export async function cost({ only, trace }) {
  const cells = await inSandbox({ config: 'notes = true' }, async (box) => {
    const toolText = await describeTools(box);
    const cells = [];
    for (const account of ACCOUNTS) {
      for (const workload of WORKLOADS.filter(({ name }) =>
        only.test(`${nameOf(account)} ${name}`),
      )) {
        const bills = {
          direct: await billOf(box, account, workload),
          cam: await billOf(box, account, workload, toolText),
        };
        cells.push({
          account,
          workload,
          bills,
          ratio: price(bills.cam, account) / price(bills.direct, account),
        });
        explain(cells.at(-1), trace);
      }
    }
    return cells;
  });
  return present(cells);
}

const played = new Map();

/** Accounts that differ in nothing that the conversation depends on share a bill. */
async function billOf(box, account, workload, toolText) {
  const key = [
    workload.name,
    account.format,
    account.ttl,
    toolText && [account.model, account.refusesMarks],
  ].join();
  if (!played.has(key)) {
    const bill = [];
    for (const seed of workload.seeds)
      bill.push(...(await play(box, account, script(workload, seed), toolText)));
    played.set(key, bill);
  }
  return played.get(key);
}

/** What an agent puts before the model for cam's MCP server. */
async function describeTools(box) {
  const mcp = box.spawn(CAM, ['mcp']);
  const { instructions = '' } = await mcp.request('initialize', {
    protocolVersion: '2025-06-18',
    capabilities: {},
    clientInfo: { name: 'bench', version: '1' },
  });
  const { tools } = await mcp.request('tools/list');
  const offered = tools.filter(({ name }) => CAM_TOOLS.includes(name));
  return (
    instructions +
    JSON.stringify(
      offered.map(({ name, description, inputSchema }) => ({ name, description, inputSchema })),
    )
  );
}

function explain({ account, workload, bills, ratio }, trace) {
  const thousands = (bill, key) => Math.round(sum(bill, (row) => row[key]) / 1000);
  const change = (key) =>
    `${key} ${thousands(bills.direct, key)}k to ${thousands(bills.cam, key)}k`;
  const requests = `requests ${bills.direct.length} to ${bills.cam.length}`;
  console.error(
    `${nameOf(account)} ${workload.name}: ${ratio.toFixed(3)} (${['read', 'written', 'plain'].map(change).join(', ')}, ${requests})`,
  );
  if (trace) console.table(bills.cam.map(({ thoughts, ...row }) => ({ ...row, ...thoughts })));
}

/** Of the thinking blocks that the model would have had before it in all requests, the share that it had. */
function thinkingKept(bill) {
  return sum(bill, ({ thoughts }) => thoughts.kept) / sum(bill, ({ thoughts }) => thoughts.made);
}

function present(cells) {
  const names = WORKLOADS.map(({ name }) => name);
  const accounts = [...Map.groupBy(cells, ({ account }) => account)];
  const across = (row, show) =>
    WORKLOADS.map((workload) =>
      row
        .filter((cell) => cell.workload === workload)
        .map(show)
        .join(),
    );
  const mean = (row) => {
    const heavy = row.filter(({ workload }) => workload.imageHeavy);
    return (sum(heavy, ({ ratio }) => ratio) / heavy.length).toFixed(2);
  };
  return {
    tables: {
      cost: [
        ['Provider, write/read price', ...names, 'Image-heavy mean'],
        ...accounts.map(([account, row]) => [
          nameOf(account),
          ...across(row, ({ ratio }) => ratio.toFixed(2)),
          mean(row),
        ]),
      ],
      thinking: [
        ['Provider, write/read price', 'Checks thinking', ...names],
        ...accounts
          .filter(([{ thinking }]) => thinking)
          .map(([account, row]) => [
            nameOf(account),
            account.thinking === 'bound' ? 'yes' : 'no',
            ...across(row, ({ bills }) => `${Math.round(100 * thinkingKept(bills.cam))}%`),
          ]),
      ],
    },
    chart: {
      title: 'Input cost with cam, as a share of the cost without (shorter is better)',
      groups: [...Map.groupBy(cells, ({ workload }) => workload.name)].map(([name, column]) => ({
        name,
        full: Math.max(1.2, ...cells.map(({ ratio }) => ratio)),
        line: 1,
        bars: column.map(({ account, ratio }) => ({
          name: nameOf(account),
          value: ratio,
          label: ratio.toFixed(2),
          ours: true,
        })),
      })),
    },
  };
}
