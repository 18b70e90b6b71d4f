//! A campaign's result rows, read from the store a page at a time.

use std::collections::HashMap;

use latentsweep_common::{Campaign, Key};
use latentsweep_report::{RowOptions, RowWriter};
use latentsweep_store::Store;
use tokio::{sync::mpsc, task::block_in_place};

use super::{
    findings::read_curves,
    trials::{ListedTrial, TrialReader},
};
use crate::Result;

/// A curve can make thousands of rows.
const CURVES_AT_ONCE: usize = 32;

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
    let mut reader = TrialReader::start(store, name).await?;
    let mut rows = RowWriter::new(&reader.campaign, options);
    while let Some(page) = reader.next_page().await? {
        for trials in page.chunks(if options.curves { CURVES_AT_ONCE } else { page.len() }) {
            if options.curves {
                push_curves(store, &reader.campaign, trials, &mut rows).await?;
            } else {
                push_trials(store, &reader.campaign, trials, options.timing, &mut rows, || {
                    sender.is_closed()
                })
                .await?;
            }
            if sender.send(Ok(ResultsChunk { data: rows.take(), numerics: Vec::new() })).await.is_err() {
                return Ok(());
            }
        }
    }
    let numerics = reader.numerics.into_iter().collect();
    sender.send(Ok(ResultsChunk { data: block_in_place(|| rows.finish()), numerics })).await.ok();
    Ok(())
}

async fn push_trials(
    store: &Store,
    campaign: &Campaign,
    trials: &[ListedTrial],
    timing: bool,
    rows: &mut RowWriter,
    is_unwanted: impl Fn() -> bool,
) -> Result<()> {
    let provenances = if timing { store.provenances(&finished(trials)).await? } else { HashMap::new() };
    // The Bayes loss of one cell can take a good part of a second.
    block_in_place(|| {
        for ListedTrial { sweep, trial, key, status, metrics, .. } in
            trials.iter().take_while(|_| !is_unwanted())
        {
            rows.push(
                &campaign.sweeps()[*sweep],
                trial,
                *status,
                metrics,
                status.samples().and(provenances.get(key)),
            );
        }
    });
    Ok(())
}

async fn push_curves(
    store: &Store,
    campaign: &Campaign,
    trials: &[ListedTrial],
    rows: &mut RowWriter,
) -> Result<()> {
    let curves = read_curves(store, &finished(trials)).await?;
    for ListedTrial { sweep, trial, key, status, .. } in trials {
        rows.push_curve(
            &campaign.sweeps()[*sweep],
            trial,
            *status,
            curves.get(key).map_or(&[], Vec::as_slice),
        );
    }
    Ok(())
}

fn finished(trials: &[ListedTrial]) -> Vec<Key> {
    trials.iter().filter(|listed| listed.status.samples().is_some()).map(|listed| listed.key).collect()
}
