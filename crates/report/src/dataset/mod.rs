//! The report on a dataset: a map of its examples, the correlations of its genes, and its signal-to-noise ratio.

mod files;
mod genes;
mod neighbours;
mod order;
mod quadtree;
mod snr;
mod spectrum;
mod tsne;
mod vector;

use latentsweep_common::LabelledRows;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

pub use self::files::Names;
use self::genes::Genes;
pub use self::snr::Snr;
use self::spectrum::Spectrum;

/// A larger dataset is subsampled to this many examples, which bounds time and memory.
const MAX_EXAMPLES: usize = 20_000;
/// At most this many of those are mapped. More would only hide each other.
const MAX_MAPPED_EXAMPLES: usize = 12_000;
/// The SNR is also estimated for these numbers of top genes.
const FEWER_GENES: [usize; 6] = [20, 50, 100, 200, 500, 1000];

pub struct DatasetReport {
    seed: u64,
    /// In a random order, of which the map shows the first.
    examples: Vec<usize>,
    labels: Vec<u16>,
    map: Vec<[f32; 2]>,
    components: usize,
    /// By rank. A gene that never varies has zeros throughout.
    correlations: Vec<Vec<f32>>,
    gene_order: Vec<usize>,
    /// For growing numbers of genes, and last for all.
    snr: Vec<Snr>,
}

impl DatasetReport {
    /// Time grows with the square of the number of genes.
    pub const MAX_GENES: usize = 2000;

    /// Looks at the `genes` top genes. There must be at least one of them, and one example.
    pub fn measure(data: &dyn LabelledRows, genes: usize, seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let total = data.labels().len();
        let examples = rand::seq::index::sample(&mut random, total, total.min(MAX_EXAMPLES)).into_vec();
        let labels: Vec<u16> = examples.iter().map(|&example| data.labels()[example]).collect();
        let table = Genes::standardised(data, &examples, genes);
        let correlations = table.correlations();

        let counts = FEWER_GENES.into_iter().filter(|&count| count < genes).chain([genes]);
        let spectra: Vec<Spectrum> = counts.map(|count| Spectrum::leading(&correlations[..count])).collect();
        let snr = spectra.iter().map(|spectrum| Snr::estimate(&table, &labels, spectrum)).collect();

        let axes = spectra.last().map_or(&[][..], |spectrum| &spectrum.vectors);
        let components = axes.len();
        let map = tsne::embed(&table.project(axes, MAX_MAPPED_EXAMPLES), &mut random);
        let gene_order = order::hierarchical(&correlations);
        Self { seed, examples, labels, map, components, correlations, gene_order, snr }
    }

    pub fn snr(&self) -> Snr {
        *self.snr.last().expect("there is an estimate for all the genes")
    }
}

#[cfg(test)]
mod tests;
