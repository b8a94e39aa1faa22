//! The fonts that are installed on this machine, for SVG drawings and for PDFs that do not bring their own.
//!
//! They are listed when a file first needs one, which happens only in a child process.

use std::sync::{Arc, LazyLock};

use resvg::usvg::fontdb::{Database, FaceInfo, Family, Query, Style, Weight};
use skrifa::{FontRef, MetadataProvider};

/// The usual families of Windows, macOS and Linux, for each of the generic names.
const SANS_SERIF: [&str; 5] = [
    "Arial",
    "Helvetica",
    "Liberation Sans",
    "DejaVu Sans",
    "Noto Sans",
];
const SERIF: [&str; 5] = [
    "Times New Roman",
    "Times",
    "Liberation Serif",
    "DejaVu Serif",
    "Noto Serif",
];
const MONOSPACE: [&str; 5] = [
    "Consolas",
    "Menlo",
    "Liberation Mono",
    "DejaVu Sans Mono",
    "Noto Sans Mono",
];

static FONTS: LazyLock<Arc<Database>> = LazyLock::new(|| {
    let mut fonts = Database::new();
    fonts.load_system_fonts();
    if let Some(family) = installed_family(&fonts, &SANS_SERIF) {
        fonts.set_sans_serif_family(family);
    }
    if let Some(family) = installed_family(&fonts, &SERIF) {
        fonts.set_serif_family(family);
    }
    if let Some(family) = installed_family(&fonts, &MONOSPACE) {
        fonts.set_monospace_family(family);
    }
    Arc::new(fonts)
});

/// A font's file, and the font's index in it.
pub type FontFile = (Vec<u8>, u32);

/// Returns all installed fonts.
pub fn all() -> Arc<Database> {
    FONTS.clone()
}

/// Returns the font with this PostScript name.
pub fn named(name: &str) -> Option<FontFile> {
    read(FONTS.faces().find(|face| face.post_script_name == name)?)
}

/// Returns a font of the first of these families that is installed, or else any that has `character`.
pub fn covering(character: char, families: &[&str]) -> Option<FontFile> {
    let families: Vec<_> = families.iter().map(|name| Family::Name(name)).collect();
    let query = Query {
        families: &families,
        ..Query::default()
    };
    if let Some(id) = FONTS.query(&query) {
        return read(FONTS.face(id)?);
    }
    let faces = FONTS.faces().filter(|face| has_character(face, character));
    read(faces.min_by_key(|face| {
        let distance_from_regular = face.weight.0.abs_diff(Weight::NORMAL.0);
        (
            face.style != Style::Normal,
            distance_from_regular,
            &face.post_script_name,
        )
    })?)
}

/// Returns whether the installed fonts can draw all of a text.
pub fn can_draw(text: &str) -> bool {
    let mut characters: Vec<_> = text
        .chars()
        .filter(|letter| letter.is_alphanumeric())
        .collect();
    characters.sort_unstable();
    characters.dedup();
    for face in FONTS.faces() {
        if characters.is_empty() {
            break;
        }
        FONTS.with_face_data(face.id, |data, index| {
            characters.retain(|&character| !file_has_character(data, index, character));
        });
    }
    characters.is_empty()
}

fn has_character(face: &FaceInfo, character: char) -> bool {
    let has = |data: &[u8], index| file_has_character(data, index, character);
    FONTS.with_face_data(face.id, has) == Some(true)
}

fn file_has_character(data: &[u8], index: u32, character: char) -> bool {
    FontRef::from_index(data, index).is_ok_and(|font| font.charmap().map(character).is_some())
}

fn read(face: &FaceInfo) -> Option<FontFile> {
    FONTS.with_face_data(face.id, |data, index| (data.to_vec(), index))
}

/// Returns the first of these families that is installed, or else any that is.
fn installed_family(fonts: &Database, wanted: &[&str]) -> Option<String> {
    let installed = || {
        fonts
            .faces()
            .flat_map(|face| &face.families)
            .map(|(name, _)| name)
    };
    let found = wanted
        .iter()
        .find_map(|wanted| installed().find(|name| name == wanted));
    found.or_else(|| installed().min()).cloned()
}
