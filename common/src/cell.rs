//! The one declaration of the parameters. Parsing, help, keys, columns and docs follow from it.
//!
//! Defaults are frozen: a key omits them, so changing one would change what stored outcomes mean.

use self::Trainer::{Adam, Covariance, Layerwise, Sgd, Spectral};
use crate::activation::Activation;
use crate::dataset::DatasetRef;
use crate::domain::Domain::{self, Boolean, Positive, UnitInterval};
use crate::domain::{Forms, up_to};
use crate::features::{Profile, Sizes};
use crate::parameter::Keyed::{Always, By, Never, UnlessDefault};
use crate::parameter::parameters;
use crate::target::Target;
use crate::value::{Value, words};

pub(crate) const MAX_LATENTS: usize = 16;
const MAX_FEATURES: u64 = 1_000_000;

// The trainers that a parameter applies to.
const ALL: &[Trainer] = &[Sgd, Layerwise, Spectral, Covariance, Adam];
const SYNTHETIC: &[Trainer] = &[Sgd, Layerwise, Spectral, Covariance];
const NETWORKS: &[Trainer] = &[Sgd, Layerwise];

const POSITIVE_OR_AUTO: Domain = Domain::Forms(&Forms::number_or(Positive, &["auto"]));
const FROM_ZERO_OR_AUTO: Domain = Domain::Forms(&Forms::number_or(Domain::FROM_ZERO, &["auto"]));
const COUNT_OR_ALL: Domain = Domain::Forms(&Forms::number_or(up_to(MAX_FEATURES), &["all"]));
const CELLS_OR_ALL: Domain = Domain::Forms(&Forms::number_or(up_to(10_000_000), &["all"]));

