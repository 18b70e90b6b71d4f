//! The calls that concern datasets.

use std::sync::Arc;

use latentsweep_common::{Catalog, DatasetId};
use latentsweep_proto::{
    CALL_DEADLINE, download_dataset, upload_dataset, upload_deadline, v1, v1::datasets_client::DatasetsClient,
};

use super::{Client, LONG_DEADLINE};
use crate::{Error, Result, wire};

impl Client {
    pub async fn put_dataset(&mut self, name: Option<&str>, id: DatasetId, encoded: Vec<u8>) -> Result<()> {
        let encoded = Arc::new(encoded);
        let put = async |connection| upload_dataset(connection, name, id, Arc::clone(&encoded)).await;
        self.for_uploads().retry(upload_deadline(encoded.len()).max(LONG_DEADLINE), put).await
    }

    /// The encoding as it arrives. Whoever decodes it checks it against the id.
    pub async fn dataset(&mut self, id: DatasetId) -> Result<Vec<u8>> {
        let mut encoded = Vec::new();
        self.retry(LONG_DEADLINE, async |connection| download_dataset(connection, id, &mut encoded).await)
            .await?;
        Ok(encoded)
    }

    pub async fn has_dataset(&mut self, id: DatasetId) -> Result<bool> {
        // A chunk beyond the end is empty.
        let request = v1::GetDatasetChunkRequest { id: id.to_string(), part: u32::MAX };
        let get = async |connection| DatasetsClient::new(connection).get_dataset_chunk(request.clone()).await;
        match self.retry(CALL_DEADLINE, get).await {
            Err(Error::NotFound(_)) => Ok(false),
            chunk => chunk.map(|_| true),
        }
    }

    pub async fn catalog(&mut self) -> Result<Catalog> {
        let list = async |connection| {
            DatasetsClient::new(connection).list_datasets(v1::ListDatasetsRequest {}).await
        };
        wire::catalog(self.retry(CALL_DEADLINE, list).await?.into_inner().datasets)
    }

    pub async fn delete_dataset(&mut self, name: &str) -> Result<()> {
        let delete = async |connection| {
            DatasetsClient::new(connection)
                .delete_dataset(v1::DeleteDatasetRequest { name: name.to_owned() })
                .await
        };
        self.retry(CALL_DEADLINE, delete).await.map(drop)
    }
}
