//! Streams a body out, filling a skeleton's holes from the blobs a piece at a time.

use std::{
    io::{self, Read, Seek},
    iter,
    sync::Arc,
};

use base64::Engine as _;
use bytes::Bytes;
use cam_core::lift::{Hole, Skeleton, Spelling};
use cam_net::Body;
use cam_store::{BASE64, BlobReader, Store};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;

/// This is a multiple of three, so that the base64 of the pieces joins up.
const PIECE_SIZE: u64 = 192 * 1024;

/// The pieces of a body, in order.
pub struct Pieces {
    text: Bytes,
    /// How much of the text has been given out.
    offset: usize,
    holes: iter::Peekable<std::vec::IntoIter<Hole>>,
    /// The blob that is being read.
    blob: Option<OpenBlob>,
    store: Arc<Store>,
}

struct OpenBlob {
    reader: BlobReader,
    spelling: Spelling,
    /// How many characters of its base64 have been given out.
    offset: u64,
}

/// Lends a shared skeleton's text to `Bytes`, which spares a copy.
struct SharedText<T>(Arc<T>);

impl<T: AsRef<Skeleton>> AsRef<[u8]> for SharedText<T> {
    fn as_ref(&self) -> &[u8] {
        &T::as_ref(&self.0).text
    }
}

pub fn pieces<T: AsRef<Skeleton> + Send + Sync + 'static>(
    skeleton: Arc<T>,
    store: Arc<Store>,
) -> Pieces {
    Pieces {
        holes: T::as_ref(&skeleton).holes.clone().into_iter().peekable(),
        text: Bytes::from_owner(SharedText(skeleton)),
        offset: 0,
        blob: None,
        store,
    }
}

impl Pieces {
    fn next_piece(&mut self) -> io::Result<Option<Bytes>> {
        loop {
            if let Some(blob) = &mut self.blob
                && let Some(piece) = read_piece(&mut blob.reader)?
            {
                let base64 = BASE64.encode(piece).into_bytes();
                let offset = blob.offset;
                blob.offset += base64.len() as u64;
                return Ok(Some(blob.spelling.spell(base64, offset).into()));
            }
            if let Some(blob) = self.blob.take()
                && !blob.spelling.ending().is_empty()
            {
                return Ok(Some(blob.spelling.ending().into()));
            }
            if let Some(hole) = self.holes.next_if(|hole| hole.at == self.offset) {
                self.blob = Some(OpenBlob {
                    reader: self.store.blobs.open(hole.blob.digest)?,
                    spelling: hole.spelling,
                    offset: 0,
                });
                continue;
            }
            let end = self.holes.peek().map_or(self.text.len(), |hole| hole.at);
            if end == self.offset {
                return Ok(None);
            }
            let piece = self.text.slice(self.offset..end);
            self.offset = end;
            return Ok(Some(piece));
        }
    }
}

impl Iterator for Pieces {
    type Item = io::Result<Bytes>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_piece().transpose()
    }
}

/// Returns the pieces of a file, from its start.
pub fn file_pieces(
    mut file: impl Read + Seek + Send,
) -> impl Iterator<Item = io::Result<Bytes>> + Send {
    let mut rewind_error = file.rewind().err();
    iter::from_fn(move || match rewind_error.take() {
        Some(error) => Some(Err(error)),
        None => read_piece(&mut file).transpose(),
    })
}

fn read_piece(file: &mut impl Read) -> io::Result<Option<Bytes>> {
    let mut piece = Vec::with_capacity(PIECE_SIZE as usize);
    let count = file.take(PIECE_SIZE).read_to_end(&mut piece)?;
    Ok((count > 0).then(|| piece.into()))
}

pub fn body(pieces: impl Iterator<Item = io::Result<Bytes>> + Send + 'static) -> Body {
    let frames = pieces.map(|piece| Ok(Frame::data(piece?)));
    StreamBody::new(futures_util::stream::iter(frames)).boxed_unsync()
}
