//! Reads `cam_view_image`'s arguments as models really write them.

use cam_api::AttachmentId;
use serde_json::Value;

/// Of the IDs or pages that one call may name.
const MAX_NAMED: usize = 2000;

pub struct Arguments {
    pub ids: Vec<AttachmentId>,
    pub region: Option<[u32; 4]>,
    pub pages: Option<Vec<u32>>,
    pub overview: bool,
    pub save: bool,
}

/// An argument's name, and an example of a good value.
pub struct Bad(pub &'static str, pub &'static str);

impl Arguments {
    pub fn read(arguments: &Value) -> Result<Self, Bad> {
        // Some models fill in every optional argument with an empty value.
        let given = |name: &str| {
            Some(&arguments[name]).filter(|value| {
                !value.is_null()
                    && **value != ""
                    && value.as_array().is_none_or(|all| !all.is_empty())
            })
        };
        let flag = |name: &str| arguments[name] == true || arguments[name] == "true";
        let overview = flag("overview");
        let ids = ids(&arguments["ids"])
            .filter(|ids| overview || !ids.is_empty())
            .ok_or(Bad("ids", r#"["IMG-001", "IMG-002"]"#))?;
        let region = given("region")
            .map(|value| region(value).ok_or(Bad("region", "[x, y, width, height]")))
            .transpose()?;
        let pages = given("pages")
            .map(|value| pages(value).ok_or(Bad("pages", r#""2-4,9""#)))
            .transpose()?;
        Ok(Self {
            ids,
            region: region.filter(|region| *region != [0; 4]),
            pages,
            overview,
            save: flag("save"),
        })
    }
}

/// The items of a list, or of a string that spells one.
fn items(value: &Value) -> Vec<String> {
    let spelled = value.as_str().map_or_else(
        || {
            if value.is_null() {
                String::new()
            } else {
                value.to_string()
            }
        },
        str::to_owned,
    );
    spelled
        .split([',', '，', '[', ']', '"', '\''])
        .map(str::trim)
        .filter(|item| !item.is_empty())
        .map(str::to_owned)
        .collect()
}

/// Without repeats. `IMG-001~IMG-009` is a range.
pub fn ids(value: &Value) -> Option<Vec<AttachmentId>> {
    let mut ids = Vec::new();
    for item in items(value) {
        let (first, last) = item
            .split_once('~')
            .or(item.split_once(".."))
            .unwrap_or((&item, &item));
        let (first, last): (AttachmentId, AttachmentId) = (first.parse().ok()?, last.parse().ok()?);
        for id in (first.number..=last.number)
            .take(MAX_NAMED - ids.len())
            .map(|number| AttachmentId { number, ..first })
        {
            ids.extend(Some(id).filter(|id| !ids.contains(id)));
        }
    }
    Some(ids)
}

fn region(value: &Value) -> Option<[u32; 4]> {
    let numbers = items(value)
        .iter()
        .map(|item| {
            item.parse::<f64>()
                .ok()
                .filter(|number| *number >= 0.0)
                .map(|number| number.round() as u32)
        })
        .collect::<Option<Vec<_>>>();
    numbers?.try_into().ok()
}

fn pages(value: &Value) -> Option<Vec<u32>> {
    let mut pages = Vec::new();
    for item in items(value) {
        let (first, last) = item.split_once(['-', '–', '~']).unwrap_or((&item, &item));
        pages.extend(
            (first.trim().parse::<u32>().ok()?..=last.trim().parse().ok()?)
                .take(MAX_NAMED - pages.len()),
        );
    }
    Some(pages).filter(|pages| !pages.is_empty())
}
