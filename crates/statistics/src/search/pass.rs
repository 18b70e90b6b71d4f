//! The trait that every search implements, and what it is given to work with.

use latentsweep_common::{Sweep, TrialStatus};

use super::conclusion::{Conclusion, Tuned};
use super::known::{GroupFacts, Known};

pub(super) trait Search: Send + Sync {
    /// Asks `pass` for the trials that the cell at `position` needs, and tells it any conclusion.
    /// It gives `None` while it waits, and then the findings of the cell that it settled on.
    fn run(&self, pass: &mut Pass<'_>, position: u64) -> Option<Vec<TrialStatus>>;

    /// The most that it asks for, where each call of [`Pass::train`] costs `trained`.
    fn cost(&self, trained: Cost) -> Cost;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cost {
    pub trials: u64,
    /// How many trials of the full length take as many samples.
    pub work: f64,
}

/// The first `seeds` seeds of a cell, each trained up to `budget` samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Wanted {
    pub seeds: u64,
    pub budget: u64,
    /// Whether the round that it is in is unfinished, and the next may raise its budget.
    pub may_grow: bool,
}

/// What the searches make of a group's facts so far.
#[derive(Debug, Default)]
pub struct Decision {
    /// For each cell of the group.
    pub wanted: Vec<Wanted>,
    /// Each with the position that it is about.
    pub conclusions: Vec<(u64, Conclusion)>,
    /// The most trials that later rounds can add.
    pub may_follow: u64,
}

/// One pass through the searches of a group.
pub(super) struct Pass<'a> {
    pub(super) sweep: &'a Sweep,
    /// The position and the `max_samples` of each cell, by ascending position.
    pub(super) members: &'a [(u64, u64)],
    pub(super) facts: GroupFacts<'a>,
    /// Those that are nested in the one that is running.
    pub(super) inner: &'a [Box<dyn Search>],
    pub(super) decision: Decision,
}

impl<'a> Pass<'a> {
    /// Hands a cell to the next search, or asks for its own seeds if there is none.
    pub(super) fn train(&mut self, position: u64) -> Option<Vec<TrialStatus>> {
        let searches = self.inner;
        let Some((next, inner)) = searches.split_first() else {
            return self.ask(position, self.sweep.seed_count(), u64::MAX);
        };
        self.inner = inner;
        let found = next.run(self, position);
        self.inner = searches;
        found
    }

    /// Asks for the first `seeds` of a cell, up to `budget` or its own if that is less, and gives their findings once
    /// they all have one. What was asked for earlier stays wanted.
    pub(super) fn ask(&mut self, position: u64, seeds: u64, budget: u64) -> Option<Vec<TrialStatus>> {
        let (index, budget) = (self.index(position), budget.min(self.max_samples(position)));
        let wanted = &mut self.decision.wanted[index];
        wanted.budget = if wanted.seeds == 0 { budget } else { budget.max(wanted.budget) };
        wanted.seeds = seeds.max(wanted.seeds);
        (0..seeds).map(|seed| self.known(position, seed)?.finding(budget)).collect()
    }

    /// Lets `each` ask for all the cells at once, and gives its answers when none of them waits.
    pub(super) fn round<T>(
        &mut self,
        positions: &[u64],
        mut each: impl FnMut(&mut Self, u64) -> Option<T>,
    ) -> Option<Vec<T>> {
        let answers: Vec<_> = positions.iter().map(|&position| each(self, position)).collect();
        let answers: Option<Vec<T>> = answers.into_iter().collect();
        for &position in positions.iter().filter(|_| answers.is_none()) {
            let index = self.index(position);
            let wanted = &mut self.decision.wanted[index];
            wanted.may_grow = wanted.budget < self.members[index].1;
        }
        answers
    }

    /// Read it only for a trial that has been asked for, and only as far as its budget.
    pub(super) fn known(&self, position: u64, seed: u64) -> Option<&'a Known> {
        (self.facts)(self.index(position), seed)
    }

    pub(super) fn max_samples(&self, position: u64) -> u64 {
        self.members[self.index(position)].1
    }

    fn index(&self, position: u64) -> usize {
        self.members.partition_point(|&(member, _)| member < position)
    }
}

impl Decision {
    /// What the row at `position` says in its `tuned` column.
    pub fn tuned_at(&self, position: u64) -> Option<Tuned> {
        self.conclusions.iter().find_map(|(row, conclusion)| match conclusion {
            Conclusion::Tuned(tuned) if *row == position => Some(*tuned),
            _ => None,
        })
    }
}
