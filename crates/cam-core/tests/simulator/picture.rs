//! Files that describe themselves, so that a large picture costs no more to simulate than a small one.

use std::fmt;

use base64::{Engine as _, engine::general_purpose::STANDARD};
use cam_core::{hash::Digest, request::PDF, state::FileInfo, units::ByteSize};
use serde::{Deserialize, Serialize};

/// The base64 of this many bytes is just long enough for the lifter to take it.
const LIFTED_LENGTH: u64 = 780;
const PNG_SIGNATURE: &[u8; 9] = b"\x89PNG\r\n\x1a\n\0";
const PDF_SIGNATURE: &[u8; 9] = b"%PDF-1.7\n";

/// An image or a PDF. Its content is a signature, these fields as JSON, and padding.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Picture {
    /// What it shows. A copy has the subject of its original.
    pub subject: u32,
    /// Its width in pixels.
    pub width: u32,
    /// Its height in pixels.
    pub height: u32,
    /// The size that it counts as, on disk and on the wire.
    pub bytes: u64,
    /// What kind of file it is.
    pub encoding: Encoding,
}

/// The kinds of file that the rules tell apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Encoding {
    /// A sound PNG.
    Png,
    /// A sound image of a type that no endpoint takes.
    Bitmap,
    /// A sound image of a type that most endpoints take.
    Webp,
    /// A copy that `cam` has encoded.
    Copy,
    /// A web page that was saved under an image's name.
    Html,
    /// A PDF with this many pages.
    Pdf(u32),
}

/// Returns a light picture. Those with an even subject are too short for the lifter to take.
pub fn picture(subject: u32) -> Picture {
    let bytes = if subject % 2 == 1 { 30_000 } else { 300 };
    Picture {
        subject,
        width: 640,
        height: 480,
        bytes,
        encoding: Encoding::Png,
    }
}

impl Picture {
    /// Returns the same picture in a file of another size.
    pub fn weighing(self, bytes: u64) -> Self {
        Self { bytes, ..self }
    }

    /// Returns the same picture with other dimensions.
    pub fn sized(self, width: u32, height: u32) -> Self {
        Self {
            width,
            height,
            ..self
        }
    }

    /// Returns the same picture in another kind of file.
    pub fn encoded_as(self, encoding: Encoding) -> Self {
        Self { encoding, ..self }
    }

    /// Returns the number of its pages, if it is a PDF.
    pub fn pages(self) -> Option<u32> {
        match self.encoding {
            Encoding::Pdf(pages) => Some(pages),
            _ => None,
        }
    }

    /// Returns the media type that an agent declares for it.
    pub fn declared_type(self) -> &'static str {
        match self.encoding {
            Encoding::Pdf(_) => PDF,
            Encoding::Webp => "image/webp",
            _ => "image/png",
        }
    }

    /// Returns the length that its base64 counts as.
    pub fn encoded_size(self) -> u64 {
        ByteSize(self.bytes).encoded().0
    }

    /// Returns the identity of its content.
    pub fn digest(self) -> Digest {
        Digest::of(&self.content())
    }

    /// Returns its content in base64.
    pub fn base64(self) -> String {
        STANDARD.encode(self.content())
    }

    /// Reads what [`base64`](Self::base64) has written.
    pub fn from_base64(base64: &[u8]) -> Option<Self> {
        Self::from_content(&STANDARD.decode(base64).ok()?)
    }

    /// Reads the content of a file.
    pub fn from_content(content: &[u8]) -> Option<Self> {
        let description = content.get(PNG_SIGNATURE.len()..)?;
        let end = memchr::memrchr(b'}', description)?;
        serde_json::from_slice(&description[..=end]).ok()
    }

    fn content(self) -> Vec<u8> {
        let mut content = match self.encoding {
            Encoding::Pdf(_) => PDF_SIGNATURE.to_vec(),
            _ => PNG_SIGNATURE.to_vec(),
        };
        serde_json::to_writer(&mut content, &self).unwrap();
        let length = self.bytes.min(LIFTED_LENGTH) as usize;
        assert!(content.len() <= length, "{self:?} is too small to describe");
        content.extend_from_slice(&b" ".repeat(length - content.len()));
        content
    }

    /// Returns what decoding the file would find.
    pub fn info(self) -> FileInfo {
        let mut info = FileInfo {
            media_type: self.declared_type().to_owned(),
            bytes: ByteSize(self.bytes),
            pages: self.pages(),
            ..FileInfo::default()
        };
        match self.encoding {
            Encoding::Pdf(_) => return info,
            Encoding::Html => {
                info.defect = Some("an HTML page".to_owned());
                return info;
            }
            Encoding::Bitmap => info.media_type = "image/bmp".to_owned(),
            Encoding::Png | Encoding::Webp | Encoding::Copy => {}
        }
        info.width = self.width;
        info.height = self.height;
        let pixels = format!("{} {} {}", self.subject, self.width, self.height);
        info.pixels = Some(Digest::of(pixels.as_bytes()));
        info
    }
}

/// Shows a picture in a few characters, such as `7:Png:640x480:30k`.
impl fmt::Display for Picture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{:?}:", self.subject, self.encoding)?;
        write!(f, "{}x{}:{}k", self.width, self.height, self.bytes / 1000)
    }
}
