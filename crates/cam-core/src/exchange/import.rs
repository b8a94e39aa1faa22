//! Takes in the histories that an agent had in the past, as its own files record them.
//!
//! Such a history goes through the first half of an exchange, so that its pictures are admitted,
//! numbered and hidden by the same rules as those of a request. Nothing is planned or sent.
//!
//! A conversation that has made requests through `cam` keeps all that they have established. It only
//! gains the attachments that it lacks.

mod unsent;

use std::collections::HashSet;

use base64::{Engine as _, engine::general_purpose::STANDARD};
use cam_api::Relation;

use super::{
    Environment,
    admit::{Admitted, UncheckedFiles, admit_with},
    join::Joiner,
    load,
    prepare::hold,
    save::{ObservedChanges, Saved, save_observation},
};
use crate::{
    access::{Access, Arrival, Hidden, Hiding},
    dialects::{self, Caller, RequestKind},
    formats::Format,
    hash::{Digest, Fingerprint},
    history::{HeldFile, History, Occurrence, Provenance},
    json::Json,
    keys::SummaryKey,
    lift::{Blob, Skeleton},
    observe::{Sighting, Stored, Timeline, observe},
    phrase,
    request::RequestHead,
    state::{Catalog, Conversation, IdSet, KnownFile, LastAccepted},
    storage::{self, Database, Result, StoreError, Transaction},
    units::ByteSize,
};

/// A conversation's history at one moment, such as just before a compaction.
pub struct PastHistory {
    /// The name of the agent's dialect.
    pub agent: &'static str,
    /// The agent's id for the conversation.
    pub conversation: String,
    /// The id of the conversation that it comes from, and how the two are related.
    pub parent: Option<(String, Relation)>,
    /// The folder that the agent worked in. It is empty if that is unknown.
    pub project: String,
    /// The wire format of `body`.
    pub format: Format,
    /// A request with that history. It ends with a message of the model's, so that no picture in it
    /// counts as one that the user has just supplied.
    pub body: Skeleton,
}

/// What a past history has to offer.
#[derive(Debug, Clone, Default)]
pub struct Survey {
    /// Whether the user has had its conversation forgotten. Then nothing of it may be taken in.
    pub is_forgotten: bool,
    /// Its files, in order.
    pub files: Vec<SurveyedFile>,
}

/// A file of a past history.
#[derive(Debug, Clone, Copy)]
pub struct SurveyedFile {
    /// Its identity.
    pub digest: Digest,
    /// Its size, to within two bytes.
    pub size: ByteSize,
    /// What it is to the conversation's family.
    pub standing: Standing,
}

/// What a file of a past history is to its conversation's family.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// It would become an attachment.
    New,
    /// It is an attachment already.
    Stored,
    /// The user has had it forgotten.
    Forgotten,
    /// The user has unchecked it, and a live conversation could take that over only by having its
    /// Auto-select turned off.
    Unchecked,
}

/// What became of a past history.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Replayed {
    /// Its conversation is not in the store, and was not worth creating.
    PassedOver,
    /// Its conversation has made no request through `cam`, and now stands at this history.
    Imported,
    /// Its conversation has made requests through `cam`, and now has these attachments too.
    Added,
}

/// Takes in the past histories of one conversation, oldest first.
#[derive(Debug, Default)]
pub struct Replay {
    /// The summary of the latest history.
    summary: Option<SummaryKey>,
    /// Adding this to the number of that history's prompts gives `turn`.
    turn_offset: i64,
    /// The number of that history's last turn.
    turn: u32,
    /// The summaries of all the histories so far.
    summaries: Vec<SummaryKey>,
    /// Whether the latest history is the first with its summary, and so follows the compaction.
    follows_compaction: bool,
    /// The attachments that a summary of the history which was last stood at would stand for.
    summarisable: IdSet,
    /// The hidden files that a live conversation was not given.
    withheld: HashSet<Digest>,
}

