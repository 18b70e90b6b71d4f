//! The mean and the deviation of each feature's noise.

use latentsweep_common::Cell;

#[derive(Default)]
pub(crate) struct Moments {
    pub(crate) means: Vec<f64>,
    pub(crate) deviations: Vec<f32>,
    /// The δ that all features share, if they do. A tiny δ cannot be recovered from the mean 1-2δ.
    pub(super) delta: Option<f64>,
}

impl Moments {
    pub(super) fn of(cell: &Cell) -> Self {
        let (mut means, mut deviations) = (vec![0.0; cell.d], vec![0.0; cell.d]);
        for run in cell.feature_runs() {
            means[run.features.clone()].fill(run.mean);
            deviations[run.features].fill(run.variance.sqrt() as f32);
        }
        Self { means, deviations, delta: cell.uniform_delta() }
    }
}
