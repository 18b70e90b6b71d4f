//! Columns and rows that are not measurements are left out, or named in a warning.

use crate::support::*;

const AS_IT_IS: &str = "matrix = 'table'\nlabel = 'type'\nnormalize = false\nstandardize = false";

/// A table of noise that is sorted by its label, with one more column.
fn with_column(heading: &str, value: fn(usize) -> usize) -> Folder {
    let row = |row| format!("{}.5,{},{}\n", counts(row, 0), value(row), ["no", "yes"][row / 15]);
    table(format!("noise,{heading},type\n{}", (0..30).map(row).collect::<String>()))
}

#[test]
fn ids_and_row_numbers_are_left_out() {
    let shuffled: fn(usize) -> usize = |row| row * 7 % 30 + 1;
    for (heading, value) in [
        ("Unnamed: 0.1", shuffled),
        ("X", shuffled),
        ("PatientID", |row| 1000 + row * 13 % 31),
        ("Cell_Index", |row| 7 * row + 3),
        ("anything", |row| row + 1),
    ] {
        let folder = with_column(heading, value);
        let dataset = folder.says(AS_IT_IS, &[&format!("left out as ids or row numbers: `{heading}`")]);
        assert_eq!(dataset.feature_names(), ["noise"]);
        assert_eq!(folder.has_no_warning(&format!("{AS_IT_IS}\ninclude = '{heading}'")).features(), 2);
    }
}

#[test]
fn a_doubtful_column_stays_with_a_warning() {
    let ordered = "warning: kept as a feature, although it follows the order of the rows: `serial`";
    assert_eq!(with_column("serial", |row| 900 - 3 * row).says(AS_IT_IS, &[ordered]).features(), 2);
    let headed = "although it is headed like an id: `donor_id`";
    assert_eq!(with_column("donor_id", |row| row % 4).says(AS_IT_IS, &[headed]).features(), 2);
}

#[test]
fn measurements_are_not_suspected() {
    for heading in ["BID", "ID2", "X", "mass"] {
        assert_eq!(with_column(heading, |row| 5 + row * 13 % 31).has_no_warning(AS_IT_IS).features(), 2);
    }
    Folder::new().has_no_warning(FOLDER);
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
fn a_few_features_that_hold_most_of_the_counts_are_named() {
    let (folder, recipe) =
        of_genes(&[("A", 1), ("B", 2), ("C", 1), ("D", 3), ("__lost", 900), ("__unclear", 100)]);
    folder.says(&recipe, &["99% of all counts are in 2 features of 6: `__lost`, `__unclear`", "`ignore`"]);
    assert_eq!(
        sorted_names(&folder.has_no_warning(&format!("{recipe}\nignore = '__*'"))),
        ["A", "B", "C", "D"]
    );
}

#[test]
fn genes_that_are_counted_in_parts_are_named() {
    let folder = Folder::new();
    folder
        .write("genes.tsv", "A\nB\nA-U\nB-U\n")
        .says(FOLDER, &["again with `-U` added", "ignore = [\"*-U\"]"]);
    assert_eq!(sorted_names(&folder.has_no_warning(&format!("{FOLDER}\nignore = '*-U'"))), ["A", "B"]);
}

#[test]
fn a_table_that_is_unlike_counts_is_not_normalised_silently() {
    let wide = |columns: usize, value: fn(usize) -> usize| {
        let row = |row: usize| {
            (0..columns).map(|column| format!("{},", value(row * 37 + column))).collect::<String>()
        };
        let header: String = (0..columns).map(|column| format!("c{column},")).collect();
        table(format!("{header}type\n{}", lines(|cell| row(cell) + label(cell))))
    };
    let recipe = "matrix = 'table'\nlabel = 'type'";
    let thinning: fn(usize) -> usize = |at| (at + 1).trailing_zeros() as usize;
    wide(8, thinning).says(recipe, &["normalised as counts of genes, but it has only 8 columns"]);
    wide(8, thinning).has_no_warning(&format!("{recipe}\nnormalize = true"));
    wide(200, |at| [0, 16, 16, 7, 1][at % 5]).says(recipe, &["do not thin out"]);
    wide(200, thinning).has_no_warning(recipe);
}
