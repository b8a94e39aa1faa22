//! The stored files, and the lifter that puts them there.

use std::{
    cell::{Cell, RefCell},
    collections::{HashMap, HashSet},
    io::{self, Write},
};

use cam_core::{
    access::PixelReader,
    hash::Digest,
    history::HeldFile,
    lift::{Blob, Lifter, Sink, Skeleton},
    plan::CopyRequest,
    state::{FileInfo, FittedCopy},
    storage::{Files, Result},
};

use crate::picture::{Encoding, Picture};

/// The files of one machine.
#[derive(Default)]
pub struct Disk {
    files: RefCell<HashMap<Digest, Picture>>,
    flushed: RefCell<HashSet<Digest>>,
    /// While it is set, no new file can be stored.
    pub is_full: Cell<bool>,
    /// The texts that would be recognised in time for a request.
    pub texts: RefCell<HashMap<Digest, String>>,
    /// What happens while the next request waits for them.
    pub during_wait: Cell<Option<Box<dyn FnOnce()>>>,
}

impl Disk {
    /// Passes a body through the real lifter. Each hole then gets the length that its picture
    /// counts as.
    pub fn lift(&self, body: &str) -> Skeleton {
        let mut lifter = Lifter::new(self);
        lifter.write_all(body.as_bytes()).unwrap();
        let (mut skeleton, _) = lifter.finish().unwrap();
        for hole in &mut skeleton.holes {
            hole.blob.length = self.read(hole.blob.digest).unwrap().encoded_size();
        }
        skeleton
    }

    /// Returns the body that a skeleton stands for.
    pub fn fill(&self, skeleton: &Skeleton) -> String {
        let mut body = Vec::new();
        let mut copied = 0;
        for hole in &skeleton.holes {
            let picture = self.read(hole.blob.digest).expect("the file is stored");
            body.extend_from_slice(&skeleton.text[copied..hole.at]);
            body.extend_from_slice(picture.base64().as_bytes());
            copied = hole.at;
        }
        body.extend_from_slice(&skeleton.text[copied..]);
        String::from_utf8(body).unwrap()
    }

    /// Returns a stored file.
    pub fn read(&self, digest: Digest) -> Option<Picture> {
        self.files.borrow().get(&digest).copied()
    }

    /// Deletes a file.
    pub fn delete(&self, digest: Digest) {
        self.files.borrow_mut().remove(&digest);
        self.flushed.borrow_mut().remove(&digest);
    }

    /// Returns whether a file would outlast a power cut.
    pub fn is_safe(&self, picture: Picture) -> bool {
        self.flushed.borrow().contains(&picture.digest())
    }

    fn store(&self, picture: Picture) -> Option<Digest> {
        let digest = picture.digest();
        if self.is_full.get() && self.read(digest).is_none() {
            return None;
        }
        self.files.borrow_mut().insert(digest, picture);
        Some(digest)
    }
}

/// A picture's content is shorter than one of the lifter's blocks, so it arrives in one piece.
impl Sink for &Disk {
    fn take(&mut self, _block: &[u8]) -> bool {
        false
    }

    fn finish(&mut self, block: &[u8]) -> Option<Digest> {
        self.store(Picture::from_base64(block)?)
    }

    fn give_back(&mut self, _text: &mut Vec<u8>) -> io::Result<()> {
        Ok(())
    }
}

impl Files for &Disk {
    fn hold(&mut self, base64: &str) -> Option<HeldFile> {
        let picture = Picture::from_base64(base64.as_bytes())?;
        let blob = Blob {
            digest: self.store(picture)?,
            length: picture.encoded_size(),
        };
        Some(HeldFile {
            blob,
            is_canonical: true,
        })
    }

    fn failure(&self) -> Option<String> {
        self.is_full.get().then(|| "the disk is full".to_owned())
    }

    fn inspect(&self, digest: Digest) -> Option<FileInfo> {
        self.read(digest).map(Picture::info)
    }

    fn has(&self, digest: Digest, _file: &FileInfo) -> bool {
        self.read(digest).is_some()
    }

    fn fit(&mut self, request: CopyRequest) -> Option<FittedCopy> {
        let original = self.read(request.digest)?;
        let edge = u64::from(original.width.max(original.height));
        let scale = |pixels: u32| (u64::from(pixels) * request.max_edge.min(edge) / edge) as u32;
        let fitted = |pixels: u32| scale(pixels).max(request.min_edge);
        let copy = original
            .encoded_as(Encoding::Copy)
            .sized(fitted(original.width), fitted(original.height))
            .weighing(original.bytes.min(request.max_size.decoded().0));
        Some(FittedCopy {
            digest: self.store(copy)?,
            file: copy.info(),
        })
    }

    fn wait_for_text(&self, digests: &[Digest]) -> HashMap<Digest, String> {
        if let Some(event) = self.during_wait.take() {
            event();
        }
        let mut texts = self.texts.borrow().clone();
        texts.retain(|digest, _| digests.contains(digest));
        texts
    }

    fn flush(&self, digests: &[Digest]) -> Result<()> {
        let stored = digests
            .iter()
            .filter(|&&digest| self.read(digest).is_some());
        self.flushed.borrow_mut().extend(stored);
        Ok(())
    }
}

impl PixelReader for &Disk {
    fn pixels(&self, digest: Digest, bytes: Option<&[u8]>) -> Option<Digest> {
        let file = match bytes {
            Some(bytes) => Picture::from_content(bytes),
            None => self.read(digest),
        };
        file?.info().pixels
    }
}
