//! Finds out what an attachment is, and whether an endpoint could read it.

use std::io::{BufWriter, Write};

use crate::{
    Error, Result, contain,
    decode::Source,
    format::{Format, PDF},
    pdf,
};

/// BLAKE3 uses its widest instructions only on runs much longer than a row.
const HASH_RUN_BYTES: usize = 128 << 10;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Inspection {
    /// By content.
    pub media_type: &'static str,
    /// As displayed. Zero when unknown, and for a PDF.
    pub width: u32,
    pub height: u32,
    pub pages: Option<u32>,
    pub animated: bool,
    /// The picture is whole, but the file does not end as it should. [`crate::fit`] makes a clean copy.
    pub flawed: bool,
    /// Equal for still images with the same pixels, however they are encoded.
    pub pixels: Option<[u8; 32]>,
    /// Why no endpoint would take it. English; completes "the file is ...", and never quotes the file.
    pub defect: Option<String>,
}

/// Decodes the whole of an image's first frame, or a PDF's structure.
pub fn inspect(bytes: &[u8]) -> Inspection {
    let format = Format::of(bytes);
    let mut found = Inspection {
        media_type: format.media_type,
        ..Inspection::default()
    };
    let checked = contain(|| match format {
        PDF => pdf::count_pages(bytes).map(|pages| found.pages = Some(pages)),
        _ => check_image(bytes, &mut found),
    });
    // A picture that is only too large for us to hold gets the benefit of the doubt.
    if let Err(Error::Unreadable(defect)) = checked {
        found.defect = Some(defect);
    }
    found
}

fn check_image(bytes: &[u8], found: &mut Inspection) -> Result<()> {
    let mut source = Source::open(bytes)?;
    (found.width, found.height) = source.upright_size();
    found.animated = source.animated;

    let mut hasher = BufWriter::with_capacity(HASH_RUN_BYTES, blake3::Hasher::new());
    let mut hash = |bytes: &[u8]| hasher.write_all(bytes).expect("hashing cannot fail");
    source.read_rows(source.height, &mut hash)?;
    hash(&source.width.to_le_bytes());
    hash(&[source.orientation.to_exif()]);
    let hash = hasher.into_inner().expect("hashing cannot fail").finalize();

    found.flawed = !source.ends_cleanly()?;
    found.pixels = (!found.animated).then_some(hash.into());
    Ok(())
}
