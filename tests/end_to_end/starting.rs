//! What gets a new user going: `init`, `completions` and `schema`.

use std::{fs, path::Path, process::Command};

use crate::support::{Lab, Output, Process, example};

fn example_files() -> Vec<String> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples")).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name.ends_with(".toml")).collect()
}

#[test]
fn init_lists_and_writes_every_example_and_each_is_valid() {
    let lab = Lab::new();
    let list = lab.ok("init --list").stdout;
    let elsewhere = Lab::new();
    let cells: String =
        (1..=40).map(|cell| format!("c{cell},type{},{},7\n", cell % 2, cell % 7 + 1)).collect();
    elsewhere.write("cells.csv", format!("cell,type,g1,g2\n{cells}"));
    elsewhere.write("gse96583.toml", "matrix = 'cells.csv'\nlabel = 'type'");
    elsewhere.ok("dataset import gse96583.toml");
    let small_data = format!("d=2 train_size=30 --store {}", elsewhere.path("latentsweep.db").display());
    for file in example_files() {
        let name = file.strip_suffix(".toml").unwrap();
        let is_described =
            |line: &str| line.split_once(' ').is_some_and(|(a, b)| a == name && b.trim() != "");
        assert!(list.lines().any(is_described), "{file} needs a line in init.rs, and an opening comment");
        lab.ok(&format!("init {name}"));
        assert_eq!(fs::read_to_string(lab.path(&file)).unwrap(), example(&file));
        let data = if example(&file).contains("\ndataset = ") { &small_data[..] } else { "" };
        assert_eq!(lab.ok(&format!("plan {file} {data}")).stderr, "");
    }
    assert_eq!(lab.files().len(), list.lines().count());
}

#[test]
fn init_never_replaces_a_file() {
    let lab = Lab::new();
    lab.write("starter.toml", "mine");
    std::os::unix::fs::symlink("elsewhere", lab.path("link")).unwrap();
    lab.run("init").exited(2).says("starter.toml exists");
    lab.run("init --out link").exited(2).says("link exists");
    lab.run("init --out no/folder.toml").exited(2).says("cannot create");
    lab.run("init figure2").exited(2).says("figure-2");
    assert_eq!(lab.ok("init --out -").stdout, example("starter.toml"));
    assert_eq!(lab.files(), ["link", "starter.toml"]);
    assert_eq!(fs::read(lab.path("starter.toml")).unwrap(), b"mine");
}

#[test]
fn each_shell_gets_completions() {
    let lab = Lab::new();
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        assert!(lab.ok(&format!("completions {shell}")).stdout.contains("max-time"), "{shell}");
    }
    lab.run("completions csh").exited(2).says("zsh");
}

#[test]
fn the_committed_schema_is_the_printed_one() {
    assert!(
        Lab::new().ok("schema").stdout == include_str!("../../docs/campaign.schema.json"),
        "run: cargo run -- schema > docs/campaign.schema.json"
    );
}

/// A campaign that uses every kind of key.
const VARIED: &str = r#"
    name = "varied"
    priority = 3
    seed = [3, { from = 7, to = 9, step = 1 }]
    max_samples = 3e6
    delta = [0, { from = 0.01, to = 0.1, factor = 10 }]
    [[sweep]]
    name = "paired"
    seeds = 2
    lr = [0.001, 0.004]
    d = { from = 60, to = 30, step = -30 }
    zip = ["lr", "d"]
    exclude = [{ d = [30], model = "bsc" }]
    [[sweep]]
    zip = []
"#;

const MISTAKES: [&str; 16] = [
    "learning_rate = 0.1",
    "d = 0",
    "d = 1.5",
    "d = []",
    "delta = [0.1, 1.2]",
    "lr = 0",
    "model = 'bcs'",
    "model = { from = 1, to = 2, step = 1 }",
    "d = { from = 3, to = 9 }",
    "d = { from = 3, to = 9, step = 1, factor = 2 }",
    "seeds = [1, 2]",
    "seeds = 2\nseed = 1",
    "zip = ['d']",
    "exclude = [{ seed = 1 }]",
    "[[sweep]]\npriority = 2",
    "[[sweep]]\nwidht = 2",
];

fn validate(lab: &Lab, files: &[String]) -> Output {
    let mut validator = Command::new("check-jsonschema");
    validator.current_dir(lab.path("")).args(["--schemafile", "schema.json"]).args(files);
    Process::spawn(&mut validator).finish()
}

#[test]
#[ignore = "needs check-jsonschema"]
fn a_validator_agrees_with_the_parser() {
    let lab = Lab::new();
    lab.write("schema.json", lab.ok("schema").stdout);
    let mut good = example_files();
    good.iter().for_each(|file| lab.write(file, example(file)));
    lab.write("varied.toml", VARIED);
    lab.ok("plan varied.toml");
    good.push("varied.toml".into());
    let report = validate(&lab, &good);
    assert_eq!(report.code, Some(0), "{report:?}");

    let bad: Vec<_> = (0..MISTAKES.len()).map(|index| format!("bad-{index}.toml")).collect();
    bad.iter().zip(MISTAKES).for_each(|(file, mistake)| lab.write(file, mistake));
    let report = validate(&lab, &bad).exited(1).stdout;
    for (file, mistake) in bad.iter().zip(MISTAKES) {
        lab.run(&format!("plan {file}")).exited(2);
        assert!(report.contains(&format!("{file}::$")), "the schema admits {mistake}");
    }
}
