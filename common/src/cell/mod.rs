//! The one declaration of the built-in parameters. Parsing, help, keys, columns and docs follow from it.
//!
//! A trainer's file says which of them it takes, and where its defaults differ. Defaults are frozen: a key omits them, so changing one would change what stored outcomes mean.

pub(crate) mod activation;
pub(crate) mod choices;
pub(crate) mod latent_law;
pub(crate) mod parameter;
pub(crate) mod profile;
pub(crate) mod target;

use std::sync::Arc;

use crate::cell::activation::Activation;
use crate::cell::choices::{Frozen, Init, Loss, Metric, Model, Optimizer, Simulation, Trainer};
use crate::cell::latent_law::LatentLaw;
use crate::cell::parameter::Keyed::{Always, By, Never, UnlessDefault};
use crate::cell::parameter::{ParameterSet, parameters};
use crate::cell::profile::{Profile, Sizes};
use crate::cell::target::Target;
use crate::values::command::Command;
use crate::values::dataset::DatasetRef;
use crate::values::domain::Domain::{self, Boolean, Positive, UnitInterval};
use crate::values::domain::{Forms, MAX_LATENTS, up_to};
use crate::values::field::Field;
use crate::values::value::Value;

const MAX_FEATURES: u64 = 1_000_000_000_000;

pub const MAX_SAMPLES: u64 = 1_000_000_000_000_000;

// Groups of parameters, from which each trainer's description takes those that apply to it.
pub(crate) const DATA_MODEL: ParameterSet = ParameterSet::of(&[
    "model",
    "d",
    "delta",
    "v_sum",
    "mean",
    "variance",
    "sizes",
    "informative",
    "latents",
    "latent_law",
    "reassign",
]);
pub(crate) const NETWORK: ParameterSet =
    ParameterSet::of(&["target", "normalise", "width", "init", "activation", "test_size", "simulation"]);
pub(crate) const STOPPING: ParameterSet = ParameterSet::of(&["threshold", "resolution", "max_samples"]);

pub(crate) const DEFAULT_TRAINER: Trainer = Trainer::Sgd;

const POSITIVE_OR_AUTO: Domain = Domain::Forms(&Forms::number_or(Positive, &["auto"]));
const POSITIVE_OR_NONE: Domain = Domain::Forms(&Forms::number_or(Positive, &["none"]));
const FROM_ZERO_OR_AUTO: Domain = Domain::Forms(&Forms::number_or(Domain::FROM_ZERO, &["auto"]));
const COUNT_OR_ALL: Domain = Domain::Forms(&Forms::number_or(up_to(MAX_FEATURES), &["all"]));
const CELLS_OR_ALL: Domain = Domain::Forms(&Forms::number_or(up_to(10_000_000), &["all"]));
const COUNT_OR_NONE: Domain = Domain::Forms(&Forms::number_or(up_to(1 << 24), &["none"]));

