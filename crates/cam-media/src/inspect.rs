//! Finds out what an attachment is, and whether an endpoint could read it.

use std::io::{BufWriter, Write};

use serde::{Deserialize, Serialize};

use crate::{
    Defect, Error, Result, catch_panic, checksums::retry_if_mendable, decode::Decoder,
    file_type::FileType, pdf,
};

/// BLAKE3 uses its widest instructions only on runs much longer than a row.
const HASH_RUN_BYTES: usize = 128 << 10;

/// What [`inspect`] found out about a file.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inspection {
    /// The type that the content shows, whatever the file was labelled as.
    pub file_type: FileType,
    /// The width as displayed, in pixels. It is zero when unknown, and for a PDF.
    pub width: u32,
    /// The height as displayed, in pixels. It is zero when unknown, and for a PDF.
    pub height: u32,
    /// The number of pages, if the file is a readable PDF.
    pub pages: Option<u32>,
    /// Whether the image has more than one frame, or is a TIFF with more than one page.
    pub animated: bool,
    /// Whether the picture is whole but the file has a wrong ending or checksum. [`crate::fit`] makes a clean copy.
    pub flawed: bool,
    /// Whether it has an orientation that version 0.2 overlooked, whose copies of it are therefore wrong.
    pub was_misread: bool,
    /// A hash that is equal for still images with the same pixels, however they are encoded. Animations, PDFs and
    /// images that were not decoded have none.
    pub pixels: Option<[u8; 32]>,
    /// The reason why the file cannot be decoded, if there is one.
    pub defect: Option<Defect>,
}

/// Identifies and checks a file, by decoding the whole of an image's first frame or a PDF's structure.
pub fn inspect(bytes: &[u8]) -> Inspection {
    let file_type = FileType::of(bytes);
    let mut found = Inspection {
        file_type,
        ..Inspection::default()
    };
    let checked = catch_panic(|| {
        if file_type == FileType::Pdf {
            found.pages = Some(pdf::count_pages(bytes)?);
            Ok(())
        } else {
            retry_if_mendable(bytes, |readable| {
                check_image(readable, &mut found)?;
                found.flawed |= !std::ptr::eq(readable, bytes);
                Ok(())
            })
        }
    });
    // A picture that is only too large for us to hold gets the benefit of the doubt.
    if let Err(Error::Unreadable(defect)) = checked {
        found.defect = Some(defect);
    }
    found
}

/// Says what a file's first bytes tell of it, for one that could not be checked. It finds no defect.
pub fn inspect_header(head: &[u8]) -> Inspection {
    let mut found = Inspection {
        file_type: FileType::of(head),
        ..Inspection::default()
    };
    if found.file_type.is_plain_image()
        && let Ok(decoder) = catch_panic(|| Decoder::open(head))
    {
        (found.width, found.height) = decoder.upright_size();
    }
    found
}

fn check_image(bytes: &[u8], found: &mut Inspection) -> Result<()> {
    let mut decoder = Decoder::open(bytes)?;
    (found.width, found.height) = decoder.upright_size();
    found.animated = decoder.animated;
    found.was_misread = decoder.orientation != decoder.hashed_orientation;

    let mut hasher = BufWriter::with_capacity(HASH_RUN_BYTES, blake3::Hasher::new());
    let mut hash = |bytes: &[u8]| hasher.write_all(bytes).expect("hashing cannot fail");
    decoder.read_rows(decoder.height, &mut hash)?;
    hash(&decoder.width.to_le_bytes());
    hash(&[decoder.hashed_orientation.to_exif()]);
    let hash = hasher.into_inner().expect("hashing cannot fail").finalize();

    found.flawed = !decoder.ends_cleanly()?;
    if !found.animated {
        found.pixels = Some(hash.into());
    }
    Ok(())
}
