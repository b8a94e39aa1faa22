//! Answers the API that the panel, the command line and the MCP App share.

mod activity;
mod choices;
mod detail;
mod estimate;
mod forget;
mod library;
mod lookup;
mod note;
mod pictures;
mod search;
mod translation;

use std::sync::Arc;

use cam_api::{Answer, AttachmentId, Conversation, Failure, FailureKind, Picture, Request};
use cam_core::{notes::NoteEdit, storage::StoreError};
use cam_host::text::translate;
use cam_store::{Forgetting, Store};
pub use lookup::describe_known_ids;
use lookup::{find_attachment, find_conversation, find_to_change};

use crate::{Engine, now};

/// Why a request could not be answered.
enum Error {
    /// The message is for the user.
    Failed(FailureKind, String),
    Store(StoreError),
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        Self::Store(error)
    }
}

impl Engine {
    /// Answers one request of the API.
    pub fn call(self: &Arc<Self>, request: Request) -> Result<Answer, Failure> {
        let is_change = request.is_change();
        let mut answer = self.with_store(|store| self.answer(store, request));
        if let Ok(answer) = &mut answer {
            translation::translate_answer(answer);
        }
        if is_change {
            self.announce_change();
            self.finish_erasure();
        }
        answer
    }

    /// Lists every conversation, latest first.
    pub fn conversations(&self) -> Result<Vec<Conversation>, Failure> {
        self.with_store(|store| conversations(store))
    }

    /// Returns an attachment exactly as the agent sent it.
    pub fn original(&self, conversation: &str, id: AttachmentId) -> Result<Picture, Failure> {
        self.with_store(|store| original(store, conversation, id))
    }

    fn with_store<T>(
        &self,
        work: impl FnOnce(&Arc<Store>) -> Result<T, Error>,
    ) -> Result<T, Failure> {
        let store = self.store.get().map_err(Error::from);
        let outcome = store.and_then(|store| work(&store));
        outcome.map_err(|error| match error {
            Error::Failed(kind, message) => Failure { kind, message },
            Error::Store(error) => Failure {
                kind: FailureKind::Store,
                message: translate(&self.store.describe(&error)),
            },
        })
    }

