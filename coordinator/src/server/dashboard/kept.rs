//! What the finished trials of a user's program left, a few trials at a time.

use latentsweep_common::Record;
use latentsweep_store::Store;

use crate::{Result, queries::trials::TrialReader};

/// At most `count` of their records, after the first `skipped` in the order of the rows.
pub(super) async fn records_of_programs(
    store: &Store,
    name: &str,
    skipped: usize,
    count: usize,
) -> Result<Vec<Record>> {
    let (mut reader, mut keys) = (TrialReader::start(store, name).await?, Vec::new());
    while keys.len() < skipped.saturating_add(count)
        && let Some(mut page) = reader.next_page().await?
    {
        page.retain(|listed| listed.status.samples().is_some() && !listed.cell.trainer.is_built_in());
        keys.extend(page.iter().map(|listed| listed.key));
    }
    let keys: Vec<_> = keys.into_iter().skip(skipped).take(count).collect();
    Ok(store.records(&keys).await?)
}
