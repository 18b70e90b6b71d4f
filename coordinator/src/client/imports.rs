//! The calls that hand a coordinator what another store knows of trials.

use std::sync::Arc;

use latentsweep_common::{Key, NUMERICS, Record};
use latentsweep_proto::{
    CALL_DEADLINE, CHUNK_BYTES, pages, upload_deadline, v1, v1::work_client::WorkClient,
};
use latentsweep_store::Checkpoint;

use super::{Client, Stub};
use crate::Result;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Imported {
    pub added: u64,
    pub known: u64,
    pub contradicting: u64,
    /// The reason for each outcome that was not accepted.
    pub rejections: Vec<String>,
}

impl Client {
    /// Adds what became of `records` to `imported`.
    pub async fn import(&mut self, records: Vec<Record>, imported: &mut Imported) -> Result<()> {
        let mut outcomes: Vec<_> = records.into_iter().map(v1::Outcome::from).collect();
        while !outcomes.is_empty() {
            let rest = outcomes.split_off(latentsweep_proto::outcomes_in_one_request(&outcomes));
            let request = v1::ImportOutcomesRequest { outcomes: std::mem::replace(&mut outcomes, rest) };
            let import = async |mut stub: Stub, request| stub.import_outcomes(request).await;
            let response = self.call(CALL_DEADLINE, request, import).await?.into_inner();
            imported.added += response.added;
            imported.known += response.known;
            imported.contradicting += response.contradicting;
            imported.rejections.extend(response.rejections.into_iter().map(|rejection| rejection.reason));
        }
        Ok(())
    }

    pub(super) async fn import_failures(&mut self, failures: Vec<(Key, String)>) -> Result<()> {
        let failures =
            failures.into_iter().map(|(key, text)| v1::StoredFailure { key: key.0.to_vec(), text });
        for failures in pages(failures) {
            let import = async |mut stub: Stub, request| stub.import_failures(request).await;
            self.call(CALL_DEADLINE, v1::ImportFailuresRequest { failures }, import).await?;
        }
        Ok(())
    }

    pub(super) async fn import_checkpoint(&self, checkpoint: Checkpoint, data: Vec<u8>) -> Result<()> {
        let (Checkpoint { key, step, size, sha256, .. }, data) = (checkpoint, Arc::new(data));
        let header = v1::CheckpointHeader {
            key: key.0.to_vec(),
            numerics: NUMERICS,
            step,
            size,
            sha256,
            is_imported: true,
        };
        let save = async |connection| {
            let (data, mut header) = (Arc::clone(&data), Some(header.clone()));
            let chunks = (0..data.len().div_ceil(CHUNK_BYTES)).map(move |part| v1::CheckpointChunk {
                header: header.take(),
                data: data.chunks(CHUNK_BYTES).nth(part).unwrap_or_default().to_vec(),
            });
            WorkClient::new(connection).save_checkpoint(tokio_stream::iter(chunks)).await
        };
        self.for_uploads().retry(upload_deadline(data.len()), save).await.map(drop)
    }
}
