//! The history of submissions, and the commands that work from it.

use crate::{
    stores::sql,
    support::{Lab, TRIVIAL},
};

const FILE: &str =
    "# Two sizes.\nd = [24, 30]\ndelta = 0.05\nwidth = 32\nlr = 0.02\ntest_size = 64\nseeds = 2\n";

#[test]
fn an_earlier_grid_is_listed_shown_and_brought_back() {
    let lab = Lab::new();
    lab.write("a.toml", FILE);
    let first = lab.ok("run a.toml --format csv").stdout;
    lab.ok("run a d=36").says("`run a@1` brings the earlier grid back");
    let log: serde_json::Value = serde_json::from_str(&lab.ok("log a --format json").stdout).unwrap();
    assert_eq!((&log[1]["number"], &log[1]["settings"][0]), (&2.into(), &"d=36".into()));
    assert!(log[0]["date"].as_str().unwrap().starts_with("20"));

    assert_eq!(lab.ok("show a@1").stdout, FILE);
    lab.write("again.toml", lab.ok("show a").stdout);
    assert_eq!(lab.ok("run again.toml").tally(), (0, 2));
    assert!(lab.ok("plan a@1 --no-calibration").stdout.contains("a: 2 cells, 4 trials"));
    let back = lab.ok("run a@1 --format csv");
    assert_eq!((back.tally(), &back.stdout), ((0, 4), &first));

    lab.run("run a@9").exited(2).says("3 submissions");
    lab.run("run b").exited(2).says("there is no file \"b\"");
    lab.ok("backup copy.db");
    let listed = lab.ok("log").stdout;
    assert_eq!((listed.lines().count(), &listed), (1 + 4, &lab.ok("log --store copy.db").stdout));
    assert_eq!(lab.coordinator("").ok("log").stdout, listed);
    lab.ok("delete a");
    lab.run("log a").exited(2);
}

#[test]
fn a_replay_takes_a_name_or_a_file() {
    let lab = Lab::new();
    lab.write("a.toml", FILE);
    let samples = lab.ok("run a.toml --trials --format csv").column("samples");
    for (from, out) in [("a", "stored"), ("a.toml", "typed")] {
        lab.ok(&format!("replay {from} d=30 seed=1 --out {out}"));
        let summary = std::fs::read(lab.path(out).join("replay.json")).unwrap();
        assert_eq!(
            serde_json::from_slice::<serde_json::Value>(&summary).unwrap()["samples"].to_string(),
            samples[3]
        );
    }
    lab.run("replay a --out more").exited(2).says("such as `d`");

    // The store matters only to a campaign that comes from it.
    let bad_store = "--store postgres:/typo";
    lab.ok(&format!("replay {TRIVIAL} --out settings {bad_store}"));
    lab.run(&format!("replay a d=30 --out named {bad_store}")).exited(2).says("postgres");
}

#[test]
fn a_merge_keeps_a_different_campaign_of_the_same_name() {
    let lab = Lab::new();
    for seeds in 1..=3 {
        lab.ok(&format!("run name=a {TRIVIAL} seeds={seeds} --store {seeds}.db"));
    }
    lab.ok("merge 1.db 2.db 3.db").says("now \"a-2\"").says("now \"a-3\"");
    lab.ok("merge 3.db 2.db 1.db");
    assert_eq!(lab.ok("log").stdout.lines().count(), 1 + 3);
    assert_eq!(lab.ok("results a-3 --format csv").column("n"), ["3"]);
}

#[test]
fn a_damaged_submission_harms_only_itself() {
    let lab = Lab::new();
    for seeds in 1..=3 {
        lab.ok(&format!("run name=a {TRIVIAL} seeds={seeds}"));
    }
    let damage = |change: &str| sql(&lab, "latentsweep.db", &format!("UPDATE submissions SET {change}"));
    damage("source = replace(source, 'seeds=1', 'seeds=9')");
    assert_eq!(lab.ok("log").stdout.matches("(damaged)").count(), 1);
    assert_eq!(lab.coordinator("").ok("log").stdout, lab.ok("log").stdout);
    lab.run("show a@1").exited(2).says("is damaged");
    assert!(lab.run("verify").exited(1).stdout.contains("\"a@1\" is damaged"));
    assert!(lab.ok("show a").stdout.contains("seeds = 3"));

    // An earlier submission must not pass for the latest.
    damage("number = 0 WHERE number = 3");
    lab.run("run a").exited(2).says("is damaged");
    assert_eq!(lab.ok("run a@2").tally(), (0, 2));
    assert_eq!(lab.ok("run a").tally(), (0, 2));
}
