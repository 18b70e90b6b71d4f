//! Outcomes to and from the wire, where nothing is trusted.

use latentsweep_common::{
    Attachments, Cell, CurvePoint, Fact, MAX_SAMPLES, Metrics, NUMERICS, Outcome, Provenance, Record, Retry,
    Trial,
};
use prost::Message;

use crate::{MAX_HOLDINGS, MAX_LABEL_BYTES, MAX_REASON_BYTES, one_line, v1};

const MAX_CURVE_POINTS: usize = 4096;

/// Two seconds' worth on a link of 1 Mbit/s, where a keep-alive ping would time out behind much more.
const OUTCOME_BYTES_PER_REQUEST: usize = 256 << 10;

/// How many of the leading `outcomes` fit in one request. The first always does.
pub fn outcomes_in_one_request(outcomes: &[v1::Outcome]) -> usize {
    let sizes = outcomes.iter().scan(0, |total, outcome| {
        *total += outcome.encoded_len();
        Some(*total)
    });
    let fitting = sizes.take(MAX_HOLDINGS).take_while(|&total| total <= OUTCOME_BYTES_PER_REQUEST).count();
    fitting.max(1).min(outcomes.len())
}

impl From<Record> for v1::Outcome {
    fn from(record: Record) -> Self {
        let (fact, loss) = match record.outcome.fact {
            Fact::Reached { loss, .. } => (v1::Fact::Reached, loss),
            Fact::Diverged { .. } => (v1::Fact::Diverged, 0.0),
            Fact::Survived { .. } => (v1::Fact::Survived, 0.0),
            Fact::Completed { .. } => (v1::Fact::Completed, 0.0),
            Fact::Ended { .. } => (v1::Fact::Ended, 0.0),
        };
        Self {
            trial: record.trial.to_string(),
            fact: fact.into(),
            samples: record.outcome.fact.samples(),
            loss,
            metrics: Some((&record.outcome.metrics).into()),
            attachments: record.attachments.encode(),
            numerics: record.outcome.numerics,
            curve_samples: record.curve.iter().map(|point| point.samples).collect(),
            curve_losses: record.curve.iter().map(|point| point.loss).collect(),
            seconds: record.provenance.seconds,
            host: record.provenance.host,
            version: record.provenance.version,
            device: record.provenance.device,
        }
    }
}

impl TryFrom<v1::Outcome> for Record {
    /// Why the outcome cannot be true.
    type Error = String;

    fn try_from(outcome: v1::Outcome) -> Result<Self, String> {
        let trial =
            outcome.trial.parse::<Trial>().map_err(|error| one_line(&error.to_string(), MAX_REASON_BYTES))?;
        let v1::Outcome { samples, loss, numerics, seconds, .. } = outcome;
        let fact = match outcome.fact() {
            v1::Fact::Diverged => Fact::Diverged { samples },
            v1::Fact::Completed => Fact::Completed { samples },
            v1::Fact::Ended => Fact::Ended { samples },
            v1::Fact::Reached => Fact::Reached { samples, loss },
            v1::Fact::Survived => Fact::Survived { samples },
            v1::Fact::Unspecified => return Err("it states no fact".into()),
        };
        let metrics = v1::Metrics::read(outcome.metrics.as_ref())?;
        let attachments =
            Attachments::decode(&outcome.attachments).ok_or("its attachments cannot be read")?;
        check_fact(&trial.cell, fact, &metrics)?;
        if !(1..=NUMERICS).contains(&numerics) {
            return Err(format!("this release does not know numerics {numerics}"));
        }
        if !(seconds.is_finite() && seconds >= 0.0) {
            return Err(format!("{seconds} is not a number of seconds"));
        }
        if outcome.curve_samples.len() != outcome.curve_losses.len()
            || outcome.curve_losses.len() > MAX_CURVE_POINTS
        {
            return Err(format!("a curve is two lists of one length, at most {MAX_CURVE_POINTS}"));
        }
        let points = outcome.curve_samples.into_iter().zip(outcome.curve_losses);
        Ok(Self {
            trial,
            attachments,
            outcome: Outcome { fact, metrics, numerics },
            curve: points.map(|(samples, loss)| CurvePoint { samples, loss }).collect(),
            provenance: Provenance {
                seconds,
                host: one_line(&outcome.host, MAX_LABEL_BYTES),
                version: one_line(&outcome.version, MAX_LABEL_BYTES),
                device: one_line(&outcome.device, MAX_LABEL_BYTES),
            },
        })
    }
}

