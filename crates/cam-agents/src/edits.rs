//! A plan of changes to an agent's files. It is plain data until it is applied, so a dry run cannot
//! differ.
//!
//! Each file is replaced atomically, through symbolic links, with its permissions, and only if
//! nobody else has changed it since it was read. One with hard links is written in place. Steps apply in the order given: put the one that
//! redirects the agent last.

use std::{
    collections::HashMap,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use cam_host::{os, text::t};

/// An ordered plan of changes to files. Nothing is written until [`Self::apply`].
#[derive(Default)]
pub struct Edits {
    steps: Vec<(PathBuf, Step)>,
    /// Messages for the user to read once the edits are made, such as what to do next.
    pub notes: Vec<String>,
}

enum Step {
    Write {
        before: Option<String>,
        after: String,
        /// Whether the plan goes on if this file cannot be written.
        optional: bool,
    },
    /// Removes a file, or a folder and all in it.
    Remove,
    /// Removes a folder, if it is empty by then.
    Prune,
    /// Makes a copy of the folder `from`.
    Copy { from: PathBuf },
}

/// Reads a text file. Returns `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Ok(text) => Ok(Some(text)),
        Err(error)
            if matches!(
                error.kind(),
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
            ) =>
        {
            Ok(None)
        }
        Err(error) => {
            Err(error).with_context(|| t!("file-unreadable", file = path.display().to_string()))
        }
    }
}

impl Edits {
    /// Writes a file that is wholly ours. It is owner-only, as it may hold a route.
    pub fn write(&mut self, path: &Path, text: &str) -> Result<()> {
        self.push_write(path, read(path)?, text.to_owned())
    }

    /// Does the same as [`Self::write`], but ignores a failure. This is for a file that the agent
    /// can do without, and `cam doctor` says if it is missing.
    pub fn write_if_allowed(&mut self, path: &Path, text: &str) {
        let Ok(before) = read(path) else {
            return;
        };
        if before.as_deref() != Some(text) {
            let step = Step::Write {
                before,
                after: text.to_owned(),
                optional: true,
            };
            self.steps.push((path.to_owned(), step));
        }
    }

    /// Changes one of the user's files. `change` gets the text (empty if there is no file) without
    /// a byte-order mark, which is put back afterwards. It must keep the file's line endings
    /// itself.
    pub fn change(
        &mut self,
        path: &Path,
        change: impl FnOnce(&str) -> Result<String>,
    ) -> Result<()> {
        let before = read(path)?;
        let whole = before.as_deref().unwrap_or_default();
        let text = whole.trim_start_matches('\u{feff}');
        let changed = change(text).with_context(|| path.display().to_string())?;
        if changed == text {
            return Ok(());
        }
        let after = format!("{}{changed}", &whole[..whole.len() - text.len()]);
        self.push_write(path, before, after)
    }

    /// Keeps a copy beside a file that has nothing of ours in it yet. It is for the user: we never
    /// restore it, as the agent goes on writing to the file.
    pub fn back_up(&mut self, path: &Path) -> Result<()> {
        match read(path)? {
            Some(text) => self.write(&backup_of(path), &text),
            None => Ok(()),
        }
    }

    /// Removes the backup, after the last change of an uninstall. If there is no backup, then `cam`
    /// made the file, and the file is removed too if what is left of it `is_blank`.
    pub fn drop_backup(&mut self, path: &Path, is_blank: impl Fn(&str) -> bool) {
        let backup = backup_of(path);
        if backup.exists() {
            self.remove(&backup);
            return;
        }
        if path.is_symlink() {
            return;
        }
        for (planned, step) in &mut self.steps {
            if planned == path && matches!(step, Step::Write { after, .. } if is_blank(after)) {
                *step = Step::Remove;
                return;
            }
        }
    }

    /// Removes a file, or a folder and all in it.
    pub fn remove(&mut self, path: &Path) {
        if path.symlink_metadata().is_ok() {
            self.steps.push((path.to_owned(), Step::Remove));
        }
    }

    /// Replaces the folder `to` by a copy of `from`, if there is such a folder.
    pub fn copy_dir(&mut self, from: &Path, to: &Path) {
        if !from.is_dir() {
            return;
        }
        self.remove(to);
        let from = from.to_owned();
        self.steps.push((to.to_owned(), Step::Copy { from }));
    }

    /// Removes a folder if the steps before have emptied it.
    pub fn prune(&mut self, dir: &Path) {
        if self
            .steps
            .iter()
            .any(|(path, step)| path.starts_with(dir) && matches!(step, Step::Remove))
        {
            self.steps.push((dir.to_owned(), Step::Prune));
        }
    }

    /// Returns whether the plan changes no file.
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// Returns one line for each file, and below it the lines that change. No other line is shown,
    /// as it may hold a key.
    pub fn describe(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (path, step) in &self.steps {
            let file = path.display().to_string();
            match step {
                Step::Write {
                    before: Some(before),
                    after,
                    ..
                } => {
                    lines.push(t!("edit-change", file = file));
                    for line in lines_only_in(before, after) {
                        lines.push(format!("  - {line}"));
                    }
                    for line in lines_only_in(after, before) {
                        lines.push(format!("  + {line}"));
                    }
                }
                Step::Write { before: None, .. } | Step::Copy { .. } => {
                    lines.push(t!("edit-create", file = file))
                }
                Step::Remove => lines.push(t!("edit-remove", file = file)),
                Step::Prune => {}
            }
        }
        lines
    }

