//! Whose turn it is to save a checkpoint, and which checkpoints are no longer needed.

use std::time::Duration;

use latentsweep_common::Key;

use super::Scheduler;

/// How much unused checkpoint rate may be saved up and spent at once.
const BURST: Duration = Duration::from_secs(1);

impl Scheduler {
    /// Forgets the checkpoints of trials that have left a race. The caller deletes them, or they would fill the store.
    pub(crate) fn take_spent_checkpoints(&mut self) -> Vec<Key> {
        let mut keys: Vec<_> =
            self.campaigns.values_mut().flat_map(|share| share.demand.dropped_out.drain(..)).collect();
        keys.retain(|&key| self.unfinished(key).is_none() && self.checkpoints.remove(&key));
        keys
    }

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
