//! Copies of one picture: fitted, cropped or small.

use crate::{
    Error, Fit, Rendition, Result, catch_panic,
    checksums::retry_if_mendable,
    decode::Decoder,
    encode::{self, Prefer},
    file_type::FileType,
    geometry::{Size, shrink_into},
    pdf,
    picture::Picture,
};

/// This is sharp in the panel's tiles on a dense screen.
const THUMBNAIL_EDGE: u32 = 384;
/// Only a flat picture fits in this as a PNG; the rest become JPEGs.
const THUMBNAIL_BYTES: u64 = 32 << 10;
/// A preview of a picture that is taller than this many times its width shows only the top.
const PREVIEW_ASPECT: u32 = 3;

/// Returns the whole picture within `fit`, never enlarged. Of an animation, it returns the first frame.
pub fn fit(bytes: &[u8], fit: Fit) -> Result<Rendition> {
    crop(bytes, [0, 0, u32::MAX, u32::MAX], fit)
}

/// Adds white at the right and at the bottom until both edges have `min_edge` pixels. The picture keeps its
/// coordinates.
pub fn pad(copy: Rendition, min_edge: u32, fit: Fit) -> Result<Rendition> {
    if copy.width.min(copy.height) >= min_edge {
        return Ok(copy);
    }
    catch_panic(|| {
        let region = [0, 0, copy.width, copy.height];
        let size = (copy.width, copy.height);
        let picture = Picture::decode(Decoder::open(&copy.bytes)?, region, size)?;
        let padded_size = (copy.width.max(min_edge), copy.height.max(min_edge));
        let mut padded = Picture::filled(padded_size, [255; 3]);
        padded.paste(&picture, 0, 0);
        padded.encode_within(fit)
    })
}

/// Returns the part `[x, y, width, height]` of the picture as displayed, pixel for pixel if `fit` allows.
pub fn crop(bytes: &[u8], region: [u32; 4], fit: Fit) -> Result<Rendition> {
    decode_safely(bytes, |bytes| {
        let decoder = Decoder::open(bytes)?;
        let region = clip_region(region, decoder.upright_size())?;
        let [_, _, width, height] = region;
        let prefer = if decoder.file_type == FileType::Jpeg {
            Prefer::Jpeg
        } else {
            Prefer::Png
        };
        encode::within(fit, (width, height), prefer, |size| {
            Picture::decode(Decoder::open(bytes)?, region, size)
        })
    })
}

/// Returns the part of `region` that lies inside a picture of this size, which is what [`crop`] returns.
pub fn clip_region(region: [u32; 4], (width, height): (u32, u32)) -> Result<[u32; 4]> {
    let [x, y, wanted_width, wanted_height] = region;
    let clipped_width = wanted_width.min(width.saturating_sub(x));
    let clipped_height = wanted_height.min(height.saturating_sub(y));
    if clipped_width == 0 || clipped_height == 0 {
        return Err(Error::EmptyRegion {
            region,
            width,
            height,
        });
    }
    Ok([x, y, clipped_width, clipped_height])
}

/// Returns a small picture of an image, or of a PDF's first page.
pub fn thumbnail(bytes: &[u8]) -> Result<Rendition> {
    catch_panic(|| {
        let picture = preview(bytes, (THUMBNAIL_EDGE, THUMBNAIL_EDGE))?;
        // A transparent one stays a PNG, so that it suits the light theme and the dark one.
        let max_bytes = if picture.is_opaque() {
            THUMBNAIL_BYTES
        } else {
            u64::MAX
        };
        picture.encode_within(Fit {
            max_edge: THUMBNAIL_EDGE,
            max_bytes,
        })
    })
}

/// Returns a picture for one tile of a contact sheet, within `bounds`.
pub fn tile(bytes: &[u8], bounds: (u32, u32)) -> Result<Rendition> {
    catch_panic(|| {
        let picture = preview(bytes, bounds)?;
        Ok(Rendition::from_parts(picture.size(), picture.to_png()))
    })
}

/// Returns the pixels of the part `[x, y, width, height]` of an image as displayed, shrunk into
/// `bounds`. What is transparent is filled in, so that the picture looks as it would on a page.
pub fn pixels(bytes: &[u8], region: [u32; 4], bounds: (u32, u32)) -> Result<Picture> {
    decode_safely(bytes, |bytes| {
        let decoder = Decoder::open(bytes)?;
        let region = clip_region(region, decoder.upright_size())?;
        let [_, _, width, height] = region;
        let mut picture = Picture::decode(decoder, region, shrink_into((width, height), bounds))?;
        picture.flatten();
        Ok(picture)
    })
}

/// Draws enough of an attachment to recognise it by, within `bounds`.
pub(crate) fn preview(bytes: &[u8], bounds: Size) -> Result<Picture> {
    if FileType::of(bytes) == FileType::Pdf {
        return pdf::page_pixels(bytes, 1, bounds);
    }
    retry_if_mendable(bytes, |bytes| {
        let decoder = Decoder::open(bytes)?;
        let (width, height) = decoder.upright_size();
        let shown_height = height.min(width * PREVIEW_ASPECT);
        let size = shrink_into((width, shown_height), bounds);
        Picture::decode(decoder, [0, 0, width, shown_height], size)
    })
}

/// Does some work on an image, which may have wrong checksums or make its decoder panic.
fn decode_safely<T>(bytes: &[u8], work: impl FnMut(&[u8]) -> Result<T>) -> Result<T> {
    catch_panic(|| retry_if_mendable(bytes, work))
}
