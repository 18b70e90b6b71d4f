//! A campaign's result rows, read from the store a page at a time.

use std::collections::{BTreeSet, HashMap};

use latentsweep_analysis::{RowOptions, RowWriter};
use latentsweep_common::{Trial, TrialStatus};
use latentsweep_store::Store;
use tokio::sync::mpsc;

use crate::{Result, load};

const PAGE: usize = 2000;

/// The next bytes of the rows. The last chunk says which versions of the arithmetic they drew on.
#[derive(Debug, Default)]
pub struct ResultsChunk {
    pub data: Vec<u8>,
    pub numerics: Vec<u32>,
}

/// The rows, as they are produced. An error ends them, and so does dropping the receiver.
pub type Results = mpsc::Receiver<Result<ResultsChunk>>;

pub fn read_results(store: &Store, name: &str, options: RowOptions) -> Results {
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
    options: RowOptions,
    sender: &mpsc::Sender<Result<ResultsChunk>>,
) -> Result<()> {
    let (stored, campaign) = load::campaign(store, name).await?;
    let (failures, running) = (store.failures().await?, store.running().await?);
    let mut rows = RowWriter::new(&campaign, options);
    let mut numerics = BTreeSet::new();
    for sweep in campaign.sweeps() {
        let mut trials = sweep.trials().peekable();
        while trials.peek().is_some() {
            let page: Vec<_> = trials.by_ref().take(PAGE).collect();
            let keys: Vec<_> = page.iter().map(Trial::key).collect();
            let outcomes = store.outcomes(&keys).await?;
            let provenances = if options.timing { store.provenances(&keys).await? } else { HashMap::new() };
            for (trial, key) in page.iter().zip(&keys) {
                let outcome = outcomes.get(key).filter(|outcome| outcome.numerics >= stored.min_numerics);
                let finding = outcome.and_then(|outcome| outcome.fact.finding(trial.cell.max_samples));
                numerics.extend(finding.and(outcome).map(|outcome| outcome.numerics));
                let status = match finding {
                    Some(finding) => finding,
                    None if failures.contains_key(key) => TrialStatus::Failed,
                    None if running.contains(key) => TrialStatus::Running,
                    None => TrialStatus::Pending,
                };
                rows.push(sweep, trial, status, finding.and(provenances.get(key)));
            }
            if sender.send(Ok(ResultsChunk { data: rows.take(), numerics: Vec::new() })).await.is_err() {
                return Ok(());
            }
        }
    }
    sender
        .send(Ok(ResultsChunk { data: rows.finish(), numerics: numerics.into_iter().collect() }))
        .await
        .ok();
    Ok(())
}
