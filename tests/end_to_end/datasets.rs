//! Datasets in stores and on clusters.

use serde_json::json;

use crate::{stores::sql, support::Lab};

const CAMPAIGN: &str = "name=a trainer=adam dataset=cells d=4 train_size=10,all epochs=5 seeds=2";
const ROWS: &str = "--trials --format csv";

/// A table of 50 cells in two classes, with gene names long enough for it to span two chunks.
fn write_recipe(lab: &Lab, variant: usize) {
    const GENES: usize = 1200;
    let header: String = (0..GENES).map(|gene| format!(",{gene:x<1000}")).collect();
    let row = |cell: usize| {
        let count =
            |gene: usize| format!(",{}", (cell * gene + variant) % 7 + 5 * usize::from(gene % 2 == cell % 2));
        format!("c{cell},{}{}\n", ["even", "odd"][cell % 2], (0..GENES).map(count).collect::<String>())
    };
    lab.write("table.csv", format!("id,type{header}\n{}", (0..50).map(row).collect::<String>()));
    lab.write("cells.toml", "name = 'cells'\nmatrix = 'table.csv'\nlabel = 'type'\n");
}

fn imported() -> Lab {
    let lab = Lab::new();
    write_recipe(&lab, 0);
    lab.ok("dataset import cells.toml").says("stored 50 cells and 1,200 genes");
    lab
}

#[test]
fn workers_with_no_shared_disk_give_the_rows_of_a_local_run() {
    let local = imported();
    let expected = local.ok(&format!("run {CAMPAIGN} {ROWS}"));
    assert_eq!(expected.column("status"), ["completed"; 4]);
    assert_eq!(expected.column("train_size"), ["10", "10", "40", "40"]);
    assert!(
        expected.stdout.starts_with("sweep,d,trainer,dataset,epochs,train_size,seed,"),
        "{}",
        expected.stdout
    );

    let (head, node) = (Lab::new(), Lab::new());
    let coordinator = head.coordinator("");
    local.ok(&format!("dataset import cells.toml --coordinator {}", coordinator.url));
    let shown: serde_json::Value =
        serde_json::from_str(&coordinator.ok("dataset show cells --format json").stdout).unwrap();
    assert_eq!(
        [&shown["cells"], &shown["genes"], &shown["classes"]],
        [&json!(50), &json!(1200), &json!({"even": 25, "odd": 25})]
    );
    assert!(shown["bytes"].as_u64().unwrap() > 1 << 20);
    coordinator.ok(&format!("submit {CAMPAIGN}"));
    let worker = node.ok(&format!("worker --threads 2 --exit-when-idle 0 --coordinator {}", coordinator.url));
    assert_eq!(worker.stderr.matches("fetched a dataset").count(), 1);
    assert_eq!(coordinator.rows("a"), expected.stdout);
}

#[test]
fn a_campaign_is_checked_against_its_dataset() {
    let lab = imported();
    for (settings, cause) in [
        ("trainer=adam dataset=cell", "did you mean `cells`"),
        ("trainer=adam", "needs a `dataset`"),
        ("dataset=cells", "set `trainer` to `adam`"),
        ("trainer=adam dataset=cells d=4,1201", "with 1200 genes"),
        ("trainer=adam dataset=cells train_size=41", "outside 2 to 40"),
        ("trainer=adam dataset=cells train_size=1", "outside 2 to 40"),
        ("trainer=adam dataset=cells delta=0.1", "uses `delta`"),
        ("d=30 target_accuracy=0.9", "needs a campaign with a `dataset`"),
    ] {
        lab.run(&format!("run {settings}")).exited(2).says(cause);
    }
    assert_eq!(lab.status("")["campaigns"], json!([]));
    let empty = Lab::new();
    empty.run("run trainer=adam dataset=cells").exited(2).says("dataset import");
    assert_eq!(empty.files(), [""; 0]);
}

