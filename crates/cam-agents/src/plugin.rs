//! The plugin's files, compiled in so that the binary alone can install them.

use std::path::Path;

use anyhow::Result;

use crate::Edits;

/// The name of the plugin and of its marketplace.
pub const NAME: &str = "cam";
/// The plugin's id in Codex and Claude Code, when it comes from the marketplace.
pub const ID: &str = "cam@cam";

/// One file of `plugins/cam/`, with its path below that folder.
pub struct PluginFile {
    pub path: &'static str,
    pub text: &'static str,
}

macro_rules! embed {
    ($path:literal) => {
        $crate::plugin::PluginFile {
            path: $path,
            text: include_str!(concat!(
                env!("CARGO_MANIFEST_DIR"),
                "/../../plugins/cam/",
                $path
            )),
        }
    };
}
pub(super) use embed;

/// Plans to write `files` below `dir`.
pub fn write(dir: &Path, files: &[PluginFile], edits: &mut Edits) -> Result<()> {
    for file in files {
        edits.write(&dir.join(file.path), file.text)?;
    }
    Ok(())
}

/// Returns whether a plugin id is that of the original TypeScript tool, which would rewrite the
/// same requests.
pub fn is_original_tool(id: &str) -> bool {
    matches!(
        id.split('@').next(),
        Some("codex-attachment-manager" | "context-attachment-manager")
    )
}
