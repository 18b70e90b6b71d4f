//! A campaign's result rows, read from the store a page at a time.

use std::collections::HashMap;

use latentsweep_analysis::{RowOptions, RowWriter};
use latentsweep_store::Store;
use tokio::sync::mpsc;

use crate::{
    Result,
    walk::{Visit, Walk},
};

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
        let keys: Vec<_> = page.iter().map(|visit| visit.key).collect();
        let provenances = if options.timing { store.provenances(&keys).await? } else { HashMap::new() };
        for Visit { sweep, trial, key, status, .. } in page {
            let provenance = status.samples().and(provenances.get(&key));
            rows.push(&walk.campaign.sweeps()[sweep], &trial, status, provenance);
        }
        if sender.send(Ok(ResultsChunk { data: rows.take(), numerics: Vec::new() })).await.is_err() {
            return Ok(());
        }
    }
    let numerics = walk.numerics.into_iter().collect();
    sender.send(Ok(ResultsChunk { data: rows.finish(), numerics })).await.ok();
    Ok(())
}
