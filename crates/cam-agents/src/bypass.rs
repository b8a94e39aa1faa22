//! Says whether an agent may go to its provider directly. It may not if it could then send
//! something that the user has hidden, or if that cannot be found out.

use cam_core::{
    access::{PixelReader, Screen},
    hash::Digest,
    lift::Skeleton,
    splice::Splices,
    storage::{self, ConversationRows},
};
use cam_host::{
    challenges::{Challenged, Challenges},
    home::Home,
    route::Route,
};
use cam_store::{HiddenFile, Rows, Store};

/// Returns whether a session may hold something that the user has hidden. One that the store does
/// not know, and that began with a history, may be a copy of any other.
pub fn session_may_leak(home: &Home, session: &str, is_resumed: bool) -> bool {
    ask_store(home, |rows| match rows.conversation_named(session)? {
        Some(conversation) => rows.hides_anything(&conversation),
        None => Ok(is_resumed || rows.hides_everywhere()?),
    })
}

/// Returns whether any conversation of the agent called `name` may hold something hidden.
pub fn agent_may_leak(home: &Home, name: &str) -> bool {
    agents_may_leak(home, |agent| agent == name)
}

/// Returns whether any conversation of some agents may hold something that the user has hidden.
pub fn agents_may_leak(home: &Home, is_chosen: impl Fn(&str) -> bool) -> bool {
    ask_store(home, |rows| {
        let agents = rows.agents_of_hiding_conversations()?;
        // A database that was replaced no longer knows whose the hidden files are.
        let may_be_anyones = agents.is_empty() || rows.hides_everywhere()?;
        Ok(may_be_anyones || agents.iter().any(|name| is_chosen(name)))
    })
}

/// Asks only if anything is hidden at all. A store that cannot answer may hide anything.
fn ask_store(home: &Home, question: impl FnOnce(&Rows<'_>) -> storage::Result<bool>) -> bool {
    if HiddenFile::in_dir(home.dir()).is_surely_empty() {
        return false;
    }
    let answer = Store::open(home.dir()).and_then(|store| store.database.read(question));
    answer.unwrap_or(true)
}

/// Returns whether the body of a request holds a hidden file. This is for the requests that cannot
/// go through the engine, such as those whose body is signed.
pub fn request_leaks(home: &Home, conversation: Option<&str>, body: Vec<u8>) -> bool {
    let store = Store::open(home.dir());
    let screen = match &store {
        Ok(store) => Screen::new(&store.database, conversation, &NoDecoder),
        Err(_) => Screen::without_database(
            HiddenFile::in_dir(home.dir()).list(),
            conversation,
            &NoDecoder,
        ),
    };
    let body = Skeleton {
        text: body,
        holes: Vec::new(),
    };
    screen.blank_all(&body, &mut Splices::default())
}

/// Decodes nothing. An agent resends a picture in the bytes by which it was hidden.
struct NoDecoder;

impl PixelReader for NoDecoder {
    fn pixels(&self, _digest: Digest, _bytes: Option<&[u8]>) -> Option<Digest> {
        None
    }
}

/// Fails if the upstream of one of `routes` has challenged the engine, so that the agent is to
/// connect directly. An agent that `may_leak` keeps its routes even then.
pub fn ensure_not_challenged(
    home: &Home,
    routes: &[Route],
    may_leak: impl FnOnce() -> bool,
) -> Result<(), Challenged> {
    let challenges = Challenges::load(home.dir());
    let mut upstreams = routes.iter().map(|route| &route.upstream);
    match upstreams.find_map(|upstream| challenges.find(upstream)) {
        Some(challenged) if !may_leak() => Err(challenged),
        _ => Ok(()),
    }
}
