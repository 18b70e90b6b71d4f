//! How the samples grow along one axis, or with a formula.

use latentsweep_common::{Formula, Parameter, Value, counted};

use super::axes::{AxisKey, is_measured, measured, varying};
use super::contrast::Answer;
use super::costs::{Costs, Evidence};
use super::growth::{Rejected, exponential, growth, is_blurred};
use super::scope::Scope;
use super::turn::turn;
use super::words::{advice, claim, exponential_verdict, subject, verdict};
use crate::bad_choice::BadChoice;
use crate::findings::{CellFindings, Findings, SweepFindings};
use crate::selection::Quantity;
use crate::shortfall::Shortfall;
use crate::theory::BayesLosses;

/// How the samples grow along one line of cells.
#[derive(Clone, Debug)]
pub struct Fit {
    pub scope: Scope,
    /// What it is of, unless that is the samples.
    pub metric: Option<String>,
    /// What it is along, unless that is the key of its scope.
    formula: Option<Formula>,
    /// The least and the greatest value that it covers.
    pub range: Option<[Value; 2]>,
    /// The cells whose value has no place on a logarithmic axis, such as 0, `auto` or δ = 0.5.
    left_out: usize,
    pub exponent: Answer,
    /// By how much the samples are multiplied for each unit of the axis, if they grow exponentially.
    pub factor: Answer,
    pub rejected: Rejected,
    pub evidence: Evidence,
    /// Whether the gaps between a program's reports decide the exponent.
    is_blurred: bool,
    /// The value at which the samples turn, and whether they are least there.
    turn: Option<(Value, bool)>,
    /// If some cells have no finite cost, the ends of the longest stretch of the others.
    fittable: Option<[Value; 2]>,
}

/// One cell of a line.
struct Point {
    value: Value,
    log: f64,
    costs: Costs,
}

/// Narrows the fits of a campaign from the default, which is every line along every numeric axis.
#[derive(Clone, Debug, Default)]
pub struct FitChoice {
    /// A key, or a formula.
    pub along: Option<String>,
    /// Only the cells whose value of `along` is at least this.
    pub from: Option<f64>,
    pub to: Option<f64>,
    /// A final metric to fit in place of the samples.
    pub metric: Option<String>,
}

/// A fit for each line along each numeric axis. Cells with no threshold have none.
pub fn fits(findings: &SweepFindings) -> Vec<Fit> {
    FitChoice::default().along_each(findings)
}

impl FitChoice {
    pub fn fits(&self, findings: &Findings) -> Result<Vec<Fit>, BadChoice> {
        let metric = self.metric.as_deref();
        let sweeps = measured(findings, metric)?;
        let along = self.along.as_deref().map(|text| (text, findings.quantity(text)));
        let fits: Vec<_> = match along {
            None => sweeps.into_iter().flat_map(|sweep| self.along_each(sweep)).collect(),
            Some((_, Ok(Quantity::Formula(formula)))) => {
                sweeps.into_iter().flat_map(|sweep| self.with_formula(sweep, &formula)).collect()
            }
            Some((_, Err(error @ (BadChoice::BadFormula(..) | BadChoice::Tuned(_))))) => return Err(error),
            Some((name, _)) => {
                let parameter = varying(findings, name, metric)?;
                let keys = sweeps
                    .into_iter()
                    .filter_map(|sweep| Some((sweep, AxisKey::of(sweep, parameter, metric)?)));
                let keys: Vec<_> = keys.filter(|(sweep, key)| key.is_numeric(sweep)).collect();
                if keys.is_empty() {
                    return Err(BadChoice::NotNumeric(parameter.name()));
                }
                keys.iter().flat_map(|(sweep, key)| self.along(sweep, key)).collect()
            }
        };
        if fits.is_empty() { Err(BadChoice::NothingToFit) } else { Ok(fits) }
    }

