//! Gives the panel and the command line an attachment's file, thumbnail or pages.

use std::sync::Arc;

use base64::Engine as _;
use cam_api::{AttachmentId, FailureKind, Picture};
use cam_core::{
    keys::FamilyKey,
    state::StoredAttachment,
    storage::{AttachmentRows, CopyKind},
};
use cam_host::text::{t, translate};
use cam_media::Fit;
use cam_store::{BASE64, Store};

use super::Error;
use crate::{
    cause_of,
    files::keep_copy,
    media::{self, Source},
    verdicts,
};

/// A page is drawn at up to this size, at which its footnotes can be read.
const PAGE_FIT: Fit = Fit {
    max_edge: 3000,
    max_bytes: 4 << 20,
};

pub(super) fn original(store: &Store, attachment: StoredAttachment) -> Result<Picture, Error> {
    let read = store.blobs.read(attachment.digest);
    let bytes = read.map_err(|error| missing(attachment.id, &error))?;
    Ok(Picture {
        name: attachment.origin.name,
        ..picture(attachment.id, &attachment.file.media_type, &bytes)
    })
}

/// Draws one page of a PDF, counted from one.
pub(super) fn page(store: &Store, pdf: &StoredAttachment, page: u32) -> Result<Picture, Error> {
    match media::render_page(Source::Stored(store, pdf.digest), page, PAGE_FIT) {
        Ok(drawn) => Ok(picture(pdf.id, drawn.media_type, &drawn.bytes)),
        Err(error) if !store.blobs.has(pdf.digest, pdf.file.bytes) => Err(missing(pdf.id, &*error)),
        Err(error) => {
            let message = t!(
                "panel-page-failed",
                page = page,
                cause = translate(&cause_of(&*error))
            );
            Err(Error::Failed(FailureKind::BadRequest, message))
        }
    }
}

fn missing(id: AttachmentId, cause: &(dyn std::error::Error + 'static)) -> Error {
    let message = t!(
        "attachment-missing",
        id = id.to_string(),
        cause = translate(&cause_of(cause))
    );
    Error::Failed(FailureKind::Store, message)
}

/// A thumbnail is made when it is first asked for, and so never on a request's path.
pub(super) fn thumbnail(
    store: &Arc<Store>,
    family: FamilyKey,
    id: AttachmentId,
) -> Option<Picture> {
    let attachment = store
        .database
        .read(|rows| rows.attachment(family, id.number))
        .ok()??;
    // This also deletes a thumbnail that an earlier decoder drew sideways.
    let file = verdicts::review(store, attachment.digest, attachment.file);
    if let Some((digest, file)) = store
        .database
        .read(|rows| rows.thumbnail(family, id))
        .ok()?
        && let Ok(bytes) = store.blobs.read(digest)
    {
        return Some(picture(id, &file.media_type, &bytes));
    }
    if file.defect.is_some() {
        return None;
    }
    let thumbnail = media::thumbnail(Source::Stored(store, attachment.digest)).ok()?;
    // If it cannot be kept, it is made again next time.
    _ = keep_copy(store, family, Some(id), CopyKind::Thumbnail, &thumbnail);
    Some(picture(id, thumbnail.media_type, &thumbnail.bytes))
}

fn picture(id: AttachmentId, media_type: &str, bytes: &[u8]) -> Picture {
    Picture {
        id,
        media_type: media_type.to_owned(),
        name: None,
        base64: BASE64.encode(bytes),
    }
}
