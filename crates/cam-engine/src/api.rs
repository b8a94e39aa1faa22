//! Answers the API that the panel, the command line and the MCP App share.

use std::{collections::BTreeSet, sync::Arc};

use base64::Engine as _;
use cam_api::{AttachmentId, Failure, FailureKind, Picture, Request, Target};
use cam_core::{catalog::Selection, price::clip};
use cam_store::{BASE64, Conversation, Db, Found, Intake, Purpose, Store};
use serde_json::{Value, json};

use super::{Engine, contents::Stored, detail, now_ms, now_us};
use cam_host::t;

const MAX_RESULTS: u32 = 1000;

enum Error {
    Failed(FailureKind, String),
    Store(cam_store::Error),
}

impl From<cam_store::Error> for Error {
    fn from(error: cam_store::Error) -> Self {
        Self::Store(error)
    }
}

impl Engine {
    pub fn call(&self, request: Request) -> Result<Value, Failure> {
        let store = self.store().map_err(|message| Failure {
            kind: FailureKind::Store,
            message,
        })?;
        let changes = changes_something(&request);
        let answer = self.answer(&store, request);
        if changes {
            self.changed();
        }
        answer.map_err(|error| match error {
            Error::Failed(kind, message) => Failure { kind, message },
            Error::Store(error) => Failure {
                kind: FailureKind::Store,
                message: self.describe(&error),
            },
        })
    }

    fn answer(&self, store: &Arc<Store>, request: Request) -> Result<Value, Error> {
        let find = |name: &str| resolve(store, name);
        Ok(match request {
            Request::Conversations => {
                json!(
                    store
                        .read(|db| db.conversations())?
                        .into_iter()
                        .map(|found| found.shown)
                        .collect::<Vec<_>>()
                )
            }
            Request::Detail { conversation } => {
                json!(detail::of(store, find(&conversation)?, self.wording())?)
            }
            Request::Search {
                query,
                conversation,
                limit,
            } => {
                let within = conversation.as_deref().map(find).transpose()?;
                json!(store.read(|db| detail::search(
                    db,
                    &query,
                    within.as_ref(),
                    limit.min(MAX_RESULTS) as usize
                ))?)
            }
            Request::Thumbnails { conversation, ids } => {
                let family = find(&conversation)?.family;
                json!(
                    ids.into_iter()
                        .filter_map(|id| thumbnail(store, family, id))
                        .collect::<Vec<_>>()
                )
            }
            Request::Original { conversation, id } => {
                let Found { entry, facts, .. } = attachment(store, &find(&conversation)?, id)?;
                let missing = |error: std::io::Error| {
                    t!(
                        "attachment-missing",
                        id = entry.id.to_string(),
                        cause = error.to_string()
                    )
                };
                let bytes = store
                    .blobs
                    .read(entry.digest)
                    .map_err(|error| Error::Failed(FailureKind::Store, missing(error)))?;
                json!(Picture {
                    id: entry.id,
                    media_type: facts.media_type,
                    base64: BASE64.encode(bytes)
                })
            }
            Request::Stats { conversation: None } => json!(store.read(|db| db.stats(None))?),
            Request::Stats {
                conversation: Some(name),
            } => {
                let conversation = find(&name)?;
                json!(store.read(|db| detail::stats(
                    db,
                    &conversation,
                    &db.children(&conversation)?
                ))?)
            }
            Request::Limits => json!(store.read(|db| db.limits(now_ms()))?),
            Request::Select {
                conversation,
                action,
                target,
            } => {
                let conversation = find(&conversation)?;
                let ids = targeted(store, &conversation, target)?;
                select(store, &conversation, |selection| {
                    ids.iter()
                        .for_each(|&id| selection.apply(action, id, now_us()))
                })?;
                json!(ids)
            }
            Request::Auto { conversation, on } => {
                json!(select(store, &find(&conversation)?, |selection| {
                    selection.auto = on
                })?)
            }
            Request::AutoChildren { conversation, on } => {
                json!(select(store, &find(&conversation)?, |selection| {
                    selection.auto_children = on
                })?)
            }
            Request::Note {
                conversation,
                id,
                text,
            } => {
                let conversation = find(&conversation)?;
                attachment(store, &conversation, id)?;
                store.write(|db| {
                    db.change_note(conversation.family, id, |noted| noted.edit(&text))
                })?;
                Value::Null
            }
            Request::Forget { conversation, ids } if ids.is_empty() => {
                json!(store.forget_conversation(&find(&conversation)?)?)
            }
            Request::Forget { conversation, ids } => {
                let conversation = find(&conversation)?;
                json!(store.forget_attachments(
                    conversation.family,
                    &targeted(store, &conversation, Target::Ids(ids))?
                )?)
            }
            Request::ForgetAll => json!(store.forget_all()?),
            Request::ResetLimits => json!(store.write(|db| db.reset_limits())?),
        })
    }
}

fn changes_something(request: &Request) -> bool {
    use Request::{Auto, AutoChildren, Forget, ForgetAll, Note, ResetLimits, Select};
    matches!(
        request,
        Select { .. }
            | Auto { .. }
            | AutoChildren { .. }
            | Note { .. }
            | Forget { .. }
            | ForgetAll
            | ResetLimits
    )
}

