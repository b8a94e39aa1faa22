//! How a client has written a run of base64, so that the run can be written again byte for byte.
//!
//! PHP writes each `/` as `\/`, .NET escapes `+`, Gson escapes `=`, and MIME encoders break the lines.
//! Each follows one rule through a whole run, and that rule is all that has to be kept.

use memchr::memmem;

use crate::lenient_base64::read_run;

/// The ways of writing `/`, `+` and `=`. A form comes before any other that is a part of it.
const SLASH_FORMS: &[&str] = &["\\/", "\\u002F", "\\u002f", "/", "_"];
const PLUS_FORMS: &[&str] = &["\\u002B", "\\u002b", "+", "-"];
const PADDING_FORMS: &[&str] = &["\\u003D", "\\u003d", "="];
const LINE_BREAKS: &[&str] = &["\\r\\n", "\\n"];

/// The way in which a run is written in a JSON string. The default is canonical base64.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Spelling {
    /// The form of each special character, once the run has had one.
    slash: Option<&'static str>,
    plus: Option<&'static str>,
    padding: Option<&'static str>,
    lacks_padding: bool,
    /// The number of characters in a line, and what stands between two lines.
    lines: Option<(u32, &'static str)>,
    /// The line break that follows the last character, if any does.
    ending: &'static str,
}

impl Spelling {
    /// Returns whether the JSON string, with its escapes resolved, is canonical base64.
    pub fn is_canonical(&self) -> bool {
        let is_url_safe = self.slash == Some("_") || self.plus == Some("-");
        !is_url_safe && !self.lacks_padding && self.lines.is_none() && self.ending.is_empty()
    }

    /// Writes a piece of canonical base64 in this way. `offset` counts the run's characters before it.
    pub fn spell(&self, mut piece: Vec<u8>, offset: u64) -> Vec<u8> {
        while self.lacks_padding && piece.last() == Some(&b'=') {
            piece.pop();
        }
        if self.lines.is_none() && self.has_plain_characters() {
            return piece;
        }
        let mut text = Vec::with_capacity(piece.len() + piece.len() / 8);
        let Some((width, line_break)) = self.lines else {
            self.spell_line(&piece, &mut text);
            return text;
        };
        let width = u64::from(width);
        let mut position = offset;
        let mut rest = &piece[..];
        while !rest.is_empty() {
            let column = position % width;
            if column == 0 && position > 0 {
                text.extend_from_slice(line_break.as_bytes());
            }
            let (line, after) = rest.split_at(rest.len().min((width - column) as usize));
            self.spell_line(line, &mut text);
            position += line.len() as u64;
            rest = after;
        }
        text
    }

    /// Returns what follows the run's last character.
    pub fn ending(&self) -> &'static [u8] {
        self.ending.as_bytes()
    }

    /// Notes the special characters of a piece that is canonical. No later piece may escape them.
    pub(super) fn learn_from_canonical(&mut self, piece: &[u8]) {
        self.slash = self.slash.or_else(|| first_form(piece, &["/"]));
        self.plus = self.plus.or_else(|| first_form(piece, &["+"]));
    }

    /// Fills in what is still open from the next piece of the text. What it learns never changes
    /// how the `offset` characters before the piece are written.
    pub(super) fn learn(&mut self, text: &[u8], offset: u64) {
        self.slash = self.slash.or_else(|| first_form(text, SLASH_FORMS));
        self.plus = self.plus.or_else(|| first_form(text, PLUS_FORMS));
        self.padding = self.padding.or_else(|| first_form(text, PADDING_FORMS));
        if offset == 0
            && let Some(line_break) = first_form(text, LINE_BREAKS)
            && let Some(end) = memmem::find(text, line_break.as_bytes())
        {
            let mut line = Vec::new();
            read_run(&text[..end], &mut line);
            if !line.is_empty() {
                self.lines = Some((line.len() as u32, line_break));
            }
        }
    }

    /// Returns the spelling of a whole run, given what follows its last character, and whether its
    /// padding is missing. Returns `None` if no spelling ends in that way.
    pub(super) fn ended(mut self, ending: &[u8], lacks_padding: bool) -> Option<Self> {
        if lacks_padding && self.padding.is_some() {
            return None;
        }
        self.lacks_padding = lacks_padding;
        if !ending.is_empty() {
            self.ending = LINE_BREAKS.iter().find(|form| form.as_bytes() == ending)?;
        }
        Some(self)
    }

    fn has_plain_characters(&self) -> bool {
        matches!(
            (self.slash, self.plus, self.padding),
            (None | Some("/"), None | Some("+"), None | Some("="))
        )
    }

    fn spell_line(&self, line: &[u8], text: &mut Vec<u8>) {
        let mut copied = 0;
        for at in memchr::memchr3_iter(b'/', b'+', b'=', line) {
            let form = match line[at] {
                b'/' => self.slash,
                b'+' => self.plus,
                _ => self.padding,
            };
            if let Some(form) = form {
                text.extend_from_slice(&line[copied..at]);
                text.extend_from_slice(form.as_bytes());
                copied = at + 1;
            }
        }
        text.extend_from_slice(&line[copied..]);
    }
}

fn first_form(text: &[u8], forms: &[&'static str]) -> Option<&'static str> {
    let is_in_text = |form: &&str| memmem::find(text, form.as_bytes()).is_some();
    forms.iter().copied().find(is_in_text)
}
