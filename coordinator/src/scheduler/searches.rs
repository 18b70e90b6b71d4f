//! Which trials a campaign's searches want, kept up to date as facts come in.

use std::{cmp::Reverse, sync::Arc};

use latentsweep_common::{Fact, Sweep, TrialStatus};
use latentsweep_statistics::{Search, Wanted};

use super::grid::{Claim, Grid};

/// Gives the search of a sweep, if it has one.
pub(crate) type SearchOf = fn(&Sweep) -> Option<Arc<dyn Search>>;

pub(super) struct Searches {
    /// What the store holds for each slot, unless its numerics are too old for the campaign.
    facts: Vec<Option<Fact>>,
    /// The slot of each seed that a cell can come to have, one cell after another.
    slots: Vec<u32>,
    cells: Vec<SearchedCell>,
    groups: Vec<Group>,
}

struct SearchedCell {
    /// Where its seeds begin in `slots`.
    start: u32,
    wanted_seeds: u32,
    /// `None` if its sweep has no search.
    group: Option<u32>,
    /// The campaign's own budget. The grid has the one that the search wants now.
    max_samples: u64,
}

/// Cells that a search decides together.
struct Group {
    search: Arc<dyn Search>,
    cells: Box<[u32]>,
    /// The wanted trials without a finding. The search is asked again only when none is left.
    missing: u32,
}

impl Searches {
    pub(super) fn new(grid: &mut Grid, facts: Vec<Option<Fact>>, search_of: SearchOf) -> Self {
        let (mut cells, mut start) = (Vec::new(), 0);
        for cell in 0..grid.cell_count() {
            let sweep = grid.sweep_of(cell);
            let (wanted_seeds, max_samples) = (sweep.seed_count() as u32, grid.budget_of(cell));
            cells.push(SearchedCell { start, wanted_seeds, group: None, max_samples });
            start += sweep.most_seeds() as u32;
        }
        let mut slots = vec![0; start as usize];
        for claim in (0..grid.len()).flat_map(|slot| grid.claims(slot)) {
            slots[(cells[claim.cell as usize].start + claim.seed_index) as usize] = claim.slot;
        }
        let mut searches = Self { facts, slots, cells, groups: Vec::new() };
        for cell in 0..grid.cell_count() {
            if searches.cells[cell as usize].group.is_none()
                && let Some(search) = search_of(grid.sweep_of(cell))
            {
                let (group, cells) = (searches.groups.len(), grid.group_of(cell, &*search));
                cells.iter().for_each(|&cell| searches.cells[cell as usize].group = Some(group as u32));
                searches.groups.push(Group { search, cells, missing: 0 });
                searches.ask(grid, group);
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
        self.facts[slot]?.finding(budget)
    }

    /// Takes in what the store now holds for `slot`. Returns the slots of which some cell now wants more or less.
    pub(super) fn learn(&mut self, grid: &mut Grid, slot: usize, fact: Option<Fact>) -> Vec<usize> {
        let before = std::mem::replace(&mut self.facts[slot], fact);
        let mut to_ask = Vec::new();
        for claim in grid.claims(slot) {
            let [old, new] = [before, fact].map(|fact| fact?.finding(grid.budget_of(claim.cell)));
            let group = self.cells[claim.cell as usize].group.filter(|_| self.is_wanted(claim) && old != new);
            let Some(group) = group.map(|group| group as usize) else { continue };
            match &mut self.groups[group].missing {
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
    fn ask(&mut self, grid: &mut Grid, group: usize) -> Vec<usize> {
        let Group { search, cells, .. } = &self.groups[group];
        let max_samples: Vec<_> = cells.iter().map(|&cell| self.cells[cell as usize].max_samples).collect();
        let wanted =
            search.wanted(&max_samples, &|index, seed| self.facts[self.slot(cells[index], seed as u32)]);
        let (mut changed, mut missing) = (Vec::new(), 0);
        for (&cell, Wanted { seeds, budget }) in cells.iter().zip(wanted) {
            let seeds = seeds as u32;
            let earlier = std::mem::replace(&mut self.cells[cell as usize].wanted_seeds, seeds);
            let unchanged = if grid.budget_of(cell) == budget { earlier.min(seeds) } else { 0 };
            grid.set_budget(cell, budget);
            changed.extend((unchanged..earlier.max(seeds)).map(|seed| self.slot(cell, seed)));
            missing +=
                (0..seeds).filter(|&seed| self.finding(self.slot(cell, seed), budget).is_none()).count();
        }
        self.groups[group].missing = missing as u32;
        changed
    }
}
