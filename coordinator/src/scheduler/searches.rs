//! Which trials a campaign's searches want, kept up to date as facts come in.

use std::cmp::Reverse;

use latentsweep_common::TrialStatus;
use latentsweep_statistics::{Group, Known, Wanted};

use super::grid::{Claim, Grid};

pub(super) struct Searches {
    /// What the store holds for each slot, unless its numerics are too old for the campaign.
    facts: Vec<Option<Known>>,
    /// The slot of each seed that a cell can come to have, one cell after another.
    slots: Vec<u32>,
    cells: Vec<SearchedCell>,
    /// Each with its cells, and the most trials that its later rounds can add.
    groups: Vec<(Group, Box<[u32]>, u64)>,
    may_follow: u64,
}

struct SearchedCell {
    /// Where its seeds begin in `slots`.
    start: u32,
    wanted_seeds: u32,
    may_grow: bool,
    /// `None` if its sweep has no search.
    group: Option<u32>,
    /// The wanted trials without a finding. The search is asked again only when none is left.
    missing: u32,
}

impl Searches {
    pub(super) fn new(grid: &mut Grid, facts: Vec<Option<Known>>) -> Self {
        let (mut cells, mut start) = (Vec::new(), 0);
        for cell in 0..grid.cell_count() {
            let sweep = grid.sweep_of(cell);
            let wanted_seeds = if sweep.has_search() { 0 } else { sweep.seed_count() as u32 };
            cells.push(SearchedCell { start, wanted_seeds, may_grow: false, group: None, missing: 0 });
            start += sweep.most_seeds_at(grid.position_of(cell)) as u32;
        }
        let mut slots = vec![0; start as usize];
        for claim in (0..grid.len()).flat_map(|slot| grid.claims(slot)) {
            slots[(cells[claim.cell as usize].start + claim.seed_index) as usize] = claim.slot;
        }
        let mut searches = Self { facts, slots, cells, groups: Vec::new(), may_follow: 0 };
        for cell in 0..grid.cell_count() {
            if searches.cells[cell as usize].group.is_none() && grid.sweep_of(cell).has_search() {
                let (index, group) =
                    (searches.groups.len(), Group::of(grid.sweep_of(cell), grid.position_of(cell)));
                let cells: Box<[u32]> =
                    group.positions().map(|position| grid.cell_at(position, cell)).collect();
                cells.iter().for_each(|&cell| searches.cells[cell as usize].group = Some(index as u32));
                searches.groups.push((group, cells, 0));
                searches.ask(grid, index);
            }
        }
        searches
    }

    /// Of the cells that want this trial now, the claim of the one with the largest budget.
    pub(super) fn claim(&self, grid: &Grid, slot: usize) -> Option<Claim> {
        let wanting = grid.claims(slot).filter(|claim| self.is_wanted(*claim));
        wanting.min_by_key(|claim| Reverse(grid.budget_of(claim.cell)))
    }

    pub(super) fn finding(&self, slot: usize, budget: u64) -> Option<TrialStatus> {
        self.known(slot)?.finding(budget)
    }

    pub(super) fn known(&self, slot: usize) -> Option<&Known> {
        self.facts[slot].as_ref()
    }

    pub(super) fn may_follow(&self) -> u64 {
        self.may_follow
    }

    /// Whether the next round of a race may raise the trial's budget.
    pub(super) fn may_grow(&self, grid: &Grid, slot: usize) -> bool {
        grid.claims(slot).any(|claim| self.is_wanted(claim) && self.cells[claim.cell as usize].may_grow)
    }

    /// Whether the trial has come to the end of a round, and the next may train it further.
    pub(super) fn is_resting(&self, grid: &Grid, slot: usize) -> bool {
        self.is_exhausted(grid, slot) && self.may_grow(grid, slot)
    }

    /// Whether it is a built-in trial that a race has stopped for good, short of its `max_samples`.
    pub(super) fn has_dropped_out(&self, grid: &Grid, slot: usize) -> bool {
        let is_cut_short = |claim: Claim| {
            let cell = grid.sweep_of(claim.cell).cell(grid.position_of(claim.cell));
            cell.trainer.is_built_in() && grid.budget_of(claim.cell) < cell.max_samples
        };
        self.is_exhausted(grid, slot)
            && !self.may_grow(grid, slot)
            && self.claim(grid, slot).is_some_and(is_cut_short)
    }

    fn is_exhausted(&self, grid: &Grid, slot: usize) -> bool {
        let budget = grid.cell(slot).budget;
        self.finding(slot, budget) == Some(TrialStatus::Exhausted { samples: budget })
    }

    /// Takes in what the store now holds for `slot`. Returns the slots of which some cell now wants more or less.
    pub(super) fn learn(&mut self, grid: &mut Grid, slot: usize, known: Option<Known>) -> Vec<usize> {
        let [before, fact] = [self.known(slot), known.as_ref()].map(|known| known.map(|known| known.fact));
        self.facts[slot] = known;
        let mut to_ask = Vec::new();
        for claim in grid.claims(slot) {
            let [old, new] = [before, fact].map(|fact| fact?.finding(grid.budget_of(claim.cell)));
            let group = self.cells[claim.cell as usize].group.filter(|_| self.is_wanted(claim) && old != new);
            let Some(group) = group.map(|group| group as usize) else { continue };
            match &mut self.cells[claim.cell as usize].missing {
                missing @ 2.. if old.is_none() => *missing -= 1,
                _ => to_ask.push(group),
            }
        }
        to_ask.into_iter().flat_map(|group| self.ask(grid, group)).collect()
    }

    fn is_wanted(&self, claim: Claim) -> bool {
        claim.seed_index < self.cells[claim.cell as usize].wanted_seeds
    }

    fn slot(&self, cell: u32, seed_index: u32) -> usize {
        self.slots[(self.cells[cell as usize].start + seed_index) as usize] as usize
    }

    /// Asks a group's search afresh, and returns the slots for which its answer has changed.
    fn ask(&mut self, grid: &mut Grid, index: usize) -> Vec<usize> {
        let (group, cells, _) = &self.groups[index];
        let facts = |index: usize, seed: u64| self.known(self.slot(cells[index], seed as u32));
        let (decision, mut changed) = (group.decide(grid.sweep_of(cells[0]), &facts), Vec::new());
        for (&cell, Wanted { seeds, budget, may_grow }) in cells.iter().zip(decision.wanted) {
            let seeds = seeds as u32;
            let earlier = std::mem::replace(&mut self.cells[cell as usize].wanted_seeds, seeds);
            let might_grow = std::mem::replace(&mut self.cells[cell as usize].may_grow, may_grow);
            let unchanged =
                if (grid.budget_of(cell), might_grow) == (budget, may_grow) { earlier.min(seeds) } else { 0 };
            grid.set_budget(cell, budget);
            changed.extend((unchanged..earlier.max(seeds)).map(|seed| self.slot(cell, seed)));
            let missing = (0..seeds).filter(|&seed| self.finding(self.slot(cell, seed), budget).is_none());
            self.cells[cell as usize].missing = missing.count() as u32;
        }
        self.may_follow += decision.may_follow;
        self.may_follow -= std::mem::replace(&mut self.groups[index].2, decision.may_follow);
        changed
    }
}
