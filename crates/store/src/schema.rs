//! The store's format: recognising it, checking it and migrating it.

use std::path::Path;

use sqlx::AssertSqlSafe;

use crate::{Result, StoreError, connection::Connection, format_1, format_2, sql::Dialect};

/// Format N is what the first N of these make. A released one is never edited.
const MIGRATIONS: [&str; CURRENT] = [
    include_str!("../migrations/0001_initial.sql"),
    include_str!("../migrations/0002_checksums.sql"),
    include_str!("../migrations/0003_attachments.sql"),
];

pub(crate) const CURRENT: usize = 3;

/// Beyond this size a full check would delay every start, so the bulky tables are left to fail on use.
const FULL_CHECK_BYTES: u64 = 128 << 20;

/// How much of a SQLite file's structure to check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Depth {
    /// As much as a reader can afford: the table of outcomes, unless the file is large.
    Outcomes,
    /// As much as every start can afford.
    Quick,
    /// Every page, and every index against its table.
    Thorough,
}

/// The format of the store, which is 0 while it is empty. Refuses one that this release must not touch.
pub(crate) async fn format(connection: &mut Connection) -> Result<usize> {
    let dialect = Dialect::of(connection);
    let tables: Vec<String> = sqlx::query_scalar(match dialect {
        Dialect::Sqlite => "SELECT name FROM sqlite_master WHERE type = 'table'",
        Dialect::Postgres => {
            "SELECT CAST(tablename AS TEXT) FROM pg_tables WHERE schemaname = current_schema()"
        }
    })
    .fetch_all(&mut *connection)
    .await?;
    if !tables.iter().any(|table| table == "latentsweep") {
        // A PostgreSQL database may be shared with other tables. A file is ours or it is not.
        return if tables.is_empty() || dialect == Dialect::Postgres {
            Ok(0)
        } else {
            Err(StoreError::Foreign)
        };
    }
    let found: Option<i64> =
        sqlx::query_scalar("SELECT format FROM latentsweep").fetch_optional(connection).await?;
    match found {
        Some(found) if found > CURRENT as i64 => Err(StoreError::Newer { found, known: CURRENT }),
        Some(found @ 1..) => Ok(found as usize),
        _ => Err(StoreError::Damaged("it states no format".into())),
    }
}

/// Brings the store to the format `target`. Call it inside a transaction.
pub(crate) async fn migrate(connection: &mut Connection, target: usize) -> Result<()> {
    let (dialect, found) = (Dialect::of(connection), format(connection).await?);
    if (1..target).contains(&found) {
        tracing::warn!(
            "migrating the store from format {found} to {target}, which earlier releases cannot open"
        );
    }
    for (from, migration) in MIGRATIONS.iter().enumerate().take(target).skip(found) {
        sqlx::raw_sql(AssertSqlSafe(dialect.translate(migration))).execute(&mut *connection).await?;
        match from {
            1 => format_1::carry_over(connection).await?,
            2 => format_2::carry_over(connection).await?,
            _ => {}
        }
    }
    sqlx::query("UPDATE latentsweep SET format = $1").bind(target as i64).execute(connection).await?;
    Ok(())
}

/// SQLite notices missing pages, but reads the missing end of a page as zeros.
pub(crate) async fn check_length(connection: &mut Connection, path: &Path) -> Result<()> {
    let page_size: i64 = sqlx::query_scalar("PRAGMA page_size").fetch_one(connection).await?;
    if path.metadata()?.len().is_multiple_of(page_size.unsigned_abs()) {
        Ok(())
    } else {
        Err(StoreError::Damaged("it ends in the middle of a page".into()))
    }
}

/// Has SQLite verify the file's pages, since writing to a damaged file spreads the damage.
pub(crate) async fn check_file(connection: &mut Connection, path: &Path, depth: Depth) -> Result<()> {
    let checks: &[&str] = match (depth, path.metadata()?.len() <= FULL_CHECK_BYTES) {
        (Depth::Thorough, _) => &["PRAGMA integrity_check(1)"],
        (Depth::Quick, true) => &["PRAGMA quick_check(1)"],
        (Depth::Quick, false) => &[
            "PRAGMA quick_check(campaigns)",
            "PRAGMA quick_check(outcomes)",
            "PRAGMA quick_check(checkpoints)",
        ],
        (Depth::Outcomes, true) => &["PRAGMA quick_check(outcomes)"],
        (Depth::Outcomes, false) => &[],
    };
    for &check in checks {
        let report: String = sqlx::query_scalar(check).fetch_one(&mut *connection).await?;
        if report != "ok" {
            let finding = report.lines().find(|line| !line.starts_with("***")).unwrap_or_default();
            return Err(StoreError::Damaged(finding.to_owned()));
        }
    }
    Ok(())
}
