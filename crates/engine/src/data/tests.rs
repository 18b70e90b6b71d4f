use latentsweep_common::{Cell, FeatureRun, Model, Trial};
use ndarray::{Array1, Array2, Axis, array};

use super::*;
use crate::kernels::Cpu;
use crate::stream::Purpose;

const MODELS: [Model; 4] = [Model::Bsc, Model::Gaussian, Model::Uniform, Model::Rademacher];

fn draw(cell: Cell, samples: usize) -> (Array2<f64>, Batch) {
    let sampler = Sampler::new(Cpu::fastest(), &Trial { cell, seed: 3 });
    let mut batch = sampler.empty_batch(samples);
    batch.draw(Purpose::Training, 2);
    let (multiplied, mut written) = (sampler.matrix(&batch), vec![f32::NAN; samples * sampler.d]);
    batch.write(&mut written);
    assert!(multiplied.iter().zip(written).all(|(&a, b)| a == f64::from(b)));
    (multiplied, batch)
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
fn each_feature_follows_its_own_cluster_mean_and_variance() {
    const SAMPLES: usize = 4000;
    let profiles = [
        "sizes={per_cluster=[1,2,7]} mean={per_cluster=[0.9,-0.7,0.2]}",
        "mean={spread=[-1,1]}",
        "mean={spread=[-0.9,0.3]} informative=50",
        "v_sum=1.5 informative=1",
    ];
    let of_floats = MODELS[1..].iter().map(|&model| (model, "mean=2 variance={spread=[0,9]}"));
    let cases = MODELS.into_iter().flat_map(|model| profiles.map(|profile| (model, profile)));
    for (model, profile) in cases.chain(of_floats) {
        let trial: Trial = format!("seed=0 model={model:?} d=230 {profile}").parse().unwrap();
        let (x, batch) = draw(trial.cell.clone(), SAMPLES);
        for FeatureRun { features, cluster, mean, variance } in trial.cell.feature_runs() {
            let bits = Array1::from(batch.latents.of(cluster).to_vec()).mapv(f64::from);
            for feature in features {
                let centred = &x.column(feature) * &bits - mean;
                for (values, expected) in [(centred.pow2(), variance), (centred, 0.0)] {
                    let error = (values.mean().unwrap() - expected).abs();
                    let allowed = 5.0 * values.std(0.0) / (SAMPLES as f64).sqrt() + 1e-5;
                    assert!(error < allowed, "{model:?} {profile}, feature {feature}: off by {error}");
                }
            }
        }
    }
}

#[test]
fn each_family_of_noise_has_its_own_shape() {
    let shapes =
        [(Model::Gaussian, 3.0, 6.67), (Model::Uniform, 1.8, 1.7321), (Model::Rademacher, 1.0, 1.0001)];
    for (model, kurtosis, bound) in shapes {
        let standard = (noise(model, 0.2, 200, 2000) - 0.6) / 0.8;
        assert!(standard.powi(3).mean().unwrap().abs() < 0.03, "{model:?}");
        assert!((standard.powi(4).mean().unwrap() / kurtosis - 1.0).abs() < 0.02, "{model:?}");
        assert!(standard.iter().all(|value| value.abs() < bound), "{model:?}");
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

/// Holds the mean of `values` to within five standard errors.
#[track_caller]
fn assert_mean(values: Array1<f64>, expected: f64, case: &str) {
    let (mean, error) = (values.mean().unwrap(), values.std(0.0) / (values.len() as f64).sqrt());
    assert!((mean - expected).abs() < 5.0 * error + 1e-5, "{case}: {mean} is not {expected}");
}

fn draw_many(settings: &str) -> (Array2<f64>, [Array1<f64>; 2], Array1<f64>) {
    let trial: Trial = format!("seed=0 latents=2 {settings}").parse().unwrap();
    let (x, batch) = draw(trial.cell, 40_000);
    let latents = [0, 1].map(|cluster| batch.latents.of(cluster).iter().copied().map(f64::from).collect());
    (x, latents, batch.labels.into())
}

#[test]
fn latents_and_features_have_the_moments_of_their_laws() {
    for (law, fourth) in [("sign", 1.0), ("{levels=3}", 1.5), ("{levels=8}", 37.0 / 21.0), ("gaussian", 3.0)]
    {
        // The fourth moments of noise with mean 0.6 and variance 0.64.
        for (model, of_noise) in [("bsc", 1.0), ("gaussian", 2.7408)] {
            for reassign in [0.0, 0.4, 1.0] {
                let case = format!("d=4 latent_law={law} model={model} reassign={reassign} target=s1^3*s2-2");
                let (x, [first, second], labels) = draw_many(&case);
                assert!(
                    (first.powi(3) * &second - 2.0 - labels).iter().all(|error| error.abs() < 1e-9),
                    "{case}"
                );
                for (power, moment) in [(1, 0.0), (2, 1.0), (4, fourth)] {
                    assert_mean(first.powi(power), moment, &case);
                    assert_mean(
                        x.column(3).powi(power),
                        moment * if power == 4 { of_noise } else { 1.0 },
                        &case,
                    );
                }
                let (own, other) = (1.0 - reassign / 2.0, reassign / 2.0);
                assert_mean(&first * &second, 0.0, &case);
                assert_mean(&x.column(0) * &first, 0.6 * own, &case);
                assert_mean(&x.column(0) * &second, 0.6 * other, &case);
                assert_mean(&x.column(0) * &x.column(1), 0.36 * (own * own + other * other), &case);
            }
        }
    }
}

#[test]
fn spiked_features_are_normal_and_project_on_their_latents() {
    for spike in [0.0, 6.0] {
        let case = format!("model=spiked d=80 sizes={{per_cluster=[1,9]}} v_sum={}", 2.0 * spike);
        let (x, [_, second], _) = draw_many(&case);
        let projection = x.slice(ndarray::s![.., 8..]).sum_axis(Axis(1)) / f64::sqrt(72.0 * (1.0 + spike));
        assert!((projection - &second).iter().all(|error| error.abs() < 1e-5), "{case}");
        for (values, variance) in
            [(x.column(0), 1.0 + spike / 8.0), (x.column(79), 1.0 + spike / 72.0), (second.view(), 1.0)]
        {
            for (power, moment) in [(1, 0.0), (2, variance), (4, 3.0 * variance * variance)] {
                assert_mean(values.powi(power), moment, &case);
            }
        }
        assert_mean(&x.column(0) * &x.column(7), spike / 8.0, &case);
        assert_mean(&x.column(0) * &x.column(8), 0.0, &case);
    }
}

#[test]
fn a_majority_of_levels_gives_a_tie_to_plus_and_can_be_normalised() {
    let case = "seed=0 d=4 latents=4 latent_law={levels=4} target=majority normalise=true";
    let labels = Array1::from(draw(case.parse::<Trial>().unwrap().cell, 40_000).1.labels);
    // 44 of the 256 inputs are ties.
    assert_mean(labels.mapv(f64::signum), 44.0 / 256.0, case);
    assert!((labels[0].powi(2) * (1.0 - f64::powi(44.0 / 256.0, 2)) - 1.0).abs() < 1e-12);
}
