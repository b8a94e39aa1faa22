//! `cam worker KIND`, the hidden command with which the engine starts its child processes.

use std::env;

/// Does the engine's jobs if this process is such a child, and then never returns. It goes before
/// the command line is parsed, since a child has no data folder and should start at once.
pub fn serve_if_asked() {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let [command, kind] = &arguments[..] else {
        return;
    };
    if command != cam_worker::SUBCOMMAND {
        return;
    }
    if kind == cam_engine::MEDIA_WORKER {
        cam_engine::serve_media_jobs();
    }
    if kind == cam_engine::ocr::WORKER {
        crate::ocr::child::serve();
    }
}
