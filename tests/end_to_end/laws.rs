//! Fits, laws and tuning on a final metric.

use std::{collections::BTreeSet, fs};

use crate::support::{Lab, Output};

const BUILT_IN: &str = "name=a d=24 delta=0.05 width=32 batch=16 test_size=128";

fn numbers(output: &Output, column: &str) -> Vec<f64> {
    output.column(column).iter().map(|number| number.parse().unwrap()).collect()
}

/// A program that ends at once, with the metrics that a shell command prints for the trial's `$line`.
fn returning(lab: &Lab, metrics: &str, rest: &str) {
    let say = "printf '\\n@latentsweep %s\\n'";
    let script = format!(
        "while read -r line; do\n{say} \"{{\\\"done\\\": true, \\\"metrics\\\": {{$({metrics})}}}}\"\nread -r line\n{say} '{{\"ready\": true}}'\ndone\n"
    );
    lab.write("train.sh", script);
    lab.write("a.toml", format!("trainer = 'command'\n{rest}\n[command]\nrun = ['/bin/sh', 'train.sh']\n"));
}

#[test]
fn a_law_is_fitted_to_one_run_of_each_seed_and_drawn() {
    let lab = Lab::new();
    let run = lab.ok(&format!(
        "run {BUILT_IN} lr=0.01 max_samples=4000,8000,16000,32000,64000 seeds=4 law=A/max_samples^a"
    ));
    assert!(run.tally() == (4, 0) && run.stdout.contains("loss_mean") && !run.stderr.contains("Bayes"));
    let questions = [
        "fit a --metric loss",
        "compare a max_samples --metric loss",
        "law a A/max_samples^a --solve max_samples --at loss=0.001",
    ];
    let [fit, ratios, law] = questions.map(|question| lab.ok(&format!("{question} --format csv")));
    assert!(numbers(&fit, "exponent_hi")[0] < 0.0 && numbers(&ratios, "ratio")[3] < 1.0, "{}", fit.stdout);
    assert_eq!(law.column("name"), ["A", "a", "max_samples"]);
    lab.run("law a A/d^a --metric accuracy").exited(2).says("no trial has ended with the metric `accuracy`");
    lab.ok("report a --out report");
    assert!(
        fs::read_to_string(lab.path("report/law-loss-by-max-samples.csv"))
            .unwrap()
            .starts_with("kind,max_samples,loss,lo,hi\n")
    );
    assert_eq!(lab.coordinator("").ok(&format!("{} --format csv", questions[2])).stdout, law.stdout);
}

#[test]
fn a_fit_of_the_loss_leaves_out_the_cells_that_a_threshold_stopped_and_says_how_to_keep_them() {
    let lab = Lab::new();
    let cells = format!("{BUILT_IN} lr=0.01 seeds=2");
    lab.ok(&format!("run {cells} max_samples=1000,2000,4000,64000"));
    let fit = lab.ok("fit a --metric loss --format csv");
    assert!(numbers(&fit, "to") == [4000.0] && numbers(&fit, "exponent")[0] < 0.0, "{}", fit.stdout);
    assert!(fit.column("sentence")[0].contains("threshold=none"));
    lab.ok(&format!("run {cells} max_samples=64000,128000"));
    lab.run("fit a --metric loss").exited(2).says("threshold=none");
    let rows = lab.ok(&format!("run {cells} max_samples=1000,64000 threshold=none --format csv"));
    assert!(numbers(&rows, "loss_mean")[1] < 0.05 && !rows.stderr.contains("Bayes"), "{}", rows.stderr);
    assert_eq!(numbers(&lab.ok("fit a --metric loss --format csv"), "to"), [64000.0]);
}

