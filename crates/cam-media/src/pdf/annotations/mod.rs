//! Reads a page's form fields, comments and markup.
//!
//! An annotation may bring a stored appearance, which the PDF library draws. Many do not, or have
//! one from before the form was filled in, and leave the drawing to the viewer. [`overlay`] draws those.

mod field;
pub mod overlay;

use field::Field;
use hayro::{
    hayro_interpret::{RenderContent, TransformExt},
    hayro_syntax::{
        object::{Array, Dict, Name},
        page::Page,
    },
    kurbo::Rect,
};

use super::{fonts::Substitutes, letters, strings::text_of, text::compose};

/// The flags `Hidden` and `NoView`.
const INVISIBLE: u32 = 1 << 1 | 1 << 5;
/// This is several times the fields on a page of a tax form.
const MAX_ANNOTATIONS: usize = 2000;

/// An annotation that a viewer shows.
pub struct Annotation<'a> {
    dict: Dict<'a>,
    /// The name of its kind in the PDF standard, such as `Widget` or `Highlight`.
    subtype: String,
    /// Its place in the page's own coordinates, which count upwards.
    rect: Rect,
    field: Option<Field>,
    /// The text that its stored appearance shows.
    shown: String,
    /// Whether it has a stored appearance that is up to date.
    has_appearance: bool,
    /// Whether that appearance has letters that no font could draw.
    pub lacks_font: bool,
}

/// Returns the annotations of a page.
pub fn of_page<'a>(page: &Page<'a>, substitutes: &Substitutes) -> Vec<Annotation<'a>> {
    let Some(dicts) = page.raw().get::<Array<'a>>(b"Annots") else {
        return Vec::new();
    };
    let catalog = page.xref().get::<Dict<'a>>(page.xref().root_id());
    let form = catalog.and_then(|catalog| catalog.get::<Dict<'a>>(b"AcroForm"));
    let form = form.unwrap_or_default();
    let are_fields_stale = form.get(b"NeedAppearances") == Some(true);
    let to_display = page.initial_transform(true).to_kurbo();
    let mut unclaimed = letters::of_page(page, RenderContent::ANNOTATIONS, substitutes);

    let dicts = dicts.filter_iter::<Dict<'a>>().take(MAX_ANNOTATIONS);
    let mut annotations: Vec<_> = dicts
        .filter_map(|dict| Annotation::read(dict, &form))
        .collect();
    for annotation in &mut annotations {
        if !annotation.has_appearance || !annotation.may_show_text() {
            continue;
        }
        let place = to_display.transform_rect_bbox(annotation.rect);
        let own: Vec<_> = unclaimed
            .extract_if(.., |letter| place.contains(letter.middle()))
            .collect();
        annotation.shown = compose(&own);
        annotation.lacks_font = own.iter().any(|letter| letter.is_missing);
        if let Some(field) = &annotation.field {
            annotation.has_appearance = field.is_shown_by(&annotation.shown, are_fields_stale);
        }
    }
    annotations
}

impl<'a> Annotation<'a> {
    fn read(dict: Dict<'a>, form: &Dict<'a>) -> Option<Self> {
        let subtype = dict.get::<Name<'_>>(b"Subtype")?.as_str().to_owned();
        let is_invisible = dict.get::<u32>(b"F").unwrap_or(0) & INVISIBLE != 0;
        if is_invisible || subtype == "Link" || subtype == "Popup" {
            return None;
        }
        let [left, bottom, right, top] = dict.get::<[f64; 4]>(b"Rect")?;
        let appearances = dict.get::<Dict<'_>>(b"AP");
        Some(Self {
            rect: Rect::new(left, bottom, right, top).abs(),
            field: (subtype == "Widget").then(|| Field::read(&dict, form)),
            shown: String::new(),
            has_appearance: appearances.is_some_and(|appearances| appearances.contains_key(b"N")),
            lacks_font: false,
            subtype,
            dict,
        })
    }

    /// Returns what it adds to the page's text, such as `City: Lisbon` or `[Highlight] Check this.`
    pub fn line(&self) -> Option<String> {
        let is_shown = self.has_appearance && !self.shown.is_empty();
        if let Some(field) = &self.field {
            return field.line(is_shown.then_some(&self.shown));
        }
        let text = if is_shown {
            self.shown.clone()
        } else {
            self.comment()
        };
        (!text.is_empty()).then(|| format!("[{}] {text}", self.subtype))
    }

    fn comment(&self) -> String {
        let contents = self.dict.get(b"Contents").and_then(|text| text_of(&text));
        contents.unwrap_or_default().trim().to_owned()
    }

    /// Markup lies over text of others, which it must not claim as its own.
    fn may_show_text(&self) -> bool {
        !matches!(
            &*self.subtype,
            "Highlight"
                | "Underline"
                | "StrikeOut"
                | "Squiggly"
                | "Ink"
                | "Square"
                | "Circle"
                | "Text"
        )
    }
}
