//! Tells what a file is from its first bytes, whatever it was called.

use std::fmt;

use memchr::memmem;
use serde::{Deserialize, Serialize};

/// How far a signature is looked for. PDF readers accept this much junk before theirs.
const HEAD_BYTES: usize = 1024;
/// How far the first tag is looked for. A licence in a comment may come before it.
const TEXT_HEAD_BYTES: usize = 16 << 10;

/// A kind of file that may arrive as an attachment, whether or not it is a picture. Its text
/// completes "the file is ...".
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum FileType {
    /// A PNG image, which may be animated.
    Png,
    /// A baseline or progressive JPEG image.
    Jpeg,
    /// A GIF image, which may be animated.
    Gif,
    /// A WebP image, which may be animated.
    Webp,
    /// A Windows bitmap.
    Bmp,
    /// A PDF document.
    Pdf,
    /// A TIFF image, which may have several pages.
    Tiff,
    /// A Windows icon.
    Icon,
    /// An SVG drawing.
    Svg,
    /// A HEIC photo.
    Heic,
    /// An AVIF image.
    Avif,
    /// A JPEG XL image.
    JpegXl,
    /// A JPEG 2000 image.
    Jpeg2000,
    /// A PBM, PGM, PPM or PAM image.
    Netpbm,
    /// A Photoshop document.
    Photoshop,
    /// An MP4 video, or one of its relatives.
    Video,
    /// A ZIP archive.
    Zip,
    /// Anything that is compressed with gzip.
    Gzip,
    /// An HTML page.
    Html,
    /// XML other than SVG.
    Xml,
    /// JSON text.
    Json,
    /// Any other text.
    Text,
    /// The text that Git LFS leaves in the place of a file.
    LfsPointer,
    /// A picture that has been encoded as base64 once too often.
    Base64,
    /// Any other binary data.
    #[default]
    Unknown,
    /// A file without any bytes.
    Empty,
}

/// A type with its name in `locales/`, its media type, its usual extension and its description.
struct Names(
    FileType,
    &'static str,
    &'static str,
    &'static str,
    &'static str,
);

#[rustfmt::skip]
static NAMES: [Names; 26] = [
    Names(FileType::Png, "png", "image/png", "png", "a PNG image"),
    Names(FileType::Jpeg, "jpeg", "image/jpeg", "jpg", "a JPEG image"),
    Names(FileType::Gif, "gif", "image/gif", "gif", "a GIF image"),
    Names(FileType::Webp, "webp", "image/webp", "webp", "a WebP image"),
    Names(FileType::Bmp, "bmp", "image/bmp", "bmp", "a BMP image"),
    Names(FileType::Pdf, "pdf", "application/pdf", "pdf", "a PDF"),
    Names(FileType::Tiff, "tiff", "image/tiff", "tiff", "a TIFF image"),
    Names(FileType::Icon, "icon", "image/x-icon", "ico", "a Windows icon"),
    Names(FileType::Svg, "svg", "image/svg+xml", "svg", "an SVG drawing"),
    Names(FileType::Heic, "heic", "image/heic", "heic", "a HEIC photo, which has to be converted to PNG or JPEG first"),
    Names(FileType::Avif, "avif", "image/avif", "avif", "an AVIF image, which has to be converted to PNG or JPEG first"),
    Names(FileType::JpegXl, "jpeg-xl", "image/jxl", "jxl", "a JPEG XL image, which has to be converted to PNG or JPEG first"),
    Names(FileType::Jpeg2000, "jpeg-2000", "image/jp2", "jp2", "a JPEG 2000 image, which has to be converted to PNG or JPEG first"),
    Names(FileType::Netpbm, "netpbm", "image/x-portable-anymap", "pnm", "a Netpbm image (PBM, PGM, PPM or PAM), which has to be converted to PNG or JPEG first"),
    Names(FileType::Photoshop, "photoshop", "image/vnd.adobe.photoshop", "psd", "a Photoshop document, not a plain picture"),
    Names(FileType::Video, "video", "video/mp4", "mp4", "a video, not a picture"),
    Names(FileType::Zip, "zip", "application/zip", "zip", "a ZIP archive, not a picture"),
    Names(FileType::Gzip, "gzip", "application/gzip", "gz", "gzip-compressed data, not a picture"),
    Names(FileType::Html, "html", "text/html", "html", "an HTML page, not a picture"),
    Names(FileType::Xml, "xml", "application/xml", "xml", "XML text, not a picture"),
    Names(FileType::Json, "json", "application/json", "json", "JSON text, not a picture"),
    Names(FileType::Text, "text", "text/plain", "txt", "plain text, not a picture"),
    Names(FileType::LfsPointer, "lfs-pointer", "text/plain", "txt", "a Git LFS pointer, not the picture that it points to"),
    Names(FileType::Base64, "base64", "text/plain", "txt", "the base64 text of a picture, which has to be decoded first"),
    Names(FileType::Unknown, "unknown", "application/octet-stream", "bin", "binary data in no picture format that cam knows"),
    Names(FileType::Empty, "empty", "application/octet-stream", "bin", "empty (0 bytes)"),
];

/// Returns the usual file name extension, without its dot, for a media type that [`inspect`](crate::inspect()) gave. An
/// unknown type gets `bin`.
pub fn extension(media_type: &str) -> &'static str {
    for &Names(_, _, known, extension, _) in &NAMES {
        if known == media_type {
            return extension;
        }
    }
    "bin"
}

impl fmt::Display for FileType {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Names(.., description) = self.names();
        out.write_str(description)
    }
}

