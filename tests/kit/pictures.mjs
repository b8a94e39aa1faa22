// Seeded attachments: the same arguments give the same bytes, and another seed gives other pixels.

import { constants, crc32, deflateSync } from 'node:zlib';
import jpegCodec from 'jpeg-js';

/**
 * A PNG of coloured bands. `grain` is the bits of noise per sample (0 to 8), so the file has about
 * `width * height * 3 * grain / 8` bytes. `paint(x, y)` may return `[r, g, b]` to draw over it.
 * `comment` changes the bytes but not the pixels.
 */
export function png(seed, { width = 96, height = 64, grain = 4, paint, comment } = {}) {
  const rows = raster(seed, { width, height, grain, paint });
  const header = Buffer.from([0, 0, 0, 0, 0, 0, 0, 0, 8, 2, 0, 0, 0]);
  header.writeUInt32BE(width, 0);
  header.writeUInt32BE(height, 4);
  // Noise has no repeats, and not looking for them is several times faster.
  const strategy = grain > 0 ? constants.Z_HUFFMAN_ONLY : constants.Z_DEFAULT_STRATEGY;
  return Buffer.concat([
    Buffer.from('89504e470d0a1a0a', 'hex'),
    chunk('IHDR', header),
    ...(comment ? [chunk('tEXt', Buffer.from(`Comment\0${comment}`))] : []),
    chunk('IDAT', deflateSync(rows, { level: 1, strategy })),
    chunk('IEND', Buffer.alloc(0)),
  ]);
}

/** A 1024x1536 PNG of 3.5 MB, like a generated picture. */
export function photo(seed, options) {
  return png(seed, { width: 1024, height: 1536, grain: 6, ...options });
}

export function jpeg(seed, { width = 96, height = 64, grain = 4 } = {}) {
  const rows = raster(seed, { width, height, grain });
  const data = Buffer.alloc(width * height * 4);
  for (let pixel = 0; pixel < width * height; pixel++) {
    const from = Math.floor(pixel / width) + 1 + pixel * 3;
    rows.copy(data, pixel * 4, from, from + 3);
  }
  return jpegCodec.encode({ data, width, height }, 85).data;
}

/** A PDF whose pages read "Document SEED, page N". `padding` adds that many bytes; `encrypted` asks for a password. */
export function pdf(seed, { pages = 2, padding = 2000, encrypted = false } = {}) {
  const random = generator(seed);
  const hex = (bytes) => Buffer.from(Uint8Array.from({ length: bytes }, random)).toString('hex');
  const stream = (text) => `<< /Length ${text.length} >>\nstream\n${text}\nendstream`;
  const numbers = Array.from({ length: pages }, (_, index) => index + 1);
  const objects = [
    '<< /Type /Catalog /Pages 2 0 R >>',
    `<< /Type /Pages /Count ${pages} /Kids [${numbers.map((page) => `${3 + 2 * page} 0 R`).join(' ')}] >>`,
    '<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>',
    encrypted
      ? `<< /Filter /Standard /V 1 /R 2 /P -44 /O <${hex(32)}> /U <${hex(32)}> >>`
      : stream(hex(padding >> 1)),
    ...numbers.flatMap((page) => [
      `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 420 300] /Resources << /Font << /F1 3 0 R >> >> /Contents ${4 + 2 * page} 0 R >>`,
      stream(`BT /F1 24 Tf 40 150 Td (Document ${seed}, page ${page}) Tj ET`),
    ]),
  ];
  let body = '%PDF-1.4\n';
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [index, object] of objects.entries()) {
    table += `${String(body.length).padStart(10, '0')} 00000 n \n`;
    body += `${index + 1} 0 obj\n${object}\nendobj\n`;
  }
  const lock = encrypted ? ` /Encrypt 4 0 R /ID [<${hex(16)}> <${hex(16)}>]` : '';
  return Buffer.from(
    `${body}${table}trailer\n<< /Size ${objects.length + 1} /Root 1 0 R${lock} >>\nstartxref\n${body.length}\n%%EOF\n`,
  );
}

/** Random 32-bit integers (Mulberry32). */
export function generator(seed) {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return (mixed ^ (mixed >>> 14)) >>> 0;
  };
}

const BAND_ROWS = 32;

/** RGB rows, each after the zero byte that PNG reads as "no filter". */
function raster(seed, { width, height, grain, paint }) {
  const random = generator(seed);
  const mask = (1 << grain) - 1;
  const rows = Buffer.alloc((1 + width * 3) * height);
  let band;
  for (let y = 0, at = 1; y < height; y++, at++) {
    // Heavy grain lies on one grey, or the bands would add to the file's size.
    if (y % BAND_ROWS === 0) band = grain > 4 ? 0x808080 : random();
    if (!mask && !paint) {
      rows.fill(Uint8Array.of(band, band >>> 8, band >>> 16), at, (at += width * 3));
      continue;
    }
    for (let x = 0; x < width; x++, at += 3) {
      const noise = mask && random();
      const colour = paint?.(x, y);
      for (let channel = 0; channel < 3; channel++) {
        const shift = channel * 8;
        rows[at + channel] =
          (((colour ? colour[channel] : band >>> shift) & ~mask) | ((noise >>> shift) & mask)) &
          0xff;
      }
    }
  }
  return rows;
}

function chunk(type, data) {
  const bytes = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)]);
  bytes.writeUInt32BE(data.length, 0);
  bytes.writeUInt32BE(crc32(bytes.subarray(4, -4)), bytes.length - 4);
  return bytes;
}

/** A GIF of 64x64 grey pixels, with as many frames as are asked for. */
export function gif(seed, { frames = 1 } = {}) {
  const edge = 64;
  const random = generator(seed);
  const palette = Array.from({ length: 128 * 3 }, (_, index) => Math.floor(index / 3) * 2);
  const bytes = [...Buffer.from('GIF89a'), edge, 0, edge, 0, 0xf6, 0, 0, ...palette];
  for (let frame = 0; frame < frames; frame++) {
    bytes.push(0x2c, 0, 0, 0, 0, edge, 0, edge, 0, 0, 7);
    // Clearing the code table before each row keeps every code one byte long.
    for (let row = 0; row < edge; row++)
      bytes.push(edge + 1, 128, ...Array.from({ length: edge }, () => random() & 127));
    bytes.push(1, 129, 0);
  }
  return Buffer.from([...bytes, 0x3b]);
}
