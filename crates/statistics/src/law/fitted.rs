//! One law, fitted, and what it says of its unknowns and of places beyond its cells.

use latentsweep_common::Value;

use super::data::Data;
use super::model::Model;
use super::resample::{interval, refits};
use super::residuals::{NEGLIGIBLE, Residuals};
use super::solver::Problem;
use crate::estimate::Estimate;

/// An exponent, and any other unknown, is determined if the ends of its interval are within this factor.
const DETERMINED: [f64; 2] = [10.0, 100.0];
/// `--solve` looks this many doublings beyond the cells on either side.
const DOUBLINGS: i32 = 100;

#[derive(Clone, Debug)]
pub struct Law {
    pub metric: String,
    pub(super) model: Model,
    pub(super) data: Data,
    /// Says why, if there is no fit.
    pub(super) fit: Result<Fit, LawStatus>,
    /// What was asked with `--at`.
    pub(super) question: Option<Question>,
    /// What sets it apart from the other laws, such as `model = bsc`.
    pub place: String,
}

#[derive(Clone, Debug)]
pub(super) struct Fit {
    pub(super) unknowns: Vec<f64>,
    pub(super) is_confounded: Vec<bool>,
    /// The share by which it typically misses a cell.
    pub(super) miss: f64,
    /// Empty if its form is rejected.
    pub(super) refits: Vec<Vec<f64>>,
}

#[derive(Clone, Debug)]
pub(super) struct Question {
    /// A value for each variable. That of the one to solve for means nothing.
    pub(super) at: Vec<f64>,
    /// The variable to solve for, and the metric's target. `None` asks for the metric.
    pub(super) solve: Option<(usize, f64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LawStatus {
    Determined,
    NotDetermined,
    FormRejected,
    TooFewCells,
    /// No start made the formula a positive number in every cell.
    NoFit,
}

/// An unknown, or the answer to `--at`. Only one that is determined has an estimate.
#[derive(Clone, Debug, PartialEq)]
pub struct LawValue {
    pub name: String,
    pub status: LawStatus,
    pub estimate: Option<f64>,
    pub interval: Option<[f64; 2]>,
    /// For an answer, the greatest factor by which one of its variables lies outside the cells, or 1.
    pub outside: Option<f64>,
}

impl LawStatus {
    /// The word for it in rows.
    pub fn name(self) -> &'static str {
        match self {
            Self::Determined => "determined",
            Self::NotDetermined => "not_determined",
            Self::FormRejected => "form_rejected",
            Self::TooFewCells => "too_few_cells",
            Self::NoFit => "no_fit",
        }
    }
}

impl Fit {
    pub(super) fn of(model: &Model, data: &Data) -> Result<Self, LawStatus> {
        if data.places.len() <= model.unknowns.len() {
            return Err(LawStatus::TooFewCells);
        }
        // Residuals that the luck of the seeds can explain are no outliers.
        let variance = data.deviations().iter().flatten().map(|deviation| deviation * deviation).sum::<f64>();
        let knee = NEGLIGIBLE.max(2.0 * libm::sqrt(variance / data.places.len() as f64));
        let problem =
            Problem { model, cells: data.places.iter().map(Vec::as_slice).zip(data.means()).collect(), knee };
        let unknowns = problem.solve().ok_or(LawStatus::NoFit)?;
        let residuals = Residuals::of(&problem, &unknowns).ok_or(LawStatus::NoFit)?;
        let refits = if residuals.reject_form(data) {
            Vec::new()
        } else {
            refits(&problem, data, &unknowns, &residuals)
        };
        Ok(Self { unknowns, miss: residuals.typical(), is_confounded: residuals.is_confounded, refits })
    }
}

impl Law {
    pub fn formula(&self) -> &str {
        self.model.formula.text()
    }

    pub fn variables(&self) -> &[String] {
        &self.model.variables
    }

    /// Those that its cells come from.
    pub fn sweeps(&self) -> &[String] {
        &self.data.sweeps
    }

    /// What its cells share, for each of the campaign's columns.
    pub fn settings(&self) -> &[Option<Value>] {
        &self.data.settings
    }

    pub fn seeds(&self) -> usize {
        self.data.seeds()
    }

    /// Each cell's variables, and the geometric mean of its metric.
    pub fn cells(&self) -> impl ExactSizeIterator<Item = (&[f64], f64)> {
        self.data.places.iter().zip(self.data.means()).map(|(place, log)| (place.as_slice(), libm::exp(log)))
    }

