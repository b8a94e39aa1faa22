//! Decides the fate of each occurrence, and words what the model reads in its place.
//!
//! [`plan`] is a pure function: it changes nothing, and the same input gives the same plan. So the
//! proxy, a retry and the panel's estimate cannot disagree. Where it wants a smaller copy of an
//! image it says so in the plan, and the caller makes the copy and plans again.

mod budget;
mod draft;
mod duplicates;
mod in_use;
mod index;
mod restore;
mod shedding;
mod timing;
mod undo;

use std::collections::{BTreeMap, HashMap, HashSet};

use cam_api::{AttachmentId, FitCause, Reason};
use draft::Draft;
pub use restore::{ALLOWANCE as RESTORE_ALLOWANCE, heeds_need, wanted_attachments};
use serde::Deserialize;
pub use timing::WarmCache;

use crate::{
    cost::Outlook,
    hash::Digest,
    hash::FingerprintKey,
    observe::{Anchors, RowChange, Tracked},
    profiles::Profile,
    request::Position,
    state::{
        BoundThinking, Briefing, Catalog, Compaction, Conversation, Decision, Fate, FileInfo,
        FittedCopy, Index, OccurrenceKind, PlanSettings, Planned, Presence, Progress,
    },
    units::{ByteSize, Tokens},
    wording::Wording,
};

/// How much of the cache may be written again for the sake of a place in the system prompt.
const CHEAP_REWRITE: Tokens = Tokens(4000);

/// What the user would rather keep small.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Prefer {
    /// The bill. Pictures stay while they are in use, and until leaving is worth its price.
    #[default]
    Cost,
    /// The requests. Earlier turns' pictures and fetched copies always leave at the next prompt.
    Size,
}

/// Where a conversation stands, for the purpose of one plan.
#[derive(Clone, Copy)]
pub struct Situation<'a> {
    /// The conversation, with the user's choices.
    pub conversation: &'a Conversation,
    /// The occurrences that the request has, each with its earlier decision.
    pub occurrences: &'a [Tracked],
    /// What the conversation's requests have shown.
    pub progress: &'a Progress,
    /// Whether the agent has dropped attachments since the request before.
    pub has_new_losses: bool,
    /// The number of the turn that the request ends in.
    pub turn: u32,
    /// How many turns in a row, back from the one before this, ended in a question or an interrupt.
    pub unfinished_turns: u32,
    /// The compaction whose summary the request has.
    pub compaction: Option<&'a Compaction>,
    /// The places after which attachments can be added.
    pub anchors: Option<Anchors>,
    /// What was decided for the conversation before.
    pub planned: &'a Planned,
    /// What this plan is made for.
    pub settings: &'a PlanSettings,
    /// What the model asked for in the turn before this one.
    pub needed: &'a [AttachmentId],
}

/// All that a plan depends on.
#[derive(Clone, Copy)]
pub struct PlanInput<'a> {
    /// Where the conversation stands.
    pub situation: Situation<'a>,
    /// The occurrences' files, and the attachments that [`wanted_attachments`] names.
    pub catalog: &'a Catalog,
    /// The facts about the endpoint.
    pub profile: &'a Profile,
    /// The words for the model.
    pub wording: &'a Wording,
    /// Whether the briefing asks the model for notes.
    pub wants_notes: bool,
    /// Whether the endpoint takes a privileged message in the middle of the history.
    pub takes_system_messages: bool,
    /// Whether the request has a system prompt that the briefing can join. A new one would displace
    /// the server's default, and some servers take none.
    pub has_system_prompt: bool,
    /// Whether the agent may have written replies itself, to uploads that the model never saw.
    pub may_make_up_replies: bool,
    /// The size of the request without the attachments that are tracked.
    pub text_bytes: ByteSize,
    /// What the provider has cached of this request, if anything.
    pub cache: Option<WarmCache<'a>>,
    /// What an edit is weighed against.
    pub outlook: Outlook,
    /// The thinking that an edit could void, if the endpoint checks thinking.
    pub thinking: Option<&'a BoundThinking>,
    /// What the user would rather keep small.
    pub prefer: Prefer,
    /// How many of the messages do not have to be uploaded, because the server holds them.
    pub held_messages: usize,
    /// The files that the provider has refused, although they look sound.
    pub suspects: &'a BTreeMap<Digest, Suspicion>,
    /// The pictures that may go only in the form that is given here.
    pub unalterable: &'a BTreeMap<Digest, SentForm>,
    /// Whether the plan is to find out why the provider has refused the request.
    pub is_experiment: bool,
    /// Whether the endpoint takes the request only as it came, less what is hidden.
    pub hides_only: bool,
    /// What the store has said about files so far.
    pub findings: &'a FileFindings,
    /// The key for the fingerprints of files that are put back.
    pub fingerprints: FingerprintKey,
    /// The number of this request in its conversation.
    pub request_number: u64,
}

