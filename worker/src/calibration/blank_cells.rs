//! A stand-in for a dataset, with rows as full as its own, since the real one may take minutes to fetch.

use latentsweep_common::{DatasetId, DatasetRef, LabelledRows};
use rand::{RngExt, SeedableRng, rngs::StdRng};

pub(super) struct BlankCells {
    pub(super) dataset: DatasetRef,
    labels: Vec<u16>,
    rows: Vec<(Vec<u32>, Vec<f32>)>,
}

impl BlankCells {
    /// With at least `train_cells` in its training split.
    pub(super) fn new(train_cells: usize, genes: usize, classes: usize, density: f64) -> Self {
        let class_size = 2 * train_cells.div_ceil(classes);
        let labels: Vec<_> = (0..classes * class_size).map(|cell| (cell % classes) as u16).collect();
        let mut random = StdRng::seed_from_u64(0);
        let filled = (density * genes as f64).ceil() as usize;
        let mut row = || {
            // One gene from each of `filled` stretches, which keeps them in order.
            let start = |stretch: usize| (stretch * genes / filled) as u32;
            let ranks = (0..filled).map(|stretch| random.random_range(start(stretch)..start(stretch + 1)));
            (ranks.collect(), vec![1.0; filled])
        };
        let id = DatasetId::new(&[], genes as u64, &vec![class_size as u64; classes]);
        let rows = labels.iter().map(|_| row()).collect();
        Self { dataset: DatasetRef::new(String::new(), id), labels, rows }
    }
}

impl LabelledRows for BlankCells {
    fn labels(&self) -> &[u16] {
        &self.labels
    }

    fn row(&self, cell: usize) -> (&[u32], &[f32]) {
        let (ranks, values) = &self.rows[cell];
        (ranks, values)
    }
}
