//! The engine's log: two files of bounded size. A line that cannot be written is dropped.

use std::{
    fs::{self, OpenOptions},
    io::{self, Write},
    path::PathBuf,
};

use crate::home::Home;

/// The name of the log in the data folder.
pub const FILE: &str = "engine.log";
/// The name that the log gets when it is full.
pub const OLD_FILE: &str = "engine.old.log";
/// About ten thousand requests. The file before it is kept too.
const MAX_BYTES: u64 = 2 << 20;

/// Sends this process's log events and panics to the log, and with `echo` to stderr too.
pub fn init(home: &Home, echo: bool) {
    let log = Log {
        path: home.dir().join(FILE),
        echo,
    };
    tracing_subscriber::fmt()
        .with_target(false)
        .log_internal_errors(false)
        .with_writer(move || log.clone())
        .init();
    // A panic's message may quote a conversation, so only its place is logged.
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!(at = panic.location().map(ToString::to_string), "panic")
    }));
}

#[derive(Clone)]
struct Log {
    path: PathBuf,
    /// Whether each line also goes to stderr.
    echo: bool,
}

impl Write for Log {
    /// Opens the file anew each time, since another engine may rotate it and the user may delete
    /// it.
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if self.echo {
            _ = io::stderr().write_all(line);
        }
        if fs::metadata(&self.path).is_ok_and(|file| file.len() >= MAX_BYTES) {
            fs::rename(&self.path, self.path.with_file_name(OLD_FILE))?;
        }
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options
            .create(true)
            .append(true)
            .open(&self.path)?
            .write(line)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_two_bounded_files() {
        let dir = tempfile::tempdir().unwrap();
        let mut log = Log {
            path: dir.path().join(FILE),
            echo: false,
        };
        for _ in 0..20 {
            log.write_all(&vec![b'.'; MAX_BYTES as usize / 4]).unwrap();
        }
        let sizes = fs::read_dir(dir.path())
            .unwrap()
            .map(|entry| entry.unwrap().metadata().unwrap().len());
        assert_eq!(sizes.collect::<Vec<_>>(), [MAX_BYTES, MAX_BYTES]);
    }
}
