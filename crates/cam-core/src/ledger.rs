//! A conversation's state: each occurrence that we have seen, its fate, and the text that we added for it.
//!
//! It is stored as JSON, so a field may be added with a default but never renamed. Times are Unix microseconds.

use std::collections::{BTreeSet, HashMap};

use cam_api::{AttachmentId, Reason, Reference, Turn};
use serde::{Deserialize, Serialize};

use crate::{
    catalog::{Catalog, Facts, Selection},
    hash::Digest,
    limits::Limits,
    view::{Format, Position},
};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    /// Those that the latest request had come last, in its order.
    pub records: Vec<Record>,
    pub turn: u32,
    /// The latest compactions, oldest first.
    pub epochs: Vec<Epoch>,
    /// The one whose summary the latest request had.
    pub epoch: Option<usize>,
    /// A summary was asked for, of so many messages, and has not come back yet.
    pub compacting: Option<usize>,
    pub briefing: Option<Briefing>,
    pub setting: Option<Setting>,
    pub learned: Learned,
    pub references: Vec<Reference>,
    /// The first words of each turn that has an attachment.
    pub turns: Vec<Turn>,
    /// Where the plan may add attachments to the latest request.
    #[serde(skip)]
    pub anchors: Anchors,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// Of an occurrence that we added, the key of the message that it follows.
    pub place: u64,
    pub digest: Digest,
    /// Only a view of many attachments has none. An ID that the catalog lacks was forgotten.
    pub id: Option<AttachmentId>,
    pub role: Use,
    pub presence: Presence,
    pub turn: u32,
    /// Zero for one that was already old when we first saw it, which any uncheck therefore covers.
    pub seen: u64,
    pub current: bool,
    pub answered: bool,
    /// Tokens of text before it.
    pub offset: u64,
    pub fate: Option<Fate>,
    /// When the model's view of it last changed.
    pub since: u64,
    /// It stayed past its turn by the user's choice, so the user's choice takes it out at once.
    pub held: bool,
    /// What goes out in the original's place.
    pub copy: Option<StoredCopy>,
    pub label: Option<String>,
    pub placeholder: Option<Placeholder>,
    #[serde(skip)]
    pub at: Position,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Use {
    Upload,
    Tool,
    /// What our fetch tool returned.
    View,
    /// We put it back, since the history had lost it.
    Restored,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Presence {
    Here,
    /// Here, but the format allows no text in its place.
    Fixed,
    /// Its place is here, but not its bytes: the agent left a marker, or we add it.
    Marked,
    /// Compacted away, or pruned without a marker.
    Gone,
    /// Rewound.
    Abandoned,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Sent,
    /// Due to leave, and sent until a moment when that costs no cache.
    Waiting,
    LeftOut(Reason),
    SameAs(AttachmentId),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredCopy {
    pub digest: Digest,
    pub facts: Facts,
}

/// It is written again only when the fate or the way back changes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Placeholder {
    pub fate: Fate,
    pub recall: Recall,
    pub text: String,
}

/// How the model gets an attachment back.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Recall {
    Tool,
    /// By replying `need IMG-004`.
    Ask,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Epoch {
    /// The summary's key.
    pub key: u64,
    /// The number of the turn before the first prompt that follows or survives it.
    pub base: i64,
    /// What the conversation had when it was compacted.
    pub carried: BTreeSet<AttachmentId>,
    pub index: Option<Index>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Index {
    pub recall: Recall,
    pub heading: String,
    pub lines: Vec<(AttachmentId, String)>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Briefing {
    pub recall: Recall,
    pub text: String,
    /// Follows each batch of placeholders, for models that lose sight of one distant briefing.
    pub reminder: String,
    /// Where no privileged message can stand beside the first attachment: whether it joins the system prompt.
    pub on_top: bool,
}

/// What the latest plan was made for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setting {
    pub format: Format,
    pub model: String,
    pub limits: Limits,
    pub recall: Recall,
    /// The tool's replies pass through a script, which gives back less than a direct call.
    pub scripted: bool,
    /// Of the selection.
    pub revision: u64,
}

/// What refusals have shown of this conversation's account and endpoint.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Learned {
    pub thinking: Thinking,
    pub no_cache_marks: bool,
    pub no_system_entries: bool,
}

/// What becomes of signed thinking that an edit voids.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Thinking {
    #[default]
    Unchecked,
    ProviderDrops,
    WeDrop,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Anchors {
    pub summary: Anchor,
    pub prompt: Anchor,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Anchor {
    pub key: u64,
    pub message: usize,
    pub offset: u64,
}

impl Fate {
    pub fn is_sent(self) -> bool {
        matches!(self, Self::Sent | Self::Waiting)
    }
}

impl Record {
    pub fn new(place: u64, digest: Digest, id: Option<AttachmentId>, role: Use, turn: u32) -> Self {
        Self {
            place,
            digest,
            id,
            role,
            presence: Presence::Marked,
            turn,
            seen: 0,
            current: false,
            answered: false,
            offset: 0,
            fate: None,
            since: 0,
            held: false,
            copy: None,
            label: None,
            placeholder: None,
            at: Position::default(),
        }
    }

    pub fn is_live(&self) -> bool {
        !matches!(self.presence, Presence::Gone | Presence::Abandoned)
    }

    pub fn is_sent(&self) -> bool {
        self.is_live() && self.fate.is_some_and(Fate::is_sent)
    }

    /// The attachment that it is an occurrence of, unless it is a view.
    pub fn own_id(&self) -> Option<AttachmentId> {
        self.id.filter(|_| self.role != Use::View)
    }

    pub fn is_pinned(&self, selection: &Selection) -> bool {
        self.own_id()
            .is_some_and(|id| selection.pinned.contains(&id))
    }

    /// Whether it is sent past its turn, unless it is unchecked.
    pub fn outlasts_turn(&self, selection: &Selection) -> bool {
        self.is_pinned(selection) || !selection.auto && self.role != Use::View
    }

    /// The content that goes out when it is sent. `None` once it is forgotten.
    pub fn outgoing<'a>(&'a self, catalog: &'a Catalog) -> Option<(Digest, &'a Facts)> {
        match &self.copy {
            Some(copy) => Some((copy.digest, &copy.facts)),
            None => Some((self.digest, catalog.facts.get(&self.digest)?)),
        }
    }
}

impl Ledger {
    pub fn live(&self) -> impl DoubleEndedIterator<Item = &Record> + Clone {
        self.records.iter().filter(|record| record.is_live())
    }

    /// The occurrences of attachments that no rewind has taken back, in the history or not.
    pub fn standing(&self) -> impl DoubleEndedIterator<Item = &Record> {
        self.records
            .iter()
            .filter(|record| record.own_id().is_some() && record.presence != Presence::Abandoned)
    }

    pub fn ids(&self) -> BTreeSet<AttachmentId> {
        self.records.iter().filter_map(Record::own_id).collect()
    }

    pub fn current_epoch(&self) -> Option<&Epoch> {
        self.epochs.get(self.epoch?)
    }

    /// Empty when there is nothing to index.
    pub fn index_text(&self) -> String {
        let index = self.current_epoch().and_then(|epoch| epoch.index.as_ref());
        let Some(Index { heading, lines, .. }) = index.filter(|index| !index.lines.is_empty())
        else {
            return String::new();
        };
        lines
            .iter()
            .fold(heading.clone(), |text, (_, line)| text + "\n" + line)
    }

    /// Those that the user unchecked and has not sent again since.
    pub fn unchecked(&self, selection: &Selection) -> BTreeSet<AttachmentId> {
        let mut ids: BTreeSet<_> = selection.unchecked.keys().copied().collect();
        for record in self.standing() {
            if let Some(id) = record.id
                && selection
                    .unchecked
                    .get(&id)
                    .is_some_and(|&at| record.seen > at)
            {
                ids.remove(&id);
            }
        }
        ids
    }

    /// Undoes the plans made since `before`, and keeps what was observed.
    pub fn take_back(&mut self, before: &Self) {
        let earlier: HashMap<_, _> = before
            .records
            .iter()
            .map(|record| ((record.place, record.digest), record))
            .collect();
        for record in &mut self.records {
            let old = earlier.get(&(record.place, record.digest));
            record.fate = old.and_then(|old| old.fate);
            record.since = old.map_or(0, |old| old.since);
            record.copy = old.and_then(|old| old.copy.clone());
            record.label = old.and_then(|old| old.label.clone());
            record.placeholder = old.and_then(|old| old.placeholder.clone());
        }
        self.setting = before.setting.clone().or(self.setting.take());
        self.learned = before.learned;
    }

    /// Wipes all that was written about these attachments. Their records stay, or the history would bring them back.
    pub fn forget(&mut self, ids: &BTreeSet<AttachmentId>) {
        let is_forgotten = |record: &Record| record.id.is_some_and(|id| ids.contains(&id));
        let turns: BTreeSet<_> = self
            .records
            .iter()
            .filter(|record| is_forgotten(record))
            .map(|record| record.turn)
            .collect();
        self.turns
            .iter_mut()
            .filter(|turn| turns.contains(&turn.number))
            .for_each(|turn| turn.words.clear());
        for record in self
            .records
            .iter_mut()
            .filter(|record| is_forgotten(record))
        {
            record.copy = None;
            record.label = None;
            record.placeholder = None;
            record.fate = Some(Fate::LeftOut(Reason::Forgotten));
        }
        for index in self
            .epochs
            .iter_mut()
            .filter_map(|epoch| epoch.index.as_mut())
        {
            index.lines.retain(|(id, _)| !ids.contains(id));
        }
    }
}
