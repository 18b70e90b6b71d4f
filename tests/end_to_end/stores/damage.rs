//! Bits that flip in a store's file, files that vanish, and terminals that close.

use std::fs;

use nix::sys::signal::Signal;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

use super::{rows, sql};
use crate::support::{ENDLESS, Lab, Process, SMALL, TRIVIAL, until};

const STORE: &str = "latentsweep.db";
const PAGE: usize = 4096;

/// Where the rows of `table` lie in the file. A page keeps them at its end, and says in its header where they start.
fn bytes_of(lab: &Lab, table: &str) -> Vec<usize> {
    let file = fs::read(lab.path(STORE)).unwrap();
    let next = |after: &i64| {
        let select =
            format!("SELECT pageno FROM dbstat WHERE name = '{table}' AND pageno > {after} ORDER BY 1");
        sql(lab, STORE, &select)
    };
    let starts = std::iter::successors(next(&0), next).map(|number| (number as usize - 1) * PAGE);
    let rows =
        |page: usize| page + usize::from(u16::from_be_bytes([file[page + 5], file[page + 6]]))..page + PAGE;
    starts.flat_map(rows).collect()
}

#[test]
fn each_of_300_flipped_bits_gives_the_right_rows_or_is_named() {
    let lab = Lab::new();
    lab.write("a.toml", "# Comments are stored too.\nname = 'a'\n");
    let run = format!("run a.toml {SMALL} --curves --format csv");
    lab.ok(&run);
    // Free space holds no rows.
    sql(&lab, STORE, "VACUUM");
    let questions = ["results a --trials --timing --format csv", "results a --curves --format csv"];
    let answers = questions.map(|question| lab.ok(question).stdout);
    let sound = fs::read(lab.path(STORE)).unwrap();
    let tables = ["outcomes", "details", "campaigns"].map(|table| bytes_of(&lab, table));

    let (mut random, mut named, mut mended) = (ChaCha8Rng::seed_from_u64(1), 0, 0);
    for flip in 0..300 {
        let (bytes, mut file) = (&tables[flip % 3], sound.clone());
        file[bytes[random.random_range(0..bytes.len())]] ^= 1 << random.random_range(0..8);
        lab.write(STORE, file);
        let is_right = |(question, answer): (&&str, &String)| {
            let output = lab.run(question);
            let is_right = output.code == Some(0) && output.stdout == *answer;
            let is_named = output.code == Some(2) && output.stderr.contains("damaged");
            assert!(is_right || is_named, "flip {flip}, {question}: {:?} {}", output.code, output.stderr);
            is_right
        };
        if questions.iter().zip(&answers).all(is_right) {
            continue;
        }
        named += 1;
        // A sample of the outcomes is repaired, unless the page itself is broken.
        if flip % 3 < 2 && flip % 7 == 0 && lab.run("verify").says("damaged").code == Some(1) {
            lab.run("verify --repair");
            assert_eq!(lab.ok(&run).stdout, answers[1], "flip {flip}");
            lab.ok("verify");
            mended += 1;
        }
    }
    assert!(named > 250 && mended > 20, "{named} were named and {mended} mended");
}

#[test]
fn a_page_that_miscounts_its_outcomes_is_named() {
    let lab = Lab::new();
    lab.ok(&format!("run {TRIVIAL}"));
    let page = sql(&lab, STORE, "SELECT rootpage FROM sqlite_master WHERE name = 'outcomes'").unwrap();
    let mut file = fs::read(lab.path(STORE)).unwrap();
    // Ten rows become eight.
    file[(page as usize - 1) * PAGE + 4] ^= 2;
    lab.write(STORE, file);
    lab.run("results adhoc").exited(2).says("damaged");
}

