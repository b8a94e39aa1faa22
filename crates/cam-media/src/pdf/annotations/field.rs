//! The name and the value of a form field.

use hayro::hayro_syntax::object::{Array, Dict, Object};

use crate::pdf::strings::text_of;

/// Some of the flags in `Ff`.
const MULTILINE: u32 = 1 << 12;
const PASSWORD: u32 = 1 << 13;
const PUSH_BUTTON: u32 = 1 << 16;
const COMBO_BOX: u32 = 1 << 17;
/// Fields nest far less deeply. This ends a loop of parents.
const MAX_DEPTH: usize = 16;

/// A form field, as one of its widgets shows it.
pub struct Field {
    name: String,
    /// It is empty if the field has not been filled in.
    pub value: String,
    pub kind: FieldKind,
    /// The operators that set its font and its colour.
    pub style: String,
    /// It is 0 for left, 1 for centred and 2 for right.
    pub alignment: u8,
    /// Whether its appearance shows all its options, and not only its value.
    is_list_box: bool,
    /// Whether it is a text field or a combo box whose value is empty.
    is_blank: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FieldKind {
    OneLine,
    ManyLines,
    /// A check box or a radio button, and whether this widget is the one that is on.
    Choice(bool),
}

impl Field {
    /// Reads a widget, which inherits from its parents and then from the form.
    pub fn read<'a>(widget: &Dict<'a>, form: &Dict<'a>) -> Self {
        let parents = std::iter::successors(Some(widget.clone()), |dict| dict.get(b"Parent"));
        let mut ancestry: Vec<_> = parents.take(MAX_DEPTH).collect();
        ancestry.push(form.clone());
        let object = |key: &str| ancestry.iter().find_map(|dict| dict.get::<Object<'a>>(key));
        let text = |key: &str| object(key).and_then(|object| text_of(&object));

        let flags = object("Ff")
            .and_then(Object::into_i32)
            .unwrap_or(0)
            .cast_unsigned();
        let options = object("Opt").and_then(Object::into_array);
        let mut value = match object("V") {
            Some(Object::Array(values)) => {
                let values = values.filter_iter().filter_map(|value| text_of(&value));
                let labels: Vec<_> = values.map(|value| label_of(value, &options)).collect();
                labels.join(", ")
            }
            _ => label_of(text("V").unwrap_or_default(), &options),
        };
        let field_type = text("FT").unwrap_or_default();
        let is_list_box = field_type == "Ch" && flags & COMBO_BOX == 0;
        let is_blank = value.is_empty() && matches!(&*field_type, "Tx" | "Ch") && !is_list_box;
        if flags & (PASSWORD | PUSH_BUTTON) != 0 {
            value.clear();
        }
        let kind = if field_type == "Btn" {
            let state = text("AS").unwrap_or_else(|| value.clone());
            let is_on = !state.is_empty() && state != "Off";
            // The text has to agree with the picture, which follows the state.
            if !is_on && !value.is_empty() && value != "Off" {
                // In a group, the button that is on gives the value.
                let is_whole_field = widget.contains_key(b"T");
                value = if is_whole_field { state } else { String::new() };
            }
            FieldKind::Choice(is_on)
        } else if flags & MULTILINE != 0 {
            FieldKind::ManyLines
        } else {
            FieldKind::OneLine
        };
        // The tooltip is meant for people, and the name often is not.
        let tooltip = text("TU").filter(|tooltip| !tooltip.is_empty());
        Self {
            name: tooltip.or_else(|| text("T")).unwrap_or_default(),
            value,
            kind,
            style: text("DA").unwrap_or_default(),
            alignment: object("Q").and_then(Object::into_u8).unwrap_or(0),
            is_list_box,
            is_blank,
        }
    }

    /// Returns whether a stored appearance with this text shows the value. It may differ and still
    /// be right, since a form may format numbers and dates, unless the form says that it is stale.
    pub fn is_shown_by(&self, shown: &str, is_form_stale: bool) -> bool {
        if self.is_blank && is_form_stale {
            return shown.is_empty();
        }
        if matches!(self.kind, FieldKind::Choice(_)) || self.value.is_empty() {
            return true;
        }
        let visible = |text: &str| text.split_whitespace().collect::<String>();
        visible(shown) == visible(&self.value) || !shown.is_empty() && !is_form_stale
    }

    /// Returns its name and its value. `shown` is the text of an appearance that is up to date.
    pub fn line(&self, shown: Option<&String>) -> Option<String> {
        let value = match (self.kind, shown) {
            (FieldKind::Choice(_), _) | (_, None) => &self.value,
            _ if self.is_list_box => &self.value,
            (_, Some(shown)) => shown,
        };
        (!value.is_empty()).then(|| format!("{}: {value}", self.name))
    }
}

/// A list may store a code as its value, and pair each code with the words that it shows.
fn label_of(value: String, options: &Option<Array<'_>>) -> String {
    let pairs = options.iter().flat_map(Array::filter_iter::<Array<'_>>);
    for pair in pairs {
        let mut texts = pair.filter_iter().filter_map(|text| text_of(&text));
        if texts.next().as_ref() == Some(&value) {
            return texts.next().unwrap_or(value);
        }
    }
    value
}
