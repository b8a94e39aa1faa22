// What Anthropic's Messages endpoint demands of a request, and the neutral parts that it comes to.

import { inspect } from './inspect.mjs';
import { demand, demandKnownKeys } from './provider.mjs';

const MAX_CACHE_MARKS = 4;
const MANY_IMAGES = 20;
const MODELS_WITHOUT_SYSTEM_ROLE = /claude-(3|haiku-4|sonnet-4|sonnet-5$|opus-4-[1-7])/;
const BLOCK_KEYS = {
  text: ['text', 'citations', 'cache_control'],
  image: ['source', 'cache_control'],
  document: ['source', 'title', 'context', 'citations', 'cache_control'],
  tool_use: ['id', 'name', 'input', 'caller', 'cache_control'],
  tool_result: ['tool_use_id', 'content', 'is_error', 'cache_control'],
  tool_reference: ['tool_name', 'cache_control'],
  tool_addition: ['tool', 'cache_control'],
  thinking: ['thinking', 'signature'],
};
const BLOCK_TYPES = {
  system: ['text', 'tool_addition'],
  user: ['text', 'image', 'document', 'tool_result'],
  assistant: ['text', 'thinking', 'tool_use'],
  tool: ['text', 'image', 'document', 'tool_reference'],
};

export const blocksOf = (content = []) =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : content;

export function readMessages({ model, messages }, limits) {
  demand(messages?.length > 0, 'messages: at least one message is required');
  const parts = messages.flatMap((message, index) => {
    const path = `messages.${index}`;
    demandKnownKeys(message, ['role', 'content', 'output_config', 'clear_at'], path);
    demand(['user', 'assistant', 'system'].includes(message.role), `${path}.role: Unexpected role`);
    if (message.role === 'system') checkSystemEntry(messages, index, model);
    else demand(message.content?.length > 0, `${path}: all messages must have non-empty content`);
    return readBlocks(message.content, message.role, `${path}.content`);
  });
  checkToolPairs(messages);
  checkAttachments(
    parts.filter(({ attachment }) => attachment),
    limits,
  );
  return parts;
}

/** The lifetime of each cache mark, in order. */
export function readCacheMarks({ tools = [], system, messages, cache_control: topLevel }) {
  const nested = (block) => [
    ...(block.type === 'tool_result' ? blocksOf(block.content) : []),
    block,
  ];
  const blocks = [
    ...tools,
    ...blocksOf(system),
    ...messages.flatMap(({ content }) => blocksOf(content).flatMap(nested)),
  ];
  const marks = [...blocks.map((block) => block.cache_control), topLevel].filter(Boolean);
  demand(
    marks.every(({ type }) => type === 'ephemeral'),
    "cache_control.type: Input should be 'ephemeral'",
  );
  demand(
    marks.length <= MAX_CACHE_MARKS,
    `A maximum of 4 blocks with cache_control may be provided. Found ${marks.length}.`,
  );
  const lifetimes = marks.map(({ ttl = '5m' }) => ttl);
  demand(
    !/5m.*1h/.test(lifetimes.join()),
    "a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block",
  );
  return lifetimes;
}

function checkSystemEntry(messages, index, model) {
  const { content, clear_at: clearAt, output_config: config } = messages[index];
  demand(
    !clearAt || !blocksOf(content).some((block) => block.cache_control),
    `messages.${index}: cache_control cannot be set on a system message with clear_at`,
  );
  demand(
    !MODELS_WITHOUT_SYSTEM_ROLE.test(model),
    `messages.${index}: Unexpected role "system" for this model.`,
  );
  // One that only sets the effort may stand anywhere.
  if (config && content.length === 0) return;
  const before = messages.slice(0, index).findLast(({ role }) => role !== 'system');
  const after = messages.slice(index).find(({ role }) => role !== 'system');
  demand(
    before?.role === 'user' && after?.role !== 'user',
    `messages.${index}: a system message must follow a user turn and precede an assistant turn`,
  );
}

