//! The hashes: a [`Digest`] identifies a file, a [`Fingerprint`] recognises one that was forgotten,
//! and [`fold`] makes keys for places in a history.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use twox_hash::XxHash3_128;

/// The identity of a file: the BLAKE3 hash of its bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Digest(pub [u8; 32]);

impl Digest {
    /// Hashes a file.
    pub fn of(bytes: &[u8]) -> Self {
        Self(blake3::hash(bytes).into())
    }

    /// Reads a digest as it is displayed.
    pub fn from_hex(hex: &str) -> Option<Self> {
        blake3::Hash::from_hex(hex)
            .ok()
            .map(|hash| Self(hash.into()))
    }
}

/// A digest is evenly spread already, so a table needs only its first bytes.
impl std::hash::Hash for Digest {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write(&self.0[..8]);
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&blake3::Hash::from(self.0).to_hex())
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&blake3::Hash::from(self.0).to_hex())
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_hex(<&str>::deserialize(deserializer)?)
            .ok_or_else(|| de::Error::custom("not a digest"))
    }
}

/// A keyed hash of a digest. It is all that is kept of a forgotten file: enough to recognise the
/// file in a request, and meaningless without the key.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Fingerprint(pub [u8; 16]);

/// The random key with which one store makes its fingerprints.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FingerprintKey(pub [u8; 32]);

impl FingerprintKey {
    /// Returns the fingerprint of a file.
    pub fn of(&self, digest: Digest) -> Fingerprint {
        let hash = blake3::keyed_hash(&self.0, &digest.0);
        Fingerprint(std::array::from_fn(|index| hash.as_bytes()[index]))
    }
}

/// Extends a key by some bytes. Keys are stored, so this function may never change.
pub fn fold(key: u64, bytes: impl AsRef<[u8]>) -> u64 {
    XxHash3_128::oneshot_with_seed(key, bytes.as_ref()) as u64
}
