//! What a figure shows, before it is laid out.

use crate::axis::Axis;
use crate::heat_map::HeatMap;
use crate::mark::Mark;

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
    pub(crate) series: Vec<(String, Vec<Mark>)>,
}

impl Figure {
    pub fn new(x: Axis, y: Axis) -> Self {
        Self { title: None, x, y, heat_map: None, square: false, note: None, series: Vec::new() }
    }

    /// The legend shows them in miniature beside `label`, even if they hold no data. An empty label gets no entry.
    pub fn add(&mut self, label: impl Into<String>, marks: impl IntoIterator<Item = Mark>) {
        self.series.push((label.into(), marks.into_iter().collect()));
    }

    pub(crate) fn marks(&self) -> impl Iterator<Item = &Mark> {
        self.series.iter().flat_map(|(_, marks)| marks)
    }
}
