//! Where the store meets the pixels: checks a content, and makes and keeps copies of it.

use cam_api::AttachmentId;
use cam_core::{
    catalog::Facts,
    hash::Digest,
    ledger::{Record, StoredCopy},
    plan::Contents,
};
use cam_media::{Fit, Rendition};
use cam_store::{Intake, Purpose, Store};

pub fn inspect(bytes: &[u8]) -> Facts {
    let cam_media::Inspection {
        media_type,
        width,
        height,
        pages,
        animated,
        flawed,
        pixels,
        defect,
    } = cam_media::inspect(bytes);
    let (media_type, bytes, pixels) = (
        media_type.to_owned(),
        bytes.len() as u64,
        pixels.map(Digest),
    );
    Facts {
        media_type,
        bytes,
        width,
        height,
        pages,
        animated,
        flawed,
        pixels,
        defect,
    }
}

pub fn facts_of(rendition: &Rendition) -> Facts {
    let Rendition {
        bytes,
        media_type,
        width,
        height,
    } = rendition;
    Facts {
        media_type: (*media_type).to_owned(),
        bytes: bytes.len() as u64,
        width: *width,
        height: *height,
        ..Facts::default()
    }
}

/// `length` is that of the base64.
pub fn within(edge: u64, length: u64) -> Fit {
    Fit {
        max_edge: edge.try_into().unwrap_or(u32::MAX),
        max_bytes: length / 4 * 3,
    }
}

/// One family's contents.
pub struct Stored<'a> {
    pub store: &'a Store,
    pub family: i64,
    pub intake: &'a mut Intake,
}

impl Stored<'_> {
    pub fn keep(
        &mut self,
        of: Option<AttachmentId>,
        purpose: Purpose,
        rendition: &Rendition,
    ) -> Option<StoredCopy> {
        let copy = StoredCopy {
            digest: self.intake.put(&rendition.bytes).ok()?,
            facts: facts_of(rendition),
        };
        self.store
            .write(|db| db.add_copy(self.family, of, purpose, copy.digest, &copy.facts))
            .ok()?
            .then_some(copy)
    }
}

impl Contents for Stored<'_> {
    fn has(&self, digest: Digest, facts: &Facts) -> bool {
        self.store.blobs.has(digest, facts.bytes)
    }

    fn fit(&mut self, record: &Record, _: &Facts, edge: u64, length: u64) -> Option<StoredCopy> {
        let rendition = cam_media::fit(
            &self.store.blobs.read(record.digest).ok()?,
            within(edge, length),
        )
        .ok()?;
        self.keep(record.id, Purpose::Fitted, &rendition)
    }
}

/// For an estimate, which may not take the time to make a copy and so supposes the largest.
pub struct Supposed;

impl Contents for Supposed {
    fn has(&self, _: Digest, _: &Facts) -> bool {
        true
    }

    fn fit(&mut self, record: &Record, facts: &Facts, _: u64, length: u64) -> Option<StoredCopy> {
        Some(StoredCopy {
            digest: record.digest,
            facts: Facts {
                bytes: facts.bytes.min(length / 4 * 3),
                ..facts.clone()
            },
        })
    }
}
