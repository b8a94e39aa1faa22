//! `cam export`.

use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use cam_api::{Attachment, AttachmentId, Picture, Target};
use cam_host::text::t;
use serde::Serialize;

use super::Selection;
use crate::{
    api::Api,
    terminal::{NORMAL, plain, say, warn},
};

#[derive(Serialize)]
struct Exported {
    id: AttachmentId,
    path: String,
}

/// Saves the selected attachments in `dir`, and prints their paths.
pub fn run(api: &Api, selection: &Selection, dir: &Path) -> Result<()> {
    let detail = api.detail(&selection.conversation)?;
    let ids = ids_of(selection.target(), &detail.attachments);
    ensure!(
        !ids.is_empty(),
        t!(
            "cli-nothing-to-export",
            conversation = selection.conversation.as_str()
        )
    );

    let mut files = Vec::new();
    for &id in &ids {
        match api.original(&detail.conversation.id, id) {
            Ok(picture) => files.push(save(&picture, &detail.attachments, dir)?),
            Err(error) if ids.len() == 1 => return Err(error),
            // One that is missing does not keep the others from being saved.
            Err(error) => warn(&format!("{error:#}")),
        }
    }
    selection.output.show(&files, || {
        files.iter().try_for_each(|file| say(NORMAL, &file.path))
    })?;
    let missing = ids.len() - files.len();
    ensure!(
        missing == 0,
        t!(
            "cli-export-incomplete",
            missing = missing,
            count = ids.len()
        )
    );
    Ok(())
}

fn ids_of(target: Target, attachments: &[Attachment]) -> Vec<AttachmentId> {
    match target {
        Target::Ids(ids) => ids,
        Target::Turn(turn) => attachments
            .iter()
            .filter(|attachment| attachment.turn == turn)
            .map(|attachment| attachment.id)
            .collect(),
        Target::All => attachments.iter().map(|attachment| attachment.id).collect(),
    }
}

fn save(picture: &Picture, attachments: &[Attachment], dir: &Path) -> Result<Exported> {
    let listed = attachments.iter().find(|listed| listed.id == picture.id);
    let name = listed.and_then(|listed| listed.name.as_deref());
    // The error names the folder, which may have control characters in it.
    let path = cam_server::export::save(picture, name, dir)
        .map_err(|error| anyhow!(plain(&format!("{error:#}"))))?;
    Ok(Exported {
        id: picture.id,
        path: path.display().to_string(),
    })
}
