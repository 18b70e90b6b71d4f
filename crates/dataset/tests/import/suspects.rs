//! What may not be a measurement is left out, or refused with the setting that settles it.

use latentsweep_common::Content;

use crate::support::*;

const TABLE: &str = "matrix = 'table'\nlabel = 'type'";

type Field = fn(usize) -> String;

/// A table of noise that is sorted by its label, with one more column.
fn with_column(heading: &str, value: Field) -> Folder {
    let row = |row| format!("{}.5,{},{}\n", counts(row, 0), value(row), ["no", "yes"][row / 60]);
    table(format!("noise,{heading},type\n{}", (0..120).map(row).collect::<String>()))
}

#[test]
fn ids_and_whatever_follows_the_order_are_left_out_unless_included() {
    let shuffled: Field = |row| (row * 7 % 120 + 1).to_string();
    let sparse: Field = |row| (row * 7919 % 100_003).to_string();
    let cases: [(&str, Field, &str); 12] = [
        ("Unnamed: 0.1", shuffled, "as ids"),
        ("anything", shuffled, "as ids"),
        ("anything", |row| (row + 1).to_string(), "as ids"),
        ("PatientID", sparse, "as ids"),
        ("Case No", sparse, "as ids"),
        ("donor_id", |row| (row % 4).to_string(), "as ids"),
        ("subject", |row| format!("s{}", row * 7 % 20), "as ids"),
        ("anything", |row| (90_000 - 31 * row).to_string(), "the order"),
        ("anything", |row| (row % 70 / 3).to_string(), "the order"),
        ("seconds", |row| format!("{row}.25"), "the order"),
        ("day", |row| format!("2024-03-{}", 1 + row / 10), "the order"),
        (
            "booking",
            |row| if row % 4 == 0 { format!("QX {}", row * 7 % 120) } else { (row % 7).to_string() },
            "as text",
        ),
    ];
    for (heading, value, reason) in cases {
        let folder = with_column(heading, value);
        let dataset = folder.says(TABLE, &[reason, &format!("unless listed under `include`: `{heading}`")]);
        assert_eq!(dataset.feature_names(), ["noise"]);
        assert!(folder.dataset(&format!("{TABLE}\ninclude = '{heading}'")).features() > 1);
    }
}

#[test]
fn a_table_may_be_sorted_by_a_true_feature() {
    let row = |row: usize| format!("{},make {},{}\n", 1970 + row / 10, row / 12, label(row % 3));
    let folder = table(format!("year,make,type\n{}", (0..120).map(row).collect::<String>()));
    assert_eq!(folder.dataset(TABLE).features(), 1 + 10);
}

#[test]
fn measurements_are_not_suspected() {
    let cases: [(&str, Field); 7] = [
        ("BID", |row| (5 + row * 13 % 31).to_string()),
        ("ID2", |row| (5 + row * 13 % 31).to_string()),
        ("total", |row| (5 + row * 13 % 31).to_string()),
        ("area", |row| (row * 7919 % 10_007).to_string()),
        ("hour", |row| (row % 24).to_string()),
        ("mass index", |row| format!("{}.5", row * 13 % 31)),
        ("length", |row| format!("{}.5", row % 60)),
    ];
    for (heading, value) in cases {
        assert_eq!(with_column(heading, value).dataset(TABLE).feature_names(), ["noise", heading]);
    }
}

/// A table with a row for each of `genes`, whose counts are multiplied by the number beside it.
fn of_genes(genes: &[(&str, usize)]) -> (Folder, String) {
    let across = |field: &dyn Fn(usize) -> String| lines(field).trim_end().replace('\n', ",");
    let row = |(index, (gene, scale)): (usize, &(&str, usize))| {
        format!("{gene},{}\n", across(&|cell| ((counts(cell, index % 4) + 1) * scale).to_string()))
    };
    let rows: String = genes.iter().enumerate().map(row).collect();
    (table(format!("gene,{}\n{rows}", across(&barcode))), format!("matrix = 'table'\n{LABELS}"))
}

#[test]
fn the_summary_rows_of_known_pipelines_are_left_out() {
    let (folder, recipe) =
        of_genes(&[("A", 1), ("B", 2), ("__no_feature", 1), ("N_unmapped", 90), ("Total", 9)]);
    assert_eq!(sorted_names(&folder.says(&recipe, &["`__no_feature`, `N_unmapped`, `Total`"])), ["A", "B"]);
}

#[test]
fn a_few_features_that_hold_most_of_the_counts_are_refused() {
    let (folder, recipe) =
        of_genes(&[("A", 1), ("B", 2), ("C", 1), ("D", 3), ("__lost", 900), ("__unclear", 100)]);
    folder.refuses(&recipe, "99% of all counts are in 2 of the 6 features: `__lost`, `__unclear`. List them");
    assert_eq!(sorted_names(&folder.dataset(&format!("{recipe}\nignore = '__*'"))), ["A", "B", "C", "D"]);
    assert_eq!(folder.dataset(&format!("{recipe}\ninclude = '__*'")).features(), 6);
}

#[test]
fn genes_that_are_counted_in_parts_are_refused() {
    let folder = Folder::new();
    folder.write("genes.tsv", "A\nB\nA-U\nB-U\n").refuses(FOLDER, "`ignore = [\"*-U\"]`");
    assert_eq!(sorted_names(&folder.dataset(&format!("{FOLDER}\nignore = '*-U'"))), ["A", "B"]);
    assert_eq!(folder.dataset(&format!("{FOLDER}\ninclude = '*-U'")).features(), 4);
}

#[test]
fn a_table_is_normalised_only_if_it_is_like_counts_or_the_recipe_says_so() {
    let content = |columns: usize, value: fn(usize) -> usize, more: &str| {
        let row = |row: usize| {
            (0..columns).map(|column| format!("{},", value(row * 401 + column))).collect::<String>()
        };
        let header: String = (0..columns).map(|column| format!("c{column},")).collect();
        let folder = table(format!("{header}type\n{}", lines(|cell| row(cell) + label(cell))));
        folder.import(&format!("{TABLE}\n{more}")).unwrap().preparation.content
    };
    let thinning: fn(usize) -> usize = |at| (at + 1).trailing_zeros() as usize;
    assert_eq!(content(400, thinning, ""), Content::Counts);
    assert_eq!(content(8, thinning, "normalize = true"), Content::Counts);
    assert_eq!(content(8, thinning, ""), Content::Ordinary);
    assert_eq!(content(400, thinning, "normalize = false"), Content::Ordinary);
    assert_eq!(content(400, |at| [0, 16, 16, 7, 1][at % 5], ""), Content::Ordinary);
    assert_eq!(content(400, |at| 1 + at % 5, ""), Content::Ordinary);
}
