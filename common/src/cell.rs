//! The one declaration of the parameters. Parsing, help, keys, columns and docs follow from it.
//!
//! Defaults are frozen: a key omits them, so changing one would change what stored outcomes mean.

use crate::parameter::Keyed::{Always, By, Never, UnlessDefault};
use crate::parameter::parameters;
use crate::target::Target;
use crate::value::Domain::{self, Positive, UnitInterval};
use crate::value::words;

pub(crate) const MAX_LATENTS: usize = 16;

parameters! {
    /// How a feature follows from its latent bit: flipped with probability delta (`bsc`), or
    /// multiplied by a normal with the same mean and variance as that flip (`gaussian`)
    model: Model = Model::Bsc, Model::DOMAIN, UnlessDefault;

    /// Number of features, split evenly among the latent bits
    d: usize = 300, up_to(1_000_000), UnlessDefault;

    /// Noise level; at 0.5 the features carry no signal
    delta: f64 = 0.2, UnitInterval, UnlessDefault;

    /// Number of latent bits
    latents: usize = 3, up_to(MAX_LATENTS as u64), UnlessDefault;

    /// The label, as a function of the latent bits; a tied majority is +1
    target: Target = Target::Parity, Target::DOMAIN, By(|cell| cell.target.identity(cell.latents));

    /// The learning algorithm; `sgd` updates both layers on every fresh batch
    trainer: Trainer = Trainer::Sgd, Trainer::DOMAIN, Always;

    /// Number of hidden units
    width: usize = 1000, up_to(100_000), UnlessDefault;

    /// Nonlinearity of the hidden units
    activation: Activation = Activation::Relu, Activation::DOMAIN, UnlessDefault;

    /// Learning rate, applied to the gradient of the batch's mean squared error
    lr: f64 = 0.001, Positive, UnlessDefault;

    /// Samples in each step
    batch: usize = 64, up_to(1 << 16), UnlessDefault;

    /// A trial ends when its mean squared error on the test set falls below this
    threshold: f64 = 0.05, Positive, UnlessDefault;

    /// Size of the fixed test set, which does not count as samples used
    test_size: usize = 8192, up_to(1 << 20), UnlessDefault;

    /// Relative growth in samples from one test to the next; 0 tests after every step
    resolution: f64 = 0.01, UnitInterval, UnlessDefault;

    /// The budget: a trial that has not reached the threshold by then is exhausted
    max_samples: u64 = 10_000_000, up_to(1_000_000_000_000_000), Never;
}

pub(crate) const fn up_to(max: u64) -> Domain {
    Domain::Integer { min: 1, max }
}

words! {
    /// The distribution of the features, given the latent bits.
    Model {
        Bsc = "bsc",
        Gaussian = "gaussian",
    }
}

words! {
    /// The learning algorithm.
    Trainer {
        Sgd = "sgd",
    }
}

words! {
    /// The nonlinearity of the hidden layer.
    Activation {
        Relu = "relu",
    }
}
