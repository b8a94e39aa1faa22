//! Imports the agents' history files in the background, when the user asks.
//!
//! One thread reads the files and lifts their pictures out ([`reading`]), while another decodes
//! those and takes the histories in ([`storing`]). Each history is stored in full before the next,
//! so an import may end at any point.

mod reading;
mod status;
mod storing;

use std::{
    collections::HashSet,
    panic::{AssertUnwindSafe, catch_unwind},
    path::PathBuf,
    sync::{Arc, mpsc},
    thread,
};

use cam_api::{ImportAgent, ImportProgress, ImportSource, ImportState, SkipReason};
use cam_core::phrase;
use cam_core::storage::{Result, StoreError};
use cam_host::home::env_dir_or;
use cam_import::{Session, find_sessions};
use cam_store::Store;
use reading::Reading;
pub(crate) use status::ImportStatus;
use storing::Storing;

use crate::Engine;

/// Returns where an agent keeps its history files, by this process's environment.
pub fn import_source(agent: ImportAgent) -> anyhow::Result<ImportSource> {
    let folder = match agent {
        ImportAgent::Codex => env_dir_or("CODEX_HOME", ".codex")?,
        ImportAgent::Claude => env_dir_or("CLAUDE_CONFIG_DIR", ".claude")?,
    };
    Ok(ImportSource {
        agent,
        folder: std::path::absolute(folder)?.to_string_lossy().into_owned(),
    })
}

impl Engine {
    /// Returns whether an import is under way.
    pub fn is_importing(&self) -> bool {
        self.import.is_running()
    }

    /// Starts an import from these sources, or without any from all agents. Returns `None` if
    /// another is under way.
    pub(crate) fn start_import(
        self: &Arc<Self>,
        store: Arc<Store>,
        mut sources: Vec<ImportSource>,
        is_dry_run: bool,
    ) -> Option<ImportProgress> {
        if sources.is_empty() {
            let agents = [ImportAgent::Codex, ImportAgent::Claude];
            sources.extend(agents.into_iter().flat_map(import_source));
        }
        for source in sources.iter_mut().filter(|source| source.folder.is_empty()) {
            if let Ok(usual) = import_source(source.agent) {
                *source = usual;
            }
        }
        let folders: Vec<_> = sources
            .iter()
            .map(|source| (source.agent, PathBuf::from(&source.folder)))
            .collect();
        let started = self.import.begin(sources, is_dry_run)?;
        let engine = self.clone();
        thread::spawn(move || {
            let run = || engine.run_import(&store, &folders, is_dry_run);
            let panicked = |_| Err(StoreError::Failed(phrase!("internal-error")));
            let outcome = catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(panicked);
            engine.import.change(|progress| match outcome {
                Ok(()) if engine.import.is_stopping() => progress.state = ImportState::Stopped,
                Ok(()) => {
                    progress.state = ImportState::Done;
                    progress.read_bytes = progress.total_bytes;
                }
                Err(error) => {
                    progress.state = ImportState::Failed;
                    progress.failure = Some(engine.store.describe(&error));
                }
            });
            engine.announce_change();
        });
        Some(started)
    }

    fn run_import(
        &self,
        store: &Arc<Store>,
        folders: &[(ImportAgent, PathBuf)],
        is_dry_run: bool,
    ) -> Result<()> {
        let status = &self.import;
        let sessions = find_sessions(folders, &mut |reason, file| status.skip(reason, file));
        status.change(|progress| {
            for file in sessions.iter().flat_map(|session| &session.files) {
                progress.files += 1;
                progress.total_bytes += file.size;
            }
        });
        let mut storing = Storing::new(self, store, is_dry_run)?;
        let all: Vec<&Session> = sessions.iter().collect();
        self.read_and_store(store, &all, &mut storing, true)?;
        for session in &sessions[storing.first_without_room().unwrap_or(sessions.len())..] {
            status.skip(SkipReason::NoRoom, &session.files[0].path);
        }

        // A subagent is shown under its parent, so that is listed even if it has no picture.
        let mut tried = HashSet::new();
        loop {
            let mut parents = all.clone();
            parents
                .retain(|session| storing.is_missed_parent(session) && tried.insert(&session.id));
            if parents.is_empty() {
                break;
            }
            self.read_and_store(store, &parents, &mut storing, false)?;
        }
        if !is_dry_run {
            store.database.update_search_index()?;
        }
        Ok(())
    }

    fn read_and_store(
        &self,
        store: &Arc<Store>,
        sessions: &[&Session],
        storing: &mut Storing<'_>,
        is_first_pass: bool,
    ) -> Result<()> {
        let (sender, parcels) = mpsc::sync_channel(0);
        let store = (!storing.is_dry_run).then_some(store);
        thread::scope(|scope| {
            scope.spawn(|| Reading::new(&self.import, store, sender, is_first_pass).read(sessions));
            // When this returns, the other thread finds the channel closed and stops too.
            storing.store_all(sessions, parcels)
        })
    }
}
