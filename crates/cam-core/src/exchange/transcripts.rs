//! Gives a model without vision the text of this turn's pictures, in their place.
//!
//! The text becomes part of the placeholder, and is frozen with it. So a request asks for a
//! picture's text only while that placeholder is new, and text that comes later changes nothing.

use cam_api::{Kind, Reason};

use super::{Environment, decide::Known};
use crate::{
    access::Access,
    hash::Digest,
    observe::{RowChange, Tracked},
    picture_text::{quote_lines, without_secrets},
    plan::Plan,
    say,
    state::{Fate, OccurrenceRecord, Placeholder},
    storage::{self, Result},
    units::Tokens,
    wording::Wording,
};

/// A picture's text takes about as much room as the picture would, at most.
const MAX_TEXT: Tokens = Tokens(1500);
/// The most pictures whose text is added to one request. They are the latest.
const MAX_PICTURES: usize = 8;

/// Words again each new placeholder of this turn's pictures that the model cannot see.
pub fn add_transcripts(
    plan: &mut Plan,
    known: &Known,
    environment: &Environment<'_>,
) -> Result<()> {
    let earlier = &known.observation.occurrences;
    let latest_first = plan.occurrences.iter_mut().rev();
    let unseen = latest_first.filter(|tracked| needs_transcript(tracked, earlier));
    let unseen: Vec<&mut Tracked> = unseen.take(MAX_PICTURES).collect();
    let digests: Vec<Digest> = unseen
        .iter()
        .filter_map(|tracked| tracked.record.digest)
        .collect();
    if digests.is_empty() {
        return Ok(());
    }
    let texts = environment.files.wait_for_text(&digests);
    if texts.is_empty() {
        return Ok(());
    }
    // The user may have hidden a picture during the wait.
    let key = known.conversation.key;
    let conversation = storage::read(environment.database, |rows| rows.conversation(key))?;
    for tracked in unseen {
        let record = &mut tracked.record;
        if let Some(id) = record.id
            && Access::of(&conversation).attachment(id).is_ok()
            && let Some(text) = record.digest.and_then(|digest| texts.get(&digest))
            && !text.trim().is_empty()
            && let Some(placeholder) = record
                .decision
                .as_mut()
                .and_then(|decision| decision.placeholder.as_mut())
        {
            placeholder.text = transcript(environment.settings.wording, &id.to_string(), text);
        }
    }
    Ok(())
}

fn needs_transcript(tracked: &Tracked, earlier: &[Tracked]) -> bool {
    let record = &tracked.record;
    let is_unseen = tracked.fate() == Some(Fate::LeftOut(Reason::NoVision));
    if !is_unseen || !tracked.is_current || tracked.change == RowChange::None {
        return false;
    }
    let is_image = record.own_id().is_some_and(|id| id.kind == Kind::Image);
    let earlier = earlier
        .iter()
        .find(|earlier| earlier.record.key == record.key);
    is_image && earlier.and_then(|earlier| placeholder(&earlier.record)) != placeholder(record)
}

fn placeholder(record: &OccurrenceRecord) -> Option<&Placeholder> {
    record.decision.as_ref()?.placeholder.as_ref()
}

fn transcript(wording: &Wording, id: &str, text: &str) -> String {
    let text = without_secrets(text);
    let quotation = quote_lines(text.lines(), MAX_TEXT);
    let more = text.lines().count() - quotation.lines;
    let heading = say!(
        wording.strings,
        "placeholder-transcript",
        id = id,
        more = more
    );
    format!("{heading}\n{}", quotation.text)
}
