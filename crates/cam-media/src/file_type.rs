//! Tells what a file is from its first bytes, whatever it was called.

use memchr::memmem;

/// A kind of file that may arrive as an attachment, whether or not it is a picture.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FileType {
    /// The media type, such as `image/png`.
    pub media_type: &'static str,
    /// The usual file name extension, without its dot.
    pub extension: &'static str,
    /// The words that complete "the file is ...".
    pub description: &'static str,
}

const fn file_type(
    media_type: &'static str,
    extension: &'static str,
    description: &'static str,
) -> FileType {
    FileType {
        media_type,
        extension,
        description,
    }
}

/// A PNG image, which may be animated.
pub const PNG: FileType = file_type("image/png", "png", "a PNG image");
/// A baseline or progressive JPEG image.
pub const JPEG: FileType = file_type("image/jpeg", "jpg", "a JPEG image");
/// A GIF image, which may be animated.
pub const GIF: FileType = file_type("image/gif", "gif", "a GIF image");
/// A WebP image, which may be animated.
pub const WEBP: FileType = file_type("image/webp", "webp", "a WebP image");
/// A Windows bitmap.
pub const BMP: FileType = file_type("image/bmp", "bmp", "a BMP image");
/// A PDF document.
pub const PDF: FileType = file_type("application/pdf", "pdf", "a PDF");

const HEIC: FileType = file_type(
    "image/heic",
    "heic",
    "a HEIC photo, which has to be converted to PNG or JPEG first",
);
const AVIF: FileType = file_type(
    "image/avif",
    "avif",
    "an AVIF image, which has to be converted to PNG or JPEG first",
);
const TIFF: FileType = file_type(
    "image/tiff",
    "tiff",
    "a TIFF image, which has to be converted to PNG or JPEG first",
);
const JXL: FileType = file_type(
    "image/jxl",
    "jxl",
    "a JPEG XL image, which has to be converted to PNG or JPEG first",
);
const ICON: FileType = file_type(
    "image/x-icon",
    "ico",
    "a Windows icon, which has to be converted to PNG or JPEG first",
);
const PSD: FileType = file_type(
    "image/vnd.adobe.photoshop",
    "psd",
    "a Photoshop document, not a plain picture",
);
const SVG: FileType = file_type(
    "image/svg+xml",
    "svg",
    "an SVG drawing, which has to be read as text or rendered first",
);
const VIDEO: FileType = file_type("video/mp4", "mp4", "a video, not a picture");
const ZIP: FileType = file_type("application/zip", "zip", "a ZIP archive, not a picture");
const GZIP: FileType = file_type(
    "application/gzip",
    "gz",
    "gzip-compressed data, not a picture",
);
const HTML: FileType = file_type("text/html", "html", "an HTML page, not a picture");
const XML: FileType = file_type("application/xml", "xml", "XML text, not a picture");
const JSON: FileType = file_type("application/json", "json", "JSON text, not a picture");
const TEXT: FileType = file_type("text/plain", "txt", "plain text, not a picture");
const LFS_POINTER: FileType = FileType {
    description: "a Git LFS pointer, not the picture that it points to",
    ..TEXT
};
const BASE64: FileType = FileType {
    description: "the base64 text of a picture, which has to be decoded first",
    ..TEXT
};
const UNKNOWN: FileType = file_type(
    "application/octet-stream",
    "bin",
    "binary data in no known picture format",
);
const EMPTY: FileType = FileType {
    description: "empty (0 bytes)",
    ..UNKNOWN
};

/// How far a signature is looked for. PDF readers accept this much junk before theirs.
const HEAD_BYTES: usize = 1024;

/// Returns the usual file name extension, without its dot, for a media type that [`inspect`](crate::inspect()) gave. An
/// unknown type gets `bin`.
pub fn extension(media_type: &str) -> &'static str {
    let known = [
        PNG, JPEG, GIF, WEBP, BMP, PDF, HEIC, AVIF, TIFF, JXL, ICON, PSD, SVG, VIDEO, ZIP, GZIP,
        HTML, XML, JSON, TEXT,
    ];
    let found = known
        .into_iter()
        .find(|file_type| file_type.media_type == media_type);
    found.unwrap_or(UNKNOWN).extension
}

impl FileType {
    /// Identifies a file by its signature, without checking the rest of it.
    pub fn of(bytes: &[u8]) -> Self {
        let head = &bytes[..bytes.len().min(HEAD_BYTES)];
        match head {
            [] => EMPTY,
            [0x89, b'P', b'N', b'G', ..] => PNG,
            [0xff, 0xd8, 0xff, ..] => JPEG,
            [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => GIF,
            _ if head.starts_with(b"RIFF") && has_at(head, 8, b"WEBP") => WEBP,
            // The zeros are the top of the header's length; they keep out text that starts with "BM".
            _ if head.starts_with(b"BM") && has_at(head, 15, &[0, 0, 0]) => BMP,
            [_, _, _, _, b'f', b't', b'y', b'p', brands @ ..] => {
                of_brands(&brands[..brands.len().min(32)])
            }
            [b'I', b'I', 42, 0, ..] | [b'M', b'M', 0, 42, ..] => TIFF,
            [0xff, 0x0a, ..] | [0, 0, 0, 12, b'J', b'X', b'L', ..] => JXL,
            [0, 0, 1, 0, ..] => ICON,
            [b'8', b'B', b'P', b'S', ..] => PSD,
            [b'P', b'K', 3, 4, ..] => ZIP,
            [0x1f, 0x8b, ..] => GZIP,
            // UTF-16, as PowerShell writes redirected output.
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => TEXT,
            _ if memmem::find(head, b"%PDF-").is_some() => PDF,
            _ if head.iter().all(is_text_byte) => of_text(head),
            _ => UNKNOWN,
        }
    }
}

fn has_at(head: &[u8], offset: usize, expected: &[u8]) -> bool {
    head.get(offset..offset + expected.len()) == Some(expected)
}

fn is_text_byte(byte: &u8) -> bool {
    *byte >= b' ' || b"\t\n\r\x0c\x1b".contains(byte)
}

/// HEIC, AVIF and MP4 share one container, and name their kind in its list of brands.
fn of_brands(brands: &[u8]) -> FileType {
    let has = |wanted: &[&[u8]]| brands.chunks(4).any(|brand| wanted.contains(&brand));
    if has(&[b"avif", b"avis"]) {
        AVIF
    } else if has(&[b"heic", b"heix", b"hevc", b"mif1", b"msf1"]) {
        HEIC
    } else {
        VIDEO
    }
}

fn of_text(head: &[u8]) -> FileType {
    let text = String::from_utf8_lossy(head).to_ascii_lowercase();
    let text = text.trim_start_matches('\u{feff}').trim_start();
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| text.starts_with(prefix));
    if text.starts_with('<') {
        let html_tags = ["<!doctype html", "<html", "<head", "<body"];
        if html_tags.iter().any(|tag| text.contains(tag)) {
            HTML
        } else if text.contains("<svg") {
            SVG
        } else if text.starts_with("<?xml") {
            XML
        } else {
            HTML
        }
    } else if starts(&["{\"", "{\n", "{\r", "{ ", "[{"]) {
        JSON
    } else if starts(&["version https://git-lfs"]) {
        LFS_POINTER
    } else if starts(&["data:image/", "ivborw0kggo", "/9j/"]) {
        BASE64
    } else {
        TEXT
    }
}
