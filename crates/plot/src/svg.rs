//! A drawing as SVG. It has no ids and no scripts, so any number can share a page.

use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;
use latentsweep_common::printable;

use crate::drawing::{Drawing, Element, Outline, Paint, Point, Rect, along};
use crate::font::{Font, Type};
use crate::png;

/// Text that stays text in HTML and SVG, between tags or in a quoted attribute. It is kept to one line.
pub(crate) fn escape(text: &str) -> String {
    let not_in_xml = ['\u{fffe}', '\u{ffff}'];
    [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&quot;"), ("'", "&#39;")]
        .iter()
        .fold(printable(text).replace(not_in_xml, "\u{fffd}"), |text, (from, to)| text.replace(from, to))
}

impl Drawing {
    /// Text stays text, and the font is embedded.
    pub fn svg(&self) -> String {
        element(self, &format!("<style>{}</style>\n", font_face(&self.style.font)))
    }
}

/// The CSS rule that embeds the font.
pub(crate) fn font_face(font: &Font) -> String {
    let data = BASE64_STANDARD.encode(&font.bytes);
    format!("@font-face{{font-family:Figure;src:url(data:font/ttf;base64,{data})}}")
}

pub(crate) fn element(drawing: &Drawing, definitions: &str) -> String {
    let style = &drawing.style;
    let [width, height, size] = [style.width, style.height, style.font_size].map(short);
    let (fallback, description) = (style.font.fallback, escape(&drawing.description));
    let shapes = spell_all(&drawing.shapes, &style.font.at(style.font_size));
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" role=\"img\" \
         width=\"{width}pt\" height=\"{height}pt\" viewBox=\"0 0 {width} {height}\" \
         font-family=\"Figure,{fallback}\" font-size=\"{size}\" stroke-linejoin=\"round\">\n\
         <title>{description}</title>\n{definitions}\
         <rect width=\"{width}\" height=\"{height}\" fill=\"#ffffff\"/>\n{shapes}</svg>\n"
    )
}

fn spell_all(shapes: &[Element], font: &Type) -> String {
    shapes.iter().map(|shape| spell(shape, font) + "\n").collect()
}

fn spell(shape: &Element, font: &Type) -> String {
    match shape {
        Element::Path(outline, paint) => format!("<{} {}/>", geometry(outline), painting(*paint)),
        Element::Text { text, start, anchor, angle, colour } => {
            let [x, y] = along(*start, *angle, anchor.share() * font.width(text)).map(short);
            let turn = (*angle != 0.0).then(|| format!(r#" transform="rotate({} {x} {y})""#, -angle));
            let (turn, text) = (turn.unwrap_or_default(), escape(text));
            format!(r#"<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}"{turn}>{text}</text>"#)
        }
        Element::Image { area, size, pixels } => format!(
            "<image {} preserveAspectRatio=\"none\" image-rendering=\"optimizeSpeed\" \
             style=\"image-rendering:pixelated\" xlink:href=\"data:image/png;base64,{}\"/>",
            placing(*area),
            BASE64_STANDARD.encode(png::encode(*size, pixels, None)),
        ),
        Element::Clipped(area, shapes) => {
            let [x, y, width, height] = [area.left, area.top, area.width(), area.height()].map(short);
            let (place, shapes) = (placing(*area), spell_all(shapes, font));
            format!("<svg {place} viewBox=\"{x} {y} {width} {height}\">\n{shapes}</svg>")
        }
    }
}

fn geometry(outline: &Outline) -> String {
    let list = |points: &[Point]| points.iter().map(|&[x, y]| format!("{},{}", short(x), short(y))).join(" ");
    match outline {
        Outline::Open(points) => format!(r#"polyline points="{}""#, list(points)),
        Outline::Closed(points) => format!(r#"polygon points="{}""#, list(points)),
        Outline::Circle([x, y], radius) => {
            format!(r#"circle cx="{}" cy="{}" r="{}""#, short(*x), short(*y), short(*radius))
        }
    }
}

fn painting(paint: Paint) -> String {
    match paint {
        Paint::Fill { colour, opacity: 1.0 } => format!(r#"fill="{colour}""#),
        Paint::Fill { colour, opacity } => format!(r#"fill="{colour}" fill-opacity="{}""#, short(opacity)),
        Paint::Stroke { colour, width, dash } => {
            let dashes = dash.map(|[on, off]| format!(r#" stroke-dasharray="{} {}""#, short(on), short(off)));
            let (width, dashes) = (short(width), dashes.unwrap_or_default());
            format!(r#"fill="none" stroke="{colour}" stroke-width="{width}"{dashes}"#)
        }
    }
}

fn placing(area: Rect) -> String {
    let [x, y, width, height] = [area.left, area.top, area.width(), area.height()].map(short);
    format!(r#"x="{x}" y="{y}" width="{width}" height="{height}""#)
}

/// A hundredth of a point is finer than any printer.
fn short(length: f64) -> f64 {
    (length * 100.0).round() / 100.0
}
