//! Which files the stored outcomes of a command ran from.

use std::collections::HashMap;

use latentsweep_common::Record;
use latentsweep_store::Store;

use super::trials::TrialReader;
use crate::Result;

/// How many of the campaign's findings came from other files than its own, which only a `version` allows.
pub async fn count_from_other_files(store: &Store, name: &str) -> Result<u64> {
    let (mut reader, mut count) = (TrialReader::start(store, name).await?, 0);
    while let Some(page) = reader.next_page().await? {
        let finished = page.iter().filter(|listed| listed.status.samples().is_some());
        let commands = finished.filter_map(|listed| Some((listed.key, listed.cell.command.as_ref()?)));
        let versioned: HashMap<_, _> = commands.filter(|(_, command)| command.version.is_some()).collect();
        let compare = |key, record: Record| {
            count +=
                u64::from(record.trial.cell.command.is_none_or(|ran| ran.files != versioned[&key].files));
        };
        store.visit_records(&Vec::from_iter(versioned.keys().copied()), compare).await?;
    }
    Ok(count)
}
