//! Tiny trials with known outcomes, which catch a faulty CPU or compiler before it spoils a result.

use latentsweep_common::Fact;

use crate::data::ToyDataset;
use crate::kernels::{Cpu, Simd, SimdError};
use crate::learner::Answer;
use crate::learners::{Entry, LEARNERS};
use crate::replica::Replica;

/// Why this machine must not compute trials with an instruction set.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum SelfTestError {
    #[error(transparent)]
    Simd(#[from] SimdError),
    #[error("the {simd} kernels gave {found} instead of {expected} on the known trial `{trial}`")]
    WrongAnswer { simd: Simd, trial: String, expected: String, found: String },
}

/// Runs every learner for a few steps through every kernel, and compares the outcomes to the last bit.
pub fn self_test(simd: Simd) -> Result<(), SelfTestError> {
    Cpu::new(simd)?;
    let data = ToyDataset::new(&[5, 8, 12], 70);
    for Entry { trainer, known_answers, .. } in LEARNERS {
        for &(settings, expected) in *known_answers {
            let settings = format!("seed=0 trainer={} {settings}", trainer.name);
            let trial = match trainer.takes("dataset") {
                true => data.trial(&settings),
                false => format!("latents=2 max_samples=400 {settings}").parse().expect("it is valid"),
            };
            let found = answer(Replica::new(&trial, simd, Some(&data)), expected);
            if found != expected {
                let [expected, found] = [expected, found].map(|answer| format!("{answer:?}"));
                return Err(SelfTestError::WrongAnswer { simd, trial: trial.to_string(), expected, found });
            }
        }
    }
    Ok(())
}

/// Runs the trial, and gives an answer of the `expected` kind if it has one.
fn answer(mut replica: Replica, expected: Answer) -> Answer {
    match (replica.run(&mut || true), expected) {
        (Some(Fact::Reached { samples, loss }), Answer::Reached(..)) => Answer::Reached(samples, loss),
        _ => {
            let mix = |sum: u64, byte: u8| sum.wrapping_mul(257).wrapping_add(byte.into());
            Answer::State(replica.checkpoint().into_iter().fold(0, mix))
        }
    }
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
