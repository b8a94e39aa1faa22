//! `cam doctor --live`: a tiny conversation through the user's own agent and account.
//!
//! The report holds only flags and counts, so that it can be pasted into a bug report.

use std::{
    fs,
    hash::{BuildHasher, RandomState},
    io::{self, IsTerminal, Write},
    path::Path,
    process::{Command, ExitCode, Stdio},
};

use anyhow::{Result, ensure};
use base64::{Engine as _, engine::general_purpose::STANDARD};
use cam_api::{Detail, NoticeKind};
use cam_host::{home::Home, program, text::t};
use cam_media::Picture;
use clap::ValueEnum;
use serde::Serialize;
use serde_json::{Value, json};

use crate::api::Api;

const PICTURE_FILE: &str = "card.png";
/// The model must not say the number early, or it could answer without the picture.
const PROMPTS: [&str; 3] = [
    "Keep this picture for later. Do not describe it or write down what it shows. Reply with only: ok",
    "Reply with only: ok",
    "Look at the picture again. Which number is on it? Reply with only the number.",
];

/// An agent that can be played without a terminal.
#[derive(Clone, Copy, ValueEnum, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum LiveAgent {
    Codex,
    Claude,
    Opencode,
    Gemini,
    Qwen,
    Pi,
}

/// What the conversation has shown.
#[derive(Serialize)]
struct Report {
    version: String,
    agent: LiveAgent,
    /// How many of the prompts were answered.
    turns: usize,
    /// Whether the picture was left out, and the provider took every request as it was first sent.
    edits_accepted: bool,
    fetched: bool,
    answered: bool,
    cache_hit: bool,
    /// The kinds of notice that the conversation got.
    notices: Vec<NoticeKind>,
}

/// What the agent has printed for one prompt.
struct Turn {
    conversation: String,
    reply: String,
}

