use latentsweep_common::{Cell, Fact, Init, Model, Trial};
use ndarray::{Array1, Array2};

use super::fused::Fused;
use super::reference::Reference;
use crate::data::Source;
use crate::kernels::Cpu;
use crate::network::Network;
use crate::stream::Purpose;
use crate::{Replica, Simd, Weights};

const ACTIVATIONS: [&str; 5] = ["relu", "tanh", "exp8", "{poly=[0.5,-1,0.25]}", "{hermite=3}"];

const SKEWED: &str = "lr=0.0005 mean={spread=[-0.8,0.9]} sizes={per_cluster=[2,2,3]}";

impl Reference {
    fn of(network: &Network, trial: &Trial) -> Self {
        let Weights { input_weights, hidden_biases, output_weights, output_bias } = Weights::of(network);
        let widened = |values: Vec<f32>| Array1::from(values).mapv(f64::from);
        let by_unit = widened(input_weights).into_shape_with_order((trial.cell.width, trial.cell.d));
        Self {
            trial: trial.clone(),
            input_weights: by_unit.unwrap().reversed_axes(),
            biases: widened(hidden_biases),
            output_weights: widened(output_weights),
            output_bias: output_bias.into(),
        }
    }

    fn parameters(&mut self) -> impl Iterator<Item = &mut f64> {
        let arrays = self.input_weights.iter_mut().chain(&mut self.biases).chain(&mut self.output_weights);
        arrays.chain([&mut self.output_bias])
    }
}

fn samples(source: &Source, purpose: Purpose, index: u64, count: usize) -> (Array2<f64>, Array1<f64>) {
    let mut batch = source.empty_batch(count);
    source.draw(Cpu::fastest(), purpose, index, &mut batch);
    (source.matrix(&batch), batch.labels.into())
}

fn trial(model: Model, delta: f64, (d, width, batch): (usize, usize, usize)) -> Trial {
    Trial { cell: Cell { model, delta, d, width, batch, lr: 0.01, ..Cell::default() }, seed: 5 }
}

#[test]
fn the_gradient_agrees_with_finite_differences() {
    for activation in ACTIVATIONS {
        check_gradient(
            format!("seed=5 model=gaussian d=7 width=5 batch=9 activation={activation}").parse().unwrap(),
        );
    }
}

fn check_gradient(trial: Trial) {
    const NUDGE: f64 = 1e-6;
    let (x, y) = samples(&Source::new(&trial), Purpose::Training, 0, trial.cell.batch);
    let reference = Reference::of(&Network::initial(&trial), &trial);
    for (index, derivative) in reference.gradient(&x, &y).parameters().enumerate() {
        let loss_after = |nudge| {
            let mut nudged = reference.clone();
            *nudged.parameters().nth(index).unwrap() += nudge;
            nudged.loss(&x, &y)
        };
        let estimate = (loss_after(NUDGE) - loss_after(-NUDGE)) / (2.0 * NUDGE);
        assert!(
            (estimate - *derivative).abs() < 1e-8,
            "{trial}, parameter {index}: {estimate}, {derivative}"
        );
    }
}

#[test]
fn the_fast_trainer_follows_the_reference_at_any_size() {
    let models = [(Model::Bsc, 0.0), (Model::Bsc, 0.2), (Model::Bsc, 0.7), (Model::Gaussian, 0.2)];
    for (model, delta) in models {
        for sizes in
            [(3, 1, 1), (7, 5, 3), (192, 64, 64), (203, 67, 13), (31, 131, 139), (7, 257, 1), (203, 259, 14)]
        {
            for cpu in Cpu::all() {
                follows_the_reference(cpu, &trial(model, delta, sizes), 1e-6);
            }
        }
    }
}

#[test]
fn the_fast_trainer_follows_the_reference_with_every_activation_start_and_model() {
    let data = ["model=bsc", "model=gaussian", "model=uniform", "model=rademacher"];
    let starts = ["uniform", "gaussian", "constant"];
    // Both widths leave padding, and the second is enough for ReLU to use tables.
    for sizes in ["d=7 width=5 batch=3", "d=160 width=259 batch=7"] {
        for (index, activation) in ACTIVATIONS.into_iter().enumerate() {
            for (data, init) in data.into_iter().zip(starts.into_iter().cycle().skip(index)) {
                let text = format!("seed=5 {data} {SKEWED} {sizes} activation={activation} init={init}");
                for cpu in Cpu::all() {
                    // Constant weights all round the same way, and polynomials magnify that.
                    follows_the_reference(cpu, &text.parse().unwrap(), 5e-6);
                }
            }
        }
    }
}

