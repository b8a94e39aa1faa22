//! Upright RGBA pixels in memory.

use crate::{
    Result,
    decode::Decoder,
    geometry::{Size, Transform},
    resample::Resampler,
};

/// An upright RGBA picture in memory, which can be drawn on and saved as a PNG.
///
/// Sizes are `(width, height)` and positions count from the top left corner, both in pixels. Colours are
/// `[red, green, blue]`. A picture must be at least one pixel wide and high.
#[derive(Clone)]
pub struct Picture {
    /// The width, in pixels.
    pub(crate) width: u32,
    /// The height, in pixels.
    pub(crate) height: u32,
    /// The rows from the top, with alpha that is not premultiplied.
    pub(crate) pixels: Vec<[u8; 4]>,
}

impl Picture {
    /// Creates an opaque picture of one colour.
    pub fn filled((width, height): (u32, u32), [red, green, blue]: [u8; 3]) -> Self {
        Self {
            width,
            height,
            pixels: vec![[red, green, blue, 255]; width as usize * height as usize],
        }
    }

    /// Creates a picture from RGBA pixels, row by row from the top.
    ///
    /// # Panics
    ///
    /// Panics if the number of pixels does not match the size.
    pub fn from_pixels((width, height): (u32, u32), pixels: Vec<[u8; 4]>) -> Self {
        assert_eq!(pixels.len(), width as usize * height as usize);
        Self {
            width,
            height,
            pixels,
        }
    }

    /// Returns the width and the height.
    pub fn size(&self) -> (u32, u32) {
        (self.width, self.height)
    }

    /// Returns the RGBA pixels, row by row from the top.
    pub fn into_pixels(self) -> Vec<[u8; 4]> {
        self.pixels
    }

    /// Paints the rectangle `[left, top, width, height]`. What falls outside the picture is dropped.
    pub fn fill(&mut self, [left, top, width, height]: [u32; 4], [red, green, blue]: [u8; 3]) {
        let start = left.min(self.width) as usize;
        let end = (left + width).min(self.width) as usize;
        for row in self.rows_from(top).take(height as usize) {
            row[start..end].fill([red, green, blue, 255]);
        }
    }

    /// Copies `other` into this picture, with its top left corner at the given position.
    ///
    /// # Panics
    ///
    /// Panics if `other` reaches past the right edge.
    pub fn paste(&mut self, other: &Self, left: u32, top: u32) {
        let left = left as usize;
        let pasted_rows = other.pixels.chunks(other.width as usize);
        for (row, pasted) in self.rows_from(top).zip(pasted_rows) {
            row[left..left + pasted.len()].copy_from_slice(pasted);
        }
    }

    /// Decodes `region` and scales it to `size`. Both are as displayed, and the region must lie inside the image.
    pub(crate) fn decode(mut decoder: Decoder<'_>, region: [u32; 4], size: Size) -> Result<Self> {
        let transform = Transform::of(decoder.orientation);
        let [left, top, width, height] = transform.stored_region(region, decoder.upright_size());
        let stored_size = transform.size(size);
        let mut resampler = None;
        if stored_size != (width, height) {
            resampler = Some(Resampler::new((width, height), stored_size));
        }

        let mut pixels = Vec::new();
        let mut rows_placed = 0;
        let mut place_row = |row: &[u8]| {
            // By its first row, the decoder of a progressive JPEG has freed half of its memory.
            pixels.resize(size.0 as usize * size.1 as usize, [0; 4]);
            for (column, pixel) in (0..).zip(row.as_chunks().0) {
                let (x, y) = transform.upright_point((column, rows_placed), size);
                pixels[y as usize * size.0 as usize + x as usize] = *pixel;
            }
            rows_placed += 1;
        };

        let wanted_bytes = left as usize * 4..(left + width) as usize * 4;
        let mut rows_skipped = 0;
        decoder.read_rows(top + height, |row| {
            if rows_skipped < top {
                rows_skipped += 1;
                return;
            }
            let row = &row[wanted_bytes.clone()];
            match &mut resampler {
                Some(resampler) => resampler.push(row, &mut place_row),
                None => place_row(row),
            }
        })?;
        Ok(Self::from_pixels(size, pixels))
    }

    /// Returns a copy that is scaled to `size`.
    pub(crate) fn resized(&self, size: Size) -> Self {
        if size == (self.width, self.height) {
            return self.clone();
        }
        let mut resampler = Resampler::new((self.width, self.height), size);
        let mut pixels = Vec::new();
        for row in self.pixels.chunks(self.width as usize) {
            resampler.push(row.as_flattened(), |row| pixels.extend(row.as_chunks().0));
        }
        Self::from_pixels(size, pixels)
    }

    /// Returns whether no pixel is even partly transparent.
    pub(crate) fn is_opaque(&self) -> bool {
        self.pixels.iter().all(|pixel| pixel[3] == 255)
    }

    /// Fills in what is transparent: with white, or with dark grey behind a picture that white would hide.
    pub(crate) fn flatten(&mut self) {
        const DARK_GREY: u32 = 48;
        const WHITE: u32 = 255;
        let backdrop = if self.is_nearly_white() {
            DARK_GREY
        } else {
            WHITE
        };
        for pixel in &mut self.pixels {
            let alpha = u32::from(pixel[3]);
            if alpha == 255 {
                continue;
            }
            *pixel = pixel.map(|channel| {
                let blended = u32::from(channel) * alpha + backdrop * (255 - alpha);
                ((blended + 127) / 255) as u8
            });
            pixel[3] = 255;
        }
    }

    /// Returns whether the visible pixels are, on average, too light to be seen on white.
    fn is_nearly_white(&self) -> bool {
        const NEARLY_WHITE: u64 = 225;
        let mut brightness = 0;
        let mut weight = 0;
        for pixel in &self.pixels {
            let [red, green, blue, alpha] = pixel.map(u64::from);
            brightness += (red + 2 * green + blue) * alpha;
            weight += 4 * alpha;
        }
        brightness > NEARLY_WHITE * weight
    }

    fn rows_from(&mut self, top: u32) -> impl Iterator<Item = &mut [[u8; 4]]> {
        self.pixels
            .chunks_mut(self.width as usize)
            .skip(top as usize)
    }
}
