//! What a history says about an attachment and about itself: sources, names, words and a title.

use cam_api::Source;
use regex_lite::Regex;

use super::{History, Occurrence, Provenance};
pub use crate::surroundings::reply_words;
use crate::surroundings::{Surroundings, without_secrets};
use crate::{
    json::Value,
    pattern::{captures, pattern},
    picture_text::without_credentials,
    request::{Block, BlockIndex, Message, ParsedRequest, Part, Role},
    text::{clip, on_one_line},
    units::Tokens,
};

/// The most that an origin has of each text. Search has more of them.
const MAX_WORDS: Tokens = Tokens(60);
const MAX_NAME: Tokens = Tokens(40);
const MAX_TITLE_FOLDER: Tokens = Tokens(12);
const MAX_TITLE_WORDS: Tokens = Tokens(20);
/// How much of a text or of a call's arguments is searched for a name.
const SEARCHED_BYTES: usize = 4096;
/// How many blocks of a message are searched. Searching all for each attachment would be quadratic.
const SEARCHED_BLOCKS: usize = 100;

/// Where an attachment came from, as its first occurrence shows.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Origin {
    /// How it entered the conversation.
    pub source: Source,
    /// Its file name, without the folder.
    pub name: Option<String>,
    /// The number of the PDF page that it shows, for a comment on a page.
    pub page: Option<u32>,
    /// The openings of the user's prompt, the tool call and the page's address, a line for each.
    pub words: String,
    /// The opening of what the model said next.
    pub reply: String,
}

impl Origin {
    /// Returns the opening of the user's prompt.
    pub fn prompt(&self) -> &str {
        self.line(0)
    }

    /// Returns the opening of the tool call that gave the attachment.
    pub fn tool_call(&self) -> &str {
        self.line(1)
    }

    /// Returns the address of the page that the attachment shows.
    pub fn address(&self) -> &str {
        self.line(2)
    }

    /// Returns as much of a text as an origin has.
    pub fn shorten(text: &str) -> String {
        clip(text, MAX_WORDS)
    }

    /// Sets its words to the openings of these.
    pub fn take_words_from(&mut self, around: &Surroundings) {
        let lines = [&around.prompt, &around.tool_call, &around.address];
        self.words = lines.map(|text| Self::shorten(text)).join("\n");
        self.reply = Self::shorten(&around.reply);
    }

    fn line(&self, index: usize) -> &str {
        self.words.lines().nth(index).unwrap_or_default()
    }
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
    /// Reads where an occurrence came from, and what was said around it.
    pub fn origin(&self, occurrence: &Occurrence) -> (Origin, Surroundings) {
        let at = occurrence.at;
        let mut origin = Origin {
            source: Source::Tool,
            name: None,
            page: None,
            words: String::new(),
            reply: String::new(),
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

        let around = self.surroundings(occurrence, origin.source);
        origin.take_words_from(&around);
        (origin, around)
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
    }

    /// Returns the opening of what the user typed in a message, or else at the start of its turn.
    pub fn prompt_words(&self, message: usize) -> String {
        let words = self.prompt_text(message, SEARCHED_BYTES);
        Origin::shorten(&without_credentials(&words))
    }

    /// Returns up to `limit` characters of the same.
    pub(crate) fn prompt_text(&self, message: usize, limit: usize) -> String {
        let own_words = self.typed_words(message, limit);
        if !own_words.is_empty() {
            return own_words;
        }
        match self.turns.count_until(message) {
            0 => String::new(),
            turn => self.typed_words(self.turns.prompts[turn - 1], limit),
        }
    }

    fn typed_words(&self, index: usize, limit: usize) -> String {
        let message = &self.request.messages[index];
        if message.role != Role::User || self.dialect.is_carrier(self.request, index) {
            return String::new();
        }
        let mut typed = String::new();
        for text in searched_texts(message) {
            if self.dialect.classify(text).is_prompt() && typed.chars().count() < limit {
                let opening: String = text.text().chars().take(limit).collect();
                typed += &self.dialect.typed_words(&opening);
                typed.push(' ');
            }
        }
        on_one_line(&typed, limit)
    }

    /// Returns a title for the conversation, made of the project folder and a prompt's first words.
    pub fn title(&self, project: Option<&str>, uses_latest_prompt: bool) -> String {
        let prompt = if uses_latest_prompt {
            self.turns.prompts.last()
        } else {
            self.turns.prompts.first()
        };
        let words = prompt.map(|&prompt| clip(&self.prompt_words(prompt), MAX_TITLE_WORDS));
        let folder = project.map(|project| clip(file_name(project), MAX_TITLE_FOLDER));
        let mut parts: Vec<String> = [folder, words].into_iter().flatten().collect();
        parts.retain(|part| !part.is_empty());
        parts.join(": ")
    }

    /// Returns a reference's file id, or its URL without the query and the user, which may hold
    /// a credential.
    pub fn reference_name(&self, at: BlockIndex) -> Option<String> {
        let Part::Reference(url) = self.request.block(at).part else {
            return None;
        };
        Some(Origin::shorten(&without_secrets(&opening_of(url))))
    }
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
