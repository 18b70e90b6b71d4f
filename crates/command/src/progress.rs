//! What a child's messages mean for its trial. There is no I/O here.

use std::collections::BTreeMap;

use latentsweep_common::{Cell, CurvePoint, DatasetId, Fact, LOSS, MAX_SAMPLES, Metrics, is_lasting};
use serde::{Deserialize, Serialize};

use crate::{
    bundle::Archive,
    message::{Message, Readings},
};

/// The numbers in all of a trial's curves, which must fit in one message.
const MAX_SERIES_VALUES: usize = 130_000;

/// How a trial ended.
#[derive(Clone, Debug, PartialEq)]
pub struct Ending {
    pub fact: Fact,
    pub metrics: Metrics,
    pub curve: Vec<CurvePoint>,
    /// Each metric at each point of the curve.
    pub series: BTreeMap<String, Vec<Option<f64>>>,
}

/// Our own half of a checkpoint.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Progress {
    /// The samples at the last report.
    pub(crate) samples: Option<u64>,
    /// Samples, and the bits of the loss. The last two reports are always here, since a crossing lies between them.
    curve: Vec<(u64, u32)>,
    pub(crate) series: BTreeMap<String, Vec<Option<f64>>>,
    /// The last that the program said of each metric.
    latest: Readings,
}

/// A checkpoint: a line of JSON with our half, the file that the program saved, and the files that it had left.
pub struct SavedState {
    pub(crate) progress: Progress,
    pub(crate) file: Vec<u8>,
    pub(crate) left: Option<Archive>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    #[serde(flatten)]
    progress: Progress,
    #[serde(default)]
    left_bytes: usize,
}

impl SavedState {
    pub fn decode(mut bytes: Vec<u8>) -> Option<Self> {
        let end = bytes.iter().position(|&byte| byte == b'\n')?;
        let Header { progress, left_bytes } = serde_json::from_slice(&bytes[..end]).ok()?;
        progress.samples.filter(|&samples| samples <= MAX_SAMPLES)?;
        bytes.drain(..=end);
        let left = bytes.split_off(bytes.len().checked_sub(left_bytes)?);
        let id = DatasetId::of_archive(&left);
        let left = (left_bytes > 0).then(|| Archive::decode(left, id)).transpose().ok()?;
        Some(Self { progress, file: bytes, left })
    }

    pub fn encode(mut self) -> Vec<u8> {
        let left = self.left.as_ref().map_or(&[][..], Archive::bytes);
        let header = Header { progress: self.progress, left_bytes: left.len() };
        let line = serde_json::to_string(&header).expect("numbers can be written");
        self.file.splice(..0, line.bytes().chain([b'\n']));
        self.file.extend(left);
        self.file
    }
}

impl Progress {
    /// The samples at which the next report is due: max(s + 1, ⌈s (1 + resolution)⌉).
    pub(crate) fn next(&self, resolution: f64) -> u64 {
        let samples = self.samples.unwrap_or(0);
        // Rounding error must not carry a whole product, such as 700 × 0.01, up to the next number.
        let growth = (samples as f64 * resolution * (1.0 - 4.0 * f64::EPSILON)).ceil();
        samples + (growth as u64).max(1)
    }

    /// Takes in a report or `done`. The error follows the words "the program".
    pub(crate) fn add(&mut self, message: &Message) -> Result<(), String> {
        let (samples, readings) = match *message {
            Message::Report { samples, .. }
                if let Some(before) = self.samples.filter(|&at| samples <= at) =>
            {
                return Err(format!("reported {samples} samples after {before}, but `samples` must rise"));
            }
            Message::Report { samples, ref readings } => (samples, readings),
            Message::Done { samples, ref readings } => (samples.max(self.samples).unwrap_or(0), readings),
            _ => return Err("answered with `ready` or `saved`, where a report was due".into()),
        };
        self.samples = Some(samples);
        self.latest.extend(readings.clone());
        numbers(&self.latest)?;
        // A loss from before any training is no measure of samples.
        if let Some(&Some(loss)) = readings.get(LOSS).filter(|_| samples > 0) {
            self.add_point(samples, loss);
        }
        if self.series.len() * self.curve.len() > MAX_SERIES_VALUES {
            return Err(format!(
                "reported more than {MAX_SERIES_VALUES} values; give fewer metrics, or a larger `resolution`"
            ));
        }
        Ok(())
    }