/// Asks, plays the conversation and prints the report. It fails if any check does.
pub fn run(home: &Home, agent: LiveAgent, is_confirmed: bool, as_json: bool) -> Result<ExitCode> {
    if !is_confirmed {
        confirm(agent)?;
    }
    let number = 1000 + RandomState::new().hash_one(()) % 9000;
    let folder = tempfile::Builder::new().prefix("cam-live-").tempdir()?;
    let turns = play(agent, folder.path(), &draw(number))?;
    let detail = match turns.first() {
        Some(turn) => find_detail(&Api::open(home)?, agent, turn, folder.path()),
        None => None,
    };
    let report = Report::new(agent, &turns, detail.as_ref(), number);
    let checks = [
        ("live-completed", report.turns == PROMPTS.len()),
        ("live-edits", report.edits_accepted),
        ("live-fetched", report.fetched),
        ("live-answered", report.answered),
        ("live-cache", report.cache_hit),
    ];
    if as_json {
        out!("{:#}", json!(report));
    } else {
        out!("cam {}, {}", report.version, agent.name());
        for (key, has_passed) in checks {
            let symbol = if has_passed { "✓" } else { "✗" };
            out!("{symbol} {}", t!(key));
        }
    }
    Ok(if checks.iter().all(|&(_, has_passed)| has_passed) {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

/// Gemini CLI's own id never reaches the engine, so its conversation is found by its folder.
fn find_detail(api: &Api, agent: LiveAgent, turn: &Turn, folder: &Path) -> Option<Detail> {
    if !matches!(agent, LiveAgent::Gemini) {
        return api.detail(&turn.conversation).ok();
    }
    let is_folder = |project: &str| Path::new(project).file_name() == folder.file_name();
    let mut conversations = api.conversations().ok()?.into_iter();
    let found = conversations.find(|one| one.project.as_deref().is_some_and(is_folder))?;
    api.detail(&found.id).ok()
}

fn confirm(agent: LiveAgent) -> Result<()> {
    ensure!(io::stdin().is_terminal(), t!("live-needs-yes"));
    eprint!("{} ", t!("live-question", agent = agent.name()));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    let is_yes = ["y", "yes", "是"].contains(&answer.trim().to_lowercase().as_str());
    ensure!(is_yes, t!("live-declined"));
    Ok(())
}

/// Returns a PNG of a white card with the number on it.
fn draw(number: u64) -> Vec<u8> {
    let mut card = Picture::filled((640, 320), [255; 3]);
    card.write_text(&number.to_string(), (80, 80), 20, [0; 3]);
    card.to_png()
}

/// Returns the turns that were answered. It stops at the first that fails.
fn play(agent: LiveAgent, folder: &Path, picture: &[u8]) -> Result<Vec<Turn>> {
    let path = folder.join(PICTURE_FILE);
    fs::write(&path, picture)?;
    let first = agent.take_turn(folder, PROMPTS[0], Context::Picture(picture))?;
    // From here on the model can see the picture only through `cam`.
    fs::remove_file(path)?;

    let mut turns = Vec::from_iter(first);
    while let Some(last) = turns.last()
        && let Some(prompt) = PROMPTS.get(turns.len())
        && let Some(next) = agent.take_turn(folder, prompt, Context::Resume(&last.conversation))?
    {
        turns.push(next);
    }
    Ok(turns)
}

/// What goes with a prompt.
#[derive(Clone, Copy)]
enum Context<'a> {
    /// It begins a conversation, with this picture.
    Picture(&'a [u8]),
    /// It continues the conversation with this id.
    Resume(&'a str),
}

impl LiveAgent {
    fn name(self) -> &'static str {
        match self {
            Self::Codex => "codex",
            Self::Claude => "claude",
            Self::Opencode => "opencode",
            Self::Gemini => "gemini",
            Self::Qwen => "qwen",
            Self::Pi => "pi",
        }
    }

    /// Runs the agent once. Returns `None` if it fails, which it explains on the terminal itself.
    fn take_turn(self, folder: &Path, prompt: &str, context: Context<'_>) -> Result<Option<Turn>> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["run", self.name()]).current_dir(folder);
        // OpenCode goes by this variable, and not by the folder that it is started in.
        command.env("PWD", folder);
        let input = match self {
            Self::Codex => ask_codex(&mut command, prompt, context),
            Self::Claude => ask_claude(&mut command, prompt, context),
            Self::Opencode => ask_opencode(&mut command, prompt, context),
            Self::Gemini => ask_gemini(&mut command, prompt, context),
            Self::Qwen => ask_qwen(&mut command, prompt, context),
            Self::Pi => ask_pi(&mut command, prompt, context),
        };
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        if let Some(mut stdin) = child.stdin.take() {
            // An agent that ends without reading shows that in its status.
            _ = stdin.write_all(input.as_bytes());
        }
        let output = child.wait_with_output()?;
        if !output.status.success() {
            return Ok(None);
        }
        let lines = output.stdout.split(|&byte| byte == b'\n');
        let events: Vec<Value> = lines.flat_map(serde_json::from_slice).collect();
        Ok(self.read_turn(&events))
    }

    fn read_turn(self, events: &[Value]) -> Option<Turn> {
        let (conversation, reply) = match self {
            Self::Codex => {
                let start = events
                    .iter()
                    .find(|event| event["type"] == "thread.started")?;
                let mut items = events.iter().map(|event| &event["item"]);
                let message = items.rfind(|item| item["type"] == "agent_message")?;
                (&start["thread_id"], &message["text"])
            }
            Self::Opencode => {
                let text = events.iter().rfind(|event| event["type"] == "text")?;
                (&text["sessionID"], &text["part"]["text"])
            }
            Self::Gemini => return read_gemini_turn(events),
            Self::Pi => {
                let session = events.iter().find(|event| event["type"] == "session")?;
                let end = events
                    .iter()
                    .rfind(|event| event["type"] == "message_end")?;
                let blocks = end["message"]["content"].as_array()?;
                let text = blocks.iter().rfind(|block| block["type"] == "text")?;
                (&session["id"], &text["text"])
            }
            Self::Claude | Self::Qwen => {
                let result = events.iter().rfind(|event| event["type"] == "result")?;
                (&result["session_id"], &result["result"])
            }
        };
        Some(Turn {
            conversation: conversation.as_str()?.to_owned(),
            reply: reply.as_str()?.to_owned(),
        })
    }
}

/// Adds Codex's arguments, and returns its input.
fn ask_codex(command: &mut Command, prompt: &str, context: Context<'_>) -> String {
    command.args(["exec", "--json", "--skip-git-repo-check"]);
    match context {
        Context::Picture(_) => command.args(["--image", PICTURE_FILE, "--", "-"]),
        Context::Resume(id) => command.args(["resume", id, "-"]),
    };
    prompt.to_owned()
}

/// Adds Claude Code's arguments, and returns its input.
fn ask_claude(command: &mut Command, prompt: &str, context: Context<'_>) -> String {
    command.args(["--print", "--verbose"]);
    command.args(["--input-format=stream-json", "--output-format=stream-json"]);
    let mut content = vec![json!({"type": "text", "text": prompt})];
    match context {
        Context::Picture(picture) => {
            let data = STANDARD.encode(picture);
            let source = json!({"type": "base64", "media_type": "image/png", "data": data});
            content.push(json!({"type": "image", "source": source}));
        }
        Context::Resume(id) => {
            command.args(["--resume", id]);
        }
    }
    let message = json!({"type": "user", "message": {"role": "user", "content": content}});
    format!("{message}\n")
}

/// Adds OpenCode's arguments, and returns its input.
fn ask_opencode(command: &mut Command, prompt: &str, context: Context<'_>) -> String {
    command.args(["run", "--format=json"]);
    match context {
        Context::Picture(_) => command.args(["--file", PICTURE_FILE]),
        Context::Resume(id) => command.args(["--session", id]),
    };
    prompt.to_owned()
}

/// Adds Gemini CLI's arguments, and returns its input.
fn ask_gemini(command: &mut Command, prompt: &str, context: Context<'_>) -> String {
    // The folder is our own, and holds only the picture.
    command.args(["--skip-trust", "--output-format=stream-json"]);
    match context {
        // It attaches no picture that is mentioned with `@`.
        Context::Picture(_) => format!("Open {PICTURE_FILE} with read_file. {prompt}"),
        Context::Resume(id) => {
            command.args(["--resume", id]);
            prompt.to_owned()
        }
    }
}

/// Gemini CLI prints a reply in pieces.
fn read_gemini_turn(events: &[Value]) -> Option<Turn> {
    let start = events.iter().find(|event| event["type"] == "init")?;
    let pieces = events.iter().filter(|event| event["role"] == "assistant");
    Some(Turn {
        conversation: start["session_id"].as_str()?.to_owned(),
        reply: pieces
            .filter_map(|piece| piece["content"].as_str())
            .collect(),
    })
}

/// Adds Qwen Code's arguments, and returns its input.
fn ask_qwen(command: &mut Command, prompt: &str, context: Context<'_>) -> String {
    command.arg("--output-format=stream-json");
    match context {
        Context::Picture(_) => format!("{prompt} @{PICTURE_FILE}"),
        Context::Resume(id) => {
            command.args(["--resume", id]);
            prompt.to_owned()
        }
    }
}

/// Adds pi's arguments, and returns its input.
fn ask_pi(command: &mut Command, prompt: &str, context: Context<'_>) -> String {
    command.args(["--mode", "json"]);
    match context {
        Context::Picture(_) => command.arg(format!("@{PICTURE_FILE}")),
        Context::Resume(id) => command.args(["--session", id]),
    };
    prompt.to_owned()
}

impl Report {
    /// `detail` is missing if the conversation never reached the engine.
    fn new(agent: LiveAgent, turns: &[Turn], detail: Option<&Detail>, number: u64) -> Self {
        let answer = turns.get(PROMPTS.len() - 1).map_or("", |turn| &turn.reply);
        let mut numbers = answer.split(|letter: char| !letter.is_ascii_digit());
        let mut report = Self {
            version: program::version().to_string(),
            agent,
            turns: turns.len(),
            edits_accepted: false,
            fetched: false,
            answered: numbers.any(|digits| digits == number.to_string()),
            cache_hit: false,
            notices: Vec::new(),
        };
        let Some(detail) = detail else {
            return report;
        };
        report.notices = detail.notices.iter().map(|notice| notice.kind).collect();
        let was_left_out = detail.requests.iter().any(|request| request.left_out > 0);
        let mut notices = report.notices.iter();
        report.edits_accepted =
            was_left_out && notices.all(|&kind| kind == NoticeKind::ThinkingDropped);
        report.fetched = detail.attachments.iter().any(|file| file.fetched);
        report.cache_hit = detail.stats.cache_read_tokens > 0;
        report
    }
}
