//! Finds the attachments whose files the store has lost.

use cam_api::AttachmentId;
use cam_core::{
    hash::Digest,
    storage::{ConversationRows, Result},
    units::ByteSize,
};

use crate::{Store, rows::unsigned};

/// The attachments whose blobs are not there, or are cut short.
#[derive(Debug, Default)]
pub struct MissingFiles {
    /// How many there are.
    pub count: usize,
    /// The latest of them, each with the title of the conversation that first had it.
    pub examples: Vec<(AttachmentId, String)>,
}

impl Store {
    /// Looks at the size of every attachment's blob, and names up to `most` of those that are lost.
    /// Copies and thumbnails do not count, since they are made again.
    pub fn missing_files(&self, most: usize) -> Result<MissingFiles> {
        let sql =
            "SELECT digest, bytes FROM contents WHERE digest IN (SELECT digest FROM attachments)";
        let mut files = self.database.read(|rows| {
            rows.all(sql, [], |row| {
                Ok((Digest(row.get(0)?), ByteSize(unsigned(row, 1)?)))
            })
        })?;
        files.retain(|&(digest, size)| !self.blobs.has(digest, size));

        // The rows are read again, since a file may have been forgotten meanwhile.
        self.database.read(|rows| {
            let mut keys: Vec<i64> = Vec::new();
            for (digest, _) in files {
                keys.extend(rows.attachment_keys_of(digest)?);
            }
            keys.sort_unstable();
            let mut examples = Vec::new();
            for &key in &keys[keys.len().saturating_sub(most)..] {
                if let Some(attachment) = rows.attachment_at(key)? {
                    examples.push((
                        attachment.id,
                        rows.conversation(attachment.conversation)?.title,
                    ));
                }
            }
            Ok(MissingFiles {
                count: keys.len(),
                examples,
            })
        })
    }
}
