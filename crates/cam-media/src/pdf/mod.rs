//! Counts, reads and draws the pages of a PDF.

mod text;

use hayro::{
    PixmapSettings, RenderCache, RenderSettings,
    hayro_interpret::InterpreterSettings,
    hayro_syntax::{LoadPdfError, Pdf, page::Page},
    vello_cpu::color::palette::css::WHITE,
};

use memchr::memmem;

use crate::{
    Defect, Error, Fit, Rendition, Result, catch_panic,
    file_type::FileType,
    geometry::{Size, scale, shrink_into},
    picture::Picture,
};

/// This makes 144 dots per inch, at which footnotes are legible.
const PIXELS_PER_POINT: f64 = 2.0;
/// Without this limit, posters and plans would take hundreds of megabytes.
const MAX_PAGE_EDGE: u32 = 3000;

/// Returns the text of each of `pages`, which count from 1, in the order in which it is drawn. A scan has none.
pub fn pdf_text(bytes: &[u8], pages: &[u32]) -> Result<Vec<String>> {
    catch_panic(|| {
        let pdf = open(bytes)?;
        let mut texts = Vec::new();
        for &number in pages {
            texts.push(text::of_page(page(&pdf, number)?));
        }
        Ok(texts)
    })
}

/// Returns a picture of one page, counted from 1, within `fit`.
pub fn render_page(bytes: &[u8], number: u32, fit: Fit) -> Result<Rendition> {
    let edge = fit.max_edge.min(MAX_PAGE_EDGE);
    catch_panic(|| page_pixels(bytes, number, (edge, edge))?.encode_within(fit))
}

/// Checks a PDF's structure, and returns how many pages it has.
pub(crate) fn count_pages(bytes: &[u8]) -> Result<u32> {
    Ok(open(bytes)?.pages().len() as u32)
}

/// Draws one page, counted from 1, on white and within `bounds`.
pub fn page_pixels(bytes: &[u8], number: u32, bounds: (u32, u32)) -> Result<Picture> {
    catch_panic(|| draw(bytes, number, bounds))
}

fn draw(bytes: &[u8], number: u32, bounds: Size) -> Result<Picture> {
    let pdf = open(bytes)?;
    let page = page(&pdf, number)?;
    let (width, height) = page.render_dimensions();
    let size_in_points = (width.round() as u32, height.round() as u32);
    let size = shrink_into(scale(size_in_points, PIXELS_PER_POINT), bounds);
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
    let defect = match FileType::of(bytes) {
        FileType::Pdf if is_cut_off(bytes) => Defect::CutOff(FileType::Pdf),
        // A PDF that only restricts printing or copying opens without a password, and counts as sound.
        FileType::Pdf => match Pdf::new(bytes.to_vec()) {
            Ok(pdf) if pdf.pages().is_empty() => Defect::NoPages,
            Ok(pdf) => return Ok(pdf),
            Err(LoadPdfError::Decryption(_)) => Defect::Encrypted,
            Err(LoadPdfError::Invalid) => Defect::Corrupt(FileType::Pdf),
        },
        other => Defect::WrongType(other),
    };
    Err(Error::Unreadable(defect))
}

/// The library would repair such a file silently, but endpoints refuse it.
fn is_cut_off(bytes: &[u8]) -> bool {
    let last_end_marker = memmem::rfind(bytes, b"%%EOF").unwrap_or(0);
    memmem::find(&bytes[last_end_marker..], b" obj").is_some()
}

fn page(pdf: &Pdf, number: u32) -> Result<&Page<'_>> {
    let pages = pdf.pages();
    let index = (number as usize).checked_sub(1);
    let found = index.and_then(|index| pages.get(index));
    found.ok_or(Error::NoSuchPage {
        page: number,
        pages: pages.len() as u32,
    })
}
