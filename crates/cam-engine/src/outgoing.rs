//! Fills a skeleton's holes from the blobs, a piece at a time.

use std::{
    io::{self, Read, Seek},
    iter,
    sync::Arc,
};

use base64::Engine as _;
use bytes::Bytes;
use cam_core::lift::{Hole, Skeleton};
use cam_net::Body;
use cam_store::{BASE64, BlobReader, Store};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;

use super::arrival::Original;

/// A multiple of three, so that the pieces' base64 joins up.
const PIECE: u64 = 192 * 1024;

/// Lends a shared skeleton's text to `Bytes`.
struct Text<T>(Arc<T>);

impl<T: AsRef<Skeleton>> AsRef<[u8]> for Text<T> {
    fn as_ref(&self) -> &[u8] {
        &(*self.0).as_ref().text
    }
}

pub fn pieces<T: AsRef<Skeleton> + Send + Sync + 'static>(
    skeleton: Arc<T>,
    store: Arc<Store>,
) -> impl Iterator<Item = io::Result<Bytes>> + Send {
    let mut holes = (*skeleton).as_ref().holes.clone().into_iter().peekable();
    let (text, mut at) = (Bytes::from_owner(Text(skeleton)), 0);
    let mut blob: Option<BlobReader> = None;
    let mut next = move || -> io::Result<Option<Bytes>> {
        loop {
            if let Some(file) = &mut blob {
                match read_piece(file)? {
                    Some(piece) => return Ok(Some(BASE64.encode(piece).into())),
                    None => blob = None,
                }
            }
            match holes.next_if(|hole| hole.at == at) {
                Some(Hole { blob: next, .. }) => blob = Some(store.blobs.open(next.digest)?),
                None => {
                    let end = holes.peek().map_or(text.len(), |hole| hole.at);
                    return Ok(Some(text.slice(std::mem::replace(&mut at, end)..end))
                        .filter(|piece| !piece.is_empty()));
                }
            }
        }
    };
    iter::from_fn(move || next().transpose())
}

pub fn original_pieces(mut original: Original) -> impl Iterator<Item = io::Result<Bytes>> + Send {
    let rewound = original.file.rewind().err().map(Err);
    rewound.into_iter().chain(iter::from_fn(move || {
        read_piece(&mut original.file)
            .map(|piece| piece.map(Bytes::from))
            .transpose()
    }))
}

fn read_piece(file: &mut impl Read) -> io::Result<Option<Vec<u8>>> {
    let mut piece = Vec::with_capacity(PIECE as usize);
    Ok((file.take(PIECE).read_to_end(&mut piece)? > 0).then_some(piece))
}

pub fn body(pieces: impl Iterator<Item = io::Result<Bytes>> + Send + 'static) -> Body {
    StreamBody::new(futures_util::stream::iter(
        pieces.map(|piece| piece.map(Frame::data).map_err(Into::into)),
    ))
    .boxed_unsync()
}
