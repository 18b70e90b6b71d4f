//! Searches choose a sweep's trials as their facts come in. The scheduler and the rows both ask here.

use std::sync::Arc;

use latentsweep_common::{Fact, Precision, Sweep};

use crate::stopping::plan_seeds;

/// A rule that says which trials of a group of cells are wanted, given the facts so far.
///
/// The answer must be the same on every machine and in every store. So a search reads only the facts of trials that it
/// has asked for, only under the budgets that it asked for, and asks for more only when all of those have findings.
pub trait Search: Send + Sync {
    /// The positions of the cells that are decided together with the one at `position`, itself included, in order.
    fn group(&self, position: u64) -> Vec<u64>;

    /// What is wanted of each cell of a group. `max_samples` has the budget that the campaign gives each.
    fn wanted(&self, max_samples: &[u64], facts: GroupFacts<'_>) -> Vec<Wanted>;
}

/// The fact of a trial if there is one, by the index of its cell in the group and the index of its seed.
pub type GroupFacts<'a> = &'a dyn Fn(usize, u64) -> Option<Fact>;

/// The first `seeds` seeds of a cell, each trained up to `budget` samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Wanted {
    pub seeds: u64,
    pub budget: u64,
}

/// `None` if the sweep wants all of its trials, whatever they find.
pub fn search_of(sweep: &Sweep) -> Option<Arc<dyn Search>> {
    Some(Arc::new(sweep.precision()?))
}

impl Search for Precision {
    fn group(&self, position: u64) -> Vec<u64> {
        vec![position]
    }

    fn wanted(&self, max_samples: &[u64], facts: GroupFacts<'_>) -> Vec<Wanted> {
        let wanted = |(cell, &budget)| {
            let findings = (0..self.max_seeds).map_while(|seed| facts(cell, seed)?.finding(budget));
            Wanted { seeds: plan_seeds(*self, findings).planned, budget }
        };
        max_samples.iter().enumerate().map(wanted).collect()
    }
}
