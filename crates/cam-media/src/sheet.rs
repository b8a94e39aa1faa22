//! Lays many pictures out on one labelled contact sheet.

use crate::{Error, Fit, Rendition, Result, contain, font, picture::Picture, rendition::preview};

/// At eight by eight, a tile is still about 190 pixels wide.
pub const MAX_TILES: usize = 64;
/// Some models shrink a larger picture, and its labels with it.
const MAX_SHEET_EDGE: u32 = 1568;
/// Labels need this much. A tighter limit shrinks the finished sheet.
const MIN_SHEET_EDGE: u32 = 800;
const MAX_CELL_WIDTH: u32 = 520;
const GAP: u32 = 6;

/// Tiles in reading order, each under its label. `tiles` is drawn from one at a time, so it can load lazily.
/// A file that cannot be drawn keeps its label, on a tile that says so.
pub fn contact_sheet<Label: AsRef<str>, Bytes: AsRef<[u8]>>(
    tiles: impl ExactSizeIterator<Item = (Label, Bytes)>,
    fit: Fit,
) -> Result<Rendition> {
    let mut sheet = Sheet::new(tiles.len(), fit)?;
    (0..)
        .zip(tiles)
        .for_each(|(place, (label, bytes))| sheet.draw(place, label.as_ref(), bytes.as_ref()));
    sheet.picture.encoded(fit)
}

struct Sheet {
    picture: Picture,
    columns: u32,
    /// Of a tile with its label.
    cell: (u32, u32),
    /// The size of the font's dots.
    dot: u32,
}

impl Sheet {
    fn new(count: usize, fit: Fit) -> Result<Self> {
        if !(1..=MAX_TILES).contains(&count) {
            return Err(Error::TileCount(count));
        }
        let columns = (count as f64).sqrt().ceil() as u32;
        let rows = (count as u32).div_ceil(columns);
        let edge = fit.max_edge.clamp(MIN_SHEET_EDGE, MAX_SHEET_EDGE);
        let width = ((edge - GAP) / columns - GAP).min(MAX_CELL_WIDTH);
        let dot = if width >= 160 { 3 } else { 2 };
        let height = width * 3 / 4 + label_height(dot);
        let picture = Picture::filled(
            (columns * (width + GAP) + GAP, rows * (height + GAP) + GAP),
            [255; 3],
        );
        Ok(Self {
            picture,
            columns,
            cell: (width, height),
            dot,
        })
    }

    fn draw(&mut self, place: u32, label: &str, bytes: &[u8]) {
        let Self {
            cell: (width, height),
            dot,
            ..
        } = *self;
        let band = label_height(dot);
        let mut cell = Picture::filled(self.cell, [228; 3]);
        cell.fill([0, 0, width, band], [20; 3]);
        font::write(&mut cell, label, (2 * dot, dot), dot, [255; 3]);

        let room = (width, height - band);
        match contain(|| preview(bytes, room)) {
            Ok(mut tile) => {
                tile.flatten();
                cell.paste(
                    &tile,
                    (room.0 - tile.width) / 2,
                    band + (room.1 - tile.height) / 2,
                );
            }
            Err(_) => font::write(
                &mut cell,
                "no image",
                (2 * dot, band + room.1 / 2 - font::HEIGHT),
                2,
                [90; 3],
            ),
        }
        let (column, row) = (place % self.columns, place / self.columns);
        self.picture.paste(
            &cell,
            GAP + column * (width + GAP),
            GAP + row * (height + GAP),
        );
    }
}

fn label_height(dot: u32) -> u32 {
    (font::HEIGHT + 2) * dot
}
