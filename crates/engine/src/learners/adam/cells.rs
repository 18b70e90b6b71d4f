//! A trial's own copy of the cells that it uses, cut to its genes.

use latentsweep_common::LabelledRows;

use crate::kernels::bands::Entry;

pub(super) struct Cells {
    pub(super) entries: Vec<Entry>,
    /// Where each cell's entries start.
    pub(super) starts: Vec<usize>,
    pub(super) labels: Vec<u16>,
}

impl Cells {
    /// The `chosen` cells of `data`, in that order, with their top `d` genes.
    pub(super) fn new(data: &dyn LabelledRows, chosen: &[usize], d: usize) -> Self {
        let kept = |genes: &[u32]| genes.partition_point(|&gene| (gene as usize) < d);
        let mut entries = Vec::with_capacity(chosen.iter().map(|&cell| kept(data.row(cell).0) + 1).sum());
        let mut starts = Vec::with_capacity(chosen.len());
        for &cell in chosen {
            let (genes, values) = data.row(cell);
            starts.push(entries.len());
            entries
                .extend(genes[..kept(genes)].iter().zip(values).map(|(&gene, &value)| Entry { gene, value }));
            entries.push(Entry::END);
        }
        Self { entries, starts, labels: chosen.iter().map(|&cell| data.labels()[cell]).collect() }
    }
}
