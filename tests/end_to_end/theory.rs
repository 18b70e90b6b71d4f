//! `explain`, the warning about thresholds out of reach, and the `bayes_loss` column.

use serde_json::{Value, json};

use crate::support::{Lab, TRIVIAL};

fn explain(lab: &Lab, settings: &str) -> Value {
    serde_json::from_str(&lab.ok(&format!("explain {settings} --format json")).stdout).unwrap()
}

#[track_caller]
fn assert_near(value: &Value, expected: f64) {
    assert!((value.as_f64().unwrap() / expected - 1.0).abs() < 1e-5, "{value} is not {expected}");
}

#[test]
fn explain_reports_a_cell_and_leaves_no_file() {
    let lab = Lab::new();
    let facts = explain(&lab, "d=30 target=majority");
    assert_near(&facts["v"][2], 3.6);
    assert_near(&facts["v_sum"], 10.8);
    assert_near(&facts["snr"], 0.36);
    assert_near(&facts["bayes_loss"], 0.0740036);
    assert_near(&facts["majority_margin"], 1.0);
    assert_near(&facts["bounds"]["covariance"]["samples"]["value"], 419.9009);
    assert_eq!(facts["reachable"], false);
    assert_eq!(facts["fourier"][3], json!({ "bits": [1, 2, 3], "coefficient": -0.5 }));
    assert_eq!(explain(&lab, "")["bounds"]["theorem_2"]["width"]["value"], "inf");
    assert_eq!(explain(&lab, "trainer=spectral")["bayes_loss"], Value::Null);

    let text = lab.ok("explain d=30").stdout;
    assert!(text.contains("0.1442: no budget will reach the threshold of 0.05"), "{text}");
    for degenerate in ["delta=0.5", "delta=0", "d=1 latents=1", "target=0", "model=uniform mean=0 variance=0"]
    {
        assert!(!lab.ok(&format!("explain {degenerate}")).stdout.contains("NaN"), "{degenerate}");
    }
    lab.run("explain d=30,60").exited(2).says("takes one cell, and this campaign has 2 cells");
    assert!(lab.files().is_empty());
}

#[test]
fn plan_run_and_submit_warn_of_a_threshold_below_the_bayes_loss() {
    let lab = Lab::new();
    let warning = "d=30 delta=0.2: Bayes loss 0.1442, threshold 0.05";
    lab.ok("plan d=30,300").says(warning);
    assert_eq!(lab.ok("plan d=30 threshold=0.15").stderr, "");

    // With one feature for each bit, the loss is 1 - 0.36³.
    let sure = TRIVIAL.replace("test_size=1", "test_size=1024");
    let rows = lab.ok(&format!("run {sure} seeds=1 --format csv")).says("Bayes loss 0.9533");
    // A test set of one sample may pass by luck.
    assert!(!lab.ok(&format!("run {TRIVIAL} seeds=1")).stderr.contains("Bayes"));
    assert_eq!(rows.column("bayes_loss"), ["0.953344"]);

    Lab::new().coordinator("").ok("submit name=a d=30").says(warning);
}
