//! Format 1, which has no checksums, and two columns of accuracy in place of named metrics.
//!
//! Readers take such a store as it is. The first writer carries its rows over to format 2.

use latentsweep_common::Key;
use sqlx::{Executor, Row, any::AnyRow};

use crate::{
    Result, Sifted, campaigns,
    connection::Connection,
    outcomes::rows::{COMPLETED, DetailsRow, OutcomeRow},
    sql::{Dialect, for_keys, insert, key_of, keys_after},
};

const COLUMNS: &str = "key, fact, samples, loss, accuracy, balanced_accuracy, numerics, details";
const FIRST_OF_DETAILS: usize = 8;

pub(crate) async fn look_up(connection: &mut Connection, keys: &[Key]) -> Result<Sifted<OutcomeRow>> {
    let select = format!("SELECT {COLUMNS} FROM outcomes WHERE key IN {{}}");
    let outcome = |row| key_of(row).map(|key| outcome_of(key, row, 0).ok_or(key));
    for_keys(connection, &select, keys).await?.iter().map(outcome).collect()
}

pub(crate) async fn look_up_with_details(
    connection: &mut Connection,
    table: &str,
    keys: &[Key],
) -> Result<Sifted<(OutcomeRow, DetailsRow)>> {
    let details = DetailsRow::columns(Dialect::of(connection), 1);
    let select = format!(
        "SELECT {COLUMNS}, {details} FROM {table} LEFT JOIN details ON id = details WHERE key IN {{}} ORDER BY key"
    );
    let pair = |key, row| {
        let details = DetailsRow::from_row(row, FIRST_OF_DETAILS)?;
        Some((outcome_of(key, row, details.checksum())?, details))
    };
    let rows = for_keys(connection, &select, keys).await?;
    rows.iter().map(|row| key_of(row).map(|key| pair(key, row).ok_or(key))).collect()
}

/// Does the part of the second migration that SQL cannot.
pub(crate) async fn carry_over(connection: &mut Connection) -> Result<()> {
    const TABLE: &str = "outcomes_of_format_1";
    const PAGE: u16 = 500;
    let mut keys = keys_after(connection, TABLE, None, PAGE).await?;
    while let Some(&last) = keys.last() {
        let rows = look_up_with_details(connection, TABLE, &keys).await?.without_damaged();
        insert(connection, OutcomeRow::INSERT, OutcomeRow::COLUMNS, &rows, |query, (row, _)| row.bind(query))
            .await?;
        keys = keys_after(connection, TABLE, Some(last), PAGE).await?;
    }
    connection.execute("DROP TABLE outcomes_of_format_1").await?;
    campaigns::add_checksums(connection).await
}

fn outcome_of(key: Key, row: &AnyRow, details_checksum: i64) -> Option<OutcomeRow> {
    let (integer, real) =
        (|column| row.try_get::<i64, _>(column).ok(), |column| row.try_get::<f64, _>(column).ok());
    let metrics = match integer(1)? {
        COMPLETED => format!("accuracy={} balanced_accuracy={}", real(4)?, real(5)?),
        _ => String::new(),
    };
    Some(OutcomeRow {
        key,
        fact: integer(1)?,
        samples: integer(2)?,
        loss: real(3)?.to_bits().cast_signed(),
        metrics,
        numerics: integer(6)?,
        details: integer(7)?,
        details_checksum,
    })
}