    /// How the trial ends with the message that was last added, if it does.
    pub(crate) fn judge(&self, cell: &Cell, is_done: bool) -> Result<Option<Ending>, String> {
        let (samples, loss) = (self.samples.unwrap_or(0), self.latest.get(LOSS).copied());
        let is_measured = self.curve.last().is_some_and(|&(at, _)| at == samples);
        // Without a threshold, a trial that says `done` right at its budget is within it.
        let slack = u64::from(!cell.has_threshold());
        let fact = match loss {
            Some(None) => Fact::Diverged { samples },
            Some(Some(loss)) if is_measured && cell.has_threshold() && loss < cell.threshold => {
                Fact::Reached { samples, loss }
            }
            _ if is_done => self.last_fact(cell)?,
            _ if samples >= cell.max_samples + slack => Fact::Survived { samples: samples - slack },
            _ => return Ok(None),
        };
        let mut ending =
            Ending { fact, metrics: Metrics::default(), curve: self.curve(), series: self.series.clone() };
        if fact.is_final() {
            ending.update(&self.latest)?;
        }
        Ok(Some(ending))
    }

    pub(crate) fn curve(&self) -> Vec<CurvePoint> {
        self.curve.iter().map(|&(samples, loss)| CurvePoint { samples, loss: f32::from_bits(loss) }).collect()
    }

    /// The fact of a loop which has come to its end.
    fn last_fact(&self, cell: &Cell) -> Result<Fact, String> {
        let (samples, has_loss) = (self.samples.unwrap_or(0), self.latest.contains_key(LOSS));
        match cell.has_threshold() {
            true if !self.curve.is_empty() => Ok(Fact::Ended { samples }),
            true if has_loss => {
                Err("gave its loss only at 0 samples, since `trial.samples` never rose; count what \
                                     it trains on, as in `trial.samples += len(x)`"
                    .into())
            }
            true => {
                Err("ended without a loss to hold against the `threshold`; give one to `trial.report`".into())
            }
            false if self.latest.is_empty() => {
                Err("gave no number at all; return a dict of metrics, or give them to `trial.report`".into())
            }
            false => Ok(Fact::Completed { samples }),
        }
    }

    fn add_point(&mut self, samples: u64, loss: f64) {
        let count = self.curve.len();
        let at = |index: Option<usize>| index.map_or(0, |index| self.curve[index].0);
        let dropped = match count.checked_sub(2) {
            _ if count > 0 && at(Some(count - 1)) == samples => Some(count - 1),
            earlier => earlier.filter(|&index| !is_lasting(at(earlier), at(index.checked_sub(1)))),
        };
        for (name, &value) in &self.latest {
            let values = self.series.entry(name.clone()).or_default();
            values.resize(count, None);
            values.push(value);
            dropped.map(|index| values.remove(index));
        }
        self.curve.push((samples, (loss as f32).clamp(f32::MIN, f32::MAX).to_bits()));
        dropped.map(|index| self.curve.remove(index));
    }
}

impl Ending {
    /// Takes in what the program says of its metrics at the end.
    pub(crate) fn update(&mut self, readings: &Readings) -> Result<(), String> {
        let known = self.metrics.iter().map(|(name, value)| (name.to_owned(), Some(value)));
        let mut merged: Readings = known.chain(readings.clone()).collect();
        // A series that ends in no number is how a reader learns why the metric is missing.
        for (name, _) in readings.iter().filter(|(_, value)| value.is_none()) {
            let values = self.series.entry(name.clone()).or_default();
            values.resize(self.curve.len(), None);
            values.last_mut().map(Option::take);
        }
        match self.fact {
            Fact::Reached { .. } => drop(merged.remove(LOSS)),
            Fact::Diverged { .. } => merged.clear(),
            _ => {}
        }
        numbers(&merged).map(|metrics| self.metrics = metrics)
    }
}

