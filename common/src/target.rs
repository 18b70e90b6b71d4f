//! The label as a function of the latent bits.

use std::sync::OnceLock;

use sha2::{Digest, Sha256};

use crate::cell::MAX_LATENTS;
use crate::value::{Value, words};

words! {
    /// A function from the latent bits, each ±1, to the label.
    Target {
        /// The product of the bits.
        Parity = "parity",
        /// The sign of their sum, with +1 for a tie.
        Majority = "majority",
    }
}

impl Target {
    /// The label for each of the 2^`latents` inputs. Bit i of the index is set where s_i = -1.
    pub fn truth_table(&self, latents: usize) -> Vec<f64> {
        let is_positive = |negatives: usize| match self {
            Self::Parity => negatives.is_multiple_of(2),
            Self::Majority => 2 * negatives <= latents,
        };
        (0..1_usize << latents)
            .map(|input| if is_positive(input.count_ones() as usize) { 1.0 } else { -1.0 })
            .collect()
    }

    /// What stands for the target in a key: a hash of its truth table, or nothing if that is parity's.
    pub(crate) fn identity(&self, latents: usize) -> Option<&str> {
        // A table has up to 65,536 entries, too many to hash again for every trial.
        static MAJORITY: [OnceLock<Option<String>>; MAX_LATENTS + 1] = [const { OnceLock::new() }; _];
        match self {
            Self::Parity => None,
            Self::Majority => MAJORITY.get(latents)?.get_or_init(|| self.hash_table(latents)).as_deref(),
        }
    }

    fn hash_table(&self, latents: usize) -> Option<String> {
        let table = self.truth_table(latents);
        (table != Self::Parity.truth_table(latents)).then(|| {
            let labels: Vec<_> = table.into_iter().map(|label| Value::Real(label).to_string()).collect();
            hex::encode(Sha256::digest(labels.join(",")))
        })
    }
}
