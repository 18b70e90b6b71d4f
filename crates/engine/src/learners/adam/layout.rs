//! The classifier's parameters: their layout, and where they start.

use std::ops::Range;

use crate::kernels::bands::{BAND, Band};
use crate::kernels::{Cpu, normal};
use crate::stream::{Purpose, stream};

/// Each band of hidden units has a line for each gene, one of biases, and one for each class. The output
/// biases follow the last band. The units that pad that band are zero, and so never become active.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    pub(super) d: usize,
    pub(super) width: usize,
    pub(super) classes: usize,
}

impl Layout {
    pub(super) fn bands(self) -> usize {
        self.width.div_ceil(BAND)
    }

    pub(super) fn input_weights(self, band: usize) -> Range<usize> {
        let first = band * (self.d + 1 + self.classes);
        first..first + self.d
    }

    pub(super) fn hidden_biases(self, band: usize) -> usize {
        self.input_weights(band).end
    }

    pub(super) fn output_weights(self, band: usize) -> Range<usize> {
        self.hidden_biases(band) + 1..self.input_weights(band + 1).start
    }

    pub(super) fn output_biases(self) -> Range<usize> {
        let first = self.input_weights(self.bands()).start;
        first..first + self.classes.div_ceil(BAND)
    }

    pub(super) fn lines(self) -> usize {
        self.output_biases().end
    }

    /// How many of a line's values are parameters and not padding.
    pub(super) fn used(self, line: usize) -> usize {
        let left = match line.checked_sub(self.output_biases().start) {
            Some(full_lines) => self.classes - full_lines * BAND,
            None => self.width - line / (self.d + 1 + self.classes) * BAND,
        };
        left.min(BAND)
    }

    /// Weights are normal with variance 1/fan-in, and biases are zero.
    pub(super) fn initial_parameters(self, cpu: Cpu, seed: u64) -> Vec<Band> {
        let mut lines = vec![Band::ZERO; self.lines()];
        let mut stream = stream(seed, Purpose::InitialWeights, 0);
        for band in 0..self.bands() {
            for (layer, fan_in) in
                [(self.input_weights(band), self.d), (self.output_weights(band), self.width)]
            {
                let deviation = 1.0 / (fan_in as f32).sqrt();
                for line in layer {
                    normal::fill(cpu, lines[line].0.as_chunks_mut().0, &mut stream);
                    let (weights, padding) = lines[line].0.split_at_mut(self.used(line));
                    weights.iter_mut().for_each(|weight| *weight *= deviation);
                    padding.fill(0.0);
                }
            }
        }
        lines
    }
}
