//! Which figures a sweep gets, and which of its cells go into each.

use std::cell::RefCell;

use itertools::Itertools;
use latentsweep_common::{Cell, Formula, LOSS, Nouns, Parameter, SweepAxis, TrialStatus, Written};
use latentsweep_plot::Colour;
use latentsweep_statistics::{BayesLosses, CellFindings, Findings, SweepFindings, lines};

use super::axes::{Direction, describe, settings};
use super::choices::Choices;
use super::reading::{Reading, Statistic};
use super::thinning::best;
use crate::rows::{ACCURACY, interned};

/// The most figures of one kind along one axis.
const MAX_PANELS: usize = 4;
const MAX_METRICS: usize = 8;

/// Cells of one sweep that are alike in whether they have a threshold, and in whether they use real data.
pub(super) struct View<'a> {
    pub(super) found: &'a SweepFindings,
    pub(super) choices: &'a Choices,
    pub(super) directions: Vec<Direction>,
    /// What `--x` asks for, if that is no axis of the sweep. It takes the place of the key on a horizontal axis.
    pub(super) formula: Option<Formula>,
    /// The axes that move that formula.
    moving: Vec<SweepAxis>,
    /// What the examples and features are called, if they are real data.
    pub(super) nouns: Option<Nouns>,
    /// The first few that its trials have, or the one that `--metric` names.
    pub(super) metrics: Vec<&'static str>,
    /// What is drawn: one statistic of the samples, or with no threshold each of the `metrics`.
    pub(super) statistics: Vec<Statistic>,
    /// The metric that its sentences fit and compare, in place of the samples.
    pub(super) fitted: Option<&'static str>,
    /// How many metrics were too many to draw.
    pub(super) metrics_left_out: usize,
    /// Whether some trial never reached its threshold, so that its cell has no mean.
    has_shortfalls: bool,
    bayes_losses: RefCell<BayesLosses>,
    pub(super) target_accuracy: Option<f64>,
    columns: &'a [&'static Parameter],
}

/// The cells of one figure.
pub(super) struct Panel<'a> {
    pub(super) cells: Vec<&'a CellFindings>,
    /// What sets it apart from the other panels.
    pub(super) title: Option<String>,
    /// The same with the keys' plain names, for the names of its files.
    pub(super) name: String,
    /// What all its cells share.
    pub(super) settings: String,
    /// Says so if panels were left out.
    pub(super) note: Option<String>,
}

impl<'a> View<'a> {
    /// `found` has at least one cell.
    pub(super) fn new(findings: &'a Findings, found: &'a SweepFindings, choices: &'a Choices) -> Self {
        let first = found.sweep.cell(found.cells[0].position);
        let falls_short = |status: &TrialStatus| {
            matches!(status, TrialStatus::Exhausted { .. } | TrialStatus::Diverged { .. })
        };
        let ranked = found.sweep.objective().map(|objective| objective.metric.as_str());
        let chosen = choices.metric.as_deref().or(ranked).map(interned);
        let has_samples = first.has_threshold() && chosen.is_none();
        let has_shortfalls = has_samples && found.cells.iter().flat_map(|cell| &cell.trials).any(falls_short);
        let mut metrics = found.metric_names();
        metrics.extend(first.trainer.metrics);
        metrics.retain(|&name| choices.metric.is_none() || Some(name) == chosen);
        let fitted = chosen.or((!has_samples && metrics.contains(LOSS)).then_some(LOSS));
        let metrics_left_out = metrics.len().saturating_sub(MAX_METRICS);
        let metrics =
            metrics.into_iter().sorted_by_key(|&name| Some(name) != fitted).take(MAX_METRICS).collect_vec();
        let statistics = match chosen {
            Some(name) if choices.metric.is_some() || first.has_threshold() => vec![Statistic::Metric(name)],
            _ if !has_samples => metrics.iter().copied().map(Statistic::Metric).collect(),
            _ if has_shortfalls || choices.prefers_median || found.sweep.precision().is_some() => {
                vec![Statistic::MedianSamples]
            }
            _ => vec![Statistic::MeanSamples],
        };
        let directions = Direction::all(found, choices.x.as_deref());
        let x = choices.x.as_deref().filter(|&x| findings.varying(x).is_err());
        let formula = x.and_then(|x| Formula::parse(x).ok());
        let moving = formula.iter().flat_map(|formula| found.axes_moving(formula)).collect_vec();
        let has_accuracy = first.trainer.metrics.contains(&ACCURACY);
        Self {
            found,
            choices,
            directions,
            formula: formula.filter(|_| !moving.is_empty()),
            moving,
            nouns: first.dataset.as_ref().map(|dataset| dataset.id.nouns()),
            metrics,
            statistics,
            fitted,
            metrics_left_out,
            has_shortfalls,
            bayes_losses: RefCell::default(),
            target_accuracy: findings.campaign.target_accuracy().filter(|_| has_accuracy),
            columns: findings.campaign.columns(),
        }
    }

    pub(super) fn cell(&self, found: &CellFindings) -> Cell {
        self.found.sweep.cell(found.position)
    }

