//! What the formats share. In each a message is a list of parts, and only the parts' syntax differs.

use crate::{
    blank,
    edits::{BlockEdit, MessageEdit, NewPart, StoredFile},
    hash::Digest,
    json::{Value, quote},
    lift::{Blob, Skeleton},
    request::{Block, Media, Message, PDF, Part},
    splice::Splices,
};

/// How a format writes its parts.
pub struct PartSyntax {
    /// The start of a text part, up to its string.
    pub text_start: &'static str,
    /// Writes a part that holds a file.
    pub file: fn(&StoredFile) -> Skeleton,
    /// The member that a part passes on to its replacement, such as a cache breakpoint.
    pub kept_member: &'static str,
}

/// A cache breakpoint to add to a block.
#[derive(Clone, Copy)]
pub struct Breakpoint<'a> {
    pub block: usize,
    /// The JSON value of the member.
    pub value: &'a str,
}

/// What to add to a message's own list of parts.
#[derive(Default)]
pub struct Additions<'a> {
    pub first: Vec<Skeleton>,
    pub last: Vec<Skeleton>,
    /// A breakpoint for content that is one string, which must become a list to carry it.
    pub breakpoint: Option<&'a str>,
}

impl Additions<'_> {
    pub fn at_end(last: Vec<Skeleton>) -> Self {
        Self {
            last,
            ..Self::default()
        }
    }
}

impl PartSyntax {
    pub fn text(&self, text: &str) -> Skeleton {
        format!("{}{}}}", self.text_start, quote(text)).into()
    }

    pub fn texts(&self, texts: &[String]) -> Vec<Skeleton> {
        texts.iter().map(|text| self.text(text)).collect()
    }

    pub fn parts(&self, parts: &[NewPart]) -> Vec<Skeleton> {
        let encode = |part: &NewPart| match part {
            NewPart::Text(text) => self.text(text),
            NewPart::File(file) => (self.file)(file),
            NewPart::BlankPicture => self.blank_picture(),
        };
        parts.iter().map(encode).collect()
    }

    /// The blank is not in the store, so its base64 fills the hole of an empty file at once.
    fn blank_picture(&self) -> Skeleton {
        let blank = blank::file(false);
        let mut part = (self.file)(&StoredFile {
            blob: Blob {
                digest: Digest::of(&[]),
                length: 0,
            },
            media_type: blank.media_type.to_owned(),
        });
        let hole = part.holes.remove(0);
        part.text.splice(hole.at..hole.at, blank.base64.bytes());
        part
    }

