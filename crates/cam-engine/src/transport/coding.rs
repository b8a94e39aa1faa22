//! Content encodings.

use std::io::{self, Write};

use flate2::write::{GzEncoder, MultiGzDecoder, ZlibDecoder, ZlibEncoder};
use http::{HeaderMap, header};

const BUFFER: usize = 64 * 1024;
/// This window takes 32 MB, which is four times what HTTP allows a sender to ask for.
const MAX_ZSTD_WINDOW_LOG: u32 = 25;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Identity,
    Zstd,
    Gzip,
    Deflate,
    Brotli,
}

impl Encoding {
    /// Returns `None` for an encoding that we cannot read.
    pub fn of(headers: &HeaderMap) -> Option<Self> {
        let name = headers
            .get(header::CONTENT_ENCODING)
            .map(|value| value.as_bytes());
        match name.unwrap_or_default().to_ascii_lowercase().as_slice() {
            b"" | b"identity" => Some(Self::Identity),
            b"zstd" => Some(Self::Zstd),
            b"gzip" | b"x-gzip" => Some(Self::Gzip),
            b"deflate" => Some(Self::Deflate),
            b"br" => Some(Self::Brotli),
            _ => None,
        }
    }

    pub fn decoder<W: Write>(self, out: W) -> io::Result<Decoder<W>> {
        Ok(match self {
            Self::Identity => Decoder::Identity(out),
            Self::Zstd => {
                let mut decoder = zstd::stream::write::Decoder::new(out)?;
                decoder.window_log_max(MAX_ZSTD_WINDOW_LOG)?;
                Decoder::Zstd(decoder)
            }
            Self::Gzip => Decoder::Gzip(Box::new(MultiGzDecoder::new(out))),
            Self::Deflate => Decoder::Deflate(Box::new(ZlibDecoder::new(out))),
            Self::Brotli => Decoder::Brotli(Box::new(brotli::DecompressorWriter::new(out, BUFFER))),
        })
    }

    /// Compresses at the quickest level, since base64 gains a quarter at any.
    pub fn encode(
        self,
        mut chunks: impl Iterator<Item = io::Result<bytes::Bytes>>,
    ) -> io::Result<Vec<u8>> {
        let mut out = Vec::new();
        let mut encoder: Box<dyn Write> = match self {
            Self::Identity => Box::new(&mut out),
            Self::Zstd => Box::new(zstd::stream::write::Encoder::new(&mut out, 1)?.auto_finish()),
            Self::Gzip => Box::new(GzEncoder::new(&mut out, flate2::Compression::new(2))),
            Self::Deflate => Box::new(ZlibEncoder::new(&mut out, flate2::Compression::new(2))),
            Self::Brotli => Box::new(brotli::CompressorWriter::new(&mut out, BUFFER, 1, 20)),
        };
        chunks.try_for_each(|chunk| encoder.write_all(&chunk?))?;
        drop(encoder);
        Ok(out)
    }
}

/// Decodes into a writer as bytes are pushed in.
pub enum Decoder<W: Write> {
    Identity(W),
    Zstd(zstd::stream::write::Decoder<'static, W>),
    Gzip(Box<MultiGzDecoder<W>>),
    Deflate(Box<ZlibDecoder<W>>),
    Brotli(Box<brotli::DecompressorWriter<W>>),
}

impl<W: Write> Decoder<W> {
    /// All that the chunk decodes to has reached the writer on return.
    pub fn push(&mut self, chunk: &[u8]) -> io::Result<()> {
        let writer: &mut dyn Write = match self {
            Self::Identity(writer) => writer,
            Self::Zstd(writer) => writer,
            Self::Gzip(writer) => writer,
            Self::Deflate(writer) => writer,
            Self::Brotli(writer) => writer,
        };
        writer.write_all(chunk)?;
        writer.flush()
    }

    pub fn inner(&mut self) -> &mut W {
        match self {
            Self::Identity(writer) => writer,
            Self::Zstd(decoder) => decoder.get_mut(),
            Self::Gzip(decoder) => decoder.get_mut(),
            Self::Deflate(decoder) => decoder.get_mut(),
            Self::Brotli(decoder) => decoder.get_mut(),
        }
    }
}
