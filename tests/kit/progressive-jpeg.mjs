// A seeded progressive JPEG of any size. Its coefficients are made up, so even a large one is quick to write.

import { generator } from './pictures.mjs';

const COMPONENTS = [1, 2, 3];

/**
 * A grainy grey picture whose colours are not subsampled, which takes a decoder the most memory.
 * `detail` is the number of coefficients in each block: at 10, 24 megapixels make a file of 8 MB.
 */
export function progressiveJpeg(seed, { width = 6000, height = 4000, detail = 10 } = {}) {
  const random = generator(seed);
  const blocks = Math.ceil(width / 8) * Math.ceil(height / 8);
  const frame = [8, height >> 8, height & 255, width >> 8, width & 255, COMPONENTS.length];
  // In both tables, the two-bit code 00 ends a block, and 01 announces a value of three bits.
  const codes = [0, 2, ...Array(14).fill(0), 0, 3];
  const parts = [
    Buffer.from([0xff, 0xd8]),
    segment(0xdb, [0, ...Array(64).fill(4)]),
    segment(0xc2, [...frame, ...COMPONENTS.flatMap((id) => [id, 0x11, 0])]),
    segment(0xc4, [0x00, ...codes, 0x10, ...codes]),
  ];
  for (const id of COMPONENTS)
    parts.push(segment(0xda, [1, id, 0, 0, 0, 0]), Buffer.alloc(Math.ceil(blocks / 4)));
  for (const id of COMPONENTS)
    parts.push(segment(0xda, [1, id, 0, 1, 63, 0]), detailScan(blocks, detail, random));
  return Buffer.concat([...parts, Buffer.from([0xff, 0xd9])]);
}

function segment(marker, bytes) {
  const length = bytes.length + 2;
  return Buffer.from([0xff, marker, length >> 8, length & 255, ...bytes]);
}

/** Every code begins with a zero, so no byte is 0xff, which would have to be escaped. */
function detailScan(blocks, detail, random) {
  const bytes = Buffer.alloc(Math.ceil((blocks * (5 * detail + 2)) / 8));
  let at = 0;
  let pending = 0;
  let count = 0;
  const write = (bits, length) => {
    pending = ((pending << length) | bits) & 0xffff;
    count += length;
    if (count < 8) return;
    count -= 8;
    bytes[at++] = pending >> count;
  };
  for (let block = 0; block < blocks; block++) {
    for (let coefficient = 0; coefficient < detail; coefficient++)
      write(0b01000 | (random() & 7), 5);
    write(0, 2);
  }
  if (count > 0) write(0, 8 - count);
  return bytes;
}
