//! What an endpoint accepts: the providers' published limits, the user's settings, and what refusals taught us.

use serde::{Deserialize, Serialize};

use crate::view::Format;

const MB: u64 = 1_000_000;

/// Sizes are lengths of base64, which is what the endpoints measure.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    pub request_bytes: u64,
    /// Zero for a model without vision.
    pub images: u64,
    pub image_bytes: u64,
    pub image_edge: u64,
    /// Of all PDFs in a request together. Zero for a model that reads none.
    pub pdf_pages: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    RequestBytes,
    Images,
    ImageBytes,
    ImageEdge,
    PdfPages,
}

impl Limit {
    pub const ALL: [Self; 5] = [
        Self::RequestBytes,
        Self::Images,
        Self::ImageBytes,
        Self::ImageEdge,
        Self::PdfPages,
    ];
    pub const NAMES: [&str; 5] = [
        "request_bytes",
        "images",
        "image_bytes",
        "image_edge",
        "pdf_pages",
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|limit| limit.name() == name)
    }
}

impl Limits {
    /// For an unknown host, what is safe on every known one. 16 MB also fits ChatGPT's 16 MiB WebSocket messages.
    pub fn of(format: Format, host: &str) -> Self {
        let (images, image_bytes, image_edge, pdf_pages) = match format {
            // The edges are those for requests of over 20 images, so that the 21st changes nothing before it.
            Format::Messages if host == "api.anthropic.com" => (100, 10 * MB, 3000, 100),
            Format::Messages => (100, 5 * MB, 2000, 100),
            Format::Responses | Format::Chat => (1500, 16 * MB, 6000, 1000),
            Format::Gemini => (3000, 7 * MB, 8000, 1000),
        };
        Self {
            request_bytes: 16 * MB,
            images,
            image_bytes,
            image_edge,
            pdf_pages,
        }
    }

    pub fn get_mut(&mut self, limit: Limit) -> &mut u64 {
        match limit {
            Limit::RequestBytes => &mut self.request_bytes,
            Limit::Images => &mut self.images,
            Limit::ImageBytes => &mut self.image_bytes,
            Limit::ImageEdge => &mut self.image_edge,
            Limit::PdfPages => &mut self.pdf_pages,
        }
    }

    pub fn lower(&mut self, limit: Limit, value: u64) {
        let slot = self.get_mut(limit);
        *slot = value.min(*slot);
    }
}
