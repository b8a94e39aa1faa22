// What OpenAI's Responses endpoint demands of a history, and the neutral parts that it comes to.

import { inspect } from './inspect.mjs';
import { demand, demandKnownKeys } from './provider.mjs';

const METADATA = 'internal_chat_message_metadata_passthrough';
const PART_KEYS = {
  input_text: ['text'],
  output_text: ['text', 'annotations', 'logprobs'],
  input_image: ['image_url', 'file_id', 'detail'],
  input_file: ['file_data', 'file_id', 'file_url', 'filename'],
};
const PART_TYPES = {
  system: ['input_text'],
  developer: ['input_text'],
  assistant: ['output_text'],
  user: ['input_text', 'input_image', 'input_file'],
  tool: ['input_text', 'input_image', 'input_file'],
};
const OPAQUE_ITEMS = [
  'additional_tools',
  'agent_message',
  'compaction',
  'compaction_trigger',
  'item_reference',
  'reasoning',
  'tool_search_call',
  'tool_search_output',
  'web_search_call',
  'image_generation_call',
];

export function readItems(items, limits) {
  checkCalls(items);
  const ids = items.flatMap(({ id }) => id ?? []);
  demand(
    new Set(ids).size === ids.length,
    'Duplicate item found. Remove duplicate items from your input and try again.',
  );
  const trigger = items.findIndex(({ type }) => type === 'compaction_trigger');
  demand(
    trigger < 0 || trigger === items.length - 1,
    'A compaction trigger must be the last item.',
  );
  const parts = items.flatMap((item, index) => readItem(item, `input[${index}]`, limits));
  const attachments = parts.flatMap(({ attachment }) => attachment ?? []);
  const images = attachments.filter(({ width }) => width).length;
  demand(
    images <= limits.images,
    `Exceeded maximum number of images (${limits.images}) allowed in the request.`,
    { limit: 'images' },
  );
  return parts;
}

/** Tools in a namespace are named `namespace.tool`. */
export function toolNames(body, items) {
  const tools = [
    ...(body.tools ?? []),
    ...items.flatMap((item) => (item.type === 'additional_tools' ? item.tools : [])),
  ];
  return tools.flatMap(
    (tool) => tool.tools?.map(({ name }) => `${tool.name}.${name}`) ?? tool.name ?? tool.type,
  );
}

function checkCalls(items) {
  const open = new Set();
  for (const { type = '', call_id: id } of items) {
    if (/^(function|custom_tool)_call$/.test(type)) open.add(id);
    if (type.endsWith('_call_output'))
      demand(open.delete(id), `No tool call found for function call output with call_id ${id}.`);
  }
  demand(open.size === 0, `No tool output found for function call ${[...open][0]}.`);
}

function readItem(item, path, limits) {
  switch (item.type ?? 'message') {
    case 'message':
      demandKnownKeys(item, ['type', 'id', 'role', 'content', 'status', 'phase', METADATA], path);
      demand(item.role !== 'tool' && PART_TYPES[item.role], `Invalid value for '${path}.role'.`);
      return readContent(item, 'content', item.role, path, limits);
    case 'function_call':
    case 'custom_tool_call':
      return [{ role: 'assistant', text: `${item.name}(${item.arguments ?? item.input})` }];
    case 'function_call_output':
    case 'custom_tool_call_output':
      return readContent(item, 'output', 'tool', path, limits);
    default:
      demand(OPAQUE_ITEMS.includes(item.type), `Invalid value: '${item.type}' at '${path}.type'.`);
      return item.type === 'agent_message'
        ? [{ role: 'user', text: JSON.stringify(item.content) }]
        : [];
  }
}

function readContent(item, key, role, itemPath, limits) {
  const content = item[key];
  if (typeof content === 'string') return [{ role, text: content }];
  demand(Array.isArray(content), `Invalid type for '${itemPath}.${key}'.`);
  for (const name of ['content_item_kinds', 'content_item_metadata']) {
    const parallel = item[METADATA]?.[name];
    demand(
      !parallel || parallel.length === content.length,
      `'${itemPath}': ${name} is not parallel to ${key}.`,
    );
  }
  return content.flatMap((part, index) => {
    const path = `${itemPath}.${key}[${index}]`;
    demand(
      PART_TYPES[role].includes(part.type),
      `Invalid value: '${part.type}' at '${path}.type' for the role '${role}'.`,
    );
    demandKnownKeys(part, ['type', 'prompt_cache_breakpoint', ...PART_KEYS[part.type]], path);
    if (part.type.endsWith('_text')) {
      demand(typeof part.text === 'string', `Missing required parameter: '${path}.text'.`);
      return { role, text: part.text };
    }
    const url = part.image_url ?? part.file_data;
    if (part.file_id || part.file_url || url?.startsWith('https://')) return [];
    const [head] = url?.match(/^data:[\w/+.-]+;base64,/) ?? [];
    demand(head, `Invalid '${path}'. Expected a base64-encoded data URL.`);
    const attachment = inspect(url.slice(head.length));
    (part.type === 'input_image' ? checkImage : checkFile)(attachment, path, limits);
    return { role, attachment };
  });
}

function checkImage({ width, height, encodedBytes }, path, limits) {
  demand(limits.vision, 'Invalid content type. image_url is only supported by certain models.', {
    limit: 'vision',
  });
  demand(
    width,
    'The image data you provided does not represent a valid image. Please check your input and try again.',
    {
      code: 'invalid_value',
      limit: 'unreadable',
    },
  );
  demand(
    encodedBytes <= limits.imageBytes,
    `Invalid '${path}.image_url': string too long. Expected a string with maximum length ${limits.imageBytes}, but got a string with length ${encodedBytes} instead.`,
    { code: 'string_above_max_length', limit: 'imageBytes' },
  );
  demand(
    Math.max(width, height) <= limits.imageEdge,
    `Image dimensions exceed the maximum of ${limits.imageEdge} pixels.`,
    {
      limit: 'imageEdge',
    },
  );
  const patches = Math.ceil(width / 32) * Math.ceil(height / 32);
  demand(
    patches <= limits.patches,
    `The image requires ${patches} patches after processing, exceeding the limit of ${limits.patches}.`,
    {
      limit: 'patches',
    },
  );
}

function checkFile({ pages, encrypted }) {
  demand(pages && !encrypted, 'The file you uploaded is badly formatted or corrupted.', {
    code: 'invalid_file',
    limit: 'unreadable',
  });
}
