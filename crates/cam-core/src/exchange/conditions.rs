//! Works out how the endpoint will treat a request, from its profile and from what refusals have shown.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use cam_api::Kind;

use super::{
    Environment,
    decide::{Incoming, Known},
    learn::Evidence,
    retry::RetryState,
    sizes::room_for_images,
};
use crate::{
    cost::{CachePrice, cache_lifetime},
    formats::{Format, has_in_namespace, has_own_breakpoints},
    hash::Digest,
    keys::LinkKey,
    plan::{SentForm, Suspicion},
    profiles::{Endpoint, Limit, Limits, Profile},
    render::{Forms, ToolFiles},
    state::{
        BoundThinking, EndpointRecord, FetchMethod, FileInfo, Guess, IdSet, PlanSettings,
        VoidedThinking, Workarounds,
    },
    storage::{self, Result},
    units::{ByteSize, Timestamp},
    wording::FETCH_TOOL,
};

/// How the endpoint will treat this request.
pub struct Conditions {
    pub profile: Profile,
    pub settings: PlanSettings,
    pub workarounds: Workarounds,
    pub evidence: Evidence,
    /// Whether the request is to go as it came, less what is hidden.
    pub hides_only: bool,
    /// Whether the attempt is to find the cause of a refusal by experiment.
    pub is_experiment: bool,
    /// The pictures that must go as they did when they were refused, or not at all.
    pub unalterable: BTreeMap<Digest, SentForm>,
    /// The attachments that this model has refused.
    pub refused: IdSet,
    pub dead_links: BTreeSet<LinkKey>,
    pub cache_lifetime: Duration,
    pub price: CachePrice,
    /// Whether the provider still has the last accepted request in its cache.
    pub is_cached: bool,
    pub binds_thinking: bool,
    /// Whether thinking that an edit has voided is sent, and could explain a refusal.
    pub may_refuse_thinking: bool,
    /// The request's thinking, if the endpoint checks thinking.
    pub thinking: Option<BoundThinking>,
    pub forms: Forms,
    pub takes_breakpoints: bool,
    /// The files that this attempt experiments with.
    tried_suspects: BTreeMap<Digest, Suspicion>,
    sets_all_aside: bool,
}

impl Conditions {
    pub fn of(
        incoming: Incoming<'_>,
        known: &Known,
        retry: &RetryState,
        environment: &Environment<'_>,
    ) -> Result<Self> {
        let cures = &retry.cures;
        let history = incoming.history;
        let request = history.request;
        let now = environment.now;
        let upstream = &incoming.head.upstream;
        let (confirmed, mut record) = storage::read(environment.database, |rows| {
            let confirmed = rows.learned_limits(upstream, request.model, now)?;
            let record = rows.endpoint_record(upstream, request.model)?;
            Ok((confirmed, record))
        })?;
        let endpoint = Endpoint {
            format: request.format,
            upstream,
            vendor_host: history.dialect.vendor_host(request),
            model: request.model,
            server: &record.server,
            call_id: request.latest_call_id().unwrap_or_default(),
        };
        let guess = record.guess(known.conversation.key, now);
        let hides_only = cures.hides_only.unwrap_or(guess.hides_only);
        let mut workarounds = stored_workarounds(known, &record, now).with(cures.workarounds);
        // Only Anthropic's own format has the setting that drops voided thinking.
        if request.format != Format::Messages && workarounds.voided_thinking != VoidedThinking::Sent
        {
            workarounds.voided_thinking = VoidedThinking::Removed;
        }
        let mut profile = Profile::of(endpoint, environment.settings.endpoint_rules);
        if workarounds.plain_images {
            profile.keep_to_plain_images();
        }

        let mut limits = profile.limits();
        limits.request_bytes = request_bytes(incoming, known, &profile);
        for (limit, value) in confirmed {
            limits.lower(limit, value);
        }
        apply_guess(&mut limits, &guess, &record, incoming, known);
        record.incurable.retain(|incurable| now < incurable.until);
        let evidence = Evidence {
            server: record.server.clone(),
            incurable: record.incurable,
            accepted: record.accepted,
            guess,
            limits,
        };
        for (&limit, &value) in &cures.limits {
            limits.lower(limit, value);
        }

        if let Some(cap) = retry.image_cap() {
            limits.lower(Limit::Images, cap);
        }

        let mut dead_links = BTreeSet::new();
        if known.conversation.is_managed() && !hides_only {
            dead_links = &known.earlier.planned.dead_links | &cures.dead_links;
        }
        let last = &known.earlier.last_accepted;
        let is_same_history = last.summary == history.turns.summary.map(|summary| summary.key);
        let mut refused = still_refused(known, endpoint);
        if !is_same_history {
            refused = refused.without(&known.earlier.planned.refused_without_reason);
        }
        let checks_thinking =
            profile.binds_thinking || workarounds.voided_thinking != VoidedThinking::Sent;
        // What the agent sends itself, the endpoint evidently takes.
        let allows_system_messages = !profile.drops_system_messages
            && (profile.system_messages || request.has_late_system_message());
        let mut tool_files = ToolFiles::InResult;
        if known.conversation.is_managed() && !hides_only {
            tool_files = place_of_tool_files(&profile, workarounds);
        }
        let avoids_breakpoints =
            workarounds.no_breakpoints || hides_only || retry.would_breakpoints_be_new();
        let cache_lifetime = cache_lifetime(&profile, request.caching);
        Ok(Self {
            settings: plan_settings(incoming, known, &profile, limits),
            workarounds,
            evidence,
            hides_only,
            is_experiment: retry.is_experimenting(),
            unalterable: retry.unalterable(),
            refused,
            dead_links,
            cache_lifetime,
            price: CachePrice::of(&profile, cache_lifetime),
            is_cached: environment.cache_time < last.cached_until
                && last.model == request.model
                && is_same_history,
            binds_thinking: checks_thinking && request.has_thinking(),
            may_refuse_thinking: (checks_thinking || request.format == Format::Messages)
                && workarounds.voided_thinking != VoidedThinking::Removed,
            thinking: checks_thinking.then(|| BoundThinking::of(request)),
            forms: Forms {
                system_messages: allows_system_messages
                    && !workarounds.no_system_messages
                    && request.format != Format::Gemini,
                tool_files,
            },
            takes_breakpoints: profile.cache_needs_breakpoints
                && (profile.accepts_breakpoints || has_own_breakpoints(request))
                && !avoids_breakpoints,
            tried_suspects: cures.suspects.clone(),
            sets_all_aside: cures.sets_all_aside,
            profile,
        })
    }

