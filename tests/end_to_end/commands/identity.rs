//! Which files an outcome belongs to.

use super::{ROWS, lab_with, lines_of, set_hooks};

#[test]
fn a_changed_file_computes_again_and_plan_names_it() {
    let lab = lab_with("", "");
    assert!(!lab.ok("plan own.toml").stdout.contains("edited"));
    lab.ok("run own.toml");
    lab.write("notes.txt", "no part of the command");
    assert_eq!(lab.ok("run own.toml").tally(), (0, 4));
    set_hooks(&lab, "begin() { touch $lab/ran; }");
    lab.write("new.sh", "");
    let plan = lab.ok("plan own.toml").stdout;
    assert!(plan.contains("edited  hooks.sh\nadded   new.sh") && !plan.contains("trainer.sh"), "{plan}");
    assert!(!lab.path("ran").exists(), "`plan` runs nothing");
    assert_eq!(lab.ok("run own.toml").tally(), (4, 0));
    lab.ok("gc").says("0 outcomes");
    lab.ok("gc --before 2999-01-01").says("4 outcomes");
}

#[test]
fn an_unchanged_version_keeps_the_outcomes_and_run_says_so() {
    let lab = lab_with("", "version = 'toy-1'");
    lab.ok("run own.toml");
    assert!(!lab.ok("run own.toml").stderr.contains("other files"));
    set_hooks(&lab, "# tidied");
    assert_eq!(
        lab.ok("run own.toml seeds=3").says("4 reused outcomes came from other files").tally(),
        (2, 4)
    );
    lab_with("", "version = '2'").run("run own.toml").exited(2).says("must name the program too");
}

#[test]
fn a_script_that_is_edited_midway_mixes_no_versions() {
    // Each trial gets a new child, which would read an edited file.
    let hooks = "begin() { echo >>$lab/started; until [ -e $lab/edited ]; do sleep 0.05; done; }
        say() { case $1 in *ready*) exit ;; esac; printf '\\n@latentsweep %s\\n' \"$1\"; }";
    let lab = lab_with(hooks, "");
    let run = lab.spawn(&format!("run own.toml --threads 1 {ROWS}"));
    lines_of(&lab, "started", 1);
    set_hooks(&lab, "begin() { d=7; }");
    lab.write("edited", "");
    assert_eq!(run.finish().exited(0).column("samples"), ["210", "210", "810", "810"]);
    assert_eq!(lines_of(&lab, "started", 4).len(), 4);
}

#[test]
fn files_are_found_beside_the_campaign_file() {
    let lab = lab_with("", "");
    let elsewhere = crate::support::Lab::new();
    assert_eq!(elsewhere.ok(&format!("run {}", lab.path("own.toml").display())).tally(), (4, 0));
    elsewhere.write("own.toml", std::fs::read(lab.path("own.toml")).unwrap());
    elsewhere.run("run own.toml").exited(2).says("\"*.sh\", which matches no file");
}

#[test]
fn data_that_is_listed_or_that_a_param_names_is_in_the_key_and_is_not_stored() {
    let lab = lab_with("begin() { d=$(cat data/k.txt); }", "inputs = ['data']");
    std::fs::create_dir(lab.path("data")).unwrap();
    let samples = |k: &str, more: &str| {
        lab.write("data/k.txt", k);
        let run = lab.ok(&format!("run own.toml d=1 seeds=1 {more} {ROWS}"));
        (run.column("samples").remove(0), run.tally().0)
    };
    assert_eq!([samples("100", ""), samples("400", "")], [("210".into(), 1), ("810".into(), 1)]);
    assert_eq!([samples("100", "").1, samples("100", "--force").1], [0, 1]);
    lab.run("run own@2 --allow-commands seeds=2").exited(1).says("data is missing or has changed");

    let named = format!("params={{path='{}'}}", lab.path("named.txt").display());
    let computed = ["a secret", "a secret", "another"].map(|text| {
        lab.write("named.txt", text);
        samples("100", &named).1
    });
    assert_eq!(computed, [1, 0, 1]);
    lab.ok("backup copy.db");
    assert!(!String::from_utf8_lossy(&std::fs::read(lab.path("copy.db")).unwrap()).contains("a secret"));
}

#[test]
fn what_trials_leave_is_kept_and_goes_along() {
    let hooks = r#"begin() { mkdir -p out; echo $d >out/weights; : >empty; echo "trained $d"; ls -ld ../../../.. >$lab/mode; }"#;
    let lab = lab_with(hooks, "");
    lab.ok("run own.toml");
    assert!(lines_of(&lab, "mode", 1)[0].starts_with("drwx------"));
    for line in ["gc", "merge latentsweep.db --store copy.db", "verify --store copy.db"] {
        lab.ok(line);
    }
    lab.ok("files own --store copy.db --out kept --where d=400").says("4 files of 2 trials");
    assert_eq!(lines_of(&lab, "kept/d=400,seed=1/out/weights", 1), ["400"]);
    assert_eq!(lines_of(&lab, "kept/d=400,seed=1.log", 1), ["trained 400"]);
    assert_eq!(lab.ok("logs own --where d=100").stdout.matches("trained 100").count(), 2);
}

#[test]
fn an_export_and_a_report_give_the_same_rows_elsewhere() {
    let lab = lab_with("", "");
    let rows = lab.ok(&format!("run own.toml d=100,200 name=mine {ROWS}")).stdout;
    lab.ok("export mine --out handed");
    lab.ok("report mine --out page");
    std::fs::remove_file(lab.path("trainer.sh")).unwrap();
    assert_eq!(std::fs::read_to_string(lab.path("handed/exported/trials.csv")).unwrap(), rows);
    assert!(std::fs::read_to_string(lab.path("page/index.html")).unwrap().contains("run code/campaign.toml"));
    for file in ["handed/campaign.toml", "page/code/campaign.toml"] {
        let run = crate::support::Lab::new().ok(&format!("run {} {ROWS}", lab.path(file).display()));
        assert_eq!((run.tally(), &run.stdout), ((4, 0), &rows));
    }
}
