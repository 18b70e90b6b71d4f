use latentsweep_common::Cell;
use ndarray::{Array1, Array2, Axis, array};

use super::*;

const MODELS: [Model; 2] = [Model::Bsc, Model::Gaussian];

fn draw(cell: Cell, samples: usize) -> (Array2<f64>, Batch) {
    let source = Source::new(&Trial { cell, seed: 3 });
    let mut batch = source.empty_batch(samples);
    source.draw(Cpu::fastest(), Purpose::Training, 2, &mut batch);
    (source.matrix(&batch), batch)
}

/// The features divided by the bit of the cluster that each should be in.
fn noise(model: Model, delta: f64, d: usize, samples: usize) -> Array2<f64> {
    let (mut x, batch) = draw(Cell { model, delta, d, ..Cell::default() }, samples);
    for ((sample, feature), value) in x.indexed_iter_mut() {
        *value /= f64::from(batch.latents.of(feature * 3 / d)[sample]);
    }
    x
}

#[test]
fn every_feature_has_the_model_s_mean_and_variance_and_is_independent_of_the_rest() {
    const SAMPLES: usize = 4000;
    let five_errors = 5.0 / (SAMPLES as f64).sqrt();
    for model in MODELS {
        for delta in [0.05, 0.2, 0.5, 0.7] {
            let (mean, variance) = (1.0 - 2.0 * delta, 4.0 * delta * (1.0 - delta));
            let standard = (noise(model, delta, 200, SAMPLES) - mean) / f64::sqrt(variance);
            let case = format!("{model:?} at {delta}");
            assert!(
                standard.mean_axis(Axis(0)).unwrap().iter().all(|mean| mean.abs() < five_errors),
                "{case}"
            );
            assert!(standard.mean().unwrap().abs() < 0.005, "{case}");
            assert!((standard.pow2().mean().unwrap() - 1.0).abs() < 0.02, "{case}");
            // Correlation within a sample, or between neighbouring samples, would widen these sums.
            let sums = standard.sum_axis(Axis(1)) / f64::sqrt(200.0);
            let neighbours = sums.windows(2).into_iter().map(|pair| pair[0] * pair[1]).collect::<Array1<_>>();
            assert!((sums.var(0.0) - 1.0).abs() < 1.5 * five_errors, "{case}");
            assert!(neighbours.mean().unwrap().abs() < five_errors, "{case}");
        }
    }
}

#[test]
fn at_either_end_of_delta_there_is_no_noise() {
    for model in MODELS {
        for (delta, expected) in [(0.0, 1.0), (1.0, -1.0)] {
            for d in [3, 4, 5, 200] {
                assert!(
                    noise(model, delta, d, 70).iter().all(|&value| value == expected),
                    "{model:?} {delta}"
                );
            }
        }
    }
}

#[test]
fn bsc_features_are_signs() {
    assert!(noise(Model::Bsc, 0.3, 200, 70).iter().all(|value| value.abs() == 1.0));
}

#[test]
fn latent_bits_are_uniform_and_the_label_is_their_target() {
    let (_, batch) = draw(Cell { d: 3, ..Cell::default() }, 8000);
    let mut counts = [0; 8];
    for (sample, &label) in batch.labels.iter().enumerate() {
        let bits = [0, 1, 2].map(|cluster| batch.latents.of(cluster)[sample]);
        assert_eq!(label, f64::from(bits.iter().product::<f32>()));
        counts[bits.iter().fold(0, |pattern, &bit| 2 * pattern + usize::from(bit < 0.0))] += 1;
    }
    assert!(counts.iter().all(|count| (880..1120).contains(count)), "{counts:?}");
}

#[test]
fn the_samplers_give_pinned_values() {
    let first_sample =
        |model| draw(Cell { model, d: 6, delta: 0.4, ..Cell::default() }, 2).0.row(0).mapv(|x| x as f32);
    assert_eq!(first_sample(Model::Bsc), array![-1.0, 1.0, -1.0, -1.0, -1.0, 1.0]);
    assert_eq!(
        first_sample(Model::Gaussian),
        array![0.34410927, -0.69942963, -0.45378646, 0.510756, -0.5293676, 2.1672914]
    );
}
