//! The few places where SQLite's and PostgreSQL's SQL differ, and statements over many rows.

use latentsweep_common::Key;
use sqlx::{Any, AssertSqlSafe, Row, any::AnyArguments, any::AnyRow};

use crate::{Result, StoreError, connection::Connection};

/// Rows to a statement: enough to hide the round trip, and far below either database's limit on arguments.
pub(crate) const ROWS_PER_STATEMENT: usize = 500;

pub(crate) type Query = sqlx::query::Query<'static, Any, AnyArguments>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    Sqlite,
    Postgres,
}

impl Dialect {
    pub(crate) fn of(connection: &Connection) -> Self {
        match connection {
            Connection::Sqlite(_) | Connection::PooledSqlite(_) => Self::Sqlite,
            Connection::Postgres(_) | Connection::PooledPostgres(_) => Self::Postgres,
        }
    }

    /// Migrations use PostgreSQL's types and SQLite's table options.
    pub(crate) fn translate(self, migration: &str) -> String {
        match self {
            // Only a key declared INTEGER becomes the row id, and so needs no second index.
            Self::Sqlite => migration.replace("BYTEA", "BLOB").replace("BIGINT", "INTEGER"),
            Self::Postgres => migration.replace(" WITHOUT ROWID", ""),
        }
    }

    /// The SQL for a text's bytes. The driver would fail a whole statement for one text that is not UTF-8.
    pub(crate) fn bytes(self, text: &str) -> String {
        match self {
            Self::Sqlite => format!("CAST({text} AS BLOB)"),
            Self::Postgres => format!("textsend({text})"),
        }
    }

    pub(crate) fn hex(self, bytes: &str) -> String {
        match self {
            Self::Sqlite => format!("hex({bytes})"),
            Self::Postgres => format!("encode({bytes}, 'hex')"),
        }
    }

    /// `template` with `{}` replaced by `rows` groups of `columns` placeholders.
    pub(crate) fn with_rows(self, template: &str, rows: usize, columns: usize) -> Query {
        let group = |row: usize| match self {
            // SQLite finds a numbered placeholder by linear search.
            Self::Sqlite => vec!["?"; columns].join(","),
            Self::Postgres => (1..=columns)
                .map(|column| format!("${}", row * columns + column))
                .collect::<Vec<_>>()
                .join(","),
        };
        let groups: Vec<_> = (0..rows).map(group).collect();
        sqlx::query(AssertSqlSafe(template.replace("{}", &format!("({})", groups.join("),(")))))
    }
}

/// Runs `template`, whose `{}` stands for the list of `keys`, and gathers the rows it returns.
pub(crate) async fn for_keys(
    connection: &mut Connection,
    template: &str,
    keys: &[Key],
) -> Result<Vec<AnyRow>> {
    let mut rows = Vec::new();
    for chunk in keys.chunks(ROWS_PER_STATEMENT) {
        let query = Dialect::of(connection).with_rows(template, 1, chunk.len());
        let query = chunk.iter().fold(query, |query, key| query.bind(key.0.to_vec()));
        rows.extend(query.fetch_all(&mut *connection).await?);
    }
    Ok(rows)
}

/// The keys of `table` that follow `last`, in order.
pub(crate) async fn keys_after(
    connection: &mut Connection,
    table: &str,
    last: Option<Key>,
    limit: u16,
) -> Result<Vec<Key>> {
    let select = format!("SELECT key FROM {table} WHERE key > $1 ORDER BY key LIMIT {limit}");
    let query = sqlx::query(AssertSqlSafe(select)).bind(last.map(|key| key.0.to_vec()).unwrap_or_default());
    query.fetch_all(connection).await?.iter().map(key_of).collect()
}

/// Runs `template`, whose `{}` stands for one group of `columns` values for each of `items`.
pub(crate) async fn insert<T: Sync>(
    connection: &mut Connection,
    template: &str,
    columns: usize,
    items: &[T],
    bind: impl Fn(Query, &T) -> Query,
) -> Result<()> {
    for chunk in items.chunks(ROWS_PER_STATEMENT) {
        let query = Dialect::of(connection).with_rows(template, chunk.len(), columns);
        chunk.iter().fold(query, &bind).execute(&mut *connection).await?;
    }
    Ok(())
}

/// Text as both databases can hold it. PostgreSQL refuses NUL, and a refused write ends the claim.
pub(crate) fn storable(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

/// The key in a row's first column.
pub(crate) fn key_of(row: &AnyRow) -> Result<Key> {
    Key::try_from(row.try_get::<&[u8], _>(0)?)
        .map_err(|_| StoreError::Damaged("a key has the wrong length".into()))
}

/// A column that was selected by [`Dialect::bytes`], unless it is damaged.
pub(crate) fn text_of(row: &AnyRow, column: usize) -> Option<String> {
    String::from_utf8(row.try_get(column).ok()?).ok()
}

/// A column that the database can only hold signed.
pub(crate) fn unsigned<T: TryFrom<i64>>(row: &AnyRow, column: usize) -> Result<T> {
    let value: i64 = row.try_get(column)?;
    T::try_from(value).map_err(|_| StoreError::Damaged(format!("{value} is out of range")))
}
