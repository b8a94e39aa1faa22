//! All that the model reads from us in a request.
//!
//! Names and notes are untrusted, so they are clipped and quoted, and none enters the briefing.

use std::sync::OnceLock;

use cam_api::{AttachmentId, Excerpt, Kind, Reason, Source};

use crate::{
    history::KeyScheme,
    json::quote,
    observe::Tracked,
    pattern::pattern,
    say,
    search::Clue,
    state::{
        Fate, FetchMethod, FileInfo, FittedCopy, OccurrenceKind, OccurrenceRecord, PlanSettings,
        StoredAttachment,
    },
    strings::{Language, Strings},
    text::clip,
    units::Tokens,
};

/// The name of the tool that shows attachments again.
pub const FETCH_TOOL: &str = "cam_view_image";
/// The name of the tool that searches them.
pub const SEARCH_TOOL: &str = "cam_find_images";
/// The start of the line before an overview in the fetch tool's reply.
pub const OVERVIEW_LABEL: &str = "[overview fetched";

/// The words for the model, in one language.
pub struct Wording {
    /// The strings of `model.ftl`.
    pub strings: Strings,
}

/// How much of each untrusted text a description may quote.
#[derive(Clone, Copy)]
struct Lengths {
    name: Tokens,
    note: Tokens,
    feedback: Tokens,
    address: Tokens,
}

const IN_PLACEHOLDER: Lengths = Lengths {
    name: Tokens(16),
    note: Tokens(52),
    feedback: Tokens(24),
    address: Tokens(24),
};

const IN_INDEX: Lengths = Lengths {
    name: Tokens(8),
    note: Tokens(18),
    feedback: Tokens(7),
    address: Tokens(12),
};

