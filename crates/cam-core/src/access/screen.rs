//! Keeps hidden files out of bytes that no plan accounts for.
//!
//! It parses neither JSON nor a wire format, so it works on any body. It finds files by their
//! bytes alone. A hidden one gives way to a blank file where the server expects a file, and to a
//! marker where the model reads it as text.

mod multipart;
mod place;

use std::{collections::BTreeMap, ops::Range, sync::Arc};

use base64::{Engine as _, engine::general_purpose::STANDARD};
use memchr::memmem;

use super::{Access, HiddenList, embedded::for_each_candidate, hidden_passages};
use crate::{
    blank::{self, BlankFile},
    hash::Digest,
    lift::{Hole, Skeleton},
    splice::Splices,
    storage::{self, Database},
};

/// Stands for a hidden file inside a text. A blank would pass for the real file there, and a model
/// could write it over the user's. This needs no escaping, and is the same in every language.
const MARKER: &str = "[base64 left out by cam: the user has hidden this file]";
/// How far from a file its media type is looked for.
const TYPE_DISTANCE: usize = 200;
/// The blank picture is a PNG, so a request must no longer call it one of these.
const OTHER_IMAGE_TYPES: [&str; 9] = [
    "jpeg", "jpg", "gif", "webp", "bmp", "heic", "heif", "avif", "tiff",
];

/// Decodes files, so that one is recognised also when the same pixels come in other bytes.
pub trait PixelReader {
    /// Returns whether a file begins like an image. It must be quick, since it is asked of every
    /// signature and other long word in a request.
    fn may_be_image(&self, _bytes: &[u8]) -> bool {
        true
    }

    /// Returns the hash of a file's pixels. `bytes` is `None` for one that the lifter has stored.
    fn pixels(&self, digest: Digest, bytes: Option<&[u8]>) -> Option<Digest>;
}

/// Finds hidden files in the body of one request. It takes out whatever is hidden in any
/// conversation, unless that is known to be visible in the request's own.
pub struct Screen<'a> {
    list: Arc<HiddenList>,
    pixel_reader: &'a dyn PixelReader,
    database: Option<&'a dyn Database>,
    /// The id of the conversation that the request names.
    conversation: Option<&'a str>,
}

/// New bytes for some ranges of a body, by the start of each range.
type Replacements = BTreeMap<usize, (Range<usize>, Vec<u8>)>;

impl<'a> Screen<'a> {
    /// Returns a screen for a store that cannot be opened.
    pub fn without_database(
        list: Arc<HiddenList>,
        conversation: Option<&'a str>,
        pixel_reader: &'a dyn PixelReader,
    ) -> Self {
        Self {
            list,
            pixel_reader,
            database: None,
            conversation,
        }
    }

    /// Returns a screen for a request that may name its conversation. The database may fail.
    pub fn new(
        database: &'a dyn Database,
        conversation: Option<&'a str>,
        pixel_reader: &'a dyn PixelReader,
    ) -> Self {
        Self {
            list: database.hidden_list(),
            pixel_reader,
            database: Some(database),
            conversation,
        }
    }

    /// Returns whether nothing is hidden anywhere, so that there is nothing to look for.
    pub fn is_idle(&self) -> bool {
        self.list.is_empty()
    }

    fn hides(&self, digest: Digest, bytes: Option<&[u8]>) -> bool {
        let is_listed = self.list.contains(digest)
            || self
                .pixels(digest, bytes)
                .is_some_and(|pixels| self.list.contains(pixels));
        is_listed && !self.is_visible_here(digest)
    }

    /// Decoding takes long, so it is spared where the database knows the file.
    fn pixels(&self, digest: Digest, bytes: Option<&[u8]>) -> Option<Digest> {
        if bytes.is_some_and(|bytes| !self.pixel_reader.may_be_image(bytes)) {
            return None;
        }
        if let Some(database) = self.database
            && let Ok(Some(file)) = storage::read(database, |rows| rows.file_info(digest))
        {
            return file.pixels;
        }
        self.pixel_reader.pixels(digest, bytes)
    }

    fn is_visible_here(&self, digest: Digest) -> bool {
        let (Some(database), Some(id)) = (self.database, self.conversation) else {
            return false;
        };
        let is_visible = storage::read(database, |rows| {
            let Some(conversation) = rows.conversation_named(id)? else {
                return Ok(false);
            };
            let attachment = rows.attachment_with_digest(conversation.family, digest)?;
            let access = Access::of(&conversation);
            Ok(attachment.is_some_and(|attachment| access.attachment(attachment.id).is_ok()))
        });
        is_visible.unwrap_or(false)
    }

    /// Adds splices that blank every hidden file in a body, and returns whether there was any.
    pub fn blank_all(&self, body: &Skeleton, splices: &mut Splices) -> bool {
        if self.is_idle() {
            return false;
        }
        let mut replacements = Replacements::new();
        self.find_lifted_files(body, body.holes.iter(), &mut replacements);
        self.find_base64(&body.text, |_| false, &mut replacements);
        self.find_passages(&body.text, &mut replacements);
        self.find_raw_files(&body.text, &mut replacements);
        let has_any = !replacements.is_empty();
        add_splices(replacements, splices);
        has_any
    }