    /// The best fit at one value of each variable. It has an interval only if it can be trusted.
    pub fn at(&self, place: &[f64]) -> Option<Estimate> {
        let value = self.model.value(place, &self.fit.as_ref().ok()?.unknowns);
        let trusted = self.trusted().ok().filter(|fit| !fit.is_confounded.contains(&true));
        Some(Estimate {
            value,
            interval: trusted
                .map(|fit| interval(fit.refits.iter().map(|refit| self.model.value(place, refit)))),
        })
    }

    /// The best fit alone, which is quicker.
    pub fn best_at(&self, place: &[f64]) -> Option<f64> {
        Some(self.model.value(place, &self.fit.as_ref().ok()?.unknowns))
    }

    pub fn unknowns(&self) -> Vec<LawValue> {
        let unknown = |(index, name): (usize, &String)| match self.trusted() {
            Err(status) => LawValue::withheld(name, status),
            Ok(fit) if fit.is_confounded[index] => LawValue::withheld(name, LawStatus::NotDetermined),
            Ok(fit) => {
                let ends @ [low, high] = interval(fit.refits.iter().map(|refit| refit[index]));
                let factor = DETERMINED[usize::from(!self.model.formula.has_exponent(name))];
                LawValue::new(
                    name,
                    fit.unknowns[index],
                    ends,
                    (1.0 / factor..=factor).contains(&(high / low)),
                )
            }
        };
        self.model.unknowns.iter().enumerate().map(unknown).collect()
    }

    /// The answer to `--at`, with or without `--solve`.
    pub fn answer(&self) -> Option<LawValue> {
        let Question { at, solve } = self.question.as_ref()?;
        let name = solve.map_or(&self.metric, |(variable, _)| &self.model.variables[variable]);
        let fit = match self.trusted() {
            Ok(fit) if fit.is_confounded.contains(&true) => {
                return Some(LawValue::withheld(name, LawStatus::NotDetermined));
            }
            Ok(fit) => fit,
            Err(status) => return Some(LawValue::withheld(name, status)),
        };
        let answer = |unknowns: &Vec<f64>| match *solve {
            Some((variable, target)) => self.solved(unknowns, at, variable, target),
            None => self.model.value(at, unknowns),
        };
        let (value, ends, mut place) =
            (answer(&fit.unknowns), interval(fit.refits.iter().map(answer)), at.clone());
        solve.iter().for_each(|&(variable, _)| place[variable] = value);
        let beyond = |(variable, &at): (usize, &f64)| {
            let [least, most] = self.data.range(variable);
            if least > 0.0 { (at / most).max(least / at) } else { at / most }
        };
        let outside = place.iter().enumerate().map(beyond).fold(1.0, f64::max);
        let is_determined = [value, ends[0], ends[1]].iter().all(|&end| end > 0.0 && end.is_finite());
        Some(LawValue { outside: Some(outside), ..LawValue::new(name, value, ends, is_determined) })
    }

    /// The fit, unless there is none or its form is rejected.
    pub(super) fn trusted(&self) -> Result<&Fit, LawStatus> {
        let fit = self.fit.as_ref().map_err(|&status| status)?;
        if fit.refits.is_empty() { Err(LawStatus::FormRejected) } else { Ok(fit) }
    }

    /// The positive value of a variable, nearest to the cells, at which the law meets `target`. If it never does,
    /// this is 0 or infinity, whichever way it comes closer.
    fn solved(&self, unknowns: &[f64], at: &[f64], variable: usize, target: f64) -> f64 {
        let mut place = at.to_vec();
        let mut gap = |value: f64| {
            place[variable] = value;
            self.model.value(&place, unknowns) - target
        };
        let largest = self.data.range(variable)[1].max(f64::MIN_POSITIVE);
        let mut steps =
            (0..DOUBLINGS).flat_map(|step| [-step - 1, step]).map(|step| libm::scalbn(largest, step));
        let Some(mut low) = steps.find(|&low| gap(low) * gap(2.0 * low) <= 0.0) else {
            return if gap(2.0 * largest).abs() <= gap(largest).abs() { f64::INFINITY } else { 0.0 };
        };
        let mut high = 2.0 * low;
        for _ in 0..f64::MANTISSA_DIGITS {
            let middle = low.midpoint(high);
            *(if gap(low) * gap(middle) <= 0.0 { &mut high } else { &mut low }) = middle;
        }
        high
    }
}

impl LawValue {
    fn new(name: &str, value: f64, [low, high]: [f64; 2], is_determined: bool) -> Self {
        let status = if is_determined { LawStatus::Determined } else { LawStatus::NotDetermined };
        Self {
            estimate: is_determined.then_some(value),
            interval: Some([low.min(value), high.max(value)]),
            ..Self::withheld(name, status)
        }
    }

    fn withheld(name: &str, status: LawStatus) -> Self {
        Self { name: name.to_owned(), status, estimate: None, interval: None, outside: None }
    }
}
