//! Campaigns, outcomes, failures and running trials.

use std::collections::{HashMap, HashSet};

use latentsweep_common::{CampaignState, Fact, NUMERICS, Verdict};
use latentsweep_store::Store;

use crate::support::{REACHED, Site, campaign, completed, key, record};

on_both_stores!(
    a_final_fact_settles_every_budget,
    accuracies_are_kept_exactly,
    campaigns_are_replaced_by_name,
    a_summary_lasts_until_it_may_be_wrong,
    an_outcome_is_replaced_only_by_one_that_says_more,
    outcomes_span_many_statements,
    awkward_text_is_kept_but_for_nul,
    a_failure_lasts_until_it_is_deleted_or_has_an_outcome,
    trials_run_only_while_a_writer_holds_the_store,
);

async fn campaigns_are_replaced_by_name(site: &Site) {
    let writer = site.writer().await;
    for name in ["b", "a", "B"] {
        writer.put_campaign(&campaign(name, CampaignState::Active)).await.unwrap();
    }
    let store = Store::open(&site.location).await.unwrap();
    assert_eq!(store.campaign_names().await.unwrap(), ["B", "a", "b"]);
    for state in [CampaignState::Paused, CampaignState::Cancelled, CampaignState::Active] {
        let mut changed = campaign("a", state);
        (changed.source.text, changed.min_numerics) = (String::new(), NUMERICS);
        writer.put_campaign(&changed).await.unwrap();
        assert_eq!(store.campaign("a").await.unwrap(), Some(changed));
    }
    writer.delete_campaign("b").await.unwrap();
    assert_eq!(store.campaign("b").await.unwrap(), None);
    assert_eq!(store.campaign_names().await.unwrap(), ["B", "a"]);
}

async fn a_summary_lasts_until_it_may_be_wrong(site: &Site) {
    let writer = site.writer().await;
    let summaries = async || {
        let listed = writer.store().campaigns().await.unwrap();
        Vec::from_iter(listed.into_iter().filter_map(|listed| listed.summary)).join(" ")
    };
    let summarise = async || {
        let summaries = [("a", "one"), ("b", "two")]
            .map(|(name, summary)| (campaign(name, CampaignState::Active), summary.into()));
        writer.put_summaries(&summaries).await.unwrap();
    };
    for name in ["b", "a"] {
        writer.put_campaign(&campaign(name, CampaignState::Active)).await.unwrap();
    }
    summarise().await;
    writer.record(&[record(1, REACHED), record(2, REACHED)]).await.unwrap();
    assert_eq!(summaries().await, "one two");
    writer.put_campaign(&campaign("a", CampaignState::Active)).await.unwrap();
    assert_eq!(summaries().await, "two");
    site.tamper("UPDATE campaigns SET summary = 'too' WHERE name = 'b'").await;
    assert_eq!(summaries().await, "");

    summarise().await;
    let mut newer = record(1, REACHED);
    newer.outcome.numerics += 1;
    writer.record(&[newer]).await.unwrap();
    assert_eq!(summaries().await, "");

    summarise().await;
    site.tamper("UPDATE outcomes SET samples = 1").await;
    assert_eq!(writer.drop_damaged(&[key(2)]).await.unwrap(), 1);
    assert_eq!(summaries().await, "");
}

async fn an_outcome_is_replaced_only_by_one_that_says_more(site: &Site) {
    let writer = site.writer().await;
    let (short, long) = (Fact::Survived { samples: 64 }, Fact::Survived { samples: 128 });
    let diverged = Fact::Diverged { samples: 640 };
    let steps = [
        (short, Verdict::Replaces, short),
        (long, Verdict::Replaces, long),
        (short, Verdict::Redundant, long),
        (REACHED, Verdict::Replaces, REACHED),
        (REACHED, Verdict::Redundant, REACHED),
        (diverged, Verdict::Contradicts, REACHED),
    ];
    let at_once = writer.record(&steps.map(|(fact, ..)| record(1, fact))).await.unwrap();
    for (index, (fact, verdict, stored)) in steps.into_iter().enumerate() {
        let alone = writer.record(&[record(2, fact)]).await.unwrap().remove(0);
        assert_eq!((alone.verdict, alone.stored.fact), (verdict, stored));
        assert_eq!((at_once[index].verdict, at_once[index].stored.fact), (verdict, stored));
        assert_eq!(writer.store().records(&[key(2)]).await.unwrap(), [record(2, stored)]);
    }
    assert_eq!(writer.store().records(&[key(1)]).await.unwrap(), [record(1, REACHED)]);

    let mut newer = record(1, diverged);
    newer.outcome.numerics += 1;
    writer.record(&[newer.clone(), record(1, REACHED)]).await.unwrap();
    assert_eq!(writer.store().records(&[key(1)]).await.unwrap(), [newer]);
}

