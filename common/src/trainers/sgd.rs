//! `sgd`: a network whose layers all learn at once, from a fresh batch at each step.

use super::{Description, Settings, Trainer};
use crate::cell::{Cell, DATA_MODEL, NETWORK, STOPPING};

/// Roughly the samples that the default network needs on noiseless features.
const NOISELESS_SAMPLES: f64 = 50_000.0;

pub const TRAINER: Trainer = Trainer(&Description {
    name: "sgd",
    parameters: DATA_MODEL.and(NETWORK).and(STOPPING).with(&["lr", "batch"]),
    defaults: |_| Cell::default(),
    constraints: &[],
    first_step: None,
    weights: |cell| (cell.d + 2) as f64 * cell.width as f64,
    typical_samples: |cell| cell.samples_under_noise(NOISELESS_SAMPLES),
    metrics: &[],
    curve_title: "Loss on fresh batches",
    methods,
});

fn methods(settings: &Settings) -> String {
    let training = settings.fill(
        "Two-layer networks (width {width}, activation {activation}) were trained to predict the target {target} of \
         {latents} latent bits from {data}, by SGD on both layers (learning rate {lr}, a fresh batch of {batch} each \
         step).",
    );
    format!("{training} {}", settings.cost("the mean squared error on a fixed test set of {test_size}"))
}
