//! Which trials a campaign with a `precision` wants, given what has been found so far.

use latentsweep_common::{Fact, TrialStatus};
use latentsweep_statistics::plan_seeds;

use super::grid::{Claim, Grid};

pub(crate) struct Seeding {
    /// What the store holds for each slot, unless its numerics are too old for the campaign.
    facts: Vec<Option<Fact>>,
    /// The slot of each seed that a cell can come to have, one cell after another.
    slots: Vec<u32>,
    cells: Vec<CellSeeds>,
}

#[derive(Clone, Copy, Default)]
struct CellSeeds {
    /// Where its seeds begin in `slots`.
    start: u32,
    planned: u32,
    /// The planned seeds without a finding. The cell is looked at only when none is left.
    missing: u32,
}

impl Seeding {
    pub(crate) fn new(grid: &Grid, facts: Vec<Option<Fact>>) -> Self {
        let (mut cells, mut start) = (Vec::new(), 0);
        for cell in 0..grid.cell_count() {
            cells.push(CellSeeds { start, ..CellSeeds::default() });
            start += grid.sweep_of(cell).most_seeds() as u32;
        }
        let mut slots = vec![0; start as usize];
        for slot in 0..grid.len() {
            for claim in grid.claims(slot) {
                slots[(cells[claim.cell as usize].start + claim.seed_index) as usize] = claim.slot;
            }
        }
        let mut seeding = Self { facts, slots, cells };
        for cell in 0..grid.cell_count() {
            seeding.plan(grid, cell);
        }
        seeding
    }

    /// Of the cells that want this trial now, the claim of the one with the largest budget.
    pub(crate) fn claim(&self, grid: &Grid, slot: usize) -> Option<Claim> {
        grid.claims(slot).find(|claim| claim.seed_index < self.cells[claim.cell as usize].planned)
    }

    pub(crate) fn finding(&self, slot: usize, budget: u64) -> Option<TrialStatus> {
        self.facts[slot]?.finding(budget)
    }

    /// Takes in what the store now holds for `slot`. Returns the slots that some cell began or ceased to want.
    pub(crate) fn learn(&mut self, grid: &Grid, slot: usize, fact: Option<Fact>) -> Vec<usize> {
        let before = std::mem::replace(&mut self.facts[slot], fact);
        let mut changed = Vec::new();
        for Claim { cell, seed_index, .. } in grid.claims(slot) {
            let [old, new] = [before, fact].map(|fact| fact?.finding(grid.budget_of(cell)));
            let seeds = &mut self.cells[cell as usize];
            if seed_index >= seeds.planned || old == new {
                continue;
            }
            if old.is_none() && seeds.missing > 1 {
                seeds.missing -= 1;
                continue;
            }
            let (start, was) = (seeds.start, seeds.planned);
            let planned = self.plan(grid, cell);
            let between = (start + was.min(planned)) as usize..(start + was.max(planned)) as usize;
            changed.extend(self.slots[between].iter().map(|&slot| slot as usize));
        }
        changed
    }

    /// Decides afresh how many seeds `cell` has, and returns that.
    fn plan(&mut self, grid: &Grid, cell: u32) -> u32 {
        let (sweep, start) = (grid.sweep_of(cell), self.cells[cell as usize].start);
        let slots = self.slots[start as usize..].iter().take(sweep.most_seeds() as usize);
        let findings = slots.map(|&slot| self.finding(slot as usize, grid.budget_of(cell)));
        let planned = match sweep.precision() {
            Some(precision) => plan_seeds(precision, findings.clone().map_while(|finding| finding)).planned,
            None => sweep.seed_count(),
        };
        let missing = findings.take(planned as usize).filter(Option::is_none).count();
        self.cells[cell as usize] = CellSeeds { start, planned: planned as u32, missing: missing as u32 };
        planned as u32
    }
}