impl FileType {
    /// Returns the media type, such as `image/png`.
    pub fn media_type(self) -> &'static str {
        let Names(_, _, media_type, ..) = self.names();
        media_type
    }

    /// Returns whether it is an image whose header tells how much time and memory decoding it takes.
    pub fn is_plain_image(self) -> bool {
        matches!(
            self,
            Self::Png | Self::Jpeg | Self::Gif | Self::Webp | Self::Bmp
        )
    }

    /// Returns whether it is an image that can be decoded.
    pub fn has_pixels(self) -> bool {
        self.is_plain_image() || matches!(self, Self::Svg | Self::Tiff | Self::Icon)
    }

    /// Returns whether a small file of this type can take any amount of time or memory to read.
    pub fn is_unbounded(self) -> bool {
        matches!(self, Self::Pdf | Self::Svg | Self::Tiff | Self::Icon)
    }

    pub(crate) fn name(self) -> &'static str {
        let Names(_, name, ..) = self.names();
        name
    }

    fn names(self) -> &'static Names {
        let found = NAMES.iter().find(|Names(file_type, ..)| *file_type == self);
        found.expect("every type is in the table")
    }

    /// Identifies a file by its signature, without checking the rest of it.
    pub fn of(bytes: &[u8]) -> Self {
        let head = &bytes[..bytes.len().min(HEAD_BYTES)];
        match head {
            [] => Self::Empty,
            [0x89, b'P', b'N', b'G', ..] => Self::Png,
            [0xff, 0xd8, 0xff, ..] => Self::Jpeg,
            [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Self::Gif,
            _ if head.starts_with(b"RIFF") && has_at(head, 8, b"WEBP") => Self::Webp,
            // The zeros are the top of the header's length; they keep out text that starts with "BM".
            _ if head.starts_with(b"BM") && has_at(head, 15, &[0, 0, 0]) => Self::Bmp,
            [_, _, _, _, b'f', b't', b'y', b'p', brands @ ..] => {
                of_brands(&brands[..brands.len().min(32)])
            }
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Self::Tiff,
            [0xff, 0x0a, ..] | [0, 0, 0, 12, b'J', b'X', b'L', ..] => Self::JpegXl,
            [0, 0, 0, 12, b'j', b'P', b' ', b' ', ..] | [0xff, 0x4f, 0xff, 0x51, ..] => {
                Self::Jpeg2000
            }
            [b'P', b'1'..=b'7', rest @ ..] if is_netpbm_header(rest) => Self::Netpbm,
            [0, 0, 1, 0, ..] => Self::Icon,
            [b'8', b'B', b'P', b'S', ..] => Self::Photoshop,
            [b'P', b'K', 3, 4, ..] => Self::Zip,
            [0x1f, 0x8b, ..] => Self::Gzip,
            // UTF-16, as PowerShell writes redirected output.
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Self::Text,
            _ if memmem::find(head, b"%PDF-").is_some() => Self::Pdf,
            _ if head.iter().all(is_text_byte) => {
                of_text(&bytes[..bytes.len().min(TEXT_HEAD_BYTES)])
            }
            _ => Self::Unknown,
        }
    }
}

fn has_at(head: &[u8], offset: usize, expected: &[u8]) -> bool {
    head.get(offset..offset + expected.len()) == Some(expected)
}

/// Returns whether a width and a height follow, which keeps out text that begins like "P1 bugs".
fn is_netpbm_header(after_signature: &[u8]) -> bool {
    if !after_signature.first().is_some_and(u8::is_ascii_whitespace) {
        return false;
    }
    let text = String::from_utf8_lossy(after_signature);
    let without_comments = text.lines().filter_map(|line| line.split('#').next());
    let words = without_comments.flat_map(str::split_ascii_whitespace);
    // A PAM names its numbers.
    let numbers = words.filter(|word| !["WIDTH", "HEIGHT"].contains(word));
    numbers
        .take(2)
        .filter(|word| word.parse::<u32>().is_ok())
        .count()
        == 2
}

fn is_text_byte(byte: &u8) -> bool {
    *byte >= b' ' || b"\t\n\r\x0c\x1b".contains(byte)
}

/// HEIC, AVIF and MP4 share one container, and name their kind in its list of brands.
fn of_brands(brands: &[u8]) -> FileType {
    let has = |wanted: &[&[u8]]| brands.chunks(4).any(|brand| wanted.contains(&brand));
    if has(&[b"avif", b"avis"]) {
        FileType::Avif
    } else if has(&[b"heic", b"heix", b"hevc", b"mif1", b"msf1"]) {
        FileType::Heic
    } else {
        FileType::Video
    }
}

fn of_text(head: &[u8]) -> FileType {
    let text = String::from_utf8_lossy(head).to_ascii_lowercase();
    let text = text.trim_start_matches('\u{feff}').trim_start();
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| text.starts_with(prefix));
    if text.starts_with('<') {
        let html_tags = ["<!doctype html", "<html", "<head", "<body"];
        // Either may have the other inside it.
        let (before_svg, svg) = text.split_at(text.find("<svg").unwrap_or(text.len()));
        if html_tags.iter().any(|tag| before_svg.contains(tag)) {
            FileType::Html
        } else if !svg.is_empty() {
            FileType::Svg
        } else if text.starts_with("<?xml") {
            FileType::Xml
        } else {
            FileType::Html
        }
    } else if starts(&["{\"", "{\n", "{\r", "{ ", "[{"]) {
        FileType::Json
    } else if starts(&["version https://git-lfs"]) {
        FileType::LfsPointer
    } else if starts(&["data:image/", "ivborw0kggo", "/9j/"]) {
        FileType::Base64
    } else {
        FileType::Text
    }
}
