//! Anthropic Messages.

use std::collections::{BTreeMap, BTreeSet};

use super::parts::{self, Spelling};
use crate::{
    changes::{BlockChange, Changes, MessageChange},
    json::{Value, quote},
    lift::Skeleton,
    price::takes_system_entries,
    reply::{Call, Reply},
    splice::Splices,
    view::{Block, Format, Media, Message, Part, Position, Role, View},
};

/// The `anthropic-beta` value that must go with `Changes::drop_voided_thinking`.
pub const THINKING_BETA: &str = "thinking-binding-controls-2026-08-01";
const MAX_MARKS: usize = 4;
const MARK: &str = "cache_control";

const SPELLING: Spelling = Spelling {
    text: r#"{"type":"text","text":"#,
    file: |file| {
        let kind = if file.is_pdf() { "document" } else { "image" };
        (
            format!(
                r#"{{"type":"{kind}","source":{{"type":"base64","media_type":"{}","data":""#,
                file.media_type
            ),
            "\"}}",
        )
    },
    cache_key: MARK,
};

pub(super) fn read(root: Value<'_>) -> View<'_> {
    let (history, model) = (root.get("messages"), root.get("model").word());
    let messages: Vec<_> = history.items().map(read_message).collect();
    let mut view = View {
        format: Format::Messages,
        root,
        history,
        takes_system: takes_system_entries(model)
            || messages.iter().any(|message| message.role == Role::System),
        messages,
        model,
        increment: root.get("thread").get("type").word() == "continue",
        tools: vec![root.get("tools")],
        cache_lifetime: None,
    };
    let last_mark = marked(&view).last().map(|holder| holder.get(MARK));
    view.cache_lifetime = last_mark.map(|mark| {
        if mark.get("ttl").word() == "1h" {
            3600
        } else {
            300
        }
    });
    view
}

fn read_message(node: Value<'_>) -> Message<'_> {
    let role = match node.get("role").word() {
        "assistant" => Role::Assistant,
        "system" => Role::System,
        _ => Role::User,
    };
    let mut message = Message::new(node, role, node.get("content"));
    if message.content.is_string() {
        message.push(message.content, Part::Text(message.content), None);
    }
    for block in message.content.items() {
        let part = read_part(block);
        let is_result = matches!(part, Part::Result { .. });
        let index = message.push(block, part, None);
        if is_result {
            message.push_all(block.get("content"), Some(index), read_part);
        }
    }
    message
}

fn read_part(block: Value<'_>) -> Part<'_> {
    match block.get("type").word() {
        "text" => Part::Text(block.get("text")),
        "tool_use" => Part::Call {
            id: block.get("id").word(),
            name: block.get("name").word(),
            arguments: block.get("input"),
        },
        "tool_result" => Part::Result {
            call: block.get("tool_use_id").word(),
        },
        "thinking" | "redacted_thinking" => Part::Thinking {
            signature: block.get("signature").or(block.get("data")).word(),
        },
        "image" | "document" => {
            let source = block.get("source");
            let (data, media_type) = (source.get("data"), source.get("media_type"));
            // A citation names its document by position, so none may leave.
            let fixed = block.get("citations").get("enabled").source() == b"true";
            match source.get("type").word() {
                "base64" => Media {
                    data,
                    media_type,
                    name: block.get("title"),
                    fixed,
                }
                .into_part(),
                "url" | "file" => Part::Reference(source.get("url").or(source.get("file_id"))),
                _ => Part::Other,
            }
        }
        _ => Part::Other,
    }
}

/// What carries one of the agent's cache marks, in the order in which the provider reads them.
fn marked<'a>(view: &View<'a>) -> impl Iterator<Item = Value<'a>> {
    let blocks = view.blocks().map(|block| block.node);
    let holders = view
        .root
        .get("tools")
        .items()
        .chain(view.root.get("system").items())
        .chain(blocks)
        .chain([view.root]);
    holders.filter(|holder| holder.get(MARK).exists())
}

pub(super) fn spell(view: &View<'_>, changes: &Changes, splices: &mut Splices) {
    let marks = place_marks(view, &changes.cache_marks, splices);
    let unchanged = MessageChange::default();
    let takes_texts = |index: usize| {
        let next = view.messages.get(index + 1);
        next.is_some_and(|next| next.role == Role::System && !next.node.get("clear_at").exists())
    };
    // Two system entries may not follow each other, so ours joins one that is there.
    let joined = changes
        .messages
        .keys()
        .filter(|&&index| takes_texts(index))
        .map(|index| index + 1);
    let touched: BTreeSet<usize> = changes
        .messages
        .keys()
        .chain(marks.keys())
        .copied()
        .chain(joined)
        .collect();
    let change_of = |index| changes.messages.get(&index).unwrap_or(&unchanged);
    let system_of = |index| {
        change_of(index)
            .system
            .iter()
            .map(|text| SPELLING.text(text))
            .collect::<Vec<_>>()
    };
    for index in touched {
        let (message, change) = (&view.messages[index], change_of(index));
        let marks = marks.get(&index).map_or(&[][..], Vec::as_slice);
        SPELLING.blocks(message, change, marks, splices);
        remove_thinking(message, change, splices);
        let first = index
            .checked_sub(1)
            .filter(|&before| takes_texts(before))
            .map(system_of)
            .unwrap_or_default();
        let mut last = SPELLING.appended(change);
        match view.messages.get(index + 1).map(|next| next.role) {
            _ if change.system.is_empty() || takes_texts(index) => {}
            Some(Role::System) => last.extend(system_of(index)),
            _ => splices.after(
                message.node,
                [Skeleton::list(
                    r#"{"role":"system","content":["#,
                    system_of(index),
                    "]}",
                )],
            ),
        }
        if !(message.content.is_string() && change.blocks.contains_key(&0)) {
            SPELLING.surround(
                message.content,
                first,
                marks.first().map(|mark| mark.1),
                last,
                splices,
            );
        }
    }
    if let Some(text) = &changes.system {
        match view.root.get("system") {
            system if system.is_array() => splices.append(system, [SPELLING.text(text)]),
            system if system.is_string() => splices.extend_string(system, text),
            _ => splices.set(view.root, "system", quote(text)),
        }
    }
    let thinking = view.root.get("thinking");
    if changes.drop_voided_thinking
        && thinking.is_object()
        && thinking.get("type").word() != "disabled"
    {
        splices.set(
            thinking,
            "block_binding",
            r#"{"prefix_mismatch_behavior":"drop_block"}"#.to_owned(),
        );
    }
}

fn remove_thinking(message: &Message<'_>, change: &MessageChange, splices: &mut Splices) {
    let removed = change
        .blocks
        .values()
        .filter(|change| matches!(change, BlockChange::Remove))
        .count();
    if removed > 0 && removed == message.blocks.len() {
        // A message may not be empty.
        splices.replace(message.content.span(), quote("…"));
    } else if removed > 0 {
        parts::remove(message.content, message, change, splices);
    }
}

/// Our marks by message and block. Each copies the agent's next mark, which keeps longer lifetimes before shorter.
fn place_marks<'a>(
    view: &View<'a>,
    wanted: &[Position],
    splices: &mut Splices,
) -> BTreeMap<usize, Vec<(usize, &'a str)>> {
    let mut marks = BTreeMap::<_, Vec<_>>::new();
    if wanted.is_empty() {
        return marks;
    }
    let own: Vec<_> = marked(view).collect();
    let mut free = MAX_MARKS.saturating_sub(own.len());
    // Of two marks before the history, the later covers the earlier.
    let outside = |holder: &&Value<'_>| {
        !view.history.span().contains(&holder.span().start) && holder.span() != view.root.span()
    };
    let mut spare = own
        .first()
        .filter(|_| own.iter().filter(outside).count() > 1);
    for (index, block) in wanted
        .iter()
        .filter_map(|&position| last_markable(view, position))
    {
        let node = view.messages[index].blocks[block].node;
        let follows = |holder: &&Value<'_>| !outside(holder) && holder.span().end > node.span().end;
        let Some(next) = own.iter().find(follows) else {
            continue;
        };
        let placed = marks
            .get(&index)
            .is_some_and(|marks| marks.iter().any(|&(other, _)| other == block));
        if placed || node.get(MARK).exists() {
            continue;
        }
        if free > 0 {
            free -= 1;
        } else if let Some(holder) = spare.take() {
            splices.remove_member(*holder, MARK);
        } else {
            break;
        }
        marks.entry(index).or_default().push((
            block,
            str::from_utf8(next.get(MARK).source()).unwrap_or("null"),
        ));
    }
    marks
}

