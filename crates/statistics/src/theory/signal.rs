//! The signal and noise in a cell's features, in the paper's terms.

use latentsweep_common::Cell;

/// Sums over the features.
#[derive(Clone, Debug, PartialEq)]
pub struct Signal {
    pub sizes: Vec<usize>,
    /// Σ m_j² over each cluster.
    pub v: Vec<f64>,
    pub v_sum: f64,
    /// The mean of τ_j².
    pub mu: f64,
    /// `v_sum` over the trace of the covariance.
    pub snr: f64,
    /// The weakest cluster's share of `v_sum`: Assumption 1a's constant.
    pub weakest_share: f64,
    /// `v_sum` / d: Assumption 1b's constant.
    pub per_feature: f64,
}

impl Signal {
    pub(super) fn of(cell: &Cell) -> Self {
        let (mut sizes, mut v, mut noise) = (vec![0; cell.latents], vec![0.0; cell.latents], 0.0);
        for run in cell.feature_runs() {
            let count = run.features.len();
            sizes[run.cluster] += count;
            v[run.cluster] += count as f64 * run.mean * run.mean;
            noise += count as f64 * run.variance;
        }
        let (v_sum, d) = (v.iter().sum::<f64>(), cell.d as f64);
        let share = |part: f64, whole: f64| if part > 0.0 { part / whole } else { 0.0 };
        Self {
            snr: share(v_sum, v_sum + noise),
            weakest_share: share(v.iter().copied().fold(v_sum, f64::min), v_sum),
            per_feature: v_sum / d,
            mu: noise / d,
            sizes,
            v,
            v_sum,
        }
    }
}
