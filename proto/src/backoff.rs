//! Pauses between attempts to reach a coordinator.

use std::time::Duration;

/// Doubling pauses, jittered so that a fleet does not return all at once.
#[derive(Debug, Default)]
pub struct Backoff {
    attempts: u32,
}

impl Backoff {
    /// Short enough that every worker is back within a restarted coordinator's grace.
    pub const LONGEST: Duration = Duration::from_secs(2);
    const SHORTEST: Duration = Duration::from_millis(50);

    pub fn next_pause(&mut self) -> Duration {
        let ceiling = Self::SHORTEST.saturating_mul(2u32.saturating_pow(self.attempts)).min(Self::LONGEST);
        self.attempts = self.attempts.saturating_add(1);
        ceiling.mul_f64(rand::random_range(0.5..=1.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_grow_to_a_jittered_ceiling() {
        let mut backoff = Backoff::default();
        let pauses: Vec<_> = (0..100).map(|_| backoff.next_pause()).collect();
        assert!(pauses[0] <= Backoff::SHORTEST);
        assert!(pauses[6..].iter().all(|pause| (Backoff::LONGEST / 2..=Backoff::LONGEST).contains(pause)));
        assert!(pauses[6..].iter().any(|pause| *pause != pauses[6]));
    }
}
