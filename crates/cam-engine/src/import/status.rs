//! The progress of the latest import, which its threads write and the API reads.

use std::{
    path::Path,
    sync::atomic::{AtomicBool, Ordering},
};

use cam_api::{ImportProgress, ImportSource, ImportState, SkipReason, Skipped};
use cam_host::t;
use parking_lot::Mutex;

/// How many files are named for each reason.
const NAMED_FILES: usize = 5;

#[derive(Default)]
pub struct ImportStatus {
    progress: Mutex<ImportProgress>,
    is_stopping: AtomicBool,
}

impl ImportStatus {
    /// Starts the figures afresh and returns them, unless an import is under way.
    pub(super) fn begin(
        &self,
        sources: Vec<ImportSource>,
        is_dry_run: bool,
    ) -> Option<ImportProgress> {
        let mut progress = self.progress.lock();
        if progress.state == ImportState::Running {
            return None;
        }
        self.is_stopping.store(false, Ordering::Relaxed);
        *progress = ImportProgress {
            state: ImportState::Running,
            dry_run: is_dry_run,
            sources,
            ..ImportProgress::default()
        };
        Some(progress.clone())
    }

    pub fn progress(&self) -> ImportProgress {
        let mut progress = self.progress.lock().clone();
        // A file may have grown since it was measured.
        progress.read_bytes = progress.read_bytes.min(progress.total_bytes);
        for skipped in &mut progress.skipped {
            skipped.message = t!(message_key(skipped.reason), count = skipped.count);
        }
        progress
    }

    pub fn is_running(&self) -> bool {
        self.progress.lock().state == ImportState::Running
    }

    /// Has the import end once the history in hand is stored.
    pub fn stop(&self) {
        self.is_stopping.store(true, Ordering::Relaxed);
    }

    pub(super) fn is_stopping(&self) -> bool {
        self.is_stopping.load(Ordering::Relaxed)
    }

    pub(super) fn change(&self, change: impl FnOnce(&mut ImportProgress)) {
        change(&mut self.progress.lock());
    }

    /// Counts one more thing in a file that was passed over.
    pub(super) fn skip(&self, reason: SkipReason, file: &Path) {
        let all = &mut self.progress.lock().skipped;
        let known = all.iter().position(|skipped| skipped.reason == reason);
        let index = known.unwrap_or_else(|| {
            all.push(Skipped {
                reason,
                count: 0,
                files: Vec::new(),
                message: String::new(),
            });
            all.len() - 1
        });
        let skipped = &mut all[index];
        skipped.count += 1;
        let file = file.to_string_lossy().into_owned();
        if skipped.files.len() < NAMED_FILES && !skipped.files.contains(&file) {
            skipped.files.push(file);
        }
    }
}

fn message_key(reason: SkipReason) -> &'static str {
    match reason {
        SkipReason::Unreadable => "import-skipped-unreadable",
        SkipReason::NotAHistory => "import-skipped-not-a-history",
        SkipReason::MissingBeginning => "import-skipped-missing-beginning",
        SkipReason::CutOffLine => "import-skipped-cut-off-line",
        SkipReason::DamagedLine => "import-skipped-damaged-line",
        SkipReason::HugeLine => "import-skipped-huge-line",
        SkipReason::UnknownRecord => "import-skipped-unknown-record",
        SkipReason::ForgottenPicture => "import-skipped-forgotten-picture",
        SkipReason::ForgottenConversation => "import-skipped-forgotten-conversation",
        SkipReason::UncheckedPicture => "import-skipped-unchecked-picture",
        SkipReason::NoRoom => "import-skipped-no-room",
    }
}
