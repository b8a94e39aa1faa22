//! Sends one image twice, in an experiment that leaves a suspect out and keeps the number of images.

use cam_api::Kind;

use super::{Forms, ToolFiles, moved::add_elsewhere, place_in_tool_result, stored_file};
use crate::{
    edits::{BlockEdit, Edits, NewPart, StoredFile},
    hash::Digest,
    history::History,
    observe::Tracked,
    plan::Plan,
    state::Catalog,
    wording::Wording,
};

/// An image that is sent anyway, and the suspect whose place it takes as well.
pub struct Filler<'a> {
    suspect: &'a Tracked,
    file: StoredFile,
}

impl<'a> Filler<'a> {
    /// Picks the smallest image that a plan sends, if it sends one and leaves the suspect out.
    pub fn find(plan: &'a Plan, catalog: &Catalog, suspect: Digest) -> Option<Self> {
        let is_suspect =
            |tracked: &&Tracked| tracked.record.digest == Some(suspect) && !tracked.is_sent();
        let is_image = |tracked: &&Tracked| {
            let outgoing = tracked.outgoing(catalog);
            outgoing.is_some_and(|(_, file)| file.kind() == Kind::Image)
        };
        let sent = plan.occurrences.iter().filter(|tracked| tracked.is_sent());
        let files = sent
            .filter(is_image)
            .filter_map(|tracked| stored_file(tracked, catalog));
        Some(Self {
            suspect: plan.occurrences.iter().rfind(is_suspect)?,
            file: files.min_by_key(|file| file.blob.length)?,
        })
    }

    /// Puts it where the suspect would have gone, after the suspect's placeholder.
    pub fn add(self, history: &History<'_>, forms: Forms, wording: &Wording, edits: &mut Edits) {
        let parts = vec![NewPart::Text(wording.filler()), NewPart::File(self.file)];
        let position = self.suspect.record.position;
        let is_in_result = place_in_tool_result(history, self.suspect).is_some();
        if is_in_result && forms.tool_files != ToolFiles::InResult {
            return add_elsewhere(history, position.message, forms.tool_files, parts, edits);
        }
        let edit = edits.message(position.message);
        match position.block.and_then(|block| edit.blocks.get_mut(&block)) {
            Some(BlockEdit::Replace(placeholder)) => placeholder.extend(parts),
            _ => edit.appended.extend(parts),
        }
    }
}
