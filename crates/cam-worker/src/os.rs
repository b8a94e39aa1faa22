//! Starting a child, where the systems differ.
#![allow(unsafe_code)]

use std::{env, io, path::PathBuf, process::Command};

use crate::Priority;

/// Returns the path by which to start this program again.
///
/// Once an upgrade has replaced the file, Linux still offers the running program under `/proc`.
/// Other systems start the new version, so a job must stay readable from one release to the next.
pub fn own_program() -> io::Result<PathBuf> {
    let path = env::current_exe()?;
    if cfg!(target_os = "linux") && !path.exists() {
        return Ok(PathBuf::from("/proc/self/exe"));
    }
    Ok(path)
}

#[cfg(unix)]
pub fn configure(command: &mut Command, priority: Priority) {
    use std::os::unix::process::CommandExt;

    const LOWEST_PRIORITY: libc::c_int = 19;
    if priority == Priority::Normal {
        return;
    }
    let lower_priority = || {
        // SAFETY: A plain system call. If it fails, the child runs at the usual priority.
        unsafe { libc::setpriority(libc::PRIO_PROCESS, 0, LOWEST_PRIORITY) };
        Ok(())
    };
    // SAFETY: `lower_priority` neither allocates nor takes a lock.
    unsafe { command.pre_exec(lower_priority) };
}

#[cfg(windows)]
pub fn configure(command: &mut Command, priority: Priority) {
    use std::os::windows::process::CommandExt;

    const CREATE_NO_WINDOW: u32 = 0x0800_0000;
    const IDLE_PRIORITY_CLASS: u32 = 0x40;
    command.creation_flags(match priority {
        Priority::Normal => CREATE_NO_WINDOW,
        Priority::Low => CREATE_NO_WINDOW | IDLE_PRIORITY_CLASS,
    });
}

/// A dump would hold the user's file, in a place from which `cam forget` cannot remove it.
pub fn forbid_core_dumps() {
    #[cfg(unix)]
    {
        let none = libc::rlimit {
            rlim_cur: 0,
            rlim_max: 0,
        };
        // SAFETY: `none` outlives the call.
        unsafe { libc::setrlimit(libc::RLIMIT_CORE, &none) };
    }
}
