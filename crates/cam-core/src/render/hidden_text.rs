//! Cuts the text of hidden attachments out of the tools' results.

use crate::{
    access::{Access, hidden_passages},
    edits::Edits,
    request::ParsedRequest,
};

/// Adds the edits that do so.
pub fn cut_hidden_text(request: &ParsedRequest<'_>, access: Access<'_>, edits: &mut Edits) {
    if !access.may_hide_any() {
        return;
    }
    for (index, message) in request.messages.iter().enumerate() {
        for result in message.blocks.iter().filter(|block| block.is_tool_result()) {
            let json = result.node.source();
            let is_hidden = |id| access.attachment(id).is_err();
            for mut passage in hidden_passages(json, is_hidden) {
                let offset = result.node.span().start;
                passage.range = passage.range.start + offset..passage.range.end + offset;
                edits.message(index).hidden_passages.push(passage);
            }
        }
    }
}