    /// A fit for each line along each numeric axis.
    pub fn along_each(&self, findings: &SweepFindings) -> Vec<Fit> {
        let (numeric, _) = AxisKey::defaults(findings, self.metric.as_deref());
        numeric.iter().flat_map(|key| self.along(findings, key)).collect()
    }

    fn along(&self, findings: &SweepFindings, key: &AxisKey) -> Vec<Fit> {
        let mut losses = BayesLosses::default();
        let lines = findings.lines(std::slice::from_ref(&key.axis));
        lines.iter().filter_map(|line| self.of_line(findings, key, None, line, &mut losses)).collect()
    }

    /// One fit takes in all the axes that move the formula, so it tests whether they collapse onto one law.
    pub fn with_formula(&self, findings: &SweepFindings, formula: &Formula) -> Vec<Fit> {
        let (axes, mut losses) = (findings.axes_moving(formula), BayesLosses::default());
        let Some(axis) = axes.first() else { return Vec::new() };
        let key = AxisKey { axis: axis.clone(), parameter: axis.parameters[0] };
        let lines = findings.lines(&axes);
        lines
            .iter()
            .filter_map(|line| self.of_line(findings, &key, Some(formula), line, &mut losses))
            .collect()
    }

    /// `None` unless the key applies to two of the cells.
    fn of_line(
        &self,
        findings: &SweepFindings,
        key: &AxisKey,
        formula: Option<&Formula>,
        line: &[&CellFindings],
        losses: &mut BayesLosses,
    ) -> Option<Fit> {
        let (mut points, mut positions) = (Vec::new(), Vec::new());
        let (mut left_out, metric) = (0, self.metric.as_deref());
        for found in line {
            let cell = findings.sweep.cell(found.position);
            let value = match formula {
                Some(formula) => findings.value_of(formula, found).map(Value::Real),
                None => key.parameter.shown(&cell),
            };
            let Some(value) = value.filter(|_| is_measured(&cell, metric)) else { continue };
            positions.push(found.position);
            if value.number().is_some_and(|number| !self.admits(number)) {
                continue;
            }
            match logarithm(&value, formula.is_none() && is_built_in(key.parameter, "delta")) {
                Some(log) => {
                    points.push(Point { value, log, costs: Costs::of(&cell, found, metric, losses) })
                }
                None => left_out += 1,
            }
        }
        if positions.len() < 2 {
            return None;
        }
        let evidence = Evidence::of(points.iter().map(|point| &point.costs));
        let logs: Vec<_> = points.iter().map(|point| (point.log, &point.costs)).collect();
        let (exponent, mut rejected) = growth(&logs, evidence);
        let is_blurred = is_blurred(&logs, evidence);
        let numbers: Vec<_> =
            points.iter().filter_map(|point| Some((point.value.number()?, &point.costs))).collect();
        let factor;
        (factor, rejected.exponential) = exponential(&numbers, evidence);

        points.sort_by(|one, other| one.log.total_cmp(&other.log));
        let costs: Vec<_> = points.iter().map(|point| &point.costs).collect();
        let tested = (evidence.has_spread() && evidence.without_metric == 0 && points.len() > 2)
            .then(|| turn(&costs, evidence.seeds));
        rejected.monotone = tested.map(|turn| turn.is_some());
        let turn = tested.flatten().map(|turn| (points[turn.index].value.clone(), turn.is_valley));

        points.sort_by(|one, other| one.value.cmp(&other.value));
        let (range, fittable) = (ends(&points), fittable(&points, evidence.seeds));
        let scope = Scope { sweep: findings.sweep.clone(), key: key.clone(), positions };
        Some(Fit {
            scope,
            metric: self.metric.clone(),
            is_blurred,
            formula: formula.cloned(),
            range,
            left_out,
            exponent,
            factor,
            rejected,
            evidence,
            turn,
            fittable,
        })
    }

    fn admits(&self, number: f64) -> bool {
        self.from.is_none_or(|from| from <= number) && self.to.is_none_or(|to| number <= to)
    }
}

