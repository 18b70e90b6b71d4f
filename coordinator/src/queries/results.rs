//! A campaign's result rows, read from the store a page at a time.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use latentsweep_common::{Key, TrialStatus};
pub use latentsweep_proto::v1::ResultsChunk;
use latentsweep_report::{RowRequest, RowWriter, TrialRow};
use latentsweep_store::Store;
use tokio::{sync::mpsc, task::block_in_place};

use super::trials::TrialReader;
use crate::{Error, Result};

/// A curve can make thousands of rows.
const CURVES_AT_ONCE: usize = 32;
/// Rows of trials need the curve of each that is exhausted.
const TRIALS_AT_ONCE: usize = 500;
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
        while let Some(page) = reader.next_page().await?
            && ahead.send(page).await.is_ok()
        {}
        Ok::<_, Error>(reader)
    });
    while let Some(mut page) = pages.recv().await {
        page.retain(|listed| !campaign.sweeps()[listed.sweep].is_tuning_position(listed.position));
        for trials in page.chunks(if options.curves { CURVES_AT_ONCE } else { TRIALS_AT_ONCE }) {
            let keys = |is_wanted: &dyn Fn(TrialStatus) -> bool| -> Vec<Key> {
                trials.iter().filter(|listed| is_wanted(listed.status)).map(|listed| listed.key).collect()
            };
            let timed = keys(&|status| options.timing && status.samples().is_some());
            let curved = keys(&|status| options.needs_curve(status));
            let provenances =
                if timed.is_empty() { HashMap::new() } else { store.provenances(&timed).await? };
            let records = if curved.is_empty() { Vec::new() } else { store.records(&curved).await? };
            let records: HashMap<_, _> =
                records.into_iter().map(|record| (record.trial.key(), record)).collect();
            // The Bayes loss of one cell can take a good part of a second.
            block_in_place(|| {
                for listed in trials.iter().take_while(|_| !sender.is_closed()) {
                    let record = records.get(&listed.key);
                    let row = TrialRow {
                        sweep: &campaign.sweeps()[listed.sweep],
                        place: (listed.sweep, listed.position),
                        trial: &listed.trial,
                        status: listed.status,
                        metrics: &listed.metrics,
                        tuned: listed.tuned,
                        provenance: listed.status.samples().and(provenances.get(&listed.key)),
                        curve: record.map_or(&[], |record| &record.curve),
                    };
                    match record {
                        Some(record) => rows.push_with_series(row, &record.attachments.series),
                        None => rows.push(row),
                    }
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
