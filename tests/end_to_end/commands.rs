//! The user's own trainer.

mod cluster;
mod failures;
mod identity;

use std::fs;

use crate::support::{Lab, eventually};

const ROWS: &str = "--trials --format csv";

/// A lab with `own.toml`, which runs the trainer of the fixtures with these `hooks`. They find the lab at `$lab`.
fn lab_with(hooks: &str, command_keys: &str) -> Lab {
    let lab = Lab::new();
    lab.write("trainer.sh", include_str!("../fixtures/trainer.sh"));
    set_hooks(&lab, hooks);
    let command = format!("[command]\nrun = ['/bin/sh', 'trainer.sh']\nfiles = ['*.sh']\n{command_keys}");
    lab.write(
        "own.toml",
        format!("trainer = 'command'\nthreshold = 0.5\nseeds = 2\n{command}\n[params]\nd = [100, 400]\n"),
    );
    lab
}

fn set_hooks(lab: &Lab, hooks: &str) {
    lab.write("hooks.sh", format!("lab='{}'\n{hooks}\n", lab.path("").display()));
}

/// The lines that hooks have written to a file of the lab, once there are that many.
#[track_caller]
fn lines_of(lab: &Lab, name: &str, count: usize) -> Vec<String> {
    eventually(name, || {
        let text = fs::read_to_string(lab.path(name)).ok().filter(|text| text.ends_with('\n'))?;
        Some(text.lines().map(str::to_owned).collect::<Vec<_>>()).filter(|lines| lines.len() >= count)
    })
}

#[test]
fn a_command_has_what_a_built_in_trainer_has() {
    let lab = lab_with("begin() { echo $$ >>$lab/children; }", "");
    let run = lab.ok(&format!("run own.toml --threads 1 {ROWS}"));
    assert_eq!(
        (run.column("d"), run.tally()),
        (["100", "100", "400", "400"].map(String::from).into(), (4, 0))
    );
    assert_eq!(run.column("samples"), ["210", "210", "810", "810"]);
    assert_eq!(run.column("size"), ["100.0", "100.0", "400.0", "400.0"]);
    let mut children = lines_of(&lab, "children", 4);
    children.dedup();
    assert_eq!(children.len(), 1, "one child serves every trial");

    assert_eq!(lab.ok("run own.toml d=100,400,1600").tally(), (2, 4));
    assert!(lab.ok("fit own --along d").stdout.contains("exponent"));
    assert_eq!(lab.ok("results own --curves --format csv").column("samples")[..2], ["10", "20"]);
    lab.ok("report own --out page");
    assert!(
        fs::read_to_string(lab.path("page/index.html"))
            .unwrap()
            .contains("ran the program /bin/sh trainer.sh")
    );

    let rows = lab.ok(&format!("results own {ROWS}")).stdout;
    lab.ok("gc");
    lab.ok("merge latentsweep.db --store copy.db");
    lab.ok("verify --store copy.db");
    assert_eq!(lab.ok(&format!("results own --store copy.db {ROWS}")).stdout, rows);

    let adaptive = lab.ok("run own.toml name=adaptive d=2000 precision=0.05 seeds=4 --format csv");
    assert_eq!(
        (adaptive.column("n"), adaptive.column("stopped")),
        (vec!["8".into()], vec!["precise".into()])
    );
}

#[test]
fn shards_add_up_to_the_whole() {
    let lab = lab_with("", "");
    for shard in 0..2 {
        lab.ok(&format!("run own.toml --shard {shard}/2 --store {shard}.db"));
    }
    lab.ok("merge 0.db 1.db");
    assert_eq!(lab.ok("run own.toml").tally(), (0, 4));
}

#[test]
fn a_budget_changes_no_fact_and_a_larger_one_continues() {
    let lab =
        lab_with("begin() { echo $samples >>$lab/starts; }\nstep() { [ $samples != 10 ] || sleep 1.1; }", "");
    let run = |budget| {
        lab.ok(&format!("run own.toml d=100 seeds=1 max_samples={budget} --checkpoint-interval 1 {ROWS}"))
    };
    assert_eq!(run(95).column("status"), ["exhausted"]);
    assert_eq!(run(100).tally(), (0, 1));
    // The crossing lies between the reports at 200 and 210, so it may be within this budget.
    assert_eq!(run(205).column("samples"), ["210"]);
    let beyond = run(200);
    assert_eq!((beyond.column("status"), beyond.tally()), (vec!["exhausted".into()], (0, 1)));
    let reached = run(210);
    assert_eq!((reached.column("status"), reached.tally()), (vec!["reached".into()], (0, 1)));
    assert_eq!(lines_of(&lab, "starts", 2), ["0", "100"]);
}

