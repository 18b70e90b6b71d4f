//! A campaign's result rows, read from the store a page at a time.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

pub use latentsweep_proto::v1::ResultsChunk;
use latentsweep_report::{RowRequest, RowWriter, TrialRow};
use latentsweep_store::Store;
use tokio::{sync::mpsc, task::block_in_place};

use super::trials::{ListedTrial, TrialReader};
use crate::{Error, Result};

const TRIALS_AT_ONCE: usize = 2000;
const MAX_METRIC_NAMES: usize = 256;

/// The rows, as they are produced. An error ends them, and so does dropping the receiver.
pub type Results = mpsc::Receiver<Result<ResultsChunk>>;

pub fn read_results(store: &Store, name: &str, options: RowRequest) -> Results {
    let (store, name) = (store.clone(), name.to_owned());
    let (sender, receiver) = mpsc::channel(2);
    tokio::spawn(async move {
        if let Err(error) = export(&store, &name, options, &sender).await {
            sender.send(Err(error)).await.ok();
        }
    });
    receiver
}

async fn export(
    store: &Store,
    name: &str,
    options: RowRequest,
    sender: &mpsc::Sender<Result<ResultsChunk>>,
) -> Result<()> {
    let mut reader = TrialReader::start(store, name).await?;
    let campaign = Arc::clone(&reader.campaign);
    let reported =
        if campaign.has_commands() { metric_names(store, name, &options).await? } else { BTreeSet::new() };
    let mut rows = block_in_place(|| RowWriter::new(&campaign, options.clone(), &reported))
        .map_err(|error| Error::Invalid(error.to_string()))?;

    // The next page is read while this one is spelt.
    let (ahead, mut pages) = mpsc::channel(1);
    let reading = tokio::spawn(async move {
        while let Some(page) = reader.next_page().await? {
            let Ok(()) = ahead.send(page).await else { break };
        }
        Ok::<_, Error>(reader)
    });
    while let Some(mut page) = pages.recv().await {
        page.retain(|listed| !campaign.sweeps()[listed.sweep].is_tuning_position(listed.position));
        let needs_record = |listed: &&ListedTrial| options.needs_record(listed.status, listed.last_loss);
        let has_records = page.iter().any(|listed| needs_record(&listed));
        for trials in page.chunks(if has_records { Store::RECORDS_AT_ONCE } else { TRIALS_AT_ONCE }) {
            let keys: Vec<_> = trials.iter().filter(needs_record).map(|listed| listed.key).collect();
            let mut records = HashMap::new();
            store.visit_records(&keys, |key, record| drop(records.insert(key, record))).await?;
            // The Bayes loss of one cell can take a good part of a second.
            block_in_place(|| {
                for listed in trials.iter().take_while(|_| !sender.is_closed()) {
                    rows.push(TrialRow {
                        sweep: &campaign.sweeps()[listed.sweep],
                        place: (listed.sweep, listed.position),
                        cell: &listed.cell,
                        seed: listed.seed,
                        status: listed.status,
                        metrics: &listed.metrics,
                        tuned: listed.tuned,
                        last_loss: listed.last_loss,
                        record: listed.status.samples().and(records.get(&listed.key)),
                    });
                }
            });
            if sender.send(Ok(ResultsChunk { data: rows.take(), ..ResultsChunk::default() })).await.is_err() {
                return Ok(());
            }
        }
    }
    let reader = reading.await??;
    let numerics = reader.numerics.into_iter().collect();
    let remarks = reader.remarks.sentences().into_iter().chain(rows.remarks()).collect();
    sender.send(Ok(ResultsChunk { data: block_in_place(|| rows.finish()), numerics, remarks })).await.ok();
    Ok(())
}

/// A first pass over the trials, since the header must name every metric that a user's program reported.
async fn metric_names(store: &Store, name: &str, options: &RowRequest) -> Result<BTreeSet<&'static str>> {
    let (mut reader, mut names) = (TrialReader::start(store, name).await?, BTreeSet::new());
    while let Some(page) = reader.next_page().await? {
        names.extend(page.iter().flat_map(|listed| listed.metrics.iter()).map(|(name, _)| name));
        if names.len() > MAX_METRIC_NAMES {
            if options.columns.is_empty() {
                return Err(Error::Invalid(format!(
                    "the trials have more than {MAX_METRIC_NAMES} different metrics; choose some with --columns"
                )));
            }
            names.retain(|name| options.columns.iter().any(|column| column.starts_with(name)));
        }
    }
    Ok(names)
}
