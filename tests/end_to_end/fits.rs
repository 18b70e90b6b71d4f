//! `fit` and `compare`, on real trials.

use crate::support::{Lab, Output};

const CAMPAIGN: &str =
    "name=a model=bsc,gaussian d=24,48,96 width=64 lr=0.05 delta=0.05 test_size=256 seeds=3";

fn numbers(output: &Output, column: &str) -> Vec<f64> {
    output.column(column).iter().map(|number| number.parse().unwrap()).collect()
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

#[test]
fn the_answers_follow_from_the_rows_and_a_coordinator_gives_the_same() {
    let lab = Lab::new();
    let trials = lab.ok(&format!("run {CAMPAIGN} --trials --format csv"));
    assert_eq!(trials.column("status"), ["reached"; 18]);
    let logs: Vec<_> = numbers(&trials, "samples").into_iter().map(f64::ln).collect();

    // With three evenly spaced values, the slope is that between the ends.
    let fitted = lab.ok("fit a --format csv");
    assert_eq!(fitted.column("model"), ["bsc", "gaussian"]);
    for (exponent, line) in numbers(&fitted, "exponent").into_iter().zip(logs.chunks(9)) {
        let slope = mean((0..3).map(|seed| (line[6 + seed] - line[seed]) / 4_f64.ln()));
        assert!((exponent - slope).abs() < 1e-9, "{exponent} for {slope}");
    }
    let compared = lab.ok("compare a --format csv");
    assert_eq!(compared.column("scope"), ["pair", "pair", "pair", "pooled"]);
    let ratio = mean((0..9).map(|trial| logs[9 + trial] - logs[trial])).exp();
    assert!((numbers(&compared, "ratio")[3] - ratio).abs() < 1e-9);
    let reversed = lab.ok("compare a model=Gaussian,bsc --format csv");
    assert!((numbers(&reversed, "ratio")[3] * ratio - 1.0).abs() < 1e-9);
    assert!(lab.ok("fit a").stdout.contains(&fitted.column("sentence")[1]));

    let questions =
        ["fit a", "fit a --along d --from 40 --format json", "compare a", "compare a d=24 --format csv"];
    let from_store = questions.map(|question| lab.ok(question).stdout);
    let coordinator = lab.coordinator("");
    assert_eq!(questions.map(|question| coordinator.ok(question).stdout), from_store);

    coordinator.ok(&format!("submit {}", CAMPAIGN.replace("seeds=3", "seeds=5")));
    let partial = coordinator.ok("fit a --format csv");
    assert_eq!(partial.column("exponent_lo"), fitted.column("exponent_lo"));
    assert!(partial.column("sentence")[0].contains("partial: 3 of 5 seeds"));
}

#[test]
fn a_slow_cell_leaves_a_bound() {
    let lab = Lab::new();
    lab.ok("run name=a d=24 delta=0.05,0.11 width=32 lr=0.05 test_size=256 seeds=3 max_samples=1e5");
    let fitted = lab.ok("fit a --format csv");
    assert_eq!(
        ["never_reached", "exponent", "exponent_hi"].map(|name| fitted.column(name).concat()),
        ["3", "", "inf"]
    );
    assert!(fitted.column("sentence")[0].contains("in 1/(1-2δ) is at least"));
    assert_eq!(lab.ok("compare a delta=0.11 --format csv").column("ratio_lo"), ["0.0"]);
}

#[test]
fn a_diverged_cell_is_not_taken_for_a_slow_one() {
    let lab = Lab::new();
    let table = lab
        .ok("run name=a d=24 delta=0.02 width=32 lr=0.02,0.05,3 test_size=256 seeds=3 max_samples=1e5")
        .stdout;
    assert!(table.lines().last().unwrap().contains(" diverged ") && !table.contains("> budget"), "{table}");
    assert_eq!(lab.ok("results a --format csv").column("diverged"), ["0", "0", "3"]);

    let fitted = lab.ok("fit a --format csv");
    assert_eq!(
        ["diverged", "exponent_lo", "constant"].map(|name| fitted.column(name).concat()),
        ["3", "", ""]
    );
    let sentence = &fitted.column("sentence")[0];
    let advice = sentence.split_once("can be fitted, with ").unwrap().1.trim_end_matches('.');
    let rest = lab.ok(&format!("fit a {advice} --format csv"));
    assert!(numbers(&rest, "exponent_hi")[0] < 0.0);
    assert_eq!(lab.ok("fit a --where lr=0.02,5e-2 --format csv").stdout, rest.stdout);
}

#[test]
fn a_question_with_no_answer_is_refused_with_the_reason() {
    let lab = Lab::new();
    lab.ok(
        "run name=a d=3,4 activation=relu,{poly=[0,1,1]} width=1 batch=1 test_size=1 max_samples=1 seeds=1",
    );
    lab.ok("compare a activation={poly=[0,1,1]},relu");
    for (question, reason) in [
        ("fit b", "b"),
        ("fit a --sweep x", "the campaign has no sweep `x`"),
        ("fit a --along width", "`width` does not vary; the axes are `activation`, `d`"),
        ("fit a --along activation", "`compare` takes any key"),
        ("fit a --along max_samples", "only cuts the same trials short"),
        ("fit a --along d --from 4 --to 3", "--from must be less than --to"),
        ("fit a --along d --from nan", "expected a number"),
        ("compare a d=3,5", "`d` is never 5"),
        ("compare a d=", "`d` must be"),
        ("compare a activation=sine", "`activation` must be"),
    ] {
        lab.run(question).exited(2).says(reason);
    }
}

#[test]
fn rows_fits_and_figures_take_the_same_selection_and_formulas() {
    let lab = Lab::new();
    let all = lab.ok(&format!("run {CAMPAIGN} --format csv"));
    let part = lab.ok("results a --where model=Gaussian --where d=24,96 --columns d,median --format csv");
    let medians = all.column("median");
    assert_eq!(part.stdout, format!("d,median\n24,{}\n96,{}\n", medians[3], medians[5]));

    let exponents = |along| numbers(&lab.ok(&format!("fit a --along {along} --format csv")), "exponent");
    for (plain, squared) in exponents("d").into_iter().zip(exponents("d^2")) {
        assert!((plain - 2.0 * squared).abs() < 1e-9);
    }
    assert_eq!(lab.ok("fit a --where seed=1 --format csv").column("n"), ["1", "1"]);
    for (choice, shown) in [("--x v_sum --by model", "v_sum"), ("--by seed", "seed 2")] {
        lab.ok(&format!("report a --out page {choice}"));
        assert!(std::fs::read_to_string(lab.path("page/index.html")).unwrap().contains(shown), "{choice}");
    }
}
