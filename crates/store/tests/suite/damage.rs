//! Values that change behind the store's back.

use latentsweep_common::{CampaignState, Fact, Verdict};
use latentsweep_store::{Store, StoreError};
use sqlx::{AnyConnection, AssertSqlSafe, Row};

use crate::support::{REACHED, Site, campaign, completed, key, record};

on_both_stores!(
    every_flipped_bit_is_named,
    a_damaged_outcome_is_absent_to_a_scheduler_and_is_replaced,
    a_writer_drops_the_damage_that_its_readers_meet,
    a_damaged_campaign_harms_only_itself,
    awkward_numbers_are_not_taken_for_damage,
);

/// Flips one bit of a value, which a second call restores. Text stays ASCII, since PostgreSQL takes only UTF-8.
async fn flip(connection: &mut AnyConnection, table: &str, column: &str, row: &str, bit: usize) {
    let select = sqlx::query(AssertSqlSafe(format!("SELECT {column} FROM {table} WHERE {row}")));
    let found = select.fetch_one(&mut *connection).await.unwrap();
    let update = sqlx::query(AssertSqlSafe(format!("UPDATE {table} SET {column} = $1 WHERE {row}")));
    let flipped = |mut bytes: Vec<u8>, bits: usize| {
        let index = bit / bits % bytes.len();
        bytes[index] ^= 1 << (bit % bits);
        bytes
    };
    let update = if let Ok(integer) = found.try_get::<i64, _>(0) {
        update.bind(integer ^ 1 << (bit % 64))
    } else if let Ok(real) = found.try_get::<f64, _>(0) {
        update.bind(f64::from_bits(real.to_bits() ^ 1 << (bit % 62)))
    } else if let Ok(text) = found.try_get::<String, _>(0) {
        update.bind(String::from_utf8(flipped(text.into_bytes(), 5)).unwrap())
    } else {
        update.bind(flipped(found.get(0), 8))
    };
    update.execute(connection).await.unwrap();
}

async fn every_flipped_bit_is_named(site: &Site) {
    let writer = site.writer().await;
    let store = Store::open(&site.location).await.unwrap();
    writer.record(&[completed(2)]).await.unwrap();
    writer.record(&[record(1, REACHED)]).await.unwrap();
    writer.put_campaign(&campaign("a", CampaignState::Active)).await.unwrap();
    let read = async || {
        store.outcomes_unless_damaged(&[key(1), key(2)]).await?;
        store.records(&[key(2)]).await?;
        store.campaigns().await?.remove(0).campaign
    };
    let tables = [
        (
            "outcomes",
            "metrics <> ''",
            "key fact samples loss metrics numerics details details_checksum checksum",
        ),
        ("details", "length(curve) = 24", "id trial seconds host version curve"),
        ("campaigns", "1 = 1", "name file_name text overrides datasets state min_numerics checksum"),
    ];
    let columns =
        tables.iter().flat_map(|&(table, row, columns)| columns.split(' ').map(move |c| (table, c, row)));
    let mut connection = site.connect().await;
    for (count, (table, column, row)) in columns.cycle().take(300).enumerate() {
        let bit = count * 7919;
        flip(&mut connection, table, column, row, bit).await;
        let error = read().await.expect_err(&format!("bit {bit} of {table}.{column}"));
        assert!(matches!(error, StoreError::DamagedOutcome(_) | StoreError::DamagedCampaign(_)), "{error}");
        flip(&mut connection, table, column, row, bit).await;
    }
    read().await.unwrap();
}

async fn a_damaged_outcome_is_absent_to_a_scheduler_and_is_replaced(site: &Site) {
    let writer = site.writer().await;
    let (store, keys) = (writer.store(), [key(1), key(2)]);
    for seed in [1, 2] {
        writer.record(&[record(seed, REACHED)]).await.unwrap();
    }
    // The first now points at the details of the second, which must outlive it.
    site.tamper("UPDATE outcomes SET details = 2").await;
    assert_eq!(Vec::from_iter(store.outcomes(&keys).await.unwrap().into_keys()), [key(2)]);
    assert_eq!(Vec::from_iter(store.settled_budgets(&keys, 0).await.unwrap().into_keys()), [key(2)]);
    assert_eq!(writer.record(&[record(1, REACHED)]).await.unwrap()[0].verdict, Verdict::Replaces);
    assert_eq!(store.records(&keys).await.unwrap().len(), 2);
}

async fn a_writer_drops_the_damage_that_its_readers_meet(site: &Site) {
    let writer = site.writer().await;
    let (store, keys) = (writer.store(), [key(1), key(2)]);
    writer.record(&[record(1, REACHED), record(2, REACHED)]).await.unwrap();
    site.tamper("UPDATE details SET host = 'mode' WHERE seconds = 1").await;
    writer.keep_alive().await.unwrap();
    assert!(matches!(store.records(&keys).await, Err(StoreError::DamagedOutcome(found)) if found == key(2)));
    assert!(matches!(writer.keep_alive().await, Err(StoreError::Unclaimed)));
    assert_eq!(store.records(&keys).await.unwrap(), [record(1, REACHED)]);
}

async fn a_damaged_campaign_harms_only_itself(site: &Site) {
    let writer = site.writer().await;
    let store = writer.store();
    let campaigns = ["a", "b", "c"].map(|name| campaign(name, CampaignState::Active));
    for campaign in &campaigns {
        writer.put_campaign(campaign).await.unwrap();
    }
    site.tamper("UPDATE campaigns SET state = 'paused' WHERE name <> 'b'").await;
    let soundness =
        async || Vec::from_iter(store.campaigns().await.unwrap().iter().map(|one| one.campaign.is_ok()));
    assert_eq!(soundness().await, [false, true, false]);
    assert!(matches!(store.campaign("a").await, Err(StoreError::DamagedCampaign(name)) if name == "a"));
    writer.put_campaign(&campaigns[0]).await.unwrap();
    writer.delete_campaign("c").await.unwrap();
    assert_eq!(soundness().await, [true, true]);
}

async fn awkward_numbers_are_not_taken_for_damage(site: &Site) {
    let writer = site.writer().await;
    for (seed, number) in [-0.0, 5e-324, f64::MAX, 1.0, 9007199254740993.0].into_iter().enumerate() {
        let mut awkward = record(seed as u64, Fact::Reached { samples: i64::MAX as u64, loss: number });
        awkward.provenance.seconds = number;
        let records = [awkward];
        writer.record(&records).await.unwrap();
        assert_eq!(writer.store().records(&[key(seed as u64)]).await.unwrap(), records);
    }
}
