//! Draws a page, or a part of one, and notes what the picture lacks.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use hayro::{
    RenderCache, RenderSettings,
    hayro_interpret::{InterpreterSettings, InterpreterWarning, RenderContent, TransformExt},
    hayro_syntax::page::Page,
    kurbo::Affine,
    vello_cpu::{
        Pixmap, RasterizerSettings, RenderContext, Resources, TargetInit,
        color::palette::css::WHITE,
    },
};

use super::{
    PageGaps,
    annotations::{self, overlay},
    fonts::Substitutes,
    letters,
};
use crate::{
    geometry::{Size, scale, shrink_into},
    picture::Picture,
    svg::Svg,
};

/// This makes 144 dots per inch, at which footnotes are legible.
const PIXELS_PER_POINT: f64 = 2.0;

/// Returns the size of a whole page's picture within `bounds`.
pub fn size_of(page: &Page<'_>, bounds: Size) -> Size {
    let (width, height) = page.render_dimensions();
    let size_in_points = (width.round() as u32, height.round() as u32);
    shrink_into(scale(size_in_points, PIXELS_PER_POINT), bounds)
}

/// Draws the part `region` of a page's picture of `whole` pixels, on white and scaled to `size`.
pub fn draw(page: &Page<'_>, whole: Size, region: [u32; 4], size: Size) -> (Picture, PageGaps) {
    let (page_width, page_height) = page.render_dimensions();
    let [left, top, width, height] = region.map(f64::from);
    let to_whole = Affine::scale_non_uniform(
        f64::from(whole.0) / f64::from(page_width),
        f64::from(whole.1) / f64::from(page_height),
    );
    let zoom = Affine::scale_non_uniform(f64::from(size.0) / width, f64::from(size.1) / height);
    let to_picture = zoom
        * Affine::translate((-left, -top))
        * to_whole
        * page.initial_transform(true).to_kurbo();

    let substitutes = Substitutes::default();
    let (mut picture, mut gaps) = draw_content(page, to_picture, size, &substitutes);
    let letters = letters::of_page(page, RenderContent::PAGE, &substitutes);
    let annotations = annotations::of_page(page, &substitutes);
    gaps.lacks_font |= letters.iter().any(|letter| letter.is_missing);
    gaps.lacks_font |= annotations.iter().any(|annotation| annotation.lacks_font);
    if let Some(overlay) = overlay::svg(&annotations, to_picture, size)
        && let Some(overlay) = Svg::parse(&overlay)
    {
        overlay.draw_over(picture.pixels.as_flattened_mut(), size);
        gaps.lacks_font |= overlay.loses_text;
    }
    (picture, gaps)
}

/// Draws all that the PDF library knows how to draw.
fn draw_content(
    page: &Page<'_>,
    to_picture: Affine,
    size: Size,
    substitutes: &Substitutes,
) -> (Picture, PageGaps) {
    let lacks_font = Arc::new(AtomicBool::new(false));
    let lacks_image = Arc::new(AtomicBool::new(false));
    let flags = [lacks_font.clone(), lacks_image.clone()];
    let settings = InterpreterSettings {
        font_resolver: substitutes.resolver(),
        warning_sink: Arc::new(move |warning| {
            let [lacks_font, lacks_image] = &flags;
            match warning {
                InterpreterWarning::UnsupportedFont => lacks_font.store(true, Relaxed),
                InterpreterWarning::ImageDecodeFailure => lacks_image.store(true, Relaxed),
                _ => {}
            }
        }),
        ..InterpreterSettings::default()
    };

    let (width, height) = size;
    let mut context = RenderContext::new(width as u16, height as u16);
    let cache = RenderCache::new();
    let render_settings = RenderSettings::default();
    hayro::render_into(
        page,
        &cache,
        &settings,
        &render_settings,
        &mut context,
        to_picture,
    );
    context.flush();
    let mut pixmap = Pixmap::new(context.width(), context.height());
    let on_white = RasterizerSettings {
        target_init: TargetInit::Clear(WHITE),
        ..RasterizerSettings::default()
    };
    context.render_with(&mut pixmap, &mut Resources::default(), on_white);

    let pixels = pixmap.data_as_u8_slice().as_chunks().0.to_vec();
    let gaps = PageGaps {
        lacks_font: lacks_font.load(Relaxed),
        lacks_image: lacks_image.load(Relaxed),
    };
    (Picture::from_pixels(size, pixels), gaps)
}
