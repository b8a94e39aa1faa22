//! The thread of an import that takes the histories into the store, and counts what they bring.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, mpsc::Receiver},
};

use cam_api::{Relation, SkipReason};
use cam_core::{
    exchange::{Environment, Replay, Replayed, Standing, Survey},
    hash::Digest,
    phrase,
    storage::{AttachmentRows, Result, StoreError},
    units::ByteSize,
};
use cam_import::Session;
use cam_store::{ImportTimes, Intake, Store};

use super::reading::Parcel;
use crate::{Engine, files::RequestFiles, now};

/// An import fills the store to this share of its size limit at most. The rest is for what is live.
const SHARE_OF_LIMIT: f64 = 0.9;

pub struct Storing<'a> {
    engine: &'a Engine,
    store: &'a Arc<Store>,
    pub is_dry_run: bool,
    /// How much more may be stored, if the store has a limit.
    room: Option<ByteSize>,
    /// The files that room has been set aside for.
    provided_for: HashSet<Digest>,
    first_without_room: Option<usize>,
    /// What each file has been counted as.
    counted: HashMap<Digest, Standing>,
    with_pictures: HashSet<String>,
    forgotten: HashSet<String>,
    /// The conversations that were passed over for having no picture.
    passed_over: HashSet<String>,
    /// The conversations that have a subagent which was imported.
    parents: HashSet<String>,
}

impl<'a> Storing<'a> {
    pub fn new(engine: &'a Engine, store: &'a Arc<Store>, is_dry_run: bool) -> Result<Self> {
        let limit = engine.config().keep.gigabytes * 1e9 * SHARE_OF_LIMIT;
        let stored = store.database.read(|rows| rows.stored_size())?;
        Ok(Self {
            engine,
            store,
            is_dry_run,
            room: (limit > 0.0).then(|| ByteSize((limit as u64).saturating_sub(stored.0))),
            provided_for: HashSet::new(),
            first_without_room: None,
            counted: HashMap::new(),
            with_pictures: HashSet::new(),
            forgotten: HashSet::new(),
            passed_over: HashSet::new(),
            parents: HashSet::new(),
        })
    }

    /// Returns the index of the session at which the import ran out of room, if it did.
    pub fn first_without_room(&self) -> Option<usize> {
        self.first_without_room
    }

    /// Returns whether a session was passed over, although a subagent of it has been imported.
    pub fn is_missed_parent(&self, session: &Session) -> bool {
        self.passed_over.contains(&session.id) && self.parents.contains(&session.id)
    }

    /// Stores the parcels of these sessions, until they end or there is no room for one.
    pub fn store_all(&mut self, sessions: &[&Session], parcels: Receiver<Parcel>) -> Result<()> {
        let database = &self.store.database;
        let mut replay = Replay::default();
        let mut replayed_session = 0;
        // A file can be lifted with one history and belong only to a later one, as after a rewind.
        let mut held = Intake::new(self.store.clone());
        for mut parcel in parcels {
            if parcel.session != replayed_session {
                replay = Replay::default();
                held = Intake::new(self.store.clone());
                replayed_session = parcel.session;
            }
            let session = sessions[parcel.session];
            let mut survey = parcel.history.survey(database)?;
            if survey.is_forgotten || self.is_child_of_forgotten(session) {
                if self.forgotten.insert(session.id.clone()) {
                    self.skip(SkipReason::ForgottenConversation, session);
                }
                continue;
            }
            if !self.provide_room(&survey)? {
                self.first_without_room.get_or_insert(parcel.session);
                break;
            }
            self.store_one(session, &mut parcel, &mut survey, &mut replay)?;
            self.count(session, &survey);
            if let Some(intake) = parcel.intake {
                held.take_over(intake);
            }
        }
        Ok(())
    }

    /// The store cannot tell this if the parent is itself a subagent that it has never had.
    fn is_child_of_forgotten(&self, session: &Session) -> bool {
        match &session.parent {
            None | Some((_, Relation::Fork)) => false,
            Some((parent, _)) => self.forgotten.contains(parent),
        }
    }