#[test]
fn the_key_holds_the_data_and_not_its_name() {
    let lab = imported();
    let before = lab.ok(&format!("run {CAMPAIGN} {ROWS}")).stdout;
    lab.write("other.toml", "name = 'other'\nmatrix = 'table.csv'\nlabel = 'type'\n");
    lab.ok("dataset import other.toml");
    assert_eq!(lab.ok("run trainer=adam dataset=other d=4 train_size=40 epochs=5 seeds=2").tally(), (0, 2));

    write_recipe(&lab, 1);
    lab.ok("dataset import cells.toml").says("replaces other data");
    assert_eq!(lab.ok(&format!("results a {ROWS}")).stdout, before);
    assert_eq!(lab.ok(&format!("run {CAMPAIGN}")).tally(), (4, 0));
}

#[test]
fn merge_carries_datasets_and_gc_drops_only_what_nothing_needs() {
    let lab = imported();
    let rows = lab.ok(&format!("run {CAMPAIGN} {ROWS}")).stdout;
    lab.ok("merge latentsweep.db --store named.db");
    assert_eq!(lab.ok("dataset list --store named.db").stdout, lab.ok("dataset list").stdout);

    lab.ok("dataset delete cells");
    lab.run("dataset show cells").exited(2).says("no dataset is named");
    lab.ok("gc").says("0 datasets");
    lab.ok("merge latentsweep.db --store nameless.db");
    assert_eq!(lab.ok(&format!("results a {ROWS} --store nameless.db")).stdout, rows);
    lab.ok("delete a");
    lab.ok("gc").says("4 outcomes, 0 checkpoints and 1 dataset");
    assert_eq!(sql(&lab, "latentsweep.db", "SELECT COUNT(*) FROM chunks"), Some(0));
}

#[test]
fn a_damaged_dataset_is_never_trained_on_and_importing_repairs_it() {
    let lab = imported();
    let damage = "UPDATE chunks SET data = CAST(substr(data, 1, 999) || 'y' || substr(data, 1001) AS BLOB) WHERE part = 0";
    sql(&lab, "latentsweep.db", damage);
    lab.run("dataset show cells").exited(2).says("does not match its hash");
    lab.run(&format!("run {CAMPAIGN}")).exited(1).says("4 trials failed");
    lab.ok("dataset import cells.toml");
    lab.ok("retry a");
    assert_eq!(lab.ok(&format!("run {CAMPAIGN}")).tally(), (4, 0));
}

#[test]
fn a_dataset_chunk_that_can_never_be_read_fails_its_trials() {
    let lab = imported();
    sql(&lab, "latentsweep.db", "UPDATE chunks SET data = 5 WHERE part = 1");
    lab.run(&format!("run {CAMPAIGN}")).exited(1).says("cannot fetch the data").says("4 trials failed");
}

#[test]
fn a_dataset_on_the_command_line_replaces_one_that_the_store_lacks() {
    let lab = imported();
    lab.write("a.toml", "trainer = 'adam'\nd = 4\nepochs = 1\nseeds = 1\n[[sweep]]\ndataset = 'theirs'");
    lab.run("run a.toml").exited(2).says("no dataset is named");
    assert_eq!(lab.ok("run a.toml dataset=cells --format csv").column("dataset"), ["cells"]);
    lab.ok("report a --out report --width 2 --height 2");
    assert!(lab.path("report/1-sweep-1-accuracy.pdf").is_file());
}

#[test]
fn standardising_rescues_a_table_with_one_huge_column_and_d_defaults_to_all_features() {
    let lab = Lab::new();
    let row =
        |row: usize| format!("{},{}.5,{}.5\n", ["a", "b"][row % 2], row % 2 * 5 + row % 3, row * 7919 % 9973);
    lab.write("table.csv", format!("kind,signal,mass\n{}", (0..200).map(row).collect::<String>()));
    let accuracy = |standardize: bool, d: &str| {
        let recipe =
            format!("matrix = 'table.csv'\nlabel = 'kind'\nnormalize = false\nstandardize = {standardize}");
        lab.write(&format!("t-{standardize}.toml"), recipe);
        lab.ok(&format!("dataset import t-{standardize}.toml"));
        let rows =
            lab.ok(&format!("run trainer=adam dataset=t-{standardize} epochs=40 seeds=3 {d} --format csv"));
        assert_eq!(rows.column("d"), ["2"]);
        rows.column("accuracy_mean")[0].parse::<f64>().unwrap()
    };
    assert!(accuracy(false, "") < 0.7 && accuracy(true, "d=all") > 0.95);
}
