//! What the PDF library does not check: it mends a truncated file in silence, and decodes without any limit.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::ZlibDecoder;
use hayro::hayro_syntax::Pdf;
use memchr::memmem;

/// Above an A4 page scanned in colour at 600 dots per inch.
const MAX_STREAM_BYTES: u64 = 128 << 20;
/// Bounds the time. Several times what the largest PDF that a provider takes would hold.
const MAX_INFLATED_BYTES: u64 = 1 << 30;
/// The same scan, in pixels.
const MAX_IMAGE_PIXELS: u64 = 40_000_000;
/// Real files compress a stream once.
const MAX_LAYERS: usize = 4;

/// The error completes "the file is ...".
pub fn check(bytes: &[u8]) -> Result<(), &'static str> {
    let after_end = memmem::rfind(bytes, b"%%EOF").map_or(bytes, |end| &bytes[end..]);
    if memmem::find(after_end, b" obj").is_some() {
        return Err("a PDF that is cut off before its end");
    }
    let mut total = 0;
    let mut rest = bytes;
    while let Some(keyword) = memmem::find(rest, b"stream") {
        rest = rest[keyword + b"stream".len()..].trim_ascii_start();
        let size = inflated_size(&mut rest, MAX_LAYERS);
        total += size;
        if size > MAX_STREAM_BYTES || total > MAX_INFLATED_BYTES {
            return Err("a PDF that inflates to too much data to decode");
        }
    }
    Ok(())
}

/// The size of an embedded image that is too large to draw. Masks and patterns are images too, so all objects count.
pub fn oversized_image(pdf: &Pdf) -> Option<(u32, u32)> {
    let streams = pdf
        .objects()
        .into_iter()
        .filter_map(|object| object.into_stream());
    let mut sizes = streams.filter_map(|stream| {
        stream
            .dict()
            .get::<u32>(b"Width")
            .zip(stream.dict().get::<u32>(b"Height"))
    });
    sizes.find(|&(width, height)| u64::from(width) * u64::from(height) > MAX_IMAGE_PIXELS)
}

/// Consumes zlib data, if that is what follows, and counts what it holds up to just past the limit.
fn inflated_size(input: &mut dyn BufRead, layers: usize) -> u64 {
    let is_zlib = |head: &[u8]| matches!(*head, [method, flags, ..] if method & 0x8f == 8 && u16::from_be_bytes([method, flags]) % 31 == 0);
    if layers == 0 || !input.fill_buf().is_ok_and(is_zlib) {
        return 0;
    }
    let mut output = BufReader::new(ZlibDecoder::new(input).take(MAX_STREAM_BYTES + 1));
    let inner = inflated_size(&mut output, layers - 1);
    // Damage ends the count, as it ends the library's reading.
    let _ = io::copy(&mut output, &mut io::sink());
    inner.max(output.get_ref().get_ref().total_out())
}
