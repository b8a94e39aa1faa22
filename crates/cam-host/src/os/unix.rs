//! Linux and macOS.

use std::{
    fs, io,
    os::unix::{fs::MetadataExt, process::ExitStatusExt},
    path::Path,
    process::{Child, Command, ExitCode, ExitStatus},
    thread,
};

use rustix::{
    io::retry_on_intr,
    process::{Pid, Signal, WaitOptions, geteuid, kill_process, setsid, waitpid},
};
use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGQUIT, SIGSTOP, SIGTERM, SIGTSTP, SIGUSR1, SIGUSR2},
    iterator::{SignalsInfo, exfiltrator::WithOrigin},
    low_level::{emulate_default_handler, raise, siginfo::Origin},
};
use tokio::signal::unix::{SignalKind, signal};

/// The signals that a terminal sends to the whole process group when a key is pressed.
const FROM_KEYS: [i32; 3] = [SIGINT, SIGQUIT, SIGTSTP];
const FORWARDED: [i32; 7] = [SIGINT, SIGQUIT, SIGTSTP, SIGHUP, SIGTERM, SIGUSR1, SIGUSR2];

/// Returns the effective user id of this process.
pub fn user_id() -> u32 {
    geteuid().as_raw()
}

/// Returns how many names a file has, which is more than one if it has hard links.
pub fn link_count(path: &Path) -> io::Result<u64> {
    Ok(fs::metadata(path)?.nlink())
}

/// Starts `command`, which leaves our session by itself with [`detach`].
pub fn spawn_detached(mut command: Command) -> io::Result<Child> {
    command.spawn()
}

/// Moves this process to a session of its own, so that it survives a hang-up and the killing of its
/// parent's process group. A job that a shell has started stays where it is.
pub fn detach() {
    _ = setsid();
}

/// Catches the signals that ask this process to end, as a logout or a shutdown does. The future
/// resolves at the first. It must be made within a Tokio runtime.
pub fn termination() -> io::Result<impl Future<Output = ()>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hang_up = signal(SignalKind::hangup())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = hang_up.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

/// Runs `command` as if it stood in our place: it gets our signals, and when it is suspended so are
/// we.
pub fn run_in_foreground(mut command: Command) -> io::Result<ExitStatus> {
    // A signal that we do not catch yet would end us and orphan the child. The child must inherit
    // those that are ignored, as under `nohup`, so they are caught only once it has started.
    let (ignored, fatal): (Vec<_>, Vec<_>) = FORWARDED
        .into_iter()
        .partition(|&signal| is_ignored(signal));
    let mut signals = SignalsInfo::<WithOrigin>::new(fatal)?;
    let child = Pid::from_child(&command.spawn()?);
    for signal in ignored {
        signals.add_signal(signal)?;
    }
    let forwarding = signals.handle();
    thread::spawn(move || {
        for origin in signals.forever() {
            forward(&origin, child);
        }
    });
    let status = wait_and_suspend_with(child);
    forwarding.close();
    status
}

fn wait_and_suspend_with(child: Pid) -> io::Result<ExitStatus> {
    loop {
        let change = retry_on_intr(|| waitpid(Some(child), WaitOptions::UNTRACED))?;
        let Some((_, status)) = change else {
            continue;
        };
        if !status.stopped() {
            return Ok(ExitStatus::from_raw(status.as_raw()));
        }
        // This returns when the shell resumes us.
        raise(SIGSTOP)?;
        _ = kill_process(child, Signal::CONT);
    }
}

fn forward(origin: &Origin, child: Pid) {
    // The terminal and the agent itself signal the whole group, and a second Ctrl-C would make the
    // agent quit.
    let child_has_it = match origin.process {
        Some(sender) => sender.pid == child.as_raw_nonzero().get(),
        None => FROM_KEYS.contains(&origin.signal),
    };
    if !child_has_it && let Some(signal) = Signal::from_named_raw(origin.signal) {
        _ = kill_process(child, signal);
    }
}

fn is_ignored(signal: i32) -> bool {
    // SAFETY: All zeroes is a valid `sigaction`, and with no new one the call only reads.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

/// Ends as the child did, by the same signal if one killed it.
pub fn exit_like(status: ExitStatus) -> ExitCode {
    if let Some(signal) = status.signal() {
        _ = emulate_default_handler(signal);
    }
    status
        .code()
        .map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8))
}
