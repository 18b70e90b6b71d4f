//! The cells that are decided together, and the searches that decide them.

use latentsweep_common::Sweep;

use super::boundary::Bisection;
use super::halving::Halving;
use super::known::GroupFacts;
use super::pass::{Cost, Decision, Pass, Search, Wanted};
use super::race::Race;

pub struct Group {
    /// The position and the `max_samples` of each cell, by ascending position.
    members: Vec<(u64, u64)>,
    /// From the outermost to the innermost.
    searches: Vec<Box<dyn Search>>,
}

impl Group {
    /// The group of the cell at `position`.
    pub fn of(sweep: &Sweep, position: u64) -> Self {
        let boundary = sweep.boundary();
        let rows = boundary.as_ref().map_or(vec![position], |(_, axis)| axis.line(position).collect());
        let mut searches: Vec<Box<dyn Search>> = Vec::new();
        if let Some((key, _)) = boundary {
            let firsts = rows.iter().filter_map(|&row| sweep.candidates(row).next());
            let along =
                |row| key.shown(&sweep.cell(row)).and_then(|value| value.number()).unwrap_or_default();
            searches.push(Box::new(Bisection::new(firsts.map(|row| (row, along(row))))));
        }
        if let Some(tuning) = sweep.tuning() {
            let (candidates, seeds) = (tuning.candidates as usize, tuning.seeds);
            searches.push(match tuning.objective.clone() {
                Some(objective) => Box::new(Halving { objective, candidates, seeds }),
                None => Box::new(Race(tuning.clone())),
            });
        }
        if let Some(precision) = sweep.precision() {
            searches.push(Box::new(precision));
        }

        let own: Vec<u64> = rows.into_iter().flat_map(|row| sweep.candidates(row)).collect();
        let tuning = own.iter().filter_map(|&position| sweep.tuning_position(position));
        let member = |position| (position, sweep.cell(position).max_samples);
        Self { members: own.iter().copied().chain(tuning).map(member).collect(), searches }
    }

    /// Ascending. Under `tune`, each cell's tuning position is among them.
    pub fn positions(&self) -> impl ExactSizeIterator<Item = u64> {
        self.members.iter().map(|&(position, _)| position)
    }

    pub fn decide<'a>(&'a self, sweep: &'a Sweep, facts: GroupFacts<'a>) -> Decision {
        let wanted = self.members.iter().map(|&(_, budget)| Wanted { budget, ..Wanted::default() }).collect();
        let decision = Decision { wanted, ..Decision::default() };
        let mut pass = Pass { sweep, members: &self.members, facts, inner: &self.searches, decision };
        let is_open = pass.train(self.members[0].0).is_none();
        let asked: u64 = pass.decision.wanted.iter().map(|wanted| wanted.seeds).sum();
        let may_follow = if is_open { self.cost(sweep).trials.saturating_sub(asked) } else { 0 };
        Decision { may_follow, ..pass.decision }
    }

    /// The most that its searches ask for.
    pub fn cost(&self, sweep: &Sweep) -> Cost {
        let plain = Cost { trials: sweep.seed_count(), work: sweep.seed_count() as f64 };
        self.searches.iter().rev().fold(plain, |inner, search| search.cost(inner))
    }
}
