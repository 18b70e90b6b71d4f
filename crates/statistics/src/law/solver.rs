//! The unknowns that minimise Huber's loss on the logarithm of the metric.

use levenberg_marquardt::{LeastSquaresProblem, LevenbergMarquardt};
use nalgebra::{DMatrix, DVector, Dyn, Owned};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::model::Model;

const STARTS: usize = 40;
/// The best of the starts by plain least squares, which converges quickly, are finished under Huber's loss.
const FINISHED: usize = 3;
/// A start fixes its exponents, and then takes the best of this many draws of the other unknowns.
const DRAWS_FOR_A_START: usize = 12;
/// The starts see at most so many cells.
const SCOUTED_CELLS: usize = 100;
/// The residual of a cell where the formula is not a positive number. It is larger than any real one.
const WALL: f64 = 1e3;

#[derive(Clone)]
pub(super) struct Problem<'a> {
    pub(super) model: &'a Model,
    /// Each cell's variables, and the logarithm of its metric.
    pub(super) cells: Vec<(&'a [f64], f64)>,
    /// Residuals beyond this count by their size, and not by their square.
    pub(super) knee: f64,
}

/// The solver moves each unknown's inverse hyperbolic sine, which is like its logarithm and yet can change sign.
struct Descent<'a> {
    problem: &'a Problem<'a>,
    position: DVector<f64>,
    residuals: DVector<f64>,
    slopes: DMatrix<f64>,
}

impl Problem<'_> {
    /// The best of several starts. `None` if the formula was not a positive number in every cell at any of them.
    pub(super) fn solve(&self) -> Option<Vec<f64>> {
        let cells = self.cells.iter().copied().step_by(self.cells.len().div_ceil(SCOUTED_CELLS)).collect();
        let (scout, mut random) =
            (Self { cells, knee: f64::INFINITY, ..*self }, ChaCha8Rng::seed_from_u64(0));
        let mut found: Vec<_> = (0..STARTS).map(|_| scout.descend(&scout.start(&mut random), 1e-8)).collect();
        found.sort_by(|one, other| one.1.total_cmp(&other.1));
        let finished = found.iter().take(FINISHED).map(|(start, _)| self.descend(start, 1e-13));
        let (best, _) = finished.min_by(|one, other| one.1.total_cmp(&other.1))?;
        self.linearised(&best).0.iter().all(|&residual| residual < WALL).then_some(best)
    }

    /// The unknowns at the nearest minimum, and the loss there. It stops when a step gains less than `tolerance` of that.
    pub(super) fn descend(&self, start: &[f64], tolerance: f64) -> (Vec<f64>, f64) {
        let position = DVector::from_iterator(start.len(), start.iter().map(|&unknown| libm::asinh(unknown)));
        let solver = LevenbergMarquardt::new().with_ftol(tolerance).with_stepbound(1.0).with_patience(60);
        let (descent, _) = solver.minimize(Descent::at(self, position));
        (descent.position.iter().map(|&at| libm::sinh(at)).collect(), descent.residuals.norm_squared())
    }

    /// The residual of each cell's logarithm, and its slope in each unknown.
    pub(super) fn linearised(&self, unknowns: &[f64]) -> (DVector<f64>, DMatrix<f64>) {
        let mut residuals = DVector::repeat(self.cells.len(), WALL);
        let mut jacobian = DMatrix::zeros(self.cells.len(), unknowns.len());
        for (row, &(place, log)) in self.cells.iter().enumerate() {
            let (value, slopes) = self.model.sloped(place, unknowns);
            if value > 0.0 && value.is_finite() && slopes.iter().all(|slope| (slope / value).is_finite()) {
                residuals[row] = libm::log(value) - log;
                (0..unknowns.len()).for_each(|column| jacobian[(row, column)] = slopes[column] / value);
            }
        }
        (residuals, jacobian)
    }

    /// Exponents are of the order of 1. Any other unknown has the size of the metric, or of a power of the variables.
    fn start(&self, random: &mut ChaCha8Rng) -> Vec<f64> {
        let variables = self.cells.iter().flat_map(|(place, _)| *place).filter(|&&at| at != 0.0);
        let logs = variables.map(|at| libm::log(at.abs()).abs());
        let (span, level) = (logs.fold(1.0, f64::max), self.cells[0].1);
        let signed = |random: &mut ChaCha8Rng, log: f64| {
            libm::exp(log) * if random.random_bool(0.15) { -1.0 } else { 1.0 }
        };
        let exponents: Vec<_> = (self.model.unknowns.iter())
            .map(|name| {
                let log = random.random_range(-2.5..0.5);
                self.model.formula.has_exponent(name).then(|| signed(random, log))
            })
            .collect();
        let mut other = || {
            let log = [level, 0.0][random.random_range(0..2_u8) as usize]
                + span * random.random_range(-1.0..1.0) * random.random::<f64>();
            signed(random, log)
        };
        let draws = (0..DRAWS_FOR_A_START).map(|_| {
            let unknowns: Vec<f64> =
                exponents.iter().map(|exponent| exponent.unwrap_or_else(&mut other)).collect();
            (self.linearised(&unknowns).0.norm_squared(), unknowns)
        });
        draws.min_by(|one, other| one.0.total_cmp(&other.0)).map(|(_, unknowns)| unknowns).unwrap_or_default()
    }
}

impl<'a> Descent<'a> {
    /// Residuals beyond the knee are shrunk, so that their squares are Huber's loss.
    fn at(problem: &'a Problem<'a>, position: DVector<f64>) -> Self {
        let unknowns: Vec<f64> = position.iter().map(|&at| libm::sinh(at)).collect();
        let ((mut residuals, mut slopes), knee) = (problem.linearised(&unknowns), problem.knee);
        for (residual, mut row) in
            residuals.iter_mut().zip(slopes.row_iter_mut()).filter(|(residual, _)| residual.abs() > knee)
        {
            let shrunk = libm::sqrt(knee * (2.0 * residual.abs() - knee));
            *residual = shrunk.copysign(*residual);
            row *= knee / shrunk;
        }
        for (mut column, &at) in slopes.column_iter_mut().zip(&position) {
            column *= libm::cosh(at);
        }
        Self { problem, position, residuals, slopes }
    }
}

impl LeastSquaresProblem<f64, Dyn, Dyn> for Descent<'_> {
    type ResidualStorage = Owned<f64, Dyn>;
    type JacobianStorage = Owned<f64, Dyn, Dyn>;
    type ParameterStorage = Owned<f64, Dyn>;

    fn set_params(&mut self, position: &DVector<f64>) {
        // Beyond this the hyperbolic sine overflows.
        *self = Self::at(self.problem, position.map(|at| at.clamp(-700.0, 700.0)));
    }

    fn params(&self) -> DVector<f64> {
        self.position.clone()
    }

    fn residuals(&self) -> Option<DVector<f64>> {
        Some(self.residuals.clone())
    }

    fn jacobian(&self) -> Option<DMatrix<f64>> {
        Some(self.slopes.clone())
    }
}
