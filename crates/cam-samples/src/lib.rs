//! Attachments drawn by code, for `cam demo`: storyboard frames, screenshots of a web page, and a PDF.

#![warn(missing_docs)]

mod canvas;
mod cast;
mod document;
mod scene;
mod story;
mod web_page;

pub use document::document;
pub use story::FRAMES;
pub use web_page::web_page;

const FRAME_WIDTH: u32 = 1536;
/// The most that noise adds to or takes from a channel. It keeps a frame from compressing better than a real one.
const GRAIN: f32 = 11.0;

/// Draws a storyboard frame as a PNG with the size of a generated picture: 1536x1024, and about 3.5 MB.
///
/// The frames repeat after [`FRAMES`] of them.
pub fn frame(index: usize) -> Vec<u8> {
    let canvas = story::scene(index).draw(FRAME_WIDTH);
    canvas.into_picture(GRAIN).to_png()
}
