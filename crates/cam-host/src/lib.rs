//! What `cam` keeps on the user's machine, and how its processes find each other.

pub mod config;
pub mod text;
