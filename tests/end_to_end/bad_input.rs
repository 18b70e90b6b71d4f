//! Bad input gets status 2 and a message that names the cause, and stores nothing.

use crate::support::{Lab, Process, TRIVIAL};

#[test]
fn every_mistake_in_a_file_is_reported_at_once_with_its_line() {
    let lab = Lab::new();
    let sweeps = "[[sweep]]\nd = 2\n[[sweep]]\nzip = ['d', 'width']\nd = [30, 60]\nwidth = [1, 2, 3]\n";
    let top = "widht = 8\ndelta = 1.5\nbatch = []\nlr = { from = 1, to = 2, step = 0 }\nthreshold = nan\n";
    lab.write("bad.toml", format!("{top}{sweeps}"));
    for command in ["run", "plan"] {
        let output = lab.run(&format!("{command} bad.toml")).exited(2).says("`width`").says("latents");
        for line in [1, 2, 3, 4, 5, 7, 9] {
            assert!(
                output.stderr.contains(&format!("bad.toml:{line}:")),
                "line {line} in:\n{}",
                output.stderr
            );
        }
        assert_eq!(output.stdout, "");
    }
    assert_eq!(lab.files(), ["bad.toml"]);
}

#[test]
fn limits_are_refused_by_name() {
    let lab = Lab::new();
    lab.write("large.toml", "#".repeat((1 << 20) + 1));
    let range = "{from=3,to=10000,step=1}";
    for (arguments, cause) in [
        ("large.toml", "1 MiB"),
        ("/dev/zero", "1 MiB"),
        ("seeds=10000001", "10,000,000"),
        (
            &format!("d={range} width={range} batch={range} test_size={range} max_samples={range}"),
            "10,000,000",
        ),
        ("d=1000000 width=100000", "width"),
    ] {
        lab.run(&format!("run {arguments}")).exited(2).says(cause);
    }
    assert_eq!(lab.files(), ["large.toml"]);
}

#[test]
fn wrong_arguments_are_named() {
    let lab = Lab::new();
    for (line, cause) in [
        ("run", "give a campaign file"),
        ("run absent.toml", "cannot read absent.toml"),
        ("run d = 30", "without spaces"),
        ("run d=30 --threads 0", "--threads"),
        ("run d=30 --lease nan", "--lease"),
        ("run d=30 --listen 7411", "HOST:PORT"),
        ("run d=30 --store mysql://127.0.0.1/a", "postgres://"),
        ("submit d=30", "name="),
        ("worker --coordinator ftp://127.0.0.1", "http://HOST:PORT"),
        ("results a", "no store is there"),
        ("pause a", "no store is there"),
        ("status --store a --coordinator 127.0.0.1:1", "not both"),
    ] {
        lab.run(line).exited(2).says(cause);
    }
    let mut unknown_simd = lab.command("run d=30");
    Process::spawn(unknown_simd.env("LATENTSWEEP_SIMD", "mmx")).finish().exited(2).says("LATENTSWEEP_SIMD");
    assert_eq!(lab.files(), [""; 0]);
}

#[test]
fn an_unknown_campaign_is_answered_with_the_known_ones() {
    let lab = Lab::new();
    lab.ok(&format!("run name=known {TRIVIAL}"));
    for command in ["results", "status", "pause"] {
        lab.run(&format!("{command} other")).exited(2).says("\"other\"").says("\"known\"");
    }
}

#[test]
fn a_file_is_read_as_people_save_it() {
    let lab = Lab::new();
    lab.write("plain.toml", "model = 'bsc'\ndelta = 0.1\nseeds = 2\n");
    lab.write("saved.toml", "\u{feff}Model = \"BSC\"\r\nDELTA = \"1e-1\"\r\nseeds = 2.0\r\n");
    let plain = lab.ok(&format!("run plain.toml {TRIVIAL}"));
    let saved = lab.ok(&format!("run saved.toml {TRIVIAL}"));
    assert_eq!((saved.tally(), saved.stdout), ((0, 2), plain.stdout));
}
