//! Estimates the first request of the next turn, by planning it.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    time::Duration,
};

use cam_api::{Estimate, Reason};

use super::Snapshot;
use crate::{
    cost::{CachePrice, Outlook},
    exchange::Settings,
    hash::FingerprintKey,
    keys::SummaryKey,
    observe::{Anchors, RowChange, Tracked},
    plan::{CopyRequest, FileFindings, Plan, PlanInput, Situation, WarmCache, heeds_need, plan},
    profiles::Profile,
    state::{Compaction, Fate, InterruptedTurn, OccurrenceKind, OccurrenceRecord, PlanSettings},
    units::{Timestamp, Tokens},
};

/// An estimate, and what would make it better.
#[derive(Debug, Default)]
pub struct Forecast {
    /// The estimate.
    pub estimate: Estimate,
    /// The copies of images that it has supposed at their largest, since their sizes are unknown.
    pub unmeasured_copies: Vec<CopyRequest>,
}

/// The next request, as far as it can be known before the user has written it.
struct NextRequest<'a> {
    settings: Settings<'a>,
    plan_settings: PlanSettings,
    profile: Profile,
    occurrences: Vec<Tracked>,
    compaction: Option<Compaction>,
    findings: &'a FileFindings,
    now: Timestamp,
}

impl Snapshot {
    /// Plans the next request. `findings` has the copies of images that have been measured.
    pub fn forecast(
        &self,
        settings: Settings<'_>,
        findings: &FileFindings,
        now: Timestamp,
    ) -> Forecast {
        let planned = &self.state.planned;
        let last = &self.state.last_accepted;
        let (Some(mut plan_settings), Some(profile)) = (
            planned.settings.clone(),
            planned.profile(settings.endpoint_rules),
        ) else {
            return Forecast::default();
        };
        plan_settings.revision = self.conversation.selection.revision;
        let next = NextRequest {
            settings,
            plan_settings,
            profile,
            occurrences: self.occurrences_after_this_turn(),
            compaction: self.next_compaction(),
            findings,
            now,
        };

        // On a WebSocket the server holds the history, until an edit makes it travel again.
        let held_messages = if self.is_on_socket() {
            last.messages
        } else {
            0
        };
        let mut plan = self.plan(&next, held_messages);
        let is_edited = plan
            .first_change
            .is_some_and(|at| at.message < held_messages);
        if is_edited {
            plan = self.plan(&next, 0);
        }
        let is_increment = self.is_on_socket() && !is_edited;

        let limits = next.plan_settings.limits;
        let shortfalls = self.shortfalls(&plan, next.compaction.as_ref(), limits);
        let without_room = shortfalls.iter().flat_map(|shortfall| &shortfall.ids);
        let pins_over_budget = without_room.filter(|&&id| self.conversation.is_pinned(id));
        let sent = plan
            .occurrences
            .iter()
            .filter(|tracked| is_visible(tracked));
        let sent: BTreeSet<_> = sent.filter_map(|tracked| tracked.record.id).collect();
        let binds_thinking = self.binds_thinking();
        let estimate = Estimate {
            bytes: self.planned_size(&plan, is_increment).0,
            is_upper_bound: !plan.wanted_copies.is_empty(),
            full_bytes: self.direct_size(&plan).0,
            budget_bytes: limits.request_bytes.0,
            sent: sent.into_iter().collect(),
            pins_over_budget: pins_over_budget.copied().collect(),
            shortfalls,
            binds_thinking,
            voids_thinking: binds_thinking && self.follows_from_choices(&plan, &next.plan_settings),
        };
        Forecast {
            estimate,
            unmeasured_copies: plan.wanted_copies.iter().map(|&(copy, _)| copy).collect(),
        }
    }

