//! Records each request's size with and without the engine, and prints those of the opening as they happen.

use std::cell::{Cell, RefCell};

use anyhow::Result;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::{
    cli::data::{
        Output,
        table::{cut, screen_width},
        terminal::{FAINT, GOOD, NORMAL, STRONG, Style, bytes, line, say},
    },
    text::t,
};

/// One block of a bar. The largest request then fills `BAR_BLOCKS`.
const BLOCK_BYTES: u64 = 2_400_000;
const BAR_BLOCKS: usize = 18;
/// Of all the columns before the prompt.
const FIGURES_WIDTH: usize = 50;

#[derive(Clone, Serialize)]
pub struct Sizes {
    pub conversation: String,
    pub turn: u32,
    /// As the agent sent it, and as the provider received it.
    pub bytes_in: u64,
    pub bytes_out: u64,
}

pub struct Report {
    printing: Cell<bool>,
    topic: Cell<String>,
    requests: RefCell<Vec<Sizes>>,
}

impl Report {
    pub fn begin(output: Output) -> Result<Self> {
        if !output.json {
            say(NORMAL, &t!("demo-intro"))?;
            say(NORMAL, "")?;
            let headings = [
                (t!("cli-column-turn"), 4),
                (t!("demo-without"), 13),
                (t!("demo-with"), 11),
            ];
            line(&headings.map(|(heading, width)| right(FAINT, &heading, width)))?;
        }
        Ok(Self {
            printing: Cell::new(!output.json),
            topic: Cell::default(),
            requests: RefCell::default(),
        })
    }

    /// The prompt that the next request brings.
    pub fn topic(&self, prompt: &str) {
        self.topic.set(prompt.to_owned());
    }

    pub fn request(&self, sizes: Sizes) -> Result<()> {
        let Sizes {
            turn,
            bytes_in,
            bytes_out,
            ..
        } = sizes;
        self.requests.borrow_mut().push(sizes);
        if !self.printing.get() {
            return Ok(());
        }
        let [all, sent] =
            [bytes_in, bytes_out].map(|size| ((size + BLOCK_BYTES / 2) / BLOCK_BYTES) as usize);
        let room = screen_width()
            .unwrap_or(usize::MAX)
            .saturating_sub(FIGURES_WIDTH);
        let topic = cut(&self.topic.take(), room);
        let gap = if topic.is_empty() {
            0
        } else {
            BAR_BLOCKS.saturating_sub(all) + 2
        };
        line(&[
            right(
                NORMAL,
                &if topic.is_empty() {
                    String::new()
                } else {
                    turn.to_string()
                },
                4,
            ),
            right(NORMAL, &bytes(bytes_in), 13),
            right(GOOD, &bytes(bytes_out), 11),
            (GOOD, format!("  {}", "█".repeat(sent))),
            (FAINT, "░".repeat(all.saturating_sub(sent))),
            (NORMAL, " ".repeat(gap) + &topic),
        ])
    }

    /// Sums up the latest request. Later ones are only recorded.
    pub fn conclude(&self) -> Result<()> {
        if let Some(last) = self
            .requests
            .borrow()
            .last()
            .filter(|_| self.printing.replace(false))
        {
            say(NORMAL, "")?;
            say(
                STRONG,
                &t!(
                    "demo-result",
                    size = bytes(last.bytes_out),
                    full = bytes(last.bytes_in)
                ),
            )?;
            say(NORMAL, &t!("demo-more"))?;
            say(NORMAL, "")?;
        }
        Ok(())
    }

    pub fn requests(&self) -> Vec<Sizes> {
        self.requests.borrow().clone()
    }
}

fn right(style: Style, text: &str, width: usize) -> (Style, String) {
    (style, " ".repeat(width.saturating_sub(text.width())) + text)
}