#[test]
fn without_a_threshold_rows_have_each_metric() {
    let done = r#"begin() { say "{\"done\": true, \"samples\": 5, \"metrics\": {\"loss\": 1, \"score\": $((d * seed))}}"; read -r line; }"#;
    let lab = lab_with(done, "");
    assert_eq!(lab.ok(&format!("run own.toml {ROWS}")).column("status"), ["exhausted"; 4]);
    assert_eq!(lab.ok("run own.toml max_samples=1e15").tally(), (0, 4));
    lab.write("own.toml", fs::read_to_string(lab.path("own.toml")).unwrap().replace("threshold = 0.5", ""));
    let trials = lab.ok(&format!("run own.toml {ROWS}"));
    assert_eq!(trials.column("status"), ["completed"; 4]);
    assert_eq!(trials.column("score"), ["0.0", "100.0", "0.0", "400.0"]);
    assert_eq!(lab.ok("results own --format csv").column("score_mean"), ["50.0", "200.0"]);
}

#[test]
fn params_and_arguments_arrive_as_they_were_written() {
    let hooks = r#"arguments=$*
        begin() { printf '%s\n' "$line" "$arguments" "$OMP_NUM_THREADS,$CUDA_VISIBLE_DEVICES,$LATENTSWEEP_TOKEN" >$lab/heard; }"#;
    let lab = lab_with(hooks, "threads = 2");
    let text = fs::read_to_string(lab.path("own.toml"))
        .unwrap()
        .replace("'trainer.sh']", "'trainer.sh', '$(touch x) *']");
    let params = "N = -3\nn_2 = 1.0\nflag = true\nword = 'true'\nnumber = '7'\ntext = 'a \"b\" $(touch y) δ'";
    lab.write("own.toml", format!("{text}{params}"));
    let mut run = lab.command("run own.toml d=100 seed=5 --threads 2");
    crate::support::Process::spawn(run.env("LATENTSWEEP_TOKEN", "secret")).finish().exited(0);
    let heard = lines_of(&lab, "heard", 3);
    let expected = serde_json::json!({
        "params": { "d": 100, "N": -3, "n_2": 1.0, "flag": true, "word": "true", "number": "7", "text": "a \"b\" $(touch y) δ" },
        "seed": 5, "next": 1, "checkpoint": null,
    });
    assert_eq!(heard[0].parse::<serde_json::Value>().unwrap(), expected);
    assert_eq!(heard[1..], ["$(touch x) *", "2,,"]);
    assert_eq!(lab.ok("results own --format csv").column("N"), ["-3"]);
    lab.ok("results own --format parquet");
}

#[test]
fn check_says_whether_the_ways_of_running_agree() {
    let check = |hooks| lab_with(hooks, "").run("check own.toml");
    let sound = check("").exited(0).stdout;
    assert_eq!(sound.matches("the same").count(), 2, "{sound}");
    let keeps_state = check("begin() { d=$((d + ${extra:-0})) extra=50; }").exited(1).says("keep no state");
    assert!(
        keeps_state.stdout.contains("a second time      differs from 10 samples on"),
        "{}",
        keeps_state.stdout
    );
    check("begin() { [ $samples = 0 ] || d=150; }").exited(1).says("a checkpoint must hold");
    check("begin() { echo boom; exit 3; }").exited(1).says("status 3: boom");
    Lab::new().run("check d=30").exited(2).says("trainer = \"command\"");
}

#[test]
fn an_axis_of_thresholds_starts_each_seed_once() {
    let (together, apart) = (lab_with("begin() { echo $$ >>$lab/starts; }", ""), lab_with("", ""));
    let thresholds = ["0.5", "2", "0.499", "0.25", "0.0001"];
    for threshold in thresholds {
        apart.ok(&format!("run own.toml max_samples=3000 threshold={threshold}"));
    }
    for rows in [ROWS, "--curves --format csv"] {
        let all = format!("run own.toml max_samples=3000 threshold={} {rows}", thresholds.join(","));
        assert_eq!(together.ok(&all).stdout, apart.ok(&all).stdout);
    }
    assert_eq!(lines_of(&together, "starts", 4).len(), 4);
}

#[test]
fn a_stored_command_runs_only_with_the_flag() {
    let lab = lab_with("begin() { echo $$ >>$lab/starts; }", "");
    lab.ok("run own.toml");
    lab.ok("replay own.toml d=100 --out from-file");
    std::fs::remove_file(lab.path("trainer.sh")).unwrap();
    for line in ["run own d=900", "replay own d=100 --out from-store"] {
        lab.run(line).exited(2).says("--allow-commands");
    }
    lab.run("run own@1").exited(2).says("`show own@1`");
    lab.run("check own").exited(2).says("a campaign file");
    lab.ok("plan own d=900");
    assert_eq!(lines_of(&lab, "starts", 5).len(), 5);
    assert_eq!(lab.ok("run own d=900 --allow-commands").tally(), (2, 0));
    lab.ok("replay own d=100 --out from-store --allow-commands").says("reached at 210 samples");
}
