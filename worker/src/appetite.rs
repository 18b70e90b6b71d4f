//! How many trials to hold at once.

use std::time::Duration;

use latentsweep_proto::MAX_HOLDINGS;

/// Short trials are fetched this far ahead, so that threads do not wait on the coordinator between them.
const LOOKAHEAD: Duration = Duration::from_millis(250);
const MAX_QUEUED: usize = MAX_HOLDINGS / 4;
/// The weight of the newest trial in the running mean of their durations.
const RECENCY: f64 = 0.25;

pub(crate) struct Appetite {
    threads: usize,
    typical_seconds: Option<f64>,
}

impl Appetite {
    pub(crate) fn new(threads: usize) -> Self {
        Self { threads, typical_seconds: None }
    }

    pub(crate) fn capacity(&self) -> usize {
        let per_thread =
            self.typical_seconds.map_or(0, |seconds| (LOOKAHEAD.as_secs_f64() / seconds) as usize);
        self.threads + per_thread.saturating_mul(self.threads).min(MAX_QUEUED)
    }

    pub(crate) fn finished(&mut self, seconds: f64) {
        let typical = self.typical_seconds.unwrap_or(seconds);
        self.typical_seconds = Some(typical + RECENCY * (seconds - typical));
    }

    /// The trials turned out longer than those before them.
    pub(crate) fn overate(&mut self) {
        self.typical_seconds = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_short_trials_are_fetched_ahead() {
        let capacity_after = |durations: &[f64]| {
            let mut appetite = Appetite::new(2);
            durations.iter().for_each(|&seconds| appetite.finished(seconds));
            appetite.capacity()
        };
        assert_eq!(capacity_after(&[]), 2);
        assert_eq!(capacity_after(&[0.1]), 6);
        assert_eq!(capacity_after(&[0.0]), 2 + MAX_QUEUED);
        assert_eq!(capacity_after(&[0.001, 5.0]), 2);
    }
}
