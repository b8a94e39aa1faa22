//! Estimates how small a picture's text is, without a network.
//!
//! A screenshot does not say at which scale it was taken. But its lines are level, so in a narrow column of it, each
//! line is a run of rows with many edges between rows with none.

use crate::bitmap::{Bitmap, Pixel, brightness};

const COLUMN_WIDTH: usize = 64;
/// The difference in brightness between neighbours that counts as an edge. The noise of JPEG stays below it.
const EDGE_CONTRAST: u8 = 24;
/// The border of a pane has one or two edges.
const EDGES_IN_TEXT: usize = 3;
/// Shorter runs are accents, underlines and corners.
const SHORTEST_RUN: usize = 6;
/// One run in this many may be shorter than the answer.
const OUTLIER_SHARE: usize = 8;

/// Returns the height in pixels of the letters in the smaller lines, if there seem to be any.
pub fn small_text_height(bitmap: &Bitmap) -> Option<usize> {
    let mut open_runs = vec![0; bitmap.width().div_ceil(COLUMN_WIDTH)];
    let mut heights = Vec::new();
    for y in 0..bitmap.height() {
        for (run, pixels) in open_runs.iter_mut().zip(bitmap.row(y).chunks(COLUMN_WIDTH)) {
            if count_edges(pixels) >= EDGES_IN_TEXT {
                *run += 1;
            } else if *run > 0 {
                heights.push(std::mem::take(run));
            }
        }
    }
    heights.retain(|&height| height >= SHORTEST_RUN);
    heights.sort_unstable();
    heights.get(heights.len() / OUTLIER_SHARE).copied()
}

/// An edge that is smoothed over several pixels counts once.
fn count_edges(pixels: &[Pixel]) -> usize {
    let mut edges = 0;
    let mut was_rising = None;
    for pair in pixels.windows(2) {
        let before = brightness(pair[0]);
        let after = brightness(pair[1]);
        let is_rising = Some(after > before);
        if before.abs_diff(after) >= EDGE_CONTRAST && is_rising != was_rising {
            edges += 1;
            was_rising = is_rising;
        }
    }
    edges
}
