//! What a history says about an attachment and about itself: source, name, the words around it, a title.

use cam_api::Source;
use regex_lite::Regex;

use crate::{
    json::Value,
    markers, notes,
    outline::{Occurrence, Outline, Provenance},
    pattern::pattern,
    price::clip,
    view::{Block, Message, Part, Position, Role, View},
};

/// Of each of the prompt, the call and the reply, in tokens.
const WORDS: u64 = 60;
const NAME: u64 = 40;
/// Of a text or a call's arguments, searched for a name.
const SEARCHED: usize = 4096;
/// Blocks of one message that are searched for each of its attachments, which would otherwise take quadratic time.
const CROWD: usize = 100;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Origin {
    pub source: Source,
    pub name: Option<String>,
    /// Of a commented PDF page.
    pub page: Option<u32>,
    /// The prompt, and on a second line the call that gave it.
    pub words: String,
}

impl Origin {
    pub fn of(view: &View<'_>, outline: &Outline, occurrence: &Occurrence) -> Self {
        let message = &view.messages[occurrence.message];
        let mut origin = Self {
            source: Source::Tool,
            name: None,
            page: None,
            words: prompt_words(view, outline, occurrence.message),
        };
        match occurrence
            .call
            .map(|(message, block)| &view.messages[message].blocks[block].part)
        {
            Some(&Part::Call {
                name, arguments, ..
            }) => origin.read_call(name, arguments, message, occurrence.block),
            _ if occurrence.from == Provenance::User => origin.read_upload(view, occurrence),
            _ if message.role == Role::Assistant => origin.source = Source::Generated,
            _ => {}
        }
        let given = message.blocks[occurrence.block]
            .media()
            .map(|media| media.name.text().into_owned());
        origin.name = given
            .filter(|name| !name.is_empty())
            .or(origin.name)
            .map(|path| clip(file_name(&path), NAME));
        origin
    }

