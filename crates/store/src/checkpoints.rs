//! Finding and dropping checkpoints.

use latentsweep_common::{Key, NUMERICS};
use sqlx::{Row, any::AnyRow};

use crate::{
    Result, Store, Upload, Writer,
    connection::Connection,
    sql::{for_keys, key_of, unsigned},
    uploads,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Checkpoint {
    pub key: Key,
    pub upload: Upload,
    pub step: u64,
    pub size: u64,
    pub sha256: Vec<u8>,
}

impl Store {
    /// The trials that this release could resume.
    pub async fn checkpoint_keys(&self) -> Result<Vec<Key>> {
        let query = sqlx::query("SELECT key FROM checkpoints WHERE numerics = $1").bind(i64::from(NUMERICS));
        self.read(async |connection| Ok(query.fetch_all(connection).await?))
            .await?
            .iter()
            .map(key_of)
            .collect()
    }

    pub async fn checkpoint(&self, key: Key) -> Result<Option<Checkpoint>> {
        self.read(async |connection| look_up(connection, key).await).await
    }
}

impl Writer {
    pub async fn delete_checkpoints(&self, keys: &[Key]) -> Result<()> {
        self.write(async |connection| delete(connection, keys).await).await
    }
}

pub(crate) async fn delete(connection: &mut Connection, keys: &[Key]) -> Result<()> {
    for row in for_keys(connection, "DELETE FROM checkpoints WHERE key IN {} RETURNING upload", keys).await? {
        uploads::delete(connection, Upload(row.try_get(0)?)).await?;
    }
    Ok(())
}

pub(crate) async fn drop_other_numerics(connection: &mut Connection) -> Result<()> {
    sqlx::query("DELETE FROM checkpoints WHERE numerics <> $1")
        .bind(i64::from(NUMERICS))
        .execute(connection)
        .await?;
    Ok(())
}

pub(crate) async fn look_up(connection: &mut Connection, key: Key) -> Result<Option<Checkpoint>> {
    let select = "SELECT key, upload, step, size, sha256 FROM checkpoints WHERE key IN {}";
    for_keys(connection, select, &[key]).await?.first().map(checkpoint_of).transpose()
}

fn checkpoint_of(row: &AnyRow) -> Result<Checkpoint> {
    Ok(Checkpoint {
        key: key_of(row)?,
        upload: Upload(row.try_get(1)?),
        step: unsigned(row, 2)?,
        size: unsigned(row, 3)?,
        sha256: row.try_get(4)?,
    })
}
