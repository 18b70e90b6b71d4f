//! What `plan` says is stored and left. Times are compared only within one calibration, never with a clock.

use serde_json::{Value, json};

use crate::support::{Lab, Output};

const CELLS: &str = "name=a d=24,48 width=64 lr=0.05 delta=0.05 test_size=256";

fn estimate(output: &Output) -> Value {
    serde_json::from_str::<Value>(&output.stdout).unwrap()["estimate"].take()
}

fn plan(lab: &Lab, settings: &str) -> Value {
    estimate(&lab.ok(&format!("plan {settings} --format json")))
}

fn counts(estimate: &Value) -> Value {
    json!([estimate["stored"], estimate["left"], estimate["unknown"]])
}

#[test]
fn it_estimates_only_what_is_left() {
    let lab = Lab::new();
    let fresh = plan(&lab, &format!("{CELLS} seeds=5"));
    assert_eq!(counts(&fresh), json!([0, 10, 10]));
    assert!(fresh["most_core_hours"].as_f64().unwrap() > 0.0 && fresh["likely_core_hours"].is_null());
    assert_eq!(lab.files(), [""; 0]);

    lab.ok(&format!("run {CELLS} seeds=2"));
    let files = lab.files();
    let more = plan(&lab, &format!("{CELLS} seeds=5"));
    assert_eq!(counts(&more), json!([4, 6, 0]));
    // These trials need less than a hundredth of their budget.
    let hours = |name: &str| more[name].as_f64().unwrap();
    assert!((1e-4..0.1).contains(&(hours("likely_core_hours") / hours("most_core_hours"))), "{more}");
    assert_eq!(counts(&plan(&lab, &format!("{CELLS} seeds=5 model=bsc,gaussian"))), json!([4, 16, 10]));
    assert!(
        lab.ok(&format!("plan {CELLS} seeds=2")).stdout.contains("stored  4 trials\nleft    0 trials\n\n")
    );
    assert_eq!(lab.files(), files);

    let coordinator = lab.coordinator("");
    let remote = estimate(&coordinator.ok(&format!("plan {CELLS} seeds=5 --format json")));
    assert_eq!((counts(&remote), &remote["memory"]), (counts(&more), &more["memory"]));
}

#[test]
fn a_trial_that_outlasted_a_smaller_budget_is_left() {
    let lab = Lab::new();
    lab.ok(&format!("run {CELLS} seeds=2 max_samples=128"));
    assert_eq!(counts(&plan(&lab, &format!("{CELLS} seeds=2 max_samples=64"))), json!([4, 0, 0]));
    assert_eq!(counts(&plan(&lab, &format!("{CELLS} seeds=2 max_samples=128,256"))), json!([0, 4, 4]));
}

#[test]
fn a_precision_gives_the_fewest_trials_and_the_most() {
    let lab = Lab::new();
    lab.ok(&format!("run {CELLS} seeds=5"));
    let command = format!("plan {CELLS} seeds=4 precision=0.05 max_seeds=16");
    let text = lab.ok(&command).stdout;
    assert!(text.contains("4 to 16  8 to 32\n"), "{text}");
    assert!(text.ends_with("a: 2 cells, 8 trials, and up to 32 to meet the precision\n"), "{text}");
    let plan: Value = serde_json::from_str(&lab.ok(&format!("{command} --format json")).stdout).unwrap();
    assert_eq!([&plan["trials"], &plan["most_trials"]], [8, 32]);
    assert_eq!(counts(&plan["estimate"]), json!([8, 0, 0]));
    assert_eq!(counts(&plan["estimate_at_max_seeds"]), json!([10, 22, 0]));
}

#[test]
fn every_trainer_is_timed_at_any_size() {
    let lab = Lab::new();
    for settings in [
        "trainer=sgd,layerwise,spectral,covariance d=16,4096 model=bsc,uniform",
        "d=100000 informative=5 width=2000 max_samples=1e15",
        "d=1000000 width=1 model=gaussian batch=1",
        "d=30 width=100000 batch=600",
        "d=3 width=1 batch=1 test_size=1 resolution=0",
        "trainer=layerwise d=30 first_batch=16777216 max_samples=1",
        "d=30 width=8 activation={poly=[0,1e9,1e9,1e9,1e9,1e9,1e9,1e9,1e9,1e9,1e9,1e9,1e9,1e9,1e9,1e9,1e9]}",
    ] {
        let estimate = plan(&lab, settings);
        assert!(
            estimate["most_core_hours"].as_f64().is_some_and(|hours| hours > 0.0),
            "{settings}: {estimate}"
        );
    }
}

#[test]
fn a_large_grid_is_sampled_and_calibration_can_be_skipped() {
    let estimate = plan(&Lab::new(), "d=300,600 seeds=1000000 --no-calibration");
    assert_eq!(counts(&estimate), json!([0, 2_000_000, null]));
    assert!(estimate["sampled"] == true && estimate["most_core_hours"].is_null());
    // The weights alone are 600 · 1000 floats.
    assert!((2_400_000..10_000_000).contains(&estimate["memory"].as_u64().unwrap()));
}

#[test]
fn real_data_are_timed_and_not_fitted() {
    let lab = Lab::new();
    let rows: String =
        (0..20).map(|cell| format!("c{cell},t{},{},{},3\n", cell % 2, cell % 5, cell % 3)).collect();
    lab.write("table.csv", format!("id,type,g1,g2,g3\n{rows}"));
    lab.write("cells.toml", "name = 'cells'\nmatrix = 'table.csv'\nlabel = 'type'\n");
    lab.ok("dataset import cells.toml");
    let campaign = "name=a trainer=adam dataset=cells d=2,3 train_size=2,all epochs=2 seeds=2";
    let estimate = plan(&lab, campaign);
    assert_eq!(counts(&estimate), json!([0, 8, 0]));
    assert!(estimate["likely_core_hours"].as_f64().unwrap() > 0.0);
    lab.ok(&format!("run {campaign}"));
    assert_eq!(counts(&plan(&lab, campaign)), json!([8, 0, 0]));
    for question in ["fit a", "compare a d"] {
        lab.run(question).exited(2).says("these trials have no threshold");
    }
}
