//! A request as the provider reads it. This shares no code with the core's readers, so that it
//! can check them.

use std::fmt;

use cam_core::formats::Format;
use serde_json::{Map, Value};

use crate::picture::{Encoding, Picture};

/// The only real PNG in a simulation is the blank that stands for a hidden picture.
const REAL_PNG: &str = "iVBORw0KGgoAAAANSUhEUg";

/// The members that may hold a system prompt.
const SYSTEM_KEYS: [&str; 3] = ["instructions", "system", "systemInstruction"];
/// The members that may hold a history.
const HISTORY_KEYS: [&str; 3] = ["input", "messages", "contents"];

/// One request.
#[derive(Debug, Clone)]
pub struct Received {
    /// Its wire format.
    pub format: Format,
    /// Its body or its frame.
    pub body: String,
    /// What the model reads, with what earlier frames have brought.
    pub blocks: Vec<Block>,
    /// The size of the body, with each file at the size that it counts as.
    pub size: u64,
    /// Whether it asks the provider to drop thinking that an edit has voided.
    pub drops_voided_thinking: bool,
    /// Whether its body has a file inside a tool's result.
    pub has_file_in_tool_result: bool,
}

/// One part of what the model reads.
#[derive(Debug, Clone)]
pub struct Block {
    /// The index of its message. The system prompt has none.
    pub message: Option<usize>,
    /// The role of its message.
    pub role: String,
    /// What it holds.
    pub content: Content,
    /// Whether a cache breakpoint follows it.
    pub has_breakpoint: bool,
}

/// What a block holds.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Content {
    /// Words.
    Text(String),
    /// An image or a PDF.
    File(Picture),
    /// A call of the tool with this name.
    Call(String),
    /// Signed thinking.
    Thinking {
        /// The signature.
        signature: String,
        /// The length of the thinking.
        length: usize,
    },
}

impl Received {
    /// Reads a body. `held` is what the server has kept from the socket's earlier frames.
    pub fn read(format: Format, body: String, held: &[Block]) -> Self {
        let json: Value = serde_json::from_str(&body).expect("the body is JSON");
        let mut reader = Reader::default();
        for tool in json["tools"].as_array().into_iter().flatten() {
            reader.read_message(None, "tools", &tool["description"]);
        }
        for key in SYSTEM_KEYS {
            reader.read_message(None, "system", &json[key]);
        }
        let mut first_message = 0;
        if json["previous_response_id"].is_string() {
            let last_held = held.last().and_then(|block| block.message);
            first_message = 1 + last_held.expect("the socket has had the previous response");
            let history = held.iter().filter(|block| block.message.is_some());
            reader.blocks.extend(history.cloned());
        }
        let history = HISTORY_KEYS.iter().find_map(|key| json[key].as_array());
        reader.read_messages(first_message, history.expect("the body has a history"));
        Self {
            format,
            size: body.len() as u64 + reader.omitted_bytes,
            body,
            blocks: reader.blocks,
            drops_voided_thinking: json["thinking"]["block_binding"].is_object(),
            has_file_in_tool_result: reader.has_file_in_tool_result,
        }
    }

    /// Returns its blocks, followed by those of the model's reply.
    pub fn followed_by(&self, reply: &[Value]) -> Vec<Block> {
        let last_message = self.blocks.last().and_then(|block| block.message);
        let mut reader = Reader {
            blocks: self.blocks.clone(),
            ..Reader::default()
        };
        reader.read_messages(last_message.map_or(0, |last| last + 1), reply);
        reader.blocks
    }

    /// Returns its files, in order.
    pub fn files(&self) -> Vec<Picture> {
        let file_of = |block: &Block| match block.content {
            Content::File(file) => Some(file),
            _ => None,
        };
        self.blocks.iter().filter_map(file_of).collect()
    }

    /// Returns what its files show, in order.
    pub fn subjects(&self) -> Vec<u32> {
        self.files().iter().map(|file| file.subject).collect()
    }

    /// Returns its texts, in order.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.blocks.iter().filter_map(|block| match &block.content {
            Content::Text(text) => Some(text.as_str()),
            _ => None,
        })
    }

    /// Returns the first text that has `start`, from there on.
    #[track_caller]
    pub fn text(&self, start: &str) -> &str {
        let found = self.texts().find_map(|text| {
            let at = text.find(start)?;
            Some(&text[at..])
        });
        found.unwrap_or_else(|| panic!("no {start} in\n{self}"))
    }

    /// Returns whether any text has these words.
    pub fn says(&self, words: &str) -> bool {
        self.texts().any(|text| text.contains(words))
    }

    /// Returns what the model reads, without the places of the cache breakpoints.
    pub fn contents(&self) -> Vec<&Content> {
        self.blocks.iter().map(|block| &block.content).collect()
    }
}

