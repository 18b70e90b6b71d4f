//! Checkpoints: which upload is kept, and when it goes.

use latentsweep_common::Fact;

use crate::support::{REACHED, ROOMY, SILENCE, Site, data, key, record, save, upload};

on_both_stores!(
    only_a_whole_upload_that_is_further_along_is_swapped_in,
    a_finished_trial_has_no_checkpoint,
    the_oldest_make_room,
    a_claim_clears_orphans_and_other_numerics,
);

async fn only_a_whole_upload_that_is_further_along_is_swapped_in(site: &Site) {
    let writer = site.writer().await;
    let store = writer.store();
    let first = save(&writer, 1, 5).await;
    let mut partial = upload(&writer, 1, 9).await;
    partial.size += 1;
    for loser in [upload(&writer, 1, 4).await, upload(&writer, 1, 5).await, partial] {
        assert_eq!(writer.swap_checkpoint(&loser, ROOMY).await.unwrap(), None);
        assert_eq!(data(store, &loser).await, [0; 0]);
    }
    let abandoned = upload(&writer, 1, 9).await;
    writer.abandon_upload(abandoned.upload).await.unwrap();
    assert_eq!(data(store, &abandoned).await, [0; 0]);

    let second = upload(&writer, 1, 6).await;
    assert_eq!(store.checkpoint(key(1)).await.unwrap().as_ref(), Some(&first));
    assert_eq!(data(store, &first).await, [5; 10]);
    writer.swap_checkpoint(&second, ROOMY).await.unwrap();
    assert_eq!(store.checkpoint(key(1)).await.unwrap().as_ref(), Some(&second));
    assert_eq!((data(store, &first).await, data(store, &second).await), (vec![], vec![6; 10]));
}

async fn a_finished_trial_has_no_checkpoint(site: &Site) {
    let writer = site.writer().await;
    let (finished, _exhausted) = (save(&writer, 1, 5).await, save(&writer, 2, 5).await);
    writer.record(&[record(1, REACHED), record(2, Fact::Survived { samples: 64 })]).await.unwrap();
    let late = upload(&writer, 1, 6).await;
    assert_eq!(writer.swap_checkpoint(&late, ROOMY).await.unwrap(), None);
    assert_eq!(writer.store().checkpoint_keys().await.unwrap(), [key(2)]);
    assert_eq!(data(writer.store(), &finished).await, [0; 0]);

    let continued = save(&writer, 2, 6).await;
    writer.delete_checkpoints(&[key(2)]).await.unwrap();
    assert_eq!(writer.store().checkpoint(key(2)).await.unwrap(), None);
    assert_eq!(data(writer.store(), &continued).await, [0; 0]);
}

async fn the_oldest_make_room(site: &Site) {
    let writer = site.writer().await;
    save(&writer, 1, 1).await;
    let oldest = save(&writer, 2, 1).await;
    let swap = async |seed, step, space| {
        writer.swap_checkpoint(&upload(&writer, seed, step).await, space).await.unwrap()
    };
    assert_eq!(swap(1, 2, 20).await, Some(vec![]), "a replacement needs no more room");
    assert_eq!(swap(3, 1, 9).await, None, "one that can never fit evicts nothing");
    assert_eq!(swap(3, 1, 29).await, Some(vec![key(2)]));
    assert_eq!(data(writer.store(), &oldest).await, [0; 0]);
    assert_eq!(writer.store().checkpoint_keys().await.unwrap().len(), 2);
}

async fn a_claim_clears_orphans_and_other_numerics(site: &Site) {
    let writer = site.writer().await;
    let store = writer.store();
    let (kept, outdated, orphan) =
        (save(&writer, 1, 1).await, save(&writer, 2, 2).await, upload(&writer, 3, 3).await);
    site.tamper("UPDATE checkpoints SET numerics = 0 WHERE step = 2").await;
    writer.claim(SILENCE).await.unwrap();
    assert_eq!(store.checkpoint_keys().await.unwrap(), [key(1)]);
    assert_eq!(data(store, &kept).await, [1; 10]);
    assert_eq!((data(store, &outdated).await, data(store, &orphan).await), (vec![], vec![]));
}
