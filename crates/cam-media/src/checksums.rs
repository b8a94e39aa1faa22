//! Reads a PNG whose pixels are sound although its chunks have wrong checksums, as most viewers do.

use std::io::{self, Read};

use flate2::{Crc, bufread::ZlibDecoder};

use crate::{Defect, Error, Result, decode::Decoder, file_type::FileType};

const SIGNATURE_BYTES: usize = 8;
/// A pixel takes at most eight bytes. This leaves room for the byte that begins each row.
const MAX_BYTES_PER_PIXEL: u64 = 10;

/// Does some work on a file. If that finds a corrupt PNG whose only fault is its checksums, does it
/// again on a corrected file.
pub fn retry_if_mendable<T>(bytes: &[u8], mut work: impl FnMut(&[u8]) -> Result<T>) -> Result<T> {
    let outcome = work(bytes);
    if let Err(Error::Unreadable(Defect::Corrupt(FileType::Png))) = outcome
        && let Some(mended) = mend(bytes)
    {
        return work(&mended);
    }
    outcome
}

/// Corrects the checksums, provided that the separate one inside the compressed pixels is right.
fn mend(png: &[u8]) -> Option<Vec<u8>> {
    let mut mended = png.to_vec();
    let mut compressed = Vec::new();
    let mut rest = mended.get_mut(SIGNATURE_BYTES..)?;
    while let Some((length, after_length)) = rest.split_first_chunk_mut::<4>() {
        let length = u32::from_be_bytes(*length) as usize;
        let (chunk, after_chunk) = after_length.split_at_mut_checked(length.checked_add(4)?)?;
        let (checksum, after_checksum) = after_chunk.split_first_chunk_mut::<4>()?;
        let (name, data) = chunk.split_at(4);
        // Nothing else vouches for the header or a palette, so their checksums stay as they are.
        if matches!(name, b"IDAT" | b"IEND") {
            let mut crc = Crc::new();
            crc.update(chunk);
            *checksum = crc.sum().to_be_bytes();
        }
        match name {
            b"IDAT" => compressed.extend_from_slice(data),
            b"IEND" => break,
            _ => {}
        }
        rest = after_checksum;
    }

    let (width, height) = Decoder::open(&mended).ok()?.upright_size();
    let limit = MAX_BYTES_PER_PIXEL * u64::from(width) * u64::from(height);
    let mut pixels = ZlibDecoder::new(&compressed[..]).take(limit);
    let inflated = io::copy(&mut pixels, &mut io::sink()).ok()?;
    (inflated < limit).then_some(mended)
}
