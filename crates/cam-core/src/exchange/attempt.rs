//! A request that has been sent and not yet answered.

use std::{collections::HashSet, ops::Range, sync::Arc};

use cam_api::{AttachmentId, Fates, Kind, Reason, RequestSize};

use super::{
    Blame,
    conditions::Conditions,
    decide::{Incoming, Known, first_edit},
    learn::Evidence,
};
use crate::{
    cost::{CachePrice, Difference, file_tokens},
    dialects::{Caller, Dialect, RequestKind},
    edits::Edits,
    formats::places_breakpoints,
    hash::Digest,
    keys::{EditKey, HistoryKey, LinkKey},
    log::fates_in,
    observe::Tracked,
    plan::{Plan, SentForm},
    profiles::{Limit, Limits},
    render::{ToolFiles, edit_keys_after, has_voided_thinking, link_key, place_in_tool_result},
    request::Role,
    splice::Spliced,
    state::{
        CacheEntry, Catalog, Compaction, Conversation, Fate, FileInfo, IdSet, LastAccepted,
        OccurrenceKind, OccurrenceRecord, Planned, Presence, Workarounds,
    },
    text::count_tokens,
    units::{ByteSize, Timestamp, Tokens},
};

/// What is kept of one attempt, in order to learn from a refusal or to record the reply.
pub struct Attempt {
    pub caller: Caller,
    pub dialect: &'static dyn Dialect,
    pub conversation: Conversation,
    /// Whether the conversation's rows are its own and up to date, so that more may be saved to them.
    pub is_saved: bool,
    pub upstream: String,
    pub history_key: HistoryKey,
    /// The body that went out, unless it went as it came.
    pub body: Option<Arc<Spliced>>,
    pub size: RequestSize,
    pub limits: Limits,
    pub workarounds: Workarounds,
    pub evidence: Evidence,
    /// Whether it went as it came, less what is hidden.
    pub hides_only: bool,
    /// Whether the plan keeps out something hidden that the agent's own body holds.
    pub holds_hidden: bool,
    /// Whether anything was changed in it.
    pub is_edited: bool,
    pub has_breakpoints: bool,
    /// Whether one of its images goes a second time, in the place of a suspect.
    pub has_filler: bool,
    /// Whether `cam` added a privileged message.
    pub has_system_messages: bool,
    /// Whether `cam` added a user message for a tool's files.
    pub has_user_message_after_tool: bool,
    /// Whether it has thinking that was written under other edits than its own.
    pub has_voided_thinking: bool,
    /// The links to files that went out.
    pub links: Vec<SentLink>,
    /// The files that went out and that `cam` could have left out.
    pub sent: Vec<SentFile>,
    /// The request's files that are stored or forgotten.
    pub tracked_files: HashSet<Digest>,
    /// This turn's attachments, which the reply's words will help to find.
    pub current: Vec<AttachmentId>,
    /// What becomes of each attachment, for the log.
    pub fates: Fates,
    /// What the user had attached to this request's prompt.
    pub delivered: IdSet,
    pub price: CachePrice,
    pub difference: Difference,
    /// How many thinking blocks `cam` removed.
    pub thinking_removed: u64,
    /// How much text its reply will replace, if it asks for a summary.
    pub summarised_size: ByteSize,
    /// What to save when the provider accepts.
    pub commit: Commit,
    /// What to save when the reply ends. The reply adds its own figures.
    pub last_accepted: LastAccepted,
}

/// An attachment that went out.
pub struct SentFile {
    /// The identity of the original.
    pub digest: Digest,
    /// What went out for it, which may be a copy.
    pub file: FileInfo,
    /// Whether that is a copy, and why.
    pub form: SentForm,
    /// What the agent sent.
    pub original: FileInfo,
    /// Its bytes in the agent's request. The range is empty for one that `cam` added.
    pub span: Range<usize>,
    /// The attachment that it shows. An overview of many has none.
    pub id: Option<AttachmentId>,
    /// Whether our fetch tool made it.
    pub is_fetched: bool,
    /// Whether it is sent for the first time.
    pub is_new: bool,
    /// Whether this turn is about it, so that withholding it would be felt.
    pub is_wanted: bool,
    pub is_in_tool_result: bool,
}