impl Wording {
    /// Returns the wording in a language.
    pub fn of(language: Language) -> &'static Self {
        static ENGLISH: OnceLock<Wording> = OnceLock::new();
        static CHINESE: OnceLock<Wording> = OnceLock::new();
        let (wording, source) = match language {
            Language::En => (&ENGLISH, include_str!("../../../locales/en/model.ftl")),
            Language::Zh => (&CHINESE, include_str!("../../../locales/zh/model.ftl")),
        };
        wording.get_or_init(|| Self {
            strings: Strings::new(language, &[source]),
        })
    }

    /// Returns the message that tells the model what placeholders mean. It says that the model saw
    /// what is left out only if `has_seen_all`.
    pub fn briefing(&self, settings: &PlanSettings, has_seen_all: bool) -> String {
        let mut recall = selector(settings.fetch_method);
        if settings.is_fetch_in_doubt {
            recall = "either";
        }
        say!(
            self.strings,
            "briefing",
            recall = recall,
            seen = seen_selector(has_seen_all)
        )
    }

    /// Returns the line before an image that goes a second time, in an experiment.
    pub fn filler(&self) -> String {
        say!(self.strings, "filler")
    }

    /// Returns the words that ask the model for notes.
    pub fn notes_instruction(&self) -> String {
        say!(self.strings, "briefing-notes")
    }

    /// Returns the line that follows a batch of placeholders.
    pub fn reminder(&self, has_seen_all: bool) -> String {
        say!(self.strings, "reminder", seen = seen_selector(has_seen_all))
    }

    /// Returns the text before an attachment that is sent. A fetched picture has the line that our
    /// tool gave it, and needs another only if it was fitted.
    pub fn label(
        &self,
        record: &OccurrenceRecord,
        attachment: Option<&StoredAttachment>,
        original: &FileInfo,
        copy: Option<&FittedCopy>,
        may_be_dropped: bool,
    ) -> Option<String> {
        if record.kind == OccurrenceKind::Fetched && copy.is_none() {
            return None;
        }
        let mut words = vec![subject(record.id)];
        words.extend(attachment.and_then(quoted_name));
        if record.kind == OccurrenceKind::Restored {
            let key = match attachment.map(|attachment| attachment.origin.source) {
                Some(Source::Library) => "label-library",
                Some(Source::Attached) => "label-attached",
                _ => "label-restored",
            };
            words.push(say!(self.strings, key));
        }
        if let Some(copy) = copy {
            words.push(self.describe_copy(original, &copy.file));
        }
        if may_be_dropped {
            words.push(say!(self.strings, "label-may-be-dropped"));
        }
        Some(format!("[{}]", words.join(" ")))
    }

    /// Returns a label that only names an attachment.
    pub fn bare_label(&self, id: Option<AttachmentId>) -> String {
        format!("[{}]", subject(id))
    }

    /// Returns the text that stands in a tool's result for a file that is in a user message.
    pub fn moved(&self, id: Option<AttachmentId>, is_with_prompt: bool) -> String {
        let key = if is_with_prompt {
            "moved-to-prompt"
        } else {
            "moved"
        };
        say!(self.strings, key, id = subject(id))
    }

    /// Returns the text that stands for a link that the provider could not follow.
    pub fn dead_link(&self) -> String {
        say!(self.strings, "dead-link")
    }

    /// Returns the text before the blank picture that tests whether the model takes any.
    pub fn test_picture(&self) -> String {
        say!(self.strings, "test-picture")
    }

    /// Says how a copy differs from its original. It states the scale, since coordinates matter to
    /// a model that clicks.
    pub fn describe_copy(&self, original: &FileInfo, copy: &FileInfo) -> String {
        let words = self.describe_size(original, copy);
        if original.animated {
            let part = match &*original.media_type {
                "image/tiff" => "label-first-page",
                _ => "label-first-frame",
            };
            return format!("{words}, {}", say!(self.strings, part));
        }
        words
    }

    fn describe_size(&self, original: &FileInfo, copy: &FileInfo) -> String {
        let is_padded = copy.width > original.width || copy.height > original.height;
        if is_padded && copy.edge() >= original.edge() {
            return say!(
                self.strings,
                "label-padded",
                size = dimensions(copy),
                original = dimensions(original)
            );
        }
        if copy.edge() == original.edge() {
            return say!(self.strings, "label-encoded", size = dimensions(copy));
        }
        let factor = original.edge() as f64 / copy.edge().max(1) as f64;
        say!(
            self.strings,
            "label-fitted",
            size = dimensions(copy),
            original = dimensions(original),
            factor = format!("{factor:.3}")
        )
    }

    /// Returns the text that stands where an attachment was.
    pub fn placeholder(
        &self,
        tracked: &Tracked,
        fate: Fate,
        attachment: Option<&StoredAttachment>,
        file: &FileInfo,
        fetch_method: FetchMethod,
        scheme: KeyScheme,
    ) -> String {
        let record = &tracked.record;
        let id = subject(record.id);
        let reason = match fate {
            Fate::SameAs(other) => {
                return say!(
                    self.strings,
                    "placeholder-duplicate",
                    id = id,
                    other = other.to_string()
                );
            }
            Fate::LeftOut(reason) => reason,
            Fate::Sent | Fate::Waiting => Reason::EarlierTurn,
        };
        let is_pdf = file.kind() == Kind::Pdf;
        let why = match reason {
            Reason::Forgotten => return say!(self.strings, "placeholder-forgotten", id = id),
            Reason::EarlierTurn | Reason::Shed if record.was_never_sent() => "why-unseen",
            Reason::EarlierTurn | Reason::Shed if record.kind == OccurrenceKind::Fetched => {
                return say!(self.strings, "placeholder-view", id = id);
            }
            Reason::EarlierTurn | Reason::Shed => "way-back",
            Reason::Unchecked => "why-unchecked",
            Reason::Budget if is_pdf => "why-budget-pdf",
            // A conversation goes on in the words that it began with.
            Reason::Budget if scheme == KeyScheme::Format1 => "why-budget",
            // The words stay when there is room again, so they must remain true.
            Reason::Budget if was_seen(tracked) => "way-back",
            Reason::Budget => "why-budget-unseen",
            Reason::NoVision if is_pdf => "why-no-pdf",
            Reason::NoVision => "why-no-vision",
            Reason::Broken => "why-broken",
            Reason::Refused if is_pdf => "why-refused-pdf",
            Reason::Refused => "why-refused",
        };
        let why = say!(
            self.strings,
            why,
            id = &id,
            recall = selector(fetch_method),
            defect = file.defect.as_deref().unwrap_or_default()
        );
        let extent = match file.pages {
            Some(pages) => Some(say!(self.strings, "pages", count = pages)),
            None if file.width > 0 => Some(dimensions(file)),
            None => None,
        };
        let about = match attachment {
            // Its note and its text may give away what the user has hidden.
            Some(attachment) if reason == Reason::Unchecked => {
                let without_note = StoredAttachment {
                    note: None,
                    headline: None,
                    ..attachment.clone()
                };
                self.describe(&without_note, record.turn, extent, IN_PLACEHOLDER)
            }
            Some(attachment) => self.describe(attachment, record.turn, extent, IN_PLACEHOLDER),
            None => String::new(),
        };
        say!(
            self.strings,
            "placeholder",
            id = id,
            about = about,
            why = why
        )
    }

    /// Returns the first line of an index that has no room for `unlisted` more attachments.
    pub fn index_heading(&self, fetch_method: FetchMethod, unlisted: usize) -> String {
        say!(
            self.strings,
            "index-heading",
            recall = selector(fetch_method),
            more = unlisted
        )
    }

    /// Returns an attachment's line in the index.
    pub fn index_line(&self, attachment: &StoredAttachment) -> String {
        self.line(attachment, IN_INDEX)
    }

    /// Returns an attachment's line in the search tool's reply.
    pub fn search_line(&self, attachment: &StoredAttachment) -> String {
        self.line(attachment, IN_PLACEHOLDER)
    }

    /// Adds to such a line the words that matched, unless it shows them already.
    pub fn with_matches(&self, mut line: String, matches: &[Excerpt]) -> String {
        const MAX_EXCERPT: Tokens = Tokens(60);
        for excerpt in matches {
            let mut matched = excerpt.pieces.iter().filter(|piece| piece.matched);
            if !matched.all(|piece| line.contains(&piece.text)) {
                let words = quoted(&excerpt.text(), MAX_EXCERPT);
                line += ", ";
                line += &say!(self.strings, "about-match", words = words);
            }
        }
        line
    }

    /// Returns all that a list says of an unchecked attachment, after its ID.
    pub fn unchecked_words(&self) -> String {
        say!(self.strings, "tool-found-unchecked")
    }

    fn line(&self, attachment: &StoredAttachment, lengths: Lengths) -> String {
        let about = self.describe(attachment, attachment.turn, None, lengths);
        let mut parts = vec![format!("{} {about}", attachment.id)];
        if attachment.is_described() {
            return parts.remove(0);
        }
        // Without a description, what was said around it is the best clue to what it was.
        if let Some((_, address)) = attachment.origin.address().split_once("://") {
            let address = quoted(address, lengths.address);
            parts.push(say!(self.strings, "about-address", address = address));
        }
        if let Some(clue) = Clue::to(attachment) {
            let key = match clue {
                Clue::Prompt(_) => "about-words",
                Clue::ToolCall(_) => "about-call",
                Clue::Reply(_) => "about-reply",
            };
            let words = quoted(clue.words(), lengths.note);
            parts.push(say!(self.strings, key, words = words));
        }
        parts.join(", ")
    }

    fn describe(
        &self,
        attachment: &StoredAttachment,
        turn: u32,
        extent: Option<String>,
        lengths: Lengths,
    ) -> String {
        let origin = &attachment.origin;
        let source = match origin.source {
            Source::Upload => "source-upload",
            Source::Viewed => "source-viewed",
            Source::Generated => "source-generated",
            Source::Tool => "source-tool",
            Source::WebScreenshot => "source-web-screenshot",
            Source::PdfPage => "source-pdf-page",
            Source::Library => "source-library",
            Source::Attached => "source-attached",
        };
        let mut parts = Vec::new();
        if let Some(name) = &origin.name {
            parts.push(quoted(name, lengths.name));
        }
        parts.push(say!(self.strings, source, page = origin.page.unwrap_or(0)));
        if origin.source != Source::Library {
            parts.push(say!(self.strings, "turn", number = turn));
        }
        parts.extend(extent);
        if !attachment.is_described()
            && let Some(headline) = &attachment.headline
        {
            let text = quoted(headline, lengths.note);
            parts.push(say!(self.strings, "about-text", text = text));
        }
        if let Some(note) = &attachment.note {
            let mut description = vec![note.name.as_deref().unwrap_or_default(), &note.text];
            description.retain(|part| !part.is_empty());
            if !description.is_empty() {
                let text = quoted(&description.join(" | "), lengths.note);
                parts.push(say!(self.strings, "about-note", text = text));
            }
            let newest_first: Vec<_> = note.feedback.iter().rev().map(String::as_str).collect();
            if !newest_first.is_empty() {
                let text = quoted(&newest_first.join("; "), lengths.feedback);
                parts.push(say!(self.strings, "about-feedback", text = text));
            }
        }
        parts.join(", ")
    }
}

