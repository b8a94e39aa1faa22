//! Where the store meets the pixels: checks files, and makes and keeps copies of them.

use std::sync::Arc;

use cam_api::AttachmentId;
use cam_core::{
    access::PixelReader,
    hash::Digest,
    history::HeldFile,
    keys::FamilyKey,
    plan::CopyRequest,
    state::{FileInfo, FittedCopy},
    storage::{AttachmentRows, CopyKind, Files, NewCopy, Result},
    units::ByteSize,
};
use cam_media::{DECODER_VERSION, Fit, Rendition};
use cam_store::{Intake, Store};

use crate::media::{self, Source};

/// The stored files, as one request uses them.
pub struct RequestFiles<'a> {
    pub store: &'a Store,
    pub intake: &'a mut Intake,
}

impl Files for RequestFiles<'_> {
    fn hold(&mut self, base64: &str) -> Option<HeldFile> {
        self.intake.hold(base64)
    }

    fn failure(&self) -> Option<String> {
        self.intake.failure.clone()
    }

    fn inspect(&self, digest: Digest) -> Option<FileInfo> {
        inspect(self.store, digest)
    }

    fn has(&self, digest: Digest, file: &FileInfo) -> bool {
        self.store.blobs.has(digest, file.bytes)
    }

    fn fit(&mut self, request: CopyRequest) -> Option<FittedCopy> {
        let original = Source::Stored(self.store, request.digest);
        let fit = fit_within(request.max_edge, request.max_size);
        let copy = media::fit(original, fit, request.min_edge).ok()?;
        Some(FittedCopy {
            digest: self.intake.put(&copy.bytes).ok()?,
            file: info_of(&copy),
        })
    }

    fn flush(&self, digests: &[Digest]) -> Result<()> {
        Ok(self.store.blobs.flush(digests)?)
    }
}

impl PixelReader for RequestFiles<'_> {
    fn pixels(&self, digest: Digest, bytes: Option<&[u8]>) -> Option<Digest> {
        Decoder(Some(self.store)).pixels(digest, bytes)
    }
}

/// Decodes files that are in hand, and those in the store if that is open.
pub struct Decoder<'a>(pub Option<&'a Store>);

impl PixelReader for Decoder<'_> {
    fn pixels(&self, digest: Digest, bytes: Option<&[u8]>) -> Option<Digest> {
        let source = match bytes {
            Some(bytes) => Source::InMemory(bytes),
            None => Source::Stored(self.0?, digest),
        };
        media::inspect(source).ok()?.pixels.map(Digest)
    }
}

/// Decodes a stored file to find out what it is. Returns `None` if the store has lost it.
///
/// A file that the decoder could not finish gets the benefit of the doubt, and no decoder's version,
/// so that it is checked again later.
pub fn inspect(store: &Store, digest: Digest) -> Option<FileInfo> {
    let source = Source::Stored(store, digest);
    let (found, decoder) = match media::inspect(source) {
        Ok(found) => (found, DECODER_VERSION),
        Err(_) => (media::inspect_header(source).ok()?, 0),
    };
    Some(FileInfo {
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
    })
}

/// Stores a picture that was made from an attachment, so that it is known again and is deleted with it.
pub fn keep_copy(
    store: &Arc<Store>,
    family: FamilyKey,
    of: Option<AttachmentId>,
    kind: CopyKind,
    copy: &Rendition,
) -> Result<()> {
    let mut intake = Intake::new(store.clone());
    let new = NewCopy {
        of,
        kind,
        digest: intake.put(&copy.bytes)?,
        file: &info_of(copy),
    };
    store.database.write(|rows| rows.add_copy(family, new))?;
    Ok(())
}

pub fn info_of(copy: &Rendition) -> FileInfo {
    FileInfo {
        media_type: copy.media_type.to_owned(),
        bytes: ByteSize::of(&copy.bytes),
        width: copy.width,
        height: copy.height,
        decoder: DECODER_VERSION,
        ..FileInfo::default()
    }
}

/// `max_size` is that of the base64.
pub fn fit_within(max_edge: u64, max_size: ByteSize) -> Fit {
    Fit {
        max_edge: max_edge.try_into().unwrap_or(u32::MAX),
        max_bytes: max_size.decoded().0,
    }
}
