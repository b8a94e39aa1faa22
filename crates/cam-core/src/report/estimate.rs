//! Estimates the first request of the next turn, by planning it.

use std::{
    collections::{BTreeMap, HashMap},
    time::Duration,
};

use cam_api::{AttachmentId, Estimate, Reason};

use super::Snapshot;
use crate::{
    cost::{CachePrice, Outlook},
    exchange::Settings,
    hash::FingerprintKey,
    observe::{Anchors, RowChange, Tracked},
    plan::{FileFindings, Plan, PlanInput, Situation, WarmCache, plan},
    state::{Fate, IdSet, PlanSettings, Presence},
    units::{ByteSize, Timestamp},
};

impl Snapshot {
    /// Returns the estimate. It makes no copies of images, and supposes each at its largest.
    pub fn estimate(&self, settings: Settings<'_>, now: Timestamp) -> Estimate {
        let planned = &self.state.planned;
        let last = &self.state.last_accepted;
        let (Some(mut plan_settings), Some(profile)) = (
            planned.settings.clone(),
            planned.profile(settings.endpoint_rules),
        ) else {
            return Estimate::default();
        };
        plan_settings.revision = self.conversation.selection.revision;
        let mut anchors = Anchors::default();
        anchors.prompt.tokens_before = last.text_tokens;
        let cache = WarmCache {
            tokens: last.text_tokens,
            entries: &last.cache_entries,
            unedited_tokens: None,
        };
        let price = CachePrice::of(&profile, Duration::from_secs(last.cache_seconds));
        let outlook = Outlook {
            is_cached: now < last.cached_until,
            is_on_socket: last.was_on_socket,
            ..Outlook::after(last, price)
        };
        let plan = plan(PlanInput {
            situation: Situation {
                conversation: &self.conversation,
                occurrences: &self.occurrences_after_this_turn(),
                progress: &self.state.progress,
                has_new_losses: false,
                turn: self.state.progress.turn + 1,
                unfinished_turns: last.unfinished_turns,
                compaction: self.compaction.as_ref(),
                anchors: Some(anchors),
                planned,
                settings: &plan_settings,
                needed: &[],
            },
            catalog: &self.catalog,
            profile: &profile,
            wording: settings.wording,
            wants_notes: false,
            takes_system_messages: false,
            text_bytes: last.text_bytes,
            cache: outlook.is_cached.then_some(cache),
            outlook,
            thinking: last.thinking.as_ref(),
            prefer: settings.prefer,
            held_messages: 0,
            suspects: &BTreeMap::new(),
            is_experiment: false,
            hides_only: false,
            findings: &FileFindings::default(),
            // No record of this plan is saved, so any key will do.
            fingerprints: FingerprintKey([0; 32]),
            request_number: last.requests + 1,
        });
        Estimate {
            bytes: (last.text_bytes + self.planned_size(&plan)).0,
            full_bytes: (last.text_bytes + self.full_size(&plan)).0,
            budget_bytes: plan_settings.limits.request_bytes.0,
            pins_over_budget: self.pins_without_room(&plan),
            voids_thinking: last.binds_thinking && self.follows_from_choices(&plan, &plan_settings),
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
                return tracked.is_restored();
            };
            let is_dropped = selection.has_dropped(record);
            let leaves_by_itself = tracked.fate() == Some(Fate::LeftOut(Reason::EarlierTurn))
                && !earlier.is_kept
                && !is_dropped;
            earlier.fate.is_sent() != tracked.is_sent() && !leaves_by_itself
        })
    }

    fn occurrences_after_this_turn(&self) -> Vec<Tracked> {
        let present = self.records.iter().filter(|record| record.is_present());
        let tracked = present.map(|record| Tracked {
            record: record.clone(),
            is_current: false,
            is_answered: true,
            is_canonical: true,
            change: RowChange::None,
        });
        tracked.collect()
    }

    /// Returns the size of the files and of our own text.
    fn planned_size(&self, plan: &Plan) -> ByteSize {
        let mut size = ByteSize::of(&plan.index_text);
        if let Some(briefing) = &plan.briefing {
            size += ByteSize::of(&briefing.text);
            size += ByteSize::of(briefing.notes.as_deref().unwrap_or_default());
        }
        for tracked in &plan.occurrences {
            let Some(decision) = &tracked.record.decision else {
                continue;
            };
            if decision.fate.is_sent() {
                let file = tracked.outgoing(&self.catalog);
                size += file
                    .map(|(_, file)| file.encoded_size())
                    .unwrap_or_default();
                size += ByteSize::of(decision.label.as_deref().unwrap_or_default());
            } else if let Some(placeholder) = &decision.placeholder {
                size += ByteSize::of(&placeholder.text);
            }
        }
        size
    }

    /// Returns the size of the files if none were left out.
    fn full_size(&self, plan: &Plan) -> ByteSize {
        plan.occurrences
            .iter()
            .filter(|tracked| tracked.record.presence != Presence::PlaceOnly || tracked.is_sent())
            .filter_map(|tracked| self.catalog.file_info(tracked.record.digest?))
            .map(|file| file.encoded_size())
            .sum()
    }

    fn pins_without_room(&self, plan: &Plan) -> Vec<AttachmentId> {
        // A pin on something that was rewound asks for no room.
        let mut wanted = self.state.progress.pruned.clone();
        if let Some(compaction) = &self.compaction {
            wanted.add_all(&compaction.attachments);
        }
        let mut with_room = IdSet::default();
        for tracked in &plan.occurrences {
            wanted.extend(tracked.record.own_id());
            if tracked.fate() != Some(Fate::LeftOut(Reason::Budget)) {
                with_room.extend(tracked.record.own_id());
            }
        }
        let pins = self.conversation.selection.pinned.iter().copied();
        pins.filter(|&id| {
            self.conversation.is_pinned(id) && wanted.contains(id) && !with_room.contains(id)
        })
        .collect()
    }
}
