//! `layerwise`: one large step of the first layer, and then SGD on the second alone.

use super::description::{Description, ExecutorKind};
use super::settings::Settings;
use super::sgd;
use crate::cell::activation::Activation;
use crate::cell::choices::Init;
use crate::cell::{Cell, DATA_MODEL, NETWORK, STOPPING};

const OWN: &[&str] = &["tau", "gamma1", "gamma2", "bias_range", "first_batch", "batch"];

pub(super) const DESCRIPTION: Description = Description {
    name: "layerwise",
    executor: ExecutorKind::Cpu,
    repeats: true,
    parameters: DATA_MODEL.and(NETWORK).and(STOPPING).with(OWN),
    defaults,
    first_step: Some(|cell| cell.first_batch),
    constraints: &[],
    weights: sgd::DESCRIPTION.weights,
    typical_samples: sgd::DESCRIPTION.typical_samples,
    metrics: &[],
    curve_title: "Loss on fresh batches",
    methods,
};

fn defaults(cell: &Cell) -> Cell {
    let activation = if cell.init == Init::Constant { Activation::Relu } else { Activation::Exp8 };
    Cell { width: 256, init: Init::Gaussian, activation, batch: 16, ..Cell::default() }
}

fn methods(settings: &Settings) -> String {
    let training = settings.fill(
        "Two-layer networks (width {width}, activation {activation}) were trained to predict the target {target} of \
         {latents} {law} from {data}, layerwise from a {init} start: one step of the first layer on \
         {first_batch} samples, then SGD on the second with fresh batches of {batch}.{reduction}",
    );
    format!("{training} {}", settings.cost("the mean squared error on a fixed test set of {test_size}"))
}
