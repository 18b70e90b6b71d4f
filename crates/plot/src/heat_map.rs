//! A matrix as colours, and the bar that explains them.

use itertools::Itertools;

use crate::axis::{Axis, Frame, Ruler};
use crate::colour::{Colour, Ramp};
use crate::drawing::{Element, Paint, Rect};

/// Up to this many cells are vectors, since some viewers blur a small image.
const MAX_TILES: usize = 2500;
/// In points.
const TILE_OVERLAP: f64 = 0.75;
const BAR_STEPS: u32 = 256;

/// The value in column i of row j is centred on x = i and y = j, as [`Axis::categories`] has it.
#[derive(Clone, Debug)]
pub struct HeatMap {
    pub columns: usize,
    /// Row after row. NaN is pale grey.
    pub values: Vec<f64>,
    pub ramp: Ramp,
    /// The label, scale and limits of the colour bar.
    pub bar: Axis,
}

impl HeatMap {
    /// The colour of each value, by which to choose that of text on it.
    pub fn colours(&self) -> Vec<Colour> {
        let ruler = self.ruler();
        let colour =
            |&value: &f64| if value.is_nan() { Colour::PALE } else { self.ramp.at(ruler.share(value)) };
        self.values.iter().map(colour).collect()
    }

    pub(crate) fn ruler(&self) -> Ruler<'_> {
        self.bar.fitted(self.values.iter().copied())
    }

    pub(crate) fn cells(&self, frame: &Frame) -> Vec<Element> {
        let colours = self.colours();
        let mut rows: Vec<&[Colour]> = colours.chunks_exact(self.columns.max(1)).collect();
        let x = |column: usize| frame.across(frame.x.share(column as f64 - 0.5));
        let y = |row: usize| frame.up(frame.y.share(row as f64 - 0.5));
        let (right, far) = (x(self.columns), y(rows.len()));
        if colours.len() <= MAX_TILES {
            // Each tile runs on beneath the later ones, so that no seam shows between them.
            let beyond = |from: f64, to: f64| to + TILE_OVERLAP.copysign(to - from);
            let tile = |(row, column): (usize, usize)| {
                let (left, top) = (x(column), y(row));
                let area =
                    Rect { left, top, right: beyond(left, x(column + 1)), bottom: beyond(top, y(row + 1)) };
                Element::Path(area.outline(), Paint::Fill { colour: rows[row][column], opacity: 1.0 })
            };
            return (0..rows.len()).cartesian_product(0..self.columns).map(tile).collect();
        }
        if far < y(0) {
            rows.reverse();
        }
        let area = Rect { left: x(0), right, top: far.min(y(0)), bottom: far.max(y(0)) };
        let pixels = rows.iter().flat_map(|row| row.iter().flat_map(|colour| colour.0)).collect();
        vec![Element::Image { area, size: [self.columns as u32, rows.len() as u32], pixels }]
    }

    pub(crate) fn gradient(&self, area: Rect) -> Element {
        let shares = (0..BAR_STEPS).rev().map(|step| f64::from(step) / f64::from(BAR_STEPS - 1));
        let pixels = shares.flat_map(|share| self.ramp.at(share).0).collect();
        Element::Image { area, size: [1, BAR_STEPS], pixels }
    }
}
