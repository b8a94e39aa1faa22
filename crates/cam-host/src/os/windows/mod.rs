//! Windows.

mod session;
pub(crate) mod sockets;

use std::{
    io,
    os::windows::{io::AsRawHandle, process::CommandExt},
    path::Path,
    process::{Child, Command, ExitCode, ExitStatus, Stdio},
};

use tokio::signal::windows::{ctrl_close, ctrl_logoff, ctrl_shutdown};
use windows_sys::Win32::{
    Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation},
    System::{
        Console::SetConsoleCtrlHandler,
        Threading::{CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW},
    },
};

/// Has the WMI service start the program, which puts it outside our job. Values travel in the
/// environment, so that none is read as PowerShell.
const START_BY_WMI: &str = "$ErrorActionPreference = 'Stop'; \
    $startup = New-CimInstance -ClassName Win32_ProcessStartup -ClientOnly -Property @{ ShowWindow = [uint16]0; \
      EnvironmentVariables = [string[]](Get-ChildItem Env: | ForEach-Object { $_.Name + '=' + $_.Value }) }; \
    exit (Invoke-CimMethod -ClassName Win32_Process -MethodName Create -Arguments @{ CommandLine = $env:CAM_START; \
      CurrentDirectory = $PWD.Path; ProcessStartupInformation = $startup }).ReturnValue";

/// Returns how many names a file has, which is more than one if it has hard links.
pub fn link_count(path: &Path) -> io::Result<u64> {
    let file = winapi_util::Handle::from_path(path)?;
    Ok(winapi_util::file::information(&file)?.number_of_links())
}

/// Does nothing, since [`spawn_detached`] has done all that is needed on this system.
pub fn detach() {}

/// Starts `command` outside our job. Agents run their MCP servers in a job that is killed with
/// them, and some jobs forbid leaving.
pub fn spawn_detached(mut command: Command) -> io::Result<Child> {
    // Or the child would hold our pipes open, and whoever reads our output would wait for ever.
    for handle in [
        io::stdin().as_raw_handle(),
        io::stdout().as_raw_handle(),
        io::stderr().as_raw_handle(),
    ] {
        // SAFETY: A handle that is not valid only makes the call fail.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
    match command
        .creation_flags(CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP | CREATE_BREAKAWAY_FROM_JOB)
        .spawn()
    {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {}
        spawned => return spawned,
    }
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    let line = words
        .map(|word| format!("\"{}\"", word.display()))
        .collect::<Vec<_>>()
        .join(" ");
    let mut shell = Command::new("powershell.exe");
    shell
        .args(["-NoProfile", "-NonInteractive", "-Command", START_BY_WMI])
        .env("CAM_START", line);
    shell.envs(
        command
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    if let Some(dir) = command.get_current_dir() {
        shell.current_dir(dir);
    }
    shell
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .creation_flags(CREATE_NO_WINDOW)
        .spawn()
}

/// Catches the console events that ask this process to end, and the end of the user's session. The
/// future resolves at the first. It must be made within a Tokio runtime.
pub fn termination() -> io::Result<impl Future<Output = ()>> {
    let mut close = ctrl_close()?;
    let mut log_off = ctrl_logoff()?;
    let mut shut_down = ctrl_shutdown()?;
    let session_end = session::end();
    Ok(async move {
        tokio::select! {
            () = session_end => {}
            _ = close.recv() => {}
            _ = log_off.recv() => {}
            _ = shut_down.recv() => {}
        }
    })
}

/// Runs `command` and ignores Ctrl-C meanwhile. The console sends it to the child too, which alone
/// decides what it means.
pub fn run_in_foreground(mut command: Command) -> io::Result<ExitStatus> {
    extern "system" fn handled(_event: u32) -> i32 {
        1
    }
    // SAFETY: `handled` has the signature of a console handler.
    unsafe { SetConsoleCtrlHandler(Some(handled), 1) };
    command.status()
}

/// Ends with the child's exit code. It has 32 bits here, which `ExitCode` cannot carry.
pub fn exit_like(status: ExitStatus) -> ExitCode {
    status
        .code()
        .map_or(ExitCode::FAILURE, |code| std::process::exit(code))
}
