//! A campaign's result rows, read from the store a page at a time.

use std::collections::HashMap;

use latentsweep_analysis::{RowOptions, RowWriter};
use latentsweep_common::{Campaign, Key};
use latentsweep_store::Store;
use tokio::sync::mpsc;

use crate::{
    Result, read_curves,
    walk::{Visit, Walk},
};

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
    let mut walk = Walk::start(store, name).await?;
    let mut rows = RowWriter::new(&walk.campaign, options);
    while let Some(page) = walk.next_page().await? {
        for visits in page.chunks(if options.curves { CURVES_AT_ONCE } else { page.len() }) {
            if options.curves {
                push_curves(store, &walk.campaign, visits, &mut rows).await?;
            } else {
                push_trials(store, &walk.campaign, visits, options.timing, &mut rows).await?;
            }
            if sender.send(Ok(ResultsChunk { data: rows.take(), numerics: Vec::new() })).await.is_err() {
                return Ok(());
            }
        }
    }
    let numerics = walk.numerics.into_iter().collect();
    sender.send(Ok(ResultsChunk { data: rows.finish(), numerics })).await.ok();
    Ok(())
}

async fn push_trials(
    store: &Store,
    campaign: &Campaign,
    visits: &[Visit],
    timing: bool,
    rows: &mut RowWriter,
) -> Result<()> {
    let provenances = if timing { store.provenances(&finished(visits)).await? } else { HashMap::new() };
    for Visit { sweep, trial, key, status, .. } in visits {
        rows.push(&campaign.sweeps()[*sweep], trial, *status, status.samples().and(provenances.get(key)));
    }
    Ok(())
}

async fn push_curves(
    store: &Store,
    campaign: &Campaign,
    visits: &[Visit],
    rows: &mut RowWriter,
) -> Result<()> {
    let curves = read_curves(store, &finished(visits)).await?;
    for Visit { sweep, trial, key, status, .. } in visits {
        rows.push_curve(
            &campaign.sweeps()[*sweep],
            trial,
            *status,
            curves.get(key).map_or(&[], Vec::as_slice),
        );
    }
    Ok(())
}

fn finished(visits: &[Visit]) -> Vec<Key> {
    visits.iter().filter(|visit| visit.status.samples().is_some()).map(|visit| visit.key).collect()
}
