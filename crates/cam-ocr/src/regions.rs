//! Turns the detector's scores into strips that each hold one line.
//!
//! The detector marks only the core of each line, so that close lines stay apart. Each connected patch of high scores
//! is one core, and is grown back by the rule that it was shrunk with in training.

use crate::{bitmap::Strip, rect::Rect};

/// The lowest score, of 255, of a pixel in a core.
const LOWEST_SCORE: u8 = 77;
/// The lowest mean score of a core.
const LOWEST_MEAN_SCORE: f64 = 128.0;
/// A core grows on each side by this many times its area over its perimeter.
const GROWTH: f32 = 1.6;
/// Thinner patches are specks.
const THINNEST_CORE: f32 = 2.0;
/// A short core has a slope of its own that says nothing of the line's.
const SHORTEST_SLOPING_CORE: usize = 4;
/// A core that falls by fewer pixels than this from end to end is level.
const SMALLEST_FALL: f32 = 3.0;

/// How likely each pixel is to lie in the core of a line, from 0 to 255.
pub struct ScoreMap {
    width: usize,
    scores: Vec<u8>,
}

impl ScoreMap {
    pub fn blank(width: usize, height: usize) -> Self {
        Self {
            width,
            scores: vec![0; width * height],
        }
    }

    pub fn from_probabilities(width: usize, probabilities: &[f32]) -> Self {
        let scores = probabilities
            .iter()
            .map(|probability| (probability * 255.0) as u8);
        Self {
            width,
            scores: scores.collect(),
        }
    }

    pub fn bounds(&self) -> Rect {
        Rect::new(0, 0, self.width, self.scores.len() / self.width)
    }

    /// Fills `wanted` from a smaller map that lies at `place`.
    pub fn copy_from(&mut self, other: &Self, place: Rect, wanted: Rect) {
        for y in wanted.top..wanted.bottom {
            let from = (y - place.top) * other.width + wanted.left - place.left;
            let to = y * self.width + wanted.left;
            self.scores[to..][..wanted.width()]
                .copy_from_slice(&other.scores[from..][..wanted.width()]);
        }
    }

    /// Clears the patch around a pixel, and returns its sums.
    fn take_patch(&mut self, x: usize, y: usize) -> Patch {
        let limits = self.bounds();
        let mut patch = Patch::at(x, y);
        let mut waiting = vec![(x, y, std::mem::take(&mut self.scores[y * self.width + x]))];
        while let Some((x, y, score)) = waiting.pop() {
            patch.add(x, y, score);
            let around = Rect::new(x, y, 1, 1).grown(1, limits);
            for y in around.top..around.bottom {
                for x in around.left..around.right {
                    let score = &mut self.scores[y * self.width + x];
                    if *score >= LOWEST_SCORE {
                        waiting.push((x, y, std::mem::take(score)));
                    }
                }
            }
        }
        patch
    }
}

/// Returns a strip for each line, from the top.
pub fn find_regions(mut map: ScoreMap) -> Vec<Strip> {
    let mut strips = Vec::new();
    for index in 0..map.scores.len() {
        if map.scores[index] >= LOWEST_SCORE {
            let patch = map.take_patch(index % map.width, index / map.width);
            strips.extend(patch.line());
        }
    }
    strips
}

/// Sums over the pixels of one patch, from which a straight line is fitted through it.
struct Patch {
    bounds: Rect,
    count: f64,
    score: f64,
    x: f64,
    y: f64,
    xx: f64,
    xy: f64,
}

impl Patch {
    fn at(x: usize, y: usize) -> Self {
        Self {
            bounds: Rect::new(x, y, 1, 1),
            count: 0.0,
            score: 0.0,
            x: 0.0,
            y: 0.0,
            xx: 0.0,
            xy: 0.0,
        }
    }

    fn add(&mut self, x: usize, y: usize, score: u8) {
        self.bounds = self.bounds.union(Rect::new(x, y, 1, 1));
        let x = x as f64 + 0.5;
        let y = y as f64 + 0.5;
        self.count += 1.0;
        self.score += f64::from(score);
        self.x += x;
        self.y += y;
        self.xx += x * x;
        self.xy += x * y;
    }

    /// Returns the line that this patch is the core of, unless it is too faint or too thin.
    fn line(&self) -> Option<Strip> {
        let width = self.bounds.width() as f32;
        let thickness = self.count as f32 / width;
        if self.score / self.count < LOWEST_MEAN_SCORE || thickness.min(width) < THINNEST_CORE {
            return None;
        }
        // The threshold cuts the core's soft edge off.
        let thickness = thickness + 1.0;
        let margin = GROWTH * width * thickness / (2.0 * (width + thickness));
        let left = self.bounds.left as f32 - margin;
        let height = thickness + 2.0 * margin;
        let slope = self.slope();
        let middle_x = (self.x / self.count) as f32;
        let middle_y = (self.y / self.count) as f32;
        Some(Strip {
            left,
            top: middle_y - slope * (middle_x - left) - height / 2.0,
            width: width + 2.0 * margin,
            height,
            slope,
        })
    }

    fn slope(&self) -> f32 {
        if self.bounds.width() < SHORTEST_SLOPING_CORE * self.bounds.height() {
            return 0.0;
        }
        let covariance = self.xy - self.x * self.y / self.count;
        let variance = self.xx - self.x * self.x / self.count;
        let slope = (covariance / variance) as f32;
        if slope.abs() * (self.bounds.width() as f32) < SMALLEST_FALL {
            return 0.0;
        }
        slope
    }
}
