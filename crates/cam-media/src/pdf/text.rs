//! Turns the glyphs of a page back into words and lines, by the gaps between them.

use hayro::{
    hayro_interpret::{
        BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps,
        InterpreterCache, InterpreterSettings, SoftMask, TransformExt,
        font::{Glyph, GlyphRun},
        hayro_cmap::BfString,
        interpret_page,
    },
    hayro_syntax::page::Page,
    kurbo::{Affine, BezPath, Point, Rect},
};

/// This is twenty times a dense page.
const MAX_PAGE_BYTES: usize = 200_000;
/// Glyphs are measured in thousandths of the font size.
const EM: f64 = 1000.0;
/// This is wider than kerning, and narrower than the space of a tight line.
const WORD_GAP: f64 = 0.15 * EM;
/// This is more than a superscript is raised.
const LINE_GAP: f64 = 0.6 * EM;

/// Returns a page's text in the order in which it is drawn.
pub fn of_page(page: &Page<'_>) -> String {
    let (width, height) = page.render_dimensions();
    let cache = InterpreterCache::new();
    let bounds = Rect::new(0.0, 0.0, width.into(), height.into());
    let transform = page.initial_transform(true).to_kurbo();
    let mut context = Context::new(
        transform,
        bounds,
        &cache,
        page.xref(),
        InterpreterSettings::default(),
    );
    let mut reader = Reader::default();
    interpret_page(page, &mut context, &mut reader);
    reader.text.trim().to_owned()
}

/// A drawing device that ignores everything but glyphs, and collects their text.
#[derive(Default)]
struct Reader {
    text: String,
    /// Where the last glyph ended.
    pen: Point,
    /// Where the last run began. Outlined text is drawn twice, and read once.
    run: Option<Affine>,
}

impl Reader {
    fn read(&mut self, glyph: &Glyph<'_>, to_page: Affine) {
        // In the glyph's own space, so that neither its size nor its rotation matters.
        let pen = to_page.inverse() * self.pen;
        if pen.y.abs() > LINE_GAP {
            self.text.truncate(self.text.trim_end().len());
            self.text.push('\n');
        } else if (pen.x < -WORD_GAP || pen.x > EM) && !self.text.ends_with(' ') {
            self.text.push(' ');
        }
        match glyph.as_unicode() {
            Some(BfString::Char(' ')) if self.text.ends_with(' ') => {}
            Some(BfString::Char('ﬀ')) => self.text.push_str("ff"),
            Some(BfString::Char('ﬁ')) => self.text.push_str("fi"),
            Some(BfString::Char('ﬂ')) => self.text.push_str("fl"),
            Some(BfString::Char('ﬃ')) => self.text.push_str("ffi"),
            Some(BfString::Char('ﬄ')) => self.text.push_str("ffl"),
            Some(BfString::Char(letter)) => self.text.push(letter),
            Some(BfString::String(letters)) => self.text.push_str(&letters),
            None => self.text.push(char::REPLACEMENT_CHARACTER),
        }
        let advance = match glyph {
            Glyph::Outline(glyph) => glyph.advance_width(),
            Glyph::Type3(glyph) => glyph.advance_width(),
        };
        self.pen = to_page * Point::new(advance.map_or(EM / 2.0, f64::from), 0.0);
    }
}

impl<'a> Device<'a> for Reader {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        let start = run
            .glyphs()
            .first()
            .map(|glyph| props.transform * glyph.transform());
        if self.run == start {
            return;
        }
        self.run = start;
        for glyph in run.glyphs() {
            if self.text.len() < MAX_PAGE_BYTES {
                self.read(glyph, props.transform * glyph.transform());
            }
        }
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'a>, _: &DrawMode) {}
    fn draw_image(&mut self, _: Image<'a, '_>, _: ImageDrawProps<'a>) {}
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
