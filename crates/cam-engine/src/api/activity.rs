//! Answers the requests about what `cam` has done, and pauses it.

use std::time::Duration;

use cam_api::{Answer, Grouping, Overview, StatsGroup};
use cam_core::{
    keys::ConversationKey,
    state::Conversation,
    storage::{self, ConversationRows},
    units::Timestamp,
};
use cam_store::{Rows, Sqlite, Store, UsageFilter};

use super::{
    Error,
    detail::summaries,
    lookup::{find_conversation, find_to_change},
};
use crate::now;

/// A conversation is live if it has made a request within this time.
const LIVE_FOR: Duration = Duration::from_secs(3600);
/// An overview has to fit on a screen.
const MOST_LIVE: u32 = 20;

pub(super) fn log(
    database: &Sqlite,
    name: Option<&str>,
    since: Option<u64>,
    limit: u32,
) -> Result<Answer, Error> {
    let only = scope(database, name)?;
    let since = Timestamp(since.unwrap_or(0));
    let entries = database.read(|rows| rows.log(only.as_deref(), since, limit))?;
    Ok(Answer::Log(entries))
}

pub(super) fn stats(
    database: &Sqlite,
    name: Option<&str>,
    since: Option<u64>,
    by: Option<Grouping>,
) -> Result<Answer, Error> {
    let only = scope(database, name)?;
    let filter = UsageFilter {
        conversations: only.as_deref(),
        since: Timestamp(since.unwrap_or(0)),
    };
    let answer = database.read(|rows| match by {
        None => rows.stats(filter).map(Answer::Stats),
        Some(Grouping::Day) => days(rows, filter).map(Answer::StatsGroups),
        Some(Grouping::Conversation) => conversations(rows, filter).map(Answer::StatsGroups),
    });
    Ok(answer?)
}

fn days(rows: &Rows<'_>, filter: UsageFilter<'_>) -> storage::Result<Vec<StatsGroup>> {
    let days = rows.stats_by_day(filter)?.into_iter();
    let groups = days.map(|(day, stats)| StatsGroup {
        day: Some(day),
        conversation: None,
        title: None,
        stats,
    });
    Ok(groups.collect())
}

fn conversations(rows: &Rows<'_>, filter: UsageFilter<'_>) -> storage::Result<Vec<StatsGroup>> {
    let mut groups = Vec::new();
    for (key, stats) in rows.stats_by_conversation(filter)? {
        let conversation = rows.conversation(key)?;
        groups.push(StatsGroup {
            day: None,
            conversation: Some(conversation.id),
            title: Some(conversation.title),
            stats,
        });
    }
    Ok(groups)
}

pub(super) fn overview(store: &Store) -> Result<Answer, Error> {
    let overview = store.database.read(|rows| {
        let live = rows.conversations_since(now().minus(LIVE_FOR), MOST_LIVE)?;
        Ok(Overview {
            paused: rows.is_all_paused()?,
            live: summaries(rows, &live)?,
            attachments: rows.attachment_count()?,
            disk_bytes: rows.disk_bytes()?,
            has_unerased_text: store.has_unerased_text(),
        })
    })?;
    Ok(Answer::Overview(overview))
}

pub(super) fn pause(database: &Sqlite, name: Option<&str>, on: bool) -> Result<Answer, Error> {
    match name {
        None => database.write(|rows| rows.pause_all(on))?,
        Some(name) => {
            let key = find_to_change(database, name)?.key;
            database.write(|rows| {
                rows.change_selection(key, &mut |selection| selection.set_paused(on))
            })?;
        }
    }
    Ok(Answer::Done)
}

/// Returns the conversation that is named, with its children. Without a name, all count.
fn scope(database: &Sqlite, name: Option<&str>) -> Result<Option<Vec<ConversationKey>>, Error> {
    let Some(name) = name else {
        return Ok(None);
    };
    let conversation = find_conversation(database, name)?;
    Ok(Some(
        database.read(|rows| with_children(rows, &conversation))?,
    ))
}

pub(super) fn with_children(
    rows: &Rows<'_>,
    conversation: &Conversation,
) -> storage::Result<Vec<ConversationKey>> {
    let children = rows.children(conversation)?;
    let all = children.iter().chain([conversation]);
    Ok(all.map(|one| one.key).collect())
}
