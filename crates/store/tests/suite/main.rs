//! One suite, run on SQLite and on PostgreSQL.

#![cfg(unix)]
#![allow(clippy::unwrap_used)]

/// Makes `CASE::sqlite` and `CASE::postgres` of each async function that takes a [`support::Site`].
macro_rules! on_both_stores {
    ($($case:ident),+ $(,)?) => {$(
        mod $case {
            #[tokio::test]
            async fn sqlite() {
                super::$case(&crate::support::Site::sqlite()).await;
            }

            #[tokio::test]
            #[ignore = "needs PostgreSQL"]
            async fn postgres() {
                super::$case(&crate::support::Site::postgres()).await;
            }
        }
    )+};
}

mod backup;
mod checkpoints;
mod claims;
mod contents;
mod damage;
mod datasets;
mod migration;
#[path = "../../../../tests/end_to_end/support/postgres.rs"]
mod postgres;
mod support;
