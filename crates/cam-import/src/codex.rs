//! Codex's rollouts: `sessions/YYYY/MM/DD/rollout-TIME-THREAD.jsonl`, and `archived_sessions/`.
//!
//! A `response_item` is an item of the history as it is on the wire, and `compacted` has the whole
//! history that replaces it. A fork's file only points to the part of its parent's that it shares.
//! A rewind starts another file, `…THREAD_ID.jsonl`, which points to the thread's own earlier one.

use std::{
    collections::HashMap,
    ops::ControlFlow,
    path::{Path, PathBuf},
};

use cam_api::{ImportAgent, Relation, SkipReason};
use cam_core::{json::Value, lift::Skeleton};

use crate::{
    HistoryFile, Receiver, Session, Stopped,
    records::{Interest, Pass, Record, first_in},
    session::files_in,
    transcript::{Piece, Transcript},
};

const UUID_LENGTH: usize = 36;
/// Earlier versions of Codex record a rewind as this event.
const ROLLED_BACK: &str = "thread_rolled_back";

/// The part of another file that a file continues.
#[derive(Debug, Clone)]
pub struct Base {
    path: PathBuf,
    /// The ordinal of the first record that is not shared.
    end: u64,
}

/// Where a file has a compaction.
#[derive(Debug, Clone, Copy)]
pub struct CompactionAt {
    ordinal: u64,
    offset: u64,
}

pub type Compactions = HashMap<PathBuf, Vec<CompactionAt>>;

/// What a file's first record says.
struct Head {
    thread: String,
    parent: Option<(String, Relation)>,
    project: String,
    /// The id of the file that this one continues, and the ordinal at which it does.
    base: Option<(String, u64)>,
}

fn judge(kind: &str, opening: &[u8]) -> Interest {
    match kind {
        "session_meta" | "response_item" | "compacted" => Interest::Read,
        "event_msg" if memchr::memmem::find(opening, ROLLED_BACK.as_bytes()).is_some() => {
            Interest::Read
        }
        "event_msg"
        | "turn_context"
        | "world_state"
        | "token_usage_record"
        | "inter_agent_communication_metadata" => Interest::Ignore,
        _ => Interest::Unknown,
    }
}

pub fn find(folder: &Path, note_skipped: &mut dyn FnMut(SkipReason, &Path)) -> Vec<Session> {
    let mut files = files_in(&folder.join("sessions"), note_skipped);
    files.extend(files_in(&folder.join("archived_sessions"), note_skipped));
    // A rewind's file has a later time or a longer name. While a file is being compressed it is
    // there twice, and the plain one is whole.
    files.sort_by_key(|file| {
        (
            file.stem().to_owned(),
            file.path.file_name().map(ToOwned::to_owned),
        )
    });
    files.dedup_by(|later, earlier| later.stem() == earlier.stem());

    let mut found = Vec::new();
    for file in files.into_iter().filter(|file| file.size > 0) {
        match first_in(&file.path, judge, |record| Some(read_head(record.value))) {
            Ok(Some(head)) => found.push((file, head)),
            Ok(None) => note_skipped(SkipReason::NotAHistory, &file.path),
            Err(reason) => note_skipped(reason, &file.path),
        }
    }
    let by_id: HashMap<_, _> = found
        .iter()
        .map(|entry| (file_id(&entry.0), entry))
        .collect();
    let mut sessions = HashMap::new();
    for (file, head) in &found {
        let (bases, is_complete) = bases_of(head, &by_id);
        if !is_complete {
            note_skipped(SkipReason::MissingBeginning, &file.path);
        }
        let session = sessions.entry(&head.thread).or_insert_with(|| Session {
            agent: ImportAgent::Codex,
            id: head.thread.clone(),
            parent: head.parent.clone(),
            files: Vec::new(),
            project: head.project.clone(),
        });
        session.files.push(HistoryFile {
            bases,
            ..file.clone()
        });
    }
    sessions.into_values().collect()
}

fn read_head(record: Value<'_>) -> Option<Head> {
    let meta = record.get("payload");
    let word = |value: Value<'_>| Some(value.word().to_owned()).filter(|word| !word.is_empty());
    if record.get("type").word() != "session_meta" {
        return None;
    }
    let thread = word(meta.get("id"))?;
    let spawn = meta.get("source").get("subagent").get("thread_spawn");
    let spawner = word(
        meta.get("parent_thread_id")
            .or(spawn.get("parent_thread_id")),
    );
    let parent = match spawner {
        Some(parent) => Some((parent, Relation::Subagent)),
        None => word(meta.get("forked_from_id")).map(|parent| (parent, Relation::Fork)),
    };
    let base = meta.get("history_base");
    Some(Head {
        parent: parent.filter(|(parent, _)| *parent != thread),
        thread,
        project: meta.get("cwd").text().into_owned(),
        base: word(base.get("thread_id"))
            .map(|id| (id, base.get("end_ordinal_exclusive").number())),
    })
}

