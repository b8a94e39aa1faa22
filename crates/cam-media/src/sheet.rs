//! Lays many pictures out on one labelled contact sheet.

use crate::{
    Error, Fit, Rendition, Result, catch_panic, font, picture::Picture, rendition::preview,
};

/// The most pictures that one contact sheet takes. At eight by eight, a tile is still about 190 pixels wide.
pub const MAX_TILES: usize = 64;
/// Some models shrink a larger picture, and its labels with it.
const MAX_SHEET_EDGE: u32 = 1568;
/// Labels need this much. A tighter limit shrinks the finished sheet.
const MIN_SHEET_EDGE: u32 = 800;
const MAX_CELL_WIDTH: u32 = 520;
const GAP: u32 = 6;

const WHITE: [u8; 3] = [255; 3];
const LIGHT_GREY: [u8; 3] = [228; 3];
const DARK_GREY: [u8; 3] = [90; 3];
const BLACK: [u8; 3] = [20; 3];

/// Draws images and PDFs as tiles in reading order, each under its label.
///
/// `tiles` is read one at a time, so it can load the files lazily. A file that cannot be drawn keeps its label, on a
/// tile that says so.
pub fn contact_sheet<Label: AsRef<str>, Bytes: AsRef<[u8]>>(
    tiles: impl ExactSizeIterator<Item = (Label, Bytes)>,
    fit: Fit,
) -> Result<Rendition> {
    let mut sheet = Sheet::new(tiles.len(), fit)?;
    for (index, (label, bytes)) in (0..).zip(tiles) {
        sheet.draw(index, label.as_ref(), bytes.as_ref());
    }
    sheet.picture.encode_within(fit)
}

/// Returns the room for each picture on a contact sheet of `count` tiles.
pub fn tile_size(count: usize, fit: Fit) -> Result<(u32, u32)> {
    let sheet = Sheet::new(count, fit)?;
    let (width, height) = sheet.cell;
    Ok((width, height - label_height(sheet.dot)))
}

struct Sheet {
    picture: Picture,
    columns: u32,
    /// The size of a tile with its label.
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
        let sheet_width = columns * (width + GAP) + GAP;
        let sheet_height = rows * (height + GAP) + GAP;
        let picture = Picture::filled((sheet_width, sheet_height), WHITE);
        Ok(Self {
            picture,
            columns,
            cell: (width, height),
            dot,
        })
    }

    fn draw(&mut self, index: u32, label: &str, bytes: &[u8]) {
        let (width, height) = self.cell;
        let label_height = label_height(self.dot);
        let mut cell = Picture::filled(self.cell, LIGHT_GREY);
        cell.fill([0, 0, width, label_height], BLACK);
        cell.write_text(label, (2 * self.dot, self.dot), self.dot, WHITE);

        let tile_height = height - label_height;
        match catch_panic(|| preview(bytes, (width, tile_height))) {
            Ok(mut tile) => {
                tile.flatten();
                let left = (width - tile.width) / 2;
                let top = label_height + (tile_height - tile.height) / 2;
                cell.paste(&tile, left, top);
            }
            Err(_) => {
                let top = label_height + tile_height / 2 - font::HEIGHT;
                cell.write_text("no image", (2 * self.dot, top), 2, DARK_GREY);
            }
        }

        let left = GAP + (index % self.columns) * (width + GAP);
        let top = GAP + (index / self.columns) * (height + GAP);
        self.picture.paste(&cell, left, top);
    }
}

fn label_height(dot: u32) -> u32 {
    (font::HEIGHT + 2) * dot
}
