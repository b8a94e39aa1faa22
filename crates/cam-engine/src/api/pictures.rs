//! Gives the panel and the command line an attachment's file or its thumbnail.

use std::sync::Arc;

use base64::Engine as _;
use cam_api::{AttachmentId, FailureKind, Picture};
use cam_core::{
    keys::FamilyKey,
    state::StoredAttachment,
    storage::{AttachmentRows, CopyKind},
};
use cam_host::t;
use cam_store::{BASE64, Store};

use super::Error;
use crate::{
    files::keep_copy,
    media::{self, Source},
};

pub(super) fn original(store: &Store, attachment: StoredAttachment) -> Result<Picture, Error> {
    match store.blobs.read(attachment.digest) {
        Ok(bytes) => Ok(picture(attachment.id, &attachment.file.media_type, &bytes)),
        Err(error) => {
            let message = t!(
                "attachment-missing",
                id = attachment.id.to_string(),
                cause = error.to_string()
            );
            Err(Error::Failed(FailureKind::Store, message))
        }
    }
}

/// A thumbnail is made when it is first asked for, and so never on a request's path.
pub(super) fn thumbnail(
    store: &Arc<Store>,
    family: FamilyKey,
    id: AttachmentId,
) -> Option<Picture> {
    if let Some((digest, file)) = store
        .database
        .read(|rows| rows.thumbnail(family, id))
        .ok()?
        && let Ok(bytes) = store.blobs.read(digest)
    {
        return Some(picture(id, &file.media_type, &bytes));
    }
    let attachment = store
        .database
        .read(|rows| rows.attachment(family, id.number))
        .ok()??;
    if attachment.file.defect.is_some() {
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
        base64: BASE64.encode(bytes),
    }
}
