//! Campaigns that are over, or that can no longer be read, cost the others nothing.

use latentsweep_common::{CampaignState, Source, StoredCampaign};
use latentsweep_store::{Location, Writer};
use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::support::{Lab, TOKEN, TRIVIAL, http, until};

fn counts(status: &Value) -> Vec<Value> {
    let campaigns = status["campaigns"].as_array().unwrap().iter();
    campaigns
        .map(|campaign| json!([campaign["name"], campaign["state"], campaign["done"], campaign["total"]]))
        .collect()
}

fn summarised(lab: &Lab) -> Vec<String> {
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let store =
            latentsweep_store::Store::open(&Location::Sqlite(lab.path("latentsweep.db"))).await.unwrap();
        let campaigns = store.campaigns().await.unwrap();
        store.close().await;
        campaigns.into_iter().filter(|listed| listed.summary.is_some()).map(|listed| listed.name).collect()
    })
}

#[test]
fn retired_campaigns_keep_their_counts_and_outcomes_and_can_be_revived() {
    let lab = Lab::new();
    lab.ok(&format!("run name=finished {TRIVIAL} seeds=3"));
    let first = lab.coordinator("");
    first.ok(&format!("submit name=cancelled {TRIVIAL} seeds=10"));
    first.ok("cancel cancelled");
    first.ok("pause finished");
    until("both to be retired", || summarised(&lab) == ["cancelled", "finished"]);
    first.process.stop(Signal::SIGKILL);

    let expected = [json!(["cancelled", "cancelled", 3, 10]), json!(["finished", "finished", 3, 3])];
    assert_eq!(counts(&lab.status("")), expected);
    lab.ok("gc").says("dropped 0 outcomes");
    let second = lab.coordinator("");
    assert_eq!(counts(&second.status("")), expected);
    assert_eq!(http::get(&second.url, "/dashboard/campaign?name=finished", Some(TOKEN)).0, 200);

    let _worker = second.worker("");
    second.ok("resume finished");
    let grown =
        second.ok(&format!("submit name=finished {TRIVIAL} seeds=5 --wait")).says("2 added, 0 removed");
    assert_eq!(grown.tally(), (2, 3));
    assert_eq!([&second.status("cancelled")["done"], &lab.status("cancelled")["done"]], [5, 5]);
    assert_eq!(second.ok(&format!("submit name=cancelled {TRIVIAL} seeds=10 --wait")).tally(), (5, 5));
    second.ok("delete cancelled");
    second.ok("gc").says("dropped 5 outcomes");
}

#[test]
fn a_campaign_that_no_longer_parses_harms_only_itself() {
    let lab = Lab::new();
    lab.ok(&format!("run name=sound {TRIVIAL} seeds=2"));
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let writer = Writer::new(&Location::Sqlite(lab.path("latentsweep.db"))).await.unwrap();
        writer.claim(std::time::Duration::MAX).await.unwrap();
        for name in ["deleted", "rerun", "resubmitted"] {
            let source = Source { text: "colour = 3".into(), ..Source::default() };
            let campaign =
                StoredCampaign { name: name.into(), source, state: CampaignState::Active, min_numerics: 0 };
            writer.put_campaign(&campaign).await.unwrap();
        }
        writer.close().await;
    });
    let complaint = "campaign \"deleted\" no longer parses (";
    assert!(lab.ok("status").stdout.contains(complaint));
    lab.ok("pause sound");
    for command in ["status", "results", "pause"] {
        lab.run(&format!("{command} deleted")).exited(2).says(complaint).says("colour");
    }
    lab.run("gc").exited(1).says(complaint);
    lab.ok("delete deleted");
    assert_eq!(lab.ok(&format!("run name=rerun {TRIVIAL} seeds=3")).tally(), (1, 2));

    let coordinator = lab.coordinator("");
    let unreadable = || coordinator.status("")["unreadable"].as_array().unwrap().len();
    assert_eq!(unreadable(), 1);
    assert!(http::get(&coordinator.url, "/", Some(TOKEN)).1.contains("no longer parses"));
    coordinator.spawn("status resubmitted").finish().exited(2).says("no longer parses");
    coordinator.ok(&format!("submit name=resubmitted {TRIVIAL} seeds=2 --wait"));
    assert_eq!(unreadable(), 0);
    coordinator.ok("gc");
}
