//! Checkpoints. One replaces another only when it is whole and further along.

use latentsweep_common::{Key, NUMERICS};
use sqlx::{Row, any::AnyRow};

use crate::{
    Result, Store, Upload, Writer,
    connection::Connection,
    outcomes,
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
    /// Makes an upload its trial's checkpoint, unless the trial has finished or has a later one. Then drops
    /// the oldest checkpoints until all fit in `space`, and returns their keys. `None` if it was not kept.
    pub async fn swap_checkpoint(&self, new: &Checkpoint, space: u64) -> Result<Option<Vec<Key>>> {
        self.write(async |connection| {
            let is_whole = uploads::is_whole(connection, new.upload, new.size).await?;
            let outcome = outcomes::look_up(connection, &[new.key]).await?.sound.pop();
            let finished =
                outcome.is_some_and(|(_, outcome)| outcome.fact.is_final() && outcome.numerics == NUMERICS);
            let overtaken = look_up(connection, new.key).await?.is_some_and(|old| old.step >= new.step);
            if finished || overtaken || !is_whole || new.size > space {
                uploads::delete(connection, new.upload).await?;
                return Ok(None);
            }
            delete(connection, &[new.key]).await?;
            let evicted = make_room(connection, space - new.size).await?;
            let insert = "INSERT INTO checkpoints (key, upload, numerics, step, size, sha256)
                VALUES ($1, $2, $3, $4, $5, $6)";
            sqlx::query(insert)
                .bind(new.key.0.to_vec())
                .bind(new.upload.0)
                .bind(i64::from(NUMERICS))
                .bind(i64::try_from(new.step).unwrap_or(i64::MAX))
                .bind(new.size as i64)
                .bind(&new.sha256)
                .execute(connection)
                .await?;
            Ok(Some(evicted))
        })
        .await
    }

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

async fn make_room(connection: &mut Connection, space: u64) -> Result<Vec<Key>> {
    let beyond = "SELECT key FROM (SELECT key, SUM(size) OVER (ORDER BY upload DESC) AS total FROM checkpoints) AS newest
        WHERE total > $1";
    let rows = sqlx::query(beyond)
        .bind(i64::try_from(space).unwrap_or(i64::MAX))
        .fetch_all(&mut *connection)
        .await?;
    let evicted = rows.iter().map(key_of).collect::<Result<Vec<_>>>()?;
    delete(connection, &evicted).await?;
    Ok(evicted)
}

async fn look_up(connection: &mut Connection, key: Key) -> Result<Option<Checkpoint>> {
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
