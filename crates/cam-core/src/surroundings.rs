//! The words around an attachment, by which people find it again.

use cam_api::Source;

use crate::history::{History, Occurrence};
use crate::{
    json::{Json, Value},
    notes,
    pattern::pattern,
    picture_text::{MASK, is_credential_argument, without_credentials},
    request::{Block, BlockIndex, Message, Part, Role},
    text::on_one_line,
};

/// Stands for words that were erased. A reply is saved only where there is none, so this also keeps
/// later ones out.
pub const ERASED: &str = "…";

/// Search covers this many characters each of the prompt, the tool call and a reply.
const MAX_CHARACTERS: usize = 8000;
const MAX_ADDRESS_CHARACTERS: usize = 300;
/// How many messages are searched for the model's next words, which bounds a long run of calls.
const MESSAGES_AFTER: usize = 12;
/// How many messages are searched for the call that opened a page.
const MESSAGES_BEFORE: usize = 60;
/// How many of the texts beside an attachment are searched for the address of its page.
const NEIGHBOURS: usize = 3;
/// How deep the arguments of a call are read.
const MAX_DEPTH: usize = 8;
/// A tool with one of these in its name works in a browser.
const BROWSING_WORDS: [&str; 8] = [
    "brows",
    "chrome",
    "goto",
    "navigate",
    "page",
    "playwright",
    "puppeteer",
    "take_screenshot",
];

/// What was said around an attachment's first occurrence. Each text is one line without
/// credentials, and may be empty.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Surroundings {
    /// What the user typed in its turn.
    pub prompt: String,
    /// The name of the tool that gave it and the values of the arguments, or the prompt that a
    /// provider generated it from.
    pub tool_call: String,
    /// The address of the page that it shows, without the query and the user.
    pub address: String,
    /// What the model said next.
    pub reply: String,
    /// What the model said at the end of the turn, if that is something else.
    pub final_reply: String,
}

impl Surroundings {
    /// Erases what may tell of forgotten files that stood in the same turn, and had these names.
    ///
    /// Whatever the model wrote there may repeat what it saw. Only the prompt that a picture was
    /// generated from stays, since that says what the picture itself shows.
    pub fn erase_words_about_forgotten(&mut self, source: Source, names: &[String]) {
        self.reply = ERASED.to_owned();
        self.final_reply = ERASED.to_owned();
        if source != Source::Generated {
            self.tool_call.clear();
        }
        for text in [&mut self.prompt, &mut self.tool_call, &mut self.address] {
            *text = without_names(text, names);
        }
    }
}

/// Erases these file names from a text, except where one is only a part of another word.
pub fn without_names(text: &str, names: &[String]) -> String {
    let is_of_word = |letter: char| letter.is_ascii_alphanumeric();
    let mut text = text.to_owned();
    for name in names.iter().filter(|name| !name.is_empty()) {
        let starts: Vec<_> = text.rmatch_indices(name).map(|(at, _)| at).collect();
        for start in starts {
            let end = start + name.len();
            if !text[..start].ends_with(is_of_word) && !text[end..].starts_with(is_of_word) {
                text.replace_range(start..end, ERASED);
            }
        }
    }
    text
}

impl History<'_> {
    /// Reads what was said around an occurrence that came from `source`.
    pub(crate) fn surroundings(&self, occurrence: &Occurrence, source: Source) -> Surroundings {
        let at = occurrence.at;
        let mut around = Surroundings {
            prompt: without_credentials(&self.prompt_text(at.message, MAX_CHARACTERS)),
            ..Surroundings::default()
        };
        if let Some(call) = occurrence.call {
            around.tool_call = call_text(self.request.block(call), source);
        } else if source == Source::Generated {
            let revised_prompt = self.request.block(at).node.get("revised_prompt");
            around.tool_call = as_stored(&revised_prompt.text());
        }
        if matches!(source, Source::Tool | Source::WebScreenshot) {
            around.address = self.page_address(occurrence).unwrap_or_default();
        }

        let next_prompt = self.turns.prompts.get(self.turns.count_until(at.message));
        let end = next_prompt.copied().unwrap_or(self.request.messages.len());
        let rest_of_turn = &self.request.messages[at.message..end];
        let mut next_messages = rest_of_turn.iter().take(MESSAGES_AFTER);
        around.reply = next_messages.find_map(words_of_reply).unwrap_or_default();
        let ends_with_reply = rest_of_turn
            .last()
            .is_some_and(|last| last.role == Role::Assistant);
        if is_found_by_final_reply(source) && (next_prompt.is_some() || ends_with_reply) {
            let mut last_messages = rest_of_turn.iter().rev().take(MESSAGES_AFTER);
            let last_words = last_messages.find_map(words_of_reply);
            around.final_reply = last_words
                .filter(|words| *words != around.reply)
                .unwrap_or_default();
        }
        around
    }

    /// Looks in the texts beside an occurrence, and then in the latest call that opened a page.
    fn page_address(&self, occurrence: &Occurrence) -> Option<String> {
        let BlockIndex { message, block } = occurrence.at;
        let blocks = &self.request.messages[message].blocks;
        let neighbours = blocks.iter().take(block + NEIGHBOURS + 1);
        let stated = neighbours
            .skip(block.saturating_sub(NEIGHBOURS))
            .filter(|neighbour| neighbour.within == blocks[block].within)
            .filter_map(Block::text)
            .find_map(stated_address);
        if stated.is_some() {
            return stated;
        }

        let call = occurrence.call?;
        let Part::ToolCall { name: tool, .. } = self.request.block(call).part else {
            return None;
        };
        let (earlier, rest) = self.request.messages.split_at(call.message);
        let earlier_blocks = earlier
            .iter()
            .rev()
            .take(MESSAGES_BEFORE)
            .flat_map(|message| message.blocks.iter().rev());
        let own_blocks = rest[0].blocks[..=call.block]
            .iter()
            .rev()
            .take(MESSAGES_BEFORE);
        own_blocks
            .chain(earlier_blocks)
            .find_map(|block| match block.part {
                Part::ToolCall {
                    name, arguments, ..
                } if name == tool || is_browsing_tool(tool) && is_browsing_tool(name) => {
                    first_address(arguments.source())
                }
                _ => None,
            })
    }
}

