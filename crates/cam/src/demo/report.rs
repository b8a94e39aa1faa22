//! Records each request's size with and without the engine, and prints those of the opening as they
//! happen.

use std::cell::{Cell, RefCell};

use anyhow::Result;
use cam_demo::{Observer, RequestSizes};
use cam_host::text::t;
use unicode_width::UnicodeWidthStr;

use crate::{
    table::{cut, screen_width},
    terminal::{FAINT, GOOD, NORMAL, Output, STRONG, Style, bytes, line, say},
};

/// One block of a bar. The largest request then fills `BAR_BLOCKS`.
const BLOCK_BYTES: u64 = 2_400_000;
const BAR_BLOCKS: usize = 18;
/// Of all the columns before the prompt.
const FIGURES_WIDTH: usize = 50;

/// The demo's output on the terminal, and the record for its `--json`.
pub struct Report {
    /// Whether requests are printed as well as recorded.
    printing: Cell<bool>,
    /// The prompt to print beside the next request.
    prompt: Cell<String>,
    requests: RefCell<Vec<RequestSizes>>,
}

impl Report {
    /// Prints the introduction and the headings, unless the output is JSON.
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
            prompt: Cell::default(),
            requests: RefCell::default(),
        })
    }

    /// Returns the sizes of every request so far.
    pub fn requests(&self) -> Vec<RequestSizes> {
        self.requests.borrow().clone()
    }

    fn print_row(&self, sizes: &RequestSizes) -> Result<()> {
        let all = blocks(sizes.bytes_in);
        let sent = blocks(sizes.bytes_out);
        let room = screen_width().unwrap_or(usize::MAX);
        let prompt = cut(&self.prompt.take(), room.saturating_sub(FIGURES_WIDTH));
        // Only the first request of a turn has a prompt, and only that one is labelled.
        let mut turn = String::new();
        let mut gap = 0;
        if !prompt.is_empty() {
            turn = sizes.turn.to_string();
            gap = BAR_BLOCKS.saturating_sub(all) + 2;
        }
        line(&[
            right(NORMAL, &turn, 4),
            right(NORMAL, &bytes(sizes.bytes_in), 13),
            right(GOOD, &bytes(sizes.bytes_out), 11),
            (GOOD, format!("  {}", "█".repeat(sent))),
            (FAINT, "░".repeat(all.saturating_sub(sent))),
            (NORMAL, " ".repeat(gap) + &prompt),
        ])
    }
}

impl Observer for Report {
    fn prompt(&self, text: &str) {
        self.prompt.set(text.to_owned());
    }

    fn request(&self, sizes: RequestSizes) -> Result<()> {
        if self.printing.get() {
            self.print_row(&sizes)?;
        }
        self.requests.borrow_mut().push(sizes);
        Ok(())
    }

    /// Sums up the latest request. Later ones are only recorded.
    fn opening_ended(&self) -> Result<()> {
        let was_printing = self.printing.replace(false);
        if was_printing && let Some(last) = self.requests.borrow().last() {
            let size = bytes(last.bytes_out);
            let full = bytes(last.bytes_in);
            say(NORMAL, "")?;
            say(STRONG, &t!("demo-result", size = size, full = full))?;
            say(NORMAL, &t!("demo-more"))?;
            say(NORMAL, "")?;
        }
        Ok(())
    }
}

fn blocks(size: u64) -> usize {
    ((size + BLOCK_BYTES / 2) / BLOCK_BYTES) as usize
}

fn right(style: Style, text: &str, width: usize) -> (Style, String) {
    (style, " ".repeat(width.saturating_sub(text.width())) + text)
}
