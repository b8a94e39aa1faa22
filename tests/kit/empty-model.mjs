// Writes a model with vision that knows nothing and ends every reply at once. A real server loads it,
// and so applies its own translation, chat template and image decoder without a download.

import { writeFileSync } from 'node:fs';

const WIDTH = 32;
const ALIGNMENT = 32;
const END_TOKEN = 2;
/** GGUF's numbers for the types of its values, and for the kinds of token. */
const TYPE = { u32: 4, i32: 5, f32: 6, bool: 7, string: 8, array: 9 };
const TOKEN = { normal: 1, unknown: 2, control: 3, byte: 6 };

/** Writes the two files into `folder`, and returns their paths. */
export function writeEmptyModel(folder) {
  const paths = { model: `${folder}/empty.gguf`, projector: `${folder}/empty-projector.gguf` };
  writeFileSync(paths.model, languageModel());
  writeFileSync(paths.projector, projector());
  return paths;
}

/** Its one layer is all zeros, and every token has the same embedding, which only the end token matches. */
function languageModel() {
  const tokens = vocabulary();
  const output = tensor([WIDTH, tokens.length]);
  output.values.fill(1, END_TOKEN * WIDTH, (END_TOKEN + 1) * WIDTH);
  const tensors = {
    'token_embd.weight': tensor([WIDTH, tokens.length], 1),
    'output_norm.weight': tensor([WIDTH], 1),
    'output.weight': output,
    'blk.0.attn_norm.weight': tensor([WIDTH]),
    'blk.0.ffn_norm.weight': tensor([WIDTH]),
  };
  for (const part of [
    'attn_q',
    'attn_k',
    'attn_v',
    'attn_output',
    'ffn_gate',
    'ffn_up',
    'ffn_down',
  ])
    tensors[`blk.0.${part}.weight`] = tensor([WIDTH, WIDTH]);
  const metadata = {
    'general.architecture': ['string', 'llama'],
    'llama.context_length': ['u32', 1 << 17],
    'llama.embedding_length': ['u32', WIDTH],
    'llama.feed_forward_length': ['u32', WIDTH],
    'llama.block_count': ['u32', 1],
    'llama.attention.head_count': ['u32', 1],
    'llama.attention.layer_norm_rms_epsilon': ['f32', 1e-5],
    'tokenizer.ggml.model': ['string', 'llama'],
    'tokenizer.ggml.tokens': ['string', tokens.map(([text]) => text)],
    'tokenizer.ggml.token_type': ['i32', tokens.map(([, kind]) => kind)],
    'tokenizer.ggml.scores': ['f32', tokens.map(() => 0)],
    'tokenizer.ggml.eos_token_id': ['u32', END_TOKEN],
    'tokenizer.ggml.add_space_prefix': ['bool', false],
  };
  return gguf(metadata, tensors);
}

/** Pairs and triples of letters shorten an agent's prompt, whose cost grows with the square of its tokens. */
function vocabulary() {
  const letters = [...'▁abcdefghijklmnopqrstuvwxyz'];
  const longer = (pieces) => pieces.flatMap((piece) => letters.map((letter) => piece + letter));
  const pieces = ['\n', '\n\n', ...letters, ...longer(letters), ...longer(longer(letters))];
  const hex = (byte) => byte.toString(16).toUpperCase().padStart(2, '0');
  return [
    ['<unk>', TOKEN.unknown],
    ['<s>', TOKEN.control],
    ['</s>', TOKEN.control],
    // The projector's kind puts these around each image.
    ['<fake_token_around_image>', TOKEN.control],
    ['<global-img>', TOKEN.control],
    ...Array.from({ length: 256 }, (_, byte) => [`<0x${hex(byte)}>`, TOKEN.byte]),
    ...pieces.map((piece) => [piece, TOKEN.normal]),
  ];
}

