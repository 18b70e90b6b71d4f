//! What a reader of a campaign's rows should know about the user's trials, and cannot see in those rows.

use std::collections::{BTreeMap, BTreeSet};

use latentsweep_common::{Finding, Record, TrialStatus, counted, listed, printable, some_of};

/// Beyond this many of a kind, further sentences would only bury the rows.
const MOST_OF_A_KIND: usize = 5;

#[derive(Default)]
pub(crate) struct Remarks {
    /// For each metric, how many trials ended with no number for it, and the first of them.
    not_numbers: BTreeMap<String, (u64, String)>,
    /// The versions of each package.
    versions: BTreeMap<String, BTreeSet<String>>,
    /// How many trials left files that were not kept, and those of the first.
    dropped: Option<(u64, String)>,
}

impl Remarks {
    pub(crate) fn add(&mut self, record: &Record, finding: &Finding) {
        let attachments = &record.attachments;
        for (name, version) in &attachments.environment {
            self.versions.entry(name.clone()).or_default().insert(version.clone());
        }
        if !attachments.dropped.is_empty() {
            let first = || format!("{} of {}", some_of(&attachments.dropped), record.trial.label());
            self.dropped.get_or_insert_with(|| (0, first())).0 += 1;
        }
        if matches!(finding.status, TrialStatus::Diverged { .. }) {
            return;
        }
        for (name, values) in &attachments.series {
            if values.last().is_none_or(Option::is_none) && finding.metrics.get(name).is_none() {
                self.not_numbers.entry(name.clone()).or_insert_with(|| (0, record.trial.label())).0 += 1;
            }
        }
    }

    pub(crate) fn sentences(&self) -> Vec<String> {
        let not_numbers = self.not_numbers.iter().map(|(name, (count, first))| {
            let trials = counted(*count, "trial");
            format!("`{name}` was NaN or infinite in {trials}, such as {first}; a cell with such a trial has no mean of it")
        });
        let mixed = self.versions.iter().filter(|(_, versions)| versions.len() > 1).map(|(name, versions)| {
            let versions = listed(versions.iter().cloned().collect(), "and");
            format!("these rows mix {name} {versions}; --recompute replaces those of other versions than this machine's")
        });
        let dropped = self.dropped.iter().map(|(count, first)| {
            format!(
                "{} left files past the limits, which were not kept, such as {first}",
                counted(*count, "trial")
            )
        });
        let sentences = not_numbers.take(MOST_OF_A_KIND).chain(mixed.take(MOST_OF_A_KIND)).chain(dropped);
        sentences.map(|sentence| printable(&sentence)).collect()
    }
}
