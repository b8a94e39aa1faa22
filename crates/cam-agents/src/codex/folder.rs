//! The places in Codex's own folder that `cam` reads or writes.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::Result;
use cam_host::home::env_dir_or;

use crate::{edits, plugin};

/// The name of the folder of the local marketplace that offers the plugin.
pub const MARKETPLACE_DIR: &str = "cam-marketplace";

/// Codex's folder: `CODEX_HOME`, or else `~/.codex`.
pub struct Folder(PathBuf);

impl Folder {
    /// Finds the folder that Codex would use in this process's environment.
    pub fn locate() -> Result<Self> {
        let dir = std::path::absolute(env_dir_or("CODEX_HOME", ".codex")?)?;
        // This drops a trailing slash, because the standby is named after the path.
        Ok(Self(dir.components().collect()))
    }

    /// Uses `dir` as Codex's folder.
    pub fn at(dir: &Path) -> Self {
        Self(dir.to_owned())
    }

    /// Returns the folder's path.
    pub fn dir(&self) -> &Path {
        &self.0
    }

    /// Returns the path of Codex's settings.
    pub fn config(&self) -> PathBuf {
        self.0.join("config.toml")
    }

    /// Reads `config.toml`. A missing file is empty.
    pub fn config_text(&self) -> Result<String> {
        Ok(edits::read(&self.config())?.unwrap_or_default())
    }

    /// Returns the path of the variables that Codex loads when it starts.
    pub fn dotenv(&self) -> PathBuf {
        self.0.join(".env")
    }

    /// Returns the folder of the local marketplace that offers the plugin.
    pub fn marketplace(&self) -> PathBuf {
        self.0.join(MARKETPLACE_DIR)
    }

    /// Returns the folder into which `codex plugin add` would copy each version of the plugin.
    pub fn cache(&self) -> PathBuf {
        let marketplaces = self.0.join("plugins").join("cache");
        marketplaces.join(plugin::NAME).join(plugin::NAME)
    }

    /// Returns where a plugin that the user added is kept while ours has its place in
    /// [`Self::cache`].
    pub fn cache_backup(&self) -> PathBuf {
        self.0.join("plugins.cam-backup")
    }

    /// Returns the folder of each version of the plugin in [`Self::cache`].
    pub fn cached_versions(&self) -> Vec<PathBuf> {
        let Ok(entries) = fs::read_dir(self.cache()) else {
            return Vec::new();
        };
        entries.flatten().map(|entry| entry.path()).collect()
    }

    /// Returns the socket that Codex's shared background server has while it runs.
    pub fn background_server_socket(&self) -> PathBuf {
        let dir = self.0.join("app-server-control");
        dir.join("app-server-control.sock")
    }

    /// Returns the folder of the standby's files.
    pub fn standby(&self) -> PathBuf {
        self.0.join("cam-standby")
    }
}