    /// Returns the files that are suspected in this attempt or were refused before. A picture that
    /// the fetch tool made of a refused image is an altered copy, and must not slip past a filter.
    pub fn suspects(&self, known: &Known) -> BTreeMap<Digest, Suspicion> {
        let mut suspects = self.tried_suspects.clone();
        let mut set_aside = &self.refused;
        if self.sets_all_aside {
            set_aside = &known.observation.progress.attachments;
        }
        for number in set_aside.numbers() {
            if let Some(attachment) = known.catalog.attachment_numbered(number) {
                suspects.insert(attachment.digest, Suspicion::SetAside);
            }
        }
        for tracked in &known.observation.occurrences {
            if let (Some(id), Some(digest)) = (tracked.record.id, tracked.record.digest)
                && id.kind == Kind::Image
                && set_aside.contains(id)
            {
                suspects.insert(digest, Suspicion::SetAside);
            }
        }
        suspects
    }
}

/// The usual limit keeps well below the published one, since images can shrink to fit. A PDF cannot,
/// so the limit rises as far as this turn's PDFs need.
fn request_bytes(incoming: Incoming<'_>, known: &Known, profile: &Profile) -> ByteSize {
    /// The room for the turn's text to grow, and for a few images beside the PDFs.
    const SPARE: ByteSize = ByteSize(1_000_000);
    let occurrences = known.observation.occurrences.iter();
    let pdfs: ByteSize = occurrences
        .filter(|tracked| tracked.is_current)
        .filter_map(|tracked| known.catalog.file_info(tracked.record.digest?))
        .filter(|file| file.kind() == Kind::Pdf)
        .map(FileInfo::encoded_size)
        .sum();
    if pdfs > ByteSize::ZERO && incoming.text_bytes + pdfs + SPARE > profile.request_bytes {
        return profile.pdf_request_bytes.max(profile.request_bytes);
    }
    profile.request_bytes
}

