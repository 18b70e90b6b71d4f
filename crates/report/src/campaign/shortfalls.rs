//! How figures mark the trials and cells that have no value.

use latentsweep_plot::{Colour, Mark, Marker};
use latentsweep_statistics::Shortfall;

/// Stands in a figure that has nothing else to show.
pub(super) const NOTHING_YET: &str = "No trial has finished yet";

pub(super) fn marker(shortfall: Shortfall) -> Marker {
    match shortfall {
        Shortfall::Budget | Shortfall::Ended => Marker::Above,
        Shortfall::BelowBayes | Shortfall::Unreported => Marker::Box,
        Shortfall::Diverged => Marker::Cross,
    }
}

pub(super) fn legend(shortfall: Shortfall) -> &'static str {
    match shortfall {
        Shortfall::Budget => "out of budget",
        Shortfall::Ended => "ended",
        Shortfall::BelowBayes => "unreachable",
        Shortfall::Diverged => "diverged",
        Shortfall::Unreported => "not reported",
    }
}

/// A sentence for a caption.
pub(super) fn meaning(shortfall: Shortfall) -> &'static str {
    match shortfall {
        Shortfall::Budget => "An open triangle means that the budget ran out.",
        Shortfall::Ended => "An open triangle means that a loop ended there without reaching.",
        Shortfall::BelowBayes => {
            "An open square means that the threshold is below the Bayes loss, so no budget would reach it."
        }
        Shortfall::Diverged => "A cross means that training diverged.",
        Shortfall::Unreported => "An open square means that a trial did not report this metric.",
    }
}

pub(super) fn points(points: Vec<[f64; 2]>, colour: Colour, marker: Marker, size: f64) -> Mark {
    Mark::Points { points, colour, marker, size, opacity: 1.0 }
}