/// The last whole block before a position that may carry a mark.
fn last_markable(view: &View<'_>, position: Position) -> Option<(usize, usize)> {
    let markable = |block: &Block<'_>| match block.part {
        Part::Text(text) => block.within.is_none() && !text.raw().is_empty(),
        Part::Media(_) | Part::Call { .. } | Part::Result { .. } => block.within.is_none(),
        _ => false,
    };
    (0..=position.message).rev().find_map(|index| {
        let blocks = &view.messages[index].blocks;
        let limit = position
            .block
            .filter(|_| index == position.message)
            .map(|at| blocks[at].within.unwrap_or(at));
        Some((
            index,
            blocks[..limit.unwrap_or(blocks.len())]
                .iter()
                .rposition(markable)?,
        ))
    })
}

pub(super) fn follow(reply: &mut Reply, event: Value<'_>) {
    let delta = event.get("delta");
    match event.get("type").word() {
        "message_start" => follow_message(reply, event.get("message")),
        "content_block_start" => follow_block(reply, event.get("content_block")),
        "content_block_delta" => match delta.get("type").word() {
            "text_delta" => reply.say(&delta.get("text").text()),
            "input_json_delta" => reply.continue_call(0, &delta.get("partial_json").text()),
            "signature_delta" => reply
                .signatures
                .push(delta.get("signature").word().to_owned()),
            _ => {}
        },
        "content_block_stop" => reply.close_calls(),
        "message_delta" => follow_message(reply, event),
        "message_stop" => reply.done = true,
        "message" => {
            follow_message(reply, event);
            for block in event.get("content").items() {
                follow_block(reply, block);
                reply.continue_call(0, &String::from_utf8_lossy(block.get("input").source()));
                reply.close_calls();
            }
            reply.done = true;
        }
        _ => {}
    }
}

fn follow_message(reply: &mut Reply, message: Value<'_>) {
    let usage = message.get("usage");
    if usage.get("input_tokens").exists() {
        reply.usage.read = reply
            .usage
            .read
            .max(usage.get("cache_read_input_tokens").number());
        reply.usage.written = reply
            .usage
            .written
            .max(usage.get("cache_creation_input_tokens").number());
        reply.usage.input = usage
            .get("input_tokens")
            .number()
            .saturating_add(reply.usage.read)
            .saturating_add(reply.usage.written);
    }
    reply.thinking_dropped += message
        .get("input_transformations")
        .items()
        .filter(|change| change.contains("dropped"))
        .count() as u64;
}

fn follow_block(reply: &mut Reply, block: Value<'_>) {
    match read_part(block) {
        Part::Text(text) => reply.say(&format!("\n{}", text.text())),
        Part::Call { id, name, .. } => reply.open_call(
            0,
            Call {
                id: id.to_owned(),
                name: name.to_owned(),
                arguments: String::new(),
            },
        ),
        Part::Thinking { signature } if !signature.is_empty() => {
            reply.signatures.push(signature.to_owned())
        }
        _ => {}
    }
}
