//! A conversation as an agent's folder has it.

use std::{
    collections::HashMap,
    io,
    path::{Path, PathBuf},
    time::SystemTime,
};

use cam_api::{ImportAgent, Relation, SkipReason};
use walkdir::WalkDir;

use crate::codex::Base;

/// No agent nests its history files deeper than this.
const MAX_DEPTH: usize = 8;

/// A conversation and the files that record it.
#[derive(Debug, Clone)]
pub struct Session {
    /// The agent that wrote it.
    pub agent: ImportAgent,
    /// The id that its requests give.
    pub id: String,
    /// The id of the conversation that it comes from, and how the two are related.
    pub parent: Option<(String, Relation)>,
    /// Its files, oldest first. There is at least one.
    pub files: Vec<HistoryFile>,
    /// The folder that the agent worked in.
    pub(crate) project: String,
}

/// A file with one record of JSON on each line.
#[derive(Debug, Clone)]
pub struct HistoryFile {
    /// Where it is.
    pub path: PathBuf,
    /// Its size when it was found.
    pub size: u64,
    pub(crate) created: SystemTime,
    pub(crate) modified: SystemTime,
    /// The parts of other files that come before this one, oldest first.
    pub(crate) bases: Vec<Base>,
}

impl HistoryFile {
    /// Returns its name without the extensions.
    pub(crate) fn stem(&self) -> &str {
        stem_of(&self.path).unwrap_or_default()
    }
}

fn stem_of(path: &Path) -> Option<&str> {
    let name = path.file_name()?.to_str()?;
    name.strip_suffix(".zst")
        .unwrap_or(name)
        .strip_suffix(".jsonl")
}

/// Lists the history files below a folder, in the order of their names.
pub fn files_in(
    folder: &Path,
    note_skipped: &mut dyn FnMut(SkipReason, &Path),
) -> Vec<HistoryFile> {
    let mut files = Vec::new();
    let walk = WalkDir::new(folder).follow_links(true).max_depth(MAX_DEPTH);
    for entry in walk.sort_by_file_name() {
        match entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path()))) {
            Ok((metadata, path)) if metadata.is_file() && stem_of(&path).is_some() => {
                let modified = metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
                files.push(HistoryFile {
                    path,
                    size: metadata.len(),
                    created: metadata.created().unwrap_or(modified),
                    modified,
                    bases: Vec::new(),
                });
            }
            Ok(_) => {}
            Err(error) => {
                let kind = error.io_error().map(io::Error::kind);
                if error.depth() > 0 || kind != Some(io::ErrorKind::NotFound) {
                    note_skipped(SkipReason::Unreadable, error.path().unwrap_or(folder));
                }
            }
        }
    }
    files
}

/// Puts the latest first, since they matter most if room runs out, but each after its ancestors.
///
/// Claude Code can have one conversation in two project folders. Both are read, the older first, so
/// that the conversation is left at its latest history.
pub fn put_in_order(mut sessions: Vec<Session>) -> Vec<Session> {
    let modified = |session: &Session| session.files.iter().map(|file| file.modified).max();
    sessions.sort_by_key(|session| std::cmp::Reverse(modified(session)));
    let ids: Vec<String> = sessions.iter().map(|session| session.id.clone()).collect();
    let mut waiting: HashMap<String, Vec<Session>> = HashMap::new();
    for mut session in sessions {
        let with_same_id = waiting.entry(session.id.clone()).or_default();
        if let Some(latest) = with_same_id.first() {
            session.project.clone_from(&latest.project);
        }
        with_same_id.push(session);
    }

    let mut ordered = Vec::new();
    for id in ids {
        let first = ordered.len();
        let mut next = waiting.remove(&id);
        while let Some(with_same_id) = next {
            let parent = with_same_id
                .iter()
                .find_map(|session| session.parent.as_ref());
            next = parent.and_then(|(parent, _)| waiting.remove(parent));
            ordered.extend(with_same_id);
        }
        ordered[first..].reverse();
    }
    ordered
}
