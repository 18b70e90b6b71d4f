//! `tune` and `boundary`: which axes a sweep searches, where it would otherwise train every value.

use std::sync::Arc;

use super::grid::{Coordinate, Grid};
use super::layers::Layers;
use super::limits::MAX_SEARCHED_CELLS;
use super::precision::Precision;
use super::problem::{Place, Problem};
use super::scope::{Objective, Scope, Setting};
use super::settings::DEFAULT_TUNE_SEEDS;
use crate::cell::Cell;
use crate::cell::parameter::Parameter;
use crate::text::number::with_separators;
use crate::text::wording::{one_of, quoted};
use crate::trial::metrics::LOSS;

/// How a sweep chooses its trials as it goes.
#[derive(Clone, Debug, Default)]
pub(super) struct Searches {
    pub(super) precision: Option<Precision>,
    pub(super) tuning: Option<Tuning>,
    pub(super) boundary: Option<&'static Parameter>,
}

/// The candidates among which each cell of a sweep chooses.
#[derive(Clone, Debug)]
pub struct Tuning {
    /// The keys that `tune` names, and those that are zipped with them.
    pub keys: Arc<[&'static Parameter]>,
    /// How many each cell has before `exclude`. They have consecutive positions.
    pub candidates: u64,
    pub seeds: u64,
    /// Whether some of them are drawn from a range.
    pub is_drawn: bool,
    /// `None` ranks by the samples to the threshold.
    pub objective: Option<Objective>,
}

impl Tuning {
    /// Far from a cell's own seeds, so that the luck which picks a winner does not flatter its result.
    pub const FIRST_SEED: u64 = 1_000_000_000;
}

pub(super) fn resolve_tuning(layers: Layers<'_>, grid: &Grid) -> Result<Option<Tuning>, Problem> {
    let keys = layers.tuned();
    let place = layers.tune().map(|setting| setting.place).or(layers.drawn().next().map(|(.., place)| place));
    let Some(place) = place.filter(|_| !keys.is_empty()) else { return Ok(None) };
    let objective = match layers.objective() {
        Some(Setting { value: None, .. }) => return Ok(None),
        Some(Setting { value: Some(Some(objective)), place }) => {
            grid.cell_of_each_trainer()
                .iter()
                .try_for_each(|cell| check_objective(objective, cell).map_err(|bad| bad.at(*place)))?;
            Some(objective.clone())
        }
        _ => {
            let help = "say what to rank by, as in minimize = \"loss\", or give the cells a threshold";
            needs_threshold("tune", place, grid).map_err(|problem| problem.help(help))?;
            None
        }
    };
    if let Some(key) = keys.iter().find(|key| ["threshold", "max_samples"].contains(&key.path)) {
        return Err(Problem::new(format!("`{}` sets the task, and cannot be tuned", key.path)).at(place));
    }
    let is_tuned = |axes: &[(&Parameter, _)]| axes.iter().any(|(key, _)| keys.contains(key));
    let tuned: Vec<_> = grid.dimensions.iter().filter(|dimension| is_tuned(&dimension.axes)).collect();
    let candidates = tuned.iter().map(|dimension| dimension.len).product();
    let unset = keys.iter().find(|key| layers.axis(key.path).is_none());
    if let Some(key) = unset.or(keys.first().filter(|key| candidates == 1 && !layers.is_faulty(key.path))) {
        return Err(no_axis("tune", key, place));
    }
    within_limit(candidates, place)?;
    Ok(Some(Tuning {
        keys: tuned.iter().flat_map(|dimension| &dimension.axes).map(|&(key, _)| key).collect(),
        seeds: layers.count("tune_seeds").and_then(|setting| setting.value).unwrap_or(DEFAULT_TUNE_SEEDS),
        candidates,
        is_drawn: layers.drawn().next().is_some(),
        objective,
    }))
}

/// Which metrics a user's program has is not known until it runs.
fn check_objective(Objective { metric, .. }: &Objective, cell: &Cell) -> Result<(), Problem> {
    let loss = cell.trainer.takes("threshold").then_some(LOSS);
    let known: Vec<_> = cell.trainer.metrics.iter().copied().chain(loss).collect();
    if !cell.trainer.is_built_in() || known.contains(&metric.as_str()) {
        return Ok(());
    }
    let problem = Problem::new(format!("`{}` has no metric {}", cell.trainer.name, quoted(metric)));
    Err(problem.help(format!("it can be tuned by {}", one_of(known))))
}

/// `others` are the sweep's other searches.
pub(super) fn resolve_boundary(
    layers: Layers<'_>,
    grid: &Grid,
    others: &Searches,
) -> Result<Option<&'static Parameter>, Problem> {
    let Some(&Setting { place, value: Some(Some(key)) }) = layers.first(|scope| scope.boundary.as_ref())
    else {
        return Ok(None);
    };
    if layers.is_faulty(key.path) {
        return Ok(None);
    }
    needs_threshold("boundary", place, grid)?;
    let varying = grid.coordinate(key.path).filter(|at| grid.dimensions[at.dimension].len > 1);
    let Coordinate { axis, .. } = varying.ok_or_else(|| no_axis("boundary", key, place))?;
    let (name, tuning) = (key.key(), others.tuning.as_ref());
    within_limit(axis.len().saturating_mul(tuning.map_or(1, |tuning| tuning.candidates)), place)?;
    let message = if axis.values().any(|it| it.number().is_none())
        || axis.without_repeats().len() < axis.len()
    {
        format!("`boundary` needs an axis of plain numbers, each given once, and `{name}` is not one")
    } else if let Some(trainer) = grid.trainers().into_iter().find(|&trainer| !key.applies_to(trainer)) {
        format!("`boundary` is along `{name}`, which means nothing to `{}`", trainer.name)
    } else if tuning.is_some_and(|tuning| tuning.keys.contains(&key)) {
        format!("`{name}` is tuned, so a cell has only one value of it, and no `boundary` along it")
    } else if others.precision.is_some() {
        let message = "`boundary` cannot go with `precision`: it counts the seeds that reach, and `precision` \
                       would choose how many there are by how they end";
        let help = "set `precision` to none; more `seeds` narrow a boundary";
        return Err(Problem::new(message).at(place).help(help));
    } else {
        return Ok(Some(key));
    };
    Err(Problem::new(message).at(place))
}