/// A link to a file that went out.
pub struct SentLink {
    pub key: LinkKey,
    pub is_answered: bool,
}

impl Tracked {
    /// Returns whether it is an upload of this turn, or a picture that the model has yet to answer.
    pub(super) fn is_wanted(&self) -> bool {
        self.is_current && (!self.is_answered || self.record.kind == OccurrenceKind::Upload)
    }
}

/// The rows that a plan changes.
#[derive(Default)]
pub struct Commit {
    pub records: Vec<OccurrenceRecord>,
    /// The compaction, if it has a new index.
    pub compaction: Option<Compaction>,
    pub planned: Option<Planned>,
}

impl Commit {
    pub fn is_empty(&self) -> bool {
        self.records.is_empty() && self.compaction.is_none() && self.planned.is_none()
    }
}

/// All that was decided for an attempt.
#[derive(Clone, Copy)]
pub struct Outcome<'a> {
    pub incoming: Incoming<'a>,
    pub conditions: &'a Conditions,
    pub plan: &'a Plan,
    pub edits: &'a Edits,
    pub thinking_removed: u64,
    pub has_filler: bool,
    pub is_retry: bool,
    pub now: Timestamp,
    pub cache_time: Timestamp,
}

impl Attempt {
    pub fn new(outcome: Outcome<'_>, known: Known) -> Self {
        let Outcome {
            incoming,
            conditions,
            plan,
            edits,
            ..
        } = outcome;
        let last = &known.earlier.last_accepted;
        let has_breakpoints = places_breakpoints(incoming.history.request, edits);
        let sent = sent_files(outcome, &known);
        let own_share = incoming.history.own_share();
        let is_briefing_new = plan.briefing != known.earlier.planned.briefing;
        let difference = Difference {
            saved_tokens: saved_tokens(outcome, &known.catalog) - own_share.text.0 as i64,
            earlier_saved_tokens: last.saved_tokens,
            earlier_direct_tokens: last.direct_tokens,
            was_cached: conditions.is_cached,
            has_reported_cache: last.has_reported_cache,
            edited_cache: first_edit(plan, last).is_some()
                || is_briefing_new && edits.system_prompt.is_some(),
            is_extra_request: own_share.is_whole_request,
        };
        let sent_count = plan
            .occurrences
            .iter()
            .filter(|tracked| tracked.is_sent())
            .count();
        let size = RequestSize {
            at: outcome.now.0,
            turn: known.observation.turn,
            bytes_in: 0,
            bytes_out: 0,
            sent: sent_count as u32,
            left_out: (plan.occurrences.len() - sent_count) as u32,
        };
        let files = incoming
            .history
            .occurrences
            .iter()
            .filter_map(|occurrence| occurrence.digest());
        let current = plan.occurrences.iter().filter(|tracked| tracked.is_current);
        Self {
            caller: incoming.caller.clone(),
            dialect: incoming.history.dialect,
            is_saved: known.is_saved,
            upstream: incoming.head.upstream.clone(),
            history_key: incoming.keys.whole,
            body: None,
            size,
            limits: conditions.settings.limits,
            workarounds: conditions.workarounds,
            evidence: conditions.evidence.clone(),
            hides_only: conditions.hides_only,
            holds_hidden: holds_hidden(plan, edits),
            is_edited: edits.key() != EditKey::default() || has_breakpoints,
            has_breakpoints,
            has_filler: outcome.has_filler,
            has_system_messages: edits
                .messages
                .values()
                .any(|edit| !edit.system_texts.is_empty()),
            has_voided_thinking: conditions.may_refuse_thinking
                && has_voided_thinking(incoming.history.request, last, edits),
            has_user_message_after_tool: edits
                .messages
                .values()
                .any(|edit| !edit.user_parts.is_empty()),
            links: if known.conversation.is_managed() {
                sent_links(outcome)
            } else {
                Vec::new()
            },
            sent,
            tracked_files: files
                .filter(|&digest| known.catalog.known_file(digest).is_some())
                .collect(),
            current: current
                .filter_map(|tracked| tracked.record.own_id())
                .collect(),
            fates: fates_in(plan),
            delivered: delivered(plan, &known),
            price: conditions.price,
            difference,
            thinking_removed: outcome.thinking_removed,
            summarised_size: match incoming.caller.kind {
                RequestKind::Compaction => incoming.history.summarised_size(),
                _ => ByteSize::ZERO,
            },
            commit: commit(outcome, &known),
            last_accepted: next_last_accepted(outcome, &known, difference.saved_tokens),
            conversation: known.conversation,
        }
    }

