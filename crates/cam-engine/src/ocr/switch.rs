//! Turns text recognition on and off, and says how far it has come.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    thread,
};

use cam_api::OcrState;
use cam_core::{Phrase, phrase, storage};
use cam_store::Store;

use super::{download::download, model};
use crate::Engine;

/// Open panels hear of a download once in this many bytes.
const PROGRESS_STEP: u64 = 1_000_000;

impl Engine {
    /// Puts the model into the data folder: from the folder `from`, or else from the hub. `report`
    /// is told how many bytes have been downloaded. After a failure nothing has changed.
    pub fn install_ocr_model(
        &self,
        from: Option<&Path>,
        report: &dyn Fn(u64),
    ) -> Result<(), Phrase> {
        let contents = match from {
            Some(folder) => model::read_folder(folder)?,
            None => {
                let source = model::source();
                let target = source.parse();
                let target = target.map_err(|_| phrase!("ocr-bad-source", url = source))?;
                download(&self.separate_client(&target), report)?
            }
        };
        model::save(&self.dir, &contents).map_err(|error| {
            let dir = self.dir.display().to_string();
            phrase!("ocr-model-unwritable", dir = dir, cause = error.to_string())
        })
    }

    pub(crate) fn ocr_state(&self, store: &Store) -> storage::Result<OcrState> {
        // This is read first, since a download turns recognition on before it ends.
        let downloaded = *self.recognition.downloaded.lock();
        let on = store.database.read(|rows| rows.is_recognition_on())?;
        let counts = store
            .database
            .read(|rows| rows.text_counts(model::VERSION))?;
        Ok(OcrState {
            on,
            installed: model::is_present(&self.dir),
            source: model::source(),
            model_bytes: model::BYTES,
            downloaded,
            read: counts.read,
            backlog: if on { counts.backlog } else { 0 },
            failed: counts.failed,
            problem: self.recognition.problem.lock().clone(),
        })
    }

    /// Turns it on at once if the model is there. Otherwise that happens once a thread has fetched it.
    pub(crate) fn turn_ocr_on(
        self: &Arc<Self>,
        store: &Arc<Store>,
        from: Option<PathBuf>,
    ) -> storage::Result<()> {
        *self.recognition.problem.lock() = None;
        if from.is_none() && model::is_intact(&self.dir) {
            return store.database.write(|rows| rows.turn_recognition_on());
        }
        let mut downloaded = self.recognition.downloaded.lock();
        if downloaded.is_none() {
            *downloaded = Some(0);
            let engine = self.clone();
            let store = store.clone();
            thread::spawn(move || {
                let outcome = engine.install_and_turn_on(&store, from.as_deref());
                *engine.recognition.problem.lock() = outcome.err();
                *engine.recognition.downloaded.lock() = None;
                engine.announce_change();
            });
        }
        Ok(())
    }

    fn install_and_turn_on(&self, store: &Store, from: Option<&Path>) -> Result<(), Phrase> {
        self.install_ocr_model(from, &|bytes| {
            let before = self
                .recognition
                .downloaded
                .lock()
                .replace(bytes)
                .unwrap_or(0);
            if bytes / PROGRESS_STEP != before / PROGRESS_STEP {
                self.announce_change();
            }
        })?;
        let turned_on = store.database.write(|rows| rows.turn_recognition_on());
        turned_on.map_err(|error| error.phrase())
    }

    pub(crate) fn turn_ocr_off(&self, store: &Store, deletes: bool) -> storage::Result<()> {
        store.database.write(|rows| rows.turn_recognition_off())?;
        *self.recognition.problem.lock() = None;
        if deletes {
            store.delete_texts()?;
            model::delete(&self.dir)?;
        }
        Ok(())
    }
}
