//! The parameters whose values are words.

use crate::values::field::words;

words! {
    /// The rule that turns gradients into steps, as in `torch.optim`.
    Optimizer {
        Sgd = "sgd",
        Adam = "adam",
        /// Adam whose weight decay is apart from the gradient.
        AdamW = "adamw",
    }
}

words! {
    /// What training minimises, for an output ŷ and a label y.
    Loss {
        /// (ŷ - y)².
        Squared = "squared",
        /// max(0, 1 - yŷ).
        Hinge = "hinge",
        /// ln(1 + e^(-yŷ)).
        Logistic = "logistic",
    }
}

words! {
    /// What the threshold applies to.
    Metric {
        Loss = "loss",
        /// The share of samples with yŷ ≤ 0.
        Error = "error",
    }
}

words! {
    /// The layers that stay as they start.
    Frozen {
        None = "none",
        Hidden = "hidden",
        Output = "output",
    }
}

words! {
    /// A learning algorithm. It dereferences to its [`Description`](crate::trainers::Description).
    Trainer {
        Sgd = "sgd",
        Layerwise = "layerwise",
        Spectral = "spectral",
        Covariance = "covariance",
        Adam = "adam",
        Command = "command",
    }
}

words! {
    /// How features follow from latents. It dereferences to its [`DataModel`](crate::DataModel).
    Model {
        /// ±1.
        Bsc = "bsc",
        Gaussian = "gaussian",
        Uniform = "uniform",
        /// The mean, plus or minus the standard deviation.
        Rademacher = "rademacher",
        /// Normal features, whose latents are their projections on the clusters.
        Spiked = "spiked",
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

words! {
    /// How a trial is computed. A campaign settles `auto`, so a cell that is not `Reduced` is computed directly.
    Simulation {
        Auto = "auto",
        Direct = "direct",
        Reduced = "reduced",
    }
}
