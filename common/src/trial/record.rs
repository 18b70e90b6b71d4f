//! Everything that is kept of a finished trial, and what a campaign sees of it under its own budget.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Trial;
use super::metrics::{LOSS, Metrics};
use super::outcome::{CurvePoint, Fact, Outcome, Provenance, TrialStatus, Verdict};
use crate::cell::MAX_SAMPLES;
use crate::values::dataset::DatasetId;

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub trial: Trial,
    pub outcome: Outcome,
    pub curve: Vec<CurvePoint>,
    pub provenance: Provenance,
    pub attachments: Attachments,
}

/// The versions of the interpreter and of the packages that a program imported, by name.
pub type Environment = BTreeMap<String, String>;

/// What a user's program leaves besides its outcome. A built-in trial has none of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Attachments {
    /// Each metric at each point of the curve, the loss included. `None` stands where it was not a number.
    pub series: BTreeMap<String, Vec<Option<f64>>>,
    pub environment: Environment,
    /// The end of what it printed.
    pub log: String,
    /// The files that it left in its working folder, by path. An empty file has no stored content.
    pub files: BTreeMap<String, Option<DatasetId>>,
    /// The paths of those that were past a limit.
    pub dropped: Vec<String>,
}

/// What a campaign reads of one trial.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub status: TrialStatus,
    pub metrics: Metrics,
}

/// Whether a program's report at `samples` stays in its curve, after the last one that did.
///
/// Every report stays at the default resolution, and no curve has 4,000 points.
pub fn is_lasting(samples: u64, last: u64) -> bool {
    samples > last + last / 128
}

/// The indices of the points that a program's curve would have under any budget. Its last two may be others.
pub fn lasting_points(curve: &[CurvePoint]) -> impl Iterator<Item = usize> {
    let mut last = 0;
    (0..curve.len()).filter(move |&at| {
        let stays = is_lasting(curve[at].samples, last);
        last = if stays { curve[at].samples } else { last };
        stays
    })
}

impl Attachments {
    /// JSON, or nothing if there are none.
    pub fn encode(&self) -> String {
        if *self == Self::default() { String::new() } else { serde_json::to_string(self).unwrap_or_default() }
    }

    pub fn decode(text: &str) -> Option<Self> {
        if text.is_empty() { Some(Self::default()) } else { serde_json::from_str(text).ok() }
    }

    /// The ids under which the store holds the content of its files.
    pub fn stored_files(&self) -> impl Iterator<Item = DatasetId> {
        self.files.values().flatten().copied()
    }

    /// Whether it ran on another version of anything in `environment`.
    pub fn ran_elsewhere(&self, environment: &Environment) -> bool {
        self.environment.iter().any(|(name, ours)| environment.get(name).is_some_and(|theirs| theirs != ours))
    }

    fn metrics_at(&self, point: usize) -> impl Iterator<Item = (&str, f64)> {
        self.series.iter().filter_map(move |(name, values)| Some((name.as_str(), (*values.get(point)?)?)))
    }
}

impl Record {
    /// Judges this newcomer against the outcome already `stored`.
    pub fn against(&self, stored: &Outcome) -> Verdict {
        let (new, old) = (self.outcome.fact.is_final(), stored.fact.is_final());
        match self.outcome.against(stored) {
            // A program need not repeat, so one run may end where another went on. The one that ended says more.
            Verdict::Contradicts if !self.trial.cell.trainer.repeats && new != old => {
                if new {
                    Verdict::Replaces
                } else {
                    Verdict::Redundant
                }
            }
            verdict => verdict,
        }
    }

    /// The part of the curve that a finding of so many `samples` shows.
    pub fn curve_within(&self, samples: u64) -> &[CurvePoint] {
        // Real data has no budget, and its curve counts each example once an epoch.
        let has_budget = self.trial.cell.trainer.takes("max_samples");
        &self.curve[..self.curve.partition_point(|point| !has_budget || point.samples <= samples)]
    }

    pub fn last_loss(&self, samples: u64) -> Option<f32> {
        self.curve_within(samples).last().map(|point| point.loss)
    }

