//! What a trial found, stated so that no budget changes it.

use super::metrics::Metrics;

/// Raised by any release that alters the bits of a trial.
pub const NUMERICS: u32 = 1;

/// A fact about one trial. `samples` counts training samples only.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fact {
    Reached {
        samples: u64,
        loss: f64,
    },
    Diverged {
        samples: u64,
    },
    /// A trial without a threshold came to its end, and its outcome has metrics.
    Completed {
        samples: u64,
    },
    /// A program's own loop came to its end without reaching the threshold.
    Ended {
        samples: u64,
    },
    /// Neither reached nor diverged at or before `samples`.
    Survived {
        samples: u64,
    },
}

/// How a campaign reads a trial, given its own budget.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TrialStatus {
    Reached {
        samples: u64,
        /// For a user's program, the samples at its last report that failed, or 0. It crossed after that.
        before: Option<u64>,
        loss: f64,
    },
    /// `samples` is the budget, or fewer if a program's own loop ended first.
    Exhausted {
        samples: u64,
    },
    Diverged {
        samples: u64,
    },
    Completed {
        samples: u64,
    },
    Pending,
    Running,
    Failed,
}

/// One point of a learning curve: the mean loss of the fresh batches since the previous point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CurvePoint {
    pub samples: u64,
    pub loss: f32,
}

/// A fact, and the arithmetic that produced it.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub fact: Fact,
    /// Those that the trial ended with. One that only survived has just those that its program returned.
    pub metrics: Metrics,
    pub numerics: u32,
}

/// Where and how fast an outcome was computed. It never affects a result.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Provenance {
    pub seconds: f64,
    pub host: String,
    pub version: String,
    /// `cpu`, or the name of the GPU on which the trial ended. It is empty if the worker did not say.
    pub device: String,
}

/// Where a trial that has crashed is worth another attempt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Retry {
    #[default]
    Anywhere,
    /// Its program raised an exception, which only another host or card might not.
    Elsewhere,
    /// This worker lacks the campaign's data. That costs no attempt, and it gets no more of those trials.
    OnOtherWorkers,
    Never,
}

/// What becomes of an outcome that arrives for a trial which already has one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Replaces,
    Redundant,
    /// Both cannot be true, so some hardware or software is faulty. The first one stays.
    Contradicts,
}

impl Fact {
    pub fn samples(self) -> u64 {
        match self {
            Self::Reached { samples, .. }
            | Self::Diverged { samples }
            | Self::Completed { samples }
            | Self::Ended { samples }
            | Self::Survived { samples } => samples,
        }
    }

    /// Whether no larger budget can change it.
    pub fn is_final(self) -> bool {
        !matches!(self, Self::Survived { .. })
    }

    /// The finding under `budget`, or `None` if that budget needs more training.
    pub fn finding(self, budget: u64) -> Option<TrialStatus> {
        match self {
            Self::Reached { samples, loss } if samples <= budget => {
                Some(TrialStatus::Reached { samples, before: None, loss })
            }
            Self::Diverged { samples } if samples <= budget => Some(TrialStatus::Diverged { samples }),
            Self::Completed { samples } if samples <= budget => Some(TrialStatus::Completed { samples }),
            Self::Ended { samples } => Some(TrialStatus::Exhausted { samples: samples.min(budget) }),
            Self::Survived { samples } if samples < budget => None,
            _ => Some(TrialStatus::Exhausted { samples: budget }),
        }
    }
}

impl Outcome {
    /// An outcome of this release's arithmetic, with no metrics.
    pub fn new(fact: Fact) -> Self {
        Self { fact, metrics: Metrics::default(), numerics: NUMERICS }
    }

    /// The metrics that a campaign with this budget sees.
    pub fn metrics_within(&self, budget: u64) -> Metrics {
        if self.fact.samples() <= budget { self.metrics.clone() } else { Metrics::default() }
    }

    /// Judges this newcomer against the outcome already `stored`.
    pub fn against(&self, stored: &Self) -> Verdict {
        if self.numerics != stored.numerics {
            return if self.numerics > stored.numerics { Verdict::Replaces } else { Verdict::Redundant };
        }
        let (new, old) = (self.fact, stored.fact);
        match (new.is_final(), old.is_final()) {
            (_, false) if new.samples() > old.samples() => Verdict::Replaces,
            (false, false) => Verdict::Redundant,
            (false, true) if new.samples() < old.samples() => Verdict::Redundant,
            (true, true) if self == stored => Verdict::Redundant,
            _ => Verdict::Contradicts,
        }
    }
}

impl TrialStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::Reached { .. } => "reached",
            Self::Exhausted { .. } => "exhausted",
            Self::Diverged { .. } => "diverged",
            Self::Completed { .. } => "completed",
            Self::Pending => "pending",
            Self::Running => "running",
            Self::Failed => "failed",
        }
    }

    /// What a finding shows of its trial.
    pub fn fact(self) -> Option<Fact> {
        match self {
            Self::Reached { samples, loss, .. } => Some(Fact::Reached { samples, loss }),
            Self::Exhausted { samples } => Some(Fact::Survived { samples }),
            Self::Diverged { samples } => Some(Fact::Diverged { samples }),
            Self::Completed { samples } => Some(Fact::Completed { samples }),
            Self::Pending | Self::Running | Self::Failed => None,
        }
    }

    /// The samples spent, which only a finding has.
    pub fn samples(self) -> Option<u64> {
        match self {
            Self::Reached { samples, .. }
            | Self::Completed { samples }
            | Self::Exhausted { samples }
            | Self::Diverged { samples } => Some(samples),
            Self::Pending | Self::Running | Self::Failed => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const REACHED: Fact = Fact::Reached { samples: 640, loss: 0.04 };
    const DIVERGED: Fact = Fact::Diverged { samples: 640 };

    fn survived(samples: u64) -> Fact {
        Fact::Survived { samples }
    }

    #[test]
    fn anything_beyond_the_budget_reads_as_exhausted() {
        assert_eq!(
            REACHED.finding(640),
            Some(TrialStatus::Reached { samples: 640, before: None, loss: 0.04 })
        );
        assert_eq!(DIVERGED.finding(640), Some(TrialStatus::Diverged { samples: 640 }));
        for fact in [REACHED, DIVERGED, survived(639), survived(640)] {
            assert_eq!(fact.finding(639), Some(TrialStatus::Exhausted { samples: 639 }));
        }
        assert_eq!(survived(639).finding(640), None);
    }

    #[test]
    fn a_stronger_fact_replaces_and_an_impossible_one_contradicts() {
        use Verdict::*;
        for (new, old, verdict) in [
            (REACHED, survived(639), Replaces),
            (survived(2), survived(1), Replaces),
            (survived(1), survived(2), Redundant),
            (survived(639), DIVERGED, Redundant),
            (REACHED, REACHED, Redundant),
            (REACHED, survived(640), Contradicts),
            (survived(640), REACHED, Contradicts),
            (REACHED, DIVERGED, Contradicts),
            (Fact::Reached { samples: 640, loss: 0.03 }, REACHED, Contradicts),
        ] {
            assert_eq!(Outcome::new(new).against(&Outcome::new(old)), verdict, "{new:?} against {old:?}");
        }
    }

    #[test]
    fn different_numerics_never_contradict() {
        let (old, new) =
            (Outcome::new(REACHED), Outcome { numerics: NUMERICS + 1, ..Outcome::new(DIVERGED) });
        assert_eq!(new.against(&old), Verdict::Replaces);
        assert_eq!(old.against(&new), Verdict::Redundant);
    }
}
