//! Counts, reads and draws the pages of a PDF.

mod screen;
mod text;

use hayro::{
    PixmapSettings, RenderCache, RenderSettings,
    hayro_interpret::InterpreterSettings,
    hayro_syntax::{LoadPdfError, Pdf, page::Page},
    vello_cpu::color::palette::css::WHITE,
};

use crate::{
    Error, Fit, Rendition, Result, contain,
    format::{Format, PDF},
    picture::{Picture, Size, scale, shrink_into},
};

/// 144 dots per inch, at which footnotes are legible.
const PIXELS_PER_POINT: f64 = 2.0;
/// For posters and plans, which would otherwise take hundreds of megabytes.
const MAX_PAGE_EDGE: u32 = 3000;

/// The text of each of `pages`, which count from 1, in the order in which it is drawn. A scan has none.
pub fn pdf_text(bytes: &[u8], pages: &[u32]) -> Result<Vec<String>> {
    contain(|| {
        let pdf = open(bytes)?;
        pages
            .iter()
            .map(|&number| page(&pdf, number).map(text::of_page))
            .collect()
    })
}

/// A picture of one page, counted from 1.
pub fn render_page(bytes: &[u8], number: u32, fit: Fit) -> Result<Rendition> {
    let edge = fit.max_edge.min(MAX_PAGE_EDGE);
    contain(|| draw(bytes, number, (edge, edge))?.encoded(fit))
}

pub(crate) fn count_pages(bytes: &[u8]) -> Result<u32> {
    Ok(open(bytes)?.pages().len() as u32)
}

pub(crate) fn draw(bytes: &[u8], number: u32, bounds: Size) -> Result<Picture> {
    let pdf = open(bytes)?;
    let page = page(&pdf, number)?;
    if let Some((width, height)) = screen::oversized_image(&pdf) {
        return Err(Error::TooLargeToHold { width, height });
    }
    let (width, height) = page.render_dimensions();
    let size = shrink_into(
        scale(
            (width.round() as u32, height.round() as u32),
            PIXELS_PER_POINT,
        ),
        bounds,
    );
    // The renderer rounds the size down, so the scales aim just above it.
    let settings = PixmapSettings {
        x_scale: (size.0 as f32 + 0.01) / width,
        y_scale: (size.1 as f32 + 0.01) / height,
        bg_color: WHITE,
    };
    let cache = RenderCache::new();
    let pixmap = hayro::render(
        page,
        &cache,
        &InterpreterSettings::default(),
        &RenderSettings::default(),
        &settings,
    );
    let pixels = pixmap.data_as_u8_slice().as_chunks().0.to_vec();
    Ok(Picture {
        width: pixmap.width().into(),
        height: pixmap.height().into(),
        pixels,
    })
}

fn open(bytes: &[u8]) -> Result<Pdf> {
    let refuse = |what: &str| Error::Unreadable(what.into());
    match Format::of(bytes) {
        PDF => screen::check(bytes).map_err(refuse)?,
        other => return Err(refuse(other.description)),
    }
    // A PDF that only restricts printing or copying opens without a password, and counts as sound.
    match Pdf::new(bytes.to_vec()) {
        Ok(pdf) if pdf.pages().is_empty() => Err(refuse("a PDF without any pages")),
        Ok(pdf) => Ok(pdf),
        Err(LoadPdfError::Decryption(_)) => Err(refuse("an encrypted PDF that needs a password")),
        Err(LoadPdfError::Invalid) => Err(refuse("a PDF with corrupt data")),
    }
}

fn page(pdf: &Pdf, number: u32) -> Result<&Page<'_>> {
    let pages = pdf.pages();
    let found = (number as usize)
        .checked_sub(1)
        .and_then(|index| pages.get(index));
    found.ok_or(Error::NoSuchPage {
        page: number,
        pages: pages.len() as u32,
    })
}
