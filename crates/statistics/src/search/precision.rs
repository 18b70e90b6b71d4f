//! `precision`: a cell's seeds double until its median is precise enough.

use latentsweep_common::{Precision, TrialStatus};

use super::pass::{Cost, Pass, Search};
use crate::stopping::plan_seeds;

impl Search for Precision {
    fn run(&self, pass: &mut Pass<'_>, position: u64) -> Option<Vec<TrialStatus>> {
        let budget = pass.max_samples(position);
        let findings = (0..self.max_seeds).map_while(|seed| pass.known(position, seed)?.finding(budget));
        pass.ask(position, plan_seeds(*self, findings).planned, budget)
    }

    fn cost(&self, _: Cost) -> Cost {
        Cost { trials: self.max_seeds, work: self.max_seeds as f64 }
    }
}
