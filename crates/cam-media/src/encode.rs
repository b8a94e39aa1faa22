//! Gets a picture under a size limit, giving up as little as it can: first exactness, and only then pixels.

use std::io::Write;

use image::{ImageBuffer, Rgba, codecs::jpeg::JpegEncoder};

use crate::{
    Error, Fit, Rendition, Result,
    file_type::FileType,
    geometry::{Size, scale, shrink_into},
    picture::Picture,
};

/// This is 104 MB as RGBA, and enough for a 1280x20000 capture. Models are shown far fewer.
const MAX_OUTPUT_PIXELS: f64 = 26e6;
/// The most that a JPEG can hold, as libjpeg reads it.
const MAX_OUTPUT_EDGE: u32 = 65_500;
const GOOD_QUALITY: u8 = 90;
/// Below this, the ringing around small text costs more than shrinking does.
const LEAST_QUALITY: u8 = 72;
/// The share of the allowed bytes that shrinking aims at. Aiming a little low saves a round.
const AIM: f64 = 0.92;

/// The encoding to try first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Prefer {
    /// PNG is tried first, and JPEG only if that is too large.
    Png,
    /// Only JPEG is tried. This is for what was a JPEG already: a PNG would keep its artefacts exactly, at several
    /// times the size.
    Jpeg,
}

/// Returns the size that [`within`] tries first.
pub fn largest_size(fit: Fit, natural: Size) -> Size {
    let edge = fit.max_edge.min(MAX_OUTPUT_EDGE);
    let size = shrink_into(natural, (edge, edge));
    let pixels = f64::from(size.0) * f64::from(size.1);
    scale(size, (MAX_OUTPUT_PIXELS / pixels).sqrt().min(1.0))
}

/// Encodes a picture as large and as exactly as `fit` allows. `draw` makes the picture at a given size, which is
/// `natural` or smaller.
pub fn within(
    fit: Fit,
    natural: Size,
    prefer: Prefer,
    mut draw: impl FnMut(Size) -> Result<Picture>,
) -> Result<Rendition> {
    let largest = largest_size(fit, natural);
    let mut factor = 1.0;
    let mut attempt = |factor, qualities: &[u8]| -> Result<Rendition> {
        let picture = draw(scale(largest, factor))?;
        Ok(first_within(fit, picture, prefer, qualities))
    };
    // A copy's load is the share of the allowed bytes that it takes, so it fits at 1.0 or less.
    let load = |copy: &Rendition| copy.bytes.len() as f64 / fit.max_bytes as f64;

    let mut copy = attempt(factor, &[GOOD_QUALITY, LEAST_QUALITY])?;
    let mut too_large = None;
    while load(&copy) > 1.0 {
        if (copy.width, copy.height) == (1, 1) {
            return Err(Error::NoRoom(fit.max_bytes));
        }
        too_large = Some((factor, load(&copy)));
        // Bytes go roughly with the area.
        factor *= (AIM / load(&copy)).sqrt();
        copy = attempt(factor, &[LEAST_QUALITY])?;
    }
    // Shrinking also smooths grain away, which can leave room for a size in between.
    if let Some((large_factor, large_load)) = too_large
        && load(&copy) < AIM * AIM
    {
        // The square root of the load goes roughly with the factor, so it can be interpolated linearly.
        let small_root = load(&copy).sqrt();
        let share = (AIM.sqrt() - small_root) / (large_load.sqrt() - small_root);
        let larger = attempt(factor + (large_factor - factor) * share, &[LEAST_QUALITY])?;
        if load(&larger) <= 1.0 {
            return Ok(larger);
        }
    }
    Ok(copy)
}

/// Returns the best encoding that fits, or else the last one tried.
fn first_within(fit: Fit, mut picture: Picture, prefer: Prefer, qualities: &[u8]) -> Rendition {
    let fits = |bytes: &[u8]| bytes.len() as u64 <= fit.max_bytes;
    let width = picture.width;
    let height = picture.height;
    if prefer == Prefer::Png {
        let bytes = picture.to_png();
        if fits(&bytes) {
            return Rendition {
                bytes,
                media_type: FileType::Png.media_type(),
                width,
                height,
            };
        }
    }
    picture.flatten();
    let mut bytes = Vec::new();
    for &quality in qualities {
        bytes = jpeg(&picture, quality);
        if fits(&bytes) {
            break;
        }
    }
    Rendition {
        bytes,
        media_type: FileType::Jpeg.media_type(),
        width,
        height,
    }
}

impl Picture {
    /// Encodes the picture as a PNG, pixel for pixel.
    pub fn to_png(&self) -> Vec<u8> {
        let encode = |compression| {
            png(self, compression).expect("a picture is never empty, and memory takes every write")
        };
        // Thorough compression pays only on flat pictures such as screenshots, where it is also quick.
        let quick = encode(png::Compression::Fast);
        let is_flat = quick.len() < self.pixels.len() / 2;
        if is_flat {
            encode(png::Compression::Balanced)
        } else {
            quick
        }
    }

    /// Encodes the picture within `fit`, as a PNG if that is small enough.
    pub(crate) fn encode_within(&self, fit: Fit) -> Result<Rendition> {
        within(fit, (self.width, self.height), Prefer::Png, |size| {
            Ok(self.resized(size))
        })
    }
}

fn png(
    picture: &Picture,
    compression: png::Compression,
) -> std::result::Result<Vec<u8>, png::EncodingError> {
    let color = if picture.is_opaque() {
        png::ColorType::Rgb
    } else {
        png::ColorType::Rgba
    };
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, picture.width, picture.height);
    encoder.set_color(color);
    encoder.set_compression(compression);
    let mut writer = encoder.write_header()?;
    let mut stream = writer.stream_writer_with_size(64 << 10)?;
    let mut rgb = Vec::<[u8; 3]>::new();
    for row in picture.pixels.chunks(picture.width as usize) {
        if color == png::ColorType::Rgba {
            stream.write_all(row.as_flattened())?;
        } else {
            rgb.clear();
            rgb.extend(row.iter().map(|&[red, green, blue, _]| [red, green, blue]));
            stream.write_all(rgb.as_flattened())?;
        }
    }
    stream.finish()?;
    writer.finish()?;
    Ok(bytes)
}

fn jpeg(picture: &Picture, quality: u8) -> Vec<u8> {
    let samples = picture.pixels.as_flattened();
    let image = ImageBuffer::<Rgba<u8>, _>::from_raw(picture.width, picture.height, samples)
        .expect("a picture has all of its pixels");
    let mut bytes = Vec::new();
    JpegEncoder::new_with_quality(&mut bytes, quality)
        .encode_image(&image)
        .expect("the edges are within JPEG's limit, and memory takes every write");
    bytes
}
