//! A small plotting library. A [`Figure`] says what to show, as [`Mark`]s or a [`HeatMap`] between two [`Axis`] values.
//! A [`Style`] lays it out as a [`Drawing`], which is written as SVG, PNG or PDF, or put on an HTML [`Page`].
//!
//! ```
//! use latentsweep_plot::{Axis, Colour, Figure, LineStyle, Mark, Scale, Style};
//!
//! let mut figure = Figure::new(Axis::new(Scale::Log, "Features d"), Axis::linear("Samples"));
//! let points = vec![[90.0, 6.1e4], [300.0, 5.2e4], [1200.0, 5.0e4]];
//! figure.add("δ = 0.2", [Mark::Line { points, colour: Colour::series(0), style: LineStyle::Solid }]);
//! assert!(figure.draw(&Style::default()).svg().contains(">δ = 0.2</text>"));
//! ```
//!
//! A drawing is a short list of plain shapes, which each format spells for itself. That needs no SVG parser,
//! no text shaping and no font from the system.

mod axis;
mod colour;
mod drawing;
mod figure;
mod font;
mod heat_map;
mod layout;
mod legend;
mod mark;
mod page;
mod pdf;
mod png;
mod style;
mod svg;
mod ticks;

pub use self::axis::{Axis, Scale};
pub use self::colour::{Colour, Ramp};
pub use self::drawing::Drawing;
pub use self::figure::Figure;
pub use self::font::{Font, NotTrueType};
pub use self::heat_map::HeatMap;
pub use self::mark::{LineStyle, Mark, Marker};
pub use self::page::{Files, Page};
pub use self::style::{POINTS_PER_INCH, Style};
