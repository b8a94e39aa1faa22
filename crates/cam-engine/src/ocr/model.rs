//! The two files of PP-OCRv6 small: what they must hold, and where they are kept.

use std::{
    env,
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use cam_core::{Phrase, phrase};
use ring::digest::{SHA256, digest};
use tempfile::NamedTempFile;

/// It is stored with each text. Raise it when the model or its use changes, and all is read again.
pub(crate) const VERSION: u32 = 1;

const HUB: &str =
    "https://www.modelscope.cn/models/RapidAI/RapidOCR/resolve/v3.10.0/onnx/PP-OCRv6/";
/// The variable that names a mirror of the hub's folder.
const MIRROR_VARIABLE: &str = "CAM_OCR_URL";
/// The folder for the files, in the data folder.
const FOLDER: &str = "models";

/// One of the model's files.
pub(super) struct ModelFile {
    /// The folder that has it on the hub.
    pub folder: &'static str,
    pub name: &'static str,
    pub bytes: u64,
    sha256: &'static str,
}

/// The detector and the recogniser.
pub(super) const FILES: [ModelFile; 2] = [
    ModelFile {
        folder: "det",
        name: "PP-OCRv6_det_small.onnx",
        bytes: 9_929_594,
        sha256: "090f04abcd9d9a7498bc4ebf677e4cb9bdce1fe4197ddb7e529f1ef44e1ff94f",
    },
    ModelFile {
        folder: "rec",
        name: "PP-OCRv6_rec_small.onnx",
        bytes: 21_234_383,
        sha256: "6f327246b50388f3c176ae304bd95767ea6dc0c9ae92153ef8cbe210b3c14884",
    },
];

/// The size of both files together.
pub const BYTES: u64 = FILES[0].bytes + FILES[1].bytes;

/// Returns the address of the folder that the model is downloaded from. It ends in a slash.
pub fn source() -> String {
    match env::var(MIRROR_VARIABLE) {
        Ok(mirror) if !mirror.is_empty() => format!("{}/", mirror.trim_end_matches('/')),
        _ => HUB.to_owned(),
    }
}

pub(super) fn paths(dir: &Path) -> [PathBuf; 2] {
    FILES.map(|file| dir.join(FOLDER).join(file.name))
}

/// Returns whether a data folder has both files, without reading them.
pub(super) fn is_present(dir: &Path) -> bool {
    paths(dir).iter().all(|path| path.is_file())
}

/// Returns whether a data folder has both files, and each has the right content.
pub fn is_intact(dir: &Path) -> bool {
    read_folder(&dir.join(FOLDER)).is_ok()
}

/// Reads and checks the files in a folder. They may also be in its `det/` and `rec/`, as on the hub.
pub(super) fn read_folder(folder: &Path) -> Result<Vec<Vec<u8>>, Phrase> {
    let mut contents = Vec::new();
    for file in &FILES {
        let nested = folder.join(file.folder).join(file.name);
        let path = if nested.exists() {
            nested
        } else {
            folder.join(file.name)
        };
        let shown = path.display().to_string();
        let mut content = Vec::new();
        File::open(&path)
            .and_then(|opened| opened.take(file.bytes + 1).read_to_end(&mut content))
            .map_err(|error| {
                phrase!(
                    "ocr-file-unreadable",
                    file = &*shown,
                    cause = error.to_string()
                )
            })?;
        file.check(&content, &shown)?;
        contents.push(content);
    }
    Ok(contents)
}

/// Writes the files, which have been checked. Neither appears before both are on the disk.
pub(super) fn save(dir: &Path, contents: &[Vec<u8>]) -> io::Result<()> {
    let folder = dir.join(FOLDER);
    cam_store::create_private_dir(&folder)?;
    let mut written = Vec::new();
    for content in contents {
        let mut file = NamedTempFile::new_in(&folder)?;
        file.write_all(content)?;
        file.as_file().sync_all()?;
        written.push(file);
    }
    for (file, path) in written.into_iter().zip(paths(dir)) {
        file.persist(path)?;
    }
    Ok(())
}

/// Deletes the files, and their folder if it holds nothing else.
pub fn delete(dir: &Path) -> io::Result<()> {
    for path in paths(dir) {
        if path.is_file() {
            fs::remove_file(path)?;
        }
    }
    _ = fs::remove_dir(dir.join(FOLDER));
    Ok(())
}

impl ModelFile {
    /// Fails unless `content` is this file. The error names its `origin`.
    pub fn check(&self, content: &[u8], origin: &str) -> Result<(), Phrase> {
        let hash = digest(&SHA256, content);
        let hex: String = hash
            .as_ref()
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect();
        if hex != self.sha256 {
            return Err(phrase!(
                "ocr-file-wrong",
                file = origin,
                sha256 = self.sha256
            ));
        }
        Ok(())
    }
}
