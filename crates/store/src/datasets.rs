//! Datasets, kept under their ids. A name points at one, and may later point at another.

use crate::{Result, Store, StoreError, Upload, Writer, connection::Connection, sql::storable, uploads};
use latentsweep_common::{Catalog, DatasetId};

impl Store {
    pub async fn catalog(&self) -> Result<Catalog> {
        let query = sqlx::query_as("SELECT name, dataset FROM dataset_names");
        let rows: Vec<(String, String)> =
            self.read(async |connection| Ok(query.fetch_all(connection).await?)).await?;
        rows.into_iter().map(|(name, id)| Ok((name, parse_id(&id)?))).collect()
    }

    /// With those that have lost their names.
    pub async fn dataset_ids(&self) -> Result<Vec<DatasetId>> {
        let query = sqlx::query_scalar("SELECT id FROM datasets");
        let ids: Vec<String> = self.read(async |connection| Ok(query.fetch_all(connection).await?)).await?;
        ids.iter().map(|id| parse_id(id)).collect()
    }

    pub async fn dataset(&self, id: DatasetId) -> Result<Option<Upload>> {
        let query = sqlx::query_scalar("SELECT upload FROM datasets WHERE id = $1").bind(id.to_string());
        Ok(self.read(async |connection| Ok(query.fetch_optional(connection).await?)).await?.map(Upload))
    }
}

impl Writer {
    /// Makes an upload the content of `id`, which repairs a damaged copy. False if the upload is not whole.
    pub async fn put_dataset(&self, id: DatasetId, upload: Upload, name: Option<&str>) -> Result<bool> {
        self.write(async |connection| {
            if !uploads::is_whole(connection, upload, id.bytes).await? {
                return uploads::delete(connection, upload).await.map(|()| false);
            }
            delete(connection, id).await?;
            let insert = sqlx::query("INSERT INTO datasets (id, upload) VALUES ($1, $2)");
            insert.bind(id.to_string()).bind(upload.0).execute(&mut *connection).await?;
            if let Some(name) = name {
                let upsert = "INSERT INTO dataset_names (name, dataset) VALUES ($1, $2)
                    ON CONFLICT (name) DO UPDATE SET dataset = $2";
                sqlx::query(upsert).bind(storable(name)).bind(id.to_string()).execute(connection).await?;
            }
            Ok(true)
        })
        .await
    }

    pub async fn delete_dataset_name(&self, name: &str) -> Result<()> {
        self.execute(sqlx::query("DELETE FROM dataset_names WHERE name = $1").bind(storable(name))).await
    }

    pub async fn delete_dataset(&self, id: DatasetId) -> Result<()> {
        self.write(async |connection| delete(connection, id).await).await
    }
}

async fn delete(connection: &mut Connection, id: DatasetId) -> Result<()> {
    let query =
        sqlx::query_scalar("DELETE FROM datasets WHERE id = $1 RETURNING upload").bind(id.to_string());
    for upload in query.fetch_all(&mut *connection).await? {
        uploads::delete(connection, Upload(upload)).await?;
    }
    Ok(())
}

fn parse_id(text: &str) -> Result<DatasetId> {
    text.parse().map_err(|_| StoreError::Damaged("a dataset's id cannot be read".into()))
}
