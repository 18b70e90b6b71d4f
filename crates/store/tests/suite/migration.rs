//! A store of format 1, before and after its first writer.

use std::os::unix::fs::PermissionsExt;

use latentsweep_common::{CampaignState, Fact, Key, Record};
use latentsweep_store::{Location, Store};
use sqlx::{Connection, Executor};

use crate::support::{REACHED, Site, campaign, completed, record};

on_both_stores!(format_1_reads_the_same_before_and_after, a_migration_that_fails_changes_nothing);

/// Writes more than a page of outcomes, of every kind, and a campaign, as the first release did.
async fn write_format_1(site: &Site) -> Vec<Record> {
    let schema = include_str!("../../migrations/0001_initial.sql");
    site.tamper(&match site.is_postgres() {
        true => schema.replace(" WITHOUT ROWID", ""),
        false => schema.replace("BYTEA", "BLOB").replace("BIGINT", "INTEGER"),
    })
    .await;
    let mut connection = site.connect().await;
    let mut transaction = connection.begin().await.unwrap();
    transaction.execute("UPDATE latentsweep SET format = 1").await.unwrap();
    let source = campaign("old", CampaignState::Paused).source;
    let datasets = source.datasets.iter().map(|(name, id)| (name.clone(), id.to_string()));
    sqlx::query(r#"INSERT INTO campaigns VALUES ('old', 'grid.toml', $1, '["seeds=2"]', $2, 'paused', 0)"#)
        .bind(&source.text)
        .bind(serde_json::Value::from_iter(datasets).to_string())
        .execute(&mut *transaction)
        .await
        .unwrap();

    let mut records = Vec::new();
    for id in 0..600_i64 {
        let (mut kept, loss, accuracies) = match id % 4 {
            0 => (record(id as u64, REACHED), 0.1 / 3.0, [0.0; 2]),
            1 => (record(id as u64, Fact::Diverged { samples: 64 }), 0.0, [0.0; 2]),
            2 => (record(id as u64, Fact::Survived { samples: 99 }), 0.0, [0.0; 2]),
            _ => (completed(id as u64), 0.0, [2.0 / 3.0, 1.0]),
        };
        let curve =
            kept.curve.iter().flat_map(|at| [&at.samples.to_le_bytes()[..], &at.loss.to_le_bytes()].concat());
        let details = sqlx::query("INSERT INTO details VALUES ($1, $2, $3, 'node', '1', $4)")
            .bind(id)
            .bind(kept.trial.to_string())
            .bind(kept.provenance.seconds)
            .bind(Vec::from_iter(curve));
        let outcome = sqlx::query("INSERT INTO outcomes VALUES ($1, $2, $3, $4, $5, $6, 1, $7)")
            .bind(kept.trial.key().0.to_vec())
            .bind(id % 4 + 1)
            .bind(kept.outcome.fact.samples() as i64)
            .bind::<f64>(loss)
            .bind::<f64>(accuracies[0])
            .bind::<f64>(accuracies[1])
            .bind(id);
        for insert in [details, outcome] {
            insert.execute(&mut *transaction).await.unwrap();
        }
        // Format 1 did not say where a trial ran.
        kept.provenance.device.clear();
        records.push(kept);
    }
    transaction.commit().await.unwrap();
    connection.close().await.unwrap();
    records.sort_by_cached_key(|record| record.trial.key());
    records
}

async fn assert_holds(store: &Store, records: &[Record], has_checksums: bool) {
    let keys: Vec<Key> = store.keys_after(None, u16::MAX).await.unwrap();
    assert_eq!(store.has_checksums(), has_checksums);
    assert_eq!(store.records(&keys).await.unwrap(), records);
    let outcomes = store.outcomes_unless_damaged(&keys).await.unwrap();
    assert!(keys.iter().zip(records).all(|(key, record)| outcomes[key].0 == record.outcome));
    let budgets = store.settled_budgets(&keys, 1).await.unwrap();
    assert_eq!((budgets.len(), budgets.values().filter(|&&budget| budget == 99).count()), (600, 150));
    assert_eq!(store.campaign("old").await.unwrap(), Some(campaign("old", CampaignState::Paused)));
    assert_eq!(store.campaigns().await.unwrap()[0].summary, None);
}

async fn format_1_reads_the_same_before_and_after(site: &Site) {
    let records = write_format_1(site).await;
    let old = Store::open(&site.location).await.unwrap();
    assert_holds(&old, &records, false).await;
    old.backup(&site.path("copy.db")).await.unwrap();
    old.close().await;
    for unmigrated in [&site.location, &Location::Sqlite(site.path("copy.db"))] {
        let store = Store::open(unmigrated).await.unwrap();
        assert_holds(&store, &records, false).await;
        store.close().await;
    }

    let file = if let Location::Sqlite(path) = &site.location { Some(path) } else { None };
    file.inspect(|file| std::fs::set_permissions(file, PermissionsExt::from_mode(0o644)).unwrap());
    let writer = site.writer().await;
    assert!(file.is_none_or(|file| file.metadata().unwrap().permissions().mode() & 0o777 == 0o600));
    assert_holds(writer.store(), &records, true).await;
    assert_holds(&Store::open(&site.location).await.unwrap(), &records, true).await;
}

async fn a_migration_that_fails_changes_nothing(site: &Site) {
    let records = write_format_1(site).await;
    // The migration adds this column after it has replaced the table of outcomes.
    site.tamper("ALTER TABLE campaigns ADD COLUMN summary TEXT").await;
    site.try_writer().await.unwrap_err();
    assert_holds(&Store::open(&site.location).await.unwrap(), &records, false).await;
}
