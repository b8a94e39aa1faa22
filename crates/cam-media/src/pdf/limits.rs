//! Makes the checks that the PDF library leaves out: it repairs a truncated file silently, and decodes without any limit.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::ZlibDecoder;
use hayro::hayro_syntax::Pdf;
use memchr::memmem;

/// This is above an A4 page scanned in colour at 600 dots per inch.
const MAX_STREAM_BYTES: u64 = 128 << 20;
/// This bounds the time. It is several times what the largest PDF that a provider takes would hold.
const MAX_INFLATED_BYTES: u64 = 1 << 30;
/// This too is above an A4 page at 600 dots per inch.
const MAX_IMAGE_PIXELS: u64 = 40_000_000;
/// Real files compress a stream once.
const MAX_LAYERS: usize = 4;

/// Refuses a PDF that is truncated or is a decompression bomb. The error completes "the file is ...".
pub fn check(bytes: &[u8]) -> Result<(), &'static str> {
    let last_end_marker = memmem::rfind(bytes, b"%%EOF").unwrap_or(0);
    let after_end = &bytes[last_end_marker..];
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

/// Returns the size of an embedded image that is too large to draw, if there is one. Masks and patterns are images too,
/// so all objects count.
pub fn oversized_image(pdf: &Pdf) -> Option<(u32, u32)> {
    for object in pdf.objects() {
        if let Some(stream) = object.into_stream()
            && let Some(width) = stream.dict().get::<u32>(b"Width")
            && let Some(height) = stream.dict().get::<u32>(b"Height")
            && u64::from(width) * u64::from(height) > MAX_IMAGE_PIXELS
        {
            return Some((width, height));
        }
    }
    None
}

/// Consumes zlib data, if that is what follows, and counts what it holds up to just past the limit.
fn inflated_size(input: &mut dyn BufRead, layers: usize) -> u64 {
    if layers == 0 || !input.fill_buf().is_ok_and(has_zlib_header) {
        return 0;
    }
    let mut output = BufReader::new(ZlibDecoder::new(input).take(MAX_STREAM_BYTES + 1));
    let inner = inflated_size(&mut output, layers - 1);
    // Damage ends the count, as it ends the library's reading.
    let _ = io::copy(&mut output, &mut io::sink());
    let decoder = output.get_ref().get_ref();
    inner.max(decoder.total_out())
}

/// A zlib header (RFC 1950) names the deflate method and a window of at most 32 KB, and is a multiple of 31.
fn has_zlib_header(bytes: &[u8]) -> bool {
    let [method, flags, ..] = *bytes else {
        return false;
    };
    method & 0x8f == 8 && u16::from_be_bytes([method, flags]) % 31 == 0
}
