//! A small plotting library. A [`Figure`] says what to show, as [`Mark`]s or a [`HeatMap`] between two [`Axis`] values.
//! A [`Style`] lays it out as a [`Drawing`], which is written as SVG, PNG or PDF, or put on an HTML [`Page`].
//!
//! ```
//! use latentsweep_plot::{Axis, Colour, Figure, Mark, Style};
//!
//! let mut figure = Figure::new(Axis::log("Features d"), Axis::linear("Samples"));
//! let points = vec![[90.0, 6.1e4], [300.0, 5.2e4], [1200.0, 5.0e4]];
//! figure.add_series("δ = 0.2", [Mark::Line { points, colour: Colour::series(0), dashed: false }]);
//! assert!(figure.draw(&Style::default()).svg().contains(">δ = 0.2</text>"));
//! ```
//!
//! A drawing is a short list of plain shapes, which each format spells for itself. That needs no SVG parser,
//! no text shaping and no font from the system.

mod axis;
mod colour;
mod drawing;
mod font;
mod heat_map;
mod layout;
mod legend;
mod mark;
mod page;
mod pdf;
mod png;
mod svg;
mod ticks;

pub use self::axis::Axis;
pub use self::colour::{Colour, Ramp};
pub use self::drawing::Drawing;
pub use self::font::{Font, NotTrueType};
pub use self::heat_map::HeatMap;
pub use self::mark::{Mark, Marker};
pub use self::page::Page;
pub use self::svg::escape;

/// One panel. Marks are painted in the order of their adding, over the heat map if there is one.
#[derive(Clone, Debug)]
pub struct Figure {
    pub title: Option<String>,
    pub x: Axis,
    pub y: Axis,
    pub heat_map: Option<HeatMap>,
    /// Makes the plotting area a square.
    pub square: bool,
    /// Stands in the middle of the plotting area, to say why it is empty.
    pub note: Option<String>,
    series: Vec<Series>,
}

/// Marks that share an entry in the legend, or have none.
#[derive(Clone, Debug)]
struct Series {
    label: Option<String>,
    marks: Vec<Mark>,
}

impl Figure {
    pub fn new(x: Axis, y: Axis) -> Self {
        Self { title: None, x, y, heat_map: None, square: false, note: None, series: Vec::new() }
    }

    /// Adds a mark that the legend leaves out.
    pub fn add(&mut self, mark: Mark) {
        self.series.push(Series { label: None, marks: vec![mark] });
    }

    /// Adds marks, and an entry in the legend that shows them in miniature, even if they hold no data.
    pub fn add_series(&mut self, label: impl Into<String>, marks: impl IntoIterator<Item = Mark>) {
        self.series.push(Series { label: Some(label.into()), marks: marks.into_iter().collect() });
    }

    pub fn draw(&self, style: &Style) -> Drawing {
        layout::draw(self, style)
    }

    fn marks(&self) -> impl Iterator<Item = &Mark> {
        self.series.iter().flat_map(|series| &series.marks)
    }
}

pub const POINTS_PER_INCH: f64 = 72.0;

/// Lengths are in points. Lines and markers scale with the font.
#[derive(Clone, Debug)]
pub struct Style {
    pub width: f64,
    pub height: f64,
    pub font: Font,
    pub font_size: f64,
}

impl Default for Style {
    fn default() -> Self {
        Self { width: 360.0, height: 270.0, font: Font::sans(), font_size: 9.0 }
    }
}
