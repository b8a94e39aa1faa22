//! The history that a conversation has at one point of its files.

use std::time::SystemTime;

use cam_api::ImportAgent;
use cam_core::{exchange::PastHistory, formats::Format, lift::Skeleton, units::Timestamp};

use crate::{
    Receiver, Session, Stopped, Times,
    records::{MAX_TEXT, Record},
};

/// Grows record by record, and is handed over before it shrinks.
pub struct Transcript<'a> {
    session: &'a Session,
    pieces: Vec<Piece>,
    /// The length of the text of all pieces.
    length: usize,
    /// Whether it has pieces that the receiver has not seen.
    has_grown: bool,
    times: Option<Times>,
}

/// A part of a history, in the agent's wire format.
pub struct Piece {
    /// For one or more blocks of a message, that message's role. Neighbours in one role are one
    /// message. A piece without a role is a whole item.
    pub role: Option<&'static str>,
    pub json: Skeleton,
}

impl<'a> Transcript<'a> {
    pub fn new(session: &'a Session) -> Self {
        Self {
            session,
            pieces: Vec::new(),
            length: 0,
            has_grown: false,
            times: None,
        }
    }

    pub fn piece_count(&self) -> usize {
        self.pieces.len()
    }

    /// Notes the time of a record of the conversation's own.
    pub fn note_time(&mut self, record: Record<'_>) {
        if let Ok(time) = humantime::parse_rfc3339(record.value.get("timestamp").word()) {
            let time = timestamp(time);
            let times = self.times.get_or_insert(Times {
                first: time,
                latest: time,
            });
            times.latest = times.latest.max(time);
        }
    }

    pub fn push(&mut self, piece: Piece) {
        self.length += piece.json.text.len();
        self.pieces.push(piece);
        self.has_grown = true;
    }

    /// Returns whether it is longer than any request could be. Then the agent has shortened its
    /// history in some way that its file does not show.
    pub fn is_overlong(&self) -> bool {
        self.length > MAX_TEXT
    }

    /// Keeps only the first pieces.
    pub fn truncate(&mut self, count: usize) {
        self.pieces.truncate(count);
        self.length = self.pieces.iter().map(|piece| piece.json.text.len()).sum();
        self.has_grown = !self.pieces.is_empty();
    }

    /// Gives the history to the receiver, unless it has seen it.
    pub fn hand_over(&mut self, receiver: &mut dyn Receiver) -> Result<(), Stopped> {
        if !std::mem::take(&mut self.has_grown) {
            return Ok(());
        }
        let modified = timestamp(self.session.files[0].modified);
        let times = self.times.unwrap_or(Times {
            first: modified,
            latest: modified,
        });
        receiver.take_history(self.history(), times)
    }

    /// Writes the history as a request.
    pub fn history(&self) -> PastHistory {
        let (agent, format, opening) = match self.session.agent {
            ImportAgent::Codex => ("codex", Format::Responses, r#"{"input":["#),
            ImportAgent::Claude => ("claude", Format::Messages, r#"{"messages":["#),
        };
        let mut body = Skeleton::default();
        body.push(opening.as_bytes());
        for message in self
            .pieces
            .chunk_by(|a, b| a.role.is_some() && a.role == b.role)
        {
            push_message(&mut body, message);
            body.push(b",");
        }
        body.push(br#"{"role":"assistant","content":[]}]}"#);
        PastHistory {
            agent,
            conversation: self.session.id.clone(),
            parent: self.session.parent.clone(),
            project: self.session.project.clone(),
            format,
            body,
        }
    }
}

fn push_message(body: &mut Skeleton, pieces: &[Piece]) {
    let role = pieces[0].role;
    if let Some(role) = role {
        body.push(format!(r#"{{"role":"{role}","content":["#).as_bytes());
    }
    for (index, piece) in pieces.iter().enumerate() {
        if index > 0 {
            body.push(b",");
        }
        body.push_from(&piece.json, 0..piece.json.text.len());
    }
    if role.is_some() {
        body.push(b"]}");
    }
}

fn timestamp(time: SystemTime) -> Timestamp {
    let since_epoch = time.duration_since(SystemTime::UNIX_EPOCH);
    Timestamp::default().plus(since_epoch.unwrap_or_default())
}
