//! `precision` and `max_seeds`: how far a sweep may add seeds to its cells.

use std::iter::successors;

use fixedbitset::FixedBitSet;

use super::grid::Grid;
use super::layers::Layers;
use super::limits::MAX_SEEDS;
use super::problem::Problem;
use super::scope::Setting;
use super::syntax::Node;
use super::vocabulary::read_value;
use crate::cell::Cell;
use crate::text::number::with_separators;
use crate::values::domain::{Domain, Forms};
use crate::values::value::Value;

pub(super) const PRECISION_DOMAIN: Domain = Domain::Forms(&Forms::number_or(Domain::UnitInterval, &["none"]));

/// `max_seeds` is this many times `seeds` unless it is given, which makes five looks.
pub(super) const DEFAULT_GROWTH: u64 = 16;

/// The chance, over all looks together, that an interval misses the median.
const MISS: f64 = 0.05;

/// When the cells of a sweep are looked at, and how narrow an interval ends their seeds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Precision {
    /// How far each end of the interval may be from the median, as a share of it.
    pub share: f64,
    /// The seeds at the first look, at least 1.
    pub seeds: u64,
    /// The seeds at the last look, at least `seeds`.
    pub max_seeds: u64,
}

impl Precision {
    /// The seeds at each look: `seeds`, twice that, and so on, and last `max_seeds`.
    pub fn looks(self) -> impl Iterator<Item = u64> {
        successors(Some(self.seeds), move |&seeds| {
            (seeds < self.max_seeds).then(|| self.max_seeds.min(2 * seeds))
        })
    }

    /// Each look's equal part of the 5%.
    pub fn miss_per_look(self) -> f64 {
        MISS / self.looks().count() as f64
    }

    /// Whether even the range of so many seeds, which misses with chance 2 / 2^seeds, is sure enough for a look.
    pub fn can_stop_at(self, seeds: u64) -> bool {
        2.0 / (1_u64 << seeds.min(63)) as f64 <= self.miss_per_look()
    }
}

/// `None` for the word `none`.
pub(super) fn read_precision(node: &Node) -> Result<Option<f64>, Problem> {
    let help = "it is a share of the median: 0.05 asks for an interval within 5% of it";
    match read_value(("precision", PRECISION_DOMAIN), node).map_err(|problem| problem.help(help))? {
        Value::Real(0.0) => Err(Problem::new("`precision` must be above 0").at(node.place).help(help)),
        value => Ok(value.number()),
    }
}

/// The precision of a sweep with `seeds` seeds, if it has one and nothing that it rests on is faulty.
pub(super) fn resolve_precision(
    layers: Layers<'_>,
    seeds: u64,
    grid: &Grid,
    excluded: &FixedBitSet,
) -> Result<Option<Precision>, Problem> {
    let Some(&Setting { place, value: Some(Some(share)) }) = layers.first(|scope| scope.precision.as_ref())
    else {
        return Ok(None);
    };
    let seeds_place = layers.seeds().map(|seeds| seeds.place);
    let refusal = |message: &str| Problem::new(message).at(place);
    if layers.first(|scope| scope.seeds.as_ref().map(|_| scope.lists_seeds)) == Some(true) {
        return Err(refusal("`precision` chooses the seeds itself, so it cannot go with `seed`")
            .at(seeds_place)
            .help("say how many to start from with `seeds`, or set `precision` to none"));
    }
    if let Some(cell) = grid.cell_of_each_trainer().iter().find(|cell| !cell.has_threshold()) {
        let kind = if cell.trainer.takes("threshold") { "without a `threshold`" } else { "on a `dataset`" };
        return Err(refusal(&format!(
            "`precision` is that of the median of samples, and a cell {kind} has none"
        ))
        .help("give such cells a sweep without `precision`, or set it to none there"));
    }
    if let Some(resolution) = resolution_above(share / 2.0, grid, excluded) {
        let message = format!(
            "`precision` must be at least twice `resolution`, but precision = {share} and resolution = {resolution}"
        );
        return Err(refusal(&message).at(layers.place("resolution")).help(
            "trials that end at the same check tie, which would fake a narrow interval; lower `resolution`",
        ));
    }

    let max_place = layers.count("max_seeds").map(|setting| setting.place);
    let default = Some(MAX_SEEDS.min(DEFAULT_GROWTH * seeds));
    let Some(max_seeds) = layers.count("max_seeds").map_or(default, |setting| setting.value) else {
        return Ok(None);
    };
    let precision = Precision { share, seeds, max_seeds };
    if max_seeds < seeds {
        let [max_seeds, seeds] = [max_seeds, seeds].map(with_separators);
        let message =
            format!("`max_seeds` must be at least `seeds`, but max_seeds = {max_seeds} and seeds = {seeds}");
        return Err(Problem::new(message).at(max_place).at(seeds_place));
    }
    if !precision.can_stop_at(max_seeds) {
        let suffices = |&max_seeds: &u64| Precision { max_seeds, ..precision }.can_stop_at(max_seeds);
        let least = (max_seeds..).find(suffices).unwrap_or(MAX_SEEDS);
        let message = format!("`max_seeds` is {max_seeds}, too few for any look to give a 95% interval");
        return Err(Problem::new(message).at(max_place).help(format!("make it at least {least}")));
    }
    Ok(Some(precision))
}

/// The `resolution` of some cell that remains, if it exceeds `limit`.
fn resolution_above(limit: f64, grid: &Grid, excluded: &FixedBitSet) -> Option<f64> {
    let exceeds = |resolution: &f64| *resolution > limit;
    let Some(coordinate) = grid.coordinate("resolution") else {
        return Some(Cell::default().resolution).filter(exceeds);
    };
    if coordinate.axis.has_formulas() {
        return grid.kept(excluded).map(|position| grid.cell(position).resolution).find(exceeds);
    }
    let [_, coarsest] = coordinate.axis.extremes();
    coarsest.number().filter(exceeds)?;
    grid.kept(excluded).filter_map(|position| grid.value(coordinate, position).number()).find(exceeds)
}
