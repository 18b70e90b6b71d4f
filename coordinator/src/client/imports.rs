//! The calls that hand a coordinator what another store knows of trials.

use std::sync::Arc;

use latentsweep_common::{Key, Record};
use latentsweep_proto::{CALL_DEADLINE, pages, upload_checkpoint, upload_deadline, v1};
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
        let header =
            v1::CheckpointHeader { is_imported: true, ..v1::CheckpointHeader::new(key, step, size, sha256) };
        let save = async |connection| upload_checkpoint(connection, header.clone(), Arc::clone(&data)).await;
        self.for_uploads().retry(upload_deadline(data.len()), save).await.map(drop)
    }
}
