//! Copies of one picture: fitted, cropped or small.

use crate::{
    Error, Fit, Rendition, Result, contain,
    decode::Source,
    encode::{self, Prefer},
    format::{Format, JPEG, PDF},
    pdf,
    picture::{Picture, Size, shrink_into},
};

/// Sharp in the panel's tiles on a dense screen.
const THUMBNAIL_EDGE: u32 = 384;
/// Only a flat picture fits in this as a PNG; the rest become JPEGs.
const THUMBNAIL_BYTES: u64 = 32 << 10;
/// A preview of a picture that is taller than this many times its width shows only the top.
const PREVIEW_ASPECT: u32 = 3;

/// The whole picture within `fit`, never enlarged. Of an animation, the first frame.
pub fn fit(bytes: &[u8], fit: Fit) -> Result<Rendition> {
    crop(bytes, [0, 0, u32::MAX, u32::MAX], fit)
}

/// The part `[x, y, width, height]` of the picture as displayed, pixel for pixel if `fit` allows.
pub fn crop(bytes: &[u8], region: [u32; 4], fit: Fit) -> Result<Rendition> {
    contain(|| {
        let source = Source::open(bytes)?;
        let region @ [_, _, width, height] = clip_region(region, source.upright_size())?;
        let prefer = if source.format == JPEG {
            Prefer::Jpeg
        } else {
            Prefer::Png
        };
        encode::within(fit, (width, height), prefer, |size| {
            Picture::read(Source::open(bytes)?, region, size)
        })
    })
}

/// The part of `region` that [`crop`] returns for a picture of this size.
pub fn clip_region(region: [u32; 4], (width, height): (u32, u32)) -> Result<[u32; 4]> {
    let [x, y, wanted_width, wanted_height] = region;
    match (
        wanted_width.min(width.saturating_sub(x)),
        wanted_height.min(height.saturating_sub(y)),
    ) {
        (0, _) | (_, 0) => Err(Error::EmptyRegion {
            region,
            width,
            height,
        }),
        (width, height) => Ok([x, y, width, height]),
    }
}

/// A small picture of an image, or of a PDF's first page.
pub fn thumbnail(bytes: &[u8]) -> Result<Rendition> {
    contain(|| {
        let picture = preview(bytes, (THUMBNAIL_EDGE, THUMBNAIL_EDGE))?;
        // A transparent one stays a PNG, so that it suits the light theme and the dark one.
        let max_bytes = if picture.is_opaque() {
            THUMBNAIL_BYTES
        } else {
            u64::MAX
        };
        picture.encoded(Fit {
            max_edge: THUMBNAIL_EDGE,
            max_bytes,
        })
    })
}

/// Enough of an attachment to know it by, within `bounds`.
pub(crate) fn preview(bytes: &[u8], bounds: Size) -> Result<Picture> {
    if Format::of(bytes) == PDF {
        return pdf::draw(bytes, 1, bounds);
    }
    let source = Source::open(bytes)?;
    let (width, height) = source.upright_size();
    let shown = (width, height.min(width * PREVIEW_ASPECT));
    Picture::read(source, [0, 0, shown.0, shown.1], shrink_into(shown, bounds))
}

impl Picture {
    pub(crate) fn encoded(&self, fit: Fit) -> Result<Rendition> {
        encode::within(fit, (self.width, self.height), Prefer::Png, |size| {
            Ok(self.resized(size))
        })
    }
}
