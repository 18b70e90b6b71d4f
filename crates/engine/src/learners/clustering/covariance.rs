//! Covariance thresholding: link two features if their mean product exceeds (1-2δ)²/2, and group what is linked.

use latentsweep_common::Trial;

use super::{Method, Products};
use crate::learner::{Answer, KnownAnswer};

pub(crate) struct Covariance {
    /// Midway between the weakest covariance within a cluster and that across clusters. As in the paper, it is known and not estimated.
    cut: f64,
    /// Whether a covariance within a cluster can be negative.
    has_both_signs: bool,
}

impl Method for Covariance {
    const KNOWN_ANSWERS: &[KnownAnswer] = &[("model=gaussian d=22 threshold=0.3", Answer::Reached(133, 0.0))];

    fn new(trial: &Trial) -> Self {
        let runs = trial.cell.feature_runs();
        let means = || runs.iter().map(|run| run.mean).filter(|&mean| mean != 0.0);
        // Two features both keep their clusters with this chance, and otherwise share one by luck.
        let kept = (1.0 - trial.cell.reassign) * (1.0 - trial.cell.reassign);
        let share = kept / 2.0 + (1.0 - kept) / trial.cell.latents as f64;
        Self {
            cut: means().map(|mean| mean * mean * share).reduce(f64::min).unwrap_or(0.0),
            has_both_signs: means().any(|mean| mean < 0.0) && means().any(|mean| mean > 0.0),
        }
    }

    fn groups(&self, products: &Products, samples: u64) -> Vec<usize> {
        let cut = self.cut * samples as f64;
        let mut groups: Vec<_> = (0..products.d()).collect();
        products.pairs().for_each(|(i, j, sum)| {
            let (kept, merged) = (groups[j], groups[i]);
            if kept != merged && f64::from(if self.has_both_signs { sum.abs() } else { sum }) > cut {
                // There are fewer than d merges, so renaming costs no more than the pairs do.
                groups.iter_mut().filter(|group| **group == merged).for_each(|group| *group = kept);
            }
        });
        groups
    }
}
