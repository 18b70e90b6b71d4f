//! Drawing the latents of a batch, and the labels that they decide.

use latentsweep_common::{Cell, RealTarget};
use rand::Rng;

use super::batch::Latents;
use crate::kernels::{Cpu, normal};
use crate::stream::Stream;

/// A sum of levels this close to 0 is a tie. That is more than its rounding, and less than any other sum.
const TIE: f64 = 1e-5;

pub(super) enum Labels {
    /// The truth table of latents that are signs.
    Table(Vec<f64>),
    /// The latents take these `levels`, or else are normal.
    Real { levels: Option<Vec<f32>>, target: RealTarget },
}

impl Labels {
    pub(super) fn new(cell: &Cell) -> Self {
        let Some(target) = cell.real_target() else { return Self::Table(cell.labels()) };
        Self::Real {
            levels: cell.law().levels().map(|levels| levels.iter().map(|&level| level as f32).collect()),
            target,
        }
    }

    pub(super) fn draw(&self, cpu: Cpu, stream: &mut Stream, labels: &mut [f64], latents: &mut Latents) {
        match self {
            Self::Table(table) => {
                for (sample, label) in labels.iter_mut().enumerate() {
                    let bits = stream.next_u32() as usize % table.len();
                    *label = table[bits];
                    latents.set(sample, |cluster| if bits >> cluster & 1 == 1 { -1.0 } else { 1.0 });
                }
            }
            Self::Real { levels, target } => {
                match levels {
                    None => normal::fill(cpu, &mut latents.runs, stream),
                    Some(levels) => {
                        let mut level = |_| {
                            levels[((u128::from(stream.next_u64()) * levels.len() as u128) >> 64) as usize]
                        };
                        (0..labels.len()).for_each(|sample| latents.set(sample, &mut level));
                    }
                }
                let least_positive = if levels.is_some() { -TIE } else { 0.0 };
                for (sample, label) in labels.iter_mut().enumerate() {
                    let values = || latents.of_sample(sample).map(f64::from);
                    *label = match target {
                        RealTarget::Majority(size) if values().sum::<f64>() >= least_positive => *size,
                        RealTarget::Majority(size) => -size,
                        RealTarget::Polynomial(terms) => {
                            terms.iter().map(|(powers, factor)| factor * product(values(), powers)).sum()
                        }
                    };
                }
            }
        }
    }
}

fn product(values: impl Iterator<Item = f64>, powers: &[u8]) -> f64 {
    values.zip(powers).flat_map(|(value, &power)| std::iter::repeat_n(value, power.into())).product()
}
