//! How many trials to queue behind those that have a thread.

use std::time::Duration;

use latentsweep_proto::MAX_HOLDINGS;

/// Short trials are fetched this far ahead, so that threads do not wait on the coordinator between them.
const LOOKAHEAD: Duration = Duration::from_millis(250);
const MAX_GATHERING: Duration = Duration::from_millis(25);
const MAX_QUEUED: usize = MAX_HOLDINGS / 4;
/// The weight of the newest trial in the running mean of their durations.
const RECENCY: f64 = 0.25;

#[derive(Default)]
pub(crate) struct Prefetch {
    typical_seconds: Option<f64>,
}

impl Prefetch {
    /// The slots to fill beyond the CPU's own `threads`.
    pub(crate) fn slots(&self, threads: u32) -> u32 {
        let per_thread = self.typical_seconds.map_or(0, |seconds| (LOOKAHEAD.as_secs_f64() / seconds) as u32);
        per_thread.saturating_mul(threads).min(MAX_QUEUED as u32)
    }

    /// How long outcomes may wait for others, to share an exchange and a commit, before threads would run dry.
    pub(crate) fn gathering_time(&self, queued: usize, threads: u32) -> Duration {
        let seconds = self.typical_seconds.unwrap_or(0.0) * queued as f64 / f64::from(threads);
        Duration::from_secs_f64((seconds / 4.0).min(MAX_GATHERING.as_secs_f64()))
    }

    pub(crate) fn trial_took(&mut self, seconds: f64) {
        let typical = self.typical_seconds.unwrap_or(seconds);
        self.typical_seconds = Some(typical + RECENCY * (seconds - typical));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_short_trials_are_fetched_ahead() {
        let slots_after = |durations: &[f64]| {
            let mut prefetch = Prefetch::default();
            durations.iter().for_each(|&seconds| prefetch.trial_took(seconds));
            prefetch.slots(2) as usize
        };
        assert_eq!(slots_after(&[]), 0);
        assert_eq!(slots_after(&[0.1]), 4);
        assert_eq!(slots_after(&[0.0]), MAX_QUEUED);
        assert_eq!(slots_after(&[0.001, 5.0]), 0);
    }
}
