//! `cam export`.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use cam_api::{Attachment, AttachmentId, Picture, Target};
use cam_host::{home::user_dir, text::t};
use clap::Args;
use serde::Serialize;

use super::{library, naming::Selection};
use crate::{
    api::Api,
    terminal::{NORMAL, plain, say, warn},
};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// Export the project's library. With --pinned, export only the project's pins
    #[arg(long, conflicts_with_all = ["all", "turn"])]
    starred: bool,
    /// The folder to write to. It is created if it does not exist
    #[arg(short = 'o', long = "output", value_name = "DIR", default_value = ".")]
    dir: PathBuf,
}

#[derive(Serialize)]
struct Exported {
    id: AttachmentId,
    path: String,
}

/// Saves the selected attachments in a folder, and prints their paths.
pub fn run(api: &Api, arguments: &Arguments) -> Result<()> {
    let selection = &arguments.selection;
    let wanted = if arguments.starred {
        starred(api, selection)?
    } else {
        selected(api, selection)?
    };
    let dir = with_home_folder(&arguments.dir)?;
    let mut files = Vec::new();
    for (conversation, id) in &wanted {
        match api.original(conversation, *id) {
            Ok(picture) => files.push(save(&picture, &dir)?),
            Err(error) if wanted.len() == 1 => return Err(error),
            // One that is missing does not keep the others from being saved.
            Err(error) => warn(&format!("{error:#}")),
        }
    }
    selection.output.show(&files, || {
        files.iter().try_for_each(|file| say(NORMAL, &file.path))
    })?;
    let missing = wanted.len() - files.len();
    ensure!(
        missing == 0,
        t!(
            "cli-export-incomplete",
            missing = missing,
            count = wanted.len()
        )
    );
    Ok(())
}

/// Expands a leading `~`. No shell has done that for `/cam export`, or for `--output=~/out`.
fn with_home_folder(dir: &Path) -> Result<PathBuf> {
    match dir.strip_prefix("~") {
        Ok(rest) => Ok(user_dir()?.join(rest)),
        Err(_) => Ok(dir.to_owned()),
    }
}

/// Returns the conversation and the ID of each attachment in the library.
fn starred(api: &Api, selection: &Selection) -> Result<Vec<(String, AttachmentId)>> {
    let items = library::items(api, selection.name_beside_flag(api)?)?;
    let attachments = items.into_iter().map(|item| item.attachment);
    let wanted: Vec<_> = attachments
        .filter(|attachment| attachment.library.project_pinned || !selection.pinned)
        .map(|attachment| (attachment.conversation, attachment.id))
        .collect();
    ensure!(!wanted.is_empty(), t!("library-empty"));
    Ok(wanted)
}

/// Returns the same for the attachments that the user has named in one conversation.
fn selected(api: &Api, selection: &Selection) -> Result<Vec<(String, AttachmentId)>> {
    let (detail, target) = selection.resolve(api)?;
    let conversation = detail.conversation.id;
    let ids = ids_of(target, &detail.attachments);
    ensure!(
        !ids.is_empty(),
        t!("cli-nothing-to-export", conversation = conversation)
    );
    Ok(ids
        .into_iter()
        .map(|id| (conversation.clone(), id))
        .collect())
}

fn ids_of(target: Target, attachments: &[Attachment]) -> Vec<AttachmentId> {
    match target {
        Target::Ids(ids) => ids,
        Target::Turn(turn) => attachments
            .iter()
            .filter(|attachment| attachment.turn == turn || attachment.later_turns.contains(&turn))
            .map(|attachment| attachment.id)
            .collect(),
        Target::All => attachments.iter().map(|attachment| attachment.id).collect(),
    }
}

fn save(picture: &Picture, dir: &Path) -> Result<Exported> {
    let name = picture.name.as_deref();
    // The error names the folder, which may have control characters in it.
    let path = cam_server::export::save(picture, name, dir)
        .map_err(|error| anyhow!(plain(&format!("{error:#}"))))?;
    Ok(Exported {
        id: picture.id,
        path: path.display().to_string(),
    })
}