    fn plan(&self, next: &NextRequest<'_>, held_messages: usize) -> Plan {
        let last = &self.state.last_accepted;
        let is_compacted = self.is_just_compacted();
        let mut anchors = Anchors {
            is_prompt_new: true,
            ..Anchors::default()
        };
        anchors.prompt.message = last.messages;
        anchors.prompt.tokens_before = last.text_tokens;
        let cache = WarmCache {
            tokens: last.text_tokens,
            entries: &last.cache_entries,
            unedited: last.unedited_cache_at(next.now),
        };
        let price = CachePrice::of(&next.profile, Duration::from_secs(last.cache_seconds));
        let outlook = Outlook {
            is_cached: next.now < last.cached_until && !is_compacted,
            is_on_socket: self.is_on_socket(),
            binds_thinking: self.binds_thinking(),
            ..Outlook::after(last, price)
        };
        let mut needed = &last.needed[..];
        if is_compacted || !heeds_need(&self.conversation, &next.plan_settings) {
            needed = &[];
        }
        plan(PlanInput {
            situation: Situation {
                conversation: &self.conversation,
                occurrences: &next.occurrences,
                progress: &self.state.progress,
                has_new_losses: is_compacted,
                turn: self.state.progress.turn + 1,
                unfinished_turns: last.unfinished_turns,
                compaction: next.compaction.as_ref(),
                anchors: Some(anchors),
                planned: &self.state.planned,
                settings: &next.plan_settings,
                needed,
            },
            catalog: &self.catalog,
            profile: &next.profile,
            wording: next.settings.wording,
            wants_notes: false,
            takes_system_messages: false,
            has_system_prompt: false,
            may_make_up_replies: false,
            text_bytes: self.text_size(),
            cache: outlook.is_cached.then_some(cache),
            outlook,
            thinking: last.thinking.as_ref().filter(|_| !is_compacted),
            prefer: next.settings.prefer,
            held_messages,
            suspects: &BTreeMap::new(),
            hides_only: false,
            unalterable: &BTreeMap::new(),
            is_experiment: false,
            findings: next.findings,
            // No record of this plan is saved, so any key will do.
            fingerprints: FingerprintKey([0; 32]),
            request_number: last.requests + 1,
        })
    }

    /// Returns whether the model has written a summary that no request has shown yet.
    fn is_just_compacted(&self) -> bool {
        let sizes = &self.state.last_accepted.sizes;
        sizes.after_compaction.is_some() && self.state.progress.pending_compaction.is_some()
    }

    /// Returns whether the next request will have thinking that an edit would void. That may be
    /// only the latest reply's, which no request has had yet.
    fn binds_thinking(&self) -> bool {
        let last = &self.state.last_accepted;
        let thinking = last.thinking.as_ref();
        let has_some = thinking.is_some_and(|thinking| thinking.after(0) > Tokens::ZERO);
        (last.binds_thinking || has_some) && !self.is_just_compacted()
    }

    /// Returns whether the agent will send only what is new.
    pub(super) fn is_on_socket(&self) -> bool {
        self.state.last_accepted.was_on_socket
            && self.state.last_accepted.sizes.after_compaction.is_none()
    }

    /// Returns the compaction whose summary the next request will have.
    fn next_compaction(&self) -> Option<Compaction> {
        match &self.state.progress.pending_compaction {
            Some(pending) if self.is_just_compacted() => Some(Compaction {
                summary: SummaryKey(0),
                turn_offset: 0,
                attachments: pending.attachments.clone(),
                interrupted: InterruptedTurn::default(),
                index: None,
            }),
            _ => self.compaction.clone(),
        }
    }

    /// Returns whether a choice that the user has made since the last request changes what the
    /// model has seen, where it would otherwise have stayed as it is.
    fn follows_from_choices(&self, plan: &Plan, settings: &PlanSettings) -> bool {
        if self.state.planned.settings.as_ref() == Some(settings) {
            return false;
        }
        let selection = &self.conversation.selection;
        let present = self.records.iter().filter(|record| record.is_present());
        let earlier: HashMap<_, _> = present
            .filter_map(|record| Some((record.key, record.decision.as_ref()?)))
            .collect();
        plan.occurrences.iter().any(|tracked| {
            let record = &tracked.record;
            let Some(earlier) = earlier.get(&record.key) else {
                let is_among_seen = record.position.message < self.state.last_accepted.messages;
                return tracked.is_restored() && is_among_seen;
            };
            let is_dropped = selection.has_dropped(record);
            let leaves_by_itself = tracked.fate() == Some(Fate::LeftOut(Reason::EarlierTurn))
                && !earlier.is_kept
                && !is_dropped;
            earlier.fate.is_sent() != tracked.is_sent() && !leaves_by_itself
        })
    }

    fn occurrences_after_this_turn(&self) -> Vec<Tracked> {
        let mut records: Vec<_> = self
            .records
            .iter()
            .filter(|record| record.is_present())
            .collect();
        if let Some(after) = self.state.last_accepted.sizes.after_compaction
            && self.is_just_compacted()
        {
            records.retain(|record| after.keeps_uploads && record.kind == OccurrenceKind::Upload);
        }
        let progress = &self.state.progress;
        // What the provider never accepted has had no reply, so its turn goes on.
        let awaits_reply = |record: &OccurrenceRecord| {
            record.decision.is_none() && record.turn == progress.turn && !progress.is_imported
        };
        let tracked = records.into_iter().map(|record| Tracked {
            record: record.clone(),
            is_current: awaits_reply(record),
            is_answered: !awaits_reply(record),
            is_canonical: true,
            change: RowChange::None,
        });
        tracked.collect()
    }
}

/// Returns whether the model sees the picture, here or in another place.
fn is_visible(tracked: &Tracked) -> bool {
    tracked.is_sent() || matches!(tracked.fate(), Some(Fate::SameAs(_)))
}
