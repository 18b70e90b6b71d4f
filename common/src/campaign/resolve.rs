//! Turns scopes into sweeps, and checks what no single key can show.

use std::collections::{HashMap, HashSet};

use fixedbitset::FixedBitSet;

use super::axis::Axis;
use super::formulas::{afford_formulas, check_formulas, reads_formula};
use super::layers::Layers;
use super::limits::{Allowance, MAX_COMPUTED_VALUES, MAX_GRID_WORK, MAX_TRIALS, Overspent};
use super::params::check_spelled_size;
use super::precision::resolve_precision;
use super::problem::{Place, Problem, Problems};
use super::scope::Scope;
use super::searches::{Searches, resolve_boundary, resolve_tuning};
use super::settings::DEFAULT_SEEDS;
use super::sweep::Sweep;
use super::unused::{Reach, drop_repeated_cells};
use super::violation::check_constraint;
use crate::cell::parameter::Parameter;
use crate::text::number::with_separators;
use crate::text::wording::quoted;
use crate::trainers::constraint::Constraint;
use crate::values::value::Value;

/// The name of the one sweep of a campaign without `[[sweep]]`.
const ONLY_SWEEP: &str = "main";

pub(super) fn resolve_sweeps(
    top: &Scope,
    command_line: &Scope,
    parameters: &[&'static Parameter],
    problems: &mut Problems,
    warnings: &mut Problems,
) -> Vec<Sweep> {
    let unset = Scope::default();
    let mut resolver = Resolver {
        problems,
        work: Allowance(MAX_GRID_WORK),
        computed_values: Allowance(MAX_COMPUTED_VALUES),
        cells: 0,
        trials: 0,
        matched_rules: HashSet::new(),
        reach: Reach::default(),
    };
    let mut sweeps = Vec::new();
    let mut rules = Vec::new();
    for (name, sweep) in named_scopes(top, &unset, resolver.problems) {
        let layers = Layers { command_line, sweep, top, parameters };
        match resolver.sweep(name, layers) {
            Ok(sweep) if sweep.cell_count() > 0 => sweeps.push(sweep),
            Ok(sweep) => warnings.add(Problem::new(format!(
                "sweep {} has no cells left after `exclude`",
                quoted(sweep.name())
            ))),
            Err(over_limit) => {
                resolver.problems.add(over_limit);
                return Vec::new();
            }
        }
        rules.extend(layers.rules().map(|rule| rule.place));
    }
    let (matched, unmatched): (Vec<_>, Vec<_>) =
        rules.into_iter().partition(|place| resolver.matched_rules.contains(place));
    resolver.reach.report(resolver.problems, warnings);
    for place in unmatched {
        warnings.add(Problem::new("this item of `exclude` matches no cell").at(place));
    }
    if sweeps.is_empty() && problems.is_empty() {
        let problem = Problem::new("`exclude` drops every cell").at(matched.first().copied());
        problems.add(problem.help("name more keys in it, so that it matches fewer"));
    }
    sweeps
}

fn named_scopes<'a>(top: &'a Scope, unset: &'a Scope, problems: &mut Problems) -> Vec<(String, &'a Scope)> {
    if top.sweeps.is_empty() {
        return vec![(ONLY_SWEEP.to_owned(), unset)];
    }
    let mut places = HashMap::new();
    let named = top.sweeps.iter().zip(1..).map(|((header, scope), number)| {
        let place = scope.name.as_ref().map_or(*header, |name| name.place);
        let name = scope.name.as_ref().and_then(|name| name.value.clone());
        let name = name.unwrap_or_else(|| format!("sweep-{number}"));
        if let Some(earlier) = places.insert(name.clone(), place) {
            let problem = Problem::new(format!("two sweeps are named {}", quoted(&name)));
            problems
                .add(problem.at(place).labelled(earlier, "the other one").help("give each its own `name`"));
        }
        (name, scope)
    });
    named.collect()
}

/// Keeps the totals that the limits apply to.
struct Resolver<'a> {
    problems: &'a mut Problems,
    work: Allowance,
    computed_values: Allowance,
    cells: u64,
    trials: u64,
    matched_rules: HashSet<Place>,
    reach: Reach,
}

