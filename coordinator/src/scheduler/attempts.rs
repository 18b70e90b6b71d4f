//! Deciding whether a trial is to blame when workers crash, and when to give it up.

use std::collections::BTreeSet;

/// One loss is what a reclaimed machine looks like. It takes a second to suspect anything.
const COINCIDENCE: u32 = 1;

/// What has gone wrong with one trial since it last made progress.
#[derive(Debug, Default)]
pub(super) struct Attempts {
    /// Lost with a worker that held other trials too, any of which may have been the cause.
    losses_in_company: u32,
    /// Crashed by itself.
    crashes: u32,
    hosts: BTreeSet<String>,
}

impl Attempts {
    pub(super) fn lost_in_company(&mut self) {
        self.losses_in_company += 1;
    }

    pub(super) fn crashed(&mut self, host: &str) {
        self.crashes += 1;
        self.hosts.insert(host.to_owned());
    }

    pub(super) fn crashes(&self) -> u32 {
        self.crashes
    }

    /// Running alone either clears a suspect or convicts it without harming its neighbours.
    pub(super) fn must_run_alone(&self) -> bool {
        self.losses_in_company > COINCIDENCE
    }

    /// The one host on which it has kept crashing, which may be the faulty party.
    pub(super) fn doubted_host(&self) -> Option<&str> {
        self.hosts.first().filter(|_| self.hosts.len() == 1 && self.crashes > COINCIDENCE).map(String::as_str)
    }

    pub(super) fn has_second_opinion(&self) -> bool {
        self.hosts.len() > 1
    }
}