    fn answer(self: &Arc<Self>, store: &Arc<Store>, request: Request) -> Result<Answer, Error> {
        let database = &store.database;
        let find = |name: &str| find_conversation(database, name);
        match request {
            Request::Conversations => Ok(Answer::Conversations(conversations(store)?)),
            Request::Detail { conversation } => {
                let detail = detail::detail(self, store, find(&conversation)?)?;
                Ok(Answer::Detail(Box::new(detail)))
            }
            Request::Foresee {
                conversation,
                choice,
            } => Ok(Answer::Estimate(self.foresee(
                store,
                find(&conversation)?,
                choice,
            )?)),
            Request::Search {
                query,
                conversation,
                limit,
                offset,
            } => {
                let within = conversation.as_deref().map(find).transpose()?;
                let offset = offset.unwrap_or(0);
                let found = database
                    .read(|rows| search::search(rows, &query, within.as_ref(), offset, limit))?;
                Ok(Answer::Found(found))
            }
            Request::DismissNotice { conversation, kind } => {
                let key = find(&conversation)?.key;
                database.write(|rows| rows.delete_notice(key, kind))?;
                Ok(Answer::Done)
            }
            Request::Page {
                conversation,
                id,
                page,
            } => {
                let pdf = find_attachment(database, &find(&conversation)?, id)?;
                Ok(Answer::Original(pictures::page(store, &pdf, page)?))
            }
            Request::Thumbnails { conversation, ids } => {
                let family = find(&conversation)?.family;
                let thumbnails = ids
                    .into_iter()
                    .filter_map(|id| pictures::thumbnail(store, family, id));
                Ok(Answer::Thumbnails(thumbnails.collect()))
            }
            Request::Original { conversation, id } => {
                Ok(Answer::Original(original(store, &conversation, id)?))
            }
            Request::Stats {
                conversation,
                since,
                by,
            } => activity::stats(database, conversation.as_deref(), since, by),
            Request::Log {
                conversation,
                since,
                limit,
            } => activity::log(database, conversation.as_deref(), since, limit),
            Request::Overview => activity::overview(store),
            Request::Pause { conversation, on } => {
                activity::pause(database, conversation.as_deref(), on)
            }
            Request::Library { conversation } => library::list(database, conversation.as_deref()),
            Request::ChangeLibrary {
                conversation,
                action,
                target,
            } => library::change(
                store,
                self.config().for_requests(),
                &conversation,
                action,
                target,
            ),
            Request::Attach {
                conversation,
                target,
                to,
            } => library::attach(database, &conversation, target, &to),
            Request::Import { sources, dry_run } => {
                let started = self.start_import(store.clone(), sources, dry_run);
                let busy =
                    || Error::Failed(FailureKind::BadRequest, cam_host::t!("import-running"));
                started.map(Answer::Import).ok_or_else(busy)
            }
            Request::ImportProgress => Ok(Answer::Import(self.import.progress())),
            Request::StopImport => {
                self.import.stop();
                Ok(Answer::Import(self.import.progress()))
            }
            Request::Limits => Ok(Answer::Limits(
                database.read(|rows| rows.all_learned_limits(now()))?,
            )),
            Request::ResetLimits => {
                database.write(|rows| rows.reset_learned_limits())?;
                Ok(Answer::Done)
            }
            Request::Select {
                conversation,
                action,
                target,
            } => choices::select(store, &conversation, action, target),
            Request::Auto { conversation, on } => choices::set_auto(store, &conversation, on),
            Request::AutoChildren { conversation, on } => {
                choices::set_auto_children(store, &conversation, on)
            }
            Request::Note {
                conversation,
                id,
                text,
                name,
                feedback,
            } => {
                let edit = NoteEdit::new(&text, name.as_deref(), feedback.as_deref())?;
                note::change(
                    database,
                    &find_to_change(database, &conversation)?,
                    id,
                    &edit,
                )?;
                Ok(Answer::Done)
            }
            Request::Forget { conversation, ids } => forget::forget(store, &conversation, ids),
            Request::ForgetEverywhere { conversation, ids } => {
                forget::everywhere(store, &conversation, ids)
            }
            Request::Holders {
                conversation,
                ids,
                everywhere,
            } => forget::holders(store, &conversation, ids, everywhere.unwrap_or(false)),
            Request::Forgotten { conversation } => forget::list(store, conversation.as_deref()),
            Request::UndoForget { conversation, ids } => {
                forget::undo(store, conversation.as_deref(), &ids)
            }
            Request::Ocr => Ok(Answer::Ocr(self.ocr_state(store)?)),
            Request::OcrOn { from } => {
                self.turn_ocr_on(store, from.map(Into::into))?;
                Ok(Answer::Ocr(self.ocr_state(store)?))
            }
            Request::OcrOff { delete } => {
                self.turn_ocr_off(store, delete)?;
                Ok(Answer::Ocr(self.ocr_state(store)?))
            }
            Request::OcrHint => Ok(Answer::OcrHint(
                database.write(|rows| rows.take_recognition_hint())?,
            )),
            Request::Text { conversation, id } => {
                let digest = find_attachment(database, &find(&conversation)?, id)?.digest;
                Ok(Answer::Text(database.read(|rows| rows.page_texts(digest))?))
            }
            Request::ForgetAll => Ok(Answer::Deleted(store.forget(&Forgetting::Everything)?)),
        }
    }
}

fn conversations(store: &Store) -> Result<Vec<Conversation>, Error> {
    let database = &store.database;
    Ok(database.read(|rows| detail::summaries(rows, &rows.conversations()?))?)
}

fn original(store: &Arc<Store>, conversation: &str, id: AttachmentId) -> Result<Picture, Error> {
    let conversation = find_conversation(&store.database, conversation)?;
    let attachment = find_attachment(&store.database, &conversation, id)?;
    pictures::original(store, attachment)
}
