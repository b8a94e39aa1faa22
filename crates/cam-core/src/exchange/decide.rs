//! Plans a request whose conversation is up to date, and turns the plan into edits.

use std::collections::{HashMap, HashSet};

use cam_api::AttachmentId;

use super::{
    Environment,
    attempt::{Attempt, Outcome},
    conditions::Conditions,
    load,
    retry::RetryState,
    transcripts::add_transcripts,
};
use crate::{
    access::Access,
    cost::Outlook,
    dialects::Caller,
    edits::Edits,
    history::{History, HistoryKeys},
    notes::needed_ids,
    observe::Observation,
    plan::{
        FileFindings, Plan, PlanInput, Situation, WarmCache, heeds_need, plan, wanted_attachments,
    },
    render::{
        Filler, add_test_picture, cache_breakpoints, cut_hidden_text, remove_voided_thinking,
        render, replace_links,
    },
    request::{Message, Position, RequestHead, Role},
    socket_history::WholeFrame,
    state::{Catalog, Conversation, ConversationState, LastAccepted, VoidedThinking},
    storage::{self, CopyKind, NewCopy, Result},
    units::ByteSize,
};

/// A request that has been read.
#[derive(Clone, Copy)]
pub struct Incoming<'a> {
    pub head: &'a RequestHead,
    pub caller: &'a Caller,
    pub history: &'a History<'a>,
    pub keys: &'a HistoryKeys,
    /// Its size without its attachments.
    pub text_bytes: ByteSize,
    /// The frame that it is, if it came over a WebSocket.
    pub frame: Option<&'a WholeFrame>,
}

/// What is known of the request's conversation.
#[derive(Clone)]
pub struct Known {
    pub conversation: Conversation,
    /// Its state before this request.
    pub earlier: ConversationState,
    pub observation: Observation,
    pub catalog: Catalog,
    /// Whether its rows are its own and up to date, so that more may be saved to them.
    pub is_saved: bool,
}

/// On a WebSocket only the new items are uploaded, and only they have to fit the byte limit. That
/// ends with any edit of the items that the server holds, so such a request is planned again.
pub fn decide(
    incoming: Incoming<'_>,
    known: Known,
    retry: &RetryState,
    environment: &mut Environment<'_>,
) -> Result<(Edits, Attempt)> {
    if retry.is_first_attempt()
        && let Some((held, edit_key)) = incoming.frame.and_then(WholeFrame::held_items)
    {
        let (edits, attempt) = decide_with(incoming, known.clone(), held, retry, environment)?;
        if edits.key_before(held) == edit_key {
            return Ok((edits, attempt));
        }
    }
    decide_with(incoming, known, 0, retry, environment)
}

fn decide_with(
    incoming: Incoming<'_>,
    mut known: Known,
    held_messages: usize,
    retry: &RetryState,
    environment: &mut Environment<'_>,
) -> Result<(Edits, Attempt)> {
    let conditions = Conditions::of(incoming, &known, retry, environment)?;
    let mut plan = make_plan(
        incoming,
        &mut known,
        held_messages,
        &conditions,
        environment,
    )?;
    add_transcripts(&mut plan, &known, environment)?;

    // Nothing is left out before it is safe from a power cut.
    let left_out = plan.occurrences.iter().filter(|tracked| !tracked.is_sent());
    let left_out: Vec<_> = left_out
        .filter_map(|tracked| tracked.record.digest)
        .collect();
    environment.files.flush(&left_out)?;

    let history = incoming.history;
    let last = &known.earlier.last_accepted;
    let anchors = known.observation.anchors;
    let wording = environment.settings.wording;
    let mut edits = render(
        history,
        &plan,
        &known.catalog,
        anchors,
        conditions.forms,
        wording,
    );
    cut_hidden_text(history.request, Access::of(&known.conversation), &mut edits);
    if !conditions.dead_links.is_empty() {
        let line = wording.dead_link();
        replace_links(history.request, &conditions.dead_links, &line, &mut edits);
    }
    if retry.cures.tests_vision {
        add_test_picture(history, wording.test_picture(), &mut edits);
    }
    let filled_in = retry.cures.filler_for;
    let filler = filled_in.and_then(|suspect| Filler::find(&plan, &known.catalog, suspect));
    let has_filler = filler.is_some();
    if let Some(filler) = filler {
        filler.add(history, conditions.forms, wording, &mut edits);
    }
    if conditions.takes_breakpoints && known.conversation.is_managed() {
        edits.cache_breakpoints =
            cache_breakpoints(&plan, first_edit(&plan, last), &known.conversation);
    }
    let mut thinking_removed = 0;
    match conditions.workarounds.voided_thinking {
        VoidedThinking::Sent => {}
        VoidedThinking::ProviderDrops => {
            edits.drop_voided_thinking = history.request.has_thinking()
        }
        VoidedThinking::Removed => {
            thinking_removed = remove_voided_thinking(
                history.request,
                last,
                retry.cures.removes_all_thinking,
                &mut edits,
            );
        }
    }

    let outcome = Outcome {
        incoming,
        conditions: &conditions,
        plan: &plan,
        edits: &edits,
        thinking_removed,
        has_filler,
        is_retry: !retry.is_first_attempt(),
        now: environment.now,
        cache_time: environment.cache_time,
    };
    let attempt = Attempt::new(outcome, known);
    Ok((edits, attempt))
}