/// Whether a trial of `cell` could have ended so.
fn check_fact(cell: &Cell, fact: Fact, metrics: &Metrics) -> Result<(), String> {
    // The user's program chooses its own metrics and losses, and may report after its budget.
    let is_users = !cell.trainer.is_built_in();
    let samples = if is_users { 0..=MAX_SAMPLES } else { 1..=cell.max_samples };
    let least_loss = if is_users { f64::MIN } else { 0.0 };
    let expected = if matches!(fact, Fact::Completed { .. }) { cell.trainer.metrics } else { &[] };
    let has_expected = metrics.iter().count() == expected.len()
        && metrics.iter().all(|(name, value)| expected.contains(&name) && (0.0..=1.0).contains(&value));
    match fact {
        Fact::Completed { .. } if cell.has_threshold() => {
            Err("a trial with a threshold never completes".into())
        }
        Fact::Reached { loss, .. }
            if !(cell.has_threshold() && (least_loss..cell.threshold).contains(&loss)) =>
        {
            Err(format!("a loss of {loss} has not reached the threshold"))
        }
        Fact::Ended { .. } if !(is_users && cell.has_threshold()) => {
            Err("only a program under a threshold ends by itself".into())
        }
        Fact::Survived { .. } if !cell.trainer.takes("max_samples") => {
            Err("a trial without a budget never survives it".into())
        }
        _ if !samples.contains(&fact.samples()) => {
            Err(format!("{} samples is not within its budget", fact.samples()))
        }
        _ if !is_users && !has_expected => Err(format!("its metrics must be the shares {expected:?}")),
        _ => Ok(()),
    }
}

impl From<&Metrics> for v1::Metrics {
    fn from(metrics: &Metrics) -> Self {
        Self { values: metrics.iter().map(|(name, value)| (name.to_owned(), value)).collect() }
    }
}

impl v1::Metrics {
    pub fn read(message: Option<&Self>) -> Result<Metrics, String> {
        let values = message.into_iter().flat_map(|message| &message.values);
        Metrics::new(values.map(|(name, &value)| (name.as_str(), value)))
    }
}

const RETRIES: [(Retry, v1::Retry); 4] = [
    (Retry::Anywhere, v1::Retry::Anywhere),
    (Retry::Elsewhere, v1::Retry::Elsewhere),
    (Retry::OnOtherWorkers, v1::Retry::OnOtherWorkers),
    (Retry::Never, v1::Retry::Never),
];

impl From<Retry> for v1::Retry {
    fn from(retry: Retry) -> Self {
        RETRIES.iter().find(|pair| pair.0 == retry).map_or(Self::Anywhere, |pair| pair.1)
    }
}

impl From<v1::Retry> for Retry {
    fn from(retry: v1::Retry) -> Self {
        RETRIES.iter().find(|pair| pair.1 == retry).map_or(Self::Anywhere, |pair| pair.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record() -> Record {
        Record {
            trial: Trial { cell: Cell::default(), seed: 3 },
            outcome: Outcome::new(Fact::Reached { samples: 640, loss: 0.04 }),
            attachments: Attachments { log: "epoch 1".into(), ..Attachments::default() },
            curve: vec![CurvePoint { samples: 64, loss: 1.0 }],
            provenance: Provenance {
                seconds: 1.5,
                host: "node".into(),
                version: "1".into(),
                device: "cpu".into(),
            },
        }
    }

    #[test]
    fn a_record_survives_the_wire() {
        assert_eq!(Record::try_from(v1::Outcome::from(record())), Ok(record()));
    }

    #[test]
    fn an_impossible_outcome_is_refused() {
        let faults: [fn(&mut v1::Outcome); 13] = [
            |outcome| outcome.fact = v1::Fact::Ended.into(),
            |outcome| outcome.attachments.truncate(5),
            |outcome| outcome.fact = v1::Fact::Completed.into(),
            |outcome| outcome.trial.push_str(" colour=red"),
            |outcome| outcome.fact = 9,
            |outcome| outcome.loss = f64::NAN,
            |outcome| outcome.loss = 0.05,
            |outcome| outcome.samples = 0,
            |outcome| outcome.samples = u64::MAX,
            |outcome| outcome.numerics = NUMERICS + 1,
            |outcome| outcome.seconds = f64::INFINITY,
            |outcome| outcome.curve_losses.clear(),
            |outcome| (outcome.curve_samples, outcome.curve_losses) = (vec![1; 5000], vec![1.0; 5000]),
        ];
        for (index, fault) in faults.iter().enumerate() {
            let mut outcome = record().into();
            fault(&mut outcome);
            assert!(Record::try_from(outcome).is_err(), "fault {index}");
        }
    }
}
