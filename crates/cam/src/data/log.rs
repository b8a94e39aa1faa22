//! `cam log`.

use std::collections::HashSet;

use anyhow::Result;
use cam_api::{AttachmentId, FitCause, LogEntry, LoggedAttempt, Phrase, Request};
use cam_host::text::t;
use clap::Args;

use super::{
    CONV,
    list::short_id,
    naming::{LATEST, id_if_named, is_in_agents_shell},
    time::{SINCE_HELP, local_time, read_since},
};
use crate::{
    api::Api,
    terminal::{
        BAD, FAINT, GOOD, NORMAL, Output, STRONG, Style, bytes, key_of, line, name_of, say,
    },
};

/// How many requests are shown if the user gives neither a time nor a number.
const DEFAULT_LIMIT: u32 = 20;

#[derive(Args)]
pub struct Arguments {
    #[arg(value_name = "CONV", help = CONV)]
    conversation: Option<String>,
    /// Show every conversation, even in an agent's shell
    #[arg(long, conflicts_with = "conversation")]
    all: bool,
    #[arg(long, value_name = "WHEN", help = SINCE_HELP, value_parser = read_since)]
    since: Option<u64>,
    /// Show only the latest N requests [default: 20, or all with --since]
    #[arg(short = 'n', long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    limit: Option<u32>,
    /// Show every inserted text, even if it was shown for an earlier request
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    output: Output,
}

/// Runs `cam log`.
pub fn run(api: &Api, arguments: &Arguments) -> Result<()> {
    let usual_limit = arguments.since.map_or(DEFAULT_LIMIT, |_| u32::MAX);
    let mut named = arguments.conversation.as_deref();
    // An agent shows its model what a command prints, and that must not be another conversation's.
    if named.is_none() && is_in_agents_shell() && !arguments.all {
        named = Some(LATEST);
    }
    let entries: Vec<LogEntry> = api.call(Request::Log {
        conversation: id_if_named(api, named)?,
        since: arguments.since,
        limit: arguments.limit.unwrap_or(usual_limit),
    })?;
    arguments.output.show(&entries, || {
        if entries.is_empty() {
            let key = match arguments.since {
                Some(_) => "cli-none-since",
                None => "log-empty",
            };
            return say(NORMAL, &t!(key));
        }
        let conversations = api.conversations()?;
        let mut shown_texts = HashSet::new();
        for entry in &entries {
            let id = entry.conversation.as_deref();
            print_headline(entry, id.map(|id| short_id(id, &conversations)))?;
            print_fates(entry)?;
            let texts = entry.inserted.iter();
            let new: Vec<_> = texts
                .filter(|&text| shown_texts.insert((id, text)) || arguments.full)
                .collect();
            print_texts(&new, entry.inserted.len())?;
            print_attempts(entry)?;
        }
        Ok(())
    })
}

fn print_headline(entry: &LogEntry, conversation: Option<String>) -> Result<()> {
    let what = match entry.turn {
        Some(turn) => t!(&key_of("log-purpose", entry.purpose), turn = turn),
        None => entry.path.clone(),
    };
    let sizes = format!("{} → {}", bytes(entry.bytes_in), bytes(entry.bytes_out));
    let mut pieces = vec![(FAINT, local_time(entry.time)), status(entry.status)];
    pieces.extend(conversation.map(|id| (NORMAL, id)));
    pieces.extend([
        (STRONG, what),
        (NORMAL, sizes),
        (FAINT, entry.upstream.clone()),
    ]);
    for (_, text) in &mut pieces[1..] {
        text.insert_str(0, "  ");
    }
    line(&pieces)
}

fn status(status: Option<u16>) -> (Style, String) {
    match status {
        Some(code @ 100..300) => (GOOD, code.to_string()),
        Some(code) => (BAD, code.to_string()),
        None => (BAD, t!("log-no-status")),
    }
}

fn detail(style: Style, text: &str) -> Result<()> {
    say(style, &format!("    {text}"))
}

