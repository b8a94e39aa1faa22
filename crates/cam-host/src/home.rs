//! The data folder, which only its owner can read, and other folders of the user's.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use crate::{secrets::Secrets, text::t};

/// The file in the data folder that holds the key of its [`Secrets`].
pub const SECRET_FILE: &str = "secret";

/// The data folder, which holds the settings, the secrets, the locks and the store. It may not
/// exist yet.
#[derive(Debug, Clone)]
pub struct Home(PathBuf);

impl Home {
    /// Finds the user's data folder: `CAM_DATA_DIR`, or else `~/.cam`. The system's own data
    /// folders will not do, because Codex hides `XDG_DATA_HOME` from plugins, and each app from the
    /// Windows Store sees a private `AppData`.
    pub fn locate() -> Result<Self> {
        let dir = match env_path("CAM_DATA_DIR") {
            Some(dir) => dir,
            None => user_dir()?.join(".cam"),
        };
        Ok(Self::at(std::path::absolute(dir)?))
    }

    /// Uses `dir` as the data folder.
    pub fn at(dir: impl Into<PathBuf>) -> Self {
        Self(dir.into())
    }

    /// Returns the folder's path.
    pub fn dir(&self) -> &Path {
        &self.0
    }

    /// Creates the folder if it is missing.
    pub fn create(&self) -> io::Result<()> {
        cam_store::create_private_dir(&self.0)
    }

    /// Returns the folder's secrets, and makes them on first use.
    pub fn secrets(&self) -> Result<Secrets> {
        if let Some(secrets) = self.saved_secrets() {
            return Ok(secrets);
        }
        let fresh = Secrets::random();
        self.save_unless_saved(&fresh)
            .with_context(|| t!("home-unwritable", dir = self.0.display().to_string()))?;
        Ok(self.saved_secrets().unwrap_or(fresh))
    }

    /// Returns the folder's secrets, or `None` if their file is missing or damaged.
    pub fn saved_secrets(&self) -> Option<Secrets> {
        let text = fs::read_to_string(self.0.join(SECRET_FILE)).ok()?;
        Secrets::from_hex(text.trim())
    }

    /// Saves secrets that are still in use, in case the folder was deleted.
    pub fn restore(&self, secrets: &Secrets) -> io::Result<()> {
        if self.saved_secrets().as_ref() != Some(secrets) {
            self.write_temporary(secrets)?
                .persist(self.0.join(SECRET_FILE))?;
        }
        Ok(())
    }

    fn save_unless_saved(&self, secrets: &Secrets) -> io::Result<()> {
        let path = self.0.join(SECRET_FILE);
        let Err(clash) = self.write_temporary(secrets)?.persist_noclobber(&path) else {
            return Ok(());
        };
        // Either another process came first, and its secrets count, or the file is damaged.
        if self.saved_secrets().is_none() {
            clash.file.persist(&path)?;
        }
        Ok(())
    }

    fn write_temporary(&self, secrets: &Secrets) -> io::Result<tempfile::NamedTempFile> {
        self.create()?;
        // The user may have made the folder by hand, for the settings. One that holds other things
        // is theirs to guard.
        #[cfg(unix)]
        if fs::read_dir(&self.0)?
            .flatten()
            .all(|entry| entry.file_name() == crate::config::FILE)
        {
            _ = fs::set_permissions(&self.0, std::os::unix::fs::PermissionsExt::from_mode(0o700));
        }
        let mut file = tempfile::NamedTempFile::new_in(&self.0)?;
        file.write_all(secrets.to_hex().as_bytes())?;
        file.as_file().sync_all()?;
        Ok(file)
    }
}

/// Returns the user's home folder.
pub fn user_dir() -> Result<PathBuf> {
    std::env::home_dir().with_context(|| t!("home-unknown"))
}

/// Returns the path in an environment variable. An empty variable counts as unset.
pub fn env_path(name: &str) -> Option<PathBuf> {
    std::env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

/// Returns the folder that `variable` names, or else `default` in the user's home folder.
pub fn env_dir_or(variable: &str, default: &str) -> Result<PathBuf> {
    match env_path(variable) {
        Some(dir) => Ok(dir),
        None => Ok(user_dir()?.join(default)),
    }
}

/// Does the same as [`env_dir_or`], for an agent that expands a leading `~` in the variable.
pub fn agent_dir(variable: &str, default: &str) -> Result<PathBuf> {
    let dir = env_dir_or(variable, default)?;
    match dir.strip_prefix("~") {
        Ok(rest) => Ok(user_dir()?.join(rest)),
        Err(_) => Ok(dir),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn processes_that_start_together_agree_on_the_secrets() {
        let dir = tempfile::tempdir().unwrap();
        let home = Home::at(dir.path().join("数据"));
        let token = || home.secrets().unwrap().panel().to_string();
        let tokens = std::thread::scope(|scope| {
            [(); 8]
                .map(|()| scope.spawn(token))
                .map(|made| made.join().unwrap())
        });
        assert!(tokens.iter().all(|made| *made == token()));
    }

    #[test]
    fn a_damaged_secret_is_replaced() {
        let dir = tempfile::tempdir().unwrap();
        fs::write(dir.path().join(SECRET_FILE), "").unwrap();
        let home = Home::at(dir.path());
        assert!(
            home.secrets()
                .unwrap()
                .panel()
                .is(&home.saved_secrets().unwrap().panel().to_string())
        );
    }
}
