//! `report`, on real trials.

use std::{collections::BTreeMap, fs, process::Command};

use crate::support::{Lab, SMALL, TRIVIAL};

/// Has a heat map, cells that never reach, and names that would be markup, formulas and paths.
const AWKWARD: &str = r#"
name = "a"
seeds = 2
width = 32
lr = 0.03
test_size = 128
max_samples = 6400
[[sweep]]
name = "../<script>$x^$ & \\input{y}"
target = "-s1*s2"
d = [30, 60]
delta = [0.02, 0.45]
[[sweep]]
name = "=1+1"
d = 30
target = ["-s1", "s1*s2"]
"#;
const SMALL_FIGURES: &str = "--width 2.5 --height 2";

fn contents(lab: &Lab, folder: &str) -> BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(lab.path(folder)).unwrap().map(Result::unwrap);
    entries.map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap())).collect()
}

fn text(lab: &Lab, file: &str) -> String {
    fs::read_to_string(lab.path(file)).unwrap()
}

fn awkward_report() -> Lab {
    let lab = Lab::new();
    lab.write("a.toml", AWKWARD);
    lab.ok("run a.toml");
    lab.ok(&format!("report a --out report {SMALL_FIGURES}"));
    lab
}

#[test]
fn figures_have_the_numbers_of_the_rows_and_the_report_reproduces_them() {
    let lab = Lab::new();
    let rows = lab.ok(&format!("run {SMALL} name=it's --format csv"));
    lab.ok(&format!("report it's --out report {SMALL_FIGURES}"));
    let figure = text(&lab, "report/1-main-samples-by-d.csv");
    let drawn = figure.lines().filter_map(|row| row.split(",mean,").nth(1)?.split(',').next());
    assert_eq!(drawn.collect::<Vec<_>>(), rows.column("mean"));

    let page = text(&lab, "report/index.html");
    assert!(page.contains("from 30 or 61 features (model bsc or gaussian; δ 0.05)"), "{page}");
    assert!(page.contains("the exponent of the samples in d") && page.contains("the ratio of the samples"));
    let command = page.split("<pre>latentsweep ").nth(1).unwrap().split("</pre>").next().unwrap();
    let command = command.replace("&#39;", "'").replace("&quot;", "\"");
    let elsewhere = Lab::new();
    let again = elsewhere.command_within("", &format!("\"$@\" {command} --format csv"), "").output().unwrap();
    assert_eq!(String::from_utf8(again.stdout).unwrap(), rows.stdout);
}

#[test]
fn names_stay_text_and_a_coordinator_gives_the_same_files() {
    let lab = awkward_report();
    let (files, page) = (contents(&lab, "report"), text(&lab, "report/index.html"));
    assert!(page.contains("<h2>../&lt;script&gt;") && !page.contains("<script"));
    let links: Vec<_> = page.split("<a href=\"").skip(1).filter_map(|rest| rest.split('"').next()).collect();
    assert!(links.len() == 6 * 4 + 3 && links.iter().all(|&link| files.contains_key(link)), "{links:?}");
    assert!(text(&lab, "report/2-1-1-samples-by-target.csv").contains("\n,'-s1,"));
    assert!(
        text(&lab, "report/1-script-x-input-y-samples-by-d-and-delta.csv").contains("30,0.45,below_bayes,,")
    );
    assert_eq!(text(&lab, "report/campaign.toml"), AWKWARD);

    let coordinator = lab.coordinator("");
    coordinator.ok(&format!("report a --out remote {SMALL_FIGURES}"));
    assert!(contents(&lab, "remote") == files);
}

#[test]
fn a_new_report_keeps_each_edit_of_an_earlier_one() {
    let lab = Lab::new();
    lab.ok("run name=a d=3 width=1 max_samples=1 test_size=1 seeds=1");
    let report = format!("report a --out report {SMALL_FIGURES}");
    lab.ok(&report);
    let files = contents(&lab, "report").len();
    for edit in ["1", "2"] {
        lab.write("report/redraw.py", edit);
        lab.ok(&report).says("kept your edited");
        assert_eq!(text(&lab, &format!("report/redraw.edited-{edit}.py")), edit);
    }
    assert_eq!(contents(&lab, "report").len(), files + 2);
}

#[test]
fn a_report_replaces_an_earlier_one_and_nothing_else() {
    let lab = Lab::new();
    lab.write("campaign.toml", "d = [3, 6]\nwidth = 1\nmax_samples = 1\ntest_size = 1\nseeds = 1");
    lab.ok("run campaign.toml");
    let before = lab.files();
    lab.run("report campaign --out .").exited(2).says("campaign.toml is not from an earlier report");
    assert_eq!(lab.files(), before);

    lab.ok(&format!("report campaign --out report {SMALL_FIGURES}"));
    lab.write("report/notes.txt", "mine");
    lab.ok(&format!("report campaign --out report --where d=3 {SMALL_FIGURES}"));
    let files = contents(&lab, "report");
    assert!(files.contains_key("notes.txt") && files.keys().all(|name| !name.contains("by-d")));
}

#[test]
fn under_a_precision_figures_have_the_medians_and_seeds_of_the_rows() {
    let lab = Lab::new();
    let rows = lab.ok(&format!("run {SMALL} name=a precision=0.02 max_seeds=8 --format csv"));
    lab.ok(&format!("report a --out report {SMALL_FIGURES}"));
    let figure = text(&lab, "report/1-main-samples-by-d.csv");
    let drawn: Vec<Vec<_>> =
        figure.lines().filter_map(|row| Some(row.split(",median,").nth(1)?.split(',').collect())).collect();
    for (index, column) in ["median", "median_lo", "median_hi", "n"].into_iter().enumerate() {
        assert_eq!(drawn.iter().map(|row| row[index]).collect::<Vec<_>>(), rows.column(column));
    }
    assert_eq!(figure.lines().skip(1).filter(|row| row.contains(",seed,")).count(), 4 * 8);
}

#[test]
fn a_filter_splits_at_the_commas_outside_brackets() {
    let lab = Lab::new();
    lab.ok(&format!("run {TRIVIAL} name=a seeds=1 activation=relu,tanh,{{poly=[0,1]}}"));
    lab.ok(&format!("report a --out report --where activation=tanh,{{poly=[0,1]}} {SMALL_FIGURES}"));
    let figure = text(&lab, "report/1-main-samples-by-activation.csv");
    assert!(
        figure.contains("tanh") && figure.contains("{poly=[0,1]}") && !figure.contains("relu"),
        "{figure}"
    );
}

#[test]
fn bad_choices_are_refused_before_anything_is_written() {
    let lab = Lab::new();
    lab.ok(&format!("run {SMALL} name=a"));
    for (options, cause) in [
        ("b", "no campaign"),
        ("a --sweep other", "it has `main`"),
        ("a --x delta", "the axes are `d`, `model`"),
        ("a --x d --by D", "different keys"),
        ("a --where d", "such as d=300,600"),
        ("a --where d=31", "no cell with d = 31"),
        ("a --where depth=1", "a key that the campaign sets"),
    ] {
        lab.run(&format!("report {options} --out report")).exited(2).says(cause);
    }
    assert!(!lab.path("report").exists());
}

#[test]
#[ignore = "needs Python with matplotlib"]
fn matplotlib_redraws_every_figure() {
    let lab = awkward_report();
    let output = Command::new("python").arg(lab.path("report/redraw.py")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(contents(&lab, "report/redrawn").len(), 6 * 2);
}
