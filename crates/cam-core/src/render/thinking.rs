//! Signed thinking, which is valid only under the edits that were in force when it was written.

use crate::{
    edits::{BlockEdit, Edits},
    keys::EditKey,
    request::{Block, ParsedRequest},
    state::LastAccepted,
};

/// Removes each thinking block that was written under other edits than these, or with `all` every
/// one. Returns how many were removed.
pub fn remove_voided_thinking(
    request: &ParsedRequest<'_>,
    last: &LastAccepted,
    all: bool,
    edits: &mut Edits,
) -> u64 {
    let mut removed = 0;
    let mut key_so_far = edits.key_before(0);
    for (index, message) in request.messages.iter().enumerate() {
        if all || key_so_far != last.edit_key_at(index) {
            for (block_index, block) in message.blocks.iter().enumerate() {
                if block.is_thinking() {
                    edits
                        .message(index)
                        .blocks
                        .insert(block_index, BlockEdit::Remove);
                    removed += 1;
                }
            }
        }
        if let Some(edit) = edits.messages.get(&index) {
            key_so_far = edit.extend_key(key_so_far, index);
        }
    }
    removed
}

/// Returns whether a thinking block was written under other edits than these.
pub fn has_voided_thinking(
    request: &ParsedRequest<'_>,
    last: &LastAccepted,
    edits: &Edits,
) -> bool {
    let mut key_so_far = edits.key_before(0);
    for (index, message) in request.messages.iter().enumerate() {
        if key_so_far != last.edit_key_at(index) && message.blocks.iter().any(Block::is_thinking) {
            return true;
        }
        if let Some(edit) = edits.messages.get(&index) {
            key_so_far = edit.extend_key(key_so_far, index);
        }
    }
    false
}

/// Returns the edit keys to remember once this request is accepted: those that the thinking in its
/// history was written under, and the one that the reply will be written under.
pub fn edit_keys_after(
    request: &ParsedRequest<'_>,
    last: &LastAccepted,
    key: EditKey,
) -> Vec<(usize, EditKey)> {
    let messages = request.messages.iter().enumerate();
    let with_thinking =
        messages.filter(|(_, message)| message.blocks.iter().any(Block::is_thinking));
    let mut keys: Vec<_> = with_thinking
        .map(|(index, _)| (index, last.edit_key_at(index)))
        .collect();
    keys.push((request.messages.len(), key));
    keys.dedup_by_key(|&mut (_, key)| key);
    keys
}
