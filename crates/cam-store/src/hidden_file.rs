//! The copy of the list of hidden files that is kept beside the database.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

use cam_core::access::HiddenList;
use parking_lot::Mutex;

use crate::folder::{Folder, ignore_missing};

/// The list of hidden files in one data folder. It can be read whatever state the database is in.
#[derive(Default)]
pub struct HiddenFile {
    /// A simulation has no folder, and keeps the list in memory alone.
    folder: Option<Folder>,
    loaded: Mutex<Loaded>,
}

#[derive(Default)]
struct Loaded {
    list: Arc<HiddenList>,
    /// The time and the size of the file when it was read.
    version: Option<(SystemTime, u64)>,
}

impl HiddenFile {
    /// Returns the list of a data folder, without reading it yet.
    pub fn in_dir(dir: &Path) -> Self {
        Self {
            folder: Some(Folder(dir.to_owned())),
            loaded: Mutex::default(),
        }
    }

    /// Returns the file's path in a data folder. It is there only while something is hidden, which
    /// is how an agent's plugin can tell without `cam`.
    pub fn path_in(dir: &Path) -> PathBuf {
        Folder(dir.to_owned()).hidden_list()
    }

    /// Returns the list as it stands. While the file is missing or cannot be read, the last that
    /// this value has read or saved holds.
    pub fn list(&self) -> Arc<HiddenList> {
        let mut loaded = self.loaded.lock();
        if let Some(path) = self.folder.as_ref().map(Folder::hidden_list) {
            let metadata = fs::metadata(&path).ok();
            let version = metadata.and_then(|file| Some((file.modified().ok()?, file.len())));
            if version != loaded.version
                && let Ok(bytes) = fs::read(&path)
                && let Some(list) = HiddenList::from_bytes(&bytes)
            {
                let list = Arc::new(list);
                *loaded = Loaded { list, version };
            }
        }
        loaded.list.clone()
    }

    /// Returns whether it is certain that nothing is hidden. A list that cannot be read may hide
    /// anything.
    pub fn is_surely_empty(&self) -> bool {
        let Some(folder) = &self.folder else {
            return self.list().is_empty();
        };
        match fs::read(folder.hidden_list()) {
            Ok(bytes) => HiddenList::from_bytes(&bytes).is_some_and(|list| list.is_empty()),
            Err(_) => !folder.hidden_list().exists(),
        }
    }

    /// Returns whether the file is as [`Self::save`] would leave it for `list`.
    pub(crate) fn matches(&self, list: &HiddenList) -> bool {
        let exists = |folder: &Folder| folder.hidden_list().exists();
        let has_file = self.folder.as_ref().is_some_and(exists);
        let is_needless = has_file && list.is_empty() && self.is_surely_empty();
        list.fingerprints == self.list().fingerprints && !is_needless
    }

    /// Replaces the list, so that no crash can leave half of it.
    pub(crate) fn save(&self, list: HiddenList) -> io::Result<()> {
        if self.matches(&list) {
            return Ok(());
        }
        let mut loaded = self.loaded.lock();
        match &self.folder {
            Some(folder) if list.is_empty() => {
                ignore_missing(fs::remove_file(folder.hidden_list()))?
            }
            Some(folder) => {
                let mut file = folder.new_temporary_file()?;
                file.write_all(&list.to_bytes())?;
                file.as_file().sync_data()?;
                file.persist(folder.hidden_list())?;
            }
            None => {}
        }
        loaded.list = Arc::new(list);
        Ok(())
    }
}
