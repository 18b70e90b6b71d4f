//! One law, fitted, and what it says of its unknowns and of places beyond its cells.

use super::data::Data;
use super::model::Model;
use super::resample::{interval, refits};
use super::residuals::{NEGLIGIBLE, Residuals};
use super::solver::Problem;

/// An exponent, and any other unknown, is determined if the ends of its interval are within this factor.
const DETERMINED: [f64; 2] = [10.0, 100.0];
/// `--solve` looks this many doublings beyond the cells on either side.
const DOUBLINGS: i32 = 100;

/// A value with its interval, or why there is none.
type Measured = Result<(f64, [f64; 2]), LawStatus>;

#[derive(Clone, Debug)]
pub struct Law {
    pub metric: String,
    pub model: Model,
    pub data: Data,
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
    /// `None` if its form is rejected.
    pub(super) refits: Option<Vec<Vec<f64>>>,
}

#[derive(Clone, Debug)]
pub(super) struct Question {
    /// A value for each variable. That of the one to solve for means nothing.
    pub(super) at: Vec<f64>,
    /// The variable to solve for, and the metric's target. `None` asks for the metric.
    pub(super) solve: Option<(usize, f64)>,
}

/// Rows spell it in snake case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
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

impl Fit {
    pub(super) fn of(model: &Model, data: &Data) -> Result<Self, LawStatus> {
        if data.places.len() <= model.unknowns.len() || data.seeds() == 0 {
            return Err(LawStatus::TooFewCells);
        }
        // Residuals that the luck of the seeds can explain are no outliers.
        let variance = data.deviations().iter().flatten().map(|deviation| deviation * deviation).sum::<f64>();
        let knee = NEGLIGIBLE.max(2.0 * libm::sqrt(variance / data.places.len() as f64));
        let problem =
            Problem { model, cells: data.places.iter().map(Vec::as_slice).zip(data.means()).collect(), knee };
        let unknowns = problem.solve().ok_or(LawStatus::NoFit)?;
        let residuals = Residuals::of(&problem, &unknowns).ok_or(LawStatus::NoFit)?;
        let refits = (!residuals.reject_form(data)).then(|| refits(&problem, data, &unknowns, &residuals));
        Ok(Self { unknowns, miss: residuals.typical(), is_confounded: residuals.is_confounded, refits })
    }
}

impl Law {
    /// Each cell's variables, and the geometric mean of its metric.
    pub fn cells(&self) -> impl ExactSizeIterator<Item = (&[f64], f64)> {
        self.data.places.iter().zip(self.data.means()).map(|(place, log)| (place.as_slice(), libm::exp(log)))
    }

    /// The best fit at one value of each variable.
    pub fn at(&self, place: &[f64]) -> Option<f64> {
        Some(self.model.value(place, &self.fit.as_ref().ok()?.unknowns))
    }

    /// Its interval there, if it can be trusted.
    pub fn interval_at(&self, place: &[f64]) -> Option<[f64; 2]> {
        Some(self.measure(None, |unknowns| self.model.value(place, unknowns)).ok()?.1)
    }

    pub fn unknowns(&self) -> Vec<LawValue> {
        let unknown = |(index, name): (usize, &String)| {
            let factor = DETERMINED[usize::from(!self.model.formula.has_exponent(name))];
            let is_determined = |_, [low, high]: [f64; 2]| (1.0 / factor..=factor).contains(&(high / low));
            LawValue::new(name, self.measure(Some(index), |unknowns| unknowns[index]), is_determined)
        };
        self.model.unknowns.iter().enumerate().map(unknown).collect()
    }

    /// The answer to `--at`, with or without `--solve`.
    pub fn answer(&self) -> Option<LawValue> {
        let Question { at, solve } = self.question.as_ref()?;
        let name = solve.map_or(&self.metric, |(variable, _)| &self.model.variables[variable]);
        let found = self.measure(None, |unknowns| match *solve {
            Some((variable, target)) => self.solved(unknowns, at, variable, target),
            None => self.model.value(at, unknowns),
        });
        let outside = found.ok().map(|(value, _)| {
            let beyond = |(variable, &given): (usize, &f64)| {
                let at = if solve.is_some_and(|(sought, _)| sought == variable) { value } else { given };
                let [least, most] = self.data.range(variable);
                if least > 0.0 { (at / most).max(least / at) } else { at / most }
            };
            at.iter().enumerate().map(beyond).fold(1.0, f64::max)
        });
        let is_determined =
            |value, [low, high]: [f64; 2]| [value, low, high].iter().all(|&it| it > 0.0 && it.is_finite());
        Some(LawValue { outside, ..LawValue::new(name, found, is_determined) })
    }

    /// The best value and the interval of a `quantity` that depends on all the unknowns, or on just that `one`.
    fn measure(&self, one: Option<usize>, quantity: impl Fn(&[f64]) -> f64) -> Measured {
        let fit = self.fit.as_ref().map_err(|&status| status)?;
        let refits = fit.refits.as_ref().ok_or(LawStatus::FormRejected)?;
        if one.map_or(fit.is_confounded.contains(&true), |index| fit.is_confounded[index]) {
            return Err(LawStatus::NotDetermined);
        }
        Ok((quantity(&fit.unknowns), interval(refits.iter().map(|refit| quantity(refit)))))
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
    fn new(name: &str, found: Measured, is_determined: impl Fn(f64, [f64; 2]) -> bool) -> Self {
        let estimate = found.ok().filter(|&(value, ends)| is_determined(value, ends)).map(|(value, _)| value);
        let status =
            found.err().unwrap_or(estimate.map_or(LawStatus::NotDetermined, |_| LawStatus::Determined));
        let interval = found.ok().map(|(value, [low, high])| [low.min(value), high.max(value)]);
        Self { name: name.to_owned(), status, estimate, interval, outside: None }
    }
}