/// Returns whether the reply that ends a turn is about an attachment from this source. A turn can
/// have a hundred screenshots, and its end tells none of them from the others.
pub fn is_found_by_final_reply(source: Source) -> bool {
    source != Source::Tool
}

/// Returns as much of a reply as search covers, without its notes.
pub fn reply_words(reply: &str) -> String {
    let lines: Vec<_> = reply.lines().filter(|line| !notes::is_note(line)).collect();
    as_stored(&lines.join(" "))
}

fn as_stored(text: &str) -> String {
    without_credentials(&on_one_line(text, MAX_CHARACTERS))
}

fn words_of_reply(message: &Message<'_>) -> Option<String> {
    if message.role != Role::Assistant {
        return None;
    }
    let texts: Vec<_> = message.texts().map(Value::text).collect();
    Some(reply_words(&texts.join("\n"))).filter(|words| !words.is_empty())
}

fn call_text(call: &Block<'_>, source: Source) -> String {
    let Part::ToolCall {
        name, arguments, ..
    } = call.part
    else {
        return String::new();
    };
    let mut text = name.to_owned();
    let written = arguments.text();
    if !arguments.is_string() {
        push_strings(&mut text, arguments, 0);
    } else if let Ok(json) = Json::parse(written.as_bytes()) {
        push_strings(&mut text, json.root(), 0);
    } else {
        text.push(' ');
        text += &script_text(&written, source);
    }
    as_stored(&text)
}

/// Appends the strings in a value. A prompt says the most, so it goes first.
fn push_strings(text: &mut String, value: Value<'_>, depth: usize) {
    if depth > MAX_DEPTH || text.len() > MAX_CHARACTERS * char::MAX_LEN_UTF8 {
        return;
    }
    if value.is_string() {
        text.push(' ');
        *text += &value.text();
    }
    let (prompts, others): (Vec<_>, Vec<_>) =
        value.members().partition(|(key, _)| key.word() == "prompt");
    for (name, member) in prompts.into_iter().chain(others) {
        // The names are not stored, so this is the last place where one can give a credential away.
        if member.is_string() && is_credential_argument(&name.text(), &member.text()) {
            text.extend([" ", MASK]);
        } else {
            push_strings(text, member, depth + 1);
        }
    }
    for item in value.items() {
        push_strings(text, item, depth + 1);
    }
}

/// Returns a script, from its prompt on if it generates an image.
fn script_text(script: &str, source: Source) -> String {
    let mut script = script;
    if source == Source::Generated
        && let Some(label) = pattern!(r#"(?i)prompt["']?\s*[:=]\s*["'`]"#).find(script)
    {
        script = &script[label.end()..];
    }
    // An escape would otherwise become part of the next word.
    script.replace("\\n", " ").replace("\\t", " ")
}

fn is_browsing_tool(name: &str) -> bool {
    BROWSING_WORDS.iter().any(|word| name.contains(word))
}

/// Browsers' tools and comments on pages say "Page URL: ..." or the like.
fn stated_address(text: Value<'_>) -> Option<String> {
    let written = text.raw();
    let label = ["URL: ", "url: ", "avigated to "]
        .iter()
        .find_map(|label| memchr::memmem::find(written, label.as_bytes()))?;
    first_address(&written[label..written.len().min(label + MAX_ADDRESS_CHARACTERS)])
}

/// Finds a web address in JSON as it is written.
fn first_address(written: &[u8]) -> Option<String> {
    let searched = &written[..written.len().min(MAX_CHARACTERS)];
    let start = ["http://", "https://"]
        .iter()
        .filter_map(|scheme| memchr::memmem::find(searched, scheme.as_bytes()))
        .min()?;
    let rest = &searched[start..];
    let length = rest.iter().position(|byte| b" \\\"'`<>)".contains(byte));
    let address = String::from_utf8_lossy(&rest[..length.unwrap_or(rest.len())]);
    Some(on_one_line(
        &without_credentials(&without_secrets(&address)),
        MAX_ADDRESS_CHARACTERS,
    ))
}

/// Returns a URL without the query and the user, which may hold a credential.
pub(crate) fn without_secrets(url: &str) -> String {
    let without_query = url.split(['?', '#']).next().unwrap_or_default();
    pattern!(r"//[^/]*@")
        .replace(without_query, "//")
        .into_owned()
}
