//! Paints smooth shapes. The canvas is 150 units wide and 100 high, whatever its size in pixels.

use std::ops::Range;

use cam_media::Picture;

/// The width of every canvas, in units.
pub const WIDTH: f32 = 150.0;
/// The height of every canvas, in units.
pub const HEIGHT: f32 = 100.0;

/// A colour, written as `0xRRGGBB`.
pub type Color = u32;
/// An x and a y in units, counted from the top left corner.
pub type Point = (f32, f32);

/// An RGB surface that shapes are painted on, each over those before it.
pub struct Canvas {
    columns: usize,
    pixels: Vec<[f32; 3]>,
    pixels_per_unit: f32,
}

impl Canvas {
    /// Creates a black canvas that is `columns` pixels wide.
    pub fn new(columns: u32) -> Self {
        let columns = columns as usize;
        Self {
            columns,
            pixels: vec![[0.0; 3]; columns * (columns * 2 / 3)],
            pixels_per_unit: columns as f32 / WIDTH,
        }
    }

    /// Blends `color` into the box between two corners. `opacity` gives its share at each point, from 0 to 1.
    pub fn blend(&mut self, from: Point, to: Point, color: Color, opacity: impl Fn(Point) -> f32) {
        let scale = self.pixels_per_unit;
        let color = channels(color);
        let columns = self.pixel_range(from.0, to.0, self.columns);
        let rows = self.pixel_range(from.1, to.1, self.rows());
        for y in rows {
            let row = &mut self.pixels[y * self.columns..(y + 1) * self.columns];
            for x in columns.clone() {
                let centre = ((x as f32 + 0.5) / scale, (y as f32 + 0.5) / scale);
                let share = opacity(centre).clamp(0.0, 1.0);
                for (level, target) in row[x].iter_mut().zip(color) {
                    *level += (target - *level) * share;
                }
            }
        }
    }

    /// Paints a shape with a smooth edge. `depth` says how far inside the shape a point is, in units.
    pub fn shape(&mut self, from: Point, to: Point, color: Color, depth: impl Fn(Point) -> f32) {
        let scale = self.pixels_per_unit;
        self.blend(from, to, color, |point| depth(point) * scale + 0.5);
    }

    /// Paints an ellipse, given its centre and its two radii.
    pub fn ellipse(&mut self, (x, y): Point, (wide, high): Point, color: Color) {
        self.shape((x - wide, y - high), (x + wide, y + high), color, |point| {
            (1.0 - length((point.0 - x) / wide, (point.1 - y) / high)) * wide.min(high)
        });
    }

    /// Paints an ellipse that has the opacity `strength` at its centre and fades towards its rim.
    pub fn glow(&mut self, (x, y): Point, (wide, high): Point, color: Color, strength: f32) {
        self.blend((x - wide, y - high), (x + wide, y + high), color, |point| {
            let distance = length((point.0 - x) / wide, (point.1 - y) / high);
            (1.0 - distance).max(0.0).powi(2) * strength
        });
    }

    /// Paints a convex polygon, whose corners are given in clockwise order.
    pub fn polygon(&mut self, corners: &[Point], color: Color) {
        let mut from = corners[0];
        let mut to = corners[0];
        let mut sides = Vec::new();
        for (index, &start) in corners.iter().enumerate() {
            from = (from.0.min(start.0), from.1.min(start.1));
            to = (to.0.max(start.0), to.1.max(start.1));

            let end = corners[(index + 1) % corners.len()];
            let length = length(end.0 - start.0, end.1 - start.1);
            let inward = ((start.1 - end.1) / length, (end.0 - start.0) / length);
            sides.push((start, inward));
        }
        self.shape(from, to, color, |(x, y)| {
            let depths = sides
                .iter()
                .map(|(start, inward)| (x - start.0) * inward.0 + (y - start.1) * inward.1);
            depths.fold(f32::MAX, f32::min)
        });
    }

    /// Fills all that lies below a line, given as its height at each x.
    pub fn fill_below(&mut self, color: Color, line: impl Fn(f32) -> f32) {
        let scale = self.pixels_per_unit;
        let heights: Vec<f32> = (0..self.columns).map(|x| line(x as f32 / scale)).collect();
        let top = heights.iter().copied().fold(HEIGHT, f32::min);
        self.shape((0.0, top), (WIDTH, HEIGHT), color, |(x, y)| {
            y - heights[(x * scale) as usize]
        });
    }

    /// Converts the canvas to a picture, adding noise of up to `grain` levels to each channel.
    pub fn into_picture(self, grain: f32) -> Picture {
        let mut pixels = Vec::with_capacity(self.pixels.len());
        for (index, pixel) in (0..).zip(&self.pixels) {
            let random_bytes = scramble(index).to_le_bytes();
            let level = |channel: usize| {
                let noise = f32::from(random_bytes[channel]) / 127.5 - 1.0;
                (pixel[channel] + noise * grain) as u8
            };
            pixels.push([level(0), level(1), level(2), 255]);
        }
        Picture::from_pixels((self.columns as u32, self.rows() as u32), pixels)
    }

    fn rows(&self) -> usize {
        self.pixels.len() / self.columns
    }

    /// Converts a stretch of units to pixels below `limit`, with a margin for a shape's smooth edge.
    fn pixel_range(&self, from: f32, to: f32, limit: usize) -> Range<usize> {
        let start = (from * self.pixels_per_unit - 1.0) as usize;
        let end = (to * self.pixels_per_unit + 2.0) as usize;
        start..end.min(limit)
    }
}

/// Returns the colour that lies `share` of the way from one colour to another.
pub fn mix(from: Color, to: Color, share: f32) -> Color {
    let mut mixed = 0;
    for (from, to) in channels(from).into_iter().zip(channels(to)) {
        let level = from + (to - from) * share;
        mixed = (mixed << 8) | level as u32;
    }
    mixed
}

/// Returns a pseudorandom number from 0 to 1, which is always the same for one seed.
pub fn random(seed: u32) -> f32 {
    scramble(seed) as f32 / u32::MAX as f32
}

fn scramble(seed: u32) -> u32 {
    let mut bits = seed + 1;
    for _ in 0..3 {
        bits = (bits ^ (bits >> 15)).wrapping_mul(0x9e37_79b1);
    }
    bits
}

fn channels(color: Color) -> [f32; 3] {
    let [_, red, green, blue] = color.to_be_bytes();
    [red, green, blue].map(f32::from)
}

fn length(x: f32, y: f32) -> f32 {
    (x * x + y * y).sqrt()
}
