//! The limits on what one request may hold.

use serde::{Deserialize, Serialize};

use crate::units::ByteSize;

/// The limits in force for a request. Sizes are those of base64, which is what endpoints measure.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// The largest request.
    pub request_bytes: ByteSize,
    /// The most images in a request. It is zero for a model without vision.
    pub images: u64,
    /// The largest image.
    pub image_bytes: ByteSize,
    /// The longest edge of an image, in pixels.
    pub image_edge: u64,
    /// The most pages of all PDFs in a request. It is zero for a model that reads none.
    pub pdf_pages: u64,
}

/// Names one of the fields of [`Limits`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    /// The size of a request.
    RequestBytes,
    /// The number of images.
    Images,
    /// The size of one image.
    ImageBytes,
    /// The edge of one image.
    ImageEdge,
    /// The number of PDF pages.
    PdfPages,
}

impl Limit {
    /// Every limit.
    pub const ALL: [Self; 5] = [
        Self::RequestBytes,
        Self::Images,
        Self::ImageBytes,
        Self::ImageEdge,
        Self::PdfPages,
    ];

    /// Returns the name that the settings and the store use.
    pub const fn name(self) -> &'static str {
        match self {
            Self::RequestBytes => "request_bytes",
            Self::Images => "images",
            Self::ImageBytes => "image_bytes",
            Self::ImageEdge => "image_edge",
            Self::PdfPages => "pdf_pages",
        }
    }

    /// Returns whether it counts images or pages, so that only leaving some out can meet it.
    pub fn is_count(self) -> bool {
        matches!(self, Self::Images | Self::PdfPages)
    }

    /// Returns the limit with this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|limit| limit.name() == name)
    }
}

impl Limits {
    /// Returns one limit.
    pub fn get(&self, limit: Limit) -> u64 {
        match limit {
            Limit::RequestBytes => self.request_bytes.0,
            Limit::Images => self.images,
            Limit::ImageBytes => self.image_bytes.0,
            Limit::ImageEdge => self.image_edge,
            Limit::PdfPages => self.pdf_pages,
        }
    }

    /// Lowers one limit to `value`, unless it is lower already.
    pub fn lower(&mut self, limit: Limit, value: u64) {
        let field = match limit {
            Limit::RequestBytes => &mut self.request_bytes.0,
            Limit::Images => &mut self.images,
            Limit::ImageBytes => &mut self.image_bytes.0,
            Limit::ImageEdge => &mut self.image_edge,
            Limit::PdfPages => &mut self.pdf_pages,
        };
        *field = value.min(*field);
    }
}
