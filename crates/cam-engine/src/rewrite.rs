//! Takes one request from its skeleton to its splices, the same for HTTP and WebSocket. What fails here goes out as it came.

use std::{
    collections::HashSet,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use base64::Engine as _;
use cam_api::NoticeKind;
use cam_core::{
    callers::{Caller, Purpose},
    changes::Changes,
    hash::Digest,
    json::Json,
    lift::Skeleton,
    outline::{Held, Outline},
    splice::Splices,
    view::{Media, View},
};
use cam_store::{Intake, Store};

use super::{Engine, call::Call, contents::Stored, lessons::Lessons, now_ms, ticket::Ticket};
use cam_host::config::Config;

pub struct Rewrite {
    pub changes: Changes,
    pub splices: Splices,
    pub ticket: Ticket,
    /// The contents that it has as attachments, stored or forgotten.
    pub claimed: HashSet<Digest>,
}

/// A request, read.
pub struct Reading<'a> {
    pub call: &'a Call,
    pub caller: &'a Caller,
    pub view: &'a View<'a>,
    pub outline: &'a Outline,
    /// Its size without its attachments.
    pub text_bytes: u64,
    /// The settings as they were when it came.
    pub config: &'a Config,
}

impl Engine {
    pub(super) fn rewrite(
        &self,
        call: &Call,
        skeleton: &Skeleton,
        store: &Arc<Store>,
        intake: &mut Intake,
        lessons: &mut Lessons,
    ) -> Option<Rewrite> {
        let attempt = catch_unwind(AssertUnwindSafe(|| {
            self.try_rewrite(call, skeleton, store, intake, lessons)
        }));
        let cause = match attempt {
            Ok(Ok(rewrite)) => return rewrite,
            Ok(Err(error)) => {
                error
                    .downcast_ref()
                    .inspect(|error| self.note_trouble(error));
                error.to_string()
            }
            Err(_) => "an internal error".to_owned(),
        };
        tracing::warn!(
            cause,
            bytes = skeleton.length(),
            "a request goes out as it came"
        );
        let caller = Caller::of(
            &|name| call.header(name),
            call.head.uri.path(),
            &View::empty(call.format),
        );
        self.try_write(store, |db| {
            match caller
                .conversation
                .as_deref()
                .map(|id| db.named(id))
                .transpose()?
                .flatten()
            {
                Some(conversation) => {
                    db.add_notice(conversation.key, NoticeKind::NotRewritten, &cause, now_ms())
                }
                None => Ok(()),
            }
        });
        self.changed();
        None
    }

    fn try_rewrite(
        &self,
        call: &Call,
        skeleton: &Skeleton,
        store: &Arc<Store>,
        intake: &mut Intake,
        lessons: &mut Lessons,
    ) -> anyhow::Result<Option<Rewrite>> {
        let (json, path) = (Json::parse(&skeleton.text)?, call.head.uri.path());
        let view = call.format.read(json.root(), path)?;
        if view.increment && !call.whole {
            let has_media = view.blocks().any(|block| block.media().is_some());
            anyhow::ensure!(
                !has_media,
                "it adds to a history that only the provider holds"
            );
            return Ok(None);
        }
        let caller = Caller::of(&|name| call.header(name), path, &view);
        let mut text_bytes = skeleton.text.len();
        let outline = Outline::of(&view, caller.purpose, |media| {
            hold(media, skeleton, intake).inspect(|_| text_bytes -= media.data.raw().len())
        });
        let config = &self.config();
        let reading = Reading {
            config,
            call,
            caller: &caller,
            view: &view,
            outline: &outline,
            text_bytes: text_bytes as u64,
        };
        *self.trouble.lock() = None;
        if let Some(cause) = &intake.failure {
            self.note_trouble(&std::io::Error::other(cause.clone()).into());
        }
        loop {
            let Some(mut state) = self.load(&reading, store, lessons)? else {
                return Ok(None);
            };
            if let Some(cause) = &intake.failure {
                self.try_write(store, |db| {
                    db.add_notice(
                        state.conversation.key,
                        NoticeKind::NotStored,
                        cause,
                        now_ms(),
                    )
                });
            }
            self.admit(&reading, store, &mut state)?;
            let mut contents = Stored {
                store,
                family: state.conversation.family,
                intake,
            };
            let decision = self.decide(&reading, &state, &mut contents, lessons)?;
            if !self.save(&reading, &state, &decision.ledger, store) {
                continue;
            }
            let mut splices = view.spell(&decision.changes);
            anyhow::ensure!(splices.arrange(), "its edits overlap");
            let ticket = Ticket::new(&reading, &state, &decision);
            if caller.purpose != Purpose::Side {
                lessons.remember(state.conversation, state.ledger);
            }
            return Ok(Some(Rewrite {
                changes: decision.changes,
                splices,
                ticket,
                claimed: decision.claimed,
            }));
        }
    }
}

/// The blob that a media block holds, whether or not it was lifted.
fn hold(media: Media<'_>, skeleton: &Skeleton, intake: &mut Intake) -> Option<Held> {
    let text = media.data.text();
    let (head, base64) = if media.is_url() {
        text.split_once(',')?
    } else {
        ("", &*text)
    };
    match skeleton.holes_in(media.data.span()) {
        [hole] if base64.is_empty() => Some(Held {
            blob: hole.blob,
            canonical: true,
        }),
        [] if head.is_empty() || head.ends_with(";base64") => intake.hold(base64),
        // A data URL may hold its file as text.
        [] => intake
            .hold(&cam_store::BASE64.encode(base64))
            .map(|held| Held {
                canonical: false,
                ..held
            }),
        _ => None,
    }
}
