//! The trainer against Algorithm 1 in plain ndarray, and its first step against the paper's formulas.

use latentsweep_common::{Fact, Trial};
use ndarray::{Array1, Array2, Axis};

use crate::data::{SLICE_SAMPLES, Sampler};
use crate::kernels::Cpu;
use crate::stream::Purpose;
use crate::{Replica, Simd, Weights};

/// So small a τ that only the correlation term is left, and γ₁τ = 1.
const UNIT_STEP: &str = "tau=1e-12 gamma1=1e12 test_size=1";

fn trial(settings: &str) -> Trial {
    format!("seed=100 trainer=layerwise {settings}").parse().unwrap()
}

fn weights_after(trial: &Trial, steps: u64) -> Weights {
    let mut replica = Replica::new(trial, Simd::fastest(), None);
    while replica.step() < steps {
        let mut allowed = true;
        assert_eq!(replica.run(&mut || std::mem::take(&mut allowed)), None);
    }
    replica.weights().unwrap()
}

fn vector(floats: &[f32]) -> Array1<f64> {
    floats.iter().map(|&value| f64::from(value)).collect()
}

/// Hidden units by features.
fn input_weights(trial: &Trial, steps: u64) -> Array2<f64> {
    let weights = vector(&weights_after(trial, steps).input_weights);
    weights.into_shape_with_order((trial.cell.width, trial.cell.d)).unwrap()
}

/// The first `count` samples of the streams from `first` on, which give `each` apiece.
fn samples(
    trial: &Trial,
    purpose: Purpose,
    first: u64,
    each: usize,
    count: usize,
) -> (Array2<f64>, Array1<f64>) {
    let sampler = Sampler::new(Cpu::fastest(), trial);
    let (mut batch, mut matrix) = (sampler.empty_batch(each), vec![0.0; each * trial.cell.d]);
    let (mut x, mut y) = (Vec::new(), Vec::new());
    for index in first..first + count.div_ceil(each) as u64 {
        batch.draw(purpose, index);
        batch.write(&mut matrix);
        x.extend(&matrix);
        y.extend(&batch.labels);
    }
    let x = vector(&x[..count * trial.cell.d]).into_shape_with_order((count, trial.cell.d)).unwrap();
    (x, Array1::from(y[..count].to_vec()))
}

fn truncated_exp(z: f64, degree: u32) -> f64 {
    (1..=degree).rev().fold(1.0, |sum, k| 1.0 + sum * z / f64::from(k))
}

fn relative_error<D: ndarray::Dimension>(
    found: &ndarray::Array<f64, D>,
    wanted: &ndarray::Array<f64, D>,
) -> f64 {
    ((found - wanted).pow2().sum() / wanted.pow2().sum()).sqrt()
}

#[test]
fn literal_constants_follow_algorithm_1() {
    type Function = fn(f64) -> f64;
    let forms: [(&str, Function, Function); 2] = [
        ("init=gaussian", |z| truncated_exp(z, 8), |z| truncated_exp(z, 7)),
        ("init=constant model=gaussian", |z| z.max(0.0), |z| f64::from(z > 0.0)),
    ];
    let (tau, gamma1, gamma2) = (0.004, 30.0, 0.0001);
    for (form, sigma, slope) in forms {
        let constants = format!("tau={tau} gamma1={gamma1} gamma2={gamma2} bias_range=0.7");
        let trial = trial(&format!("{form} {constants} d=203 width=67 first_batch=1100 batch=13"));
        let (x, y) = samples(&trial, Purpose::FirstBatch, 0, SLICE_SAMPLES, 1100);
        let initial = input_weights(&trial, 0);
        let z = x.dot(&initial.t());
        let residuals = y - z.mapv(sigma).sum_axis(Axis(1)) * tau;
        let step = (z.mapv(slope) * residuals.insert_axis(Axis(1))).t().dot(&x) * (gamma1 * tau / 1100.0);
        let stepped = input_weights(&trial, 1);
        assert!(relative_error(&(&stepped - &initial), &step) < 1e-4, "{form}");

        let biases = vector(&weights_after(&trial, 1).hidden_biases);
        assert!(biases.iter().all(|bias| bias.abs() < 0.7) && (biases.std(0.0) - 0.4).abs() < 0.07);
        let mut a = Array1::from_elem(67, tau);
        for step in 1..6 {
            let (x, y) = samples(&trial, Purpose::Training, step, 13, 13);
            let features = (x.dot(&stepped.t()) + &biases).mapv(sigma);
            a += &(features.t().dot(&(y - features.dot(&a))) * (gamma2 / 13.0));
        }
        let last = weights_after(&trial, 6);
        assert!(relative_error(&(vector(&last.output_weights) - tau), &(a - tau)) < 1e-3, "{form}");
        assert_eq!(
            (input_weights(&trial, 6), vector(&last.hidden_biases), last.output_bias),
            (stepped, biases, 0.0)
        );
    }
}