/** An image encoder of the Idefics 3 kind, which turns any picture into a few tokens. */
function projector() {
  const edge = 64;
  const patch = 16;
  const merged = 2;
  const tensors = {
    'v.patch_embd.weight': tensor([patch, patch, 3, WIDTH]),
    'v.position_embd.weight': tensor([WIDTH, (edge / patch) ** 2]),
    'mm.model.fc.weight': tensor([WIDTH * merged ** 2, WIDTH]),
  };
  const layer = (name, shape) => {
    tensors[`v.${name}.weight`] = tensor(shape);
    tensors[`v.${name}.bias`] = tensor([shape.at(-1)]);
  };
  for (const name of ['blk.0.ln1', 'blk.0.ln2', 'post_ln']) layer(name, [WIDTH]);
  for (const name of ['q', 'k', 'v', 'out']) layer(`blk.0.attn_${name}`, [WIDTH, WIDTH]);
  layer('blk.0.ffn_up', [WIDTH, 2 * WIDTH]);
  layer('blk.0.ffn_down', [2 * WIDTH, WIDTH]);
  const metadata = {
    'general.architecture': ['string', 'clip'],
    'clip.has_vision_encoder': ['bool', true],
    'clip.projector_type': ['string', 'idefics3'],
    'clip.vision.image_size': ['u32', edge],
    'clip.vision.preproc_image_size': ['u32', edge],
    'clip.vision.patch_size': ['u32', patch],
    'clip.vision.projector.scale_factor': ['u32', merged],
    'clip.vision.embedding_length': ['u32', WIDTH],
    'clip.vision.projection_dim': ['u32', WIDTH],
    'clip.vision.feed_forward_length': ['u32', 2 * WIDTH],
    'clip.vision.block_count': ['u32', 1],
    'clip.vision.attention.head_count': ['u32', 1],
    'clip.vision.attention.layer_norm_epsilon': ['f32', 1e-5],
    'clip.vision.image_mean': ['f32', [0, 0, 0]],
    'clip.vision.image_std': ['f32', [1, 1, 1]],
  };
  return gguf(metadata, tensors);
}

/** `shape` lists the fastest dimension first, as GGUF does. */
function tensor(shape, value = 0) {
  const length = shape.reduce((product, size) => product * size);
  return { shape, values: new Float32Array(length).fill(value) };
}

const bytesOf = (array) => Buffer.from(array.buffer);
const ENCODE = {
  u32: (number) => bytesOf(Uint32Array.of(number)),
  i32: (number) => bytesOf(Int32Array.of(number)),
  u64: (number) => bytesOf(BigUint64Array.of(BigInt(number))),
  f32: (number) => bytesOf(Float32Array.of(number)),
  bool: (flag) => Buffer.of(Number(flag)),
  string: (text) => Buffer.concat([ENCODE.u64(Buffer.byteLength(text)), Buffer.from(text)]),
};

/** Lays out version 3 of the format: a header, the metadata, the list of tensors, and their values. */
function gguf(metadata, tensors) {
  const { u32, u64, string } = ENCODE;
  const counts = [tensors, metadata].map((entries) => u64(Object.keys(entries).length));
  const head = [Buffer.from('GGUF'), u32(3), ...counts];
  for (const [key, [type, value]] of Object.entries(metadata))
    head.push(string(key), typedValue(type, value));
  const data = [];
  let offset = 0;
  for (const [name, { shape, values }] of Object.entries(tensors)) {
    const floatType = u32(0);
    head.push(string(name), u32(shape.length), ...shape.map(u64), floatType, u64(offset));
    data.push(aligned(bytesOf(values)));
    offset += data.at(-1).length;
  }
  return Buffer.concat([aligned(Buffer.concat(head)), ...data]);
}

function typedValue(type, value) {
  const { u32, u64 } = ENCODE;
  if (!Array.isArray(value)) return Buffer.concat([u32(TYPE[type]), ENCODE[type](value)]);
  const items = value.map(ENCODE[type]);
  return Buffer.concat([u32(TYPE.array), u32(TYPE[type]), u64(items.length), ...items]);
}

function aligned(bytes) {
  return Buffer.concat([bytes], Math.ceil(bytes.length / ALIGNMENT) * ALIGNMENT);
}
