//! How figures mark the trials and cells that have no value.

use latentsweep_plot::Marker;
use latentsweep_statistics::Shortfall;

pub(super) struct Sign {
    pub(super) marker: Marker,
    pub(super) legend: &'static str,
    /// A sentence for a caption.
    pub(super) meaning: &'static str,
}

pub(super) fn sign(shortfall: Shortfall) -> Sign {
    let (marker, legend, meaning) = match shortfall {
        Shortfall::Budget => {
            (Marker::Above, "out of budget", "An open triangle means that the budget ran out.")
        }
        Shortfall::Ended => {
            (Marker::Above, "ended", "An open triangle means that a loop ended there without reaching.")
        }
        Shortfall::BelowBayes => (
            Marker::Box,
            "unreachable",
            "An open square means that the threshold is below the Bayes loss, so no budget would reach it.",
        ),
        Shortfall::Diverged => (Marker::Cross, "diverged", "A cross means that training diverged."),
        Shortfall::Unreported | Shortfall::Failed => {
            (Marker::Box, "not reported", "An open square means that a trial did not report this metric.")
        }
    };
    Sign { marker, legend, meaning }
}
