//! Takes one attempt from the request's skeleton to its splices. This is the main path of `cam`.

use std::ops::Range;

use base64::{Engine as _, engine::general_purpose::STANDARD};

use super::{
    Environment,
    admit::{Admitted, admit},
    attempt::Attempt,
    decide::{Incoming, Known, decide},
    join::{Joined, Joiner},
    load,
    retry::RetryState,
    save::{ObservedChanges, Saved, save_observation},
};
use crate::{
    Phrase,
    access::Screen,
    dialects::{self, Caller, RequestKind},
    edits::Edits,
    formats::{self, FormatError},
    history::{HeldFile, History},
    json::{Json, JsonError},
    library::Receiver,
    lift::Skeleton,
    observe::{Timeline, observe},
    phrase,
    request::{Media, Message, RequestHead},
    socket_history::WholeFrame,
    splice::Splices,
    state::Catalog,
    storage::{self, StoreError},
    tool_calls::await_unseen_calls,
    units::ByteSize,
    wording::FETCH_TOOL,
};

pub struct Prepared {
    pub edits: Edits,
    pub splices: Splices,
    pub attempt: Attempt,
    /// Whether the screen has found a hidden file that the plan does not cover.
    pub has_blanks: bool,
}

/// Why a request goes out without a plan.
#[derive(Debug, thiserror::Error)]
#[error("{}", self.phrase())]
pub enum Unplanned {
    NoConversation,
    TextIncrement,
    Json(#[from] JsonError),
    Format(#[from] FormatError),
    Increment,
    Store(#[from] StoreError),
    OverlappingEdits,
    Panicked,
}

impl Unplanned {
    /// Says it for the user.
    pub fn phrase(&self) -> Phrase {
        match self {
            Self::NoConversation => phrase!("unplanned-no-conversation"),
            Self::TextIncrement => phrase!("unplanned-text-increment"),
            Self::Json(error) => error.phrase(),
            Self::Format(error) => error.phrase(),
            Self::Increment => phrase!("unplanned-increment"),
            Self::Store(error) => error.phrase(),
            Self::OverlappingEdits => phrase!("unplanned-overlap"),
            Self::Panicked => phrase!("internal-error"),
        }
    }
}

/// With a `frame`, the body has the whole history, even if it names an earlier response.
pub fn prepare(
    head: &RequestHead,
    body: &Skeleton,
    frame: Option<&WholeFrame>,
    retry: &mut RetryState,
    environment: &mut Environment<'_>,
) -> Result<Prepared, Unplanned> {
    let json = Json::parse(&body.text)?;
    let request = head.format.read(json.root(), &head.path)?;
    if request.is_increment && frame.is_none() {
        if request.tools_mention(FETCH_TOOL) && head.header("x-cam-run").is_none() {
            _ = storage::write(environment.database, |rows| {
                await_unseen_calls(rows, environment.now)
            });
        }
        let has_media = request.messages.iter().any(Message::has_media);
        return Err(if has_media {
            Unplanned::Increment
        } else {
            Unplanned::TextIncrement
        });
    }
    let dialect = dialects::choose(head, &request);
    let caller = Caller::of(dialect, head, &request);
    let mut text_bytes = ByteSize::of(&body.text);
    let history = History::read(&request, dialect, caller.kind, |media| {
        let file = hold(media, body, &mut |text| environment.files.hold(text))?;
        text_bytes -= ByteSize::of(media.data.raw());
        Some(file)
    });

    let joiner = Joiner::new(&caller, &history);
    let mut joined = match retry.conversation {
        Some(key) => joiner.join_again(key, environment)?,
        None => joiner.join(environment)?.ok_or(Unplanned::NoConversation)?,
    };
    // If the store fails, the pins come with a later prompt.
    _ = borrow_project_pins(&joiner, &mut joined, environment);
    let known = loop {
        if let Some(known) = bring_up_to_date(&joiner, &joined, environment)? {
            break known;
        }
        let was_own = joined.is_own;
        joined = joiner.join_again(joined.conversation.key, environment)?;
        joined.is_own &= was_own;
    };
    if joined.is_own {
        retry.conversation = Some(joined.conversation.key);
    }

    let keys = joiner.keys(joined.conversation.key_scheme);
    let incoming = Incoming {
        head,
        caller: &caller,
        history: &history,
        keys,
        text_bytes,
        frame,
    };
    let (edits, attempt) = decide(incoming, known, retry, environment)?;
    let mut splices = formats::encode(&request, &edits);
    let conversation = Some(attempt.conversation.id.as_str());
    let screen = Screen::new(environment.database, conversation, &*environment.files);
    let has_blanks = !screen.is_idle()
        && screen.blank_unplanned(body, &attachment_spans(&history), &mut splices);
    if !splices.arrange() {
        return Err(Unplanned::OverlappingEdits);
    }
    Ok(Prepared {
        edits,
        splices,
        attempt,
        has_blanks,
    })
}

/// At a new prompt, gives the conversation's family those of its project's pins that it lacks.
fn borrow_project_pins(
    joiner: &Joiner<'_>,
    joined: &mut Joined,
    environment: &Environment<'_>,
) -> Result<(), StoreError> {
    let database = environment.database;
    let conversation = &joined.conversation;
    let turns = &joiner.history.turns;
    let is_new_prompt = joiner.caller.kind == RequestKind::Turn && turns.awaits_first_reply;
    let takes_pins = joined.is_own && conversation.project.is_some() && !conversation.is_child();
    if !is_new_prompt || !takes_pins {
        return Ok(());
    }
    if storage::read(database, |rows| rows.missing_project_pins(conversation))?.is_empty() {
        return Ok(());
    }
    // A history that is new to the store may be a copy of one in which such a picture is hidden.
    if conversation.turns == 0 && (turns.has_reply() || turns.summary.is_some()) {
        bring_up_to_date(joiner, joined, environment)?;
    }
    joined.conversation = storage::write(database, |rows| {
        let receiver = Receiver {
            rows,
            fingerprints: database.fingerprint_key(),
            conversation: &rows.conversation(conversation.key)?,
        };
        receiver.borrow_project_pins()?;
        rows.conversation(conversation.key)
    })?;
    Ok(())
}

/// Reads the conversation's rows, stores what is new, and saves what the request shows. Returns
/// `None` if the user has changed something meanwhile, so that all must be read again.
fn bring_up_to_date(
    joiner: &Joiner<'_>,
    joined: &Joined,
    environment: &Environment<'_>,
) -> Result<Option<Known>, StoreError> {
    let database = environment.database;
    let conversation = &joined.conversation;
    let sighting = joiner.sighting(conversation, database.fingerprint_key());

    let mut catalog = Catalog::default();
    let (stored, has_awaited_calls) = storage::read(database, |rows| {
        let stored = load::load_stored(rows, sighting)?;
        load::load_files(rows, sighting, &stored.records, &mut catalog)?;
        Ok((stored, rows.has_awaited_calls(conversation.key)?))
    })?;
    let timeline = Timeline::of(joiner.history, &stored);
    if admit(sighting, &stored, &timeline, &mut catalog, environment)? == Admitted::ChoicesChanged {
        return Ok(None);
    }
    let earlier = stored.state.clone();
    let is_inherited = stored.is_inherited;
    let observation = observe(sighting, stored, timeline, &catalog);

    let mut is_saved = joined.is_own;
    if joined.is_own && sighting.kind != RequestKind::Side {
        let changes = ObservedChanges {
            conversation,
            observation: &observation,
            earlier: &earlier,
            is_inherited,
            has_awaited_calls,
            upload_key: joiner.lasting_upload_key(conversation),
        };
        match save_observation(database, &changes) {
            Ok(Saved::Yes) => {}
            Ok(Saved::Outdated) => return Ok(None),
            // What is already stored or hidden can still be left out.
            Err(_) => is_saved = false,
        }
    }
    let mut conversation = conversation.clone();
    conversation.selection = observation.selection.clone();
    Ok(Some(Known {
        conversation,
        earlier,
        observation,
        catalog,
        is_saved,
    }))
}

/// Returns where the data of the attachments stands, in order.
fn attachment_spans(history: &History<'_>) -> Vec<Range<usize>> {
    let occurrences = history.occurrences.iter();
    let media = occurrences.filter_map(|occurrence| history.request.block(occurrence.at).media());
    let mut spans: Vec<_> = media.map(|media| media.data.span()).collect();
    spans.sort_unstable_by_key(|span| span.start);
    spans
}

/// Returns the stored file of a media block, whether or not the lifter took it.
/// `hold_text` stores the base64 that it left.
pub(super) fn hold(
    media: Media<'_>,
    body: &Skeleton,
    hold_text: &mut dyn FnMut(&str) -> Option<HeldFile>,
) -> Option<HeldFile> {
    let text = media.data.text();
    let (url_head, data) = if media.is_url() {
        text.split_once(',')?
    } else {
        ("", &*text)
    };
    match body.holes_in(media.data.span()) {
        [hole] if data.is_empty() => Some(HeldFile {
            blob: hole.blob,
            is_canonical: hole.spelling.is_canonical(),
        }),
        [] if url_head.is_empty() || url_head.ends_with(";base64") => hold_text(data),
        // A data URL may hold its file as text.
        [] => Some(HeldFile {
            is_canonical: false,
            ..hold_text(&STANDARD.encode(data))?
        }),
        _ => None,
    }
}
