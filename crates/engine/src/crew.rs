//! The threads that a caller may lend to a trial.

/// Threads that share a trial's steps. They change its speed, and none of its bits.
pub trait Crew {
    /// How many can work now, the caller's own included.
    fn threads(&self) -> usize;

    /// Calls `work` once on the caller's thread, and once on each of `helpers` others. Returns when all calls have.
    fn run(&self, helpers: usize, work: &(dyn Fn() + Sync));
}

pub(crate) struct Alone;

impl Crew for Alone {
    fn threads(&self) -> usize {
        1
    }

    fn run(&self, _: usize, work: &(dyn Fn() + Sync)) {
        work();
    }
}
