//! What the server holds for one WebSocket, in the form in which the agent sent it.
//!
//! A frame brings only new items, and cannot withdraw an old image. So each frame is made whole
//! with the items that its socket has seen, and is then planned like any request. If the plan
//! leaves the old items as they went out, only the new ones are sent.

use std::{ops::Range, sync::Arc};

use crate::{
    edits::Edits,
    formats::socket::{RequestFrame, remove_previous_response},
    json::Json,
    keys::EditKey,
    lift::{Hole, Skeleton},
    splice::Splices,
    units::ByteSize,
};

/// The items that the server holds for one socket.
#[derive(Default)]
pub struct SocketHistory {
    /// The items, with commas between them.
    items: Skeleton,
    count: usize,
    /// The key of the edits with which they went out.
    edit_key: EditKey,
    /// The id of the response that they end with, once it has ended.
    response_id: Option<String>,
}

/// What a frame from the agent turns out to be.
pub enum AgentFrame {
    /// It asks for a response, and has been made whole.
    Request(WholeFrame),
    /// It builds on a response that did not end on this socket.
    UnknownBase(Skeleton),
    /// It is no request.
    Other(Skeleton),
}

/// A frame that asks for a response, with the whole history in it.
#[derive(Clone)]
pub struct WholeFrame {
    /// The frame.
    pub skeleton: Arc<Skeleton>,
    /// Where all its items are.
    items: Range<usize>,
    count: usize,
    held: Option<HeldItems>,
}

/// The items of a whole frame that came in earlier frames.
#[derive(Clone)]
struct HeldItems {
    range: Range<usize>,
    count: usize,
    edit_key: EditKey,
}

impl SocketHistory {
    /// Reads a frame from the agent. A request empties the history until it has been sent.
    pub fn read(&mut self, frame: Skeleton) -> AgentFrame {
        let Ok(json) = Json::parse(&frame.text) else {
            return AgentFrame::Other(frame);
        };
        let Some(request) = RequestFrame::read(json.root()) else {
            return AgentFrame::Other(frame);
        };
        let history = std::mem::take(self);
        let is_increment = !request.previous.is_empty();
        let has_known_base = history.response_id.as_deref() == Some(request.previous);
        if !request.items.is_array() || is_increment && !has_known_base {
            return AgentFrame::UnknownBase(frame);
        }
        let brackets = request.items.span();
        let items = brackets.start + 1..brackets.end - 1;
        let count = request.items.items().count();
        if is_increment {
            return AgentFrame::Request(history.put_before(&frame, items, count));
        }
        AgentFrame::Request(WholeFrame {
            skeleton: Arc::new(frame),
            items,
            count,
            held: None,
        })
    }

    fn put_before(self, frame: &Skeleton, new_items: Range<usize>, new_count: usize) -> WholeFrame {
        let mut skeleton = Skeleton::default();
        skeleton.push_from(frame, 0..new_items.start);
        skeleton.push_from(&self.items, 0..self.items.text.len());
        if self.count > 0 {
            // A space keeps what is inserted after the last held item within their range.
            skeleton.push(if new_count == 0 { b" " } else { b"," });
        }
        let range = new_items.start..skeleton.text.len();
        skeleton.push_from(frame, new_items.start..frame.text.len());
        WholeFrame {
            skeleton: Arc::new(skeleton),
            items: new_items.start..new_items.end + range.len(),
            count: self.count + new_count,
            held: Some(HeldItems {
                range,
                count: self.count,
                edit_key: self.edit_key,
            }),
        }
    }

    /// Notes that the server now has this request, under these edits.
    pub fn record_sent(&mut self, frame: &WholeFrame, edit_key: EditKey) {
        *self = Self {
            count: frame.count,
            edit_key,
            ..Self::default()
        };
        self.items.push_from(&frame.skeleton, frame.items.clone());
    }

    /// Adds an item of the model's output.
    pub fn add_output(&mut self, item: &[u8]) {
        if self.count > 0 {
            self.items.push(b",");
        }
        self.items.push(item);
        self.count += 1;
    }

    /// Notes the id of the response that has just ended.
    pub fn end_response(&mut self, id: &str) {
        self.response_id = Some(id.to_owned());
    }
}

impl WholeFrame {
    /// Returns the files that came in earlier frames, or `None` if it builds on no response.
    pub fn held_files(&self) -> Option<&[Hole]> {
        let held = self.held.as_ref()?;
        Some(self.skeleton.holes_in(held.range.clone()))
    }

    /// Returns how many of its items the server holds, and the key of the edits that they have there.
    pub(crate) fn held_items(&self) -> Option<(usize, EditKey)> {
        let held = self.held.as_ref()?;
        Some((held.count, held.edit_key))
    }

    /// Returns the size of the frame as the agent sent it.
    pub(crate) fn original_size(&self) -> ByteSize {
        let held_text = self.held.as_ref().map_or(0, |held| held.range.len() as u64);
        let held_files: u64 = self
            .held_files()
            .unwrap_or_default()
            .iter()
            .map(|hole| hole.blob.length)
            .sum();
        ByteSize(self.skeleton.length() - held_text - held_files)
    }

    /// Makes the frame an increment again, if the server holds what these edits give. Otherwise it
    /// makes the frame build on nothing.
    pub(crate) fn finish_splices(
        &self,
        edits: &Edits,
        is_same_socket: bool,
        splices: &mut Splices,
    ) {
        let Some(held) = &self.held else {
            return;
        };
        if is_same_socket && edits.key_before(held.count) == held.edit_key {
            splices.cut(held.range.clone());
        } else if let Ok(json) = Json::parse(&self.skeleton.text) {
            remove_previous_response(json.root(), splices);
        }
    }
}
