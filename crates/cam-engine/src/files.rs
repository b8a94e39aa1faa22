//! Where the store meets the pixels: checks files, and makes and keeps copies of them.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, LazyLock},
    time::Duration,
};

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
use cam_media::{DECODER_VERSION, FileType, Fit, Rendition};
use cam_store::{Intake, Store};
use parking_lot::Mutex;

use crate::{
    media::{self, Source},
    ocr::Recognition,
    verdicts,
};

/// The longest that a request waits for the text of its pictures.
const TEXT_PATIENCE: Duration = Duration::from_secs(10);

/// The most files whose pixels are remembered. That many take about 2 MB.
const MAX_REMEMBERED_FILES: usize = 25_000;

static PIXEL_HASHES: LazyLock<Mutex<PixelHashes>> = LazyLock::new(Mutex::default);

/// The stored files, as one request uses them.
pub struct RequestFiles<'a> {
    pub store: &'a Arc<Store>,
    pub recognition: &'a Recognition,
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
        verdicts::inspect(self.store, digest)
    }

    fn review(&self, digest: Digest, stored: FileInfo) -> FileInfo {
        verdicts::review(self.store, digest, stored)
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

    fn wait_for_text(&self, digests: &[Digest]) -> HashMap<Digest, String> {
        let mut texts = HashMap::new();
        if !self
            .recognition
            .awaited
            .read(self.store, digests, TEXT_PATIENCE)
        {
            return texts;
        }
        for &digest in digests {
            let pages = self.store.database.read(|rows| rows.page_texts(digest));
            if let Some(page) = pages.unwrap_or_default().pop() {
                texts.insert(digest, page.text);
            }
        }
        texts
    }

    fn flush(&self, digests: &[Digest]) -> Result<()> {
        Ok(self.store.blobs.flush(digests)?)
    }
}

impl PixelReader for RequestFiles<'_> {
    fn may_be_image(&self, bytes: &[u8]) -> bool {
        Decoder(None).may_be_image(bytes)
    }

    fn pixels(&self, digest: Digest, bytes: Option<&[u8]>) -> Option<Digest> {
        Decoder(Some(self.store)).pixels(digest, bytes)
    }
}

/// Decodes files that are in hand, and those in the store if that is open.
pub struct Decoder<'a>(pub Option<&'a Store>);

impl PixelReader for Decoder<'_> {
    fn may_be_image(&self, bytes: &[u8]) -> bool {
        FileType::of(bytes).has_pixels()
    }

    fn pixels(&self, digest: Digest, bytes: Option<&[u8]>) -> Option<Digest> {
        if let Some(&known) = PIXEL_HASHES.lock().known.get(&digest) {
            return known;
        }
        let source = match bytes {
            Some(bytes) => Source::InMemory(bytes),
            None => Source::Stored(self.0?, digest),
        };
        // A PDF has no pixels, so it is not worth a child process.
        if !source.file_type().ok()?.has_pixels() {
            return None;
        }
        match media::inspect(source) {
            Ok(found) => {
                let pixels = found.pixels.map(Digest);
                PIXEL_HASHES.lock().remember(digest, pixels);
                pixels
            }
            Err(error) if media::is_file_to_blame(&error) => {
                PIXEL_HASHES.lock().note_failure(digest);
                None
            }
            // The next try may succeed, and find that the file is hidden.
            Err(_) => None,
        }
    }
}

/// What the screen has found by decoding. A history brings the same inline pictures with every request.
#[derive(Default)]
struct PixelHashes {
    /// The hash of each file's pixels, or `None` if it has none.
    known: HashMap<Digest, Option<Digest>>,
    /// The files whose decoding has failed once, which a busy machine can cause.
    failed_once: HashSet<Digest>,
}

impl PixelHashes {
    fn remember(&mut self, file: Digest, pixels: Option<Digest>) {
        if self.known.len() == MAX_REMEMBERED_FILES {
            *self = Self::default();
        }
        self.known.insert(file, pixels);
    }

    fn note_failure(&mut self, file: Digest) {
        if !self.failed_once.insert(file) {
            self.remember(file, None);
        }
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_remembered_hashes_are_bounded() {
        let mut hashes = PixelHashes::default();
        for number in 0..=MAX_REMEMBERED_FILES {
            hashes.remember(Digest::of(&number.to_le_bytes()), None);
        }
        assert_eq!(hashes.known.len(), 1);
    }
}
