//! The sizes to which experiments shrink images, when an error does not state a limit.

use cam_api::Kind;

use super::{
    attempt::{Attempt, SentFile},
    cures::Cures,
};
use crate::{profiles::Limit, units::ByteSize};

/// The sizes of one experiment. Bytes are those of base64.
#[derive(Clone, Copy)]
pub struct Level {
    edge: u64,
    image_bytes: u64,
    request_bytes: u64,
    /// What the request must keep for each new image, so that a limit on its size withholds none.
    room_per_image: u64,
}

/// Many endpoints have limits down to these. 1 MiB is the default of a common reverse proxy.
pub const USUAL_LEVELS: [Level; 2] = [
    Level {
        edge: 2000,
        image_bytes: 3_500_000,
        request_bytes: 4_000_000,
        room_per_image: 150_000,
    },
    Level {
        edge: 1000,
        image_bytes: 500_000,
        request_bytes: 1_000_000,
        room_per_image: 100_000,
    },
];

/// A few endpoints demand this little. Below it a picture is of little use, and is set aside.
pub const LOW_LEVEL: Level = Level {
    edge: 512,
    image_bytes: 100_000,
    request_bytes: 250_000,
    room_per_image: 30_000,
};

/// Returns whether size is a likely cause, even if the usual levels have not helped.
///
/// That one small picture is refused is better explained by its content, and a content filter must
/// not get a copy. So it takes a picture that is large, or an earlier one that had to be set aside
/// and was larger than all that the endpoint had accepted.
pub fn has_large_image(attempt: &Attempt) -> bool {
    let [_, lowest] = USUAL_LEVELS;
    let is_large = |sent: &SentFile| {
        sent.original.edge() > lowest.edge || sent.original.encoded_size().0 > lowest.image_bytes
    };
    attempt.images().any(is_large) || attempt.evidence.guess.may_need_small_images
}

/// Returns the lowest limit on a request that withholds none of so many images.
pub fn room_for_images(text: ByteSize, images: u64) -> u64 {
    text.0 + LOW_LEVEL.room_per_image * (images + 1)
}

/// Lowers each size that is above both its value at this level and what the endpoint has accepted.
pub fn shrink(cures: &Cures, attempt: &Attempt, level: Level) -> Option<Cures> {
    let request_bytes = level.request_bytes.max(smallest_request(attempt, level));
    let sizes = [
        (Limit::ImageEdge, level.edge),
        (Limit::ImageBytes, level.image_bytes),
        (Limit::RequestBytes, request_bytes),
    ];
    let mut next = cures.clone();
    for (limit, size) in sizes {
        let value = size.max(attempt.evidence.accepted.amount(limit));
        if value < attempt.amount(limit) {
            next.limits.insert(limit, value);
        }
    }
    (next != *cures).then_some(next)
}

/// Returns the size to which a request can shrink without losing a file of this turn's.
fn smallest_request(attempt: &Attempt, level: Level) -> u64 {
    let mut size = attempt.size.bytes_out;
    for sent in &attempt.sent {
        size = size.saturating_sub(sent.file.encoded_size().0);
        size += match sent.file.kind() {
            _ if !sent.is_wanted => 0,
            Kind::Image => level.room_per_image,
            Kind::Pdf => sent.file.encoded_size().0,
        };
    }
    size + level.room_per_image
}

/// Returns the limit to keep on a size that a cure has brought down to `accepted`.
///
/// A copy that is made for one limit is smaller in other ways too, and the real limit may be just
/// above any of its sizes. `tried` is the limit that the cure set on this size, if it set one.
pub fn limit_to_keep(limit: Limit, tried: Option<u64>, accepted: u64) -> Option<u64> {
    let [_, lowest] = USUAL_LEVELS;
    let least = match limit {
        Limit::ImageEdge => lowest.edge,
        Limit::ImageBytes => lowest.image_bytes,
        // A low limit on the whole request would soon cost pictures.
        Limit::RequestBytes => tried? / 4 * 3,
        Limit::Images | Limit::PdfPages => return None,
    };
    Some(accepted.max(least).min(tried.unwrap_or(u64::MAX)))
}
