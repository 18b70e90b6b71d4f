//! Large values, which arrive in chunks under a fresh number and are given an owner only when whole.

use std::sync::atomic::Ordering;

use crate::{Result, Store, Writer, connection::Connection};

/// Names the chunks of one checkpoint or dataset. Later uploads have larger numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Upload(pub(crate) i64);

impl Store {
    /// `None` past the last chunk, and once the upload has been replaced.
    pub async fn chunk(&self, upload: Upload, part: u32) -> Result<Option<Vec<u8>>> {
        let select = "SELECT data FROM chunks WHERE upload = $1 AND part = $2";
        let query = sqlx::query_scalar(select).bind(upload.0).bind(i64::from(part));
        self.read(async |connection| Ok(query.fetch_optional(connection).await?)).await
    }
}

impl Writer {
    pub async fn begin_upload(&self) -> Result<Upload> {
        Ok(Upload(self.epoch().await? << 32 | i64::from(self.uploads.fetch_add(1, Ordering::Relaxed))))
    }

    pub async fn add_chunk(&self, upload: Upload, part: u32, data: Vec<u8>) -> Result<()> {
        let insert = "INSERT INTO chunks (upload, part, data) VALUES ($1, $2, $3)";
        self.execute(sqlx::query(insert).bind(upload.0).bind(i64::from(part)).bind(data)).await
    }

    pub async fn abandon_upload(&self, upload: Upload) -> Result<()> {
        self.write(async |connection| delete(connection, upload).await).await
    }
}

/// False if a new claim of the store has cleared away the first chunks while the rest were arriving.
pub(crate) async fn is_whole(connection: &mut Connection, upload: Upload, size: u64) -> Result<bool> {
    let select = "SELECT CAST(COALESCE(SUM(LENGTH(data)), 0) AS BIGINT) FROM chunks WHERE upload = $1";
    let stored: i64 = sqlx::query_scalar(select).bind(upload.0).fetch_one(connection).await?;
    Ok(stored as u64 == size)
}

pub(crate) async fn delete(connection: &mut Connection, upload: Upload) -> Result<()> {
    sqlx::query("DELETE FROM chunks WHERE upload = $1").bind(upload.0).execute(connection).await?;
    Ok(())
}

/// Drops the uploads that have no owner, such as those that a coordinator's death cut short.
pub(crate) async fn drop_orphans(connection: &mut Connection) -> Result<()> {
    let owned = "DELETE FROM chunks
        WHERE upload NOT IN (SELECT upload FROM checkpoints UNION SELECT upload FROM datasets)";
    sqlx::query(owned).execute(connection).await?;
    Ok(())
}
