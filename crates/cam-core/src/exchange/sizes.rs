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

impl Level {
    /// Returns its value for a limit. It sets none on counts.
    pub fn size(self, limit: Limit) -> u64 {
        match limit {
            Limit::ImageEdge => self.edge,
            Limit::ImageBytes => self.image_bytes,
            Limit::RequestBytes => self.request_bytes,
            Limit::Images | Limit::PdfPages => u64::MAX,
        }
    }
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

/// Returns whether the endpoint's limits may lie between the usual levels and the low one.
pub fn exceeds_low_level(attempt: &Attempt) -> bool {
    let sizes = [Limit::ImageEdge, Limit::ImageBytes, Limit::RequestBytes];
    let [_, lowest] = USUAL_LEVELS;
    sizes.into_iter().any(|limit| {
        let accepted = attempt.evidence.accepted.amount(limit);
        let usual = lowest.size(limit).min(attempt.amount(limit));
        // A limit just above what was accepted is too unlikely to be worth an attempt.
        LOW_LEVEL.size(limit).max(accepted + accepted / 4) < usual
    })
}

/// Returns the new pictures whose refusal neither format nor size explains: the endpoint has accepted
/// the like of each, and a request as large as they make together.
pub fn within_accepted_sizes(attempt: &Attempt) -> Vec<&SentFile> {
    let accepted = &attempt.evidence.accepted;
    let new = attempt.images().filter(|sent| sent.is_new);
    let usual: Vec<_> = new
        .filter(|sent| accepted.has_like_of(&sent.file))
        .collect();
    let size_of = |sent: &SentFile| sent.file.encoded_size().0;
    let text = attempt.last_accepted.text_bytes.0;
    let needed = text + usual.iter().copied().map(size_of).sum::<u64>();
    if is_clearly_larger(needed, accepted.amount(Limit::RequestBytes)) {
        return Vec::new();
    }
    usual
}

/// A history grows with each request, so a request that is a little larger proves nothing.
pub fn is_clearly_larger(size: u64, other: u64) -> bool {
    size > other + other / 10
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
    let unaltered = within_accepted_sizes(attempt);
    let all_files: ByteSize = attempt
        .sent
        .iter()
        .map(|sent| sent.file.encoded_size())
        .sum();
    // A frame on a WebSocket has only a part of the text, and a retry has all of it.
    let text = attempt.last_accepted.text_bytes.0;
    let mut size = text.max(attempt.size.bytes_out.saturating_sub(all_files.0));
    for sent in attempt.sent.iter().filter(|sent| sent.is_wanted) {
        let is_unaltered = unaltered.iter().any(|other| other.digest == sent.digest);
        size += match sent.file.kind() {
            Kind::Image if !is_unaltered => level.room_per_image,
            _ => sent.file.encoded_size().0,
        };
    }
    size + level.room_per_image
}

/// Returns the limit to keep on a size that a cure has brought down to `accepted`.
///
/// A copy that is made for one limit is smaller in other ways too, and the real limit may be just
/// above any of its sizes. `tried` is the limit that the cure set on this size, if it set one, and
/// `refused` is the least that any refused attempt had of it.
pub fn limit_to_keep(limit: Limit, tried: Option<u64>, accepted: u64, refused: u64) -> Option<u64> {
    let [_, lowest] = USUAL_LEVELS;
    let floors = match limit {
        Limit::ImageEdge | Limit::ImageBytes => [lowest.size(limit), LOW_LEVEL.size(limit)],
        // A low limit on the whole request would soon cost pictures.
        Limit::RequestBytes => [tried? / 4 * 3, LOW_LEVEL.request_bytes],
        Limit::Images | Limit::PdfPages => return None,
    };
    let candidates = floors.map(|floor| accepted.max(floor).min(tried.unwrap_or(u64::MAX)));
    candidates.into_iter().find(|&value| value < refused)
}