impl PastHistory {
    /// Finds out what this history would bring. It writes nothing.
    pub fn survey(&self, database: &dyn Database) -> Result<Survey> {
        self.read(&mut identify, |_, history| {
            storage::read(database, |rows| {
                let relative = self.nearest_relative(rows)?;
                let is_live = self.is_live(rows)?;
                let mut survey = Survey {
                    is_forgotten: self.is_forgotten(rows)?,
                    files: Vec::new(),
                };
                let is_own = |occurrence: &&Occurrence| {
                    !matches!(occurrence.provenance, Provenance::Fetched(_))
                };
                let own = history.occurrences.iter().filter(is_own);
                for HeldFile { blob, .. } in own.filter_map(|occurrence| occurrence.file) {
                    let fingerprint = database.fingerprint_key().of(blob.digest);
                    survey.files.push(SurveyedFile {
                        digest: blob.digest,
                        size: ByteSize(blob.length).decoded(),
                        standing: standing(
                            rows,
                            relative.as_ref(),
                            is_live,
                            blob.digest,
                            fingerprint,
                        )?,
                    });
                }
                Ok(survey)
            })
        })
    }

    /// Returns the index of the message with which each turn begins.
    pub fn prompts(&self) -> Result<Vec<usize>> {
        self.read(&mut identify, |_, history| {
            Ok(history.turns.prompts.clone())
        })
    }

    /// Stores the files that were not lifted, in the order in which [`Self::read`] asks for them.
    /// This comes first, since the history is in use for all the rest.
    fn store_files(&self, environment: &mut Environment<'_>) -> Result<Vec<Option<HeldFile>>> {
        let mut held = Vec::new();
        let mut store = |text: &str| {
            held.push(environment.files.hold(text));
            None
        };
        self.read(&mut store, |_, _| Ok(()))?;
        Ok(held)
    }

    /// Reads the body as a request is read. `hold_text` is given the base64 that was not lifted.
    fn read<T>(
        &self,
        hold_text: &mut dyn FnMut(&str) -> Option<HeldFile>,
        work: impl FnOnce(&Caller, &History<'_>) -> Result<T>,
    ) -> Result<T> {
        let head = RequestHead {
            format: self.format,
            upstream: String::new(),
            path: String::new(),
            headers: vec![
                ("x-cam-agent".to_owned(), self.agent.to_owned()),
                ("x-cam-conversation".to_owned(), self.conversation.clone()),
            ],
        };
        let json =
            Json::parse(&self.body.text).map_err(|error| StoreError::Failed(error.phrase()))?;
        let request = self
            .format
            .read(json.root(), "")
            .map_err(|error| StoreError::Failed(error.phrase()))?;
        let dialect = dialects::choose(&head, &request);
        let mut caller = Caller::of(dialect, &head, &request);
        caller.kind = RequestKind::Turn;
        caller.parent = self.parent.clone();
        caller.project = Some(self.project.clone()).filter(|folder| !folder.is_empty());
        let history = History::read(&request, dialect, caller.kind, |media| {
            hold(media, &self.body, hold_text)
        });
        work(&caller, &history)
    }

    /// Returns its conversation, or else that one's parent.
    fn nearest_relative(&self, rows: &dyn Transaction) -> Result<Option<Conversation>> {
        match (rows.conversation_named(&self.conversation)?, &self.parent) {
            (None, Some((parent, _))) => rows.conversation_named(parent),
            (own, _) => Ok(own),
        }
    }

    /// Returns whether its conversation has made requests through `cam`.
    fn is_live(&self, rows: &dyn Transaction) -> Result<bool> {
        let Some(own) = rows.conversation_named(&self.conversation)? else {
            return Ok(false);
        };
        Ok(rows.state(own.key)?.is_some_and(|state| {
            state.last_accepted.requests > 0 || state.planned != Default::default()
        }))
    }

    /// A subagent is forgotten with its parent, even if `cam` has never seen it.
    fn is_forgotten(&self, rows: &dyn Transaction) -> Result<bool> {
        let was_forgotten = |id: &str| -> Result<bool> {
            let found = rows.conversation_named(id)?;
            Ok(found.is_some_and(|conversation| conversation.was_forgotten))
        };
        match &self.parent {
            None | Some((_, Relation::Fork)) => was_forgotten(&self.conversation),
            Some((parent, _)) => Ok(was_forgotten(&self.conversation)? || was_forgotten(parent)?),
        }
    }
}

impl Replay {
    /// Takes in the conversation's next history. With `may_create` the conversation is listed if it
    /// is not yet.
    pub fn take(
        &mut self,
        past: &PastHistory,
        may_create: bool,
        environment: &mut Environment<'_>,
    ) -> Result<Replayed> {
        let mut held = past.store_files(environment)?.into_iter();
        past.read(&mut |_| held.next().flatten(), |caller, history| {
            self.count_turns(history);
            let joiner = Joiner::new(caller, history);
            loop {
                if let Some(replayed) = self.try_to_take(past, &joiner, may_create, environment)? {
                    return Ok(replayed);
                }
            }
        })
    }

