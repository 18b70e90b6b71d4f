//! `boundary`: where along a line of cells half the seeds reach, from a few of its cells.

use crate::median::lower_rank;
use crate::summary::CONFIDENCE;

/// What is known of one value of the axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probe {
    NotNeeded,
    Unfinished,
    /// The threshold is below the Bayes loss, so it counts as a failure of every seed, untrained.
    Assumed,
    /// So many seeds reached.
    Reached(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BoundaryStatus {
    Found,
    NoCrossing,
    NotMonotone,
    Unfinished,
}

/// The search along one line of cells.
#[derive(Clone, Debug, PartialEq)]
pub struct Boundary {
    /// By ascending value: the cell's position, its value, and what was found there.
    pub line: Vec<(u64, f64, Probe)>,
    pub seeds: u64,
    pub status: BoundaryStatus,
    /// Where the share that reaches crosses one half, by a straight line between the two values around it.
    pub value: Option<f64>,
    /// The nearest values at which the share is surely above, and surely below, one half. An open end is infinite.
    pub interval: Option<[f64; 2]>,
}

impl BoundaryStatus {
    /// The word for it in rows.
    pub fn name(self) -> &'static str {
        match self {
            Self::Found => "found",
            Self::NoCrossing => "no_crossing",
            Self::NotMonotone => "not_monotone",
            Self::Unfinished => "unfinished",
        }
    }
}

impl Probe {
    pub fn reached(self) -> Option<u64> {
        match self {
            Self::NotNeeded | Self::Unfinished => None,
            Self::Assumed => Some(0),
            Self::Reached(seeds) => Some(seeds),
        }
    }
}

impl Boundary {
    /// `cells` has at least one position, each with its value.
    pub(super) fn find(mut cells: Vec<(u64, f64)>, seeds: u64, mut probe: impl FnMut(u64) -> Probe) -> Self {
        cells.sort_by(|one, other| one.1.total_cmp(&other.1));
        let line = cells.into_iter().map(|(position, value)| (position, value, Probe::NotNeeded)).collect();
        let mut found = Self { line, seeds, status: BoundaryStatus::Unfinished, value: None, interval: None };
        found.status = found.search(&mut probe).unwrap_or(BoundaryStatus::Unfinished);
        found
    }

    /// Whether at least half the seeds reach at the least value of the axis.
    pub fn reaches_below(&self) -> Option<bool> {
        self.passes(0)
    }

    /// `None` while it waits for a cell.
    fn search(&mut self, probe: &mut dyn FnMut(u64) -> Probe) -> Option<BoundaryStatus> {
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
    fn visit(&mut self, index: usize, probe: &mut dyn FnMut(u64) -> Probe) -> Option<bool> {
        if let (position, _, found @ Probe::NotNeeded) = &mut self.line[index] {
            *found = probe(*position);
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
