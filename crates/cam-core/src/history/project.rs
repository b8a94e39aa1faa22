//! Reads the project, which is the folder that the agent says it works in.
//!
//! The project decides whose library a conversation sees. So only the agent's own statement counts,
//! and never the same words in a prompt, in a file of instructions or in a tool's result.

use std::collections::BTreeSet;

use super::History;
use crate::{
    dialects::{Caller, TextKind},
    json::Value,
    request::Role,
};

const LONGEST_PATH: usize = 1024;
/// The members in which the wire formats have a system prompt outside the history.
const SYSTEM_PROMPTS: [&str; 4] = [
    "system",
    "instructions",
    "systemInstruction",
    "system_instruction",
];

impl History<'_> {
    /// Returns the project's folder, with forward slashes and without a final one.
    pub fn project(&self, caller: &Caller) -> Option<String> {
        if let Some(stated) = &caller.project {
            return normalize_folder(stated);
        }
        let texts = self.opening_texts_of_agent();
        let mut markers = self.dialect.folder_markers().iter();
        let mut stated = markers.find_map(|marker| {
            let mut found = texts
                .iter()
                .map(|text| folders_after(marker, text.source()));
            found.find(|folders| !folders.is_empty())
        })?;
        // Some agents join files of instructions to their own text. Then nothing tells which is true.
        stated.pop_first().filter(|_| stated.is_empty())
    }

    /// Returns the system prompt, and then the agent's own texts before the model's first reply.
    fn opening_texts_of_agent(&self) -> Vec<Value<'_>> {
        let request = self.request;
        let mut texts = Vec::from(SYSTEM_PROMPTS.map(|name| request.root.get(name)));
        let opening = request.messages.iter();
        let opening: Vec<_> = opening
            .take_while(|message| message.role != Role::Assistant)
            .collect();
        for message in opening
            .iter()
            .filter(|message| message.role == Role::System)
        {
            texts.extend(message.texts());
        }
        for message in opening
            .iter()
            .filter(|message| message.role != Role::System)
        {
            let is_context = |text: &Value<'_>| {
                message.role == Role::Context || self.dialect.classify(*text) == TextKind::Context
            };
            // Agents put their environment after the instructions that they have read from files.
            let own: Vec<_> = message.texts().filter(is_context).collect();
            texts.extend(own.into_iter().rev());
        }
        texts
    }
}

/// Reads the absolute paths that follow a marker, in JSON's spelling.
fn folders_after(marker: &str, json: &[u8]) -> BTreeSet<String> {
    let folders = memchr::memmem::find_iter(json, marker.as_bytes()).filter_map(|found| {
        let start = found + marker.len();
        let rest = &json[start..json.len().min(start + LONGEST_PATH)];
        // With its own backslashes out of the way, the path ends at a line break, a tag or a quote.
        let rest = String::from_utf8_lossy(rest).replace("\\\\", "/");
        let mut spelled = rest.split(['<', '"']).next()?;
        for line_break in ["\\n", "\\r"] {
            spelled = spelled.split(line_break).next()?;
        }
        let path: String = serde_json::from_str(&format!("\"{spelled}\"")).ok()?;
        let folder = normalize_folder(&path)?;
        let is_absolute = folder.starts_with('/') || folder.get(1..2) == Some(":");
        is_absolute.then_some(folder)
    });
    folders.collect()
}

/// Writes a folder so that each agent's spelling of it gives the same text.
pub fn normalize_folder(path: &str) -> Option<String> {
    let path = path.trim().replace('\\', "/");
    let path = path.strip_prefix("//?/").unwrap_or(&path);
    let mut folder = match path.trim_end_matches('/') {
        "" if path.is_empty() => return None,
        "" => "/".to_owned(),
        trimmed => trimmed.to_owned(),
    };
    if folder.get(1..2) == Some(":") {
        folder[..1].make_ascii_uppercase();
    }
    (folder.len() <= LONGEST_PATH).then_some(folder)
}
