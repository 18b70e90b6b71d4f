//! What the residuals of a fit say: whether they reject its form, and which unknowns the cells cannot tell apart.

use nalgebra::{DMatrix, DVector};

use super::data::Data;
use super::solver::Problem;
use crate::mean::t_tails;

/// The chance of rejecting a true form, and the normal quantile that goes with it.
const CHANCE: f64 = 0.01;
const NORMAL_QUANTILE: f64 = 2.326;
/// A law that misses by a smaller share than this is never rejected.
pub(super) const NEGLIGIBLE: f64 = 1e-3;
/// A change of the unknowns that moves the law this much less than others do is taken not to move it.
const FLAT: f64 = 1e-7;

pub(super) struct Residuals {
    pub(super) values: DVector<f64>,
    /// Orthonormal columns that span the ways in which the unknowns can move the law.
    tangents: DMatrix<f64>,
    /// For each unknown, whether others can make up for any change in it.
    pub(super) is_confounded: Vec<bool>,
}

impl Residuals {
    /// There must be more cells than unknowns.
    pub(super) fn of(problem: &Problem<'_>, unknowns: &[f64]) -> Option<Self> {
        let (values, mut slopes) = problem.linearised(unknowns);
        for mut column in slopes.column_iter_mut() {
            column /= column.norm().max(f64::MIN_POSITIVE);
        }
        let parts = slopes.try_svd(true, true, f64::EPSILON, 10_000)?;
        let (rank, directions) = (parts.rank(FLAT), parts.v_t?);
        let is_confounded =
            directions.column_iter().map(|shares| shares.iter().skip(rank).any(|share| share.abs() > 1e-3));
        Some(Self {
            values,
            tangents: parts.u?.columns(0, rank).into_owned(),
            is_confounded: is_confounded.collect(),
        })
    }

    /// The cells, less the unknowns that they determine.
    pub(super) fn degrees(&self) -> usize {
        self.values.len() - self.tangents.ncols()
    }

    /// The share by which the law typically misses a cell.
    pub(super) fn typical(&self) -> f64 {
        libm::sqrt(self.values.norm_squared() / self.values.len() as f64)
    }

    /// The spread of the cells about the law, beyond what the luck of the seeds explains.
    pub(super) fn misfit(&self, data: &Data) -> f64 {
        let luck: f64 = self.luck(data).iter().map(DVector::norm_squared).sum();
        libm::sqrt((self.left_of(&self.values).norm_squared() - luck).max(0.0) / self.degrees() as f64)
    }

    pub(super) fn reject_form(&self, data: &Data) -> bool {
        self.typical() > NEGLIGIBLE
            && if data.seeds() > 1 { self.exceed_luck(data) } else { self.follow_a_curve(data) }
    }

    /// The part of a change in the cells that no change of the unknowns can follow.
    fn left_of(&self, change: &DVector<f64>) -> DVector<f64> {
        change - &self.tangents * self.tangents.tr_mul(change)
    }

    fn luck(&self, data: &Data) -> Vec<DVector<f64>> {
        data.deviations().into_iter().map(|seed| self.left_of(&DVector::from_vec(seed))).collect()
    }

    /// An F-test of the residuals against the seeds' spread. Cells that share a seed are correlated, so its degrees
    /// of freedom are those of Greenhouse and Geisser.
    fn exceed_luck(&self, data: &Data) -> bool {
        let luck = self.luck(data);
        let variance: f64 = luck.iter().map(DVector::norm_squared).sum();
        let overlaps = luck.iter().flat_map(|one| luck.iter().map(|other| one.dot(other)));
        let degrees = (variance * variance / overlaps.map(|overlap| overlap * overlap).sum::<f64>()).max(1.0);
        let ratio = self.left_of(&self.values).norm_squared() / variance.max(f64::MIN_POSITIVE);
        is_beyond_chance(ratio, [degrees, degrees * (luck.len() - 1) as f64])
    }

    /// With one seed, whether smooth terms of the variables explain most of the residuals, beyond chance.
    fn follow_a_curve(&self, data: &Data) -> bool {
        let scales: Vec<DVector<f64>> = (0..data.places[0].len())
            .filter_map(|variable| {
                let [least, most] = data.range(variable);
                let scale = |at: f64| if least > 0.0 { libm::log(at) } else { at };
                let values =
                    DVector::from_vec(data.places.iter().map(|place| scale(place[variable])).collect());
                (least < most).then(|| values.add_scalar(-values.mean()).normalize())
            })
            .collect();
        let mut terms = scales.clone();
        for (index, one) in scales.iter().enumerate() {
            terms.extend(scales[index..].iter().map(|other| one.component_mul(other)));
            terms.push(one.map(|at| at * at * at));
        }
        let (left, degrees) = (self.left_of(&self.values).normalize(), self.degrees() - 1);
        let explains = |term: &DVector<f64>| {
            let Some(term) = self.left_of(term).try_normalize(1e-9) else { return false };
            let share = (term.dot(&left) * term.dot(&left)).min(1.0);
            share > 0.5
                && t_tails(libm::sqrt(degrees as f64 * share / (1.0 - share)), degrees)
                    < CHANCE / terms.len() as f64
        };
        degrees > 0 && terms.iter().any(explains) || self.follow_all(&terms)
    }

    /// The same for all the `terms` together, if there are cells enough to spare. Many cells show the slight
    /// faults that any real law has, so the terms must explain more.
    fn follow_all(&self, terms: &[DVector<f64>]) -> bool {
        let mut basis: Vec<DVector<f64>> = Vec::new();
        for term in terms {
            let new =
                basis.iter().fold(self.left_of(term), |new, earlier| &new - earlier * earlier.dot(&new));
            basis.extend(new.try_normalize(1e-9));
        }
        let left = self.left_of(&self.values).normalize();
        let share =
            basis.iter().map(|term| term.dot(&left) * term.dot(&left)).sum::<f64>().min(1.0 - f64::EPSILON);
        let [used, spare] =
            [basis.len(), self.degrees().saturating_sub(basis.len())].map(|count| count as f64);
        share > 0.75
            && spare >= 3.0 * used
            && is_beyond_chance(share / used / ((1.0 - share) / spare), [used, spare])
    }
}

/// An F-test of a `ratio` of variances, by Paulson's approximation.
fn is_beyond_chance(ratio: f64, degrees: [f64; 2]) -> bool {
    let ([a, b], root) = (degrees.map(|degrees| 2.0 / (9.0 * degrees)), libm::cbrt(ratio));
    (1.0 - b) * root - (1.0 - a) > NORMAL_QUANTILE * libm::sqrt(a + b * root * root)
}
