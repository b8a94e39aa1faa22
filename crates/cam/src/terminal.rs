//! Writes to the terminal. Names, notes and titles come from users and models, so all text passes
//! through [`plain`].

use std::{
    io::{self, IsTerminal, Write},
    time::{Duration, SystemTime},
};

use anyhow::{Result, ensure};
use cam_host::text::t;
use clap::builder::styling::AnsiColor;
use serde::Serialize;

pub use clap::builder::styling::Style;

pub const NORMAL: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Yellow.on_default();

// The `--json` flag, which most commands share. Clap would show a doc comment as their help.
#[derive(clap::Args, Clone, Copy)]
pub struct Output {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

impl Output {
    /// Prints `data` as JSON, or has `for_people` print it.
    pub fn show(
        self,
        data: &impl Serialize,
        for_people: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        if self.json {
            print_json(data)
        } else {
            for_people()
        }
    }
}

/// Prints `data` as JSON, with everything escaped that could steer a terminal.
pub fn print_json(data: &impl Serialize) -> Result<()> {
    // JSON escapes only the ASCII controls.
    let mut text = String::new();
    for letter in serde_json::to_string_pretty(data)?.chars() {
        if letter >= '\u{7f}' && steers_terminal(letter) {
            text += &format!("\\u{:04x}", u32::from(letter));
        } else {
            text.push(letter);
        }
    }
    Ok(writeln!(io::stdout(), "{text}")?)
}

/// Prints one line in one style.
pub fn say(style: Style, text: &str) -> Result<()> {
    line(&[(style, text.to_owned())])
}

/// Prints one line of standard output. The styles are dropped where they are not wanted, as in a
/// pipe.
pub fn line(pieces: &[(Style, String)]) -> Result<()> {
    let styled: String = pieces
        .iter()
        .map(|(style, text)| format!("{style}{}{style:#}", plain(text)))
        .collect();
    Ok(writeln!(anstream::stdout(), "{styled}")?)
}

/// Prints one line of standard error, and does not fail if nobody reads it.
pub fn warn(text: &str) {
    _ = writeln!(io::stderr(), "{}", plain(text));
}

/// Returns `text` on one line, without anything that could move the cursor or reorder what follows.
pub fn plain(text: &str) -> String {
    let mut plain = String::new();
    for letter in text.chars() {
        if !steers_terminal(letter) {
            plain.push(letter);
        } else if letter.is_whitespace() {
            plain.push(' ');
        } else {
            plain.push(char::REPLACEMENT_CHARACTER);
        }
    }
    plain
}

fn steers_terminal(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Formats a size in powers of 1000, as providers state their limits.
pub fn bytes(count: u64) -> String {
    let mut size = count as f64;
    for unit in ["B", "KB", "MB", "GB"] {
        if size < 999.5 {
            let decimals = usize::from(unit != "B" && size < 99.95);
            return format!("{size:.decimals$} {unit}");
        }
        size /= 1000.0;
    }
    format!("{size:.1} TB")
}

/// Formats a number with commas between its thousands.
pub fn number(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", number(count / 1000), count % 1000),
    }
}

/// Formats a share, and never rounds it up to the whole or down to nothing.
pub fn percent(part: f64, whole: f64) -> String {
    match part / whole * 100.0 {
        share if share > 0.0 && share < 0.1 => "<0.1%".to_owned(),
        share if share > 99.9 && share < 100.0 => ">99.9%".to_owned(),
        share if share.is_finite() => format!("{share:.1}%"),
        _ => "-".to_owned(),
    }
}

/// Formats how far a time in Unix milliseconds is from now, in either direction.
pub fn time_span(at: u64) -> String {
    let span = (SystemTime::UNIX_EPOCH + Duration::from_millis(at))
        .elapsed()
        .unwrap_or_else(|ahead| ahead.duration());
    match span.as_secs() {
        seconds @ ..60 => t!("cli-seconds", count = seconds),
        seconds @ ..7200 => t!("cli-minutes", count = seconds / 60),
        seconds @ ..172_800 => t!("cli-hours", count = seconds / 3600),
        seconds => t!("cli-days", count = (seconds + 43_200) / 86_400),
    }
}

/// Returns the translated string whose key is [`key_of`] `variant`.
pub fn name_of(prefix: &str, variant: impl Serialize) -> String {
    t!(&key_of(prefix, variant))
}

/// Joins `prefix` and the name that `variant` has in the API into the key of a string.
pub fn key_of(prefix: &str, variant: impl Serialize) -> String {
    let variant = serde_json::json!(variant);
    let name = variant
        .as_str()
        .unwrap_or_default()
        .replace('_', "-")
        .to_lowercase();
    format!("{prefix}-{name}")
}

/// Asks before a deletion, and fails unless the user agrees.
pub fn confirm(question: &str) -> Result<()> {
    ensure!(io::stdin().is_terminal(), t!("cli-forget-needs-yes"));
    let question = format!("{question} {}", t!("cli-forget-prompt"));
    ensure!(ask(&question)?, t!("cli-forget-declined"));
    Ok(())
}

/// Asks a question on the terminal, and returns whether the answer is yes.
pub fn ask(question: &str) -> Result<bool> {
    write!(io::stderr(), "{} ", plain(question))?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(["y", "yes", "是"].contains(&answer.trim().to_lowercase().as_str()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_round_without_misleading() {
        let sizes = [0, 999, 1000, 99_960, 999_600, 42_050_000].map(bytes);
        assert_eq!(
            sizes,
            ["0 B", "999 B", "1.0 KB", "100 KB", "1.0 MB", "42.0 MB"]
        );
        assert_eq!(
            [7, 1000, 12_003_004].map(number),
            ["7", "1,000", "12,003,004"]
        );
        let shares = [0.0, 1.0, 5000.0, 9999.0, 10_000.0].map(|part| percent(part, 10_000.0));
        assert_eq!(shares, ["0.0%", "<0.1%", "50.0%", ">99.9%", "100.0%"]);
        assert_eq!(percent(0.0, 0.0), "-");
    }
}
