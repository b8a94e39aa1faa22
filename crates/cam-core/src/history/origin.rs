//! What a history says about an attachment and about itself: sources, names, words and a title.

use cam_api::Source;
use regex_lite::Regex;

use super::{History, Occurrence, Provenance};
use crate::{
    json::Value,
    notes,
    pattern::{captures, pattern},
    request::{Block, BlockIndex, Message, ParsedRequest, Part, Role},
    text::clip,
    units::Tokens,
};

/// The most that is kept of each of the prompt, the tool call and the reply.
const MAX_WORDS: Tokens = Tokens(60);
const MAX_NAME: Tokens = Tokens(40);
const MAX_TITLE_FOLDER: Tokens = Tokens(12);
const MAX_TITLE_WORDS: Tokens = Tokens(20);
/// How much of a text or of a call's arguments is searched for a name.
const SEARCHED_BYTES: usize = 4096;
/// How many blocks of a message are searched. Searching all for each attachment would be quadratic.
const SEARCHED_BLOCKS: usize = 100;
/// How many messages are searched for the model's next words, which bounds a long run of calls.
const SEARCHED_MESSAGES: usize = 12;

/// Where an attachment came from, as its first occurrence shows.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Origin {
    /// How it entered the conversation.
    pub source: Source,
    /// Its file name, without the folder.
    pub name: Option<String>,
    /// The number of the PDF page that it shows, for a comment on a page.
    pub page: Option<u32>,
    /// The user's prompt, and on a second line the tool call that gave it.
    pub words: String,
}

/// What an agent says about an upload.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UploadOrigin {
    /// How it entered the conversation.
    pub source: Source,
    /// The path of its file.
    pub path: Option<String>,
    /// The number of the PDF page that it shows.
    pub page: Option<u32>,
}

impl Default for UploadOrigin {
    fn default() -> Self {
        Self {
            source: Source::Upload,
            path: None,
            page: None,
        }
    }
}

impl UploadOrigin {
    /// Finds the path among those that `pattern` captures in the upload's message, and in a user's
    /// message just before it.
    pub(crate) fn named_nearby(
        request: &ParsedRequest<'_>,
        at: BlockIndex,
        pattern: &Regex,
    ) -> Self {
        let message = &request.messages[at.message];
        let mut texts = String::new();
        if let Some(earlier) = request.messages[..at.message].last()
            && earlier.role == Role::User
        {
            texts = texts_of(earlier) + "\n";
        }
        texts += &texts_of(message);
        Self {
            path: pick_path(captures(pattern, &texts), message, at.block),
            ..Self::default()
        }
    }
}