impl Resolver<'_> {
    /// Fails only on a limit, after which further sweeps are not worth the time.
    fn sweep(&mut self, name: String, layers: Layers<'_>) -> Result<Sweep, Problem> {
        let too_intricate = |Overspent| {
            Problem::new("`exclude` and `zip` take too long to apply to grids of this size")
                .at(layers.rules().next().map(|rule| rule.place))
                .help("list the cells you want in smaller sweeps, with fewer exclusions")
        };
        let grid = layers.grid(&mut self.work, self.problems).map_err(too_intricate)?;
        let seeds = layers.seeds().map_or(Some(Axis::counting(DEFAULT_SEEDS)), |seeds| seeds.value.clone());
        let seeds = seeds.unwrap_or(Axis::counting(1));

        self.cells = self.cells.saturating_add(grid.size);
        if self.cells > MAX_TRIALS {
            return Err(too_large(layers, self.cells, "cells before `exclude`"));
        }
        afford_formulas(layers, &grid, &mut self.computed_values)?;
        let mut excluded = FixedBitSet::new();
        for rule in layers.rules() {
            if rule.mark(&grid, &mut excluded, &mut self.work).map_err(too_intricate)? {
                self.matched_rules.insert(rule.place);
            }
        }
        // `cell_of_each_trainer` must speak for the whole sweep.
        let thresholds = grid.coordinate("threshold").map(|at| at.axis);
        if thresholds.is_some_and(|axis| axis.len() > 1 && axis.contains(&Value::Word("none"))) {
            let problem = Problem::new("`threshold` cannot mix `none` with numbers");
            self.problems.add(problem.at(layers.place("threshold")).help("give `none` a sweep of its own"));
        }
        self.problems.check(check_spelled_size(&grid));
        self.problems.check(check_formulas(layers, &grid, &excluded));
        for constraint in
            Constraint::of(grid.trainers()).into_iter().filter(|rule| !reads_formula(rule, &grid))
        {
            self.problems.check(check_constraint(constraint, layers, &grid, &excluded));
        }
        let precision =
            self.problems.check(resolve_precision(layers, seeds.len(), &grid, &excluded)).flatten();
        let seeds = precision.map_or(seeds, |precision| Axis::counting(precision.max_seeds));
        let tuning = self.problems.check(resolve_tuning(layers, &grid)).flatten();
        let mut searches = Searches { precision, tuning, boundary: None };
        searches.boundary = self.problems.check(resolve_boundary(layers, &grid, &searches)).flatten();
        self.reach.add(layers, &grid);
        drop_repeated_cells(&grid, &mut excluded, &mut self.work).map_err(too_intricate)?;

        let cell_count = grid.size - excluded.count_ones(..) as u64;
        let sweep = Sweep { name, grid: grid.into(), excluded: excluded.into(), cell_count, seeds, searches };
        self.trials = self.trials.saturating_add(sweep.most_trials());
        if self.trials > MAX_TRIALS {
            let what =
                if precision.is_some() { "trials if every cell goes to `max_seeds`" } else { "trials" };
            return Err(too_large(layers, self.trials, what));
        }
        Ok(sweep)
    }
}

/// Points at the longest axis, which is the likeliest mistake.
fn too_large(layers: Layers<'_>, count: u64, what: &str) -> Problem {
    let (limit, count) = (with_separators(MAX_TRIALS), with_separators(count));
    let message =
        format!("a campaign may have at most {limit} trials, and this one has at least {count} {what}");
    let axes = layers.parameters.iter().filter_map(|parameter| layers.axis(parameter.path));
    let axes = axes.filter_map(|setting| Some((setting.value.as_ref()?.distinct.len(), setting.place)));
    let seeds = layers.seeds().and_then(|setting| Some((setting.value.as_ref()?.len(), setting.place)));
    let max_seeds = layers.count("max_seeds").and_then(|setting| Some((setting.value?, setting.place)));
    let problem = Problem::new(message).help("use fewer values or seeds, or split it into several campaigns");
    match axes.chain(seeds).chain(max_seeds).max() {
        Some((len, place)) => problem.labelled(place, format!("{} values", with_separators(len))),
        None => problem,
    }
}
