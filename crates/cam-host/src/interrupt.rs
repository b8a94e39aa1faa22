//! Lets a command finish in good order after Ctrl-C.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    thread,
};

use anyhow::Result;

/// The status with which shells report an interrupted command.
const INTERRUPTED: i32 = 130;

static HAS_COME: AtomicBool = AtomicBool::new(false);

/// From now on, the first Ctrl-C is only noted. A second one ends the process at once.
pub fn catch() -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_io()
        .build()?;
    thread::spawn(move || {
        while runtime.block_on(tokio::signal::ctrl_c()).is_ok() {
            if HAS_COME.swap(true, Ordering::Relaxed) {
                std::process::exit(INTERRUPTED);
            }
        }
    });
    Ok(())
}

/// Returns whether the user has pressed Ctrl-C since [`catch`] was called.
pub fn has_come() -> bool {
    HAS_COME.load(Ordering::Relaxed)
}