fn select(
    store: &Store,
    conversation: &Conversation,
    change: impl FnOnce(&mut Selection),
) -> cam_store::Result<()> {
    store.write(|db| {
        let mut selection = db.conversation(conversation.key)?.selection;
        change(&mut selection);
        db.save_selection(conversation.owner, selection)
    })
}

/// An id, a unique prefix of one, or `last`.
fn resolve(store: &Store, name: &str) -> Result<Conversation, Error> {
    /// Of the ids that an error lists.
    const SHOWN: usize = 5;
    if let Some(conversation) = store
        .read(|db| db.named(name))?
        .filter(|conversation| conversation.listed)
    {
        return Ok(conversation);
    }
    let all = store.read(|db| db.conversations())?;
    let matching: Vec<_> = match name {
        "last" => all
            .iter()
            .find(|conversation| !conversation.is_child())
            .or(all.first())
            .into_iter()
            .collect(),
        _ => all
            .iter()
            .filter(|conversation| {
                !name.is_empty()
                    && conversation
                        .shown
                        .id
                        .to_lowercase()
                        .starts_with(&name.to_lowercase())
            })
            .collect(),
    };
    let ids = |some: &[&Conversation]| {
        some.iter()
            .take(SHOWN)
            .map(|conversation| &conversation.shown.id[..])
            .collect::<Vec<_>>()
            .join(", ")
    };
    let message = match matching[..] {
        [one] => return Ok(one.clone()),
        [] if all.is_empty() => t!("conversation-none"),
        [] => t!(
            "conversation-unknown",
            name = clip(name, 30),
            latest = ids(&all.iter().collect::<Vec<_>>())
        ),
        _ => t!(
            "conversation-ambiguous",
            name = clip(name, 30),
            ids = ids(&matching)
        ),
    };
    Err(Error::Failed(FailureKind::UnknownConversation, message))
}

fn attachment(
    store: &Store,
    conversation: &Conversation,
    id: AttachmentId,
) -> Result<Found, Error> {
    let message = |db: &Db<'_>| match db.was_handed_out(conversation.family, id)? {
        true => Ok(t!("attachment-forgotten", id = id.to_string())),
        false => Ok(t!(
            "attachment-unknown",
            id = id.to_string(),
            known = known_ids(db, conversation.family)?
        )),
    };
    match store.read(|db| db.attachment(conversation.family, id))? {
        Some(found) => Ok(found),
        None => Err(Error::Failed(
            FailureKind::UnknownAttachment,
            store.read(message)?,
        )),
    }
}

/// A family's IDs, in few words. `none` if it has none.
pub fn known_ids(db: &Db<'_>, family: i64) -> cam_store::Result<String> {
    let ids: Vec<_> = db
        .catalog(family)?
        .entries
        .keys()
        .map(AttachmentId::to_string)
        .collect();
    Ok(match &ids[..] {
        [] => "none".to_owned(),
        [first, _, _, _, _, .., last] => format!("{first} … {last}"),
        few => few.join(", "),
    })
}

fn targeted(
    store: &Store,
    conversation: &Conversation,
    target: Target,
) -> Result<BTreeSet<AttachmentId>, Error> {
    let turn = match target {
        Target::Ids(ids) => {
            return ids
                .into_iter()
                .map(|id| Ok(attachment(store, conversation, id)?.entry.id))
                .collect();
        }
        Target::Turn(turn) => Some(turn),
        Target::All => None,
    };
    let (ledger, catalog) = store.read(|db| {
        Ok((
            db.ledger(conversation.key)?,
            db.catalog(conversation.family)?,
        ))
    })?;
    let records = || {
        ledger.records.iter().filter(|record| {
            record
                .own_id()
                .is_some_and(|id| catalog.entries.contains_key(&id))
        })
    };
    let ids: BTreeSet<_> = records()
        .filter(|record| turn.is_none_or(|turn| turn == record.turn))
        .filter_map(|record| record.id)
        .collect();
    if let Some(turn) = turn.filter(|_| ids.is_empty()) {
        let turns: Vec<_> = records()
            .map(|record| record.turn)
            .collect::<BTreeSet<_>>()
            .iter()
            .map(u32::to_string)
            .collect();
        let known = if turns.is_empty() {
            "none".to_owned()
        } else {
            clip(&turns.join(", "), 60)
        };
        return Err(Error::Failed(
            FailureKind::BadRequest,
            t!("turn-empty", turn = turn, known = known),
        ));
    }
    Ok(ids)
}

/// Made when first asked for, and so never on a request's path.
fn thumbnail(store: &Arc<Store>, family: i64, id: AttachmentId) -> Option<Picture> {
    let picture = |media_type: &str, bytes: &[u8]| Picture {
        id,
        media_type: media_type.to_owned(),
        base64: BASE64.encode(bytes),
    };
    if let Some((digest, facts)) = store.read(|db| db.thumbnail(family, id)).ok()?
        && let Ok(bytes) = store.blobs.read(digest)
    {
        return Some(picture(&facts.media_type, &bytes));
    }
    let found = store
        .read(|db| db.attachment(family, id))
        .ok()?
        .filter(|found| found.facts.defect.is_none())?;
    let made = cam_media::thumbnail(&store.blobs.read(found.entry.digest).ok()?).ok()?;
    Stored {
        store,
        family,
        intake: &mut Intake::new(store.clone()),
    }
    .keep(Some(id), Purpose::Thumbnail, &made);
    Some(picture(made.media_type, &made.bytes))
}
