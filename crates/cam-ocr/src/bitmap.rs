//! Opaque pixels in memory, and what the other steps measure in them.

use twox_hash::XxHash3_128;

use crate::rect::Rect;

/// Both black and white text can be read on this, so it is put behind what is transparent.
const BACKDROP: u32 = 128;
/// A smaller difference between neighbours is noise or a gradient.
const FAINTEST_INK: u16 = 16;

/// Red, green and blue.
pub type Pixel = [u8; 3];

/// A picture, or a part of one.
pub struct Bitmap {
    width: usize,
    /// The rows from the top.
    pixels: Vec<Pixel>,
}

/// The part of a bitmap that [`Bitmap::sample`] takes. Its lengths are in pixels.
#[derive(Debug, Clone, Copy)]
pub struct Strip {
    pub left: f32,
    /// Where its top edge is at the left end.
    pub top: f32,
    pub width: f32,
    pub height: f32,
    /// How far it falls for each pixel to the right.
    pub slope: f32,
}

impl Strip {
    /// Returns the part of `limits` that it reaches into.
    pub fn bounds(self, limits: Rect) -> Rect {
        let fall = self.slope * self.width;
        let bounds = Rect {
            left: self.left as usize,
            top: (self.top + fall.min(0.0)) as usize,
            right: (self.left + self.width).ceil() as usize,
            bottom: (self.top + self.height + fall.max(0.0)).ceil() as usize,
        };
        bounds.intersection(limits)
    }
}

impl From<Rect> for Strip {
    fn from(rect: Rect) -> Self {
        Self {
            left: rect.left as f32,
            top: rect.top as f32,
            width: rect.width() as f32,
            height: rect.height() as f32,
            slope: 0.0,
        }
    }
}

impl Bitmap {
    /// Creates a bitmap that has no rows yet.
    pub fn empty(width: usize) -> Self {
        Self {
            width: width.max(1),
            pixels: Vec::new(),
        }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn height(&self) -> usize {
        self.pixels.len() / self.width
    }

    pub fn bounds(&self) -> Rect {
        Rect::new(0, 0, self.width, self.height())
    }

    pub fn row(&self, y: usize) -> &[Pixel] {
        &self.pixels[y * self.width..][..self.width]
    }

    /// Returns the pixel at a position, or the nearest one if that lies past the right or bottom edge.
    pub fn nearest(&self, x: usize, y: usize) -> Pixel {
        let index = y.min(self.height() - 1) * self.width + x.min(self.width - 1);
        self.pixels[index]
    }

    /// Adds a row at the bottom.
    pub fn push_rgba_row(&mut self, rgba: &[u8]) {
        for &[red, green, blue, alpha] in &rgba.as_chunks().0[..self.width] {
            let alpha = u32::from(alpha);
            let blend = |value| ((u32::from(value) * alpha + BACKDROP * (255 - alpha)) / 255) as u8;
            self.pixels.push([blend(red), blend(green), blend(blue)]);
        }
    }

    pub fn remove_top_rows(&mut self, count: usize) {
        self.pixels.drain(..count * self.width);
    }

    /// Returns a copy of a part, which must lie inside.
    pub fn crop(&self, rect: Rect) -> Self {
        let mut crop = Self::empty(rect.width());
        for y in rect.top..rect.bottom {
            crop.pixels.extend(&self.row(y)[rect.left..rect.right]);
        }
        crop
    }

    /// Returns a strip, made level and scaled to this size by bilinear interpolation.
    pub fn sample(&self, strip: Strip, width: usize, height: usize) -> Self {
        let step_x = strip.width / width as f32;
        let step_y = strip.height / height as f32;
        let mut pixels = Vec::with_capacity(width * height);
        for row in 0..height {
            let down = (row as f32 + 0.5) * step_y - 0.5;
            for column in 0..width {
                let across = (column as f32 + 0.5) * step_x - 0.5;
                let y = strip.top + down + strip.slope * across;
                pixels.push(self.interpolate(strip.left + across, y));
            }
        }
        Self { width, pixels }
    }

    fn interpolate(&self, x: f32, y: f32) -> Pixel {
        let left = x as usize;
        let top = y as usize;
        let share_right = (x - left as f32).max(0.0);
        let share_below = (y - top as f32).max(0.0);
        let mix = |first: f32, second: f32, share: f32| first + (second - first) * share;
        let along_row = |y: usize| -> [f32; 3] {
            let first = self.nearest(left, y);
            let second = self.nearest(left + 1, y);
            std::array::from_fn(|channel| {
                mix(first[channel].into(), second[channel].into(), share_right)
            })
        };
        let upper = along_row(top);
        let lower = along_row(top + 1);
        std::array::from_fn(|channel| {
            (mix(upper[channel], lower[channel], share_below) + 0.5) as u8
        })
    }

    /// Returns the smallest rectangle around all that could be text, if there is any.
    ///
    /// It looks for corners: places where a step to the right changes the colour differently in two rows. Letters are
    /// full of them, while fills, gradients and the straight edges of panes have none.
    pub fn ink_bounds(&self) -> Option<Rect> {
        let mut bounds: Option<Rect> = None;
        for y in 1..self.height() {
            let above = self.row(y - 1);
            let below = self.row(y);
            let is_corner = |&x: &usize| {
                (0..3).any(|channel| {
                    let falling = u16::from(above[x - 1][channel]) + u16::from(below[x][channel]);
                    let rising = u16::from(below[x - 1][channel]) + u16::from(above[x][channel]);
                    falling.abs_diff(rising) >= FAINTEST_INK
                })
            };
            let mut corners = (1..self.width).filter(is_corner);
            if let Some(first) = corners.next() {
                let last = corners.next_back().unwrap_or(first);
                let in_row = Rect::new(first - 1, y - 1, last - first + 2, 2);
                bounds = Some(bounds.map_or(in_row, |bounds| bounds.union(in_row)));
            }
        }
        bounds
    }

    /// Returns a hash that is equal for bitmaps of the same size and pixels.
    pub fn hash(&self) -> u128 {
        XxHash3_128::oneshot_with_seed(self.width as u64, self.pixels.as_flattened())
    }
}

/// Returns how light a pixel looks, from 0 to 255.
pub fn brightness([red, green, blue]: Pixel) -> u8 {
    ((2 * u16::from(red) + 5 * u16::from(green) + u16::from(blue)) / 8) as u8
}