/// The values are those of Besiroglu et al., arXiv 2404.10102, under Huber's loss with δ = 0.001.
#[test]
#[ignore = "needs the reference data"]
fn the_published_law_is_found_on_reference_data() {
    let folder = std::env::var("LATENTSWEEP_TEST_DATA").unwrap();
    let table = fs::read_to_string(format!("{folder}/chinchilla.csv")).unwrap();
    let column = |at: usize| {
        table.lines().skip(1).map(|line| line.split(',').nth(at).unwrap()).collect::<Vec<_>>().join(", ")
    };
    let lab = Lab::new();
    let grid = format!(
        "seeds = 1\nzip = ['N', 'D', 'found']\nparams = {{ N = [{}], D = [{}], found = [{}] }}",
        column(0),
        column(1),
        column(2)
    );
    returning(&lab, r#"found=${line#*found?:}; echo '"loss":' ${found%%[,\}]*}"#, &grid);
    lab.ok("run a.toml");
    let law = numbers(&lab.ok("law a E+A/N^a+B/D^b --format csv"), "estimate");
    for (found, published) in [(law[0], 1.817), (law[2], 0.3473), (law[4], 0.3672)] {
        assert!((found - published).abs() < 0.005, "{law:?}");
    }
    assert_eq!(lab.ok("law a A/N^a/D^b --format csv").column("status"), ["form_rejected"; 3]);
}

#[test]
#[ignore = "slow"]
fn a_page_of_findings_fits_in_a_message_whatever_the_metrics() {
    let lab = Lab::new();
    let metrics: Vec<_> = (0..64).map(|index| format!("\"m{index:063}\": 1")).collect();
    returning(&lab, &format!("echo '{}'", metrics.join(", ")), "seeds = 500\nparams = { size = [1, 2] }");
    lab.ok("run a.toml --columns size");
    let fit = lab.coordinator("").ok(&format!("fit a --metric m{:063} --format csv", 0));
    assert_eq!(fit.column("n"), ["500"]);
}

#[test]
fn halving_finds_the_best_candidate_and_trains_no_epoch_twice() {
    let rows = [1, 3].map(|threads| {
        let lab = Lab::new();
        lab.write("tuned.sh", include_str!("../fixtures/tuned.sh"));
        let command = format!("[command]\nrun = ['/bin/sh', 'tuned.sh', '{}']", lab.path("epochs").display());
        let settings = "trainer = 'command'\nmaximize = 'score'\ncandidates = 32\nseeds = 4";
        lab.write("a.toml", format!("{settings}\n{command}\n[params]\nrate = {{ uniform = [20, 51] }}"));
        let run = lab.ok(&format!("run a.toml --threads {threads} --format csv"));
        assert_eq!(
            [run.column("rate"), run.column("tuned"), run.column("score_mean")],
            [["37"], ["inside"], ["16.75"]]
        );
        assert!(numbers(&run, "score_lo")[0] < 16.75);

        let epochs = fs::read_to_string(lab.path("epochs")).unwrap();
        let (count, distinct) = (epochs.lines().count(), epochs.lines().collect::<BTreeSet<_>>().len());
        assert!(count == distinct && count < 20 * 16, "{count} epochs, of which {distinct} are distinct");
        lab.ok("report a --out report");
        lab.ok("replay a.toml --out replay").says("the winner of `tune`: seed=0 rate=37");
        [run.stdout, fs::read_to_string(lab.path("report/1-main-candidates-rate.csv")).unwrap()]
    });
    assert_eq!(rows[0], rows[1]);
}

#[test]
fn a_built_in_trainer_is_tuned_by_its_loss_whatever_else_is_stored() {
    let search = format!(
        "{BUILT_IN} max_samples=16000 lr={{log_uniform=[0.0001,3]}} candidates=12 minimize=loss seeds=3"
    );
    let (calm, crowded) = (Lab::new(), Lab::new());
    crowded.ok(&format!("run {search} tune=none seed=1000000000 name=b max_samples=20000")
        .replace("name=a ", "")
        .replace("seeds=3", "")
        .replacen("max_samples=16000", "", 1));
    assert!(calm.ok(&format!("plan {search}")).stdout.contains("The search trains at most 21 trials"));
    let [rows, other] = [&calm, &crowded].map(|lab| lab.ok(&format!("run {search} --format csv")));
    assert_eq!(rows.stdout, other.stdout);
    // The default threshold would have stopped the winner, and left the ranking to chance.
    assert_eq!(calm.ok("results a --trials --format csv").column("samples"), ["16000"; 3]);
    assert!(numbers(&rows, "loss_mean")[0] < 0.1 && rows.column("tuned") == ["inside"], "{}", rows.stdout);
}
