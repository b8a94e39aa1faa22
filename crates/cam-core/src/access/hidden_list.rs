//! The list of every file that is hidden anywhere.

use std::collections::BTreeSet;

use crate::hash::{Digest, Fingerprint, FingerprintKey};

/// The first bytes of a saved list. The key follows, and then the fingerprints. Every version must
/// be able to read this, so it never changes.
const HEADER: &[u8] = b"cam hidden files 1\n";

/// The fingerprints of all files that are forgotten or unchecked in any conversation. The store
/// keeps it outside the database, so that it still answers when the database does not.
#[derive(Clone, PartialEq, Eq)]
pub struct HiddenList {
    /// The key with which the fingerprints were made.
    pub key: FingerprintKey,
    /// The fingerprints.
    pub fingerprints: BTreeSet<Fingerprint>,
}

impl Default for HiddenList {
    fn default() -> Self {
        Self {
            key: FingerprintKey([0; 32]),
            fingerprints: BTreeSet::new(),
        }
    }
}

impl HiddenList {
    /// Returns whether nothing is hidden.
    pub fn is_empty(&self) -> bool {
        self.fingerprints.is_empty()
    }

    /// Returns whether a file is hidden in any conversation.
    pub fn contains(&self, digest: Digest) -> bool {
        !self.is_empty() && self.fingerprints.contains(&self.key.of(digest))
    }

    /// Returns the list as it is saved.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = [HEADER, &self.key.0].concat();
        for fingerprint in &self.fingerprints {
            bytes.extend(fingerprint.0);
        }
        bytes
    }

    /// Reads a saved list. Returns `None` for any other bytes.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (key, rest) = bytes.strip_prefix(HEADER)?.split_first_chunk()?;
        let (fingerprints, _) = rest.as_chunks();
        Some(Self {
            key: FingerprintKey(*key),
            fingerprints: fingerprints.iter().copied().map(Fingerprint).collect(),
        })
    }
}
