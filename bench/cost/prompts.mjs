// How each provider cuts a request into the units of its prompt cache, and counts their tokens.

import { inspect } from '../../tests/kit/inspect.mjs';
import { blocksOf } from '../../tests/kit/messages-rules.mjs';
import { CHARACTERS_PER_TOKEN } from '../content.mjs';

const LOOK_BACK = 20;
const LIFETIMES = { '5m': 300, '30m': 1800, '1h': 3600 };
const OPENAI_EXPLICIT_WRITES = 3;
/** Roles and block boundaries are not free. */
const FRAME_TOKENS = 3;

const text = (role, content) => ({
  key: `${role} ${content}`,
  tokens: FRAME_TOKENS + Math.ceil(content.length / CHARACTERS_PER_TOKEN),
});

/** No picture in the workloads is large enough for a provider to shrink it. */
function image(base64, patchEdge, tokensPerPatch) {
  const { hash, width, height } = inspect(base64);
  return {
    key: hash,
    tokens: Math.ceil(
      Math.ceil(width / patchEdge) * Math.ceil(height / patchEdge) * tokensPerPatch,
    ),
  };
}

/** Each mark writes an entry and looks back 20 positions. Dropped thinking is neither cached nor billed. */
export function anthropicUnits({ body, thinking }) {
  const blocks = [
    ...body.tools.map((tool) => ['tools', { text: tool.name, cache_control: tool.cache_control }]),
    ...blocksOf(body.system).map((block) => ['system', block]),
    ...body.messages.flatMap(({ role, content }, index) =>
      blocksOf(content).flatMap((block, at) =>
        thinking.dropped.includes(`messages.${index}.content.${at}`) ? [] : [[role, block]],
      ),
    ),
  ];
  let position = 0;
  const units = blocks.flatMap(([role, block], index) => {
    const continuesRun =
      block.type?.startsWith('tool_') && block.type === blocks[index - 1][1].type;
    if (!continuesRun) position += 1;
    return anthropicBlock(role, block).map((unit) => ({ ...unit, position }));
  });
  if (body.cache_control) units.at(-1).lifetime = lifetimeOf(body);

  let nextMark = Infinity;
  for (const unit of units.toReversed()) {
    if (unit.lifetime) nextMark = unit.position;
    unit.looked = nextMark - unit.position < LOOK_BACK;
  }
  return units;
}

const lifetimeOf = ({ cache_control: mark }) => mark && LIFETIMES[mark.ttl ?? '5m'];

function anthropicBlock(role, block) {
  const lifetime = lifetimeOf(block);
  switch (block.type) {
    case 'image':
      return [{ ...image(block.source.data, 28, 1), lifetime }];
    case 'thinking':
      return [text(role, block.signature)];
    case 'tool_use':
      return [{ ...text(role, block.id + block.name + JSON.stringify(block.input)), lifetime }];
    case 'tool_result':
      return [
        ...blocksOf(block.content).flatMap((inner) => anthropicBlock('tool', inner)),
        { ...text(role, block.tool_use_id), lifetime },
      ];
    default:
      return [{ ...text(role, block.text), lifetime }];
  }
}

/**
 * GPT-5.6 and later. Entries are written at the last eligible ending and at the latest three explicit marks, and looked
 * for at those, at 20 earlier endings and at every mark. The opening developer block is taken to be always cached.
 */
export function openaiUnits({ items }) {
  const isOutput = (item) => item?.type?.endsWith('_call_output');
  const opening = items.findIndex(({ role }) => role !== 'developer') - 1;
  const units = items.flatMap((item, index) => {
    const ending = item.role === 'user' || (isOutput(item) && !isOutput(items[index + 1]));
    const parts = openaiItem(item);
    return parts.with(-1, { ...parts.at(-1), ending, opening: index === opening });
  });
  const endings = units.filter(({ ending }) => ending);
  const marks = units.filter(({ marked }) => marked);
  const fixed = units.filter(({ opening }) => opening);
  for (const unit of [...fixed, ...marks, ...endings.slice(-1 - LOOK_BACK)]) unit.looked = true;
  for (const unit of [...fixed, ...marks.slice(-OPENAI_EXPLICIT_WRITES), endings.at(-1)])
    unit.lifetime = LIFETIMES['30m'];
  return units;
}

function openaiItem(item) {
  const content = item.content ?? item.output;
  if (!Array.isArray(content))
    return [
      text(
        item.type,
        content ?? JSON.stringify(item.tools ?? [item.call_id, item.name, item.arguments]),
      ),
    ];
  return content.map(({ text: words, image_url: url, prompt_cache_breakpoint: mark }) => ({
    ...(url
      ? image(url.slice(url.indexOf(',') + 1), 32, 1.2)
      : text(item.role ?? item.call_id, words)),
    marked: Boolean(mark),
  }));
}
