//! Says for the user why a file could not be decoded or fetched. The errors of `cam-media` and
//! `cam-worker` display in English, for the model.

use std::error::Error;

use cam_core::{Phrase, phrase, storage::StoreError};
use cam_worker::Failure;

/// Returns the phrase for an error of any of our crates. Another's words stay as they are.
pub fn cause_of(error: &(dyn Error + 'static)) -> Phrase {
    if let Some(error) = error.downcast_ref() {
        return of_media(error);
    }
    if let Some(failure) = error.downcast_ref() {
        return of_worker(failure);
    }
    if let Some(error) = error.downcast_ref::<StoreError>() {
        return error.phrase();
    }
    if let Some(error) = error.downcast_ref::<cam_net::Error>() {
        return error.phrase();
    }
    Phrase::of_error(error)
}

fn of_media(error: &cam_media::Error) -> Phrase {
    match error {
        cam_media::Error::Unreadable(defect) => {
            phrase!("file-is", kind = defect.name(), defect = defect.to_string())
        }
        cam_media::Error::TooLargeToHold { width, height } => {
            phrase!("file-too-large-to-hold", size = format!("{width}x{height}"))
        }
        cam_media::Error::NoSuchPage { pages, .. } => {
            phrase!("file-no-such-page", pages = pages.to_string())
        }
        // The others answer what only the model asks for.
        other => other.to_string().into(),
    }
}

fn of_worker(failure: &Failure) -> Phrase {
    match failure {
        Failure::NotStarted(error) => phrase!("worker-not-started", cause = error.to_string()),
        Failure::Input(error) => Phrase::of_error(error),
        Failure::TooSlow(time) => phrase!("worker-too-slow", seconds = time.as_secs().to_string()),
        Failure::OutOfMemory(bytes) => {
            let megabytes = (bytes / 1_000_000).to_string();
            phrase!("worker-out-of-memory", megabytes = megabytes)
        }
        Failure::Crashed => phrase!("worker-crashed"),
    }
}
