//! Splits a picture's text at the gutters between panes, such as a sidebar and an editor.

use std::ops::Range;

use super::{Fragment, Row, into_rows};

/// Each side of a gutter has at least this many fragments.
const FEWEST_FRAGMENTS: usize = 3;
/// If this share of the smaller side is exactly level with the other, the two are columns of a table.
const LEVEL_IN_TABLE: f32 = 0.8;
/// Lines of at least this many bytes on both sides are columns of prose, however level they are.
const PROSE_LENGTH: usize = 40;
/// A gutter gains nothing by being wider than this many line heights. Otherwise the blank before a few deeply indented
/// lines would outweigh the one beside all the code.
const FULL_WIDTH: usize = 3;
/// Left edges that are closer than this many pixels are tried as one.
const EDGE_STEP: usize = 4;

/// A blank vertical stripe through some consecutive rows.
struct Gutter {
    /// Its right edge.
    x: usize,
    rows: Range<usize>,
    /// Its width times the number of its rows. A narrow gap that runs on through a menu bar has less.
    area: usize,
}

/// Returns the rows of each pane, in reading order. No pane is empty.
pub fn split(fragments: Vec<Fragment>) -> Vec<Vec<Row>> {
    let mut panes = Vec::new();
    let mut waiting = vec![fragments];
    while let Some(fragments) = waiting.pop() {
        let mut rows = into_rows(fragments);
        if let Some(gutter) = largest_gutter(&rows) {
            let below = rows.split_off(gutter.rows.end).concat();
            let beside = rows.split_off(gutter.rows.start).concat();
            let (left, right) = beside
                .into_iter()
                .partition(|fragment| fragment.rect.left < gutter.x);
            waiting.extend([below, right, left, rows.concat()]);
        } else if !rows.is_empty() {
            panes.push(rows);
        }
    }
    panes
}

fn largest_gutter(rows: &[Row]) -> Option<Gutter> {
    let fragments = rows.iter().flatten();
    let mut heights: Vec<_> = fragments
        .clone()
        .map(|fragment| fragment.rect.height())
        .collect();
    heights.sort_unstable();
    let gutter_width = *heights.get(heights.len() / 2)?;
    let mut edges: Vec<_> = fragments
        .map(|fragment| fragment.rect.left / EDGE_STEP * EDGE_STEP)
        .collect();
    edges.sort_unstable();
    edges.dedup();

    let mut largest: Option<Gutter> = None;
    for x in edges {
        let blocks =
            |fragment: &Fragment| fragment.rect.left < x && fragment.rect.right + gutter_width > x;
        let mut start = 0;
        for run in rows.split(|row| row.iter().any(blocks)) {
            let area = blank_width(run, x).min(FULL_WIDTH * gutter_width) * run.len();
            let is_larger = largest.as_ref().is_none_or(|gutter| area > gutter.area);
            if is_larger && parts_panes(run, x) {
                let rows = start..start + run.len();
                largest = Some(Gutter { x, rows, area });
            }
            start += run.len() + 1;
        }
    }
    largest
}

/// Returns the width of the blank stripe that ends at `x`.
fn blank_width(rows: &[Row], x: usize) -> usize {
    let rects = rows.iter().flatten().map(|fragment| fragment.rect);
    let right_edges = rects.filter(|rect| rect.left < x).map(|rect| rect.right);
    x - right_edges.max().unwrap_or(x)
}

/// Returns whether the two sides of a stripe are read apart, unlike a table or the indented lines of code.
fn parts_panes(rows: &[Row], x: usize) -> bool {
    let fragments = rows.iter().flatten();
    let (left, right): (Vec<_>, Vec<_>) = fragments.partition(|fragment| fragment.rect.left < x);
    let smaller_side = left.len().min(right.len());
    if smaller_side < FEWEST_FRAGMENTS {
        return false;
    }
    let mut rows_side_by_side = 0;
    let mut rows_exactly_level = 0;
    for row in rows {
        let first_right = row.partition_point(|fragment| fragment.rect.left < x);
        if first_right == 0 || first_right == row.len() {
            continue;
        }
        let before = row[first_right - 1].rect;
        let after = row[first_right].rect;
        rows_side_by_side += 1;
        let twice_the_offset = (before.top + before.bottom).abs_diff(after.top + after.bottom);
        if twice_the_offset <= after.height() / 3 {
            rows_exactly_level += 1;
        }
    }
    let rows_with_left = rows.iter().filter(|row| row[0].rect.left < x).count();
    let rows_with_right = rows
        .iter()
        .filter(|row| row[row.len() - 1].rect.left >= x)
        .count();
    let is_table =
        rows_exactly_level as f32 >= LEVEL_IN_TABLE * rows_with_left.min(rows_with_right) as f32;
    rows_side_by_side > 0 && (!is_table || (is_prose(&left) && is_prose(&right)))
}

fn is_prose(fragments: &[&Fragment]) -> bool {
    let long = fragments
        .iter()
        .filter(|fragment| fragment.text.len() >= PROSE_LENGTH);
    2 * long.count() > fragments.len()
}
