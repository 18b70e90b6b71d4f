//! Rows of learning curves, and rows as Parquet.

use std::fs::File;

use crate::support::{Lab, SMALL};

#[test]
fn curves_are_cut_at_the_budget_to_those_of_a_fresh_run() {
    for trainer in ["lr=0.02", "trainer=layerwise first_batch=100"] {
        let settings =
            format!("name=a d=30 delta=0.05 width=70 test_size=200 seeds=2 {trainer} --curves --format csv");
        let lab = Lab::new();
        let long = lab.ok(&format!("run {settings} max_samples=20000"));
        let cut = lab.ok(&format!("run {settings} max_samples=200"));
        assert_eq!(cut.tally(), (0, 2));
        assert_eq!(cut.stdout, Lab::new().ok(&format!("run {settings} max_samples=200")).stdout);
        assert_eq!(cut.column("samples").last().unwrap(), if trainer == "lr=0.02" { "192" } else { "196" });
        assert!(long.column("loss").len() > cut.column("loss").len());
        assert_eq!(long.column("loss")[..3], cut.column("loss")[..3]);
    }
}

#[test]
fn a_coordinator_sends_the_bytes_that_a_local_run_prints() {
    let lab = Lab::new();
    let coordinator = lab.coordinator("");
    coordinator.ok(&format!("submit name=a {SMALL}"));
    let header = "sweep,model,d,delta,width,lr,test_size,seed,status,samples,loss\n";
    assert_eq!(coordinator.ok("results a --curves --format csv").stdout, header);

    let _worker = coordinator.worker("");
    let bytes = |line: String| {
        let output = lab.command(&format!("{line} --format parquet")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    };
    for rows in ["", "--trials", "--curves"] {
        let local = bytes(format!("run name=a {SMALL} {rows} --store local.db"));
        assert!(local.starts_with(b"PAR1") && local.ends_with(b"PAR1"));
        assert!(
            bytes(format!("submit name=a {SMALL} --wait {rows} --coordinator {}", coordinator.url)) == local
        );
        assert!(bytes(format!("results a {rows}")) == local);
    }
    coordinator.spawn(&format!("submit name=a {SMALL} --curves")).finish().exited(2).says("only with --wait");
    lab.run("results a --curves --trials").exited(2).says("cannot be used with");
}

#[test]
fn parquet_is_refused_on_a_terminal_before_any_training() {
    let (lab, terminal) = (Lab::new(), File::options().read(true).write(true).open("/dev/ptmx").unwrap());
    let output = lab.command(&format!("run {SMALL} --format parquet")).stdout(terminal).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("not for a terminal"));
    assert!(lab.files().is_empty());
}
