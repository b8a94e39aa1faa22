//! Starting a child, where the systems differ.

use std::{
    env, io,
    path::PathBuf,
    process::{Child, Command},
};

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

/// Starts `command`. Threads that the child starts for its jobs inherit the priority.
#[cfg(unix)]
pub fn spawn(command: &mut Command, priority: Priority) -> io::Result<Child> {
    use rustix::process::{Pid, setpriority_process};

    const LOWEST_PRIORITY: i32 = 19;
    let child = command.spawn()?;
    if priority == Priority::Low {
        // If this fails, the child runs at the usual priority.
        _ = setpriority_process(Some(Pid::from_child(&child)), LOWEST_PRIORITY);
    }
    Ok(child)
}

#[cfg(windows)]
pub fn spawn(command: &mut Command, priority: Priority) -> io::Result<Child> {
    use std::os::windows::process::CommandExt;

    const CREATE_NO_WINDOW: u32 = 0x0800_0000;
    const IDLE_PRIORITY_CLASS: u32 = 0x40;
    command.creation_flags(match priority {
        Priority::Normal => CREATE_NO_WINDOW,
        Priority::Low => CREATE_NO_WINDOW | IDLE_PRIORITY_CLASS,
    });
    command.spawn()
}

/// A dump would hold the user's file, in a place from which `cam forget` cannot remove it.
pub fn forbid_core_dumps() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, setrlimit};

        let none = Rlimit {
            current: Some(0),
            maximum: Some(0),
        };
        _ = setrlimit(Resource::Core, none);
    }
}
