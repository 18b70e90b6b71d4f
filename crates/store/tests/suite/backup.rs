//! Copying a store that is in use.

use std::fs;

use latentsweep_common::CampaignState;
use latentsweep_store::{Location, Writer};

use crate::support::{REACHED, SILENCE, Site, campaign, data, key, record, save};

on_both_stores!(a_backup_is_a_whole_store, a_backup_replaces_no_file_and_adopts_no_log);

async fn a_backup_is_a_whole_store(site: &Site) {
    let writer = site.writer().await;
    let records: Vec<_> = (0..1000).map(|seed| record(seed, REACHED)).collect();
    let keys: Vec<_> = (0..1000).map(key).collect();
    let paused = campaign("1", CampaignState::Paused);
    writer.record(&records).await.unwrap();
    writer.put_campaign(&paused).await.unwrap();
    writer.add_failures(&[(key(1000), "crashed".into())]).await.unwrap();
    let checkpoint = save(&writer, 1001, 5).await;
    writer.store().backup(&site.path("copy.db")).await.unwrap();

    let copy = Writer::new(&Location::Sqlite(site.path("copy.db"))).await.unwrap();
    copy.claim(SILENCE).await.unwrap();
    // The copy's first upload must not take the number of the original's.
    save(&copy, 1002, 6).await;
    let (original, copy) = (writer.store(), copy.store());
    assert_eq!(copy.records(&keys).await.unwrap(), original.records(&keys).await.unwrap());
    assert_eq!(copy.campaign("1").await.unwrap(), Some(paused));
    assert_eq!(copy.failures().await.unwrap(), original.failures().await.unwrap());
    assert_eq!(data(copy, &checkpoint).await, [5; 10]);
    assert_eq!(copy.checkpoint(key(1001)).await.unwrap(), Some(checkpoint));
}

async fn a_backup_replaces_no_file_and_adopts_no_log(site: &Site) {
    let writer = site.writer().await;
    for name in ["copy.db", "copy.db-wal", "copy.db-journal"] {
        fs::write(site.path(name), "older").unwrap();
        let error = writer.store().backup(&site.path("copy.db")).await.unwrap_err();
        assert!(error.to_string().ends_with(&format!("{name} is in the way")), "{error}");
        assert_eq!(fs::read(site.path(name)).unwrap(), b"older");
        fs::remove_file(site.path(name)).unwrap();
    }
}
