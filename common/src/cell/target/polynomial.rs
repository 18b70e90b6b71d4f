//! A target given by its Fourier coefficients.

use std::collections::BTreeMap;
use std::fmt;

use crate::values::custom_target::Function;

/// The coefficient of each product of bits, by the set of those bits. None is zero.
#[derive(Default)]
pub(super) struct Polynomial(BTreeMap<usize, f64>);

impl Polynomial {
    pub(super) fn term(bits: usize, coefficient: f64) -> Self {
        let mut term = Self::default();
        term.add(bits, coefficient);
        term
    }

    pub(super) fn terms(&self) -> impl ExactSizeIterator<Item = (usize, f64)> {
        self.0.iter().map(|(&bits, &coefficient)| (bits, coefficient))
    }

    pub(super) fn add(&mut self, bits: usize, coefficient: f64) {
        let sum = self.0.remove(&bits).unwrap_or(0.0) + coefficient;
        if sum != 0.0 {
            self.0.insert(bits, sum);
        }
    }

    pub(super) fn times(&self, other: &Self) -> Self {
        let mut product = Self::default();
        for (bits, coefficient) in self.terms() {
            // A bit's square is 1.
            other.terms().for_each(|(others, factor)| product.add(bits ^ others, coefficient * factor));
        }
        product
    }

    /// The number of the last bit that it uses, counting from 1, or 0 for a constant.
    fn last_bit(&self) -> usize {
        self.0.last_key_value().and_then(|(bits, _)| bits.checked_ilog2()).map_or(0, |bit| bit as usize + 1)
    }
}

impl Function for Polynomial {
    /// By the Walsh-Hadamard transform.
    fn truth_table(&self, latents: usize) -> Vec<f64> {
        let mut table: Vec<_> =
            (0..1 << latents).map(|bits| self.0.get(&bits).copied().unwrap_or(0.0)).collect();
        for half in (0..latents).map(|bit| 1 << bit) {
            for block in table.chunks_mut(2 * half) {
                let (positive, negative) = block.split_at_mut(half);
                positive.iter_mut().zip(negative).for_each(|(a, b)| (*a, *b) = (*a + *b, *a - *b));
            }
        }
        table
    }

    fn misfit(&self, latents: usize) -> Option<String> {
        (self.last_bit() > latents).then(|| format!("uses s{}", self.last_bit()))
    }

    fn is_constant(&self) -> bool {
        self.last_bit() == 0
    }
}

impl fmt::Display for Polynomial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return f.write_str("0");
        }
        for (index, (bits, coefficient)) in self.terms().enumerate() {
            let sign = match index {
                _ if coefficient < 0.0 => "-",
                0 => "",
                _ => "+",
            };
            let number = (bits == 0 || coefficient.abs() != 1.0).then(|| coefficient.abs().to_string());
            let names =
                (0..self.last_bit()).filter(|bit| bits >> bit & 1 == 1).map(|bit| format!("s{}", bit + 1));
            write!(f, "{sign}{}", number.into_iter().chain(names).collect::<Vec<_>>().join("*"))?;
        }
        Ok(())
    }
}
