//! Who may open a store, and who may write to it.

use std::{
    task::{Context, Waker},
    time::Duration,
};

use latentsweep_common::CampaignState;
use latentsweep_store::{Store, StoreError};
use sqlx::{ConnectOptions, Connection, sqlite::SqliteConnectOptions};

use crate::support::{REACHED, ROOMY, SILENCE, Site, campaign, data, key, record, save, upload};

on_both_stores!(
    one_writer_holds_the_lock,
    every_write_is_refused_once_the_epoch_is_raised,
    a_write_dropped_midway_ends_the_claim,
    a_newer_format_is_refused,
);

async fn one_writer_holds_the_lock(site: &Site) {
    assert!(matches!(Store::open(&site.location).await, Err(StoreError::Missing)));
    let first = site.writer().await;
    assert!(matches!(site.try_writer().await, Err(StoreError::Locked)));
    first.record(&[record(1, REACHED)]).await.unwrap();
    site.release(first).await;
    assert_eq!(site.writer().await.store().keys_after(None, 9).await.unwrap(), [key(1)]);
}

async fn every_write_is_refused_once_the_epoch_is_raised(site: &Site) {
    let writer = site.writer().await;
    let store = writer.store();
    writer.put_campaign(&campaign("old", CampaignState::Active)).await.unwrap();
    writer.record(&[record(1, REACHED)]).await.unwrap();
    writer.add_failures(&[(key(2), "crashed".into())]).await.unwrap();
    let kept = save(&writer, 3, 1).await;

    macro_rules! assert_refused {
        ($write:expr) => {
            site.tamper("UPDATE latentsweep SET epoch = epoch + 1").await;
            assert!(matches!($write.await, Err(StoreError::Unclaimed)), stringify!($write));
            assert!(!writer.is_claimed());
            writer.claim(SILENCE).await.unwrap();
        };
    }
    let newer = upload(&writer, 3, 2).await;
    assert_refused!(writer.swap_checkpoint(&newer, ROOMY));
    assert_refused!(writer.add_chunk(kept.upload, 2, vec![1]));
    assert_refused!(writer.abandon_upload(kept.upload));
    assert_refused!(writer.delete_checkpoints(&[key(3)]));
    assert_refused!(writer.put_campaign(&campaign("new", CampaignState::Active)));
    assert_refused!(writer.delete_campaign("old"));
    assert_refused!(writer.record(&[record(4, REACHED)]));
    assert_refused!(writer.delete_outcomes(&[key(1)]));
    assert_refused!(writer.add_failures(&[(key(5), "crashed".into())]));
    assert_refused!(writer.delete_failures(&[key(2)]));
    assert_refused!(writer.publish_running(&[key(6)]));
    assert_refused!(writer.compact());
    assert_refused!(writer.keep_alive());

    assert_eq!(store.campaign_names().await.unwrap(), ["old"]);
    assert_eq!(store.keys_after(None, 9).await.unwrap(), [key(1)]);
    assert_eq!(Vec::from_iter(store.failures().await.unwrap().into_keys()), [key(2)]);
    assert_eq!(data(store, &kept).await, [1; 10]);
    assert_eq!(store.checkpoint(key(3)).await.unwrap(), Some(kept));
}

async fn a_write_dropped_midway_ends_the_claim(site: &Site) {
    let writer = site.writer().await;
    let records: Vec<_> = (0..2000).map(|seed| record(seed, REACHED)).collect();
    let mut write = Box::pin(writer.record(&records));
    assert!(write.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
    drop(write);
    assert!(!writer.is_claimed());
    assert!(matches!(writer.record(&records).await, Err(StoreError::Unclaimed)));
    assert_eq!(writer.store().keys_after(None, 9).await.unwrap(), []);
}

async fn a_newer_format_is_refused(site: &Site) {
    site.release(site.writer().await).await;
    site.tamper("UPDATE latentsweep SET format = 99").await;
    assert!(matches!(site.try_writer().await, Err(StoreError::Newer { found: 99, .. })));
    assert!(matches!(Store::open(&site.location).await, Err(StoreError::Newer { found: 99, .. })));
}

/// As one does that follows a failed write, whose connection closes in the background.
#[tokio::test]
async fn a_claim_of_a_file_waits_for_a_rollback() {
    let site = Site::sqlite();
    let writer = site.writer().await;
    let options = SqliteConnectOptions::new().filename(site.location.to_string());
    let mut earlier = options.connect().await.unwrap();
    let transaction = earlier.begin_with("BEGIN IMMEDIATE").await.unwrap();
    let roll_back = async {
        tokio::time::sleep(Duration::from_millis(300)).await;
        transaction.rollback().await.unwrap();
    };
    assert_eq!(tokio::join!(writer.claim(SILENCE), roll_back).0.unwrap(), 2);
}

#[tokio::test]
async fn nothing_is_acknowledged_once_a_file_of_the_store_is_gone() {
    for suffix in ["", "-wal"] {
        let site = Site::sqlite();
        let writer = site.writer().await;
        writer.record(&[record(1, REACHED)]).await.unwrap();
        std::fs::remove_file(format!("{}{suffix}", site.location)).unwrap();
        assert!(matches!(writer.record(&[record(2, REACHED)]).await, Err(StoreError::Removed)));
        assert!(matches!(writer.claim(SILENCE).await, Err(StoreError::Removed)));
        site.release(writer).await;
        match Store::open(&site.location).await {
            Ok(store) => assert_eq!((suffix, store.records(&[key(1)]).await.unwrap().len()), ("-wal", 1)),
            Err(error) => assert!(suffix.is_empty() && matches!(error, StoreError::Missing), "{error}"),
        }
    }
}
