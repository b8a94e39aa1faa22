//! Plays whole conversations through the real [`Exchange`](cam_core::exchange::Exchange), in memory.
//!
//! A [`Chat`](chat::Chat) is an agent in a terminal, and a test is its script: the user prompts,
//! the model calls a tool or replies, the agent compacts. Each request passes through the
//! [`Machine`](machine::Machine), which has the store and the clock, to a
//! [`Provider`](provider::Provider), which has a prompt cache and may refuse it.
//!
//! - [`rules`] has a short script for each rule.
//! - [`random`] plays seeded conversations, and holds each step against the [`promises`].
//! - [`random_endpoints`] plays them against providers with seeded rules, which explain nothing.
//! - [`costs`] measures what generated conversations cost, beside other policies.

mod agent;
mod chat;
mod costs;
mod machine;
mod picture;
mod project;
mod promises;
mod provider;
mod random;
mod random_endpoints;
mod recognition;
mod rules;
mod secrets;
mod transport;
mod user;
