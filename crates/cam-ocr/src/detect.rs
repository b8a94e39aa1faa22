//! Finds the lines of text in a band of a picture.
//!
//! The network says of each pixel how likely it is to lie in the core of a line. Its time and memory grow with the
//! area, so it sees the band at the smallest scale that keeps the text legible, in tiles, and without their blank parts.

use std::sync::Arc;

use crate::{
    Result,
    bitmap::{Bitmap, Strip},
    cache::Cache,
    network::Network,
    rect::Rect,
    regions::{ScoreMap, find_regions},
    text_size::small_text_height,
};

/// The scales to choose from. There are few, so that the screenshots of a run get the same one.
const SCALES: [f32; 6] = [0.25, 0.375, 0.5, 0.625, 0.75, 0.875];
/// The height in pixels that the smaller letters must keep.
const LEGIBLE_HEIGHT: f32 = 7.0;
/// No picture is shrunk to a longer edge below this, since little would be saved.
const SMALLEST_EDGE: f32 = 640.0;
const TILE_WIDTH: usize = 704;
const TILE_HEIGHT: usize = 320;
/// The pixels around a tile that the network sees too, so that a line on a seam is whole in both tiles.
const TILE_MARGIN: usize = 32;
/// The blank pixels that are kept around a tile's ink.
const INK_MARGIN: usize = 12;
/// The network's input must be a multiple of this on each side.
const SIZE_STEP: usize = 32;
/// This is three screenshots or more, and at most 17 MB in both halves of the cache.
const CACHED_TILES: usize = 24;

/// The network that finds lines, and its latest results.
pub struct Detector {
    network: Network,
    cache: Cache<Arc<ScoreMap>>,
}

impl Detector {
    /// Loads it from the bytes of its file.
    pub fn new(file: Vec<u8>) -> Result<Self> {
        Ok(Self {
            network: Network::load(file)?,
            cache: Cache::new(CACHED_TILES),
        })
    }

    /// Returns the strips of `band` that each hold one line.
    pub fn find_lines(&mut self, band: &Bitmap) -> Result<Vec<Strip>> {
        if band.height() == 0 {
            return Ok(Vec::new());
        }
        let scale = choose_scale(band);
        let width = (band.width() as f32 * scale).ceil() as usize;
        let height = (band.height() as f32 * scale).ceil() as usize;
        let mut scores = ScoreMap::blank(width, height);
        for top in (0..height).step_by(TILE_HEIGHT) {
            for left in (0..width).step_by(TILE_WIDTH) {
                let tile = Rect::new(left, top, TILE_WIDTH, TILE_HEIGHT);
                self.score_tile(band, scale, tile, &mut scores)?;
            }
        }
        let regions = find_regions(scores).into_iter();
        Ok(regions.map(|strip| unscaled(strip, scale)).collect())
    }

    /// Fills in the scores of one tile, which is given in scaled pixels.
    fn score_tile(
        &mut self,
        band: &Bitmap,
        scale: f32,
        tile: Rect,
        scores: &mut ScoreMap,
    ) -> Result<()> {
        let seen = tile.grown(TILE_MARGIN, scores.bounds());
        let pixels = band.sample(unscaled(seen.into(), scale), seen.width(), seen.height());
        let Some(ink) = pixels.ink_bounds() else {
            return Ok(());
        };
        let trimmed = ink.grown(INK_MARGIN, pixels.bounds());
        let place = trimmed.moved(seen.left, seen.top);
        let wanted = place.intersection(tile);
        if !wanted.is_empty() {
            let tile_scores = self.score(&pixels.crop(trimmed))?;
            scores.copy_from(&tile_scores, place, wanted);
        }
        Ok(())
    }

    fn score(&mut self, pixels: &Bitmap) -> Result<Arc<ScoreMap>> {
        let key = pixels.hash();
        if let Some(scores) = self.cache.get(key) {
            return Ok(scores);
        }
        let width = pixels.width().next_multiple_of(SIZE_STEP);
        let height = pixels.height().next_multiple_of(SIZE_STEP);
        let probabilities = self.network.run(pixels, width, height)?;
        let scores = Arc::new(ScoreMap::from_probabilities(width, &probabilities));
        self.cache.insert(key, scores.clone());
        Ok(scores)
    }
}

fn choose_scale(band: &Bitmap) -> f32 {
    let Some(text_height) = small_text_height(band) else {
        return 1.0;
    };
    let for_text = LEGIBLE_HEIGHT / text_height as f32;
    let for_size = SMALLEST_EDGE / band.width().max(band.height()) as f32;
    let needed = for_text.max(for_size);
    SCALES
        .into_iter()
        .find(|&scale| scale >= needed)
        .unwrap_or(1.0)
}

fn unscaled(strip: Strip, scale: f32) -> Strip {
    Strip {
        left: strip.left / scale,
        top: strip.top / scale,
        width: strip.width / scale,
        height: strip.height / scale,
        slope: strip.slope,
    }
}
