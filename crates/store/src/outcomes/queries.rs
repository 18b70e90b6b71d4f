//! The statements that find, add and delete outcomes in a store of the current format.

use latentsweep_common::{Key, Record};
use sqlx::{AssertSqlSafe, Row, any::AnyRow};

use super::rows::{DetailsRow, OutcomeRow};
use crate::{
    Result, Sifted,
    connection::Connection,
    sql::{Dialect, ROWS_PER_STATEMENT, for_keys, insert},
};

pub(crate) async fn look_up(connection: &mut Connection, keys: &[Key]) -> Result<Sifted<OutcomeRow>> {
    let line = OutcomeRow::line(Dialect::of(connection));
    let select = format!("SELECT COALESCE(string_agg({line}, ','), '') FROM outcomes WHERE key IN {{}}");
    from_lines(&for_keys(connection, &select, keys).await?)
}

pub(crate) async fn look_up_with_details(
    connection: &mut Connection,
    format: usize,
    keys: &[Key],
) -> Result<Sifted<(OutcomeRow, DetailsRow)>> {
    let dialect = Dialect::of(connection);
    let select = format!(
        "SELECT {}, {} FROM outcomes LEFT JOIN details ON id = details WHERE key IN {{}} ORDER BY key",
        OutcomeRow::line(dialect),
        DetailsRow::columns(dialect, format),
    );
    let pair = |row: &AnyRow| {
        Ok(OutcomeRow::from_line(row.try_get(0)?)?.and_then(|outcome| match DetailsRow::from_row(row, 1) {
            Some(details) if details.checksum() == outcome.details_checksum => Ok((outcome, details)),
            _ => Err(outcome.key),
        }))
    };
    for_keys(connection, &select, keys).await?.iter().map(pair).collect()
}

/// The rows that lie on either side of where `key` would be.
pub(crate) async fn neighbours(connection: &mut Connection, key: Key) -> Result<Sifted<OutcomeRow>> {
    const EACH_SIDE: usize = 32;
    let line = OutcomeRow::line(Dialect::of(connection));
    let mut rows = Vec::new();
    for side in ["key > $1 ORDER BY key", "key < $1 ORDER BY key DESC"] {
        let select = format!("SELECT {line} FROM outcomes WHERE {side} LIMIT {EACH_SIDE}");
        rows.extend(
            sqlx::query(AssertSqlSafe(select)).bind(key.0.to_vec()).fetch_all(&mut *connection).await?,
        );
    }
    from_lines(&rows)
}

fn from_lines(rows: &[AnyRow]) -> Result<Sifted<OutcomeRow>> {
    let texts = rows.iter().map(|row| row.try_get(0)).collect::<sqlx::Result<Vec<&str>>>()?;
    texts.iter().flat_map(|text| text.split_terminator(',')).map(OutcomeRow::from_line).collect()
}

pub(crate) async fn add(
    connection: &mut Connection,
    records: impl IntoIterator<Item = (Key, &Record)>,
) -> Result<()> {
    let last_id: i64 =
        sqlx::query_scalar("SELECT COALESCE(MAX(id), 0) FROM details").fetch_one(&mut *connection).await?;
    let rows = (last_id + 1..).zip(records).map(|(id, (key, record))| {
        let details = DetailsRow::new(record);
        (OutcomeRow::new(key, record, id, details.checksum()), details)
    });
    let rows: Vec<_> = rows.collect();
    insert(connection, DetailsRow::INSERT, DetailsRow::COLUMNS, &rows, |query, (outcome, details)| {
        details.bind(query, outcome.details)
    })
    .await?;
    insert(connection, OutcomeRow::INSERT, OutcomeRow::COLUMNS, &rows, |query, (outcome, _)| {
        outcome.bind(query)
    })
    .await
}

/// A damaged row may point at another outcome's details, so its own are left behind.
pub(crate) async fn delete(connection: &mut Connection, keys: &[Key]) -> Result<()> {
    for rows in look_up(connection, keys).await?.sound.chunks(ROWS_PER_STATEMENT) {
        let query = Dialect::of(connection).with_rows("DELETE FROM details WHERE id IN {}", 1, rows.len());
        rows.iter().fold(query, |query, row| query.bind(row.details)).execute(&mut *connection).await?;
    }
    for_keys(connection, "DELETE FROM outcomes WHERE key IN {}", keys).await?;
    Ok(())
}
