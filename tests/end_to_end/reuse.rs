//! Changing a campaign computes only what is new.

use crate::support::{Lab, TRIVIAL, undisturbed};

const BASE: &str = "delta=0.05 width=64 lr=0.02 test_size=200";

#[test]
fn growing_an_axis_or_the_seeds_computes_only_the_new_trials() {
    let lab = Lab::new();
    assert_eq!(lab.ok(&format!("run {BASE} d=30 seeds=2")).tally(), (2, 0));
    assert_eq!(lab.ok(&format!("run {BASE} d=30,45 seeds=2")).says("2 added, 0 removed").tally(), (2, 2));
    assert_eq!(lab.ok(&format!("run {BASE} d=30,45 seeds=3")).tally(), (2, 4));
    assert_eq!(lab.ok(&format!("run {BASE} d=45 seeds=3")).says("0 added, 3 removed").tally(), (0, 3));
    assert_eq!(lab.ok(&format!("run {BASE} d=30,45 seeds=3 name=other")).tally(), (0, 6));
}

#[test]
fn a_larger_budget_runs_only_the_survivors_and_a_smaller_one_nothing() {
    // Nothing can be learnt at δ = 0.5.
    let settings =
        |budget| format!("d=30 delta=0.05,0.5 width=64 lr=0.02 test_size=200 seeds=2 max_samples={budget}");
    let lab = Lab::new();
    for (budget, tally, statuses) in [
        (1000, (4, 0), "exhausted exhausted exhausted exhausted"),
        (100_000, (4, 0), "reached reached exhausted exhausted"),
        (150_000, (2, 2), "reached reached exhausted exhausted"),
        (120_001, (0, 4), "reached reached exhausted exhausted"),
        (500, (0, 4), "exhausted exhausted exhausted exhausted"),
    ] {
        let output = lab.ok(&format!("run {} --trials --format csv", settings(budget)));
        assert_eq!(output.tally(), tally, "{budget}");
        assert_eq!(output.column("status").join(" "), statuses);
        assert_eq!(output.stdout, undisturbed(&settings(budget)));
    }
}

#[test]
fn a_cell_that_two_sweeps_share_is_computed_once() {
    let lab = Lab::new();
    lab.write("both.toml", "seeds = 2\n[[sweep]]\ndelta = [0.1, 0.2]\n[[sweep]]\nlr = [1e-3, 1e-2]\n");
    assert!(
        lab.ok(&format!("plan both.toml {TRIVIAL}")).stdout.contains("8 trials, of which 6 are distinct")
    );
    let output = lab.ok(&format!("run both.toml {TRIVIAL} --trials --format csv"));
    assert_eq!((output.tally(), output.column("seed").len()), ((6, 0), 8));
}

#[test]
fn a_diverged_trial_is_a_finding_and_is_not_retried() {
    let lab = Lab::new();
    let run = "run d=30 width=64 lr=1e6 seeds=3 --format csv";
    let cells = lab.ok(run);
    assert_eq!([cells.column("n"), cells.column("reached"), cells.column("median")], [["3"], ["0"], ["inf"]]);
    lab.ok("retry adhoc");
    let trials = lab.ok(&format!("{run} --trials"));
    assert_eq!((trials.tally(), trials.column("status")), ((0, 3), vec!["diverged".to_owned(); 3]));
}

#[test]
fn a_range_lands_on_the_values_that_one_would_type() {
    let lab = Lab::new();
    let run = |delta| lab.ok(&format!("run {TRIVIAL} seeds=1 delta={delta} --format csv"));
    assert_eq!(run("{from=0.8,to=1.0,step=0.1}").column("delta"), ["0.8", "0.9", "1.0"]);
    assert_eq!(run("{from=0.1,to=0.3,step=0.1}").tally(), (3, 0));
    assert_eq!(run("0.3").tally(), (0, 1));
}
