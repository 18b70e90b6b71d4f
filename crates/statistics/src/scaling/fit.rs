//! How the samples grow along one axis, or with a formula.

use std::collections::BTreeMap;

use itertools::Itertools;
use latentsweep_common::{Formula, Value, counted};

use super::axes::{AxisKey, measured, varying};
use super::contrast::Answer;
use super::costs::{Cost, Evidence, costs};
use super::growth::{Rejected, growth};
use super::scope::Scope;
use super::turn::turn;
use super::words::{advice, claim, exponential_verdict, subject, verdict};
use crate::bad_choice::BadChoice;
use crate::findings::{CellFindings, Findings, SweepFindings, lines};
use crate::selection::{Quantity, key_name};
use crate::shortfall::Shortfall;
use crate::theory::BayesLosses;

const STOPPED: &str = "in which a trial stopped at the threshold";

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
    /// How many cells are left out, for each reason.
    left_out: BTreeMap<&'static str, usize>,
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

impl FitChoice {
    pub fn fits(&self, findings: &Findings) -> Result<Vec<Fit>, BadChoice> {
        let metric = self.metric.as_deref();
        let sweeps = measured(findings, metric)?.into_iter();
        let fits: Vec<_> = match self.along.as_deref().map(|text| (text, findings.quantity(text))) {
            None => sweeps.flat_map(|sweep| self.along_each(sweep)).collect(),
            Some((_, Ok(Quantity::Formula(formula)))) => {
                sweeps.flat_map(|sweep| self.with_formula(sweep, &formula)).collect()
            }
            Some((_, Err(error @ (BadChoice::BadFormula(..) | BadChoice::Tuned(_))))) => return Err(error),
            Some((name, _)) => {
                let parameter = varying(findings, name, metric)?;
                let keys = sweeps.filter_map(|sweep| Some((sweep, AxisKey::of(sweep, parameter, metric)?)));
                let keys = keys.filter(|(sweep, key)| key.is_numeric(sweep)).collect_vec();
                if keys.is_empty() {
                    return Err(BadChoice::NotNumeric(key_name(parameter)));
                }
                keys.iter().flat_map(|(sweep, key)| self.along(sweep, key)).collect()
            }
        };
        if fits.is_empty() { Err(BadChoice::NothingToFit) } else { Ok(fits) }
    }

    /// A fit for each line along each numeric axis.
    pub fn along_each(&self, findings: &SweepFindings) -> Vec<Fit> {
        let keys = AxisKey::defaults(findings, self.metric.as_deref());
        keys.iter().filter(|key| key.is_numeric(findings)).flat_map(|key| self.along(findings, key)).collect()
    }

    fn along(&self, findings: &SweepFindings, key: &AxisKey) -> Vec<Fit> {
        let (lines, mut losses) = (lines(&findings.cells, &[&key.axis]), BayesLosses::default());
        lines.iter().filter_map(|line| self.of_line(findings, key, None, line, &mut losses)).collect()
    }

    /// One fit takes in all the axes that move the formula, so it tests whether they collapse onto one law.
    pub fn with_formula(&self, findings: &SweepFindings, formula: &Formula) -> Vec<Fit> {
        let (axes, mut losses) = (findings.axes_moving(formula), BayesLosses::default());
        let Some(axis) = axes.first() else { return Vec::new() };
        let key = AxisKey { axis: axis.clone(), parameter: axis.parameters[0] };
        let lines = lines(&findings.cells, &axes.iter().collect_vec()).into_iter();
        lines.filter_map(|line| self.of_line(findings, &key, Some(formula), &line, &mut losses)).collect()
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
        let (metric, is_noise) = (self.metric.as_deref(), formula.is_none() && key.is_built_in("delta"));
        let (mut points, mut positions, mut left_out) = (Vec::new(), Vec::new(), BTreeMap::new());
        for &found in line {
            let cell = findings.sweep.cell(found.position);
            let value = match formula {
                Some(formula) => findings.value_of(formula, found).map(Value::Real),
                None => key.parameter.shown(&cell),
            };
            let Some(value) = value.filter(|_| metric.is_some() || cell.has_threshold()) else { continue };
            positions.push(found.position);
            let reason = match value.number().map(|number| (number, logarithm(number, is_noise))) {
                Some((number, _)) if !self.admits(number) => continue,
                _ if found.failed() == found.trials.len() => "whose trials all failed",
                _ if found.has_stopped_early(metric) => STOPPED,
                Some((number, log)) if log.is_finite() => {
                    points.push((value, number, log, found));
                    continue;
                }
                _ => "that a log axis cannot hold",
            };
            *left_out.entry(reason).or_default() += 1;
        }
        if positions.len() < 2 {
            return None;
        }
        let (values, numbers, logs, cells): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) = points.into_iter().collect();
        let (costs, mut evidence) = costs(&findings.sweep, &cells, metric, losses);
        evidence.has_stopped_early = left_out.contains_key(STOPPED);
        let (exponent, mut rejected, is_blurred) = growth(&logs, &costs, evidence);
        // Exponential growth is a power of e^x.
        let (rate, exponential, _) = growth(&numbers, &costs, evidence);
        rejected.exponential = exponential.power;

