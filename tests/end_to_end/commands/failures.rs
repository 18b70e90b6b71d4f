//! Programs that go wrong.

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};

use super::{ROWS, lab_with, lines_of};
use crate::support::until;

#[test]
fn each_misconduct_fails_its_trial_with_a_reason_that_names_it() {
    for (hooks, keys, reason) in [
        ("step() { yes; }", "", "prints without end"),
        ("step() { yes | tr -d '\\n' >&2; }", "", "prints without end"),
        ("step() { say '{\"samples\": 1, \"loss\": nan}'; }", "", "sent a malformed message"),
        ("step() { say \"$(yes | head -c 200000 | tr -d '\\n')\"; }", "", "a message of more than 64 KiB"),
        ("step() { [ $samples -lt 30 ] || samples=5; }", "", "reported 5 samples after 20"),
        ("step() { say '{\"done\": true, \"metrics\": {\"seed\": 1}}'; }", "", "own seed"),
        ("step() { [ $samples -lt 30 ] || exit 0; }", "", "exited in the middle of a trial, with status 0"),
        ("step() { kill -KILL $$; }", "", "killed by SIGKILL"),
        ("step() { sleep 1000; }", "timeout = '300ms'", "ran past its `timeout`"),
    ] {
        let lab = lab_with(hooks, keys);
        let run = lab.run(&format!("run own.toml d=100 seeds=1 {ROWS}")).exited(1).says(reason);
        assert_eq!(run.column("status"), ["failed"], "{hooks}");
    }
}

#[test]
fn a_missing_program_is_named() {
    let lab = lab_with("", "");
    lab.run("run own.toml seeds=1 command={run=[no-such-program],files=[]}")
        .exited(1)
        .says("cannot start \"no-such-program\"");
}

#[test]
fn a_child_is_replaced_after_an_error_and_the_log_is_kept() {
    let hooks = "begin() { echo \"log of $d\"; [ $d != 400 ] || { printf 'Traceback\\n\\033[2JValueError: 400\\n' >&2; exit 1; }; }";
    let lab = lab_with(hooks, "");
    let run = lab.run(&format!("run own.toml --threads 1 {ROWS}")).exited(1).says("    Traceback\n");
    assert_eq!(run.column("status"), ["reached", "reached", "failed", "failed"]);
    for shown in [lab.ok("logs own --where d=400").stdout, lab.ok("status own").stdout] {
        assert!(shown.contains("seed=0 d=400") && shown.contains("    log of 400\n"), "{shown}");
        assert!(
            shown.contains("ValueError: 400") && !shown.contains("log of 100") && !shown.contains('\u{1b}'),
            "{shown}"
        );
    }
}

#[test]
fn a_campaign_whose_first_trials_all_fail_stops_early() {
    let lab = lab_with("echo 'ModuleNotFoundError: torch' >&2; exit 1", "");
    lab.run("run own.toml seeds=500 --threads 1")
        .exited(1)
        .says("all failed")
        .says("    ModuleNotFoundError: torch");
    assert!(lab.status("own")["pending"].as_u64().unwrap() > 900);
}

#[test]
fn nothing_that_a_program_started_outlives_it_or_the_worker() {
    // Only Linux can find a process that has left the program's group.
    let detached = if cfg!(target_os = "linux") { "setsid" } else { "" };
    let loaders = format!(
        "begin() {{ pwd >$lab/folder; (sleep 1000 & echo $! >>$lab/ids); {detached} sleep 1000 & echo $! >>$lab/ids; echo $$ >>$lab/ids; }}"
    );
    for (step, signal) in
        [(":", None), ("exit 1", None), ("trap '' TERM HUP; sleep 1000", Some(Signal::SIGKILL))]
    {
        let lab = lab_with(&format!("{loaders}\nstep() {{ {step}; }}"), "");
        let run = lab.spawn("run own.toml d=100 seeds=1");
        lines_of(&lab, "ids", 3);
        signal.inspect(|&signal| run.signal(signal));
        run.finish();
        for id in lines_of(&lab, "ids", 3) {
            until("a grandchild to die", || kill(Pid::from_raw(id.parse().unwrap()), None).is_err());
        }
        let folder = lines_of(&lab, "folder", 1).remove(0);
        until("its folder to go", || !std::path::Path::new(&folder).exists());
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_killed_keeper_leaves_neither_its_program_nor_its_folder() {
    let hooks = "begin() { [ -e $lab/ids ] && return; sleep 1000 & printf '%s\\n' $PPID $$ $! \"$PWD\" >$lab/ids; wait; }";
    let lab = lab_with(hooks, "");
    let run = lab.spawn("run own.toml d=100 seeds=1");
    let ids = lines_of(&lab, "ids", 4);
    kill(Pid::from_raw(ids[0].parse().unwrap()), Signal::SIGKILL).unwrap();
    assert_eq!(run.finish().exited(0).tally(), (1, 0));
    for id in &ids[1..3] {
        let stat = std::fs::read_to_string(format!("/proc/{id}/stat"));
        assert!(stat.is_err() || stat.unwrap().contains(") Z "), "{id} lives");
    }
    assert!(!std::path::Path::new(&ids[3]).exists());
}

#[test]
fn an_exception_is_tried_once_on_a_machine_and_again_by_the_next_run() {
    let raise = r"printf 'Traceback (most recent call last):\n  File x\nTypeError: no\nmore\n'; exit 1;";
    let lab =
        lab_with(&format!("begin() {{ echo >>$lab/starts; [ -e $lab/mended ] || {{ {raise} }}; }}"), "");
    lab.run("run own.toml d=100 seeds=1").exited(1).says("the program raised TypeError: no (attempt 1");
    assert_eq!(lines_of(&lab, "starts", 1).len(), 1);
    lab.write("mended", "");
    assert_eq!(lab.ok("run own.toml d=100 seeds=1").tally(), (1, 0));
}

#[test]
#[cfg(target_os = "linux")]
fn a_run_goes_on_when_its_binary_is_replaced() {
    // Each trial gets a new child, and so a new keeper.
    let hooks = "begin() { rm -f $lab/binary; }
        say() { case $1 in *ready*) exit ;; esac; printf '\\n@latentsweep %s\\n' \"$1\"; }";
    let lab = lab_with(hooks, "");
    let script =
        format!("cp {} binary && exec ./binary run own.toml --threads 1", env!("CARGO_BIN_EXE_latentsweep"));
    let mut shell = std::process::Command::new("sh");
    let run = crate::support::Process::spawn(shell.args(["-c", &script]).current_dir(lab.path("")));
    assert_eq!(run.finish().exited(0).tally(), (4, 0));
}

#[test]
fn the_timeout_holds_without_a_worker_too() {
    let lab = lab_with("step() { sleep 1000; }", "timeout = '300ms'");
    for line in ["check own.toml", "replay own.toml d=100 --out trial"] {
        lab.run(line).exited(1).says("ran past its `timeout`");
    }
}
