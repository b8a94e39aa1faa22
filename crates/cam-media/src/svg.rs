//! Draws SVG. Invariant: a drawing loads nothing from the disk or the network, apart from the
//! installed fonts.

mod css;

use std::borrow::Cow;

use resvg::{
    tiny_skia::{Pixmap, PixmapMut, Transform},
    usvg::{FontdbResolver, Options, Resolvers, Tree, roxmltree},
};

use crate::{
    geometry::{Size, shrink_into},
    system_fonts,
};

/// A drawing has no pixels of its own to keep, so a larger one is drawn at this size.
const MAX_SIZE: Size = (4096, 4096);
/// A drawing that states no width is enlarged to this edge, since its units may be of any size.
const MIN_SCALABLE_EDGE: f32 = 512.0;

/// A drawing that has been parsed.
pub struct Svg {
    tree: Tree,
    has_width: bool,
    /// Whether its picture would lack some of its words.
    pub loses_text: bool,
    /// Whether its picture would have wrong colours, or lack a part that is in another file.
    pub loses_graphics: bool,
}

impl Svg {
    /// Returns `None` if the text is not well-formed SVG.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim_start_matches('\u{feff}').trim_start();
        let original = parse_xml(text)?;
        let resolved = css::resolve_functions(&original);
        let xml = match &resolved {
            Some(text) => parse_xml(text)?,
            None => original,
        };

        let fonts = FontdbResolver::new(system_fonts::all);
        let mut resolvers = Resolvers {
            font: &fonts,
            ..Resolvers::default()
        };
        // The default would read any picture on the disk that the drawing names.
        resolvers.image_href.resolve_string = Box::new(|_, _, _| None);
        let options = Options {
            // These are a browser's defaults.
            font_size: 16.0,
            ..Options::default()
        };
        let width = xml.root_element().attribute("width");
        Some(Self {
            has_width: width.is_some_and(|width| !width.ends_with('%')),
            tree: Tree::from_xmltree(&xml, &options, &resolvers).ok()?,
            loses_text: loses_text(&xml),
            loses_graphics: css::has_unknown_colour(&xml)
                || xml.descendants().any(needs_another_file),
        })
    }

    /// Returns the size at which it is drawn, in pixels.
    pub fn size(&self) -> Size {
        let mut size = self.tree.size();
        let factor = MIN_SCALABLE_EDGE / size.width().max(size.height());
        if !self.has_width && factor > 1.0 {
            size = size.scale_by(factor).unwrap_or(size);
        }
        let size = size.to_int_size();
        shrink_into((size.width(), size.height()), MAX_SIZE)
    }

    /// Returns its RGBA pixels, with alpha that is not premultiplied.
    pub fn pixels(&self) -> Option<Vec<u8>> {
        let (width, height) = self.size();
        let mut pixmap = Pixmap::new(width, height)?;
        let natural = self.tree.size();
        let transform = Transform::from_scale(
            width as f32 / natural.width(),
            height as f32 / natural.height(),
        );
        resvg::render(&self.tree, transform, &mut pixmap.as_mut());
        Some(pixmap.take_demultiplied())
    }

    /// Draws it over opaque RGBA pixels, one unit to a pixel.
    pub fn draw_over(&self, pixels: &mut [u8], (width, height): Size) {
        if let Some(mut pixmap) = PixmapMut::from_bytes(pixels, width, height) {
            resvg::render(&self.tree, Transform::identity(), &mut pixmap);
        }
    }
}

/// Returns the text of an SVG file, or `None` if it declares an encoding that we cannot read.
pub fn decode_text(bytes: &[u8]) -> Option<Cow<'_, str>> {
    if let Ok(text) = str::from_utf8(bytes) {
        return Some(text.into());
    }
    // Older drawing programs write Latin-1, and do not always say so.
    let text: String = bytes.iter().copied().map(char::from).collect();
    let first_tag = text.split('>').next().unwrap_or_default();
    let declared = first_tag
        .split_once("encoding")
        .and_then(|(_, rest)| rest.split(['"', '\'']).nth(1));
    let is_latin_1 = declared.is_none_or(|name| {
        let names = ["iso-8859-1", "latin1", "windows-1252", "us-ascii", "utf-8"];
        names.contains(&&*name.to_ascii_lowercase())
    });
    is_latin_1.then_some(text.into())
}

fn parse_xml(text: &str) -> Option<roxmltree::Document<'_>> {
    let options = roxmltree::ParsingOptions {
        allow_dtd: true,
        ..Default::default()
    };
    roxmltree::Document::parse_with_options(text, options).ok()
}

fn needs_another_file(node: roxmltree::Node<'_, '_>) -> bool {
    if !matches!(node.tag_name().name(), "image" | "feImage" | "use") {
        return false;
    }
    let link = node
        .attributes()
        .find(|attribute| attribute.name() == "href");
    let target = link.map_or("", |link| link.value().trim());
    !target.is_empty() && !target.starts_with('#') && !target.starts_with("data:")
}

/// Returns whether a `switch` offers text or a picture in the place of this HTML.
fn has_fallback(html: roxmltree::Node<'_, '_>) -> bool {
    let is_in_switch = html
        .parent()
        .is_some_and(|parent| parent.tag_name().name() == "switch");
    let alternatives = html.next_siblings().skip(1);
    is_in_switch
        && alternatives
            .flat_map(|alternative| alternative.descendants())
            .any(|node| matches!(node.tag_name().name(), "text" | "image"))
}

/// Words are lost if no installed font has them, or if they are HTML with no SVG to fall back on.
fn loses_text(xml: &roxmltree::Document<'_>) -> bool {
    let mut words = String::new();
    for node in xml.descendants().filter(|node| node.is_text()) {
        let text = node.text().unwrap_or_default().trim();
        let enclosing = |name| {
            node.ancestors()
                .find(|outer| outer.tag_name().name() == name)
        };
        if text.is_empty() {
            continue;
        }
        if enclosing("foreignObject").is_some_and(|html| !has_fallback(html)) {
            return true;
        }
        if enclosing("text").is_some() {
            words.push_str(text);
        }
    }
    !words.is_empty() && !system_fonts::can_draw(&words)
}