    /// Encodes the edits to a message's blocks and its new breakpoints, but not its removals.
    pub fn edit_blocks(
        &self,
        message: &Message<'_>,
        edit: &MessageEdit,
        breakpoints: &[Breakpoint<'_>],
        splices: &mut Splices,
    ) {
        for (&index, block_edit) in &edit.blocks {
            let breakpoint = breakpoints.iter().find(|point| point.block == index);
            let breakpoint = breakpoint.map(|point| point.value);
            self.edit_block(&message.blocks[index], block_edit, breakpoint, splices);
        }
        for breakpoint in breakpoints {
            let node = message.blocks[breakpoint.block].node;
            let stays = matches!(
                edit.blocks.get(&breakpoint.block),
                None | Some(BlockEdit::Keep { .. } | BlockEdit::Blank)
            );
            if stays && node.is_object() {
                splices.set(node, self.kept_member, breakpoint.value.to_owned());
            }
        }
    }

    pub fn edit_block(
        &self,
        block: &Block<'_>,
        edit: &BlockEdit,
        breakpoint: Option<&str>,
        splices: &mut Splices,
    ) {
        match edit {
            BlockEdit::Keep { label, file } => {
                if let Some(label) = label {
                    splices.before(block.node, [self.text(label)]);
                }
                swap_file(block, file.as_ref(), splices);
            }
            BlockEdit::Replace(parts) => {
                let replacement = self.replacement(block, parts, breakpoint);
                splices.replace(block.node.span(), replacement);
            }
            BlockEdit::Blank => swap_for_blank(block, splices),
            BlockEdit::Remove => {}
        }
    }

    fn replacement(
        &self,
        block: &Block<'_>,
        parts: &[NewPart],
        breakpoint: Option<&str>,
    ) -> Skeleton {
        let mut replacement = Skeleton::list("", self.parts(parts), "");
        let own_value = block.node.get(self.kept_member);
        let value = if own_value.exists() {
            Some(own_value.source())
        } else {
            breakpoint.map(str::as_bytes)
        };
        if let Some(value) = value {
            // The member goes inside the closing brace of the last part.
            replacement.text.pop();
            replacement.push(format!(",\"{}\":", self.kept_member).as_bytes());
            replacement.push(value);
            replacement.push(b"}");
        }
        if block.node.is_string() {
            return Skeleton::list("[", [replacement], "]");
        }
        replacement
    }

    /// Adds parts around a message's own.
    pub fn add_parts(
        &self,
        message: &Message<'_>,
        edit: &MessageEdit,
        additions: Additions<'_>,
        splices: &mut Splices,
    ) {
        let content = message.content;
        if content.is_string() {
            // A string that is being replaced has no place left to add to.
            if edit.blocks.is_empty() {
                self.turn_into_list(content, additions, splices);
            }
            return;
        }
        let Additions {
            mut first, last, ..
        } = additions;
        if content.at(0).exists() && !first.is_empty() {
            splices.before(content.at(0), std::mem::take(&mut first));
        }
        first.extend(last);
        if content.is_array() && !first.is_empty() {
            splices.append(content, first);
        }
    }

    /// Wraps a string in the text part that it stands for, and that part in a list.
    fn turn_into_list(&self, string: Value<'_>, additions: Additions<'_>, splices: &mut Splices) {
        let Additions {
            mut first,
            mut last,
            breakpoint,
        } = additions;
        if first.is_empty() && last.is_empty() && breakpoint.is_none() {
            return;
        }
        first.push(self.text_start.to_owned().into());
        splices.insert(string.span().start, Skeleton::list("[", first, ""));
        let text_end = match breakpoint {
            Some(value) => format!(",\"{}\":{value}}}", self.kept_member),
            None => "}".to_owned(),
        };
        last.insert(0, text_end.into());
        splices.insert(string.span().end, Skeleton::list("", last, "]"));
    }

    /// Adds a paragraph to a string or to a list of parts. Returns false if `content` is neither.
    pub fn add_paragraph(&self, content: Value<'_>, text: &str, splices: &mut Splices) -> bool {
        if content.is_string() {
            splices.extend_string(content, text);
        } else if content.is_array() {
            splices.append(content, [self.text(text)]);
        }
        content.is_string() || content.is_array()
    }
}

/// Changes only the bytes and their type, so that all else that the agent said of the file stays.
pub fn swap_file(block: &Block<'_>, file: Option<&StoredFile>, splices: &mut Splices) {
    let (Some(media), Some(file)) = (block.media(), file) else {
        return;
    };
    let data = if media.is_url() {
        with_data_url("", file, "")
    } else {
        with_base64("", file, "")
    };
    splices.replace(media.data.span(), data);
    if media.media_type.exists() {
        splices.replace(media.media_type.span(), quote(&file.media_type));
    }
}

/// Puts a blank file of the same kind in place of a block's bytes.
pub fn swap_for_blank(block: &Block<'_>, splices: &mut Splices) {
    let Some(media) = block.media() else {
        return;
    };
    let blank = blank::file(media.declared_type() == PDF);
    let data = if media.is_url() {
        format!("data:{};base64,{}", blank.media_type, blank.base64)
    } else {
        blank.base64.to_owned()
    };
    splices.replace(media.data.span(), quote(&data));
    if media.media_type.exists() {
        splices.replace(media.media_type.span(), quote(blank.media_type));
    }
}

/// Writes a JSON string of a file's base64, between two texts.
pub fn with_base64(before: &str, file: &StoredFile, after: &str) -> Skeleton {
    with_blob(format!("{before}\""), file, after)
}

/// Writes a JSON string of a file's data URL, between two texts.
pub fn with_data_url(before: &str, file: &StoredFile, after: &str) -> Skeleton {
    let opening = format!("{before}\"data:{};base64,", file.media_type);
    with_blob(opening, file, after)
}

fn with_blob(opening: String, file: &StoredFile, after: &str) -> Skeleton {
    let mut skeleton = Skeleton::from(opening);
    skeleton.push_blob(file.blob);
    skeleton.push(b"\"");
    skeleton.push(after.as_bytes());
    skeleton
}

/// Reads a member that holds either a data URL or a link.
pub fn read_url<'a>(url: Value<'a>, name: Value<'a>) -> Part<'a> {
    let media = Media {
        data: url,
        name,
        ..Media::default()
    };
    if media.is_url() {
        media.into_part()
    } else if url.is_string() {
        Part::Reference(url)
    } else {
        Part::Other
    }
}

/// Returns the indexes of the blocks that an edit removes, in order.
pub fn removed_blocks(edit: &MessageEdit) -> Vec<usize> {
    edit.blocks
        .iter()
        .filter(|(_, edit)| matches!(edit, BlockEdit::Remove))
        .map(|(&index, _)| index)
        .collect()
}

/// Takes blocks, given in order, out of the JSON array that holds them.
pub fn remove(list: Value<'_>, message: &Message<'_>, blocks: &[usize], splices: &mut Splices) {
    if blocks.is_empty() {
        return;
    }
    let starts: Vec<usize> = blocks
        .iter()
        .map(|&index| message.blocks[index].node.span().start)
        .collect();
    let entries = list.items().map(|item| {
        let is_removed = starts.binary_search(&item.span().start).is_ok();
        (item.span(), is_removed)
    });
    splices.remove(entries);
}
