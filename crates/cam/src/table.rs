//! Aligns rows in columns, by the width that text has on screen.

use anyhow::Result;
use unicode_width::UnicodeWidthStr;

use crate::terminal::{self, FAINT, Style, plain};

const GAP: &str = "  ";
/// Narrower than this, a cut text says nothing, and the line had better wrap.
const MIN_PROSE_WIDTH: usize = 12;

/// How a column's text is laid out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Column {
    /// Is aligned left and never cut.
    Word,
    /// Is aligned right and never cut.
    Figure,
    /// Is aligned left, and cut when the terminal is too narrow.
    Prose,
}

/// A text and the style to print it in.
pub type Cell = (Style, String);

/// Rows that are collected first, so that each column can be as wide as its text.
pub struct Table {
    columns: Vec<Column>,
    headings: Vec<String>,
    rows: Vec<Vec<Cell>>,
}

impl Table {
    /// Starts a table with these columns and headings. A column without any text is not shown, and
    /// neither is a row of empty headings.
    pub fn new(columns: impl IntoIterator<Item = (Column, String)>) -> Self {
        let (columns, headings) = columns.into_iter().unzip();
        Self {
            columns,
            headings,
            rows: Vec::new(),
        }
    }

    /// Adds a row, which must have one cell for each column.
    pub fn row(&mut self, cells: impl IntoIterator<Item = Cell>) {
        self.rows.push(
            cells
                .into_iter()
                .map(|(style, text)| (style, plain(&text)))
                .collect(),
        );
    }

    /// Prints the table, narrowed to fit the terminal.
    pub fn print(&self) -> Result<()> {
        let lines = self.lines();
        lines.iter().try_for_each(|line| terminal::line(line))
    }

    /// Returns the lines that [`Self::print`] prints.
    pub fn lines(&self) -> Vec<Vec<Cell>> {
        self.lay_out(screen_width().unwrap_or(usize::MAX))
    }

    fn lay_out(&self, room: usize) -> Vec<Vec<Cell>> {
        let mut widths: Vec<usize> = (0..self.columns.len())
            .map(|column| self.full_width(column))
            .collect();
        self.narrow_prose(&mut widths, room);
        let headings: Vec<Cell> = self
            .headings
            .iter()
            .map(|heading| (FAINT, heading.clone()))
            .collect();
        let mut lines = vec![self.lay_out_row(&headings, &widths)];
        lines.extend(self.rows.iter().map(|row| self.lay_out_row(row, &widths)));
        lines.retain(|line| !line.is_empty());
        lines
    }

    /// Returns the width that shows all of a column, or zero if it has nothing but a heading.
    fn full_width(&self, column: usize) -> usize {
        let widest_cell = self.rows.iter().map(|row| row[column].1.width()).max();
        match widest_cell {
            None | Some(0) => 0,
            Some(width) => width.max(self.headings[column].width()),
        }
    }

    /// Takes from the widest prose column, one letter at a time, until the table fits in `room`.
    fn narrow_prose(&self, widths: &mut [usize], room: usize) {
        let shown = widths.iter().filter(|&&width| width > 0);
        let with_gaps: usize = shown.map(|width| width + GAP.len()).sum();
        let excess = with_gaps.saturating_sub(GAP.len()).saturating_sub(room);
        for _ in 0..excess {
            let prose = (0..widths.len()).filter(|&column| self.columns[column] == Column::Prose);
            match prose.max_by_key(|&column| widths[column]) {
                Some(widest) if widths[widest] > MIN_PROSE_WIDTH => widths[widest] -= 1,
                _ => return,
            }
        }
    }

    fn lay_out_row(&self, row: &[Cell], widths: &[usize]) -> Vec<Cell> {
        let mut line = Vec::new();
        // Written only before text, so that no line ends in spaces.
        let mut spaces = 0;
        for (((style, text), &width), &column) in row.iter().zip(widths).zip(&self.columns) {
            if width == 0 {
                continue;
            }
            let text = cut(text, width);
            let spare = width - text.width();
            let (before, after) = if column == Column::Figure {
                (spare, 0)
            } else {
                (0, spare)
            };
            spaces += before;
            if !text.is_empty() {
                line.push((*style, " ".repeat(std::mem::take(&mut spaces)) + &text));
            }
            spaces += after + GAP.len();
        }
        line
    }
}

/// Returns the terminal's width, or `None` if standard output is not a terminal.
pub fn screen_width() -> Option<usize> {
    terminal_size::terminal_size_of(std::io::stdout()).map(|(width, _)| width.0.into())
}

/// Shortens `text` to `width` with an ellipsis, if it is wider.
pub fn cut(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let fitting = text
        .char_indices()
        .map(|(end, _)| &text[..end])
        .take_while(|start| start.width() < width);
    format!("{}…", fitting.last().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::{Column::*, *};

    #[test]
    fn wide_letters_align_and_prose_gives_way() {
        let columns = [
            (Prose, "Name"),
            (Word, "Unused"),
            (Figure, "Size"),
            (Word, "Mark"),
        ];
        let mut table = Table::new(columns.map(|(column, heading)| (column, heading.to_owned())));
        for row in [
            ["雨夜里的灯塔和一只狐狸.png", "", "3.5 MB", ""],
            ["a\tb.png", "", "9 B", "pin"],
        ] {
            table.row(row.map(|text| (FAINT, text.to_owned())));
        }
        let text = |room| -> Vec<String> {
            table
                .lay_out(room)
                .into_iter()
                .map(|line| line.into_iter().map(|(_, text)| text).collect())
                .collect()
        };
        assert_eq!(
            text(28),
            [
                "Name              Size  Mark",
                "雨夜里的灯塔…   3.5 MB",
                "a b.png            9 B  pin"
            ]
        );
        assert!(text(usize::MAX)[1].contains("狐狸.png"));
    }
}