/// The ends of the longest stretch of `points` in which every trial reached, or would with a larger budget.
fn fittable(points: &[Point], seeds: usize) -> Option<[Value; 2]> {
    let has_no_cost = |point: &Point| {
        point
            .costs
            .shortfalls(seeds)
            .any(|shortfall| !matches!(shortfall, Shortfall::Budget | Shortfall::Ended))
    };
    let longest = points.split(has_no_cost).max_by_key(|stretch| stretch.len())?;
    ends(longest).filter(|[from, to]| from != to && longest.len() < points.len())
}

fn ends(points: &[Point]) -> Option<[Value; 2]> {
    Some([points.first()?.value.clone(), points.last()?.value.clone()])
}

/// A user's own param may be called `delta` too, and mean anything.
fn is_built_in(parameter: &Parameter, name: &str) -> bool {
    parameter.is_built_in() && parameter.name() == name
}

/// Noise δ and 1 - δ differ only in the features' sign, so both are at 1/|1 - 2δ|.
fn logarithm(value: &Value, is_noise: bool) -> Option<f64> {
    let number = value.number()?;
    let log = if is_noise { -libm::log((1.0 - 2.0 * number).abs()) } else { libm::log(number) };
    log.is_finite().then_some(log)
}

impl Fit {
    /// The key or the formula that it is along.
    pub fn axis(&self) -> &str {
        self.formula.as_ref().map_or(self.scope.key.parameter.name(), Formula::text)
    }

    fn is_along(&self, name: &str) -> bool {
        self.formula.is_none() && is_built_in(self.scope.key.parameter, name)
    }

    /// Said of latent bits always, and of anything else if it fits where a power law does not.
    fn exponential_sentence(&self) -> Option<String> {
        let Rejected { power, exponential, .. } = self.rejected;
        let step = match self.is_along("latents") {
            true => self.factor.limits().map(|_| "bit".to_owned())?,
            false => (power? && !exponential?).then(|| format!("unit of {}", self.axis()))?,
        };
        let claim = claim(self.factor, self.evidence, |factor| (factor - 1.0).abs().min(factor));
        let verdict = exponential_verdict(self.rejected).map(|verdict| format!("; {verdict}"));
        Some(format!(
            ". The factor on {} for each further {step} {claim}{}",
            subject(self.metric.as_deref()),
            verdict.unwrap_or_default()
        ))
    }

    /// What the samples are a power of.
    fn variable(&self) -> &str {
        match &self.range {
            _ if !self.is_along("delta") => self.axis(),
            Some([_, most]) if *most > Value::Real(0.5) => "1/|1-2δ|",
            _ => "1/(1-2δ)",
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
        if !companions.is_empty() && self.formula.is_none() {
            sentence += &format!(", with {} changing in step", companions.join(" and "));
        }
        sentence.extend(self.scope.place().map(|place| format!(", at {place}")));
        if self.left_out > 0 {
            sentence += &format!(", without {} that a log axis cannot hold", counted(self.left_out, "cell"));
        }
        let claim = claim(self.exponent, self.evidence, |_| 1.0);
        sentence +=
            &format!(", the exponent of {} in {} {claim}", subject(self.metric.as_deref()), self.variable());
        let noun = self.metric.as_deref().unwrap_or("cost");
        let shape = match &self.turn {
            Some((value, is_valley)) => Some(format!(
                "the {noun} is not monotone, being {} at {axis} = {value} than on either side",
                if *is_valley { "lower" } else { "higher" }
            )),
            None => verdict(self.rejected, self.exponent, noun),
        };
        sentence.extend(shape.map(|shape| format!("; {shape}")));
        if self.turn.is_some() && self.exponent.limits().is_some() {
            sentence += ", so the exponent is only an average slope";
        }
        sentence.extend(self.exponential_sentence());
        if let Some([from, to]) = &self.fittable {
            sentence += &format!(
                ". The range from {from} to {to} can be fitted, with --along {axis} --from {from} --to {to}"
            );
        }
        sentence + "." + &advice(self.evidence, self.is_blurred)
    }
}
