//! Turns a plan into the edits to one request.

mod briefing;
mod filler;
mod hidden_text;
mod moved;
mod thinking;

pub use filler::Filler;
pub use hidden_text::cut_hidden_text;
pub use moved::{ToolFiles, add_test_picture, link_key, replace_links};
pub use thinking::{edit_keys_after, has_voided_thinking, remove_voided_thinking};

use crate::{
    edits::{BlockEdit, Edits, NewPart, StoredFile},
    history::History,
    lift::Blob,
    observe::{Anchors, Tracked},
    plan::Plan,
    request::{BlockIndex, PDF, Position},
    state::{Catalog, Conversation, Fate, Presence},
    wording::Wording,
};

/// The forms of an edit that the endpoint takes.
#[derive(Clone, Copy)]
pub struct Forms {
    /// Whether a privileged message may stand in the middle of the history.
    pub system_messages: bool,
    /// Where the files that tools return are to stand.
    pub tool_files: ToolFiles,
}

/// Returns the edits that give the model the labels, placeholders, index and briefing of a plan.
pub fn render(
    history: &History<'_>,
    plan: &Plan,
    catalog: &Catalog,
    anchors: Option<Anchors>,
    forms: Forms,
    wording: &Wording,
) -> Edits {
    let mut edits = Edits::default();
    if let Some(anchors) = anchors
        && !plan.index_text.is_empty()
    {
        let index = NewPart::Text(plan.index_text.clone());
        edits.message(anchors.summary.message).appended.push(index);
    }
    for tracked in &plan.occurrences {
        if plan.hides_only && tracked.is_sent() {
            continue;
        }
        if tracked.record.presence == Presence::Fixed {
            render_fixed(tracked, &mut edits);
        } else if tracked.is_sent()
            && forms.tool_files != ToolFiles::InResult
            && let Some(at) = place_in_tool_result(history, tracked)
            && let Some(file) = stored_file(tracked, catalog)
        {
            let label = label_of(tracked).unwrap_or_else(|| wording.bare_label(tracked.record.id));
            let parts = vec![NewPart::Text(label), NewPart::File(file)];
            let is_with_prompt = forms.tool_files == ToolFiles::WithPrompt;
            let pointer = NewPart::Text(wording.moved(tracked.record.id, is_with_prompt));
            put_parts(at.into(), vec![pointer], &mut edits);
            moved::add_elsewhere(history, at.message, forms.tool_files, parts, &mut edits);
        } else if tracked.is_sent() {
            render_sent(history, tracked, catalog, &mut edits);
        } else {
            render_left_out(history, tracked, &mut edits);
        }
    }
    briefing::add(history, plan, forms.system_messages, &mut edits);
    edits
}

fn render_fixed(tracked: &Tracked, edits: &mut Edits) {
    let position = tracked.record.position;
    if let Some(block) = position.block
        && !tracked.is_sent()
    {
        edits
            .message(position.message)
            .blocks
            .insert(block, BlockEdit::Blank);
    }
}

/// Returns the block of an occurrence that stands inside a tool's result.
pub fn place_in_tool_result(history: &History<'_>, tracked: &Tracked) -> Option<BlockIndex> {
    let position = tracked.record.position;
    let at = BlockIndex {
        message: position.message,
        block: position.block?,
    };
    history.request.block(at).within.map(|_| at)
}

fn stored_file(tracked: &Tracked, catalog: &Catalog) -> Option<StoredFile> {
    let (digest, info) = tracked.outgoing(catalog)?;
    Some(StoredFile {
        blob: Blob {
            digest,
            length: info.encoded_size().0,
        },
        media_type: info.media_type.clone(),
    })
}

fn label_of(tracked: &Tracked) -> Option<String> {
    tracked.record.decision.as_ref()?.label.clone()
}

fn render_sent(history: &History<'_>, tracked: &Tracked, catalog: &Catalog, edits: &mut Edits) {
    let Some(file) = stored_file(tracked, catalog) else {
        return;
    };
    let label = label_of(tracked);
    let position = tracked.record.position;

    if let Some(block) = position.block
        && let Some(media) = history.request.messages[position.message].blocks[block].media()
        && let declared_type = media.declared_type()
        // What was declared as one kind and is the other needs another kind of part.
        && file.is_pdf() == (declared_type == PDF)
    {
        let is_fine_as_it_is =
            tracked.copy().is_none() && tracked.is_canonical && file.media_type == declared_type;
        let file = if is_fine_as_it_is { None } else { Some(file) };
        if label.is_some() || file.is_some() {
            edits
                .message(position.message)
                .blocks
                .insert(block, BlockEdit::Keep { label, file });
        }
        return;
    }
    let mut parts: Vec<_> = label.into_iter().map(NewPart::Text).collect();
    parts.push(NewPart::File(file));
    put_parts(position, parts, edits);
}

fn render_left_out(history: &History<'_>, tracked: &Tracked, edits: &mut Edits) {
    let position = tracked.record.position;
    let decision = tracked.record.decision.as_ref();
    let placeholder = decision.and_then(|decision| decision.placeholder.as_ref());
    let text = placeholder
        .map(|placeholder| placeholder.text.clone())
        .unwrap_or_default();
    put_parts(position, vec![NewPart::Text(text)], edits);
    let keeps_wrapper = placeholder.is_some_and(|placeholder| placeholder.keeps_wrapper);
    if !keeps_wrapper && let Some(block) = position.block {
        let message = &history.request.messages[position.message];
        for wrapper in history.dialect.wrapper_blocks(message, block) {
            edits
                .message(position.message)
                .blocks
                .insert(wrapper, BlockEdit::Remove);
        }
    }
}

fn put_parts(position: Position, parts: Vec<NewPart>, edits: &mut Edits) {
    let edit = edits.message(position.message);
    match position.block {
        Some(block) => {
            edit.blocks.insert(block, BlockEdit::Replace(parts));
        }
        None => edit.appended.extend(parts),
    }
}

/// Returns where cached prefixes should end. The first finds the prefix that this request's edit
/// leaves intact. The others keep a prefix cached for the edits that will come.
pub fn cache_breakpoints(
    plan: &Plan,
    first_edit: Option<Position>,
    conversation: &Conversation,
) -> Vec<Position> {
    let first_to_leave = |fate| {
        let leaving = plan.occurrences.iter().find(|tracked| {
            tracked.fate() == Some(fate)
                && tracked.record.presence != Presence::Fixed
                && !tracked.outlasts_turn(conversation)
        });
        leaving.map(|tracked| tracked.record.position)
    };
    let positions = [
        first_edit,
        first_to_leave(Fate::Sent),
        first_to_leave(Fate::Waiting),
    ];
    positions.into_iter().flatten().collect()
}
