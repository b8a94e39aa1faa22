//! Attachments drawn by code, for `cam demo`: storyboard frames, screenshots of a web page, and a PDF.

mod canvas;
mod cast;
mod document;
mod scene;
mod story;
mod web_page;

pub use document::document;
pub use story::FRAMES;
pub use web_page::web_page;

/// A PNG with the size and weight of a generated picture: 1536x1024, and about 3.5 MB with its grain.
pub fn frame(index: usize) -> Vec<u8> {
    cam_media::png(&story::scene(index).draw(1536).develop(GRAIN))
}

/// In levels, either way.
const GRAIN: f32 = 11.0;
