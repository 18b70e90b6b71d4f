//! The trainer as a textbook would write it, in double precision. The kernels are tested against it.

use ndarray::{Array1, Array2, Axis};

#[derive(Clone, Debug)]
pub(crate) struct Reference {
    /// Features by hidden units.
    input_weights: Array2<f64>,
    biases: Array1<f64>,
    output_weights: Array1<f64>,
    output_bias: f64,
}

impl Reference {
    fn activations(&self, x: &Array2<f64>) -> Array2<f64> {
        (x.dot(&self.input_weights) + &self.biases).mapv(|z| z.max(0.0))
    }

    fn errors(&self, x: &Array2<f64>, y: &Array1<f64>) -> Array1<f64> {
        self.activations(x).dot(&self.output_weights) + self.output_bias - y
    }

    fn loss(&self, x: &Array2<f64>, y: &Array1<f64>) -> f64 {
        self.errors(x, y).pow2().sum() / y.len() as f64
    }

    fn gradient(&self, x: &Array2<f64>, y: &Array1<f64>) -> Self {
        let activations = self.activations(x);
        let by_output = self.errors(x, y) * 2.0 / y.len() as f64;
        let active = activations.mapv(|h| f64::from(h > 0.0));
        let by_preactivation = active * &self.output_weights * by_output.view().insert_axis(Axis(1));
        Self {
            input_weights: x.t().dot(&by_preactivation),
            biases: by_preactivation.sum_axis(Axis(0)),
            output_weights: activations.t().dot(&by_output),
            output_bias: by_output.sum(),
        }
    }

    fn step(&mut self, x: &Array2<f64>, y: &Array1<f64>, lr: f64) {
        let gradient = self.gradient(x, y);
        self.input_weights.scaled_add(-lr, &gradient.input_weights);
        self.biases.scaled_add(-lr, &gradient.biases);
        self.output_weights.scaled_add(-lr, &gradient.output_weights);
        self.output_bias -= lr * gradient.output_bias;
    }
}

mod tests {
    use latentsweep_common::{Cell, Fact, Model, Trial};

    use super::*;
    use crate::data::Source;
    use crate::kernels::{Cpu, TILE};
    use crate::network::Network;
    use crate::sgd::Sgd;
    use crate::stream::Purpose;
    use crate::{Replica, Simd};

    impl Reference {
        fn of(network: &mut Network, cell: &Cell) -> Self {
            let input_weights = Array2::from_shape_fn((cell.d, cell.width), |(feature, unit)| {
                network.tile(unit / TILE).input_weights[feature].0[unit % TILE].into()
            });
            let units = 0..cell.width;
            Self {
                input_weights,
                biases: units.clone().map(|h| network.tile(h / TILE).biases.0[h % TILE].into()).collect(),
                output_weights: units
                    .map(|h| network.tile(h / TILE).output_weights.0[h % TILE].into())
                    .collect(),
                output_bias: network.output_bias.into(),
            }
        }

        fn parameters(&mut self) -> impl Iterator<Item = &mut f64> {
            let arrays =
                self.input_weights.iter_mut().chain(&mut self.biases).chain(&mut self.output_weights);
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
        const NUDGE: f64 = 1e-6;
        let trial = trial(Model::Gaussian, 0.2, (7, 5, 9));
        let (x, y) = samples(&Source::new(&trial), Purpose::Training, 0, trial.cell.batch);
        let reference = Reference::of(&mut Network::initial(&trial), &trial.cell);
        for (index, derivative) in reference.gradient(&x, &y).parameters().enumerate() {
            let loss_after = |nudge| {
                let mut nudged = reference.clone();
                *nudged.parameters().nth(index).unwrap() += nudge;
                nudged.loss(&x, &y)
            };
            let estimate = (loss_after(NUDGE) - loss_after(-NUDGE)) / (2.0 * NUDGE);
            assert!((estimate - *derivative).abs() < 1e-8, "parameter {index}: {estimate}, {derivative}");
        }
    }

    #[test]
    fn the_fast_trainer_follows_the_reference_at_any_size() {
        let models = [(Model::Bsc, 0.0), (Model::Bsc, 0.2), (Model::Bsc, 0.7), (Model::Gaussian, 0.2)];
        for (model, delta) in models {
            for sizes in [
                (3, 1, 1),
                (7, 5, 3),
                (192, 64, 64),
                (203, 67, 13),
                (31, 131, 139),
                (7, 257, 1),
                (203, 259, 14),
            ] {
                for cpu in Cpu::all() {
                    follows_the_reference(cpu, &trial(model, delta, sizes));
                }
            }
        }
    }

    fn follows_the_reference(cpu: Cpu, trial: &Trial) {
        let (cell, source) = (&trial.cell, Source::new(trial));
        let mut fast = Sgd::new(cpu, cell, &source, Network::initial(trial), 0);
        let mut reference = Reference::of(&mut fast.network, cell);
        for step in 0..4 {
            let (x, y) = samples(&source, Purpose::Training, step, cell.batch);
            assert!((fast.fresh_loss() - reference.loss(&x, &y)).abs() < 1e-6, "{trial} on {cpu:?}");
            fast.step(&source);
            reference.step(&x, &y, cell.lr);
        }
        for (found, expected) in
            Reference::of(&mut fast.network, cell).parameters().zip(reference.parameters())
        {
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

            let mut reference = Reference::of(&mut Network::initial(&trial), cell);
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

            let fact = Replica::new(&trial, Simd::Scalar).run(&mut || true);
            let Some(Fact::Reached { samples, loss }) = fact else { panic!("{trial}: {fact:?}") };
            assert_eq!(samples, steps * 8);
            assert!((loss - test_loss).abs() < 1e-5, "{trial}: {loss}, {test_loss}");
        }
    }

    #[test]
    fn each_layer_starts_uniform_within_one_over_the_root_of_its_fan_in() {
        let trial = trial(Model::Bsc, 0.2, (25, 10_000, 1));
        let start = Reference::of(&mut Network::initial(&trial), &trial.cell);
        let input_weights = start.input_weights.into_flat();
        for (values, bound) in [(input_weights, 0.2), (start.biases, 0.2), (start.output_weights, 0.01)] {
            let scaled = values / bound;
            assert!(scaled.iter().all(|value| value.abs() <= 1.0));
            assert!(scaled.mean().unwrap().abs() < 0.02 && (scaled.var(0.0) - 1.0 / 3.0).abs() < 0.01);
        }
        assert!(start.output_bias != 0.0 && start.output_bias.abs() < 0.01);
    }
}
