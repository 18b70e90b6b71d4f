//! Tiny trials with known outcomes, which catch a faulty CPU or compiler before it spoils a result.

use latentsweep_common::{Fact, Trial};

use crate::kernels::Cpu;
use crate::made_up::MadeUpCells;
use crate::replica::Replica;
use crate::simd::{Simd, SimdError};

/// Sizes that give two slices, an unpaired line, a short group, and panels of every height.
const SGD_SETTINGS: &str = "d=22 batch=11 threshold=0.5 test_size=70 resolution=1";

/// All have several tiles, and the widest is stepped from tables. A change to any is a change of `NUMERICS`.
const KNOWN_OUTCOMES: [(&str, Fact); 5] = [
    ("delta=0.05 width=70 lr=0.1", Fact::Reached { samples: 88, loss: 0.08926903227753981 }),
    ("model=gaussian delta=0.05 width=70 lr=0.1", Fact::Reached { samples: 88, loss: 0.04855466320382641 }),
    (
        "model=gaussian delta=0.05 width=280 lr=0.025",
        Fact::Reached { samples: 88, loss: 0.10709800645435337 },
    ),
    (
        "model=uniform mean={spread=[0.7,1]} width=70 lr=0.02 activation=tanh init=gaussian target=majority",
        Fact::Reached { samples: 22, loss: 0.40563838420558185 },
    ),
    (
        "model=rademacher delta=0.05 width=70 lr=0.002 activation=exp8 target=majority",
        Fact::Reached { samples: 88, loss: 0.4854563609483092 },
    ),
];

/// The same for the other trainers, each with its settings.
const KNOWN_TRAINER_OUTCOMES: [(&str, Fact); 4] = [
    (
        "trainer=layerwise d=22 delta=0.1 width=70 first_batch=70 batch=11 test_size=70 threshold=0.5 \
         resolution=1",
        Fact::Reached { samples: 147, loss: 0.4662320778603491 },
    ),
    (
        "trainer=layerwise d=22 delta=0.1 width=9 first_batch=70 batch=11 test_size=70 threshold=0.5 \
         resolution=1 init=constant target=s1",
        Fact::Reached { samples: 301, loss: 0.2589032608580267 },
    ),
    (
        "trainer=spectral model=gaussian d=70 delta=0.35 threshold=0.2",
        Fact::Reached { samples: 27, loss: 0.18571428571428572 },
    ),
    ("trainer=covariance model=gaussian d=22 threshold=0.3", Fact::Reached { samples: 133, loss: 0.0 }),
];

/// Two bands, two blocks of genes and a short batch. An accuracy hides small errors, so all the state is pinned.
const ADAM_SETTINGS: &str = "seed=0 d=70 width=130 train_size=12 batch=8 epochs=2 lr=0.01";
const ADAM_CHECKSUM: u64 = 0xb64e_e901_0c15_4861;

/// Why this machine must not compute trials with an instruction set.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum SelfTestError {
    #[error(transparent)]
    Simd(#[from] SimdError),
    #[error("the {simd} kernels gave {found:?} instead of {expected:?} on the known trial `{trial}`")]
    WrongOutcome { simd: Simd, trial: String, expected: Fact, found: Option<Fact> },
    #[error(
        "the {simd} kernels gave the checksum {found:#x} instead of {ADAM_CHECKSUM:#x} on `adam`'s known trial"
    )]
    WrongState { simd: Simd, found: u64 },
}

/// Runs every trainer for a few steps through every kernel, and compares the outcomes to the last bit.
pub fn self_test(simd: Simd) -> Result<(), SelfTestError> {
    Cpu::new(simd)?;
    let sgd = KNOWN_OUTCOMES.map(|(settings, expected)| (format!("{SGD_SETTINGS} {settings}"), expected));
    let others = KNOWN_TRAINER_OUTCOMES.map(|(settings, expected)| (settings.to_owned(), expected));
    for (settings, expected) in sgd.into_iter().chain(others) {
        let text = format!("seed=0 latents=2 max_samples=400 {settings}");
        let trial: Trial = text.parse().expect("the known trials are valid");
        let found = Replica::new(&trial, simd, None).run(&mut || true);
        if found != Some(expected) {
            return Err(SelfTestError::WrongOutcome { simd, trial: trial.to_string(), expected, found });
        }
    }
    test_adam(simd)
}

fn test_adam(simd: Simd) -> Result<(), SelfTestError> {
    let data = MadeUpCells::new(&[5, 8, 12], 70);
    let mut replica = Replica::new(&data.trial(ADAM_SETTINGS), simd, Some(&data));
    replica.run(&mut || true);
    let mix = |sum: u64, byte: u8| sum.wrapping_mul(257).wrapping_add(byte.into());
    let found = replica.checkpoint().into_iter().fold(0, mix);
    if found == ADAM_CHECKSUM { Ok(()) } else { Err(SelfTestError::WrongState { simd, found }) }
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
