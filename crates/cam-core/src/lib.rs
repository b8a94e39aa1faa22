//! Reads a model request and decides what becomes of each attachment, without any I/O.
//!
//! [`exchange`] is the place to start: it takes one request from its bytes to the provider's reply,
//! and calls the other modules in this order.
//!
//! 1. [`lift`] and [`json`] turn the bytes into a small, indexed skeleton.
//! 2. [`formats`] reads it into a [`request`] that is the same for every wire format.
//! 3. One of the [`dialects`] says who is calling, and [`history`] finds the turns and attachments.
//! 4. [`observe`] compares that with the [`state`] of the conversation, which comes from [`storage`].
//! 5. [`plan`] decides each attachment's fate. It asks [`access`], [`profiles`] and [`cost`].
//! 6. [`render`] turns the plan into [`edits`], which [`formats`] encodes for [`splice`].
//! 7. [`reply`] reads the provider's answer as it passes.

#![warn(missing_docs)]

pub mod access;
mod blank;
pub mod cost;
pub mod dialects;
pub mod edits;
pub mod exchange;
pub mod formats;
pub mod hash;
pub mod history;
pub mod json;
pub mod keys;
pub mod lenient_base64;
pub mod library;
pub mod lift;
mod local_servers;
pub mod log;
pub mod notes;
pub mod observe;
mod pattern;
pub mod picture_text;
pub mod plan;
pub mod profiles;
pub mod render;
pub mod reply;
pub mod report;
pub mod request;
pub mod search;
pub mod socket_history;
pub mod splice;
pub mod state;
pub mod storage;
pub mod surroundings;
pub mod text;
pub mod tool_calls;
pub mod trusted_clock;
pub mod units;
pub mod wording;

pub use cam_strings::{self as strings, Phrase, phrase, say};
