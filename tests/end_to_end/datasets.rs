//! Datasets in stores and on clusters.

use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::json;

use crate::{
    stores::sql,
    support::{Lab, Output},
};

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
    lab.write("cells.toml", "name = 'cells'\nmatrix = 'table.csv'\nlabel = 'type'\nnormalize = true");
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
    lab.write("other.toml", "name = 'other'\nmatrix = 'table.csv'\nlabel = 'type'\nnormalize = true");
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

/// Imports `table.csv` with only its label, and gives the rows of a campaign with no other settings than these.
fn rows_of_table(lab: &Lab, table: String, settings: &str) -> Output {
    lab.write("table.csv", table);
    lab.ok("dataset import table.csv --label kind");
    lab.ok(&format!("run trainer=adam dataset=table {settings} --format csv"))
}

fn number(rows: &Output, column: &str) -> f64 {
    rows.column(column)[0].parse().unwrap()
}

/// The label needs a large number with a small spread, a word, and whether a field is empty.
fn awkward_table(rows: usize) -> String {
    let mut random = StdRng::seed_from_u64(1);
    let row = |_| {
        let (kind, plan) = (random.random_range(0..4), ["monthly", "yearly"][random.random_range(0..2)]);
        let silica = 7200.0 + random.random::<f64>() + if kind == 1 { 2.0 } else { 0.0 };
        let mass = if kind == 2 { String::new() } else { format!("{:.1}", 9e3 * random.random::<f64>()) };
        format!("{silica:.2},{mass},{},k{kind}\n", if kind == 3 { "free" } else { plan })
    };
    format!("silica,mass,plan,kind\n{}", (0..rows).map(row).collect::<String>())
}

#[test]
fn an_ordinary_table_is_learned_with_no_settings_at_every_size() {
    let lab = Lab::new();
    let rows = rows_of_table(&lab, awkward_table(400), "seeds=2 train_size=40,all --all-parameters");
    assert_eq!(rows.column("accuracy_mean"), ["1.0"; 2]);
    assert_eq!([rows.column("d"), rows.column("epochs")], [["6", "6"], ["600", "300"]]);
    lab.ok("dataset report table --out report").says("mapping the rows");
    assert!(!std::fs::read_to_string(lab.path("report/correlation.csv")).unwrap().contains("NaN"));
}

#[test]
fn a_word_that_only_a_test_row_has_changes_no_training() {
    let (lab, table) = (Lab::new(), awkward_table(50));
    let [plain, reworded] = [table.clone(), table.replacen("monthly", "hourly", 1)].map(|table| {
        let rows = rows_of_table(&lab, table, "seeds=20 epochs=2 --curves");
        rows.column("loss").iter().map(ToString::to_string).collect::<Vec<_>>()
    });
    // That row is a test row for about a fifth of the seeds.
    let same = plain.iter().zip(&reworded).filter(|(plain, reworded)| plain == reworded).count();
    assert!(0 < same && same < plain.len() / 2, "{same} of {}", plain.len());
}

#[test]
fn a_tables_sizes_make_one_curve_beside_the_accuracy_of_guessing() {
    let row =
        |row: usize| format!("{}.5,{}\n", row * 37 % 100, ["low", "high"][usize::from(row * 37 % 100 >= 75)]);
    let table = format!("mass,kind\n{}", (0..400).map(row).collect::<String>());
    let lab = Lab::new();
    let rows = rows_of_table(&lab, table, "name=a seeds=3 train_size=2,all target_accuracy=0.97");
    assert_eq!(rows.column("size_status"), ["interpolated"; 2]);
    assert_eq!(rows.column("commonest_accuracy"), ["0.75"; 2]);
    lab.ok("report a --out report --width 2 --height 2");
    assert!(std::fs::read_to_string(lab.path("report/index.html")).unwrap().contains("an accuracy of 0.75"));
}

#[test]
fn labels_of_pure_noise_score_at_chance_whatever_the_ids_and_the_order() {
    let mut random = StdRng::seed_from_u64(2);
    let row = |row: usize| {
        let (a, b, day) = (random.random::<f64>(), random.random::<f64>(), 1 + row / 20);
        format!("{},{}.5,May {day},{a:.3},{b:.3},{}\n", 5000 + 3 * row, 7 * row, row / 200)
    };
    let rows: Vec<_> = (0..400).map(row).collect();
    let sorted = format!("entry,clock,day,a,b,kind\n{}", rows.concat());
    let shuffled = (0..400).map(|row| &rows[row * 173 % 400]).map(|row| row.split(',').collect::<Vec<_>>());
    let shuffled: String = shuffled.map(|fields| [&fields[..1], &fields[3..]].concat().join(",")).collect();
    for table in [sorted, format!("entry,a,b,kind\n{shuffled}")] {
        let accuracy = number(&rows_of_table(&Lab::new(), table, "seeds=5"), "accuracy_mean");
        assert!((accuracy - 0.5).abs() < 0.08, "{accuracy}");
    }
}

#[test]
#[ignore = "needs the reference data"]
fn public_tables_match_logistic_regression_with_only_their_label_on_reference_data() {
    // By scikit-learn: one-hot, impute, scale and logistic regression without the id, over 10 stratified splits.
    // The last number is the share of the commonest class.
    let tables = [
        ("penguins.csv", "species", 0.987, 0.442),
        ("iris.csv", "species", 0.967, 0.333),
        ("bcw.data", "11", 0.966, 0.655),
        ("glass.data", "11", 0.653, 0.355),
        ("ecoli.data", "9", 0.872, 0.426),
        ("diabetes.arff", "class", 0.768, 0.651),
        ("credit.csv", "default", 0.754, 0.700),
        ("mushrooms.csv", "type", 0.999, 0.518),
        ("winered.csv", "quality", 0.606, 0.426),
        ("raisin.xlsx", "Class", 0.858, 0.500),
    ];
    let data = std::env::var_os("LATENTSWEEP_TEST_DATA").expect("LATENTSWEEP_TEST_DATA is not set");
    let lab = Lab::new();
    std::os::unix::fs::symlink(std::fs::canonicalize(data).unwrap(), lab.path("data")).unwrap();
    for (file, label, logistic, commonest) in tables {
        lab.ok(&format!("dataset import data/tables/{file} name=table --label {label}"));
        let rows = lab.ok("run trainer=adam dataset=table --format csv");
        assert!(
            number(&rows, "accuracy_mean") > f64::max(logistic - 0.03, commonest),
            "{file}: {}",
            rows.stdout
        );
    }
}
