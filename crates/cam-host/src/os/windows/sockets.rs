//! Duplicates a listening socket for a process.

use std::{
    io,
    mem::transmute,
    net::TcpListener,
    os::windows::io::{AsRawSocket, FromRawSocket, RawSocket},
};

use socket2::SockRef;
use windows_sys::Win32::Networking::WinSock::{
    FROM_PROTOCOL_INFO, INVALID_SOCKET, SOCKET, WSA_FLAG_NO_HANDLE_INHERIT, WSA_FLAG_OVERLAPPED,
    WSADuplicateSocketW, WSAPROTOCOL_INFOW, WSASocketW,
};

/// What a process needs in order to open the duplicate that was made for it.
pub type Description = [u8; size_of::<WSAPROTOCOL_INFOW>()];

/// Duplicates `listener` for the process `pid`.
pub fn duplicate_for(pid: u32, listener: &TcpListener) -> io::Result<Description> {
    let mut info = WSAPROTOCOL_INFOW::default();
    // SAFETY: The socket is open, and `info` can be written to.
    if unsafe { WSADuplicateSocketW(listener.as_raw_socket() as SOCKET, pid, &mut info) } != 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: The structure has only integers, and no padding between them.
    Ok(unsafe { transmute::<WSAPROTOCOL_INFOW, Description>(info) })
}

/// Opens a duplicate that was made for this process. It does not block, and child processes do not
/// inherit it. The process must have used another socket before, which starts Winsock.
pub fn open_duplicate(description: &Description) -> io::Result<TcpListener> {
    // SAFETY: The structure has only integers, so any bytes are a value of it.
    let info = unsafe { transmute::<Description, WSAPROTOCOL_INFOW>(*description) };
    let same = FROM_PROTOCOL_INFO;
    let flags = WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT;
    // SAFETY: `info` can be read.
    let socket = unsafe { WSASocketW(same, same, same, &info, 0, flags) };
    if socket == INVALID_SOCKET {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: The socket is open, and nothing else owns it.
    let listener = unsafe { TcpListener::from_raw_socket(socket as RawSocket) };
    // The flag is not known to apply to a duplicate on every system.
    SockRef::from(&listener).set_no_inherit(true)?;
    listener.set_nonblocking(true)?;
    Ok(listener)
}
