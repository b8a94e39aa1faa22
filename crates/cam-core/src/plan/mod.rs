//! Decides the fate of each occurrence, and words what the model reads in its place.
//!
//! Invariant: the same ledger and context give the same plan, and text that was sent is not written again unless its
//! fate changes. Otherwise the provider's prompt cache would miss.

mod budget;
mod duplicates;
mod restore;
mod timing;

use std::collections::{BTreeMap, BTreeSet};

use cam_api::{AttachmentId, Kind, Reason};

use crate::{
    catalog::{Catalog, Facts, Selection},
    hash::Digest,
    ledger::{Briefing, Fate, Ledger, Placeholder, Presence, Record, Setting, StoredCopy, Use},
    price::{Price, image_tokens, page_tokens},
    pulse::CacheEntry,
    wording::Wording,
};

pub struct Context<'a> {
    pub setting: Setting,
    /// As `Selection::in_force` gives it.
    pub selection: &'a Selection,
    pub catalog: &'a Catalog,
    pub wording: &'a Wording,
    pub notes: bool,
    /// The request's size without its attachments.
    pub text_bytes: u64,
    /// What the provider has cached, if anything.
    pub cache: Option<Cache<'a>>,
    /// Whether an edit would cost the model its reasoning so far.
    pub binds_thinking: bool,
    /// What the model asked for in the turn before this one.
    pub needed: &'a [AttachmentId],
    pub suspects: &'a BTreeMap<Digest, Suspicion>,
    pub now: u64,
}

#[derive(Debug, Clone, Copy)]
pub struct Cache<'a> {
    pub price: Price,
    /// Of text, in the history.
    pub tokens: u64,
    /// So far.
    pub requests: u64,
    /// Where it takes no marks, the only prefixes that it can reuse. Otherwise empty.
    pub entries: &'a [CacheEntry],
}

/// What to try with a content that looks sound and that the endpoint refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Suspicion {
    Encode,
    SetAside,
}

/// What the plan needs of the store.
pub trait Contents {
    fn has(&self, digest: Digest, facts: &Facts) -> bool;
    /// A stored copy within the limits, its length being that of its base64.
    fn fit(&mut self, record: &Record, facts: &Facts, edge: u64, length: u64)
    -> Option<StoredCopy>;
}

/// A live record while its fate is being decided.
struct Draft<'a> {
    record: &'a mut Record,
    facts: &'a Facts,
    fate: Fate,
    copy: Option<StoredCopy>,
    pinned: bool,
}

pub fn plan(ledger: &mut Ledger, context: &Context<'_>, contents: &mut dyn Contents) {
    let unchecked = ledger.unchecked(context.selection);
    restore::bring_back(ledger, context, &unchecked, contents);
    restore::write_index(ledger, context);
    brief(ledger, context);
    let index_bytes = ledger.index_text().len() as u64;
    // What the budget or a refusal left out stays out until the user or the limits change something.
    let settled = ledger
        .setting
        .replace(context.setting.clone())
        .is_some_and(|old| old == context.setting);

    let (unknown, earlier_tokens) = (Facts::default(), ledger.anchors.prompt.offset);
    let drafts = ledger
        .records
        .iter_mut()
        .filter(|record| record.is_live())
        .map(|record| {
            let facts = context
                .catalog
                .facts
                .get(&record.digest)
                .unwrap_or(&unknown);
            let pinned = record.is_pinned(context.selection);
            let mut draft = Draft {
                facts,
                fate: Fate::Sent,
                copy: record.copy.clone(),
                pinned,
                record,
            };
            draft.fate = draft
                .wish(context, &unchecked, settled, contents)
                .map_or(Fate::Sent, Fate::LeftOut);
            draft
        });
    let mut drafts: Vec<_> = drafts.collect();
    duplicates::point_to_one_copy(&mut drafts);
    timing::shed_long_turn(&mut drafts, context);
    timing::wait_for_free_moment(&mut drafts, context, earlier_tokens);
    budget::enforce(&mut drafts, context, index_bytes, contents);
    duplicates::drop_dangling(&mut drafts);
    drafts.into_iter().for_each(|draft| draft.settle(context));
}

/// The briefing goes out with the first attachment, so that nothing has to be put before it later.
fn brief(ledger: &mut Ledger, context: &Context<'_>) {
    /// Tokens of history that may be written to the cache again for the sake of a place in the system prompt.
    const CHEAP: u64 = 8000;
    let recall = context.setting.recall;
    if !ledger.records.is_empty()
        && ledger
            .briefing
            .as_ref()
            .is_none_or(|briefing| briefing.recall != recall)
    {
        let on_top =
            !context.binds_thinking && context.cache.is_none_or(|cache| cache.tokens < CHEAP);
        let (text, reminder) = (
            context.wording.briefing(recall, context.notes),
            context.wording.reminder(),
        );
        ledger.briefing = Some(Briefing {
            recall,
            text,
            reminder,
            on_top,
        });
    }
}

