//! The exponent of the samples along one axis.

use latentsweep_common::{Parameter, Value, counted};

use super::axes::{Key, Unanswerable, chosen_sweeps, named_keys};
use super::contrast::Answer;
use super::costs::{Costs, Evidence};
use super::growth::{Rejected, growth};
use super::scope::Scope;
use super::words::{claim, verdict};
use crate::findings::{CellFindings, Findings, SweepFindings};

/// How the samples grow along one line of cells.
#[derive(Clone, Debug)]
pub struct Fit {
    pub scope: Scope,
    /// The least and the greatest value that it covers.
    pub range: Option<[Value; 2]>,
    /// The cells whose value has no place on a logarithmic axis, such as 0, `auto` or δ = 0.5.
    pub left_out: usize,
    pub exponent: Answer,
    pub rejected: Rejected,
    pub evidence: Evidence,
}

/// Narrows the fits of a campaign from the default, which is every line along every numeric axis.
#[derive(Clone, Debug, Default)]
pub struct FitChoice {
    pub sweep: Option<String>,
    pub along: Option<String>,
    /// Only the cells whose value of `along` is at least this.
    pub from: Option<f64>,
    pub to: Option<f64>,
}

/// A fit for each line along each numeric axis. Cells on real data have none.
pub fn fits(findings: &SweepFindings) -> Vec<Fit> {
    let (numeric, _) = Key::defaults(findings);
    numeric.iter().flat_map(|key| FitChoice::default().along(findings, key)).collect()
}

impl FitChoice {
    pub fn fits(&self, findings: &Findings) -> Result<Vec<Fit>, Unanswerable> {
        let sweeps = chosen_sweeps(findings, self.sweep.as_deref())?;
        let fits: Vec<_> = match &self.along {
            None => sweeps.into_iter().flat_map(fits).collect(),
            Some(name) => {
                let mut keys = named_keys(&sweeps, name)?;
                let name = keys[0].1.parameter.name();
                keys.retain(|(sweep, key)| key.is_numeric(sweep));
                if keys.is_empty() {
                    return Err(Unanswerable::NotNumeric(name));
                }
                keys.iter().flat_map(|(sweep, key)| self.along(sweep, key)).collect()
            }
        };
        if fits.is_empty() { Err(Unanswerable::NothingToFit) } else { Ok(fits) }
    }

    fn along(&self, findings: &SweepFindings, key: &Key) -> Vec<Fit> {
        findings.lines(&key.axis).iter().filter_map(|line| self.of_line(findings, key, line)).collect()
    }

    /// `None` unless the key applies to two of the cells.
    fn of_line(&self, findings: &SweepFindings, key: &Key, line: &[&CellFindings]) -> Option<Fit> {
        let (mut points, mut values, mut positions) = (Vec::new(), Vec::new(), Vec::new());
        let mut left_out = 0;
        for found in line {
            let cell = findings.sweep.cell(found.position);
            let Some(value) = key.parameter.shown(&cell).filter(|_| cell.has_threshold()) else { continue };
            positions.push(found.position);
            if value.number().is_some_and(|number| !self.admits(number)) {
                continue;
            }
            match logarithm(key.parameter, &value) {
                Some(log) => {
                    points.push((log, Costs::of(&cell, &found.trials)));
                    values.push(value);
                }
                None => left_out += 1,
            }
        }
        if positions.len() < 2 {
            return None;
        }
        let evidence = Evidence::of(points.iter().map(|(_, costs)| costs));
        let (exponent, rejected) = growth(&points, evidence);
        let range =
            values.iter().min().zip(values.iter().max()).map(|(least, most)| [least.clone(), most.clone()]);
        let scope = Scope { sweep: findings.sweep.clone(), key: key.clone(), positions };
        Some(Fit { scope, range, left_out, exponent, rejected, evidence })
    }

    fn admits(&self, number: f64) -> bool {
        self.from.is_none_or(|from| from <= number) && self.to.is_none_or(|to| number <= to)
    }
}

/// Noise δ and 1 - δ differ only in the features' sign, so both are at 1/|1 - 2δ|.
fn logarithm(parameter: &Parameter, value: &Value) -> Option<f64> {
    let number = value.number()?;
    let log =
        if parameter.name() == "delta" { -libm::log((1.0 - 2.0 * number).abs()) } else { libm::log(number) };
    log.is_finite().then_some(log)
}

impl Fit {
    /// The name of the parameter that it is along.
    pub fn axis(&self) -> &'static str {
        self.scope.key.parameter.name()
    }

    /// The positions of its line's cells in the sweep.
    pub fn positions(&self) -> &[u64] {
        &self.scope.positions
    }

    /// What the samples are a power of.
    pub fn variable(&self) -> &'static str {
        match (self.axis(), &self.range) {
            ("delta", Some([_, most])) if *most > Value::Real(0.5) => "1/|1-2δ|",
            ("delta", _) => "1/(1-2δ)",
            (name, _) => name,
        }
    }

    /// Plain text, which may hold what a user typed.
    pub fn sentence(&self) -> String {
        let axis = self.axis();
        let mut sentence = match &self.range {
            Some([least, most]) => format!("From {axis} = {least} to {most}"),
            None => format!("Along {axis}"),
        };
        let companions: Vec<_> = self.scope.key.companions().map(Parameter::name).collect();
        if !companions.is_empty() {
            sentence += &format!(", with {} changing in step", companions.join(" and "));
        }
        sentence.extend(self.scope.place().map(|place| format!(", at {place}")));
        if self.left_out > 0 {
            sentence += &format!(", without {} that a log axis cannot hold", counted(self.left_out, "cell"));
        }
        let claim = claim(self.exponent, self.evidence, |_| 1.0);
        sentence += &format!(", the exponent of the samples in {} {claim}", self.variable());
        sentence.extend(verdict(self.rejected, self.exponent).map(|verdict| format!("; {verdict}")));
        sentence + "."
    }
}
