//! Draws the annotations that have no stored appearance, as SVG in the page's own coordinates.

use hayro::{
    hayro_syntax::object::{Array, Dict},
    kurbo::{Affine, Point, Rect},
};

use super::{
    Annotation,
    field::{Field, FieldKind},
};
use crate::{geometry::Size, pdf::strings::text_of};

const BLACK: &str = "black";
const YELLOW: &str = "#ffe000";
const DEFAULT_FONT_SIZE: f64 = 12.0;
const MIN_FONT_SIZE: f64 = 4.0;
/// These three are in multiples of the font size. A wide character, as in Chinese, counts twice.
const CHARACTER_WIDTH: f64 = 0.6;
const LINE_HEIGHT: f64 = 1.15;
const CAPITAL_HEIGHT: f64 = 0.7;
/// The room between a box and its text, in points.
const PADDING: f64 = 2.0;
/// No box has room for more.
const MAX_CHARACTERS: usize = 10_000;

/// Returns the SVG for a picture of this size, or `None` if nothing has to be drawn. `to_picture`
/// leads from the page's coordinates to its pixels.
pub fn svg(annotations: &[Annotation<'_>], to_picture: Affine, size: Size) -> Option<String> {
    let undrawn = annotations
        .iter()
        .filter(|annotation| !annotation.has_appearance);
    let shapes: String = undrawn.map(draw).collect();
    if shapes.is_empty() {
        return None;
    }
    let (width, height) = size;
    let [a, b, c, d, e, f] = to_picture.as_coeffs();
    Some(format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif">
           <g transform="matrix({a} {b} {c} {d} {e} {f})" fill="none">{shapes}</g></svg>"#
    ))
}

