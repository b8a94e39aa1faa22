//! The data folder and the secrets in it. Only its owner can read either.

use std::{
    fmt, fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use crate::text::t;

pub const SECRET_FILE: &str = "secret";

#[derive(Debug, Clone)]
pub struct Home(PathBuf);

impl Home {
    /// `CAM_DATA_DIR`, else `~/.cam`. The system's own data folders will not do: Codex hides `XDG_DATA_HOME` from
    /// plugins, and each app from the Windows Store sees a private `AppData`.
    pub fn locate() -> Result<Self> {
        let dir = match env_path("CAM_DATA_DIR") {
            Some(dir) => dir,
            None => user_dir()?.join(".cam"),
        };
        Ok(Self::at(std::path::absolute(dir)?))
    }

    pub fn at(dir: impl Into<PathBuf>) -> Self {
        Self(dir.into())
    }

    pub fn dir(&self) -> &Path {
        &self.0
    }

    pub fn create(&self) -> io::Result<()> {
        cam_store::create_private_dir(&self.0)
    }

    /// Made on first use.
    pub fn secrets(&self) -> Result<Secrets> {
        if let Some(secrets) = self.saved_secrets() {
            return Ok(secrets);
        }
        let fresh = Secrets::random();
        let path = self.0.join(SECRET_FILE);
        let saved = self
            .staged(&fresh)
            .and_then(|file| match file.persist_noclobber(&path) {
                // Another process came first, or else the file is damaged.
                Err(clash) if self.saved_secrets().is_none() => {
                    Ok(clash.file.persist(&path).map(drop)?)
                }
                _ => Ok(()),
            });
        saved.with_context(|| t!("home-unwritable", dir = self.0.display().to_string()))?;
        Ok(self.saved_secrets().unwrap_or(fresh))
    }

    pub fn saved_secrets(&self) -> Option<Secrets> {
        let text = fs::read_to_string(self.0.join(SECRET_FILE)).ok()?;
        blake3::Hash::from_hex(text.trim()).ok().map(Secrets)
    }

    /// Puts back secrets that are in use, should the folder have been deleted.
    pub fn restore(&self, secrets: &Secrets) -> io::Result<()> {
        if self
            .saved_secrets()
            .is_none_or(|saved| saved.0 != secrets.0)
        {
            self.staged(secrets)?.persist(self.0.join(SECRET_FILE))?;
        }
        Ok(())
    }

    fn staged(&self, secrets: &Secrets) -> io::Result<tempfile::NamedTempFile> {
        self.create()?;
        // The user may have made the folder by hand, for the settings. One that holds other things is theirs to guard.
        #[cfg(unix)]
        if fs::read_dir(&self.0)?
            .flatten()
            .all(|entry| entry.file_name() == crate::config::FILE)
        {
            _ = fs::set_permissions(&self.0, std::os::unix::fs::PermissionsExt::from_mode(0o700));
        }
        let mut file = tempfile::NamedTempFile::new_in(&self.0)?;
        file.write_all(secrets.0.to_hex().as_bytes())?;
        file.as_file().sync_all()?;
        Ok(file)
    }
}

pub fn user_dir() -> Result<PathBuf> {
    std::env::home_dir().with_context(|| t!("home-unknown"))
}

/// An empty variable counts as unset.
pub fn env_path(name: &str) -> Option<PathBuf> {
    std::env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

/// An agent's folder: the one in `variable`, where it understands `~` itself, else `default` in the home folder.
pub fn agent_dir(variable: &str, default: &str) -> Result<PathBuf> {
    let dir = env_path(variable).unwrap_or_else(|| Path::new("~").join(default));
    dir.strip_prefix("~")
        .map_or(Ok(dir.clone()), |rest| Ok(user_dir()?.join(rest)))
}

/// One random key, from which each secret is derived. Knowing one of them tells nothing about another.
#[derive(Clone)]
pub struct Secrets(blake3::Hash);

impl Secrets {
    pub fn random() -> Self {
        let mut key = [0; 32];
        getrandom::fill(&mut key).expect("the system's random numbers");
        Self(key.into())
    }

    /// Opens the panel and its API.
    pub fn panel(&self) -> Token {
        self.sign("panel", "")
    }

    /// Opens the MCP server, and no more: it stands in the agent's environment.
    pub fn mcp(&self) -> Token {
        self.sign("mcp", "")
    }

    /// Stops the engine or holds it open.
    pub fn control(&self) -> Token {
        self.sign("control", "")
    }

    pub fn sign(&self, purpose: &str, message: &str) -> Token {
        let hash = blake3::keyed_hash(
            self.0.as_bytes(),
            format!("{purpose}\n{message}").as_bytes(),
        );
        Token(hash.to_hex()[..Token::LENGTH].to_owned())
    }
}

/// A secret, in hexadecimal. It has no `Debug`, so that it stays out of logs.
pub struct Token(String);

impl Token {
    pub const LENGTH: usize = 32;

    pub fn random() -> Self {
        Secrets::random().sign("", "")
    }

    /// Compares in constant time.
    pub fn is(&self, offered: &str) -> bool {
        blake3::hash(self.0.as_bytes()) == blake3::hash(offered.as_bytes())
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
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