/// Shows one block on each line. The briefing has a snapshot of its own, and is abridged here.
impl fmt::Display for Received {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for block in &self.blocks {
            let shown = match &block.content {
                Content::Text(text) => match text.split_once("[cam] The user runs cam") {
                    Some((before, _)) => format!("{}<briefing>", before.replace('\n', " ")),
                    None => text.clone(),
                },
                Content::File(file) if file.encoding == Encoding::Copy => {
                    format!("<copy of picture {}>", file.subject)
                }
                Content::File(file) => format!("<picture {}>", file.subject),
                Content::Call(tool) => format!("<call of {tool}>"),
                Content::Thinking { .. } => continue,
            };
            let breakpoint = if block.has_breakpoint {
                " <breakpoint>"
            } else {
                ""
            };
            writeln!(f, "{}: {shown}{breakpoint}", block.role)?;
        }
        Ok(())
    }
}

#[derive(Default)]
struct Reader {
    blocks: Vec<Block>,
    /// How much larger the files count than they are.
    omitted_bytes: u64,
    has_file_in_tool_result: bool,
}

impl Reader {
    fn read_messages(&mut self, first: usize, messages: &[Value]) {
        for (index, message) in messages.iter().enumerate() {
            let role = match message["type"].as_str() {
                Some("function_call") => "assistant",
                Some("function_call_output") => "tool",
                Some("compaction") => "summary",
                _ => message["role"].as_str().expect("a message has a role"),
            };
            self.read_message(Some(first + index), role, message);
        }
    }

    fn read_message(&mut self, message: Option<usize>, role: &str, value: &Value) {
        let mut parts = Vec::new();
        self.read_parts(value, &mut parts);
        let block = |(content, has_breakpoint)| Block {
            message,
            role: role.to_owned(),
            content,
            has_breakpoint,
        };
        self.blocks.extend(parts.into_iter().map(block));
    }

    /// Collects the parts in a value, each with whether a breakpoint follows it.
    fn read_parts(&mut self, value: &Value, parts: &mut Vec<(Content, bool)>) {
        let object = match value {
            Value::Object(object) => object,
            Value::Array(items) => {
                return items.iter().for_each(|item| self.read_parts(item, parts));
            }
            Value::String(text) if !text.is_empty() => {
                return parts.push((Content::Text(text.clone()), false));
            }
            _ => return,
        };
        // Looking each known key up in the object is slow in an unoptimised build.
        let has_leaf_key = object.keys().any(|key| is_leaf_key(key));
        if has_leaf_key && let Some(content) = self.read_leaf(value) {
            parts.push((content, false));
        } else {
            self.read_members(object, parts);
        }
        if object.contains_key("cache_control") || object.contains_key("prompt_cache_breakpoint") {
            parts.last_mut().expect("a breakpoint follows a part").1 = true;
        }
    }

    fn read_members(&mut self, object: &Map<String, Value>, parts: &mut Vec<(Content, bool)>) {
        let first = parts.len();
        let mut is_result = false;
        let mut members = Vec::new();
        for (key, value) in object {
            is_result |= matches!(key.as_str(), "tool_use_id" | "output" | "functionResponse");
            if let Some(rank) = nesting_rank(key) {
                members.push((rank, key, value));
            }
        }
        members.sort_by_key(|&(rank, ..)| rank);
        for (_, key, value) in members {
            match value {
                // Gemini has labels and placeholders as paragraphs of a function's output.
                Value::String(output) if key == "output" => {
                    let text = |paragraph: &str| (Content::Text(paragraph.to_owned()), false);
                    parts.extend(output.split("\n\n").map(text));
                }
                inner => self.read_parts(inner, parts),
            }
        }
        let is_file = |(content, _): &(Content, bool)| matches!(content, Content::File(_));
        self.has_file_in_tool_result |= is_result && parts[first..].iter().any(is_file);
    }

    fn read_leaf(&mut self, part: &Value) -> Option<Content> {
        let file_keys = ["data", "url", "image_url", "file_data"];
        if let Some(data) = file_keys.iter().find_map(|key| part[key].as_str()) {
            let base64 = data.split_once(',').map_or(data, |(_, base64)| base64);
            if base64.starts_with(REAL_PNG) {
                return Some(Content::Text("<a blank picture>".to_owned()));
            }
            let file = Picture::from_base64(base64.as_bytes()).expect("the file is whole");
            self.omitted_bytes += file.encoded_size() - base64.len() as u64;
            return Some(Content::File(file));
        }
        if let Some(signature) = part["signature"].as_str() {
            return Some(Content::Thinking {
                signature: signature.to_owned(),
                length: part["thinking"].as_str()?.len(),
            });
        }
        let holders = [part, &part["function"], &part["functionCall"]];
        let tool = holders.iter().find_map(|holder| holder["name"].as_str())?;
        Some(Content::Call(tool.to_owned()))
    }
}

/// Returns whether a member may make its object a file, thinking or a call.
fn is_leaf_key(key: &str) -> bool {
    let is_of_file = matches!(key, "data" | "url" | "image_url" | "file_data");
    is_of_file || matches!(key, "signature" | "name" | "function" | "functionCall")
}

/// Ranks the members that hold further parts, in the order in which a model reads them.
fn nesting_rank(key: &str) -> Option<u8> {
    match key {
        "text" | "content" | "encrypted_content" | "output" => Some(0),
        "functionResponse" | "response" => Some(1),
        "attachments" | "parts" | "tool_calls" => Some(2),
        "source" | "inlineData" | "file" | "image_url" => Some(3),
        _ => None,
    }
}
