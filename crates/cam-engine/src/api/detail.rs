//! Gathers what the API says about conversations.

use std::sync::Arc;

use cam_api::{Child, Detail};
use cam_core::{
    report::Snapshot,
    state::Conversation,
    storage::{Result, StateRows},
};
use cam_store::{KEPT_REQUESTS, Rows, Store, UsageFilter};

use super::{
    activity::with_children,
    library::{Standing, mark},
};
use crate::Engine;

/// Returns the lines of a list of conversations.
pub fn summaries(rows: &Rows<'_>, all: &[Conversation]) -> Result<Vec<cam_api::Conversation>> {
    all.iter().map(|one| summary(rows, one)).collect()
}

/// Returns a conversation's line in a list.
fn summary(rows: &Rows<'_>, conversation: &Conversation) -> Result<cam_api::Conversation> {
    let count = rows.count_attachments(conversation)?;
    Ok(cam_api::Conversation {
        id: conversation.id.clone(),
        agent: conversation.agent.clone(),
        parent: conversation.parent.as_ref().map(|parent| parent.id.clone()),
        relation: conversation.relation,
        title: conversation.title.clone(),
        auto: conversation.selection.auto,
        auto_children: conversation.selection.auto_children,
        paused: conversation.is_paused,
        project: conversation.project.clone(),
        turns: conversation.turns,
        attachments: count.all,
        project_pins: count.project_pins,
        created: conversation.created.0,
        updated: conversation.updated.0,
    })
}

/// Returns all that the panel shows of a conversation.
pub fn detail(engine: &Engine, store: &Arc<Store>, conversation: Conversation) -> Result<Detail> {
    let key = conversation.key;
    store.database.read(|rows| {
        let mut children = Vec::new();
        for child in rows.children(&conversation)? {
            children.push(Child {
                conversation: summary(rows, &child)?,
                last_request: rows.request_sizes(child.key, 1)?.pop(),
            });
        }
        let snapshot = Snapshot::load(rows, conversation)?;
        let starred = rows.starred_in(&snapshot.conversation)?;
        let mut attachments = snapshot.attachments();
        for attachment in &mut attachments {
            let standing = Standing {
                is_starred: starred.contains(attachment.id),
                is_project_pin: snapshot.conversation.project_pins.contains(attachment.id),
            };
            mark(attachment, &snapshot.conversation, standing);
        }
        let filter = UsageFilter {
            conversations: Some(&with_children(rows, &snapshot.conversation)?),
            ..UsageFilter::default()
        };
        Ok(Detail {
            conversation: summary(rows, &snapshot.conversation)?,
            attachments,
            references: snapshot.state.progress.references.clone(),
            turns: snapshot.turns(rows.turn_words(key)?),
            needed: snapshot.needed(),
            estimate: engine.estimate(store, &snapshot),
            requests: rows.request_sizes(key, KEPT_REQUESTS)?,
            children,
            notices: rows.notices(key)?,
            stats: rows.stats(filter)?,
        })
    })
}