function checkToolPairs(messages) {
  let open = [];
  for (const [index, { role, content }] of messages.entries()) {
    for (const block of blocksOf(content)) {
      if (block.type === 'tool_result') {
        demand(
          open.includes(block.tool_use_id),
          `messages.${index}: unexpected \`tool_use_id\` found in \`tool_result\` blocks`,
        );
        open = open.filter((id) => id !== block.tool_use_id);
      } else if (block.type === 'tool_use') open.push(block.id);
      else
        demand(
          role === 'assistant' || open.length === 0,
          `messages.${index}: \`tool_result\` blocks must come first`,
        );
    }
    demand(
      role === 'assistant' || open.length === 0,
      `messages.${index}: \`tool_use\` ids were found without \`tool_result\` blocks immediately after`,
    );
  }
}

function readBlocks(content, role, contentPath) {
  return blocksOf(content).flatMap((block, index) => {
    const path = `${contentPath}.${index}`;
    demand(
      BLOCK_TYPES[role].includes(block.type),
      `${path}: a block of type '${block.type}' is not allowed for the role '${role}'`,
    );
    demandKnownKeys(block, ['type', ...BLOCK_KEYS[block.type]], path);
    switch (block.type) {
      case 'text':
        demand(
          role === 'tool' || block.text?.trim(),
          `${path}: text content blocks must be non-empty`,
        );
        return { role, text: block.text };
      case 'tool_use':
        return { role, text: `${block.name}(${JSON.stringify(block.input)})` };
      case 'tool_result':
        return readBlocks(block.content, 'tool', `${path}.tool_result.content`);
      case 'image':
      case 'document':
        if (block.source.type !== 'base64') return [];
        return {
          role,
          attachment: inspect(block.source.data),
          declared: block.source.media_type,
          path: `${path}.${block.type}`,
        };
      default:
        return [];
    }
  });
}

function checkAttachments(parts, limits) {
  const images = parts.filter(({ path }) => path.endsWith('image'));
  demand(limits.vision || images.length === 0, 'This model does not support image input.', {
    limit: 'vision',
  });
  const pages = parts.reduce((sum, { attachment }) => sum + (attachment.pages ?? 0), 0);
  for (const { attachment, path } of parts.filter((part) => !images.includes(part))) {
    const source = `${path.replace(/document$/, 'pdf')}.source.base64.data`;
    demand(attachment.pages, `${source}: The PDF specified was not valid.`, {
      limit: 'unreadable',
    });
    demand(!attachment.encrypted, `${source}: The PDF specified is password protected.`, {
      limit: 'unreadable',
    });
    demand(
      pages <= limits.pdfPages,
      `${source}: A maximum of ${limits.pdfPages} PDF pages may be provided.`,
      { limit: 'pdfPages' },
    );
  }
  demand(
    pages + images.length <= limits.images || images.length === 0,
    `Too much media: ${pages} document pages + ${images.length} images > ${limits.images}`,
    { limit: 'images' },
  );
  const many = images.length > MANY_IMAGES;
  const edge = many ? Math.min(limits.manyImagesEdge, limits.imageEdge) : limits.imageEdge;
  for (const { attachment, declared, path } of images) {
    const { encodedBytes, mediaType, width, height } = attachment;
    const source = `${path}.source.base64`;
    demand(
      encodedBytes <= limits.imageBytes,
      `${source}: image exceeds ${limits.imageBytes >> 20} MB maximum: ${encodedBytes} bytes > ${limits.imageBytes} bytes`,
      { limit: 'imageBytes' },
    );
    demand(width, 'Could not process image', { limit: 'unreadable' });
    demand(
      declared === mediaType,
      `${source}.data: Image does not match the provided media type ${declared}`,
      { limit: 'unreadable' },
    );
    demand(
      Math.max(width, height) <= edge,
      `${source}.data: At least one of the image dimensions exceed max allowed size${many ? ' for many-image requests' : ''}: ${edge} pixels`,
      { limit: 'imageEdge' },
    );
  }
}
