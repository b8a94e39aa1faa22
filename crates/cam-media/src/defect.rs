//! The reasons why a file cannot be decoded.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{file_type::FileType, geometry::Size};

/// What is wrong with a file. Its text is in English, completes "the file is ...", and never quotes
/// the file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Defect {
    /// It is another kind of file than those that can be decoded.
    WrongType(FileType),
    /// It may be sound, but is of a rare kind that cannot be converted faithfully.
    Unsupported(FileType),
    /// It ends too early.
    CutOff(FileType),
    /// Its data makes no sense.
    Corrupt(FileType),
    /// Its header gives a size that only a decompression bomb has.
    TooManyPixels(FileType, Size),
    /// It makes the decoder panic.
    StopsDecoder,
    /// Converting it takes more time or memory than it is given.
    TooComplex(FileType),
    /// It is a PDF that opens only with a password.
    Encrypted,
    /// It is a PDF without any pages.
    NoPages,
}

impl Defect {
    /// Returns the name by which `locales/` translates it. Names are stored, so they never change.
    pub fn name(self) -> &'static str {
        match self {
            Self::WrongType(file_type) => file_type.name(),
            Self::Unsupported(_) => "unsupported",
            Self::TooComplex(_) => "too-complex",
            Self::CutOff(_) => "cut-off",
            Self::Corrupt(_) => "corrupt",
            Self::TooManyPixels(..) => "too-many-pixels",
            Self::StopsDecoder => "stops-decoder",
            Self::Encrypted => "encrypted",
            Self::NoPages => "no-pages",
        }
    }
}

impl fmt::Display for Defect {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::WrongType(file_type) => write!(out, "{file_type}"),
            Self::Unsupported(FileType::Svg) => write!(
                out,
                "an SVG drawing that cam cannot draw faithfully, so it has to be read as text"
            ),
            Self::Unsupported(FileType::Jpeg) => write!(
                out,
                "a JPEG image with arithmetic, lossless or 12-bit coding, which cam cannot decode"
            ),
            Self::Unsupported(file_type) => write!(
                out,
                "{file_type} of a kind that has to be converted to PNG or JPEG first"
            ),
            Self::TooComplex(file_type) => {
                write!(out, "{file_type} that is too complex to convert")
            }
            Self::CutOff(file_type) => write!(out, "{file_type} that is cut off before its end"),
            Self::Corrupt(file_type) => write!(out, "{file_type} with corrupt data"),
            Self::TooManyPixels(file_type, (width, height)) => write!(
                out,
                "{file_type} that claims {width}x{height} pixels, too many to decode"
            ),
            Self::StopsDecoder => write!(out, "damaged in a way that stops the decoder"),
            Self::Encrypted => write!(out, "an encrypted PDF that needs a password"),
            Self::NoPages => write!(out, "a PDF without any pages"),
        }
    }
}
