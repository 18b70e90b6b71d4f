//! How a network learns: its optimiser, its loss, what is measured, and which layers move.

use crate::value::{Field, Value, words};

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

/// The size of a set that need not exist.
impl Field for Option<u64> {
    fn to_value(&self) -> Value {
        self.map_or(Value::Word("none"), Value::Integer)
    }

    fn from_value(value: &Value) -> Option<Self> {
        Some(u64::from_value(value))
    }
}
