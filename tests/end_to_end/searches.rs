//! Formulas, `tune`, `boundary` and axes of thresholds.

use crate::support::{Lab, until};

const CELL: &str = "name=a d=24 width=32 batch=16 test_size=128 max_samples=60000";
const TUNED: &str = "delta=0.02,0.05 lr=0.0025,0.01,0.04,0.16,0.64 tune=lr seeds=3";
const BOUNDARY: &str = "lr=0.02 delta={from=0.01,to=0.32,step=0.01} boundary=delta seeds=6";

fn rows(lab: &Lab) -> [String; 3] {
    ["", "--trials", "--curves"].map(|rows| lab.ok(&format!("results a {rows} --format csv")).stdout)
}

#[test]
fn a_formula_has_the_key_of_the_value_typed() {
    let lab = Lab::new();
    let computed =
        lab.ok("run name=a d=20,40 lr=0.8/d width=2*2^latents max_samples=64 seeds=1 --format csv");
    assert_eq!((computed.column("lr"), computed.tally()), (vec!["0.04".into(), "0.02".into()], (2, 0)));
    assert_eq!(lab.ok("run name=b d=40 lr=0.02 width=16 max_samples=64 seeds=1").tally(), (0, 1));
    lab.run("plan d=20,40 lr=1/(40-d)").exited(2).says("d=40");
    lab.run("plan lr=width width=lr").exited(2).says("go in a circle");
    lab.run("plan lr=1/dd").exited(2).says("`dd`");
}

#[test]
fn searches_give_the_same_rows_on_any_threads_after_kills_and_beside_other_outcomes() {
    let seeds = "seed=0,2,1000000001";
    let grids =
        [TUNED.replace("tune=lr seeds=3", seeds), BOUNDARY.replace("boundary=delta seeds=6", "seed=2")];
    for (search, grid) in [TUNED, BOUNDARY].into_iter().zip(grids) {
        let (calm, troubled, run) = (Lab::new(), Lab::new(), format!("run {CELL} {search}"));
        calm.ok(&format!("{run} --threads 1"));

        troubled.ok(&format!("run {} {grid}", CELL.replace("name=a", "name=b").replace("60000", "9000")));
        for _ in 0..2 {
            let mut run = troubled.spawn(&format!("{run} --threads 3"));
            run.wait_for("already done");
            let done = || troubled.status("a")["done"].clone();
            let before = done();
            until("a trial ends", || done() != before || !run.is_alive());
            // Dropping a process kills it.
            drop(run);
        }
        troubled.ok(&format!("{run} --threads 3"));
        assert!(rows(&troubled) == rows(&calm), "{search}");
    }
}

#[test]
fn rows_and_figures_show_the_winners_and_an_edge_is_a_warning() {
    let lab = Lab::new();
    let cells = lab.ok(&format!("run {CELL} {TUNED} --format csv"));
    assert_eq!((cells.column("tuned"), cells.column("n")), (vec!["inside".into(); 2], vec!["3".into(); 2]));
    let seeds = "seed=1000000000,1000000001,1000000002";
    let grid = TUNED.replace("tune=lr seeds=3", seeds);
    let all = lab.ok(&format!("run {} {grid} --format csv", CELL.replace("name=a", "name=all")));
    let (rates, medians) = (all.column("lr"), all.column("median"));
    let best = |rows: std::ops::Range<usize>| {
        let cost = |&row: &usize| medians[row].parse::<f64>().map_or(u64::MAX, |median| median as u64);
        rates[rows.min_by_key(cost).unwrap()].clone()
    };
    assert_eq!(cells.column("lr"), [best(0..5), best(5..10)]);

    lab.ok("report a --out page");
    let page = std::fs::read_to_string(lab.path("page/index.html")).unwrap();
    assert!(page.contains("The candidates for") && page.contains("doubling budgets"));
    let slow = lab.ok(&format!("run {CELL} delta=0.05 lr=0.0025,0.01 tune=lr seeds=1 --format csv"));
    assert_eq!(slow.says("a better one may lie beyond").column("tuned"), ["at_edge"]);
}

#[test]
fn a_boundary_lies_within_its_interval_and_most_cells_have_no_row() {
    let lab = Lab::new();
    assert!(3 * lab.ok(&format!("run {CELL} {BOUNDARY} --format csv")).column("delta").len() < 32);
    let found = lab.ok("boundary a --format csv");
    let [low, at, high] =
        ["boundary_lo", "boundary", "boundary_hi"].map(|name| found.column(name)[0].parse::<f64>().unwrap());
    assert!(0.01 < low && low < at && at < high && high < 0.32, "{}", found.stdout);
    lab.ok("report a --out page");
    assert!(std::fs::read_to_string(lab.path("page/index.html")).unwrap().contains("half the seeds"));
}

#[test]
fn an_axis_of_thresholds_gives_the_rows_of_separate_runs() {
    let cells = "d=24 delta=0.05 width=32 batch=16 test_size=700 max_samples=30000 seeds=2";
    for learners in ["lr=0.02,9", "lr=0.01 depth=2 optimizer=adam", "trainer=layerwise"] {
        let (together, apart) = (Lab::new(), Lab::new());
        let thresholds = ["0.9", "0.05", "0.5", "0.4999", "0.000001"];
        for threshold in thresholds {
            apart.ok(&format!("run name=a {cells} {learners} threshold={threshold}"));
        }
        let all = format!("run name=a {cells} {learners} threshold={}", thresholds.join(","));
        assert_eq!((together.ok(&all).tally().1, apart.ok(&all).tally().0), (0, 0));
        assert!(rows(&together) == rows(&apart), "{learners}");
    }
}
