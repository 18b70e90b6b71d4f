//! The ratio of the samples that two settings need.

use std::collections::BTreeMap;

use latentsweep_common::{Value, counted};

use super::axes::{AxisKey, is_measured, measured, varying};
use super::contrast::{Answer, gaps_decide};
use super::costs::{Costs, Evidence};
use super::scope::{Scope, setting};
use super::words::{advice, claim, subject};
use crate::bad_choice::BadChoice;
use crate::findings::{Findings, SweepFindings};
use crate::selection::TypedValue;
use crate::theory::BayesLosses;

/// The geometric mean, over seeds and pairs of cells, of one setting's samples over a baseline's.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// Its positions are in pairs: a cell with the setting, then the one with the baseline.
    pub scope: Scope,
    /// What it is of, unless that is the samples.
    pub metric: Option<String>,
    is_pooled: bool,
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

/// A cell's position, and its costs.
type Side<'a> = (u64, &'a Costs);

/// For each value of each axis that is not numeric: each cell against the one that has the axis' first value
/// instead, and then all those pairs pooled. Cells with no threshold have none.
pub fn comparisons(findings: &SweepFindings) -> Vec<Comparison> {
    ComparisonChoice::default().across_each(findings)
}

impl ComparisonChoice {
    /// As [`comparisons`], for its metric.
    pub fn across_each(&self, findings: &SweepFindings) -> Vec<Comparison> {
        let (_, other) = AxisKey::defaults(findings, self.metric.as_deref());
        other.iter().flat_map(|key| across(findings, key, &[], self.metric.as_deref())).collect()
    }

    pub fn comparisons(&self, findings: &Findings) -> Result<Vec<Comparison>, BadChoice> {
        let metric = self.metric.as_deref();
        let sweeps = measured(findings, metric)?;
        let Some(name) = &self.key else {
            let found: Vec<_> = sweeps.iter().flat_map(|sweep| self.across_each(sweep)).collect();
            return if found.is_empty() {
                Err(BadChoice::NothingToCompare(findings.what_varies()))
            } else {
                Ok(found)
            };
        };
        let parameter = varying(findings, name, metric)?;
        let keys: Vec<_> = sweeps
            .iter()
            .filter_map(|&sweep| Some((sweep, AxisKey::of(sweep, parameter, metric)?)))
            .collect();
        let known: Vec<_> = keys.iter().flat_map(|(sweep, key)| key.values(sweep)).flatten().collect();
        let find = |typed: TypedValue| {
            let value = known.iter().find(|value| typed.means(value)).cloned();
            let never = |value| format!("is never {value} where it varies");
            value.ok_or_else(|| {
                BadChoice::BadValue(parameter.name(), typed.parsed.map_or_else(|reason| reason, never))
            })
        };
        let values =
            TypedValue::all(parameter, &self.values).into_iter().map(find).collect::<Result<Vec<_>, _>>()?;
        let found: Vec<_> =
            keys.iter().flat_map(|(sweep, key)| across(sweep, key, &values, metric)).collect();
        if found.is_empty() { Err(BadChoice::NoPair(parameter.name())) } else { Ok(found) }
    }
}

fn across(
    findings: &SweepFindings,
    key: &AxisKey,
    chosen: &[Value],
    metric: Option<&str>,
) -> Vec<Comparison> {
    let values = key.values(findings);
    let mut losses = BayesLosses::default();
    let costs = findings.cells.iter().filter_map(|found| {
        let cell = findings.sweep.cell(found.position);
        is_measured(&cell, metric).then(|| (found.position, Costs::of(&cell, found, metric, &mut losses)))
    });
    let costs: BTreeMap<u64, Costs> = costs.collect();
    let sides = || costs.iter().map(|(&position, costs)| (position, costs));
    let index = |position| key.axis.index_at(position) as usize;
    let is_among = |position, chosen: &[Value]| {
        chosen.is_empty() || values[index(position)].as_ref().is_some_and(|value| chosen.contains(value))
    };
    let (first, others) = chosen.split_at(chosen.len().min(1));
    let candidates = costs.keys().filter(|&&position| is_among(position, first));
    let Some(baseline) = candidates.map(|&position| index(position)).min() else { return Vec::new() };
    let baselines = sides().filter(|side| index(side.0) == baseline);
    let baselines: BTreeMap<u64, Side<'_>> =
        baselines.map(|side| (key.axis.start_of_line(side.0), side)).collect();

    let mut pairs: BTreeMap<usize, Vec<[Side<'_>; 2]>> = BTreeMap::new();
    for side in sides().filter(|side| index(side.0) != baseline && is_among(side.0, others)) {
        if let Some(&base) = baselines.get(&key.axis.start_of_line(side.0)) {
            pairs.entry(index(side.0)).or_default().push([side, base]);
        }
    }
    let compare = |pairs: &[[Side<'_>; 2]], is_pooled| {
        let weight = 1.0 / pairs.len() as f64;
        let terms: Vec<_> =
            pairs.iter().flat_map(|[side, base]| [(weight, side.1), (-weight, base.1)]).collect();
        let evidence = Evidence::of(terms.iter().map(|&(_, costs)| costs));
        let positions = pairs.iter().flatten().map(|side| side.0).collect();
        let scope = Scope { sweep: findings.sweep.clone(), key: key.clone(), positions };
        let (ratio, is_blurred) = (Answer::of(&terms, evidence).exp(), gaps_decide(&terms, evidence));
        Comparison { scope, metric: metric.map(str::to_owned), is_pooled, is_blurred, ratio, evidence }
    };
    let each_then_all = pairs.values().flat_map(|pairs| {
        let each = pairs.chunks(1).filter(|_| pairs.len() > 1).map(|pair| compare(pair, false));
        each.chain([compare(pairs, true)])
    });
    each_then_all.collect()
}

impl Comparison {
    /// The name of the parameter that differs.
    pub fn axis(&self) -> &'static str {
        self.scope.key.parameter.name()
    }

    /// Whether it covers every pair of the sweep that has its two settings, even if that is only one.
    pub fn is_pooled(&self) -> bool {
        self.is_pooled
    }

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
            let settings =
                parameters.filter_map(|parameter| Some(setting(parameter, &written.value(parameter)?)));
            settings.collect::<Vec<_>>().join(" and ")
        });
        let start = match (self.pairs(), self.scope.place()) {
            (1, None) => "The".to_owned(),
            (1, Some(place)) => format!("At {place}, the"),
            (pairs, _) => format!("Averaged over {} of cells, the", counted(pairs, "pair")),
        };
        let claim = claim(self.ratio, self.evidence, f64::abs);
        let (subject, those) =
            (subject(self.metric.as_deref()), if self.metric.is_some() { "that" } else { "those" });
        format!(
            "{start} ratio of {subject} with {side} to {those} with {base} {claim}.{}",
            advice(self.evidence, self.is_blurred)
        )
    }
}
