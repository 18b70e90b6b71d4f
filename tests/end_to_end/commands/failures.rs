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
        ("step() { say '{\"done\": true, \"metrics\": {\"seed\": 1}}'; }", "", "named like a result column"),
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
    for shown in [lab.ok("logs own").stdout, lab.ok("status own").stdout] {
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
fn the_timeout_holds_without_a_worker_too() {
    let lab = lab_with("step() { sleep 1000; }", "timeout = '300ms'");
    for line in ["check own.toml", "replay own.toml d=100 --out trial"] {
        lab.run(line).exited(1).says("ran past its `timeout`");
    }
}
