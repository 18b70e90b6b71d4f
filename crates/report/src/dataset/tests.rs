//! On data from the clustered model, whose structure is known.

use rand::RngExt;

use super::vector::squared_distance;
use super::*;

struct Dense {
    ranks: Vec<u32>,
    rows: Vec<Vec<f32>>,
    labels: Vec<u16>,
}

impl LabelledRows for Dense {
    fn labels(&self) -> &[u16] {
        &self.labels
    }

    fn row(&self, example: usize) -> (&[u32], &[f32]) {
        (&self.ranks, &self.rows[example])
    }
}

/// Gene j is bit j mod `latents`, flipped with probability `delta(j)`, times `scale(j)`. The label is all the bits.
fn clustered(
    examples: usize,
    genes: usize,
    latents: usize,
    delta: impl Fn(usize) -> f64,
    scale: fn(usize) -> f32,
) -> Dense {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let labels: Vec<u16> = (0..examples).map(|_| random.random_range(0..1 << latents)).collect();
    let mut value = |bits: u16, gene: usize| {
        let is_set = (bits >> (gene % latents) & 1 == 1) != random.random_bool(delta(gene));
        if is_set { scale(gene) } else { -scale(gene) }
    };
    let rows = labels.iter().map(|&bits| (0..genes).map(|gene| value(bits, gene)).collect()).collect();
    Dense { ranks: (0..genes as u32).collect(), rows, labels }
}

fn snr_of(data: &Dense) -> Snr {
    let table = Genes::standardised(data, &Vec::from_iter(0..data.rows.len()), data.ranks.len());
    Snr::estimate(&table, &data.labels, &Spectrum::leading(&table.correlations()))
}

#[test]
fn the_snr_of_the_clustered_model_is_recovered() {
    for (examples, genes, latents) in [(4000, 12, 3), (2000, 100, 3), (2000, 100, 8), (300, 300, 3)] {
        for delta in [0.0, 0.05, 0.23, 0.35, 0.5] {
            let truth = (1.0 - 2.0 * delta) * (1.0 - 2.0 * delta);
            let snr = snr_of(&clustered(examples, genes, latents, |_| delta, |_| 1.0));
            println!("{examples} examples, SNR {truth:.4}: {snr:?}");
            assert!((snr.latent - truth).abs() < 0.015 && (snr.between_classes - truth).abs() < 0.015);
            assert!(delta == 0.5 || snr.factors == latents);
        }
    }
}

#[test]
fn the_snr_weighs_genes_by_their_variance() {
    // Half the genes have variance 9 and no signal, and half have variance 1 and signal 0.64.
    let data = clustered(
        3000,
        60,
        3,
        |gene| if gene < 30 { 0.5 } else { 0.1 },
        |gene| if gene < 30 { 3.0 } else { 1.0 },
    );
    assert!((snr_of(&data).latent - 0.064).abs() < 0.005);
}

#[test]
fn correlations_match_a_known_answer_whatever_the_offset() {
    let rows = [[1.0, 1e6 + 2.0, 7.0], [2.0, 1e6 + 1.0, 7.0], [3.0, 1e6 + 4.0, 7.0], [4.0, 1e6 + 3.0, 7.0]];
    let data = Dense { ranks: vec![0, 1, 2], rows: rows.map(Vec::from).to_vec(), labels: vec![0; 4] };
    let correlations = Genes::standardised(&data, &[0, 1, 2, 3], 3).correlations();
    assert!(squared_distance(&correlations.concat(), &[1.0, 0.6, 0.0, 0.6, 1.0, 0.0, 0.0, 0.0, 0.0]) < 1e-12);
}

#[test]
fn clusters_of_genes_and_of_examples_come_together() {
    let report = DatasetReport::measure(&clustered(300, 45, 3, |_| 0.05, |_| 1.0), 45, 0);
    assert_eq!(
        report.gene_order.chunk_by(|a, b| a % 3 == b % 3).map(<[_]>::len).collect::<Vec<_>>(),
        [15; 3]
    );
    for (example, here) in report.map.iter().enumerate() {
        let distance = |other: &usize| squared_distance(here, &report.map[*other]);
        let nearest =
            (0..300).filter(|&other| other != example).min_by(|a, b| distance(a).total_cmp(&distance(b)));
        assert_eq!(report.labels[nearest.unwrap()], report.labels[example]);
    }
}

#[test]
fn the_seed_decides_the_map() {
    let data = clustered(40, 9, 2, |_| 0.2, |_| 1.0);
    let [first, again, other] = [0, 0, 1].map(|seed| DatasetReport::measure(&data, 9, seed).map);
    assert!(first == again && first != other);
}

#[test]
fn degenerate_data_give_finite_results() {
    for (examples, genes) in [(1, 1), (2, 1), (2, 60), (3, 2), (40, 6)] {
        for scale in [|_| 0.0, |_| f32::MAX, |gene| gene as f32 * f32::MIN_POSITIVE] as [fn(usize) -> f32; 3]
        {
            let report = DatasetReport::measure(&clustered(examples, genes, 1, |_| 0.0, scale), genes, 0);
            assert!(report.map.as_flattened().iter().all(|coordinate| coordinate.is_finite()));
            assert!((0.0..=1.0).contains(&report.snr().latent) && report.gene_order.len() == genes);
        }
    }
}
