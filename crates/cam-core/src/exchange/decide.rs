//! Plans a request whose conversation is up to date, and turns the plan into edits.

use std::time::Duration;

use cam_api::AttachmentId;

use super::{
    Environment,
    attempt::{Attempt, Outcome},
    load,
    retry::RetryState,
};
use crate::{
    cost::{CachePrice, cache_lifetime},
    dialects::Caller,
    edits::Edits,
    formats::Format,
    history::{History, HistoryKeys},
    notes::needed_ids,
    observe::Observation,
    plan::{FileFindings, Plan, PlanInput, Situation, WarmCache, plan, wanted_attachments},
    profiles::{Endpoint, Profile},
    render::{cache_breakpoints, remove_voided_thinking, render},
    request::{Position, RequestHead, Role},
    state::{
        Catalog, Conversation, ConversationState, FetchMethod, LastAccepted, PlanSettings,
        VoidedThinking, Workarounds,
    },
    storage::{self, CopyKind, NewCopy, Result},
    units::ByteSize,
    wording::FETCH_TOOL,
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
}

/// What is known of the request's conversation.
pub struct Known {
    pub conversation: Conversation,
    /// Its state before this request.
    pub earlier: ConversationState,
    pub observation: Observation,
    pub catalog: Catalog,
    /// Whether its rows are its own and up to date, so that more may be saved to them.
    pub is_saved: bool,
}

/// How the endpoint will treat this request.
pub struct Conditions {
    pub profile: Profile,
    pub settings: PlanSettings,
    pub workarounds: Workarounds,
    pub cache_lifetime: Duration,
    pub price: CachePrice,
    /// Whether the provider still has the last accepted request in its cache.
    pub is_cached: bool,
    pub binds_thinking: bool,
    pub takes_system_messages: bool,
    pub takes_breakpoints: bool,
}

pub fn decide(
    incoming: Incoming<'_>,
    mut known: Known,
    retry: &RetryState,
    environment: &mut Environment<'_>,
) -> Result<(Edits, Attempt)> {
    let conditions = Conditions::of(incoming, &known, retry, environment)?;
    let plan = make_plan(incoming, &mut known, &conditions, retry, environment)?;

    // Nothing is left out before it is safe from a power cut.
    let left_out = plan.occurrences.iter().filter(|tracked| !tracked.is_sent());
    let left_out: Vec<_> = left_out
        .filter_map(|tracked| tracked.record.digest)
        .collect();
    environment.files.flush(&left_out)?;

    let history = incoming.history;
    let last = &known.earlier.last_accepted;
    let anchors = known.observation.anchors;
    let mut edits = render(
        history,
        &plan,
        &known.catalog,
        anchors,
        conditions.takes_system_messages,
    );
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
                retry.removes_all_thinking,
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

impl Conditions {
    fn of(
        incoming: Incoming<'_>,
        known: &Known,
        retry: &RetryState,
        environment: &Environment<'_>,
    ) -> Result<Self> {
        let history = incoming.history;
        let request = history.request;
        let endpoint = Endpoint {
            format: request.format,
            upstream: &incoming.head.upstream,
            vendor_host: history.dialect.vendor_host(request),
            model: request.model,
        };
        let profile = Profile::of(endpoint, environment.settings.endpoint_rules);
        let mut limits = profile.limits();
        let learned = storage::read(environment.database, |rows| {
            rows.learned_limits(endpoint.upstream, endpoint.model, environment.now)
        })?;
        for (limit, value) in learned.into_iter().chain(retry.limits.clone()) {
            limits.lower(limit, value);
        }

        let is_tool_listed = request.tools_mention(&format!("{FETCH_TOOL}\""));
        let is_fetch_scripted = !is_tool_listed
            && (incoming.caller.has_scripted_fetch || request.tools_mention(FETCH_TOOL));
        let settings = PlanSettings {
            format: request.format,
            model: request.model.to_owned(),
            limits,
            fetch_method: if is_tool_listed || is_fetch_scripted {
                FetchMethod::Tool
            } else {
                FetchMethod::Ask
            },
            is_fetch_scripted,
            revision: known.conversation.selection.revision,
        };

        let workarounds = retry
            .workarounds
            .unwrap_or(known.earlier.planned.workarounds);
        let last = &known.earlier.last_accepted;
        let is_same_history = last.summary == history.turns.summary.map(|summary| summary.key);
        let checks_thinking =
            profile.binds_thinking || workarounds.voided_thinking != VoidedThinking::Sent;
        // What the agent sends itself, the endpoint evidently takes.
        let allows_system_messages = profile.system_messages || request.has_late_system_message();
        let cache_lifetime = cache_lifetime(&profile, request.caching);
        Ok(Self {
            settings,
            workarounds,
            cache_lifetime,
            price: CachePrice::of(&profile, cache_lifetime),
            is_cached: environment.cache_time < last.cached_until
                && last.model == request.model
                && is_same_history,
            binds_thinking: checks_thinking && request.has_thinking(),
            takes_system_messages: allows_system_messages
                && !workarounds.no_system_messages
                && request.format != Format::Gemini,
            takes_breakpoints: profile.cache_needs_breakpoints
                && profile.accepts_breakpoints
                && !workarounds.no_breakpoints,
            profile,
        })
    }
}

/// Plans until the plan asks nothing more of the store: its copies exist, and its files are there.
fn make_plan(
    incoming: Incoming<'_>,
    known: &mut Known,
    conditions: &Conditions,
    retry: &RetryState,
    environment: &mut Environment<'_>,
) -> Result<Plan> {
    let conversation = &known.conversation;
    let observation = &known.observation;
    let last = &known.earlier.last_accepted;
    let mut needed = Vec::new();
    if conversation.is_auto() && conditions.settings.fetch_method == FetchMethod::Ask {
        needed = needed_before_this_turn(incoming.history);
    }
    let situation = Situation {
        conversation,
        occurrences: &observation.occurrences,
        progress: &observation.progress,
        has_new_losses: !observation.departed.is_empty(),
        turn: observation.turn,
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
        price: conditions.price,
        tokens: last.text_tokens.min(incoming.history.tokens()),
        requests: last.requests,
        entries: &last.cache_entries,
    };
    let wants_notes = environment
        .settings
        .notes
        .unwrap_or(incoming.caller.hides_notes);
    let text_bytes = incoming.text_bytes + untracked_size(incoming.history, &known.catalog);
    let mut findings = FileFindings::default();
    loop {
        let plan = plan(PlanInput {
            situation,
            catalog: &known.catalog,
            profile: &conditions.profile,
            wording: environment.settings.wording,
            wants_notes: wants_notes && !conversation.is_child(),
            takes_system_messages: conditions.takes_system_messages,
            text_bytes,
            cache: conditions.is_cached.then_some(cache),
            binds_thinking: conditions.binds_thinking,
            suspects: &retry.suspects,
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

/// Returns what the model asked for in its last words before this turn.
fn needed_before_this_turn(history: &History<'_>) -> Vec<AttachmentId> {
    let earlier = &history.request.messages[..history.turns.last_prompt()];
    let Some(reply) = earlier
        .iter()
        .rfind(|message| message.role == Role::Assistant)
    else {
        return Vec::new();
    };
    reply
        .texts()
        .flat_map(|text| needed_ids(&text.text()))
        .collect()
}
