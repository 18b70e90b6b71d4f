//! Searches choose a sweep's trials as their facts come in. The scheduler and the rows both ask here.
//!
//! They nest: `boundary` picks the cells of a line, `tune` picks each one's candidate, and `precision` its seeds.
//!
//! The answer must be the same on every machine and in every store. So a search reads only the trials that it has
//! asked for, only under the budgets that it asked for, and only a cell at a time, once all of its seeds have findings.

mod boundary;
mod race;

use std::sync::OnceLock;

use latentsweep_common::{Fact, Sweep, TrialStatus};

pub use self::boundary::{Boundary, BoundaryStatus, Probe};
pub use self::race::Tuned;
use crate::stopping::plan_seeds;
use crate::theory::is_plainly_unreachable;

/// The fact of a trial if there is one, by the index of its cell in the group and the index of its seed.
pub type GroupFacts<'a> = &'a dyn Fn(usize, u64) -> Option<Fact>;

/// Cells of a sweep that are decided together.
pub struct Group {
    members: Vec<Member>,
}

struct Member {
    position: u64,
    max_samples: u64,
    /// Its value of the key along which a boundary is sought.
    along: f64,
    is_unreachable: OnceLock<bool>,
}

/// The first `seeds` seeds of a cell, each trained up to `budget` samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Wanted {
    pub seeds: u64,
    pub budget: u64,
}

/// What the searches make of a group's facts so far.
#[derive(Debug, Default)]
pub struct Decision {
    /// For each cell of the group.
    pub wanted: Vec<Wanted>,
    /// The position of each race's winner, or of its first candidate while it is open.
    pub tuned: Vec<(u64, Tuned)>,
    pub boundary: Option<Boundary>,
}

/// One pass through the searches of a group.
struct Pass<'a> {
    sweep: &'a Sweep,
    group: &'a Group,
    facts: GroupFacts<'a>,
    decision: Decision,
}

impl Group {
    /// The group of the cell at `position`.
    pub fn of(sweep: &Sweep, position: u64) -> Self {
        let boundary = sweep.boundary();
        let rows = boundary.as_ref().map_or(vec![position], |(_, axis)| axis.line(position).collect());
        let own: Vec<u64> = rows.into_iter().flat_map(|row| sweep.candidates(row)).collect();
        let tuning = own.iter().filter_map(|&position| sweep.tuning_position(position));
        let member = |position| {
            let cell = sweep.cell(position);
            let along = boundary.as_ref().and_then(|(key, _)| key.shown(&cell)?.number()).unwrap_or_default();
            Member { position, max_samples: cell.max_samples, along, is_unreachable: OnceLock::new() }
        };
        Self { members: own.iter().copied().chain(tuning).map(member).collect() }
    }

    /// Ascending. Under `tune`, each cell's tuning position is among them.
    pub fn positions(&self) -> impl ExactSizeIterator<Item = u64> {
        self.members.iter().map(|member| member.position)
    }

    pub fn decide(&self, sweep: &Sweep, facts: GroupFacts<'_>) -> Decision {
        let wanted =
            self.members.iter().map(|member| Wanted { seeds: 0, budget: member.max_samples }).collect();
        let mut pass =
            Pass { sweep, group: self, facts, decision: Decision { wanted, ..Decision::default() } };
        if sweep.boundary().is_some() {
            pass.decision.boundary =
                Some(Boundary::find(self.rows(sweep), sweep.seed_count(), |row| pass.probe(row)));
        } else {
            pass.train(self.members[0].position);
        }
        pass.decision
    }

    /// The first candidate of each row, and its value along the boundary's axis.
    fn rows(&self, sweep: &Sweep) -> Vec<(u64, f64)> {
        let own = self.members.iter().filter(|member| !sweep.is_tuning_position(member.position));
        let firsts = own.filter(|member| sweep.candidates(member.position).next() == Some(member.position));
        firsts.map(|member| (member.position, member.along)).collect()
    }

    fn index(&self, position: u64) -> usize {
        self.members.partition_point(|member| member.position < position)
    }

    fn member(&self, position: u64) -> &Member {
        &self.members[self.index(position)]
    }
}

impl Pass<'_> {
    /// Asks for trials, and gives their findings once they all have one.
    fn ask(&mut self, position: u64, wanted: Wanted) -> Option<Vec<TrialStatus>> {
        let index = self.group.index(position);
        self.decision.wanted[index] = wanted;
        (0..wanted.seeds).map(|seed| (self.facts)(index, seed)?.finding(wanted.budget)).collect()
    }

    /// Finds out how many seeds reach in one row.
    fn probe(&mut self, row: u64) -> Probe {
        let is_unreachable = |position| {
            let known = &self.group.member(position).is_unreachable;
            *known.get_or_init(|| is_plainly_unreachable(&self.sweep.cell(position)))
        };
        if self.sweep.candidates(row).all(is_unreachable) {
            return Probe::Assumed;
        }
        let has_reached = |status: &&TrialStatus| matches!(status, TrialStatus::Reached { .. });
        self.train(row).map_or(Probe::Unfinished, |found| {
            Probe::Reached(found.iter().filter(has_reached).count() as u64)
        })
    }

    /// Asks for what one row needs, and gives the findings of its own seeds once they are all in.
    fn train(&mut self, row: u64) -> Option<Vec<TrialStatus>> {
        let position = self.tune(row)?;
        let (index, budget) = (self.group.index(position), self.group.member(position).max_samples);
        let seeds = self.sweep.precision().map_or(self.sweep.seed_count(), |precision| {
            let findings =
                (0..precision.max_seeds).map_while(|seed| (self.facts)(index, seed)?.finding(budget));
            plan_seeds(precision, findings).planned
        });
        self.ask(position, Wanted { seeds, budget })
    }

    /// The position of the candidate that the row takes, once that is known.
    fn tune(&mut self, row: u64) -> Option<u64> {
        let (sweep, group) = (self.sweep, self.group);
        let Some(tuning) = sweep.tuning() else { return Some(row) };
        let candidates: Vec<u64> = sweep.candidates(row).collect();
        let budgets: Vec<u64> =
            candidates.iter().map(|&position| group.member(position).max_samples).collect();
        let ask = |candidate: usize, wanted| self.ask(sweep.tuning_position(candidates[candidate])?, wanted);
        let (position, tuned) = match race::run(&budgets, tuning.seeds, ask) {
            None => (candidates[0], Tuned::Open),
            Some(None) => (candidates[0], Tuned::NoneReached),
            Some(Some(winner)) => (candidates[winner], Tuned::of_winner(sweep, candidates[winner])),
        };
        self.decision.tuned.push((position, tuned));
        (tuned != Tuned::Open).then_some(position)
    }
}

impl Decision {
    /// What the row at `position` says in its `tuned` column.
    pub fn tuned_at(&self, position: u64) -> Option<Tuned> {
        self.tuned.iter().find(|(row, _)| *row == position).map(|&(_, tuned)| tuned)
    }
}
