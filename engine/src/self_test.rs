//! Three tiny trials with known outcomes, which catch a faulty CPU or compiler before it spoils a result.

use latentsweep_common::{Cell, Fact, Model, Trial};

use crate::kernels::Cpu;
use crate::replica::Replica;
use crate::simd::{Simd, SimdError};

/// Each has its model and width. A change to any of these is a change of `NUMERICS`.
const KNOWN_OUTCOMES: [(Model, usize, Fact); 3] = [
    (Model::Bsc, 70, Fact::Reached { samples: 88, loss: 0.08926903227753981 }),
    (Model::Gaussian, 70, Fact::Reached { samples: 88, loss: 0.04855466320382641 }),
    (Model::Gaussian, 280, Fact::Reached { samples: 88, loss: 0.10709800645435337 }),
];

/// Why this machine must not compute trials with an instruction set.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum SelfTestError {
    #[error(transparent)]
    Simd(#[from] SimdError),
    #[error("the {simd} kernels gave {found:?} instead of {expected:?} on the known trial `{trial}`")]
    WrongOutcome { simd: Simd, trial: String, expected: Fact, found: Option<Fact> },
}

/// Trains both models for a few steps through every kernel, and compares the outcomes to the last bit.
pub fn self_test(simd: Simd) -> Result<(), SelfTestError> {
    Cpu::new(simd)?;
    for (model, width, expected) in KNOWN_OUTCOMES {
        let trial = known_trial(model, width);
        let found = Replica::new(&trial, simd).run(&mut || true);
        if found != Some(expected) {
            return Err(SelfTestError::WrongOutcome { simd, trial: trial.to_string(), expected, found });
        }
    }
    Ok(())
}

/// Its sizes give several tiles, two slices, an unpaired line, a short group, and panels of every height.
/// Only the widest is stepped from tables.
fn known_trial(model: Model, width: usize) -> Trial {
    let cell = Cell {
        model,
        d: 22,
        delta: 0.05,
        latents: 2,
        width,
        lr: 7.0 / width as f64,
        batch: 11,
        threshold: 0.5,
        test_size: 70,
        resolution: 1.0,
        max_samples: 352,
        ..Cell::default()
    };
    Trial { cell, seed: 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_instruction_set_of_this_cpu_passes() {
        for simd in Simd::available() {
            assert_eq!(self_test(simd), Ok(()));
        }
    }

    #[test]
    fn an_instruction_set_that_this_cpu_lacks_fails() {
        let foreign = if cfg!(target_arch = "aarch64") { Simd::Avx2 } else { Simd::Neon };
        assert_eq!(self_test(foreign), Err(SimdError::Unavailable(foreign).into()));
    }
}