/// What to try with a file that looks sound and that the provider has refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Suspicion {
    /// Send a freshly encoded copy.
    Reencode,
    /// Leave it out.
    SetAside,
}

/// The form in which a picture has gone out.
#[derive(Debug, Clone)]
pub struct SentForm {
    /// The copy, if the original did not go.
    pub copy: Option<FittedCopy>,
    /// Why that copy was made.
    pub fit_cause: Option<FitCause>,
}

/// The answers to what earlier plans for the same request asked of the store.
#[derive(Debug, Default)]
pub struct FileFindings {
    /// The files that should be stored, and are not.
    pub missing: HashSet<Digest>,
    /// The copies that were made, and `None` for those that could not be.
    pub copies: HashMap<CopyRequest, Option<FittedCopy>>,
}

/// Asks for a copy of an image within some limits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct CopyRequest {
    /// The original.
    pub digest: Digest,
    /// The longest edge of the copy, in pixels.
    pub max_edge: u64,
    /// The shortest edge of the copy, which is padded to reach it.
    pub min_edge: u32,
    /// The largest size of the copy's base64.
    pub max_size: ByteSize,
}

/// What is to become of one request.
#[derive(Debug)]
pub struct Plan {
    /// Every occurrence in order, restored ones included, each with its new decision.
    pub occurrences: Vec<Tracked>,
    /// Whether it does nothing but withhold what is hidden.
    pub hides_only: bool,
    /// The message that tells the model what placeholders mean.
    pub briefing: Option<Briefing>,
    /// The index, if this plan has written it anew.
    pub new_index: Option<Index>,
    /// The text that follows the summary. It is empty when there is nothing to list.
    pub index_text: String,
    /// The first place that the model will see otherwise than in the last accepted request.
    pub first_change: Option<Position>,
    /// The copies that the plan has supposed, each at the largest size allowed. It is only an
    /// estimate until this list is empty.
    pub wanted_copies: Vec<(CopyRequest, Option<AttachmentId>)>,
}

/// Plans one request.
pub fn plan(input: PlanInput<'_>) -> Plan {
    let situation = input.situation;
    if !input.is_managed() {
        return plan_hiding_only(input);
    }
    let restored = restore::put_back(input);
    let mut occurrences: Vec<&Tracked> = situation.occurrences.iter().chain(&restored).collect();
    occurrences.sort_by_key(|tracked| tracked.record.position.order());
    let new_index = index::write(input, &occurrences);
    let index_text = index::text(situation, new_index.as_ref());

    let mut drafts: Vec<_> = occurrences
        .into_iter()
        .map(|tracked| Draft::new(tracked, input))
        .collect();
    duplicates::point_to_one_copy(&mut drafts);
    if input.prefer == Prefer::Cost {
        in_use::keep(&mut drafts, input);
    }
    undo::keep_pointers(&mut drafts);
    shedding::shed_long_turn(&mut drafts, input);
    if input.prefer == Prefer::Cost {
        timing::wait_for_cheap_moment(&mut drafts, input);
    }
    let room = budget::room_for_files(&drafts, input, ByteSize::of(&index_text));
    let wanted_copies = budget::enforce(&mut drafts, input, room);
    duplicates::drop_dangling_pointers(&mut drafts);
    if input.prefer == Prefer::Cost {
        undo::undo_wrong_guess(&mut drafts, input, room);
        undo::point_to_originals(&mut drafts);
    }

    Plan {
        briefing: briefing(input, !drafts.is_empty()),
        new_index,
        index_text,
        wanted_copies,
        ..Plan::of(drafts, input)
    }
}

/// Plans a request that is to go out as it came, less what the user has hidden.
fn plan_hiding_only(input: PlanInput<'_>) -> Plan {
    let occurrences = input.situation.occurrences.iter();
    let drafts = occurrences
        .filter(|tracked| tracked.record.presence != Presence::PlaceOnly)
        .map(|tracked| Draft::hiding_only(tracked, input));
    Plan::of(drafts.collect(), input)
}

