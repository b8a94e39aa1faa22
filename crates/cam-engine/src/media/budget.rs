//! The one memory budget that all decoding shares, in the engine and in its children.
//!
//! Small jobs have a share of their own, so that a screenshot never waits for a batch of photos.

use parking_lot::{Condvar, Mutex};

/// A job that needs no more than this is small. A screenshot's check takes a tenth of it.
pub const SMALL_JOB_BYTES: u64 = 32_000_000;

static SMALL_JOBS: Share = Share::new(64_000_000);
static LARGE_JOBS: Share = Share::new(330_000_000);

/// A part of the budget.
struct Share {
    capacity: u64,
    reserved: Mutex<u64>,
    released: Condvar,
}

/// Memory that is set aside for one job, until this is dropped.
pub struct Reservation<'a> {
    share: &'a Share,
    bytes: u64,
}

/// Waits until there is room for a job. One that needs more than there is waits until it is the only
/// large job.
pub fn reserve(bytes: u64) -> Reservation<'static> {
    if bytes <= SMALL_JOB_BYTES {
        SMALL_JOBS.reserve(bytes)
    } else {
        LARGE_JOBS.reserve(bytes)
    }
}

impl Share {
    const fn new(capacity: u64) -> Self {
        Self {
            capacity,
            reserved: Mutex::new(0),
            released: Condvar::new(),
        }
    }

    fn reserve(&self, bytes: u64) -> Reservation<'_> {
        let bytes = bytes.min(self.capacity);
        let mut reserved = self.reserved.lock();
        while *reserved + bytes > self.capacity {
            self.released.wait(&mut reserved);
        }
        *reserved += bytes;
        Reservation { share: self, bytes }
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        *self.share.reserved.lock() -= self.bytes;
        self.share.released.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::{sync::mpsc, thread, time::Duration};

    use super::*;

    #[test]
    fn a_large_job_waits_for_room_and_a_small_one_does_not() {
        let whole_share = reserve(u64::MAX);
        let (sender, started) = mpsc::channel();
        for bytes in [SMALL_JOB_BYTES + 1, SMALL_JOB_BYTES] {
            let sender = sender.clone();
            thread::spawn(move || {
                let _reservation = reserve(bytes);
                sender.send(bytes)
            });
        }
        assert_eq!(started.recv(), Ok(SMALL_JOB_BYTES));
        assert!(started.recv_timeout(Duration::from_millis(50)).is_err());
        drop(whole_share);
        assert_eq!(started.recv(), Ok(SMALL_JOB_BYTES + 1));
    }
}
