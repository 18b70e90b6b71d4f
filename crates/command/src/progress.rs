//! What a child's messages mean for its trial. There is no I/O here.

use latentsweep_common::{Cell, CurvePoint, Fact, MAX_SAMPLES, Metrics};
use serde::{Deserialize, Serialize};

use crate::message::Message;

/// A point joins the curve once the samples have grown by this part, so that no curve has 2,700 points.
const CURVE_GROWTH_DIVISOR: u64 = 64;

/// The endings of the columns that a metric has in a cell's row.
const METRIC_SUFFIXES: [&str; 5] = ["", "_mean", "_sd", "_lo", "_hi"];

/// How a trial ended.
#[derive(Clone, Debug, PartialEq)]
pub struct Ending {
    pub fact: Fact,
    pub metrics: Metrics,
    pub curve: Vec<CurvePoint>,
}

/// Our own half of a checkpoint.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Progress {
    /// Those of the last report.
    pub(crate) samples: Option<u64>,
    /// Samples, and the bits of the loss.
    curve: Vec<(u64, u32)>,
}

/// A checkpoint: a line of JSON with our half, and then the file that the program saved.
pub struct SavedState {
    pub(crate) progress: Progress,
    pub(crate) file: Vec<u8>,
}

impl SavedState {
    pub fn decode(mut bytes: Vec<u8>) -> Option<Self> {
        let end = bytes.iter().position(|&byte| byte == b'\n')?;
        let progress = serde_json::from_slice::<Progress>(&bytes[..end]).ok()?;
        bytes.drain(..=end);
        progress
            .samples
            .is_some_and(|samples| samples <= MAX_SAMPLES)
            .then_some(Self { progress, file: bytes })
    }