/// The briefing goes out with the first attachment, so that nothing has to be put before it later.
fn briefing(input: PlanInput<'_>, has_occurrences: bool) -> Option<Briefing> {
    let situation = input.situation;
    let fetch_method = situation.settings.fetch_method;
    let earlier = &situation.planned.briefing;
    let is_current = earlier
        .as_ref()
        .is_some_and(|earlier| earlier.fetch_method == fetch_method);
    let has_attachments = !situation.progress.attachments.is_empty() || has_occurrences;
    if is_current || !has_attachments {
        return earlier.clone();
    }
    let is_rewrite_cheap = input.cache.is_none() || input.outlook.context < CHEAP_REWRITE;
    let has_seen_all =
        !input.may_make_up_replies || !situation.occurrences.iter().any(Tracked::may_be_unseen);
    Some(Briefing {
        fetch_method,
        text: input.wording.briefing(situation.settings, has_seen_all),
        notes: input.wants_notes.then(|| input.wording.notes_instruction()),
        reminder: input.wording.reminder(has_seen_all),
        as_system_message: input.takes_system_messages,
        in_system_prompt: input.has_system_prompt
            && is_rewrite_cheap
            && !input.outlook.binds_thinking,
        needs_system_prompt: true,
    })
}

impl PlanInput<'_> {
    /// Returns whether the plan may do more than withhold what is hidden.
    fn is_managed(&self) -> bool {
        self.situation.conversation.is_managed() && !self.hides_only
    }
}

impl Situation<'_> {
    /// Returns whether an attachment is among the last to give way: a pin, or with Auto-select off
    /// one that the model has just asked for.
    fn has_priority(&self, id: AttachmentId) -> bool {
        let is_asked_for = !self.conversation.is_auto() && self.needed.contains(&id);
        self.conversation.is_pinned(id) || is_asked_for
    }

    /// Returns whether the last accepted plan was made for the same settings and choices.
    fn is_unchanged(&self) -> bool {
        self.planned.settings.as_ref() == Some(self.settings)
    }

    /// Returns the same, whatever has become of the limits.
    fn has_same_model_and_choices(&self) -> bool {
        self.planned.settings.as_ref().is_some_and(|earlier| {
            earlier.model == self.settings.model && earlier.revision == self.settings.revision
        })
    }
}

impl Plan {
    fn of(drafts: Vec<Draft<'_>>, input: PlanInput<'_>) -> Self {
        let first_change = drafts.iter().find(|draft| draft.is_change());
        Self {
            first_change: first_change.map(|draft| draft.record().position),
            occurrences: drafts
                .into_iter()
                .map(|draft| draft.decide(input))
                .collect(),
            hides_only: !input.is_managed(),
            briefing: None,
            new_index: None,
            index_text: String::new(),
            wanted_copies: Vec::new(),
        }
    }

    /// Returns the files that the plan takes from the store, because the request lacks them.
    pub fn files_from_store<'a>(&'a self, catalog: &'a Catalog) -> Vec<(Digest, &'a FileInfo)> {
        let from_store = |tracked: &&Tracked| {
            tracked.record.presence == Presence::PlaceOnly || tracked.copy().is_some()
        };
        let sent = self.occurrences.iter().filter(|tracked| tracked.is_sent());
        sent.filter(from_store)
            .filter_map(|tracked| tracked.outgoing(catalog))
            .collect()
    }

    /// Returns the occurrences whose decision has to be saved if the provider accepts the plan.
    pub fn changed(&self) -> impl Iterator<Item = &Tracked> {
        self.occurrences
            .iter()
            .filter(|tracked| tracked.change != RowChange::None)
    }
}

impl Tracked {
    /// Returns the copy that is sent in place of its original.
    pub fn copy(&self) -> Option<&FittedCopy> {
        self.record.decision.as_ref()?.copy.as_ref()
    }

    /// Returns the file that goes out when it is sent. A forgotten one has none.
    pub fn outgoing<'a>(&'a self, catalog: &'a Catalog) -> Option<(Digest, &'a FileInfo)> {
        if let Some(copy) = self.copy() {
            return Some((copy.digest, &copy.file));
        }
        let digest = self.record.digest?;
        Some((digest, catalog.file_info(digest)?))
    }

    /// Returns whether a reply follows it, although `cam` has never sent it.
    fn may_be_unseen(&self) -> bool {
        let decision = self.record.decision.as_ref();
        let is_left_out = |made: &Decision| made.fate == Fate::LeftOut(Reason::EarlierTurn);
        self.is_answered
            && self.record.kind == OccurrenceKind::Upload
            && decision.is_none_or(|made| is_left_out(made) && made.label.is_none())
    }

    /// Returns whether `cam` has put it back.
    pub fn is_restored(&self) -> bool {
        self.record.kind == OccurrenceKind::Restored
    }
}