/// Returns the id by which other files point to this one.
fn file_id(file: &HistoryFile) -> &str {
    let stem = file.stem();
    stem.get(stem.len().saturating_sub(UUID_LENGTH)..)
        .unwrap_or(stem)
}

/// Returns the parts of other files that come before a file, and whether all of them are there.
fn bases_of(head: &Head, by_id: &HashMap<&str, &(HistoryFile, Head)>) -> (Vec<Base>, bool) {
    let mut bases: Vec<Base> = Vec::new();
    let mut next = head.base.as_ref();
    while let Some((id, end)) = next
        && let Some((file, earlier_head)) = by_id.get(id.as_str())
        && bases.iter().all(|base| base.path != file.path)
    {
        bases.push(Base {
            path: file.path.clone(),
            end: bases.last().map_or(*end, |later| later.end.min(*end)),
        });
        next = earlier_head.base.as_ref();
    }
    bases.reverse();
    (bases, next.is_none())
}

pub fn read(
    session: &Session,
    compactions: &mut Compactions,
    receiver: &mut dyn Receiver,
) -> Result<(), Stopped> {
    let mut transcript = Transcript::new(session);
    for file in &session.files {
        transcript.truncate(0);
        read_bases(&file.bases, compactions, &mut transcript, receiver)?;
        let mut own_compactions = Vec::new();
        let pass = Pass {
            path: &file.path,
            from: 0,
            is_reported: true,
            judge,
        };
        pass.run(receiver, &mut |record, receiver| {
            let kind = record.value.get("type").word();
            if kind == "compacted" {
                own_compactions.push(CompactionAt {
                    ordinal: record.value.get("ordinal").number(),
                    offset: record.offset,
                });
            }
            if matches!(kind, "compacted" | "event_msg") || transcript.is_overlong() {
                transcript.hand_over(receiver)?;
            }
            transcript.note_time(record);
            apply(record, &mut transcript);
            Ok(ControlFlow::Continue(()))
        })?;
        transcript.hand_over(receiver)?;
        compactions.insert(file.path.clone(), own_compactions);
    }
    Ok(())
}

/// Rebuilds the history that a file starts with. What came before the latest compaction belongs to
/// the files that have it, and is not read again.
fn read_bases(
    bases: &[Base],
    compactions: &Compactions,
    transcript: &mut Transcript<'_>,
    receiver: &mut dyn Receiver,
) -> Result<(), Stopped> {
    let latest_compaction = |base: &Base| {
        let known = compactions.get(&base.path)?;
        known
            .iter()
            .rfind(|compaction| compaction.ordinal < base.end)
    };
    let first = bases
        .iter()
        .rposition(|base| latest_compaction(base).is_some());
    for base in &bases[first.unwrap_or(0)..] {
        let pass = Pass {
            path: &base.path,
            from: latest_compaction(base).map_or(0, |compaction| compaction.offset),
            is_reported: false,
            judge,
        };
        pass.run(receiver, &mut |record, _| {
            if record.value.get("ordinal").number() >= base.end {
                return Ok(ControlFlow::Break(()));
            }
            apply(record, transcript);
            Ok(ControlFlow::Continue(()))
        })?;
    }
    Ok(())
}

/// Changes the history as a record says.
fn apply(record: Record<'_>, transcript: &mut Transcript<'_>) {
    let payload = record.value.get("payload");
    if transcript.is_overlong() {
        transcript.truncate(0);
    }
    match record.value.get("type").word() {
        "response_item" => push_item(transcript, record, payload),
        "compacted" => {
            transcript.truncate(0);
            let replacement = payload.get("replacement_history");
            for item in replacement.items() {
                push_item(transcript, record, item);
            }
            // Earlier versions record only the summary.
            let summary = payload.get("message");
            if !replacement.exists() && summary.is_string() {
                let mut json = Skeleton::default();
                json.push(br#"{"role":"user","content":"#);
                json.push(summary.source());
                json.push(b"}");
                transcript.push(Piece { role: None, json });
            }
        }
        "event_msg" if payload.get("type").word() == ROLLED_BACK => {
            let prompts = transcript.history().prompts().unwrap_or_default();
            let kept_turns = prompts
                .len()
                .saturating_sub(payload.get("num_turns").number() as usize);
            if let Some(&first_dropped) = prompts.get(kept_turns) {
                transcript.truncate(first_dropped);
            }
        }
        _ => {}
    }
}

fn push_item(transcript: &mut Transcript<'_>, record: Record<'_>, item: Value<'_>) {
    if item.is_object() {
        let mut json = Skeleton::default();
        json.push_from(record.line, item.span());
        transcript.push(Piece { role: None, json });
    }
}
