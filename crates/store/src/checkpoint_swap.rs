//! Storing a checkpoint. One replaces another only when it is whole and further along.

use latentsweep_common::{Key, NUMERICS};

use crate::{
    Result, Writer,
    checkpoints::{Checkpoint, delete, look_up},
    connection::Connection,
    outcomes,
    sql::key_of,
    uploads,
};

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
