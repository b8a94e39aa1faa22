//! Saves an attachment's original as a file, for `cam export` and for the panel. A file that is
//! already there is never changed.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use base64::Engine;
use cam_api::{AttachmentId, Picture};
use cam_core::search::is_word_character;
use cam_host::text::t;

/// At four bytes each, a name stays within every file system's limit.
const MAX_NAME_LETTERS: usize = 48;

/// Writes an original into `dir` and returns its path. `name` is the one that it came with.
pub fn save(picture: &Picture, name: Option<&str>, dir: &Path) -> Result<PathBuf> {
    let bytes = base64::engine::general_purpose::STANDARD.decode(&picture.base64)?;
    let extension = cam_media::extension(&picture.media_type);
    write_beside_others(dir, &stem(picture.id, name), extension, &bytes)
        .with_context(|| t!("cli-export-unwritable", dir = dir.display().to_string()))
}

/// Returns the name that an original is saved under, unless that is taken.
pub fn file_name(picture: &Picture) -> String {
    let extension = cam_media::extension(&picture.media_type);
    format!("{}.{extension}", stem(picture.id, picture.name.as_deref()))
}

/// Returns the file's name without its extension. The ID comes first, which also rules out hidden
/// files, options and the device names of Windows.
fn stem(id: AttachmentId, name: Option<&str>) -> String {
    let name = name
        .and_then(|name| name.rsplit(['/', '\\']).next())
        .unwrap_or_default();
    let name = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let words = name
        .split(|letter: char| !is_word_character(letter) && letter != '_')
        .filter(|word| !word.is_empty());
    let name: String = words
        .flat_map(|word| "-".chars().chain(word.chars()))
        .take(MAX_NAME_LETTERS)
        .collect();
    format!("{id}{name}")
}

/// Writes a new file, and numbers it if the name is taken. A file with the same bytes is reused.
fn write_beside_others(
    dir: &Path,
    stem: &str,
    extension: &str,
    bytes: &[u8],
) -> io::Result<PathBuf> {
    fs::create_dir_all(dir)?;
    let mut path = dir.join(format!("{stem}.{extension}"));
    for copy in 2.. {
        match File::create_new(&path) {
            Ok(mut file) => {
                if let Err(error) = file.write_all(bytes) {
                    _ = fs::remove_file(&path);
                    return Err(error);
                }
                break;
            }
            Err(error) if path.symlink_metadata().is_err() => return Err(error),
            Err(_) if holds(&path, bytes) => break,
            Err(_) => path = dir.join(format!("{stem}-{copy}.{extension}")),
        }
    }
    Ok(path)
}

fn holds(path: &Path, bytes: &[u8]) -> bool {
    let same_size =
        fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() == bytes.len() as u64);
    same_size && fs::read(path).is_ok_and(|held| held == bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_never_leaves_its_folder_or_needs_quoting() {
        let stem = |name: &str| stem("7".parse().unwrap(), Some(name));
        assert_eq!(
            stem("../../.ssh/authorized_keys"),
            "IMG-007-authorized_keys"
        );
        assert_eq!(
            stem(r"C:\Users\我\雨夜 (2).final.PNG"),
            "IMG-007-雨夜-2-final"
        );
        assert_eq!(
            stem("$(rm -rf ~)\u{1b}[2J\u{202e}:*?.exe"),
            "IMG-007-rm-rf-2J"
        );
        assert_eq!(stem("नमस्ते cafe\u{301}.png"), "IMG-007-नमस्ते-cafe\u{301}");
        assert_eq!(stem(".."), "IMG-007");
        assert!(stem(&"𠀀".repeat(500)).len() < 240);
    }
}