    fn read_call(&mut self, tool: &str, arguments: Value<'_>, result: &Message<'_>, block: usize) {
        let arguments = if arguments.is_string() {
            opening(arguments)
        } else {
            head(&String::from_utf8_lossy(arguments.source()))
        };
        let says = |names: &[&str]| {
            names
                .iter()
                .any(|name| tool.contains(name) || tool == "exec" && arguments.contains(name))
        };
        if says(&["image_gen", "imagegen", "generate_image"]) {
            self.source = Source::Generated;
            let hint = result
                .blocks
                .get(block + 1)
                .and_then(Block::text)
                .map(opening)
                .unwrap_or_default();
            self.name = captures(pattern!(r" as (.+\.\w+) by default"), &hint).pop();
        } else if says(&["view_image", "read_file", "read_many_files"])
            || tool.eq_ignore_ascii_case("read")
        {
            self.source = Source::Viewed;
            let paths = captures(
                pattern!(r#"(?i)(?:path|file)\w*["']?\s*:\s*(?:"([^"]+)"|'([^']+)')"#),
                &arguments,
            );
            self.name = (result.blocks.len() <= CROWD)
                .then(|| pick(paths, siblings(result, block)))
                .flatten();
        }
        self.words = format!("{}\n{tool} {}", self.words, clip(&arguments, WORDS));
    }

    fn read_upload(&mut self, view: &View<'_>, occurrence: &Occurrence) {
        let message = &view.messages[occurrence.message];
        let before = |back| {
            occurrence
                .block
                .checked_sub(back)
                .and_then(|at: usize| message.blocks[at].text())
                .map(opening)
        };
        let caption = (1..=3).map_while(before).collect::<Vec<_>>().join("\n");
        let texts = || {
            first_texts(message)
                .map(opening)
                .collect::<Vec<_>>()
                .join("\n")
        };
        self.source = Source::Upload;
        if caption.contains("The next image shows PDF page")
            || caption.contains("The next image shows the PDF page")
        {
            self.source = Source::PdfPage;
            self.page = captures(pattern!(r"shows PDF page (\d+)"), &caption)
                .first()
                .and_then(|page| page.parse().ok());
            self.name = pick(captures(pattern!(r"PDF path: (.+)"), &texts()), (0, 1));
        } else if caption.contains("The next image ") && caption.contains("the browser page") {
            self.source = Source::WebScreenshot;
        } else if let Some(path) = before(1)
            .and_then(|tag| captures(pattern!(r#"^<image name=.*? path="(.+)">"#), &tag).pop())
        {
            self.name = Some(path);
        } else if message.blocks.len() <= CROWD {
            // Claude Code tells of a mentioned file in a message of its own.
            let earlier = view.messages[..occurrence.message]
                .last()
                .filter(|earlier| earlier.role == Role::User);
            let all = earlier
                .into_iter()
                .flat_map(first_texts)
                .map(opening)
                .chain([texts()])
                .collect::<Vec<_>>()
                .join("\n");
            let named = pattern!(
                r#"(?m)Called the Read tool[^"]*"file_?[pP]ath":"([^"]+)"|^\[Image: source: (.+?)(?:, original .*)?\]$|<file name="([^"]+)">|^Content from (.+):$"#
            );
            let paths = captures(named, &all);
            let (nth, of) = siblings(message, occurrence.block);
            self.name = pick(paths, (nth, of));
        }
        // A paste has no name, only one that the agent made up for a temporary file.
        self.name.take_if(|path| {
            pattern!(r"[/\\](images[/\\]\d+|codex-clipboard-\w+)\.\w+$").is_match(path)
        });
    }
}

fn first_texts<'a>(message: &Message<'a>) -> impl Iterator<Item = Value<'a>> {
    message
        .blocks
        .iter()
        .take(CROWD)
        .filter(|block| block.within.is_none())
        .filter_map(Block::text)
}

/// Which of its message's or its result's attachments a block is, and of how many.
fn siblings(message: &Message<'_>, block: usize) -> (usize, usize) {
    let count = |blocks: &[Block<'_>]| {
        blocks
            .iter()
            .filter(|other| other.media().is_some() && other.within == message.blocks[block].within)
            .count()
    };
    (count(&message.blocks[..block]), count(&message.blocks))
}

/// A wrong name is worse than none, so names count only when there is one for each, or one for all.
fn pick(mut names: Vec<String>, (nth, of): (usize, usize)) -> Option<String> {
    names.dedup();
    match &names[..] {
        all if all.len() == of => Some(names.swap_remove(nth)),
        [one] if one.to_ascii_lowercase().ends_with(".pdf") => names.pop(),
        _ => None,
    }
}

fn captures(pattern: &Regex, text: &str) -> Vec<String> {
    let group = |found: regex_lite::Captures<'_>| {
        found
            .iter()
            .skip(1)
            .flatten()
            .next()
            .map(|group| group.as_str().to_owned())
    };
    pattern.captures_iter(text).filter_map(group).collect()
}

fn head(text: &str) -> String {
    text[..text.floor_char_boundary(SEARCHED)].to_owned()
}

fn opening(text: Value<'_>) -> String {
    head(&text.text())
}

fn file_name(path: &str) -> &str {
    path.trim()
        .rsplit(['/', '\\'])
        .find(|part| !part.is_empty())
        .unwrap_or(path)
}

/// What the user said with a message's attachments, or else at the start of its turn.
pub fn prompt_words(view: &View<'_>, outline: &Outline, message: usize) -> String {
    let prompt = outline
        .turns
        .index_of(message)
        .checked_sub(1)
        .map(|turn| outline.turns.prompts[turn]);
    let own = Some(message).filter(|&message| view.messages[message].role == Role::User);
    let said = |index: usize| {
        let texts = first_texts(&view.messages[index])
            .filter(|&text| markers::is_users(text))
            .map(opening);
        // Codex desktop lists the files and comments before the prompt, pi its files, and Claude Code the commands
        // that it ran by itself. Terminals put a tag where an image was pasted.
        let added = pattern!(
            r#"(?s)^.*## My request[^\n]*\n|<file name="[^"]*"></file>|^<command-name>.*|\[Image #\d+\]"#
        );
        let own = |text: String| added.replace_all(&text, "").into_owned();
        Some(clip(&texts.map(own).collect::<Vec<_>>().join(" "), WORDS))
            .filter(|words| !words.is_empty())
    };
    own.and_then(said)
        .or_else(|| prompt.and_then(said))
        .unwrap_or_default()
}

/// A reply's opening, without its notes.
pub fn reply_words(reply: &str) -> String {
    let lines: Vec<_> = reply
        .lines()
        .filter(|line| !notes::is_note(line))
        .take(20)
        .collect();
    clip(&lines.join(" "), WORDS)
}

/// The project folder and the first words.
pub fn title(view: &View<'_>, outline: &Outline, is_child: bool) -> String {
    let body = view.root.source();
    let folder = markers::FOLDERS.iter().find_map(|marker| {
        let rest = &body[memchr::memmem::find(body, marker.as_bytes())? + marker.len()..];
        let rest = String::from_utf8_lossy(&rest[..rest.len().min(1024)]).replace("\\\\", "/");
        Some(clip(file_name(rest.split(['\\', '<', '"']).next()?), 12))
    });
    // A child's history may begin with its parent's.
    let prompt = if is_child {
        outline.turns.prompts.last()
    } else {
        outline.turns.prompts.first()
    };
    let words = prompt.map(|&prompt| clip(&prompt_words(view, outline, prompt), 20));
    [folder, words]
        .into_iter()
        .flatten()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join(": ")
}

/// A file id, or a URL without its query and its user, which may hold a credential.
pub fn reference_name(view: &View<'_>, position: Position) -> Option<String> {
    let Part::Reference(url) = view.messages[position.message].blocks[position.block?].part else {
        return None;
    };
    let url = opening(url);
    Some(clip(
        &pattern!(r"//[^/]*@").replace(url.split(['?', '#']).next()?, "//"),
        WORDS,
    ))
}
