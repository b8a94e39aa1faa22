//! Says whether an agent may go to its provider directly while the engine cannot be reached.

use cam_core::storage::ConversationRows;
use cam_host::home::Home;
use cam_store::{HiddenFile, Store};

/// Returns whether a session may hold something that the user has hidden. One that the store does
/// not know, and that began with a history, may be a copy of any other.
pub fn session_may_leak(home: &Home, session: &str, is_resumed: bool) -> bool {
    if HiddenFile::in_dir(home.dir()).list().is_empty() {
        return false;
    }
    let known = Store::open(home.dir()).and_then(|store| {
        store.database.read(|rows| {
            let conversation = rows.conversation_named(session)?;
            conversation
                .map(|known| rows.hides_anything(&known))
                .transpose()
        })
    });
    known.ok().flatten().unwrap_or(is_resumed)
}

/// Returns whether any conversation of some agents may hold something that the user has hidden.
pub fn agents_may_leak(home: &Home, is_chosen: impl Fn(&str) -> bool) -> bool {
    if HiddenFile::in_dir(home.dir()).list().is_empty() {
        return false;
    }
    let agents = Store::open(home.dir()).and_then(|store| {
        store
            .database
            .read(|rows| rows.agents_of_hiding_conversations())
    });
    // A store that cannot be read may have any.
    agents.map_or(true, |agents| agents.iter().any(|name| is_chosen(name)))
}
