//! The states of brief trials between the rounds of a race, which would take longer to upload than they took to train.

use std::{collections::HashMap, time::Duration};

use latentsweep_common::Key;

use crate::checkpoints::Snapshot;

/// If a trial that has trained for less moves to another worker, it starts again.
pub(crate) const BRIEF: Duration = Duration::from_millis(250);

pub(crate) struct Resting {
    states: HashMap<Key, Snapshot>,
    free_bytes: usize,
}

impl Resting {
    /// It takes a small share of the worker's `memory`.
    pub(crate) fn new(memory: u64) -> Self {
        Self { states: HashMap::new(), free_bytes: (memory / 32).min(256 << 20) as usize }
    }

    /// Gives the snapshot back if there is no room for it.
    pub(crate) fn keep(&mut self, key: Key, snapshot: Snapshot) -> Option<Snapshot> {
        self.take(key);
        let Some(left) = self.free_bytes.checked_sub(snapshot.state.len()) else { return Some(snapshot) };
        self.free_bytes = left;
        self.states.insert(key, snapshot)
    }

    pub(crate) fn take(&mut self, key: Key) -> Option<Snapshot> {
        self.states.remove(&key).inspect(|snapshot| self.free_bytes += snapshot.state.len())
    }

    pub(crate) fn clear(&mut self) {
        self.free_bytes += self.states.drain().map(|(_, snapshot)| snapshot.state.len()).sum::<usize>();
    }
}
