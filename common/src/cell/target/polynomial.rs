//! A target given by the coefficients of products of latents.

use std::collections::BTreeMap;
use std::fmt;

use crate::values::custom_target::{CustomTarget, Function, Powers};

/// A byte for the power of each latent, with the first latent's lowest.
pub(super) type Monomial = u128;

#[derive(Default)]
pub(super) struct Polynomial {
    /// No coefficient is zero.
    coefficients: BTreeMap<Monomial, f64>,
    /// What it simplifies to when latents are signs, if that differs.
    pub(super) on_signs: Option<CustomTarget>,
    /// Whether it holds only for signs, because it was too long to multiply out for other latents.
    pub(super) needs_signs: bool,
}

impl Polynomial {
    pub(super) fn term(monomial: Monomial, coefficient: f64) -> Self {
        let mut term = Self::default();
        term.add(monomial, coefficient);
        term
    }

    pub(super) fn iter(&self) -> impl ExactSizeIterator<Item = (Monomial, f64)> {
        self.coefficients.iter().map(|(&monomial, &coefficient)| (monomial, coefficient))
    }

    pub(super) fn add(&mut self, monomial: Monomial, coefficient: f64) {
        let sum = self.coefficients.remove(&monomial).unwrap_or(0.0) + coefficient;
        if sum != 0.0 {
            self.coefficients.insert(monomial, sum);
        }
    }

    /// If `on_signs`, the square of a latent counts as 1.
    pub(super) fn times(&self, other: &Self, on_signs: bool) -> Self {
        let mut product = Self::default();
        for (own, coefficient) in self.iter() {
            for (others, factor) in other.iter() {
                product.add(if on_signs { own ^ others } else { own + others }, coefficient * factor);
            }
        }
        product
    }

    /// The number of the last latent that it uses, counting from 1, or 0 for a constant.
    fn last_latent(&self) -> usize {
        let highest = self.coefficients.last_key_value().and_then(|(monomial, _)| monomial.checked_ilog2());
        highest.map_or(0, |bit| bit as usize / 8 + 1)
    }
}

impl Function for Polynomial {
    /// By the Walsh-Hadamard transform.
    fn truth_table(&self, latents: usize) -> Vec<f64> {
        let mut table = vec![0.0; 1 << latents];
        for (monomial, coefficient) in self.iter() {
            let odd: usize =
                (0..latents).map(|latent| (monomial >> (8 * latent) & 1) as usize * (1 << latent)).sum();
            table[odd] += coefficient;
        }
        for half in (0..latents).map(|bit| 1 << bit) {
            for block in table.chunks_mut(2 * half) {
                let (positive, negative) = block.split_at_mut(half);
                positive.iter_mut().zip(negative).for_each(|(a, b)| (*a, *b) = (*a + *b, *a - *b));
            }
        }
        table
    }

    fn misfit(&self, latents: usize) -> Option<String> {
        (self.last_latent() > latents).then(|| format!("uses s{}", self.last_latent()))
    }

    fn is_constant(&self) -> bool {
        self.last_latent() == 0
    }

    fn terms(&self) -> Option<Vec<(Powers, f64)>> {
        (!self.needs_signs)
            .then(|| self.iter().map(|(monomial, factor)| (monomial.to_le_bytes(), factor)).collect())
    }

    fn on_signs(&self) -> Option<&CustomTarget> {
        self.on_signs.as_ref()
    }
}

impl fmt::Display for Polynomial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.coefficients.is_empty() {
            return f.write_str("0");
        }
        for (index, (monomial, coefficient)) in self.iter().enumerate() {
            let sign = match index {
                _ if coefficient < 0.0 => "-",
                0 => "",
                _ => "+",
            };
            let number = (monomial == 0 || coefficient.abs() != 1.0).then(|| coefficient.abs().to_string());
            let factors = (1..).zip(monomial.to_le_bytes()).filter_map(|(latent, power)| match power {
                0 => None,
                1 => Some(format!("s{latent}")),
                _ => Some(format!("s{latent}^{power}")),
            });
            write!(f, "{sign}{}", number.into_iter().chain(factors).collect::<Vec<_>>().join("*"))?;
        }
        Ok(())
    }
}
