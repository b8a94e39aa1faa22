//! Puts the pieces of text in reading order, and turns the space before them into indentation.
//!
//! Panes that stand side by side are read one after the other. Within a pane, all that is level makes one line, so the
//! rows of a table stay whole.

mod panes;
#[cfg(test)]
mod tests;

use unicode_width::UnicodeWidthStr;

use crate::{Line, rect::Rect};

/// Wider gaps say nothing more, and would cost the model tokens.
const MOST_SPACES: usize = 48;
/// Shorter pieces are too uneven to measure a character's width by.
const FEWEST_CELLS: usize = 6;
/// The part of a cell that is blank at the two ends of a piece together.
const BLANK_ENDS: f32 = 0.2;

/// A piece of text that the detector found in one strip.
#[derive(Debug, Clone)]
pub struct Fragment {
    pub text: String,
    /// Its left and right edges are those of its ink.
    pub rect: Rect,
}

/// Fragments that are level with each other, from the left. It is never empty.
type Row = Vec<Fragment>;

/// Returns the lines that the fragments make, in reading order.
pub fn arrange(fragments: Vec<Fragment>) -> Vec<Line> {
    let mut lines = Vec::new();
    for pane in panes::split(fragments) {
        write_pane(&pane, &mut lines);
    }
    lines
}

/// Groups fragments into rows, from the top.
fn into_rows(mut fragments: Vec<Fragment>) -> Vec<Row> {
    fragments.sort_by_key(|fragment| fragment.rect.top + fragment.rect.bottom);
    let mut rows: Vec<Row> = Vec::new();
    for fragment in fragments {
        let fits = |other: &Fragment| other.rect.is_level_with(fragment.rect);
        match rows.last_mut() {
            Some(row) if row.iter().all(fits) => row.push(fragment),
            _ => rows.push(vec![fragment]),
        }
    }
    for row in &mut rows {
        row.sort_by_key(|fragment| fragment.rect.left);
    }
    rows
}

fn write_pane(rows: &[Row], lines: &mut Vec<Line>) {
    let left_edge = rows.iter().map(|row| row[0].rect.left).min().unwrap_or(0);
    let cell_width = cell_width(rows);
    let mut previous: Option<Rect> = None;
    for row in rows {
        let rect = row
            .iter()
            .fold(row[0].rect, |all, fragment| all.union(fragment.rect));
        let follows_gap =
            previous.is_none_or(|above| rect.top > above.bottom + rect.height() * 3 / 4);
        lines.push(Line {
            text: row_text(row, left_edge, cell_width),
            region: [rect.left, rect.top, rect.width(), rect.height()].map(|length| length as u32),
            starts_paragraph: follows_gap,
        });
        previous = Some(rect);
    }
}

/// Joins a row's fragments, with a space for each cell that is blank before them.
fn row_text(row: &Row, left_edge: usize, cell_width: f32) -> String {
    let mut text = String::new();
    let mut end = left_edge;
    for fragment in row {
        let blank = fragment.rect.left.saturating_sub(end) as f32 / cell_width;
        let spaces = if text.is_empty() {
            // A narrow character such as a full stop begins well inside its cell.
            (blank - BLANK_ENDS / 2.0).round()
        } else {
            (blank - BLANK_ENDS).round().max(1.0)
        };
        text += &" ".repeat(MOST_SPACES.min(spaces as usize));
        text += &fragment.text;
        end = fragment.rect.right;
    }
    text
}

/// Returns the usual width of a character in pixels. In code, that is the width of each.
fn cell_width(rows: &[Row]) -> f32 {
    let measure = |fragment: &Fragment| {
        fragment.rect.width() as f32 / (fragment.text.width() as f32 - BLANK_ENDS)
    };
    let fragments = rows.iter().flatten();
    let long = fragments.filter(|fragment| fragment.text.width() >= FEWEST_CELLS);
    // A Chinese character is two cells wide in a terminal, but not in most editors.
    let (mut samples, others): (Vec<_>, Vec<_>) =
        long.partition(|fragment| fragment.text.is_ascii());
    if samples.is_empty() {
        samples = others;
    }
    let mut widths: Vec<f32> = samples.into_iter().map(measure).collect();
    widths.sort_by(f32::total_cmp);
    match widths.get(widths.len() / 2) {
        Some(median) => median.max(1.0),
        None => rows[0][0].rect.height() as f32 / 2.0,
    }
}