/// mⱼ·αᵢ for each feature j of each cluster i, with αᵢ = E[f(s)·sᵢ·slope(s)].
fn predicted_step(trial: &Trial, slope: impl Fn(&[f64]) -> f64) -> Array1<f64> {
    let (labels, mut alphas) = (trial.cell.labels(), vec![0.0; trial.cell.latents]);
    for (bits, label) in labels.iter().enumerate() {
        let signs: Vec<_> = (0..alphas.len()).map(|i| if bits >> i & 1 == 1 { -1.0 } else { 1.0 }).collect();
        let share = label * slope(&signs) / labels.len() as f64;
        alphas.iter_mut().zip(&signs).for_each(|(alpha, sign)| *alpha += share * sign);
    }
    let runs = trial.cell.feature_runs();
    runs.iter().flat_map(|run| run.features.clone().map(|_| run.mean * alphas[run.cluster])).collect()
}

/// Lemma 1's prediction for a unit that starts at `weights`. The mean over G is a sum on a fine grid.
fn lemma_1(trial: &Trial, weights: &[f64]) -> Array1<f64> {
    let (mut shifts, mut variance) = (vec![0.0; trial.cell.latents], 0.0);
    for run in trial.cell.feature_runs() {
        for weight in &weights[run.features] {
            shifts[run.cluster] += run.mean * weight;
            variance += run.variance * weight * weight;
        }
    }
    predicted_step(trial, |signs| {
        let centre: f64 = signs.iter().zip(&shifts).map(|(sign, shift)| sign * shift).sum();
        let grid = (-100..=100).map(|point| f64::from(point) / 10.0);
        let terms = grid.map(|g| truncated_exp(centre + g * variance.sqrt(), 7) * (-g * g / 2.0).exp());
        terms.sum::<f64>() / 10.0 / std::f64::consts::TAU.sqrt()
    })
}

/// Holds the first step to what `predict` says of each unit, more closely the larger the batch.
fn approaches(settings: &str, bounds: [f64; 3], predict: impl Fn(&Trial, &[f64]) -> Array1<f64>) {
    let errors = [1 << 12, 1 << 16, 1 << 20].map(|batch| {
        let trial = trial(&format!("{settings} {UNIT_STEP} first_batch={batch}"));
        let initial = input_weights(&trial, 0);
        let mut predicted = initial.clone();
        for mut unit in predicted.rows_mut() {
            let step = predict(&trial, &unit.to_vec());
            unit.assign(&step);
        }
        relative_error(&(input_weights(&trial, 1) - initial), &predicted)
    });
    println!("{settings}: relative errors {errors:.3?}");
    assert!(errors.iter().zip(bounds).all(|(&error, bound)| error < bound), "{settings}: {errors:?}");
}

#[test]
fn the_first_step_approaches_lemma_1() {
    approaches("d=600 width=64", [0.8, 0.2, 0.06], lemma_1);
    approaches("d=600 width=64 mean={per_cluster=[0.8,0.6,-0.4]}", [0.8, 0.2, 0.06], lemma_1);
}

/// There αᵢ = E[f(s)·sᵢ·1(s₁ + s₂ + s₃ > 0)], which is ¼ for majority and (½, 0, 0) for s₁.
#[test]
fn the_first_step_approaches_appendix_c() {
    for (target, alphas) in [("majority", [0.25; 3]), ("s1", [0.5, 0.0, 0.0])] {
        approaches(
            &format!("d=600 width=1 init=constant target={target}"),
            [0.1, 0.025, 0.007],
            |trial, _| {
                let step = predicted_step(trial, |signs| f64::from(signs.iter().sum::<f64>() > 0.0));
                assert_eq!([step[0], step[200], step[400]], alphas.map(|alpha| 0.6 * alpha));
                step
            },
        );
    }
}

fn outcome(settings: &str) -> Fact {
    Replica::new(&trial(settings), Simd::fastest(), None).run(&mut || true).unwrap()
}

#[test]
fn calibrated_constants_learn_in_both_forms() {
    for form in ["d=3000", "init=constant target=majority", "init=constant target=majority gamma1=1e7"] {
        let fact = outcome(&format!("{form} test_size=1024 resolution=0.1 max_samples=200000"));
        assert!(matches!(fact, Fact::Reached { samples: 4097.., .. }), "{form}: {fact:?}");
    }
}

#[test]
fn calibration_keeps_a_high_degree_and_a_dead_network_finite() {
    for form in
        ["activation={poly=[0,0,0,0,0,0,0,0,0,0,0,0,0,1]}", "init=constant model=gaussian mean=0 variance=0"]
    {
        let fact = outcome(&format!("{form} max_samples=5000"));
        assert_eq!(fact, Fact::Survived { samples: 5000 }, "{form}");
    }
}
