//! The bounds that keep reading any campaign quick and small.

/// The size of a campaign file, and separately of all command-line settings together.
pub const MAX_FILE_BYTES: usize = 1 << 20;

/// The trials of a campaign, and also its cells before `exclude`.
pub const MAX_TRIALS: u64 = 10_000_000;

/// The seeds to which `precision` can take one cell.
pub(crate) const MAX_SEEDS: u64 = 1_000_000;

/// The values that formulas compute in a campaign: one for each cell and each key that has a formula.
pub(crate) const MAX_COMPUTED_VALUES: u64 = 200_000;

/// The seeds on which `tune` tries a candidate.
pub(crate) const MAX_TUNE_SEEDS: u64 = 1000;

/// The cells that one search decides together: a cell's candidates, times the values along a boundary.
pub(crate) const MAX_SEARCHED_CELLS: u64 = 2000;

pub(crate) const MAX_SWEEPS: usize = 10_000;
pub(crate) const MAX_NAME_CHARS: usize = 200;
pub(crate) const MAX_PRIORITY: u64 = 1000;

/// The steps of all ranges that have to be listed: geometric ones, and those inside a list.
pub(crate) const MAX_LISTED_STEPS: u64 = 100_000;

/// The work of applying `zip` and `exclude` to all sweeps, where marking one cell counts 1.
pub(super) const MAX_GRID_WORK: u64 = 30_000_000;

/// What comparing one zipped value with the others costs, where marking one cell costs 1.
pub(super) const ZIP_WORK: u64 = 100;

/// What is left of a bound on work. Work is paid for before it is done.
pub(super) struct Allowance(pub(super) u64);

/// An [`Allowance`] ran out.
pub(super) struct Overspent;

impl Allowance {
    pub(super) fn spend(&mut self, amount: u64) -> Result<(), Overspent> {
        self.0 = self.0.checked_sub(amount).ok_or(Overspent)?;
        Ok(())
    }
}
