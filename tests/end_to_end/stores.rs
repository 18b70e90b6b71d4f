//! SQLite stores: which are refused, what is copied and dropped, and what the disk can do to them.

mod copying;
mod damage;
mod disks;
mod formats;
mod history;
mod refusals;
mod sharing;

use sqlx::{AssertSqlSafe, ConnectOptions, Connection, Row, sqlite::SqliteConnectOptions};

use crate::support::Lab;

fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Runtime::new().unwrap().block_on(work)
}

/// Runs a statement on a file as another program would, and returns the first number that it selects.
pub(crate) fn sql(lab: &Lab, file: &str, statement: &str) -> Option<i64> {
    block_on(async {
        let options = SqliteConnectOptions::new().filename(lab.path(file)).create_if_missing(true);
        let mut connection = options.connect().await.unwrap();
        let rows = sqlx::raw_sql(AssertSqlSafe(statement)).fetch_all(&mut connection).await.unwrap();
        connection.close().await.unwrap();
        rows.first().map(|row| row.get(0))
    })
}

#[track_caller]
fn rows(lab: &Lab, campaign: &str, store: &str) -> String {
    lab.ok(&format!("results {campaign} --trials --format csv --store {store}")).stdout
}
