//! Draws SVG. Invariant: a drawing loads nothing from the disk or the network, apart from the
//! installed fonts.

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
}

impl Svg {
    /// Returns `None` if the text is not well-formed SVG.
    pub fn parse(text: &str) -> Option<Self> {
        let xml_options = roxmltree::ParsingOptions {
            allow_dtd: true,
            ..Default::default()
        };
        let text = text.trim_start_matches('\u{feff}').trim_start();
        let xml = roxmltree::Document::parse_with_options(text, xml_options).ok()?;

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

/// Words are lost if no installed font has them, or if they are HTML with no SVG to fall back on.
fn loses_text(xml: &roxmltree::Document<'_>) -> bool {
    let mut words = String::new();
    for node in xml.descendants().filter(|node| node.is_text()) {
        let text = node.text().unwrap_or_default().trim();
        let is_inside = |name| {
            node.ancestors()
                .any(|outer| outer.tag_name().name() == name)
        };
        if text.is_empty() {
            continue;
        }
        if is_inside("foreignObject") && !is_inside("switch") {
            return true;
        }
        if is_inside("text") {
            words.push_str(text);
        }
    }
    !words.is_empty() && !system_fonts::can_draw(&words)
}
