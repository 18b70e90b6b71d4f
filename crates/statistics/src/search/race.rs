//! `tune`: candidates race under doubling budgets, and the winner is the one that full budgets would give.

use std::iter::successors;

use latentsweep_common::{Parameter, Sweep, TrialStatus};

use super::Wanted;

const FIRST_BUDGET: u64 = 256;

/// How a cell's race stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tuned {
    Open,
    Inside,
    /// The winner has the least or the greatest value of a tuned number, so a better one may lie beyond.
    AtEdge,
    /// No candidate has a finite median, and the cell takes the first.
    NoneReached,
}

impl Tuned {
    /// The word for it in rows.
    pub fn name(self) -> Option<&'static str> {
        match self {
            Self::Open => None,
            Self::Inside => Some("inside"),
            Self::AtEdge => Some("at_edge"),
            Self::NoneReached => Some("none_reached"),
        }
    }

    pub(super) fn of_winner(sweep: &Sweep, winner: u64) -> Self {
        let (own, all) = (sweep.cell(winner), sweep.candidates(winner).map(|position| sweep.cell(position)));
        let all: Vec<_> = all.collect();
        let is_at_edge = |key: &&Parameter| {
            let Some(own) = key.shown(&own).and_then(|value| value.number()) else { return false };
            let numbers = || all.iter().filter_map(|cell| key.shown(cell)?.number());
            numbers().any(|number| number < own) != numbers().any(|number| number > own)
        };
        let mut keys = sweep.tuning().into_iter().flat_map(|tuning| tuning.keys.iter());
        if keys.any(is_at_edge) { Self::AtEdge } else { Self::Inside }
    }
}

/// The least and the most that a candidate's median can be.
#[derive(Clone, Copy)]
struct Bounds {
    low: f64,
    high: f64,
}

/// `None` while `ask` waits for findings. Then the index of the winner, unless no median is finite.
pub(super) fn run(
    max_samples: &[u64],
    seeds: u64,
    mut ask: impl FnMut(usize, Wanted) -> Option<Vec<TrialStatus>>,
) -> Option<Option<usize>> {
    let mut bounds = vec![Bounds { low: 0.0, high: f64::INFINITY }; max_samples.len()];
    for round in successors(Some(FIRST_BUDGET), |budget| Some(budget.saturating_mul(2))) {
        // `min_by` takes the first of equals, which is the rule for a tie.
        let leader = (0..bounds.len()).min_by(|&a, &b| bounds[a].high.total_cmp(&bounds[b].high))?;
        let best = bounds[leader].high;
        let can_win = |&index: &usize| {
            let Bounds { low, high } = bounds[index];
            low < high && (low, index) < (best, leader)
        };
        let racing: Vec<usize> = (0..bounds.len()).filter(can_win).collect();
        if racing.is_empty() {
            return Some(best.is_finite().then_some(leader));
        }
        let mut is_waiting = false;
        for index in racing {
            let budget = round.min(max_samples[index]);
            // If most seeds fall short then so does the median, whatever the others do.
            let most = ask(index, Wanted { seeds: seeds / 2 + 1, budget });
            let has_reached =
                most.iter().flatten().any(|status| matches!(status, TrialStatus::Reached { .. }));
            match if has_reached { ask(index, Wanted { seeds, budget }) } else { most } {
                Some(found) => bounds[index] = Bounds::of(&found, seeds, budget == max_samples[index]),
                None => is_waiting = true,
            }
        }
        if is_waiting {
            break;
        }
    }
    None
}

impl Bounds {
    /// `found` has the first of the `seeds`.
    fn of(found: &[TrialStatus], seeds: u64, is_full_budget: bool) -> Self {
        let range = |seed: usize| match found.get(seed) {
            None => [0.0, f64::INFINITY],
            Some(&TrialStatus::Reached { samples, .. }) => [samples as f64; 2],
            Some(&TrialStatus::Exhausted { samples }) if !is_full_budget => {
                [samples as f64 + 1.0, f64::INFINITY]
            }
            Some(_) => [f64::INFINITY; 2],
        };
        let [low, high] = [0, 1].map(|end| {
            let mut values: Vec<f64> = (0..seeds as usize).map(|seed| range(seed)[end]).collect();
            values.sort_by(f64::total_cmp);
            (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
        });
        Self { low, high }
    }
}
