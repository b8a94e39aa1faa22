//! Finds out what a stored file is, and finds out again once the decoders have improved.
//!
//! Invariant: neither a wrong "broken" nor a wrong copy outlives the fix of its decoder.

use cam_core::{hash::Digest, state::FileInfo, storage::Result, units::ByteSize};
use cam_media::{DECODER_VERSION, Defect, FileType, Inspection};
use cam_store::Store;

use crate::media::{self, Source};

/// The first decoder that heeds the orientation of every WebP.
const TURNS_WEBP: u32 = 1;
/// The first decoder that knows the colour functions of SVG, and scales the samples of a deep TIFF.
const DRAWS_TRUE_COLOURS: u32 = 3;

/// Decodes a stored file to find out what it is. Returns `None` if the store has lost it.
///
/// A file that the decoder could not finish gets the benefit of the doubt, and no decoder's version,
/// so that it is checked again later.
pub fn inspect(store: &Store, digest: Digest) -> Option<FileInfo> {
    judge(store, digest).map(|(file, _)| file)
}

/// Does the same, and also returns all that the decoder has found.
fn judge(store: &Store, digest: Digest) -> Option<(FileInfo, Inspection)> {
    let source = Source::Stored(store, digest);
    let (found, decoder) = match media::inspect(source) {
        Ok(found) => (found, DECODER_VERSION),
        Err(error) => (unchecked(source, &error)?, 0),
    };
    let file = FileInfo {
        media_type: found.file_type.media_type().to_owned(),
        bytes: ByteSize(source.length().ok()?),
        width: found.width,
        height: found.height,
        pages: found.pages,
        animated: found.animated,
        flawed: found.flawed,
        pixels: found.pixels.map(Digest),
        defect: found.defect.map(|defect| defect.to_string()),
        defect_kind: found.defect.map(|defect| defect.name().to_owned()),
        decoder,
    };
    Some((file, found))
}

/// Returns what can be said of a file whose check has failed.
fn unchecked(source: Source<'_>, error: &anyhow::Error) -> Option<Inspection> {
    let mut found = media::inspect_header(source).ok()?;
    // No endpoint takes these as they are, and each attempt at a copy would fail as slowly.
    let needs_converting = found.file_type.is_unbounded() && found.file_type != FileType::Pdf;
    if needs_converting && media::is_file_to_blame(error) {
        found.defect = Some(Defect::TooComplex(found.file_type));
    }
    Some(found)
}

/// Returns what a file is, given what is stored of it. A verdict that is in doubt is made anew, and saved.
pub fn review(store: &Store, digest: Digest, stored: FileInfo) -> FileInfo {
    if !is_in_doubt(&stored) {
        return stored;
    }
    let Some((file, found)) = judge(store, digest) else {
        return stored;
    };
    // The verdict stays in doubt until the wrong copies are gone.
    if let Some(decoder) = first_right_decoder(&stored, &file, &found)
        && store.delete_copies_made_before(decoder, digest).is_err()
    {
        return file;
    }
    // If it cannot be saved, it is made again next time.
    _ = store
        .database
        .write(|rows| rows.replace_file_info(digest, &file));
    file
}

/// Reviews the files of all attachments.
pub fn review_all(store: &Store) -> Result<()> {
    let files = store
        .database
        .read(|rows| rows.files_judged_before(DECODER_VERSION))?;
    for (digest, file) in files {
        review(store, digest, file);
    }
    Ok(())
}

fn is_in_doubt(file: &FileInfo) -> bool {
    let was_decoded = file.pixels.is_some() || file.animated || file.pages.is_some();
    // The first decoder overlooked the orientation of some, and so mixed up their width and height.
    let may_be_turned = file.decoder < TURNS_WEBP && file.media_type == FileType::Webp.media_type();
    let may_be_misread = may_be_turned || may_have_wrong_colours(file);
    file.decoder < DECODER_VERSION && (file.defect.is_some() || !was_decoded || may_be_misread)
}

fn may_have_wrong_colours(file: &FileInfo) -> bool {
    let affected = [FileType::Svg.media_type(), FileType::Tiff.media_type()];
    file.decoder < DRAWS_TRUE_COLOURS && affected.contains(&file.media_type.as_str())
}

/// Returns the first decoder whose copies of a file are right, if an earlier one has misread it.
fn first_right_decoder(stored: &FileInfo, file: &FileInfo, found: &Inspection) -> Option<u32> {
    if found.was_misread {
        return Some(TURNS_WEBP);
    }
    // A TIFF with several pages has no hash of its pixels, so it cannot be shown to be the same.
    let looks_the_same = file.pixels.is_some() && file.pixels == stored.pixels;
    if may_have_wrong_colours(stored) && !looks_the_same {
        return Some(DRAWS_TRUE_COLOURS);
    }
    None
}
