//! Claude Code's transcripts: `projects/FOLDER/SESSION.jsonl`, and `SESSION/subagents/agent-ID.jsonl`.
//!
//! A `user` or `assistant` record has some blocks of a message as they are on the wire. Each record
//! names the one before it, so a prompt that names an earlier one is a rewind. A fork's file starts
//! with a copy of its parent's records since the latest compaction.

use std::{collections::HashMap, ops::ControlFlow, path::Path};

use cam_api::{ImportAgent, Relation, SkipReason};
use cam_core::{
    dialects::{self, Caller},
    formats::Format,
    json::{Json, Value, quote},
    lift::Skeleton,
    request::{PDF, RequestHead},
};

use crate::{
    Receiver, Session, Stopped,
    records::{Interest, Pass, Record, first_in},
    session::files_in,
    transcript::{Piece, Transcript},
};

/// The kinds of record that are known to add nothing to the history.
const BOOKKEEPING: &str = "agent-color agent-name agent-setting ai-title api-request api-request-blob \
    api-request-route api-request-shape atis-latch attribution-snapshot content-replacement cost-state \
    custom-title file-history-snapshot fork-context-ref last-prompt mode permission-mode pr-link \
    progress queue-operation summary tag tools-used worktree-state";

/// What a file's first message says.
struct Head {
    /// The id of the record, which a fork's copy of it has too.
    uuid: String,
    project: String,
    /// The session that the file belongs to, if it is a subagent's.
    subagent_of: Option<String>,
    forked_from: Option<String>,
}

fn judge(kind: &str, _opening: &[u8]) -> Interest {
    match kind {
        "user" | "assistant" | "attachment" | "system" => Interest::Read,
        _ if BOOKKEEPING.split(' ').any(|known| known == kind) => Interest::Ignore,
        _ => Interest::Unknown,
    }
}

pub fn find(folder: &Path, note_skipped: &mut dyn FnMut(SkipReason, &Path)) -> Vec<Session> {
    let mut files = files_in(&folder.join("projects"), note_skipped);
    files.sort_by_key(|file| file.created);
    let mut first_with_uuid = HashMap::new();
    let mut sessions = Vec::new();
    for file in files {
        let stem = file.stem();
        let head = match first_in(&file.path, judge, |record| read_head(record.value, stem)) {
            Ok(head) => head,
            // Many files hold only bookkeeping, such as those of sessions without a prompt.
            Err(SkipReason::NotAHistory)
                if first_in(&file.path, |_, _| Interest::Read, |_| Some(())).is_ok()
                    || file.size == 0 =>
            {
                continue;
            }
            Err(reason) => {
                note_skipped(reason, &file.path);
                continue;
            }
        };
        let (id, parent) = match (stem.strip_prefix("agent-"), head.subagent_of) {
            (Some(agent), Some(session)) => (
                format!("{agent}@{session}"),
                Some((session, Relation::Subagent)),
            ),
            _ => {
                let first = first_with_uuid
                    .entry(head.uuid.clone())
                    .or_insert(stem.to_owned());
                let copied_from = (!head.uuid.is_empty()).then(|| first.clone());
                let parent = head
                    .forked_from
                    .or(copied_from)
                    .filter(|parent| parent != stem);
                (
                    stem.to_owned(),
                    parent.map(|parent| (parent, Relation::Fork)),
                )
            }
        };
        sessions.push(Session {
            agent: ImportAgent::Claude,
            id,
            parent,
            files: vec![file],
            project: head.project,
        });
    }
    sessions
}

fn read_head(record: Value<'_>, name: &str) -> Option<Head> {
    if !matches!(record.get("type").word(), "user" | "assistant") {
        return None;
    }
    let word = |value: Value<'_>| Some(value.word().to_owned()).filter(|word| !word.is_empty());
    let forked_from = word(record.get("forkedFrom").get("sessionId"));
    Some(Head {
        uuid: record.get("uuid").word().to_owned(),
        project: record.get("cwd").text().into_owned(),
        subagent_of: word(record.get("sessionId")),
        forked_from: forked_from.or_else(|| session_in_summary(record.get("message"), name)),
    })
}

