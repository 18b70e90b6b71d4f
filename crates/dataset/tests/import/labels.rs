//! Matching cells to their rows in a table.

use crate::support::*;

/// Two samples. The first cell's barcode is in both, and `suffix` renames the second's copy.
fn two_samples(suffix: &str, ours_is_first: bool) -> Folder {
    let row = |cell| {
        let (ours, theirs) = (format!("{}\tours", label(cell)), "T\ttheirs".to_owned());
        let (first, second) = if ours_is_first { (ours, theirs) } else { (theirs, ours) };
        match cell {
            0 => format!("{0}\t{first}\n{0}{suffix}\t{second}", barcode(cell)),
            _ => format!("{}\t{}\tours", barcode(cell), label(cell)),
        }
    };
    let folder = Folder::new();
    folder.write("labels.tsv", "type\tsample\n".to_owned() + &lines(row));
    folder
}

#[test]
fn a_barcode_of_two_samples_gets_its_own_samples_row() {
    for suffix in ["", "1", ".1", "-1"] {
        for ours_is_first in [true, false] {
            let dataset =
                two_samples(suffix, ours_is_first).dataset(&format!("{FOLDER}\nkeep.sample = 'ours'"));
            assert_eq!(dataset, expected(), "{suffix} {ours_is_first}");
        }
    }
}

#[test]
fn a_barcode_of_two_samples_is_refused_when_nothing_tells_them_apart() {
    two_samples("1", false)
        .refuses(FOLDER, "several rows for 1 barcode of the matrix, such as `AAAACCCCAA-1`, `AAAACCCCAA-11`");
    assert_eq!(two_samples("1", true).dataset(&format!("{FOLDER}\nexact_barcodes = true")), expected());
}

#[test]
fn a_short_header_that_cannot_be_placed_is_refused() {
    for (header, last) in [("donor,type,note,", "seen"), ("donor,type,note", "")] {
        let rows = lines(|cell| format!("{},{},{},{last}", barcode(cell), cell % 2, label(cell)));
        Folder::new()
            .write("labels.tsv", format!("{header}\n{rows}"))
            .refuses(FOLDER, "give every column a name");
    }
}

#[test]
fn a_label_is_the_same_however_its_accents_and_spaces_are_encoded() {
    let spell = |cell| label(cell).replace('B', if cell < 6 { "B é" } else { "B\u{a0}e\u{301}" });
    let table = "id,type\n".to_owned() + &lines(|cell| format!("{},{}", barcode(cell), spell(cell)));
    let dataset = Folder::new().write("labels.tsv", table).dataset(FOLDER);
    assert_eq!((dataset.classes()[0].name.as_str(), dataset.classes()[0].cells), ("B é", 6));
}

#[test]
fn numbered_names_are_not_copies_of_each_other() {
    let folder = Folder::new();
    folder.write("barcodes.tsv", lines(|cell| format!("cell{cell}")));
    let rows = lines(|cell| format!("{},cell{cell}\nX,cell{cell}99", label(cell)));
    assert_eq!(folder.write("labels.tsv", format!("Types\n\ntype,name\n{rows}")).dataset(FOLDER), expected());
}

#[test]
fn barcodes_that_repeat_or_match_nothing_are_refused() {
    Folder::new().write("barcodes.tsv", lines(|cell| barcode(cell / 2))).refuses(FOLDER, "two cells called");
    Folder::new()
        .write("barcodes.tsv", lines(|cell| barcode(cell).replace("-1", "")))
        .refuses(FOLDER, "look like `AAAACCCCAA`");
}

#[test]
fn mistakes_in_the_recipe_are_named() {
    for (more, cause) in [
        ("keep.donr = 0", "no column `donr`; it has `type`, `donor`"),
        ("keep.donor = [0, 7]", "asks for `7` in `donor`, which holds `0`, `1`"),
        ("keep.donor = 1", "the class `B` has too few cells: 1 cell"),
        ("classes = { B = 'B', T = 'T cells' }", "names the label `T cells`"),
        ("classes = { B = 'B', T = ['B', 'T'] }", "`B` is in two classes"),
        ("classes.all = ['B', 'T']", "at least two classes"),
        ("min_counts = 500", "no cell passes"),
        ("min_cells = 500", "no gene passes"),
        ("min_cell = 5", "unknown field `min_cell`"),
        ("layer = 'counts'", "`layer` applies only"),
    ] {
        Folder::new().refuses(&format!("{FOLDER}\n{more}"), cause);
    }
}
