//! `boundary`: where along a line of cells half the seeds reach, from a few of its cells.

use std::sync::OnceLock;

use latentsweep_common::TrialStatus;

use super::conclusion::{Boundary, BoundaryStatus, Conclusion, Probe};
use super::pass::{Cost, Pass, Search};
use crate::mean::CONFIDENCE;
use crate::median::lower_rank;
use crate::theory::is_plainly_unreachable;

pub(super) struct Bisection {
    /// The first candidate of each row, by ascending value along the axis, with nothing probed yet.
    line: Vec<(u64, f64, Probe)>,
    /// For each row, whether no candidate can reach. It is slow to work out.
    hopeless: Vec<OnceLock<bool>>,
}

impl Bisection {
    /// `rows` has at least one position, each with its value.
    pub(super) fn new(rows: impl Iterator<Item = (u64, f64)>) -> Self {
        let mut line: Vec<_> = rows.map(|(position, value)| (position, value, Probe::NotNeeded)).collect();
        line.sort_by(|one, other| one.1.total_cmp(&other.1));
        Self { hopeless: vec![OnceLock::new(); line.len()], line }
    }

    /// Finds out how many seeds reach in one row.
    fn probe(&self, pass: &mut Pass<'_>, index: usize) -> Probe {
        let (sweep, (row, ..)) = (pass.sweep, self.line[index]);
        let is_hopeless = |position| is_plainly_unreachable(&sweep.cell(position));
        if *self.hopeless[index].get_or_init(|| sweep.candidates(row).all(is_hopeless)) {
            return Probe::Assumed;
        }
        let has_reached = |status: &&TrialStatus| matches!(status, TrialStatus::Reached { .. });
        pass.train(row).map_or(Probe::Unfinished, |found| {
            Probe::Reached(found.iter().filter(has_reached).count() as u64)
        })
    }
}

impl Search for Bisection {
    fn run(&self, pass: &mut Pass<'_>, position: u64) -> Option<Vec<TrialStatus>> {
        let (line, seeds) = (self.line.clone(), pass.sweep.seed_count());
        let mut found =
            Boundary { line, seeds, status: BoundaryStatus::Unfinished, value: None, interval: None };
        let status = found.search(&mut |index| self.probe(pass, index));
        found.status = status.unwrap_or(BoundaryStatus::Unfinished);
        pass.decision.conclusions.push((position, Conclusion::Boundary(found)));
        status.map(|_| Vec::new())
    }

    fn cost(&self, row: Cost) -> Cost {
        // The two ends, a bisection, and then two fewer values than that took.
        let bisections = self.line.len().next_power_of_two().ilog2() as usize;
        let rows = self.line.len().min((2 * bisections).max(2 + bisections));
        Cost { trials: row.trials * rows as u64, work: row.work * rows as f64 }
    }
}

impl Boundary {
    /// Whether at least half the seeds reach at the least value of the axis.
    pub fn reaches_below(&self) -> Option<bool> {
        self.passes(0)
    }

    /// `None` while it waits for a cell.
    fn search(&mut self, probe: &mut dyn FnMut(usize) -> Probe) -> Option<BoundaryStatus> {
        let (mut low, mut high) = (0, self.line.len() - 1);
        let [first, last] = [low, high].map(|index| self.visit(index, probe));
        let first = first?;
        if first == last? {
            let is_level = self.visit(high / 2, probe)? == first;
            return Some(if is_level { BoundaryStatus::NoCrossing } else { BoundaryStatus::NotMonotone });
        }
        while high - low > 1 {
            let middle = (low + high) / 2;
            *(if self.visit(middle, probe)? == first { &mut low } else { &mut high }) = middle;
        }
        // A few more values narrow the interval, and all of them together stay a small part of the axis.
        for _ in 2..self.line.len().next_power_of_two().ilog2() {
            let sides = [self.outwards(low, false), self.outwards(high, true)];
            let gaps = sides.iter().filter_map(|side| self.gap(side));
            let Some((_, index)) = gaps.max_by_key(|&(width, _)| width) else { break };
            self.visit(index, probe)?;
        }
        let share = |index: usize| Some(self.line[index].2.reached()? as f64 / self.seeds as f64);
        let part = (0.5 - share(low)?) / (share(high)? - share(low)?);
        self.value = Some(self.line[low].1 + part * (self.line[high].1 - self.line[low].1));
        if self.turns_back(first) {
            return Some(BoundaryStatus::NotMonotone);
        }
        let limit =
            |side: Vec<usize>, open| self.first_sure(&side).map_or(open, |step| self.line[side[step]].1);
        let limits = [
            limit(self.outwards(low, false), f64::NEG_INFINITY),
            limit(self.outwards(high, true), f64::INFINITY),
        ];
        self.interval = self.sure_margin().map(|_| limits);
        Some(BoundaryStatus::Found)
    }

    /// Whether half the seeds reach there.
    fn visit(&mut self, index: usize, probe: &mut dyn FnMut(usize) -> Probe) -> Option<bool> {
        if self.line[index].2 == Probe::NotNeeded {
            self.line[index].2 = probe(index);
        }
        self.passes(index)
    }

    fn passes(&self, index: usize) -> Option<bool> {
        Some(2 * self.line[index].2.reached()? >= self.seeds)
    }

    /// The indices from one side of the crossing to that end of the axis.
    fn outwards(&self, from: usize, rising: bool) -> Vec<usize> {
        if rising { (from..self.line.len()).collect() } else { (0..=from).rev().collect() }
    }

    /// A sign test is sure of a cell's side if fewer seeds than this disagree. With under six seeds it never is.
    fn sure_margin(&self) -> Option<u64> {
        let (rank, coverage) = (self.seeds > 1).then(|| lower_rank(self.seeds as usize, CONFIDENCE))?;
        (coverage >= CONFIDENCE).then_some(rank as u64)
    }

    /// How many steps along `side` the first cell lies that is surely on that side of one half.
    fn first_sure(&self, side: &[usize]) -> Option<usize> {
        let (margin, passes) = (self.sure_margin()?, self.passes(side[0])?);
        let disagreeing = |reached| if passes { self.seeds - reached } else { reached };
        side.iter().position(|&index| {
            self.line[index].2.reached().is_some_and(|reached| disagreeing(reached) < margin)
        })
    }

    /// The untrained values just inside a side's limit, if there are any: their number, and the one to try.
    fn gap(&self, side: &[usize]) -> Option<(usize, usize)> {
        let sure = self.first_sure(side)?;
        let unsure = side[..sure].iter().rposition(|&index| self.line[index].2 != Probe::NotNeeded)?;
        // Most crossings are sharp, so the steps start small and double.
        (sure - unsure > 1)
            .then(|| (sure - unsure - 1, side[(unsure + unsure.max(1)).min((unsure + sure) / 2)]))
    }

    /// Whether the share anywhere moves against the way from end to end, by two standard errors or from none to all.
    fn turns_back(&self, falls: bool) -> bool {
        let significant = (libm::ceil(libm::sqrt(2.0 * self.seeds as f64)) as u64).min(self.seeds);
        let counts = self.line.iter().filter_map(|(.., probe)| probe.reached());
        let mut least = self.seeds;
        counts.map(|reached| if falls { reached } else { self.seeds - reached }).any(|count| {
            least = least.min(count);
            count - least >= significant
        })
    }
}