/// Asks the dialect which other session a first message names, as it would for a request.
fn session_in_summary(message: Value<'_>, session: &str) -> Option<String> {
    let head = RequestHead {
        format: Format::Messages,
        upstream: String::new(),
        path: String::new(),
        headers: vec![("x-claude-code-session-id".to_owned(), session.to_owned())],
    };
    let body = [br#"{"messages":["#, message.source(), b"]}"].concat();
    let json = Json::parse(&body).ok()?;
    let request = head.format.read(json.root(), "").ok()?;
    let (parent, _) = Caller::of(dialects::choose(&head, &request), &head, &request).parent?;
    Some(parent)
}

pub fn read(session: &Session, receiver: &mut dyn Receiver) -> Result<(), Stopped> {
    let mut transcript = Transcript::new(session);
    // For each record since the latest compaction, how many pieces the history had after it.
    let mut counts = HashMap::<String, usize>::new();
    let pass = Pass {
        path: &session.files[0].path,
        from: 0,
        is_reported: true,
        judge,
    };
    pass.run(receiver, &mut |record, receiver| {
        let uuid = record.value.get("uuid").word();
        if record.value.get("subtype").word() == "compact_boundary" || transcript.is_overlong() {
            transcript.hand_over(receiver)?;
            transcript.truncate(0);
            counts.clear();
        }
        if counts.contains_key(uuid) {
            return Ok(ControlFlow::Continue(()));
        }
        if is_prompt(record.value)
            && let Some(count) = count_before(record.value, &counts)
            && count < transcript.piece_count()
        {
            transcript.hand_over(receiver)?;
            transcript.truncate(count);
            counts.retain(|_, later| *later <= count);
        }
        transcript.note_time(record);
        if let Some(piece) = piece_of(record) {
            transcript.push(piece);
        }
        if !uuid.is_empty() {
            counts.insert(uuid.to_owned(), transcript.piece_count());
        }
        Ok(ControlFlow::Continue(()))
    })?;
    transcript.hand_over(receiver)
}

/// The results of parallel calls also name earlier records, and so does what the agent adds to them.
fn is_prompt(record: Value<'_>) -> bool {
    let mut blocks = record.get("message").get("content").items();
    record.get("type").word() == "user"
        && record.get("isMeta").source() != b"true"
        && record.get("isSidechain").source() != b"true"
        && !blocks.any(|block| block.get("type").word() == "tool_result")
}

/// Returns how many pieces the history had before a record, if the record before it is known.
fn count_before(record: Value<'_>, counts: &HashMap<String, usize>) -> Option<usize> {
    let before = record.get("parentUuid");
    if before.source() == b"null" {
        return Some(0);
    }
    counts.get(before.word()).copied()
}

fn piece_of(record: Record<'_>) -> Option<Piece> {
    let content = record.value.get("message").get("content");
    let attachment = record.value.get("attachment");
    let (role, json) = match (
        record.value.get("type").word(),
        attachment.get("type").word(),
    ) {
        ("assistant", _) => ("assistant", blocks_of(record, content)?),
        ("user", _) => ("user", blocks_of(record, content)?),
        // This is a message that was typed while the model was at work.
        ("attachment", "queued_command") => ("user", blocks_of(record, attachment.get("prompt"))?),
        ("attachment", "file") => ("user", mentioned_file(record, attachment)?),
        _ => return None,
    };
    Some(Piece {
        role: Some(role),
        json,
    })
}

/// Returns the blocks of a message's content, without the brackets around them.
fn blocks_of(record: Record<'_>, content: Value<'_>) -> Option<Skeleton> {
    let mut json = Skeleton::default();
    if content.is_string() {
        json.push(br#"{"type":"text","text":"#);
        json.push(content.source());
        json.push(b"}");
    } else if content.at(0).exists() {
        let span = content.span();
        json.push_from(record.line, span.start + 1..span.end - 1);
    } else {
        return None;
    }
    Some(json)
}

/// Returns the blocks that the agent sends for an image or a PDF that a prompt mentions with `@`.
fn mentioned_file(record: Record<'_>, attachment: Value<'_>) -> Option<Skeleton> {
    let content = attachment.get("content");
    let file = content.get("file");
    let (block, media_type) = match content.get("type").word() {
        "image" => ("image", file.get("type").word()),
        "pdf" => ("document", PDF),
        _ => return None,
    };
    let data = Some(file.get("base64")).filter(|data| data.is_string())?;
    let path = quote(&attachment.get("filename").text());
    let label = quote(&format!(
        "<system-reminder>\nCalled the Read tool with the following input: {{\"file_path\":{path}}}\n</system-reminder>"
    ));
    let media_type = quote(media_type);
    let opening = format!(
        r#"{{"type":"text","text":{label}}},{{"type":"{block}","source":{{"type":"base64","media_type":{media_type},"data":"#
    );
    let mut json = Skeleton::default();
    json.push(opening.as_bytes());
    json.push_from(record.line, data.span());
    json.push(b"}}");
    Some(json)
}
