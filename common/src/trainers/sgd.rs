//! `sgd`: a network whose layers all learn at once, from a fresh batch at each step or from a fixed set.

use super::constraint::{Constraint, LAW_KEYS, fits, forbid, require};
use super::description::{Description, ExecutorKind};
use super::footprint::network_weights;
use super::settings::Settings;
use super::support::Support;
use crate::cell::activation::Activation;
use crate::cell::choices::{Loss, Metric, Model, Optimizer};
use crate::cell::latent_law::LatentLaw;
use crate::cell::{Cell, DATA_MODEL, NETWORK, STOPPING};
use crate::models::RealTarget;

/// Roughly the samples that the default network needs on noiseless features.
const NOISELESS_SAMPLES: f64 = 50_000.0;

pub(super) const DESCRIPTION: Description = Description {
    name: "sgd",
    executor: ExecutorKind::Cpu,
    repeats: true,
    parameters: DATA_MODEL.and(NETWORK).and(STOPPING).with(&[
        "lr",
        "input_lr",
        "batch",
        "depth",
        "optimizer",
        "momentum",
        "weight_decay",
        "loss",
        "metric",
        "frozen",
        "fixed_samples",
    ]),
    defaults: |_| Cell::default(),
    constraints: CONSTRAINTS,
    first_step: None,
    weights: network_weights,
    typical_samples: |cell| cell.samples_under_noise(NOISELESS_SAMPLES),
    metrics: &[],
    curve_title: "Loss on fresh batches",
    methods,
};

/// What the GPU's kernels implement.
const ON_GPUS: Support = Support::new(
    &[Model::Bsc, Model::Gaussian, Model::Uniform, Model::Rademacher],
    &["d", "delta", "v_sum", "mean", "variance", "sizes", "informative", "latents", "target", "normalise"],
)
.with(&["width", "init", "activation", "lr", "batch"])
.with(&["threshold", "test_size", "resolution", "max_samples"]);

/// What the engine's fused step implements. It rounds unlike the general pass, so no cell may leave or join it.
const FUSED: Support = ON_GPUS
    .for_models(&[Model::Bsc, Model::Gaussian, Model::Uniform, Model::Rademacher, Model::Spiked])
    .with(&["metric", "input_lr", "latent_law", "reassign"]);

/// A narrower network has too few tiles to repay filling the tables. Tables round differently, so this is frozen.
const LEAST_TABLED_WIDTH: usize = 257;

impl Cell {
    /// The first parameter whose value the GPU's kernels do not implement.
    pub fn unknown_to_gpus(&self) -> Option<&'static str> {
        ON_GPUS.unknown(self)
    }

    /// Whether it is trained in one pass over the weights a step, and not by the general pass.
    pub fn takes_fused_step(&self) -> bool {
        FUSED.covers(self)
    }

    /// Whether that step takes the input weights from tables of partial sums, which needs a slope of 0 or 1.
    pub fn steps_from_tables(&self) -> bool {
        self.activation == Activation::Relu && !self.has_flip_masks() && self.width >= LEAST_TABLED_WIDTH
    }
}

const CONSTRAINTS: &[Constraint] = &[
    require(
        &["momentum", "optimizer"],
        "`momentum` needs the `optimizer` `sgd`, since Adam has its own",
        |cell| cell.momentum == 0.0 || cell.optimizer == Optimizer::Sgd,
    ),
    forbid(
        &["target", "loss", "latents", "normalise"],
        "`target` must have labels of ±1 under the `hinge` or `logistic` loss",
        |cell| (cell.loss != Loss::Squared).then(|| label_where(cell, |label| label.abs() != 1.0))?,
    )
    .reading(LAW_KEYS),
    forbid(
        &["target", "metric", "latents"],
        "`target` must have no label of 0 under the `metric` `error`, which compares signs",
        |cell| (cell.metric == Metric::Error).then(|| label_where(cell, |label| label == 0.0))?,
    )
    .reading(LAW_KEYS),
    require(
        &["fixed_samples", "d"],
        "`fixed_samples` × `d` must be at most 268,435,456, since the set is held in memory",
        |cell| fits(cell.fixed_samples.unwrap_or(0) as usize, cell.d, 28),
    ),
];

/// Names a label that `is_wrong`. A target that does not fit the latents has none, and breaks another rule.
fn label_where(cell: &Cell, is_wrong: fn(f64) -> bool) -> Option<String> {
    let labels = match cell.real_target() {
        _ if cell.target.misfit(cell.latents).is_some() => return None,
        None => cell.labels(),
        Some(RealTarget::Majority(size)) => vec![size],
        // A product of latents is 0 only if one of them is, and a polynomial of normal latents almost never is.
        Some(RealTarget::Polynomial(terms)) => {
            let is_never_zero = match cell.law() {
                LatentLaw::Levels(count) => terms.len() == 1 && count % 2 == 0,
                _ => !terms.is_empty(),
            };
            let may_be_wrong = is_wrong(0.5) || !is_never_zero;
            return may_be_wrong.then(|| "is a polynomial of latents that are not signs".to_owned());
        }
    };
    labels.into_iter().find(|&label| is_wrong(label)).map(|label| format!("has the label {}", label + 0.0))
}

fn methods(settings: &Settings) -> String {
    let said =
        |key, usual, if_usual, otherwise| if settings.departs(key, usual) { otherwise } else { if_usual };
    let networks = settings.networks("networks");
    let optimizer = settings.of("optimizer").replace("sgd", "SGD").replace("adam", "Adam").replace('w', "W");
    let layers = said("depth", "1", "both layers", "all layers");
    let layers = said("frozen", "none", layers, "the layers that were not frozen");
    let loss = said("loss_function", "squared", "", "{loss_function} loss, ");
    let extras = ["momentum", "weight_decay"].map(|key| settings.extra(key)).concat();
    let has_input_lr = settings.of("input_lr") != settings.of("lr");
    let input_lr = if has_input_lr { " and {input_lr} for the first layer's weights" } else { "" };
    let frozen = said("frozen", "none", "", "; frozen: {frozen}");
    let batches = said("fixed_samples", "none", "a fresh batch of {batch} each step", "batches of {batch}");
    let fixed = said(
        "fixed_samples",
        "none",
        "",
        " The size of the fixed training set was {fixed_samples}. Such a set was shuffled for each epoch, and \
         each use of a sample was counted.",
    );
    let training = settings.fill(&format!(
        "{networks} (width {{width}}, activation {{activation}}) were trained to predict the target {{target}} of \
         {{latents}} {{law}} from {{data}}, by {optimizer} on {layers} ({loss}learning rate {{lr}}{input_lr}{extras}, \
         {batches}{frozen}).{fixed}{{reduction}}",
    ));
    let mean = said("loss_function", "squared", "the mean squared error", "the mean loss");
    let measure = match settings.of("metric").as_str() {
        "loss" => mean.to_owned(),
        "error" => "the share of wrong signs".to_owned(),
        _ => format!("{mean}, or under the metric error the share of wrong signs,"),
    };
    format!("{training} {}", settings.cost(&format!("{measure} on a fixed test set of {{test_size}}")))
}
