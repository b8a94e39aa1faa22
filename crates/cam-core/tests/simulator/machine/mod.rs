//! The user's machine: the store, the settings and the clock.

mod database;
mod disk;
mod fetch_tool;

use std::{cell::Cell, time::Duration};

use cam_core::{
    exchange::{Environment, Exchange, Outgoing, Settings},
    plan::Prefer,
    profiles::Rule,
    strings::Language,
    units::Timestamp,
    wording::Wording,
};
use cam_store::{Forgetting, Retention};
use database::FaultyDatabase;
use disk::Disk;
pub use fetch_tool::NotFetched;

/// The moment at which every simulation begins.
const START: Timestamp = Timestamp(1_800_000_000_000);
/// For how long an idle family is kept.
pub const MAX_IDLE: Duration = Duration::from_secs(90 * 24 * 3600);

/// What the user has put into `config.toml`.
#[derive(Clone)]
pub struct Config {
    /// Whether new conversations start with Auto-select on.
    pub auto: bool,
    /// Whether the model is asked for notes.
    pub notes: Option<bool>,
    /// What the user would rather keep small.
    pub prefer: Prefer,
    /// The language of what the model reads.
    pub language: Language,
    /// The user's own rules about endpoints.
    pub endpoint_rules: Vec<Rule>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            auto: true,
            notes: Some(false),
            prefer: Prefer::Cost,
            language: Language::En,
            endpoint_rules: Vec::new(),
        }
    }
}

/// All that the conversations of one user share.
#[derive(Default)]
pub struct Machine {
    /// The rows.
    pub database: FaultyDatabase,
    /// The files.
    pub disk: Disk,
    config: Config,
    elapsed: Cell<Duration>,
    counter: Cell<u64>,
}

impl Machine {
    /// Returns a machine with an empty store.
    pub fn new(config: Config) -> Self {
        Self {
            config,
            ..Self::default()
        }
    }

    /// Returns the time.
    pub fn now(&self) -> Timestamp {
        START.plus(self.elapsed.get())
    }

    /// Lets time pass.
    pub fn wait(&self, duration: Duration) {
        self.elapsed.set(self.elapsed.get() + duration);
    }

    /// Returns a number that it has not returned before.
    pub fn next_number(&self) -> u64 {
        self.counter.set(self.counter.get() + 1);
        self.counter.get()
    }

    /// Returns the settings as the core takes them.
    pub fn settings(&self) -> Settings<'_> {
        Settings {
            auto: self.config.auto,
            notes: self.config.notes,
            prefer: self.config.prefer,
            wording: Wording::of(self.config.language),
            endpoint_rules: &self.config.endpoint_rules,
        }
    }

    /// Plans the next attempt of an exchange.
    pub fn next_attempt(&self, exchange: &mut Exchange) -> Outgoing {
        exchange.next_attempt(&mut Environment {
            database: &self.database,
            files: &mut &self.disk,
            settings: self.settings(),
            now: self.now(),
            cache_time: self.now(),
        })
    }

    /// Deletes the rows and the files of what the user wants forgotten.
    pub fn forget(&self, forgetting: &Forgetting) {
        let deleted = self.database.sqlite.forget(forgetting).unwrap();
        for digest in deleted.files {
            self.disk.delete(digest);
        }
    }

    /// Deletes the families that have been idle for [`MAX_IDLE`]. Returns how many attachments went.
    pub fn expire(&self) -> u32 {
        let retention = Retention {
            max_idle: Some(MAX_IDLE),
            max_size: None,
        };
        let deleted = self.database.sqlite.expire(retention, self.now()).unwrap();
        for digest in deleted.files {
            self.disk.delete(digest);
        }
        deleted.attachments
    }
}
