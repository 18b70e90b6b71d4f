//! Ways to run a replica.

use latentsweep_common::{Cell, Fact, Trial};
use latentsweep_engine::{Replica, Simd};

pub(crate) fn with_budget(trial: &Trial, max_samples: u64) -> Trial {
    Trial { cell: Cell { max_samples, ..trial.cell.clone() }, seed: trial.seed }
}

pub(crate) fn fastest() -> Simd {
    Simd::choose(None).expect("some instruction set is always available")
}

pub(crate) fn finish(mut replica: Replica) -> (Fact, Replica) {
    (replica.run(&mut || true).expect("nothing interrupts it"), replica)
}

pub(crate) fn run(trial: &Trial) -> (Fact, Replica) {
    finish(Replica::new(trial, fastest(), None))
}

/// Allows one step, or one slice of a check.
pub(crate) fn run_a_little(replica: &mut Replica) -> Option<Fact> {
    let mut allowed = true;
    replica.run(&mut || std::mem::take(&mut allowed))
}
