//! A connection to either kind of database, on which the same queries run.
//!
//! sqlx's own `AnyConnection` can be opened only from a URL, and then sends PostgreSQL a setting that PgBouncer
//! refuses. So each driver opens its own connections here, and they share sqlx's `Any` queries and rows.

use std::{
    future::ready,
    ops::{Deref, DerefMut},
    pin::Pin,
    time::Duration,
};

use sqlx::{
    Any, ConnectOptions, Database, Either, Execute, Executor, PgConnection, Postgres, SqlStr, Sqlite,
    SqliteConnection,
    any::{AnyQueryResult, AnyRow, AnyStatement, AnyTypeInfo},
    pool::{PoolConnection, PoolOptions},
    postgres::PgConnectOptions,
    sqlite::SqliteConnectOptions,
};
use sqlx_core::any::AnyConnectionBackend;
use tokio_stream::Stream;

use crate::{Result, postgres::tunnel::Tunnel};

type Reply<'a, T> = Pin<Box<dyn Future<Output = sqlx::Result<T>> + Send + 'a>>;
type Replies<'a> = Pin<Box<dyn Stream<Item = sqlx::Result<Either<AnyQueryResult, AnyRow>>> + Send + 'a>>;

pub(crate) enum Options {
    Sqlite(Box<SqliteConnectOptions>),
    Postgres(Box<PgConnectOptions>, Option<Tunnel>),
}

#[derive(Debug)]
pub(crate) enum Connection {
    Sqlite(SqliteConnection),
    Postgres(PgConnection),
    PooledSqlite(PoolConnection<Sqlite>),
    PooledPostgres(PoolConnection<Postgres>),
}

/// Connections that can only read, opened as they are needed.
#[derive(Clone, Debug)]
pub(crate) enum Pool {
    Sqlite(sqlx::Pool<Sqlite>),
    Postgres(sqlx::Pool<Postgres>),
}

/// Rolls back unless it is committed.
pub(crate) struct Transaction<'a>(&'a mut Connection);

impl Options {
    pub(crate) async fn connect(self) -> Result<Connection> {
        Ok(match self {
            Self::Sqlite(options) => Connection::Sqlite(options.connect().await?),
            Self::Postgres(options, _tunnel) => Connection::Postgres(options.connect().await?),
        })
    }

    pub(crate) fn pool(self) -> Pool {
        match self {
            Self::Sqlite(options) => Pool::Sqlite(pool(*options, "PRAGMA query_only = ON", None)),
            Self::Postgres(options, tunnel) => {
                Pool::Postgres(pool(*options, "SET default_transaction_read_only = on", tunnel))
            }
        }
    }
}

fn pool<D: Database>(
    options: <D::Connection as sqlx::Connection>::Options,
    setup: &'static str,
    tunnel: Option<Tunnel>,
) -> sqlx::Pool<D>
where
    for<'c> &'c mut D::Connection: Executor<'c, Database = D>,
{
    PoolOptions::new()
        .max_connections(4)
        .acquire_timeout(Duration::from_secs(10))
        .after_connect(move |connection: &mut D::Connection, _| {
            let _kept_as_long_as_the_pool = &tunnel;
            Box::pin(async move { connection.execute(setup).await.map(drop) })
        })
        .connect_lazy_with(options)
}

impl Pool {
    pub(crate) async fn acquire(&self) -> Result<Connection> {
        Ok(match self {
            Self::Sqlite(pool) => Connection::PooledSqlite(pool.acquire().await?),
            Self::Postgres(pool) => Connection::PooledPostgres(pool.acquire().await?),
        })
    }

    pub(crate) async fn close(&self) {
        match self {
            Self::Sqlite(pool) => pool.close().await,
            Self::Postgres(pool) => pool.close().await,
        }
    }
}

impl Connection {
    pub(crate) async fn begin(&mut self) -> Result<Transaction<'_>> {
        self.backend().begin(None).await?;
        Ok(Transaction(self))
    }

    pub(crate) async fn begin_with(&mut self, statement: &'static str) -> Result<Transaction<'_>> {
        self.backend().begin(Some(SqlStr::from_static(statement))).await?;
        Ok(Transaction(self))
    }

    pub(crate) async fn close(self) -> Result<()> {
        match self {
            Self::Sqlite(connection) => Ok(sqlx::Connection::close(connection).await?),
            Self::Postgres(connection) => Ok(sqlx::Connection::close(connection).await?),
            Self::PooledSqlite(_) | Self::PooledPostgres(_) => Ok(()),
        }
    }

    fn backend(&mut self) -> &mut dyn AnyConnectionBackend {
        match self {
            Self::Sqlite(connection) => connection,
            Self::Postgres(connection) => connection,
            Self::PooledSqlite(connection) => &mut **connection,
            Self::PooledPostgres(connection) => &mut **connection,
        }
    }
}

impl<'c> Executor<'c> for &'c mut Connection {
    type Database = Any;

    fn fetch_many<'e, 'q: 'e, E: 'q + Execute<'q, Any>>(self, mut query: E) -> Replies<'e>
    where
        'c: 'e,
    {
        match (query.take_arguments(), query.persistent()) {
            (Ok(arguments), persistent) => self.backend().fetch_many(query.sql(), persistent, arguments),
            (Err(error), _) => Box::pin(tokio_stream::once(Err(sqlx::Error::Encode(error)))),
        }
    }

    fn fetch_optional<'e, 'q: 'e, E: 'q + Execute<'q, Any>>(self, mut query: E) -> Reply<'e, Option<AnyRow>>
    where
        'c: 'e,
    {
        match (query.take_arguments(), query.persistent()) {
            (Ok(arguments), persistent) => self.backend().fetch_optional(query.sql(), persistent, arguments),
            (Err(error), _) => Box::pin(ready(Err(sqlx::Error::Encode(error)))),
        }
    }

    fn prepare_with<'e>(self, sql: SqlStr, parameters: &[AnyTypeInfo]) -> Reply<'e, AnyStatement>
    where
        'c: 'e,
    {
        self.backend().prepare_with(sql, parameters)
    }
}

impl Transaction<'_> {
    pub(crate) async fn commit(self) -> Result<()> {
        Ok(self.0.backend().commit().await?)
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        let backend = self.0.backend();
        if backend.is_in_transaction() {
            backend.start_rollback();
        }
    }
}

impl Deref for Transaction<'_> {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        self.0
    }
}

impl DerefMut for Transaction<'_> {
    fn deref_mut(&mut self) -> &mut Connection {
        self.0
    }
}
