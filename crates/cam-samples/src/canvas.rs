//! Paints smooth shapes. The canvas is 150 units wide and 100 high, whatever its size in pixels.

use cam_media::picture::Picture;

pub const WIDTH: f32 = 150.0;
pub const HEIGHT: f32 = 100.0;

/// `0xRRGGBB`.
pub type Color = u32;
pub type Point = (f32, f32);

pub struct Canvas {
    columns: usize,
    pixels: Vec<[f32; 3]>,
    pixels_per_unit: f32,
}

impl Canvas {
    pub fn new(columns: u32) -> Self {
        let columns = columns as usize;
        Self {
            columns,
            pixels: vec![[0.0; 3]; columns * (columns * 2 / 3)],
            pixels_per_unit: columns as f32 / WIDTH,
        }
    }

    /// Lays `color` over the box between two corners, as thickly as `cover` says: from 0 to 1.
    pub fn wash(&mut self, from: Point, to: Point, color: Color, cover: impl Fn(Point) -> f32) {
        let (scale, color) = (self.pixels_per_unit, channels(color));
        let span = |from: f32, to: f32| (from * scale - 1.0) as usize..(to * scale + 2.0) as usize;
        let (columns, rows) = (span(from.0, to.0), span(from.1, to.1));
        for (y, row) in self
            .pixels
            .chunks_mut(self.columns)
            .enumerate()
            .take(rows.end)
            .skip(rows.start)
        {
            for (x, pixel) in row
                .iter_mut()
                .enumerate()
                .take(columns.end)
                .skip(columns.start)
            {
                let cover =
                    cover(((x as f32 + 0.5) / scale, (y as f32 + 0.5) / scale)).clamp(0.0, 1.0);
                *pixel = std::array::from_fn(|channel| {
                    pixel[channel] + (color[channel] - pixel[channel]) * cover
                });
            }
        }
    }

    /// `depth` says how far inside the shape a point is, in units.
    pub fn shape(&mut self, from: Point, to: Point, color: Color, depth: impl Fn(Point) -> f32) {
        let scale = self.pixels_per_unit;
        self.wash(from, to, color, |point| depth(point) * scale + 0.5);
    }

    pub fn ellipse(&mut self, (x, y): Point, (wide, high): Point, color: Color) {
        self.shape((x - wide, y - high), (x + wide, y + high), color, |point| {
            (1.0 - length((point.0 - x) / wide, (point.1 - y) / high)) * wide.min(high)
        });
    }

    /// An ellipse that fades towards its rim.
    pub fn glow(&mut self, (x, y): Point, (wide, high): Point, color: Color, strength: f32) {
        self.wash((x - wide, y - high), (x + wide, y + high), color, |point| {
            (1.0 - length((point.0 - x) / wide, (point.1 - y) / high))
                .max(0.0)
                .powi(2)
                * strength
        });
    }

    /// Convex, with its corners in clockwise order.
    pub fn polygon(&mut self, corners: &[Point], color: Color) {
        let from = corners.iter().fold(corners[0], |least, corner| {
            (least.0.min(corner.0), least.1.min(corner.1))
        });
        let to = corners.iter().fold(corners[0], |most, corner| {
            (most.0.max(corner.0), most.1.max(corner.1))
        });
        let side = |(start, end): (&Point, &Point)| {
            let length = length(end.0 - start.0, end.1 - start.1);
            (
                *start,
                ((start.1 - end.1) / length, (end.0 - start.0) / length),
            )
        };
        let sides: Vec<_> = corners
            .iter()
            .zip(corners.iter().cycle().skip(1))
            .map(side)
            .collect();
        self.shape(from, to, color, |(x, y)| {
            let depths = sides
                .iter()
                .map(|(start, inward)| (x - start.0) * inward.0 + (y - start.1) * inward.1);
            depths.fold(f32::MAX, f32::min)
        });
    }

    /// Fills all that lies below a line, given as its height at each x.
    pub fn land(&mut self, color: Color, line: impl Fn(f32) -> f32) {
        let scale = self.pixels_per_unit;
        let heights: Vec<f32> = (0..self.columns).map(|x| line(x as f32 / scale)).collect();
        let top = heights.iter().copied().fold(HEIGHT, f32::min);
        self.shape((0.0, top), (WIDTH, HEIGHT), color, |(x, y)| {
            y - heights[(x * scale) as usize]
        });
    }

    pub fn develop(self, grain: f32) -> Picture {
        let develop = |(index, pixel): (u32, &[f32; 3])| {
            let noise = scramble(index).to_le_bytes();
            let level = |channel: usize| {
                (pixel[channel] + (f32::from(noise[channel]) / 127.5 - 1.0) * grain) as u8
            };
            [level(0), level(1), level(2), 255]
        };
        let pixels: Vec<_> = (0..).zip(&self.pixels).map(develop).collect();
        Picture {
            width: self.columns as u32,
            height: (pixels.len() / self.columns) as u32,
            pixels,
        }
    }
}

pub fn mix(from: Color, to: Color, share: f32) -> Color {
    let (from, to) = (channels(from), channels(to));
    (0..3).fold(0, |color, channel| {
        color << 8 | (from[channel] + (to[channel] - from[channel]) * share) as u32
    })
}

/// From 0 to 1, and always the same for one seed.
pub fn chance(seed: u32) -> f32 {
    scramble(seed) as f32 / u32::MAX as f32
}

fn scramble(seed: u32) -> u32 {
    (0..3).fold(seed + 1, |bits, _| {
        (bits ^ bits >> 15).wrapping_mul(0x9e37_79b1)
    })
}

fn channels(color: Color) -> [f32; 3] {
    let [_, red, green, blue] = color.to_be_bytes();
    [red, green, blue].map(f32::from)
}

fn length(x: f32, y: f32) -> f32 {
    (x * x + y * y).sqrt()
}
