//! Deciding whether a trial is to blame when workers crash, and when to give it up.

use std::collections::{BTreeMap, BTreeSet};

/// A reclaimed machine loses each of its trials once, so only a second loss casts doubt on a trial or a host.
const COINCIDENCE: u32 = 1;

/// What has gone wrong with one trial since it last made progress.
#[derive(Debug, Default)]
pub(super) struct Attempts {
    /// Lost with a worker that held other trials too, any of which may have been the cause.
    losses_in_company: u32,
    /// Crashed by itself, by host.
    crashes: BTreeMap<String, u32>,
    /// The GPUs that it had when it crashed, by host and position.
    cards: BTreeSet<(String, u32)>,
    /// The host on which its program raised an exception.
    raised_on: Option<String>,
}

impl Attempts {
    pub(super) fn lost_in_company(&mut self) {
        self.losses_in_company += 1;
    }

    pub(super) fn crashed(&mut self, host: &str, gpus: &[u32]) {
        *self.crashes.entry(host.to_owned()).or_default() += 1;
        self.cards.extend(gpus.iter().map(|&gpu| (host.to_owned(), gpu)));
    }

    /// Notes an exception, and says whether there had been one already.
    pub(super) fn raised(&mut self, host: &str) -> bool {
        self.raised_on.replace(host.to_owned()).is_some()
    }

    pub(super) fn crashed_on_card(&self, host: &str, gpu: u32) -> bool {
        self.cards.contains(&(host.to_owned(), gpu))
    }

    pub(super) fn crashes(&self) -> u32 {
        self.crashes.values().sum()
    }

    /// Whether to run this trial alone, so that another crash can only be its own.
    pub(super) fn must_run_alone(&self) -> bool {
        self.losses_in_company > COINCIDENCE
    }

    /// The host on which it has crashed most, unless it has crashed elsewhere too often for a coincidence.
    pub(super) fn host_to_blame(&self) -> Option<&str> {
        let (host, there) = self.crashes.iter().max_by_key(|(_, crashes)| **crashes)?;
        (self.crashes() - there <= COINCIDENCE).then_some(host)
    }

    /// Whether it has kept crashing on this host, which may be the faulty party.
    pub(super) fn doubts(&self, host: &str) -> bool {
        self.raised_on.as_deref() == Some(host)
            || (self.host_to_blame() == Some(host) && self.crashes[host] > COINCIDENCE)
    }
}
