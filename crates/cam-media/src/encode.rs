//! Gets a picture under a size limit, giving up as little as it can: first exactness, and only then pixels.

use std::io::Write;

use image::{ImageBuffer, Rgba, codecs::jpeg::JpegEncoder};

use crate::{
    Error, Fit, Rendition, Result,
    format::{JPEG, PNG},
    picture::{Picture, Size, scale, shrink_into},
};

/// 104 MB as RGBA, and enough for a 1280x20000 capture. Models are shown far fewer.
const MAX_OUTPUT_PIXELS: f64 = 26e6;
/// The most that a JPEG can hold, as libjpeg reads it.
const MAX_OUTPUT_EDGE: u32 = 65_500;
const GOOD_QUALITY: u8 = 90;
/// Below this, the ringing around small text costs more than shrinking does.
const LEAST_QUALITY: u8 = 72;
/// The share of the allowed bytes that shrinking aims at. Aiming a little low saves a round.
const AIM: f64 = 0.92;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Prefer {
    Png,
    /// For what was a JPEG already: a PNG would keep its artefacts exactly, at several times the size.
    Jpeg,
}

/// `draw` makes the picture at a given size, which is `natural` or smaller.
pub fn within(
    fit: Fit,
    natural: Size,
    prefer: Prefer,
    mut draw: impl FnMut(Size) -> Result<Picture>,
) -> Result<Rendition> {
    let edge = fit.max_edge.min(MAX_OUTPUT_EDGE);
    let largest = shrink_into(natural, (edge, edge));
    let mut factor = (MAX_OUTPUT_PIXELS / (f64::from(largest.0) * f64::from(largest.1)))
        .sqrt()
        .min(1.0);
    let mut attempt = |factor, qualities: &[u8]| {
        Ok(first_within(
            fit,
            draw(scale(largest, factor))?,
            prefer,
            qualities,
        ))
    };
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
    if let Some((large_factor, large_load)) = too_large.filter(|_| load(&copy) < AIM * AIM) {
        let share = (AIM.sqrt() - load(&copy).sqrt()) / (large_load.sqrt() - load(&copy).sqrt());
        let larger = attempt(factor + (large_factor - factor) * share, &[LEAST_QUALITY])?;
        if load(&larger) <= 1.0 {
            return Ok(larger);
        }
    }
    Ok(copy)
}

/// The best encoding that fits, or else the last one tried.
fn first_within(fit: Fit, mut picture: Picture, prefer: Prefer, qualities: &[u8]) -> Rendition {
    let fits = |bytes: &[u8]| bytes.len() as u64 <= fit.max_bytes;
    let Picture { width, height, .. } = picture;
    if let Some(bytes) = (prefer == Prefer::Png)
        .then(|| png(&picture))
        .filter(|bytes| fits(bytes))
    {
        return Rendition {
            bytes,
            media_type: PNG.media_type,
            width,
            height,
        };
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
        media_type: JPEG.media_type,
        width,
        height,
    }
}

/// Thorough compression pays only on flat pictures such as screenshots, where it is also quick.
pub fn png(picture: &Picture) -> Vec<u8> {
    let quick = png_with(picture, png::Compression::Fast);
    let flat = quick.len() < picture.pixels.len() / 2;
    if flat {
        png_with(picture, png::Compression::Balanced)
    } else {
        quick
    }
}

fn png_with(picture: &Picture, compression: png::Compression) -> Vec<u8> {
    let write = || -> std::result::Result<_, png::EncodingError> {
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
    };
    write().expect("a picture is never empty, and memory takes every write")
}

fn jpeg(picture: &Picture, quality: u8) -> Vec<u8> {
    let view = ImageBuffer::<Rgba<u8>, _>::from_raw(
        picture.width,
        picture.height,
        picture.pixels.as_flattened(),
    );
    let mut bytes = Vec::new();
    JpegEncoder::new_with_quality(&mut bytes, quality)
        .encode_image(&view.expect("a picture has all of its pixels"))
        .expect("the edges are within JPEG's limit, and memory takes every write");
    bytes
}
