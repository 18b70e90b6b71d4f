//! The one rule by which a cell under `precision` gets more seeds. The scheduler and the rows both follow it.

use latentsweep_common::{Cell, Precision, TrialStatus};

use crate::median::{lower_rank, median, nth};
use crate::shortfall::Shortfall;

/// How many seeds a cell has, given its findings so far.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SeedPlan {
    pub planned: u64,
    /// `None` until all of the planned seeds have findings.
    pub stop: Option<Stop>,
}

/// Why a cell gets no more seeds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    /// Both ends of the interval are within the precision of this median.
    Precise {
        median: f64,
    },
    /// The seeds agree that well, but a program's reports lie further apart than the precision.
    Coarse,
    /// Even the interval's lower end is a trial that never reached.
    BeyondBudget,
    MaxSeeds,
}

/// Follows the looks through a cell's `statuses`, in seed order, up to the first that stops it or lacks a
/// finding. Seeds after that look are never read, and those that `statuses` does not have lack a finding.
pub fn plan_seeds(precision: Precision, statuses: impl IntoIterator<Item = TrialStatus>) -> SeedPlan {
    let (mut statuses, mut reached_at, mut read) = (statuses.into_iter(), Vec::new(), 0);
    for planned in precision.looks() {
        for _ in read..planned {
            match statuses.next() {
                Some(TrialStatus::Reached { samples, .. }) => reached_at.push(samples as f64),
                Some(status) if status.samples().is_some() => {}
                _ => return SeedPlan { planned, stop: None },
            }
        }
        read = planned;
        reached_at.sort_by(f64::total_cmp);
        if let stop @ Some(_) = look(precision, &reached_at, planned) {
            return SeedPlan { planned, stop };
        }
    }
    SeedPlan { planned: precision.max_seeds, stop: Some(Stop::MaxSeeds) }
}

fn look(precision: Precision, ascending: &[f64], seeds: u64) -> Option<Stop> {
    if !precision.can_stop_at(seeds) {
        return None;
    }
    let (count, (rank, _)) = (seeds as usize, lower_rank(seeds as usize, confidence(precision)));
    let (value, low, high) =
        (median(ascending, count), nth(ascending, rank - 1), nth(ascending, count - rank));
    if low.is_infinite() {
        return Some(Stop::BeyondBudget);
    }
    let is_narrow = high.is_finite() && (value - low).max(high - value) <= precision.share * value;
    is_narrow.then_some(Stop::Precise { median: value })
}

/// The level of the interval at one look.
pub(crate) fn confidence(precision: Precision) -> f64 {
    1.0 - precision.miss_per_look()
}

/// The least chance that a cell's interval covers, if it is taken where the rule stops or at `horizon` ≥ 2 seeds,
/// whichever is sooner. It can miss only if one of those intervals does, so their chances of missing are added.
pub(crate) fn coverage(precision: Precision, horizon: u64) -> f64 {
    let earlier = precision.looks().filter(|&seeds| seeds < horizon && precision.can_stop_at(seeds));
    let misses =
        earlier.chain([horizon]).map(|seeds| 1.0 - lower_rank(seeds as usize, confidence(precision)).1);
    1.0 - misses.sum::<f64>()
}

impl Stop {
    /// The word for it in rows. `shortfall` is that of the interval's lower end, if that never reached.
    pub fn name(self, precision: Precision, cell: &Cell, shortfall: Shortfall) -> &'static str {
        match self {
            // Trials end only on whole steps, so these tie as those under a coarse `resolution` would.
            Self::Precise { median } if 2.0 * step_ending_at(median, cell) > precision.share * median => {
                "coarse"
            }
            Self::Coarse => "coarse",
            Self::Precise { .. } => "precise",
            Self::BeyondBudget => shortfall.name(),
            Self::MaxSeeds => "max_seeds",
        }
    }
}

/// The samples in the step that brings a trial to `samples`.
fn step_ending_at(samples: f64, cell: &Cell) -> f64 {
    let first = cell.first_step_samples() as f64;
    if samples <= first { first } else { cell.batch as f64 }
}
