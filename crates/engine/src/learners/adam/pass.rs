//! One batch's way through the network, forwards and back.

use super::cells::Cells;
use super::layout::Layout;
use crate::kernels::Cpu;
use crate::kernels::bands::{self, Band, Block};

/// The genes whose weights or gradient stay in the first-level cache while the whole batch uses them.
const BLOCK: usize = 64;

/// A class whose logit is this far below the largest gets no probability, which keeps subnormal numbers out.
const NEGLIGIBLE_LOGIT: f32 = -30.0;

/// Room for a batch, and what is known of the last one.
pub(super) struct Pass {
    cpu: Cpu,
    layout: Layout,
    /// For each band, a line for each cell: its activations, and after them its errors.
    hidden: Vec<Band>,
    /// For each cell, a value for each class: its logit, and after that the loss's slope by it.
    outputs: Vec<f32>,
    cursors: Vec<usize>,
    gradient: Vec<Band>,
}

impl Pass {
    pub(super) fn new(cpu: Cpu, layout: Layout, most_cells: usize) -> Self {
        Self {
            cpu,
            layout,
            hidden: vec![Band::ZERO; layout.bands() * most_cells],
            outputs: Vec::with_capacity(layout.classes * most_cells),
            cursors: Vec::with_capacity(most_cells),
            gradient: vec![Band::ZERO; BLOCK.max(1 + layout.classes)],
        }
    }

    /// The logits of each cell in `batch`.
    pub(super) fn forward(&mut self, parameters: &[Band], cells: &Cells, batch: &[usize]) -> &[f32] {
        let Self { cpu, layout, hidden, outputs, cursors, .. } = self;
        let output_biases = &bytemuck::cast_slice(&parameters[layout.output_biases()])[..layout.classes];
        outputs.clear();
        batch.iter().for_each(|_| outputs.extend_from_slice(output_biases));
        for (band, hidden) in (0..layout.bands()).zip(hidden.chunks_exact_mut(batch.len())) {
            hidden.fill(parameters[layout.hidden_biases(band)]);
            rewind(cursors, cells, batch);
            for (index, weights) in parameters[layout.input_weights(band)].chunks(BLOCK).enumerate() {
                let block = Block { entries: &cells.entries, cursors, first_gene: index * BLOCK };
                bands::gather(*cpu, hidden, block, weights);
            }
            bands::add_logits(*cpu, outputs, hidden, &parameters[layout.output_weights(band)]);
        }
        outputs
    }

    /// The sum of the cross-entropies of the batch that went forward.
    pub(super) fn loss(&mut self, cells: &Cells, batch: &[usize]) -> f64 {
        let share = 1.0 / batch.len() as f32;
        let by_cell = self.outputs.chunks_exact_mut(self.layout.classes).zip(batch);
        by_cell
            .map(|(logits, &cell)| f64::from(cross_entropy(logits, cells.labels[cell].into(), share)))
            .sum()
    }

    /// After [`Self::loss`], gives `visit` the gradient of the batch's mean loss, a few lines at a time: the
    /// number of the first, those lines of `parameters`, which it may change, and their gradient.
    pub(super) fn backward(
        &mut self,
        parameters: &mut [Band],
        cells: &Cells,
        batch: &[usize],
        mut visit: impl FnMut(usize, &mut [Band], &[Band]),
    ) {
        let Self { cpu, layout, hidden, outputs, cursors, gradient } = self;
        let mut visit_from = |first: usize, parameters: &mut [Band], gradient: &[Band]| {
            visit(first, &mut parameters[first..][..gradient.len()], gradient);
        };
        for (band, hidden) in (0..layout.bands()).zip(hidden.chunks_exact_mut(batch.len())) {
            let sums = zeroed(gradient, 1 + layout.classes);
            bands::backpropagate(*cpu, sums, hidden, outputs, &parameters[layout.output_weights(band)]);
            visit_from(layout.hidden_biases(band), parameters, sums);
            rewind(cursors, cells, batch);
            for first_gene in (0..layout.d).step_by(BLOCK) {
                let sums = zeroed(gradient, BLOCK.min(layout.d - first_gene));
                bands::scatter(*cpu, sums, Block { entries: &cells.entries, cursors, first_gene }, hidden);
                visit_from(layout.input_weights(band).start + first_gene, parameters, sums);
            }
        }
        let sums = zeroed(gradient, layout.output_biases().len());
        for slopes in outputs.chunks_exact(layout.classes) {
            let by_class = bytemuck::cast_slice_mut::<Band, f32>(sums).iter_mut().zip(slopes);
            by_class.for_each(|(sum, slope)| *sum += slope);
        }
        visit_from(layout.output_biases().start, parameters, sums);
    }
}

fn rewind(cursors: &mut Vec<usize>, cells: &Cells, batch: &[usize]) {
    cursors.clear();
    cursors.extend(batch.iter().map(|&cell| cells.starts[cell]));
}

fn zeroed(lines: &mut [Band], count: usize) -> &mut [Band] {
    lines[..count].fill(Band::ZERO);
    &mut lines[..count]
}

/// The first class with the largest logit.
pub(super) fn prediction(logits: &[f32]) -> usize {
    (1..logits.len()).fold(0, |best, class| if logits[class] > logits[best] { class } else { best })
}

/// Replaces the logits with `share` times the slope of the result by each.
fn cross_entropy(logits: &mut [f32], label: usize, share: f32) -> f32 {
    let largest = logits[prediction(logits)];
    let shortfall = largest - logits[label];
    for logit in &mut *logits {
        let gap = *logit - largest;
        *logit = if gap < NEGLIGIBLE_LOGIT { 0.0 } else { libm::expf(gap) };
    }
    // The label's slope is minus the others' probability. Its own less 1 would round to nothing.
    let own = std::mem::take(&mut logits[label]);
    let others: f32 = logits.iter().sum();
    logits[label] = -others;
    let scale = share / (own + others);
    logits.iter_mut().for_each(|odds| *odds *= scale);
    libm::logf(own + others) + shortfall
}
