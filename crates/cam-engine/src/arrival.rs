//! Reads a request's body as it arrives, into a skeleton and blobs.

use std::{
    io::{self, Write},
    sync::Arc,
};

use cam_core::lift::{Lifter, MAX_BODY, Skeleton, TooLarge};
use cam_store::{Intake, Store};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use tempfile::SpooledTempFile;

use super::coding::Encoding;

/// A compressed original is held in memory up to this size. A larger one goes to disk, unless it has an attachment that
/// we know: then it is all but certain to be edited, and otherwise it goes out decoded.
const SMALL: usize = 2 << 20;

pub struct Arrival {
    /// Empty if the body could not be decoded.
    pub skeleton: Skeleton,
    pub intake: Intake,
    pub original: Option<Original>,
}

/// The compressed bytes, to send if nothing is changed.
pub struct Original {
    pub file: SpooledTempFile,
    pub length: u64,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    TooLarge(#[from] TooLarge),
    #[error("{0}")]
    Unreadable(#[from] io::Error),
}

impl Failure {
    pub fn of(error: io::Error) -> Self {
        error
            .downcast::<TooLarge>()
            .map_or_else(Self::Unreadable, Self::TooLarge)
    }
}

impl Arrival {
    pub async fn read(
        body: &mut Incoming,
        encoding: Encoding,
        store: &Arc<Store>,
    ) -> Result<Self, Failure> {
        let length = hyper::body::Body::size_hint(body).lower();
        if length > MAX_BODY {
            return Err(TooLarge::Body.into());
        }
        let mut lifter = Lifter::new(Intake::new(store.clone()));
        lifter.reserve(length);
        let spool = || {
            store.blobs.temporary_dir().map_or_else(
                |_| SpooledTempFile::new(SMALL),
                |dir| SpooledTempFile::new_in(SMALL, dir),
            )
        };
        let mut original = (encoding != Encoding::Identity).then(|| Original {
            file: spool(),
            length: 0,
        });
        let mut decoder = encoding.decoder(&mut lifter)?;
        let mut undecodable = None;
        while let Some(frame) = body.frame().await {
            let Ok(chunk) = frame.map_err(io::Error::other)?.into_data() else {
                continue;
            };
            if undecodable.is_none() {
                match decoder.push(&chunk).map_err(Failure::of) {
                    Err(Failure::Unreadable(error)) => undecodable = Some(error),
                    result => result?,
                }
            }
            if let Some(kept) = &mut original {
                kept.length += chunk.len() as u64;
                let needless = kept.length > SMALL as u64
                    && undecodable.is_none()
                    && decoder.inner().sink().met_known;
                if needless || kept.length > MAX_BODY || kept.file.write_all(&chunk).is_err() {
                    original = None;
                }
            }
        }
        drop(decoder);
        let (skeleton, intake) = lifter.finish()?;
        match undecodable {
            Some(error) if original.is_none() => Err(error.into()),
            Some(_) => Ok(Self {
                skeleton: Skeleton::default(),
                intake,
                original,
            }),
            None => Ok(Self {
                skeleton,
                intake,
                original,
            }),
        }
    }
}
