//! A campaign expanded into its distinct trials, at forty bytes each.

use std::{cmp::Reverse, collections::BTreeMap, sync::Arc};

use latentsweep_common::{Campaign, Cell, Footprint, Key, Needs, Sweep, Trial, keys_of};
use latentsweep_statistics::Known;

use super::shard::Shard;

/// The trials that one campaign can come to want, in the order of their keys.
pub(crate) struct Grid {
    campaign: Arc<Campaign>,
    cells: Vec<GridCell>,
    slots: Vec<Slot>,
    /// By slot. Empty unless the campaign has a search.
    claims: Vec<Claim>,
    /// By slot, for its [`Ticket`]. Empty unless the campaign has a search.
    stages: Vec<u8>,
}

/// One seed of one cell, and the slot of its trial, which other cells may share.
#[derive(Clone, Copy)]
pub(crate) struct Claim {
    pub(crate) slot: u32,
    pub(crate) cell: u32,
    pub(crate) seed_index: u32,
}

/// What scheduling needs to know of a cell.
pub(crate) struct GridCell {
    pub(crate) budget: u64,
    /// Shared by all the cells that need the same.
    pub(crate) needs: Arc<Needs>,
    pub(crate) cost: f32,
    pub(crate) checkpoint_bytes: u64,
    sweep: u32,
    position: u64,
}

struct Slot {
    key: Key,
    seed_index: u32,
    cell: u32,
}

/// A trial's place in the queue: every cell's first seed before any second seed, costly cells first.
///
/// The trials of races follow all others, in the order of their budgets, so that a long race holds up no other cell.
///
/// Late seeds share a round and similar costs share a rank, and within those the order is that of the keys.
/// Outcomes then reach the store near each other, and a commit rewrites few pages however large the store is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Ticket {
    stage: u8,
    round: u8,
    cost: Reverse<u16>,
    slot: u32,
}

/// Counts of trials, against the grid that was replaced.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct GridChange {
    pub added: u64,
    pub removed: u64,
    /// Kept, under another `max_samples`.
    pub rebudgeted: u64,
}

/// How many trials a campaign has once those that its sweeps or budgets share are counted once.
/// Those that a search may add are left out, and those that it may save are not.
pub fn distinct_trials(campaign: &Campaign) -> u64 {
    Grid::with_seeds(Arc::new(campaign.clone()), |sweep, position| {
        if sweep.is_tuning_position(position) { 0 } else { sweep.seed_count() }
    })
    .len() as u64
}

impl Grid {
    pub(crate) fn expand(campaign: Arc<Campaign>) -> Self {
        Self::with_seeds(campaign, Sweep::most_seeds_at)
    }

    fn with_seeds(campaign: Arc<Campaign>, seeds: fn(&Sweep, u64) -> u64) -> Self {
        // A campaign has at most ten million trials, so every index fits in 32 bits.
        let (mut cells, mut classes) = (Vec::new(), BTreeMap::new());
        let trials: u64 = campaign.sweeps().iter().map(|sweep| sweep.cell_count() * seeds(sweep, 0)).sum();
        let mut slots = Vec::with_capacity(trials as usize);
        for (sweep_index, sweep) in (0..).zip(campaign.sweeps()) {
            let tuning = sweep.positions().map_while(|position| sweep.tuning_position(position));
            for (position, cell) in
                sweep.cells().chain(tuning.map(|position| (position, sweep.cell(position))))
            {
                let index = cells.len() as u32;
                let class = class_of(cell.needs());
                let needs = Arc::clone(classes.entry(class).or_insert_with(|| Arc::new(class)));
                let (budget, cost) = (cell.max_samples, cell.cost() as f32);
                let checkpoint_bytes = Footprint::of(&cell).checkpoint;
                cells.push(GridCell { budget, needs, cost, checkpoint_bytes, sweep: sweep_index, position });
                let key_of = keys_of(&cell);
                for seed_index in 0..seeds(sweep, position) {
                    let key = key_of(sweep.seed_at(position, seed_index));
                    slots.push(Slot { key, seed_index: seed_index as u32, cell: index });
                }
            }
        }
        // Of the trials that share a key, the one with the largest budget answers for all.
        slots.sort_unstable_by(|a, b| {
            let rank = |slot: &Slot| (Reverse(cells[slot.cell as usize].budget), slot.seed_index);
            a.key.cmp(&b.key).then_with(|| rank(a).cmp(&rank(b)))
        });
        let mut claims = Vec::new();
        if campaign.has_search() {
            for (slot, sharers) in (0..).zip(slots.chunk_by(|a, b| a.key == b.key)) {
                claims.extend(sharers.iter().map(|&Slot { cell, seed_index, .. }| Claim {
                    slot,
                    cell,
                    seed_index,
                }));
            }
        }
        slots.dedup_by_key(|slot| slot.key);
        let stages = vec![0; if claims.is_empty() { 0 } else { slots.len() }];
        Self { campaign, cells, slots, claims, stages }
    }

    /// Keeps only the trials of `shard`, if there is one. A campaign with a search cannot be divided.
    pub(crate) fn within(mut self, shard: Option<Shard>) -> Self {
        if let Some(shard) = shard.filter(|_| !self.has_search()) {
            self.slots.retain(|slot| shard.holds(slot.key));
            self.slots.shrink_to_fit();
        }
        self
    }

