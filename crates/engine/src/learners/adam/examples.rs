//! A trial's own copy of the examples that it uses, cut to its features, in the form that multiplies faster.
//!
//! Both forms add each sum's terms in the same order, so they give the same bits.

use latentsweep_common::{Cell, LabelledRows};

use super::scaling::{self, Scaling};
use crate::kernels::entries::{self, Block, Entry};
use crate::kernels::{Cpu, Row, TILE, dense};
use crate::network::{Inputs, MAX_BLOCK, zeroed};

/// Up to this learning rate no weight can overflow. Beyond it a zero times an infinite weight would be NaN in a
/// table, and skipped in a list.
const MAX_TABLE_LR: f64 = 1e6;

pub(super) struct Examples {
    pub(super) labels: Vec<u16>,
    /// Those in the batch.
    chosen: Vec<u32>,
    d: usize,
    pub(super) form: Form,
}

pub(super) enum Form {
    /// Each example's non-zero values.
    Lists {
        entries: Vec<Entry>,
        /// Where each example's entries start.
        starts: Vec<usize>,
        /// For each example of the batch, its first entry that a product has yet to use.
        cursors: Vec<usize>,
    },
    Table {
        /// Examples by features.
        values: Vec<f32>,
        /// For each block of features, a row for each example of the batch.
        batch: Vec<Row>,
    },
}

impl Examples {
    /// The `used` examples of `data`, in that order, with their top `d` features. The training examples come first.
    pub(super) fn new(data: &dyn LabelledRows, used: &[usize], cell: &Cell, batch: usize) -> Self {
        let d = cell.d;
        let is_standardized = cell.dataset.as_ref().is_some_and(|dataset| dataset.id.is_standardized());
        let kept = |example: usize| {
            let (features, values) = data.row(example);
            features[..features.partition_point(|&feature| (feature as usize) < d)].iter().zip(values)
        };
        let non_zero: usize = used.iter().map(|&example| kept(example).len()).sum();
        // Once half of the values are non-zero, a table is both faster and smaller than lists.
        let form = if let Some(dataset) = cell.dataset.as_ref().filter(|_| cell.has_ordinary_table()) {
            let values = scaling::prepared_table(data, dataset.id.genes as usize, used, cell);
            Form::Table { values, batch: vec![Row::ZERO; d.div_ceil(TILE) * batch] }
        } else if is_standardized || (2 * non_zero >= used.len() * d && cell.lr <= MAX_TABLE_LR) {
            let mut values = vec![0.0; used.len() * d];
            for (line, &example) in values.chunks_exact_mut(d).zip(used) {
                kept(example).for_each(|(&feature, &value)| line[feature as usize] = value);
            }
            if is_standardized {
                Scaling::of(&values[..cell.train_cells() * d], d).apply(&mut values);
            }
            Form::Table { values, batch: vec![Row::ZERO; d.div_ceil(TILE) * batch] }
        } else {
            let (mut entries, mut starts) =
                (Vec::with_capacity(non_zero + used.len()), Vec::with_capacity(used.len()));
            for &example in used {
                starts.push(entries.len());
                entries.extend(kept(example).map(|(&feature, &value)| Entry { feature, value }));
                entries.push(Entry::END);
            }
            Form::Lists { entries, starts, cursors: Vec::with_capacity(batch) }
        };
        let labels = used.iter().map(|&example| data.labels()[example]).collect();
        Self { labels, chosen: Vec::with_capacity(batch), d, form }
    }

    /// Makes the `chosen` examples the batch.
    pub(super) fn choose(&mut self, chosen: &[u32]) {
        self.chosen.clear();
        self.chosen.extend(chosen);
        if let Form::Table { values, batch } = &mut self.form {
            for (place, &example) in chosen.iter().enumerate() {
                let (blocks, rest) = values[example as usize * self.d..][..self.d].as_chunks();
                let mut rows = batch[place..].iter_mut().step_by(chosen.len());
                blocks.iter().zip(&mut rows).for_each(|(block, row)| row.0 = *block);
                if let Some(row) = rows.next() {
                    row.0[..rest.len()].copy_from_slice(rest);
                }
            }
        }
    }

    fn rewind(&mut self) {
        if let Form::Lists { starts, cursors, .. } = &mut self.form {
            cursors.clear();
            cursors.extend(self.chosen.iter().map(|&example| starts[example as usize]));
        }
    }

    /// The features whose weights or gradient stay in the first-level cache while the whole batch uses them.
    fn block_length(&self) -> usize {
        match self.form {
            Form::Lists { .. } => MAX_BLOCK,
            Form::Table { .. } => TILE,
        }
    }
}

impl Inputs for Examples {
    fn samples(&self) -> usize {
        self.chosen.len()
    }

    fn forward(&mut self, cpu: Cpu, sums: &mut [Row], weights: &[Row]) {
        self.rewind();
        let (length, samples) = (self.block_length(), sums.len());
        for (index, weights) in weights.chunks(length).enumerate() {
            match &mut self.form {
                Form::Lists { entries, cursors, .. } => {
                    entries::gather(cpu, sums, Block { entries, cursors, first: index * length }, weights);
                }
                Form::Table { batch, .. } => {
                    dense::extend_product(cpu, sums, &batch[index * samples..][..samples], weights);
                }
            }
        }
    }

    fn backward(
        &mut self,
        cpu: Cpu,
        slopes: &mut [Row],
        room: &mut [Row; MAX_BLOCK],
        mut visit: impl FnMut(usize, &[Row]),
    ) {
        self.rewind();
        let (length, samples) = (self.block_length(), slopes.len());
        for (index, first) in (0..self.d).step_by(length).enumerate() {
            let sums = zeroed(room, length.min(self.d - first));
            match &mut self.form {
                Form::Lists { entries, cursors, .. } => {
                    entries::scatter(cpu, sums, Block { entries, cursors, first }, slopes);
                }
                Form::Table { batch, .. } => {
                    dense::extend_transposed_product(cpu, sums, &batch[index * samples..][..samples], slopes);
                }
            }
            visit(first, sums);
        }
    }
}
