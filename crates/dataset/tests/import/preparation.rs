//! Filters, normalisation and ranking, against values worked out by hand.

use latentsweep_common::{DatasetId, LabelledRows};
use latentsweep_dataset::Dataset;

use crate::support::*;

const TABLE: &str = "matrix = 'table'\nlabel = 'type'";

#[test]
fn filters_then_normalises_then_ranks() {
    let kept = "b1,yes,5,5,0,0\nt,yes,5,0,15,0\n".repeat(4) + "b2,yes,5,5,0,0\nt,yes,5,0,15,80\n";
    let dropped = "t,no,9,9,9,9\nNA,yes,9,9,9,9\nrare,yes,9,9,9,9\nt,yes,3,3,3,0\n";
    let recipe = "keep.ok = 'yes'\nmin_counts = 10\nmin_cells = 2\nclasses = { T = 't', B = ['b1', 'b2'] }";
    let imported = table(format!("type,ok,flat,b,t,once\n{kept}{dropped}"))
        .import(&format!("{TABLE}\n{recipe}"))
        .unwrap();
    assert_eq!(imported.name, "cells");
    assert_eq!(
        imported.summary.to_string().lines().take(9).collect::<Vec<_>>(),
        [
            "read 14 cells and 4 genes, with 36 non-zero values summing to 347",
            "dropped 1 cell whose `ok` is not `yes`",
            "dropped 1 cell with no label",
            "dropped 1 cell whose label is in no class: `rare`",
            "dropped 1 cell with fewer than 10 counts",
            "dropped 1 gene detected in fewer than 2 cells",
            "scaled each cell to 10000 counts, and took log1p",
            "ranked the genes by dispersion",
            "kept 10 cells and 3 genes",
        ]
    );
    let dataset = imported.dataset;
    assert_eq!(dataset.feature_names(), ["t", "b", "flat"]);
    assert_eq!(dataset.labels(), [0, 1].repeat(5));
    let ln = |value| libm::log(value) as f32;
    assert_eq!(dataset.row(0), (&[1, 2][..], &[ln(5001.0), ln(5001.0)][..]));
    assert_eq!(dataset.row(9), (&[0, 2][..], &[ln(7501.0), ln(2501.0)][..]));
}

#[test]
fn dispersion_is_variance_over_mean_and_ties_keep_their_order() {
    let folder = table("type,wide,second,first\n".to_owned() + &"B,100,0,2\nT,110,2,0\n".repeat(5));
    assert_eq!(
        folder.dataset(&format!("{TABLE}\nstandardize = false")).feature_names(),
        ["second", "first", "wide"]
    );
}

#[test]
fn genes_that_may_not_be_counts_need_a_decision() {
    let cells = |rows: [&str; 2]| {
        table("id,type,a,b\n".to_owned() + &lines(|cell| format!("{},{}", barcode(cell), rows[cell % 2])))
    };
    let fractions = cells(["B,0.5,1.5", "T,3,2"]);
    fractions.refuses(TABLE, "may be log-normalised already");
    assert_eq!(
        fractions.dataset(&format!("{TABLE}\nnormalize = true")).row(0).1[0],
        libm::log(2501.0) as f32
    );

    let signed = cells(["B,0.5,-9", "T,1,1"]);
    signed.refuses(TABLE, "negative values");
    assert_eq!(signed.dataset(&format!("{TABLE}\nnormalize = false")).row(0).1, [-9.0, 0.5]);
}

#[test]
fn repeated_symbols_are_told_apart() {
    let folder = Folder::new();
    let mut names = folder.write("genes.tsv", "A\nA\nA-1\nnan").dataset(FOLDER).feature_names().to_vec();
    names.sort();
    assert_eq!(names, ["A", "A-1", "A-2", "nan"]);
}

#[test]
fn standardising_changes_the_hash_but_no_value() {
    let imported = Folder::new().import(&format!("{FOLDER}\nstandardise = true")).unwrap();
    let (id, bytes) = imported.dataset.encode(imported.preparation);
    assert!(
        id.is_standardized()
            && bytes != expected().to_bytes()
            && imported.dataset.row(0) == expected().row(0)
    );
    assert_eq!(Dataset::decode(&bytes, id).unwrap(), imported.dataset);
    assert!(Dataset::decode(&bytes, DatasetId { preparation: None, ..id }).is_err());
}
