//! The keys of a campaign that are no part of a cell, for the reader, the help and the schema.

use super::limits::{MAX_PRIORITY, MAX_SEARCHED_CELLS, MAX_SEEDS, MAX_TRIALS, MAX_TUNE_SEEDS};

pub(super) const DEFAULT_SEEDS: u64 = 10;
pub(super) const DEFAULT_TUNE_SEEDS: u64 = 3;
pub(super) const DEFAULT_CANDIDATES: u64 = 64;
pub(super) const DEFAULT_PRIORITY: u64 = 1;

/// Each setting, what stands for its value in the help unless it has a default, and its meaning.
pub(super) const MEANINGS: [(&str, &str, &str); 17] = [
    ("seeds", "", "Trials in each cell, with seeds that count from 0"),
    ("seed", "3,7", "Which seeds, in place of how many"),
    ("precision", "P", "Add seeds to each cell until the median's interval is within this share of it"),
    ("max_seeds", "N", "The most seeds that precision gives a cell; by default 16 times seeds"),
    ("tune", "KEY,KEY", "Give each cell the values of these keys that need the fewest samples"),
    ("tune_seeds", "", "The seeds on which tune tries a candidate"),
    ("minimize", "METRIC", "Tune for the least of this metric, such as loss, in place of the samples"),
    ("maximize", "METRIC", "Tune for the most of this metric"),
    ("candidates", "", "How many values tune draws from uniform and log_uniform"),
    ("boundary", "KEY", "Search this axis for where half the seeds reach the threshold"),
    ("law", "FORMULA", "A law for reports to fit to the loss, such as E+A/N^a"),
    ("name", "NAME", "The name of a sweep, or of the campaign; by default, that of its file"),
    ("priority", "", "The campaign's weight when it shares workers"),
    ("target_accuracy", "A", "With a dataset, report the training size that reaches it"),
    ("params", "{KEY=VALUE}", "The parameters of your own program"),
    ("zip", "KEY,KEY", "Axes that advance together instead of being crossed"),
    ("exclude", "{KEY=VALUE}", "Cells to leave out"),
];

/// The settings that no sweep may have.
pub(super) const OF_THE_WHOLE: [&str; 3] = ["priority", "target_accuracy", "law"];

/// A setting that is one whole number, from 1 to `max`.
#[derive(Clone, Copy)]
pub(super) struct Count {
    pub(super) key: &'static str,
    pub(super) max: u64,
    pub(super) default: Option<u64>,
}

pub(super) fn count_named(key: &str) -> Option<Count> {
    let counts = [
        Count { key: "seeds", max: MAX_TRIALS, default: Some(DEFAULT_SEEDS) },
        Count { key: "max_seeds", max: MAX_SEEDS, default: None },
        Count { key: "tune_seeds", max: MAX_TUNE_SEEDS, default: Some(DEFAULT_TUNE_SEEDS) },
        Count { key: "candidates", max: MAX_SEARCHED_CELLS, default: Some(DEFAULT_CANDIDATES) },
        Count { key: "priority", max: MAX_PRIORITY, default: Some(DEFAULT_PRIORITY) },
    ];
    counts.into_iter().find(|count| count.key == key)
}
