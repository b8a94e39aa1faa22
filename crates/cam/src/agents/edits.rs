//! A plan of changes to an agent's files. It is plain data until it is applied, so a dry run cannot differ.
//!
//! Each file is replaced atomically, through symbolic links, with its permissions, and only if nobody else has changed
//! it since it was read. Steps apply in the order given: put the one that redirects the agent last.

use std::{
    collections::HashMap,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};

use crate::text::t;

#[derive(Default)]
pub struct Edits {
    steps: Vec<(PathBuf, Step)>,
    /// For the user to read once the edits are made: what the agent gives up, what to do next.
    pub notes: Vec<String>,
}

enum Step {
    Write {
        before: Option<String>,
        after: String,
        /// A failure stops nothing.
        optional: bool,
    },
    /// A file, or a folder and all in it.
    Remove,
    /// A folder, if it is empty by then.
    Prune,
}

/// `None` if there is no such file.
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

    /// The same, for a file that the agent can do without. `cam doctor` says if it is missing.
    pub fn write_if_allowed(&mut self, path: &Path, text: &str) {
        if let Some(before) = read(path)
            .ok()
            .filter(|before| before.as_deref() != Some(text))
        {
            self.steps.push((
                path.to_owned(),
                Step::Write {
                    before,
                    after: text.to_owned(),
                    optional: true,
                },
            ));
        }
    }

    /// Changes one of the user's files. `change` gets the text (empty if there is no file) without a byte-order mark,
    /// which is put back afterwards. Line endings are its own business: see [`line_ending`].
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

    /// Keeps a copy beside a file that has nothing of ours in it yet. It is for the user: we never restore it, as the
    /// agent goes on writing to the file.
    pub fn back_up(&mut self, path: &Path) -> Result<()> {
        read(path)?.map_or(Ok(()), |text| self.write(&backup_of(path), &text))
    }

    /// Follows the last change of an uninstall. Removes the backup, and the file too if there was none to back up and
    /// all that is left of it is `blank`.
    pub fn drop_backup(&mut self, path: &Path, blank: impl Fn(&str) -> bool) {
        let emptied = |(planned, step): &(PathBuf, Step)| {
            planned == path && matches!(step, Step::Write { after, .. } if blank(after))
        };
        if backup_of(path).exists() {
            self.remove(&backup_of(path));
        } else if let Some((_, step)) = self
            .steps
            .iter_mut()
            .find(|step| emptied(step) && !path.is_symlink())
        {
            *step = Step::Remove;
        }
    }

    /// Removes a file, or a folder and all in it.
    pub fn remove(&mut self, path: &Path) {
        if path.symlink_metadata().is_ok() {
            self.steps.push((path.to_owned(), Step::Remove));
        }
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

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// One line for each file, and below it the lines that change. No other line is shown, as it may hold a key.
    pub fn describe(&self) -> Vec<String> {
        let describe = |(path, step): &(PathBuf, Step)| {
            let file = path.display().to_string();
            match step {
                Step::Write {
                    before: Some(before),
                    after,
                    ..
                } => {
                    let lines =
                        missing_from(after, before, '-').chain(missing_from(before, after, '+'));
                    std::iter::once(t!("edit-change", file = file))
                        .chain(lines)
                        .collect()
                }
                Step::Write { before: None, .. } => vec![t!("edit-create", file = file)],
                Step::Remove => vec![t!("edit-remove", file = file)],
                Step::Prune => Vec::new(),
            }
        };
        self.steps.iter().flat_map(describe).collect()
    }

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
                    replace(path, after)
                        .or_else(|error| if *optional { Ok(()) } else { Err(error) })
                }
                Step::Remove if path.is_dir() => fs::remove_dir_all(path),
                // An earlier step, or another process, may have come first.
                Step::Remove if path.symlink_metadata().is_err() => Ok(()),
                Step::Remove => fs::remove_file(path),
                Step::Prune => fs::remove_dir(path).or(Ok(())),
            };
            done.with_context(|| t!("file-unwritable", file = path.display().to_string()))?;
        }
        Ok(())
    }

    fn push_write(&mut self, path: &Path, before: Option<String>, after: String) -> Result<()> {
        if before.as_ref() != Some(&after) {
            let locked = fs::metadata(path).is_ok_and(|file| file.permissions().readonly());
            ensure!(
                !locked,
                t!("file-read-only", file = path.display().to_string())
            );
            self.steps.push((
                path.to_owned(),
                Step::Write {
                    before,
                    after,
                    optional: false,
                },
            ));
        }
        Ok(())
    }
}

/// That of the first line.
pub fn line_ending(text: &str) -> &'static str {
    if text
        .split_once('\n')
        .is_some_and(|(line, _)| line.ends_with('\r'))
    {
        "\r\n"
    } else {
        "\n"
    }
}

pub fn backup_of(path: &Path) -> PathBuf {
    path.with_added_extension("cam-backup")
}

fn missing_from<'a>(this: &'a str, that: &'a str, sign: char) -> impl Iterator<Item = String> + 'a {
    let mut left: HashMap<&str, usize> = HashMap::new();
    this.lines()
        .for_each(|line| *left.entry(line).or_default() += 1);
    let unmatched = move |line: &&'a str| {
        left.get_mut(*line)
            .filter(|left| **left > 0)
            .map(|left| *left -= 1)
            .is_none()
    };
    that.lines()
        .filter(unmatched)
        .map(move |line| format!("  {sign} {line}"))
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    // A link whose target is missing still says where the file belongs.
    let target = fs::canonicalize(path)
        .or_else(|_| fs::read_link(path).map(|link| path.with_file_name("").join(link)));
    let target = target.unwrap_or_else(|_| path.to_owned());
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
    Ok(file.persist(target).map(drop)?)
}

#[cfg(test)]
mod tests {
    use super::*;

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
