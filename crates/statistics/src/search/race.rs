//! `tune`: candidates race under doubling budgets, and the winner is the one that full budgets would give.

use std::collections::BTreeMap;
use std::iter::successors;

use latentsweep_common::{TrialStatus, Tuning};

use super::conclusion::Tuned;
use super::pass::{Cost, Pass, Search};
use super::winner::tune;
use crate::median::median;

const FIRST_BUDGET: u64 = 256;

pub(super) struct Race(pub(super) Tuning);

/// The least and the most that a candidate's median can be.
#[derive(Clone, Copy)]
struct Bounds {
    low: f64,
    high: f64,
}

impl Search for Race {
    fn run(&self, pass: &mut Pass<'_>, row: u64) -> Option<Vec<TrialStatus>> {
        tune(pass, row, Tuned::NoneReached, |pass, field| race(pass, field, self.0.seeds))
    }

    fn cost(&self, own: Cost) -> Cost {
        let trials = self.0.candidates * self.0.seeds;
        Cost { trials: own.trials + trials, work: own.work + trials as f64 }
    }
}

/// `None` while it waits for findings. Then the winner, unless no median is finite.
fn race(pass: &mut Pass<'_>, field: &[u64], seeds: u64) -> Option<Option<u64>> {
    let unknown = Bounds { low: 0.0, high: f64::INFINITY };
    let mut bounds: BTreeMap<u64, Bounds> = field.iter().map(|&position| (position, unknown)).collect();
    for round in successors(Some(FIRST_BUDGET), |budget| Some(budget.saturating_mul(2))) {
        // `min_by` takes the first of equals, which is the rule for a tie.
        let (&leader, &Bounds { high: best, .. }) =
            bounds.iter().min_by(|a, b| a.1.high.total_cmp(&b.1.high))?;
        let can_win = |position: &u64| {
            let Bounds { low, high } = bounds[position];
            low < high && (low, *position) < (best, leader)
        };
        let racing: Vec<u64> = field.iter().copied().filter(can_win).collect();
        if racing.is_empty() {
            return Some(best.is_finite().then_some(leader));
        }
        let narrowed = pass.round(&racing, |pass, position| {
            let budget = round.min(pass.max_samples(position));
            // If most seeds fall short then so does the median, whatever the others do.
            let most = pass.ask(position, seeds / 2 + 1, budget)?;
            let has_reached = most.iter().any(|status| matches!(status, TrialStatus::Reached { .. }));
            let found = if has_reached { pass.ask(position, seeds, budget)? } else { most };
            Some((position, Bounds::of(&found, seeds, budget, budget == pass.max_samples(position))))
        });
        bounds.extend(narrowed?);
    }
    None
}

impl Bounds {
    /// `found` has the first of the `seeds`. A loop that ended short of the `budget` will never reach.
    fn of(found: &[TrialStatus], seeds: u64, budget: u64, is_full_budget: bool) -> Self {
        let range = |seed: usize| match found.get(seed) {
            None => [0.0, f64::INFINITY],
            Some(&TrialStatus::Reached { samples, .. }) => [samples as f64; 2],
            Some(&TrialStatus::Exhausted { samples }) if samples == budget && !is_full_budget => {
                [samples as f64 + 1.0, f64::INFINITY]
            }
            Some(_) => [f64::INFINITY; 2],
        };
        let [low, high] = [0, 1].map(|end| {
            let mut values: Vec<f64> = (0..seeds as usize).map(|seed| range(seed)[end]).collect();
            values.sort_by(f64::total_cmp);
            median(&values, values.len())
        });
        Self { low, high }
    }
}
