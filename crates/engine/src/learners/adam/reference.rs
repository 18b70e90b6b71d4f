//! Appendix G's network and optimiser in plain ndarray and double precision, for the tests.

use ndarray::{Array2, Axis, Zip};

/// The input weights, hidden biases, output weights and output biases. Each has a row for each of its inputs.
pub(super) type Parameters = [Array2<f64>; 4];

/// The hidden activations and the logits, with a row for each cell of `x`.
pub(super) fn forward([w1, b1, w2, b2]: &Parameters, x: &Array2<f64>) -> (Array2<f64>, Array2<f64>) {
    let hidden = (x.dot(w1) + b1).mapv(|z| z.max(0.0));
    let logits = hidden.dot(w2) + b2;
    (hidden, logits)
}

/// The mean cross-entropy, and its gradient. `y` is one-hot.
pub(super) fn loss_and_gradient(
    parameters: &Parameters,
    x: &Array2<f64>,
    y: &Array2<f64>,
) -> (f64, Parameters) {
    let sum = |array: &Array2<f64>, axis| array.sum_axis(Axis(axis)).insert_axis(Axis(axis));
    let cells = x.nrows() as f64;
    let (hidden, logits) = forward(parameters, x);
    let probabilities = logits.exp() / sum(&logits.exp(), 1);
    let loss = -(probabilities.ln() * y).sum() / cells;
    let slopes = (probabilities - y) / cells;
    let errors = slopes.dot(&parameters[2].t()) * hidden.mapv(|h| f64::from(h > 0.0));
    (loss, [x.t().dot(&errors), sum(&errors, 0), hidden.t().dot(&slopes), sum(&slopes, 0)])
}

pub(super) struct Adam {
    lr: f64,
    steps: i32,
    moments: [Array2<(f64, f64)>; 4],
}

impl Adam {
    pub(super) fn new(parameters: &Parameters, lr: f64) -> Self {
        Self { lr, steps: 0, moments: parameters.each_ref().map(|layer| layer.mapv(|_| (0.0, 0.0))) }
    }

    pub(super) fn step(&mut self, parameters: &mut Parameters, gradient: &Parameters) {
        self.steps += 1;
        for ((layer, moments), gradient) in parameters.iter_mut().zip(&mut self.moments).zip(gradient) {
            Zip::from(layer).and(moments).and(gradient).for_each(|weight, (m, v), g| {
                let g = g.clamp(-5.0, 5.0);
                (*m, *v) = (0.9 * *m + 0.1 * g, 0.999 * *v + 0.001 * g * g);
                let (m, v) = (*m / (1.0 - 0.9f64.powi(self.steps)), *v / (1.0 - 0.999f64.powi(self.steps)));
                *weight -= self.lr * m / (v.sqrt() + 1e-8);
            });
        }
    }
}