/// Returns the first place where the plan changes what the provider has already seen.
pub fn first_edit(plan: &Plan, last: &LastAccepted) -> Option<Position> {
    plan.first_change
        .filter(|position| position.message < last.messages)
}

/// Plans until the plan asks nothing more of the store: its copies exist, and its files are there.
fn make_plan(
    incoming: Incoming<'_>,
    known: &mut Known,
    held_messages: usize,
    conditions: &Conditions,
    environment: &mut Environment<'_>,
) -> Result<Plan> {
    let conversation = &known.conversation;
    let observation = &known.observation;
    let last = &known.earlier.last_accepted;
    let mut needed = Vec::new();
    if heeds_need(conversation, &conditions.settings) {
        needed = needed_before_this_turn(incoming.history);
        needed.extend(needed_before_made_up_replies(incoming.history, observation));
    }
    let situation = Situation {
        conversation,
        occurrences: &observation.occurrences,
        progress: &observation.progress,
        has_new_losses: !observation.departed.is_empty(),
        turn: observation.turn,
        unfinished_turns: incoming.history.unfinished_turns(),
        compaction: observation.compaction.as_ref(),
        anchors: observation.anchors,
        planned: &known.earlier.planned,
        settings: &conditions.settings,
        needed: &needed,
    };
    let wanted = wanted_attachments(situation);
    if !wanted.is_empty() {
        storage::read(environment.database, |rows| {
            load::load_attachments(
                rows,
                conversation.family,
                wanted.numbers(),
                &mut known.catalog,
            )
        })?;
    }

    let cache = WarmCache {
        tokens: last.text_tokens.min(incoming.history.tokens()),
        entries: &last.cache_entries,
        unedited: last.unedited_cache_at(environment.cache_time),
    };
    let outlook = Outlook {
        is_cached: conditions.is_cached,
        binds_thinking: conditions.binds_thinking,
        is_on_socket: incoming.frame.and_then(WholeFrame::held_items).is_some(),
        ..Outlook::after(last, conditions.price)
    };
    let wants_notes = environment
        .settings
        .notes
        .unwrap_or(incoming.caller.hides_notes);
    let text_bytes = incoming.text_bytes + untracked_size(incoming.history, &known.catalog);
    let suspects = conditions.suspects(known);
    let mut findings = FileFindings::default();
    loop {
        let plan = plan(PlanInput {
            situation,
            catalog: &known.catalog,
            profile: &conditions.profile,
            wording: environment.settings.wording,
            wants_notes: wants_notes && !conversation.is_child(),
            takes_system_messages: conditions.forms.system_messages,
            has_system_prompt: incoming.history.has_system_prompt(),
            may_make_up_replies: incoming.history.dialect.may_make_up_replies(),
            text_bytes,
            cache: conditions.is_cached.then_some(cache),
            outlook,
            thinking: conditions.thinking.as_ref(),
            prefer: environment.settings.prefer,
            held_messages,
            suspects: &suspects,
            unalterable: &conditions.unalterable,
            is_experiment: conditions.is_experiment,
            hides_only: conditions.hides_only,
            findings: &findings,
            fingerprints: environment.database.fingerprint_key(),
            request_number: last.requests + 1,
        });
        if !plan.wanted_copies.is_empty() {
            make_copies(&plan, conversation, &mut findings, environment);
        } else if !find_missing_files(&plan, &known.catalog, &mut findings, environment) {
            return Ok(plan);
        }
    }
}

