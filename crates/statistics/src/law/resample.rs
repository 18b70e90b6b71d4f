//! Refits of a law to data that might have come out instead, whose spread gives its intervals.

use std::f64::consts::TAU;

use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::data::Data;
use super::residuals::Residuals;
use super::solver::Problem;
use crate::mean::MANY_DEGREES;

/// With this many, the 6th from each end marks off 2.5%.
const REFITS: usize = 239;
const TAIL: usize = (REFITS + 1) / 40;
/// With fewer cells than this for each unknown, a resample of the cells often lacks some that the fit needs.
const CELLS_FOR_EACH_UNKNOWN: usize = 10;

pub(super) fn refits(
    problem: &Problem<'_>,
    data: &Data,
    unknowns: &[f64],
    residuals: &Residuals,
) -> Vec<Vec<f64>> {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let (deviations, misfit, degrees) = (data.deviations(), residuals.misfit(data), residuals.degrees());
    // The fit passes nearly through as many cells as it has unknowns, so their residuals say nothing of the noise.
    let mut sizes: Vec<f64> = residuals.values.iter().map(|residual| residual.abs()).collect();
    sizes.sort_by(|one, other| other.total_cmp(one));
    sizes.truncate(degrees);

    let refit = |_| {
        let (mut cells, doubt) = (problem.cells.clone(), doubt_of_spread(&mut random, degrees));
        if data.seeds() > 1 {
            // Seeds get random weights, which for a straight line gives exactly Student's interval.
            let luck = doubt_of_spread(&mut random, data.seeds() - 1);
            for seed in &deviations {
                let weight = luck * normal(&mut random);
                cells.iter_mut().zip(seed).for_each(|((_, log), deviation)| *log += weight * deviation);
            }
            cells.iter_mut().for_each(|(_, log)| *log += doubt * misfit * normal(&mut random));
        } else if cells.len() >= CELLS_FOR_EACH_UNKNOWN * unknowns.len() {
            let drawn = problem.cells.choose_iter(&mut random).into_iter().flatten();
            cells = drawn.take(cells.len()).copied().collect();
        } else {
            for ((_, log), residual) in cells.iter_mut().zip(&residuals.values) {
                let size = sizes.choose(&mut random).copied().unwrap_or_default();
                *log += residual + doubt * size * if random.random() { 1.0 } else { -1.0 };
            }
        }
        Problem { cells, ..*problem }.descend(unknowns, 1e-7).0
    };
    (0..REFITS).map(refit).collect()
}

/// The middle 95% of one value for each refit. One that is no number could lie anywhere.
pub(super) fn interval(values: impl Iterator<Item = f64>) -> [f64; 2] {
    let mut values: Vec<f64> = values.filter(|value| !value.is_nan()).collect();
    values.sort_by(f64::total_cmp);
    let rank = (TAIL - 1).checked_sub(REFITS - values.len());
    rank.map_or([f64::NEG_INFINITY, f64::INFINITY], |rank| [values[rank], values[values.len() - 1 - rank]])
}

/// By Box and Muller's method, since `libm` gives it the same bits everywhere.
fn normal(random: &mut ChaCha8Rng) -> f64 {
    let [radius, angle]: [f64; 2] = random.random();
    libm::sqrt(-2.0 * libm::log(1.0 - radius)) * libm::cos(TAU * angle)
}

/// A draw of the true spread over one that was measured with so many degrees of freedom.
fn doubt_of_spread(random: &mut ChaCha8Rng, degrees: usize) -> f64 {
    let degrees = degrees.min(MANY_DEGREES);
    libm::sqrt(degrees as f64 / (0..degrees).map(|_| normal(random)).map(|draw| draw * draw).sum::<f64>())
}