parameters! {
    /// The noise that multiplies a feature's latent: a flip of sign (`bsc`), or a normal,
    /// uniform or two-valued variable, by default with that flip's mean and variance; under
    /// `spiked`, normal features whose latents are their projections on the clusters
    model: Model = Model::Bsc, Model::DOMAIN, UnlessDefault;

    /// Number of features, in one cluster for each latent; of a dataset, the top ones, or `all`
    d: usize = 300, up_to(MAX_FEATURES), UnlessDefault;

    /// Noise level, the chance of a flip; at 0.5 the features carry no signal
    delta: f64 = 0.2, UnitInterval, By(Cell::delta_identity),
        shown as |cell| cell.noise_level().map(Value::Real);

    /// Total signal, the sum of the squared means, in place of `delta`
    v_sum: Option<f64> = None, FROM_ZERO_OR_AUTO, Never,
        shown as |cell| cell.v_sum.map(Value::Real);

    /// Mean of the noise, in place of `delta`; `auto` is 1 - 2 delta
    mean: Profile = Profile::Auto, Profile::MEAN, By(|cell| cell.mean.identity());

    /// Variance of the noise, except under `bsc`; `auto` is 1 minus the squared mean
    variance: Profile = Profile::Auto, Profile::VARIANCE, By(|cell| cell.variance.identity());

    /// Relative sizes of the clusters
    sizes: Sizes = Sizes::Equal, Sizes::DOMAIN, By(|cell| cell.sizes.identity());

    /// How many features of each cluster carry signal; the rest have mean 0
    informative: Option<usize> = None, COUNT_OR_ALL, By(Cell::informative_identity);

    /// Number of latents
    latents: usize = 3, up_to(MAX_LATENTS as u64), UnlessDefault;

    /// The label, as a function of the latents
    target: Target = Target::Parity, Target::DOMAIN, By(Cell::target_identity);

    /// Whether the target is scaled to variance 1
    normalise: bool = false, Boolean, Never;

    /// The learning algorithm: all layers at once (`sgd`), one after the other (`layerwise`), a
    /// baseline that only clusters the features, a classifier of real data (`adam`), or your own
    /// program (`command`)
    trainer: Trainer = DEFAULT_TRAINER, Trainer::DOMAIN, Always;

    /// Your own program, and the files that it needs
    command: Option<Arc<Command>> = None, Domain::Command, By(|cell| Some(cell.command.as_ref()?.identity()));

    /// The real data to classify
    dataset: Option<DatasetRef> = None, Domain::Dataset, By(|cell| Some(cell.dataset.as_ref()?.id.hash()));

    /// Number of hidden units in a layer
    width: usize = 1000, up_to(100_000), UnlessDefault;

    /// How the weights start
    init: Init = Init::Uniform, Init::DOMAIN, UnlessDefault;

    /// Nonlinearity of the hidden units; `relu` is the default wherever `init` is `constant`
    activation: Activation = Activation::Relu, Activation::DOMAIN, UnlessDefault;

    /// Learning rate, applied to the gradient of the batch's mean loss
    lr: f64 = 0.001, Positive, UnlessDefault;

    /// Starting size of the output weights; `auto` calibrates it on the first batch
    tau: Option<f64> = None, POSITIVE_OR_AUTO, UnlessDefault;

    /// Size of the first layer's one step; `auto` calibrates it on the first batch
    gamma1: Option<f64> = None, POSITIVE_OR_AUTO, UnlessDefault;

    /// Size of the output layer's steps; `auto` calibrates it on the first batch
    gamma2: Option<f64> = None, POSITIVE_OR_AUTO, UnlessDefault;

    /// The biases are drawn within this distance of 0; `auto` calibrates it on the first batch
    bias_range: Option<f64> = None, FROM_ZERO_OR_AUTO, UnlessDefault;

    /// Samples in the first layer's one step
    first_batch: usize = 4096, up_to(1 << 24), UnlessDefault;

    /// Samples in each step
    batch: usize = 64, up_to(1 << 16), UnlessDefault;

    /// Passes over the training examples; for an ordinary table, by default enough for 600 steps
    epochs: usize = 100, up_to(1_000_000), UnlessDefault;

    /// How many examples of the training split are used, drawn by class
    train_size: Option<usize> = None, CELLS_OR_ALL, By(Cell::train_size_identity),
        shown as |cell| Some(Value::Integer(cell.train_cells() as u64));

    /// A trial ends when its `metric` on the test set, a baseline's share of
    /// misplaced features, or the loss that a command reports falls below this; with `none` it never does
    threshold: f64 = 0.05, POSITIVE_OR_NONE, UnlessDefault,
        shown as |cell| cell.has_threshold().then_some(Value::Real(cell.threshold));

    /// Size of the fixed test set, which does not count as samples used
    test_size: usize = 8192, up_to(1 << 20), UnlessDefault;

    /// Relative growth in samples from one test to the next; 0 tests after every step
    resolution: f64 = 0.01, UnitInterval, UnlessDefault;

    /// The budget: a trial that has not reached the threshold by then is exhausted
    max_samples: u64 = 10_000_000, up_to(MAX_SAMPLES), Never;

    /// Number of hidden layers, each of `width` units
    depth: usize = 1, up_to(64), UnlessDefault;

    /// The rule that turns gradients into steps, as in PyTorch
    optimizer: Optimizer = Optimizer::Sgd, Optimizer::DOMAIN, UnlessDefault;

    /// The share of each step's velocity that the next one keeps
    momentum: f64 = 0.0, UnitInterval, UnlessDefault;

    /// The multiple of each weight and bias that is added to its gradient; `adamw` subtracts `lr`
    /// times that from the weight instead, and has the default 0.01
    weight_decay: f64 = 0.0, Domain::FROM_ZERO, UnlessDefault;

    /// What training minimises; its column is `loss_function`
    loss: Loss = Loss::Squared, Loss::DOMAIN, UnlessDefault;

    /// What `threshold` applies to: the test `loss`, or `error`, the share of test samples whose
    /// output lacks the sign of the label
    metric: Metric = Metric::Loss, Metric::DOMAIN, UnlessDefault;

    /// The layers that are not trained: the `hidden` ones (random features) or the `output`
    frozen: Frozen = Frozen::None, Frozen::DOMAIN, UnlessDefault;

    /// Size of a fixed training set, shuffled for each epoch, in place of fresh samples; each use
    /// of a sample counts
    fixed_samples: Option<u64> = None, COUNT_OR_NONE, UnlessDefault;

    /// `reduced` gives the law of `direct` outcomes at a cost that does not grow with `d`; `auto`
    /// takes it where it is possible and `d` is at least 8 × (`width` + `batch`)
    simulation: Simulation = Simulation::Auto, Simulation::DOMAIN,
        By(|cell| cell.is_reduced().then(|| "reduced".to_owned())),
        shown as |cell| Some(Value::Word(if cell.is_reduced() { "reduced" } else { "direct" }));

    /// Learning rate of the first layer's weights, and not of its biases; `auto` is `lr`
    input_lr: Option<f64> = None, POSITIVE_OR_AUTO,
        By(|cell| cell.input_lr.filter(|&rate| rate != cell.lr).map(|rate| Value::Real(rate).to_string())),
        shown as |cell| Some(Value::Real(cell.input_lr.unwrap_or(cell.lr)));

    /// The distribution of each latent, with mean 0 and variance 1: ±1, evenly spaced levels, or normal
    latent_law: LatentLaw = LatentLaw::Sign, LatentLaw::DOMAIN, By(Cell::law_identity),
        shown as |cell| Some(cell.law().to_value());

    /// The chance that a feature, in one sample, follows a cluster drawn at random
    reassign: f64 = 0.0, UnitInterval, UnlessDefault;
}

/// The parameters that the defaults of others depend on, in the order that they are settled.
pub(crate) const DECIDING: [&str; 2] = ["trainer", "init"];

/// Ways to give the strength of the signal, of which a cell has one.
pub(crate) const SIGNAL_KEYS: [&str; 3] = ["delta", "v_sum", "mean"];
