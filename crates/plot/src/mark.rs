//! What can be drawn between the axes.

use crate::axis::Frame;
use crate::colour::Colour;
use crate::drawing::{Anchor, Element, Outline, Paint, Point, along};
use crate::font::Type;

const BAND_OPACITY: f64 = 0.18;

/// Coordinates are data. An infinite one lies on the edge of the plot, and NaN leaves a gap.
#[derive(Clone, Debug)]
pub enum Mark {
    Line {
        points: Vec<[f64; 2]>,
        colour: Colour,
        style: LineStyle,
    },
    /// Shades between the intervals `[x, low, high]`. One that has no neighbour is drawn as a bar.
    Band {
        intervals: Vec<[f64; 3]>,
        colour: Colour,
    },
    /// `size` is 1 for the points of a curve, and less for a cloud.
    Points {
        points: Vec<[f64; 2]>,
        colour: Colour,
        marker: Marker,
        size: f64,
        opacity: f64,
    },
    /// Centred on `at`.
    Text {
        at: [f64; 2],
        text: String,
        colour: Colour,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum LineStyle {
    Solid,
    Dashed,
    /// Thin and finely dashed, for a level to read the data against.
    Reference,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marker {
    Circle,
    Square,
    Triangle,
    Diamond,
    DownTriangle,
    /// A hollow circle.
    Ring,
    /// A hollow arrowhead, for a value that is known only to lie higher.
    Above,
    /// A hollow square.
    Box,
    Cross,
}

impl Marker {
    pub fn series(index: usize) -> Self {
        [Self::Circle, Self::Square, Self::Triangle, Self::Diamond, Self::DownTriangle][index % 5]
    }

    /// All markers of one `radius` look equally large.
    fn shape(self, centre: Point, radius: f64, colour: Colour, opacity: f64) -> Element {
        let polygon = |corners: u8, first_angle: f64, reach: f64| {
            let angles =
                (0..corners).map(|corner| first_angle + 360.0 * f64::from(corner) / f64::from(corners));
            Outline::Closed(angles.map(|angle| along(centre, angle, reach * radius)).collect())
        };
        let outline = match self {
            Self::Circle | Self::Ring => Outline::Circle(centre, radius),
            Self::Square | Self::Box => polygon(4, 45.0, 1.25),
            Self::Diamond => polygon(4, 0.0, 1.25),
            Self::Triangle | Self::Above => polygon(3, 90.0, 1.4),
            Self::DownTriangle => polygon(3, 270.0, 1.4),
            Self::Cross => {
                let arm = |angle| [centre, along(centre, angle, 1.4 * radius)];
                Outline::Closed([45.0, 135.0, 225.0, 315.0].into_iter().flat_map(arm).collect())
            }
        };
        let paint = match self {
            Self::Ring | Self::Above | Self::Box | Self::Cross => {
                Paint::Stroke { colour, width: 0.35 * radius, dash: None }
            }
            _ => Paint::Fill { colour, opacity },
        };
        Element::Path(outline, paint)
    }
}

impl Mark {
    pub fn points(points: Vec<[f64; 2]>, colour: Colour, marker: Marker, size: f64) -> Self {
        Self::Points { points, colour, marker, size, opacity: 1.0 }
    }

    /// A line across the whole plot.
    pub fn level(y: f64, colour: Colour, style: LineStyle) -> Self {
        Self::Line { points: vec![[f64::NEG_INFINITY, y], [f64::INFINITY, y]], colour, style }
    }

    /// What the axes must show.
    pub(crate) fn extent(&self) -> Vec<Point> {
        match self {
            Self::Line { points, .. } | Self::Points { points, .. } => points.clone(),
            Self::Band { intervals, .. } => {
                intervals.iter().flat_map(|&[x, low, high]| [[x, low], [x, high]]).collect()
            }
            Self::Text { at, .. } => vec![*at],
        }
    }

    pub(crate) fn shapes(&self, frame: &Frame, text: &Type) -> Vec<Element> {
        let em = text.size;
        let clipped = match *self {
            Self::Line { ref points, colour, style } => {
                let runs = runs(points.iter().map(|&point| frame.place(point)));
                runs.into_iter()
                    .map(|run| Element::Path(Outline::Open(run), stroke(colour, style, em)))
                    .collect()
            }
            Self::Band { ref intervals, colour } => {
                let ends =
                    |&[x, low, high]: &[f64; 3]| Some([frame.place([x, low])?, frame.place([x, high])?]);
                runs(intervals.iter().map(ends)).iter().map(|run| band(run, colour, em)).collect()
            }
            // Markers and text on the edge are drawn whole.
            Self::Points { ref points, colour, marker, size, opacity } => {
                let shown = points.iter().filter(|&&point| frame.shows(point));
                let centres = shown.filter_map(|&point| frame.place(point));
                return centres.map(|at| marker.shape(at, 0.27 * em * size, colour, opacity)).collect();
            }
            Self::Text { at, text: ref words, colour } => {
                let set = |at| text.set(text.fit(words, frame.area.width()), at, Anchor::Middle, 0.0, colour);
                return frame.place(at).filter(|_| frame.shows(at)).map(set).into_iter().collect();
            }
        };
        vec![Element::Clipped(frame.area, clipped)]
    }

    /// The mark in miniature, for the legend.
    pub(crate) fn sample(&self, [x, y]: Point, half_width: f64, em: f64) -> Option<Element> {
        let line = Outline::Open(vec![[x - half_width, y], [x + half_width, y]]);
        match *self {
            Self::Line { colour, style, .. } => Some(Element::Path(line, stroke(colour, style, em))),
            Self::Points { colour, marker, .. } => Some(marker.shape([x, y], 0.27 * em, colour, 1.0)),
            Self::Band { .. } | Self::Text { .. } => None,
        }
    }
}

/// The stretches between gaps.
fn runs<T: Copy>(items: impl Iterator<Item = Option<T>>) -> Vec<Vec<T>> {
    let items: Vec<_> = items.collect();
    let runs = items.split(Option::is_none).filter(|run| !run.is_empty());
    runs.map(|run| run.iter().flatten().copied().collect()).collect()
}

fn stroke(colour: Colour, style: LineStyle, em: f64) -> Paint {
    let (width, dash) = match style {
        LineStyle::Solid => (0.14, None),
        LineStyle::Dashed => (0.14, Some([0.5 * em, 0.25 * em])),
        LineStyle::Reference => (0.09, Some([0.3 * em, 0.2 * em])),
    };
    Paint::Stroke { colour, width: width * em, dash }
}

fn band(run: &[[Point; 2]], colour: Colour, em: f64) -> Element {
    if let [ends] = run {
        return Element::Path(
            Outline::Open(ends.to_vec()),
            Paint::Stroke { colour, width: 0.11 * em, dash: None },
        );
    }
    let around = run.iter().map(|[low, _]| *low).chain(run.iter().rev().map(|[_, high]| *high));
    Element::Path(Outline::Closed(around.collect()), Paint::Fill { colour, opacity: BAND_OPACITY })
}
