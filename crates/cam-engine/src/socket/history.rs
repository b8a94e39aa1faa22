//! What the server holds for one WebSocket, as the agent has it.
//!
//! A frame brings only new items, and cannot withdraw an old image. So each frame is made whole with the items seen on
//! its socket and planned like any request. If the plan leaves the old items as they went out, only the new ones go.

use std::ops::Range;

use cam_core::{
    changes::Changes,
    formats::responses::{PREVIOUS, socket_request},
    json::Json,
    lift::{Hole, Skeleton},
    splice::Splices,
};

#[derive(Default)]
pub struct History {
    /// With commas between them.
    items: Skeleton,
    count: usize,
    /// The key of the changes with which they went out.
    key: u64,
    /// The response that ends them, once it has.
    id: Option<String>,
}

/// A frame that asks for a response, with the whole history in it.
pub struct Whole {
    pub skeleton: Skeleton,
    /// Where the items that the server holds are, how many, and their key.
    held: Option<(Range<usize>, usize, u64)>,
    items: Range<usize>,
    count: usize,
}

pub enum Frame {
    Request(Whole),
    /// It builds on a response that did not end on this socket.
    Unknown(Skeleton),
    Other(Skeleton),
}

impl History {
    pub fn read(&mut self, frame: Skeleton) -> Frame {
        let Ok(json) = Json::parse(&frame.text) else {
            return Frame::Other(frame);
        };
        let Some((previous, input)) = socket_request(json.root()) else {
            return Frame::Other(frame);
        };
        let history = std::mem::take(self);
        let (span, count) = (input.span(), input.items().count());
        if !input.is_array() || !previous.is_empty() && history.id.as_deref() != Some(previous) {
            return Frame::Unknown(frame);
        }
        let start = span.start + 1;
        if previous.is_empty() {
            return Frame::Request(Whole {
                skeleton: frame,
                held: None,
                items: start..span.end - 1,
                count,
            });
        }
        let mut skeleton = Skeleton::default();
        skeleton.push_from(&frame, 0..start);
        skeleton.push_from(&history.items, 0..history.items.text.len());
        // The space keeps what is inserted after the last held item within their range.
        skeleton.push(if history.count == 0 {
            b""
        } else if count == 0 {
            b" "
        } else {
            b","
        });
        let held = start..skeleton.text.len();
        skeleton.push_from(&frame, start..frame.text.len());
        let items = start..span.end - 1 + held.len();
        Frame::Request(Whole {
            skeleton,
            held: Some((held, history.count, history.key)),
            items,
            count: history.count + count,
        })
    }

    /// The server now has this request.
    pub fn sent(&mut self, whole: &Whole, changes: &Changes) {
        *self = Self {
            count: whole.count,
            key: changes.key_before(usize::MAX),
            ..Self::default()
        };
        self.items.push_from(&whole.skeleton, whole.items.clone());
    }

    pub fn add_output(&mut self, item: &[u8]) {
        self.items.push(if self.count == 0 { b"" } else { b"," });
        self.items.push(item);
        self.count += 1;
    }

    pub fn end(&mut self, id: &str) {
        self.id = Some(id.to_owned());
    }
}

impl Whole {
    /// Makes it an increment again, if the server holds the same as these changes give. Else it builds on nothing.
    pub fn frame(&self, changes: &Changes, splices: &mut Splices, same_socket: bool) {
        match &self.held {
            Some((range, count, key)) if same_socket && changes.key_before(*count) == *key => {
                splices.cut(range.clone())
            }
            Some(_) => Json::parse(&self.skeleton.text)
                .iter()
                .for_each(|json| splices.remove_member(json.root(), PREVIOUS)),
            None => {}
        }
    }

    /// Those that came in earlier frames. `None` if it builds on nothing.
    pub fn held_holes(&self) -> Option<&[Hole]> {
        self.held
            .as_ref()
            .map(|(range, ..)| self.skeleton.holes_in(range.clone()))
    }

    /// As the agent sent it.
    pub fn frame_length(&self) -> u64 {
        let held = self.held.as_ref().map_or(0..0, |(range, ..)| range.clone());
        self.skeleton.length()
            - held.len() as u64
            - self
                .skeleton
                .holes_in(held)
                .iter()
                .map(|hole| hole.blob.length)
                .sum::<u64>()
    }
}