    /// Returns whether a live conversation was not given a file, because that is hidden.
    pub fn has_withheld(&self, digest: Digest) -> bool {
        self.withheld.contains(&digest)
    }

    /// A request's turn is counted on from the request before it. These histories lie many turns
    /// apart, so here each prompt after a new summary counts.
    fn count_turns(&mut self, history: &History<'_>) {
        let turns = &history.turns;
        let summary = turns.summary.map(|summary| summary.key);
        if summary != self.summary {
            let kept_prompts = turns.summary.map_or(0, |summary| {
                turns
                    .prompts
                    .partition_point(|&prompt| prompt < summary.message)
            });
            self.turn_offset = (i64::from(self.turn) - kept_prompts as i64).max(0);
        }
        if summary.is_none() {
            self.turn_offset = 0;
        }
        self.summary = summary;
        self.follows_compaction = summary.is_some_and(|key| !self.summaries.contains(&key));
        self.summaries.extend(summary);
        self.turn = (self.turn_offset + turns.prompts.len() as i64) as u32;
    }

    /// Returns `None` if the user has changed something meanwhile, so that all must be read again.
    fn try_to_take(
        &mut self,
        past: &PastHistory,
        joiner: &Joiner<'_>,
        may_create: bool,
        environment: &Environment<'_>,
    ) -> Result<Option<Replayed>> {
        let database = environment.database;
        let (relative, is_live, is_forgotten) = storage::read(database, |rows| {
            Ok((
                past.nearest_relative(rows)?,
                past.is_live(rows)?,
                past.is_forgotten(rows)?,
            ))
        })?;
        if is_forgotten {
            return Ok(Some(Replayed::PassedOver));
        }
        let listed = relative.filter(|own| own.id == past.conversation && own.is_listed);
        let conversation = match listed {
            Some(listed) => listed,
            None if !may_create => return Ok(Some(Replayed::PassedOver)),
            None => match joiner.join(environment)? {
                Some(joined) if joined.is_own => joined.conversation,
                _ => {
                    return Err(StoreError::Failed(phrase!("store-unwritable")));
                }
            },
        };

        // A conversation from a store of format 2 has no project until its next request.
        if let Some(project) = joiner.new_project(&conversation) {
            storage::write(database, |rows| rows.save_project(&conversation, project))?;
        }

        let sighting = joiner.sighting(&conversation, database.fingerprint_key());
        if is_live {
            self.add_attachments(sighting, environment)
        } else {
            self.stand_at(sighting, environment)
        }
    }

