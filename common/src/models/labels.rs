//! The labels that a cell's target gives, and what stands for them in a key.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use sha2::{Digest, Sha256};

use crate::cell::Cell;
use crate::cell::target::Target;
use crate::values::custom_target::Identities;
use crate::values::value::joined;

impl Cell {
    /// The target's truth table after any scaling. Bit i of the index is set where s_i = -1.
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
            let labels = self.labels();
            (labels != Target::Parity.truth_table(self.latents))
                .then(|| hex::encode(Sha256::digest(joined(&labels))))
        };
        let mut identities = identities.lock().unwrap_or_else(PoisonError::into_inner);
        identities.entry((self.latents, self.normalise)).or_insert_with(hash).clone()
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
