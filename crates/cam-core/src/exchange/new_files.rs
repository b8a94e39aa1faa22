//! Finds the files of a request that its family does not have, and judges whether it may have them.

use std::collections::HashSet;

use super::Environment;
use crate::{
    access::{Access, Arrival, Hidden, Hiding},
    hash::{Digest, Fingerprint},
    history::{Occurrence, Provenance},
    observe::{NewUploads, Sighting, Stored},
    state::{Catalog, Conversation, FileInfo, KnownFile},
    storage::{self, Result, Transaction},
};

/// A file of the request that its family does not have.
pub struct NewFile<'a> {
    pub occurrence: &'a Occurrence,
    pub digest: Digest,
    /// It is `None` if the file could not be stored.
    pub file: Option<FileInfo>,
    /// The fingerprint of its bytes, and then that of its pixels.
    pub fingerprints: Vec<Fingerprint>,
    /// All that is stored of the user's choices about it.
    pub hidings: Vec<Hiding>,
    pub arrival: Arrival,
    pub verdict: std::result::Result<(), Hidden>,
}

/// Returns each new file once, in order.
pub fn find<'a>(
    sighting: Sighting<'a>,
    stored: &Stored,
    catalog: &Catalog,
    environment: &Environment<'_>,
) -> Result<Vec<NewFile<'a>>> {
    let uploads = NewUploads::of(sighting, stored);
    let new = new_occurrences(sighting, &uploads, stored, catalog).into_iter();
    new.map(|(occurrence, digest)| {
        let arrival = uploads.arrival(occurrence);
        examine(sighting, occurrence, digest, arrival, environment)
    })
    .collect()
}

impl NewFile<'_> {
    /// Reads the user's choices about it, and gives the verdict.
    pub fn judge(&mut self, rows: &dyn Transaction, conversation: &Conversation) -> Result<()> {
        self.hidings.clear();
        for &fingerprint in &self.fingerprints {
            self.hidings.extend(rows.hidings(fingerprint)?);
        }
        self.verdict = Access::of(conversation).new_file(&self.hidings, self.arrival);
        Ok(())
    }

    pub fn is_fetched(&self) -> bool {
        matches!(self.occurrence.provenance, Provenance::Fetched(_))
    }
}

/// Decodes a file and judges it. Decoding takes long, so this is done before the database is locked.
fn examine<'a>(
    sighting: Sighting<'_>,
    occurrence: &'a Occurrence,
    digest: Digest,
    arrival: Arrival,
    environment: &Environment<'_>,
) -> Result<NewFile<'a>> {
    let file = file_info(digest, environment)?;
    let pixels = file.as_ref().and_then(|file| file.pixels);
    let identities = [Some(digest), pixels].into_iter().flatten();
    let fingerprints: Vec<_> = identities
        .map(|identity| sighting.fingerprints.of(identity))
        .collect();
    let mut new = NewFile {
        occurrence,
        digest,
        file,
        fingerprints,
        hidings: Vec::new(),
        arrival,
        verdict: Ok(()),
    };
    storage::read(environment.database, |rows| {
        new.judge(rows, sighting.conversation)
    })?;
    Ok(new)
}

/// Returns the first occurrence of each file that has to be stored.
fn new_occurrences<'a>(
    sighting: Sighting<'a>,
    uploads: &NewUploads<'_>,
    stored: &Stored,
    catalog: &Catalog,
) -> Vec<(&'a Occurrence, Digest)> {
    let forgotten_places: HashSet<_> = stored
        .records
        .iter()
        .filter(|record| record.digest.is_none())
        .map(|record| record.key)
        .collect();
    let mut new = Vec::new();
    let mut digests = HashSet::new();
    for (occurrence, key) in sighting
        .history
        .occurrences
        .iter()
        .zip(sighting.record_keys)
    {
        let (Some(digest), Some(key)) = (occurrence.digest(), key) else {
            continue;
        };
        let is_wanted = match catalog.known_file(digest) {
            Some(KnownFile::Attachment(_)) => false,
            // What the user uploads is an attachment, even if our own tool once made it.
            Some(KnownFile::Fetched { .. }) => occurrence.provenance == Provenance::User,
            Some(KnownFile::Forgotten(_)) => uploads.contains(occurrence),
            Some(KnownFile::Withheld(_)) => false,
            None => !shows_forgotten(sighting, stored, occurrence),
        };
        if is_wanted && !forgotten_places.contains(key) && digests.insert(digest) {
            new.push((occurrence, digest));
        }
    }
    new
}

/// Returns whether an occurrence is a fetched picture of something that has been forgotten since.
fn shows_forgotten(sighting: Sighting<'_>, stored: &Stored, occurrence: &Occurrence) -> bool {
    sighting.access_to_fetched(occurrence, &stored.state.progress) == Err(Hidden::Forgotten)
}

/// A file is decoded only once for all families.
fn file_info(digest: Digest, environment: &Environment<'_>) -> Result<Option<FileInfo>> {
    let known = storage::read(environment.database, |rows| rows.file_info(digest))?;
    let file = match known {
        Some(known) => Some(environment.files.review(digest, known)),
        None => environment.files.inspect(digest),
    };
    Ok(file.filter(|file| environment.files.has(digest, file)))
}
