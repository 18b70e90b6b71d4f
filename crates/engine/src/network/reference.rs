//! Networks and optimisers as a textbook would write them, in double precision. The kernels are tested against it.

use latentsweep_common::{Activation, Frozen, Optimizer, Trial};
use ndarray::{Array2, Axis, Zip};

use super::{Architecture, Rule};
use crate::kernels::{Row, TILE};

/// Each layer's weights and then its biases, ending with the output layer's. Each has a row for each input.
pub(crate) type Parameters = Vec<Array2<f64>>;

/// A loss, as a function from a batch's outputs to its mean and to the slopes of that by them.
pub(crate) type Loss<'a> = &'a dyn Fn(&Array2<f64>) -> (f64, Array2<f64>);

#[derive(Clone)]
pub(crate) struct Reference {
    pub(crate) parameters: Parameters,
    polynomial: Option<Vec<f64>>,
    is_tanh: bool,
    /// For each parameter, its velocity or Adam's two moments.
    moments: Vec<Array2<(f64, f64)>>,
    steps: i32,
}

impl Reference {
    pub(crate) fn new(trial: &Trial, rows: &[Row]) -> Self {
        let parameters = arrays(Architecture::of(&trial.cell), rows);
        Self {
            moments: parameters.iter().map(|array| array.mapv(|_| (0.0, 0.0))).collect(),
            parameters,
            polynomial: trial.polynomial(),
            is_tanh: trial.cell.activation == Activation::Tanh,
            steps: 0,
        }
    }

    /// σ(z) and σ′(z).
    fn activation(&self, z: f64) -> (f64, f64) {
        match &self.polynomial {
            Some(coefficients) => coefficients
                .iter()
                .rev()
                .fold((0.0, 0.0), |(value, slope), c| (value * z + c, slope * z + value)),
            None if self.is_tanh => (z.tanh(), z.cosh().powi(-2)),
            None => (z.max(0.0), f64::from(z > 0.0)),
        }
    }

    /// The input of each layer, and its sums. Those of the last layer are the outputs.
    fn forward(&self, x: &Array2<f64>) -> Vec<(Array2<f64>, Array2<f64>)> {
        let mut layers: Vec<(_, Array2<f64>)> = Vec::new();
        for [weights, biases] in self.parameters.as_chunks().0 {
            let input = layers.last().map_or(x.clone(), |(_, sums)| sums.mapv(|z| self.activation(z).0));
            let sums = input.dot(weights) + biases;
            layers.push((input, sums));
        }
        layers
    }

    pub(crate) fn outputs(&self, x: &Array2<f64>) -> Array2<f64> {
        self.forward(x).pop().unwrap().1
    }

    pub(crate) fn loss_and_gradient(&self, x: &Array2<f64>, loss: Loss) -> (f64, Parameters) {
        let layers = self.forward(x);
        let (loss, mut slopes) = loss(&layers[layers.len() - 1].1);
        let mut gradient = Vec::new();
        for layer in (0..layers.len()).rev() {
            gradient
                .extend([slopes.sum_axis(Axis(0)).insert_axis(Axis(0)), layers[layer].0.t().dot(&slopes)]);
            if layer > 0 {
                let derivatives = layers[layer - 1].1.mapv(|z| self.activation(z).1);
                slopes = slopes.dot(&self.parameters[2 * layer].t()) * derivatives;
            }
        }
        gradient.reverse();
        (loss, gradient)
    }

    /// The step of `torch.optim`.
    pub(crate) fn step(&mut self, gradient: &Parameters, rule: Rule, frozen: Frozen) {
        let Rule { kind, momentum, weight_decay, clip, .. } = rule;
        self.steps += 1;
        let (steps, output_layer) = (self.steps, gradient.len() - 2);
        for (index, gradient) in gradient.iter().enumerate() {
            if frozen == if index < output_layer { Frozen::Hidden } else { Frozen::Output } {
                continue;
            }
            let lr = if index == 0 { rule.input_lr } else { rule.lr };
            let all = Zip::from(&mut self.parameters[index]).and(&mut self.moments[index]).and(gradient);
            all.for_each(|weight, (m, v), g| {
                let mut g = g.clamp((-clip).into(), clip.into());
                match kind {
                    Optimizer::AdamW => *weight *= 1.0 - lr * weight_decay,
                    Optimizer::Sgd | Optimizer::Adam => g += weight_decay * *weight,
                }
                if kind == Optimizer::Sgd {
                    *m = momentum * *m + g;
                    *weight -= lr * *m;
                } else {
                    (*m, *v) = (0.9 * *m + 0.1 * g, 0.999 * *v + 0.001 * g * g);
                    let (m, v) = (*m / (1.0 - 0.9_f64.powi(steps)), *v / (1.0 - 0.999_f64.powi(steps)));
                    *weight -= lr * m / (v.sqrt() + 1e-8);
                }
            });
        }
    }

    /// Holds a `gradient` to finite differences of the `loss`, for some parameters of every array.
    pub(crate) fn assert_gradient(&self, gradient: &Parameters, x: &Array2<f64>, loss: Loss, case: &str) {
        const NUDGE: f64 = 1e-6;
        const MOST_CHECKED: usize = 40;
        for (array, slopes) in gradient.iter().enumerate() {
            for (index, slope) in slopes.indexed_iter().step_by(slopes.len().div_ceil(MOST_CHECKED) | 1) {
                let [below, above] = [-NUDGE, NUDGE].map(|nudge| {
                    let mut nudged = self.clone();
                    nudged.parameters[array][index] += nudge;
                    loss(&nudged.outputs(x)).0
                });
                let estimate = (above - below) / (2.0 * NUDGE);
                assert!(
                    (estimate - slope).abs() < 1e-6 + 1e-5 * slope.abs(),
                    "{case}: {array} at {index:?}: {slope}, {estimate}"
                );
            }
        }
    }

    /// The largest difference between its parameters and those in `rows`.
    pub(crate) fn distance(&self, shape: Architecture, rows: &[Row]) -> f64 {
        largest(arrays(shape, rows).into_iter().zip(&self.parameters).flat_map(|(ours, own)| ours - own))
    }
}

pub(crate) fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().map(f64::abs).max_by(f64::total_cmp).unwrap()
}

/// The values in `rows`, without the padding.
pub(crate) fn arrays(shape: Architecture, rows: &[Row]) -> Parameters {
    let at = |row: usize, lane: usize| f64::from(rows[row].0[lane % TILE]);
    let mut arrays = Vec::new();
    for layer in 0..shape.depth {
        let size = (shape.weights(layer, 0).len(), shape.width);
        arrays.push(Array2::from_shape_fn(size, |(k, h)| at(shape.weights(layer, h / TILE).start + k, h)));
        arrays.push(Array2::from_shape_fn((1, shape.width), |(_, h)| at(shape.biases(layer, h / TILE), h)));
    }
    let size = (shape.width, shape.outputs);
    arrays.push(Array2::from_shape_fn(size, |(h, k)| at(shape.output_weights(h / TILE).start + k, h)));
    arrays.push(Array2::from_shape_fn((1, shape.outputs), |(_, k)| {
        at(shape.output_biases().start + k / TILE, k)
    }));
    arrays
}
