//! Whose turn it is to save a checkpoint.

use std::time::Duration;

use super::Scheduler;

/// How much unused checkpoint rate may be saved up and spent at once.
const BURST: Duration = Duration::from_secs(1);

impl Scheduler {
    /// Spends the byte rate on the trials that have waited longest. Turns go by the clock and not by reports,
    /// so when the rate is too low for the interval all trials wait longer alike, whoever calls first.
    pub(super) fn give_checkpoint_turns(&mut self) {
        while let Some(&(since, key)) = self.checkpoint_turns.first()
            && self.now - since > self.policy.checkpoint_interval
            && self.now >= self.checkpoints_paid_at
        {
            self.checkpoint_turns.pop_first();
            let Some(lease) = self.leases.get_mut(&key) else { continue };
            lease.turn_at = self.now;
            self.checkpoint_turns.insert((self.now, key));
            if lease.progress.is_some() && !lease.owes_checkpoint {
                lease.owes_checkpoint = true;
                let seconds = lease.checkpoint_bytes as f64 / self.policy.checkpoint_rate as f64;
                let price = Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
                let start = self.checkpoints_paid_at.max(self.now.saturating_sub(BURST));
                self.checkpoints_paid_at = start.saturating_add(price);
            }
        }
    }
}
