//! Datasets and their names.

use latentsweep_common::{Catalog, DatasetId};
use latentsweep_store::{Location, Store, Writer};

use crate::support::Site;

on_both_stores!(a_name_moves_and_the_data_stays, a_partial_dataset_is_not_kept);

fn id(data: &[u8]) -> DatasetId {
    DatasetId::new(data, 1, &[5, 5])
}

async fn put(writer: &Writer, id: DatasetId, data: &[u8]) -> bool {
    let upload = writer.begin_upload().await.unwrap();
    writer.add_chunk(upload, 0, data.to_vec()).await.unwrap();
    writer.put_dataset(id, upload, Some("it's")).await.unwrap()
}

async fn data(store: &Store, id: DatasetId) -> Option<Vec<u8>> {
    store.chunk(store.dataset(id).await.unwrap()?, 0).await.unwrap()
}

async fn a_name_moves_and_the_data_stays(site: &Site) {
    let writer = site.writer().await;
    let (old, new) = (id(b"old"), id(b"new"));
    assert!(
        put(&writer, old, b"old").await && put(&writer, new, b"new").await && put(&writer, new, b"new").await
    );
    writer.claim(std::time::Duration::MAX).await.unwrap();
    let folder = tempfile::tempdir().unwrap();
    writer.store().backup(&folder.path().join("copy")).await.unwrap();
    let copy = Store::open(&Location::Sqlite(folder.path().join("copy"))).await.unwrap();
    for store in [writer.store(), &copy] {
        assert_eq!(store.catalog().await.unwrap(), Catalog::from([("it's".into(), new)]));
        assert_eq!([data(store, old).await.unwrap(), data(store, new).await.unwrap()], [b"old", b"new"]);
    }

    writer.delete_dataset_name("it's").await.unwrap();
    writer.delete_dataset(old).await.unwrap();
    assert_eq!(writer.store().catalog().await.unwrap(), Catalog::new());
    assert_eq!(writer.store().dataset_ids().await.unwrap(), [new]);
}

async fn a_partial_dataset_is_not_kept(site: &Site) {
    let writer = site.writer().await;
    assert!(!put(&writer, id(b"whole"), b"who").await);
    assert_eq!(writer.store().catalog().await.unwrap(), Catalog::new());
    assert_eq!(data(writer.store(), id(b"whole")).await, None);
}
