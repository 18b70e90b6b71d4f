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
    assert!(lab.ok("gc").stderr.contains("4 outcomes"));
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
