//! Tiny trials that catch a faulty card or driver before it spoils a result.
//!
//! The answers are the CPU engine's, which its own known-answer test pins.

use latentsweep_common::Trial;
use latentsweep_engine::{self as engine, Simd};

use crate::Replica;
use crate::card::{Card, ReplicaId};
use crate::error::CardError;
use crate::resident::Ending;

const SETTINGS: &str = "seed=0 latents=2 threshold=0.5 test_size=70 resolution=1 max_samples=600";

/// Every model and activation, the tabled step and the dense one, full blocks and short ones, and batches
/// of one group and of two. Each reaches its threshold after a failed check, so a test loss is compared too.
const KNOWN_TRIALS: [&str; 8] = [
    "d=158 delta=0.2 width=260 lr=0.04 batch=64",
    "d=158 model=gaussian delta=0.2 width=260 lr=0.04 batch=64",
    "d=22 delta=0.05 width=70 lr=0.1 batch=11",
    "d=22 delta=0.9 width=70 lr=0.1 batch=70",
    "d=22 model=gaussian delta=0.05 width=70 lr=0.1 batch=11",
    "d=22 model=gaussian delta=0.05 width=260 lr=0.04 batch=70",
    "d=22 model=uniform mean={spread=[0.7,1]} width=70 lr=0.01 batch=11 activation=tanh target=majority",
    "d=22 model=rademacher delta=0.05 width=70 lr=0.002 batch=11 activation=exp8 target=majority",
];

/// Trains the known trials side by side, and compares their facts, curves and weights with the CPU's.
pub(crate) fn self_test(card: &mut Card) -> Result<(), CardError> {
    let mut running = Vec::new();
    for trial in known_trials() {
        running.push((card.join(Replica::new(&trial))?, trial));
    }
    while !running.is_empty() {
        for (id, ending) in card.turn()? {
            for (_, trial) in running.extract_if(.., |(running, _)| *running == id) {
                if !agrees_with_the_cpu(card, id, ending, &trial)? {
                    return Err(CardError::WrongBits(trial.to_string()));
                }
            }
            card.leave(id);
        }
    }
    Ok(())
}

fn known_trials() -> [Trial; KNOWN_TRIALS.len()] {
    KNOWN_TRIALS.map(|settings| format!("{SETTINGS} {settings}").parse().expect("the known trials are valid"))
}

fn agrees_with_the_cpu(
    card: &mut Card,
    id: ReplicaId,
    ending: Ending,
    trial: &Trial,
) -> Result<bool, CardError> {
    let simd = Simd::fastest();
    let mut expected = engine::Replica::new(trial, simd, None);
    if expected.run(&mut || true).map(Ending::Found) != Some(ending) {
        return Ok(false);
    }
    let found = engine::Replica::restore(trial, simd, None, &card.checkpoint(id)?);
    Ok(found.is_ok_and(|found| found.curve() == expected.curve() && found.weights() == expected.weights()))
}

#[cfg(test)]
mod tests {
    use latentsweep_common::Fact;

    use super::*;

    #[test]
    fn every_known_trial_reaches_its_threshold_after_a_failed_check() {
        for trial in known_trials() {
            let mut replica = engine::Replica::new(&trial, Simd::fastest(), None);
            let fact = replica.run(&mut || true);
            assert!(matches!(fact, Some(Fact::Reached { .. })) && replica.step() > 1, "{trial}: {fact:?}");
        }
    }
}