parameters! {
    /// The noise that multiplies a feature's latent bit: a flip of sign (`bsc`), or a normal,
    /// uniform or two-valued variable, by default with that flip's mean and variance
    model: Model = Model::Bsc, Model::DOMAIN, UnlessDefault, SYNTHETIC;

    /// Number of features, in one cluster for each latent bit; of a dataset, the top genes
    d: usize = 300, up_to(MAX_FEATURES), UnlessDefault, ALL;

    /// Noise level, the chance of a flip; at 0.5 the features carry no signal
    delta: f64 = 0.2, UnitInterval, By(Cell::delta_identity), SYNTHETIC,
        shown as |cell| cell.noise_level().map(Value::Real);

    /// Total signal, the sum of the squared means, in place of `delta`
    v_sum: Option<f64> = None, FROM_ZERO_OR_AUTO, Never, SYNTHETIC,
        shown as |cell| cell.v_sum.map(Value::Real);

    /// Mean of the noise, in place of `delta`; `auto` is 1 - 2 delta
    mean: Profile = Profile::Auto, Profile::MEAN, By(|cell| cell.mean.identity()), SYNTHETIC;

    /// Variance of the noise, except under `bsc`; `auto` is 1 minus the squared mean
    variance: Profile = Profile::Auto, Profile::VARIANCE, By(|cell| cell.variance.identity()), SYNTHETIC;

    /// Relative sizes of the clusters
    sizes: Sizes = Sizes::Equal, Sizes::DOMAIN, By(|cell| cell.sizes.identity()), SYNTHETIC;

    /// How many features of each cluster carry signal; the rest have mean 0
    informative: Option<usize> = None, COUNT_OR_ALL, By(Cell::informative_identity), SYNTHETIC;

    /// Number of latent bits
    latents: usize = 3, up_to(MAX_LATENTS as u64), UnlessDefault, SYNTHETIC;

    /// The label, as a function of the latent bits
    target: Target = Target::Parity, Target::DOMAIN, By(Cell::target_identity), NETWORKS;

    /// Whether the target is scaled to variance 1
    normalise: bool = false, Boolean, Never, NETWORKS;

    /// The learning algorithm: both layers at once (`sgd`), one after the other (`layerwise`), a
    /// baseline that only clusters the features, or a classifier of real data (`adam`)
    trainer: Trainer = Sgd, Trainer::DOMAIN, Always, ALL;

    /// The real data to classify
    dataset: Option<DatasetRef> = None, Domain::Dataset, By(|cell| Some(cell.dataset.as_ref()?.id.hash())), &[Adam];

    /// Number of hidden units
    width: usize = 1000, up_to(100_000), UnlessDefault, &[Sgd, Layerwise, Adam],
        but Cell { trainer: Layerwise, .. } => 256,
        but Cell { trainer: Adam, .. } => 128;

    /// How the weights start
    init: Init = Init::Uniform, Init::DOMAIN, UnlessDefault, NETWORKS,
        but Cell { trainer: Layerwise, .. } => Init::Gaussian;

    /// Nonlinearity of the hidden units; `relu` is the default wherever `init` is `constant`
    activation: Activation = Activation::Relu, Activation::DOMAIN, UnlessDefault, NETWORKS,
        but Cell { trainer: Layerwise, init: Init::Uniform | Init::Gaussian, .. } => Activation::Exp8;

    /// Learning rate, applied to the gradient of the batch's mean loss
    lr: f64 = 0.001, Positive, UnlessDefault, &[Sgd, Adam],
        but Cell { trainer: Adam, .. } => 0.0005;

    /// Starting size of the output weights; `auto` calibrates it on the first batch
    tau: Option<f64> = None, POSITIVE_OR_AUTO, UnlessDefault, &[Layerwise];

    /// Size of the first layer's one step; `auto` calibrates it on the first batch
    gamma1: Option<f64> = None, POSITIVE_OR_AUTO, UnlessDefault, &[Layerwise];

    /// Size of the output layer's steps; `auto` calibrates it on the first batch
    gamma2: Option<f64> = None, POSITIVE_OR_AUTO, UnlessDefault, &[Layerwise];

    /// The biases are drawn within this distance of 0; `auto` calibrates it on the first batch
    bias_range: Option<f64> = None, FROM_ZERO_OR_AUTO, UnlessDefault, &[Layerwise];

    /// Samples in the first layer's one step
    first_batch: usize = 4096, up_to(1 << 24), UnlessDefault, &[Layerwise];

    /// Samples in each step
    batch: usize = 64, up_to(1 << 16), UnlessDefault, ALL,
        but Cell { trainer: Layerwise, .. } => 16,
        but Cell { trainer: Spectral | Covariance, .. } => 1,
        but Cell { trainer: Adam, .. } => 256;

    /// Passes over the training cells
    epochs: usize = 100, up_to(1_000_000), UnlessDefault, &[Adam];

    /// How many cells of the training split are used, drawn by class
    train_size: Option<usize> = None, CELLS_OR_ALL, By(Cell::train_size_identity), &[Adam],
        shown as |cell| Some(Value::Integer(cell.train_cells() as u64));

    /// A trial ends when its mean squared error on the test set, or a baseline's share of
    /// misplaced features, falls below this
    threshold: f64 = 0.05, Positive, UnlessDefault, SYNTHETIC;

    /// Size of the fixed test set, which does not count as samples used
    test_size: usize = 8192, up_to(1 << 20), UnlessDefault, NETWORKS;

    /// Relative growth in samples from one test to the next; 0 tests after every step
    resolution: f64 = 0.01, UnitInterval, UnlessDefault, SYNTHETIC;

    /// The budget: a trial that has not reached the threshold by then is exhausted
    max_samples: u64 = 10_000_000, up_to(1_000_000_000_000_000), Never, SYNTHETIC,
        but Cell { trainer: Spectral | Covariance, .. } => 100_000;
}

/// The parameters that the defaults of others depend on, in the order that they are settled.
pub(crate) const DECIDING: [&str; 2] = ["trainer", "init"];

/// Ways to give the strength of the signal, of which a cell has one.
pub(crate) const SIGNAL_KEYS: [&str; 3] = ["delta", "v_sum", "mean"];

words! {
    /// The family of the noise that multiplies a feature's latent bit.
    Model {
        /// ±1.
        Bsc = "bsc",
        Gaussian = "gaussian",
        Uniform = "uniform",
        /// The mean, plus or minus the standard deviation.
        Rademacher = "rademacher",
    }
}

words! {
    /// The learning algorithm.
    Trainer {
        Sgd = "sgd",
        Layerwise = "layerwise",
        Spectral = "spectral",
        Covariance = "covariance",
        Adam = "adam",
    }
}

words! {
    /// How the weights start.
    Init {
        Uniform = "uniform",
        Gaussian = "gaussian",
        Constant = "constant",
    }
}