    /// Returns whether a refusal could be about a file, a link or an edit of ours.
    pub fn may_be_at_fault(&self) -> bool {
        self.last_accepted.was_ever_edited || !self.sent.is_empty() || !self.links.is_empty()
    }

    /// Returns whether the same request has lately failed in this way, and nothing cured it.
    pub fn is_known_incurable(&self, status: u16) -> bool {
        let mut incurable = self.evidence.incurable.iter();
        incurable.any(|known| known.history == self.history_key && known.status == status)
    }

    pub fn images(&self) -> impl Iterator<Item = &SentFile> {
        let files = self.sent.iter();
        files.filter(|sent| sent.file.kind() == Kind::Image)
    }

    /// Returns whether it has another attempt's file, in any form.
    pub fn has_file(&self, file: &SentFile) -> bool {
        self.sent.iter().any(|sent| sent.digest == file.digest)
    }

    pub fn wanted_images(&self) -> u64 {
        self.images().filter(|sent| sent.is_wanted).count() as u64
    }

    pub fn new_images(&self) -> u64 {
        self.images().filter(|sent| sent.is_new).count() as u64
    }

    pub fn has_files_in_tool_results(&self) -> bool {
        self.sent.iter().any(|sent| sent.is_in_tool_result)
    }

    /// Returns how much it used of what a limit counts. It is zero if `cam` could not use less.
    pub fn amount(&self, limit: Limit) -> u64 {
        let images = self.images().map(|sent| &sent.file);
        match limit {
            Limit::RequestBytes if self.sent.is_empty() => 0,
            Limit::RequestBytes => self.size.bytes_out,
            Limit::Images => images.count() as u64 + u64::from(self.has_filler),
            Limit::ImageBytes => images.map(|file| file.encoded_size().0).max().unwrap_or(0),
            Limit::ImageEdge => images.map(FileInfo::edge).max().unwrap_or(0),
            Limit::PdfPages => {
                let pages = self.sent.iter().filter_map(|sent| sent.file.pages);
                pages.map(u64::from).sum()
            }
        }
    }

    /// Returns the files that could be at fault, likeliest first: those that the error points to,
    /// and those that the endpoint has not accepted before. If there are none, it returns all.
    pub fn suspects(&self, blame: Option<&Blame>) -> Vec<&SentFile> {
        let accepted = &self.evidence.accepted;
        let is_blamed = |sent: &SentFile| blame.is_some_and(|blame| blame.overlaps(&sent.span));
        let has_known_type = |sent: &SentFile| accepted.media_types.contains(&sent.file.media_type);
        let mut suspects: Vec<_> = self
            .sent
            .iter()
            .filter(|sent| sent.is_new || is_blamed(sent) || !has_known_type(sent))
            .collect();
        if suspects.is_empty() {
            suspects = self.sent.iter().collect();
        }
        suspects.sort_by_key(|sent| {
            let is_fitting = sent.file.edge() <= self.limits.image_edge;
            let is_image = sent.file.kind() == Kind::Image;
            (!is_blamed(sent), is_fitting, has_known_type(sent), is_image)
        });
        let mut seen = HashSet::new();
        suspects.retain(|sent| seen.insert(sent.digest));
        suspects
    }
}