fn draw(annotation: &Annotation<'_>) -> String {
    let Annotation { dict, rect, .. } = annotation;
    if let Some(field) = &annotation.field {
        return draw_field(annotation, field);
    }
    let stroke = colour_at(dict, "C");
    let fill = colour_at(dict, "IC").unwrap_or("none".to_owned());
    let outline = format!(
        r#"stroke="{}" stroke-width="{}""#,
        stroke.as_deref().unwrap_or(BLACK),
        border_width(dict)
    );
    let paint = format!(r#"{outline} fill="{fill}""#);
    let marker_colour = stroke.as_deref().unwrap_or(YELLOW);
    let shapes = match &*annotation.subtype {
        "Highlight" => {
            let paint = format!(r#"fill="{marker_colour}" style="mix-blend-mode:multiply""#);
            let quads = quads_of(annotation).into_iter();
            return quads
                .map(|[a, b, c, d]| polygon(&[a, b, d, c], &paint))
                .collect();
        }
        "Underline" | "Squiggly" => rules(annotation, 0.07, &outline),
        "StrikeOut" => rules(annotation, 0.5, &outline),
        "Square" | "Redact" => rectangle(*rect, &paint),
        "Circle" => {
            let Point { x, y } = rect.center();
            let (rx, ry) = (rect.width() / 2.0, rect.height() / 2.0);
            format!(r#"<ellipse cx="{x}" cy="{y}" rx="{rx}" ry="{ry}" {paint}/>"#)
        }
        "Line" => polyline(&points_of(dict.get(b"L")), &outline),
        "PolyLine" => polyline(&points_of(dict.get(b"Vertices")), &outline),
        "Polygon" => polygon(&points_of(dict.get(b"Vertices")), &paint),
        "Ink" => {
            let strokes = dict.get::<Array<'_>>(b"InkList");
            let strokes = strokes.iter().flat_map(Array::filter_iter);
            strokes
                .map(|points| polyline(&points_of(Some(points)), &outline))
                .collect()
        }
        "FreeText" => {
            let style = dict.get(b"DA").and_then(|style| text_of(&style));
            let alignment = dict.get(b"Q").unwrap_or(0);
            let style = TextStyle::read(&style.unwrap_or_default(), alignment, true);
            // Here the colour is that of the background.
            let background = format!(r#"fill="{}""#, stroke.as_deref().unwrap_or("none"));
            rectangle(*rect, &background) + &text_box(&annotation.comment(), *rect, &style)
        }
        "Stamp" => {
            let name = dict.get(b"Name").and_then(|name| text_of(&name));
            let words = name.unwrap_or_else(|| annotation.comment());
            let style = TextStyle::read("0.8 0 0 rg", 1, false);
            rectangle(*rect, r##"stroke="#c00""##) + &text_box(&words, *rect, &style)
        }
        // A viewer shows an icon, and the page's text has the comment.
        "Text" | "Caret" | "FileAttachment" => rectangle(
            *rect,
            &format!(r#"fill="{marker_colour}" stroke="{BLACK}""#),
        ),
        _ => return String::new(),
    };
    let opacity = dict.get::<f64>(b"CA").unwrap_or(1.0);
    format!(r#"<g opacity="{opacity}">{shapes}</g>"#)
}

fn draw_field(annotation: &Annotation<'_>, field: &Field) -> String {
    let rect = annotation.rect;
    let looks = annotation.dict.get::<Dict<'_>>(b"MK").unwrap_or_default();
    // An old value has to be covered.
    let default_background = if annotation.shown.is_empty() {
        "none"
    } else {
        "white"
    };
    let background = colour_at(&looks, "BG").unwrap_or(default_background.to_owned());
    let border = colour_at(&looks, "BC").unwrap_or("none".to_owned());
    let frame = rectangle(rect, &format!(r#"fill="{background}" stroke="{border}""#));

    let content = match field.kind {
        FieldKind::Choice(false) => String::new(),
        FieldKind::Choice(true) => {
            let tick = [(0.2, 0.5), (0.4, 0.25), (0.8, 0.8)]
                .map(|(x, y)| Point::new(rect.x0 + x * rect.width(), rect.y0 + y * rect.height()));
            let width = rect.height() / 8.0;
            polyline(
                &tick,
                &format!(r#"stroke="{BLACK}" stroke-width="{width}""#),
            )
        }
        FieldKind::OneLine | FieldKind::ManyLines => {
            let wraps = field.kind == FieldKind::ManyLines;
            let style = TextStyle::read(&field.style, field.alignment, wraps);
            // The fields of a page that is turned are turned with it.
            let degrees = looks.get::<i32>(b"R").unwrap_or(0);
            let turn = Affine::rotate_about(f64::from(degrees).to_radians(), rect.center());
            let text = text_box(&field.value, turn.transform_rect_bbox(rect), &style);
            let Point { x, y } = rect.center();
            format!(r#"<g transform="rotate({degrees} {x} {y})">{text}</g>"#)
        }
    };
    frame + &content
}

struct TextStyle {
    size: f64,
    colour: String,
    alignment: u8,
    wraps: bool,
}

impl TextStyle {
    /// Reads operators such as `/Helv 12 Tf 0 0 1 rg`. A size of zero stands for one that fits.
    fn read(operators: &str, alignment: u8, wraps: bool) -> Self {
        let mut style = Self {
            size: DEFAULT_FONT_SIZE,
            colour: BLACK.to_owned(),
            alignment,
            wraps,
        };
        let mut numbers = Vec::new();
        for word in operators.split_whitespace() {
            if let Ok(number) = word.parse::<f64>() {
                numbers.push(number);
                continue;
            }
            match (word, &numbers[..]) {
                ("Tf", &[size]) if (1.0..1000.0).contains(&size) => style.size = size,
                ("g" | "rg" | "k", _) => style.colour = colour_of(&numbers).unwrap_or(style.colour),
                _ => {}
            }
            numbers.clear();
        }
        style
    }
}

/// Writes a text into a box, as much smaller as it has to be to fit.
fn text_box(text: &str, rect: Rect, style: &TextStyle) -> String {
    let text: String = text.chars().take(MAX_CHARACTERS).collect();
    let inner = rect.inflate(-PADDING, 0.0);
    let mut size = style.size;
    let lines = loop {
        let columns = inner.width() / (size * CHARACTER_WIDTH);
        let lines = wrap(&text, columns);
        let is_too_high = lines.len() as f64 * size * LINE_HEIGHT > inner.height();
        let fits = !is_too_high && (style.wraps || lines.len() <= 1);
        if fits || size <= MIN_FONT_SIZE {
            break lines;
        }
        size *= 0.9;
    };

    let (x, anchor) = match style.alignment {
        1 => (inner.center().x, "middle"),
        2 => (inner.x1, "end"),
        _ => (inner.x0, "start"),
    };
    let mut y = if style.wraps || lines.len() > 1 {
        inner.y1 - size
    } else {
        inner.center().y - size * CAPITAL_HEIGHT / 2.0
    };
    let colour = &style.colour;
    let mut svg = String::new();
    for line in lines {
        let line = line
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('>', "&gt;");
        // The page's coordinates count upwards, which would turn the letters over.
        svg += &format!(
            r#"<text transform="translate({x} {y}) scale(1 -1)" font-size="{size}" fill="{colour}" text-anchor="{anchor}">{line}</text>"#
        );
        y -= size * LINE_HEIGHT;
    }
    svg
}

/// Breaks a text into lines of about this many characters, at spaces where there are any. It drops
/// the characters that XML forbids.
fn wrap(text: &str, columns: f64) -> Vec<String> {
    let width_of = |character: char| if character >= '\u{2e80}' { 2.0 } else { 1.0 };
    let is_allowed = |character: &char| !matches!(character, '\0'..' ' | '\u{fffe}' | '\u{ffff}');
    let mut lines = Vec::new();
    for paragraph in text.replace('\t', " ").lines() {
        let mut line = String::new();
        let mut width = 0.0;
        for character in paragraph.chars().filter(is_allowed) {
            if width + width_of(character) > columns && !line.is_empty() {
                let rest = line.split_off(line.rfind(' ').map_or(line.len(), |space| space + 1));
                lines.push(std::mem::replace(&mut line, rest));
                width = line.chars().map(width_of).sum();
            }
            line.push(character);
            width += width_of(character);
        }
        lines.push(line);
    }
    lines
}

/// Returns the corners of each piece of marked text: top left, top right, bottom left, bottom right.
fn quads_of(annotation: &Annotation<'_>) -> Vec<[Point; 4]> {
    let points = points_of(annotation.dict.get(b"QuadPoints"));
    let mut quads = points.as_chunks().0.to_vec();
    for quad in &mut quads {
        // The standard says that the corners go round from the bottom left, but few writers follow it.
        let [a, b, c, d] = *quad;
        if (b - a).dot(d - c) < 0.0 {
            *quad = [d, c, a, b];
        }
    }
    if quads.is_empty() {
        let Rect { x0, y0, x1, y1 } = annotation.rect;
        quads.push([(x0, y1), (x1, y1), (x0, y0), (x1, y0)].map(Point::from));
    }
    quads
}

/// Draws a line along each piece of marked text, at a share of its height.
fn rules(annotation: &Annotation<'_>, height: f64, paint: &str) -> String {
    let rule = |[top_left, top_right, left, right]: [Point; 4]| {
        polyline(
            &[left.lerp(top_left, height), right.lerp(top_right, height)],
            paint,
        )
    };
    quads_of(annotation).into_iter().map(rule).collect()
}

fn rectangle(rect: Rect, paint: &str) -> String {
    let Rect { x0, y0, x1, y1 } = rect;
    polygon(
        &[(x0, y0), (x1, y0), (x1, y1), (x0, y1)].map(Point::from),
        paint,
    )
}

fn polygon(points: &[Point], paint: &str) -> String {
    format!(r#"<polygon points="{}" {paint}/>"#, coordinates(points))
}

fn polyline(points: &[Point], paint: &str) -> String {
    format!(r#"<polyline points="{}" {paint}/>"#, coordinates(points))
}

fn coordinates(points: &[Point]) -> String {
    points
        .iter()
        .map(|Point { x, y }| format!("{x},{y} "))
        .collect()
}

fn points_of(numbers: Option<Array<'_>>) -> Vec<Point> {
    let numbers: Vec<f64> = numbers.iter().flat_map(Array::filter_iter).collect();
    let (pairs, _) = numbers.as_chunks();
    pairs.iter().map(|&[x, y]| Point::new(x, y)).collect()
}

fn border_width(dict: &Dict<'_>) -> f64 {
    let in_style = dict
        .get::<Dict<'_>>(b"BS")
        .and_then(|style| style.get(b"W"));
    let in_border = || dict.get::<Array<'_>>(b"Border")?.filter_iter().nth(2);
    in_style.or_else(in_border).unwrap_or(1.0)
}

fn colour_at(dict: &Dict<'_>, key: &str) -> Option<String> {
    let components: Vec<f64> = dict.get::<Array<'_>>(key)?.filter_iter().collect();
    colour_of(&components)
}

fn colour_of(components: &[f64]) -> Option<String> {
    let rgb = match *components {
        [grey] => [grey; 3],
        [red, green, blue] => [red, green, blue],
        [cyan, magenta, yellow, black] => {
            [cyan, magenta, yellow].map(|ink| (1.0 - ink) * (1.0 - black))
        }
        _ => return None,
    };
    let [red, green, blue] = rgb.map(|channel| (channel * 255.0).round() as u8);
    Some(format!("#{red:02x}{green:02x}{blue:02x}"))
}
