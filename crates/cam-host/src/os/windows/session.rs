//! Notices the end of the user's session. Windows tells an ordinary program of a logout or a
//! shutdown only through its windows, so this makes one that is never shown.

use std::{
    ptr::{null, null_mut},
    thread,
};

use tokio::sync::Notify;
use windows_sys::{
    Win32::{
        Foundation::{HWND, LPARAM, LRESULT, WPARAM},
        System::LibraryLoader::GetModuleHandleW,
        UI::WindowsAndMessaging::{
            CreateWindowExW, DefWindowProcW, DispatchMessageW, GetMessageW, MSG, RegisterClassW,
            WM_CLOSE, WM_ENDSESSION, WNDCLASSW, WS_OVERLAPPED,
        },
    },
    w,
};

static ENDED: Notify = Notify::const_new();

/// Returns a future that resolves when the session ends. Windows then waits a few seconds for this
/// process to exit.
pub fn end() -> impl Future<Output = ()> {
    thread::spawn(run_window);
    ENDED.notified()
}

fn run_window() {
    // SAFETY: Without a name, it returns this program's own module.
    let program = unsafe { GetModuleHandleW(null()) };
    let name = w!("cam");
    let class = WNDCLASSW {
        lpfnWndProc: Some(handle_message),
        hInstance: program,
        lpszClassName: name,
        ..WNDCLASSW::default()
    };
    // SAFETY: The name is static and ends in a zero, and every other pointer may be null.
    let window = unsafe {
        RegisterClassW(&class);
        // A window with a parent would not get the message.
        let (parent, menu) = (null_mut(), null_mut());
        CreateWindowExW(
            0,
            name,
            name,
            WS_OVERLAPPED,
            0,
            0,
            0,
            0,
            parent,
            menu,
            program,
            null(),
        )
    };
    if window.is_null() {
        tracing::warn!("the standby has no window, so it will not notice a logout");
        return;
    }
    let mut message = MSG::default();
    // SAFETY: `message` can be written to, and is dispatched as Windows wrote it.
    unsafe {
        while GetMessageW(&mut message, window, 0, 0) > 0 {
            DispatchMessageW(&message);
        }
    }
}

extern "system" fn handle_message(
    window: HWND,
    kind: u32,
    first: WPARAM,
    second: LPARAM,
) -> LRESULT {
    // The first parameter is zero if the logout was called off.
    let is_logout = kind == WM_ENDSESSION && first != 0;
    // `taskkill` asks a program to end by closing its windows.
    if is_logout || kind == WM_CLOSE {
        ENDED.notify_one();
        // Windows may kill the process as soon as this returns.
        loop {
            thread::park();
        }
    }
    // SAFETY: These are the arguments that Windows passed.
    unsafe { DefWindowProcW(window, kind, first, second) }
}