fn print_fates(entry: &LogEntry) -> Result<()> {
    if let Some(bypass) = entry.bypass {
        let cause = words_of(&entry.bypass_cause);
        let why = t!(&key_of("log-bypass", bypass), cause = cause);
        detail(NORMAL, &t!("log-bypass", why = why))?;
    } else if !entry.blanked && entry.inserted.is_empty() && entry.bytes_in == entry.bytes_out {
        detail(FAINT, &t!("log-unchanged"))?;
    }
    if entry.blanked {
        detail(NORMAL, &t!("log-blanked"))?;
    }
    let fates = &entry.fates;
    let mut fitted_without_cause = fates.fitted.clone();
    fitted_without_cause.retain(|id| !fates.fit_causes.iter().any(|group| group.ids.contains(id)));
    for (key, ids) in [
        ("log-sent", &fates.sent),
        ("log-added", &fates.added),
        ("log-fitted", &fitted_without_cause),
        ("log-duplicates", &fates.duplicates),
    ] {
        if !ids.is_empty() {
            detail(NORMAL, &t!(key, ids = id_ranges(ids)))?;
        }
    }
    for group in &fates.fit_causes {
        let why = describe_fit(group.cause);
        let ids = id_ranges(&group.ids);
        detail(NORMAL, &t!("log-fitted-because", why = why, ids = ids))?;
    }
    for group in &fates.left_out {
        let why = name_of("log-reason", group.reason);
        let ids = id_ranges(&group.ids);
        detail(NORMAL, &t!("log-left-out", why = why, ids = ids))?;
    }
    Ok(())
}

fn describe_fit(cause: FitCause) -> String {
    let key = key_of("log-fit", cause.reason);
    let why = t!(
        &key,
        pixels = cause.limit.to_string(),
        size = bytes(cause.limit)
    );
    if cause.is_learned {
        return t!("log-fit-learned", why = why);
    }
    why
}

fn print_texts(new: &[&String], total: usize) -> Result<()> {
    for text in new {
        for (index, line) in text.lines().enumerate() {
            let mark = if index == 0 { '+' } else { ' ' };
            detail(FAINT, &format!("{mark} {line}"))?;
        }
    }
    if total > new.len() {
        detail(FAINT, &t!("log-same-texts", count = total - new.len()))?;
    }
    Ok(())
}

fn print_attempts(entry: &LogEntry) -> Result<()> {
    if let [_, _, ..] = entry.attempts[..] {
        for (index, attempt) in entry.attempts.iter().enumerate() {
            print_attempt(index + 1, attempt)?;
        }
    } else if let Some(error) = &entry.error {
        detail(BAD, &t!("log-error", error = error.to_string()))?;
    }
    if let Some(likeliest) = entry.suspects.first() {
        let advice = t!(
            "log-suspects",
            ids = super::change::id_list(&entry.suspects),
            id = likeliest.to_string(),
            conversation = entry.conversation.as_deref().unwrap_or_default()
        );
        detail(BAD, &advice)?;
    }
    Ok(())
}

fn print_attempt(number: usize, attempt: &LoggedAttempt) -> Result<()> {
    let mut facts = vec![
        bytes(attempt.bytes_out),
        t!("cli-attachments", count = attempt.attachments),
    ];
    let remedies = attempt.remedies.iter();
    facts.extend(remedies.map(|&remedy| name_of("log-remedy", remedy)));
    let (style, status) = status(attempt.status);
    let heading = t!("log-attempt", number = number, facts = facts.join(", "));
    let error = words_of(&attempt.error);
    detail(style, format!("{heading} {status} {error}").trim_end())
}

fn words_of(phrase: &Option<Phrase>) -> String {
    phrase.as_ref().map(Phrase::to_string).unwrap_or_default()
}

/// Lists IDs in order, with runs of three or more as ranges.
fn id_ranges(ids: &[AttachmentId]) -> String {
    let mut parts = Vec::new();
    for run in ids.chunk_by(|one, next| one.number + 1 == next.number) {
        match run {
            [first, _, .., last] => parts.push(format!("{first}~{last}")),
            _ => parts.extend(run.iter().map(AttachmentId::to_string)),
        }
    }
    parts.join(", ")
}
