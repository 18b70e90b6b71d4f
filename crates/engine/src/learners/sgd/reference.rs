//! The trainer as a textbook would write it, in double precision. The kernels are tested against it.

use latentsweep_common::{Activation, Trial};
use ndarray::{Array1, Array2, Axis};

/// σ(z) and σ′(z), each as a function of z.
fn activation(trial: &Trial) -> (impl Fn(f64) -> f64, impl Fn(f64) -> f64) {
    let (polynomial, is_tanh) = (trial.polynomial(), trial.cell.activation == Activation::Tanh);
    let coefficients = polynomial.clone();
    let value = move |z: f64| match &coefficients {
        Some(coefficients) => (0..).zip(coefficients).map(|(k, c)| c * z.powi(k)).sum(),
        None if is_tanh => z.tanh(),
        None => z.max(0.0),
    };
    let slope = move |z: f64| match &polynomial {
        Some(coefficients) => {
            (0..).zip(coefficients).skip(1).map(|(k, c)| f64::from(k) * c * z.powi(k - 1)).sum()
        }
        None if is_tanh => z.cosh().powi(-2),
        None => f64::from(z > 0.0),
    };
    (value, slope)
}

#[derive(Clone, Debug)]
pub(super) struct Reference {
    pub(super) trial: Trial,
    /// Features by hidden units.
    pub(super) input_weights: Array2<f64>,
    pub(super) biases: Array1<f64>,
    pub(super) output_weights: Array1<f64>,
    pub(super) output_bias: f64,
}

impl Reference {
    fn preactivations(&self, x: &Array2<f64>) -> Array2<f64> {
        x.dot(&self.input_weights) + &self.biases
    }

    fn activations(&self, x: &Array2<f64>) -> Array2<f64> {
        self.preactivations(x).mapv(activation(&self.trial).0)
    }

    pub(super) fn errors(&self, x: &Array2<f64>, y: &Array1<f64>) -> Array1<f64> {
        self.activations(x).dot(&self.output_weights) + self.output_bias - y
    }

    pub(super) fn loss(&self, x: &Array2<f64>, y: &Array1<f64>) -> f64 {
        self.errors(x, y).pow2().sum() / y.len() as f64
    }

    pub(super) fn gradient(&self, x: &Array2<f64>, y: &Array1<f64>) -> Self {
        let activations = self.activations(x);
        let by_output = self.errors(x, y) * 2.0 / y.len() as f64;
        let slopes = self.preactivations(x).mapv(activation(&self.trial).1);
        let by_preactivation = slopes * &self.output_weights * by_output.view().insert_axis(Axis(1));
        Self {
            trial: self.trial.clone(),
            input_weights: x.t().dot(&by_preactivation),
            biases: by_preactivation.sum_axis(Axis(0)),
            output_weights: activations.t().dot(&by_output),
            output_bias: by_output.sum(),
        }
    }

    pub(super) fn step(&mut self, x: &Array2<f64>, y: &Array1<f64>, lr: f64) {
        let gradient = self.gradient(x, y);
        self.input_weights.scaled_add(-lr, &gradient.input_weights);
        self.biases.scaled_add(-lr, &gradient.biases);
        self.output_weights.scaled_add(-lr, &gradient.output_weights);
        self.output_bias -= lr * gradient.output_bias;
    }
}
