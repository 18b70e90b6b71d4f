//! Tiny trials with known outcomes, which catch a faulty CPU or compiler before it spoils a result.

use latentsweep_common::Fact;

use crate::data::ToyDataset;
use crate::kernels::Cpu;
use crate::learner::Answer;
use crate::learners::KNOWN_ANSWERS;
use crate::replica::Replica;

/// This machine must not compute trials with that instruction set.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the {cpu} kernels gave {found:?} instead of {expected:?} on the known trial `{trial}`")]
pub struct SelfTestError {
    cpu: Cpu,
    trial: String,
    expected: Answer,
    found: Answer,
}

/// Runs every learner for a few steps through every kernel, and compares the outcomes to the last bit.
pub fn self_test(cpu: Cpu) -> Result<(), SelfTestError> {
    let data = ToyDataset::new(&[5, 8, 12], 70);
    for (trainer, known_answers) in KNOWN_ANSWERS {
        for &(settings, expected) in *known_answers {
            let settings = format!("seed=0 trainer={} {settings}", trainer.name);
            let trial = match trainer.takes("dataset") {
                true => data.trial(&settings),
                false => format!("latents=2 max_samples=400 {settings}").parse().expect("it is valid"),
            };
            let found = answer(Replica::new(&trial, cpu, Some(&data)), expected);
            if found != expected {
                return Err(SelfTestError { cpu, trial: trial.to_string(), expected, found });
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
        for cpu in Cpu::available() {
            self_test(cpu).unwrap();
        }
    }
}