fn follows_the_reference(cpu: Cpu, trial: &Trial, loss_tolerance: f64) {
    let (cell, source) = (&trial.cell, Source::new(trial));
    let mut fast = Fused::new(cpu, cell, &source, Network::initial(trial), 0);
    let mut reference = Reference::of(&fast.network, trial);
    for step in 0..4 {
        let (x, y) = samples(&source, Purpose::Training, step, cell.batch);
        let (found, expected) = (fast.fresh_loss(), reference.loss(&x, &y));
        assert!((found - expected).abs() < loss_tolerance, "{trial} on {cpu:?}: {found}, {expected}");
        fast.step(&source);
        reference.step(&x, &y, cell.lr);
    }
    for (found, expected) in Reference::of(&fast.network, trial).parameters().zip(reference.parameters()) {
        assert!((*found - *expected).abs() < 2e-7, "{trial} on {cpu:?}: {found}, {expected}");
    }
}

#[test]
fn abandoning_checks_gives_the_outcome_of_finishing_them_all() {
    for model in [Model::Bsc, Model::Gaussian] {
        let mut trial = trial(model, 0.05, (15, 24, 8));
        trial.cell = Cell { lr: 0.05, threshold: 0.3, test_size: 150, resolution: 0.25, ..trial.cell };
        let (cell, source) = (&trial.cell, Source::new(&trial));
        let slices = [0, 1, 2].map(|slice| samples(&source, Purpose::Test, slice, 64));

        let mut reference = Reference::of(&Network::initial(&trial), &trial);
        let (mut steps, mut last_check, mut test_loss) = (0, 0, f64::INFINITY);
        while test_loss >= cell.threshold {
            let (x, y) = samples(&source, Purpose::Training, steps, cell.batch);
            reference.step(&x, &y, cell.lr);
            steps += 1;
            if 4 * steps >= 5 * last_check {
                let errors = slices.iter().flat_map(|(x, y)| reference.errors(x, y));
                test_loss = errors.take(150).map(|error| error * error).sum::<f64>() / 150.0;
                last_check = steps;
            }
        }

        let fact = Replica::new(&trial, Simd::Scalar, None).run(&mut || true);
        let Some(Fact::Reached { samples, loss }) = fact else { panic!("{trial}: {fact:?}") };
        assert_eq!(samples, steps * 8);
        assert!((loss - test_loss).abs() < 1e-5, "{trial}: {loss}, {test_loss}");
    }
}

#[test]
fn each_layer_starts_uniform_within_one_over_the_root_of_its_fan_in() {
    let trial = trial(Model::Bsc, 0.2, (25, 10_000, 1));
    let start = Reference::of(&Network::initial(&trial), &trial);
    let input_weights = start.input_weights.into_flat();
    for (values, bound) in [(input_weights, 0.2), (start.biases, 0.2), (start.output_weights, 0.01)] {
        let scaled = values / bound;
        assert!(scaled.iter().all(|value| value.abs() <= 1.0));
        assert!(scaled.mean().unwrap().abs() < 0.02 && (scaled.var(0.0) - 1.0 / 3.0).abs() < 0.01);
    }
    assert!(start.output_bias != 0.0 && start.output_bias.abs() < 0.01);
}

#[test]
fn init_decides_the_input_weights_alone() {
    let [gaussian, constant] = [Init::Gaussian, Init::Constant].map(|init| {
        let trial = Trial { cell: Cell { init, d: 25, width: 10_000, ..Cell::default() }, seed: 5 };
        Reference::of(&Network::initial(&trial), &trial)
    });
    assert!(constant.input_weights.iter().all(|&weight| weight == f64::from(0.2_f32)));
    let standard = &gaussian.input_weights * 5.0;
    for (power, moment, tolerance) in [(1, 0.0, 0.01), (2, 1.0, 0.015), (4, 3.0, 0.1)] {
        assert!((standard.powi(power).mean().unwrap() - moment).abs() < tolerance, "moment {power}");
    }
    assert!(((constant.biases.var(0.0) * 25.0) - 1.0 / 3.0).abs() < 0.01);
    assert_eq!((gaussian.biases, gaussian.output_weights), (constant.biases, constant.output_weights));
}
