//! Recognised text in the tools' replies: `cam_view_image` with `text`, and the matches of a search.

use std::{sync::Arc, time::Duration};

use cam_api::{Kind, PageText, Piece, SearchField};
use cam_core::{
    access::Access,
    picture_text::{passage_without_secrets, quote_lines},
    say,
    state::{Conversation, Planned, StoredAttachment},
    storage::{ConversationRows, Result},
    strings::Strings,
    text::count_tokens,
    units::Tokens,
};
use cam_store::{SearchHit, Store};

use super::{arguments::Arguments, fetch::explain_hidden};
use crate::ocr::{MAX_PAGES, Recognition};

/// Agents give up on a tool after a minute.
const PATIENCE: Duration = Duration::from_secs(40);
/// Claude Code cuts a reply at 25,000 tokens.
const MAX_TOKENS: Tokens = Tokens(18_000);
/// One reply has the text of no more attachments than this.
const MAX_ATTACHMENTS: usize = 20;

/// Takes the secrets out of the text that a search has matched.
pub(super) fn guard_hits(store: &Store, hits: Vec<SearchHit>) -> Result<Vec<SearchHit>> {
    let mut guarded = Vec::new();
    for mut hit in hits {
        let in_text = hit
            .matches
            .iter_mut()
            .filter(|excerpt| excerpt.field == SearchField::RecognizedText);
        for excerpt in in_text {
            let pages = store
                .database
                .read(|rows| rows.page_texts(hit.attachment.digest))?;
            let passage = excerpt.text();
            let text = passage_without_secrets(&pages, &passage).unwrap_or_default();
            if text != passage {
                excerpt.pieces = vec![Piece {
                    text,
                    matched: true,
                }];
            }
        }
        guarded.push(hit);
    }
    Ok(guarded)
}

/// Returns whether the model has asked for text, or for images that it could not see.
pub(super) fn is_wanted(
    arguments: &Arguments,
    attachments: &[StoredAttachment],
    planned: &Planned,
) -> bool {
    if arguments.save || arguments.overview {
        return false;
    }
    let last_used = planned.settings.as_ref();
    let lacks_vision = last_used.is_some_and(|settings| settings.limits.images == 0);
    let has_image = attachments.iter().any(|one| one.file.kind() == Kind::Image);
    arguments.text || (lacks_vision && has_image)
}

/// Returns the paragraphs of the reply, or `None` if text recognition is off.
pub(super) fn paragraphs(
    recognition: &Recognition,
    store: &Arc<Store>,
    conversation: &Conversation,
    attachments: &[StoredAttachment],
    arguments: &Arguments,
    strings: &Strings,
) -> Result<Option<Vec<String>>> {
    let first = attachments.iter().take(MAX_ATTACHMENTS);
    let digests: Vec<_> = first.map(|attachment| attachment.digest).collect();
    if !recognition.awaited.read(store, &digests, PATIENCE) {
        return Ok(None);
    }
    // The user may have hidden one during the wait.
    let conversation = store
        .database
        .read(|rows| rows.conversation(conversation.key))?;
    let mut reply = TextReply {
        strings,
        paragraphs: Vec::new(),
        free_tokens: MAX_TOKENS,
    };
    for (index, attachment) in attachments.iter().enumerate() {
        if index == MAX_ATTACHMENTS || reply.is_full() {
            let rest = format!("{}…", attachment.id);
            reply
                .paragraphs
                .push(say!(strings, "tool-more", rest = rest));
            break;
        }
        if let Err(hidden) = Access::of(&conversation).attachment(attachment.id) {
            reply
                .paragraphs
                .push(explain_hidden(strings, attachment.id, hidden));
            continue;
        }
        let pages = store
            .database
            .read(|rows| rows.page_texts(attachment.digest))?;
        reply.add_attachment(attachment, &pages, arguments);
    }
    Ok(Some(reply.paragraphs))
}

struct TextReply<'a> {
    strings: &'a Strings,
    paragraphs: Vec<String>,
    free_tokens: Tokens,
}

impl TextReply<'_> {
    fn is_full(&self) -> bool {
        self.free_tokens == Tokens::ZERO
    }

    fn add_attachment(
        &mut self,
        attachment: &StoredAttachment,
        pages: &[PageText],
        arguments: &Arguments,
    ) {
        let id = attachment.id.to_string();
        if attachment.file.kind() == Kind::Image {
            match pages.first() {
                Some(page) => self.add_page(&id, page, arguments.region),
                None => self
                    .paragraphs
                    .push(say!(self.strings, "tool-text-unread", id = id)),
            }
            return;
        }
        if arguments.region.is_some() {
            self.paragraphs
                .push(say!(self.strings, "tool-text-no-region", id = id.as_str()));
        }
        let all = Vec::from_iter(1..=attachment.file.pages.unwrap_or(1));
        for &number in arguments.pages.as_ref().unwrap_or(&all) {
            let subject = say!(
                self.strings,
                "tool-text-page",
                id = id.as_str(),
                page = number
            );
            let page = pages.iter().find(|page| page.page == number);
            let last_word = match page {
                _ if self.is_full() => {
                    say!(self.strings, "tool-more", rest = format!("{subject}…"))
                }
                None if !all.contains(&number) => say!(
                    self.strings,
                    "tool-text-no-page",
                    id = id,
                    pages = all.len()
                ),
                None if number > MAX_PAGES => say!(
                    self.strings,
                    "tool-text-page-limit",
                    id = id,
                    pages = MAX_PAGES
                ),
                None => say!(self.strings, "tool-text-unread", id = subject),
                Some(page) => {
                    self.add_page(&subject, page, None);
                    continue;
                }
            };
            self.paragraphs.push(last_word);
            return;
        }
    }

    fn add_page(&mut self, subject: &str, page: &PageText, region: Option<[u32; 4]>) {
        let strings = self.strings;
        if let Some(cause) = &page.failure {
            self.paragraphs.push(say!(
                strings,
                "tool-text-failed",
                id = subject,
                cause = cause.to_string()
            ));
            // A page that cannot be drawn may still have some text of its own.
            if page.text.is_empty() {
                return;
            }
        }
        let place_of = |index: usize| page.regions.get(index).copied().unwrap_or_default();
        let mut lines: Vec<_> = page.text.lines().enumerate().collect();
        if let Some(region) = region {
            lines.retain(|&(index, _)| overlap(place_of(index), region));
        }
        if lines.is_empty() {
            self.paragraphs
                .push(say!(strings, "tool-text-none", id = subject));
            return;
        }
        let quotation = quote_lines(lines.iter().map(|&(_, line)| line), self.free_tokens);
        let paragraph = format!(
            "{}\n{}",
            say!(strings, "tool-text", id = subject),
            quotation.text
        );
        self.free_tokens = self.free_tokens.saturating_sub(count_tokens(&paragraph));
        self.paragraphs.push(paragraph);
        if quotation.lines < lines.len() {
            self.free_tokens = Tokens::ZERO;
            let more = lines.len() - quotation.lines;
            self.paragraphs
                .push(say!(strings, "tool-text-cut", id = subject, more = more));
        }
    }
}

fn overlap([left, top, width, height]: [u32; 4], [x, y, wide, high]: [u32; 4]) -> bool {
    left < x.saturating_add(wide)
        && x < left + width
        && top < y.saturating_add(high)
        && y < top + height
}
