//! What an endpoint accepts, and at what price.
//!
//! One table of rules answers this: `builtin.toml`, followed by the rules in the user's settings.
//! No other module looks at the name of a host or a model.

mod limits;
mod model_version;

use std::sync::LazyLock;

pub use limits::{Limit, Limits};
pub use model_version::ModelVersion;
use serde::Deserialize;

use crate::{
    formats::Format,
    request::PDF,
    state::FileInfo,
    units::{ByteSize, Tokens},
};

/// The media types that every model with vision reads.
pub const PLAIN_IMAGE_TYPES: [&str; 2] = ["image/png", "image/jpeg"];
/// Among an endpoint's image types, this stands for any picture that `cam` cannot convert.
const OTHER_PICTURES: &str = "other";
/// The picture formats that `cam` has no decoder for, although an endpoint may have one.
const UNDECODED_TYPES: [&str; 5] = [
    "image/heic",
    "image/avif",
    "image/jxl",
    "image/jp2",
    "image/x-portable-anymap",
];
/// No endpoint is known to refuse an image whose edges have at least this many pixels.
pub const PLAIN_SHORT_EDGE: u32 = 32;

/// Declares [`Profile`] with its defaults, and [`Rule`] with an optional copy of each field.
macro_rules! profile {
    ($($(#[$doc:meta])* $field:ident: $type:ty = $default:expr,)*) => {
        /// The facts about one model at one endpoint. The defaults are for a server that is not known.
        #[derive(Debug, Clone, PartialEq)]
        pub struct Profile {
            $($(#[$doc])* pub $field: $type,)*
        }

        impl Default for Profile {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        /// One row of the table: which requests it is about, and which facts it sets for them.
        #[derive(Debug, Clone, Default, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct Rule {
            /// The wire formats that it is about. An empty list stands for all.
            pub format: Vec<Format>,
            /// The host that it is about, with or without a port.
            pub host: Option<String>,
            /// How the name of the program that answers must begin.
            pub server: Option<String>,
            /// How the id of the model's latest tool call must begin.
            pub call_id: Option<String>,
            /// The model's name must contain one of these. An empty list stands for all models.
            pub model: Vec<String>,
            /// The model's name must contain none of these.
            pub except: Vec<String>,
            /// The first version of the model that it is about.
            pub since: Option<ModelVersion>,
            $($(#[$doc])* pub $field: Option<$type>,)*
        }

        impl Rule {
            fn apply(&self, profile: &mut Profile) {
                $(if let Some(value) = &self.$field {
                    profile.$field = value.clone();
                })*
            }
        }
    };
}

profile! {
    /// The largest request. 16 MB also fits ChatGPT's WebSocket messages of 16 MiB.
    request_bytes: ByteSize = ByteSize(16_000_000),
    /// The largest request that has a PDF of the current turn, since a PDF cannot be shrunk.
    pdf_request_bytes: ByteSize = ByteSize(50_000_000),
    /// The most images in a request. It is zero for a model without vision.
    images: u64 = 1500,
    /// The largest image, in base64.
    image_bytes: ByteSize = ByteSize(16_000_000),
    /// The longest edge of an image, in pixels.
    image_edge: u64 = 6000,
    /// The most pages of all PDFs in a request. It is zero for a model that reads none.
    pdf_pages: u64 = 1000,
    /// The media types of the images that are accepted as they are. With `other`, a picture that
    /// `cam` cannot convert is tried as it is, since the model would otherwise not see it at all.
    image_types: Vec<String> =
        ["image/png", "image/jpeg", "image/webp", "image/gif", OTHER_PICTURES].map(String::from).into(),
    /// The shortest edge of an image, in pixels. A smaller image is padded.
    image_short_edge: u32 = 1,
    /// Whether a file inside a tool's result reaches the model. If not, it goes in a user message.
    files_in_tool_results: bool = true,
    /// Whether the model is shown the tools that a request groups in a namespace.
    namespace_tools: bool = true,
    /// Whether that is only supposed, so that the model is also told how to ask without a tool.
    may_drop_namespaces: bool = true,
    /// Whether it may drop a PDF without an error, so that the model is told how to get the text.
    may_drop_pdfs: bool = false,
    /// Whether a GIF may have several frames.
    animated_gifs: bool = true,
    /// Whether a privileged message may stand in the middle of the history.
    system_messages: bool = false,
    /// Whether such a message may be lost without an error, even though the agent sends some.
    drops_system_messages: bool = false,
    /// Whether a block of thinking is valid only while everything before it is unchanged.
    binds_thinking: bool = false,
    /// The price of writing a token to the cache, as a multiple of the plain input price.
    cache_write: f64 = 1.0,
    /// The same price, for a lifetime of an hour or more.
    cache_write_long: f64 = 1.0,
    /// The price of reading a token from the cache, as a multiple of the plain input price.
    cache_read: f64 = 0.1,
    /// The lifetime of the cache, where the request does not name one.
    cache_seconds: u64 = 600,
    /// Whether cached prefixes end only at breakpoints and where a request ended.
    cache_needs_breakpoints: bool = false,
    /// Whether `cam` may add cache breakpoints of its own.
    accepts_breakpoints: bool = false,
    /// The side of the squares in which an image is counted, in pixels.
    patch_pixels: u32 = 32,
    /// The edge to which an image is scaled down before it is counted.
    patch_edge: u32 = 6000,
    /// The most squares that one image counts as.
    max_patches: u64 = 10_000,
    /// The tokens that each square counts as.
    patch_tokens: f64 = 1.2,
    /// The tokens that a PDF's page counts as, with its text and its picture.
    page_tokens: Tokens = Tokens(2500),
}

/// The model and the server that a request is for.
#[derive(Debug, Clone, Copy)]
pub struct Endpoint<'a> {
    /// The wire format of the request.
    pub format: Format,
    /// The upstream's host, with its port if the URL names one.
    pub upstream: &'a str,
    /// The host of the provider behind a gateway, where the request shows which it is.
    pub vendor_host: Option<&'a str>,
    /// The name of the model.
    pub model: &'a str,
    /// The program that has answered there before. It is empty if that is not known.
    pub server: &'a str,
    /// The id of the model's latest tool call, which shows who made it. It is empty before the first.
    pub call_id: &'a str,
}

impl<'a> Endpoint<'a> {
    /// Returns an endpoint of which no request or reply has shown anything more.
    pub fn new(format: Format, upstream: &'a str, model: &'a str) -> Self {
        Self {
            format,
            upstream,
            vendor_host: None,
            model,
            server: "",
            call_id: "",
        }
    }
}

impl Profile {
    /// Looks an endpoint up in the built-in rules, and then in the user's.
    pub fn of(endpoint: Endpoint<'_>, user_rules: &[Rule]) -> Self {
        let model = endpoint.model.to_ascii_lowercase();
        let version = ModelVersion::in_name(&model);
        let mut profile = Self::default();
        for rule in BUILTIN.iter().chain(user_rules) {
            if rule.is_for_server(endpoint) && rule.is_for_model(&model, version) {
                rule.apply(&mut profile);
                if let (Some(size), None) = (rule.request_bytes, rule.pdf_request_bytes) {
                    profile.pdf_request_bytes = size;
                }
            }
        }
        profile
    }

    /// Returns the limits on what one request may hold.
    pub fn limits(&self) -> Limits {
        Limits {
            request_bytes: self.request_bytes,
            images: self.images,
            image_bytes: self.image_bytes,
            image_edge: self.image_edge,
            pdf_pages: self.pdf_pages,
        }
    }

    /// Narrows the images that are accepted to those that every model with vision reads.
    pub fn keep_to_plain_images(&mut self) {
        self.image_types = PLAIN_IMAGE_TYPES.map(String::from).into();
        self.image_short_edge = self.image_short_edge.max(PLAIN_SHORT_EDGE);
    }

    /// Returns whether the endpoint reads files of this type as they are.
    pub fn accepts_type_of(&self, file: &FileInfo) -> bool {
        if file.media_type == "image/gif" && file.animated && !self.animated_gifs {
            return false;
        }
        let lists = |name: &str| self.image_types.iter().any(|listed| listed == name);
        file.media_type == PDF
            || lists(&file.media_type)
            || lists(OTHER_PICTURES) && lacks_only_decoder(file)
    }

    /// Returns whether the endpoint may be able to read a file, either as it is or as a copy.
    pub fn may_read(&self, file: &FileInfo) -> bool {
        file.defect.is_none() || lacks_only_decoder(file) && self.accepts_type_of(file)
    }
}

/// Returns whether a file is a picture with no fault but that `cam` cannot decode it.
fn lacks_only_decoder(file: &FileInfo) -> bool {
    let is_rare_kind = file.defect_kind.as_deref() == Some("unsupported");
    // No endpoint draws an SVG, and the model can read one as text.
    let is_drawing = file.media_type == "image/svg+xml";
    UNDECODED_TYPES.contains(&file.media_type.as_str()) || is_rare_kind && !is_drawing
}

impl Rule {
    /// Sets one of the limits.
    pub fn set_limit(&mut self, limit: Limit, value: u64) {
        match limit {
            Limit::RequestBytes => self.request_bytes = Some(ByteSize(value)),
            Limit::Images => self.images = Some(value),
            Limit::ImageBytes => self.image_bytes = Some(ByteSize(value)),
            Limit::ImageEdge => self.image_edge = Some(value),
            Limit::PdfPages => self.pdf_pages = Some(value),
        }
    }

    fn is_for_server(&self, endpoint: Endpoint<'_>) -> bool {
        if !self.format.is_empty() && !self.format.contains(&endpoint.format) {
            return false;
        }
        let begins_as = |text: &str, start: &Option<String>| {
            start.as_ref().is_none_or(|start| text.starts_with(start))
        };
        if !begins_as(endpoint.server, &self.server) || !begins_as(endpoint.call_id, &self.call_id)
        {
            return false;
        }
        let Some(wanted) = &self.host else {
            return true;
        };
        let without_port = endpoint.upstream.rsplit_once(':').map(|(host, _)| host);
        [Some(endpoint.upstream), without_port, endpoint.vendor_host]
            .into_iter()
            .flatten()
            .any(|host| host.eq_ignore_ascii_case(wanted))
    }

    fn is_for_model(&self, model: &str, version: ModelVersion) -> bool {
        let is_in_name = |part: &String| model.contains(&part.to_ascii_lowercase());
        let is_named = self.model.is_empty() || self.model.iter().any(is_in_name);
        let is_excepted = self.except.iter().any(is_in_name);
        is_named && !is_excepted && self.since.is_none_or(|since| version >= since)
    }
}

static BUILTIN: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct Table {
        endpoints: Vec<Rule>,
    }
    let table = toml_edit::de::from_str::<Table>(include_str!("builtin.toml"));
    table.expect("the built-in rules are valid").endpoints
});
