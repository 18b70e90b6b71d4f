//! The sum over samples of xᵢ·xⱼ, for every two features.

use crate::kernels::{Cpu, Row, TILE, dense};

/// A symmetric matrix. Its diagonal, which says nothing of the clusters, is kept at zero.
pub(crate) struct Products {
    cpu: Cpu,
    d: usize,
    /// For each tile of columns, `d` rows.
    rows: Vec<Row>,
    /// One tile of columns of a batch.
    columns: Vec<Row>,
}

impl Products {
    pub(super) fn new(cpu: Cpu, d: usize, batch: usize) -> Self {
        Self { cpu, d, rows: vec![Row::ZERO; d.div_ceil(TILE) * d], columns: vec![Row::ZERO; batch] }
    }

    pub(super) fn d(&self) -> usize {
        self.d
    }

    /// Adds a batch, as a `matrix` of samples by features.
    pub(super) fn add(&mut self, matrix: &[f32]) {
        for (tile, first) in self.rows.chunks_exact_mut(self.d).zip((0..).step_by(TILE)) {
            let length = TILE.min(self.d - first);
            for (row, sample) in self.columns.iter_mut().zip(matrix.chunks_exact(self.d)) {
                *row = Row::ZERO;
                row.0[..length].copy_from_slice(&sample[first..][..length]);
            }
            dense::add_transposed_product(self.cpu, tile, matrix, &self.columns);
            for lane in 0..length {
                tile[first + lane].0[lane] = 0.0;
            }
        }
    }

    /// Multiplies each of the `vectors`, which lie one after another, by this matrix.
    pub(super) fn multiply(&self, vectors: &[f32]) -> Vec<f32> {
        let mut products = vec![0.0; vectors.len()];
        let mut parts = vec![Row::ZERO; vectors.len() / self.d];
        for (tile, first) in self.rows.chunks_exact(self.d).zip((0..).step_by(TILE)) {
            let length = TILE.min(self.d - first);
            parts.fill(Row::ZERO);
            dense::add_product(self.cpu, &mut parts, vectors, tile);
            for (product, part) in products.chunks_exact_mut(self.d).zip(&parts) {
                product[first..][..length].copy_from_slice(&part.0[..length]);
            }
        }
        products
    }

    /// Each pair of features once, with its sum.
    pub(super) fn pairs(&self) -> impl Iterator<Item = (usize, usize, f32)> {
        below_diagonal(self.d).map(|(i, j)| (i, j, self.rows[j / TILE * self.d + i].0[j % TILE]))
    }

    /// Sets the `sums`, given in the order of [`Self::pairs`].
    pub(super) fn fill(&mut self, sums: impl Iterator<Item = f32>) {
        for ((i, j), sum) in below_diagonal(self.d).zip(sums) {
            for (row, column) in [(i, j), (j, i)] {
                self.rows[column / TILE * self.d + row].0[column % TILE] = sum;
            }
        }
    }
}

/// Rows and columns, in the order of storage.
fn below_diagonal(d: usize) -> impl Iterator<Item = (usize, usize)> {
    let tile = move |first| (first..d).flat_map(move |i| (first..i.min(first + TILE)).map(move |j| (i, j)));
    (0..d).step_by(TILE).flat_map(tile)
}