    /// Does the same for a body that has a plan. That covers its attachments, whose data is at the
    /// sorted ranges `planned`. But a file can also stand in an unknown field, or inside a longer text.
    /// Returns whether there was any such file.
    pub fn blank_unplanned(
        &self,
        body: &Skeleton,
        planned: &[Range<usize>],
        splices: &mut Splices,
    ) -> bool {
        let is_planned = |at: usize| {
            let next = planned.partition_point(|range| range.end <= at);
            planned.get(next).is_some_and(|range| range.contains(&at))
        };
        let mut replacements = Replacements::new();
        let holes = body.holes.iter().filter(|hole| !is_planned(hole.at));
        self.find_lifted_files(body, holes, &mut replacements);
        self.find_base64(&body.text, is_planned, &mut replacements);
        let has_any = !replacements.is_empty();
        // What an edit takes out needs no blank.
        replacements.retain(|_, (range, _)| !splices.replaces_any_of(range));
        add_splices(replacements, splices);
        has_any
    }

    /// An ID means something only in its conversation. While that cannot be read, any may be hidden.
    fn find_passages(&self, text: &[u8], replacements: &mut Replacements) {
        let Some(id) = self.conversation else {
            return;
        };
        let read = |database| storage::read(database, |rows| rows.conversation_named(id)).ok();
        let conversation = self.database.and_then(read);
        let is_hidden = |id| match &conversation {
            Some(Some(conversation)) => Access::of(conversation).attachment(id).is_err(),
            Some(None) => false,
            None => true,
        };
        for passage in hidden_passages(text, is_hidden) {
            replacements.retain(|start, _| !passage.range.contains(start));
            let line = passage.replacement().into_bytes();
            replacements.insert(passage.range.start, (passage.range, line));
        }
    }

    fn find_lifted_files<'b>(
        &self,
        body: &Skeleton,
        holes: impl Iterator<Item = &'b Hole>,
        replacements: &mut Replacements,
    ) {
        for hole in holes.filter(|hole| self.hides(hole.blob.digest, None)) {
            // A hole takes no room, so it is replaced together with the quote that follows it.
            let quote = hole.at..hole.at + 1;
            let substitute = choose_substitute(&body.text, hole.at..hole.at, &[], replacements);
            let text = format!("{substitute}\"");
            replacements.insert(hole.at, (quote, text.into_bytes()));
        }
    }

    /// Finds the base64 that the lifter has left, or that has not been through it.
    fn find_base64(
        &self,
        text: &[u8],
        is_planned: impl Fn(usize) -> bool,
        replacements: &mut Replacements,
    ) {
        for_each_candidate(text, |candidate| {
            let span = candidate.span();
            let earlier = replacements.range(..span.end).next_back();
            let is_replaced = earlier.is_some_and(|(_, (replaced, _))| replaced.end > span.start);
            if !is_replaced
                && !is_planned(span.start)
                && let Some(file) = candidate.decode(text)
                && self.hides(Digest::of(&file), Some(&file))
            {
                let substitute = choose_substitute(text, span.clone(), &file, replacements);
                replacements.insert(span.start, (span, substitute.into()));
            }
        });
    }

    /// Finds a file that is the whole body, or a part of a multipart form.
    fn find_raw_files(&self, text: &[u8], replacements: &mut Replacements) {
        let mut ranges = multipart::contents(text);
        ranges.push(0..text.len());
        for range in ranges {
            let file = &text[range.clone()];
            if self.hides(Digest::of(file), Some(file)) {
                let blank = choose_blank(text, range.clone(), file, replacements);
                let bytes = STANDARD.decode(blank.base64).expect("it is base64");
                replacements.insert(range.start, (range, bytes));
            }
        }
    }
}

fn add_splices(replacements: Replacements, splices: &mut Splices) {
    let mut end = 0;
    for (range, text) in replacements.into_values() {
        // A hidden PDF can have a hidden picture inside it.
        if range.start < end {
            continue;
        }
        end = range.end;
        let holes = Vec::new();
        splices.replace(range, Skeleton { text, holes });
    }
}

/// Chooses what stands in the place of the hidden file whose base64 is at `range`.
fn choose_substitute(
    text: &[u8],
    range: Range<usize>,
    file: &[u8],
    replacements: &mut Replacements,
) -> &'static str {
    if place::is_in_text(text, range.clone()) {
        return MARKER;
    }
    choose_blank(text, range, file, replacements).base64
}

/// Chooses the blank for the file at `range`, and corrects the media type that stands beside it.
fn choose_blank(
    text: &[u8],
    range: Range<usize>,
    file: &[u8],
    replacements: &mut Replacements,
) -> BlankFile {
    let mut before = range.start.saturating_sub(TYPE_DISTANCE)..range.start;
    if let Some(brace) = memchr::memrchr(b'{', &text[before.clone()]) {
        before.start += brace;
    }
    let mut after = range.end..text.len().min(range.end + TYPE_DISTANCE);
    if let Some(end) = memchr::memchr2(b'}', b'\r', &text[after.clone()]) {
        after.end = after.start + end;
    }
    let mut is_pdf = file.starts_with(b"%PDF");
    for window in [before, after] {
        let find = |prefix: &str, subtype: &str| {
            let spellings = [
                format!("{prefix}/{subtype}"),
                format!("{prefix}\\/{subtype}"),
            ];
            spellings.iter().find_map(|media_type| {
                let at = memmem::rfind(&text[window.clone()], media_type.as_bytes())?;
                Some(window.start + at + media_type.len())
            })
        };
        is_pdf |= find("application", "pdf").is_some();
        for subtype in OTHER_IMAGE_TYPES {
            if let Some(end) = find("image", subtype) {
                let start = end - subtype.len();
                replacements.insert(start, (start..end, b"png".into()));
            }
        }
    }
    blank::file(is_pdf)
}
