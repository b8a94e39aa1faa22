//! Whole conversations played through the engine and a real store, without a socket.

mod chat;
mod contract;
mod lives;
mod wire;