#[test]
fn a_damaged_outcome_is_reported_and_computed_again() {
    let lab = Lab::new();
    let run = format!("run {SMALL} --trials --format csv");
    let before = lab.ok(&run).stdout;
    let damage = || sql(&lab, STORE, "UPDATE outcomes SET samples = samples + 64 WHERE details = 2");
    lab.ok("backup sound.db");
    damage();
    lab.run("results adhoc").exited(2).says("is damaged").says("verify --repair");
    lab.run("merge latentsweep.db --store merged.db").exited(1).says("added 7 outcomes").says("is damaged");
    let again = lab.ok(&run).says("1 damaged outcome");
    assert_eq!((again.tally(), &again.stdout), ((1, 7), &before));

    // A coordinator that meets the damage long after its start needs no restart.
    let coordinator = lab.coordinator("--store sound.db");
    sql(&lab, "sound.db", "UPDATE details SET curve = x'00' WHERE id = 3");
    coordinator.spawn("results adhoc --curves").finish().says("is damaged");
    let _worker = coordinator.worker("");
    until("the trial to run again", || coordinator.metric("outcomes_total") == 1);
    assert_eq!(rows(&lab, "adhoc", "sound.db"), before);
    lab.ok("verify --store sound.db");
}

#[test]
fn verify_names_each_kind_of_damage_and_repairs_what_it_can() {
    let lab = Lab::new();
    lab.ok("run name=a d=12 width=16 max_samples=640 seeds=2 --checkpoint-interval 0");
    lab.ok(&format!("run name=b {TRIVIAL} seeds=1"));
    lab.ok("verify").says("checked 2 campaigns, 3 outcomes").says("is sound");
    let tampering = "UPDATE details SET host = 'elsewhere' WHERE id = 1;
        UPDATE campaigns SET state = 'paused' WHERE name = 'b';
        DELETE FROM chunks WHERE upload = (SELECT MIN(upload) FROM chunks)";
    sql(&lab, STORE, tampering);
    let kinds = |output: String| {
        Vec::from_iter(output.lines().map(|line| line.split(' ').next().unwrap().to_owned()))
    };
    assert_eq!(kinds(lab.run("verify").exited(1).stdout), ["outcome", "checkpoint", "campaign"]);
    lab.run("merge latentsweep.db --store merged.db")
        .exited(1)
        .says("1 campaign;")
        .says("campaign \"b\" is damaged");
    lab.run("verify --repair").exited(1).says("dropped 1 outcome and 1 checkpoint");
    assert_eq!(kinds(lab.run("verify").exited(1).stdout), ["campaign"]);
}

#[test]
fn a_coordinator_whose_store_is_deleted_acknowledges_nothing_and_ends() {
    let lab = Lab::new();
    let coordinator = lab.coordinator("");
    fs::remove_file(lab.path(STORE)).unwrap();
    coordinator.spawn(&format!("submit name=a {TRIVIAL}")).finish().exited(1);
    coordinator.process.finish().exited(2).says("deleted or replaced");
    assert!(!lab.path(STORE).exists());
}

#[test]
fn a_closed_terminal_saves_as_sigterm_does_except_under_nohup() {
    let lab = Lab::new();
    let start = |wrapper| {
        let run = format!("run name=a {ENDLESS} seeds=1");
        let mut process = Process::spawn(&mut lab.command_within(wrapper, "exec \"$@\"", &run));
        process.wait_for("1 trial");
        process
    };
    // On a busy machine a trial may be stopped before its first step, with nothing to save.
    until("a run to be stopped in mid-trial", || {
        // The tests themselves may have been started with SIGHUP ignored.
        let process = start("--default-signal=HUP");
        until("the trial to run", || lab.status("a")["running"] == 1);
        process.stop(Signal::SIGHUP).exited(130);
        sql(&lab, STORE, "SELECT COUNT(*) FROM checkpoints") == Some(1)
    });

    let mut immune = start("nohup");
    immune.signal(Signal::SIGHUP);
    until("the trial to run", || lab.status("a")["running"] == 1);
    assert!(immune.is_alive());
}