    /// Leaves the conversation as it would be after a request with this history.
    fn stand_at(
        &mut self,
        sighting: Sighting<'_>,
        environment: &Environment<'_>,
    ) -> Result<Option<Replayed>> {
        let database = environment.database;
        self.complete_compaction(sighting.conversation, database)?;
        let mut stored = storage::read(database, |rows| load::load_stored(rows, sighting))?;
        // The parent may have gone far since this history, so only its compaction is of use.
        if stored.is_inherited {
            stored = Stored {
                is_inherited: true,
                compaction: stored.compaction,
                ..Stored::default()
            };
        }
        let earlier = stored.state.clone();
        let is_inherited = stored.is_inherited;
        stored.state.progress.turn = self.turn;
        let timeline = Timeline::of(sighting.history, &stored);
        let Some(catalog) = admit_files(
            UncheckedFiles::Store,
            sighting,
            &stored,
            &timeline,
            environment,
        )?
        else {
            return Ok(None);
        };
        let mut observation = observe(sighting, stored, timeline, &catalog);
        // Only a rewind takes pictures out of these histories, though many turns may have followed.
        observation.progress.pruned = IdSet::default();
        observation.progress.is_imported = true;
        self.turn = observation.turn;
        if let Some(compaction) = &observation.compaction {
            self.turn_offset = compaction.turn_offset;
        }

        let changes = ObservedChanges {
            conversation: sighting.conversation,
            observation: &observation,
            earlier: &earlier,
            is_inherited,
            has_awaited_calls: false,
            upload_key: None,
        };
        if save_observation(database, &changes)? == Saved::Outdated {
            return Ok(None);
        }
        let records = observation
            .occurrences
            .iter()
            .map(|tracked| &tracked.record);
        self.summarisable = records.filter_map(|record| record.own_id()).collect();
        if let Some(compaction) = &observation.compaction {
            self.summarisable.add_all(&compaction.attachments);
        }
        // By these a later fork of it is recognised.
        if !sighting.history.dialect.names_parent_of_fork() {
            let join_keys = sighting.keys.join_keys(sighting.history.request);
            storage::write(database, |rows| {
                rows.add_join_keys(sighting.conversation.key, &join_keys)
            })?;
        }
        Ok(Some(Replayed::Imported))
    }

    /// An earlier import may have recorded the latest history's compaction without some of the
    /// attachments from before it, such as those that were forgotten at the time.
    fn complete_compaction(
        &self,
        conversation: &Conversation,
        database: &dyn Database,
    ) -> Result<()> {
        let Some(summary) = self.summary else {
            return Ok(());
        };
        if !self.follows_compaction {
            return Ok(());
        }
        storage::write(database, |rows| {
            let Some(mut compaction) = rows.compaction(conversation.key, summary)? else {
                return Ok(());
            };
            let mut summarised = self.summarisable.clone();
            if let Some(parent) = &conversation.parent
                && let Some(of_parent) = rows.compaction(parent.key, summary)?
            {
                summarised.add_all(&of_parent.attachments);
            }
            let missing = summarised.without(&compaction.attachments);
            if missing.is_empty() {
                return Ok(());
            }
            compaction.add_attachments(&missing);
            rows.save_compaction(conversation.key, &compaction)
        })
    }

    /// Gives a live conversation the attachments of this history that it lacks.
    fn add_attachments(
        &mut self,
        sighting: Sighting<'_>,
        environment: &Environment<'_>,
    ) -> Result<Option<Replayed>> {
        let mut stored = Stored::default();
        stored.state.progress.turn = self.turn;
        // The notes count as read. Any that `cam` has missed are about the IDs of another store.
        stored.state.last_accepted = LastAccepted {
            summary: self.summary,
            messages: usize::MAX,
            ..LastAccepted::default()
        };
        let timeline = Timeline::of(sighting.history, &stored);
        let Some(catalog) = admit_files(
            UncheckedFiles::Skip,
            sighting,
            &stored,
            &timeline,
            environment,
        )?
        else {
            return Ok(None);
        };
        for digest in sighting
            .history
            .occurrences
            .iter()
            .filter_map(Occurrence::digest)
        {
            if let Some(KnownFile::Withheld(_)) = catalog.known_file(digest) {
                self.withheld.insert(digest);
            }
        }
        let observation = observe(sighting, stored, timeline, &catalog);
        storage::write(environment.database, |rows| {
            self.save_missing(
                rows,
                sighting.conversation,
                &observation.progress.attachments,
            )
        })?;
        Ok(Some(Replayed::Added))
    }