fn make_copies(
    plan: &Plan,
    conversation: &Conversation,
    findings: &mut FileFindings,
    environment: &mut Environment<'_>,
) {
    for &(request, of) in &plan.wanted_copies {
        if findings.copies.contains_key(&request) {
            continue;
        }
        // A copy without a row would outlive the forgetting of its attachment.
        let copy = environment.files.fit(request).filter(|copy| {
            let new = NewCopy {
                of,
                kind: CopyKind::Fitted,
                digest: copy.digest,
                file: &copy.file,
            };
            let added = storage::write(environment.database, |rows| {
                rows.add_copy(conversation.family, new)
            });
            added.unwrap_or(false)
        });
        findings.copies.insert(request, copy);
    }
}

/// Returns whether the plan relies on a file that the store has lost, and that was not known of.
fn find_missing_files(
    plan: &Plan,
    catalog: &Catalog,
    findings: &mut FileFindings,
    environment: &Environment<'_>,
) -> bool {
    let known_before = findings.missing.len();
    for (digest, file) in plan.files_from_store(catalog) {
        if !environment.files.has(digest, file) {
            findings.missing.insert(digest);
        }
    }
    findings.missing.len() > known_before
}

/// What could not be stored goes out as it came, so the budget counts it like text.
fn untracked_size(history: &History<'_>, catalog: &Catalog) -> ByteSize {
    let files = history
        .occurrences
        .iter()
        .filter_map(|occurrence| occurrence.file);
    let untracked = files.filter(|file| catalog.known_file(file.blob.digest).is_none());
    untracked.map(|file| ByteSize(file.blob.length)).sum()
}

/// Returns what the model asked for in the turn before this one.
fn needed_before_this_turn(history: &History<'_>) -> Vec<AttachmentId> {
    let turns = &history.turns;
    let start = turns.prompts.iter().nth_back(1).copied().unwrap_or(0);
    history.request.messages[start..turns.last_prompt()]
        .iter()
        .filter(|message| message.role == Role::Assistant)
        .flat_map(needed_in)
        .collect()
}

/// Returns what the model asked for before the place where it now stands for the first time.
///
/// The model cannot ask for a picture that it has not met. So the client has moved that picture down
/// the history, and the reply that follows it there is the client's own.
fn needed_before_made_up_replies(
    history: &History<'_>,
    observation: &Observation,
) -> Vec<AttachmentId> {
    let mut seen = HashSet::new();
    let mut first_messages = HashMap::new();
    for tracked in &observation.occurrences {
        if let Some(id) = tracked.record.own_id()
            && seen.insert(id)
            && tracked.is_answered
            && tracked.fate().is_none()
        {
            first_messages.insert(id, tracked.record.position.message);
        }
    }
    let end = first_messages.values().copied().max().unwrap_or(0);
    let replies = history.request.messages_of(Role::Assistant);
    let mut needed = Vec::new();
    for (index, reply) in replies.take_while(|&(index, _)| index < end) {
        let comes_later = |id: &_| first_messages.get(id).is_some_and(|&first| first > index);
        needed.extend(needed_in(reply).filter(comes_later));
    }
    needed
}

fn needed_in(reply: &Message<'_>) -> impl Iterator<Item = AttachmentId> {
    reply.texts().flat_map(|text| needed_ids(&text.text()))
}
