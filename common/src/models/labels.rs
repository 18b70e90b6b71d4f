//! The labels that a cell's target gives, and what stands for them in a key.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use sha2::{Digest, Sha256};

use super::real_labels::RealTarget;
use crate::cell::Cell;
use crate::cell::target::Target;
use crate::values::custom_target::{Identities, Powers};
use crate::values::field::Field;
use crate::values::value::joined;

impl Cell {
    /// The target's truth table after any scaling, for latents that are signs. Bit i of the index is set where s_i = -1.
    pub fn labels(&self) -> Vec<f64> {
        let mut labels = self.target.truth_table(self.latents);
        if self.normalise {
            scale_to_unit_variance(&mut labels);
        }
        labels
    }

    /// What stands for the target in a key: a hash of the labels, or nothing if they are parity's.
    pub(crate) fn target_identity(&self) -> Option<String> {
        static MAJORITY: Identities = Mutex::new(BTreeMap::new());
        static STAIRCASE: Identities = Mutex::new(BTreeMap::new());
        let identities = match &self.target {
            Target::Parity => return None,
            Target::Majority => &MAJORITY,
            Target::Staircase => &STAIRCASE,
            Target::Custom(custom) => custom.identities(),
        };
        let hash = || {
            let numbers = self.target_numbers();
            let parity = Self { target: Target::Parity, ..self.clone() };
            (numbers != parity.target_numbers()).then(|| hex::encode(Sha256::digest(joined(&numbers))))
        };
        let mut identities = identities.lock().unwrap_or_else(PoisonError::into_inner);
        identities
            .entry((self.latents, self.normalise, self.law().to_value().to_string()))
            .or_insert_with(hash)
            .clone()
    }

    /// The truth table, or each term's powers and coefficient, or the size of the majority.
    fn target_numbers(&self) -> Vec<f64> {
        let term = |(powers, coefficient): (Powers, f64)| {
            powers.into_iter().take(self.latents).map(f64::from).chain([coefficient])
        };
        match self.real_target() {
            None => self.labels(),
            Some(RealTarget::Polynomial(terms)) => terms.into_iter().flat_map(term).collect(),
            Some(RealTarget::Majority(size)) => vec![size],
        }
    }
}

fn scale_to_unit_variance(labels: &mut [f64]) {
    // In units of the largest label, so that the squares of tiny ones do not vanish.
    let unit = labels.iter().fold(f64::MIN_POSITIVE, |largest, label| label.abs().max(largest));
    let count = labels.len() as f64;
    let mean = labels.iter().map(|label| label / unit).sum::<f64>() / count;
    let squares = labels.iter().map(|label| label / unit - mean).map(|offset| offset * offset);
    let deviation = libm::sqrt(squares.sum::<f64>() / count);
    if deviation > 0.0 {
        labels.iter_mut().for_each(|label| *label = *label / unit / deviation);
    }
}
