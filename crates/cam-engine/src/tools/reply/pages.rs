//! Adds a PDF's pages to the reply, each as text and as a picture, since not every agent passes a
//! PDF on. A page that fails costs only itself, and the model is told of whatever is missing.

use anyhow::{Error, Result};
use cam_api::AttachmentId;
use cam_core::{
    hash::Digest,
    picture_text::quote_lines,
    say,
    state::StoredAttachment,
    text::{clip, count_tokens},
    units::{ByteSize, Tokens},
    wording::fetched_label,
};
use cam_media::{PageView, Rendition};
use cam_worker::Failure;

use super::{FetchReply, IMAGE_TOKENS};
use crate::{
    media::{self, Source},
    tools::text_block,
};

const MAX_PAGE_TEXT: Tokens = Tokens(6000);
/// A page of this size is large enough to read, and no agent shrinks it.
const PAGE_EDGE: u64 = 1568;
/// What the line about a page that failed takes.
const PROBLEM_TOKENS: Tokens = Tokens(200);

/// One page of a PDF, or a region of it.
#[derive(Clone, Copy)]
struct WantedPage<'a> {
    id: AttachmentId,
    digest: Digest,
    source: Source<'a>,
    number: u32,
    page_count: u32,
    region: Option<[u32; 4]>,
}

/// What could be had of a page.
#[derive(Default)]
struct Page {
    text: Option<String>,
    /// Whether the text was recognised in a scan, and is not the page's own.
    is_recognized: bool,
    picture: Option<(Rendition, PageView)>,
    failure: Option<Error>,
}