    /// Makes the changes in order, and stops at the first that fails.
    pub fn apply(&self) -> Result<()> {
        for (path, step) in &self.steps {
            let done = match step {
                Step::Write {
                    before,
                    after,
                    optional,
                } => {
                    ensure!(
                        read(path)? == *before,
                        t!("file-changed", file = path.display().to_string())
                    );
                    let written = replace(path, after);
                    if *optional { Ok(()) } else { written }
                }
                Step::Remove if path.is_dir() => fs::remove_dir_all(path),
                // An earlier step, or another process, may have come first.
                Step::Remove if path.symlink_metadata().is_err() => Ok(()),
                Step::Remove => fs::remove_file(path),
                Step::Prune => fs::remove_dir(path).or(Ok(())),
                Step::Copy { from } => copy_dir(from, path),
            };
            done.with_context(|| t!("file-unwritable", file = path.display().to_string()))?;
        }
        Ok(())
    }

    fn push_write(&mut self, path: &Path, before: Option<String>, after: String) -> Result<()> {
        if before.as_ref() == Some(&after) {
            return Ok(());
        }
        let is_read_only = fs::metadata(path).is_ok_and(|file| file.permissions().readonly());
        ensure!(
            !is_read_only,
            t!("file-read-only", file = path.display().to_string())
        );
        let step = Step::Write {
            before,
            after,
            optional: false,
        };
        self.steps.push((path.to_owned(), step));
        Ok(())
    }
}

/// Returns the ending of the text's first line.
pub fn line_ending(text: &str) -> &'static str {
    match text.split_once('\n') {
        Some((line, _)) if line.ends_with('\r') => "\r\n",
        _ => "\n",
    }
}

/// Returns where [`Edits::back_up`] puts the copy of `path`.
pub fn backup_of(path: &Path) -> PathBuf {
    path.with_added_extension("cam-backup")
}

/// Returns the lines of `text` that `other` lacks. Each line of `other` matches only once.
fn lines_only_in<'a>(text: &'a str, other: &str) -> Vec<&'a str> {
    let mut unmatched: HashMap<&str, usize> = HashMap::new();
    for line in other.lines() {
        *unmatched.entry(line).or_default() += 1;
    }
    let mut lines = Vec::new();
    for line in text.lines() {
        match unmatched.get_mut(line) {
            Some(count) if *count > 0 => *count -= 1,
            _ => lines.push(line),
        }
    }
    lines
}

fn copy_dir(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_dir(&entry.path(), &target)?;
        } else {
            fs::copy(entry.path(), target)?;
        }
    }
    Ok(())
}

fn follow_links(path: &Path) -> PathBuf {
    if let Ok(target) = fs::canonicalize(path) {
        return target;
    }
    // A link whose target is missing still says where the file belongs.
    match fs::read_link(path) {
        Ok(link) => path.with_file_name("").join(link),
        Err(_) => path.to_owned(),
    }
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let target = follow_links(path);
    // A new file would leave the other names with the old text.
    if os::link_count(&target).is_ok_and(|count| count > 1) {
        return overwrite(&target, text);
    }
    let dir = target.parent().ok_or(io::ErrorKind::InvalidInput)?;
    fs::create_dir_all(dir)?;
    let mut file = tempfile::NamedTempFile::new_in(dir)?;
    file.write_all(text.as_bytes())?;
    if let Ok(old) = fs::metadata(&target) {
        file.as_file().set_permissions(old.permissions())?;
    }
    if text.starts_with("#!") {
        #[cfg(unix)]
        file.as_file()
            .set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    }
    file.as_file().sync_all()?;
    file.persist(target)?;
    Ok(())
}

/// The file is never empty meanwhile, as it would be if it were truncated first.
fn overwrite(path: &Path, text: &str) -> io::Result<()> {
    let mut file = fs::OpenOptions::new().write(true).open(path)?;
    file.write_all(text.as_bytes())?;
    file.set_len(text.len() as u64)?;
    file.sync_all()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_hard_links() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("config");
        let other_name = dir.path().join("dotfile");
        fs::write(&path, "a long first text\n").unwrap();
        fs::hard_link(&path, &other_name).unwrap();
        let mut edits = Edits::default();
        edits.change(&path, |_| Ok("short\n".to_owned())).unwrap();
        edits.apply().unwrap();
        assert_eq!(fs::read_to_string(&other_name).unwrap(), "short\n");
    }

    #[test]
    fn leaves_a_file_that_changed_after_it_was_read() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("config");
        fs::write(&path, "key = secret\n").unwrap();
        let mut edits = Edits::default();
        edits
            .change(&path, |text| Ok(format!("{text}ours\n")))
            .unwrap();
        assert_eq!(edits.describe()[1..], ["  + ours"]);
        fs::write(&path, "theirs\n").unwrap();
        assert!(edits.apply().is_err());
        assert_eq!(fs::read_to_string(&path).unwrap(), "theirs\n");
    }
}