    fn save_missing(
        &self,
        rows: &dyn Transaction,
        conversation: &Conversation,
        ids: &IdSet,
    ) -> Result<()> {
        let Some(state) = rows.state(conversation.key)? else {
            return Ok(());
        };
        let mut progress = state.progress;
        let mut summarised = IdSet::default();
        let mut withdrawn = ids.without(&progress.attachments);
        if let Some(summary) = progress.summary {
            if !self.summaries.contains(&summary) {
                summarised = std::mem::take(&mut withdrawn);
            }
            // What came before a fork's first summary is only in its parent's files.
            if let Some(parent) = &conversation.parent
                && let Some(of_parent) = rows.compaction(parent.key, summary)?
            {
                summarised.add_all(&of_parent.attachments.without(&progress.attachments));
            }
            if !summarised.is_empty()
                && let Some(mut compaction) = rows.compaction(conversation.key, summary)?
            {
                compaction.add_attachments(&summarised);
                rows.save_compaction(conversation.key, &compaction)?;
            }
        }
        if summarised.is_empty() && withdrawn.is_empty() {
            return Ok(());
        }
        // The next request either has the withdrawn ones, or has a summary that stands for them.
        progress.withdrawn.add_all(&withdrawn);
        progress.attachments.add_all(&withdrawn);
        progress.attachments.add_all(&summarised);
        rows.save_progress(&rows.conversation(conversation.key)?, &progress)
    }
}

/// Stores a history's new files. Returns `None` if that has changed what is hidden.
fn admit_files(
    unchecked: UncheckedFiles,
    sighting: Sighting<'_>,
    stored: &Stored,
    timeline: &Timeline<'_>,
    environment: &Environment<'_>,
) -> Result<Option<Catalog>> {
    let mut catalog = Catalog::default();
    storage::read(environment.database, |rows| {
        load::load_files(rows, sighting, &stored.records, &mut catalog)
    })?;
    let admitted = admit_with(
        unchecked,
        sighting,
        stored,
        timeline,
        &mut catalog,
        environment,
    )?;
    Ok((admitted == Admitted::Done).then_some(catalog))
}

fn standing(
    rows: &dyn Transaction,
    relative: Option<&Conversation>,
    is_live: bool,
    digest: Digest,
    fingerprint: Fingerprint,
) -> Result<Standing> {
    let hidings = rows.hidings(fingerprint)?;
    let is_forgotten = match relative {
        Some(relative) => {
            let is_stored = rows
                .attachment_with_digest(relative.family, digest)?
                .is_some()
                || rows.fetched_file(relative.family, digest)?.is_some();
            if is_stored {
                return Ok(Standing::Stored);
            }
            let verdict = Access::of(relative).new_file(&hidings, Arrival::Copied);
            if is_live && verdict == Err(Hidden::Unchecked) {
                return Ok(Standing::Unchecked);
            }
            verdict == Err(Hidden::Forgotten)
        }
        // A family that does not exist yet has taken no forgetting back.
        None => hidings
            .iter()
            .any(|hiding| matches!(hiding, Hiding::Everywhere | Hiding::Forgotten(_))),
    };
    Ok(if is_forgotten {
        Standing::Forgotten
    } else {
        Standing::New
    })
}

/// Tells which file some base64 is, without storing it.
fn identify(base64: &str) -> Option<HeldFile> {
    let blob = Blob {
        digest: Digest::of(&STANDARD.decode(base64).ok()?),
        length: base64.len() as u64,
    };
    Some(HeldFile {
        blob,
        is_canonical: true,
    })
}