    /// Sets room aside for a history's new files, if there is enough.
    fn provide_room(&mut self, survey: &Survey) -> Result<bool> {
        let Some(room) = &mut self.room else {
            return Ok(true);
        };
        for file in survey
            .files
            .iter()
            .filter(|file| file.standing == Standing::New)
        {
            let in_other_family = self
                .store
                .database
                .read(|rows| rows.file_info(file.digest))?;
            if in_other_family.is_none() && self.provided_for.insert(file.digest) {
                if file.size > *room {
                    return Ok(false);
                }
                *room -= file.size;
            }
        }
        Ok(true)
    }

    /// Takes a history in, unless this is a dry run, and corrects its survey by what came of that.
    fn store_one(
        &mut self,
        session: &Session,
        parcel: &mut Parcel,
        survey: &mut Survey,
        replay: &mut Replay,
    ) -> Result<()> {
        let Some(intake) = &mut parcel.intake else {
            return Ok(());
        };
        let database = &self.store.database;
        let config = self.engine.config();
        let now = now();
        let mut environment = Environment {
            database,
            files: &mut RequestFiles {
                store: self.store,
                recognition: &self.engine.recognition,
                intake,
            },
            settings: config.for_requests(),
            now,
            cache_time: now,
        };
        let may_create = has_pictures(survey) || self.parents.contains(&session.id);
        let replayed = replay.take(&parcel.history, may_create, &mut environment)?;
        if replayed == Replayed::PassedOver {
            self.passed_over.insert(session.id.clone());
            return Ok(());
        }
        self.passed_over.remove(&session.id);
        if let Some((parent, Relation::Subagent)) = &session.parent {
            self.parents.insert(parent.clone());
        }
        let has_new = survey
            .files
            .iter()
            .any(|file| file.standing == Standing::New);
        if replayed == Replayed::Imported {
            let times = ImportTimes {
                created: parcel.times.first,
                updated: parcel.times.latest,
                now,
            };
            database.write(|rows| rows.mark_imported(&session.id, times, has_new))?;
        }
        if let Some(cause) = &intake.failure {
            return Err(StoreError::Failed(cause.clone().into()));
        }
        if has_new {
            self.correct(survey, &parcel.history.survey(database)?, replay)?;
        }
        self.engine.announce_change();
        Ok(())
    }

    /// A file turns out to be hidden only once it is decoded, if it has a hidden one's pixels.
    fn correct(&self, survey: &mut Survey, afterwards: &Survey, replay: &Replay) -> Result<()> {
        for (file, later) in survey.files.iter_mut().zip(&afterwards.files) {
            match later.standing {
                Standing::Stored => {}
                Standing::Forgotten | Standing::Unchecked => file.standing = later.standing,
                Standing::New if afterwards.is_forgotten => file.standing = Standing::Forgotten,
                Standing::New if replay.has_withheld(file.digest) => {
                    file.standing = Standing::Unchecked
                }
                Standing::New => {
                    let failure = self.store.database.latest_failure();
                    return Err(
                        failure.unwrap_or(StoreError::Failed(phrase!("store-took-no-picture")))
                    );
                }
            }
        }
        Ok(())
    }

    fn count(&mut self, session: &Session, survey: &Survey) {
        let status = &self.engine.import;
        if has_pictures(survey) && self.with_pictures.insert(session.id.clone()) {
            status.change(|progress| progress.conversations += 1);
        }
        for file in &survey.files {
            let earlier = self.counted.get(&file.digest).copied();
            // A file that is new to any conversation counts as new.
            if earlier
                .is_some_and(|earlier| earlier == Standing::New || file.standing != Standing::New)
            {
                continue;
            }
            self.counted.insert(file.digest, file.standing);
            match file.standing {
                Standing::Stored => status.change(|progress| progress.already_stored += 1),
                Standing::Forgotten => self.skip(SkipReason::ForgottenPicture, session),
                Standing::Unchecked => self.skip(SkipReason::UncheckedPicture, session),
                Standing::New => status.change(|progress| {
                    progress.already_stored -= u32::from(earlier == Some(Standing::Stored));
                    progress.pictures += 1;
                    progress.bytes += file.size.0;
                }),
            }
        }
    }

    fn skip(&self, reason: SkipReason, session: &Session) {
        self.engine.import.skip(reason, &session.files[0].path);
    }
}

fn has_pictures(survey: &Survey) -> bool {
    survey
        .files
        .iter()
        .any(|file| matches!(file.standing, Standing::New | Standing::Stored))
}
