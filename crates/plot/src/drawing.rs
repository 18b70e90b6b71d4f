//! A figure that is laid out: plain shapes, in points from the top left corner.

use crate::colour::Colour;
use crate::font::Type;
use crate::style::Style;

#[derive(Clone, Debug)]
pub struct Drawing {
    pub(crate) style: Style,
    /// For those who cannot see it.
    pub(crate) description: String,
    pub(crate) shapes: Vec<Element>,
}

pub(crate) type Point = [f64; 2];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Rect {
    pub(crate) left: f64,
    pub(crate) top: f64,
    pub(crate) right: f64,
    pub(crate) bottom: f64,
}

impl Rect {
    pub(crate) fn width(self) -> f64 {
        self.right - self.left
    }

    pub(crate) fn height(self) -> f64 {
        self.bottom - self.top
    }

    pub(crate) fn outline(self) -> Outline {
        let Self { left, top, right, bottom } = self;
        Outline::Closed(vec![[left, top], [right, top], [right, bottom], [left, bottom]])
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Element {
    Path(Outline, Paint),
    /// Starts at `start` on the baseline, and runs `angle` degrees anticlockwise from the right.
    Text {
        text: String,
        start: Point,
        anchor: Anchor,
        angle: f64,
        colour: Colour,
    },
    /// Rows of red, green and blue bytes from the top, stretched over `area` without smoothing.
    Image {
        area: Rect,
        size: [u32; 2],
        pixels: Vec<u8>,
    },
    Clipped(Rect, Vec<Element>),
}

#[derive(Clone, Debug)]
pub(crate) enum Outline {
    Open(Vec<Point>),
    Closed(Vec<Point>),
    Circle(Point, f64),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Paint {
    Fill { colour: Colour, opacity: f64 },
    Stroke { colour: Colour, width: f64, dash: Option<[f64; 2]> },
}

/// The part of a text that stays in place if a viewer sets it in another font.
#[derive(Clone, Copy, Debug, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Anchor {
    Start,
    Middle,
    End,
}

impl Anchor {
    pub(crate) fn share(self) -> f64 {
        match self {
            Self::Start => 0.0,
            Self::Middle => 0.5,
            Self::End => 1.0,
        }
    }
}

/// The point `distance` along a baseline that runs `angle` degrees anticlockwise from the right.
pub(crate) fn along([x, y]: Point, angle: f64, distance: f64) -> Point {
    let (sin, cos) = libm::sincos(angle.to_radians());
    [x + cos * distance, y - sin * distance]
}

impl Type<'_> {
    /// Text whose `anchor` is at `at`, half way up its digits.
    pub(crate) fn set(&self, text: String, at: Point, anchor: Anchor, angle: f64, colour: Colour) -> Element {
        let baseline = along(at, angle - 90.0, 0.35 * self.size);
        let start = along(baseline, angle, -anchor.share() * self.width(&text));
        Element::Text { text, start, anchor, angle, colour }
    }

    /// A thin solid line, as for axes.
    pub(crate) fn rule(&self, outline: Outline, colour: Colour) -> Element {
        Element::Path(outline, Paint::Stroke { colour, width: 0.065 * self.size, dash: None })
    }
}
