//! Reads the fetch tool's arguments as models really write them.

use cam_api::AttachmentId;
use cam_core::tool_calls::{MAX_NAMED, read_ids, read_list};
use serde_json::Value;

pub struct Arguments {
    pub ids: Vec<AttachmentId>,
    /// The left edge, the top edge, the width and the height.
    pub region: Option<[u32; 4]>,
    pub pages: Option<Vec<u32>>,
    pub overview: bool,
    pub save: bool,
    pub text: bool,
}

/// An argument that cannot be read.
pub struct BadArgument {
    pub name: &'static str,
    /// An example of a good value.
    pub example: &'static str,
}

const BAD_IDS: BadArgument = BadArgument {
    name: "ids",
    example: r#"["IMG-001", "IMG-002"]"#,
};

const BAD_REGION: BadArgument = BadArgument {
    name: "region",
    example: "[x, y, width, height]",
};

const BAD_PAGES: BadArgument = BadArgument {
    name: "pages",
    example: r#""2-4,9""#,
};

impl Arguments {
    pub fn read(arguments: &Value) -> Result<Self, BadArgument> {
        let is_set = |name: &str| arguments[name] == true || arguments[name] == "true";
        let mut read = Self {
            ids: read_ids(&arguments["ids"]).ok_or(BAD_IDS)?,
            region: None,
            pages: None,
            overview: is_set("overview"),
            save: is_set("save"),
            text: is_set("text"),
        };
        if read.ids.is_empty() && !read.overview {
            return Err(BAD_IDS);
        }
        // Some models fill in every optional argument with an empty value, or with zeros.
        let region = read_list(&arguments["region"]);
        if !region.is_empty() {
            read.region = Some(read_region(&region).ok_or(BAD_REGION)?);
            read.region.take_if(|region| *region == [0; 4]);
        }
        let pages = read_list(&arguments["pages"]);
        if !pages.is_empty() {
            read.pages = Some(read_pages(&pages).ok_or(BAD_PAGES)?);
        }
        Ok(read)
    }
}

fn read_region(items: &[String]) -> Option<[u32; 4]> {
    let mut numbers = Vec::new();
    for item in items {
        let number = item.parse::<f64>().ok().filter(|&number| number >= 0.0)?;
        numbers.push(number.round() as u32);
    }
    numbers.try_into().ok()
}

fn read_pages(items: &[String]) -> Option<Vec<u32>> {
    let mut pages = Vec::new();
    for item in items {
        let (first, last) = item.split_once(['-', '–', '~']).unwrap_or((item, item));
        let range = first.trim().parse::<u32>().ok()?..=last.trim().parse().ok()?;
        pages.extend(range.take(MAX_NAMED - pages.len()));
    }
    if pages.is_empty() { None } else { Some(pages) }
}
