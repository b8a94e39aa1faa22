//! Counts, reads and draws the pages of a PDF.

mod annotations;
mod draw;
mod fonts;
mod letters;
mod right_to_left;
mod strings;
mod text;

use fonts::Substitutes;
use hayro::{
    hayro_interpret::RenderContent,
    hayro_syntax::{LoadPdfError, Pdf, page::Page},
};
use memchr::memmem;
use serde::{Deserialize, Serialize};

use crate::{
    Defect, Error, Fit, Rendition, Result, catch_panic, clip_region,
    file_type::FileType,
    geometry::{Size, scale, shrink_into},
    picture::Picture,
};

/// Without this limit, posters and plans would take hundreds of megabytes.
const MAX_PAGE_EDGE: u32 = 3000;
/// A region is enlarged at most this many times, which makes over 1,000 dots per inch on A4.
const MAX_ZOOM: f64 = 8.0;

/// What the picture of a page lacks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PageGaps {
    /// Whether some text is missing, because neither the PDF nor this machine has a font for it.
    pub lacks_font: bool,
    /// Whether an image on the page could not be decoded.
    pub lacks_image: bool,
}

/// What the picture that [`view_page`] made shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct PageView {
    /// The size of the whole page's picture, in whose pixels a region is given.
    pub whole: (u32, u32),
    /// The part of that which is shown, as `[x, y, width, height]`.
    pub region: [u32; 4],
    /// What could not be drawn.
    pub gaps: PageGaps,
}

/// The text that a page has of its own, and whether its picture is likely to hold more.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PageContent {
    /// What [`pdf_text`] returns for the page.
    pub text: String,
    /// Whether images cover most of the page, and no invisible text says what they show.
    pub looks_scanned: bool,
}

/// Returns the content of one page, counted from 1.
pub fn page_content(bytes: &[u8], number: u32) -> Result<PageContent> {
    catch_panic(|| Ok(content_of(page(&open(bytes)?, number)?)))
}

/// Returns the text of each of `pages`, which count from 1. A scan has none.
///
/// Lines are in the order in which they are drawn. Form fields and comments follow them.
pub fn pdf_text(bytes: &[u8], pages: &[u32]) -> Result<Vec<String>> {
    catch_panic(|| {
        let pdf = open(bytes)?;
        let mut texts = Vec::new();
        for &number in pages {
            texts.push(content_of(page(&pdf, number)?).text);
        }
        Ok(texts)
    })
}

fn content_of(page: &Page<'_>) -> PageContent {
    let substitutes = Substitutes::default();
    let drawn = letters::collect(page, RenderContent::PAGE, &substitutes);
    let annotations = annotations::of_page(page, &substitutes);
    let mut lines = vec![text::compose(&drawn.letters)];
    lines.extend(
        annotations
            .iter()
            .filter_map(|annotation| annotation.line()),
    );
    // The buttons of one group all give the same line.
    lines.dedup();
    PageContent {
        text: lines.join("\n").trim().to_owned(),
        looks_scanned: drawn.looks_scanned,
    }
}

/// Returns a picture of one page, counted from 1, within `fit`.
pub fn render_page(bytes: &[u8], number: u32, fit: Fit) -> Result<Rendition> {
    Ok(view_page(bytes, number, None, fit)?.0)
}

/// Does what [`render_page`] does, and says what the picture shows. Given a region in the pixels of
/// that picture, it draws only that part, as large as `fit` allows.
pub fn view_page(
    bytes: &[u8],
    number: u32,
    region: Option<[u32; 4]>,
    fit: Fit,
) -> Result<(Rendition, PageView)> {
    catch_panic(|| {
        let pdf = open(bytes)?;
        let page = page(&pdf, number)?;
        let edge = fit.max_edge.min(MAX_PAGE_EDGE);
        let whole = draw::size_of(page, (edge, edge));
        let (region, size) = match region {
            None => (all_of(whole), whole),
            Some(region) => {
                let region = clip_region(region, whole)?;
                let [_, _, width, height] = region;
                let enlarged = scale((width, height), MAX_ZOOM);
                (region, shrink_into(enlarged, (edge, edge)))
            }
        };
        let (picture, gaps) = draw::draw(page, whole, region, size);
        Ok((
            picture.encode_within(fit)?,
            PageView {
                whole,
                region,
                gaps,
            },
        ))
    })
}

/// Draws one page, counted from 1, on white and within `bounds`.
pub fn page_pixels(bytes: &[u8], number: u32, bounds: (u32, u32)) -> Result<Picture> {
    catch_panic(|| {
        let pdf = open(bytes)?;
        let page = page(&pdf, number)?;
        let bounds = (bounds.0.min(MAX_PAGE_EDGE), bounds.1.min(MAX_PAGE_EDGE));
        let size = draw::size_of(page, bounds);
        Ok(draw::draw(page, size, all_of(size), size).0)
    })
}

/// Checks a PDF's structure, and returns how many pages it has.
pub(crate) fn count_pages(bytes: &[u8]) -> Result<u32> {
    Ok(open(bytes)?.pages().len() as u32)
}

fn all_of((width, height): Size) -> [u32; 4] {
    [0, 0, width, height]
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
