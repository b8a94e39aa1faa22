//! Linux and macOS.

use std::{
    io,
    os::unix::process::{CommandExt, ExitStatusExt},
    process::{Child, Command, ExitCode, ExitStatus},
    sync::atomic::{AtomicI32, Ordering},
};

use libc::{c_int, c_void, siginfo_t};

/// Returns the effective user id of this process.
pub fn user_id() -> u32 {
    // SAFETY: It takes nothing and cannot fail.
    unsafe { libc::geteuid() }
}

/// Starts `command` in a session of its own, so that it survives a hang-up and the killing of our
/// process group.
pub fn spawn_detached(mut command: Command) -> io::Result<Child> {
    let detach = || {
        // SAFETY: `setsid` takes nothing.
        if unsafe { libc::setsid() } < 0 {
            Err(io::Error::last_os_error())
        } else {
            Ok(())
        }
    };
    // SAFETY: `detach` allocates nothing and is async-signal-safe.
    unsafe { command.pre_exec(detach) }.spawn()
}

const FROM_KEYS: [c_int; 3] = [libc::SIGINT, libc::SIGQUIT, libc::SIGTSTP];
/// The child's id. Until that is known, zero or the negative of a signal that came too early.
static FOREGROUND: AtomicI32 = AtomicI32::new(0);

/// Runs `command` as if it stood in our place: it gets our signals, and when it is suspended so are
/// we.
pub fn run_in_foreground(mut command: Command) -> io::Result<ExitStatus> {
    let signals =
        FROM_KEYS
            .into_iter()
            .chain([libc::SIGHUP, libc::SIGTERM, libc::SIGUSR1, libc::SIGUSR2]);
    // A signal that we do not catch yet would end us and orphan the child. It must inherit those
    // that are ignored.
    let (ignored, fatal): (Vec<_>, Vec<_>) = signals.partition(|&signal| is_ignored(signal));
    for signal in fatal {
        catch(signal);
    }
    let pid = command.spawn()?.id().cast_signed();
    let early = FOREGROUND.swap(pid, Ordering::SeqCst);
    for signal in ignored {
        catch(signal);
    }
    if early < 0 {
        // SAFETY: A plain system call.
        unsafe { libc::kill(pid, -early) };
    }
    loop {
        let mut status = 0;
        // SAFETY: `status` outlives the call, and `pid` is our own child, which nothing else reaps.
        if unsafe { libc::waitpid(pid, &mut status, libc::WUNTRACED) } < 0 {
            return Err(io::Error::last_os_error());
        }
        if !libc::WIFSTOPPED(status) {
            FOREGROUND.store(0, Ordering::SeqCst);
            return Ok(ExitStatus::from_raw(status));
        }
        // SAFETY: Plain system calls. The first returns when the shell resumes us.
        unsafe {
            libc::raise(libc::SIGSTOP);
            libc::kill(pid, libc::SIGCONT);
        }
    }
}

fn is_ignored(signal: c_int) -> bool {
    // SAFETY: All zeroes is a valid `sigaction`, and with no new one the call only reads.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

fn catch(signal: c_int) {
    // SAFETY: All zeroes is a valid `sigaction`, and `forward` has the signature that `SA_SIGINFO`
    // calls for.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = forward as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
        libc::sigaction(signal, &action, std::ptr::null_mut());
    }
}

extern "C" fn forward(signal: c_int, info: *mut siginfo_t, _context: *mut c_void) {
    let Err(pid @ 1..) =
        FOREGROUND.compare_exchange(0, -signal, Ordering::SeqCst, Ordering::SeqCst)
    else {
        return;
    };
    // SAFETY: The kernel passes a valid `info`, and `kill` is async-signal-safe.
    unsafe {
        // The terminal and the agent itself signal the whole group, and a second Ctrl-C would make
        // the agent quit.
        let sender = (*info).si_pid();
        let has_it = sender == pid || (sender == 0 && FROM_KEYS.contains(&signal));
        if !has_it {
            libc::kill(pid, signal);
        }
    }
}

/// Ends as the child did, by the same signal if one killed it.
pub fn exit_like(status: ExitStatus) -> ExitCode {
    if let Some(signal) = status.signal() {
        // SAFETY: Plain system calls.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
    status
        .code()
        .map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8))
}