    pub(crate) fn campaign(&self) -> &Campaign {
        &self.campaign
    }

    pub(crate) fn has_search(&self) -> bool {
        !self.claims.is_empty()
    }

    pub(crate) fn len(&self) -> usize {
        self.slots.len()
    }

    pub(crate) fn find(&self, key: Key) -> Option<usize> {
        self.slots.binary_search_by(|slot| slot.key.cmp(&key)).ok()
    }

    pub(crate) fn key(&self, slot: usize) -> Key {
        self.slots[slot].key
    }

    pub(crate) fn cell(&self, slot: usize) -> &GridCell {
        &self.cells[self.slots[slot].cell as usize]
    }

    pub(crate) fn trial(&self, slot: usize) -> Trial {
        let cell = self.cell(slot);
        let sweep = &self.campaign.sweeps()[cell.sweep as usize];
        Trial {
            cell: Cell { max_samples: cell.budget, ..sweep.cell(cell.position) },
            seed: sweep.seed_at(cell.position, self.slots[slot].seed_index.into()),
        }
    }

    /// Empty unless the slot's sweep has an axis of thresholds.
    pub(crate) fn thresholds_beside(&self, slot: usize, most: u64) -> Vec<f64> {
        self.sweep_of(self.slots[slot].cell).thresholds_beside(self.cell(slot).position, most)
    }

    pub(crate) fn ticket(&self, slot: usize) -> Ticket {
        // A positive float's exponent and first two binary digits rank it, four ranks to a doubling.
        let cost = Reverse((self.cell(slot).cost.to_bits() >> (f32::MANTISSA_DIGITS - 3)) as u16);
        let stage = self.stages.get(slot).copied().unwrap_or(0);
        Ticket { stage, round: round(self.slots[slot].seed_index), cost, slot: slot as u32 }
    }

    pub(crate) fn cell_count(&self) -> u32 {
        self.cells.len() as u32
    }

    pub(crate) fn sweep_of(&self, cell: u32) -> &Sweep {
        &self.campaign.sweeps()[self.cells[cell as usize].sweep as usize]
    }

    pub(crate) fn budget_of(&self, cell: u32) -> u64 {
        self.cells[cell as usize].budget
    }

    pub(crate) fn set_budget(&mut self, cell: u32, budget: u64) {
        self.cells[cell as usize].budget = budget;
    }

    pub(crate) fn position_of(&self, cell: u32) -> u64 {
        self.cells[cell as usize].position
    }

    /// The cell at `position` of the sweep that `beside` is in.
    pub(crate) fn cell_at(&self, position: u64, beside: u32) -> u32 {
        let sweep = self.cells[beside as usize].sweep;
        self.cells.partition_point(|cell| (cell.sweep, cell.position) < (sweep, position)) as u32
    }

    /// The cells that can come to want a trial, in a campaign with a search.
    pub(crate) fn claims(&self, slot: usize) -> impl Iterator<Item = Claim> {
        let first = self.claims.partition_point(|claim| (claim.slot as usize) < slot);
        self.claims[first..].iter().copied().take_while(move |claim| claim.slot as usize == slot)
    }

    /// Lets the cell of `claim` answer for its slot, which changes that slot's budget and ticket.
    pub(crate) fn assign(&mut self, claim: Claim) {
        let slot = &mut self.slots[claim.slot as usize];
        (slot.cell, slot.seed_index) = (claim.cell, claim.seed_index);
        let is_racing = self.sweep_of(claim.cell).is_tuning_position(self.position_of(claim.cell));
        self.stages[claim.slot as usize] =
            if is_racing { self.budget_of(claim.cell).max(2).ilog2() as u8 } else { 0 };
    }

    /// Whether some search reads more of this trial than its fact.
    pub(crate) fn needs_record(&self, slot: usize) -> bool {
        self.claims(slot).any(|claim| Known::needs_record(self.sweep_of(claim.cell)))
    }
}

impl Ticket {
    pub(crate) fn slot(self) -> usize {
        self.slot as usize
    }

    /// The last place in this ticket's round.
    pub(crate) fn end_of_round(self) -> Self {
        Self { cost: Reverse(0), slot: u32::MAX, ..self }
    }

    /// Orders tickets by round, and then with the cheap ones first.
    pub(crate) fn cheap_first(self) -> impl Ord {
        (self.stage, self.round, Reverse(self))
    }
}

/// The first seeds have a round each. After them, each round doubles the seeds so far.
fn round(seed_index: u32) -> u8 {
    const SINGLE_ROUNDS: u32 = 32;
    (seed_index / SINGLE_ROUNDS).checked_ilog2().map_or(seed_index, |doublings| SINGLE_ROUNDS + doublings)
        as u8
}

/// Rounds the memory up by at most an eighth, so that a campaign has few classes and can keep a queue for each.
fn class_of(needs: Needs) -> Needs {
    let step = (needs.memory.next_power_of_two() / 16).max(1 << 14);
    Needs { memory: needs.memory.next_multiple_of(step), ..needs }
}