        let mut order =
            (0..cells.len()).sorted_by(|&one, &other| logs[one].total_cmp(&logs[other])).collect_vec();
        let can_turn = evidence.has_spread() && evidence.without_metric == 0 && cells.len() > 2;
        let turn = can_turn.then(|| turn(&order.iter().map(|&index| &costs[index][..]).collect_vec()));
        rejected.monotone = turn.map(|turn| turn.is_some());
        let turn = turn.flatten().map(|(index, is_valley)| (values[order[index]].clone(), is_valley));

        order.sort_by_key(|&index| &values[index]);
        let ends = |part: &[usize]| Some([part.first()?, part.last()?].map(|&index| values[index].clone()));
        let has_no_cost =
            |cost: &Cost| !matches!(cost.shortfall, None | Some(Shortfall::Budget | Shortfall::Ended));
        let longest =
            order.split(|&index| costs[index].iter().any(has_no_cost)).max_by_key(|part| part.len())?;
        Some(Fit {
            scope: Scope { sweep: findings.sweep.clone(), key: key.clone(), positions },
            metric: self.metric.clone(),
            formula: formula.cloned(),
            range: ends(&order),
            left_out,
            exponent,
            factor: rate.exp(),
            rejected,
            evidence,
            is_blurred,
            turn,
            fittable: ends(longest).filter(|[from, to]| from != to && longest.len() < order.len()),
        })
    }

    fn admits(&self, number: f64) -> bool {
        self.from.is_none_or(|from| from <= number) && self.to.is_none_or(|to| number <= to)
    }
}

/// Noise δ and 1 - δ differ only in the features' sign, so both are at 1/|1 - 2δ|.
fn logarithm(number: f64, is_noise: bool) -> f64 {
    if is_noise { -libm::log((1.0 - 2.0 * number).abs()) } else { libm::log(number) }
}

impl Fit {
    /// The column or the formula that it is along.
    pub fn axis(&self) -> &str {
        self.formula.as_ref().map_or(self.scope.parameter().name(), Formula::text)
    }

    fn is_along(&self, name: &str) -> bool {
        self.formula.is_none() && self.scope.key.is_built_in(name)
    }

    /// It is given for latent bits always, and otherwise only if an exponential fits where a power law does not.
    fn exponential_sentence(&self, axis: &str, subject: &str) -> Option<String> {
        let step = match self.is_along("latents") {
            true => self.factor.limits().map(|_| "bit".to_owned())?,
            false => {
                (self.rejected.power? && !self.rejected.exponential?).then(|| format!("unit of {axis}"))?
            }
        };
        let mut claim = claim(self.factor, self.evidence, |factor| (factor - 1.0).abs().min(factor));
        claim.extend(exponential_verdict(self.rejected).map(|verdict| format!("; {verdict}")));
        Some(format!(". The factor on {subject} for each further {step} {claim}"))
    }

    /// Plain text, which may hold what a user typed.
    pub fn sentence(&self) -> String {
        let axis = self.formula.as_ref().map_or(key_name(self.scope.parameter()), Formula::text);
        let mut sentence = match &self.range {
            Some([least, most]) => format!("From {axis} = {least} to {most}"),
            None => format!("Along {axis}"),
        };
        let companions = self.scope.key.companions().map(key_name).join(" and ");
        if !companions.is_empty() && self.formula.is_none() {
            sentence += &format!(", with {companions} changing in step");
        }
        sentence.extend(self.scope.place().map(|place| format!(", at {place}")));
        for (reason, &cells) in &self.left_out {
            sentence += &format!(", without {} {reason}", counted(cells, "cell"));
        }
        let variable = match &self.range {
            _ if !self.is_along("delta") => axis,
            Some([_, most]) if *most > Value::Real(0.5) => "1/|1-2δ|",
            _ => "1/(1-2δ)",
        };
        let (subject, noun) = (subject(self.metric.as_deref()), self.metric.as_deref().unwrap_or("cost"));
        let claim = claim(self.exponent, self.evidence, |_| 1.0);
        sentence += &format!(", the exponent of {subject} in {variable} {claim}");
        if let Some((value, is_valley)) = &self.turn {
            let side = if *is_valley { "lower" } else { "higher" };
            sentence += &format!(
                "; the {noun} is not monotone, being {side} at {axis} = {value} than on either side"
            );
            sentence.extend(self.exponent.limits().map(|_| ", so the exponent is only an average slope"));
        } else if let Some(verdict) = verdict(self.rejected, self.exponent, noun) {
            sentence += &format!("; {verdict}");
        }
        sentence.extend(self.exponential_sentence(axis, subject));
        if let Some([from, to]) = &self.fittable {
            let flags = format!("--along {axis} --from {from} --to {to}");
            sentence += &format!(". The range from {from} to {to} can be fitted, with {flags}");
        }
        sentence + "." + &advice(self.evidence, self.is_blurred)
    }
}