fn numbers(readings: &Readings) -> Result<Metrics, String> {
    Metrics::new(readings.keys().map(|name| (name.as_str(), 0.0)))
        .and_then(|_| {
            Metrics::new(readings.iter().filter_map(|(name, value)| Some((name.as_str(), (*value)?))))
        })
        .map_err(|reason| format!("gave metrics that cannot be columns: {reason}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn readings(text: &str) -> Readings {
        let pairs = text.split_whitespace().map(|pair| pair.split_once('=').unwrap());
        pairs.map(|(name, value)| (name.to_owned(), value.parse().ok())).collect()
    }

    fn report(samples: u64, loss: f64) -> Message {
        Message::Report { samples, readings: readings(&format!("loss={loss} a={samples}")) }
    }

    fn done(samples: u64, text: &str) -> Message {
        Message::Done { samples: Some(samples), readings: readings(text) }
    }

    fn ending(threshold: f64, messages: impl IntoIterator<Item = Message>) -> Result<Ending, String> {
        let (cell, mut progress) =
            (Cell { threshold, max_samples: 10_000, ..Cell::default() }, Progress::default());
        let ends = |message: Message| {
            let is_done = matches!(message, Message::Done { .. });
            progress.add(&message).and_then(|()| progress.judge(&cell, is_done)).transpose()
        };
        messages.into_iter().find_map(ends).unwrap()
    }

    #[test]
    fn reports_are_due_as_the_protocol_says() {
        let next = |samples, resolution| Progress { samples, ..Progress::default() }.next(resolution);
        assert_eq!(
            [None, Some(64), Some(100), Some(101), Some(700)].map(|at| next(at, 0.01)),
            [1, 65, 101, 103, 707]
        );
        assert_eq!([0.0, 1.0].map(|resolution| next(Some(50), resolution)), [51, 100]);
    }

    #[test]
    fn the_worker_decides_how_a_trial_ends() {
        let diverged = Message::Report { samples: 20, readings: readings("loss=null") };
        for (threshold, last, fact, metrics) in [
            (0.5, report(15_000, 0.4), Fact::Reached { samples: 15_000, loss: 0.4 }, "a=15000.0"),
            (0.5, report(10_000, 0.5), Fact::Survived { samples: 10_000 }, ""),
            (0.5, diverged, Fact::Diverged { samples: 20 }, ""),
            (0.5, done(12, "b=2"), Fact::Ended { samples: 12 }, "a=10.0 b=2.0 loss=1.0"),
            (0.5, done(11, "loss=0.25"), Fact::Reached { samples: 11, loss: 0.25 }, "a=10.0"),
            (0.0, done(0, "b=2"), Fact::Completed { samples: 10 }, "a=10.0 b=2.0 loss=1.0"),
            (0.0, done(10, "loss=3 a=null"), Fact::Completed { samples: 10 }, "loss=3.0"),
            (0.0, report(10_001, -1.0), Fact::Survived { samples: 10_000 }, ""),
        ] {
            let ending = ending(threshold, [report(0, 0.0), report(10, 1.0), last]).unwrap();
            assert_eq!((ending.fact, ending.metrics.to_string().as_str()), (fact, metrics));
        }
    }

    #[test]
    fn a_trial_that_proves_nothing_is_an_error() {
        for (threshold, messages, cause) in [
            (0.5, vec![report(10, 1.0), report(9, 1.0)], "must rise"),
            (0.5, vec![done(0, "loss=0.1")], "`trial.samples` never rose"),
            (0.5, vec![done(100, "accuracy=1")], "without a loss"),
            (0.0, vec![done(100, "")], "no number at all"),
            (0.0, vec![done(0, "-a=1")], "must start with a letter"),
        ] {
            assert!(ending(threshold, messages).unwrap_err().contains(cause), "{cause}");
        }
    }

    #[test]
    fn a_curve_ends_with_the_last_two_reports_and_has_every_metric_at_every_point() {
        let reports = (1..=5000).map(|samples| report(samples, 1.0)).chain([done(5001, "loss=0.1 late=7")]);
        let Ending { curve, series, .. } = ending(0.5, reports).unwrap();
        let samples: Vec<_> = curve.iter().map(|point| point.samples).collect();
        assert!(samples.len() < 600 && samples.ends_with(&[5000, 5001]));
        assert!(series["a"].iter().zip(&samples).all(|(a, &at)| *a == Some(at.min(5000) as f64)));
        assert!(series["late"].len() == curve.len() && series["late"].ends_with(&[None, Some(7.0)]));
    }

    #[test]
    fn the_longest_curve_fits_in_an_outcome_and_survives_a_checkpoint() {
        let mut progress = Progress::default();
        while progress.samples < Some(MAX_SAMPLES) {
            progress.add(&report(progress.next(0.001).min(MAX_SAMPLES), 1e300)).unwrap();
        }
        assert!(progress.curve.len() < 4000);
        let left = Some(Archive::of([("best.pt", &b"c\n"[..])]));
        let saved = SavedState { progress: progress.clone(), file: b"a\nb".to_vec(), left };
        let saved = SavedState::decode(saved.encode()).unwrap();
        assert_eq!(saved.left.unwrap().file("best.pt"), Some(&b"c\n"[..]));
        assert_eq!((saved.progress.curve, saved.file), (progress.curve, b"a\nb".to_vec()));
        assert_eq!(saved.progress.series, progress.series);
    }
}
