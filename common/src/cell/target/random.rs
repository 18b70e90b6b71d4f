//! A seeded random target: +1 on a random half of the inputs, and -1 on the rest.

use std::fmt;

use crate::values::custom_target::Function;
use crate::values::domain::MAX_SEED;
use crate::values::domain::{Content, TableForm};
use crate::values::random::random_words;
use crate::values::value::Value;

pub(super) const FORM: TableForm = TableForm {
    key: "random",
    placeholder: "SEED",
    content: Content::Integer { min: 0, max: MAX_SEED, make: |seed| Value::target(Random { seed }) },
};

struct Random {
    seed: u64,
}

impl Function for Random {
    fn truth_table(&self, latents: usize) -> Vec<f64> {
        let mut inputs: Vec<usize> = (0..1 << latents).collect();
        inputs.sort_by_cached_key(|&input| random_words("target", self.seed, input as u64));
        let mut labels = vec![-1.0; inputs.len()];
        for &input in &inputs[..inputs.len() / 2] {
            labels[input] = 1.0;
        }
        labels
    }
}

impl fmt::Display for Random {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{{random={}}}", self.seed)
    }
}