/// Returns whether the model has had an occurrence before it, with `cam` or before `cam` was there.
fn was_seen(tracked: &Tracked) -> bool {
    match &tracked.record.decision {
        Some(decision) => {
            decision.fate.is_sent()
                || decision.label.is_some()
                || matches!(
                    decision.fate,
                    Fate::SameAs(_) | Fate::LeftOut(Reason::EarlierTurn | Reason::Shed)
                )
        }
        None => tracked.is_answered,
    }
}

fn seen_selector(has_seen_all: bool) -> &'static str {
    if has_seen_all { "all" } else { "unknown" }
}

/// Returns the value by which the strings choose their variant.
fn selector(fetch_method: FetchMethod) -> &'static str {
    match fetch_method {
        FetchMethod::Tool => "tool",
        FetchMethod::Ask => "ask",
    }
}

fn subject(id: Option<AttachmentId>) -> String {
    id.map_or("overview".to_owned(), |id| id.to_string())
}

/// Returns an image's width and height, as in `1024x768`.
pub fn dimensions(file: &FileInfo) -> String {
    format!("{}x{}", file.width, file.height)
}

/// Returns an attachment's file name as a label quotes it.
pub fn quoted_name(attachment: &StoredAttachment) -> Option<String> {
    let name = attachment.origin.name.as_deref()?;
    Some(quoted(name, IN_PLACEHOLDER.name))
}

/// Clips and quotes untrusted text. Without square brackets it can neither close our text nor pass
/// for it.
pub fn quoted(text: &str, limit: Tokens) -> String {
    quote(&clip(text, limit).replace('[', "(").replace(']', ")"))
}

/// Returns the start of the line before a picture in the fetch tool's reply. It is the same in
/// every language, so that [`fetched_ids`] finds it.
pub fn fetched_label(id: AttachmentId) -> String {
    format!("[{id} fetched")
}

/// Returns the attachment that each picture in a reply of the fetch tool shows, in order. An
/// overview has none.
pub fn fetched_ids(reply: &[u8]) -> Vec<Option<AttachmentId>> {
    const LONGEST_SUBJECT: usize = 16;
    let mut ids = Vec::new();
    for end in memchr::memmem::find_iter(reply, b" fetched") {
        let before = String::from_utf8_lossy(&reply[end.saturating_sub(LONGEST_SUBJECT)..end]);
        if let Some(found) = pattern!(r"\[((?:IMG|PDF)-\d+|overview)$").captures(&before) {
            ids.push(found[1].parse().ok());
        }
    }
    ids
}
