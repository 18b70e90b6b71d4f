//! The ratio of the samples that two settings need.

use std::collections::BTreeMap;

use itertools::Itertools;
use latentsweep_common::{Value, counted};

use super::axes::{AxisKey, measured, varying};
use super::contrast::{Answer, gaps_decide};
use super::costs::{Evidence, costs};
use super::scope::{Scope, setting};
use super::words::{advice, claim, subject};
use crate::bad_choice::BadChoice;
use crate::findings::{CellFindings, Findings, SweepFindings};
use crate::selection::TypedValue;
use crate::theory::BayesLosses;

/// The geometric mean, over seeds and pairs of cells, of one setting's samples over a baseline's.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// Its positions are in pairs: a cell with the setting, then the one with the baseline.
    pub scope: Scope,
    /// What it is of, unless that is the samples.
    pub metric: Option<String>,
    /// Whether it covers every pair of the sweep that has its two settings, even if that is only one.
    pub is_pooled: bool,
    /// Whether the gaps between a program's reports decide the ratio.
    is_blurred: bool,
    pub ratio: Answer,
    pub evidence: Evidence,
}

/// Replaces the default, which is every axis that is not numeric, against its first value.
#[derive(Clone, Debug, Default)]
pub struct ComparisonChoice {
    pub key: Option<String>,
    /// Values of `key`, as typed: the baseline if not its first, then those to compare with it if not all.
    pub values: Vec<String>,
    /// A final metric to compare in place of the samples.
    pub metric: Option<String>,
}

impl ComparisonChoice {
    /// For each value of each axis that is not numeric: each cell against the one that has the axis' first value
    /// instead, and then all those pairs pooled.
    pub fn across_each(&self, findings: &SweepFindings) -> Vec<Comparison> {
        let keys = AxisKey::defaults(findings, self.metric.as_deref());
        keys.iter()
            .filter(|key| !key.is_numeric(findings))
            .flat_map(|key| self.across(findings, key, &[]))
            .collect()
    }

    pub fn comparisons(&self, findings: &Findings) -> Result<Vec<Comparison>, BadChoice> {
        let metric = self.metric.as_deref();
        let sweeps = measured(findings, metric)?;
        let Some(name) = &self.key else {
            let found = sweeps.iter().flat_map(|sweep| self.across_each(sweep)).collect_vec();
            let nothing = || BadChoice::NothingToCompare(findings.what_varies());
            return if found.is_empty() { Err(nothing()) } else { Ok(found) };
        };
        let parameter = varying(findings, name, metric)?;
        let keys = sweeps
            .iter()
            .filter_map(|sweep| Some((sweep, AxisKey::of(sweep, parameter, metric)?)))
            .collect_vec();
        let known = keys.iter().flat_map(|(sweep, key)| key.values(sweep)).flatten().collect_vec();
        let find = |typed: TypedValue| {
            let value = known.iter().find(|value| typed.means(value)).cloned();
            let never = |value| format!("is never {value} where it varies");
            let reason = typed.parsed.map_or_else(|reason| reason, never);
            value.ok_or(BadChoice::BadValue(parameter.name(), reason))
        };
        let values: Vec<_> = TypedValue::all(parameter, &self.values).into_iter().map(find).try_collect()?;
        let found = keys.iter().flat_map(|(sweep, key)| self.across(sweep, key, &values)).collect_vec();
        if found.is_empty() { Err(BadChoice::NoPair(parameter.name())) } else { Ok(found) }
    }

    /// `chosen` has the baseline, and then the values to compare with it. Where it is silent, all are taken.
    fn across(&self, findings: &SweepFindings, key: &AxisKey, chosen: &[Value]) -> Vec<Comparison> {
        let (sweep, values, metric) = (&findings.sweep, key.values(findings), self.metric.as_deref());
        let mut by_value: BTreeMap<usize, BTreeMap<u64, &CellFindings>> = BTreeMap::new();
        for found in findings
            .cells
            .iter()
            .filter(|found| metric.is_some() || sweep.cell(found.position).has_threshold())
        {
            let (index, line) = (key.axis.index_at(found.position), key.axis.start_of_line(found.position));
            by_value.entry(index as usize).or_default().insert(line, found);
        }
        let is_among = |index: usize, chosen: &[Value]| {
            chosen.is_empty() || values[index].as_ref().is_some_and(|value| chosen.contains(value))
        };
        let (first, others) = chosen.split_at(chosen.len().min(1));
        let baseline = by_value.keys().copied().find(|&index| is_among(index, first));
        let Some(baselines) = baseline.and_then(|index| by_value.remove(&index)) else { return Vec::new() };

        let (mut comparisons, mut losses) = (Vec::new(), BayesLosses::default());
        let mut compare = |cells: &[&CellFindings], is_pooled| {
            let ((costs, evidence), weight) =
                (costs(sweep, cells, metric, &mut losses), 2.0 / cells.len() as f64);
            let terms =
                [weight, -weight].into_iter().cycle().zip(costs.iter().map(Vec::as_slice)).collect_vec();
            let (ratio, is_blurred) = (Answer::of(&terms, evidence).exp(), gaps_decide(&terms, evidence));
            let positions = cells.iter().map(|found| found.position).collect();
            let scope = Scope { sweep: sweep.clone(), key: key.clone(), positions };
            Comparison { scope, metric: self.metric.clone(), is_pooled, is_blurred, ratio, evidence }
        };
        for (_, cells) in by_value.into_iter().filter(|&(index, _)| is_among(index, others)) {
            let pairs =
                cells.iter().filter_map(|(line, &cell)| Some([cell, *baselines.get(line)?])).collect_vec();
            comparisons.extend(pairs.iter().filter(|_| pairs.len() > 1).map(|pair| compare(pair, false)));
            comparisons.extend((!pairs.is_empty()).then(|| compare(pairs.as_flattened(), true)));
        }
        comparisons
    }
}

impl Comparison {
    pub fn pairs(&self) -> usize {
        self.scope.positions.len() / 2
    }

    /// The setting's value, and the baseline's.
    pub fn values(&self) -> [Option<Value>; 2] {
        let Scope { sweep, key, positions } = &self.scope;
        [0, 1].map(|side| sweep.written(positions[side]).value(key.parameter))
    }

    /// Plain text, which may hold what a user typed.
    pub fn sentence(&self) -> String {
        let Scope { sweep, key, positions } = &self.scope;
        let [side, base] = [0, 1].map(|side| {
            let written = sweep.written(positions[side]);
            let parameters = [key.parameter].into_iter().chain(key.companions());
            parameters
                .filter_map(|parameter| Some(setting(parameter, &written.value(parameter)?)))
                .join(" and ")
        });
        let start = match (self.pairs(), self.scope.place()) {
            (1, None) => "The".to_owned(),
            (1, Some(place)) => format!("At {place}, the"),
            (pairs, _) => format!("Averaged over {} of cells, the", counted(pairs, "pair")),
        };
        let claim = claim(self.ratio, self.evidence, f64::abs);
        let (subject, those) =
            (subject(self.metric.as_deref()), if self.metric.is_some() { "that" } else { "those" });
        let advice = advice(self.evidence, self.is_blurred);
        format!("{start} ratio of {subject} with {side} to {those} with {base} {claim}.{advice}")
    }
}