impl FetchReply<'_> {
    /// Adds the `wanted` pages, or else all. With a region, it adds only that part of each picture.
    pub fn add_pages(
        &mut self,
        attachment: &StoredAttachment,
        wanted: Option<&[u32]>,
        region: Option<[u32; 4]>,
    ) -> Result<()> {
        let source = self.source(attachment)?;
        let page_count = match attachment.file.pages {
            Some(count) => count,
            // The file could not be checked when it came, and this gives the reason.
            None => media::inspect(source)?.pages.unwrap_or(0),
        };
        let is_page = |number: &u32| (1..=page_count).contains(number);
        let numbers: Vec<u32> = match wanted {
            // A range may run past the end, but one that starts there is an error.
            Some(&[page, ..]) if !is_page(&page) => {
                let pages = page_count;
                return Err(cam_media::Error::NoSuchPage { page, pages }.into());
            }
            Some(numbers) => numbers.iter().copied().filter(is_page).collect(),
            None => (1..=page_count).collect(),
        };

        let mut rest = &numbers[..];
        while let [number, later @ ..] = rest {
            let wanted = WantedPage {
                id: attachment.id,
                digest: attachment.digest,
                source,
                number: *number,
                page_count,
                region,
            };
            if self.count > 0 && (self.is_late() || !self.left_over.is_empty()) {
                break;
            }
            let page = self.read_page(wanted);
            if !self.reserve(page.size(), page.tokens()) {
                break;
            }
            rest = later;
            // The next page is likely to take as long, and the model is waiting.
            let was_too_slow = page.was_too_slow();
            self.push_page(wanted, page);
            if was_too_slow {
                break;
            }
        }
        if !rest.is_empty() {
            self.left_over.push(say!(
                self.wording.strings,
                "tool-more-pages",
                id = attachment.id.to_string(),
                pages = page_ranges(rest)
            ));
        }
        Ok(())
    }

    fn read_page(&self, wanted: WantedPage<'_>) -> Page {
        let can_see = self.limits.images > 0;
        let mut page = Page::default();
        // The text goes first, also for a region, because a page without end fails sooner there.
        match media::page_content(wanted.source, wanted.number).map(|content| content.text) {
            Ok(_) if wanted.region.is_some() && can_see => {}
            Ok(text) if count_tokens(&text) > MAX_PAGE_TEXT => {
                page.text = Some(clip(&text, MAX_PAGE_TEXT))
            }
            Ok(text) => page.text = Some(text),
            Err(error) => page.failure = Some(error),
        }
        if !can_see && let Some(text) = self.recognized_text(wanted) {
            page.text = Some(text);
            page.is_recognized = true;
        }
        if can_see && page.failure.is_none() {
            match media::view_page(
                wanted.source,
                wanted.number,
                wanted.region,
                self.fit(PAGE_EDGE),
            ) {
                Ok(picture) => page.picture = Some(picture),
                Err(error) => page.failure = Some(error),
            }
        }
        page
    }

    /// Returns the stored text of a scanned page, quoted.
    fn recognized_text(&self, wanted: WantedPage<'_>) -> Option<String> {
        let database = &self.store.database;
        let pages = database.read(|rows| rows.page_texts(wanted.digest)).ok()?;
        let page = pages
            .iter()
            .find(|page| page.page == wanted.number && !page.regions.is_empty())?;
        let quotation = quote_lines(page.text.lines(), MAX_PAGE_TEXT);
        let is_cut = quotation.lines < page.text.lines().count();
        Some(quotation.text + if is_cut { "…" } else { "" })
    }

    fn push_page(&mut self, wanted: WantedPage<'_>, page: Page) {
        let strings = &self.wording.strings;
        let id = wanted.id.to_string();
        let number = wanted.number;
        if let Some(error) = &page.failure {
            let key = if page.text.is_some() {
                "tool-page-not-drawn"
            } else {
                "tool-page-failed"
            };
            let cause = error.to_string();
            self.problems
                .push(say!(strings, key, id = &id, page = number, cause = cause));
        }
        if let Some(text) = page.text {
            // A page's own words must not pass for one of our labels.
            let text = text.replace(" fetched", "\u{a0}fetched");
            let heading = if page.is_recognized {
                let subject = say!(strings, "tool-text-page", id = &id, page = number);
                say!(strings, "tool-text", id = subject)
            } else {
                say!(strings, "tool-page-text", id = &id, page = number)
            };
            if text.is_empty() && self.limits.images == 0 {
                self.problems
                    .push(say!(strings, "tool-page-no-text", id = &id, page = number));
            }
            self.content.push(text_block(format!("{heading}\n{text}")));
        }
        let Some((picture, view)) = page.picture else {
            return;
        };
        if view.gaps.lacks_font {
            self.problems.push(say!(
                strings,
                "tool-page-lacks-font",
                id = &id,
                page = number
            ));
        }
        if view.gaps.lacks_image {
            self.problems.push(say!(
                strings,
                "tool-page-lacks-image",
                id = &id,
                page = number
            ));
        }
        let mut detail = say!(
            strings,
            "tool-page",
            page = number,
            pages = wanted.page_count
        );
        if wanted.region.is_some() {
            let [left, top, width, height] = view.region;
            let (whole_width, whole_height) = view.whole;
            let region = say!(
                strings,
                "tool-region",
                region = format!("{left}, {top}, {width}, {height}"),
                original = format!("{whole_width}x{whole_height}")
            );
            detail = format!("{detail}, {region}");
        }
        let label = format!("{} {detail}]", fetched_label(wanted.id));
        self.push_copy(Some(wanted.id), label, &picture);
    }
}

impl Page {
    fn size(&self) -> ByteSize {
        let bytes = self.picture.as_ref().map(|(picture, _)| &picture.bytes[..]);
        ByteSize::of(bytes.unwrap_or_default()).encoded()
    }

    fn tokens(&self) -> Tokens {
        match (&self.text, &self.picture) {
            (None, None) => PROBLEM_TOKENS,
            (text, _) => IMAGE_TOKENS + count_tokens(text.as_deref().unwrap_or_default()),
        }
    }

    fn was_too_slow(&self) -> bool {
        let failure = self.failure.as_ref().and_then(Error::downcast_ref);
        matches!(failure, Some(Failure::TooSlow(_)))
    }
}

/// Writes page numbers as in `2-4,9`.
fn page_ranges(pages: &[u32]) -> String {
    let runs = pages
        .chunk_by(|page, next| page + 1 == *next)
        .map(|run| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        });
    runs.collect::<Vec<_>>().join(",")
}
