//! Trials that have no finding yet: those that failed, and those in training.

use std::collections::{HashMap, HashSet};

use latentsweep_common::Key;
use sqlx::Row;

use crate::{
    Location, Result, Store, Writer, lock,
    sql::{for_keys, insert, key_of, storable},
};

impl Store {
    /// The reason for each failed trial.
    pub async fn failures(&self) -> Result<HashMap<Key, String>> {
        let query = sqlx::query("SELECT key, reason FROM failures");
        let rows = self.read(async |connection| Ok(query.fetch_all(connection).await?)).await?;
        rows.iter().map(|row| Ok((key_of(row)?, row.try_get(1)?))).collect()
    }

    /// The trials that the writers last said were running; none if there is no writer.
    pub async fn running(&self) -> Result<HashSet<Key>> {
        let packed: Option<Vec<u8>> = self
            .read(async |connection| {
                let has_coordinator = match self.location() {
                    Location::Sqlite(path) => lock::is_file_locked(path),
                    Location::Postgres(_) => lock::is_session_locked(connection).await?,
                };
                if !has_coordinator {
                    return Ok(None);
                }
                Ok(sqlx::query_scalar("SELECT running FROM latentsweep").fetch_one(connection).await?)
            })
            .await?;
        Ok(unpacked(packed))
    }
}

impl Writer {
    pub async fn add_failures(&self, failures: &[(Key, String)]) -> Result<()> {
        let template = "INSERT INTO failures (key, reason) VALUES {} ON CONFLICT (key) DO NOTHING";
        self.write(async |connection| {
            insert(connection, template, 2, failures, |query, (key, reason)| {
                query.bind(key.0.to_vec()).bind(storable(reason))
            })
            .await
        })
        .await
    }

    pub async fn delete_failures(&self, keys: &[Key]) -> Result<()> {
        let template = "DELETE FROM failures WHERE key IN {}";
        self.write(async |connection| for_keys(connection, template, keys).await).await.map(drop)
    }

    /// Tells readers of the store which trials are running. No coordinator relies on it.
    pub async fn publish_running(&self, keys: &[Key]) -> Result<()> {
        let mut published = self.published.lock().await;
        let earlier = std::mem::replace(&mut *published, keys.iter().copied().collect());
        self.write(async |connection| {
            let select = sqlx::query_scalar("SELECT running FROM latentsweep");
            let of_others = &unpacked(select.fetch_one(&mut *connection).await?) - &earlier;
            let packed: Vec<u8> = of_others.iter().chain(keys).flat_map(|key| key.0).collect();
            Ok(sqlx::query("UPDATE latentsweep SET running = $1").bind(packed).execute(connection).await?)
        })
        .await
        .map(drop)
    }
}

fn unpacked(keys: Option<Vec<u8>>) -> HashSet<Key> {
    keys.unwrap_or_default().as_chunks().0.iter().copied().map(Key).collect()
}