impl History<'_> {
    /// Reads where an occurrence came from.
    pub fn origin(&self, occurrence: &Occurrence) -> Origin {
        let at = occurrence.at;
        let mut origin = Origin {
            source: Source::Tool,
            name: None,
            page: None,
            words: self.prompt_words(at.message),
        };
        let call = occurrence.call.map(|call| &self.request.block(call).part);
        if let Some(&Part::ToolCall {
            name, arguments, ..
        }) = call
        {
            self.describe_tool_output(&mut origin, name, arguments, at);
        } else if occurrence.provenance == Provenance::User {
            let upload = self.dialect.describe_upload(self.request, at);
            origin.source = upload.source;
            origin.name = upload.path;
            origin.page = upload.page;
        } else if self.request.messages[at.message].role == Role::Assistant {
            origin.source = Source::Generated;
        }
        if let Some(media) = self.request.block(at).media()
            && !media.name.raw().is_empty()
        {
            origin.name = Some(media.name.text().into_owned());
        }
        origin.name = origin.name.map(|path| clip(file_name(&path), MAX_NAME));
        origin
    }

    fn describe_tool_output(
        &self,
        origin: &mut Origin,
        tool: &str,
        arguments: Value<'_>,
        at: BlockIndex,
    ) {
        let arguments = if arguments.is_string() {
            opening_of(arguments)
        } else {
            truncate(&String::from_utf8_lossy(arguments.source()))
        };
        // A script names the tools that it calls.
        let tools = if self.dialect.runs_scripts(tool) {
            &arguments
        } else {
            tool
        };
        let is_one_of = |names: &[&str]| names.iter().any(|name| tools.contains(name));
        let message = &self.request.messages[at.message];

        if is_one_of(&["image_gen", "imagegen", "generate_image"]) {
            let next_text = message.blocks.get(at.block + 1).and_then(Block::text);
            origin.source = Source::Generated;
            origin.name = next_text.and_then(|text| self.dialect.generated_path(&opening_of(text)));
        } else if is_one_of(&["view_image", "read_file", "read_many_files"])
            || tool.eq_ignore_ascii_case("read")
        {
            let paths = pattern!(r#"(?i)(?:path|file)\w*["']?\s*:\s*(?:"([^"]+)"|'([^']+)')"#);
            origin.source = Source::Viewed;
            origin.name = pick_path(captures(paths, &arguments), message, at.block);
        }
        origin.words = format!("{}\n{tool} {}", origin.words, clip(&arguments, MAX_WORDS));
    }

    /// Returns what the user typed in a message, or else at the start of its turn.
    pub fn prompt_words(&self, message: usize) -> String {
        let own_words = self.typed_words(message);
        if !own_words.is_empty() {
            return own_words;
        }
        match self.turns.count_until(message) {
            0 => String::new(),
            turn => self.typed_words(self.turns.prompts[turn - 1]),
        }
    }

    fn typed_words(&self, index: usize) -> String {
        let message = &self.request.messages[index];
        if message.role != Role::User || self.dialect.is_carrier(self.request, index) {
            return String::new();
        }
        let typed: Vec<String> = searched_texts(message)
            .filter(|&text| self.dialect.classify(text).is_prompt())
            .map(|text| self.dialect.typed_words(&opening_of(text)))
            .collect();
        clip(&typed.join(" "), MAX_WORDS)
    }

    /// Returns what the model said next in a message's turn.
    pub fn next_reply_words(&self, message: usize) -> String {
        let next_prompt = self.turns.prompts.get(self.turns.count_until(message));
        let end = next_prompt.copied().unwrap_or(self.request.messages.len());
        self.request.messages[message..end]
            .iter()
            .take(SEARCHED_MESSAGES)
            .filter(|message| message.role == Role::Assistant)
            .flat_map(Message::texts)
            .map(|text| reply_words(&text.text()))
            .find(|words| !words.is_empty())
            .unwrap_or_default()
    }

    /// Returns a title for the conversation, made of the project folder and a prompt's first words.
    pub fn title(&self, uses_latest_prompt: bool) -> String {
        let prompt = if uses_latest_prompt {
            self.turns.prompts.last()
        } else {
            self.turns.prompts.first()
        };
        let words = prompt.map(|&prompt| clip(&self.prompt_words(prompt), MAX_TITLE_WORDS));
        let mut parts: Vec<String> = [self.project_folder(), words]
            .into_iter()
            .flatten()
            .collect();
        parts.retain(|part| !part.is_empty());
        parts.join(": ")
    }

    fn project_folder(&self) -> Option<String> {
        const LONGEST_PATH: usize = 1024;
        let body = self.request.root.source();
        let start = self.dialect.folder_markers().iter().find_map(|marker| {
            let found = memchr::memmem::find(body, marker.as_bytes())?;
            Some(found + marker.len())
        })?;
        let end = body.len().min(start + LONGEST_PATH);
        let rest = String::from_utf8_lossy(&body[start..end]).replace("\\\\", "/");
        // The path ends at an escape such as a line break, at a tag, or with the string.
        let path = rest.split(['\\', '<', '"']).next()?;
        Some(clip(file_name(path), MAX_TITLE_FOLDER))
    }

    /// Returns a reference's file id, or its URL without the query and the user, which may hold
    /// a credential.
    pub fn reference_name(&self, at: BlockIndex) -> Option<String> {
        let Part::Reference(url) = self.request.block(at).part else {
            return None;
        };
        let url = opening_of(url);
        let without_query = url.split(['?', '#']).next()?;
        let without_user = pattern!(r"//[^/]*@").replace(without_query, "//");
        Some(clip(&without_user, MAX_WORDS))
    }
}

/// Returns the opening of a reply, without its notes.
pub fn reply_words(reply: &str) -> String {
    const MAX_LINES: usize = 20;
    let lines = reply.lines().filter(|line| !notes::is_note(line));
    let opening: Vec<_> = lines.take(MAX_LINES).collect();
    clip(&opening.join(" "), MAX_WORDS)
}

/// A wrong name is worse than none, so paths count only when there is one for each attachment of
/// the message or result, or when all are pages of one PDF.
fn pick_path(mut paths: Vec<String>, message: &Message<'_>, block: usize) -> Option<String> {
    if message.blocks.len() > SEARCHED_BLOCKS {
        return None;
    }
    let holder = message.blocks[block].within;
    let count_siblings = |blocks: &[Block<'_>]| {
        let siblings = blocks.iter().filter(|other| other.within == holder);
        siblings.filter_map(Block::media).count()
    };
    paths.dedup();
    if paths.len() == count_siblings(&message.blocks) {
        return paths
            .into_iter()
            .nth(count_siblings(&message.blocks[..block]));
    }
    match &paths[..] {
        [only] if only.to_ascii_lowercase().ends_with(".pdf") => paths.pop(),
        _ => None,
    }
}

fn searched_texts<'a>(message: &Message<'a>) -> impl Iterator<Item = Value<'a>> {
    let searched = message.blocks.iter().take(SEARCHED_BLOCKS);
    searched
        .filter(|block| block.within.is_none())
        .filter_map(Block::text)
}

/// Returns the openings of a message's texts, each on lines of its own.
pub(crate) fn texts_of(message: &Message<'_>) -> String {
    let openings: Vec<_> = searched_texts(message).map(opening_of).collect();
    openings.join("\n")
}

/// Returns as much of a JSON string as is searched for names.
pub(crate) fn opening_of(text: Value<'_>) -> String {
    truncate(&text.text())
}

fn truncate(text: &str) -> String {
    text[..text.floor_char_boundary(SEARCHED_BYTES)].to_owned()
}

fn file_name(path: &str) -> &str {
    let mut parts = path.trim().rsplit(['/', '\\']);
    parts.find(|part| !part.is_empty()).unwrap_or(path)
}
