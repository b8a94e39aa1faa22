//! `cam uninstall --purge`: deletes the stored data and the settings.
//!
//! `CAM_DATA_DIR` may name a folder that holds the user's own things too. So files go one by one,
//! by their exact names, and a folder goes only once it is empty.

use std::{fs, io};

use anyhow::{Context, Result, ensure};
use cam_agents::{AGENTS, seen};
use cam_host::{
    challenges, config, handover,
    home::{Home, SECRET_FILE},
    listeners,
    lock::{self, EngineRecord},
    log,
    text::t,
};

/// What is left after a purge.
#[derive(Debug, PartialEq, Eq)]
pub enum Remains {
    Nothing,
    /// The folder stays, because it holds things that `cam` did not write.
    OtherFiles,
}

impl Remains {
    /// Returns the key of the string that tells the user this outcome.
    pub fn message_key(&self) -> &'static str {
        match self {
            Self::Nothing => "purge-done",
            Self::OtherFiles => "purge-partly",
        }
    }
}

/// Deletes what `cam` wrote in the data folder. Fails if `cam` has never used the folder.
pub fn delete_data(home: &Home) -> Result<Remains> {
    let dir = home.dir().display().to_string();
    let was_used = home.saved_secrets().is_some() || home.dir().join(cam_store::DATABASE).exists();
    ensure!(was_used, t!("purge-foreign", dir = dir));
    delete_files(home).with_context(|| t!("file-unwritable", file = dir))?;
    match fs::remove_dir(home.dir()) {
        Ok(()) => Ok(Remains::Nothing),
        Err(_) => Ok(Remains::OtherFiles),
    }
}

fn delete_files(home: &Home) -> io::Result<()> {
    cam_store::purge(home.dir())?;
    cam_engine::ocr::model::delete(home.dir())?;
    delete_seen(home)?;
    for entry in fs::read_dir(home.dir())? {
        let entry = entry?;
        if entry.file_name().to_str().is_some_and(is_ours) && !entry.file_type()?.is_dir() {
            fs::remove_file(entry.path())?;
        }
    }
    // The secret goes last, so that a purge that failed halfway can be run again.
    if home.saved_secrets().is_some() {
        fs::remove_file(home.dir().join(SECRET_FILE))?;
    }
    Ok(())
}

/// Returns whether `name` is that of the settings, or of a file that our processes write.
fn is_ours(name: &str) -> bool {
    let names = [
        challenges::FILE,
        config::FILE,
        EngineRecord::FILE,
        handover::STOP_MARKER,
        listeners::LENDER_FILE,
        log::FILE,
        log::OLD_FILE,
    ];
    names.contains(&name) || lock::is_lock_file(name)
}

fn delete_seen(home: &Home) -> io::Result<()> {
    for path in AGENTS.iter().flat_map(|&agent| seen::files(home, agent)) {
        // Ours are always empty.
        if fs::symlink_metadata(&path).is_ok_and(|file| file.is_file() && file.len() == 0) {
            fs::remove_file(path)?;
        }
    }
    // This fails if anything else is in it.
    _ = fs::remove_dir(seen::dir(home));
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::{collections::BTreeSet, path::Path, time::Duration};

    use cam_host::lock::Lock;

    use super::*;

    /// Files of the user's whose names come close to ours.
    const USERS_FILES: &[&str] = &[
        "seen/notes.txt",
        "seen/old/codex",
        "standby-notes.txt",
        "cam-standby-notes.txt",
        "cam-standby-plans.lock",
        "cam-standby-0123abcd/notes.txt",
        "engine.log.backup",
        "cam.db.backup",
        "tmp/draft.txt",
        "saved/game/slot1.dat",
        "blobs/mine.bin",
        "engine.old.log/notes.txt",
    ];

    fn write(home: &Home, name: &str) {
        let path = home.dir().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, name).unwrap();
    }

    fn use_folder(home: &Home) {
        home.secrets().unwrap();
        drop(cam_store::Store::open(home.dir()).unwrap());
        for lock in Lock::ALL {
            lock.take(home, Duration::ZERO).unwrap();
        }
        fs::write(lock::standby_lock_file(home, Path::new("codex")), "").unwrap();
        EngineRecord { port: 1, pid: 1 }.write(home);
        handover::set_stopped(home, true);
        for &agent in AGENTS {
            seen::note(home, agent);
        }
        write(home, config::FILE);
        write(home, log::FILE);
    }

    /// Returns the text of every file below `path`. Each of the user's files holds its own name.
    fn contents(path: &Path) -> BTreeSet<String> {
        let Ok(entries) = fs::read_dir(path) else {
            return BTreeSet::from([fs::read_to_string(path).unwrap()]);
        };
        entries
            .flat_map(|entry| contents(&entry.unwrap().path()))
            .collect()
    }

    #[test]
    fn removes_a_folder_that_holds_only_our_files() {
        let dir = tempfile::tempdir().unwrap();
        let home = Home::at(dir.path().join("data"));
        use_folder(&home);
        write(&home, log::OLD_FILE);
        assert_eq!(delete_data(&home).unwrap(), Remains::Nothing);
        assert!(!home.dir().exists());
    }

    #[test]
    fn keeps_the_users_files_and_nothing_else() {
        let dir = tempfile::tempdir().unwrap();
        let home = Home::at(dir.path());
        for name in USERS_FILES {
            write(&home, name);
        }
        let before = contents(home.dir());
        use_folder(&home);
        assert_eq!(delete_data(&home).unwrap(), Remains::OtherFiles);
        assert_eq!(contents(home.dir()), before);
    }

    #[test]
    fn refuses_a_folder_that_only_has_files_named_like_ours() {
        let dir = tempfile::tempdir().unwrap();
        let home = Home::at(dir.path());
        write(&home, SECRET_FILE);
        write(&home, config::FILE);
        assert!(delete_data(&home).is_err());
        assert_eq!(contents(home.dir()).len(), 2);
    }
}
