//! Upright RGBA pixels in memory, and how a part of a source becomes them.

use image::metadata::Orientation;

use crate::{Result, decode::Source, resample::Resampler};

pub type Size = (u32, u32);
pub type Rgb = [u8; 3];

#[derive(Clone)]
pub struct Picture {
    pub width: u32,
    pub height: u32,
    pub pixels: Vec<[u8; 4]>,
}

impl Picture {
    pub fn filled((width, height): Size, [red, green, blue]: Rgb) -> Self {
        Self {
            width,
            height,
            pixels: vec![[red, green, blue, 255]; width as usize * height as usize],
        }
    }

    /// Decodes `region` at `size`. Both are as displayed, and the region lies inside the picture.
    pub fn read(mut source: Source<'_>, region: [u32; 4], size: Size) -> Result<Self> {
        let turn = Turn::of(source.orientation);
        let [left, top, width, height] = turn.stored_region(region, source.upright_size());
        let stored_size = turn_size(source.orientation, size);
        let mut resampler =
            (stored_size != (width, height)).then(|| Resampler::new((width, height), stored_size));

        let mut picture = Self::filled(size, [0; 3]);
        let mut placed = 0;
        let mut place = |row: &[u8]| {
            for (x, pixel) in (0..).zip(row.as_chunks().0) {
                let (x, y) = turn.upright_point((x, placed), size);
                picture.pixels[y as usize * size.0 as usize + x as usize] = *pixel;
            }
            placed += 1;
        };
        let mut seen = 0;
        source.read_rows(top + height, |row| {
            let row = &row[left as usize * 4..][..width as usize * 4];
            match &mut resampler {
                _ if seen < top => seen += 1,
                Some(resampler) => resampler.push(row, &mut place),
                None => place(row),
            }
        })?;
        Ok(picture)
    }

    pub fn resized(&self, size: Size) -> Self {
        if size == (self.width, self.height) {
            return self.clone();
        }
        let mut resampler = Resampler::new((self.width, self.height), size);
        let mut pixels = Vec::new();
        for row in self.pixels.chunks(self.width as usize) {
            resampler.push(row.as_flattened(), |row| pixels.extend(row.as_chunks().0));
        }
        Self {
            width: size.0,
            height: size.1,
            pixels,
        }
    }

    pub fn is_opaque(&self) -> bool {
        self.pixels.iter().all(|pixel| pixel[3] == 255)
    }

    /// Fills in what is transparent: with white, or with dark grey behind a picture that white would hide.
    pub fn flatten(&mut self) {
        const NEARLY_WHITE: u64 = 225;
        let (mut light, mut coverage) = (0, 0);
        for pixel in &self.pixels {
            let [red, green, blue, alpha] = pixel.map(u64::from);
            light += (red + 2 * green + blue) * alpha;
            coverage += 4 * alpha;
        }
        let backdrop = if light > NEARLY_WHITE * coverage {
            48
        } else {
            255
        };
        for pixel in self.pixels.iter_mut().filter(|pixel| pixel[3] < 255) {
            let alpha = u32::from(pixel[3]);
            *pixel = pixel.map(|channel| {
                ((u32::from(channel) * alpha + backdrop * (255 - alpha) + 127) / 255) as u8
            });
            pixel[3] = 255;
        }
    }

    /// What falls outside the picture is dropped.
    pub fn fill(&mut self, [left, top, width, height]: [u32; 4], [red, green, blue]: Rgb) {
        let columns = left.min(self.width) as usize..(left + width).min(self.width) as usize;
        for row in self
            .pixels
            .chunks_mut(self.width as usize)
            .skip(top as usize)
            .take(height as usize)
        {
            row[columns.clone()].fill([red, green, blue, 255]);
        }
    }

    /// `other` has to lie inside the picture.
    pub fn paste(&mut self, other: &Self, left: u32, top: u32) {
        let rows = self
            .pixels
            .chunks_mut(self.width as usize)
            .skip(top as usize);
        for (row, pasted) in rows.zip(other.pixels.chunks(other.width as usize)) {
            row[left as usize..][..pasted.len()].copy_from_slice(pasted);
        }
    }
}

/// `size` scaled by `factor`, and never empty.
pub fn scale(size: Size, factor: f64) -> Size {
    let edge = |edge: u32| ((f64::from(edge) * factor).round() as u32).max(1);
    (edge(size.0), edge(size.1))
}

/// `size`, shrunk as far as it takes to lie within `bounds`.
pub fn shrink_into(size: Size, bounds: Size) -> Size {
    scale(
        size,
        (f64::from(bounds.0) / f64::from(size.0))
            .min(f64::from(bounds.1) / f64::from(size.1))
            .min(1.0),
    )
}

/// A stored size as displayed, or the reverse.
pub fn turn_size(orientation: Orientation, (width, height): Size) -> Size {
    if Turn::of(orientation).transpose {
        (height, width)
    } else {
        (width, height)
    }
}

/// An EXIF orientation, as the steps from stored to displayed in their order.
#[derive(Clone, Copy)]
struct Turn {
    transpose: bool,
    mirror_x: bool,
    mirror_y: bool,
}

impl Turn {
    fn of(orientation: Orientation) -> Self {
        let exif = orientation.to_exif();
        Self {
            transpose: exif >= 5,
            mirror_x: matches!(exif, 2 | 3 | 6 | 7),
            mirror_y: matches!(exif, 3 | 4 | 7 | 8),
        }
    }

    fn upright_point(self, (x, y): (u32, u32), upright: Size) -> (u32, u32) {
        let (x, y) = if self.transpose { (y, x) } else { (x, y) };
        (
            if self.mirror_x { upright.0 - 1 - x } else { x },
            if self.mirror_y { upright.1 - 1 - y } else { y },
        )
    }

    fn stored_region(self, [x, y, width, height]: [u32; 4], upright: Size) -> [u32; 4] {
        let x = if self.mirror_x {
            upright.0 - x - width
        } else {
            x
        };
        let y = if self.mirror_y {
            upright.1 - y - height
        } else {
            y
        };
        if self.transpose {
            [y, x, height, width]
        } else {
            [x, y, width, height]
        }
    }
}
