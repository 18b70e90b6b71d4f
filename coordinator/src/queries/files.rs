//! Which files the stored outcomes of a command ran from.

use latentsweep_store::Store;

use super::trials::{RECORDS_AT_ONCE, TrialReader};
use crate::Result;

/// How many of the campaign's findings came from other files than its own, which only a `version` allows.
pub async fn count_from_other_files(store: &Store, name: &str) -> Result<u64> {
    let (mut reader, mut count) = (TrialReader::start(store, name).await?, 0);
    while let Some(mut page) = reader.next_page().await? {
        page.retain(|listed| {
            listed.status.samples().is_some()
                && listed.trial.cell.command.as_ref().is_some_and(|it| it.version.is_some())
        });
        for trials in page.chunks(RECORDS_AT_ONCE) {
            let files =
                |trial: &latentsweep_common::Trial| trial.cell.command.as_ref().map(|command| command.files);
            for record in store.records(&trials.iter().map(|listed| listed.key).collect::<Vec<_>>()).await? {
                let key = record.trial.key();
                count += u64::from(
                    trials
                        .iter()
                        .any(|listed| listed.key == key && files(&listed.trial) != files(&record.trial)),
                );
            }
        }
    }
    Ok(count)
}
