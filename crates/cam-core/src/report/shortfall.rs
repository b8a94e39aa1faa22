//! Finds what the user wants sent and a plan has no room for, and which limit is the cause.

use std::collections::BTreeMap;

use cam_api::{AttachmentId, ExceededLimit, Kind, Reason, Shortfall};

use super::Snapshot;
use crate::{
    access::Access,
    plan::{Plan, RESTORE_ALLOWANCE},
    profiles::Limits,
    state::{Compaction, Fate, IdSet},
};

const NO_ROOM: Option<Fate> = Some(Fate::LeftOut(Reason::Budget));

/// How much of each limit a plan would use if it left out nothing for lack of room.
#[derive(Default)]
struct Demand {
    bytes: u64,
    images: u64,
    pages: u64,
}

impl Snapshot {
    /// Returns the pinned or checked attachments that a plan has no room for.
    pub(super) fn shortfalls(
        &self,
        plan: &Plan,
        compaction: Option<&Compaction>,
        limits: Limits,
    ) -> Vec<Shortfall> {
        if !self.conversation.is_managed() {
            return Vec::new();
        }
        let mut in_plan = IdSet::default();
        let mut with_room = IdSet::default();
        for tracked in &plan.occurrences {
            in_plan.extend(tracked.record.own_id());
            if tracked.fate() != NO_ROOM {
                with_room.extend(tracked.record.own_id());
            }
        }
        // What was rewound or withdrawn asks for no room.
        let mut candidates = self.state.progress.pruned.clone();
        if let Some(compaction) = compaction {
            candidates.add_all(&compaction.attachments);
        }
        candidates = candidates.without(&self.state.progress.withdrawn);
        candidates.add_all(&in_plan);
        if !self.conversation.is_child() {
            candidates.add_all(&self.conversation.followed_project_pins());
        }

        let demand = self.demand(plan);
        let mut by_limit = BTreeMap::<_, Vec<AttachmentId>>::new();
        for number in candidates.without(&with_room).numbers() {
            if let Some(attachment) = self.catalog.attachment_numbered(number)
                && attachment.file.defect.is_none()
                && self.is_chosen(attachment.id)
            {
                let limit = if in_plan.contains(attachment.id) {
                    demand.exceeded_limit(attachment.id.kind, limits)
                } else {
                    (ExceededLimit::RestoredTokens, RESTORE_ALLOWANCE.0)
                };
                by_limit.entry(limit).or_default().push(attachment.id);
            }
        }
        let shortfall = |((limit, value), ids)| Shortfall { limit, value, ids };
        by_limit.into_iter().map(shortfall).collect()
    }

    fn is_chosen(&self, id: AttachmentId) -> bool {
        let conversation = &self.conversation;
        let is_kept = conversation.is_pinned(id) || !conversation.is_auto();
        is_kept && Access::of(conversation).attachment(id).is_ok()
    }

    fn demand(&self, plan: &Plan) -> Demand {
        let mut demand = Demand::default();
        for tracked in &plan.occurrences {
            if (tracked.is_sent() || tracked.fate() == NO_ROOM)
                && let Some((_, file)) = tracked.outgoing(&self.catalog)
            {
                demand.bytes += file.encoded_size().0;
                demand.images += u64::from(file.kind() == Kind::Image);
                demand.pages += u64::from(file.pages.unwrap_or(0));
            }
        }
        demand
    }
}

impl Demand {
    /// Returns the limit that bears most on attachments of a kind, with its value.
    fn exceeded_limit(&self, kind: Kind, limits: Limits) -> (ExceededLimit, u64) {
        let (limit, count, most) = match kind {
            Kind::Image => (ExceededLimit::Images, self.images, limits.images),
            Kind::Pdf => (ExceededLimit::PdfPages, self.pages, limits.pdf_pages),
        };
        let share_of_count = count as f64 / most as f64;
        let share_of_bytes = self.bytes as f64 / limits.request_bytes.0 as f64;
        if count > most && share_of_count >= share_of_bytes {
            return (limit, most);
        }
        (ExceededLimit::RequestBytes, limits.request_bytes.0)
    }
}
