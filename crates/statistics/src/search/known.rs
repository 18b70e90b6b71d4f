//! What a search may read of one trial.

use latentsweep_common::{
    Attachments, Campaign, CurvePoint, Fact, LOSS, Record, Sweep, TrialStatus, is_lasting, lasting_points,
};

/// What is stored of a trial, by the index of its cell in the group and the index of its seed.
pub type GroupFacts<'a> = &'a dyn Fn(usize, u64) -> Option<&'a Known>;

#[derive(Clone, Debug)]
pub struct Known {
    pub fact: Fact,
    /// Only where [`Known::needs_record`] says so.
    pub(super) record: Option<Box<Record>>,
}

impl Known {
    /// Whether the searches of a sweep read what its trials reported on the way, and not only how they ended.
    pub fn needs_record(sweep: &Sweep) -> bool {
        sweep.objective().is_some() || sweep.has_search() && sweep.commands().next().is_some()
    }

    /// Keeps as much of the record as the searches of `campaign` read.
    pub fn of(mut record: Record, campaign: &Campaign) -> Self {
        let objectives = campaign.sweeps().iter().filter_map(Sweep::objective);
        let metrics: Vec<_> = objectives.map(|objective| &objective.metric).collect();
        let mut series = record.attachments.series;
        series.retain(|name, _| metrics.contains(&name));
        record.attachments = Attachments { series, ..Attachments::default() };
        if metrics.is_empty() {
            record.curve = record.curve.split_off(record.curve.len().saturating_sub(2));
        }
        Self { fact: record.outcome.fact, record: Some(Box::new(record)) }
    }

    /// The status that the trial's row has under `budget`, unless that needs more training.
    pub fn finding(&self, budget: u64) -> Option<TrialStatus> {
        self.record.as_ref().map_or(self.fact.finding(budget), |record| Some(record.finding(budget)?.status))
    }
}

impl From<Fact> for Known {
    fn from(fact: Fact) -> Self {
        Self { fact, record: None }
    }
}

/// The value by which `tune` ranks a trial that was given `budget` of its `max_samples`. It is the same however much
/// further the trial has run since.
pub fn ranked_value(record: &Record, metric: &str, budget: u64, max_samples: u64) -> Option<f64> {
    let (cell, finding) = (&record.trial.cell, record.finding(budget)?);
    match finding.status {
        TrialStatus::Diverged { .. } => None,
        TrialStatus::Reached { loss, .. } if metric == LOSS => Some(loss),
        TrialStatus::Exhausted { .. } if cell.trainer.is_built_in() => loss_within(&record.curve, budget),
        // A program is stopped by its first report from the rung on, so that one counts.
        TrialStatus::Exhausted { samples } if samples == budget && budget < max_samples => {
            let rung = budget + u64::from(!cell.has_threshold());
            // That report is not in every curve if it follows another closely, which then stands for it.
            let point = lasting_points(&record.curve).find(|&at| !is_lasting(rung, record.curve[at].samples));
            match (point, record.outcome.fact) {
                (Some(point), _) => values(record, metric).take(point + 1).flatten().last(),
                (None, Fact::Diverged { .. }) => None,
                (None, _) => values(record, metric).flatten().last(),
            }
        }
        _ => finding.metrics.get(metric),
    }
}

/// The metric at each point of a program's curve.
pub(super) fn values<'a>(record: &'a Record, metric: &'a str) -> impl Iterator<Item = Option<f64>> + 'a {
    let series = record.attachments.series.get(metric);
    record.curve.iter().enumerate().map(move |(at, point)| match series {
        Some(series) => *series.get(at)?,
        None => (metric == LOSS).then_some(point.loss.into()),
    })
}

/// The final loss of a built-in trial that has spent its `budget`.
pub(crate) fn loss_within(curve: &[CurvePoint], budget: u64) -> Option<f64> {
    // Widening the `f32` would add digits that mean nothing.
    curve.iter().take_while(|point| point.samples <= budget).last()?.loss.to_string().parse().ok()
}