/// Refuses a setting of a search that the campaign never mentions.
pub(super) fn check_settings_are_used(top: &Scope, command_line: &Scope) -> Result<(), Problem> {
    let scopes = || [command_line, top].into_iter().chain(top.sweeps.iter().map(|(_, scope)| scope));
    let count = |key| scopes().find_map(|scope| Some(scope.counts.get(key)?.place));
    let objective = scopes().find_map(|scope| Some(scope.objective.as_ref()?.place));
    let mut axes = scopes().flat_map(|scope| scope.axes.values());
    let draws = axes.any(|axis| axis.value.as_ref().is_none_or(|values| values.draw.is_some()));
    let tunes = draws || scopes().any(|scope| scope.tune.is_some());
    let (place, message, help) = if let Some(place) = count("max_seeds")
        && scopes().all(|scope| scope.precision.is_none())
    {
        (
            place,
            "`max_seeds` needs a `precision`",
            "add precision = 0.05, or ask for a fixed number with `seeds`",
        )
    } else if let Some(place) = count("candidates").filter(|_| !draws) {
        (
            place,
            "`candidates` needs a key that is drawn from a range",
            "write lr = { log_uniform = [1e-4, 1] }",
        )
    } else if let Some(place) = count("tune_seeds").filter(|_| !tunes) {
        (place, "`tune_seeds` needs `tune`", "add tune = \"lr\"")
    } else if let Some(place) = objective.filter(|_| !tunes) {
        (place, "`minimize` and `maximize` need `tune`", "add tune = \"lr\"")
    } else {
        return Ok(());
    };
    Err(Problem::new(message).at(place).help(help))
}

fn needs_threshold(search: &str, place: Place, grid: &Grid) -> Result<(), Problem> {
    if grid.cell_of_each_trainer().iter().all(|cell| cell.has_threshold()) {
        return Ok(());
    }
    let message = format!("`{search}` goes by which trials reach a `threshold`, and some cells have none");
    Err(Problem::new(message)
        .at(place)
        .help(format!("give them a threshold, or a sweep in which `{search}` is none")))
}

fn no_axis(search: &str, key: &Parameter, place: Place) -> Problem {
    let name = key.key();
    let problem =
        Problem::new(format!("`{search}` needs several values of `{name}` to choose from")).at(place);
    problem.help(format!("give `{name}` a list or a range, or set `{search}` to none"))
}

fn within_limit(cells: u64, place: Place) -> Result<(), Problem> {
    if cells <= MAX_SEARCHED_CELLS {
        return Ok(());
    }
    let [limit, cells] = [MAX_SEARCHED_CELLS, cells].map(with_separators);
    Err(Problem::new(format!("a search may choose among at most {limit} cells, and this one has {cells}"))
        .at(place))
}