fn plan_settings(
    incoming: Incoming<'_>,
    known: &Known,
    profile: &Profile,
    limits: Limits,
) -> PlanSettings {
    let request = incoming.history.request;
    let is_tool_listed = request.tools_mention(&format!("{FETCH_TOOL}\""));
    let is_fetch_scripted = !is_tool_listed
        && (incoming.caller.has_scripted_fetch || request.tools_mention(FETCH_TOOL));
    let may_be_dropped = !profile.namespace_tools || profile.may_drop_namespaces;
    let is_at_risk = may_be_dropped && has_in_namespace(request, FETCH_TOOL);
    let is_tool_dropped = is_at_risk && !profile.namespace_tools;
    PlanSettings {
        format: request.format,
        model: request.model.to_owned(),
        limits,
        fetch_method: if (is_tool_listed || is_fetch_scripted) && !is_tool_dropped {
            FetchMethod::Tool
        } else {
            FetchMethod::Ask
        },
        is_fetch_scripted,
        is_fetch_in_doubt: is_at_risk && !is_tool_dropped,
        revision: known.conversation.selection.revision,
    }
}

fn place_of_tool_files(profile: &Profile, workarounds: Workarounds) -> ToolFiles {
    if workarounds.no_user_message_after_tool {
        ToolFiles::WithPrompt
    } else if workarounds.no_files_in_tool_results || !profile.files_in_tool_results {
        ToolFiles::AfterResults
    } else {
        ToolFiles::InResult
    }
}

/// A conversation takes over the endpoint's workarounds only until its first attachment. Later they
/// would change what the provider has cached.
fn stored_workarounds(known: &Known, record: &EndpointRecord, now: Timestamp) -> Workarounds {
    let planned = &known.earlier.planned;
    if planned.briefing.is_none() && now < record.workarounds_expire {
        return planned.workarounds.with(record.workarounds);
    }
    planned.workarounds
}

fn apply_guess(
    limits: &mut Limits,
    guess: &Guess,
    record: &EndpointRecord,
    incoming: Incoming<'_>,
    known: &Known,
) {
    let occurrences = known.observation.occurrences.iter();
    let wanted_files = occurrences
        .filter(|tracked| tracked.is_wanted())
        .filter_map(|tracked| known.catalog.file_info(tracked.record.digest?));
    let wanted = wanted_files.clone().count() as u64;
    let wanted_pages: u32 = wanted_files.filter_map(|file| file.pages).sum();
    let summary = incoming.history.turns.summary.map(|summary| summary.key);
    for (&limit, &guessed) in &guess.limits {
        let accepted = record.accepted.amount(limit);
        // A guess gives way where it would withhold a file of this turn, unless it is certain.
        let value = match limit {
            // Another conversation may have shown that the model reads such files after all.
            _ if guessed == 0 => (accepted == 0).then_some(0),
            Limit::Images => match guess.full_context {
                Some(full) => (full.summary == summary).then_some(guessed.max(wanted)),
                None => guessed_count(guess, guessed, accepted, wanted),
            },
            Limit::RequestBytes => Some(guessed.max(room_for_images(incoming.text_bytes, wanted))),
            Limit::PdfPages if guess.are_pages_in_doubt => Some(guessed.max(wanted_pages.into())),
            _ => Some(guessed),
        };
        if let Some(value) = value {
            limits.lower(limit, value);
        }
    }
}

/// Returns the limit that a guess sets on the number of images, unless a later request has shown
/// that the number was not at fault.
fn guessed_count(guess: &Guess, guessed: u64, accepted: u64, wanted: u64) -> Option<u64> {
    let too_many = guess.too_many_images;
    if guess.is_count_in_doubt {
        let is_disproved = too_many.is_some_and(|too_many| accepted >= too_many);
        return (!is_disproved).then_some(guessed.max(accepted).max(wanted));
    }
    // The real limit lies anywhere below the number that was refused.
    let highest_worth_trying = |too_many: u64| accepted.max(wanted.min(too_many - 1));
    Some(guessed.max(too_many.map_or(0, highest_worth_trying)))
}

/// Returns the refused attachments that still stay out. Another model gets to try them all, and a
/// pin since the last request asks for one to be tried again.
fn still_refused(known: &Known, endpoint: Endpoint<'_>) -> IdSet {
    let planned = &known.earlier.planned;
    let Some(settings) = &planned.settings else {
        return IdSet::default();
    };
    if planned.upstream != endpoint.upstream || settings.model != endpoint.model {
        return IdSet::default();
    }
    let selection = &known.conversation.selection;
    if settings.revision == selection.revision {
        return planned.refused.clone();
    }
    let pinned = selection.pinned.iter().copied().collect();
    planned.refused.without(&pinned)
}