    /// The finding under `budget`, or `None` if that budget needs more training.
    ///
    /// For a user's program it says more than [`Fact::finding`], since the curve holds the program's reports.
    pub fn finding(&self, budget: u64) -> Option<Finding> {
        let (fact, ending) = (self.outcome.fact, &self.outcome.metrics);
        let status = fact.finding(budget)?;
        if self.trial.cell.trainer.is_built_in() {
            return Some(Finding { status, metrics: self.outcome.metrics_within(budget) });
        }
        let earlier = self.curve.iter().rfind(|point| point.samples < fact.samples());
        let before = earlier.map_or(0, |point| point.samples);
        let status = match fact {
            // A report beyond the budget counts if it was the first there, since the crossing may lie within it.
            Fact::Reached { samples, loss } if before < budget => {
                TrialStatus::Reached { samples, before: Some(before), loss }
            }
            // Store format 2 says in this way that a loop ended without reaching.
            Fact::Survived { samples: MAX_SAMPLES } => TrialStatus::Exhausted { samples: before.min(budget) },
            _ => status,
        };
        let metrics = if fact.is_final() && status.samples() == Some(fact.samples()) {
            // Store format 2 has the loss of a completed trial only in its curve.
            let lacks_loss = matches!(fact, Fact::Completed { .. }) && self.attachments.series.is_empty();
            let last = self.curve.last().filter(|last| lacks_loss && last.samples == fact.samples());
            Metrics::new(ending.iter().chain(last.map(|last| (LOSS, last.loss.into()))))
        } else {
            let point = lasting_points(&self.curve).take_while(|&at| self.curve[at].samples <= budget).last();
            let mut merged: BTreeMap<_, _> =
                point.into_iter().flat_map(|at| self.attachments.metrics_at(at)).collect();
            // What a program returned when it was stopped holds only for the budget that stopped it.
            if !fact.is_final() && self.trial.cell.max_samples == budget {
                for (name, value) in ending.iter() {
                    merged.insert(name, value);
                }
            }
            Metrics::new(merged)
        };
        Some(Finding { status, metrics: metrics.unwrap_or_default() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cell::Cell;
    use crate::cell::choices::Trainer;

    /// A program that reported at 100, 200 and 300 samples.
    fn record(fact: Fact, metrics: &str) -> Record {
        let series = [("loss", [0.5, 0.25, 0.125]), ("f1", [1.0, 2.0, 3.0])];
        Record {
            trial: Trial { cell: Cell { max_samples: 250, ..Cell::for_trainer(Trainer::Command) }, seed: 0 },
            outcome: Outcome { metrics: metrics.parse().unwrap(), ..Outcome::new(fact) },
            curve: [1, 2, 3].map(|n| CurvePoint { samples: 100 * n, loss: 0.5_f32.powi(n as i32) }).into(),
            provenance: Provenance::default(),
            attachments: Attachments {
                series: series.map(|(name, values)| (name.into(), values.map(Some).into())).into(),
                ..Attachments::default()
            },
        }
    }

    fn seen(record: &Record, budget: u64) -> (TrialStatus, String) {
        record.finding(budget).map(|found| (found.status, found.metrics.to_string())).unwrap()
    }

    fn exhausted(samples: u64, metrics: &str) -> (TrialStatus, String) {
        (TrialStatus::Exhausted { samples }, metrics.into())
    }

    #[test]
    fn a_crossing_lies_after_the_last_report_that_failed() {
        for (samples, before) in [(300, 200), (100, 0)] {
            let (status, _) = seen(&record(Fact::Reached { samples, loss: 0.1 }, ""), 1000);
            assert_eq!(status, TrialStatus::Reached { samples, before: Some(before), loss: 0.1 });
        }
        let late = record(Fact::Reached { samples: 300, loss: 0.1 }, "");
        assert_eq!([201, 200].map(|budget| seen(&late, budget).0.name()), ["reached", "exhausted"]);
    }

    #[test]
    fn a_budget_sees_the_last_report_within_it() {
        let ended = record(Fact::Ended { samples: 300 }, "f1=3 loss=0.125");
        assert_eq!(seen(&ended, 1000), exhausted(300, "f1=3.0 loss=0.125"));
        assert_eq!(seen(&ended, 299), exhausted(299, "f1=2.0 loss=0.25"));
        assert_eq!(seen(&ended, 99), exhausted(99, ""));
        let stopped = record(Fact::Survived { samples: 300 }, "test=7");
        assert_eq!(seen(&stopped, 250), exhausted(250, "f1=2.0 loss=0.25 test=7.0"));
        assert_eq!(seen(&stopped, 100), exhausted(100, "f1=1.0 loss=0.5"));
    }

    #[test]
    fn outcomes_of_format_2_are_corrected_from_their_curves() {
        let old = |fact| Record { attachments: Attachments::default(), ..record(fact, "") };
        assert_eq!(seen(&old(Fact::Survived { samples: MAX_SAMPLES }), 10_000_000), exhausted(300, ""));
        assert_eq!(seen(&old(Fact::Completed { samples: 300 }), 1000).1, "loss=0.125");
    }

    #[test]
    fn a_program_that_ends_sooner_than_an_earlier_run_is_believed() {
        let (reached, survived) =
            (Fact::Reached { samples: 290, loss: 0.1 }, Fact::Survived { samples: 300 });
        assert_eq!(record(reached, "").against(&Outcome::new(survived)), Verdict::Replaces);
        assert_eq!(record(survived, "").against(&Outcome::new(reached)), Verdict::Redundant);
    }
}
