//! Reads a request's body as it arrives, into a skeleton and blobs.

use std::{
    io::{self, Write},
    sync::Arc,
};

use cam_core::lift::{Lifter, MAX_BODY, Skeleton, TooLarge};
use cam_core::storage::Database;
use cam_core::{Phrase, phrase};
use cam_store::{Intake, Store};
use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use tempfile::SpooledTempFile;

use super::coding::Encoding;

/// A compressed body is kept in memory up to this size. A larger one goes to disk, unless it has an
/// attachment that is already stored: then it is all but certain to be edited, and if it is not,
/// it goes out decoded.
const MAX_IN_MEMORY: usize = 2 << 20;

pub struct RequestBody {
    /// It is empty if the body could not be decoded.
    pub skeleton: Skeleton,
    pub intake: Intake,
    pub compressed: Option<Compressed>,
}

/// The compressed bytes, which are sent if nothing is changed.
pub struct Compressed {
    pub file: SpooledTempFile,
    pub length: u64,
}

#[derive(Debug, thiserror::Error)]
#[error("{}", self.phrase())]
pub enum BodyError {
    TooLarge(TooLarge),
    Unreadable(io::Error),
    Unscreenable,
}

impl BodyError {
    /// Says it for the user.
    pub fn phrase(&self) -> Phrase {
        match self {
            Self::TooLarge(limit) => limit.phrase(),
            Self::Unreadable(error) => Phrase::of_error(error),
            Self::Unscreenable => phrase!("body-unscreenable"),
        }
    }
}

/// The lifter is a writer, and so reports its limits inside an I/O error.
impl From<io::Error> for BodyError {
    fn from(error: io::Error) -> Self {
        match error.downcast() {
            Ok(too_large) => Self::TooLarge(too_large),
            Err(other) => Self::Unreadable(other),
        }
    }
}

impl RequestBody {
    pub async fn read(
        body: &mut Incoming,
        encoding: Encoding,
        store: &Arc<Store>,
    ) -> Result<Self, BodyError> {
        let stated_length = body.size_hint().lower();
        if stated_length > MAX_BODY {
            return Err(BodyError::TooLarge(TooLarge::Body));
        }
        let mut lifter = Lifter::new(Intake::new(store.clone()));
        lifter.reserve(stated_length);
        let mut decoder = encoding.decoder(&mut lifter)?;
        let mut compressed = (encoding != Encoding::Identity).then(|| Compressed::new(store));
        let mut decoding_error = None;
        while let Some(frame) = body.frame().await {
            let Ok(chunk) = frame.map_err(io::Error::other)?.into_data() else {
                continue;
            };
            if decoding_error.is_none() {
                match decoder.push(&chunk).map_err(BodyError::from) {
                    Ok(()) => {}
                    Err(error @ BodyError::Unreadable(_)) => decoding_error = Some(error),
                    Err(too_large) => return Err(too_large),
                }
            }
            let will_be_edited =
                decoding_error.is_none() && decoder.inner().sink().has_met_known_file;
            compressed = compressed.and_then(|kept| kept.append(&chunk, will_be_edited));
        }
        drop(decoder);
        let (mut skeleton, intake) = lifter.finish()?;
        match decoding_error {
            Some(error) if compressed.is_none() => return Err(error),
            Some(_) if !store.database.hidden_list().is_empty() => {
                return Err(BodyError::Unscreenable);
            }
            Some(_) => skeleton = Skeleton::default(),
            None => {}
        }
        Ok(Self {
            skeleton,
            intake,
            compressed,
        })
    }
}

impl Compressed {
    fn new(store: &Store) -> Self {
        let file = match store.blobs.temporary_dir() {
            Ok(dir) => SpooledTempFile::new_in(MAX_IN_MEMORY, dir),
            Err(_) => SpooledTempFile::new(MAX_IN_MEMORY),
        };
        Self { file, length: 0 }
    }

    /// Returns `None` once the bytes cannot be kept, or are not worth keeping.
    fn append(mut self, chunk: &[u8], will_be_edited: bool) -> Option<Self> {
        self.length += chunk.len() as u64;
        let is_needless = will_be_edited && self.length > MAX_IN_MEMORY as u64;
        if is_needless || self.length > MAX_BODY {
            return None;
        }
        self.file.write_all(chunk).ok()?;
        Some(self)
    }
}
