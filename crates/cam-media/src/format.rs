//! Tells what a file is from its first bytes, whatever it was called.

use memchr::memmem;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Format {
    pub media_type: &'static str,
    pub extension: &'static str,
    /// Completes "the file is ...".
    pub description: &'static str,
}

const fn format(
    media_type: &'static str,
    extension: &'static str,
    description: &'static str,
) -> Format {
    Format {
        media_type,
        extension,
        description,
    }
}

pub const PNG: Format = format("image/png", "png", "a PNG image");
pub const JPEG: Format = format("image/jpeg", "jpg", "a JPEG image");
pub const GIF: Format = format("image/gif", "gif", "a GIF image");
pub const WEBP: Format = format("image/webp", "webp", "a WebP image");
pub const BMP: Format = format("image/bmp", "bmp", "a BMP image");
pub const PDF: Format = format("application/pdf", "pdf", "a PDF");

const HEIC: Format = format(
    "image/heic",
    "heic",
    "a HEIC photo, which has to be converted to PNG or JPEG first",
);
const AVIF: Format = format(
    "image/avif",
    "avif",
    "an AVIF image, which has to be converted to PNG or JPEG first",
);
const TIFF: Format = format(
    "image/tiff",
    "tiff",
    "a TIFF image, which has to be converted to PNG or JPEG first",
);
const JXL: Format = format(
    "image/jxl",
    "jxl",
    "a JPEG XL image, which has to be converted to PNG or JPEG first",
);
const ICON: Format = format(
    "image/x-icon",
    "ico",
    "a Windows icon, which has to be converted to PNG or JPEG first",
);
const PSD: Format = format(
    "image/vnd.adobe.photoshop",
    "psd",
    "a Photoshop document, not a plain picture",
);
const SVG: Format = format(
    "image/svg+xml",
    "svg",
    "an SVG drawing, which has to be read as text or rendered first",
);
const VIDEO: Format = format("video/mp4", "mp4", "a video, not a picture");
const ZIP: Format = format("application/zip", "zip", "a ZIP archive, not a picture");
const GZIP: Format = format(
    "application/gzip",
    "gz",
    "gzip-compressed data, not a picture",
);
const HTML: Format = format("text/html", "html", "an HTML page, not a picture");
const XML: Format = format("application/xml", "xml", "XML text, not a picture");
const JSON: Format = format("application/json", "json", "JSON text, not a picture");
const TEXT: Format = format("text/plain", "txt", "plain text, not a picture");
const LFS_POINTER: Format = Format {
    description: "a Git LFS pointer, not the picture that it points to",
    ..TEXT
};
const BASE64: Format = Format {
    description: "the base64 text of a picture, which has to be decoded first",
    ..TEXT
};
const UNKNOWN: Format = format(
    "application/octet-stream",
    "bin",
    "binary data in no known picture format",
);
const EMPTY: Format = Format {
    description: "empty (0 bytes)",
    ..UNKNOWN
};

/// How far a signature is looked for. PDF readers accept this much junk before theirs.
const HEAD_BYTES: usize = 1024;

/// The usual file name extension, without its dot, for a media type that `inspect` gave.
pub fn extension(media_type: &str) -> &'static str {
    [
        PNG, JPEG, GIF, WEBP, BMP, PDF, HEIC, AVIF, TIFF, JXL, ICON, PSD, SVG, VIDEO, ZIP, GZIP,
        HTML, XML, JSON, TEXT,
    ]
    .into_iter()
    .find(|format| format.media_type == media_type)
    .unwrap_or(UNKNOWN)
    .extension
}

impl Format {
    pub fn of(bytes: &[u8]) -> Self {
        let head = &bytes[..bytes.len().min(HEAD_BYTES)];
        match head {
            [] => EMPTY,
            [0x89, b'P', b'N', b'G', ..] => PNG,
            [0xff, 0xd8, 0xff, ..] => JPEG,
            [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => GIF,
            [
                b'R',
                b'I',
                b'F',
                b'F',
                _,
                _,
                _,
                _,
                b'W',
                b'E',
                b'B',
                b'P',
                ..,
            ] => WEBP,
            // The zeros are the top of the header's length; they keep out text that starts with "BM".
            [
                b'B',
                b'M',
                _,
                _,
                _,
                _,
                _,
                _,
                _,
                _,
                _,
                _,
                _,
                _,
                _,
                0,
                0,
                0,
                ..,
            ] => BMP,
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
            _ if head
                .iter()
                .all(|&byte| byte >= b' ' || b"\t\n\r\x0c\x1b".contains(&byte)) =>
            {
                of_text(head)
            }
            _ => UNKNOWN,
        }
    }
}

/// HEIC, AVIF and MP4 share one container, and name their kind in its list of brands.
fn of_brands(brands: &[u8]) -> Format {
    let has = |wanted: &[&[u8]]| brands.chunks(4).any(|brand| wanted.contains(&brand));
    if has(&[b"avif", b"avis"]) {
        AVIF
    } else if has(&[b"heic", b"heix", b"hevc", b"mif1", b"msf1"]) {
        HEIC
    } else {
        VIDEO
    }
}

fn of_text(head: &[u8]) -> Format {
    let text = String::from_utf8_lossy(head).to_ascii_lowercase();
    let text = text.trim_start_matches('\u{feff}').trim_start();
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| text.starts_with(prefix));
    if text.starts_with('<') {
        if ["<!doctype html", "<html", "<head", "<body"]
            .iter()
            .any(|tag| text.contains(tag))
        {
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
