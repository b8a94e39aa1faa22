//! The crate from outside, with the `image` crate's own decoders and transforms as the second opinion.

mod conversions;
mod copies;
mod inspection;
mod pdf_content;
mod pdfs;

use std::io::Cursor;

use cam_media::{Fit, Rendition};
use image::{DynamicImage, ImageFormat, Rgb, RgbImage, RgbaImage};

const ROOMY: Fit = Fit {
    max_edge: 30_000,
    max_bytes: 1 << 30,
};
const FORMATS: [ImageFormat; 5] = [
    ImageFormat::Png,
    ImageFormat::Jpeg,
    ImageFormat::Gif,
    ImageFormat::WebP,
    ImageFormat::Bmp,
];

fn random(seed: u32) -> u32 {
    u32::from_le_bytes(
        blake3::hash(&seed.to_le_bytes()).as_bytes()[..4]
            .try_into()
            .unwrap(),
    )
}

fn noise(width: u32, height: u32) -> DynamicImage {
    let mut bytes = vec![0; (width * height * 3) as usize];
    blake3::Hasher::new().finalize_xof().fill(&mut bytes);
    RgbImage::from_raw(width, height, bytes).unwrap().into()
}

/// Few enough colours for a GIF.
fn stripes(width: u32, height: u32) -> DynamicImage {
    RgbImage::from_fn(width, height, |x, y| {
        Rgb([(x % 8 * 32) as u8, (y % 8 * 32) as u8, 90])
    })
    .into()
}

fn save(image: &DynamicImage, format: ImageFormat) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image.write_to(&mut file, format).unwrap();
    file.into_inner()
}

/// Also checks that the rendition is what it says it is.
fn open(rendition: &Rendition) -> RgbaImage {
    let format = ImageFormat::from_mime_type(rendition.media_type).unwrap();
    let image = image::load_from_memory_with_format(&rendition.bytes, format)
        .unwrap()
        .into_rgba8();
    assert_eq!(image.dimensions(), (rendition.width, rendition.height));
    image
}
