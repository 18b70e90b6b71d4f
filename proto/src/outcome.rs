//! Outcomes to and from the wire, where nothing is trusted.

use latentsweep_common::{CurvePoint, Fact, NUMERICS, Outcome, Provenance, Record, Trial};
use prost::Message;

use crate::{MAX_HOLDINGS, MAX_LABEL_BYTES, MAX_REASON_BYTES, printable, v1};

const MAX_CURVE_POINTS: usize = 4096;

/// Leaves a worker's holdings and crashes room in the 4 MiB of a message.
const OUTCOME_BYTES_PER_REQUEST: usize = 2 << 20;

/// How many of the leading `outcomes` fit in one request.
pub fn outcomes_in_one_request(outcomes: &[v1::Outcome]) -> usize {
    let sizes = outcomes.iter().scan(0, |total, outcome| {
        *total += outcome.encoded_len();
        Some(*total)
    });
    sizes.take(MAX_HOLDINGS).take_while(|&total| total <= OUTCOME_BYTES_PER_REQUEST).count()
}

impl From<Record> for v1::Outcome {
    fn from(record: Record) -> Self {
        let (fact, loss, accuracy, balanced_accuracy) = match record.outcome.fact {
            Fact::Reached { loss, .. } => (v1::Fact::Reached, loss, 0.0, 0.0),
            Fact::Diverged { .. } => (v1::Fact::Diverged, 0.0, 0.0, 0.0),
            Fact::Survived { .. } => (v1::Fact::Survived, 0.0, 0.0, 0.0),
            Fact::Completed { accuracy, balanced_accuracy, .. } => {
                (v1::Fact::Completed, 0.0, accuracy, balanced_accuracy)
            }
        };
        Self {
            trial: record.trial.to_string(),
            fact: fact.into(),
            samples: record.outcome.fact.samples(),
            loss,
            accuracy,
            balanced_accuracy,
            numerics: record.outcome.numerics,
            curve_samples: record.curve.iter().map(|point| point.samples).collect(),
            curve_losses: record.curve.iter().map(|point| point.loss).collect(),
            seconds: record.provenance.seconds,
            host: record.provenance.host,
            version: record.provenance.version,
        }
    }
}

impl TryFrom<v1::Outcome> for Record {
    /// Why the outcome cannot be true.
    type Error = String;

    fn try_from(outcome: v1::Outcome) -> Result<Self, String> {
        let trial = outcome
            .trial
            .parse::<Trial>()
            .map_err(|error| printable(&error.to_string(), MAX_REASON_BYTES))?;
        let v1::Outcome { samples, loss, accuracy, balanced_accuracy, numerics, seconds, .. } = outcome;
        let is_share = |value: f64| (0.0..=1.0).contains(&value);
        let fact = match outcome.fact() {
            v1::Fact::Diverged => Fact::Diverged { samples },
            fact if (fact == v1::Fact::Completed) != trial.cell.dataset.is_some() => {
                return Err("a trial on real data completes or diverges, and no other completes".into());
            }
            v1::Fact::Completed if is_share(accuracy) && is_share(balanced_accuracy) => {
                Fact::Completed { samples, accuracy, balanced_accuracy }
            }
            v1::Fact::Completed => return Err("an accuracy is from 0 to 1".into()),
            v1::Fact::Reached if (0.0..trial.cell.threshold).contains(&loss) => {
                Fact::Reached { samples, loss }
            }
            v1::Fact::Reached => return Err(format!("a loss of {loss} has not reached the threshold")),
            v1::Fact::Survived => Fact::Survived { samples },
            v1::Fact::Unspecified => return Err("it states no fact".into()),
        };
        if !(1..=trial.cell.max_samples).contains(&samples) {
            return Err(format!("{samples} samples is not within its budget"));
        }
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
            outcome: Outcome { fact, numerics },
            curve: points.map(|(samples, loss)| CurvePoint { samples, loss }).collect(),
            provenance: Provenance {
                seconds,
                host: printable(&outcome.host, MAX_LABEL_BYTES),
                version: printable(&outcome.version, MAX_LABEL_BYTES),
            },
        })
    }
}

#[cfg(test)]
mod tests {
    use latentsweep_common::Cell;

    use super::*;

    fn record() -> Record {
        Record {
            trial: Trial { cell: Cell::default(), seed: 3 },
            outcome: Outcome { fact: Fact::Reached { samples: 640, loss: 0.04 }, numerics: NUMERICS },
            curve: vec![CurvePoint { samples: 64, loss: 1.0 }],
            provenance: Provenance { seconds: 1.5, host: "node".into(), version: "1".into() },
        }
    }

    #[test]
    fn a_record_survives_the_wire() {
        assert_eq!(Record::try_from(v1::Outcome::from(record())), Ok(record()));
    }

    #[test]
    fn an_impossible_outcome_is_refused() {
        let faults: [fn(&mut v1::Outcome); 11] = [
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