async fn accuracies_are_kept_exactly(site: &Site) {
    let writer = site.writer().await;
    let records = [completed(1)];
    writer.record(&records).await.unwrap();
    assert_eq!(writer.store().records(&[key(1)]).await.unwrap(), records);
}

async fn a_final_fact_settles_every_budget(site: &Site) {
    let writer = site.writer().await;
    writer.record(&[record(1, REACHED), record(2, Fact::Survived { samples: 77 })]).await.unwrap();
    let keys = [key(1), key(2), key(3)];
    let budgets = writer.store().settled_budgets(&keys, NUMERICS).await.unwrap();
    assert_eq!(budgets, HashMap::from([(key(1), i64::MAX as u64), (key(2), 77)]));
    assert_eq!(writer.store().settled_budgets(&keys, NUMERICS + 1).await.unwrap(), HashMap::new());
}

async fn outcomes_span_many_statements(site: &Site) {
    let writer = site.writer().await;
    let store = writer.store();
    let mut records: Vec<_> = (0..1201).map(|seed| record(seed, REACHED)).collect();
    records.sort_by_cached_key(|record| record.trial.key());
    let keys: Vec<_> = records.iter().map(|record| record.trial.key()).collect();
    let answers = writer.record(&records).await.unwrap();
    assert_eq!(Vec::from_iter(answers.iter().map(|answer| answer.key)), keys);
    assert_eq!(store.records(&keys).await.unwrap(), records);
    assert_eq!(store.records(&[keys[9], keys[3]]).await.unwrap(), [records[9].clone(), records[3].clone()]);

    assert_eq!(store.keys_after(None, 1000).await.unwrap(), keys[..1000]);
    assert_eq!(store.keys_after(Some(keys[999]), 1000).await.unwrap(), keys[1000..]);
    writer.delete_outcomes(&keys[1..]).await.unwrap();
    writer.compact().await.unwrap();
    assert_eq!(store.outcomes(&keys).await.unwrap(), HashMap::from([(keys[0], records[0].outcome.clone())]));
}

async fn awkward_text_is_kept_but_for_nul(site: &Site) {
    let writer = site.writer().await;
    let store = writer.store();
    let quotes = "'); DROP TABLE \"outcomes\"; -- $1 ? {} \\ \n δ🙂";
    let with_text = |text: &str| {
        let (mut campaign, mut record) = (campaign(text, CampaignState::Active), record(1, REACHED));
        (campaign.source.file_name, campaign.source.text) = (text.into(), text.into());
        (record.provenance.host, record.provenance.version) = (text.into(), text.into());
        (campaign, record)
    };
    for (given, kept) in [(quotes, quotes), ("", ""), ("a\0b", "a\u{fffd}b")] {
        let (campaign, record) = with_text(given);
        writer.put_campaign(&campaign).await.unwrap();
        writer.record(&[record]).await.unwrap();
        writer.add_failures(&[(key(2), given.into())]).await.unwrap();

        let (campaign, record) = with_text(kept);
        assert_eq!(store.campaign(given).await.unwrap(), Some(campaign));
        assert_eq!(store.records(&[key(1)]).await.unwrap(), [record]);
        assert_eq!(store.failures().await.unwrap()[&key(2)], kept);
        writer.delete_campaign(given).await.unwrap();
        writer.delete_outcomes(&[key(1)]).await.unwrap();
        writer.delete_failures(&[key(2)]).await.unwrap();
    }
}

async fn a_failure_lasts_until_it_is_deleted_or_has_an_outcome(site: &Site) {
    let writer = site.writer().await;
    writer.add_failures(&[1, 2, 3, 3].map(|seed| (key(seed), "first".into()))).await.unwrap();
    writer.add_failures(&[(key(3), "second".into())]).await.unwrap();
    writer.delete_failures(&[key(1)]).await.unwrap();
    writer.record(&[record(2, REACHED)]).await.unwrap();
    assert_eq!(writer.store().failures().await.unwrap(), HashMap::from([(key(3), "first".into())]));
}

async fn trials_run_only_while_a_writer_holds_the_store(site: &Site) {
    let writer = site.writer().await;
    let store = Store::open(&site.location).await.unwrap();
    for keys in [vec![], vec![key(1), key(2)]] {
        writer.publish_running(&keys).await.unwrap();
        assert_eq!(store.running().await.unwrap(), HashSet::from_iter(keys));
    }
    site.release(writer).await;
    assert_eq!(store.running().await.unwrap(), HashSet::new());
    let _successor = site.writer().await;
    assert_eq!(store.running().await.unwrap(), HashSet::new());
}
