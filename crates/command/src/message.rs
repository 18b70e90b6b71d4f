//! What a child may say.

use std::collections::BTreeMap;

use latentsweep_common::{Environment, LOSS, MAX_SAMPLES, shortened_to};
use serde::Deserialize;
use serde_json::Value;

/// How much of the program's own words a reason quotes.
pub(crate) const SHOWN_CHARS: usize = 160;

/// Numbers by name. `None` stands for one that is not finite.
pub(crate) type Readings = BTreeMap<String, Option<f64>>;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Message {
    /// Its readings hold the loss. If that is `None`, training has diverged.
    Report {
        samples: u64,
        readings: Readings,
    },
    Done {
        samples: Option<u64>,
        readings: Readings,
    },
    Saved(bool),
    Ready,
    /// The trial has raised this exception.
    Error(String),
    Note(Note),
}

/// A message that may come at any time, and is not answered.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Note {
    /// For the user.
    Warning(String),
    /// A program that sends this keeps its trials apart, as the Python package does.
    Environment(Environment),
    /// The trial has work left after it is stopped.
    Finishes,
}

/// Unknown fields are ignored, so that a program can serve later releases too.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    samples: Option<f64>,
    loss: Option<f64>,
    metrics: Option<Readings>,
    done: bool,
    ready: bool,
    saved: Option<bool>,
    warning: Option<String>,
    error: Option<String>,
    environment: Option<Environment>,
    finishes: bool,
}

impl Message {
    /// The error follows the words "the program".
    pub(crate) fn parse(line: &[u8]) -> Result<Self, String> {
        read(line).map_err(|cause| {
            let text = String::from_utf8_lossy(line);
            let is_not_finite = text.contains("NaN") || text.contains("Infinity");
            let hint = if is_not_finite { "; JSON has null for that" } else { "" };
            format!("sent a malformed message ({cause}{hint}): {}", shortened_to(text.trim(), SHOWN_CHARS))
        })
    }
}

fn read(line: &[u8]) -> Result<Message, String> {
    let object: serde_json::Map<String, Value> =
        serde_json::from_slice(line).map_err(|error| error.to_string())?;
    let has_loss = object.contains_key("loss");
    let fields: Fields = serde_json::from_value(object.into()).map_err(|error| error.to_string())?;
    let is_count = |samples: f64| samples.fract() == 0.0 && (0.0..=MAX_SAMPLES as f64).contains(&samples);
    if !fields.samples.is_none_or(is_count) {
        return Err("`samples` must be a whole number from 0 to 10^15".into());
    }
    let samples = fields.samples.map(|samples| samples as u64);
    let mut readings = fields.metrics.clone().unwrap_or_default();
    readings.extend(has_loss.then(|| (LOSS.to_owned(), fields.loss)));
    match fields {
        Fields { done: true, .. } => Ok(Message::Done { samples, readings }),
        _ if let Some(samples) = samples.filter(|_| has_loss) => Ok(Message::Report { samples, readings }),
        Fields { saved: Some(saved), .. } => Ok(Message::Saved(saved)),
        Fields { ready: true, .. } => Ok(Message::Ready),
        Fields { warning: Some(warning), .. } => Ok(Message::Note(Note::Warning(warning))),
        Fields { environment: Some(versions), .. } => Ok(Message::Note(Note::Environment(versions))),
        Fields { finishes: true, .. } => Ok(Message::Note(Note::Finishes)),
        Fields { error: Some(error), .. } => Ok(Message::Error(error)),
        _ => Err("it needs `samples` and `loss`, or a field such as `done`, `saved` or `ready`".into()),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn report(samples: u64, loss: Option<f64>, others: &[(&str, Option<f64>)]) -> Message {
        let readings =
            others.iter().copied().chain([(LOSS, loss)]).map(|(name, value)| (name.to_owned(), value));
        Message::Report { samples, readings: readings.collect() }
    }

    #[test]
    fn each_message_is_read() {
        for (line, message) in [
            (r#"{"samples": 64, "loss": 0.30000000000000004}"#, report(64, Some(0.1 + 0.2), &[])),
            (r#"{"samples": 6.4e1, "loss": null, "later": 1}"#, report(64, None, &[])),
            (
                r#"{"samples": 1, "loss": -2, "metrics": {"b": 1, "a": null}}"#,
                report(1, Some(-2.0), &[("a", None), ("b", Some(1.0))]),
            ),
            (r#"{"done": true}"#, Message::Done { samples: None, readings: Readings::new() }),
            (r#"{"saved": false}"#, Message::Saved(false)),
            ("{\"ready\": true}\r\n", Message::Ready),
        ] {
            assert_eq!(Message::parse(line.as_bytes()), Ok(message));
        }
    }

    #[test]
    fn a_malformed_message_is_explained() {
        for (line, cause) in [
            (r#"{"samples": 1, "loss": NaN}"#, "JSON has null"),
            (r#"{"samples": 1}"#, "needs `samples` and `loss`"),
            (r#"{"samples": 1.5, "loss": 1}"#, "whole number"),
            (r#"{"samples": -1, "loss": 1}"#, "whole number"),
            (r#"{"samples": 1, "loss": "low"}"#, "invalid type"),
            ("[1, 0.5]", "expected a map"),
        ] {
            let error = Message::parse(line.as_bytes()).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_report_arrives_to_the_last_bit(samples in 0..=MAX_SAMPLES, loss in proptest::num::f64::NORMAL) {
            let message = Message::parse(format!(r#"{{"samples":{samples},"loss":{loss:?}}}"#).as_bytes());
            prop_assert_eq!(message, Ok(report(samples, Some(loss), &[])));
        }

        #[test]
        fn noise_gives_a_short_and_printable_reason(line in proptest::collection::vec(any::<u8>(), 0..400)) {
            let reason = Message::parse(&line).unwrap_err();
            prop_assert!(reason.len() < 1000 && !reason.contains(char::is_control));
        }
    }
}
