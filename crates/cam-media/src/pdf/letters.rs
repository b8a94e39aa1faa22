//! Collects the glyphs that a page draws, each with its text and its place.

use hayro::{
    hayro_interpret::{
        BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps,
        InterpreterCache, InterpreterSettings, RenderContent, SoftMask, TransformExt,
        font::{Glyph, GlyphRun},
        hayro_cmap::BfString,
        interpret_page,
    },
    hayro_syntax::{object::Dict, page::Page},
    kurbo::{Affine, BezPath, Point, Rect, Vec2},
};

use super::{fonts::Substitutes, strings::text_of};

/// This is twenty times a dense page.
const MAX_LETTERS: usize = 200_000;
/// Glyphs are measured in thousandths of the font size.
pub const EM: f64 = 1000.0;

/// One glyph of a page.
#[derive(Clone)]
pub struct Letter {
    /// What it stands for. A ligature has several characters, and the rest of a cluster has none.
    pub text: String,
    /// Leads from the glyph's own space to the page as displayed, in points.
    pub to_page: Affine,
    /// How far it moves the pen, in its own space.
    pub advance: f64,
    /// Whether no font could draw it.
    pub is_missing: bool,
}

impl Letter {
    pub fn start(&self) -> Point {
        self.to_page * Point::ORIGIN
    }

    pub fn end(&self) -> Point {
        self.to_page * Point::new(self.advance, 0.0)
    }

    /// Returns a point that lies inside the glyph.
    pub fn middle(&self) -> Point {
        self.to_page * (Point::ORIGIN + Vec2::new(self.advance / 2.0, EM / 4.0))
    }
}

/// What a page draws.
pub struct Drawn {
    pub letters: Vec<Letter>,
    /// Whether images cover most of the page, and no invisible text says what they show.
    pub looks_scanned: bool,
}

/// Returns the letters of a page's own content or of its annotations, in the order in which they are drawn.
pub fn of_page(page: &Page<'_>, content: RenderContent, substitutes: &Substitutes) -> Vec<Letter> {
    collect(page, content, substitutes).letters
}

/// Does what [`of_page`] does, and also says whether the page looks like a scan.
pub fn collect(page: &Page<'_>, content: RenderContent, substitutes: &Substitutes) -> Drawn {
    let (width, height) = page.render_dimensions();
    let cache = InterpreterCache::new();
    let bounds = Rect::new(0.0, 0.0, width.into(), height.into());
    let transform = page.initial_transform(true).to_kurbo();
    let settings = InterpreterSettings {
        font_resolver: substitutes.resolver(),
        render_content: content,
        ..InterpreterSettings::default()
    };
    let mut context = Context::new(transform, bounds, &cache, page.xref(), settings);
    let mut collector = Collector {
        letters: Vec::new(),
        run: None,
        spans: Vec::new(),
        substitutes,
        bounds,
        image_area: 0.0,
        has_invisible_text: false,
    };
    interpret_page(page, &mut context, &mut collector);
    Drawn {
        letters: collector.letters,
        looks_scanned: collector.image_area > bounds.area() / 2.0 && !collector.has_invisible_text,
    }
}

/// A drawing device that notes only glyphs and the size of images.
struct Collector<'s> {
    letters: Vec<Letter>,
    /// Where the last run began. Outlined text is drawn twice, and read once.
    run: Option<Affine>,
    /// The open spans of marked content. Each may give the text that its glyphs really stand for.
    spans: Vec<Option<String>>,
    substitutes: &'s Substitutes,
    /// The page as displayed, in points.
    bounds: Rect,
    /// The areas of the images on it, added up, since a scan may come in strips.
    image_area: f64,
    has_invisible_text: bool,
}

impl Collector<'_> {
    fn add(&mut self, glyph: &Glyph<'_>, to_page: Affine, is_visible: bool) {
        let own_text = match glyph.as_unicode() {
            Some(BfString::Char(character)) => character.to_string(),
            Some(BfString::String(characters)) => characters,
            None => char::REPLACEMENT_CHARACTER.to_string(),
        };
        let (advance, is_missing) = match glyph {
            Glyph::Outline(glyph) => {
                let lacks = |character| self.substitutes.lacks(glyph, character);
                (glyph.advance_width(), own_text.chars().any(lacks))
            }
            Glyph::Type3(glyph) => (glyph.advance_width(), false),
        };
        // A span's first glyph takes all of its text, and leaves none for the others.
        let span_text = self.spans.iter_mut().flatten().next().map(std::mem::take);
        self.letters.push(Letter {
            text: span_text.unwrap_or(own_text),
            to_page,
            advance: advance.map_or(EM / 2.0, f64::from),
            is_missing: is_missing && is_visible,
        });
    }
}

impl<'a> Device<'a> for Collector<'_> {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, mode: &DrawMode) {
        let start = run
            .glyphs()
            .first()
            .map(|glyph| props.transform * glyph.transform());
        if self.run == start {
            return;
        }
        self.run = start;
        let is_visible = !matches!(mode, DrawMode::Invisible);
        self.has_invisible_text |= !is_visible;
        for glyph in run.glyphs().iter().take(MAX_LETTERS - self.letters.len()) {
            self.add(glyph, props.transform * glyph.transform(), is_visible);
        }
    }

    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict<'_>>) {
        let text = properties.and_then(|properties| text_of(&properties.get(b"ActualText")?));
        self.spans.push(text);
    }

    fn end_marked_content(&mut self) {
        self.spans.pop();
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        let pixels = Rect::new(0.0, 0.0, image.width().into(), image.height().into());
        let place = props.transform.transform_rect_bbox(pixels);
        self.image_area += place.intersect(self.bounds).area();
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'a>, _: &DrawMode) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(
        &mut self,
        _: f32,
        _: Option<SoftMask<'a>>,
        _: BlendMode,
        _: bool,
        _: bool,
    ) {
    }
    fn pop_transparency_group(&mut self) {}
}
