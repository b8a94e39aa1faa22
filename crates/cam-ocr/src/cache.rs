//! Remembers the latest results of a network, by the hash of their pixels.

use std::collections::HashMap;

/// A map that keeps the entries that were used last: at least `capacity` of them, and at most twice as many.
pub struct Cache<T> {
    capacity: usize,
    newer: HashMap<u128, T>,
    older: HashMap<u128, T>,
}

impl<T: Clone> Cache<T> {
    pub fn new(capacity: usize) -> Self {
        Self {
            capacity,
            newer: HashMap::new(),
            older: HashMap::new(),
        }
    }

    pub fn get(&mut self, key: u128) -> Option<T> {
        if let Some(value) = self.older.remove(&key) {
            self.insert(key, value);
        }
        self.newer.get(&key).cloned()
    }

    pub fn insert(&mut self, key: u128, value: T) {
        if self.newer.len() >= self.capacity {
            self.older = std::mem::take(&mut self.newer);
        }
        self.newer.insert(key, value);
    }
}