fn holds_hidden(plan: &Plan, edits: &Edits) -> bool {
    let is_hidden = |tracked: &Tracked| {
        let hidden = [Reason::Forgotten, Reason::Unchecked].map(|why| Some(Fate::LeftOut(why)));
        tracked.record.presence != Presence::PlaceOnly && hidden.contains(&tracked.fate())
    };
    let mut messages = edits.messages.values();
    plan.occurrences.iter().any(is_hidden) || messages.any(|edit| !edit.hidden_passages.is_empty())
}

fn delivered(plan: &Plan, known: &Known) -> IdSet {
    let anchors = known.observation.anchors;
    if plan.hides_only || !anchors.is_some_and(|anchors| anchors.is_prompt_new) {
        return IdSet::default();
    }
    known.conversation.attached.clone()
}

fn sent_links(outcome: Outcome<'_>) -> Vec<SentLink> {
    let messages = &outcome.incoming.history.request.messages;
    let last_reply = messages
        .iter()
        .rposition(|message| message.role == Role::Assistant);
    let mut links = Vec::new();
    for (index, message) in messages.iter().enumerate() {
        for key in message.blocks.iter().filter_map(link_key) {
            if !outcome.conditions.dead_links.contains(&key) {
                let is_answered = last_reply.is_some_and(|reply| index < reply);
                links.push(SentLink { key, is_answered });
            }
        }
    }
    links
}

fn sent_files(outcome: Outcome<'_>, known: &Known) -> Vec<SentFile> {
    if !known.conversation.is_managed() {
        return Vec::new();
    }
    let messages = &outcome.incoming.history.request.messages;
    let this_request = known.earlier.last_accepted.requests + 1;
    let describe = |tracked: &Tracked| {
        let position = tracked.record.position;
        let block = position
            .block
            .map(|block| &messages[position.message].blocks[block]);
        let (_, file) = tracked.outgoing(&known.catalog)?;
        let decision = tracked.record.decision.as_ref()?;
        let place = place_in_tool_result(outcome.incoming.history, tracked);
        Some(SentFile {
            digest: tracked.record.digest?,
            file: file.clone(),
            form: SentForm {
                copy: decision.copy.clone(),
                fit_cause: decision.fit_cause,
            },
            original: known.catalog.file_info(tracked.record.digest?)?.clone(),
            span: block.map_or(0..0, |block| block.node.span()),
            id: tracked.record.id,
            is_fetched: tracked.record.kind == OccurrenceKind::Fetched,
            is_new: decision.since == this_request && !tracked.is_answered,
            is_wanted: tracked.is_wanted(),
            is_in_tool_result: place.is_some()
                && outcome.conditions.forms.tool_files == ToolFiles::InResult,
        })
    };
    let occurrences = outcome.plan.occurrences.iter();
    occurrences
        .filter(|tracked| tracked.is_sent() && tracked.record.presence != Presence::Fixed)
        .filter_map(describe)
        .collect()
}

/// Returns the tokens of the files that came in, less those of the files and the text that go out.
fn saved_tokens(outcome: Outcome<'_>, catalog: &Catalog) -> i64 {
    let profile = &outcome.conditions.profile;
    let mut came_in = Tokens::ZERO;
    let mut go_out: Tokens = outcome.edits.texts().map(count_tokens).sum();
    for tracked in &outcome.plan.occurrences {
        // Without `cam` there would be no fetched copies.
        if tracked.record.presence != Presence::PlaceOnly
            && tracked.record.own_id().is_some()
            && let Some(file) = tracked
                .record
                .digest
                .and_then(|digest| catalog.file_info(digest))
        {
            came_in += file_tokens(profile, file);
        }
        if tracked.is_sent()
            && let Some((_, file)) = tracked.outgoing(catalog)
        {
            go_out += file_tokens(profile, file);
        }
    }
    came_in.0 as i64 - go_out.0 as i64
}