    pub fn encode(mut self) -> Vec<u8> {
        let line = serde_json::to_string(&self.progress).expect("numbers can be written");
        self.file.splice(..0, line.bytes().chain([b'\n']));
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

    /// Takes in a report or `done`, and gives the ending if that was it. The error follows "the program".
    pub(crate) fn advance(&mut self, cell: &Cell, message: Message) -> Result<Option<Ending>, String> {
        let (fact, metrics) = match message {
            Message::Report { samples, loss, metrics } => {
                if let Some(before) = self.samples.filter(|&before| samples <= before) {
                    return Err(format!(
                        "reported {samples} samples after {before}, but `samples` must rise"
                    ));
                }
                self.samples = Some(samples);
                let Some(fact) = self.judge(cell, samples, loss) else { return Ok(None) };
                (fact, if matches!(fact, Fact::Reached { .. }) { metrics } else { Metrics::default() })
            }
            Message::Done { samples, metrics } if cell.has_threshold() => {
                (Fact::Ended { samples: samples.max(self.samples).unwrap_or(0) }, metrics)
            }
            Message::Done { samples, metrics } => {
                (Fact::Completed { samples: samples.max(self.samples).unwrap_or(0) }, metrics)
            }
            _ => return Err("answered with `ready` or `saved`, where a report was due".into()),
        };
        if let Some((name, _)) = metrics.iter().find(|(name, _)| shares_a_column(name, cell)) {
            return Err(format!("reported the metric `{name}`, whose column a param already has"));
        }
        Ok(Some(Ending { fact, metrics, curve: self.curve() }))
    }

    /// What [`Self::rewind`] needs to undo the next [`Self::advance`].
    pub(crate) fn mark(&self) -> (Option<u64>, usize) {
        (self.samples, self.curve.len())
    }

    pub(crate) fn rewind(&mut self, (samples, points): (Option<u64>, usize)) {
        self.samples = samples;
        self.curve.truncate(points);
    }

    pub(crate) fn curve(&self) -> Vec<CurvePoint> {
        self.curve.iter().map(|&(samples, loss)| CurvePoint { samples, loss: f32::from_bits(loss) }).collect()
    }

    fn judge(&mut self, cell: &Cell, samples: u64, loss: Option<f64>) -> Option<Fact> {
        let Some(loss) = loss else { return Some(Fact::Diverged { samples }) };
        // A loss from before any training is no measure of samples.
        if samples == 0 {
            return None;
        }
        let has_reached = cell.has_threshold() && loss < cell.threshold;
        let last = self.curve.last().map_or(0, |&(samples, _)| samples);
        if has_reached || samples > last + last / CURVE_GROWTH_DIVISOR {
            self.curve.push((samples, (loss as f32).clamp(f32::MIN, f32::MAX).to_bits()));
        }
        // Without a threshold, a trial that says `done` right at its budget is within it.
        let is_spent = samples >= cell.max_samples + u64::from(!cell.has_threshold());
        match (has_reached, is_spent) {
            (true, _) => Some(Fact::Reached { samples, loss }),
            (_, true) => Some(Fact::Survived { samples: samples - u64::from(!cell.has_threshold()) }),
            _ => None,
        }
    }
}

fn shares_a_column(metric: &str, cell: &Cell) -> bool {
    cell.params
        .keys()
        .any(|param| param.strip_prefix(metric).is_some_and(|rest| METRIC_SUFFIXES.contains(&rest)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn report(samples: u64, loss: f64) -> Message {
        Message::Report { samples, loss: Some(loss), metrics: "a=1".parse().unwrap() }
    }

    fn ending(threshold: f64, messages: impl IntoIterator<Item = Message>) -> Result<Ending, String> {
        let cell = Cell { threshold, max_samples: 100, ..Cell::default() };
        let mut progress = Progress::default();
        messages.into_iter().find_map(|message| progress.advance(&cell, message).transpose()).unwrap()
    }

    #[test]
    fn reports_are_due_as_the_protocol_says() {
        let next = |samples, resolution| Progress { samples, curve: Vec::new() }.next(resolution);
        assert_eq!(
            [None, Some(64), Some(100), Some(101), Some(700)].map(|at| next(at, 0.01)),
            [1, 65, 101, 103, 707]
        );
        assert_eq!([0.0, 1.0].map(|resolution| next(Some(50), resolution)), [51, 100]);
    }

    #[test]
    fn the_worker_decides_how_a_trial_ends() {
        let done = Message::Done { samples: None, metrics: "b=2".parse().unwrap() };
        let diverged = Message::Report { samples: 20, loss: None, metrics: Metrics::default() };
        for (threshold, last, fact, metrics) in [
            (0.5, report(150, 0.4), Fact::Reached { samples: 150, loss: 0.4 }, "a=1.0"),
            (0.5, report(100, 0.5), Fact::Survived { samples: 100 }, ""),
            (0.5, diverged, Fact::Diverged { samples: 20 }, ""),
            (0.5, done.clone(), Fact::Ended { samples: 10 }, "b=2.0"),
            (0.0, done, Fact::Completed { samples: 10 }, "b=2.0"),
            (0.0, report(101, -1.0), Fact::Survived { samples: 100 }, ""),
        ] {
            let ending = ending(threshold, [report(0, 0.0), report(10, 1.0), last]).unwrap();
            assert_eq!((ending.fact, ending.metrics.to_string().as_str()), (fact, metrics));
        }
        assert!(ending(0.5, [report(10, 1.0), report(9, 1.0)]).unwrap_err().contains("must rise"));
    }

    #[test]
    fn the_longest_curve_fits_in_an_outcome_and_survives_a_checkpoint() {
        let (cell, mut progress) =
            (Cell { max_samples: MAX_SAMPLES, ..Cell::default() }, Progress::default());
        while progress.advance(&cell, report(progress.next(0.001).min(MAX_SAMPLES), 1e300)).unwrap().is_none()
        {
        }
        assert!(progress.curve.len() < 2700);
        let saved = SavedState { progress: progress.clone(), file: b"a\nb".to_vec() };
        let saved = SavedState::decode(saved.encode()).unwrap();
        assert_eq!((saved.progress.curve, saved.file), (progress.curve, b"a\nb".to_vec()));
    }
}
