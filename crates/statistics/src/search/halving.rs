//! `tune` with `minimize` or `maximize`: the worse candidates drop out at fixed numbers of samples.

use itertools::Itertools;
use latentsweep_common::{Cell, Objective, TrialStatus};

use super::conclusion::Tuned;
use super::known::{ranked_value, values};
use super::pass::{Cost, Pass, Search};
use super::winner::tune;

/// This many candidates run to the end, on all the tuning seeds.
const FINALISTS: usize = 3;
/// Each rung is at half the samples of the next. Losses that are earlier than this many halvings say little.
const MOST_RUNGS: u32 = 4;
/// Where there are no rungs, one candidate in so many gets the tuning seeds after the first.
const SHORTLIST: usize = 4;
/// A built-in trainer is not judged before so many steps.
const FEWEST_STEPS: u64 = 64;

pub(super) struct Halving {
    pub(super) objective: Objective,
    pub(super) candidates: usize,
    pub(super) seeds: u64,
}

impl Search for Halving {
    fn run(&self, pass: &mut Pass<'_>, row: u64) -> Option<Vec<TrialStatus>> {
        tune(pass, row, Tuned::NoValue, |pass, field| self.choose(pass, field))
    }

    fn cost(&self, own: Cost) -> Cost {
        let trials = self.candidates as u64 + shortlist(self.candidates) as u64 * (self.seeds - 1);
        let rungs = most_rungs(self.candidates);
        // The field that is left after a rung trains for as long again, and one candidate runs in full at the start.
        let stage = |passed: u32| {
            survivors(self.candidates, passed, rungs) as f64 / f64::from(1 << (rungs + 1 - passed.max(1)))
        };
        let halved = 1.0 + (0..=rungs).map(stage).sum::<f64>() + (FINALISTS as u64 * (self.seeds - 1)) as f64;
        Cost { trials: own.trials + trials, work: own.work + if rungs > 0 { halved } else { trials as f64 } }
    }
}

impl Halving {
    /// `None` while it waits for findings. Then the winner, unless no candidate has the metric.
    fn choose(&self, pass: &mut Pass<'_>, all: &[u64]) -> Option<Option<u64>> {
        let cell = pass.sweep.cell(all[0]);
        let (rungs, mut field) = (self.rungs(pass, all, &cell)?, all.to_vec());
        for (passed, &samples) in (1..).zip(&rungs) {
            // Without a threshold, a program is stopped only by a report beyond its budget.
            let budget = samples - u64::from(!cell.has_threshold() && !cell.trainer.is_built_in());
            let values = pass.round(&field, |pass, position| self.mean(pass, position, 1, budget))?;
            field = self.best(&field, &values, survivors(all.len(), passed, rungs.len() as u32));
        }
        if field.len() > shortlist(all.len()) {
            let values = pass.round(&field, |pass, position| self.mean(pass, position, 1, u64::MAX))?;
            field = self.best(&field, &values, shortlist(all.len()));
        }
        let means = pass.round(&field, |pass, position| self.mean(pass, position, self.seeds, u64::MAX))?;
        Some(self.best(&field, &means, 1).pop())
    }

    /// The samples at which candidates are compared, ascending. Each is half the next, and the last is half a full run.
    fn rungs(&self, pass: &mut Pass<'_>, field: &[u64], cell: &Cell) -> Option<Vec<u64>> {
        let most = most_rungs(field.len());
        let rungs = |first: u64, length: u64| {
            (1..=most).rev().map(|rung| length >> rung).filter(|&samples| samples >= first.max(2)).collect()
        };
        if most == 0 || cell.trainer.is_built_in() {
            let first =
                if cell.trainer.takes("max_samples") { FEWEST_STEPS * cell.batch as u64 } else { u64::MAX };
            return Some(rungs(first, cell.max_samples));
        }
        // Only a run shows how long a program trains, and whether it reports on the way.
        for &position in field {
            let status = pass.ask(position, 1, u64::MAX)?[0];
            if !matches!(status, TrialStatus::Diverged { .. }) {
                let record = pass.known(position, 0)?.record.as_ref()?;
                let first = values(record, &self.objective.metric).position(|value| value.is_some());
                return Some(rungs(first.map_or(u64::MAX, |at| record.curve[at].samples), status.samples()?));
            }
        }
        Some(Vec::new())
    }

    /// The mean of the metric over the first `seeds`, under `budget`. The inner `None` is for a seed that lacks it.
    fn mean(&self, pass: &mut Pass<'_>, position: u64, seeds: u64, budget: u64) -> Option<Option<f64>> {
        let most = pass.max_samples(position);
        pass.ask(position, seeds, budget)?;
        let value = |seed| {
            let record = pass.known(position, seed)?.record.as_ref()?;
            ranked_value(record, &self.objective.metric, budget.min(most), most)
        };
        Some((0..seeds).map(value).sum::<Option<f64>>().map(|sum| sum / seeds as f64))
    }

    /// The `count` of the field with the best `values`, in their own order. The first listed wins a tie.
    fn best(&self, field: &[u64], values: &[Option<f64>], count: usize) -> Vec<u64> {
        let sign = if self.objective.is_maximized { -1.0 } else { 1.0 };
        let signed =
            values.iter().zip(field).filter_map(|(&value, &position)| Some((sign * value?, position)));
        let ranked = signed.sorted_by(|one, other| one.0.total_cmp(&other.0));
        ranked.take(count).map(|(_, position)| position).sorted().collect()
    }
}

/// How many of the `candidates` are left when `passed` of the `rungs` are behind them. Each rung keeps the same share.
fn survivors(candidates: usize, passed: u32, rungs: u32) -> usize {
    let share = libm::pow(FINALISTS as f64 / candidates as f64, f64::from(passed) / f64::from(rungs));
    libm::round(candidates as f64 * share) as usize
}

fn most_rungs(candidates: usize) -> u32 {
    candidates.div_ceil(FINALISTS).next_power_of_two().ilog2().min(MOST_RUNGS)
}

fn shortlist(candidates: usize) -> usize {
    candidates.div_ceil(SHORTLIST).max(FINALISTS).min(candidates)
}
