// What a provider makes of an attachment's bytes. Written apart from cam's own decoder, so that each checks the other.

import { hash } from 'node:crypto';
import { crc32, inflateSync } from 'node:zlib';

const MAX_DECODED_BYTES = 1 << 28; // Above any picture that a provider takes.
const seen = new Map();

/** `{ bytes, hash, encodedBytes, mediaType, width, height, pages, encrypted }`. Unreadable bytes have no `mediaType`. */
export function inspect(base64) {
  const key = hash('sha1', base64);
  if (!seen.has(key)) {
    const bytes = Buffer.from(base64, 'base64');
    const facts = bytes.toString('base64') === base64 ? read(bytes) : undefined;
    seen.set(key, { bytes, hash: key, encodedBytes: base64.length, ...facts });
  }
  return seen.get(key);
}

function read(bytes) {
  const start = bytes.toString('latin1', 0, 16);
  try {
    if (start.startsWith('\x89PNG\r\n\x1a\n')) return readPng(bytes);
    if (start.startsWith('\xff\xd8\xff')) return readJpeg(bytes);
    if (start.startsWith('GIF8') && bytes.at(-1) === 0x3b) {
      return {
        mediaType: 'image/gif',
        width: bytes.readUInt16LE(6),
        height: bytes.readUInt16LE(8),
      };
    }
    if (start.startsWith('%PDF-')) return readPdf(bytes.toString('latin1'));
  } catch {
    // A read past the end, or data that does not inflate: the file is cut or corrupt.
  }
  return undefined;
}

function readPng(bytes) {
  const data = [];
  for (let at = 8, type; type !== 'IEND';) {
    const end = at + 8 + bytes.readUInt32BE(at);
    if (crc32(bytes.subarray(at + 4, end)) !== bytes.readUInt32BE(end)) return undefined;
    type = bytes.toString('latin1', at + 4, at + 8);
    if (type === 'IDAT') data.push(bytes.subarray(at + 8, end));
    at = end + 4;
  }
  const [width, height] = [bytes.readUInt32BE(16), bytes.readUInt32BE(20)];
  const samples = { 0: 1, 2: 3, 3: 1, 4: 2, 6: 4 }[bytes[25]];
  const needed = height * (1 + Math.ceil((width * samples * bytes[24]) / 8));
  const { length } = inflateSync(Buffer.concat(data), { maxOutputLength: MAX_DECODED_BYTES });
  return length >= needed ? { mediaType: 'image/png', width, height } : undefined;
}

function readJpeg(bytes) {
  if (bytes.readUInt16BE(bytes.length - 2) !== 0xffd9) return undefined;
  let at = 2;
  while (![0xffc0, 0xffc1, 0xffc2].includes(bytes.readUInt16BE(at)))
    at += 2 + bytes.readUInt16BE(at + 2);
  return {
    mediaType: 'image/jpeg',
    width: bytes.readUInt16BE(at + 7),
    height: bytes.readUInt16BE(at + 5),
  };
}

function readPdf(text) {
  if (!text.trimEnd().endsWith('%%EOF')) return undefined;
  const pages = text.match(/\/Type\s*\/Page\b/g)?.length ?? 0;
  return { mediaType: 'application/pdf', pages, encrypted: text.includes('/Encrypt') };
}