/// A side request changes nothing, and a request for a summary keeps only its workarounds.
fn commit(outcome: Outcome<'_>, known: &Known) -> Commit {
    let mut commit = Commit::default();
    let mut planned = known.earlier.planned.clone();
    match outcome.incoming.caller.kind {
        RequestKind::Side => return commit,
        RequestKind::Compaction => {}
        RequestKind::Turn => {
            let plan = outcome.plan;
            commit.records = plan
                .changed()
                .map(|tracked| tracked.record.clone())
                .collect();
            if let (Some(compaction), Some(index)) =
                (&known.observation.compaction, &plan.new_index)
            {
                commit.compaction = Some(Compaction {
                    index: Some(index.clone()),
                    ..compaction.clone()
                });
            }
            planned.settings = Some(outcome.conditions.settings.clone());
            planned.upstream = outcome.incoming.head.upstream.clone();
            planned.briefing = plan.briefing.clone().or(planned.briefing);
        }
    }
    planned.workarounds = outcome.conditions.workarounds;
    planned.refused = outcome.conditions.refused.clone();
    if planned != known.earlier.planned || outcome.is_retry {
        commit.planned = Some(planned);
    }
    commit
}

fn next_last_accepted(outcome: Outcome<'_>, known: &Known, saved_tokens: i64) -> LastAccepted {
    let Outcome {
        incoming,
        conditions,
        ..
    } = outcome;
    let history = incoming.history;
    let last = &known.earlier.last_accepted;
    let edit_key = outcome.edits.key();
    let mut needed = Vec::new();
    if !history.turns.awaits_first_reply {
        needed.clone_from(&last.needed);
    }
    let mut unedited_cache = last.unedited_cache;
    if first_edit(outcome.plan, last).is_some() {
        unedited_cache = conditions.is_cached.then(|| last.as_unedited_cache());
    }
    LastAccepted {
        requests: last.requests + 1,
        model: history.request.model.to_owned(),
        messages: history.request.messages.len(),
        summary: history.turns.summary.map(|summary| summary.key),
        text_tokens: history.tokens(),
        prompt_tokens: last.prompt_tokens.max(history.unanswered_prompt_tokens()),
        text_bytes: incoming.text_bytes,
        sizes: history.sizes(),
        was_unmanaged: conditions.hides_only || !known.conversation.is_managed(),
        cached_until: outcome.cache_time.plus(conditions.cache_lifetime),
        cache_seconds: conditions.cache_lifetime.as_secs(),
        cache_entries: cache_entries(outcome, last),
        unedited_cache,
        direct_tokens: last.direct_tokens,
        saved_tokens,
        cost: last.cost,
        direct_cost: last.direct_cost,
        has_reported_cache: last.has_reported_cache,
        was_on_socket: incoming.frame.is_some(),
        unfinished_turns: history.unfinished_turns(),
        binds_thinking: conditions.binds_thinking,
        thinking: conditions.thinking.clone(),
        thinking_dropped: last.thinking_dropped,
        was_ever_edited: last.was_ever_edited || edit_key != EditKey::default(),
        edit_keys: edit_keys_after(history.request, last, edit_key),
        needed,
    }
}

/// Follows a provider that takes no breakpoints of ours. It has cached the opening instructions,
/// and the ends of the latest requests that no edit has touched.
fn cache_entries(outcome: Outcome<'_>, last: &LastAccepted) -> Vec<CacheEntry> {
    /// How many earlier requests' ends the provider looks for.
    const LOOK_BACK: usize = 20;
    let conditions = outcome.conditions;
    if !conditions.profile.cache_needs_breakpoints || conditions.takes_breakpoints {
        return Vec::new();
    }
    let history = outcome.incoming.history;
    let messages = &history.request.messages;
    let entry = |messages| CacheEntry {
        messages,
        tokens: history.tokens_before(messages),
    };
    let opening = messages
        .iter()
        .take_while(|message| message.role == Role::System)
        .count();
    let intact_messages = match first_edit(outcome.plan, last) {
        _ if !conditions.is_cached => 0,
        Some(edit) => edit.message,
        None => messages.len().saturating_sub(1),
    };
    let mut entries = last.cache_entries.clone();
    entries.retain(|entry| entry.messages > opening && entry.messages <= intact_messages);
    entries.drain(..entries.len().saturating_sub(LOOK_BACK));
    entries.insert(0, entry(opening));
    entries.push(entry(messages.len()));
    entries
}
