//! What the formats share: a message is a list of parts, and only the parts' spelling differs.

use crate::{
    changes::{BlockChange, File, MessageChange, NewPart},
    json::{Value, quote},
    lift::Skeleton,
    splice::Splices,
    view::{Block, Media, Message, Part},
};

/// How a format writes its parts.
pub struct Spelling {
    /// A text part, up to its string.
    pub text: &'static str,
    /// A file part, before and after its base64.
    pub file: fn(&File) -> (String, &'static str),
    /// The member by which a part marks a cache entry.
    pub cache_key: &'static str,
}

impl Spelling {
    pub fn text(&self, text: &str) -> Skeleton {
        format!("{}{}}}", self.text, quote(text)).into()
    }

    pub fn part(&self, part: &NewPart) -> Skeleton {
        match part {
            NewPart::Text(text) => self.text(text),
            NewPart::File(file) => {
                let (open, close) = (self.file)(file);
                around(open, file, close)
            }
        }
    }

    /// Spells the changes to a message's own parts, but for removals. `marks` are new cache marks, by block.
    pub fn blocks(
        &self,
        message: &Message<'_>,
        change: &MessageChange,
        marks: &[(usize, &str)],
        splices: &mut Splices,
    ) {
        for (&index, change) in &change.blocks {
            let new_mark = marks
                .iter()
                .find(|(block, _)| *block == index)
                .map(|(_, mark)| *mark);
            self.block(&message.blocks[index], change, new_mark, splices);
        }
        for &(index, mark) in marks {
            let node = message.blocks[index].node;
            if node.is_object()
                && !matches!(
                    change.blocks.get(&index),
                    Some(BlockChange::Replace(_) | BlockChange::Remove)
                )
            {
                splices.set(node, self.cache_key, mark.to_owned());
            }
        }
    }

    pub fn block(
        &self,
        block: &Block<'_>,
        change: &BlockChange,
        new_mark: Option<&str>,
        splices: &mut Splices,
    ) {
        match change {
            BlockChange::Send { label, instead } => {
                if let Some(label) = label {
                    splices.before(block.node, [self.text(label)]);
                }
                if let (Some(media), Some(file)) = (block.media(), instead) {
                    swap(media, file, splices);
                }
            }
            BlockChange::Replace(parts) => {
                let (open, close) = if block.node.is_string() {
                    ("[", "]")
                } else {
                    ("", "")
                };
                let mut spelled =
                    Skeleton::list(open, parts.iter().map(|part| self.part(part)), "");
                let own_mark = Some(block.node.get(self.cache_key)).filter(|mark| mark.exists());
                if let Some(mark) = own_mark.map(Value::source).or(new_mark.map(str::as_bytes)) {
                    spelled.text.pop();
                    spelled.push(&[b",\"", self.cache_key.as_bytes(), b"\":", mark, b"}"].concat());
                }
                spelled.push(close.as_bytes());
                splices.replace(block.node.span(), spelled);
            }
            BlockChange::Remove => {}
        }
    }

    /// Adds parts around a message's own, turning a string into the list that it stands for.
    pub fn surround(
        &self,
        content: Value<'_>,
        first: Vec<Skeleton>,
        mark: Option<&str>,
        last: Vec<Skeleton>,
        splices: &mut Splices,
    ) {
        if content.is_string() && (mark.is_some() || !first.is_empty() || !last.is_empty()) {
            let opening = first.into_iter().chain([self.text.to_owned().into()]);
            splices.insert(content.span().start, Skeleton::list("[", opening, ""));
            let mark = mark
                .map(|mark| format!(",\"{}\":{mark}", self.cache_key))
                .unwrap_or_default();
            let closing = [format!("{mark}}}").into()].into_iter().chain(last);
            return splices.insert(content.span().end, Skeleton::list("", closing, "]"));
        }
        let last = match content.items().next() {
            Some(item) if !first.is_empty() => {
                splices.before(item, first);
                last
            }
            _ => first.into_iter().chain(last).collect(),
        };
        if content.is_array() && !last.is_empty() {
            splices.append(content, last);
        }
    }

    pub fn appended(&self, change: &MessageChange) -> Vec<Skeleton> {
        change.appended.iter().map(|part| self.part(part)).collect()
    }
}

/// Changes only the bytes and their type, so that whatever else the agent said of the attachment stays.
pub fn swap(media: Media<'_>, file: &File, splices: &mut Splices) {
    let open = if media.is_url() {
        data_url(file)
    } else {
        "\"".to_owned()
    };
    splices.replace(media.data.span(), around(open, file, "\""));
    if media.media_type.exists() {
        splices.replace(media.media_type.span(), quote(&file.media_type));
    }
}

fn around(open: String, file: &File, close: &str) -> Skeleton {
    let mut spelled = Skeleton::from(open);
    spelled.push_blob(file.blob);
    spelled.push(close.as_bytes());
    spelled
}

/// The start of a string that holds a data URL.
pub fn data_url(file: &File) -> String {
    format!("\"data:{};base64,", file.media_type)
}

/// What a URL member amounts to.
pub fn read_url<'a>(url: Value<'a>, name: Value<'a>) -> Part<'a> {
    let media = Media {
        data: url,
        name,
        ..Media::default()
    };
    match media.is_url() {
        true => media.into_part(),
        false if url.is_string() => Part::Reference(url),
        false => Part::Other,
    }
}

/// Takes the removed blocks out of one of a message's lists.
pub fn remove(
    list: Value<'_>,
    message: &Message<'_>,
    change: &MessageChange,
    splices: &mut Splices,
) {
    let removed = change
        .blocks
        .iter()
        .filter(|(_, change)| matches!(change, BlockChange::Remove));
    let starts: Vec<usize> = removed
        .map(|(&index, _)| message.blocks[index].node.span().start)
        .collect();
    splices.remove(list.items().map(|item| {
        (
            item.span(),
            starts.binary_search(&item.span().start).is_ok(),
        )
    }));
}
