//! The errors of commands that ask about a campaign.

use latentsweep_common::printable;

pub(crate) const STOPPED_EARLY: &str =
    "A trial stops when it reaches its threshold; run with threshold=none to train each to max_samples.";

/// Why a campaign has no answer to what was asked of it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadChoice {
    #[error("the campaign has no sweep `{}`; it has {}", printable(.0), .1)]
    NoSweep(String, String),
    #[error("--where needs a key that the campaign sets, not `{}`; those are {}", printable(.0), .1)]
    NoKey(String, String),
    #[error("--where leaves no cell with {}", printable(.0))]
    NoCell(String),
    #[error("the rows have no column `{}`; they have {}", printable(.0), .1)]
    NoColumn(String, String),
    #[error("`{}` does not vary; {}", printable(.0), .1)]
    NoAxis(String, String),
    #[error("`{}` {}", printable(.0), printable(.1))]
    BadFormula(String, String),
    #[error(
        "`{}` is chosen by `tune`, so its values belong to cells that differ in other ways; run with tune=none \
         to measure along it",
        printable(.0)
    )]
    Tuned(String),
    #[error("{0}")]
    BadQuestion(String),
    #[error("a cell's row is about all of its seeds, so --where seed needs --trials or --curves")]
    SeedOfCell,
    #[error("the campaign has no `boundary`; add one, such as boundary=delta, and run it")]
    NoBoundary,
    #[error("--x and --by need different keys")]
    SameAxis,
    #[error(
        "these trials have no threshold, so they have no samples to reach it; name a metric with --metric; they have {0}"
    )]
    NoThreshold(String),
    #[error("no trial has ended with the metric `{}`; they have {}", printable(.0), .1)]
    NoMetric(String, String),
    #[error("no trial has a final loss. {STOPPED_EARLY}")]
    AllStopped,
    #[error("`max_samples` only cuts the same trials short, and does not change the samples that they need")]
    Budget,
    #[error("`{0}` has fewer than two values that are numbers; `compare` takes any key")]
    NotNumeric(&'static str),
    #[error("no line of cells varies in a quantity; --along takes any numeric key, and `compare` any key")]
    NothingToFit,
    #[error("only numbers vary, if anything; name the key to compare, as in `d` or `d=150,600`; {0}")]
    NothingToCompare(String),
    #[error("`{}` {}", .0, printable(.1))]
    BadValue(&'static str, String),
    #[error("no two cells differ only in those values of `{0}`")]
    NoPair(&'static str),
}