    pub(super) fn written(&self, found: &CellFindings) -> Written<'a> {
        self.found.sweep.written(found.position)
    }

    pub(super) fn read(&self, found: &CellFindings, statistic: Statistic) -> Reading {
        Reading::of(&self.found.sweep, found, statistic, &mut self.bayes_losses.borrow_mut())
    }

    /// What goes on a horizontal axis, the most telling first, or `None` alone for a single cell.
    /// Names are better told apart by colour.
    pub(super) fn horizontals(&self) -> Vec<Option<&Direction>> {
        if let chosen @ Some(_) = self.chosen(&self.choices.x) {
            return vec![chosen];
        }
        if self.formula.is_some() {
            let moving =
                self.directions.iter().filter(|direction| self.moving.contains(&direction.axis)).rev();
            let worth =
                |direction: &&Direction| (!direction.has(self.choices.by.as_deref()), direction.stops.len());
            return vec![moving.max_by_key(worth)];
        }
        let free = || self.directions.iter().filter(|direction| !direction.has(self.choices.by.as_deref()));
        let mut numeric: Vec<_> = free().filter(|direction| direction.is_numeric).collect();
        numeric.sort_by_key(|direction| !direction.has(Some("train_size")));
        if numeric.is_empty() {
            let longest = |direction: &&Direction| direction.stops.len();
            return vec![free().max_by_key(longest).or(self.directions.first())];
        }
        numeric.into_iter().map(Some).collect()
    }

    /// What colours tell apart in a figure along `x`: everything else, if there are enough of them.
    pub(super) fn coloured(&self, x: Option<&Direction>) -> Vec<&Direction> {
        if self.choices.is_by_seed() {
            return Vec::new();
        }
        let others = self.apart_from(x.as_slice());
        let count = |direction: &&Direction| direction.stops.len();
        if let Some(&chosen) = others.iter().find(|direction| direction.has(self.choices.by.as_deref())) {
            return vec![chosen];
        }
        if others.iter().map(count).product::<usize>() <= Colour::COUNT {
            return others;
        }
        let fitting = others.iter().copied().filter(|direction| count(direction) <= Colour::COUNT);
        fitting.max_by_key(count).or(others.iter().copied().min_by_key(count)).into_iter().collect()
    }

    /// The columns and rows of a heat map, if two axes are worth one.
    pub(super) fn plane(&self) -> Option<[&Direction; 2]> {
        if self.formula.is_some() || self.choices.is_by_seed() || !self.found.boundaries.is_empty() {
            return None;
        }
        let [x, by] = [&self.choices.x, &self.choices.by].map(|key| self.chosen(key));
        let is_worth = |direction: &&Direction| direction.is_numeric || direction.stops.len() > 2;
        let longest = |taken: Option<&Direction>| {
            let free = self.apart_from(taken.as_slice()).into_iter().filter(is_worth);
            free.rev().max_by_key(|direction| direction.stops.len())
        };
        let columns = x.or_else(|| longest(by))?;
        let rows = by.filter(|by| by.axis != columns.axis).or_else(|| longest(Some(columns)))?;
        Some([columns, rows])
    }

    /// Splits the cells into figures, within which they differ only along `shown`.
    pub(super) fn panels(&self, shown: &[&Direction]) -> Vec<Panel<'a>> {
        let groups = grouped(&self.found.cells, shown);
        let note = (groups.len() > MAX_PANELS).then(|| {
            let all = groups.len();
            format!(
                "{MAX_PANELS} of {all} such figures are drawn; `latentsweep report --where` picks others."
            )
        });
        let others = self.apart_from(shown);
        let panel = |cells: Vec<&'a CellFindings>| {
            let first = self.written(cells[0]);
            let keys = others.iter().flat_map(|direction| &direction.axis.parameters);
            let mut name =
                keys.filter_map(|key| Some(format!("{} {}", key.name(), first.value(key)?.label())));
            Panel {
                name: name.join(" "),
                title: Some(describe(&first, others.iter().copied())).filter(|title| !title.is_empty()),
                settings: self.settings_apart_from(&first, shown),
                note: note.clone(),
                cells,
            }
        };
        let has_value = |status: &TrialStatus| {
            self.fitted.is_some() && status.samples().is_some()
                || matches!(status, TrialStatus::Reached { .. } | TrialStatus::Completed { .. })
        };
        let is_bare = |cells: &Vec<&CellFindings>| !cells.iter().flat_map(|cell| &cell.trials).any(has_value);
        best(groups, MAX_PANELS, is_bare).into_iter().map(panel).collect()
    }

    /// What a cell has for each of the campaign's keys that is on none of `shown`.
    pub(super) fn settings_apart_from(&self, cell: &Written, shown: &[&Direction]) -> String {
        // The word `command` would tell a reader nothing about their own program.
        let is_told = |name| name != "trainer" || cell.cell.trainer.is_built_in();
        let is_shared =
            |key: &&Parameter| is_told(key.name()) && !shown.iter().any(|along| along.has(Some(key.name())));
        settings(cell, self.columns.iter().copied().filter(is_shared))
    }

    /// Why the figures show medians, if the user did not ask for them.
    pub(super) fn why_medians(&self) -> Option<&'static str> {
        self.has_shortfalls.then_some(
            "Medians are drawn, as some trials of this sweep never reached the threshold, \
             and a mean of the others would make their cells look easier.",
        )
    }

    fn chosen(&self, key: &Option<String>) -> Option<&Direction> {
        self.directions.iter().find(|direction| direction.has(key.as_deref()))
    }

    pub(super) fn apart_from(&self, taken: &[&Direction]) -> Vec<&Direction> {
        let is_free = |direction: &&Direction| taken.iter().all(|other| other.axis != direction.axis);
        self.directions.iter().filter(is_free).collect()
    }
}

/// Groups within which cells differ only along `directions`.
pub(super) fn grouped<'a>(
    cells: impl IntoIterator<Item = &'a CellFindings>,
    directions: &[&Direction],
) -> Vec<Vec<&'a CellFindings>> {
    lines(cells, &directions.iter().map(|direction| &direction.axis).collect_vec())
}
