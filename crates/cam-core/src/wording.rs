//! All that the model reads from us in a request. Names and notes are untrusted, so they are clipped and quoted, and
//! none of them enters the briefing.

use std::sync::OnceLock;

use cam_api::{AttachmentId, Reason, Source};

use crate::{
    catalog::{Entry, Facts},
    json::quote,
    ledger::{Fate, Recall, Record, Use},
    pattern::pattern,
    price::clip,
    say,
    strings::{Language, Strings},
};

pub const VIEW_TOOL: &str = "cam_view_image";
pub const FIND_TOOL: &str = "cam_find_images";
/// Starts the line before a contact sheet.
pub const OVERVIEW_LABEL: &str = "[overview fetched";

pub struct Wording(pub Strings);

/// Tokens for the name, the note and the feedback.
#[derive(Clone, Copy)]
struct Room(u64, u64, u64);

const IN_PLACEHOLDER: Room = Room(16, 52, 24);
const IN_INDEX: Room = Room(8, 18, 7);

impl Wording {
    pub fn of(language: Language) -> &'static Self {
        static ALL: [OnceLock<Wording>; 2] = [OnceLock::new(), OnceLock::new()];
        let source = match language {
            Language::En => include_str!("../../../locales/en/model.ftl"),
            Language::Zh => include_str!("../../../locales/zh/model.ftl"),
        };
        ALL[language as usize].get_or_init(|| Self(Strings::new(language, &[source])))
    }

    pub fn briefing(&self, recall: Recall, notes: bool) -> String {
        let briefing = say!(self.0, "briefing", recall = recall.key());
        if notes {
            format!("{briefing}\n{}", say!(self.0, "briefing-notes"))
        } else {
            briefing
        }
    }

    pub fn reminder(&self) -> String {
        say!(self.0, "reminder")
    }

    /// A view has the line that our tool gave it, and needs another only if it was fitted.
    pub fn label(&self, record: &Record, entry: Option<&Entry>, facts: &Facts) -> Option<String> {
        let name = entry
            .and_then(|entry| entry.name.as_deref())
            .map(|name| format!(" {}", quoted(name, IN_PLACEHOLDER.0)));
        let fitted = record
            .copy
            .as_ref()
            .map(|copy| format!(" {}", self.fitted(facts, &copy.facts)));
        let restored =
            (record.role == Use::Restored).then(|| format!(" {}", say!(self.0, "label-restored")));
        (record.role != Use::View || fitted.is_some()).then(|| {
            format!(
                "[{}{}]",
                subject(record.id),
                [name, restored, fitted]
                    .into_iter()
                    .flatten()
                    .collect::<String>()
            )
        })
    }

    /// States the scale, since coordinates matter to a model that clicks.
    pub fn fitted(&self, original: &Facts, copy: &Facts) -> String {
        if copy.edge() == original.edge() {
            return say!(self.0, "label-encoded", size = size(copy));
        }
        let factor = format!("{:.3}", original.edge() as f64 / copy.edge().max(1) as f64);
        say!(
            self.0,
            "label-fitted",
            size = size(copy),
            original = size(original),
            factor = factor
        )
    }

    pub fn placeholder(
        &self,
        record: &Record,
        fate: Fate,
        entry: Option<&Entry>,
        facts: &Facts,
        recall: Recall,
    ) -> String {
        let id = subject(record.id);
        let reason = match fate {
            Fate::SameAs(other) => {
                return say!(
                    self.0,
                    "placeholder-duplicate",
                    id = id,
                    other = other.to_string()
                );
            }
            Fate::LeftOut(Reason::Forgotten) => {
                return say!(self.0, "placeholder-forgotten", id = id);
            }
            Fate::LeftOut(Reason::EarlierTurn | Reason::Shed) if record.role == Use::View => {
                return say!(self.0, "placeholder-view", id = id);
            }
            Fate::LeftOut(reason) => reason,
            Fate::Sent | Fate::Waiting => Reason::EarlierTurn,
        };
        let why = match reason {
            Reason::EarlierTurn | Reason::Shed | Reason::Forgotten => {
                say!(self.0, "way-back", id = &id, recall = recall.key())
            }
            Reason::Unchecked => say!(self.0, "why-unchecked", id = &id),
            Reason::Budget => say!(
                self.0,
                if facts.pages.is_some() {
                    "why-budget-pdf"
                } else {
                    "why-budget"
                },
                id = &id,
                recall = recall.key()
            ),
            Reason::NoVision if facts.pages.is_some() => {
                say!(self.0, "why-no-pdf", recall = recall.key())
            }
            Reason::NoVision => say!(self.0, "why-no-vision"),
            Reason::Broken => say!(
                self.0,
                "why-broken",
                defect = facts.defect.as_deref().unwrap_or_default()
            ),
            Reason::Refused => say!(self.0, "why-refused"),
        };
        let extent = match facts.pages {
            Some(pages) => Some(say!(self.0, "pages", count = pages)),
            None => (facts.width > 0).then(|| size(facts)),
        };
        let about = entry
            .map(|entry| self.about(entry, record.turn, extent, IN_PLACEHOLDER))
            .unwrap_or_default();
        say!(self.0, "placeholder", id = id, about = about, why = why)
    }

    pub fn index_heading(&self, recall: Recall, more: usize) -> String {
        say!(self.0, "index-heading", recall = recall.key(), more = more)
    }

    pub fn index_line(&self, entry: &Entry) -> String {
        self.line(entry, IN_INDEX)
    }

    pub fn search_line(&self, entry: &Entry) -> String {
        self.line(entry, IN_PLACEHOLDER)
    }

    /// Without a note, the user's words are the best clue to what it was.
    fn line(&self, entry: &Entry, room: Room) -> String {
        let words = entry
            .words
            .lines()
            .next()
            .filter(|words| entry.note.is_none() && !words.is_empty());
        let words = words.map(|words| {
            format!(
                ", {}",
                say!(self.0, "about-words", words = quoted(words, room.1))
            )
        });
        format!(
            "{} {}{}",
            entry.id,
            self.about(entry, entry.turn, None, room),
            words.unwrap_or_default()
        )
    }

    fn about(&self, entry: &Entry, turn: u32, extent: Option<String>, room: Room) -> String {
        let source = match entry.source {
            Source::Upload => "source-upload",
            Source::Viewed => "source-viewed",
            Source::Generated => "source-generated",
            Source::Tool => "source-tool",
            Source::WebScreenshot => "source-web-screenshot",
            Source::PdfPage => "source-pdf-page",
        };
        let note = entry.note.clone().unwrap_or_default();
        let described = note
            .name
            .into_iter()
            .chain([note.text])
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join(" | ");
        let feedback = note
            .feedback
            .into_iter()
            .rev()
            .collect::<Vec<_>>()
            .join("; ");
        let said = |key, text: String, tokens| {
            (!text.is_empty()).then(|| say!(self.0, key, text = quoted(&text, tokens)))
        };
        let parts = [
            entry.name.as_deref().map(|name| quoted(name, room.0)),
            Some(say!(self.0, source, page = entry.page.unwrap_or(0))),
            Some(say!(self.0, "turn", number = turn)),
            extent,
            said("about-note", described, room.1),
            said("about-feedback", feedback, room.2),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

impl Recall {
    fn key(self) -> &'static str {
        if self == Self::Tool { "tool" } else { "ask" }
    }
}

fn subject(id: Option<AttachmentId>) -> String {
    id.map_or("overview".to_owned(), |id| id.to_string())
}

pub fn size(facts: &Facts) -> String {
    format!("{}x{}", facts.width, facts.height)
}

/// Without square brackets it can neither close our text nor pass for it.
pub fn quoted(text: &str, tokens: u64) -> String {
    quote(&clip(text, tokens).replace('[', "(").replace(']', ")"))
}

/// Starts the line before each picture in our tool's reply, in every language, so that `fetched_ids` finds it.
pub fn fetched_label(id: AttachmentId) -> String {
    format!("[{id} fetched")
}

/// The attachment that each picture in a reply of our tool shows, in order.
pub fn fetched_ids(result: &[u8]) -> Vec<Option<AttachmentId>> {
    let starts = memchr::memmem::find_iter(result, b" fetched")
        .map(|end| String::from_utf8_lossy(&result[end.saturating_sub(16)..end]));
    starts
        .filter_map(|start| {
            Some(
                pattern!(r"\[((?:IMG|PDF)-\d+|overview)$").captures(&start)?[1]
                    .parse()
                    .ok(),
            )
        })
        .collect()
}