impl Draft<'_> {
    /// Why it should be left out, taken by itself.
    fn wish(
        &self,
        context: &Context<'_>,
        unchecked: &BTreeSet<AttachmentId>,
        settled: bool,
        contents: &dyn Contents,
    ) -> Option<Reason> {
        if self.record.presence == Presence::Fixed {
            return None;
        }
        if let Some(reason) = self.obstacle(context, unchecked) {
            return Some(reason);
        }
        let record = &*self.record;
        let was = |reason| record.fate == Some(Fate::LeftOut(reason));
        if !self.stays(context.selection) {
            // Its placeholder keeps its words when the turn ends.
            let earlier = [Reason::Shed, Reason::Budget, Reason::Refused]
                .into_iter()
                .find(|&reason| was(reason));
            return earlier.or(Some(Reason::EarlierTurn));
        }
        let set_aside = context.suspects.get(&record.digest) == Some(&Suspicion::SetAside);
        if set_aside || settled && was(Reason::Refused) {
            Some(Reason::Refused)
        } else if !self.pinned && context.selection.auto && was(Reason::Shed) {
            Some(Reason::Shed)
        } else if !self.pinned && settled && was(Reason::Budget) {
            Some(Reason::Budget)
        } else {
            let lost =
                record.presence == Presence::Marked && !contents.has(record.digest, self.facts);
            lost.then_some(Reason::Forgotten)
        }
    }

    /// Why it may not be sent in any turn.
    fn obstacle(
        &self,
        context: &Context<'_>,
        unchecked: &BTreeSet<AttachmentId>,
    ) -> Option<Reason> {
        let (record, facts) = (&*self.record, self.facts);
        let Context {
            setting,
            selection,
            catalog,
            ..
        } = context;
        let forgotten = !catalog.facts.contains_key(&record.digest)
            || record
                .id
                .is_some_and(|id| !catalog.entries.contains_key(&id));
        let is_unchecked = match (record.id, record.role) {
            (Some(id), Use::View) => unchecked.contains(&id),
            (Some(id), _) => selection
                .unchecked
                .get(&id)
                .is_some_and(|&at| at >= record.seen),
            // An overview may show any of them.
            (None, _) => selection.unchecked.values().any(|&at| at >= record.seen),
        };
        // Gemini reads HEIC, which we cannot.
        let readable_there = facts.media_type.starts_with("image/hei")
            && setting.format.takes(&facts.media_type, false);
        let allowed = if facts.kind() == Kind::Pdf {
            setting.limits.pdf_pages
        } else {
            setting.limits.images
        };
        [
            (forgotten, Reason::Forgotten),
            (is_unchecked, Reason::Unchecked),
            (facts.defect.is_some() && !readable_there, Reason::Broken),
            (allowed == 0, Reason::NoVision),
        ]
        .into_iter()
        .find_map(|(holds, reason)| holds.then_some(reason))
    }

    fn stays(&self, selection: &Selection) -> bool {
        self.record.current || self.record.outlasts_turn(selection)
    }

    fn was_sent(&self) -> bool {
        self.record.fate.is_some_and(Fate::is_sent)
    }

    /// Sent, and ours to leave out.
    fn is_movable(&self) -> bool {
        self.fate.is_sent() && self.record.presence != Presence::Fixed
    }

    fn is_answered_tool_image(&self) -> bool {
        self.record.answered
            && !self.pinned
            && matches!(self.record.role, Use::Tool | Use::View)
            && self.facts.kind() == Kind::Image
    }

    /// Of what goes out.
    fn outgoing(&self) -> &Facts {
        self.copy.as_ref().map_or(self.facts, |copy| &copy.facts)
    }

    /// Whether the model would see it otherwise than in the last request.
    fn changes(&self) -> bool {
        if self.fate.is_sent() {
            !self.was_sent() || self.copy != self.record.copy
        } else {
            self.record.fate != Some(self.fate)
        }
    }

    fn settle(self, context: &Context<'_>) {
        let (changes, stays) = (self.changes(), self.stays(context.selection));
        let Self {
            record,
            facts,
            fate,
            copy,
            ..
        } = self;
        let entry = record.id.and_then(|id| context.catalog.entries.get(&id));
        let recall = context.setting.recall;
        if fate.is_sent() && (record.label.is_none() || copy != record.copy) {
            record.copy = copy;
            record.label = context.wording.label(record, entry, facts);
        } else if !fate.is_sent()
            && record
                .placeholder
                .as_ref()
                .is_none_or(|old| (old.fate, old.recall) != (fate, recall))
        {
            record.placeholder = Some(Placeholder {
                fate,
                recall,
                text: context
                    .wording
                    .placeholder(record, fate, entry, facts, recall),
            });
        }
        if changes {
            record.since = context.now;
        }
        record.fate = Some(fate);
        record.held = stays && !record.current;
    }
}

impl Setting {
    pub fn tokens(&self, facts: &Facts) -> u64 {
        match facts.pages {
            Some(pages) => u64::from(pages) * page_tokens(self.format),
            None => image_tokens(self.format, &self.model, facts.width, facts.height),
        }
    }
}
